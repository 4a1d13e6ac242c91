"""The item that each aggregation takes from an event. Most are an input; the others are made once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

from ..features import Aggregate, Aggregation, HistoryTable, Reads
from ..values import ColumnType, Kind
from .evaluator import FIRST_INPUT, Parts, sortable
from .timeline import Event

_NUMBERS = (Kind.UNKNOWN, Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT)
# Numbers for the order of arrival. A timeline may wake after a new event is made, yet its events came first.
_arriving, _waking = count(), count(-(2**62))

# The place of a field without which there is no item, the places of those that it is made from, and how.
type _Maker = tuple[int, tuple[int, ...], Callable[..., Any]]


class Items:
    def __init__(self, table: HistoryTable, input_types: Mapping[str, ColumnType]) -> None:
        self._input_types, self._ties_by_value = input_types, table.in_dbt
        self.places = {id: place for place, id in enumerate(input_types, FIRST_INPUT)}
        self._makers: dict[object, _Maker] = {}

    def field(self, feature: Aggregate, reads: Reads) -> int:
        """The place in an event of this feature's item, which is None if the feature skips the event."""
        match, value = self.places.get(feature.match_id or "", 0), self.places.get(feature.value_id or "", 0)
        maker: _Maker
        if reads is Reads.ROW:
            maker = (match, (0, 1, value), self._ranked)
        elif reads is Reads.TIME and match:
            maker = (match, (0,), lambda order, time: time)
        elif reads is Reads.VALUE and (labels := self._labels(feature)):
            maker = (value, (value,), lambda order, text: labels[text])
        else:
            return value or match
        self._makers.setdefault(maker[:2], maker)
        return FIRST_INPUT + len(self.places) + list(self._makers).index(maker[:2])

    def complete(self, fields: list[Any]) -> Event:
        """The event that has this time, id and inputs."""
        for needed, read, make in self._makers.values():
            fields.append(
                None if fields[needed] is None else make(_arriving, *[fields[place] for place in read])
            )
        return tuple(fields)

    def complete_all(self, columns: Sequence[Iterable[Any]]) -> list[Event]:
        made = []
        for needed, read, make in self._makers.values():
            rows = zip(columns[needed], *(columns[place] for place in read), strict=False)
            made.append([None if row[0] is None else make(_waking, *row[1:]) for row in rows])
        return list(zip(*columns, *made, strict=False))

    def parts_to_store(self, feature: Aggregate, parts: Parts | None) -> Parts | None:
        """A row is stored as its time, id and value."""
        return (parts[0][0], *parts[0][-2:]) if parts and _reads(feature) is Reads.ROW else parts

    def parts_from_store(self, feature: Aggregate, parts: Parts | None) -> Parts | None:
        if parts and _reads(feature) is Reads.ROW:
            return (self._ranked(_waking, *parts),)
        if parts and (labels := self._labels(feature)):
            values = list(map(labels.__getitem__, parts[0])) if type(parts[0]) is list else labels[parts[0]]
            return (values, *parts[1:])
        return parts

    def _ranked(self, order: Iterator[int], time: int, id: object, value: object) -> tuple[Any, ...]:
        """Ties go by id, and then in dbt by value, and in Python by arrival."""
        return (time, sortable(id), self._ties_by_value and sortable(value), next(order), id, value)

    def _labels(self, feature: Aggregate) -> dict[str, str] | None:
        labels = self._input_types[feature.value_id].labels if feature.value_id else None
        return _in_order(labels) if labels else None


class _Label(str):
    """Text that sorts by its place among an ordered column's labels."""

    place: int

    def __lt__(self, other: Any) -> bool:
        return bool(self.place < other.place)

    def __gt__(self, other: Any) -> bool:
        return bool(self.place > other.place)


class _Labels(dict[str, str]):
    def __missing__(self, text: str) -> str:
        raise ValueError(f"the earlier value {text!r} has no place in its column's order, {list(self)}")


@cache
def _in_order(labels: tuple[str, ...]) -> dict[str, str]:
    made = list(map(_Label, labels))
    for place, label in enumerate(made):
        label.place = place
    return _Labels(zip(labels, made, strict=True))


def _reads(feature: Aggregate) -> Reads | None:
    return feature.aggregation.reads if feature.aggregation else None


def check_type(
    table: HistoryTable, feature: Aggregate, kind: type[Aggregation], item_type: ColumnType
) -> None:
    is_number = item_type.kind in _NUMBERS or (item_type.kind is Kind.DURATION and not kind.gives)
    if (kind.reads is Reads.NUMBER and not is_number) or (
        kind.reads is Reads.VALUE and item_type.kind is Kind.OTHER
    ):
        assert feature.column
        raise ValueError(
            f"{table.name}.{feature.name}: {kind.name} cannot be taken of {feature.column.text}, "
            f"whose type is {item_type}"
        )
