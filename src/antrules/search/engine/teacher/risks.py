"""A teacher's risks for two classes, as a loss that a short model can be fitted to."""

import numpy as np

from antrules.kernels.arrays import Floats, Records
from antrules.model.decisions.needs import Need, Scored
from antrules.search.engine.objectives.losses import Logistic, Loss
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.boosted import Teaching, boosted_teacher

# These were chosen on the field tables. A table of fewer rows than this is filled up with invented ones.
_FULL_TABLE = 4000
_INVENTED_SHARE = 0.35
_TAUGHT_SHARE = 0.82
# With a need, the weight added around its cut-off, as a multiple of all the rows'.
_FOCUS = 4.0


def taught_risks(bins: Bins, columns: Records, sample: Sample, loss: Loss) -> tuple[Teaching, Loss]:
    """The teacher, and the loss on its rows: a real label is moved towards its risk, and an invented row has that."""
    n_real = len(bins)
    n_invented = _FULL_TABLE - n_real if 4 * n_real < 3 * _FULL_TABLE else 0
    teaching = boosted_teacher(bins, columns, sample, loss, n_invented)
    real = loss.taught(teaching.scores[:, :n_real], _TAUGHT_SHARE)
    if not n_invented:
        return teaching, real
    each = _INVENTED_SHARE * loss.weights.sum() / n_invented
    weights = np.append((1 - _INVENTED_SHARE) * loss.weights, np.full(n_invented, each))
    return teaching, Logistic(np.hstack([real.targets, loss.means(teaching.scores[:, n_real:])]), weights)


def focused(loss: Loss, scores: Floats, need: Need) -> tuple[Loss, Floats]:
    """The loss with its weight moved towards the rows near the cut-off that the need would set."""
    risks = loss.means(scores)[0]
    rows = Scored(
        np.tile(risks, 2),
        np.arange(2 * len(risks)) < len(risks),
        np.append(risks, 1 - risks) * np.tile(loss.weights, 2),
    )
    cutoff = np.clip(need.cutoff(rows), 1e-4, 1 - 1e-4)
    distances = (scores[0] - np.log(cutoff / (1 - cutoff))) / max(scores.std(), 1e-9)
    curvatures = risks * (1 - risks)
    near = np.exp((np.square(distances).min() - np.square(distances)) / 2) / (curvatures + cutoff * (1 - cutoff) / 2)
    factors = 1 + _FOCUS * near / np.average(near, weights=loss.weights * curvatures)
    return Logistic(loss.targets, loss.weights * factors / (1 + _FOCUS)), scores
