"""The best real-valued points for a set of lines."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.scores.terms import Features

_MOST_STEPS = 12
_MOST_HALVINGS = 20
_CLOSE_ENOUGH = 0.05  # nats


class Fit(NamedTuple):
    points: Floats  # [output, line], the starting score first
    scores: Floats
    loss: float  # the ridge's penalty included


def fit_points(features: Features, loss: Loss, ridge: float, start: Floats) -> Fit:
    """Newton's method, for each output on its own, with steps halved until they gain."""
    design = features.astype(np.float64)
    penalties = ridge_penalties(len(design), ridge)

    def judged(points: Floats) -> Fit:
        scores = points @ design
        return Fit(points, scores, loss.total(scores) + float((penalties * np.square(points)).sum()) / 2)

    fit = judged(start)
    # When the event is rare, a first guess can overshoot so far that the loss is flat there and gives no direction.
    no_points = np.zeros_like(start)
    no_points[:, 0] = loss.start()
    for _ in range(_MOST_HALVINGS):
        halfway = judged((fit.points + no_points) / 2)
        if halfway.loss >= fit.loss:
            break
        fit = halfway
    for _ in range(_MOST_STEPS):
        residuals, curvatures = loss.derivatives(fit.scores)
        pulls = residuals @ design.T - penalties * fit.points
        steps = np.linalg.solve(cross_products(features, curvatures) + np.diag(penalties), pulls[:, :, None])[:, :, 0]
        is_near = np.sum(pulls * steps) / 2 < _CLOSE_ENOUGH
        trials = (judged(fit.points + steps / 2**halvings) for halvings in range(1 if is_near else _MOST_HALVINGS))
        better = next((trial for trial in trials if trial.loss < fit.loss), fit)
        is_settled = fit.loss - better.loss < _CLOSE_ENOUGH * len(start)
        fit = better
        if is_settled:
            break
    return fit


def ridge_penalties(n_rows: int, ridge: float) -> Floats:
    """The starting score is all but free."""
    penalties = np.full(n_rows, ridge)
    penalties[0] = 1e-6
    return penalties


def cross_products(features: Features, curvatures: Floats) -> Floats:
    """For each output, the weighted products of every two rows of `features`."""
    products = np.empty((len(curvatures), len(features), len(features)))
    for output, roots in enumerate(np.sqrt(curvatures).astype(np.float32)):
        scaled = features * roots
        products[output] = scaled @ scaled.T
    return products
