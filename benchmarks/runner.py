"""Runs each contestant in a process of its own, and judges the contest."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from pyarrow import feather

from .agreement import Disagreement, compare
from .contest import MEMORY, Contest, Entry
from .stopwatch import Stopwatch

ROOT = Path(__file__).parent.parent


class Crash(Exception):
    pass


@dataclass
class Result:
    job: str
    contest: Contest
    rows: int
    ours: Stopwatch | None = None
    peers: dict[str, Stopwatch] = field(default_factory=dict)
    values_checked: int = 0
    failure: str | None = None

    @property
    def fastest(self) -> Stopwatch | None:
        return min(self.peers.values(), key=lambda watch: watch.seconds, default=None)

    @property
    def speedup(self) -> float | None:
        return self.fastest and self.fastest.seconds / self.ours.seconds

    @property
    def figures(self) -> dict[str, float]:
        if MEMORY in self.contest.limits:
            return self.ours.figures | {MEMORY: self.ours.memory / self.fastest.memory}
        return self.ours.figures

    @property
    def verdict(self) -> str:
        target, limits = self.contest.target, self.contest.limits
        if self.failure:
            return "FAILED"
        missed = [name for name, limit in limits.items() if self.figures[name] > limit]
        if target and self.speedup < target:
            if self.fastest.timed_out and not missed:
                return "unknown"
            missed.insert(0, "time")
        if missed:
            return f"missed: {', '.join(missed)}"
        return "met" if target or limits else ""


class Runner:
    """An entry that is in several contests runs once."""

    def __init__(self, folder: Path, scale: float):
        self.folder, self.scale = folder, scale
        self.finished: dict[Entry, tuple[Stopwatch, Path]] = {}
        os.environ |= {"BENCH_FOLDER": str(folder), "DO_NOT_TRACK": "1", "FEAST_USAGE": "False"}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process would compile all that it imports

    def hold(self, job: str, contest: Contest) -> Result:
        ours = contest.ours
        result = Result(job, contest, ours.data.scaled(self.scale).rows)
        try:
            result.ours, answer = self.run(ours)
            result.peers = {peer.name: self.run(peer)[0] for peer in contest.peers}
            for other in filter(None, [*contest.peers, contest.reference]):
                _, theirs = self.run(other)
                if other.data == ours.data and theirs.exists():
                    count = compare(feather.read_table(answer), feather.read_table(theirs), other.name)
                    result.values_checked = max(result.values_checked, count)
        except (Crash, Disagreement) as error:
            result.failure = str(error)
        return result

    def run(self, entry: Entry) -> tuple[Stopwatch, Path]:
        if entry not in self.finished:
            self.finished[entry] = self._run(replace(entry, data=entry.data.scaled(self.scale)))
        return self.finished[entry]

    def forget(self) -> None:
        """Answers are large."""
        for _, answer in self.finished.values():
            shutil.rmtree(answer.parent)
        self.finished.clear()

    def _run(self, entry: Entry) -> tuple[Stopwatch, Path]:
        entry.data.write()
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "entry").write_bytes(pickle.dumps(entry))
        python = ROOT / entry.environment / "bin/python" if entry.environment else sys.executable
        process = subprocess.run(
            [python, "-m", "benchmarks.stopwatch", folder],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if process.returncode == -signal.SIGALRM:
            return Stopwatch(entry.timeout), folder / "answer"
        if process.returncode:
            raise Crash(f"{entry.name} ended with code {process.returncode}:\n{process.stdout[-3000:]}")
        return Stopwatch(**pickle.loads((folder / "watch").read_bytes())), folder / "answer"
