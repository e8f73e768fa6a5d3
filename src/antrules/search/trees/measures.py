"""The quality of a tree, from 0 to 1. Every measure follows from two sums over the leaves.

All but the pessimistic one are for a tree that separates class 1 from class 0.
"""

import math
from enum import IntEnum, auto

from antrules.kernels.arrays import Floats
from antrules.kernels.compiler import inline, routine
from antrules.kernels.formulas import call_formula
from antrules.search.shared.quality import Quality, pessimistic_errors, ratio, rule_quality
from antrules.search.trees.state import Grower, GrowerSettings

_M = 10.0  # the rows of prior that the m-estimate adds
# Qualities are compared as whole numbers of ten-billionths, which must fit 64 bits.
_HIGHEST_OWN = 1e8


class Measure(IntEnum):
    PESSIMISTIC = 0
    QUADRATIC = auto()
    LOG_LOSS = auto()
    ACCURACY = auto()
    F1 = auto()
    SENS_SPEC = auto()
    JACCARD = auto()
    CERTAINTY = auto()
    M_ESTIMATE = auto()
    KLOSGEN = auto()
    OWN = auto()


@routine
def leaf_sums(grower: Grower, leaf: int, counts: Floats) -> tuple[float, float]:
    """What a leaf with these counts adds: (a loss, the errors), or else (true positives, false positives)."""
    settings = grower.settings
    if settings.measure == Measure.PESSIMISTIC:
        size = 0.0
        label = 0
        for other in range(settings.n_classes):
            size += counts[settings.held_out + other]
            label = other if counts[other] > counts[label] else label
        if settings.held_out:
            label = int(leaf_score(grower, leaf, counts, grower.status[0].prior) > 0.5)
        errors = size - counts[settings.held_out + label]
        return pessimistic_errors(size, errors, settings.confidence, grower.deviate), errors
    score = leaf_score(grower, leaf, counts, grower.status[0].prior)
    negatives = counts[settings.held_out]
    positives = counts[settings.held_out + 1]
    if settings.measure == Measure.QUADRATIC:
        return positives * (1 - score) ** 2 + negatives * score**2, 0.0
    if settings.measure == Measure.LOG_LOSS:
        return -positives * math.log(score) - negatives * math.log(1 - score), 0.0
    return (positives, negatives) if score > 0.5 else (0.0, 0.0)


@inline
def leaf_score(grower: Grower, leaf: int, counts: Floats, prior: float) -> float:
    """The smoothed share of class 1. A leaf that only held-out rows reach takes its parent's."""
    if counts[0] + counts[1] <= 0:
        counts = grower.counts[grower.nodes[leaf].parent]
    return (counts[1] + prior) / (counts[0] + counts[1] + 1)


@routine
def tree_quality(settings: GrowerSettings, first: float, second: float, positives: float, size: float) -> float:
    measure = settings.measure
    if measure == Measure.PESSIMISTIC or measure == Measure.QUADRATIC:
        return max(0.0, 1 - first / size)
    if measure == Measure.LOG_LOSS:
        return math.exp(-first / size)
    claimed = first + second
    prior = positives / size
    if measure == Measure.F1:
        return ratio(2 * first, claimed + positives)
    if measure == Measure.M_ESTIMATE:
        return (first + _M * prior) / (claimed + _M)
    if measure == Measure.KLOSGEN:
        return (1 + math.sqrt(max(claimed, 0.0) / size) * (ratio(first, claimed) - prior)) / 2
    misses = positives - first
    rejections = size - positives - second
    if measure == Measure.OWN:
        # The sums are kept by adding and subtracting, and rounding must not hand the function a negative count.
        own = call_formula(
            settings.own_measure, max(first, 0.0), max(second, 0.0), max(misses, 0.0), max(rejections, 0.0), 0.0
        )
        return min(own, _HIGHEST_OWN) if own > 0 else 0.0
    return max(0.0, rule_quality(_as_rule(measure), first, second, misses, rejections, 2))


@inline
def _as_rule(measure: int) -> int:
    if measure == Measure.ACCURACY:
        return Quality.ACCURACY.value
    if measure == Measure.SENS_SPEC:
        return Quality.SENS_SPEC.value
    return Quality.JACCARD.value if measure == Measure.JACCARD else Quality.CERTAINTY.value
