"""What differs between warehouses, as one table. A new warehouse is a name, and a column in each row."""

from dataclasses import dataclass

from ..values import DECIMAL, FLOAT, ColumnType, Kind

_NAMES = ("duckdb", "postgres", "spark")


class _Row[T]:
    """One difference: a value for each dialect, in the order of `_NAMES`."""

    def __init__(self, *values: T) -> None:
        self._values = dict(zip(_NAMES, values, strict=True))

    def __get__(self, dialect: Dialect, owner: type) -> T:
        return self._values[dialect.name]


@dataclass(frozen=True)
class Dialect:
    name: str

    def __post_init__(self) -> None:
        if self.name not in _NAMES:
            raise ValueError(f"{self.name!r} is not one of the dialects {', '.join(_NAMES)}")

    def __str__(self) -> str:
        return self.name

    # Syntax
    quote_mark = _Row('"', '"', "`")
    lowers_bare_names = _Row(False, True, False)  # the others ignore case, also within quotes
    has_backslash_escapes = _Row(False, False, True)
    joins_text_as_it_adds = _Row(False, False, True)  # `||` has the precedence of `+`
    lacks = _Row(
        "nvl to_date timestampdiff",
        """nvl to_date timestampdiff TRY_CAST if ifnull log2 isnan len ends_with endswith contains datepart
        year quarter month week day hour minute second dayofweek dayofmonth dayofyear weekday weekofyear
        isodow epoch date_diff datediff""",
        "trunc week isodow epoch",
    )

    # The types of literals, and of values that meet
    literal_bits = _Row((32, 64, 128), (32, 64), (32, 64))
    count_bits = _Row(64, 32, 32)  # of a length, a position or a part of a date
    decimals = _Row("fixed", "unlimited", "hive")  # the rules for a result's precision and scale
    fits_integer_literals = _Row(True, False, False)  # to the integer beside them
    widens_mixed_reals = _Row(False, True, False)  # an operator on a real and another number takes doubles
    chooses_text_or_other = _Row(True, True, False)  # in one `case`; Spark's result depends on a setting
    numbers_are_conditions = _Row(True, False, False)
    between_has_one_type = _Row(True, False, False)
    in_list_is_array = _Row(False, True, False)
    nullif_converts = _Row(False, True, False)  # it returns the operand that its `=` was given

    # Numbers
    undefined = _Row("ieee", "error", "null")  # as 1 / 0 and ln(0); dbt turns Spark's ANSI mode off
    divides_integers = _Row(False, True, False)
    divides_decimals = _Row(False, True, True)
    divides_in_64_bits = _Row(False, False, True)
    has_float_remainder = _Row(True, False, True)
    floor_gives = _Row("same", "double", "bigint")
    sign_gives = _Row("tinyint", "decimal or double", "double")
    rounds_floats = _Row("scaled", "to even", "as printed")
    isnan_keeps_null = _Row(True, True, False)
    log_is_natural = _Row(False, False, True)

    # Casts
    truncates_to_integer = _Row(False, False, True)
    float_to_decimal = _Row("scaled", "15 digits", "as printed")
    writes_floats_as_python = _Row(True, False, False)
    number_spellings = _Row("extended", "plain", "java")  # 1_000 and 0x1F; neither; 1.5d
    reads_on_and_off = _Row(False, True, False)
    minds_padding = _Row(True, False, False)  # around a boolean, and after a date that is cast to timestamp
    date_spellings = _Row("slashes", "slashes", "partial")  # 2024/03/10; 2024-03
    rounds_microseconds = _Row(False, True, False)
    timestamp_has_zone = _Row(False, False, True)  # so that a cast applies an offset

    # Text
    orders_text_by_locale = _Row(False, True, False)
    recases_letter_by_letter = _Row(True, False, False)  # the others may make 'SS' of 'ß'
    trims_unicode_spaces = _Row(True, False, False)
    trim_characters_first = _Row(False, False, True)  # as in ltrim(characters, text)
    substring_from_end = _Row(True, False, True)  # at a negative position
    substring_zero_is_one = _Row(False, False, True)
    negative_length = _Row("backwards", "error", "empty")
    left_takes_negative = _Row(True, True, False)  # as all but that many
    splits_leniently = _Row(True, False, False)  # part 0 is empty, and no separator splits into letters
    concat_skips_nulls = _Row(True, True, False)
    joins_booleans = _Row(True, False, True)
    like_escape = _Row("", "\\", "\\")
    escapes_any_character = _Row(True, True, False)

    # Times
    has_day_intervals = _Row(False, False, True)  # a difference of dates is one, and adding one gives a date
    sunday = _Row(0, 0, 1)
    weekday_part = _Row("dow", "dow", "weekday")
    parts_are_decimals = _Row(False, True, False)  # from `extract`; `date_part` then gives doubles
    second_type = _Row(None, DECIMAL, ColumnType(Kind.DECIMAL, precision=8, scale=6))  # None if whole
    epoch_type = _Row(FLOAT, DECIMAL, DECIMAL)
    date_diff_counts = _Row("boundaries", "boundaries", "whole units")  # of whole units, named by a bare word


DUCKDB = Dialect("duckdb")
