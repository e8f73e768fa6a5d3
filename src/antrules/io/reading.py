"""Tables from files: CSV, TSV, xlsx, Parquet and ARFF, gzipped or not, or standard input."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antrules.data.frames import NOTICES, PERCENT, SPELLINGS
from antrules.data.schema import Column, Schema
from antrules.errors import InputError, listing, unknown_name
from antrules.io.files import FilePath
from antrules.io.formats import delimited
from antrules.io.formats.arff import parse_arff
from antrules.io.formats.parquet import ParquetFile
from antrules.io.formats.workbooks import read_workbook
from antrules.io.inference import layout
from antrules.io.inference.cells import Cells, RawTable, Text, tidy
from antrules.io.inference.column_types import Typist, Wanted
from antrules.io.options import ReadOptions
from antrules.io.sources import Source, open_source

Names = str | Collection[str]


class Batch(NamedTuple):
    """Some rows of a file: the columns that a model needs, and those to be copied, as they were written."""

    table: pd.DataFrame
    kept: pd.DataFrame


def read_table(
    path: FilePath,
    *,
    text: Names | bool = (),
    categorical: Names = (),
    numbers: Names = (),
    dates: Names = (),
    columns: Names | None = None,
    ignore: Names = (),
    schema: Schema | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a table, as people save them, into a typed frame. Text comes back as categoricals.

    Args:
        path: A CSV, TSV, xlsx, Parquet or ARFF file, gzipped or not; "-" is standard input.
        text: Columns to take as written, but for outer spaces: only a blank is missing, and no spellings are
            merged. True means every column that no other argument names.
        categorical: Columns that are categories, even if they look like numbers or dates.
        numbers: Columns that must be numbers.
        dates: Columns that must be dates.
        columns: Read only these columns.
        ignore: Leave these columns out.
        schema: A model's schema. Its columns are typed as they were in training.
        **options: The fields of `ReadOptions`: sheet, encoding, delimiter, header_row, decimal, date_order
            and first_year.

    Raises:
        InputError: The file is damaged or ambiguous. The message names the place, and any option that helps.
    """
    kinds: dict[Wanted, Names] = {"category": categorical, "number": numbers, "date": dates}
    kinds = {"text": () if isinstance(text, bool) else text, **kinds}
    stated = {name: kind for kind, names in kinds.items() for name in _names(names)}
    only = None if columns is None else _names(columns)
    choice = _Choice(stated, schema, only, _names(ignore), "text" if text is True else None)
    settings = _settings(options)
    with open_source(path) as source:
        return choice.frame(_read_whole(source, settings, choice), Typist(settings))


def read_batches(
    path: FilePath, schema: Schema, columns: Sequence[str], keep: Names = (), **options: Any
) -> Iterator[Batch]:
    """Read the columns that a model needs, in batches. CSV and Parquet files may be larger than memory.

    There is always at least one batch. A row of empty cells stays, so that results line up with the file.
    """
    settings, kept = _settings(options), _names(keep)
    choice = _Choice({}, schema, list(columns), [], None)
    typist = Typist(settings)
    with open_source(path) as source:
        for table in _read_parts(source, settings, choice, kept):
            copies = {name: _as_written(table.columns[find_name(name, table.columns)]) for name in kept}
            yield Batch(choice.frame(table, typist), pd.DataFrame(copies, index=pd.RangeIndex(table.n_rows)))


