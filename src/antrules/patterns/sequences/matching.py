"""Which sequences contain given patterns."""

from collections.abc import Sequence

import numpy as np

from antrules.kernels.arrays import Flags, Ints
from antrules.kernels.compiler import kernel
from antrules.patterns.constants import signed
from antrules.patterns.sequences.constraints import Timing
from antrules.patterns.sequences.database import Pattern, SequenceDatabase
from antrules.patterns.sequences.index import Index, build_index, count_items
from antrules.patterns.sequences.projection import Tally, deliver, event_of, new_tally, seed


class Matcher:
    """Tests patterns made of the items in `patterns` against one database."""

    def __init__(self, database: SequenceDatabase, patterns: Sequence[Pattern], timing: Timing) -> None:
        used = {item for pattern in patterns for itemset in pattern for item in itemset}
        kept = np.array(sorted(database.codes[item] for item in used & database.codes.keys()), np.int64)
        self.items = {database.labels[code]: item for item, code in enumerate(kept)}
        self.index = build_index(database, kept, count_items(database)[1][kept], timing, n_threads=0)
        self.tally = new_tally(len(kept))
        self.occurrences = np.empty(2 * self.index.n_tokens + 4, np.int64)

    def holders(self, pattern: Pattern) -> Flags:
        """For each sequence, whether it contains the pattern."""
        found = np.zeros(len(self.index.sequence_starts) - 1, np.bool_)
        if all(item in self.items for itemset in pattern for item in itemset):
            steps = [
                item + (place > 0) * len(self.items)
                for itemset in pattern
                for place, item in enumerate(sorted(self.items[item] for item in itemset))
            ]
            _follow(self.index, self.tally, np.array(steps), self.occurrences, found)
        return found


@kernel
def _follow(index: Index, tally: Tally, steps: Ints, occurrences: Ints, found: Flags) -> None:
    first = signed(1)
    other = len(occurrences) // 2
    stop = seed(index, steps[0], occurrences, first)
    for step in steps[1:]:
        tally.cursors[step] = other
        deliver(index, tally, occurrences[first:stop], occurrences)
        first, other = other, first
        stop = tally.cursors[step]
        tally.cursors[step] = 0
    for occurrence in occurrences[first:stop]:
        found[index.sequence_of[event_of(index, occurrence)]] = True
