"""Which rule decides each row. Rows are packed eight to a byte, so a long list costs little more than its tests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.encoding import Values, encode_table
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Schema
from antrules.model.conditions import Condition, Conjunction


class Matcher:
    """Evaluates conjunctions on encoded columns, testing each distinct condition once."""

    def __init__(self, schema: Schema, values: Mapping[str, Values], n_rows: int) -> None:
        self._schema = schema
        self.values = values
        self.n_rows = n_rows
        self._tested: dict[Condition, NDArray[np.uint8]] = {}
        self._all_rows = np.full((n_rows + 7) // 8, 255, np.uint8)

    @classmethod
    def for_table(cls, schema: Schema, table: Any, names: Iterable[str]) -> Self:
        frame = as_frame(table)
        return cls(schema, encode_table(schema, frame, names), frame.n_rows)

    @classmethod
    def for_dataset(cls, dataset: Dataset) -> Self:
        return cls(dataset.schema, dataset.values, dataset.n_rows)

    def covers(self, conjunction: Conjunction) -> NDArray[np.bool_]:
        """The rows on which every condition holds."""
        return self._unpack(self._narrow(self._all_rows, conjunction)).view(np.bool_)

    def first_match(self, conjunctions: Sequence[Conjunction]) -> NDArray[np.intp]:
        """The position of the first conjunction that each row satisfies. The last must be empty."""
        undecided = self._all_rows
        digits = np.zeros(((len(conjunctions) - 1).bit_length(), len(undecided)), np.uint8)
        for position, conjunction in enumerate(conjunctions):
            decided = self._narrow(undecided, conjunction)
            undecided = undecided ^ decided
            for place in range(position.bit_length()):
                if position >> place & 1:
                    digits[place] |= decided
        positions = np.zeros(self.n_rows, np.min_scalar_type(len(conjunctions)))
        for digit in digits[::-1]:
            positions += positions
            positions += self._unpack(digit)
        return positions.astype(np.intp)

    def _narrow(self, rows: NDArray[np.uint8], conjunction: Conjunction) -> NDArray[np.uint8]:
        for condition in conjunction:
            if (tested := self._tested.get(condition)) is None:
                tested = self._tested[condition] = np.packbits(self._holds(condition))
            rows = rows & tested
        return rows

    def _holds(self, condition: Condition) -> NDArray[np.bool_]:
        return condition.holds(self._schema[condition.column], self.values[condition.column])

    def _unpack(self, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return np.unpackbits(rows, count=self.n_rows)


class KnownMatches(Matcher):
    """For rows that a database has already tested: `covered` has those that satisfy each conjunction."""

    def __init__(
        self,
        schema: Schema,
        values: Mapping[str, Values],
        n_rows: int,
        covered: Mapping[Conjunction, NDArray[np.bool_]],
    ) -> None:
        super().__init__(schema, values, n_rows)
        self._covered = {conjunction: np.packbits(rows) for conjunction, rows in covered.items()}

    def _narrow(self, rows: NDArray[np.uint8], conjunction: Conjunction) -> NDArray[np.uint8]:
        return rows & self._covered[conjunction] if conjunction else rows


@dataclass(frozen=True, kw_only=True)
class Matched(Frame):
    """Such rows as a table. It has no columns, and suits only the model whose rules were tested."""

    matcher: Matcher

    @classmethod
    def of(cls, matcher: Matcher) -> Self:
        return cls((), matcher.n_rows, ().__getitem__, matcher=matcher)


def group_rows(columns: Sequence[NDArray[Any]], n_rows: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group the rows that agree in all these columns of small integers: each row's group, and a row of each."""
    keys = np.zeros(n_rows, np.int64)
    n_keys = 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if n_keys * width >= 2**63:
            keys = pd.factorize(keys)[0].astype(np.int64)
            n_keys = n_rows
        keys *= width
        keys += column
        n_keys *= width
    groups, distinct = pd.factorize(keys)
    examples = np.zeros(len(distinct), np.intp)
    examples[groups] = np.arange(n_rows)
    return groups, examples
