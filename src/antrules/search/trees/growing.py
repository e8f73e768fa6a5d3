"""The one tree grower. A chooser, for which `choose` is registered, says which column each node tests."""

from typing import Any

import numpy as np

from antrules.kernels.arrays import Floats, Indices, Records, record_type
from antrules.kernels.compiler import hook, inline, routine
from antrules.kernels.vectors import copy, fill, total
from antrules.search.trees.pruning import make_leaf, review
from antrules.search.trees.routing import arrange, count_classes, next_branch
from antrules.search.trees.scoring import lift_bans
from antrules.search.trees.state import EPSILON, NONE, Grower, n_branches, new_leaf

# A finished tree, breadth first, without its empty leaves.
OUTLINE = record_type(
    node=np.int32,
    column=np.int32,
    cut=np.int32,
    branch=np.int32,
    depth=np.int32,
    parent=np.int32,
    first_child=np.int32,
    n_children=np.int32,
)


@hook
def choose(chooser: Any, grower: Any, depth: int) -> int:
    """The column that the node at this depth tests, with its `cut` in `splits` filled in, or NONE for a leaf."""
    raise NotImplementedError


@inline
def clear(grower: Grower) -> None:
    grower.status[0].n_nodes = grower.status[0].n_children = 0


@routine
def plant(grower: Grower, labels: Indices, rows: Indices, tree: int) -> int:
    """Start a tree on these rows, and return its root. Trees with the same number must have the same labels."""
    copy(labels, grower.labels)
    copy(rows, grower.rows)
    copy(grower.table.weights, grower.weights)
    grower.status[0].first = grower.status[0].second = 0.0
    grower.frames[0].path = tree
    return new_leaf(grower, NONE)


@routine
def visit(chooser: Any, grower: Grower, root: int, n_rows: int, grows: bool, prunes: bool) -> None:
    """Take the first `n_rows` rows through the tree, depth first: growing it or recounting it, and pruning it."""
    top = grower.frames[0]
    top.node = root
    top.start = 0
    top.stop = n_rows
    top.grows = grows
    depth = np.int64(0)
    enters = True
    while depth >= 0 and not grower.status[0].is_full:
        frame = grower.frames[depth]
        if enters:
            count_classes(grower, depth)  # type: ignore[arg-type]
            if frame.grows:
                _try_split(chooser, grower, depth)  # type: ignore[arg-type]
            if grower.nodes[frame.node].column == NONE:
                make_leaf(grower, frame.node)
                depth -= 1
            else:
                arrange(grower, depth)  # type: ignore[arg-type]
            enters = False
        elif next_branch(grower, depth):  # type: ignore[arg-type]
            depth = depth + 1
            enters = True
        elif review(grower, depth, prunes):  # type: ignore[arg-type]
            frame.grows = False
            enters = True
        else:
            depth -= 1


@inline
def _try_split(chooser: Any, grower: Grower, depth: int) -> None:
    node = grower.nodes[grower.frames[depth].node]
    status = grower.status[0]
    if node.errors < EPSILON or node.weight < 2 * grower.settings.min_cases - EPSILON:
        return
    lift_bans(grower, depth)
    column = choose(chooser, grower, depth)
    if column == NONE:
        return
    stop = status.n_children + n_branches(grower, column)
    if stop > len(grower.children):
        status.is_full = True
        return
    node.column = column
    node.cut = grower.splits[column].cut
    node.branches = status.n_children
    fill(grower.children[status.n_children : stop], NONE)
    status.n_children = stop
    if node.cut == NONE:
        grower.banned_at[column] = depth


@routine
def write_outline(grower: Grower, root: int, outline: Records, counts: Floats, start: int) -> int:
    """Copy a tree into these arrays from `start` on, and return where it ends. Held-out rows are counted in."""
    outline[start].node = root
    outline[start].branch = NONE
    outline[start].depth = 0
    outline[start].parent = NONE
    at = start
    stop = start + 1
    settings = grower.settings
    while at < stop:
        entry = outline[at]
        node = grower.nodes[outline[at].node]
        entry.column = node.column
        entry.cut = node.cut
        entry.first_child = stop
        fill(counts[at], 0.0)
        for label in range(settings.n_classes + settings.held_out):
            counts[at, label - settings.n_classes * (label >= settings.n_classes)] += grower.counts[entry.node, label]
        for branch in range(0 if node.column == NONE else n_branches(grower, node.column)):
            child = grower.children[node.branches + branch]
            if child != NONE and total(grower.counts[child]) > 0:
                below = outline[stop]
                below.node = child
                below.branch = branch
                below.depth = entry.depth + 1
                below.parent = at
                stop += 1
        entry.n_children = stop - entry.first_child
        at += 1
    return stop
