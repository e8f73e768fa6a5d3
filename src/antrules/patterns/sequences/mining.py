"""Mine sequential patterns."""

from collections.abc import Hashable, Iterable
from typing import Any, cast

import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.kernels.arrays import Ints
from antrules.kernels.threads import thread_count
from antrules.parameters import require_whole
from antrules.patterns.sequences.collecting import Collector, Piece, no_patterns
from antrules.patterns.sequences.constraints import Shape, Timing
from antrules.patterns.sequences.containment import outermost
from antrules.patterns.sequences.database import SequenceDatabase
from antrules.patterns.sequences.index import build_index, count_items
from antrules.patterns.sequences.search import CLOSED, FREQUENT, LEAVES, MAXIMAL, SUPPORT, Goal
from antrules.patterns.sequences.tables import as_database
from antrules.patterns.sequences.workers import Search
from antrules.patterns.settings import MAX_PATTERNS, Kind, require_kind, support_count

_KINDS = {"frequent": FREQUENT, "closed": CLOSED, "maximal": MAXIMAL}


def mine_sequences(
    data: SequenceDatabase | pd.DataFrame | Iterable[Iterable[Any]],
    min_support: float,
    kind: Kind = "frequent",
    *,
    min_length: int = 1,
    max_length: int | None = None,
    required: Iterable[Hashable] | Hashable = (),
    max_gap: int | None = None,
    min_interval: float | None = None,
    max_interval: float | None = None,
    max_span: float | None = None,
    max_patterns: int = MAX_PATTERNS,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Find the patterns that many sequences contain, in order but not necessarily side by side.

    Args:
        data: The result of `read_spmf` or `read_sequences`; a frame with columns `sequence`, `time` and `item`; or
            lists, whose elements are items or collections of simultaneous items.
        min_support: A whole number counts sequences. A float is a share of them.
        kind: "closed" leaves out a pattern if a longer one with the same support contains it, and "maximal" if any
            longer frequent one does.
        min_length: The fewest items in a pattern.
        max_length: The most items in a pattern.
        required: Items that every pattern must hold.
        max_gap: The most positions from one itemset to the next; 1 means adjacent.
        min_interval: The least time allowed from one itemset to the next. Dates count in seconds.
        max_interval: The most time allowed from one itemset to the next.
        max_span: The most time from the first itemset to the last; without timestamps, the most positions.
        max_patterns: Finding more is an error.
        n_jobs: Threads; -1 uses every core. The result does not depend on it.

    Returns:
        A frame with `pattern` (a tuple of itemsets, each a tuple), `length` and `support`, shortest first.

    >>> mine_sequences([["a", "b", "c"], ["a", "c"]], 2, "maximal")
            pattern  length  support
    0  ((a,), (c,))       2        2
    """
    require_kind(kind)
    require_whole("max_patterns", max_patterns, 1)
    shape = Shape(min_length, max_length, _as_items(required))
    timing = Timing(max_gap, min_interval, max_interval, max_span)
    n_threads = thread_count(n_jobs)
    database = as_database(data)
    minimum = support_count(min_support, len(database))
    return mine(database, minimum, _KINDS[kind], shape, timing, max_patterns, n_threads)


def mine(
    database: SequenceDatabase,
    minimum: int,
    kind: int,
    shape: Shape,
    timing: Timing,
    max_patterns: int,
    n_threads: int,
) -> pd.DataFrame:
    if not all(item in database.codes for item in shape.required):
        return no_patterns()
    required = np.array([database.codes[item] for item in shape.required], np.int64)
    for item in required:
        database = database.select(np.unique(database.sequence_of[database.event_of[database.items == item]]))
    supports, totals = count_items(database)
    kept = np.flatnonzero(supports >= minimum)
    index = build_index(database, kept, totals[kept], timing, n_threads)
    if not len(kept):
        return no_patterns()
    longest = int(np.diff(index.event_starts[index.sequence_starts]).max())
    max_length = min(int(shape.max_length or longest + 1), longest + 1)
    min_length = min(int(shape.min_length), longest + 1)
    goal = Goal(kind, minimum, min_length, max_length, np.searchsorted(kept, required), max_length > longest)
    labels = [database.labels[code] for code in kept.tolist()]

    def search(goal: Goal, collector: Collector) -> list[Piece | Ints]:
        return Search(index, goal, supports[kept], n_threads, collector.collect).run()

    if kind == MAXIMAL or (kind == CLOSED and not timing.is_free):
        collector = Collector(labels, max_patterns, "or set max_length", eager=False)
        wider = goal._replace(kind=LEAVES if kind == MAXIMAL else FREQUENT, prunes=goal.prunes and timing.is_free)
        try:
            bursts = cast(list[Ints], search(wider, collector))
        except InputError:  # too many candidates to compare; without timing, each can be tested alone instead
            if not timing.is_free:
                raise
        else:
            if not bursts:
                return no_patterns()
            nodes = np.concatenate(bursts)
            nodes[~outermost(nodes, len(kept), kind == CLOSED, n_threads), SUPPORT] = 0
            return collector.frame([nodes])
    advice = "set max_length, or mine closed patterns" if kind == FREQUENT else "or set max_length"
    collector = Collector(labels, max_patterns, advice, eager=True)
    return collector.frame(search(goal, collector))


def _as_items(required: Any) -> tuple[Hashable, ...]:
    if required is None:
        return ()
    return (required,) if isinstance(required, str) or not np.iterable(required) else tuple(required)
