"""Independent engines that run an exported model. Each returns a dict of outputs for each row."""

import os
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from antrules.export import to_pmml, to_python, to_sql

# Each engine gets its least helpful collation, so that only the query can make text compare exactly.
COLUMN_TYPES = {
    "sqlite": {"i": "INTEGER", "f": "REAL", "M": "TEXT", "b": "INTEGER", "O": "TEXT COLLATE NOCASE"},
    "duckdb": {"i": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMP", "b": "BOOLEAN", "O": "VARCHAR COLLATE NOCASE.NOACCENT"},
    "postgresql": {"i": "BIGINT", "f": "FLOAT8", "M": "TIMESTAMP", "b": "BOOLEAN", "O": "TEXT COLLATE pg_temp.lax"},
    "mysql": {"i": "BIGINT", "f": "DOUBLE", "M": "DATETIME(6)", "b": "BOOLEAN", "O": "VARCHAR(99) CHARSET latin1"},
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


def run_sql(dialect, models, table, types=None):
    table = table.assign(id=range(len(table)))
    mark, slot = "`" if dialect == "mysql" else '"', "?" if dialect in ("sqlite", "duckdb") else "%s"

    def definition(name):
        dtype = table[name].dtype
        kind = (dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype).kind
        return f"{mark}{name.replace(mark, mark * 2)}{mark} {(types or {}).get(name, COLUMN_TYPES[dialect][kind])}"

    with closing(connect(dialect)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {mark}{TABLE}{mark} ({', '.join(map(definition, table))})")
        slots = ", ".join([f"({', '.join([slot] * table.shape[1])})"] * len(table))
        cells = [cell for row in plain_rows(table, dialect == "sqlite") for cell in row.values()]
        cursor.execute(f"INSERT INTO {mark}{TABLE}{mark} VALUES {slots}", cells)
        for model in models:
            cursor.execute(to_sql(model, dialect, TABLE, keep=["id"]))
            names = [column[0] for column in cursor.description]
            yield [dict(zip(names[1:], row[1:], strict=True)) for row in sorted(map(tuple, cursor.fetchall()))]


def run_python(model, table):
    module = {}
    exec(to_python(model), module)
    return [module["predict"](row) for _, row in table.astype(object).iterrows()]


def run_pmml(model, table):
    service("ANTRULES_PMML")
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(to_pmml(model).encode()).verify()
    outputs = [field.getName() for field in evaluator.getOutputFields()]
    results = map(evaluator.evaluate, plain_rows(table, dates_as_text=True))
    return [{name.rstrip("_"): result[name] for name in outputs if name in result} for result in results]


def run(engine, models, table):
    if engine in DATABASES:
        return run_sql(engine, models, table)
    return (run_python(model, table) if engine == "python" else run_pmml(model, table) for model in models)
