"""Independent engines that run an exported model. Each returns a dict of outputs for each row."""

import os
import signal
import sqlite3
from contextlib import closing
from functools import cache
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from antrules.export import to_pmml, to_python, to_sql

# Each engine gets its least helpful collation, so that only the query can make text compare exactly.
COLUMN_TYPES = {
    "sqlite": {"i": "INTEGER", "f": "REAL", "M": "TEXT", "b": "INTEGER", "O": "TEXT COLLATE NOCASE"},
    "duckdb": {"i": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMP", "b": "BOOLEAN", "O": "VARCHAR COLLATE NOCASE.NOACCENT"},
    "postgresql": {"i": "BIGINT", "f": "FLOAT8", "M": "TIMESTAMP", "b": "BOOLEAN", "O": "TEXT COLLATE pg_temp.lax"},
    "mysql": {"i": "BIGINT", "f": "DOUBLE", "M": "DATETIME(6)", "b": "BOOLEAN", "O": "VARCHAR(99) CHARSET latin1"},
    "spark": {"i": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMP_NTZ", "b": "BOOLEAN", "O": "STRING COLLATE UTF8_LCASE"},
}
DATABASES = tuple(COLUMN_TYPES)
ENGINES = (*DATABASES, "python", "pmml")
TABLE = "select me"


def service(variable):
    if variable not in os.environ:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no {variable}: source .ci/services")
    return os.environ[variable]


def connect(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        import duckdb

        return duckdb.connect(config={"threads": 1, "default_collation": "nocase"})
    if dialect == "postgresql":
        import pg8000.dbapi

        connection = pg8000.dbapi.connect("antrules", database="postgres", unix_sock=service("ANTRULES_POSTGRES"))
        lax = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        connection.cursor().execute(f"CREATE COLLATION pg_temp.lax ({lax}); SET TIME ZONE 'Asia/Tokyo'")
        connection.cursor().execute("SET jit = off")  # compiling a long query takes seconds
        connection.commit()  # or the new collation would lock out every other test
        return connection
    import pymysql

    connection = pymysql.connect(user="root", unix_socket=service("ANTRULES_MYSQL"))
    connection.query("CREATE DATABASE IF NOT EXISTS antrules")
    connection.select_db("antrules")
    return connection


def plain_rows(table, dates_as_text=False):
    def plain(cell):
        if isinstance(cell, pd.Timestamp):
            return cell.isoformat() if dates_as_text else cell.to_pydatetime()
        return None if pd.isna(cell) else cell

    return [{name: plain(cell) for name, cell in row.items()} for row in table.to_dict("records")]


def run_sql(dialect, models, table, types=None, **options):
    table = table.assign(id=range(len(table)))
    mark = "`" if dialect in ("mysql", "spark") else '"'

    def stored_as(name):
        dtype = table[name].dtype
        kind = (dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype).kind
        return (types or {}).get(name, COLUMN_TYPES[dialect][kind])

    columns = {mark + name.replace(mark, mark * 2) + mark: stored_as(name) for name in table}
    queries = (to_sql(model, dialect, TABLE, keep=["id"], **options) for model in models)
    if dialect == "spark":
        return run_in_spark(queries, table, columns)
    return run_in_database(dialect, queries, table, columns, mark)


@cache
def spark_session():
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts sooner
        "spark.ui.enabled": "false",
        "spark.sql.ansi.enabled": "false",  # so that a bad cast gives NULL
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder
    handler = signal.getsignal(signal.SIGINT)
    session = builder.master("local[1]").config(map=settings).getOrCreate()
    signal.signal(signal.SIGINT, handler)  # Spark takes Ctrl-C over, which would upset later tests
    return session


def run_in_spark(queries, table, columns):
    spark = spark_session()
    # A cast takes no collation.
    parts = {name: stored_as.partition(" COLLATE") for name, stored_as in columns.items()}
    casts = [f"CAST({name} AS {kind}){word}{collation} AS {name}" for name, (kind, word, collation) in parts.items()]
    with TemporaryDirectory() as folder:
        table.to_parquet(f"{folder}/t.parquet", coerce_timestamps="us")
        spark.read.parquet(folder).selectExpr(*casts).createOrReplaceTempView(f"`{TABLE}`")
        for query in queries:
            rows = sorted(spark.sql(query).collect())
            yield [{name: cell for name, cell in row.asDict().items() if name != "id"} for row in rows]


def run_in_database(dialect, queries, table, columns, mark):
    slot = "?" if dialect in ("sqlite", "duckdb") else "%s"
    definitions = ", ".join(f"{name} {stored_as}" for name, stored_as in columns.items())
    with closing(connect(dialect)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {mark}{TABLE}{mark} ({definitions})")
        slots = ", ".join([f"({', '.join([slot] * table.shape[1])})"] * len(table))
        cells = [cell for row in plain_rows(table, dialect == "sqlite") for cell in row.values()]
        cursor.execute(f"INSERT INTO {mark}{TABLE}{mark} VALUES {slots}", cells)
        for query in queries:
            cursor.execute(query)
            names = [column[0] for column in cursor.description]
            yield [dict(zip(names[1:], row[1:], strict=True)) for row in sorted(map(tuple, cursor.fetchall()))]


def run_python(model, table, **options):
    module = {}
    exec(to_python(model, **options), module)
    return [module["predict"](row) for _, row in table.astype(object).iterrows()]


def pmml_evaluator(model, **options):
    service("ANTRULES_PMML")
    from jpmml_evaluator import make_evaluator

    return make_evaluator(to_pmml(model, **options).encode()).verify()


def run_pmml(model, table, **options):
    evaluator = pmml_evaluator(model, **options)
    outputs = [field.getName() for field in evaluator.getOutputFields()]
    results = map(evaluator.evaluate, plain_rows(table, dates_as_text=True))
    return [{name.rstrip("_"): result[name] for name in outputs if name in result} for result in results]


def run(engine, models, table, types=None, **options):
    """Every engine takes `probabilities` and `reasons`. The other options are for databases alone."""
    if engine in DATABASES:
        return run_sql(engine, models, table, types, **options)
    run_one = run_python if engine == "python" else run_pmml
    return (run_one(model, table, **options) for model in models)
