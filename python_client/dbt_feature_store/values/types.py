"""The types of columns, and their names in SQL and Arrow."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import Enum
from functools import cached_property

import pyarrow as pa


class Kind(Enum):
    UNKNOWN = "unknown"  # only nulls so far
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    TEXT = "text"
    UUID = "uuid"
    TIMESTAMP = "timestamp"
    DATE = "date"
    DURATION = "duration"
    OTHER = "other"  # passed through untouched


@dataclass(frozen=True)
class ColumnType:
    """A kind of value, with the limits that a warehouse puts on it, or with what was learned from data."""

    kind: Kind
    bits: int | None = None  # an integer's width, or 32 for a single-precision float
    unsigned: bool = False
    precision: int | None = None
    scale: int | None = None
    labels: tuple[str, ...] | None = None  # all the values of ordered text, the least first
    zone: str | None = None  # in which the user sees timestamps; canonical ones are naive UTC
    has_na: bool = False  # pandas has NA for its missing values, and not NaN
    narrow: str | None = None  # NumPy's name, if pandas has it as other than int64 or float64
    sql: str | None = field(default=None, compare=False)  # DuckDB's name, if the kind does not say it

    @property
    def bare(self) -> ColumnType:
        """The kind and the limits alone."""
        return ColumnType(self.kind, self.bits, self.unsigned, self.precision, self.scale)

    @cached_property
    def ranks(self) -> frozendict[str, int]:
        """Each label's place in their order."""
        return frozendict({label: rank for rank, label in enumerate(self.labels or ())})

    @cached_property
    def exact_type(self) -> type | None:
        """The class whose instances need no conversion, except that a float may be NaN."""
        return None if self.bits or self.narrow or self.labels is not None else _EXACT_TYPES.get(self.kind)

    @property
    def arrow(self) -> pa.DataType | None:
        """The Arrow type of its columns, or None where only the values can tell."""
        if self.precision is None or self.precision > 76:
            return _ARROW_TYPES.get(self.kind)
        return (pa.decimal128 if self.precision <= 38 else pa.decimal256)(self.precision, self.scale)

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and greatest value of an integer type that has a width."""
        assert self.bits
        least = 0 if self.unsigned else -(1 << self.bits - 1)
        return least, least + (1 << self.bits) - 1

    def __str__(self) -> str:
        name = f"{'unsigned ' * self.unsigned}{self.kind.value}{self.bits or ''}"
        if self.precision is not None:
            name += f"({self.precision},{self.scale})"
        details = {key: value for key in _DETAILS if (value := getattr(self, key)) not in (None, False)}
        return f"{name} {json.dumps(details)}" if details else name

    @staticmethod
    def parse(text: str) -> ColumnType:
        """The inverse of `str`."""
        match = re.fullmatch(r"(unsigned )?([a-z]+)(\d+)?(?:\((\d+),(-?\d+)\))?( \{.*)?", text)
        if not match:
            raise ValueError(f"{text!r} is not a column type")
        bits, precision, scale = (int(number) if number else None for number in match.group(3, 4, 5))
        details = json.loads(match[6] or "{}", array_hook=tuple)
        return ColumnType(Kind(match[2]), bits, bool(match[1]), precision, scale, **details)

    @staticmethod
    def from_sql(type_name: str, dialect: str) -> ColumnType:
        """Read a DuckDB, PostgreSQL or Spark type name."""
        text = type_name.strip().lower()
        sql = type_name if dialect == "duckdb" else None
        if text.endswith("]"):
            return replace(OTHER, sql=sql)
        if text.startswith("enum("):
            labels = (label.replace("''", "'") for label in re.findall(r"'((?:[^']|'')*)'", type_name))
            return ColumnType(Kind.TEXT, labels=tuple(labels), sql=sql)
        if text.startswith("interval") and "year" not in text and "month" not in text:
            return DURATION
        name = " ".join(re.sub(r"\(.*\)| collate .*", " ", text, flags=re.DOTALL).split())
        sizes = [int(size) for size in re.findall(r"-?\d+", text.partition("(")[2])]
        if name in ("decimal", "numeric", "dec"):
            precision, scale = [*sizes, 0][:2] if sizes else _BARE_DECIMAL.get(dialect, (None, None))
            return ColumnType(Kind.DECIMAL, precision=precision, scale=scale)
        if name == "float":
            single = sizes[0] <= 24 if sizes else dialect != "postgres"
            return ColumnType(Kind.FLOAT, 32) if single else FLOAT
        return _SQL_TYPES.get(name) or replace(OTHER, sql=sql)

    @staticmethod
    def from_arrow(arrow_type: pa.DataType) -> ColumnType:
        if pa.types.is_dictionary(arrow_type) or pa.types.is_run_end_encoded(arrow_type):
            return ColumnType.from_arrow(arrow_type.value_type)
        if pa.types.is_integer(arrow_type):
            return ColumnType(Kind.INTEGER, arrow_type.bit_width, pa.types.is_unsigned_integer(arrow_type))
        if pa.types.is_floating(arrow_type):
            return FLOAT if arrow_type.bit_width == 64 else ColumnType(Kind.FLOAT, 32)
        if pa.types.is_decimal(arrow_type):
            return ColumnType(Kind.DECIMAL, precision=arrow_type.precision, scale=arrow_type.scale)
        if pa.types.is_timestamp(arrow_type):
            return TIMESTAMP
        if isinstance(arrow_type, pa.BaseExtensionType):
            return _ARROW_EXTENSIONS.get(arrow_type.extension_name, OTHER)
        return _SIMPLE_ARROW_TYPES.get(arrow_type.id, OTHER)


UNKNOWN = ColumnType(Kind.UNKNOWN)
BOOLEAN = ColumnType(Kind.BOOLEAN)
INTEGER = ColumnType(Kind.INTEGER)
FLOAT = ColumnType(Kind.FLOAT)
DECIMAL = ColumnType(Kind.DECIMAL)
TEXT = ColumnType(Kind.TEXT)
UUID = ColumnType(Kind.UUID)
TIMESTAMP = ColumnType(Kind.TIMESTAMP)
DATE = ColumnType(Kind.DATE)
DURATION = ColumnType(Kind.DURATION)
OTHER = ColumnType(Kind.OTHER)

_DETAILS = ("labels", "zone", "has_na", "narrow", "sql")
_WIDENINGS = (
    (Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT),
    (Kind.DATE, Kind.TIMESTAMP),
    (Kind.UUID, Kind.TEXT),
)


def widen(known: ColumnType, seen: ColumnType) -> ColumnType:
    """The type of a column of `known` values once it has also held a `seen` one."""
    if seen is known or seen == known:
        return known
    wider = seen if known.kind is Kind.UNKNOWN else known
    for kinds in _WIDENINGS:
        if known.kind in kinds and seen.kind in kinds[kinds.index(known.kind) + 1 :]:
            wider = seen
    if known.kind is seen.kind:
        labels = _one_order(known.labels, seen.labels)
        wider = replace(wider, labels=labels, zone=known.zone or seen.zone)
    if known.narrow != seen.narrow and Kind.UNKNOWN not in (known.kind, seen.kind):
        wider = replace(wider, narrow=None)
    if known.has_na != seen.has_na:
        wider = replace(wider, has_na=wider.labels is None)  # categories have NaN
    return known if wider == known else wider


def _one_order(known: tuple[str, ...] | None, seen: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if known is None or seen is None:
        return seen if known is None else known
    fewer, more = sorted((known, seen), key=len)
    remaining = iter(more)
    if not all(label in remaining for label in fewer):
        raise ValueError(f"the order {list(seen)} is not the column's, {list(known)}; give it one order")
    return more


# A datetime may be aware and a Decimal may be NaN, so neither class vouches for its instances.
_EXACT_TYPES = {
    Kind.BOOLEAN: bool,
    Kind.INTEGER: int,
    Kind.FLOAT: float,
    Kind.TEXT: str,
    Kind.DATE: date,
    Kind.DURATION: timedelta,
}

_ARROW_TYPES = {
    Kind.UNKNOWN: pa.null(),
    Kind.BOOLEAN: pa.bool_(),
    Kind.INTEGER: pa.int64(),
    Kind.FLOAT: pa.float64(),
    Kind.TEXT: pa.string(),
    Kind.UUID: pa.string(),
    Kind.TIMESTAMP: pa.timestamp("us"),
    Kind.DATE: pa.date32(),
    Kind.DURATION: pa.duration("us"),
}

_SIMPLE_ARROW_TYPES = {
    pa.null().id: UNKNOWN,
    pa.bool_().id: BOOLEAN,
    pa.string().id: TEXT,
    pa.large_string().id: TEXT,
    pa.string_view().id: TEXT,
    pa.date32().id: DATE,
    pa.date64().id: DATE,
    pa.duration("us").id: DURATION,
    pa.month_day_nano_interval().id: DURATION,
}

_ARROW_EXTENSIONS = {"arrow.uuid": UUID, "arrow.bool8": BOOLEAN}

_BARE_DECIMAL: dict[str, tuple[int | None, int | None]] = {"duckdb": (18, 3), "spark": (10, 0)}

_SQL_TYPES = {
    name: column_type
    for names, column_type in {
        'null, "null", void': UNKNOWN,
        "boolean, bool, logical": BOOLEAN,
        "tinyint, int1, byte": ColumnType(Kind.INTEGER, 8),
        "smallint, int2, short, smallserial": ColumnType(Kind.INTEGER, 16),
        "integer, int, int4, signed, serial": ColumnType(Kind.INTEGER, 32),
        "bigint, int8, long, bigserial": ColumnType(Kind.INTEGER, 64),
        "hugeint, int128": ColumnType(Kind.INTEGER, 128),
        "utinyint": ColumnType(Kind.INTEGER, 8, unsigned=True),
        "usmallint": ColumnType(Kind.INTEGER, 16, unsigned=True),
        "uinteger": ColumnType(Kind.INTEGER, 32, unsigned=True),
        "ubigint": ColumnType(Kind.INTEGER, 64, unsigned=True),
        "uhugeint": ColumnType(Kind.INTEGER, 128, unsigned=True),
        "bignum, varint": INTEGER,
        "real, float4": ColumnType(Kind.FLOAT, 32),
        "double, double precision, float8": FLOAT,
        "text, string, varchar, nvarchar, character varying, char, character, bpchar, name, enum": TEXT,
        "uuid": UUID,
        "timestamp, datetime, timestamptz, timestamp with time zone, timestamp without time zone": TIMESTAMP,
        "timestamp_s, timestamp_ms, timestamp_us, timestamp_ns, timestamp_ntz, timestamp_ltz": TIMESTAMP,
        "date": DATE,
    }.items()
    for name in names.split(", ")
}
