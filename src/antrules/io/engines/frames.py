"""Arrow tables, and the lazy frames of polars, Dask and Spark."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from antrules.data.frames import check_names
from antrules.data.schema import Schema
from antrules.io.engines.base import BATCH_ROWS, POSITION, Engine, one_line
from antrules.io.engines.duck import PART_STRIDE, InParts, run_on_rows

_PART_ROWS = 1 << 20


class ArrowTable(InParts):
    name = "the Arrow table"

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.names = [name for name in table.column_names if not name.startswith("__index_level_")]
        check_names(self.names)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        chosen = self._table.select(list(columns))
        return (chosen.slice(start, BATCH_ROWS) for start in range(0, max(1, chosen.num_rows), BATCH_ROWS))


class PolarsFrame(InParts):
    name = "the polars frame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = frame.collect_schema().names()

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        import polars as pl

        # By position, because polars takes a name such as ^a.*$ for a pattern.
        chosen = self._frame.select(pl.nth([self.names.index(name) for name in columns]))
        is_empty = True
        for part in chosen.collect_batches(chunk_size=_PART_ROWS):
            is_empty = False
            yield _from_polars(part)
        if is_empty:
            yield _from_polars(chosen.clear().collect())


class DaskFrame(InParts):
    """The workers query their own partitions, and send back only the results."""

    name = "the Dask frame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame.rename(columns=str)
        self.names = list(self._frame.columns)
        check_names(self.names)

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        from dask.base import compute
        from dask.delayed import delayed

        task = delayed(_run_on_partition)
        parts = self._frame[list(columns)].to_delayed()
        yield from compute(*(task(part, query, at * PART_STRIDE) for at, part in enumerate(parts)))

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        return (_from_pandas(part.compute()) for part in self._frame[list(columns)].to_delayed())

    def _count_rows(self) -> int:
        return len(self._frame)


class SparkFrame(Engine):
    name = "the Spark frame"
    dialect = "spark"
    has_collations = True

    def __init__(self, frame: Any) -> None:
        self.session = frame.sparkSession
        self.names = frame.columns
        check_names(self.names)
        self.relation = f"antrules_{secrets.token_hex(8)}"
        frame.createTempView(self.relation)

    def run(self, query: str, columns: Sequence[str], schema: Schema | None = None) -> Iterator[pa.Table]:
        with self.explaining():
            yield self.session.sql(query).toArrow()

    def numbered(self, columns: Sequence[str]) -> str:
        """ROW_NUMBER would bring every row to one machine."""
        return f"SELECT {self.listed(columns)}, monotonically_increasing_id() AS {POSITION} FROM {self.relation} AS src"

    def close(self) -> None:
        # The catalog's own method would also forget the user's cached rows.
        if not type(self.session).__module__.startswith("pyspark.sql.connect"):
            self.session._jsparkSession.sessionState().catalog().dropTempView(self.relation)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        from pyspark.errors import PySparkException

        try:
            yield
        except PySparkException as error:
            raise one_line(error) from None


def _run_on_partition(part: pd.DataFrame, query: str, start: int) -> pa.Table:
    return run_on_rows(_from_pandas(part), query, InParts.relation, start)


def _from_pandas(part: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(part, preserve_index=False).replace_schema_metadata()


def _from_polars(part: Any) -> pa.Table:
    import polars as pl

    return part.to_arrow(compat_level=pl.CompatLevel.oldest())
