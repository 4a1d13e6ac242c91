"""A contestant's process: runs one entry, and saves its measurements and its answer."""

import gc
import pickle
import re
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

from pyarrow import feather

REPEATS, REPEAT_SECONDS = 3, 2.5


def peak_memory() -> int:
    """The most bytes that this process has held. Linux's `ru_maxrss` would count the parent's too."""
    if sys.platform == "linux":
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@dataclass
class Stopwatch:
    """Keeps the best time of the timed sections, and the process's peak memory at the end of the first."""

    timeout: float = 0
    times: list[float] = field(default_factory=list)
    calls: int = 1
    memory: int | None = None
    figures: dict[str, float] = field(default_factory=dict)

    @property
    def timed_out(self) -> bool:
        return not self.times

    @property
    def seconds(self) -> float:
        return min(self.times, default=self.timeout) / self.calls

    def repeats(self) -> Iterator[int]:
        while len(self.times) < REPEATS and sum(self.times) < REPEAT_SECONDS:
            yield len(self.times)

    @contextmanager
    def timing(self, calls: int = 1) -> Iterator[None]:
        # Otherwise the collector would keep walking the input, on the contestant's time.
        gc.collect()
        gc.freeze()
        signal.setitimer(signal.ITIMER_REAL, 0 if self.times else self.timeout)  # ends even native code
        started = perf_counter()
        yield
        self.times.append(perf_counter() - started)
        signal.setitimer(signal.ITIMER_REAL, 0)
        gc.unfreeze()
        self.calls, self.memory = calls, self.memory or peak_memory()

    def best_of(self, function, calls: int = 1):
        for _ in self.repeats():
            result = None  # frees the last one
            with self.timing(calls):
                result = function()
        return result


def main(folder: Path) -> None:
    entry = pickle.loads((folder / "entry").read_bytes())
    watch = Stopwatch(entry.timeout)
    answer = entry.function(entry.data, watch, *entry.arguments)
    if answer is not None:
        feather.write_feather(answer, folder / "answer", compression="uncompressed")
    (folder / "watch").write_bytes(pickle.dumps(vars(watch)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
