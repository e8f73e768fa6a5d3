"""Fuzzy rules: each applies to a degree, and the class with the highest degree wins."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Struct, convert
from msgspec import field as record_field
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table
from antrules.data.frames import as_frame
from antrules.data.schema import Label, Schema, Target
from antrules.errors import InputError, unknown_name
from antrules.model.answers import LabelledRows, labelled_rows
from antrules.model.base import Classifier
from antrules.model.conditions import Condition, Operator
from antrules.model.fuzzy.memberships import NORMS, Activator, Floats, FuzzyTest, Positions, any_of
from antrules.model.listing import Entry, Listing
from antrules.model.profile import reprofiled
from antrules.model.rules import probabilities, rounded
from antrules.model.storage import records
from antrules.model.text.page import RECOUNTED
from antrules.model.text.phrases import conjunction_text, label_text, number_text, quote, value_text

FADING = (
    "A test's membership m is 1 where it holds. Past a bound, m falls in a straight line to 0 at the value it fades "
    "to. A blank has m = 0, unless the test says 'missing'."
)
SHARES = "Probabilities are shares of the degrees, or of ELSE's counts if all degrees are 0."
_ELSE = "ELSE counts them all; its larger class wins a tie."
# By whether the rules have been recounted.
ROWS = {
    False: f"[rows: n] counts the training rows that shaped a rule. {_ELSE}",
    True: f"[rows: n] counts the recounted rows of a rule's class on which it is that class's most active. {_ELSE}",
}
# Degrees that differ by less than this share are a tie.
TIE = 1e-12


class _TestRecord(records.ConditionRecord):
    fades_to: float | str | None = None
    or_missing: bool = False


class _RuleRecord(Struct):
    tests: list[_TestRecord] = record_field(name="if")
    then: Label
    rows: float


class _ModelRecord(Struct):
    target: dict[str, Any]
    norm: str
    totals: tuple[float, ...]
    rules: list[_RuleRecord]


class FuzzyRule(NamedTuple):
    """`rows` is the weight of the training rows that the rule's core was fitted to."""

    tests: tuple[FuzzyTest, ...]
    prediction: int
    rows: float

    @property
    def size(self) -> int:
        return sum(test.condition.size for test in self.tests)


class Verdicts(NamedTuple):
    """For each row. The deciding rule is the winning class's most active one."""

    degrees: Floats
    predictions: Positions
    rules: Positions
    probabilities: Floats


