"""Class weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.errors import InputError, unknown_name
from antrules.model.rules import rounded
from antrules.parameters import require_number

# The grower needs exact sums, which floats give for weights in fixed point up to this total.
_LARGEST_TOTAL = 2.0**36


def resolve_class_weights(dataset: Dataset, class_weight: Any) -> tuple[float, ...] | None:
    """A weight for each class, from None, "balanced", or a mapping in which absent classes weigh 1."""
    if class_weight is None:
        return None
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = dataset.class_totals()
        return rounded(totals.mean() / totals)
    if not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be 'balanced' or map classes to weights, not {class_weight!r}")
    classes = dataset.target.classes
    # Labels also match as text, which is all that JSON keys and the command line can give.
    positions = {key: position for position, label in enumerate(classes) for key in (str(label), label)}
    weights = np.ones(len(classes))
    for label, weight in class_weight.items():
        require_number(f"the class_weight of {label!r}", weight, 1e-9, 1e9)
        if label in positions:
            weights[positions[label]] = weight
    # A fold may lack a rare class, so a stray label is an error only when a class is left without a weight.
    strays = [label for label in class_weight if label not in positions]
    if strays and len(class_weight) - len(strays) < len(classes):
        raise unknown_name("class in class_weight,", strays[0], map(str, classes))
    return rounded(weights)


def class_weighted(dataset: Dataset, class_weights: tuple[float, ...] | None) -> Dataset:
    if class_weights is None:
        return dataset
    weights = np.array(class_weights)[dataset.labels]
    return replace(dataset, weights=weights if dataset.weights is None else weights * dataset.weights)


def class_shifted(evidence: Dataset, class_weights: tuple[float, ...] | None) -> Dataset:
    """Class weights only shift weight between the classes. The total stays, so that `min_cases` still means rows."""
    total = evidence.all_weights.sum()
    if class_weights is None and total <= _LARGEST_TOTAL:
        return evidence
    weights = class_weighted(evidence, class_weights).all_weights
    return replace(evidence, weights=weights * (min(total, _LARGEST_TOTAL) / weights.sum()))
