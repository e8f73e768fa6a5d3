"""Sending rows down a tree: a whole span at a time, or one row to all the leaves that it reaches."""

import numpy as np

from antrules.kernels.arrays import Indices
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import copy, fill
from antrules.search.trees.memo import mix
from antrules.search.trees.state import NONE, Grower, n_branches, new_leaf


@routine
def count_classes(grower: Grower, depth: int) -> None:
    frame = grower.frames[depth]
    counts = grower.counts[frame.node]
    labels = grower.labels
    weights = grower.weights
    fill(counts, 0.0)
    rows = grower.rows[frame.start : frame.stop]
    partial = grower.partial_counts
    if len(rows) < 8 * len(counts):
        for row in rows:
            counts[labels[row]] += weights[row]
    else:
        for position in range(len(rows)):  # four sums for each class, so that no addition waits for the last
            partial[np.uint64(position & 3), labels[rows[position]]] += weights[rows[position]]
        for label in range(len(counts)):
            for part in range(4):
                counts[label] += partial[part, label]
                partial[part, label] = 0.0
    weight = largest = 0.0
    for label in range(grower.settings.n_classes):
        weight = weight + counts[label]
        largest = max(largest, counts[label])
    grower.nodes[frame.node].weight = weight
    grower.nodes[frame.node].errors = weight - largest


@routine
def arrange(grower: Grower, depth: int) -> None:
    """Put the rows without a value first, and the others in order of branch. Each branch with rows gets a child."""
    frame = grower.frames[depth]
    node = grower.nodes[frame.node]
    rows = grower.rows[frame.start : frame.stop]
    codes = grower.table.codes[node.column]
    width = n_branches(grower, node.column)
    ends = grower.branch_ends
    frame.branch = NONE
    frame.cursor = frame.start
    frame.n_missing = 0
    if grower.table.has_missing[node.column]:
        missing = grower.table.n_values[node.column]
        frame.n_missing = _move_forward(grower, rows, codes, missing, missing)
        rows = rows[frame.n_missing :]
        frame.known = _training_weight(grower, rows) if frame.n_missing else 0.0
    if width == 2:
        ends[0] = _move_forward(grower, rows, codes, 0, max(node.cut, 0))
        ends[1] = len(rows)
    else:
        _sort_by_category(rows, codes, ends[:width], grower.spare_rows)
    start = 0
    for branch in range(width):
        slot = node.branches + branch
        stop = np.int64(ends[branch])
        if stop == start:
            grower.children[slot] = NONE
        elif grower.children[slot] == NONE:
            grower.children[slot] = new_leaf(grower, frame.node)
        if grower.children[slot] != NONE:
            child = grower.nodes[grower.children[slot]]
            child.parent = frame.node
            child.n_rows = stop - start
        start = stop  # type: ignore[assignment]


@routine
def next_branch(grower: Grower, depth: int) -> bool:
    """Leave the branch that was being visited, and set up the frame of the next, if there is one."""
    frame = grower.frames[depth]
    below = grower.frames[depth + 1]
    node = grower.nodes[frame.node]
    if frame.branch != NONE:
        _leave_branch(grower, depth)
    for branch in range(frame.branch + 1, n_branches(grower, node.column)):
        child = grower.children[node.branches + branch]
        if child == NONE:
            continue
        own_start = frame.cursor + frame.n_missing
        frame.branch = branch
        below.node = child
        below.grows = frame.grows
        below.path = mix(mix(frame.path, node.column, node.cut), branch, 0)
        below.start = own_start
        below.stop = own_start + grower.nodes[child].n_rows
        if frame.n_missing:
            frame.share = _training_weight(grower, grower.rows[own_start : below.stop]) / frame.known
            if frame.share > 0:
                below.start = frame.cursor
                for row in grower.rows[frame.cursor : own_start]:
                    grower.weights[row] *= frame.share
        return True
    return False


@inline
def reach(grower: Grower, top: int, row: int, weight: float) -> int:
    """List in `reached` the leaves under `top` that the row ends in, and return how many there are."""
    nodes = grower.nodes
    pending = grower.pending
    reached = grower.reached
    pending[0].node = top
    pending[0].weight = weight
    n_pending = 1
    n_reached = 0
    while n_pending > 0:
        n_pending -= 1
        at = _descend(grower, pending[n_pending].node, row)
        share = pending[n_pending].weight
        node = nodes[np.uint64(at)]
        if node.column == NONE:
            reached[n_reached].node = at
            reached[n_reached].weight = share
            n_reached += 1
            continue
        for branch in range(n_branches(grower, node.column)):
            child = grower.children[node.branches + branch]
            if child != NONE and nodes[child].weight > 0:
                pending[n_pending].node = child
                pending[n_pending].weight = share * nodes[child].weight / node.weight
                n_pending += 1
    return n_reached


@inline
def _descend(grower: Grower, at: int, row: int) -> int:
    """Follow the row to a leaf, or to a split whose value it lacks. A category that is new to a split gets a leaf."""
    nodes = grower.nodes
    children = grower.children
    codes = grower.table.codes
    missing = grower.table.n_values
    while nodes[np.uint64(at)].column != NONE:
        node = nodes[np.uint64(at)]
        code = np.int64(codes[np.uint32(node.column), row])
        if code == missing[np.uint32(node.column)]:
            break
        slot = np.uint64(node.branches + (code if node.cut == NONE else np.int64(code > node.cut)))
        if children[slot] == NONE:
            children[slot] = new_leaf(grower, at)
            if children[slot] == NONE:
                break
        at = children[slot]
    return at


@inline
def _leave_branch(grower: Grower, depth: int) -> None:
    frame = grower.frames[depth]
    stop = grower.frames[depth + 1].stop
    if frame.n_missing:
        column = grower.nodes[frame.node].column
        rows = grower.rows[frame.cursor : stop]
        n_known = _move_forward(grower, rows, grower.table.codes[column], 0, grower.table.n_values[column] - 1)
        if frame.share > 0:
            for row in rows[n_known:]:
                grower.weights[row] /= frame.share
    frame.cursor = stop - frame.n_missing


@routine
def _training_weight(grower: Grower, rows: Indices) -> float:
    weight = 0.0
    for row in rows:
        weight += grower.weights[row] if grower.labels[row] < grower.settings.n_classes else 0.0
    return weight


@inline
def _move_forward(grower: Grower, rows: Indices, codes: Indices, lowest: int, highest: int) -> int:
    """Bring the rows whose codes are in this range to the front, and count them. The loop has no branch."""
    n_moved = 0
    spare = grower.spare_rows
    for position in range(len(rows)):
        row = rows[position]
        rows[np.uint64(n_moved)] = spare[np.uint64(position - n_moved)] = row
        n_moved += np.uint64(np.int64(codes[row]) - lowest) <= np.uint64(highest - lowest)  # type: ignore[assignment]
    copy(spare[: len(rows) - n_moved], rows[n_moved:])
    return n_moved


@inline
def _sort_by_category(rows: Indices, codes: Indices, ends: Indices, spare: Indices) -> None:
    fill(ends, 0)
    copy(rows, spare)
    for row in rows:
        ends[codes[row]] += 1
    start = 0
    for code in range(len(ends)):
        ends[code], start = start, start + np.int64(ends[code])  # type: ignore[assignment]
    for row in spare[: len(rows)]:
        rows[ends[codes[row]]] = row
        ends[codes[row]] += 1
