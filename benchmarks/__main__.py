"""Times this project and its peers. A disagreement or a crash fails the run; a missed target does not."""

import argparse
import shlex
import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from time import perf_counter

from . import report
from .contest import Contest
from .jobs import SUITES
from .runner import Runner

JOBS = [job for suite in SUITES.values() for job in suite]
MOST_SLOWDOWN = 1.15


def against(checkout: Path, contest: Contest) -> Contest:
    """The same contest, with another version of this project as the only peer."""
    other = replace(contest.ours, name=checkout.name, environment=str(checkout.resolve() / ".venv"))
    return Contest(contest.case, contest.ours, (other,), 1 / MOST_SLOWDOWN)


def parse() -> argparse.Namespace:
    listing = "\n".join(f"{suite}: {' '.join(jobs)}" for suite, jobs in SUITES.items())
    parser = argparse.ArgumentParser(
        "make bench ARGS=...",
        description=__doc__,
        epilog=listing,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", default=["main"], help="suites or jobs; default: main")
    parser.add_argument(
        "--shape", action="append", help="only this shape of data, such as sparse, skewed or hot"
    )
    parser.add_argument("--case", default="", help="only cases whose name has this text")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of events")
    parser.add_argument(
        "--against", type=Path, metavar="CHECKOUT", help="race another version, which has its own .venv"
    )
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write a chart of the speed-ups")
    options = parser.parse_args()
    jobs = [job for name in options.jobs for job in SUITES.get(name, [name])]
    if unknown := [job for job in jobs if job not in JOBS]:
        parser.error(f"there is no job {unknown[0]!r}; choose from\n{listing}")
    options.jobs = []
    for job in dict.fromkeys(jobs):
        module = import_module(f"benchmarks.jobs.{job}")
        contests = [
            against(options.against, contest) if options.against else contest
            for contest in module.contests()
            if options.case in contest.case
            and (not options.shape or contest.ours.data.shape in options.shape)
        ]
        if contests:
            options.jobs.append((job, module.__doc__.strip() + "\n", contests))
    if not options.jobs:
        parser.error("no case of those jobs has that shape and name")
    return options


def main() -> int:
    options, started = parse(), perf_counter()
    results, sections = (
        [],
        [report.preamble(shlex.join(["make", "bench", f"ARGS={shlex.join(sys.argv[1:])}"]))],
    )
    print(sections[0], flush=True)
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        runner = Runner(Path(folder), options.scale)
        for job, description, contests in options.jobs:
            held = []
            for contest in contests:
                held.append(runner.hold(job, contest))
                progress = f"[{perf_counter() - started:4.0f} s] {job}: {contest.case}"
                print(progress, held[-1].failure or "", file=sys.stderr)
            runner.forget()
            results += held
            sections.append(report.section(job, description, held))
            print(f"\n{sections[-1]}", flush=True)
    if options.markdown:
        options.markdown.write_text("\n".join(sections), encoding="utf-8")
    if options.svg and (raced := [each for each in results if each.contest.target and not each.failure]):
        options.svg.write_text(report.chart(raced), encoding="utf-8")
    verdicts = [result.verdict.partition(":")[0] for result in results]
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts) - {""})))
    return int("FAILED" in verdicts)


sys.exit(main())
