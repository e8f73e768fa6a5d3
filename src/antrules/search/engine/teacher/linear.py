"""Linear discriminant analysis on the bins: the teacher's smooth half, which sees slopes that trees only step along."""

import numpy as np

from antrules.kernels.arrays import Floats, Records
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import MISSING_BIN, Bins

_MAX_FEATURES = 200
# A number's quantile and a category's indicator get about the same spread.
_NUMBER_SCALE = 2.5
_INDICATOR_SCALE = 0.7


def discriminant_probabilities(features: Floats, sample: Sample, n_classes: int) -> Floats:
    """Class probabilities for every row of `features`, whose first rows are the sample."""
    n_rows = len(sample.labels)
    labels = sample.labels
    memberships = sample.memberships(n_classes)
    totals = np.maximum(memberships.sum(axis=1), 1e-12)
    means = memberships @ features[:n_rows] / totals[:, None]
    residuals = (features[:n_rows] - means[labels]) * np.sqrt(sample.weights)[:, None]
    covariance = residuals.T @ residuals / totals.sum()
    # Shrink more as the features outnumber the rows.
    ridge = covariance.diagonal().mean() * (2 * len(covariance) / totals.sum() + 0.01) + 1e-6
    slopes = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), means.T)
    scores = features @ slopes - (means.T * slopes).sum(axis=0) / 2 + np.log(totals)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def choose_codings(bins: Bins, columns: Records, sample: Sample, n_classes: int) -> list[tuple[int, Floats]]:
    """A coding is a value for every bin of one column. Of many, those most tied to the class are kept."""
    candidates: list[tuple[float, int, Floats]] = []
    for position, (_, n_bins, is_ordered, _) in enumerate(columns.tolist()):
        cells = bins[: len(sample.labels), position].astype(np.intp) * n_classes + sample.labels
        table = np.bincount(cells, sample.weights, n_bins * n_classes).reshape(n_bins, n_classes)
        sizes = table.sum(axis=1)
        marked = np.flatnonzero(sizes[: 1 if is_ordered else n_bins])
        codings = (marked[:, None] == np.arange(n_bins)) * _INDICATOR_SCALE
        if is_ordered:
            quantiles = ((np.cumsum(sizes) - sizes / 2 - sizes[MISSING_BIN]) / sizes[1:].sum() - 0.5) * _NUMBER_SCALE
            quantiles[MISSING_BIN] = 0
            codings = np.vstack([codings, quantiles])
        centred = codings - (codings @ sizes / sizes.sum())[:, None]
        explained = np.square(centred @ table) @ (1 / np.maximum(table.sum(axis=0), 1e-12))
        strengths = explained / (np.square(centred) @ sizes + 1e-12)
        strengths = strengths.round(9)  # so that the processor's rounding settles no tie
        candidates += [(strength, position, coding) for strength, coding in zip(strengths, codings, strict=True)]
    kept = sorted(candidates, key=lambda candidate: -candidate[0])[:_MAX_FEATURES]
    return [(position, coding) for _, position, coding in kept]


def features_of(bins: Bins, codings: list[tuple[int, Floats]]) -> Floats:
    by_column = np.ascontiguousarray(bins.T)
    return np.array([coding.take(by_column[position]) for position, coding in codings]).T
