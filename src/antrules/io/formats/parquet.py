"""Parquet. The file's own types and values are kept, as in a frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from antrules.data.frames import check_names
from antrules.errors import InputError
from antrules.io.inference.cells import Cells, RawTable
from antrules.io.options import check_shape

BATCH_ROWS = 1 << 17
# Without these, one null would turn long integers into floats and truth values into objects.
_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}


class ParquetFile:
    def __init__(self, stream: IO[bytes]) -> None:
        with _explaining():
            # In nanoseconds, Spark's dates after 2262 would wrap round.
            self._file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        # pandas stores an unnamed index under such a name.
        self.names = [name for name in self._file.schema_arrow.names if not name.startswith("__index_level_")]
        check_names(self.names)

    def whole(self, names: Sequence[str]) -> RawTable:
        check_shape(self._file.metadata.num_rows, len(names))
        with _explaining():
            return raw_table(self._file.read(list(names)), self.names, names, 0)

    def blocks(self, names: Sequence[str], copied: Sequence[str]) -> Iterator[tuple[RawTable, bool]]:
        """The rows, a block at a time, each with whether it is the last. The `copied` columns are not converted."""
        n_rows = self._file.metadata.num_rows
        read = list(dict.fromkeys([*names, *copied])) or self.names[:1]
        start = 0
        with _explaining():
            for batch in self._file.iter_batches(BATCH_ROWS, columns=read) if n_rows else [self._file.read(read)]:
                yield raw_table(batch, self.names, names, start), start + batch.num_rows == n_rows
                start += batch.num_rows


def raw_table(table: Any, all_names: Sequence[str], names: Sequence[str], start: int) -> RawTable:
    """Arrow's rows, which follow `start` others. Only the columns in `names` are converted."""
    # The columns that were not read keep a place, since names are looked up among them all.
    columns: dict[str, Cells] = dict.fromkeys(all_names, pd.Series([], dtype=float))
    columns |= {name: _series(table.column(name)) for name in names}
    originals = dict(zip(table.column_names, table.columns, strict=True))
    return RawTable(columns, table.num_rows, lambda row: start + row + 1, originals=originals)


def _series(column: Any) -> pd.Series:
    if column.type in (pa.string(), pa.large_string(), pa.string_view()):
        series = column.cast(pa.large_string()).dictionary_encode().to_pandas()
        return series.cat.reorder_categories(series.cat.categories.sort_values())
    if pa.types.is_null(column.type):
        column = column.cast("float64")
    if pa.types.is_decimal(column.type):  # by way of text, which rounds as `float` does
        column = column.cast("string").cast("float64")
    return column.to_pandas(date_as_object=False, types_mapper=_NULLABLE.get if column.null_count else None)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is damaged or cut short ({error})") from None
