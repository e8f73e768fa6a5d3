"""All that a report says about a fitted model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.checks import find_giveaways
from antrules.data.frames import as_frame
from antrules.errors import InputError, listing
from antrules.learners.advice import no_rule_message, rare_class_remedies
from antrules.model.base import Model
from antrules.model.origin import DECISION
from antrules.study.answers import class_codes
from antrules.study.design import Design
from antrules.study.estimate import Estimate, design_for, estimate_by
from antrules.study.evaluation import evaluate
from antrules.study.fingerprints import values_fingerprint
from antrules.study.measures.protected import as_names, protected_columns, protected_groups
from antrules.study.results import Evaluation, Measure
from antrules.study.review.checks import Check, run_checks, unsteady_rules, weak_rules
from antrules.study.review.outside import Outside, outside_from
from antrules.study.review.peers import Peers, peers_of
from antrules.study.review.proxies import find_proxies
from antrules.study.review.stability import Stability, stability_of
from antrules.study.sources import in_python_words
from antrules.study.tables import as_pandas
from antrules.study.tasks import CLASSES


@dataclass(frozen=True, repr=False)
class Audit:
    """A model's results on its `training` rows, on `held_out` ones and on a `test` table, and the `checks` of them.

    Attributes:
        method: How the held-out rows were chosen.
        outside: The test table's name and results, and how far it overlaps the training table.
        proxies: How strongly each used `column` goes with each `protected` one.
        giveaways: The used columns that alone all but fix the class.
        notices: What was done unasked, and what is suspect about the data.
        missing: The number of blanks in each column.
    """

    model: Model
    training: Evaluation | Measure
    held_out: Evaluation | Measure
    method: str
    outside: Outside | None
    stability: Stability
    peers: Peers | None
    proxies: pd.DataFrame
    giveaways: tuple[str, ...]
    notices: tuple[str, ...]
    missing: dict[str, int]
    fingerprint: str
    source: str | None = None

    def __repr__(self) -> str:
        return f"Audit(passed={self.passed}, doubts={[check.name for check in self.checks if not check.passed]})"

    @property
    def test(self) -> Evaluation | Measure | None:
        return None if self.outside is None else self.outside.results

    @property
    def unseen(self) -> dict[str, Evaluation | Measure]:
        """The held-out and the test results, by the name of their rows."""
        return {"Held-out rows": self.held_out} | ({} if self.test is None else {"Test rows": self.test})

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """The gravest come first."""
        return run_checks(self)

    @cached_property
    def weak_rules(self) -> list[int]:
        """The numbers of the rules that are much weaker on unseen rows."""
        return weak_rules(self)

    @cached_property
    def unsteady_rules(self) -> list[int]:
        """The numbers of the rules that under half of the refits found."""
        return unsteady_rules(self)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @cached_property
    def rules(self) -> pd.DataFrame | None:
        """Each rule's training `rows` and `rate`, the same for unseen rows, and in how many refits it `recurs`."""
        if self.training.rules is None:
            return None
        found = self.training.rules[["rule", "conditions", "prediction", "rows", "rate"]].join(self.stability.rules)
        if self.test is None or self.test.rules is None:
            return found
        tested = self.test.rules[["rows", "rate", "rate_low", "rate_high"]]
        return found.join(tested.set_axis(["test_rows", "test_rate", "test_low", "test_high"], axis=1))


def audit(
    learner: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    test: Any = None,
    protected: Sequence[str] | None = None,
    source: str | None = None,
) -> Audit:
    """Study a fitted estimator on the rows that it was fitted to. `antrules.export.to_html` renders the result.

    Args:
        groups: Each row's patient or customer. A group is never both learnt from and tested.
        order: Each row's time. Held-out rows are then later than training rows.
        sample_weight: The weights that the estimator was fitted with.
        test: Other rows, such as a later period's: a pair (X, y), or a table that has the target's column too.
            Its groups, order and weights are used if those were given as names of columns that it has.
        protected: Columns whose groups to compare. By default, those that the estimator protects.
        source: The data's name, for the report.
    """
    if not isinstance(getattr(learner, "model_", None), Model):
        raise InputError("a report needs one of this package's estimators, after it has been fitted")
    design = design_for(learner, X, y, groups, order, sample_weight)
    names = _protected(learner.model_, design, protected)
    outside = None
    if test is not None:
        roles = [role if isinstance(role, str) else None for role in (groups, order, sample_weight)]
        outside = outside_from(learner.model_, as_pandas(X), test, names, *roles)
    notices = [*map(in_python_words, design.table.notices), *design.notices, *findings(learner, design)]
    return audit_by(learner, design, source, notices, outside=outside, protected=names)


def audit_by(
    learner: Any,
    design: Design,
    source: str | None,
    notices: Sequence[str],
    estimated: Estimate | None = None,
    outside: Outside | None = None,
    protected: Sequence[str] | None = None,
) -> Audit:
    model = learner.model_
    table = design.table
    seed = int(model.origin.get("seed", 0))
    protected = _protected(model, design, protected)
    people = protected_groups(as_frame(table.inputs), protected, table.weights)
    estimated = estimated or estimate_by(learner, design, seed)
    tested_rows = np.concatenate([fit.test.rows for fit in estimated.fits])
    held_out = replace(estimated.results, protected={name: groups[tested_rows] for name, groups in people.items()})
    training = evaluate(model, table.inputs, table.labels, table.weights, table.groups, protected=())
    if isinstance(training, Evaluation) and training.risk is not None:  # so that all rows are judged alike
        terms: dict[str, Any] = {"event": training.event, "usual_rate": training.risk.event_rate}
        held_out = replace(held_out, **terms)
        outside = outside and outside._replace(results=replace(outside.results, **terms))
    giveaways = find_giveaways(design.dataset) if table.task == CLASSES else []
    labels = pd.DataFrame(table.labels).set_axis(model.target_columns, axis=1)
    return Audit(
        model,
        training,
        held_out,
        estimated.method,
        outside,
        stability_of(learner, design, replace(estimated, results=held_out), training.rule_rows, seed),
        peers_of(learner, design, estimated, protected, seed),
        find_proxies(as_frame(table.inputs), model.used_columns, people, table.weights),
        tuple(name for name in giveaways if name in model.used_columns),
        tuple(notices),
        {str(name): int(count) for name, count in table.inputs.isna().sum().items()},
        values_fingerprint(pd.concat([table.inputs, labels], axis=1)),
        source,
    )


def _protected(model: Model, design: Design, asked: Sequence[str] | None) -> list[str]:
    if asked is not None:
        return as_names(asked)
    return [name for name in protected_columns(model) if name in map(str, design.table.inputs.columns)]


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
        shortfalls += _never_predicted(model, design, rare_class_remedies(settings, len(design.table.truth.classes)))
    if unmet := model.origin.get(DECISION, {}).get("note"):
        shortfalls = [unmet]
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