class _Choice(NamedTuple):
    """Which columns to read, and as what."""

    stated: Mapping[str, Wanted]
    schema: Schema | None
    only: list[str] | None
    ignored: list[str]
    otherwise: Wanted

    def wanted(self, names: Collection[str]) -> dict[str, Wanted]:
        """What each chosen column must become, by its name in the file."""
        known = self.schema.columns if self.schema else ()
        types: dict[str, Wanted] = {found: column for column in known if (found := self._match(column, names))}
        in_file = {column.name: name for name, column in types.items() if isinstance(column, Column)}
        unmatched = set(self.only or ()) - in_file.keys()
        if absent := [column.name for column in known if column.name in unmatched]:
            raise InputError(f"there is no column {listing(absent)}, which the model needs")
        types |= {find_name(name, names): wanted for name, wanted in self.stated.items()}
        chosen = names if self.only is None else {in_file.get(name) or find_name(name, names) for name in self.only}
        ignored = {find_name(name, names) for name in self.ignored}
        return {name: types.get(name, self.otherwise) for name in names if name in chosen and name not in ignored}

    def frame(self, table: RawTable, typist: Typist) -> pd.DataFrame:
        wanted = self.wanted(table.columns)
        arrays, spellings = typist.convert(table, wanted)
        # A column goes by the name under which it was asked for.
        asked = {nearest_name(name, table.columns): name for name in (*(self.only or ()), *self.stated)}
        asked |= {name: want.name for name, want in wanted.items() if isinstance(want, Column)}
        named = {asked.get(name, name): array for name, array in arrays.items()}
        frame = pd.DataFrame(named, index=pd.RangeIndex(table.n_rows), copy=False)
        spellings = {asked.get(name, name): merged for name, merged in spellings.items()}
        percent = sorted(asked.get(name, name) for name in typist.percent)
        extras = {SPELLINGS: spellings, PERCENT: percent, NOTICES: table.notices}
        frame.attrs = table.attrs | {key: value for key, value in extras.items() if value}
        return frame

    def _match(self, column: Column, names: Collection[str]) -> str | None:
        assert self.schema is not None
        is_nameless = not self.schema.named and not any(name in self.schema.positions for name in names)
        if is_nameless and len(names) == len(self.schema.columns):  # trained on an array: by position
            return list(names)[self.schema.positions[column.name]]
        found = nearest_name(column.name, names)
        return None if found != column.name and found in self.schema.positions else found


def _read_whole(source: Source, options: ReadOptions, choice: _Choice, keep_empty: bool = False) -> RawTable:
    if options.sheet is not None and source.format != "workbook":
        raise InputError("this is not a workbook, so it has no sheets to choose from")
    if source.format == "parquet":
        file = ParquetFile(source.seekable())
        table = file.read(list(choice.wanted(file.names)))
        return _with_all_names(table, file.names)
    if source.format == "arff":
        return parse_arff(source.whole_text(options.encoding))
    if source.format == "workbook":
        header, table = read_workbook(source.seekable(), options)
    else:
        header, table = delimited.read_whole(source, options, lambda header: choice.wanted(header.names))
    table = layout.without_empty_columns(table, header).noting(*header.notices)
    spare = layout.repeated_headers(table)
    return table.keep(~spare if keep_empty or header.width == 1 else ~(spare | layout.empty_rows(table)))


def _read_parts(source: Source, options: ReadOptions, choice: _Choice, kept: list[str]) -> Iterator[RawTable]:
    def wanted(names: Collection[str]) -> dict[str, Wanted]:
        return choice.wanted(names) | {find_name(name, names): "text" for name in kept}

    if options.sheet is not None or source.format in ("arff", "workbook"):
        yield _read_whole(source, options, choice, keep_empty=True)
    elif source.format == "parquet":
        file = ParquetFile(source.seekable())
        for table in file.batches(list(wanted(file.names))):
            yield _with_all_names(table, file.names)
    else:
        with source.text(options.encoding) as stream:
            for header, table, last in delimited.read_blocks(stream, options, lambda header: wanted(header.names)):
                spare = layout.repeated_headers(table)
                if last and header.width > 1:
                    # Spreadsheets pad a table with runs of empty rows.
                    padding = np.logical_and.accumulate(layout.empty_rows(table)[::-1])[::-1]
                    spare |= padding & (padding.sum() > 1)
                yield table.keep(~spare).noting(*header.notices)


def _with_all_names(table: RawTable, names: Iterable[str]) -> RawTable:
    """Keep a place for the columns that were not read, since names are looked up among them all."""
    unread = pd.Series([], dtype=float)
    return replace(table, columns={name: table.columns.get(name, unread) for name in names})


def _as_written(cells: Cells) -> pd.Series:
    if isinstance(cells, Text):
        return pd.Series(np.array(cells.written, dtype=object).take(cells.codes), dtype=object)
    return cells


def nearest_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it just in letter case or outer spaces."""
    if name in names:
        return name
    alike = [other for other in names if tidy(other).casefold() == tidy(name).casefold()]
    return alike[0] if len(alike) == 1 else None


def find_name(name: str, names: Collection[str]) -> str:
    if (found := nearest_name(name, names)) is None:
        raise unknown_name("column", name, names)
    return found


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _settings(options: Mapping[str, Any]) -> ReadOptions:
    known = ReadOptions.__dataclass_fields__
    for name in options.keys() - known.keys():
        raise unknown_name("option", name, known)
    return ReadOptions(**options)
