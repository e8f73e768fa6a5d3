"""DuckDB: its own files, and Parquet files."""

import glob
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from antrules.data.frames import check_names
from antrules.data.schema import Schema
from antrules.errors import InputError, import_extra, listing
from antrules.io.engines.base import BATCH_ROWS, POSITION, Engine, one_line
from antrules.io.engines.choosing import choose_relation

# Files are numbered this far apart, and so are the partitions of a frame. It is odd, so that they sample differently.
PART_STRIDE = 1_000_000_007
_ROW_NAMES = ("file_index", "file_row_number")


class Duck:
    """A connection that downloads nothing, and spills only to a folder of its own."""

    def __init__(self, path: str = ":memory:", *, writable: bool = False) -> None:
        self._duckdb = import_extra("duckdb", "databases")
        self._spill = tempfile.TemporaryDirectory(prefix="antrules-")
        config = {"autoinstall_known_extensions": False}
        with self.explaining():
            is_new = path == ":memory:"
            self.connection = self._duckdb.connect(path, read_only=not (is_new or writable), config=config)
            self.connection.execute(f"SET temp_directory = {literal(self._spill.name)}")
            self.connection.execute("SET enable_progress_bar = false")
            self.connection.execute("SET TimeZone = 'UTC'")
            self.connection.execute("SET enable_external_file_cache = false")  # or memory would grow with the files

    def pieces(self, query: str) -> Iterator[pa.Table]:
        with self.explaining():
            if len(self.connection.extract_statements(query)) != 1:
                raise InputError("the query must be one SELECT")
            reader = self._interruptibly(lambda: self.connection.sql(query).to_arrow_reader(BATCH_ROWS))
            is_empty = True
            while (batch := self._interruptibly(lambda: next(reader, None))) is not None:
                is_empty = False
                yield pa.Table.from_batches([batch])
            if is_empty:
                yield reader.schema.empty_table()

    def execute(self, statement: str) -> list[Any]:
        with self.explaining():
            return self._interruptibly(lambda: self.connection.execute(statement).fetchall())

    def tables(self, schema: str = "") -> list[str]:
        chosen = f"lower({literal(schema) if schema else 'current_schema()'})"
        query = f"SELECT table_name FROM information_schema.tables WHERE lower(table_schema) = {chosen} ORDER BY 1"
        return [name for (name,) in self.execute(query)]

    def close(self) -> None:
        self.connection.close()
        self._spill.cleanup()

    def _interruptibly(self, work: Callable[[], Any]) -> Any:
        """DuckDB does not notice Ctrl-C while it makes a batch, so it works on another thread."""
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(work).result()
            except KeyboardInterrupt:
                self.connection.interrupt()
                raise

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (self._duckdb.Error, pa.ArrowException, OSError) as error:
            raise one_line(error) from None


class DuckTable(Engine):
    """A table that DuckDB reads itself."""

    def __init__(self, name: str, duck: Duck, relation: str) -> None:
        self.name = name
        self.duck = duck
        self.relation = relation
        names = next(duck.pieces(f"SELECT * FROM {relation} AS src LIMIT 0")).column_names
        # pandas stores an unnamed index under such a name.
        self.names = [name for name in names if not name.startswith("__index_level_")]
        check_names(self.names)

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        return self.duck.pieces(query)

    def write_parquet(self, query: str, path: Path) -> None:
        self.duck.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet, USE_TMP_FILE false)")

    def close(self) -> None:
        self.duck.close()


class DuckFile(DuckTable):
    has_collations = True

    def __init__(self, path: Path, table: str | None, query: str | None) -> None:
        duck = Duck(str(path))
        try:
            relation, name = choose_relation(table, query, self.dialect, duck.tables)
            super().__init__(f"{name} of {path}", duck, relation)
        except BaseException:
            duck.close()
            raise


class ParquetFiles(DuckTable):
    """Folders named like year=2024 give a column each."""

    def __init__(self, name: str, files: Sequence[Path]) -> None:
        _check_columns(files)
        paths = ", ".join(literal(glob.escape(str(file))) for file in files)
        # Otherwise the first file's types would hold for all, and its whole numbers would round the others' fractions.
        super().__init__(name, Duck(), f"read_parquet([{paths}], union_by_name = true)")

    def numbered(self, columns: Sequence[str]) -> str:
        """Unlike ROW_NUMBER, this lets every thread read."""
        if any(name.lower() in _ROW_NAMES for name in self.names):
            return super().numbered(columns)
        position = f"CAST(file_index AS BIGINT) * {PART_STRIDE} + file_row_number + 1"
        return f"SELECT {self.listed(columns)}, {position} AS {POSITION} FROM {self.relation} AS src"


def run_on_rows(rows: pa.Table, query: str, relation: str, start: int) -> pa.Table:
    """Query one part of a table, whose rows get the positions after `start`."""
    positions = pa.array(np.arange(start + 1, start + rows.num_rows + 1))
    duck = Duck()
    try:
        duck.connection.register(relation, rows.append_column(POSITION, positions))
        return pa.concat_tables(duck.pieces(query))
    finally:
        duck.close()


class InParts(Engine):
    """A table that comes a part at a time. DuckDB queries each."""

    relation = "part"

    def numbered(self, columns: Sequence[str]) -> str:
        return f"SELECT {self.listed(columns)}, {POSITION} FROM {self.relation} AS src"

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        start = 0
        for rows in self._parts(columns, schema):
            yield run_on_rows(rows, query, self.relation, start)
            start += rows.num_rows

    def first_rows(self, columns: Sequence[str], n_rows: int) -> pa.Table:
        return next(self.batches(columns)).slice(0, n_rows)

    def _parts(self, columns: Sequence[str], schema: Schema | None) -> Iterator[pa.Table]:
        return self.batches(columns)

    def _count_rows(self) -> int:
        return sum(rows.num_rows for rows in self.batches(self.names[:1]))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _check_columns(files: Sequence[Path]) -> None:
    """DuckDB would fill an absent column with blanks."""
    import pyarrow.parquet as pq  # slow to load

    def columns(file: Path) -> set[str]:
        try:
            return {name for name in pq.read_schema(file).names if not name.startswith("__index_level_")}
        except (pa.ArrowException, OSError):
            raise InputError(f"{file} is damaged, cut short or not a Parquet file") from None

    first = columns(files[0])
    for file in files[1:]:
        if odd := columns(file) ^ first:
            raise InputError(f"{files[0]} and {file} are not one table: only one has {listing(sorted(odd))}")
