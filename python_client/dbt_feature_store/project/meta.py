"""Turns meta into definitions. The macros have checked it, and the hash says that it is unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..expressions import Expression, identifier, resolve_name
from ..features import (
    AGGREGATIONS,
    Aggregate,
    Derived,
    HistoryTable,
    PlainTable,
    parse_duration,
    parse_window,
)
from .latest import Call, NotServable
from .manifest import Meta
from .relations import Relation
from .row_ends import row_end


def define(call: Call, source: Relation, name: str, source_name: str) -> HistoryTable | PlainTable:
    """`source` is the relation whose rows feed the table."""
    reader = _Reader(source, name)
    with _naming(name):
        identity = reader.identity(call.settings)
        # Its events were skipped and their retries dropped by the table's own key, which Python would not do.
        if call.parent and reader.identity(call.table.meta) != identity:
            raise NotServable("it overrides a history table's key, timestamp or id; declare them in meta")
    entity = call.settings.get("entity") or name
    shared = {"name": name, "entity": entity, "source": source_name, "types": source.types, **identity}
    return reader.history(call, shared) if call.parent else reader.plain(call, shared)


class _Reader:
    def __init__(self, source: Relation, table: str) -> None:
        self._source = source
        self._table = table
        self._dialect = source.warehouse.dialect

    def column(self, text: str) -> str:
        return resolve_name(text, self._source.types, self._dialect)

    def optional_column(self, text: str | None) -> str | None:
        return self.column(text) if text else None

    def identity(self, meta: Meta) -> dict[str, Any]:
        return {
            "keys": tuple(map(self.column, _listed(meta["entity_column"]))),
            "timestamp_column": self.column(meta["timestamp_column"]),
            "event_id_column": self.optional_column(meta.get("event_id_column")),
        }

    def history(self, call: Call, shared: dict[str, Any]) -> HistoryTable:
        documented = {name.lower(): text for name, text in _documented(call).items()}

        def described(feature: Meta) -> Meta:
            of_column = documented.get(self._name(feature["name"]).lower(), "")
            return {**feature, "description": feature.get("description") or of_column}

        features = [
            described(each) for given in call.table.meta["features"] for each in _one_per_window(given)
        ]
        aggregates = [self._aggregate(feature) for feature in features if "expression" not in feature]
        names = [aggregate.name for aggregate in aggregates]
        derived = []
        for feature in (feature for feature in features if "expression" in feature):
            name = self._name(feature["name"])
            with _naming(f"{self._table}.{name}"):
                expression = self._parse(feature["expression"]).resolve(names)
            derived.append(Derived(name, expression, feature["description"]))
            names.append(name)
        listed = _listed(call.argument.get("columns") or [feature["name"] for feature in features])
        with _naming(self._table):
            outputs = self._outputs(call, listed, names)
        return HistoryTable(**shared, outputs=outputs, aggregates=tuple(aggregates), derived=tuple(derived))

    def plain(self, call: Call, shared: dict[str, Any]) -> PlainTable:
        settings = call.settings
        listed = _listed(settings.get("columns") or [])
        documented = {self._source.spelling(name): text for name, text in _documented(call).items()}
        with _naming(self._table):
            values = tuple(map(self.column, listed))
            valid_to_column = self.optional_column(settings.get("valid_to_column"))
            valid_to = row_end(self._source, shared["timestamp_column"], valid_to_column)
            declared = {shared["timestamp_column"], valid_to_column, *values}
            return PlainTable(
                **shared,
                outputs=self._outputs(call, listed, list(values)),
                values=values,
                ttl=parse_duration(settings["ttl"], "ttl") if settings.get("ttl") else None,
                created_column=self.optional_column(settings.get("created_column")),
                valid_to=valid_to,
                optional_columns=frozenset(valid_to.columns if valid_to else ())
                - declared,  # a snapshot's own
                descriptions={name: documented[name] for name in values if documented.get(name)},
            )

    def _aggregate(self, feature: Meta) -> Aggregate:
        name = self._name(feature["name"])
        with _naming(f"{self._table}.{name}"):
            if feature["aggregation"] not in AGGREGATIONS:
                raise ValueError(f"this client has no {feature['aggregation']}; upgrade dbt-feature-store")
            return Aggregate(
                name,
                AGGREGATIONS[feature["aggregation"]],
                self._expression(feature.get("column")),
                self._expression(feature.get("where")),
                parse_window(feature.get("window")),
                feature["description"],
            )

    def _expression(self, text: object) -> Expression | None:
        if text is None:
            return None
        return self._parse(text).resolve(self._source.types)

    def _parse(self, text: object) -> Expression:
        return Expression.parse(str(text), self._dialect, self._source.warehouse.settings)

    def _outputs(self, call: Call, listed: list[str], available: list[str]) -> dict[str, str]:
        prefix = call.argument.get("prefix") or ""
        return {prefix + self._name(text): resolve_name(text, available, self._dialect) for text in listed}

    def _name(self, text: str) -> str:
        return identifier(text, self._dialect)


def _listed(value: Any) -> list[str]:
    return list(value) if isinstance(value, list) else [value]


def _one_per_window(feature: Meta) -> list[Meta]:
    if not isinstance(feature.get("window"), list):
        return [feature]
    name = feature["name"]
    start, quote = (name[:-1], name[-1]) if name[0] in '"`' else (name, "")
    return [feature | {"name": f"{start}_{window}{quote}", "window": window} for window in feature["window"]]


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None


def _documented(call: Call) -> dict[str, str]:
    """The descriptions in the table's `columns`."""
    return {name: each.get("description") or "" for name, each in call.table.raw.get("columns", {}).items()}
