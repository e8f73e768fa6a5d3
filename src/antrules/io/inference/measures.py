"""A column of text as numbers, dates or truth values."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from antrules.data.notation import dates, numerals
from antrules.data.notation.words import MISSING_MARKS, NO_VALUE, CellError
from antrules.errors import option
from antrules.io.inference.cells import RawTable, Text

_TRUTH = {"true": True, "false": False}
_LOOSE_TRUTH = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False, "yes": True, "no": False}
_KEY_NAME = re.compile(r"(?i:(?:\b|_)(?:id|key|no|nr|ref)|zip|code|plz|phone|isbn|sku|fips)$|[a-z]I[dD]$")
_PROBE = 200
_FIRST_CELLS = 32


class Measures:
    """The distinct values of a column that could be measurements: those that are not words for a blank."""

    def __init__(self, name: str, text: Text, blanks: frozenset[str] = NO_VALUE) -> None:
        self.name = name
        self.text = text
        self.blanks = blanks

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return ~self.text.among(self.blanks)

    @cached_property
    def values(self) -> list[str]:
        return list(compress(self.text.values, self.present.tolist()))

    @cached_property
    def spelt(self) -> list[str]:
        """The values, without those that a workbook held as numbers."""
        return list(compress(self.values, (~self.text.distinct.is_exact[self.present]).tolist()))

    @property
    def positions(self) -> NDArray[np.intp]:
        """Each row's position in `values`, or -1."""
        return np.where(self.present, self.present.cumsum() - 1, -1).take(self.text.distinct.codes)

    @property
    def has_key_name(self) -> bool:
        return bool(_KEY_NAME.search(self.name))

    def guess_kind(self) -> str:
        """Number, date, boolean, category, or padded: numbers with leading zeros, which are most often codes."""
        spread = self.text.values[:: max(1, len(self.text.values) // _PROBE)]
        probe = [value for value in spread if value not in self.blanks] or self.values[:_PROBE]
        if not probe:
            return "number" if self.text.among(MISSING_MARKS | (self.blanks - NO_VALUE)).all() else "category"
        if len(self.text.values) < _PROBE and all(value.lower() in _TRUTH for value in probe):
            return "boolean"
        if 2 * sum(map(numerals.is_number, probe)) > len(probe):
            return "padded" if any(map(numerals.CODE.fullmatch, self.values)) else "number"
        return "date" if 2 * sum(map(dates.is_date, probe)) > len(probe) else "category"

    def accepts(self, failed: NDArray[np.bool_], expected: str, is_required: bool) -> bool:
        """Whether every value converted. A few slips among many measurements are an error, not a set of categories."""
        if not failed.any():
            return True
        value = self.values[int(failed.argmax())]
        counts = self.text.counts[self.present]
        remedy = f"correct it, or give it with {option('missing')} if it means a blank"
        if is_required:
            raise CellError(value, f"is not {expected}; {remedy}")
        if (~failed).sum() >= 8 and counts[failed].sum() <= max(1, counts.sum() // 10) and not self._are_keys(failed):
            raise CellError(
                value,
                f"is not {expected}, unlike most of the column; {remedy}, or name the column with "
                f"{option('categorical')} or --ignore",
            )
        return False

    def numbers(self, read: Callable[[list[str]], NDArray[np.float64]]) -> NDArray[np.float64]:
        """A number for each value, with `read` for those that were spelt out."""
        is_exact = self.text.distinct.is_exact[self.present]
        numbers = np.empty(len(self.values))
        numbers[is_exact] = list(map(float, compress(self.values, is_exact.tolist())))
        numbers[~is_exact] = read(self.spelt)
        return numbers

    def spread_numbers(self, numbers: NDArray[np.float64]) -> NDArray[Any]:
        is_long = len(numbers) and 2**53 <= np.abs(numbers).max() < 2**63
        if is_long and self.present.all() and all(value.removeprefix("-").isdecimal() for value in self.values):
            return np.array(list(map(int, self.values)), np.int64).take(self.text.distinct.codes)
        return whole_if_possible(np.append(numbers, np.nan).take(self.positions))

    def truth_values(self) -> Any:
        truths = [_LOOSE_TRUTH.get(value.lower()) for value in self.values]
        self.accepts(np.array([truth is None for truth in truths]), "true or false", is_required=True)
        array = pd.array(truths, dtype="boolean").take(self.positions, allow_fill=True)
        return array if array.isna().any() else array.to_numpy(bool)

    def bare_numbers(self) -> tuple[NDArray[np.float64], str | None] | None:
        """Each row's number and the decimal mark shown, in one pass. None unless the column is beyond all doubt."""
        first = [cell for cell in self.text.array.slice(0, _FIRST_CELLS).to_pylist() if cell]
        bare = [cell for cell in first if cell not in self.blanks]
        mark = "," if "," in "".join(bare) else "."
        if self.text.typed is not None or not bare or numerals.plain_numbers(bare, mark) is None:
            return None
        array = self.text.array
        is_shown = any(mark in cell and not numerals.TWO_WAY.fullmatch(cell) for cell in bare)
        if (mark == "," or not is_shown) and _has_points(array):
            return None
        if mark == ",":
            array = pc.replace_substring(array, ",", ".") if is_shown else None
        numbers = None if array is None else self._cast(array, has_blanks=len(bare) < len(first))
        if numbers is None or (np.abs(numbers) >= 2**53).any():
            return None
        if not is_shown and pc.any(pc.and_(pc.starts_with(array, "0"), pa.array(numbers != 0))).as_py():
            return None  # a code such as 0373
        return numbers, mark if is_shown else None

    def _cast(self, array: pa.ChunkedArray, has_blanks: bool) -> NDArray[np.float64] | None:
        if has_blanks:
            array = pc.if_else(pc.is_in(array, pa.array(self.blanks)), None, array)
        try:
            return np.array(array.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None if has_blanks else self._cast(array, has_blanks=True)

    def _are_keys(self, failed: NDArray[np.bool_]) -> bool:
        """Whether these are keys or postcodes, a few of which have letters."""
        digits = list(compress(self.values, (~failed).tolist()))
        if not all(map(str.isdecimal, digits)):
            return False
        have_one_length = len(set(map(len, digits))) == 1 and len(digits[0]) >= 5
        have_digits = all(re.search("[0-9]", value) for value in compress(self.values, failed.tolist()))
        return self.has_key_name or (have_one_length and have_digits)


def columns_like(table: RawTable, test: Callable[[str], bool]) -> list[list[str]]:
    """The spelt values of every text column whose first values all pass the test."""
    return [
        Measures(name, text).spelt
        for name, text in table.texts.items()
        if all(cell in NO_VALUE or test(cell) for cell in text.cells(0, _PROBE))
    ]


def whole_if_possible(numbers: NDArray[Any]) -> NDArray[Any]:
    """Integers where nothing is lost, so that 12 and 12.0 give the same column."""
    if numbers.dtype.kind == "i":
        return numbers
    for part in (numbers[:100], numbers):
        if not ((np.abs(part) < 2**53) & (part == np.floor(part))).all():
            return numbers
    return numbers.astype(np.int64, copy=False)


def _has_points(array: pa.ChunkedArray) -> bool:
    buffers = filter(None, (chunk.buffers()[2] for chunk in array.chunks))
    return any(b"." in buffer.to_pybytes() for buffer in buffers)
