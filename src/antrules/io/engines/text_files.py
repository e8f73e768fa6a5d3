"""CSV files as one table. Our own reader reads them, so that they mean what one file of the same rows would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from antrules.data.schema import Schema
from antrules.errors import InputError, listing
from antrules.io.engines.duck import InParts
from antrules.io.formats.delimited import DelimitedFile
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.inference.clutter import without_clutter, without_empty_columns
from antrules.io.inference.column_types import Typist
from antrules.io.options import ReadOptions
from antrules.io.sources import open_source


class TextFiles(InParts):
    """Folders named like year=2024 give a column each. With a model's `schema`, no row that it can score is skipped."""

    def __init__(self, name: str, files: Sequence[Path], options: ReadOptions, schema: Schema | None) -> None:
        self.name = name
        self._files = files
        self._options = options
        self._schema = schema
        self._notices: dict[str, None] = {}
        first = next(self._blocks(files[0]))
        self._delimiter = first.delimiter
        self.names = list(first.columns)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for file in self._files:
            for block in self._blocks(file):
                if odd := set(block.columns) ^ set(self.names):
                    raise InputError(
                        f"{self._files[0]} and {file} are not one table: only one has {listing(sorted(odd))}"
                    )
                self._notices |= dict.fromkeys(f"{file.name}: {notice}" for notice in block.notices)
                yield pa.table([block.texts[name].array for name in columns], list(columns))

    def raw(self, rows: pa.Table, start: int = 0, is_training: bool = False) -> RawTable:
        columns: dict[str, Cells] = dict.fromkeys(self.names, pd.Series([], dtype=float))
        columns |= {name: Text(rows.column(name).cast(pa.string())) for name in rows.column_names}
        notices = tuple(self._notices)
        return RawTable(columns, rows.num_rows, lambda row: start + row + 1, delimiter=self._delimiter, notices=notices)

    def _parts(self, columns: Sequence[str], schema: Schema | None) -> Iterator[pa.Table]:
        typist = Typist(self._options)
        start = 0
        wanted = {name: schema[name] for name in columns if schema and name in schema.positions}
        for rows in self.batches(columns):
            typed = typist.convert(self.raw(rows, start), wanted)
            start += rows.num_rows
            arrays = {name: pa.array(pd.Series(column.array), from_pandas=True) for name, column in typed.items()}
            yield pa.table({name: _plain(arrays[name]) if name in arrays else rows.column(name) for name in columns})

    def _blocks(self, file: Path) -> Iterator[RawTable]:
        known = self._schema.positions if self._schema else None
        with open_source(file) as source, source.text(self._options.encoding) as stream:
            text = DelimitedFile(stream, self._options, known)
            scored = None
            if self._schema is not None:
                scored = {column.name: column for column in self._schema.columns if column.name in text.header.names}
            unneeded = {at for at in text.header.unnamed if text.header.names[at] not in (known or ())}
            header = replace(text.header, unnamed=frozenset(unneeded))
            for block, is_last in text.blocks():
                rows = without_empty_columns(without_clutter(block, text.header, scored, is_last), header)
                yield _with_partition(rows, file)


def _plain(column: pa.Array) -> pa.Array:
    """DuckDB would make an enumeration of a dictionary, and refuse to compare it with any other text."""
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column


def _with_partition(block: RawTable, file: Path) -> RawTable:
    pairs = (folder.partition("=") for folder in file.parent.parts)
    added = {name: value for name, equals, value in pairs if equals and name not in block.columns}
    constants = {name: Text(pa.chunked_array([pa.repeat(value, block.n_rows)])) for name, value in added.items()}
    return replace(block, columns=block.columns | constants)
