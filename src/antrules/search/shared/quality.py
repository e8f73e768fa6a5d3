"""Rule quality measures, from the weights of true and false positives and negatives."""

import math
from enum import IntEnum, auto

from antrules.kernels.compiler import inline, routine

# Scores closer than this are equal.
TOLERANCE = 1e-12

# C4.5's confidence level, and its normal deviate.
_CONFIDENCE = 0.25
_Z = 0.6925
# The parameters of the measures that have one, at MYRA's values.
_F_BETA_SQUARED = 0.25
_KLOSGEN_EXPONENT = 0.4323
_M_ROWS = 22.466
_COST_OF_MISS = 0.437
_COST_OF_ERROR = 0.563
_RELATIVE_COST_OF_MISS = 0.342
_RELATIVE_COST_OF_ERROR = 0.658


class Quality(IntEnum):
    SENS_SPEC = 0
    CONFIDENCE_COVERAGE = auto()
    ACCURACY = auto()
    JACCARD = auto()
    F_MEASURE = auto()
    KLOSGEN = auto()
    M_ESTIMATE = auto()
    COST = auto()
    RELATIVE_COST = auto()
    PESSIMISTIC = auto()
    LAPLACE = auto()
    CONFIDENCE = auto()
    KAPPA = auto()
    CERTAINTY = auto()
    COLLECTIVE_STRENGTH = auto()
    PRECISION_RECALL = auto()


@inline
def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator != 0 else 0.0


@routine
def rule_quality(measure: int, tp: float, fp: float, fn: float, tn: float, n_classes: int) -> float:
    covered = tp + fp
    positives = tp + fn
    negatives = fp + tn
    size = tp + fp + fn + tn
    if measure == Quality.SENS_SPEC:
        return ratio(tp * tn, positives * negatives)
    precision = ratio(tp, covered)
    recall = ratio(tp, positives)
    prior = ratio(positives, size)
    if measure == Quality.CONFIDENCE_COVERAGE:
        return precision + ratio(tp, size)
    if measure == Quality.ACCURACY:
        return ratio(tp + tn, size)
    if measure == Quality.JACCARD:
        return ratio(tp, covered + fn)
    if measure == Quality.F_MEASURE:
        return ratio((1 + _F_BETA_SQUARED) * precision * recall, _F_BETA_SQUARED * precision + recall)
    if measure == Quality.KLOSGEN:
        return math.pow(ratio(covered, size), _KLOSGEN_EXPONENT) * (precision - prior)
    if measure == Quality.M_ESTIMATE:
        return (tp + _M_ROWS * prior) / (covered + _M_ROWS)
    if measure == Quality.COST:
        return _COST_OF_MISS * tp - _COST_OF_ERROR * fp
    if measure == Quality.RELATIVE_COST:
        return _RELATIVE_COST_OF_MISS * recall - _RELATIVE_COST_OF_ERROR * ratio(fp, negatives)
    if measure == Quality.PESSIMISTIC:
        return ratio(covered - pessimistic_errors(covered, fp), covered)
    if measure == Quality.LAPLACE:
        return (tp + 1) / (covered + n_classes)
    if measure == Quality.CONFIDENCE:
        return precision
    if measure == Quality.CERTAINTY:
        return ratio(precision - prior, 1 - prior)
    if measure == Quality.PRECISION_RECALL:
        return precision * recall
    accuracy = ratio(tp + tn, size)
    chance = ratio(covered * positives + (size - covered) * negatives, size * size)
    if measure == Quality.KAPPA:
        return ratio(accuracy - chance, 1 - chance)
    return math.inf if accuracy == 1 else ratio(accuracy * (1 - chance), chance * (1 - accuracy))


@routine
def pessimistic_errors(size: float, errors: float, confidence: float = _CONFIDENCE, z: float = _Z) -> float:
    """C4.5's upper bound on the errors among `size` rows. `z` is the normal deviate for `confidence`."""
    if size <= 0:
        return 0.0
    if errors >= 0.9999:
        return _error_bound(size, errors, z)
    with_none = size * (1 - math.pow(confidence, 1 / size))
    if errors < 1e-6:
        return errors + with_none
    return with_none + errors * (_error_bound(size, 1.0, z) - with_none)


@inline
def _error_bound(size: float, errors: float, z: float) -> float:
    corrected = errors + 0.5
    if corrected >= size:
        return errors + 0.67 * (size - errors)
    spread = z * math.sqrt(corrected * (1 - corrected / size) + z * z / 4)
    return size * (corrected + z * z / 2 + spread) / (size + z * z)
