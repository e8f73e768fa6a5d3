"""What a table shows that its user should know: give-away columns and unseen categories."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.dataset import Dataset
from antrules.data.encoding import encode
from antrules.data.frames import as_frame
from antrules.data.schema import Kind, Schema
from antrules.data.spellings import spelling_key
from antrules.errors import listing

_MOST_ROWS = 50_000


def find_giveaways(dataset: Dataset) -> list[str]:
    """The columns that alone all but fix the class: sorted by one, neighbouring rows hardly ever differ in class."""
    rows = np.random.default_rng(0).permutation(dataset.n_rows)[:_MOST_ROWS]  # so that ties are in no order
    labels = dataset.labels[rows]
    chance = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    found = []
    for column in dataset.schema.columns:
        values = dataset.values[column.name][rows]
        order = values.argsort(kind="stable")
        changes, boundaries = np.diff(labels[order]) != 0, dataset.n_classes
        if not column.is_continuous:
            changes, boundaries = changes[np.diff(values[order]) == 0], 0
        expected = chance * len(changes)
        if 2 * len(changes) >= len(rows) and expected >= 4 * dataset.n_classes:
            found += [column.name] * bool(changes.sum() <= boundaries + 0.02 * expected)
    return found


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
            if examples := list(self._examples[column.name]):
                known = {spelling_key(category): category for category in column.categories}
                near = [(value, known[key]) for value in examples if (key := spelling_key(value)) in known]
                hint = " Text compares exactly: {!r} is not {!r}.".format(*near[0]) if near else ""
                yield (
                    f"{self.n_rows[column.name]} row(s) have a value of {column.name!r} that was unseen in training, "
                    f"such as {listing(examples[:5])}. It matches only '!=' and 'not in'.{hint}"
                )


def fingerprint(table: pd.DataFrame) -> str:
    """A SHA-256 of the names and values, which does not depend on how the file was saved."""
    digest = hashlib.sha256(repr(list(map(str, table.columns))).encode())
    digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().astype("<u8").tobytes())
    return digest.hexdigest()
