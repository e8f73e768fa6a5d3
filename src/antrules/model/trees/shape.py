"""The shape of one tree, and where it sends rows.

A row takes the branch whose test holds. The last branch also takes any category that the others do not. A row that
lacks the value takes every branch, each for its share of the training weight.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from antrules.data.encoding import MISSING, Values
from antrules.data.schema import Column, Kind, Schema
from antrules.model.answers import LabelledRows
from antrules.model.conditions import BOUNDS, Condition, Conjunction, Operator
from antrules.model.rules import rounded
from antrules.model.storage import records
from antrules.model.text.phrases import condition_text, quote

OTHERWISE = "otherwise"


class NodeRecord(Struct):
    depth: int
    test: records.ConditionRecord | None = field(default=None, name="if")
    counts: tuple[float, ...] = ()


class Arrival(NamedTuple):
    """Rows that end in a leaf. Without `shares`, all of each row does."""

    leaf: int
    rows: NDArray[np.intp]
    shares: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in the order in which they are printed, the root first.

    Attributes:
        tests: What leads to each node; None for the root. `is not missing` marks a branch that is only "otherwise".
        counts: For each leaf and class, the weight of the training rows.
    """

    depths: tuple[int, ...]
    tests: tuple[Condition | None, ...]
    counts: NDArray[np.float64]

    @cached_property
    def parents(self) -> list[int]:
        """The root is its own parent."""
        parents = []
        latest = {-1: 0}
        for node, depth in enumerate(self.depths):
            parents.append(latest[depth - 1])
            latest[depth] = node
        return parents

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.depths]
        for node, parent in enumerate(self.parents[1:], 1):
            children[parent].append(node)
        return children

    @cached_property
    def leaves(self) -> dict[int, int]:
        """The position of each leaf among the leaves, by node."""
        return {node: at for at, node in enumerate(node for node, below in enumerate(self.children) if not below)}

    @cached_property
    def node_counts(self) -> NDArray[np.float64]:
        counts = np.zeros((len(self.depths), self.counts.shape[1]))
        counts[list(self.leaves)] = self.counts
        for node in range(len(counts) - 1, 0, -1):
            counts[self.parents[node]] += counts[node]
        return counts

    @cached_property
    def evidence(self) -> NDArray[np.float64]:
        """The counts that each leaf predicts from: if it has none, those of the nearest split above it that has."""
        if self.counts.any(axis=1).all():
            return self.counts
        counts = self.node_counts.copy()
        for node in np.flatnonzero(~counts.any(axis=1)):
            counts[node] = counts[self.parents[node]]
        return counts[list(self.leaves)]

    @property
    def has_empty_split(self) -> bool:
        return not self.node_counts[self.parents].any(axis=1).all()

    def test(self, node: int) -> Condition:
        test = self.tests[node]
        assert test is not None
        return test

    def shares(self, class_weights: NDArray[np.float64]) -> list[float]:
        """Each node's share of its parent's weight. A split without any shares evenly."""
        weights = (self.node_counts * class_weights).sum(axis=1)
        above = weights[self.parents]
        even = np.array([1 / max(1, len(self.children[parent])) for parent in self.parents])
        return np.divide(weights, above, out=even, where=above > 0).tolist()

    def path(self, node: int) -> list[int]:
        """The nodes from just under the root down to this one."""
        nodes = []
        while node:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def is_otherwise(self, schema: Schema, node: int) -> bool:
        is_last = self.children[self.parents[node]][-1] == node
        return is_last and schema[self.test(node).column].kind in (Kind.CATEGORY, Kind.ORDERED)

    def branch_text(self, schema: Schema, node: int) -> str:
        test = self.test(node)
        if test.operator is Operator.IS_KNOWN:
            return f"{quote(test.column)} {OTHERWISE}"
        return condition_text(schema[test.column], test) + f" or {OTHERWISE}" * self.is_otherwise(schema, node)

    def condition(self, schema: Schema, node: int) -> Condition:
        """Exactly the values that lead to the node."""
        test = self.test(node)
        if not self.is_otherwise(schema, node):
            return test
        column = schema[test.column]
        branches = self._branch_by_code(column, self.children[self.parents[node]])
        taken = tuple(category for category, branch in zip(column.categories, branches, strict=False) if branch != node)
        if len(taken) == 1:
            return Condition(column.name, Operator.DIFFERS, taken[0])
        return Condition(column.name, Operator.NOT_IN, taken)

    def conjunctions(self, schema: Schema) -> list[Conjunction]:
        """Each leaf's path. Of two bounds on the same side of a column, the deeper is the tighter."""
        paths: list[dict[Any, Condition]] = [{}]
        for node, parent in enumerate(self.parents[1:], 1):
            test = self.condition(schema, node)
            paths.append(paths[parent] | {(test.column, test.operator) if test.operator in BOUNDS else test: test})
        return [_in_reading_order(list(paths[node].values())) for node in self.leaves]

    def route(
        self, schema: Schema, values: Mapping[str, Values], n_rows: int, class_weights: NDArray[np.float64]
    ) -> Iterator[Arrival]:
        node_shares: list[float] = []
        pending: list[tuple[int, NDArray[np.intp], NDArray[np.float64] | None]] = [(0, np.arange(n_rows), None)]
        while pending:
            node, rows, shares = pending.pop()
            if not (children := self.children[node]):
                yield Arrival(self.leaves[node], rows, shares)
                continue
            column = schema[self.test(children[0]).column]
            is_blank, takers = self._split(column, children, values[column.name].take(rows))
            has_blanks = is_blank.any()
            if has_blanks:
                node_shares = node_shares or self.shares(class_weights)
                shares = np.ones(len(rows)) if shares is None else shares
            for child, takes in zip(children[::-1], takers, strict=True):
                blends = has_blanks and node_shares[child] > 0
                if len(taken := (takes | is_blank if blends else takes).nonzero()[0]):
                    parts = None if shares is None else shares.take(taken)
                    if blends and parts is not None:
                        parts[is_blank.take(taken)] *= node_shares[child]
                    pending.append((child, rows.take(taken), parts))

    def counted(self, schema: Schema, table: LabelledRows, class_weights: NDArray[np.float64]) -> Self:
        """The same branches, with these rows in the leaves. At each split, blanks divide as the other rows do."""
        counts = np.zeros_like(self.counts)
        pending = [(0, np.arange(len(table.classes)), table.weights)]
        while pending:
            node, rows, weights = pending.pop()
            classes = table.classes[rows]
            if not (children := self.children[node]):
                counts[self.leaves[node]] = rounded(np.bincount(classes, weights, counts.shape[1]))
                continue
            column = schema[self.test(children[0]).column]
            is_blank, each_taker = self._split(column, children, table.values[column.name].take(rows))
            takers = list(each_taker)
            known = np.array(takers) @ (weights * class_weights[classes])
            shares = known / known.sum() if known.any() else np.full(len(children), 1 / len(children))
            for child, takes, share in zip(children[::-1], takers, shares, strict=True):
                taken = takes | is_blank if share else takes
                pending.append((child, rows[taken], np.where(is_blank, weights * share, weights)[taken]))
        return replace(self, counts=counts)

    def faults(self, schema: Schema) -> Iterator[tuple[int, str]]:
        """What keeps this from being a tree, and at which node."""
        for node, counts in zip(self.leaves, self.counts.tolist(), strict=True):
            if not all(count == 0 or 1e-200 < count < 1e200 for count in counts):
                yield node, "a leaf has a count that is negative, huge or tiny"
        for children in filter(None, self.children):
            if not _is_split(schema, [self.test(child) for child in children]):
                name = self.test(children[0]).column
                yield (
                    children[0],
                    f"the branches on {name!r} do not form a split: use <= and > one cut, or = values",
                )
        if not self.counts.any():
            yield 0, "the tree has no rows"

    def to_records(self) -> list[dict[str, Any]]:
        nodes: list[dict[str, Any]] = [{"depth": depth} for depth in self.depths]
        for node in range(1, len(nodes)):
            nodes[node]["if"] = records.condition_record(self.test(node))
        for node, counts in zip(self.leaves, self.counts.tolist(), strict=True):
            nodes[node]["counts"] = counts
        return nodes

    @classmethod
    def from_records(cls, nodes: Sequence[NodeRecord], schema: Schema, n_classes: int) -> Self:
        depths = tuple(node.depth for node in nodes)
        if depths[:1] != (0,) or not all(0 < depth <= above + 1 for above, depth in pairwise(depths)):
            raise ValueError("the depths do not describe a tree")
        tests = [node.test.condition(schema) for node in nodes[1:] if node.test]
        if len(tests) < len(nodes) - 1:
            raise ValueError("a branch needs a test")
        for test in tests:
            test.check(schema[test.column])
        counts = [node.counts for node, below in zip(nodes, (*depths[1:], 0), strict=True) if below <= node.depth]
        if any(len(row) != n_classes for row in counts):
            raise ValueError("a leaf needs a count for each class")
        tree = cls(depths, (None, *tests), np.array(counts))
        for _, fault in tree.faults(schema):
            raise ValueError(fault)
        return tree

    def _split(
        self, column: Column, children: list[int], values: Values
    ) -> tuple[NDArray[np.bool_], Iterator[NDArray[np.bool_]]]:
        """Which values are missing, and which of the others each child takes, from the last child back."""
        if column.is_continuous:
            return np.isnan(values), (self.test(child).holds(column, values) for child in children[::-1])
        branches = self._branch_by_code(column, children).take(values)
        return values == MISSING, (branches == child for child in children[::-1])

    def _branch_by_code(self, column: Column, children: list[int]) -> NDArray[np.intp]:
        branches = np.full(len(column.categories) + 2, children[-1])
        for child in children[:-1]:
            test = self.test(child)
            code = column.codes[test.categories[0]]
            branches[0 if test.operator is Operator.AT_MOST else code : code + 1] = child
        branches[MISSING] = 0
        return branches


def _in_reading_order(tests: list[Condition]) -> Conjunction:
    """A column's tests stand together, the lower bound first."""
    places = {name: place for place, name in enumerate(dict.fromkeys(test.column for test in tests))}
    return tuple(sorted(tests, key=lambda test: (places[test.column], test.operator is Operator.AT_MOST)))


def _is_split(schema: Schema, tests: list[Condition]) -> bool:
    column = schema[tests[0].column]
    operators = [test.operator for test in tests]
    if operators == [Operator.AT_MOST, Operator.ABOVE]:
        is_sound = tests[0].value == tests[1].value
    else:
        is_listed = set(operators[:-1]) == {Operator.EQUALS} and operators[-1] in (Operator.EQUALS, Operator.IS_KNOWN)
        is_sound = is_listed and not column.is_continuous and len(set(tests)) == len(tests)
    return is_sound and all(test.column == column.name for test in tests)
