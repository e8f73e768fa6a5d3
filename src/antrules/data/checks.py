"""What a table shows that its user should know: give-away columns and unseen categories."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.encoding import MISSING, encode
from antrules.data.frames import as_frame
from antrules.data.schema import Kind, Schema
from antrules.data.spellings import spelling_key
from antrules.errors import listing

_FEWEST_ROWS = 10
_MOST_ROWS = 50_000
# How far from perfect a give-away may be: of the changes of class expected by chance, and of the rarer side's rows.
_STRAY_CHANGES = 0.02
_STRAY_BLANKS = 0.1


def find_giveaways(dataset: Dataset) -> list[str]:
    """The columns that alone all but fix the class.

    Sorted by such a column, neighbouring rows hardly ever differ in class. Or it is blank for just one class.
    """
    rows = np.random.default_rng(0).permutation(dataset.n_rows)[:_MOST_ROWS]  # so that ties are in no order
    labels = dataset.labels[rows]
    chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    found = []
    for column in dataset.schema.columns:
        values = dataset.values[column.name][rows]
        if _blanks_give_away(np.isnan(values) if column.is_continuous else values == MISSING, labels):
            found.append(column.name)
            continue
        order = values.argsort(kind="stable")
        changes = np.diff(labels[order]) != 0
        boundaries = dataset.n_classes
        if not column.is_continuous:
            changes = changes[np.diff(values[order]) == 0]
            boundaries = 0
        expected = chance * len(changes)
        if 2 * len(changes) >= len(rows) and expected >= 4 * dataset.n_classes:
            found += [column.name] * bool(changes.sum() <= boundaries + _STRAY_CHANGES * expected)
    return found


def _blanks_give_away(is_blank: NDArray[np.bool_], labels: NDArray[np.int64]) -> bool:
    """Whether the blank cells, or the filled ones, are very nearly the rows of one class."""
    totals = np.bincount(labels)
    blanks = np.bincount(labels[is_blank], minlength=len(totals))
    mismatches = (totals - blanks) + (blanks.sum() - blanks)
    mismatches = np.minimum(mismatches, len(labels) - mismatches)
    smaller_side = np.minimum(totals, len(labels) - totals)
    return bool(((smaller_side >= _FEWEST_ROWS) & (mismatches <= _STRAY_BLANKS * smaller_side)).any())


class UnseenCategories:
    """Counts the values that training never showed, over any number of batches of rows."""

    _EXAMPLES = 100

    def __init__(self, schema: Schema, names: Iterable[str]) -> None:
        listed = [schema[name] for name in names if schema[name].categories]  # a column of shapes lists none
        self._columns = [column for column in listed if column.kind in (Kind.CATEGORY, Kind.ORDERED)]
        self._examples: dict[str, dict[str, None]] = {column.name: {} for column in self._columns}
        self.n_rows: Counter[str] = Counter()

    def count(self, table: Any) -> "UnseenCategories":
        frame = as_frame(table)
        for column in self._columns:
            series = frame.series(frame.names.index(column.name))
            if (unseen := encode(column, series) == len(column.categories)).any():
                self.n_rows[column.name] += int(unseen.sum())
                if len(self._examples[column.name]) < self._EXAMPLES:
                    self._examples[column.name] |= dict.fromkeys(map(str, series[unseen].unique()[: self._EXAMPLES]))
        return self

    def notices(self) -> Iterator[str]:
        for column in self._columns:
            if self.n_rows[column.name]:
                examples = list(self._examples[column.name])  # an engine only counts
                such_as = f", such as {listing(examples[:5])}" if examples else ""
                known = {spelling_key(category): category for category in column.categories}
                near = [(value, known[key]) for value in examples if (key := spelling_key(value)) in known]
                hint = " Text compares exactly: {!r} is not {!r}.".format(*near[0]) if near else ""
                yield (
                    f"{self.n_rows[column.name]} row(s) have a value of {column.name!r} that was rare or unseen in "
                    f"training{such_as}. It matches only '!=' and 'not in'.{hint}"
                )
