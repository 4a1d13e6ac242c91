"""An expression with types: the six forms that `rows` and `columns` both evaluate.

Operands are evaluated from the left and only while they can affect the result, so both fail on the same rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ..values import BOOLEAN, UNKNOWN, ColumnType, Kind


@dataclass(frozen=True, eq=False)
class Term:
    type: ColumnType
    _: KW_ONLY
    nullable: bool = True
    may_be_nan: bool = False  # columns hold no NaN, but arithmetic makes it, and SQL orders it above all
    dtype: ColumnType = UNKNOWN  # with the details that pandas heeds and SQL does not

    @property
    def kind(self) -> Kind:
        return self.type.kind


@dataclass(frozen=True, eq=False)
class Input(Term):
    name: str


@dataclass(frozen=True, eq=False)
class Constant(Term):
    value: Any
    is_literal: bool = False  # SQL lets a literal take the type of what it meets


@dataclass(frozen=True, eq=False)
class Apply(Term):
    """An operation on values. See `apply`."""

    function: Callable[..., Any]
    args: tuple[Term, ...]
    kernel: Callable[..., Any] | None
    takes_nulls: bool
    on_null: bool | None
    gives_null: bool
    is_kernel_final: bool = False  # its error is the answer, and no row need be tried

    def call(self, *values: object) -> Any:
        try:
            return self.function(*values)
        except ArithmeticError as error:
            raise failure(error, *values) from None


@dataclass(frozen=True, eq=False)
class Logic(Term):
    decisive: bool  # the value that settles it: false for AND, true for OR
    args: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Case(Term):
    branches: tuple[tuple[Term, Term], ...]  # the conditions are never null
    default: Term


@dataclass(frozen=True, eq=False)
class Coalesce(Term):
    args: tuple[Term, ...]


def constant(value: Any, column_type: ColumnType, is_literal: bool = False) -> Constant:
    return Constant(
        _in_sql(column_type),
        value,
        is_literal,
        nullable=value is None,
        may_be_nan=value != value,
        dtype=column_type,
    )


def column(name: str, column_type: ColumnType) -> Term:
    if column_type.kind is Kind.UNKNOWN:
        return constant(None, column_type)
    return Input(_in_sql(column_type), name, dtype=column_type)


def _in_sql(column_type: ColumnType) -> ColumnType:
    return replace(column_type, zone=None, has_na=False, narrow=None)


NULL = constant(None, UNKNOWN)
FALSE = constant(False, BOOLEAN)


def is_null(term: Term) -> bool:
    return isinstance(term, Constant) and term.value is None


def is_literal(term: Term, kind: Kind) -> bool:
    return isinstance(term, Constant) and term.is_literal and term.kind is kind


def apply(
    function: Callable[..., Any],
    args: Sequence[Term],
    result: ColumnType,
    kernel: Callable[..., Any] | None = None,
    *,
    takes_nulls: bool = False,
    on_null: bool | None = None,
    gives_null: bool = False,
    may_be_nan: bool = False,
) -> Term:
    """An operation, worked out at once if its arguments are constant.

    `function` defines it. A null argument gives `on_null`, unless the operation `takes_nulls`.
    `kernel` is a short cut for Arrow data: it gives the same, or None, or raises.
    """
    if not takes_nulls and any(map(is_null, args)):
        return constant(on_null, result)
    passes_null = not takes_nulls and on_null is None and any(arg.nullable for arg in args)
    term = Apply(
        *(result, function, tuple(args), kernel, takes_nulls, on_null, gives_null),
        nullable=gives_null or passes_null,
        may_be_nan=may_be_nan,
    )
    values = [arg.value for arg in args if isinstance(arg, Constant)]
    if len(values) == len(args):
        try:
            return constant(term.call(*values), result)
        except ValueError:
            pass  # it is an error only if a row gets here
    return term


def logic(decisive: bool, args: Sequence[Term]) -> Term:
    if len(args) == 1:
        return args[0]
    return Logic(BOOLEAN, decisive, tuple(args), nullable=any(arg.nullable for arg in args))


def case(branches: Sequence[tuple[Term, Term]], default: Term) -> Term:
    """The values must already have one type."""
    values = [*(value for _, value in branches), default]
    return Case(
        default.type,
        tuple((is_true(condition), value) for condition, value in branches),
        default,
        nullable=any(value.nullable for value in values),
        may_be_nan=any(value.may_be_nan for value in values),
    )


def coalesce(args: Sequence[Term]) -> Term:
    """The arguments must already have one type."""
    args = [arg for arg in args if not is_null(arg)] or args[:1]
    if len(args) == 1 or not args[0].nullable:
        return args[0]
    return Coalesce(
        args[0].type,
        tuple(args),
        nullable=all(arg.nullable for arg in args),
        may_be_nan=any(arg.may_be_nan for arg in args),
    )


def is_true(condition: Term) -> Term:
    """The condition with null as false, which takes far fewer steps than three-valued logic."""
    if not condition.nullable:
        return condition
    if isinstance(condition, Logic):
        return logic(condition.decisive, [is_true(arg) for arg in condition.args])
    if isinstance(condition, Apply) and not condition.gives_null:
        return replace(condition, on_null=False, nullable=False)
    return coalesce([condition, FALSE])


def failure(error: ArithmeticError, *values: object) -> ValueError:
    problem = "division by zero" if isinstance(error, ZeroDivisionError) else "a result out of range"
    return ValueError(f"{problem}, from {' and '.join(map(str, values))}")
