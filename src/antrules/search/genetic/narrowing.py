"""Fitting an evolved rule to its place in a list.

Sensitivity times specificity favours broad rules, and each is evolved against all the rows. Low in a list, or among
many classes, such a rule takes too many rows of other classes. Joining on a test from another rule shuts those out.
"""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.model.conditions import Condition
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import Call, Expression, Predicate, call, node_count
from antrules.search.genetic.decoding import negated
from antrules.search.genetic.settings import EvolutionSettings, FunctionSet

ROWS_AT_ONCE = 2048  # few enough that their tests, as floats, stay in the cache


class Narrower:
    """The single tests within some rules, and their opposites, as far as the function set allows."""

    def __init__(
        self, rules: Sequence[Predicate], evaluator: Evaluator, functions: FunctionSet, settings: EvolutionSettings
    ) -> None:
        self._evaluator = evaluator
        self._settings = settings
        tests = [test for rule in rules for test in _operands(rule, "and", "or", "not")]
        tests = list(dict.fromkeys(tests)) if "and" in functions.names else []
        if "not" in functions.names:
            tests += [negated(test, functions, evaluator.schema) for test in tests]
        self.tests = list(dict.fromkeys(tests))
        self._nodes = np.array([node_count(test, evaluator.schema) for test in self.tests], np.int64)
        self._depths = np.array([self._depth(test) for test in self.tests], np.int64)
        self._packed = np.zeros((evaluator.n_rows, -(-len(self.tests) // 8)), np.uint8)  # a bit for each row and test
        for start in range(0, len(self.tests), 8):
            fires = np.array([evaluator.fires(test) for test in self.tests[start : start + 8]])
            self._packed[:, start // 8] = np.packbits(fires, axis=0)[0]

    def sums(self, rows: Ints, amounts: Floats) -> Floats:
        """For each line of amounts, one for each of the rows, and each test: the sum over the rows that pass it."""
        sums = np.zeros((len(amounts), len(self.tests)))
        for start in range(0, len(rows), ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            sums += amounts[:, block] @ np.unpackbits(self._packed[rows[block]], axis=1, count=len(self.tests))
        return sums

    def fits(self, rule: Predicate) -> Flags:
        """Which tests can join the rule within `max_nodes` and `max_depth`."""
        nodes = node_count(rule, self._evaluator.schema) + 1 + self._nodes
        depths = 1 + np.maximum(self._depth(rule), self._depths)
        return (nodes <= self._settings.max_nodes) & (depths <= self._settings.max_depth)

    def joined(self, rule: Predicate, test: int) -> Predicate:
        """The rule AND the test, without any operand that the test has made idle, such as a looser bound."""
        whole = call("and", rule, self.tests[test])
        operands = list(_operands(whole, "and"))
        fires = [self._evaluator.fires(operand) for operand in operands]
        kept = list(range(len(operands)))
        n_fired = np.logical_and.reduce(fires).sum()
        for at in range(len(operands) - 1):
            if np.logical_and.reduce([fires[other] for other in kept if other != at]).sum() == n_fired:
                kept.remove(at)
        return cast(Predicate, _only(whole, [operands[at] for at in kept]))

    def _depth(self, part: Expression) -> int:
        if isinstance(part, Call):
            return 1 + max(map(self._depth, part.arguments))
        return 1 + (isinstance(part, Condition) and node_count(part, self._evaluator.schema) > 1)


def _operands(rule: Predicate, *connectives: str) -> Iterator[Predicate]:
    """What these connectives join, from left to right."""
    if not (isinstance(rule, Call) and rule.function.name in connectives):
        yield rule
        return
    for argument in rule.arguments:
        assert isinstance(argument, Predicate)
        yield from _operands(argument, *connectives)


def _only(rule: Expression, kept: list[Predicate]) -> Expression | None:
    """A nest of ANDs with only these operands. It keeps its shape, and so gets no deeper."""
    if not (isinstance(rule, Call) and rule.function.name == "and"):
        return rule if rule in kept else None
    sides = [side for argument in rule.arguments if (side := _only(argument, kept)) is not None]
    return call("and", *sides) if len(sides) > 1 else next(iter(sides), None)
