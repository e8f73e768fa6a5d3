"""The three folds that every stage uses."""

from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.splits import Dealer, Part, end_to_end
from antrules.kernels.arrays import Floats, Ints
from antrules.search.fuzzy.rows import shuffled

N_FOLDS = 3


class Dealt(NamedTuple):
    """The rows, fold after fold. A row of counts appears in each fold that has a share of it."""

    evidence: Dataset
    folds: Ints  # fewer than `N_FOLDS` if the rows are too few
    printed_units: Floats  # by row: the user's weight for each unit of evidence


def deal(dataset: Dataset, seed: int) -> Dealt:
    """Identical rows are merged first, so that the table's order has no effect, unless they may differ in group."""
    rows = shuffled(dataset, seed) if dataset.groups is None else dataset
    dealer = Dealer(rows)
    tests = [fold.test for fold in dealer.deal(N_FOLDS, seed)]
    whole, folds = end_to_end(tests or [Part(np.arange(rows.n_rows), rows.weights)])
    evidence = dealer.as_evidence(whole).of(rows)
    return Dealt(evidence, folds, (1.0 if whole.weights is None else whole.weights) / evidence.all_weights)
