"""Why SQL is refused, and what to write in its place."""

from typing import Any

lazy from sqlglot import exp

IN_THE_MODEL = "compute it as a column of the model that it reads (or downstream, for an `expression`)"
_OWN_ROW = "a feature's SQL reads its own row alone"
OTHER_ROWS = f"{_OWN_ROW}; declare an aggregate as a feature, and use its name in an `expression`"
SUBQUERY = f"{_OWN_ROW}; list the values, as in x in (1, 2), or join them in the model it reads"
_CLOCK = "a feature cannot depend on when it is computed, so use the timestamp column or a window"
_CHANCE = f"a feature cannot depend on chance or on the session, so {IN_THE_MODEL}"

_CLOCKS = """now today ago current_date current_time current_timestamp localtime localtimestamp
    current_localtime current_localtimestamp get_current_time get_current_timestamp transaction_timestamp
    statement_timestamp clock_timestamp pg_conf_load_time pg_postmaster_start_time"""
_CHANCES = """random rand randn uuid current_setting getvariable txid_current current_database current_catalog
    current_schema current_schemas"""
NOT_OF_THE_ROW = dict.fromkeys(_CLOCKS.split(), _CLOCK) | dict.fromkeys(_CHANCES.split(), _CHANCE)


def rewrite_for(node: Any) -> str:
    match node:
        case exp.Column():
            return "name the column alone, without a table; take a struct's field in the model that it reads"
        case exp.Alias():
            return "leave out the alias, and quote a name that has spaces"
        case exp.Query() | exp.In() | exp.Exists():
            return SUBQUERY
        case exp.Window() | exp.AggFunc():
            return OTHER_ROWS
        case exp.RegexpLike() | exp.RegexpILike() | exp.RegexpFullMatch() | exp.SimilarTo():
            return f"use like, as in x like 'a%', or {IN_THE_MODEL}"
        case exp.Concat():
            return "join texts with ||; on Spark, whose versions differ on '', write a quote as \\'"
        case exp.StrToUnix():
            return "it depends on the session's time zone, so use timestampdiff(second, a, b)"
        case exp.Collate():
            return 'on PostgreSQL, put collate "C" after the first operand of a comparison'
        case exp.Between():
            return "write x between a and b or x between b and a"
    name = (node.name if isinstance(node, exp.Anonymous) else node.key.replace("current", "current_")).lower()
    return NOT_OF_THE_ROW.get(name, f"{IN_THE_MODEL}, or see the functions in docs/sql-in-python.md")
