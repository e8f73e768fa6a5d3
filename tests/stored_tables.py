"""One table with planted rules, and the same table in each kind of engine."""

import json
import os
import secrets
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy
from scorers import service

SERVERS = ("postgresql", "mysql")
DATABASES = ("sqlite", "duckdb", *SERVERS)
PLACES = (*DATABASES, "parquet", "csv")
# Each character is special to some database or driver.
DEBT = 'debt "%s" :x'


def applicants(n_rows, seed=0):
    """About one in nine is bad. A row's key is its position."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "row_id": np.arange(n_rows),
            "age": random.integers(18, 80, n_rows),
            DEBT: np.where(random.random(n_rows) < 0.05, np.nan, random.random(n_rows).round(3)),
            "home": random.choice(["owner", "tenant's", "parents"], n_rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1000, n_rows), "D"),
            "insured": random.random(n_rows) < 0.5,
        }
    )
    is_bad = (table[DEBT] > 0.8) & (table["home"] == "tenant's")
    is_bad |= (table["opened"] > "2022-06-01") & ~table["insured"] & (table["age"] <= 50)
    return table.assign(outcome=np.where(is_bad ^ (random.random(n_rows) < 0.01), "bad", "good"))


def rounded(record):
    """Sums in another order differ in their last digits."""
    return json.loads(json.dumps(record), parse_float=lambda text: f"{round(float(text), 12) + 0.0:.7g}")


def server_url(kind, database, password=""):
    if kind == "postgresql":
        return f"postgresql://antrules{password}@/{database}?host={Path(service('ANTRULES_POSTGRES')).parent}"
    return f"mysql://root{password}@localhost/{database}?unix_socket={service('ANTRULES_MYSQL')}"


@contextmanager
def connected(location):
    """A connection that commits each statement."""
    url = location.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:")
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        yield connection


def execute(location, statement):
    if "://" in location:
        with connected(location) as connection:
            result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            return result.fetchall() if result.returns_rows else None
    import duckdb

    with closing((duckdb if location.endswith("duckdb") else sqlite3).connect(location)) as connection:
        rows = connection.execute(statement).fetchall()
        connection.commit()
        return rows


@contextmanager
def stored(kind, table, folder):
    """Where the table is. In a database it is the only one, and is called loans."""
    if kind in SERVERS:
        name = f"antrules_{secrets.token_hex(4)}"
        home = server_url(kind, "postgres" if kind == "postgresql" else "mysql")
        execute(home, f"CREATE DATABASE {name}")
        try:
            _insert(server_url(kind, name), table)
            yield server_url(kind, name)
        finally:
            execute(home, f"DROP DATABASE {name}" + " WITH (FORCE)" * (kind == "postgresql"))
        return
    location = os.fspath(folder / f"store.{kind}" if kind in DATABASES else folder / f"{kind} [parts]")
    if kind == "sqlite":
        _insert(f"sqlite:///{location}", table)
    elif kind == "duckdb":
        import duckdb

        with duckdb.connect(location) as connection:
            connection.register("rows", table).execute("CREATE TABLE loans AS SELECT * FROM rows")
    else:
        Path(location).mkdir()
        Path(location, "_SUCCESS").touch()
        for number, rows in enumerate(np.array_split(np.arange(len(table)), 3)):
            getattr(table.iloc[rows], f"to_{kind}")(Path(location, f"part-{number}.{kind}"), index=False)
    yield location


def _insert(url, table):
    types = {"i": sqlalchemy.BigInteger, "f": sqlalchemy.Double, "b": sqlalchemy.Boolean, "M": sqlalchemy.DateTime}
    columns = [
        sqlalchemy.Column(name, types.get(dtype.kind, sqlalchemy.Text), key=f"c{at}")
        for at, (name, dtype) in enumerate(table.dtypes.items())
    ]
    stored_table = sqlalchemy.Table("loans", sqlalchemy.MetaData(), *columns)
    rows = table.astype(object).where(table.notna(), None).set_axis(stored_table.columns.keys(), axis=1)
    with connected(url) as connection:
        stored_table.create(connection)
        connection.exec_driver_sql("BEGIN")
        connection.execute(stored_table.insert(), rows.to_dict("records"))
        connection.exec_driver_sql("COMMIT")
