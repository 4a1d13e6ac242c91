"""Reads one key's history from the offline store."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ..stores import FeatureRecord
from ..stores.store import Run, feature_records
from ..values import key_converter
from .core import Core
from .roster import key_parts


def offline_features(
    core: Core, entity: str, feature: str | None, until: datetime | None, key: Mapping[str, object]
) -> list[FeatureRecord]:
    """The store describes itself, so this also reads features that the engine has not registered."""
    if core.store is None:
        raise ValueError("this engine has offline_path=None, so it keeps no history")
    subject = core.current().subjects.get(entity)

    def read(streams: Mapping[str, Sequence[Run]]) -> list[FeatureRecord]:
        runs = [run for stream in streams.values() for run in stream if run.layout.entity == entity]
        if not runs and subject is None:
            stored = (stream[-1].layout.entity for stream in streams.values())
            raise _unknown("entity", entity, [*core.roster.subjects, *stored])
        known = [
            *(subject.features if subject else ()),
            *(name for run in runs for name in run.layout.features),
        ]
        if feature is not None and feature not in known:
            raise _unknown("feature", feature, known)
        parts = key_parts(entity, subject.keys if subject else runs[-1].layout.keys, key)
        runs = [run for run in runs if sorted(run.layout.keys) == sorted(parts)]
        records, refusals = [], []
        for run in runs:
            names = [name for name in run.layout.features if feature in (None, name)]
            try:
                values = [key_converter(run.layout.inputs[name])(parts[name]) for name in run.layout.keys]
            except ValueError as error:  # an engine that did not restore may have had keys of another type
                refusals.append(error)
            else:
                records += feature_records(run, names, values) if names and None not in values else []
        if refusals and len(refusals) == len(runs):
            raise refusals[0]
        return records

    records = (record for record in core.store.read(read) if until is None or record.timestamp <= until)
    return sorted(records, key=lambda record: record.timestamp)


def _unknown(what: str, name: str, known: Sequence[str]) -> ValueError:
    choices = f"use one of {', '.join(dict.fromkeys(known))}" if known else "nothing is registered or stored"
    return ValueError(f"{what} {name!r} is unknown; {choices}")
