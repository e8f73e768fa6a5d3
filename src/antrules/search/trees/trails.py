"""Pheromone on (edge, column) pairs, under MAX-MIN bounds. An edge is a branch of a given split at a given depth.

Only the edges of iteration-best trees are stored: one entry for all of an edge's columns, and one more for each
column that got a deposit. Entries evaporate when they are read, so an update costs only as much as its tree.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Records, record_type
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import scramble
from antrules.kernels.vectors import fill
from antrules.search.trees.state import NONE

_P_BEST = 0.05  # MAX-MIN's usual chance that a settled colony builds the best tree again
_DEPOSIT = 0.1  # the share of a tree's quality that it leaves on each of its edges
_MOST_ENTRIES = 1 << 22
_LONGEST_DECAY = 1 << 16

_ENTRY = record_type(edge=np.uint64, level=np.float64, column=np.int32, tree=np.int32, written=np.int32, next=np.int32)
_CLOCK = record_type(now=np.int64, n_entries=np.int64)


class Trails(NamedTuple):
    heads: Records  # the first entry in each bucket
    entries: Records
    clock: Records
    lowest: Floats  # for each tree
    highest: Floats
    decay: Floats  # the powers of the persistence
    persistence: float


def new_trails(n_trees: int, n_rows: int, iterations: int, persistence: float) -> Trails:
    return Trails(
        heads=np.full(1 << min(22, (16 * n_trees * n_rows).bit_length()), NONE, np.int32),
        entries=np.empty(min(_MOST_ENTRIES, 2 * n_trees * n_rows * iterations), _ENTRY),
        clock=np.zeros(1, _CLOCK),
        lowest=np.zeros(n_trees),
        highest=np.zeros(n_trees),
        decay=np.power(persistence, np.arange(min(iterations, _LONGEST_DECAY) + 1)).astype(np.float64),
        persistence=persistence,
    )


@inline
def edge_key(tree: int, depth: int, column: int, cut: int, branch: int) -> np.uint64:
    """The edge that leads to a node at this depth. The root's has NONE for its column, cut and branch."""
    key = scramble(np.uint64(tree << 32 | depth) + np.uint64(1))
    return scramble(scramble(key + np.uint64(np.int64(column))) + np.uint64((np.int64(cut) << 32) + branch))


@inline
def read_edge(trails: Trails, edge: np.uint64, out: Floats) -> None:
    """Each column's pheromone. An edge that is not stored has the same for all."""
    shared = _find(trails, edge, NONE)
    fill(out, 1.0 if shared == NONE else _level(trails, trails.entries[shared]))
    at = NONE if shared == NONE else np.int64(trails.heads[_bucket(trails, edge)])
    while at != shared:  # an edge's own columns were added after its shared entry, so they stand before it
        entry = trails.entries[at]
        if entry.edge == edge:
            out[entry.column] = _level(trails, entry)
        at = entry.next


@routine
def settle(trails: Trails) -> None:
    """Bring every entry up to date. This must come before the bounds change."""
    for entry in trails.entries[: trails.clock[0].n_entries]:
        entry.level = _level(trails, entry)
        entry.written = trails.clock[0].now


@routine
def bounds(quality: float, n_columns: int, n_nodes: int, persistence: float) -> tuple[float, float]:
    highest = quality * _DEPOSIT / (1 - persistence)
    chance = math.pow(_P_BEST, 1 / n_columns)
    choices = n_columns * n_nodes / 2 - 1
    return min(highest, highest * (1 - chance) / (choices * chance)) if choices > 0 else highest, highest


@routine
def deposit(trails: Trails, tree: int, edge: np.uint64, column: int, quality: float) -> None:
    """Add to a pair after this iteration's evaporation. Once the table is full, new pairs are not remembered."""
    clock = trails.clock[0]
    own = _find(trails, edge, column)
    if own == NONE:
        if clock.n_entries + 2 > len(trails.entries):
            return
        shared = _find(trails, edge, NONE)
        if shared == NONE:
            shared = _add(trails, tree, edge, NONE, trails.highest[tree])
        own = _add(trails, tree, edge, column, _level(trails, trails.entries[shared]))
    entry = trails.entries[own]
    level = entry.level if entry.written > clock.now else _level(trails, entry) * trails.persistence
    entry.level = min(max(level + quality * _DEPOSIT, trails.lowest[tree]), trails.highest[tree])
    entry.written = clock.now + 1


@inline
def evaporate(trails: Trails) -> None:
    trails.clock[0].now += 1


@inline
def forget(trails: Trails) -> None:
    fill(trails.heads, NONE)
    trails.clock[0].n_entries = 0


@inline
def _level(trails: Trails, entry: Any) -> float:
    age = min(trails.clock[0].now - entry.written, len(trails.decay) - 1)
    return max(entry.level * trails.decay[age], trails.lowest[entry.tree]) if age > 0 else entry.level


@inline
def _bucket(trails: Trails, edge: np.uint64) -> np.uint64:
    return edge & np.uint64(len(trails.heads) - 1)


@routine
def _find(trails: Trails, edge: np.uint64, column: int) -> int:
    at = trails.heads[_bucket(trails, edge)]
    while at != NONE and not (trails.entries[at].edge == edge and trails.entries[at].column == column):
        at = trails.entries[at].next
    return at


@routine
def _add(trails: Trails, tree: int, edge: np.uint64, column: int, level: float) -> int:
    clock = trails.clock[0]
    bucket = _bucket(trails, edge)
    entry = trails.entries[clock.n_entries]
    entry.edge = edge
    entry.tree = tree
    entry.column = column
    entry.level = level
    entry.written = clock.now
    entry.next = trails.heads[bucket]
    trails.heads[bucket] = clock.n_entries
    clock.n_entries += 1
    return clock.n_entries - 1
