"""Reads one key's history from the offline store."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ..offline import Contents, FeatureRecord, Layout
from ..values import key_converter
from .core import Core
from .entities import key_parts


def offline_features(
    core: Core, entity: str, feature: str | None, until: datetime | None, key: Mapping[str, object]
) -> list[FeatureRecord]:
    """The store describes itself, so this also reads features that the engine has not registered."""
    if core.disk is None:
        raise ValueError("this engine has offline_path=None, so it keeps no history")
    registry = core.declared.registry
    tables = [table.definition for table in core.dbt_tables]
    tables += [registry.table(features.values()) for features in registry.features.values()]
    own = [table for table in tables if table.entity == entity]

    def read(contents: Contents) -> list[FeatureRecord]:
        layouts = contents.layouts
        streams = sorted(stream for stream, layout in layouts.items() if layout.entity == entity)
        if not streams and not own:
            raise _unknown(
                "entity", entity, [t.entity for t in tables] + [x.entity for x in layouts.values()]
            )
        parts = key_parts(entity, own[0].keys if own else layouts[streams[-1]].keys, key)
        known, records, refusals = [*table.outputs for table in own], [], []
        runs = [*contents.history(stream, _first_part(layouts[stream], parts)) for stream in streams]
        for layout, source in runs:
            known += layout.features
            names = [name for name in layout.features if feature in (None, name)]
            if layout.entity == entity and sorted(layout.keys) == sorted(parts):
                try:
                    values = [key_converter(layout.inputs[name])(parts[name]) for name in layout.keys]
                except ValueError as error:  # earlier keys may have been of another type
                    refusals.append(error)
                else:
                    records += layout.records(source, names, values) if names and None not in values else []
        if feature is not None and feature not in known + [*layouts[stream].features for stream in streams]:
            raise _unknown("feature", feature, known)
        if refusals and len(refusals) == len(runs):
            raise refusals[0]
        return records

    records = (record for record in core.disk.read(read) if until is None or record.timestamp <= until)
    return sorted(records, key=lambda record: record.timestamp)


def _first_part(layout: Layout, parts: Mapping[str, object]) -> object:
    try:
        return key_converter(layout.inputs[layout.keys[0]])(parts.get(layout.keys[0]))
    except ValueError:
        return None


def _unknown(what: str, name: str, known: Sequence[str]) -> ValueError:
    choices = f"use one of {', '.join(dict.fromkeys(known))}" if known else "nothing is registered or stored"
    return ValueError(f"{what} {name!r} is unknown; {choices}")
