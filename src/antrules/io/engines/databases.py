"""Database servers and SQLite files, through SQLAlchemy."""

import pickle
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow as pa

from antrules.data.encoding import category_text
from antrules.data.frames import check_names
from antrules.data.notation.words import NO_VALUE
from antrules.data.schema import Schema
from antrules.errors import InputError, import_extra
from antrules.io.engines.base import Engine, one_line
from antrules.io.engines.choosing import choose_relation
from antrules.io.inference.cells import RawTable, Text
from antrules.io.urls import Url, hide_secrets, split_url

_FETCHED_ROWS = 1 << 15
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_DIALECTS = {"mariadb": "mysql", "mssql": "sqlserver", "databricks": "spark"}
# Every query sees the same rows, in the same order, and none can write.
_READ_ONLY = {
    "postgresql": [
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL synchronize_seqscans = off",
        "SET LOCAL jit = off",  # compiling a long query takes seconds
    ],
    "mysql": ["SET SESSION TRANSACTION READ ONLY", "START TRANSACTION WITH CONSISTENT SNAPSHOT"],
}
_NUMBER_OR_DATE = re.compile(
    r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.]*(Z|[-+][\d:]+)?)?"
)


class Connection:
    """An open database, whose errors are one line without the password."""

    def __init__(self, location: Path, *, writable: bool = False) -> None:
        self.sqlalchemy = import_extra("sqlalchemy", "databases")
        self._secret_text = location.secret_text if isinstance(location, Url) else ""
        with self.explaining():
            engine = self._server() if self._secret_text else self._sqlite(location, writable)
            self.dialect = _DIALECTS.get(engine.name, engine.name)
            self.link = engine.connect()
            if self.dialect == "sqlite":  # Python's own transactions leave out reads and CREATE
                self.execute("BEGIN")
            for statement in () if writable else _READ_ONLY.get(self.dialect, ()):
                self.execute(statement)

    def execute(self, statement: str, **options: Any) -> Any:
        """The text is sent as it is: no % or colon in it stands for a parameter."""
        with self.explaining():
            return self.link.exec_driver_sql(statement, execution_options={"no_parameters": True, **options})

    def tables(self, schema: str | None = None) -> list[str]:
        with self.explaining():
            inspector = self.sqlalchemy.inspect(self.link)
            names = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
            with suppress(NotImplementedError):
                names += inspector.get_materialized_view_names(schema)
            return sorted(names)

    def close(self) -> None:
        with suppress(self.sqlalchemy.exc.SQLAlchemyError):  # it may be lost already
            self.link.close()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except self.sqlalchemy.exc.SQLAlchemyError as error:
            cause = hide_secrets(str(getattr(error, "orig", None) or error), self._secret_text)
            is_lost = getattr(error, "connection_invalidated", False)
            raise one_line(InputError("the connection was lost: " * is_lost + cause)) from None

    def _server(self) -> Any:
        parts = split_url(self._secret_text)
        scheme = parts.scheme.removesuffix("://").lower()
        credentials = ":".join(
            quote(unquote(part), safe="") for part in (parts.user, parts.password) if part is not None
        )
        settings = parts.settings.replace("@", "%40")
        text = f"{_DRIVERS.get(scheme, scheme)}://{credentials and credentials + '@'}{parts.place}?{settings}"
        try:
            return self.sqlalchemy.create_engine(text, poolclass=self.sqlalchemy.NullPool, hide_parameters=True)
        except ModuleNotFoundError as error:
            if error.name in ("psycopg", "pymysql"):
                import_extra(error.name, "databases")
            raise InputError(f"this database needs the driver {error.name}; install it with pip") from None
        except self.sqlalchemy.exc.NoSuchModuleError:
            raise InputError(f"{scheme}:// is not a kind of database that SQLAlchemy has a driver for") from None
        except (ValueError, self.sqlalchemy.exc.ArgumentError):
            raise InputError("this is not a URL such as postgresql://user:password@host:5432/database") from None

    def _sqlite(self, path: Path, writable: bool) -> Any:
        address = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"

        def connect() -> sqlite3.Connection:
            return sqlite3.connect(address, uri=True, isolation_level=None)

        return self.sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=self.sqlalchemy.NullPool)


