"""On a small table, many lists fit the rows equally well. A teacher tells them apart.

It invents rows by mixing each real one with its neighbours, and labels them with a forest and a linear model
together. The list is then fitted to both kinds of row, but its printed counts come from the real ones alone.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bytes, Floats, Ints, Records
from antrules.kernels.compiler import kernel
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.forest import N_TREES, forest_votes
from antrules.search.engine.teacher.linear import choose_codings, discriminant_probabilities, features_of

# The numbers here were chosen on the small suite tables.
N_INVENTED = 3000
LEAST_SKILL = 2.5  # standard errors by which the teacher must beat chance
_N_NEIGHBOURS = 16
_MAX_CANDIDATES = 1000
_GRID = 32
_FAR = 2e6  # on this grid no squared distance reaches _FAR, and _FAR times the candidates fits 32 bits
_SWAPPED_CELLS = 0.5
_INVENTED_SHARE = 0.75
_LINEAR_SHARE = 0.45


class Lesson(NamedTuple):
    bins: Bins  # the real rows, then the invented ones
    memberships: Floats  # [class, row]: the row's weight times its probability
    error: float  # the forest's, on rows that it did not see
    skill: float  # by how many standard errors its answers on those rows beat chance
    held_out: Floats  # [real row, class]: the forest's probabilities on those rows


def teach(
    bins: Bins, columns: Records, sample: Sample, n_classes: int, seed: int, uses_linear: bool = True, size: int = 1
) -> Lesson:
    """`size` multiplies the invented rows and the trees."""
    n_real = len(bins)
    n_invented = size * N_INVENTED
    chance = np.random.default_rng(seed)
    codings = choose_codings(bins, columns, sample, n_classes)
    bins = with_invented_rows(bins, codings, sample, n_invented, chance)
    votes = forest_votes(bins, columns["is_ordered"].copy(), sample, n_classes, 0.0, size * N_TREES, seed)
    held_out = votes[:n_real].copy()
    error = _error(held_out, sample)
    if uses_linear:
        linear = discriminant_probabilities(features_of(bins, codings), sample, n_classes)
        share = _LINEAR_SHARE * min(1.0, (error + 0.01) / (_error(linear[:n_real], sample) + 0.01))
        votes += share * (linear - votes)
    real = sample.memberships(n_classes) * (1 - _INVENTED_SHARE)
    invented = votes[n_real:].T * (sample.weights.sum() / n_invented) * _INVENTED_SHARE
    return Lesson(bins, np.hstack([real, invented]), error, _skill(held_out, sample), held_out)


def with_invented_rows(
    bins: Bins, codings: list[tuple[int, Floats]], sample: Sample, n_invented: int, chance: np.random.Generator
) -> Bins:
    parents = _draw_parents(sample.weights, n_invented, chance)
    neighbours = _neighbours(features_of(bins, codings), sample.groups, chance)
    return np.vstack([bins, _invent(bins, parents, neighbours, chance)])


def _invent(bins: Bins, parents: Ints, neighbours: Ints, chance: np.random.Generator) -> Bins:
    """Each cell comes from the row's parent, or from one of that parent's neighbours."""
    invented = np.empty((len(parents), bins.shape[1]), bins.dtype)
    donors = chance.integers(neighbours.shape[1], size=invented.shape, dtype=np.uint8) + 1
    donors *= chance.random(invented.shape, np.float32) < _SWAPPED_CELLS
    _copy_cells(np.ascontiguousarray(bins), np.column_stack([parents, neighbours[parents]]), donors, invented)
    return invented


@kernel
def _copy_cells(bins: Bins, families: Ints, donors: Bytes, invented: Bins) -> None:
    for row in range(len(invented)):
        for column in range(bins.shape[1]):
            invented[row, column] = bins[families[row, donors[row, column]], column]


def _draw_parents(weights: Floats, n_invented: int, chance: np.random.Generator) -> Ints:
    """Each row as often as its weight says, as nearly as whole numbers allow."""
    marks = (np.arange(n_invented) + 0.5) * (weights.sum() / n_invented)
    return chance.permutation(np.searchsorted(np.cumsum(weights), marks))


def _neighbours(features: Floats, groups: Ints, chance: np.random.Generator) -> Ints:
    """Each row's nearest rows, from a sample if there are many. Others of its own group would add nothing."""
    # Whole numbers, with ties settled by position, so that every processor finds the same neighbours.
    pool = chance.permutation(len(features))[:_MAX_CANDIDATES]
    points = np.rint(features * _GRID).astype(np.float32)
    lengths = np.square(points[pool]).sum(axis=1)
    n_nearest = min(_N_NEIGHBOURS, len(pool))
    nearest = []
    for rows in np.array_split(np.arange(len(points)), len(points) // 2000 + 1):
        distances = lengths - 2 * points[rows] @ points[pool].T
        if groups.max() + 1 < len(groups):
            distances[(groups[rows, None] == groups[pool]) & (rows[:, None] != pool)] = _FAR
        ranks = distances.astype(np.int32) * len(pool) + np.arange(len(pool), dtype=np.int32)
        nearest.append(np.sort(np.partition(ranks, n_nearest - 1)[:, :n_nearest] % len(pool)))
    return pool[np.vstack(nearest)]


def _error(probabilities: Floats, sample: Sample) -> float:
    return float(np.average(probabilities.argmax(axis=1) != sample.labels, weights=sample.weights))


def _skill(probabilities: Floats, sample: Sample) -> float:
    prior = np.bincount(sample.labels, sample.weights, probabilities.shape[1]) / sample.weights.sum()
    leanings = probabilities - np.average(probabilities, axis=0, weights=sample.weights)
    agreement = leanings[np.arange(len(leanings)), sample.labels] - leanings @ prior
    by_group = np.bincount(sample.groups, agreement * sample.weights)
    # Two neighbours vouch for each other, which doubles the variance.
    return float(by_group.sum() / np.sqrt(2 * np.square(by_group).sum() + 1e-300))
