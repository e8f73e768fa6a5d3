"""What every engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self

import pyarrow as pa

from antrules.data.frames import lazy_library
from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.io.inference.cells import RawTable
from antrules.io.options import check_shape

BATCH_ROWS = 1 << 17
POSITION = "antrules_position"

# Four times what the default search itself looks at, so that its final cuts are placed on more rows.
_SAMPLED_ROWS = 200_000
_SAMPLED_CELLS = 20_000_000
_FEWEST_SAMPLED_ROWS = 10_000
# A table of up to this many samples is read whole, and so gives just what a file of it would.
_WHOLE_MULTIPLE = 5


class Engine(ABC):
    """One table, and the means to query it. Close it after use.

    Attributes:
        name: What to call the table in a message. It holds no password.
        names: The table's columns.
        relation: What follows FROM.
        dialect: The name of its SQL dialect.
        has_collations: Whether it may take two different texts to be equal.
        sample: The size of sample that the user asked for.
        options: Those of `read_table` that it was opened with.
    """

    name: str
    names: Sequence[str]
    relation: str
    dialect = "duckdb"
    has_collations = False
    sample: int | None = None
    options: Mapping[str, Any] = MappingProxyType({})
    _n_rows: int | None = None

    @abstractmethod
    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        """A query's result, in at least one piece.

        An engine may run the query on each part of its table in turn, so sums must be added up over the pieces.

        Args:
            columns: Those that the query reads.
            schema: How to read columns that are stored as text files hold them.
        """

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """All the rows of these columns."""
        return self.run(f"SELECT {self.listed(columns)} FROM {self.relation} AS src", columns)

    def numbered(self, columns: Sequence[str]) -> str:
        """A query for these columns and `POSITION`, a number that no other row has."""
        return f"SELECT {self.listed(columns)}, ROW_NUMBER() OVER () AS {POSITION} FROM {self.relation} AS src"

    @property
    def n_rows(self) -> int:
        if self._n_rows is None:
            self._n_rows = self._count_rows()
        return self._n_rows

    @property
    def sample_size(self) -> int:
        """About how many rows a search gets, if the table `needs_sample`."""
        usual = max(_FEWEST_SAMPLED_ROWS, min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(self.names)))
        return usual if self.sample is None else self.sample

    @property
    def needs_sample(self) -> bool:
        return self.n_rows > self.sample_size * (_WHOLE_MULTIPLE if self.sample is None else 1)

    def first_rows(self, columns: Sequence[str], n_rows: int) -> pa.Table:
        rows = f"{self.listed(columns)} FROM {self.relation} AS src"
        query = f"SELECT TOP {n_rows} {rows}" if self.dialect == "sqlserver" else f"SELECT {rows} LIMIT {n_rows}"
        return joined(list(self.run(query, columns)))

    def whole(self, columns: Sequence[str]) -> pa.Table:
        check_shape(self.n_rows, len(columns))
        return joined(list(self.batches(columns)))

    def raw(self, rows: pa.Table, start: int = 0, is_training: bool = False) -> RawTable:
        """Some of the table's rows, ready to be typed. `start` is the number of rows before them."""
        from antrules.io.formats.parquet import raw_table  # Arrow's Parquet module is slow to load

        return raw_table(rows, self.names, rows.column_names, start)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.name}: {str(error).removeprefix(f'{self.name}: ')}") from None

    def quoted(self, name: str) -> str:
        return quoted(name, self.dialect)

    def listed(self, columns: Sequence[str]) -> str:
        """Qualified, because SQLite would take an absent column's name for a string."""
        return ", ".join(f"src.{self.quoted(name)}" for name in columns)

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<the table {self.name}>"

    def _count_rows(self) -> int:
        pieces = self.run(f"SELECT COUNT(*) AS n FROM {self.relation} AS src", self.names[:1])
        return sum(int(count) for piece in pieces for count in piece.column(0).to_pylist())


class Fetched(Engine):
    """Some rows that an engine gave, to be typed as its whole table would be."""

    def __init__(self, engine: Engine, rows: pa.Table) -> None:
        self.name = engine.name
        self.names = engine.names
        self.options = engine.options
        self._engine = engine
        self._rows = rows

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        raise NotImplementedError

    def whole(self, columns: Sequence[str]) -> pa.Table:
        return self._rows.select([name for name in columns if name in self._rows.column_names])

    def raw(self, rows: pa.Table, start: int = 0, is_training: bool = False) -> RawTable:
        return replace(self._engine.raw(rows, start, is_training), unit="fetched row")


def stays_in_place(table: Any) -> bool:
    return isinstance(table, Engine) or lazy_library(table) is not None


def quoted(name: str, dialect: str) -> str:
    mark = "`" if dialect in ("mysql", "spark") else '"'
    return mark + name.replace(mark, mark * 2) + mark


def joined(pieces: Sequence[pa.Table]) -> pa.Table:
    """One table. A column whose pieces are numbers here and text there, as SQLite allows, becomes text."""
    columns = []
    for position, name in enumerate(pieces[0].column_names):
        parts = [pa.table([piece.column(position)], [name]) for piece in pieces]
        try:
            column = pa.concat_tables(parts, promote_options="permissive")
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            column = pa.concat_tables([part.cast(pa.schema({name: pa.string()})) for part in parts])
        columns.append(column.column(0))
    return pa.table(columns, pieces[0].column_names)


def one_line(error: BaseException) -> InputError:
    """An engine's own words, without the query and the trace that follow them."""
    lines = str(error).strip().splitlines()
    return InputError(lines[0][:400] if lines else type(error).__name__)
