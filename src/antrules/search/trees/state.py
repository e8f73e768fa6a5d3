"""What one thread needs in order to grow trees.

The rows of a node are a span of `rows`, which is rearranged in place. A row that lacks the tested value joins
each branch in turn, with its entry in `weights` scaled for the visit.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Indices, Records, private_zeros, record_type
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import fill
from antrules.search.trees.table import Table

NONE = -1
# Weights closer than this are equal.
EPSILON = 1e-6
# A search that runs out of room for nodes starts again with this many times as much.
ROOM_GROWTH = 4

NODE = record_type(
    column=np.int32,  # NONE in a leaf
    cut=np.int32,  # the highest code of the first branch, or NONE for a branch per category
    branches=np.int32,  # where its children start in `Grower.children`
    parent=np.int32,
    n_rows=np.int32,  # not counting those that lack the parent's value
    trial=np.int32,  # a leaf's place in `Grower.trials` while a branch is tried, else NONE
    shape=np.uint64,  # in a split, a key for it and those under it
    weight=np.float64,
    errors=np.float64,  # on the training rows, before pruning
    first=np.float64,  # two sums over its leaves, from which the measure follows
    second=np.float64,
)
FRAME = record_type(
    node=np.int64,
    path=np.uint64,  # a key for the branches that lead here
    start=np.int64,
    stop=np.int64,
    branch=np.int64,  # the one being visited
    cursor=np.int64,  # where the rows without a value now stand, just before that branch's own
    n_missing=np.int64,
    known=np.float64,
    share=np.float64,
    grows=np.bool_,
)
SPLIT = record_type(gain=np.float64, ratio=np.float64, below=np.int64, above=np.int64, cut=np.int64, is_valid=np.bool_)
VISIT = record_type(node=np.int64, weight=np.float64)
TRIAL = record_type(node=np.int64, first=np.float64, second=np.float64)
MEMO = record_type(key=np.uint64, first=np.float64, second=np.float64)
STATUS = record_type(
    n_nodes=np.int64,
    n_children=np.int64,
    is_full=np.bool_,
    first=np.float64,  # the sums over the whole tree, for the measures that need them
    second=np.float64,
    prior=np.float64,  # of the second class, in the training rows
    positives=np.float64,  # among the rows that judge the tree
    size=np.float64,
)

# C4.5's table of normal deviates, between which it interpolates.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class GrowerSettings(NamedTuple):
    n_classes: int
    min_cases: float
    confidence: float
    measure: int = 0
    held_out: int = 0  # what is added to the label of a held-out row: 0 if there are none, else `n_classes`
    by_ants: bool = False
    own_measure: int = 0  # the address of the compiled function, for `Measure.OWN`


class Grower(NamedTuple):
    table: Table
    settings: GrowerSettings
    deviate: float
    label_bits: int
    status: Records
    rows: Indices
    spare_rows: Indices
    labels: Indices
    weights: Floats
    nodes: Records
    counts: Floats
    children: Records
    frames: Records
    banned_at: Records  # for each column, the depth from which it is of no use
    splits: Records
    histogram: Floats  # by (code, label); all zeros between uses, as are the two bitsets that index it
    filled: Bits
    filled_words: Bits
    cell_keys: Records
    cell_weights: Floats
    class_sums: Floats
    branch_ends: Indices
    pending: Records
    reached: Records
    trials: Records
    trial_counts: Floats
    partial_counts: Floats
    memo: Records


def new_grower(table: Table, settings: GrowerSettings, room: int) -> Grower:
    """Scratch space for trees of `room` nodes in all. Most of it is never touched, and so costs no memory."""
    n_columns, n_rows = table.codes.shape
    label_bits = (settings.n_classes - 1).bit_length()
    width = settings.n_classes + settings.held_out
    n_keys = (int(table.n_values.max()) + 1) << label_bits
    most_branches = int(table.n_values[~table.is_sorted].max(initial=2))
    return Grower(
        table=table,
        settings=settings,
        deviate=float(np.interp(settings.confidence, _CONFIDENCES, _DEVIATES)),
        label_bits=label_bits,
        status=private_zeros((1,), STATUS),
        rows=np.empty(n_rows, np.uint32),
        spare_rows=np.empty(n_rows, np.uint32),
        labels=np.empty(n_rows, np.uint32),
        weights=np.empty(n_rows),
        nodes=np.empty(room, NODE),
        counts=np.empty((room, width)),
        children=np.empty(room * min(most_branches, 16) + most_branches, np.int32),
        frames=np.empty(n_rows + 2, FRAME),
        banned_at=private_zeros((n_columns,), np.int64),
        splits=private_zeros((n_columns,), SPLIT),
        histogram=private_zeros((n_keys,), np.float64),
        filled=private_zeros((n_keys // 64 + 1,), np.uint64),
        filled_words=private_zeros((n_keys // 4096 + 1,), np.uint64),
        cell_keys=np.empty(n_rows + 3, np.int64),
        cell_weights=np.empty(n_rows + 3),
        class_sums=private_zeros((3, settings.n_classes), np.float64),
        branch_ends=private_zeros((most_branches,), np.uint32),
        pending=np.empty(room, VISIT),
        reached=np.empty(room, VISIT),
        trials=np.empty(room, TRIAL),
        trial_counts=np.empty((room, width)),
        partial_counts=private_zeros((4, width), np.float64),
        memo=np.zeros(1 << min(20, (64 * n_rows).bit_length()) if settings.by_ants else 1, MEMO),
    )


def first_room(table: Table, n_trees: int = 1) -> int:
    """Enough nodes for most tables."""
    return n_trees * (2 * table.codes.shape[1] + 256)


@routine
def new_leaf(grower: Grower, parent: int) -> int:
    """An empty leaf, or NONE if there is no room."""
    status = grower.status[0]
    if status.n_nodes == len(grower.nodes):
        status.is_full = True
        return NONE
    leaf = grower.nodes[status.n_nodes]
    leaf.column = leaf.cut = leaf.trial = NONE
    leaf.parent = parent
    leaf.n_rows = 0
    leaf.weight = leaf.errors = leaf.first = leaf.second = 0.0
    fill(grower.counts[status.n_nodes], 0.0)
    status.n_nodes += 1
    return status.n_nodes - 1


@inline
def n_branches(grower: Grower, column: int) -> int:
    return 2 if grower.table.is_sorted[column] else grower.table.n_values[column]
