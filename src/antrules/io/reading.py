"""Tables from files, standard input or an engine: CSV and its relatives, xlsx, Parquet, ARFF, Stata, SPSS and SAS."""

import warnings
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from antrules.data.frames import CODED, GUESSED, NOTATIONS, NOTICES, SPELLINGS
from antrules.data.schema import Column, Schema
from antrules.errors import DataWarning, InputError, listing, unknown_name
from antrules.io.engines.base import Engine
from antrules.io.engines.opening import opened
from antrules.io.formats.arff import parse_arff
from antrules.io.formats.delimited import DelimitedFile
from antrules.io.formats.statistical import PROGRAMS, read_statistical
from antrules.io.formats.workbooks import plain_cell, read_workbook
from antrules.io.inference.cells import RawTable, Text
from antrules.io.inference.clutter import without_clutter, without_empty_columns
from antrules.io.inference.column_types import Typist, Wanted
from antrules.io.inference.header import Header, name_key
from antrules.io.options import Names, ReadOptions, as_names, checked_options
from antrules.io.progress import showing_progress
from antrules.io.sources import Source, open_source, source_name

_Blocks = Generator[tuple[RawTable, bool], None, None]


class Batch(NamedTuple):
    """Some rows of a file: the columns that a model needs, and those to be copied, exactly as the file has them."""

    table: pd.DataFrame
    kept: pd.DataFrame
    is_last: bool


