"""Column names: quoting, and each warehouse's rules of case."""

from collections.abc import Collection

from .dialects import Dialect
from .tree import Column


def identifier(text: str, dialect: str) -> str:
    """One column's name as written in meta, without its quotes."""
    return _column(text, Dialect(dialect)).name


def resolve_name(text: str, available: Collection[str], dialect: str) -> str:
    """The available column that a name in meta refers to."""
    return spelling_of(_column(text, Dialect(dialect)), available)


def quote(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def spelling_of(column: Column, available: Collection[str]) -> str:
    folded = column.name.lower()
    if column.dialect and column.dialect.lowers_bare_names and not column.quoted and folded in available:
        return folded  # PostgreSQL never sees the capitals
    if column.name in available:
        return column.name
    ignores_case = column.dialect and not column.dialect.lowers_bare_names
    matches = [name for name in available if ignores_case and str(name).lower() == folded]
    if len(matches) > 1:
        raise ValueError(f"column {column.name!r} could be any of {matches}; spell it exactly")
    if not matches:
        raise ValueError(f"there is no column {column.name!r} among {list(available)}")
    return matches[0]


def _column(text: str, dialect: Dialect) -> Column:
    name = text.strip()
    mark = dialect.quote_mark
    if len(name) > 2 and name[0] == name[-1] == mark:
        return Column(name[1:-1].replace(mark * 2, mark), dialect, quoted=True)
    return Column(name, dialect)
