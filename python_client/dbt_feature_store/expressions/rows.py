"""Writes a term as one Python expression, for the code that runs on each event."""

from collections.abc import Callable, Mapping
from itertools import count

from .terms import Apply, Case, Coalesce, Constant, Input, Logic, Term


class SourceWriter:
    """Values that are needed twice are kept in locals named `_sql0`, `_sql1`..."""

    def __init__(self, variables: Mapping[str, str], constant: Callable[[object], str]) -> None:
        self._variables = variables
        self._constant = constant
        self._numbers = count()

    def operand(self, term: Term) -> str:
        """Source that is safe beside any operator."""
        source = self._write(term)
        return source if source.isidentifier() else f"({source})"

    def _write(self, term: Term) -> str:
        match term:
            case Input():
                return self._variables[term.name]
            case Constant():
                return "None" if term.value is None else self._constant(term.value)
            case Apply():
                return self._apply(term)
            case Logic():
                return self._logic(term)
            case Case():
                branches = [
                    f"{self.operand(then)} if {self.operand(when)} else " for when, then in term.branches
                ]
                return "".join(branches) + self._write(term.default)
            case Coalesce():
                tried = [
                    f"{name} if {first} is not None else " for first, name in map(self._kept, term.args[:-1])
                ]
                return "".join(tried) + self._write(term.args[-1])
        raise TypeError(term)

    def _kept(self, term: Term) -> tuple[str, str]:
        """Source for the first use of a value, and for later uses."""
        source = self._write(term)
        if source.isidentifier():
            return source, source
        name = f"_sql{next(self._numbers)}"
        return f"({name} := {source})", name

    def _apply(self, term: Apply) -> str:
        helpers = [self._constant(helper) for helper in term.helpers]
        if term.takes_nulls:  # such templates use each argument once
            return term.template.format(*map(self.operand, term.args), *helpers)
        kept = [self._kept(arg) for arg in term.args]
        checked = [
            first for arg, (first, name) in zip(term.args, kept, strict=True) if arg.nullable or first != name
        ]
        body = term.template.format(*(name for _, name in kept), *helpers)
        if not checked:
            return body
        if term.on_null is False:
            return " and ".join([*(f"{first} is not None" for first in checked), f"({body})"])
        return f"{term.on_null} if {' or '.join(f'{first} is None' for first in checked)} else {body}"

    def _logic(self, term: Logic) -> str:
        if not term.nullable:
            return (" or " if term.decisive else " and ").join(map(self.operand, term.args))
        kept = [self._kept(arg) for arg in term.args]
        settled = " or ".join(f"{first} is {term.decisive}" for first, _ in kept)
        unknown = " or ".join(f"{name} is None" for _, name in kept)
        return f"{term.decisive} if {settled} else None if {unknown} else {not term.decisive}"
