"""Moving each cut to its best place among all the rows. The search saw only bins, and perhaps only a sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.model.conditions import Condition, Conjunction, Operator
from antrules.model.matching import Matcher
from antrules.model.rules import Rule
from antrules.search.cut_values import cut_value
from antrules.search.whole_list.binning import Binned


class _Context(NamedTuple):
    """Where one rule stands."""

    matcher: Matcher
    matters: Flags  # the rows that reach it, and that it gets right or wrong unlike the rules below
    is_right: Flags


def refine_cuts(dataset: Dataset, rules: Sequence[Rule], coarse: Mapping[str, Binned], least_gain: float) -> list[Rule]:
    """A cut in a `coarse` column may move across the two bins beside it, if that gains more than `least_gain`."""

    def refined(conditions: Conjunction, context: _Context) -> Conjunction:
        for place, condition in enumerate(conditions):
            if condition.column in coarse and condition.value is not None:
                before, after = conditions[:place], conditions[place + 1 :]
                rows = context.matters & context.matcher.covers(before + after)
                moved = _best_cut(dataset, condition, coarse[condition.column], rows, context.is_right, least_gain)
                conditions = (*before, moved, *after)
        return conditions

    return _rewritten(dataset, rules, refined)


def drop_idle(dataset: Dataset, rules: Sequence[Rule]) -> list[Rule]:
    """Drop the conditions and rules that gain nothing. They made up for cuts that have since moved."""

    def needed(conditions: Conjunction, context: _Context) -> Conjunction:
        def gain(tests: Conjunction) -> float:
            rows = np.flatnonzero(context.matters & context.matcher.covers(tests))
            return float(_gains(dataset, rows, context.is_right).sum())

        best = gain(conditions)
        for condition in conditions:
            others = tuple(other for other in conditions if other != condition)
            if others and (without := gain(others)) >= best:
                conditions, best = others, without
        return conditions if best > 0 else ()

    return _rewritten(dataset, rules, needed)


def _rewritten(
    dataset: Dataset, rules: Sequence[Rule], rewrite: Callable[[Conjunction, _Context], Conjunction]
) -> list[Rule]:
    """Rewrite each rule, from the last to the first. One that is left without conditions goes."""
    matcher = Matcher(dataset.schema, dataset.values, dataset.n_rows)
    deciding = matcher.first_match([rule.conditions for rule in rules]).astype(np.int16)
    is_right_below, rewritten = dataset.labels == rules[-1].prediction, [rules[-1]]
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
    dataset: Dataset, condition: Condition, binned: Binned, matters: Flags, is_right: Flags, least_gain: float
) -> Condition:
    above = int(np.searchsorted(binned.spans[1:, 0], condition.cut, side="right")) + 1
    values, rows = dataset.values[condition.column], np.flatnonzero(matters)
    lowest, highest = binned.spans[above - 1, 0], binned.spans[above, 1]
    candidates = values[rows]
    rows = rows[(lowest <= candidates) & (candidates <= highest)]
    distinct, ranks = np.unique(np.concatenate((values[rows], (lowest, highest))), return_inverse=True)
    gains = _gains(dataset, rows, is_right)
    sign = 1 if condition.operator is Operator.AT_MOST else -1
    totals = sign * np.cumsum(np.bincount(ranks[:-2], gains, len(distinct)))[:-1]
    best, present = int(totals.argmax()), int(np.searchsorted(distinct, condition.cut, side="right")) - 1
    if totals[best] - totals[present] <= least_gain:
        return condition
    return replace(condition, value=cut_value(binned.column, distinct[best].item(), distinct[best + 1].item()))
