"""What is counted in new rows, and what the training rows lead one to expect."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.data.schema import Column
from antrules.model.base import Model
from antrules.model.profile import SCORE, Bins, Profile, binned_columns, profile_of
from antrules.monitoring.models import can_count_rules, class_counts, event_of, is_scorecard, one_rule_decides

Floats = NDArray[np.float64]

_NO_PROFILE = (
    "This model has no profile of its training rows, so only its rules' counts are compared. To compare the columns "
    "too, recount it on its training table and save it as JSON: antrules recount MODEL TRAINING -o model.json"
)


class Watched(NamedTuple):
    """A column or a score. `training` has the training rows in each cell of the bins, if they are known."""

    column: Column
    bins: Bins
    training: Floats | None


@dataclass(frozen=True)
class Plan:
    """All that monitoring needs of a model.

    Attributes:
        rule_rows: The training rows of each rule, or None if the rules are not compared.
        n_training: How many rows those were counted among. Printed rules that overlap do not show it.
        has_rates: Whether labels can be set against what each rule leads one to expect.
    """

    model: Model
    columns: tuple[Watched, ...]
    score: Watched | None
    rule_rows: Floats | None
    n_training: float | None
    has_rates: bool
    notices: tuple[str, ...]

    @property
    def n_rules(self) -> int:
        return 0 if self.rule_rows is None else len(self.rule_rows)

    @property
    def event(self) -> int | None:
        """The class whose rate is watched. With more than two classes, it is each row's predicted one."""
        targets = self.model.class_targets
        return event_of(self.model) if targets and len(targets[0].classes) == 2 else None

    def rule_rates(self) -> Floats:
        """For a list or a tree of classes: each rule's rate in training, which no class weight has bent."""
        counts = class_counts(self.model)
        overall = counts.sum(axis=0) + 1
        counts = counts + overall / overall.sum()  # one average row, so that no rate is certain
        shares = counts / counts.sum(axis=1, keepdims=True)
        if (event := self.event) is not None:
            return shares[:, event]
        classes = self.model.class_targets[0].classes
        predicted = [classes.index(label) for label in self.model.to_frame()["prediction"].tolist()]
        return shares[np.arange(len(shares)), predicted]


def plan_for(model: Model) -> Plan:
    profile = profile_of(model)
    columns = tuple(_watched(model.schema[name], profile) for name in binned_columns(model))
    score = None
    if profile and profile.score:
        score = Watched(SCORE, profile.score, profile.score.cell_rows(SCORE, profile.n_rows))
    rule_rows, n_training = _training_rows(model, profile)
    notices = [] if profile else [_NO_PROFILE]
    if rule_rows is None:
        notices.append(f"The rules of this {model.kind} model have no counts of rows that new rows can be set against.")
    elif n_training is None and len(rule_rows):
        notices.append("These rules do not say how many training rows there were, so the shares before are estimates.")
    has_rates = model.task in ("classes", "amount", "survival") and (is_scorecard(model) or one_rule_decides(model))
    return Plan(model, columns, score, rule_rows, n_training, has_rates and rule_rows is not None, tuple(notices))


def _watched(column: Column, profile: Profile | None) -> Watched:
    if profile and column.name in profile.columns:
        bins = profile.columns[column.name]
        return Watched(column, bins, bins.cell_rows(column, profile.n_rows))
    # Blanks and unknown values can still be counted.
    n_bins = 1 if column.is_continuous else len(column.categories)
    return Watched(column, Bins([0] * n_bins, None, categories=list(column.categories)), None)


def _training_rows(model: Model, profile: Profile | None) -> tuple[Floats | None, float | None]:
    if profile and profile.rules:
        return np.array(profile.rules, np.float64), profile.n_rows
    if not can_count_rules(model) or (profile and profile.weighted):
        return None, None
    printed = model.to_frame()["training_rows"].to_numpy(np.float64)
    if len(printed) and not printed.any():
        return None, None
    return printed, float(printed.sum()) if one_rule_decides(model) else None