class DatabaseTable(Engine):
    has_collations = True

    def __init__(self, location: Path, table: str | None, query: str | None) -> None:
        self._connection = Connection(location)
        try:
            self.dialect = self._connection.dialect
            self.relation, self._table = choose_relation(table, query, self.dialect, self._connection.tables)
            self.name = f"{self._table} of {location}"
            (empty,) = self.run(f"SELECT * FROM {self.relation} AS src WHERE 1 = 0", ())
            self.names = empty.column_names
            check_names(self.names)
            self._truth_columns = self._declared_truths() if query is None else set()
        except BaseException:
            self.close()
            raise

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        with self._connection.explaining(), self._connection.execute(query, stream_results=True) as result:
            names = list(result.keys())
            description = result.cursor.description if result.cursor else [(name, None) for name in names]
            codes: dict[Any, Any] = _TYPE_CODES.get(self.dialect, {})
            converters = [codes.get(column[1], _arrow_column) if codes else _arrow_column for column in description]
            rows = result.fetchmany(_FETCHED_ROWS)
            while True:
                cells = zip(*rows, strict=True) if rows else [()] * len(names)
                yield pa.table([convert(each) for convert, each in zip(converters, cells, strict=True)], names)
                if not (rows := result.fetchmany(_FETCHED_ROWS)):
                    return

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """All are fetched before the first is given, so that a lost connection leaves no partial output."""
        with tempfile.TemporaryFile() as spool:
            n_pieces = 0
            for piece in super().batches(columns):
                pickle.dump(piece, spool)
                n_pieces += 1
            spool.seek(0)
            for _ in range(n_pieces):
                yield pickle.load(spool)

    def raw(self, rows: pa.Table, start: int = 0, is_training: bool = False) -> RawTable:
        """SQLite and MySQL store truth values as 0 and 1. SQLite stores dates as text, and often numbers too."""
        table = super().raw(rows, start)
        columns = dict(table.columns)
        for name in rows.column_names:
            cells = columns[name]
            assert isinstance(cells, pd.Series)
            if name in self._truth_columns and cells.dropna().isin([0, 1]).all():
                columns[name] = cells.astype("boolean" if cells.hasnans else bool)
            elif is_training and self.dialect == "sqlite" and _spells_measures(cells):
                columns[name] = Text.of_series(cells)
        return replace(table, columns=columns)

    def close(self) -> None:
        self._connection.close()

    def _declared_truths(self) -> set[str]:
        if self.dialect not in ("sqlite", "mysql") or "." in self._table:
            return set()
        sqlalchemy = self._connection.sqlalchemy
        with self._connection.explaining():
            columns = sqlalchemy.inspect(self._connection.link).get_columns(self._table)
        return {
            column["name"]
            for column in columns
            if isinstance(column["type"], sqlalchemy.Boolean) or getattr(column["type"], "display_width", 0) == 1
        }


def _arrow_column(cells: Sequence[Any]) -> pa.Array:
    """Cells of mixed types, or of one that Arrow lacks, become text."""
    types = set(map(type, cells)) - {type(None)}
    with suppress(pa.ArrowException, OverflowError, TypeError):
        column = pa.array(cells)
        is_mixed_text = str in types and len(types) > 1
        if not (is_mixed_text or pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType)):
            return column
    if types <= {Decimal, float}:  # NaN is no decimal to Arrow
        return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
    return pa.array([None if cell is None else category_text(cell) for cell in cells], pa.string())


def _single_precision(cells: Sequence[Any]) -> pa.Array:
    """Drivers give a 4-byte float as a short decimal, but SQL compares its exact value."""
    return pa.array(cells, pa.float32())


def _unpadded(cells: Sequence[Any]) -> pa.Array:
    """The spaces that fill a CHAR(n) are no part of its value in SQL."""
    return pa.array([cell and cell.rstrip(" ") for cell in cells], pa.string())


_TYPE_CODES = {"postgresql": {700: _single_precision, 1042: _unpadded}, "mysql": {4: _single_precision}}


def _spells_measures(cells: pd.Series) -> bool:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    texts = [text for text in cells.dtype.categories if text not in NO_VALUE]
    return bool(texts) and all(map(_NUMBER_OR_DATE.fullmatch, texts))
