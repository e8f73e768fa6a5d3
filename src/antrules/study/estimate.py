"""What a learner's rules are worth on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from antrules.data.blanks import allow_blank
from antrules.data.frames import USE
from antrules.data.splits import N_FOLDS, Fold
from antrules.errors import InputError
from antrules.model.base import Model
from antrules.parameters import require_whole
from antrules.study.answers import Predictions, pooled
from antrules.study.design import Design
from antrules.study.evaluation import as_model_asks
from antrules.study.folds import FoldResult, fit_fold
from antrules.study.measures.survival import horizon_of, risks_by
from antrules.study.results import Evaluation, Measure, assess
from antrules.study.tables import labelled_table, settled
from antrules.study.tasks import task_of


@dataclass(frozen=True)
class Estimate:
    """Results on unseen rows, how those rows were chosen, and the folds with the fit that each was tested by."""

    method: str
    results: Evaluation | Measure
    folds: tuple[Fold, ...] = field(repr=False)
    fits: tuple[FoldResult, ...] = field(repr=False)

    @property
    def models(self) -> tuple[Model, ...]:
        return tuple(fit.model for fit in self.fits if fit.model is not None)

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, **self.results.to_dict()}


def estimate(
    learner: Any,
    X: Any,
    y: Any,
    seed: int = 0,
    folds: int | None = None,
    *,
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
) -> Estimate:
    """Refit an estimator without some rows, and score it on them. The result's `method` says how they were chosen.

    Args:
        folds: By default five, or one hold-out from 20,000 independent rows. 1 asks for that hold-out.
        groups: Each row's patient or customer. A group is never on both sides. A key that repeats is found unasked.
        order: Each row's time. Test rows are then later than training rows. A sorted date is found unasked.
        sample_weight: Each row's weight, or its count.
    """
    return estimate_by(learner, design_for(learner, X, y, groups, order, sample_weight), seed, folds)


def design_for(learner: Any, X: Any, y: Any, groups: Any, order: Any, sample_weight: Any) -> Design:
    task = task_of(learner)
    if task is None:
        raise InputError(f"this needs an estimator that predicts, not a {type(learner).__name__}")
    table = labelled_table("table", X, y, task, groups=groups, order=order, weights=sample_weight)
    used = getattr(getattr(learner, "model_", None), "used_columns", ())
    # If the fitted model uses a column that is named for a role, so must its refits.
    named = [role for role in (groups, order, sample_weight) if isinstance(role, str) and role in used]
    table.inputs.attrs[USE] = (*table.inputs.attrs.get(USE, ()), *named)
    return Design(settled(table), used)


def estimate_by(learner: Any, design: Design, seed: int = 0, folds: int | None = None) -> Estimate:
    if folds is not None:
        require_whole("folds", folds, 1)
    n_folds = N_FOLDS if folds is None or folds == 1 else folds
    if design.dealer.counts is None:
        n_folds = min(n_folds, design.dataset.n_rows)
    dealt = list(design.folds(n_folds, seed).values())
    if folds == 1 or (folds is None and design.dealer.is_large):
        dealt = dealt[:1] if design.order is None else dealt[-1:]
    fits = [fit_fold(learner, design.table, fold) for fold in dealt]
    model = getattr(learner, "model_", fits[-1].model)
    if horizon := horizon_of(model):
        fits = [replace(fit, predictions=_with_risks(fit, horizon)) for fit in fits]
    results = pooled_results(design, fits)
    if len(design.table.truth.classes) <= 2:  # a fold's model may have seen only two of several classes
        results = as_model_asks(results, model)
    return Estimate(design.method(len(fits)), results, tuple(dealt), tuple(fits))


def pooled_results(design: Design, fits: Sequence[FoldResult]) -> Evaluation | Measure:
    """The results on all the fits' test rows, in the order of the fits."""
    rows = np.concatenate([fit.test.rows for fit in fits])
    sample = design.sample(rows, np.concatenate([fit.weights for fit in fits]))
    numbers = np.repeat(np.arange(len(fits)), [len(fit.test.rows) for fit in fits])
    return assess(design.table.truth.take(rows), pooled([fit.predictions for fit in fits]), sample, numbers)


def _with_risks(fit: FoldResult, horizon: float) -> Predictions:
    with allow_blank(*fit.model.used_columns):
        risks = risks_by(horizon, fit.model, fit.table.predictors.take(fit.test.rows))
    return fit.predictions._replace(scores=risks[:, None])
