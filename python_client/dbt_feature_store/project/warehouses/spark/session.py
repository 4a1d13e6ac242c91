"""The Spark session of dbt's `session` method."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from pyspark import SparkContext
lazy from pyspark.sql import SparkSession

from ....errors import ProjectError


@contextmanager
def connect(credentials: Any, directory: Path) -> Iterator[Any]:
    """The session that this process has, or else one that lasts for the block."""
    if running := SparkSession.getActiveSession() or SparkSession._instantiatedSession:
        yield running
        return
    had_jvm = SparkContext._gateway is not None
    settings = _from_folder(directory) | credentials.server_side_parameters
    try:
        with _start(SparkSession.builder.enableHiveSupport().config(map=settings)) as spark:
            yield spark
    finally:
        # An embedded metastore stays locked, and dbt shut out, for as long as the JVM lives.
        if not had_jvm and (gateway := SparkContext._gateway):
            SparkContext._gateway = SparkContext._jvm = None
            gateway.shutdown()
            gateway.proc.stdin.close()
            gateway.proc.wait()


def _from_folder(directory: Path) -> dict[str, str]:
    """Where Spark keeps its files when dbt starts it in the project."""
    settings = {"spark.sql.warehouse.dir": str(directory / "spark-warehouse")}
    if (metastore := directory / "metastore_db").is_dir():
        settings["spark.hadoop.javax.jdo.option.ConnectionURL"] = f"jdbc:derby:;databaseName={metastore}"
    return settings


def _start(builder: Any) -> Any:
    try:
        return builder.getOrCreate()
    except Exception as error:
        kind = type(error).__name__
    raise ProjectError(f"cannot start Spark ({kind}); run `dbt debug` to see why")
