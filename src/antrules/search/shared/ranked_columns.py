"""A column as every search first needs it: sorted, and numbered by rank. Each packs that into its own arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.encoding import MISSING, Values
from antrules.data.schema import Column, Kind
from antrules.kernels.arrays import Floats, Indices, Ints


class RankedColumn:
    """Encoded values, either numbers or the codes of `n_categories`. Each view is computed when first asked for."""

    def __init__(self, values: Values, n_categories: int = 0) -> None:
        self._values = values
        self._n_categories = n_categories
        self._has_codes = values.dtype.kind == "i"

    @cached_property
    def numbers(self) -> Floats:
        """Each row's number or code, with NaN for a blank."""
        return np.where(self._values == MISSING, np.nan, self._values) if self._has_codes else self._values

    @cached_property
    def known_order(self) -> Ints:
        """The rows that are not blank, by rising value. Equal values come in any order."""
        known = np.flatnonzero(self.numbers == self.numbers)  # NumPy sorts much faster without NaN
        return known[np.argsort(self.numbers[known])]

    @property
    def order(self) -> Ints:
        """`known_order`, and then the blank rows."""
        return np.concatenate((self.known_order, np.flatnonzero(np.isnan(self.numbers))))

    @property
    def stable_order(self) -> Ints:
        """Like `order`, but equal values keep the order of their rows. That is slower for numbers."""
        keys = self._values.view(f"u{self._values.itemsize}") if self._has_codes else self._values
        return np.argsort(keys, kind="stable")  # as an unsigned number, MISSING is the largest

    @property
    def distinct(self) -> Floats:
        """The value of each rank. Every category has one, even if no row holds it."""
        return self._numbering[0]

    @property
    def ranks(self) -> Indices:
        """Each row's position in `distinct`. A blank's is `len(distinct)`."""
        return self._numbering[1]

    @cached_property
    def _numbering(self) -> tuple[Floats, Indices]:
        if self._has_codes:
            codes = self._values.astype(np.uint32)  # MISSING wraps round to the largest
            return np.arange(self._n_categories, dtype=np.float64), np.minimum(codes, np.uint32(self._n_categories))
        rising = self._values[self.known_order]
        is_new = np.ones(len(rising), np.bool_)
        np.not_equal(rising[1:], rising[:-1], out=is_new[1:])
        distinct = rising[is_new]
        ranks = np.full(len(self._values), len(distinct), np.uint32)
        ranks[self.known_order] = is_new.cumsum() - 1
        return distinct, ranks


def ranked_columns(dataset: Dataset, rows: Ints | slice = slice(None)) -> Iterator[RankedColumn]:
    """Each column in turn, on these rows in this order."""
    for column in dataset.schema.columns:
        yield RankedColumn(dataset.values[column.name][rows], len(column.categories))


def is_ordered(column: Column) -> bool:
    """Whether the column is tested by cuts, rather than by naming categories."""
    return column.is_continuous or column.kind is Kind.ORDERED
