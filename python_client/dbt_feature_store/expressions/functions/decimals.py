"""Decimal arithmetic: exact, and then rounded to the scale that the warehouse gives the result."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...values import DECIMAL, ColumnType, Kind, converter
from ..dialects import Dialect
from ..terms import Constant, Term, apply, is_literal
from .casts import EXACT, cast
from .coercion import decimal_type, digits_of


def decimal_arithmetic(name: str, dialect: Dialect, left: Term, right: Term) -> Term:
    """The operands are integers or decimals."""
    result = _result_type(name, dialect, left, right)
    if name == "/" and result == DECIMAL:
        return apply(_postgres_quotient, [left, right], result)
    if name == "/":
        return apply(lambda x, y: converter(result)(_ROWS["/"](x, y)), [left, right], result)
    kernel = _KERNELS.get(name)
    exact = apply(
        _ROWS[name], [left, right], DECIMAL, kernel and (lambda x, y: kernel(_narrowed(x), _narrowed(y)))
    )
    return cast(dialect, exact, result)


def _result_type(name: str, dialect: Dialect, left: Term, right: Term) -> ColumnType:
    first, second = _digits(dialect, left), _digits(dialect, right)
    if dialect.decimals == "unlimited" or first is None or second is None:
        return DECIMAL
    (precision, scale), (other_precision, other_scale) = first, second
    wholes = precision - scale, other_precision - other_scale
    if name == "*":
        whole, places = sum(wholes) + (dialect.decimals == "hive"), scale + other_scale
        if dialect.decimals == "fixed" and max(precision, other_precision) <= 18 and places < 18:
            whole = min(whole, 18 - places)  # it stays within 64 bits
    elif name == "/":
        whole, places = wholes[0] + other_scale, max(6, scale + other_precision + 1)
    elif name == "%":
        whole, places = (min if dialect.decimals == "hive" else max)(wholes), max(scale, other_scale)
    else:
        whole, places = max(wholes) + 1, max(scale, other_scale)
    if dialect.decimals == "hive" and whole + places > 38:
        places = max(38 - whole, min(places, 6))
    if places > 38:
        raise ValueError("a decimal has at most 38 places; cast an operand to double")
    return decimal_type(whole + places, places)


def _digits(dialect: Dialect, term: Term) -> tuple[int, int] | None:
    if dialect.decimals == "hive" and isinstance(term, Constant) and is_literal(term, Kind.INTEGER):
        return len(str(abs(term.value))), 0
    return digits_of(dialect, term.type)


def _nonzero(operation: Callable[[Any, Any], Decimal]) -> Callable[[Any, Any], Decimal]:
    def checked(left: Any, right: Any) -> Decimal:
        if not right:
            raise ZeroDivisionError
        return operation(left, right)

    return checked


def _postgres_quotient(left: Decimal | int, right: Decimal | int) -> Decimal:
    """PostgreSQL keeps at least 16 digits, by an estimate from the operands' first digits in base 10,000."""
    (weight, digit, scale), (other_weight, other_digit, other_scale) = _base_10000(left), _base_10000(right)
    places = max(16 - 4 * (weight - other_weight - (digit <= other_digit)), scale, other_scale, 0)
    return EXACT.quantize(_ROWS["/"](left, right), Decimal(1).scaleb(-places))


def _base_10000(number: Decimal | int) -> tuple[int, int, int]:
    value = Decimal(number)
    weight = value.adjusted() // 4 if value else 0
    return weight, abs(int(value.scaleb(-4 * weight, EXACT))), -int(value.as_tuple().exponent)


def _narrowed(data: Any) -> Any:
    """Arrow works out a result's precision from its operands' types, and has only so many digits."""
    scale = getattr(data.type, "scale", 0)
    extremes = [data.as_py()] if isinstance(data, pa.Scalar) else pc.min_max(data).as_py().values()
    whole = max(len(str(abs(int(extreme or 0)))) for extreme in extremes)
    if pa.types.is_integer(data.type):
        data = data.cast(pa.decimal128(19, 0))
    return data.cast(pa.decimal128(whole + scale, scale))


_ROWS: dict[str, Callable[[Any, Any], Decimal]] = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "/": _nonzero(EXACT.divide),
    "%": _nonzero(EXACT.remainder),
}
_KERNELS = {"+": pc.add, "-": pc.subtract, "*": pc.multiply}
