"""The one model that is made of IF-THEN rules. Its outcome says what a rule says, and its combiner who decides."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import row_weights
from antrules.data.frames import as_frame
from antrules.data.schema import Schema, Target
from antrules.errors import InputError, listing
from antrules.model.answers import Weights
from antrules.model.base import Classifier, Model
from antrules.model.combiners.base import Combiner, Decisions, refuse_faults
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.total import Total
from antrules.model.conditions import Condition, require_number_column
from antrules.model.decisions.costs import cost_matrix, cutoff_costs
from antrules.model.decisions.needs import NEEDS, Need, NeedWarning, Scored
from antrules.model.decisions.reasons import reason_columns
from antrules.model.kinds import RuleKind, kind_of
from antrules.model.listing import Entry, Listing
from antrules.model.matching import Matched, Matcher
from antrules.model.origin import DECISION
from antrules.model.outcomes.base import Outcome, Record
from antrules.model.outcomes.classes import Classes
from antrules.model.outcomes.points.survival import Survival
from antrules.model.profile import reprofiled
from antrules.model.syntax import Syntax
from antrules.model.text.page import BRACKETS, RECOUNTED
from antrules.parameters import require_number


@dataclass(frozen=True, repr=False, eq=False)
class RuleModel(Model):
    """A list, a set, a vote or a scorecard. `rule_model` makes one."""

    schema: Schema
    rules: tuple[Any, ...]
    outcome: Outcome[Any]
    combiner: Combiner
    syntax: Syntax = field(default_factory=Syntax)
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for rule in self.rules:
            self.syntax.check(self.schema, rule.conditions)
            for name in rule.measured_columns:
                require_number_column(self.schema[name])
        refuse_faults(self.rules, self.outcome.fault)
        self.combiner.check(self.rules, self.outcome)

    @property
    def kind(self) -> str:
        return self._kind.name

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def exports(self) -> frozenset[str]:
        return self.syntax.exports

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        return sum(rule.size for rule in self.rules)

    @cached_property
    def used_columns(self) -> tuple[str, ...]:
        by_rule = ((*self.syntax.columns(rule.conditions), *rule.measured_columns) for rule in self.rules)
        return tuple(dict.fromkeys(name for names in by_rule for name in names))

    @property
    def target_columns(self) -> tuple[str, ...]:
        return self.outcome.target_columns

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return self.outcome.class_targets

    @property
    def labels(self) -> tuple[str, ...]:
        """For several labels or a hierarchy: the names of the columns that `predict` gives."""
        return getattr(self.outcome, "labels", self.target_columns)

    @cached_property
    def listing(self) -> Listing:
        entries = list(map(self._entry, self.rules, self.outcome.figures(self.rules)))
        source = RECOUNTED if self.origin.get(RECOUNTED) else "training"
        notes = [
            f"{BRACKETS} {source} rows {self.combiner.brackets}{self.outcome.brackets}.{self.syntax.blanks}",
            *self.syntax.notes(self.rules),
            *self.combiner.notes(self.outcome),
            *self.outcome.notes(self.rules),
        ]
        return Listing(
            self._kind.heading(self.outcome, self.combiner),
            self.combiner.arranged(entries),
            notes,
            {**self.combiner.frame_columns(), **self.outcome.frame_columns(self.rules)},
            self.outcome.opening(),
            self.outcome.closing(self.rules),
        )

    def all_conditions(self) -> Iterator[Condition]:
        return (condition for rule in self.rules for condition in self.syntax.conditions(rule.conditions))

    def matcher(self, table: Any) -> Matcher:
        if isinstance(table, Matched):
            return table.matcher
        return self.syntax.matcher(self.schema, table, self.rules, self.used_columns)

    def decide(self, matcher: Matcher) -> Decisions:
        return self.combiner.decide(self.rules, self.outcome, matcher)

    def predict(self, table: Any) -> NDArray[Any]:
        decisions = self.decide(self.matcher(table))
        return decisions.by_row(self.outcome.predictions(decisions.says))

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        """For each row, the probability of each class, or of each label's being present."""
        decisions = self.decide(self.matcher(table))
        return decisions.by_row(self.outcome.probabilities(decisions.says))

    def predict_survival(self, table: Any) -> pd.DataFrame:
        """For a survival scorecard: each row's chance of no event by each of its times, which name the columns."""
        if not isinstance(self.outcome, Survival):
            raise InputError(f"a {self.kind} model does not predict survival")
        frame = as_frame(table)
        return pd.DataFrame(self.outcome.survival(self.predict(frame)), frame.index, list(self.outcome.times))

    def explain(self, table: Any, reasons: int = 0) -> pd.DataFrame:
        """With `reasons`, that many further columns say in plain words what counts most against each row."""
        frame = as_frame(table)
        matcher = self.matcher(frame)
        decisions, columns = self.combiner.explanation(self.rules, self.outcome, matcher, self.listing)
        explained = pd.DataFrame({**columns, "text": pd.Categorical(columns["text"])})
        if decisions.groups is not None:
            explained = explained.take(decisions.groups)
        if reasons:
            explained = explained.assign(**reason_columns(self, matcher, reasons))
        return explained.set_axis(pd.RangeIndex(frame.n_rows) if frame.index is None else frame.index)

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        matcher = self.matcher(table)
        weights = row_weights(sample_weight, matcher.n_rows)
        return reprofiled(self.refigured(matcher, labels, weights), matcher.values, matcher.n_rows, weights)

    def refigured(self, matcher: Matcher, labels: Any, weights: Weights) -> Self:
        """As `recount`, but the profile stays as it is."""
        answers = self.outcome.answers(labels, matcher.n_rows)
        outcome = self.outcome.recalibrated(lambda: self.decide(matcher).says, answers, weights)
        recounted = replace(self, outcome=outcome, origin={**self.origin, RECOUNTED: True})
        return recounted.counted(matcher, answers, weights)

    def counted(self, matcher: Matcher, answers: NDArray[Any], weights: Weights) -> Self:
        """The same rules, with the figures of rows whose answers are already encoded."""
        coverage = self.combiner.coverage(self.rules, matcher)
        return replace(self, rules=tuple(self.outcome.counted(self.rules, coverage, answers, weights)))

    def to_text(self) -> str:
        if refusal := self.syntax.refusal_to_save(self.rules):
            raise InputError(refusal)
        return "\n".join([super().to_text(), *self.syntax.appendix(self.rules)])

    def to_dict(self) -> dict[str, Any]:
        if refusal := self.syntax.refusal_to_save(self.rules):
            raise InputError(refusal)
        record = self.combiner.record(self.rules, self.outcome, self._plain_record)
        return {**record, **self.syntax.record(self.rules, self.outcome)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleModel) or self.kind != other.kind:
            return False
        if (self.rules, self.outcome, self.combiner) != (other.rules, other.outcome, other.combiner):
            return False
        return all(self.schema[name] == other.schema[name] for name in self.used_columns)

    def __repr__(self) -> str:
        return f"<{self.kind} for {listing(self.target_columns)}: {self.n_rules} rules, {self.n_conditions} conditions>"

    @property
    def _kind(self) -> RuleKind:
        return kind_of(self.outcome, self.combiner, self.syntax)

    def _entry(self, rule: Any, figures: str) -> Entry:
        is_plain = all(isinstance(test, Condition) for test in rule.conditions)
        conditions = self.syntax.text(self.schema, rule.conditions)
        return Entry(conditions, rule.size, self.outcome.text(rule), figures, rule.conditions if is_plain else ())

    def _plain_record(self, rules: Sequence[Any]) -> Record:
        listed = [{"if": self.syntax.tests_record(rule.conditions), **self.outcome.rule_record(rule)} for rule in rules]
        return {**self.outcome.record(), "rules": listed}

    def _legend(self, described: Collection[str]) -> list[str]:
        return self.syntax.legend(self.schema, described)