def read_table(
    path: Any,
    *,
    text: Names | bool = (),
    categorical: Names = (),
    dates: Names = (),
    columns: Names | None = None,
    ignore: Names = (),
    schema: Schema | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a table, as people save them, into a typed frame. Text comes back as categoricals.

    The frame's `attrs` say how each column was written, and a model that is fitted on it remembers that.
    Whatever is skipped gives a `DataWarning`.

    Args:
        path: A CSV, TSV, xlsx, Parquet, ARFF, Stata, SPSS or SAS file, gzipped or not; "-" is standard input.
            Or a database's URL or file, a folder or glob of Parquet or CSV files, an Arrow table or a lazy frame.
        text: Columns to take as written, but for outer spaces: only a blank is missing, and no spellings are
            merged. True means every column that no other argument names.
        categorical: Columns that are categories, even if they look like numbers or dates.
        dates: Columns that must be dates.
        columns: Read only these columns.
        ignore: Leave these columns out.
        schema: A model's schema, to read rows for scoring. Its columns are read as they were in training, and
            every row that could be scored is kept.
        **options: The fields of `ReadOptions`: table, query, sheet, encoding, delimiter, header_row, data_row,
            decimal, date_order, first_year, missing and numbers.

    Raises:
        InputError: The file is damaged or ambiguous. The message names the place, and any option that helps.
    """
    settings = _settings(path, options)
    kinds: dict[Wanted, Names] = {"text": () if isinstance(text, bool) else text, "category": categorical}
    kinds |= {"number": settings.numbers, "date": dates}
    stated = {name: kind for kind, names in kinds.items() for name in as_names(names)}
    only = None if columns is None else as_names(columns)
    choice = _Choice(stated, schema, only, as_names(ignore), "text" if text is True else None)
    with opened(path, settings, schema) as engine:
        if engine is None:
            with open_source(path) as source:
                frame = choice.frame(_read_whole(source, settings, choice), Typist(settings))
        else:
            with engine.named_in_errors(), showing_progress(f"Reading {engine.name}"):
                rows = engine.whole(list(choice.wanted(engine.names)) or engine.names[:1])
                frame = choice.frame(engine.raw(rows, is_training=schema is None), Typist(settings))
    for notice in frame.attrs.get(NOTICES, ()):
        warnings.warn(f"{source_name(path)}: {notice}", DataWarning, stacklevel=2)
    return frame


def read_batches(
    path: Any, schema: Schema, columns: Sequence[str], keep: Names = (), optional: Names = (), **options: Any
) -> Iterator[Batch]:
    """Read the columns that a model needs, in at least one batch. CSV and Parquet files may be larger than memory.

    The `optional` columns are read too, if the file has them.
    """
    settings = _settings(path, options)
    kept = as_names(keep)
    choice = _Choice({}, schema, columns, (), None, as_names(optional))
    typist = Typist(settings)
    with ExitStack() as stack:
        if engine := stack.enter_context(opened(path, settings, schema)):
            stack.enter_context(engine.named_in_errors())
            blocks = _fetch_blocks(engine, choice, kept)
        else:
            blocks = _read_blocks(stack.enter_context(open_source(path)), settings, choice, kept)
        for table, is_last in stack.enter_context(closing(blocks)):
            copies = {name: _copy(table, find_name(name, table.columns)) for name in kept}
            yield Batch(choice.frame(table, typist), pd.DataFrame(copies, index=pd.RangeIndex(table.n_rows)), is_last)


class _Choice(NamedTuple):
    """Which columns to read, and as what."""

    stated: Mapping[str, Wanted]
    schema: Schema | None
    only: Sequence[str] | None
    ignored: Sequence[str]
    otherwise: Wanted
    optional: Sequence[str] = ()

    @property
    def known(self) -> Collection[str] | None:
        return self.schema.positions if self.schema else None

    def wanted(self, names: Collection[str]) -> dict[str, Wanted]:
        """What each chosen column must become, by its name in the file."""
        scored = self._scored(names)
        in_file = {column.name: name for name, column in scored.items()}
        if absent := [name for name in self.only or () if name in (self.known or ()) and name not in in_file]:
            raise InputError(f"there is no column {listing(absent)}, which the model needs")
        types: dict[str, Wanted] = dict(scored)
        for name, kind in self.stated.items():
            found = find_name(name, names)
            if found not in scored or scored[found].kind != kind:
                types[found] = kind
        chosen = names if self.only is None else {in_file.get(name) or find_name(name, names) for name in self.only}
        chosen = {*chosen, *filter(None, (in_file.get(name) or nearest_name(name, names) for name in self.optional))}
        ignored = {find_name(name, names) for name in self.ignored}
        return {name: types.get(name, self.otherwise) for name in names if name in chosen and name not in ignored}

    def tidied(self, table: RawTable, header: Header, is_last: bool = True) -> RawTable:
        """The table without the rows that are not data."""
        if self.schema is None:
            return without_clutter(table, header, None)
        scored = {name: want for name, want in self.wanted(header.names).items() if isinstance(want, Column)}
        return without_clutter(table, header, scored, is_last)

    def frame(self, table: RawTable, typist: Typist) -> pd.DataFrame:
        wanted = self.wanted(table.columns)
        # A column goes by the name under which it was asked for.
        asked = {nearest_name(name, table.columns): name for name in (*(self.only or ()), *self.stated, *self.optional)}
        asked |= {name: want.name for name, want in wanted.items() if isinstance(want, Column)}
        typed = {asked.get(name, name): column for name, column in typist.convert(table, wanted).items()}
        arrays = {name: column.array for name, column in typed.items()}
        frame = pd.DataFrame(arrays, index=pd.RangeIndex(table.n_rows), copy=False)
        extras = {
            SPELLINGS: {name: column.spellings for name, column in typed.items() if column.spellings},
            NOTATIONS: {name: column.written for name, column in typed.items() if column.written},
            GUESSED: {name: column.guessed for name, column in typed.items() if column.guessed},
            CODED: [name for name, column in typed.items() if column.coded],
            NOTICES: (*table.notices, *(notice for column in typed.values() for notice in column.notices)),
        }
        frame.attrs = table.attrs | {key: value for key, value in extras.items() if value}
        return frame

    def _scored(self, names: Collection[str]) -> dict[str, Column]:
        """The model's columns, by their names in the file."""
        if (schema := self.schema) is None:
            return {}
        is_nameless = not schema.named and not (schema.positions.keys() - self.optional).intersection(names)
        if is_nameless and len(schema.columns) - len(names) in (0, len(self.optional)):  # an array's, by position
            return dict(zip(names, schema.columns, strict=False))
        present = set(names)
        others = [name for name in names if name not in schema.positions]
        return {
            found: column
            for column in schema.columns
            if (found := column.name if column.name in present else nearest_name(column.name, others))
        }


def _read_whole(source: Source, options: ReadOptions, choice: _Choice) -> RawTable:
    if options.sheet is not None and source.format != "workbook":
        raise InputError("this is not a workbook, so it has no sheets to choose from")
    if source.format == "parquet":
        file = _parquet_file(source)
        return file.whole(list(choice.wanted(file.names)))
    if source.format == "arff":
        return parse_arff(source.whole_text(options.encoding), _first_year(options, choice.schema))
    if source.format in PROGRAMS:
        return read_statistical(source.seekable(), source.format, options.encoding, source.path)
    if source.format == "workbook":
        header, table = read_workbook(source.seekable(), options, choice.known)
    else:
        source.check_size()
        with source.text(options.encoding) as stream:
            text = DelimitedFile(stream, options, choice.known)
            header = text.header
            table = text.whole()
    table = choice.tidied(table, header)
    unneeded = {at for at in header.unnamed if header.names[at] not in (choice.known or ())}
    return without_empty_columns(table, replace(header, unnamed=frozenset(unneeded)))


def _read_blocks(source: Source, options: ReadOptions, choice: _Choice, kept: Sequence[str]) -> _Blocks:
    if options.sheet is not None or source.format not in ("delimited", "parquet"):
        yield _read_whole(source, options, choice), True
    elif source.format == "parquet":
        file = _parquet_file(source)
        yield from file.blocks(list(choice.wanted(file.names)), [find_name(name, file.names) for name in kept])
    else:
        with source.text(options.encoding) as stream:
            text = DelimitedFile(stream, options, choice.known)
            for table, is_last in text.blocks():
                yield choice.tidied(table, text.header, is_last), is_last


def _fetch_blocks(engine: Engine, choice: _Choice, kept: Sequence[str]) -> _Blocks:
    names = [*choice.wanted(engine.names), *(find_name(name, engine.names) for name in kept)]
    batches = engine.batches(list(dict.fromkeys(names)) or engine.names[:1])
    rows = next(batches)
    start = 0
    for following in batches:
        yield engine.raw(rows, start), False
        start += rows.num_rows
        rows = following
    yield engine.raw(rows, start), True


def _parquet_file(source: Source) -> Any:
    from antrules.io.formats.parquet import ParquetFile  # Arrow's Parquet module is slow to load

    return ParquetFile(source.seekable())


def _first_year(options: ReadOptions, schema: Schema | None) -> int | None:
    notations = [column.notation for column in schema.columns if column.notation] if schema else []
    return options.first_year or next(filter(None, (notation.first_year for notation in notations)), None)


def _copy(table: RawTable, name: str) -> Any:
    cells = table.columns[name]
    if name in table.originals:
        return pd.arrays.ArrowExtensionArray(table.originals[name])
    if not isinstance(cells, Text):
        return cells.array
    if cells.typed is None:
        return pd.arrays.ArrowExtensionArray(cells.array)
    return pd.Series(list(map(plain_cell, cells.typed)), dtype=object)


def nearest_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it just in letter case or outer spaces."""
    if name in names:
        return name
    alike = [other for other in names if name_key(other) == name_key(name)]
    return alike[0] if len(alike) == 1 else None


def find_name(name: str, names: Collection[str]) -> str:
    if (found := nearest_name(name, names)) is None:
        raise unknown_name("column", name, names)
    return found


def _settings(source: Any, options: Mapping[str, Any]) -> ReadOptions:
    return checked_options({**source.options, **options} if isinstance(source, Engine) else options)
