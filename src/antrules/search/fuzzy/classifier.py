"""From a data set to fuzzy rules."""

from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats
from antrules.model.fuzzy.memberships import NORMS
from antrules.model.fuzzy.rules import FuzzyRule, FuzzyRules
from antrules.model.rules import rounded
from antrules.search.fuzzy.epochs import Shrink
from antrules.search.fuzzy.features import make_features, tests_of
from antrules.search.fuzzy.formation import form_rules
from antrules.search.fuzzy.rows import not_outvoted

SHRINKS = {shrink.name.lower(): shrink for shrink in Shrink}


class FuzzySettings(NamedTuple):
    norm: str = "min"
    shrink: str = "border"
    min_cases: float = 0
    max_epochs: int = 100


def learn_fuzzy(dataset: Dataset, settings: FuzzySettings, printed: Floats | None = None) -> tuple[FuzzyRules, int]:
    """The rules for the rows in this order, largest first within each class, and the number of epochs.

    The dataset's weights are evidence. The rules count the `printed` weights instead, if those are given.
    """
    weights = dataset.all_weights
    printed = weights if printed is None else printed
    features, points = make_features(dataset, weights)
    exponent = NORMS[settings.norm].exponent
    shrink = SHRINKS[settings.shrink]
    kept = not_outvoted(points, dataset.labels, weights)
    formed = form_rules(points[kept], dataset.labels[kept], weights[kept], exponent, shrink, settings.max_epochs)
    tests = tests_of(formed, features, dataset.schema.positions)
    counts = rounded(np.bincount(formed.owners, printed[kept]).astype(np.float64))
    rules = tuple(
        FuzzyRule(tests[at], int(formed.labels[at]), counts[at])
        for at in np.lexsort((np.negative(counts), formed.labels))
        if formed.counts[at] >= settings.min_cases
    )
    totals = rounded(np.bincount(dataset.labels, printed, dataset.n_classes).astype(np.float64))
    model = FuzzyRules(dataset.schema, dataset.target, rules, totals, settings.norm)
    return model, formed.n_epochs
