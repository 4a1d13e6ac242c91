"""What "now" is to an engine, and how far ahead of it an event may be."""

from bisect import bisect_right
from datetime import timedelta
from time import time_ns

from ..features import NEVER, format_duration, parse_duration
from ..values import from_micros
from .timeline import Timeline

_MAX_FUTURE = {"wall": "5m", "event": "1d"}


def wall_time() -> int:
    return time_ns() // 1000


class Clock:
    def __init__(self, kind: str, max_future: str | timedelta | None) -> None:
        if kind not in ("wall", "event"):
            raise ValueError(f"clock {kind!r} is not valid; use 'wall' or 'event'")
        self.is_wall = kind == "wall"
        if isinstance(max_future, timedelta) and max_future >= timedelta(0):
            self._max_future = max_future // timedelta(microseconds=1)
        else:
            self._max_future = parse_duration(
                _MAX_FUTURE[kind] if max_future is None else max_future, "max_future"
            )
        self.latest_allowed = 0  # when last looked at, which spares most events a look at the clock

    def horizon(self) -> int:
        self.latest_allowed = wall_time() + self._max_future
        return self.latest_allowed

    def latest(self, timeline: Timeline) -> int:
        """The key's newest moment. A built row further ahead than an event may be waits for its time."""
        if timeline.newest <= self.latest_allowed or timeline.newest <= self.horizon():
            return timeline.newest
        place = bisect_right(timeline.times, self.latest_allowed)
        return max(wall_time(), timeline.times[place - 1] if place else NEVER)

    def refuse_future(self, time: int, column: str) -> None:
        if time > self.horizon():
            raise ValueError(
                f"column {column!r}: {from_micros(time)} UTC is more than "
                f"{format_duration(self._max_future)} ahead of now; "
                "mend the sender's clock or time zone, or raise max_future"
            )
