"""From the grower's outline to the tree that is printed."""

from functools import cache

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Schema
from antrules.kernels.arrays import Floats, Ints, Records
from antrules.model.conditions import Condition, Operator
from antrules.model.rules import rounded
from antrules.model.trees.shape import Tree
from antrules.search.shared.cut_values import cut_value
from antrules.search.trees.state import NONE
from antrules.search.trees.table import Table


def decode_tree(schema: Schema, table: Table, outline: Records, counts: Floats, root: int = 0) -> Tree:
    columns, cuts, branches, first_children, n_children = (
        outline[field].tolist() for field in ("column", "cut", "branch", "first_child", "n_children")
    )
    weights = counts.sum(axis=1).tolist()

    @cache
    def category_test(position: int, code: int) -> Condition:
        column = schema.columns[position]
        if code == NONE:
            return Condition(column.name, Operator.IS_KNOWN)
        return Condition(column.name, Operator.EQUALS, column.categories[code])

    @cache
    def cut_tests(position: int, code: int) -> list[Condition]:
        column = schema.columns[position]
        start = table.first_value[position] + code
        value = cut_value(column, *table.values[start : start + 2].tolist())
        return [Condition(column.name, operator, value) for operator in (Operator.AT_MOST, Operator.ABOVE)]

    def branches_of(at: int) -> list[tuple[int, Condition]]:
        """Each child and its test. The last takes every other value: it is the heaviest, or else a new leaf."""
        children = list(range(first_children[at], first_children[at] + n_children[at]))
        column = schema.columns[columns[at]]
        if cuts[at] != NONE:
            return list(zip(children, cut_tests(columns[at], cuts[at]), strict=True))
        if len(children) < len(column.categories):
            children.append(NONE)
        else:
            children.append(children.pop(children.index(max(children[::-1], key=weights.__getitem__))))
        return [(child, category_test(columns[at], NONE if child == NONE else branches[child])) for child in children]

    depths = []
    tests = []
    leaves = []
    pending: list[tuple[int, int, Condition | None]] = [(0, root, None)]
    while pending:
        depth, at, test = pending.pop()
        depths.append(depth)
        tests.append(test)
        if at == NONE or columns[at] == NONE:
            leaves.append(at)
        else:
            pending += [(depth + 1, *branch) for branch in branches_of(at)[::-1]]
    leaf_counts = np.where(np.array(leaves)[:, None] == NONE, 0.0, counts[leaves])
    return Tree(tuple(depths), tuple(tests), _printable(leaf_counts))


def recounted(tree: Tree, dataset: Dataset, labels: Ints, weights: Floats, class_weights: Floats) -> Tree:
    """The tree with these weights of its training rows in the leaves, in place of those that it grew by."""
    counts = np.zeros_like(tree.counts)
    for leaf, rows, shares in tree.route(dataset.schema, dataset.values, dataset.n_rows, class_weights):
        arriving = weights[rows] if shares is None else weights[rows] * shares
        counts[leaf] = np.bincount(labels[rows], arriving, counts.shape[1])
    return Tree(tree.depths, tree.tests, _printable(counts))


def _printable(counts: Floats) -> Floats:
    is_fraction = counts != np.rint(counts)
    counts[is_fraction] = rounded(counts[is_fraction])
    return counts
