"""The conditions that count most against a row: those that raise its risk, and the good ones that it lacks.

A model has a fixed series of possible reasons, the weightiest first. A row gets the first few that apply to it,
with at most one on any topic. Python and every export walk the same series.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import PRESENCE_TESTS, Condition, Conjunction, Operator, opposite
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.outcomes.points.risk import Risk
from antrules.model.outcomes.points.survival import Survival
from antrules.model.text.words import condition_words
from antrules.parameters import require_whole

if TYPE_CHECKING:
    from antrules.model.rule_model import RuleModel

MOST_REASONS = 20


class Reason(NamedTuple):
    """It applies where its conditions hold, and in a list only to the rows that one of `rules` decides."""

    conditions: Conjunction
    rules: tuple[int, ...] | None = None

    @property
    def topic(self) -> tuple[str, ...]:
        return tuple(sorted({condition.column for condition in self.conditions}))

    def words(self, schema: Schema) -> str:
        return " and ".join(condition_words(schema[test.column], test) for test in self.conditions)


def possible_reasons(model: "RuleModel") -> list[Reason]:
    outcome = getattr(model, "outcome", None)
    if isinstance(outcome, Risk | Survival):
        return _of_scorecard(model)
    if model.kind == "rule-list" and isinstance(outcome, Classes) and len(outcome.prior) == 2:
        return list(_of_list(model, outcome))
    raise InputError("reasons need a list or a scorecard for two classes, or a scorecard for survival")


def reason_columns(model: "RuleModel", matcher: Matcher, n_reasons: int) -> dict[str, pd.Categorical]:
    """`reason_1` and so on. They are blank where a row has fewer."""
    require_whole("reasons", n_reasons, 1, MOST_REASONS)
    reasons = possible_reasons(model)
    is_list = isinstance(model.combiner, FirstMatch)
    deciding = FirstMatch().coverage(model.rules, matcher).deciding if is_list else np.empty(0)
    texts = list(dict.fromkeys(reason.words(model.schema) for reason in reasons))
    codes = np.full((n_reasons, matcher.n_rows), -1, np.int32)
    n_given = np.zeros(matcher.n_rows, np.intp)
    mentioned: dict[tuple[str, ...], Any] = {}
    for reason in reasons:
        applies = matcher.covers(reason.conditions) & ~mentioned.get(reason.topic, np.False_)
        if reason.rules is not None:
            applies &= np.isin(deciding, reason.rules)
        mentioned[reason.topic] = mentioned.get(reason.topic, False) | applies
        rows = np.flatnonzero(applies & (n_given < n_reasons))
        codes[n_given[rows], rows] = texts.index(reason.words(model.schema))
        n_given[rows] += 1
    categories: pd.Index[Any] = pd.Index(texts, dtype=str)
    return {f"reason_{number}": pd.Categorical.from_codes(row, categories) for number, row in enumerate(codes, 1)}


def _of_scorecard(model: "RuleModel") -> list[Reason]:
    """A line counts against a row by the points that the row would lose, or gain, on its other side."""
    reasons = []
    for rule in sorted(model.rules, key=lambda rule: -abs(rule.points[0])):
        if rule.points[0] > 0:
            reasons.append(Reason(rule.conditions))
        elif rule.points[0] < 0:
            reasons += map(Reason, _failures(model.schema, rule.conditions))
    return list(dict.fromkeys(reasons))


def _of_list(model: "RuleModel", outcome: Classes) -> Iterator[Reason]:
    """First the deciding rule's own conditions, if it raises the risk. Then what kept the row out of safer rules."""
    rules = model.rules
    event = outcome.event_of(rules)
    evidence = outcome.says(rules).amounts
    # A rule that a person made flag its rows counts as the riskiest, whatever its counts.
    risks = evidence[:, event] / evidence.sum(axis=1) + [rule.prediction == event for rule in rules]
    shares = evidence.sum(axis=1)
    raises_risk = [risks[at] > np.average(risks[at + 1 :], weights=shares[at + 1 :]) for at in range(len(rules) - 1)]
    for position in np.flatnonzero(raises_risk).tolist():
        yield from (Reason(tests, (position,)) for tests in _by_column(rules[position].conditions))
    for safer in np.argsort(risks, kind="stable").tolist():
        later = tuple(at for at in range(safer + 1, len(rules)) if risks[at] > risks[safer])
        # Missing a rule that itself counts against its rows is nothing to hold against anyone.
        if later and not raises_risk[safer] and rules[safer].prediction != event:
            yield from (Reason(tests, later) for tests in _failures(model.schema, rules[safer].conditions))


def _by_column(conditions: Conjunction) -> Iterator[Conjunction]:
    for name in dict.fromkeys(condition.column for condition in conditions):
        yield tuple(condition for condition in conditions if condition.column == name)


def _failures(schema: Schema, conditions: Sequence[Condition]) -> Iterator[Conjunction]:
    """Each way in which a row can fail these conditions."""
    for condition in conditions:
        column = schema[condition.column]
        failure = opposite(column, condition)
        others = [category for category in column.categories if category != failure.value]
        if failure.operator is Operator.DIFFERS and len(others) == 1:  # "is yes" reads better than "is not no"
            yield (Condition(column.name, Operator.EQUALS, others[0]),)
        yield (failure,)
        if condition.operator not in PRESENCE_TESTS:
            yield (Condition(condition.column, Operator.IS_MISSING),)
