"""The teacher for one output: a linear model, which sees many small slopes, and boosted trees that go on from it."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Ints, Records
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.lesson import with_invented_rows
from antrules.search.engine.teacher.linear import choose_codings, features_of
from antrules.search.engine.teacher.small_trees import boosted_scores

# These were chosen on the field tables. Five folds taught no better than three.
_N_FOLDS = 3
_HEAD_START = 0.3  # the share of the linear model's scores that the trees start from
_BLEND = 0.2  # the share by which the result is then moved back towards that model
_RIDGE = 8.0
_NEWTON_STEPS = 3
_LONGEST_STEP = 4.0  # by which one Newton step may move a row's score
# By how many standard errors a teacher must beat chance. Random labels pass about one time in a hundred.
LEAST_SKILL = 2.3
# The teacher stands for what the table says, so it does not vary with the user's seed. That keeps the models steady.
_SEED = 0


class Teaching(NamedTuple):
    bins: Bins  # the sample's rows, then any invented ones
    scores: Floats  # [1, row]: the mean of the folds' models
    held_out: Floats  # [1, row of the sample]: by the model that did not see the row
    skill: float  # by how many standard errors the held-out scores beat a constant

    @property
    def is_skilled(self) -> bool:
        return self.skill >= LEAST_SKILL


def boosted_teacher(bins: Bins, columns: Records, sample: Sample, loss: Loss, n_invented: int = 0) -> Teaching:
    chance = np.random.default_rng(_SEED)
    folds = chance.permutation(sample.groups.max() + 1)[sample.groups] % _N_FOLDS
    codings = choose_codings(bins, columns, sample, sample.labels.max() + 1)
    if n_invented:
        bins = with_invented_rows(bins, codings, sample, n_invented, chance)
    linear = _linear_scores(features_of(bins, codings), loss, folds)
    start = linear + (1 - _HEAD_START) * (loss.start()[0] - linear)
    scores = boosted_scores(np.ascontiguousarray(bins.T), columns, loss, folds, start, _SEED)
    scores += _BLEND * (linear - scores)
    held_out = scores[folds, np.arange(len(folds))][None]
    return Teaching(bins, scores.mean(axis=0, keepdims=True), held_out, _skill(loss, held_out, sample.groups))


def _linear_scores(features: Floats, loss: Loss, folds: Ints) -> Floats:
    """For each fold, the scores of a ridge model without it. One Newton step from the whole model is near enough."""
    n_rows = len(folds)
    design = np.column_stack([np.ones(len(features)), features - features[:n_rows].mean(axis=0)])
    known = design[:n_rows]
    penalties = np.full(design.shape[1], _RIDGE)
    penalties[0] = 1e-6
    slopes = np.zeros(design.shape[1])
    slopes[0] = loss.start()[0]
    for _ in range(_NEWTON_STEPS):
        residuals, curvatures = loss.derivatives((known @ slopes)[None])
        pull = residuals[0] @ known - penalties * slopes
        step = np.linalg.solve(_products(known, curvatures[0]) + np.diag(penalties), pull)
        slopes += step / max(1.0, np.abs(known @ step).max() / _LONGEST_STEP)
    residuals, curvatures = loss.derivatives((known @ slopes)[None])
    parts = [folds == fold for fold in range(_N_FOLDS)]
    products = np.array([_products(known[part], curvatures[0, part]) for part in parts])
    pulls = np.array([(residuals[0] * ~part) @ known for part in parts]) - penalties * slopes
    steps = np.linalg.solve(products.sum(axis=0) - products + np.diag(penalties), pulls[:, :, None])[:, :, 0]
    steps /= np.maximum(1.0, np.abs(steps @ known.T).max(axis=1, keepdims=True) / (2 * _LONGEST_STEP))
    return (slopes + steps) @ design.T


def _products(design: Floats, curvatures: Floats) -> Floats:
    scaled = design * np.sqrt(curvatures)[:, None]
    return scaled.T @ scaled


def _skill(loss: Loss, scores: Floats, groups: Ints) -> float:
    residuals = loss.derivatives(loss.constant_scores())[0][0]
    by_group = np.bincount(groups, residuals * (scores[0] - np.average(scores[0], weights=loss.weights)))
    # Two alike rows in different folds vouch for each other, which doubles the variance.
    return float(by_group.sum() / np.sqrt(2 * np.square(by_group).sum() + 1e-300))
