"""The types of columns, and their names in SQL and Arrow."""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum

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
    OTHER = "other"  # passed through untouched


@dataclass(frozen=True)
class ColumnType:
    """A kind of value, with the limits that a warehouse puts on it. Types learned from data have none."""

    kind: Kind
    bits: int | None = None  # an integer's width, or 32 for a single-precision float
    unsigned: bool = False
    precision: int | None = None
    scale: int | None = None

    @property
    def exact_type(self) -> type | None:
        """The class whose instances need no conversion, except that a float may be NaN."""
        return None if self.bits else _EXACT_TYPES.get(self.kind)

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
        if self.precision is not None:
            return f"decimal({self.precision},{self.scale})"
        return f"{'unsigned ' * self.unsigned}{self.kind.value}{self.bits or ''}"

    @staticmethod
    def parse(text: str) -> ColumnType:
        """The inverse of `str`."""
        if match := re.fullmatch(r"decimal\((\d+),(-?\d+)\)", text):
            return ColumnType(Kind.DECIMAL, precision=int(match[1]), scale=int(match[2]))
        if match := re.fullmatch(r"(unsigned )?([a-z]+)(\d+)?", text):
            return ColumnType(Kind(match[2]), int(match[3]) if match[3] else None, bool(match[1]))
        raise ValueError(f"{text!r} is not a column type")

    @staticmethod
    def from_sql(type_name: str, dialect: str) -> ColumnType:
        """Read a DuckDB, PostgreSQL or Spark type name."""
        text = type_name.strip().lower()
        if text.endswith("]"):
            return OTHER
        name = " ".join(re.sub(r"\(.*\)| collate .*", " ", text, flags=re.DOTALL).split())
        sizes = [int(size) for size in re.findall(r"-?\d+", text.partition("(")[2])]
        if name in ("decimal", "numeric", "dec"):
            precision, scale = [*sizes, 0][:2] if sizes else _BARE_DECIMAL.get(dialect, (None, None))
            return ColumnType(Kind.DECIMAL, precision=precision, scale=scale)
        if name == "float":
            single = sizes[0] <= 24 if sizes else dialect != "postgres"
            return ColumnType(Kind.FLOAT, 32) if single else FLOAT
        return _SQL_TYPES.get(name, OTHER)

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
OTHER = ColumnType(Kind.OTHER)

_WIDENINGS = (
    (Kind.BOOLEAN, Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT),
    (Kind.DATE, Kind.TIMESTAMP),
    (Kind.UUID, Kind.TEXT),
)


def widen(known: ColumnType, seen: ColumnType) -> ColumnType:
    """The type of a column of `known` values once it has also held a `seen` one."""
    if known.kind is Kind.UNKNOWN:
        return seen
    for kinds in _WIDENINGS:
        if known.kind in kinds and seen.kind in kinds[kinds.index(known.kind) + 1 :]:
            return seen
    return known


# A datetime may be aware and a Decimal may be NaN, so neither class vouches for its instances.
_EXACT_TYPES = {Kind.BOOLEAN: bool, Kind.INTEGER: int, Kind.FLOAT: float, Kind.TEXT: str, Kind.DATE: date}

_ARROW_TYPES = {
    Kind.UNKNOWN: pa.null(),
    Kind.BOOLEAN: pa.bool_(),
    Kind.INTEGER: pa.int64(),
    Kind.FLOAT: pa.float64(),
    Kind.TEXT: pa.string(),
    Kind.UUID: pa.string(),
    Kind.TIMESTAMP: pa.timestamp("us"),
    Kind.DATE: pa.date32(),
}

_SIMPLE_ARROW_TYPES = {
    pa.null().id: UNKNOWN,
    pa.bool_().id: BOOLEAN,
    pa.string().id: TEXT,
    pa.large_string().id: TEXT,
    pa.string_view().id: TEXT,
    pa.date32().id: DATE,
    pa.date64().id: DATE,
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
