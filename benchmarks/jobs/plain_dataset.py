"""`create_dataset` on a plain table of 14 columns, with a label for every ten rows.
SQL is timed as CREATE TABLE AS, without dbt.
Feast, on its own older DuckDB, goes from Parquet and a DataFrame of labels to Arrow.
"""

from ..contest import Contest, Entry
from ..peers import feast_store, sql
from ..warehouse import create_table
from ..workload import SHAPES, Workload

MODEL = "plain_training"


def contests():
    for shape in SHAPES:
        data = Workload(shape, twist="plain")
        ours = Entry("ours", create_table, data, (MODEL,))
        asof = Entry("bare ASOF", create_table, data, (MODEL, sql.asof_join))
        lead = Entry("lead() and range join", create_table, data, (MODEL, sql.lead_join), timeout=5)
        feast = Entry("Feast", feast_store.training_set, data, timeout=6, environment=feast_store.ENVIRONMENT)
        yield Contest(f"{shape}, ASOF", ours, (asof,), 1 / 1.5)
        yield Contest(f"{shape}, lead()", ours, (lead,), 5 if shape == "skewed" else None, reference=asof)
        yield Contest(f"{shape}, Feast", ours, (feast,), 10, reference=asof)
