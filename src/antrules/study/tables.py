"""The labelled tables of an experiment, and their splits into training and test rows."""

import os
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.errors import InputError, unknown_name
from antrules.io.reading import read_table
from antrules.study.fingerprints import fingerprint, frame_fingerprint
from antrules.study.folds import stratified_folds

_SUFFIXES = (".csv", ".tsv", ".arff", ".xlsx", ".parquet")
_MOST_FRACTIONAL_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Split:
    """The rows of one fit. `rows` are positions in the table, or None for all; `is_test` is a mask over those."""

    rows: NDArray[np.intp] | None
    is_test: NDArray[np.bool_]
    digest: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table to learn from.

    Attributes:
        folds: Each row's fold, for published splits or for rows that belong together. By default they are dealt.
        tested: Test only on these folds.
    """

    name: str
    inputs: pd.DataFrame
    labels: pd.Series
    folds: NDArray[Any] | None = None
    tested: Container[Any] | None = None

    def __post_init__(self) -> None:
        if len({len(self.inputs), len(self.labels), len(self.labels if self.folds is None else self.folds)}) > 1:
            raise InputError(f"{self.name}: the inputs, labels and folds must have the same number of rows")
        if self.labels.isna().any():
            raise InputError(f"{self.name}: some rows have no label")
        if not len(self.inputs.columns):
            raise InputError(f"{self.name}: there is no column to learn from")
        if (n_classes := self.labels.nunique()) < 2:
            raise InputError(f"{self.name}: the target {self.labels.name!r} needs two classes, and has {n_classes}")
        if self.labels.dtype.kind == "f" and n_classes > _MOST_FRACTIONAL_CLASSES and (self.labels % 1).any():
            raise InputError(f"{self.name}: the target {self.labels.name!r} holds measurements, not classes")

    @cached_property
    def digest(self) -> str:
        return fingerprint([frame_fingerprint(self.inputs), frame_fingerprint(self.labels.to_frame())])

    def splits(self, n_folds: int, seed: int) -> dict[Any, Split]:
        """Each fold's split of the whole table."""
        splits = self._splits(None, self._deal(self.labels, n_folds, seed) if self.folds is None else self.folds)
        if not (splits := {fold: splits[fold] for fold in splits if self.tested is None or fold in self.tested}):
            raise InputError(f"{self.name}: there is no fold to test on")
        return splits

    def inner_splits(self, outer: Split | None, n_folds: int, seed: int) -> list[Split]:
        """Splits of the training rows of `outer`, or of all rows."""
        rows = np.arange(len(self.labels)) if outer is None else np.flatnonzero(~outer.is_test)
        return list(self._splits(rows, self._deal(self.labels.iloc[rows], n_folds, seed)).values())

    def _deal(self, labels: pd.Series, n_folds: int, seed: int) -> NDArray[np.intp]:
        try:
            return stratified_folds(labels, n_folds, seed)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error

    def _splits(self, rows: NDArray[np.intp] | None, folds: NDArray[Any]) -> dict[Any, Split]:
        masks = {fold: np.asarray(folds) == fold for fold in np.unique(folds).tolist()}
        if len(masks) < 2:
            raise InputError(f"{self.name}: the rows must lie in at least two folds")
        return {fold: Split(rows, mask, fingerprint([rows, mask])) for fold, mask in masks.items()}


def gather_tables(data: Any, target: str | None = None) -> list[Table]:
    """Tables from a file, a folder, a frame, an (X, y) pair or a `Table`; or from a list or named mapping of those."""
    sources = {str(name): source for name, source in data.items()} if isinstance(data, Mapping) else name_sources(data)
    if not sources:
        raise InputError("there is no table to learn from")
    return [_table(name, source, target) for name, source in sources.items()]


def name_sources(data: Any) -> dict[str, Any]:
    """Folders are opened. A file goes by its stem, or by its path if another shares the stem."""
    is_many = isinstance(data, list) or (isinstance(data, tuple) and all(map(_is_path, data)))
    found: dict[Any, tuple[str, Any]] = {}
    for number, item in enumerate(data if is_many else [data], 1):
        if _is_path(item):
            for file in _table_files(Path(item)):  # a file that is named twice counts once
                found[file.resolve()] = Path(file.name.removesuffix(".gz")).stem, file
        else:
            found[number] = item.name if isinstance(item, Table) else f"table {number}", item
    uses = Counter(name for name, _ in found.values())
    if shared := [name for name, source in found.values() if uses[name] > 1 and not _is_path(source)]:
        raise InputError(f"two tables are named {shared[0]!r}")
    return {name if uses[name] == 1 else str(source): source for name, source in found.values()}


def _table_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith((".", "~$")))
    if files := [file for file in visible if file.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]:
        return files
    raise InputError(f"{path}: this folder has no {', '.join(_SUFFIXES)} file")


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _table(name: str, source: Any, target: str | None) -> Table:
    if isinstance(source, Table):
        return source if source.name == name else replace(source, name=name)
    if isinstance(source, tuple):
        inputs, labels = source
        labels = labels if isinstance(labels, pd.Series) else pd.Series(np.ravel(labels), name="class")
        return Table(name, _pandas(inputs).reset_index(drop=True), labels.reset_index(drop=True))
    frame = (read_table(source) if _is_path(source) else _pandas(source)).reset_index(drop=True)
    column = frame.columns[-1] if target is None else target
    if column not in frame.columns:
        raise InputError(f"{name}: {unknown_name('column', column, map(str, frame.columns))}")
    return Table(name, frame.drop(columns=column), frame[column])


def _pandas(table: Any) -> pd.DataFrame:
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else pd.DataFrame(table)
