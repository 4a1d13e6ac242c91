"""Events that features have missed, as they were registered later. Such a feature is None, never partial."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..features import NEVER, Aggregate
from .parsing import Key
from .timeline import Timeline


@dataclass(frozen=True)
class Gap:
    features: Sequence[Aggregate]
    until: Callable[[Key], int]  # the time of the newest event that a key may lack; NEVER if it lacks none
    witness: Callable[[Key], Timeline | None] | None = None  # the key's timeline in a table that has them all

    @staticmethod
    def by_key(features: Sequence[Aggregate], until: Mapping[Key, int]) -> Gap:
        return Gap(features, lambda key: until.get(key, NEVER))

    @staticmethod
    def for_every_key(features: Sequence[Aggregate], until: int) -> Gap:
        return Gap(features, lambda key: until)

    def incomplete(self, key: Key, timeline: Timeline | None, moment: int) -> Iterator[str]:
        """The features whose windows have not passed the gap, unless `compute()` has since filled it."""
        if (until := self.until(key)) > NEVER:
            whole = self.witness(key) if self.witness else None
            for feature in self.features:
                since, _ = feature.window.edges(moment)
                own = timeline.rows_since(since)[0] if timeline else 0
                if since <= until and not (whole and own >= whole.rows_since(since)[1]):
                    yield feature.name
