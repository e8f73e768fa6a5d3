"""Parquet, through pyarrow. The file's own types are kept."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd

from antrules.data.frames import check_names
from antrules.errors import InputError, import_extra
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.options import check_shape

BATCH_ROWS = 1 << 17


class ParquetFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self._arrow = import_extra("pyarrow", "parquet")
        with self._explaining():
            self._file = import_extra("pyarrow.parquet", "parquet").ParquetFile(stream)
        # pandas stores an unnamed index under such a name.
        self.names = [name for name in self._file.schema_arrow.names if not name.startswith("__index_level_")]
        check_names(self.names)

    def read(self, names: Sequence[str]) -> RawTable:
        check_shape(self._file.metadata.num_rows, len(names))
        with self._explaining():
            return self._raw(self._file.read(list(names)), names, 0)

    def batches(self, names: Sequence[str]) -> Iterator[RawTable]:
        if not self._file.metadata.num_rows:
            yield self.read(names)
        start = 0
        with self._explaining():
            for batch in self._file.iter_batches(BATCH_ROWS, columns=list(names) or self.names[:1]):
                yield self._raw(batch, names, start)
                start += batch.num_rows

    def _raw(self, table: Any, names: Sequence[str], start: int) -> RawTable:
        columns = {name: self._cells(table.column(name)) for name in names}
        return RawTable(columns, table.num_rows, lambda row: f"row {start + row + 1}")

    def _cells(self, column: Any) -> Cells:
        types = self._arrow.types
        if types.is_string(column.type) or types.is_large_string(column.type):
            return Text.of_series(column.dictionary_encode().to_pandas())
        if types.is_decimal(column.type):  # by way of text, which rounds as `float` does
            column = column.cast("string").cast("float64")
        # Without these, one null would turn long integers into floats and truth values into objects.
        nullable = {self._arrow.bool_(): pd.BooleanDtype(), self._arrow.int64(): pd.Int64Dtype()}
        return column.to_pandas(date_as_object=False, types_mapper=nullable.get if column.null_count else None)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (self._arrow.ArrowException, OSError) as error:
            raise InputError(f"the Parquet file is damaged or cut short ({error})") from None
