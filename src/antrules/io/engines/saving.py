"""New tables in a database. Each is filled under another name, and gets its own only when it is whole."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from antrules.errors import InputError
from antrules.io.engines.base import quoted
from antrules.io.engines.choosing import quoted_table
from antrules.io.engines.databases import Connection
from antrules.io.engines.duck import Duck
from antrules.io.engines.opening import database_at
from antrules.io.writing import Writer, arrow_table

_NEW_FILES = {".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite", ".duckdb": "duckdb"}


class NewTable(Writer):
    """Fill it with `write` or with `select`."""

    dialect: str

    def __init__(self, name: str) -> None:
        self._schema, _, self._name = name.rpartition(".")
        self._full_name = quoted_table(name, self.dialect)
        self._draft = f"antrules_{secrets.token_hex(6)}"
        self._full_draft = quoted_table(".".join(filter(None, [self._schema, self._draft])), self.dialect)
        self._has_draft = False

    def select(self, query: str) -> None:
        self._has_draft = True
        self._execute(f"CREATE TABLE {self._full_draft} AS\n{query}")

    def check_free(self, replace: bool) -> bool:
        """Whether there is a table to replace."""
        tables = self._tables()
        # Elsewhere, names that differ in letter case are one name.
        is_exact = self.dialect in ("postgresql", "mysql")
        is_taken = self._name in tables if is_exact else self._name.lower() in map(str.lower, tables)
        if is_taken and not replace:
            raise InputError(f"there is already a table {self._name!r}; choose another name, or add --replace")
        return is_taken

    def finish(self, replace: bool) -> None:
        is_taken = self.check_free(replace)
        if self.dialect != "mysql":
            if is_taken:
                self._execute(f"DROP TABLE {self._full_name}")
            self._execute(f"ALTER TABLE {self._full_draft} RENAME TO {quoted(self._name, self.dialect)}")
        else:  # it cannot undo a DROP, but it renames several tables as one step
            old = f"{self._full_draft[:-1]}_old`"
            self._execute(
                f"RENAME TABLE {f'{self._full_name} TO {old}, ' * is_taken}{self._full_draft} TO {self._full_name}"
            )
            self._execute(f"DROP TABLE IF EXISTS {old}")
        self._commit()

    def abandon(self) -> None:
        """Other databases forget the draft, since it was never committed."""
        if self._has_draft and self.dialect == "mysql":
            with suppress(InputError):
                self._execute(f"DROP TABLE IF EXISTS {self._full_draft}")

    def _execute(self, statement: str) -> Any:
        raise NotImplementedError

    def _tables(self) -> list[str]:
        raise NotImplementedError

    def _commit(self) -> None:
        raise NotImplementedError


class _DuckTable(NewTable):
    dialect = "duckdb"

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(name)
        self._duck = Duck(str(path), writable=True)
        self._execute("BEGIN")

    def write(self, frame: pd.DataFrame) -> None:
        self._duck.connection.register("antrules_rows", arrow_table(frame))
        if self._has_draft:
            self._execute(f"INSERT INTO {self._full_draft} SELECT * FROM antrules_rows")
        else:
            self.select("SELECT * FROM antrules_rows")

    def close(self) -> None:
        self._duck.close()

    def _execute(self, statement: str) -> Any:
        return self._duck.execute(statement)

    def _tables(self) -> list[str]:
        return self._duck.tables(self._schema)

    def _commit(self) -> None:
        self._execute("COMMIT")


class _ServerTable(NewTable):
    def __init__(self, location: Path, name: str) -> None:
        self._connection = Connection(location, writable=True)
        self.dialect = self._connection.dialect
        super().__init__(name)

    def write(self, frame: pd.DataFrame) -> None:
        sqlalchemy = self._connection.sqlalchemy
        rows = arrow_table(frame)
        columns = [
            sqlalchemy.Column(field.name, self._type_of(field.type), key=f"column_{at}", quote=True)
            for at, field in enumerate(rows.schema)
        ]
        table = sqlalchemy.Table(self._draft, sqlalchemy.MetaData(), *columns, schema=self._schema or None)
        with self._connection.explaining():
            if not self._has_draft:
                self._has_draft = True
                table.create(self._connection.link)
            if rows.num_rows:
                self._connection.link.execute(table.insert(), rows.rename_columns(table.columns.keys()).to_pylist())

    def close(self) -> None:
        self._connection.close()

    def _type_of(self, kind: pa.DataType) -> Any:
        sqlalchemy = self._connection.sqlalchemy
        if pa.types.is_timestamp(kind):
            exact = import_module("sqlalchemy.dialects.mysql").DATETIME(fsp=6)
            return sqlalchemy.DateTime(timezone=kind.tz is not None).with_variant(exact, "mysql", "mariadb")
        if pa.types.is_decimal(kind):
            return sqlalchemy.Numeric(38, kind.scale)
        tests = {
            pa.types.is_boolean: sqlalchemy.Boolean,
            pa.types.is_integer: sqlalchemy.BigInteger,
            pa.types.is_floating: sqlalchemy.Double,
            pa.types.is_date: sqlalchemy.Date,
            pa.types.is_binary: sqlalchemy.LargeBinary,
        }
        return next((stored for test, stored in tests.items() if test(kind)), sqlalchemy.Text)

    def _execute(self, statement: str) -> Any:
        return self._connection.execute(statement)

    def _tables(self) -> list[str]:
        return self._connection.tables(self._schema or None)

    def _commit(self) -> None:
        with self._connection.explaining():
            self._connection.link.commit()


@contextmanager
def new_table(location: Path, name: str, replace: bool = False) -> Iterator[NewTable]:
    """A table that appears only if the block succeeds. A file named .sqlite, .db or .duckdb is made if need be."""
    kind, place = database_at(location) or (None, location)
    is_new = kind != "server" and not place.exists()
    kind = kind or (_NEW_FILES.get(place.suffix.lower()) if is_new else None)
    if kind is None:
        raise InputError(f"{location} is not a database; give one with --output, as a URL or a .sqlite or .duckdb file")
    try:
        with closing(_DuckTable(place, name) if kind == "duckdb" else _ServerTable(place, name)) as table:
            try:
                table.check_free(replace)
                yield table
                table.finish(replace)
            except BaseException:
                table.abandon()
                raise
    except BaseException:
        if is_new:
            place.unlink(missing_ok=True)
        raise
