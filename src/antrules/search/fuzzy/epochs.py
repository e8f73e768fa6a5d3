"""One pass over the rows: cover each with a rule of its class or commit a new one, and shrink the rival rules.

For each feature a rule has an *anchor*, inside a *core* of full membership, inside a *support* that is open at both
ends. NaN is a missing value, or an anchor that has not met a value yet.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Bytes, Floats, Ints
from antrules.kernels.bitsets import ALL, ONE, ZERO
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.references import by_reference

LOW = 0
HIGH = 1


class Shrink(IntEnum):
    BORDER = 0
    ANCHOR = 1
    RULE = 2


class Problem(NamedTuple):
    points: Floats  # rows x features
    labels: Ints
    weights: Floats
    extremes: Floats  # features x 2: what an unconstrained end stands for in a loss
    bins: Bytes  # rows x features; a missing value is in a bin past the others, which every rule reaches
    bin_ends: Floats  # features x bins x 2: the least and the greatest value in each bin
    n_bins: Ints
    exponent: float  # of a Yager norm, or 0 if any positive memberships give a positive activation
    shrink: int
    owners: Ints  # filled in: the rule that took each row in the latest epoch


class Boxes(NamedTuple):
    """The rules. `reach` spares a row from trying them all: for each feature and bin, the rules that may hold there."""

    anchors: Floats  # rules x features
    cores: Floats  # rules x features x 2
    supports: Floats
    labels: Ints
    counts: Floats
    reach: Bits  # features x bins x words
    candidates: Bits


@kernel
def run_rows(problem: Problem, boxes: Boxes, n_rules: int, start: int, stop: int) -> tuple[int, int]:
    """The new number of rules, and how many changes were made. There must be room for a rule for each row."""
    problem_at = by_reference(problem)
    boxes_at = by_reference(boxes)
    n_changes = 0
    if start == 0:
        _reset(problem_at, boxes_at, n_rules)
    for row in range(start, stop):
        owner, n_shrunk = _visit(problem_at, boxes_at, n_rules, row)
        n_changes += n_shrunk
        problem.owners[row] = owner if owner >= 0 else n_rules
        if owner >= 0:
            n_changes += _cover(problem_at, boxes_at, owner, row)
        else:
            _commit(problem_at, boxes_at, n_rules, row)
            n_rules += 1
            n_changes += 1
    return n_rules, n_changes


@inline
def _reset(problem: Problem, boxes: Boxes, n_rules: int) -> None:
    cores = boxes.cores
    supports = boxes.supports
    for rule in range(n_rules):
        boxes.counts[rule] = 0.0
        for feature in range(cores.shape[1]):
            for side in range(2):
                had_no_slope = cores[rule, feature, side] == supports[rule, feature, side]
                cores[rule, feature, side] = boxes.anchors[rule, feature]
                if had_no_slope:
                    _leave_bins(problem, boxes, rule, feature, side)


@inline
def _visit(problem: Problem, boxes: Boxes, n_rules: int, row: int) -> tuple[int, int]:
    """Shrink the row's rivals. Return the rule that should cover it, or -1, and how many were shrunk."""
    candidates = boxes.candidates[: (n_rules + 63) >> 6]
    point = problem.points[row]
    for word in range(len(candidates)):
        candidates[word] = ALL >> np.uint64(max(0, 64 * (word + 1) - n_rules))
    for feature in range(len(point)):
        reaching = boxes.reach[feature, problem.bins[row, feature]]
        for word in range(len(candidates)):
            candidates[word] &= reaching[word]
    owner = -1
    n_shrunk = 0
    for word in range(len(candidates)):
        rest = candidates[word]
        while rest != ZERO:
            rule = 64 * word + lowest_bit(rest)
            rest &= rest - ONE
            if boxes.labels[rule] != problem.labels[row]:
                n_shrunk += _shrink(problem, boxes, rule, point)
            elif (owner < 0 or boxes.counts[rule] > boxes.counts[owner]) and _is_active(problem, boxes, rule, point):
                owner = rule
    return owner, n_shrunk


@inline
def _is_active(problem: Problem, boxes: Boxes, rule: int, point: Floats) -> bool:
    cores = boxes.cores[rule]
    supports = boxes.supports[rule]
    shortfall = 0.0
    for feature in range(len(point)):
        value = point[feature]
        if value < cores[feature, LOW] or value > cores[feature, HIGH]:
            if value <= supports[feature, LOW] or value >= supports[feature, HIGH]:
                return False
            if problem.exponent:
                side = int(value > cores[feature, HIGH])
                lack = (value - cores[feature, side]) / (supports[feature, side] - cores[feature, side])
                shortfall += (
                    lack * lack if problem.exponent == 2 else lack if problem.exponent == 1 else math.sqrt(lack)
                )
    return shortfall < 1


