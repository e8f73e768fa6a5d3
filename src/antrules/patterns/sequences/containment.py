"""Drops the patterns that lie within others, by walking each through the tree of them all."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.patterns.sequences.search import DEPTH, STEP, SUPPORT

_BATCH = 256


class _Tree(NamedTuple):
    """The root is the last node."""

    nodes: Ints
    parents: Ints
    children: Ints  # grouped by parent, in the order of their steps
    child_steps: Ints
    child_starts: Ints
    n_items: int


def outermost(nodes: Ints, n_items: int, equal_support: bool, n_threads: int) -> Flags:
    """Which patterns among the nodes lie within no other, or within none of equal support."""
    parents = np.empty(len(nodes), np.int64)
    _find_parents(nodes, np.full(nodes[:, DEPTH].max() + 1, len(nodes)), parents)
    children = np.argsort(parents, kind="stable")
    child_starts = np.searchsorted(parents[children], np.arange(len(nodes) + 2))
    tree = _Tree(nodes, parents, children, nodes[children, STEP], child_starts, n_items)
    marks = nodes[:, SUPPORT] == 0
    longest_first = np.flatnonzero(~marks)[np.argsort(-nodes[~marks, DEPTH], kind="stable")]
    own = threading.local()

    def mark(start: int) -> None:
        if not hasattr(own, "scratch"):
            own.scratch = np.full((4, len(nodes) + 1), -1)
        _mark_within(tree, longest_first[start : start + _BATCH], equal_support, own.scratch, marks)

    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(mark, range(0, len(longest_first), _BATCH)))
    return ~marks


@kernel
def _find_parents(nodes: Ints, latest: Ints, parents: Ints) -> None:
    for node in range(len(nodes)):
        parent = latest[nodes[node, DEPTH] - 1]
        sibling = latest[nodes[node, DEPTH]]
        if sibling < node and parents[sibling] == parent and nodes[sibling, STEP] == nodes[node, STEP]:
            parents[node] = -1  # each burst repeats the path to its first pattern
        else:
            parents[node] = parent
            latest[nodes[node, DEPTH]] = node


@kernel
def _mark_within(tree: _Tree, outers: Ints, equal_support: bool, scratch: Ints, marks: Flags) -> None:
    for outer in outers:
        if marks[outer]:  # whatever it contains, the pattern that contains it has marked
            continue
        for inner in scratch[0, 1 : _walk(tree, outer, scratch)]:
            if inner != outer and not (equal_support and tree.nodes[inner, SUPPORT] != tree.nodes[outer, SUPPORT]):
                marks[inner] = True


@routine
def _walk(tree: _Tree, outer: int, scratch: Ints) -> int:
    """List the root and the patterns within `outer` in the first row of `scratch`, and return how many."""
    reached = scratch[0]
    steps = scratch[1]
    in_itemset = scratch[2]
    reached_by = scratch[3]
    length = tree.nodes[outer, DEPTH]
    node = outer
    for depth in range(length - 1, -1, -1):
        steps[depth] = tree.nodes[node, STEP]
        node = tree.parents[node]
    reached[0] = node
    n_reached = 1
    n_before = 0
    n_in_itemset = 0
    for step in steps[:length]:
        item = step % tree.n_items
        if step < tree.n_items:
            n_before = n_reached
            n_in_itemset = 0
        for source in range(n_before + n_in_itemset):
            if source < n_before:
                child = _child(tree, reached[source], item)
            else:
                child = _child(tree, in_itemset[source - n_before], tree.n_items + item)
            if child >= 0:
                in_itemset[n_in_itemset] = child
                n_in_itemset += 1
                if reached_by[child] != outer:
                    reached_by[child] = outer
                    reached[n_reached] = child
                    n_reached += 1
    return n_reached


@inline
def _child(tree: _Tree, node: int, step: int) -> int:
    low = tree.child_starts[node]
    high = tree.child_starts[node + 1]
    while low < high:
        middle = (low + high) // 2
        if tree.child_steps[middle] == step:
            return tree.children[middle]
        low, high = (middle + 1, high) if tree.child_steps[middle] < step else (low, middle)
    return -1
