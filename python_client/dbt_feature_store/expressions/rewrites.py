"""What to write in place of SQL that Python does not evaluate."""

from typing import Any

from sqlglot import exp

_REWRITES: tuple[tuple[tuple[type, ...], str], ...] = (
    ((exp.Column, exp.Dot), "name the column alone, without a table"),
    ((exp.Alias,), "leave out the alias, and quote a name that has spaces"),
    (
        (exp.Query, exp.In, exp.Exists),
        "list the values, as in x in (1, 2), or join them in the model it reads",
    ),
    ((exp.Window, exp.AggFunc), "declare the aggregate as a feature, and use its name in an `expression`"),
    ((exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch, exp.SimilarTo), "use like, as in x like 'a%'"),
    (
        (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentTime),
        "a feature cannot depend on when it is computed, so use the timestamp column or a window",
    ),
    ((exp.Concat,), "join texts with ||; on Spark, whose versions differ on '', write a quote as \\'"),
    ((exp.StrToUnix,), "it depends on the session's time zone, so use timestampdiff(second, a, b)"),
    ((exp.Collate,), 'on PostgreSQL, put collate "C" after the first operand of a comparison'),
    ((exp.Between,), "write x between least(a, b) and greatest(a, b)"),
)


def rewrite_for(node: Any) -> str:
    for classes, rewrite in _REWRITES:
        if isinstance(node, classes):
            return rewrite
    return "compute it as a column of the model that it reads, or see the functions in docs/sql-in-python.md"
