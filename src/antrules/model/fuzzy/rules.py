"""Fuzzy rules: each applies to a degree, and the class with the highest degree wins."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table
from antrules.data.frames import as_frame
from antrules.data.schema import Schema, Target
from antrules.errors import InputError, unknown_name
from antrules.model.base import Classifier
from antrules.model.conditions import Condition
from antrules.model.fuzzy.memberships import NORMS, Activator, Floats, FuzzyTest, Positions, any_of
from antrules.model.rules import probabilities
from antrules.model.storage import records
from antrules.model.text.legend import legend
from antrules.model.text.phrases import condition_text, conjunction_text, label_text, number_text, per_class_text, quote

FADING = (
    "A test's membership m is 1 where it holds. Past a bound, m falls in a straight line to 0 at the value it fades "
    "to. A blank has m = 0, unless the test says 'missing'."
)
# Degrees that differ by less than this share are a tie.
_TIE = 1e-12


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
        texts = pd.Categorical([self.rule_text(at) for at in consulted.tolist()]).take(which)
        columns = {"prediction": self.classes[predictions], "rule": rules + 1, "text": texts}
        return pd.DataFrame({**columns, "degree": degrees[np.arange(frame.n_rows), predictions]}, frame.index)

    def verdicts(self, values: Mapping[str, Values], n_rows: int) -> Verdicts:
        """The answers for columns that are already encoded."""
        n_classes = len(self.totals)
        degrees, strongest = np.zeros(n_rows * n_classes), np.full(n_rows * n_classes, len(self.rules))
        for rows, rules, activations in self._activator.blocks(values, n_rows):
            cells = rows * n_classes + self._rule_predictions[rules]
            order = np.lexsort((-activations, cells))
            starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
            degrees[cells[order[starts]]] = any_of(self.norm, activations[order], starts)
            strongest[cells[order[starts]]] = rules[order[starts]]
        by_class = degrees.reshape(n_rows, n_classes)
        highest = by_class.max(axis=1, keepdims=True)
        winners = np.where(by_class >= highest * (1 - _TIE), self.totals, -1).argmax(axis=1)
        shares = probabilities(np.where(highest > 0, by_class, self.totals), winners)
        return Verdicts(by_class, winners, strongest[np.arange(n_rows) * n_classes + winners], shares)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": np.arange(1, self.n_rules + 1),
                "conditions": [*map(self._tests_text, self.rules), ""],
                "n_conditions": [*(rule.size for rule in self.rules), 0],
                "prediction": self.classes[self._rule_predictions],
                "training_rows": [*(rule.rows for rule in self.rules), 0.0],
            }
        )

    def rule_text(self, position: int) -> str:
        label = label_text(self.target.classes[self._rule_predictions[position]])
        if position == len(self.rules):
            return f"ELSE {label}"
        return f"IF {self._tests_text(self.rules[position]) or 'true'} THEN {label}"

    def __str__(self) -> str:
        figures = [f"[rows: {number_text(rule.rows)}]" for rule in self.rules]
        figures.append(per_class_text(self.target.classes, self.totals))
        width, norm = len(str(self.n_rules)), NORMS[self.norm]
        lines = [
            f"Fuzzy rules for {quote(self.target.name)}, under the {self.norm} norm. The highest degree wins.",
            "",
            *(f"{at + 1:>{width}}. {self.rule_text(at)}  {figure}" for at, figure in enumerate(figures)),
            "",
            FADING,
            f"Under the {self.norm} norm, a rule's activation a is {norm.activation_text}. "
            f"A class's degree is {norm.degree_text}.",
            "Probabilities are shares of the degrees, or of ELSE's counts if all degrees are 0.",
            "[rows: n] counts the training rows that shaped a rule. ELSE counts them all; its larger class wins a tie.",
            *legend(self.schema, set(self.used_columns)),
        ]
        return "\n".join(lines)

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
        target = records.parse_target(content["target"])
        rules = tuple(
            FuzzyRule(
                tuple(_parse_test(test, schema) for test in records.expect(record["if"], list)),
                records.parse_class(record["then"], target),
                records.parse_number(record["rows"]),
            )
            for record in records.expect(content["rules"], list)
        )
        totals, norm = records.parse_numbers(content["totals"]), records.expect(content["norm"], str)
        return cls(schema, target, rules, totals, norm, origin)

    @cached_property
    def _activator(self) -> Activator:
        return Activator(self.schema, [rule.tests for rule in self.rules], self.norm)

    @cached_property
    def _rule_predictions(self) -> Positions:
        return np.array([*(rule.prediction for rule in self.rules), np.argmax(self.totals)])

    def _judge(self, table: Any) -> Verdicts:
        frame = as_frame(table)
        return self.verdicts(encode_table(self.schema, frame, self.used_columns), frame.n_rows)

    def _tests_text(self, rule: FuzzyRule) -> str:
        return " AND ".join(self._test_texts(rule))

    def _test_texts(self, rule: FuzzyRule) -> Iterator[str]:
        """The two bounds of a column read as one interval."""
        for (_, or_missing), group in groupby(rule.tests, lambda test: (test.condition.column, test.or_missing)):
            tests = list(group)
            limits = [self._limit_text(test) for test in tests if test.limit is not None]
            notes = [f"fading to {' and '.join(limits)}"] * bool(limits) + ["or missing"] * or_missing
            text = conjunction_text(self.schema, tuple(test.condition for test in tests))
            yield f"{text} ({', '.join(notes)})" if notes else text

    def _limit_text(self, test: FuzzyTest) -> str:
        return condition_text(self.schema[test.condition.column], _at_limit(test)).rpartition(" ")[2]


def _at_limit(test: FuzzyTest) -> Condition:
    return replace(test.condition, value=test.limit)


def _test_record(test: FuzzyTest) -> records.Record:
    record = dict(records.condition_record(test.condition))
    if test.limit is not None:
        record["fades_to"] = records.condition_record(_at_limit(test))["value"]
    return record | {"or_missing": True} if test.or_missing else record


def _parse_test(record: records.Record, schema: Schema) -> FuzzyTest:
    condition = records.parse_condition(record, schema)
    limit: Any = records.parse_condition({**record, "value": record.get("fades_to")}, schema).value
    test = FuzzyTest(condition, limit, records.expect(record.get("or_missing", False), bool))
    test.check(schema[condition.column])
    return test
