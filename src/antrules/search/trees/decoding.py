"""From the grower's outline to the tree that is printed."""

import math
from functools import cache

import numpy as np

from antrules.data.encoding import from_microseconds
from antrules.data.schema import Kind, Schema
from antrules.kernels.arrays import Floats, Records
from antrules.model.conditions import Condition, Operator, Value
from antrules.model.rules import rounded
from antrules.model.trees.shape import Tree
from antrules.search.shared.cut_values import cut_value
from antrules.search.trees.state import NONE
from antrules.search.trees.table import Table


def decode_tree(
    schema: Schema, table: Table, outline: Records, counts: Floats, root: int = 0, keeps_values: bool = False
) -> Tree:
    """With `keeps_values` a cut is a training value, as in C4.5; otherwise it is a short number between two."""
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

    def branches_of(at: int) -> list[tuple[int, Condition]]:
        """Each child and its test. The last takes every other value: it is the heaviest, or else a new leaf."""
        children = list(range(first_children[at], first_children[at] + n_children[at]))
        column = schema.columns[columns[at]]
        if cuts[at] != NONE:
            value = _cut(schema, table, columns[at], cuts[at], keeps_values)
            tests = (Condition(column.name, operator, value) for operator in (Operator.AT_MOST, Operator.ABOVE))
            return list(zip(children, tests, strict=True))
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
    is_fraction = leaf_counts != np.rint(leaf_counts)
    leaf_counts[is_fraction] = rounded(leaf_counts[is_fraction])
    return Tree(tuple(depths), tuple(tests), leaf_counts)


def _cut(schema: Schema, table: Table, position: int, code: int, keeps_value: bool) -> Value:
    column = schema.columns[position]
    start = table.first_value[position] + code
    below, above = table.values[start : start + 2].tolist()
    if not keeps_value or column.kind is Kind.ORDERED or math.isinf(below):
        return cut_value(column, below, above)
    return from_microseconds(int(below)) if column.kind is Kind.DATE else below