@dataclass(frozen=True, repr=False, eq=False)
class FuzzyRules(Classifier):
    """Rules that are all tried. The default, numbered last, applies where none is active.

    Attributes:
        totals: Each class's training weight, which settles ties and gives the default's probabilities.
    """

    kind = "fuzzy-rules"
    exports = frozenset({"sql", "pmml", "python"})

    schema: Schema
    target: Target
    rules: tuple[FuzzyRule, ...]
    totals: tuple[float, ...]
    norm: str = "min"
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.norm not in NORMS:
            raise unknown_name("norm", self.norm, NORMS)
        if len(self.totals) != len(self.target.classes) or min(self.totals) < 0 or not 0 < sum(self.totals) < math.inf:
            raise InputError("the default rule needs a count for each class")
        if not all(0 <= rule.rows < math.inf for rule in self.rules):
            raise InputError("a rule's rows must be a number that is not negative")

    def all_conditions(self) -> Iterator[Condition]:
        return (test.condition for rule in self.rules for test in rule.tests)

    @property
    def n_rules(self) -> int:
        return len(self.rules) + 1

    @property
    def n_conditions(self) -> int:
        return sum(rule.size for rule in self.rules)

    @cached_property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.condition.column for rule in self.rules for test in rule.tests))

    def degrees(self, table: Any) -> Floats:
        """Each class's degree, from 0 to 1, for each row."""
        return self._judge(table).degrees

    def predict(self, table: Any) -> NDArray[Any]:
        return self.classes[self._judge(table).predictions]

    def predict_proba(self, table: Any) -> Floats:
        return self._judge(table).probabilities

    def explain(self, table: Any) -> pd.DataFrame:
        """Also gives the `degree` of the predicted class."""
        frame = as_frame(table)
        degrees, predictions, rules, _ = self._judge(frame)
        consulted, which = np.unique(rules, return_inverse=True)
        texts = pd.Categorical([self.entry(at).text for at in consulted.tolist()]).take(which)
        columns = {"prediction": self.classes[predictions], "rule": rules + 1, "text": texts}
        return pd.DataFrame({**columns, "degree": degrees[np.arange(frame.n_rows), predictions]}, frame.index)

    def verdicts(self, values: Mapping[str, Values], n_rows: int) -> Verdicts:
        """The answers for columns that are already encoded."""
        degrees, strongest = self._by_class(values, n_rows)
        highest = degrees.max(axis=1, keepdims=True)
        winners = np.where(degrees >= highest * (1 - TIE), self.totals, -1).argmax(axis=1)
        shares = probabilities(np.where(highest > 0, degrees, self.totals), winners)
        return Verdicts(degrees, winners, strongest[np.arange(n_rows), winners], shares)

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """The ELSE and ties follow the totals, so their class may change."""
        rows = labelled_rows(self.schema, self.used_columns, self.target, table, labels, sample_weight)
        recounted = replace(self.counted(rows), origin={**self.origin, RECOUNTED: True})
        return reprofiled(recounted, rows.values, len(rows.classes), rows.weights)

    def counted(self, rows: LabelledRows) -> Self:
        """Each row counts for the most active rule of its own class."""
        n_rows = len(rows.classes)
        _, strongest = self._by_class(rows.values, n_rows)
        counts = rounded(np.bincount(strongest[np.arange(n_rows), rows.classes], rows.weights, self.n_rules))
        rules = tuple(rule._replace(rows=count) for rule, count in zip(self.rules, counts, strict=False))
        return replace(self, rules=rules, totals=rounded(np.bincount(rows.classes, rows.weights, len(self.totals))))

    @cached_property
    def listing(self) -> Listing:
        columns = {
            "prediction": self.classes[self._rule_predictions],
            "training_rows": [*(rule.rows for rule in self.rules), 0.0],
        }
        entries = list(map(self.entry, range(self.n_rules)))
        notes = self.notes(bool(self.origin.get(RECOUNTED)))
        return Listing(heading(self.norm).format(quote(self.target.name)), entries, notes, columns)

    def entry(self, position: int) -> Entry:
        label = label_text(self.target.classes[self._rule_predictions[position]])
        if position == len(self.rules):  # the only place that lists the classes, so those with no rows stand too
            pairs = zip(self.target.classes, self.totals, strict=True)
            totals = ", ".join(f"{label_text(each)}: {number_text(total)}" for each, total in pairs)
            return Entry("", 0, label, f"[{totals}]")
        rule = self.rules[position]
        conditions = " AND ".join(map(self._tests_text, _with_intervals(rule.tests)))
        return Entry(conditions, rule.size, label, f"[rows: {number_text(rule.rows)}]", default_word="IF true THEN")

    def notes(self, is_recounted: bool) -> list[str]:
        return [FADING, norm_note(self.norm), SHARES, ROWS[is_recounted]]

    def __repr__(self) -> str:
        return f"<FuzzyRules for {self.target.name!r}: {self.n_rules} rules, {self.n_conditions} conditions>"

    def to_dict(self) -> dict[str, Any]:
        labels = self.target.classes
        return {
            "target": records.target_record(self.target),
            "norm": self.norm,
            "totals": self.totals,
            "rules": [
                {"if": list(map(_test_record, rule.tests)), "then": labels[rule.prediction], "rows": rule.rows}
                for rule in self.rules
            ],
        }

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        found = convert(content, _ModelRecord)
        target = records.parse_target(found.target)
        rules = tuple(_parse_rule(rule, schema, target) for rule in found.rules)
        return cls(schema, target, rules, found.totals, found.norm, origin)

    @cached_property
    def _activator(self) -> Activator:
        return Activator(self.schema, [rule.tests for rule in self.rules], self.norm)

    @cached_property
    def _rule_predictions(self) -> Positions:
        return np.array([*(rule.prediction for rule in self.rules), np.argmax(self.totals)])

    def _judge(self, table: Any) -> Verdicts:
        frame = as_frame(table)
        return self.verdicts(encode_table(self.schema, frame, self.used_columns), frame.n_rows)

    def _by_class(self, values: Mapping[str, Values], n_rows: int) -> tuple[Floats, Positions]:
        """Rows x classes: the degree, and the most active rule, which is the default where none is active."""
        n_classes = len(self.totals)
        degrees = np.zeros(n_rows * n_classes)
        strongest = np.full(n_rows * n_classes, len(self.rules))
        for rows, rules, activations in self._activator.blocks(values, n_rows):
            cells = rows * n_classes + self._rule_predictions[rules]
            order = np.lexsort((-activations, cells))
            starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
            degrees[cells[order[starts]]] = any_of(self.norm, activations[order], starts)
            strongest[cells[order[starts]]] = rules[order[starts]]
        return degrees.reshape(n_rows, n_classes), strongest.reshape(n_rows, n_classes)

    def _tests_text(self, tests: Sequence[FuzzyTest]) -> str:
        """One test, or the two of an interval."""
        column = self.schema[tests[0].condition.column]
        remarks = []
        if tests[0].limit is not None:
            limits = (value_text(column, replace(test.condition, value=test.limit)) for test in tests)
            remarks.append(f"fading to {' and '.join(limits)}")
        if tests[0].or_missing:
            remarks.append("or missing")
        text = conjunction_text(self.schema, tuple(test.condition for test in tests))
        return f"{text} ({', '.join(remarks)})" if remarks else text


