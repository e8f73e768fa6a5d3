"""The accuracy-against-size front: lists from very short to long, each with its accuracy on unseen rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from antrules.data.dataset import Dataset
from antrules.data.splits import Dealer, Fold
from antrules.kernels.arrays import Floats
from antrules.model.matching import Matcher
from antrules.search.engine.lists.search import ListSearch

COMPLEXITIES = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1.0, 3.0, 8.0)

Prepare = Callable[[Dataset], ListSearch]


def size_front(
    dataset: Dataset, prepare: Prepare, complexities: Sequence[float], seed: int, order: Floats | None = None
) -> pd.DataFrame:
    """A row for each distinct list, shortest first. `on_front` is false where a shorter list is as accurate."""
    dealer = Dealer(dataset, order=order)
    folds = dealer.deal(seed=seed)[-1 if dealer.is_large else 0 :]
    search = prepare(dataset)
    models = [search.run(complexity) for complexity in complexities]
    front = pd.DataFrame(
        {
            "complexity": complexities,
            "n_rules": [model.n_rules for model in models],
            "n_conditions": [model.n_conditions for model in models],
            "accuracy": _held_out_accuracies(dataset, folds, prepare, complexities),
            "model": models,
        }
    )
    front = front[~front["model"].map(str).duplicated()].sort_values("n_conditions", kind="stable", ignore_index=True)
    return front.assign(on_front=front["accuracy"] > front["accuracy"].cummax().shift(fill_value=-1.0))


def _held_out_accuracies(
    dataset: Dataset, folds: list[Fold], prepare: Prepare, complexities: Sequence[float]
) -> list[float]:
    if not folds:
        return [np.nan] * len(complexities)
    correct = np.zeros(len(complexities))
    total = 0.0
    for fold in folds:
        search = prepare(fold.training.of(dataset))
        test = fold.test.of(dataset)
        matcher = Matcher(test.schema, test.values, test.n_rows)
        weights = np.ones(test.n_rows) if test.weights is None else test.weights
        for position, complexity in enumerate(complexities):
            correct[position] += weights[search.run(complexity).decided_classes(matcher) == test.labels].sum()
        total += weights.sum()
    return (correct / total).tolist()
