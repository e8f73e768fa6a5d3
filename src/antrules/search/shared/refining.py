"""Moving each cut of a finished list to its best place, on rows or values that its search did not see."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.compiler import kernel
from antrules.model.conditions import Condition, Conjunction, Operator
from antrules.model.matching import Matcher
from antrules.model.rules import Rule
from antrules.search.shared.cut_values import cut_value

# The lowest and highest values between which a condition's cut may move, or None if it must stay.
# The cut must lie at or above the first, and below the second.
Leeway = Callable[[Condition], tuple[float, float] | None]


class _Context(NamedTuple):
    """Where one rule stands."""

    matcher: Matcher
    matters: Flags  # the rows that reach it, and that it gets right or wrong unlike the rules below
    is_right: Flags

    def rows(self, conditions: Conjunction) -> Ints:
        """The rows that matter, among those that these conditions cover."""
        return (self.matters & self.matcher.covers(conditions) if conditions else self.matters).nonzero()[0]


def refine_cuts(dataset: Dataset, rules: Sequence[Rule], leeway: Leeway, least_gain: float) -> list[Rule]:
    """A cut moves within its leeway, if that gains more than `least_gain`."""

    def refined(conditions: Conjunction, context: _Context) -> Conjunction:
        for place, condition in enumerate(conditions):
            if condition.value is not None and (limits := leeway(condition)):
                before = conditions[:place]
                after = conditions[place + 1 :]
                rows = context.rows(before + after)
                moved = _best_cut(dataset, condition, limits, rows, context.is_right, least_gain)
                conditions = (*before, moved, *after)
        return conditions

    return _rewritten(dataset, rules, refined)


def drop_idle(dataset: Dataset, rules: Sequence[Rule]) -> list[Rule]:
    """Drop the conditions and rules that gain nothing. They made up for cuts that have since moved."""

    def needed(conditions: Conjunction, context: _Context) -> Conjunction:
        def gain(tests: Conjunction) -> float:
            return float(_gains(dataset, context.rows(tests), context.is_right).sum())

        best = gain(conditions)
        for condition in conditions:
            others = tuple(other for other in conditions if other != condition)
            if others and (without := gain(others)) >= best:
                conditions = others
                best = without
        return conditions if best > 0 else ()

    return _rewritten(dataset, rules, needed)


def _rewritten(
    dataset: Dataset, rules: Sequence[Rule], rewrite: Callable[[Conjunction, _Context], Conjunction]
) -> list[Rule]:
    """Rewrite each rule, from the last to the first. One that is left without conditions goes."""
    matcher = Matcher(dataset.schema, dataset.values, dataset.n_rows)
    deciding = matcher.first_match([rule.conditions for rule in rules]).astype(np.int16)
    is_right_below = dataset.labels == rules[-1].prediction
    rewritten = [rules[-1]]
    for position in range(len(rules) - 2, -1, -1):
        is_right = dataset.labels == rules[position].prediction
        differs = is_right ^ is_right_below
        if conditions := rewrite(
            rules[position].conditions, _Context(matcher, differs & (deciding >= position), is_right)
        ):
            rewritten.append(Rule(conditions, rules[position].prediction))
            is_right_below ^= differs & matcher.covers(conditions)
    return rewritten[::-1]


def _gains(dataset: Dataset, rows: Ints, is_right: Flags) -> Floats:
    return np.where(is_right[rows], 1.0, -1.0) * (1.0 if dataset.weights is None else dataset.weights[rows])


def _best_cut(
    dataset: Dataset, condition: Condition, limits: tuple[float, float], rows: Ints, is_right: Flags, least_gain: float
) -> Condition:
    values = dataset.values[condition.column][rows]
    is_inside = (limits[0] <= values) & (values <= limits[1])
    values = values[is_inside]
    gains = _gains(dataset, rows[is_inside], is_right)
    sign = 1.0 if condition.operator is Operator.AT_MOST else -1.0
    gain, below, above = _best_gap(values, values.argsort(), gains, sign, condition.cut, *limits)
    if gain <= least_gain:
        return condition
    return Condition(condition.column, condition.operator, cut_value(dataset.schema[condition.column], below, above))


@kernel
def _best_gap(
    values: Floats, order: Ints, gains: Floats, sign: float, cut: float, lowest: float, highest: float
) -> tuple[float, float, float]:
    """How much more than `cut` the best cut gains, and the values beside it. Rows below a cut gain `sign * gains`."""
    total = 0.0
    present = 0.0
    best = (-math.inf, lowest, highest)
    previous = lowest
    for position in range(len(order) + 1):
        value = values[order[position]] if position < len(order) else highest
        if previous < value and total > best[0]:
            best = total, previous, value
        if position < len(order):
            total += sign * gains[order[position]]
            present = total if value <= cut else present
        previous = value
    return best[0] - present, best[1], best[2]
