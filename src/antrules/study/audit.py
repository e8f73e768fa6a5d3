"""All that a report says about a fitted classifier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.checks import find_giveaways
from antrules.data.splits import N_FOLDS
from antrules.errors import InputError, listing
from antrules.learners.advice import no_rule_message, rare_class_remedies
from antrules.learners.registry import DEFAULT, make_learner
from antrules.model.base import Classifier, Model
from antrules.model.conditions import BOUNDS, LOWER_BOUNDS, Condition, Operator
from antrules.study.answers import class_codes
from antrules.study.design import Design
from antrules.study.estimate import Estimate, design_for, estimate_by
from antrules.study.evaluation import evaluate
from antrules.study.fingerprints import values_fingerprint
from antrules.study.folds import fit_fold
from antrules.study.results import Evaluation
from antrules.study.sources import in_python_words
from antrules.study.tasks import CLASSES, task_of

# A large table has one hold-out, and so only this many further fits to show which conditions recur.
_LARGE_RESAMPLES = 2


@dataclass(frozen=True)
class Recurrence:
    """In how many resamples a column was tested in one way. A bound has its lowest and highest cut."""

    column: str
    tests: tuple[Condition, ...]
    n_models: int


@dataclass(frozen=True)
class Audit:
    """`front` is the default learner's accuracy at each size of list; `missing` counts each column's blanks."""

    model: Classifier
    training: Evaluation
    held_out: Evaluation
    method: str
    front: pd.DataFrame | None
    recurrences: tuple[Recurrence, ...]
    n_resamples: int
    checks: tuple[str, ...]
    missing: dict[str, int]
    fingerprint: str
    source: str | None = None


def audit(
    learner: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    source: str | None = None,
    checks: Sequence[str] | None = None,
    estimated: Estimate | None = None,
) -> Audit:
    """Study a fitted estimator on the rows that it was fitted to. `antrules.export.to_html` renders the result.

    Args:
        groups: Each row's patient or customer. A group is never both learnt from and tested.
        order: Each row's time. Test rows are then later than training rows.
        sample_weight: The weights that the estimator was fitted with.
        source: The data's name, for the report.
        checks: What to list as the data checks, if they have been run already.
        estimated: The held-out results, if they are known already.
    """
    if not hasattr(learner, "model_") or task_of(learner) != CLASSES:
        raise InputError("a report needs a fitted estimator that predicts one class for each row")
    design = design_for(learner, X, y, groups, order, sample_weight)
    if checks is None:
        checks = [*map(in_python_words, design.table.notices), *design.notices, *findings(learner, design)]
    return audit_by(learner, design, source, checks, estimated)


def audit_by(
    learner: Any, design: Design, source: str | None, checks: Sequence[str], estimated: Estimate | None
) -> Audit:
    model = learner.model_
    table = design.table
    seed = int(model.origin.get("seed", 0))
    estimated = estimated or estimate_by(learner, design, seed)
    assert isinstance(estimated.results, Evaluation)
    models = [*estimated.models, *_resampled_models(learner, design, seed + 1, len(estimated.models))]
    front_learner = learner if hasattr(learner, "front") else make_learner(DEFAULT, random_state=seed, n_jobs=-1)
    return Audit(
        model,
        evaluate(model, table.inputs, table.labels, table.weights, table.groups),
        estimated.results,
        estimated.method,
        front_learner.front(table.predictors, table.labels, table.weights, table.groups, order=design.order),
        recurring_conditions(models),
        len(models),
        tuple(checks),
        {str(name): int(count) for name, count in table.inputs.isna().sum().items()},
        values_fingerprint(pd.concat([table.inputs, table.labels.rename(model.target_columns[0])], axis=1)),
        source,
    )


def findings(learner: Any, design: Design) -> Iterator[str]:
    """What is suspect about the data and the fitted model, in plain words."""
    model = learner.model_
    settings = learner.get_params()
    shortfalls = [] if model.n_conditions else [no_rule_message(settings)]
    if design.table.task == CLASSES:
        if giveaways := find_giveaways(design.dataset):
            yield (
                f"On its own, {' or '.join(map(repr, giveaways[:5]))} gives {model.target_columns[0]!r} away almost "
                "perfectly. If it is only known afterwards, it is a leak: leave it out with --ignore."
            )
        shortfalls += _never_predicted(model, design, rare_class_remedies(settings))
    if shortfalls:
        yield " ".join(shortfalls)


def _never_predicted(model: Model, design: Design, remedies: list[str]) -> Iterator[str]:
    classes = design.table.truth.classes
    predicted = class_codes(classes, pd.Series(model.predict(design.table.inputs)))[1]
    never = np.setdiff1d(np.arange(len(classes)), predicted)
    if len(never):
        totals = design.dataset.class_totals()
        names = listing(classes[at] for at in never)
        yield f"Class {names} is never predicted ({totals[never].sum():.10g} of {totals.sum():.10g} rows)."
        if remedies and totals[never].min() < totals.max() / 2:
            yield f"To favour rare classes, set {' or '.join(remedies)}."


def _resampled_models(learner: Any, design: Design, seed: int, n_known: int) -> list[Model]:
    if design.order is not None and n_known > 1:  # periods cannot be dealt again
        return []
    folds = design.dealer.deal(N_FOLDS, seed)[: _LARGE_RESAMPLES if n_known <= 1 else None]
    fits = [fit_fold(learner, design.table, fold) for fold in folds]
    return [fit.model for fit in fits if fit.model is not None]


def recurring_conditions(models: Sequence[Model]) -> tuple[Recurrence, ...]:
    """The tests that several fits made, commonest first. For a model without plain rules, just the columns."""
    users: dict[tuple[Any, ...], set[int]] = defaultdict(set)
    tests: dict[tuple[Any, ...], list[Condition]] = defaultdict(list)
    for at, model in enumerate(models):
        rules = getattr(model, "rules", ())
        conditions = [test for rule in rules for test in getattr(rule, "conditions", ()) if isinstance(test, Condition)]
        for name in () if conditions else model.used_columns:
            users[name,].add(at)
        for test in conditions:
            is_cut = test.operator in BOUNDS and not test.categories
            side = Operator.ABOVE if test.operator in LOWER_BOUNDS else Operator.AT_MOST
            key = (test.column, side) if is_cut else (test.column, test.operator, test.value)
            users[key].add(at)
            tests[key].append(test)
    found = [Recurrence(key[0], _extremes(tests[key]), len(fits)) for key, fits in users.items()]
    return tuple(sorted(found, key=lambda recurrence: (-recurrence.n_models, recurrence.column)))


def _extremes(tests: list[Condition]) -> tuple[Condition, ...]:
    distinct = list(dict.fromkeys(tests))
    if len(distinct) < 2:
        return tuple(distinct)
    return min(distinct, key=lambda test: test.cut), max(distinct, key=lambda test: test.cut)
