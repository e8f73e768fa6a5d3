"""From a card of bins and real numbers to lines that a person can read and add up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from antrules.data.cuts import round_number
from antrules.kernels.arrays import Floats
from antrules.model.conditions import Condition, Conjunction
from antrules.model.outcomes.points.base import PointsRule, Slope
from antrules.search.engine.binning import Binned
from antrules.search.engine.scores.pool import Card
from antrules.search.engine.scores.terms import NO_BIN, Ramp, Space, Term, Test
from antrules.search.engine.table import MISSING_BIN

_STEP_SHARE = 0.08  # of a column's range: a slope that is shorter reads as a huge effect, and is not
_FEW_BLANKS = 0.002  # so small a share of the rows says nothing about which side a blank belongs on
# The largest line is worth one of these: the first at which rounding loses under this share of the card's gain.
_LARGEST_POINTS = (10, 12, 15, 11, 13, 14, 16, 18, 20, 25, 30)
_ROUNDING_SHARE = 0.0015
# With several classes, a line's points for one of them are dropped if they gain under this share of the line's own.
_SPARSE_SHARE = 0.02


def with_plain_steps(space: Space, card: Card) -> Card:
    """The same card, with a step in place of each slope that is so short that it is one."""
    terms = list(card.terms)
    for position, term in enumerate(terms):
        if (ramp := term.ramp) is not None and _is_step(space, ramp):
            first = (ramp.first + ramp.last + 1) // 2
            terms[position] = Term(term.tests).joined(Test(ramp.column, first, space.tops[ramp.column]))
    return card._replace(terms=terms)


def _is_step(space: Space, ramp: Ramp) -> bool:
    spans = space.spans[ramp.column]
    usual_range = spans[-1, 0] - spans[1, 1]  # without the two tails
    is_short = ramp.last - ramp.first <= 2 and np.ptp(space.ends(ramp)) < _STEP_SHARE * usual_range
    return bool(is_short) or len(np.unique(spans[ramp.first : ramp.last + 1])) == 2


def facing_the_few(space: Space, card: Card, is_allowed: Callable[[Term], bool]) -> Card:
    """The same card, with each lone condition turned to name the smaller side, where blanks do not forbid that."""
    terms = list(card.terms)
    points = card.fit.points.copy()
    for position, term in enumerate(terms):
        if term.size > 1 or term.ramp is not None:
            continue
        turned = Term((space.opposite(term.tests[0]),))
        rows = space.feature(term)
        is_plain = turned.tests[0].skipped == NO_BIN or space.tops[turned.tests[0].column] <= 3
        if (
            is_plain
            and 2 * np.count_nonzero(rows) > len(rows)
            and np.mean(rows == space.feature(turned)) <= _FEW_BLANKS
            and is_allowed(turned)
        ):
            terms[position] = turned
            points[:, 0] += points[:, position + 1]
            points[:, position + 1] *= -1
    return card._replace(terms=terms, fit=card.fit._replace(points=points))


def conditions_of(binned: Sequence[Binned], term: Term) -> Conjunction:
    conditions: list[Condition] = []
    for test in term.tests:
        accepted = np.zeros(len(binned[test.column].spans), np.bool_)
        accepted[test.first : test.last + 1] = True
        if test.skipped != NO_BIN:
            accepted[test.skipped] = False
        conditions += binned[test.column].conditions(accepted)
    return tuple(conditions)


def slope_of(binned: Sequence[Binned], ramp: Ramp) -> Slope:
    """Each end is the roundest number near its edge."""
    each = binned[ramp.column]
    middles = each.spans.mean(axis=1).tolist()
    low = each.spans[ramp.first, 0].item()
    high = each.spans[ramp.last, 1].item()
    least_reach = (high - low) / 50
    below = middles[ramp.first - 1] if ramp.first - 1 > MISSING_BIN else low - least_reach
    above = middles[ramp.last + 1] if ramp.last + 1 < len(middles) else high + least_reach
    # Beyond the training range a slope is untested, so the outer ends only move outwards a little.
    low = round_number(max(below, low - 3 * least_reach), min(middles[ramp.first], low + 3 * least_reach), low)
    high = round_number(max(middles[ramp.last], high - 3 * least_reach), min(above, high + 3 * least_reach), high)
    return Slope(each.column.name, low, high)


def without_repeats(rules: Sequence[PointsRule], products: Floats) -> tuple[list[PointsRule], Floats]:
    """Lines that rounding has made the same become one, with the sum of their points. `products` follows suit."""
    places: dict[object, list[int]] = {}
    for place, rule in enumerate(rules):
        places.setdefault((rule.conditions, rule.slope), []).append(place)
    merged = []
    for own in places.values():
        points = np.sum([rules[place].points for place in own], axis=0)
        merged.append(replace(rules[own[0]], points=tuple(points.tolist())))
    firsts = [own[0] for own in places.values()]
    return merged, products[:, firsts][:, :, firsts]


def whole_points(points: Floats, products: Floats) -> tuple[Floats, float]:
    """Small whole numbers in proportion to the lines' points, and what one of them is worth.

    `products` has, for each output, how firmly the rows hold the points, with the starting score already fitted.
    """
    if not points.any():
        return points, math.log(2) / 10

    def product(first: Floats, second: Floats) -> float:
        return float(np.einsum("oi,oij,oj->", first, products, second))

    gain = product(points, points)
    trials = []
    for largest in _LARGEST_POINTS:
        whole = np.rint(points * (largest / np.abs(points).max())) + 0.0
        worth = product(whole, points) / product(whole, whole)
        lost = gain - worth * product(whole, points)
        trials.append((max(lost / gain, _ROUNDING_SHARE), whole, worth))
    _, whole, worth = min(trials, key=lambda trial: trial[0])
    return whole, worth


def sparse_points(points: Floats, products: Floats) -> Floats:
    """For several classes: the points that each line gives to few of them. The others make up for those dropped."""
    points = points - np.median(points, axis=0)
    gains = np.square(points) * products.diagonal(axis1=1, axis2=2)
    is_kept = gains >= _SPARSE_SHARE * gains.sum(axis=0)
    sparse = np.zeros_like(points)
    for output, kept in enumerate(is_kept):
        own = products[output]
        sparse[output, kept] = np.linalg.solve(own[kept][:, kept], own[kept] @ points[output])
    return sparse


def in_reading_order(rules: Sequence[PointsRule], weights: Sequence[float]) -> list[PointsRule]:
    """Lines on one column stand together, by rising cut. Columns go by the sum of their lines' `weights`."""
    totals: dict[str, float] = {}
    for rule, weight in zip(rules, weights, strict=True):
        for name in _columns(rule):
            totals[name] = totals.get(name, 0.0) + weight
    ranks = {name: rank for rank, name in enumerate(sorted(totals, key=lambda name: -float(f"{totals[name]:.4g}")))}

    def place(rule: PointsRule) -> tuple[object, ...]:
        lead = min(_columns(rule), key=ranks.__getitem__)
        cuts = [test.cut for test in rule.conditions if test.column == lead and test.is_cut]
        cut = rule.slope.low if rule.slope and rule.slope.column == lead else min(cuts, default=math.inf)
        return ranks[lead], rule.size, cut, -rule.points[0]

    led = (
        replace(rule, conditions=tuple(sorted(rule.conditions, key=lambda test: ranks[test.column]))) for rule in rules
    )
    return sorted(led, key=place)


def _columns(rule: PointsRule) -> list[str]:
    return [*(test.column for test in rule.conditions), *rule.measured_columns]
