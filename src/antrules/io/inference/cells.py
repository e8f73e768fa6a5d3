"""A table before it is typed. Each distinct spelling in a column of text is looked at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize
from antrules.data.notation.words import tidy


class Distinct(NamedTuple):
    """Row i holds `written[codes[i]]`. `is_exact` marks the entries that a workbook held as numbers."""

    codes: NDArray[np.integer[Any]]
    written: list[str]
    is_exact: NDArray[np.bool_]


@dataclass(frozen=True)
class Text:
    """A column of text, in which null is an empty cell. `typed` has the same cells as a workbook held them."""

    array: pa.ChunkedArray
    typed: NDArray[Any] | None = None

    @classmethod
    def of(cls, cells: Sequence[str] | NDArray[Any], typed: NDArray[Any] | None = None) -> Self:
        return cls(pa.chunked_array([pa.array(cells, pa.string())]), typed)

    @classmethod
    def of_series(cls, series: pd.Series) -> Self:
        codes, distinct = factorize(series)
        return cls.of(np.array([*map(category_text, distinct), ""], dtype=object).take(codes))

    @cached_property
    def distinct(self) -> Distinct:
        encoded = self.array.dictionary_encode("encode").combine_chunks()
        codes = encoded.indices.to_numpy()
        written = encoded.dictionary.fill_null("").to_numpy(zero_copy_only=False)
        if self.typed is None:
            return Distinct(codes, written.tolist(), np.zeros(len(written), bool))
        # The number 1.234 has no doubt about its decimal mark, unlike the same characters typed as text.
        codes, pairs = pd.factorize(2 * codes + np.array([type(cell) is float for cell in self.typed], int))
        return Distinct(codes, written[pairs // 2].tolist(), pairs % 2 == 1)

    @cached_property
    def values(self) -> list[str]:
        """The distinct cells, tidied. Two of them may now be equal."""
        written = self.distinct.written
        return list(map(str.strip if "".join(written).isascii() else tidy, written))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.distinct.codes, minlength=len(self.values))

    def among(self, values: Collection[str]) -> NDArray[np.bool_]:
        """Which distinct values are among those given."""
        return np.fromiter(map(values.__contains__, self.values), bool, len(self.values))

    def first_row(self, value: str) -> int:
        return int(self.among({value})[self.distinct.codes].argmax())

    def cells(self, start: int, stop: int) -> list[str]:
        return [tidy(cell) if cell else "" for cell in self.array.slice(start, stop - start).to_pylist()]

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, array=self.array.take(rows), typed=None if self.typed is None else self.typed[rows])


Cells = Text | pd.Series


@dataclass(frozen=True)
class RawTable:
    """Columns as a format's reader leaves them: text, or a series where the file declares the type.

    Attributes:
        number: Where a row is in the file, counted in `unit`.
        delimiter: The character between the cells, in a text file of several columns.
        ragged: The rows that have too few or too many cells, with how many they have.
        labels: For a column of codes, what a statistics package calls each.
        originals: Columns exactly as the file has them, where a series would lose something.
        attrs: What goes into the frame's `attrs`.
    """

    columns: dict[str, Cells]
    n_rows: int
    number: Callable[[int], int] = (1).__add__
    unit: str = "row"
    delimiter: str | None = None
    ragged: Mapping[int, int] = field(default_factory=dict)
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    originals: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    attrs: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def texts(self) -> dict[str, Text]:
        return {name: cells for name, cells in self.columns.items() if isinstance(cells, Text)}

    def place(self, row: int) -> str:
        return f"{self.unit} {self.number(row)}"

    def keep(self, kept: NDArray[np.bool_]) -> Self:
        """Some rows of a table of text."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        columns: dict[str, Cells] = {name: text.take(rows) for name, text in self.texts.items()}
        return replace(self, columns=columns, n_rows=len(rows), number=lambda row: self.number(int(rows[row])))

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=(*self.notices, *notices))
