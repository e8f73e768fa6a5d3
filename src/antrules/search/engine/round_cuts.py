"""Cuts that a committee can read: the roundest that the rows cannot tell from the one that a search found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from antrules.data.cuts import RoundCut, roundest_cut
from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats, Ints
from antrules.model.conditions import LOWER_BOUNDS, Condition, Conjunction, Operator
from antrules.model.matching import Matcher
from antrules.search.engine.binning import Binned

RowLosses = Callable[[Matcher, Ints], Floats]
"""A model's loss in nats on each of some rows. The matcher holds just those rows."""

# Nats that a rounder cut may lose. The usual test would allow 1.9, but a dozen such losses add up.
_TOLERANCE = 0.7


@dataclass(frozen=True)
class _Window:
    """The values from `low` to `high` of one column, within which a cut may move."""

    binned: Binned
    cut: float
    low: float
    high: float


def with_round_cuts(
    dataset: Dataset,
    binned: Sequence[Binned],
    conjunctions: Sequence[Conjunction],
    row_losses: RowLosses,
    least_gain: float = np.inf,
) -> list[Conjunction]:
    """Conditions that share a cut move together. It first goes to its best place, if that gains `least_gain` nats."""
    by_name = {each.column.name: each for each in binned}
    cuts = sorted({(test.column, test.cut) for tests in conjunctions for test in tests if test.is_cut})
    # Each cut is judged with the others where the search left them.
    chosen: dict[tuple[str, float], RoundCut] = {}
    for name, cut in cuts:
        low, high = by_name[name].around(cut)
        # Two cuts of one column each keep to their half of the way between them.
        halfways = [other / 2 + cut / 2 for other_name, other in cuts if other_name == name]
        values = dataset.values[name]
        low = max([low, *(min(mark, values[values <= cut].max()) for mark in halfways if mark < cut)])
        high = min([high, *(max(mark, values[values > cut].min()) for mark in halfways if mark > cut)])
        if found := _round_cut(dataset, _Window(by_name[name], cut, low, high), conjunctions, row_losses, least_gain):
            chosen[name, cut] = found

    def rounded(test: Condition) -> Condition:
        found = chosen.get((test.column, test.cut)) if test.is_cut else None
        return test if found is None else _bound(test, found)

    return [tuple(map(rounded, tests)) for tests in conjunctions]


def _round_cut(
    dataset: Dataset, window: _Window, conjunctions: Sequence[Conjunction], row_losses: RowLosses, least_gain: float
) -> RoundCut | None:
    column = window.binned.column
    values = dataset.values[column.name]
    rows = np.flatnonzero((window.low <= values) & (values <= window.high))
    distinct, places = np.unique(values[rows], return_inverse=True)
    present = int(distinct.searchsorted(window.cut, side="right")) - 1  # the gap after this value
    if not 0 <= present < len(distinct) - 1 or not np.isfinite(distinct).all():
        return None
    used = {test.column for tests in conjunctions for test in tests}
    own = {name: dataset.values[name][rows] for name in used}

    def losses_at(value: float) -> Floats:
        moved = Matcher(dataset.schema, own | {column.name: np.full(len(rows), value)}, len(rows))
        return row_losses(moved, rows)

    gains = np.bincount(places, losses_at(distinct[-1]) - losses_at(distinct[0])).cumsum()[:-1]
    anchor = int(gains.argmax()) if gains.max() - gains[present] > least_gain else present
    too_poor = np.flatnonzero(gains < gains[anchor] - _TOLERANCE)
    first = too_poor[too_poor < anchor].max(initial=-1) + 1
    last = too_poor[too_poor > anchor].min(initial=len(gains)) - 1
    is_whole = window.binned.is_whole and not (distinct % 1).any()
    middle = distinct[anchor] / 2 + distinct[anchor + 1] / 2
    return roundest_cut(column, float(distinct[first]), float(distinct[last + 1]), float(middle), is_whole)


def _bound(test: Condition, cut: RoundCut) -> Condition:
    if test.operator in LOWER_BOUNDS:
        return Condition(test.column, Operator.AT_LEAST if cut.lower.is_inclusive else Operator.ABOVE, cut.lower.value)
    return Condition(test.column, Operator.AT_MOST if cut.upper.is_inclusive else Operator.BELOW, cut.upper.value)