@inline
def _cover(problem: Problem, boxes: Boxes, rule: int, row: int) -> int:
    """Widen the core, and return how many anchors took the row's value."""
    point = problem.points[row]
    cores = boxes.cores[rule]
    anchors = boxes.anchors[rule]
    n_adopted = 0
    boxes.counts[rule] += problem.weights[row]
    for feature in range(len(point)):
        value = point[feature]
        if math.isnan(anchors[feature]) and not math.isnan(value):
            anchors[feature] = cores[feature, LOW] = cores[feature, HIGH] = value
            n_adopted += 1
        cores[feature, LOW] = value if value < cores[feature, LOW] else cores[feature, LOW]
        cores[feature, HIGH] = value if value > cores[feature, HIGH] else cores[feature, HIGH]
    return n_adopted


@inline
def _commit(problem: Problem, boxes: Boxes, rule: int, row: int) -> None:
    point = problem.points[row]
    cores = boxes.cores[rule]
    supports = boxes.supports[rule]
    boxes.labels[rule] = problem.labels[row]
    boxes.counts[rule] = problem.weights[row]
    for feature in range(len(point)):
        boxes.anchors[rule, feature] = cores[feature, LOW] = cores[feature, HIGH] = point[feature]
        supports[feature, LOW] = -math.inf
        supports[feature, HIGH] = math.inf
    for other in range(rule):
        if boxes.labels[other] != boxes.labels[rule] and _supports(supports, boxes.anchors[other]):
            _shrink(problem, boxes, rule, boxes.anchors[other])


@inline
def _supports(supports: Floats, point: Floats) -> bool:
    for feature in range(len(point)):
        if point[feature] <= supports[feature, LOW] or point[feature] >= supports[feature, HIGH]:
            return False
    return True


@routine
def _shrink(problem: Problem, boxes: Boxes, rule: int, point: Floats) -> bool:
    """Shut the point out by moving the one end that loses least, and say whether that was needed and possible."""
    cores = boxes.cores[rule]
    supports = boxes.supports[rule]
    anchors = boxes.anchors[rule]
    if not _supports(supports, point):
        return False
    chosen = -1
    least = math.inf
    cuts_core = True
    for feature in range(len(point)):
        value = point[feature]
        if value < anchors[feature] or value > anchors[feature]:
            in_core = cores[feature, LOW] <= value <= cores[feature, HIGH]
            if cuts_core or not in_core:
                loss = _loss(problem, boxes, rule, feature, value, in_core)
                if loss < least or in_core != cuts_core:
                    chosen = feature
                    least = loss
                    cuts_core = in_core
    if chosen < 0:
        return False
    side = int(point[chosen] > anchors[chosen])
    supports[chosen, side] = point[chosen]
    if cuts_core:
        cores[chosen, side] = point[chosen]
    _leave_bins(problem, boxes, rule, chosen, side)
    return True


@inline
def _loss(problem: Problem, boxes: Boxes, rule: int, feature: int, value: float, in_core: bool) -> float:
    """The share of a stretch that is lost if its end moves from `start` to `value`."""
    anchor = boxes.anchors[rule, feature]
    core = boxes.cores[rule, feature]
    side = int(value > anchor)
    start = core[side] if in_core else _support_end(problem, boxes, rule, feature, side)
    if problem.shrink == Shrink.ANCHOR:
        stop = anchor
    elif in_core:
        stop = core[1 - side]
    else:
        stop = core[side] if problem.shrink == Shrink.BORDER else _support_end(problem, boxes, rule, feature, 1 - side)
    return (value - start) / (stop - start)


@inline
def _support_end(problem: Problem, boxes: Boxes, rule: int, feature: int, side: int) -> float:
    end = boxes.supports[rule, feature, side]
    return problem.extremes[feature, side] if math.isinf(end) else end


@routine
def _leave_bins(problem: Problem, boxes: Boxes, rule: int, feature: int, side: int) -> None:
    """Take the rule out of the bins beyond one end of its support. The end itself is inside if the core reaches it."""
    end = boxes.supports[rule, feature, side]
    n_bins = problem.n_bins[feature]
    is_open = end != boxes.cores[rule, feature, side]
    for step in range(n_bins):
        at = n_bins - 1 - step if side else step
        nearest = problem.bin_ends[feature, at, 1 - side]
        if not ((nearest > end if side else nearest < end) or (is_open and nearest == end)):
            break
        boxes.reach[feature, at, rule >> 6] &= ~(ONE << np.uint64(rule & 63))
