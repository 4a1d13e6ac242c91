"""Turns SQL text into a tree, and refuses whatever Python cannot evaluate as the warehouse does."""

import re
from decimal import Decimal
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from ..values import BOOLEAN, FLOAT, TEXT, UNKNOWN, ColumnType, Kind
from .binding import check
from .dialects import DUCKDB, Dialect
from .functions import FUNCTIONS
from .rewrites import rewrite_for
from .tree import MAX_DEPTH, Call, Column, Literal, Node, is_too_large

_TOO_DEEP = "it is nested too deeply; compute its parts as columns of the model that it reads"
_NULL = Literal(None, UNKNOWN)
_MARK = "function:"

_COMPARISONS: dict[Any, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_OPERATORS: dict[Any, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "//",
}
_BINARY: dict[Any, str] = {**_COMPARISONS, **_OPERATORS, exp.Pow: "power", exp.DPipe: "||"}
_TESTS = (*_COMPARISONS, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Is, exp.In, exp.Between, exp.Like, exp.ILike)
_ORDERINGS = ("<", "<=", ">", ">=", "BETWEEN", "greatest", "least")
_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}
# sqlglot parses these itself, since they may have keywords between their arguments.
_KEYWORD_CALLS = ("trim", "substring", "position")


def parse(sql: str, dialect: Dialect) -> Node:
    reader = sqlglot.Dialect.get_or_raise(dialect.name)
    try:
        tokens = reader.tokenize(sql)
        if dialect.has_backslash_escapes:
            _check_escapes(tokens, sql)
        statements = reader.parser().parse(_with_plain_calls(tokens), sql)
        if len(statements) != 1 or statements[0] is None:
            raise ValueError("it must be exactly one SQL expression")
        return _Translator(dialect).node(statements[0])
    except SqlglotError as error:
        if isinstance(error.__cause__, RecursionError):
            raise ValueError(_TOO_DEEP) from None
        near = (
            f" near {error.errors[0]['highlight']!r}"
            if isinstance(error, ParseError) and error.errors
            else ""
        )
        raise ValueError(f"it is not valid {dialect} SQL{near}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def _check_escapes(tokens: list[Token], sql: str) -> None:
    """sqlglot reads only these of Spark's escapes as Spark does."""
    for token in tokens:
        written = sql[token.start : token.end + 1]
        unknown = set(re.findall(r"\\(.)", written, re.DOTALL)) - {*"\\nrt%_", written[:1]}
        if token.token_type is TokenType.STRING and unknown:
            raise ValueError(f"Python does not read the escape \\{min(unknown)}; write the character itself")


def _with_plain_calls(tokens: list[Token]) -> list[Token]:
    """Hide our functions' names from sqlglot, which merges ones that differ and reorders their arguments."""
    for index, token in enumerate(tokens[:-1]):
        name = token.text.lower()
        is_quoted = token.token_type in (TokenType.STRING, TokenType.IDENTIFIER)
        if tokens[index + 1].token_type is not TokenType.L_PAREN or is_quoted:
            continue
        if name.isidentifier() and name in FUNCTIONS and name not in _KEYWORD_CALLS:
            token.token_type, token.text = TokenType.VAR, _MARK + name
        if name == "extract" and [t.token_type for t in tokens[index + 3 : index + 4]] == [TokenType.FROM]:
            tokens[index + 2].token_type, tokens[index + 3].token_type = TokenType.STRING, TokenType.COMMA
    return tokens


class _Translator:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def node(self, node: Any) -> Node:
        if isinstance(node, _TESTS) and any(
            isinstance(x, (*_TESTS, exp.Not)) for x in node.iter_expressions()
        ):
            raise ValueError("warehouses differ in how they group chained comparisons; add parentheses")
        result = self._translate(node)
        return self._call("NOT", result) if node.args.get("negate") else result

    def _translate(self, node: Any) -> Node:
        match node:
            case exp.Paren():
                return self.node(node.this)
            case exp.Column(this=exp.Identifier() as name) if not node.table:
                return Column(name.name, self._dialect, name.quoted)
            case exp.Null():
                return _NULL
            case exp.Boolean():
                return Literal(node.this, BOOLEAN)
            case exp.Literal():
                return Literal(node.this, TEXT) if node.is_string else self._number(node.this)
            case exp.Neg(this=exp.Literal(is_string=False) as number):
                return self._number(f"-{number.this}")
            case exp.Neg():
                return self._call("NEGATE", node.this)
            case exp.Not():
                return self._call("NOT", node.this)
            case exp.And() | exp.Or():
                return self._call(node.key.upper(), *node.flatten(unnest=False))
            case exp.DPipe(expression=exp.Add() | exp.Sub()) if self._dialect.joins_text_as_it_adds:
                raise ValueError(f"{self._dialect} gives || the same precedence as + and -; add parentheses")
            case exp.Binary() if type(node) in _BINARY:
                return self._call(_BINARY[type(node)], node.this, node.expression)
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Interval():
                return self._call("INTERVAL", node.this, Literal(node.text("unit"), TEXT))
            case exp.Anonymous() if node.name.startswith(_MARK):
                return self._function(node.name.removeprefix(_MARK), node.expressions)
            case exp.Trim():
                return self._call(_TRIMS.get(node.text("position"), "trim"), *_args(node, "expression"))
            case exp.Substring():
                return self._call("substring", *_args(node, "start", "length"))
            case exp.StrPosition():
                return self._call("position", *_args(node, "substr", "position"))
        return self._test(node)

    def _test(self, node: Any) -> Node:
        match node:
            case exp.Is(expression=exp.Null()):
                return self._call("IS NULL", node.this)
            case exp.Is(expression=exp.Boolean() as truth):
                return self._call("IS TRUE", node.this if truth.this else self._call("NOT", node.this))
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                left, right = self.node(node.this), self.node(node.expression)
                both_null = self._call("AND", self._call("IS NULL", left), self._call("IS NULL", right))
                same = self._call("OR", self._call("IS TRUE", self._call("=", left, right)), both_null)
                return same if isinstance(node, exp.NullSafeEQ) else self._call("NOT", same)
            case exp.In() if node.expressions:
                return self._call("IN", node.this, *node.expressions)
            case exp.Between() if not node.args.get("symmetric"):
                return self._call("BETWEEN", *_args(node, "low", "high"))
            case exp.Like() | exp.ILike():
                return self._call(node.key.upper(), node.this, node.expression)
            case exp.Escape(this=exp.Like() | exp.ILike() as like):
                matches = self._call(like.key.upper(), like.this, like.expression, node.expression)
                return self._call("NOT", matches) if like.args.get("negate") else matches
        if node.key == "pos":  # unary plus
            return self.node(node.this)
        shown = node.sql(
            self._dialect.name, normalize_functions="lower", unsupported_level=sqlglot.ErrorLevel.IGNORE
        )
        raise ValueError(f"Python does not evaluate `{shown.replace(_MARK, '')}`; {rewrite_for(node)}")

    def _call(self, name: str, *args: Any) -> Node:
        dialect = self._dialect
        if dialect.orders_text_by_locale and name in _ORDERINGS and args and _is_collated_as_c(args[0]):
            dialect, args = DUCKDB, (args[0].this, *args[1:])  # both then order text by code point
        call = Call(
            name,
            tuple(arg if isinstance(arg, Column | Literal | Call) else self.node(arg) for arg in args),
            dialect,
        )
        if is_too_large(call):
            raise ValueError(f"{_TOO_DEEP} (the limit is {MAX_DEPTH} levels)")
        check(call)
        return call

    def _function(self, name: str, args: list[Any]) -> Node:
        is_difference = name in ("date_diff", "datediff", "timestampdiff") and len(args) == 3
        if (
            is_difference
            and self._dialect.date_diff_counts == "whole units"
            and isinstance(args[0], exp.Column)
        ):
            return self._call(name, Literal(args[0].name, TEXT), *args[1:])  # the unit is a bare word
        if name in ("ltrim", "rtrim") and self._dialect.trim_characters_first:
            return self._call(name, *reversed(args))
        return self._call(name, *args)

    def _case(self, node: exp.Case) -> Node:
        subject = node.this and self.node(node.this)
        parts = []
        for branch in node.args["ifs"]:
            parts += [self._call("=", subject, branch.this) if subject else branch.this, branch.args["true"]]
        return self._call("CASE", *parts, node.args.get("default") or _NULL)

    def _cast(self, node: exp.Cast) -> Node:
        name = node.to.sql(self._dialect.name).lower()
        if name == "interval":
            return self._call("INTERVAL", node.this, Literal("", TEXT))
        if node.to.is_type("char", "nchar", "bpchar") or node.args.get("format"):
            raise ValueError("Python does not pad or format in a cast; cast to text")
        # sqlglot reads each of Spark's casts as TryCast, and marks only the real ones as safe.
        return self._call("TRY_CAST" if node.args.get("safe") else "CAST", node.this, Literal(name, TEXT))

    def _number(self, text: str) -> Literal:
        if "e" in text.lower() and self._dialect.decimals != "unlimited":
            return Literal(float(text), FLOAT)
        if text.lstrip("-").isdigit():
            for bits in self._dialect.literal_bits:
                if abs(int(text)) < 2 ** (bits - 1):
                    return Literal(int(text), ColumnType(Kind.INTEGER, bits))
        if self._dialect.decimals == "unlimited":
            return Literal(Decimal(text), ColumnType(Kind.DECIMAL))
        whole, _, fraction = text.lstrip("-").partition(".")
        precision = max(
            1, len(whole.lstrip("0") if self._dialect.decimals == "hive" else whole) + len(fraction)
        )
        if precision > 38:
            return Literal(float(text), FLOAT)
        return Literal(Decimal(text), ColumnType(Kind.DECIMAL, precision=precision, scale=len(fraction)))


def _is_collated_as_c(node: Any) -> bool:
    return isinstance(node, exp.Collate) and node.expression.name == "C"


def _args(node: Any, *names: str) -> list[Any]:
    return [node.this, *(node.args[name] for name in names if node.args.get(name) is not None)]
