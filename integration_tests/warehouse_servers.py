"""Real servers for the tests: each in a temporary folder, on loopback, and gone afterwards."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs() -> Path:
    # Debian keeps the server's programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("initdb") or (debian and debian[-1])
    if not found:
        raise RuntimeError("initdb is missing; install PostgreSQL 15 or later")
    return Path(found).resolve().parent


@contextmanager
def postgres(time_zone: str, **settings: str):
    """Yields the arguments of a connection to a database that sorts text as English does."""
    programs, port, password = postgres_programs(), free_port(), secrets.token_hex(12)
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    settings |= {"listen_addresses": LOOPBACK, "port": port, "unix_socket_directories": ""}
    settings |= {"timezone": time_zone, "fsync": "off"}
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        run("initdb", "--username=dbt", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", *locale)
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        run("pg_ctl", "start", "--log=log", f"--options={options}")
        try:
            yield {"host": LOOPBACK, "port": port, "user": "dbt", "password": password, "dbname": "postgres"}
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


SPARK_ON_LOOPBACK = {
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
# On a few rows, compiling a query and shipping its tasks cost far more than running it.
SPARK_FOR_FEW_ROWS = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -Xms2g",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.subexpressionElimination.enabled": "false",
}


@contextmanager
def spark(time_zone: str, settings=SPARK_FOR_FEW_ROWS):
    """Yields a session. Its JVM ends with this process."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    with TemporaryDirectory() as folder:
        defaults = {
            "spark.master": "local[2]",
            "spark.driver.memory": "4g",
            "spark.log.level": "OFF",
            "spark.sql.ansi.enabled": "false",  # as dbt sets it
            "spark.sql.session.timeZone": time_zone,
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.config(
            map=defaults | SPARK_ON_LOOPBACK | settings
        ).getOrCreate() as session:
            yield session


@contextmanager
def thrift_server(session):
    """Serves a Spark session's tables, and yields the port."""
    port, thriftserver = free_port(), session._jvm.org.apache.spark.sql.hive.thriftserver
    session.conf.set("hive.server2.thrift.bind.host", LOOPBACK)
    session.conf.set("hive.server2.thrift.port", port)
    server = thriftserver.HiveThriftServer2.startWithSparkSession(session._jsparkSession, False)
    try:
        yield port
    finally:
        server.stop()
