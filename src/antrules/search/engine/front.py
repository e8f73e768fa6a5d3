"""The accuracy-against-size front: lists from very short to long, each with its accuracy on unseen rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from antrules.data.dataset import Dataset
from antrules.data.subsets import deal_folds, subset
from antrules.kernels.arrays import Ints
from antrules.model.matching import Matcher
from antrules.search.engine.learning import ListSearch

COMPLEXITIES = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1.0, 3.0, 8.0)
_N_FOLDS = 5
# From this many rows, one held-out fifth measures accuracy well enough.
_MANY_ROWS = 20_000

Prepare = Callable[[Dataset, Ints | None], ListSearch]


def size_front(
    dataset: Dataset, groups: Ints | None, prepare: Prepare, complexities: Sequence[float], seed: int
) -> pd.DataFrame:
    """A row for each distinct list, shortest first. `on_front` is false where a shorter list is as accurate."""
    search = prepare(dataset, groups)
    models = [search.run(complexity) for complexity in complexities]
    front = pd.DataFrame(
        {
            "complexity": complexities,
            "n_rules": [model.n_rules for model in models],
            "n_conditions": [model.n_conditions for model in models],
            "accuracy": _held_out_accuracies(dataset, groups, prepare, complexities, seed),
            "model": models,
        }
    )
    front = front[~front["model"].map(str).duplicated()].sort_values("n_conditions", kind="stable", ignore_index=True)
    return front.assign(on_front=front["accuracy"] > front["accuracy"].cummax().shift(fill_value=-1.0))


def _held_out_accuracies(
    dataset: Dataset, groups: Ints | None, prepare: Prepare, complexities: Sequence[float], seed: int
) -> list[float]:
    folds = deal_folds(dataset.labels, _N_FOLDS, seed)
    if groups is not None:
        folds = deal_folds(np.zeros(groups.max() + 1), _N_FOLDS, seed)[groups]
    if not folds.any():
        return [np.nan] * len(complexities)
    correct, total = np.zeros(len(complexities)), 0.0
    for fold in np.unique(folds)[: 1 if dataset.n_rows >= _MANY_ROWS else None]:
        search = prepare(subset(dataset, folds != fold), None if groups is None else groups[folds != fold])
        test = subset(dataset, folds == fold)
        matcher = Matcher(test.schema, test.values, test.n_rows)
        weights = np.ones(test.n_rows) if test.weights is None else test.weights
        for position, complexity in enumerate(complexities):
            decisions = search.run(complexity).decide(matcher)
            correct[position] += weights[decisions.predictions[decisions.groups] == test.labels].sum()
        total += weights.sum()
    return (correct / total).tolist()