class RuleClassifier(RuleModel, Classifier):
    """A rule model that predicts one class for each row."""

    @property
    def target(self) -> Target:  # type: ignore[override]
        return self.outcome.class_targets[0]

    def decided_classes(self, matcher: Matcher) -> NDArray[np.intp]:
        """Each row's predicted class, as a position in `classes`."""
        decisions = self.decide(matcher)
        assert decisions.says.choices is not None
        return decisions.by_row(decisions.says.choices)

    @property
    def event(self) -> int:
        """For two classes: the position of the one whose risk is measured."""
        if len(self.target.classes) != 2:
            raise InputError(f"a cut-off needs two classes, but there are {len(self.target.classes)}; give costs")
        return self.outcome.event_of(self.rules) if isinstance(self.outcome, Classes) else self.outcome.event  # type: ignore[attr-defined]

    def risks(self, matcher: Matcher) -> NDArray[np.float64]:
        """Each row's probability of the event. A fixed rule's rows have 0 or 1, since no cut-off moves them."""
        decisions = self.decide(matcher)
        risks = self.outcome.probabilities(decisions.says)[:, self.event]
        if isinstance(self.outcome, Classes):
            fixed = [(position, rule) for position, rule in enumerate(self.rules) if rule.is_fixed]
            for position, rule in fixed:
                risks[position] = rule.prediction == self.event
        return decisions.by_row(risks)

    def with_costs(self, costs: Any) -> Self:
        """The same rules and probabilities, predicting the class that costs least.

        Args:
            costs: {class: the cost of missing it}, {true class: {answer: cost}}, or a square table with a row for each
                true class. An error that is left out costs 1.
        """
        if not isinstance(self.combiner, FirstMatch | Total):
            raise InputError(f"only a list or a scorecard can take a cut-off or costs, and this is a {self.kind} model")
        outcome, rules = self.outcome.deciding(self.rules, cost_matrix(self.target, costs))
        origin = {name: value for name, value in self.origin.items() if name != DECISION}
        return replace(self, outcome=outcome, rules=tuple(rules), origin=origin)

    def with_cutoff(self, cutoff: float) -> Self:
        """The same rules and probabilities, predicting the event wherever its probability is at least this."""
        require_number("cutoff", cutoff, 0, 1)
        model = replace(self, outcome=replace(self.outcome, event=self.event))  # type: ignore[type-var]
        return model.with_costs(cutoff_costs(self.event, cutoff))

    def with_need(self, table: Any, labels: Any, sample_weight: Any = None, **need: float) -> Self:
        """With the cut-off that gives `min_recall`, `min_precision` or `max_flagged` on these unseen rows."""
        if len(need) != 1 or not need.keys() <= NEEDS.keys():
            raise InputError(f"give one of {listing(NEEDS)}")
        asked = Need(*need.popitem())
        require_number(*asked, 0, 1)
        matcher = self.matcher(table)
        weights = row_weights(sample_weight, matcher.n_rows)
        is_event = self.outcome.answers(labels, matcher.n_rows) == self.event
        if asked.name != "max_flagged" and not is_event.any():
            raise InputError(f"{asked.name} needs some events, but no row is {self.target.classes[self.event]!r}")
        rows = Scored(self.risks(matcher), is_event, np.ones(matcher.n_rows) if weights is None else weights)
        cutoff = asked.cutoff(rows)
        if message := asked.shortfall(rows.rates(cutoff)):
            warnings.warn(message, NeedWarning, stacklevel=2)
        return self.with_cutoff(cutoff)


def rule_model(
    schema: Schema,
    rules: Sequence[Any],
    outcome: Outcome[Any],
    combiner: Combiner,
    syntax: Syntax | None = None,
    origin: Mapping[str, Any] | None = None,
) -> RuleModel:
    model_class = RuleClassifier if outcome.task == "classes" else RuleModel
    return model_class(schema, tuple(rules), outcome, combiner, syntax or Syntax(), origin or {})
