"""Writes a fold's functions into generated code, since calling one would cost more than running it.

aggregations.py says what they may do. A tuple that one takes or gives becomes a variable for each part.
"""

import ast
import builtins
import inspect
from collections import ChainMap
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from .. import aggregations
from .codegen import Namespace

Parts = Sequence[str]  # Python source: of one value, or of each item of a tuple
_SOURCE = inspect.getsource(aggregations)  # now, since an upgrade may replace the file while this runs


def inlined(names: Namespace, function: Callable[..., Any], target: Parts, *arguments: Parts) -> str:
    """Statements that do `target = function(*arguments)`."""
    steps, result = _body(names, function, arguments)
    return "\n".join([*steps, f"{', '.join(target)} = {', '.join(result)}"])


def inlined_parts(names: Namespace, function: Callable[..., Any], *arguments: Parts) -> list[str]:
    """What a function that only returns would give."""
    steps, result = _body(names, function, arguments)
    assert not steps
    return result


def _body(
    names: Namespace, function: Callable[..., Any], arguments: Sequence[Parts]
) -> tuple[list[str], list[str]]:
    steps, result, used = _pattern(function, tuple(map(len, arguments)))
    values = [[f"({part})" for part in parts] for parts in arguments]
    visible = ChainMap(function.__globals__, vars(builtins))
    constants = {name: names.constant(visible[name]) for name in used}
    steps, result = ([line.format(*values, **constants) for line in lines] for lines in (steps, result))
    return steps, result


@cache
def _definitions() -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in ast.parse(_SOURCE).body if isinstance(node, ast.FunctionDef)}


@cache
def _pattern(function: Callable[..., Any], widths: tuple[int, ...]) -> tuple[list[str], list[str], set[str]]:
    """The assignments and the result's parts as format strings, and the globals that those name."""
    definition = deepcopy(_definitions()[function.__name__])
    blanks = _Blanks(function, widths)
    *steps, last = map(blanks.visit, definition.body[bool(ast.get_docstring(definition)) :])
    assert all(isinstance(step, ast.Assign) for step in steps) and isinstance(last, ast.Return) and last.value
    result = last.value.elts if isinstance(last.value, ast.Tuple) else [last.value]
    return list(map(ast.unparse, steps)), list(map(ast.unparse, result)), blanks.globals


class _Blanks(ast.NodeTransformer):
    def __init__(self, function: Callable[..., Any], widths: tuple[int, ...]) -> None:
        self.globals: set[str] = set()
        self._locals = function.__code__.co_varnames
        self._arguments = {
            name: [ast.Name(f"{{{number}[{part}]}}") for part in range(width)]
            for number, (name, width) in enumerate(zip(self._locals, widths, strict=False))
        }

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if parts := self._arguments.get(node.id):
            return ast.Tuple([*parts]) if parts[1:] else parts[0]
        if node.id in self._locals:
            return ast.Name(f"inlined_{node.id}")
        self.globals.add(node.id)
        return ast.Name(f"{{{node.id}}}")

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        is_part = isinstance(node.value, ast.Tuple)
        return node.value.elts[ast.literal_eval(node.slice)] if is_part else node  # type: ignore[attr-defined]