def heading(norm: str) -> str:
    """With {} for the target."""
    return f"Fuzzy rules for {{}}, under the {norm} norm. The highest degree wins."


def norm_note(norm: str) -> str:
    _, activation, degree = NORMS[norm]
    return f"Under the {norm} norm, a rule's activation a is {activation}. A class's degree is {degree}."


def _with_intervals(tests: Sequence[FuzzyTest]) -> list[list[FuzzyTest]]:
    """Each test by itself, except that a lower bound and the upper bound after it go together."""
    groups: list[list[FuzzyTest]] = []
    for previous, test in zip((None, *tests), tests, strict=False):
        if previous and _is_interval(previous, test):
            groups[-1].append(test)
        else:
            groups.append([test])
    return groups


def _is_interval(first: FuzzyTest, second: FuzzyTest) -> bool:
    is_alike = first.condition.column == second.condition.column and first.or_missing == second.or_missing
    operators = (first.condition.operator, second.condition.operator)
    return is_alike and first.limit is not None and operators == (Operator.AT_LEAST, Operator.AT_MOST)


def _test_record(test: FuzzyTest) -> records.Record:
    record = dict(records.condition_record(test.condition))
    if test.limit is not None:
        record["fades_to"] = records.value_record(test.limit)
    return record | {"or_missing": True} if test.or_missing else record


def _parse_rule(record: _RuleRecord, schema: Schema, target: Target) -> FuzzyRule:
    tests = tuple(_parse_test(test, schema) for test in record.tests)
    return FuzzyRule(tests, records.parse_class(record.then, target), record.rows)


def _parse_test(record: _TestRecord, schema: Schema) -> FuzzyTest:
    column = schema[record.column]
    limit: Any = records.parse_value(record.fades_to, column.kind)
    test = FuzzyTest(record.condition(schema), limit, record.or_missing)
    test.check(column)
    return test
