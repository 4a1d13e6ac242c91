"""Functions of text. Positions and lengths count code points."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pyarrow.compute as pc

from ...values import BOOLEAN, TEXT, Kind
from ..dialects import Dialect
from ..terms import Constant, Term, apply, coalesce, constant
from .casts import cast
from .coercion import count_type
from .registry import expect, function, literal_text


def _texts(*terms: Term) -> list[Term]:
    return [expect(term, "text", Kind.TEXT) for term in terms]


def _integer(term: Term) -> Term:
    return expect(term, "an integer", Kind.INTEGER)


def _recased(method: Callable[[str], str], kernel: Any, dialect: Dialect, term: Term) -> Term:
    by_letter = dialect.recases_letter_by_letter  # as Arrow does, and Python does not

    def row(text: str) -> str:
        return str(kernel(text).as_py()) if by_letter and not text.isascii() else method(text)

    return apply(row, _texts(term), TEXT, kernel if by_letter else None)


lower = function("lower")(partial(_recased, str.lower, pc.utf8_lower))
upper = function("upper")(partial(_recased, str.upper, pc.utf8_upper))


@function("length, char_length, character_length, len")
def _length(dialect: Dialect, term: Term) -> Term:
    return apply(len, _texts(term), count_type(dialect), lambda x: pc.utf8_length(x).cast("int64"))


_UNICODE_SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _trim(
    strip: Callable[[str, str], str], dialect: Dialect, term: Term, characters: Term | None = None
) -> Term:
    characters = characters or constant(_UNICODE_SPACES if dialect.trims_unicode_spaces else " ", TEXT)
    return apply(strip, _texts(term, characters), TEXT)


function("trim, btrim")(partial(_trim, str.strip))
function("ltrim")(partial(_trim, str.lstrip))
function("rtrim")(partial(_trim, str.rstrip))


@function("substring, substr")
def _substring(dialect: Dialect, term: Term, start: Term, length: Term | None = None) -> Term:
    def row(text: str, position: int, count: int | None = None) -> str:
        begin = position - 1
        if position < 0 and dialect.substring_from_end:
            begin = len(text) + position
        elif position == 0 and dialect.substring_zero_is_one:
            begin = 0
        if count is None:
            return text[max(begin, 0) :]
        if count < 0 and dialect.negative_length == "error":
            raise ValueError(f"a substring cannot have the length {count}")
        if count < 0 and dialect.negative_length == "backwards":
            begin, count = begin + count, -count
        return text[max(begin, 0) : max(begin + count, 0)]

    return apply(row, [*_texts(term), _integer(start), *([_integer(length)] if length else [])], TEXT)


@function("left")
def _left(dialect: Dialect, term: Term, count: Term) -> Term:
    return apply(
        lambda text, n: "" if n < 0 and not dialect.left_takes_negative else text[:n],
        [*_texts(term), _integer(count)],
        TEXT,
    )


@function("right")
def _right(dialect: Dialect, term: Term, count: Term) -> Term:
    return apply(
        lambda text, n: "" if n == 0 or (n < 0 and not dialect.left_takes_negative) else text[-n:],
        [*_texts(term), _integer(count)],
        TEXT,
    )


@function("replace")
def _replace(dialect: Dialect, term: Term, old: Term, new: Term) -> Term:
    return apply(lambda text, a, b: text.replace(a, b) if a else text, _texts(term, old, new), TEXT)


@function("split_part")
def _split_part(dialect: Dialect, term: Term, separator: Term, index: Term) -> Term:
    def row(text: str, between: str, number: int) -> str:
        if number == 0 and not dialect.splits_leniently:
            raise ValueError("split_part numbers its parts from 1, not 0")
        parts = text.split(between) if between else list(text) if dialect.splits_leniently else [text]
        return parts[number - (number > 0)] if 0 < abs(number) <= len(parts) else ""

    return apply(row, [*_texts(term, separator), _integer(index)], TEXT)


@function("position, strpos, instr")
def _position(dialect: Dialect, term: Term, part: Term) -> Term:
    return apply(lambda text, sought: text.find(sought) + 1, _texts(term, part), count_type(dialect))


def _search(row: Callable[[str, str], bool], kernel: Any, dialect: Dialect, term: Term, part: Term) -> Term:
    is_fixed = isinstance(part, Constant)
    return apply(row, _texts(term, part), BOOLEAN, (lambda x, y: kernel(x, y.as_py())) if is_fixed else None)


function("starts_with, startswith")(partial(_search, str.startswith, pc.starts_with))
function("ends_with, endswith")(partial(_search, str.endswith, pc.ends_with))
function("contains")(partial(_search, operator.contains, pc.match_substring))


def _parts(dialect: Dialect, terms: tuple[Term, ...]) -> list[Term]:
    if not dialect.joins_booleans and any(term.kind is Kind.BOOLEAN for term in terms):
        raise ValueError("PostgreSQL joins a boolean as 't' or as 'true'; cast it to text first")
    return [cast(dialect, term, TEXT) for term in terms]


@function("||")
def _joined(dialect: Dialect, *terms: Term) -> Term:
    return apply(lambda *parts: "".join(parts), _parts(dialect, terms), TEXT)


@function("concat")
def _concat(dialect: Dialect, *terms: Term) -> Term:
    if not dialect.concat_skips_nulls:
        return _joined(dialect, *terms)
    return _joined(dialect, *(coalesce([part, constant("", TEXT)]) for part in _parts(dialect, terms)))


@function("concat_ws")
def _concat_with(dialect: Dialect, separator: Term, *terms: Term) -> Term:
    def row(between: str | None, *parts: str | None) -> str | None:
        return None if between is None else between.join(part for part in parts if part is not None)

    return apply(row, [*_texts(separator), *_parts(dialect, terms)], TEXT, takes_nulls=True, gives_null=True)


@function("LIKE")
def _like(dialect: Dialect, term: Term, pattern: Term, escape: Term | None = None) -> Term:
    mark = literal_text(escape, "an escape") if escape else dialect.like_escape
    if len(mark) > 1:
        raise ValueError(f"the escape {mark!r} must be one character")
    term, pattern = _texts(term, pattern)
    if not isinstance(pattern, Constant) or pattern.value is None:
        return apply(
            lambda text, like: _matcher(like, mark, dialect)(text) is not None, [term, pattern], BOOLEAN
        )
    is_plain = not {mark, "\\"} & set(pattern.value)
    kernel = partial(pc.match_like, pattern=pattern.value) if is_plain else None
    matches = _matcher(pattern.value, mark, dialect)
    return apply(lambda text: matches(text) is not None, [term], BOOLEAN, kernel)


@function("ILIKE")
def _ilike(dialect: Dialect, term: Term, pattern: Term, escape: Term | None = None) -> Term:
    if escape and literal_text(escape, "an escape").isalpha():
        raise ValueError("a letter cannot be the escape of ilike; use a sign, as in escape '!'")
    return _like(dialect, lower(dialect, term), lower(dialect, pattern), escape)


@lru_cache(maxsize=256)
def _matcher(pattern: str, escape: str, dialect: Dialect) -> Callable[[str], object]:
    runs = [""]  # the patterns between the % signs
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            escaped = next(characters, None)
            if escaped is None or (not dialect.escapes_any_character and escaped not in ("%", "_", escape)):
                raise ValueError(f"in the pattern {pattern!r}, the escape must come before %, _ or itself")
            runs[-1] += re.escape(escaped)
        elif character == "%":
            runs.append("")
        else:
            runs[-1] += "." if character == "_" else re.escape(character)
    # A middle run's first match is as good as any, and keeping to it rules out exponential backtracking.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if len(runs) > 1 else ""), re.DOTALL).fullmatch
