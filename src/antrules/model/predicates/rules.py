"""A classifier made of predicates: a list in which the first match decides, or a weighted vote."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import row_weights
from antrules.data.frames import as_frame
from antrules.data.schema import Schema, Target
from antrules.errors import InputError, listing
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.base import Classifier
from antrules.model.class_rules import Decisions
from antrules.model.conditions import Condition
from antrules.model.matching import group_rows
from antrules.model.predicates import expressions
from antrules.model.predicates.evaluation import Evaluator, Geography
from antrules.model.predicates.expressions import Call, Expression, Layer, Name, Predicate, expression_text
from antrules.model.predicates.functions import BOOLEAN
from antrules.model.predicates.geometry import Members
from antrules.model.rule_model import FIRST_MATCH
from antrules.model.rules import as_points, probabilities, rounded
from antrules.model.storage import records
from antrules.model.text.legend import legend
from antrules.model.text.page import BRACKETS, RECOUNTED
from antrules.model.text.phrases import label_text, number_text, per_class_text, quote

_VOTE = "Each rule that matches gives its weight to its class, and the largest total wins."


class PredicateRule(NamedTuple):
    """IF `predicate` THEN the class at position `prediction`. The default has no predicate; only votes weigh."""

    predicate: Predicate | None
    prediction: int
    counts: tuple[float, ...]
    weight: float | None = None


class FrontPoint(NamedTuple):
    """A rule that the search found, and that no other rule for its class beat in both size and effectiveness."""

    prediction: int
    nodes: int
    effectiveness: float
    used: bool


@dataclass(frozen=True, repr=False, eq=False)
class PredicateRules(Classifier):
    """Numbered rules that end with a default. They vote if they have weights, and are a list otherwise."""

    kind = "predicate-rules"
    exports = frozenset({"sql"})

    schema: Schema
    target: Target
    rules: tuple[PredicateRule, ...]
    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None = None
    geography: Geography = field(default_factory=Geography)
    front: tuple[FrontPoint, ...] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        n_classes, geography = len(self.target.classes), self.geography
        if len(self.predicates) != len(self.rules) - 1 or self.rules[-1].predicate is not None:
            raise InputError("the rules need one default rule, at their end")
        for amounts in (self.prior, self.class_weights or self.prior):
            if len(amounts) != n_classes or not all(0 < amount < math.inf for amount in amounts):
                raise InputError("the prior and the class weights need a positive number for each class")
        for number, rule in enumerate(self.rules, 1):
            if len(rule.counts) != n_classes or not all(0 <= count < math.inf for count in rule.counts):
                raise InputError(f"rule {number} needs a count for each class")
            if rule.predicate is None:
                continue
            if expressions.checked_type(rule.predicate, self.schema, geography.columns, geography.layers) != BOOLEAN:
                raise InputError(f"rule {number} is not a test")
            if (rule.weight is not None) != self.votes or (self.votes and not 1e-9 <= (rule.weight or 0) <= 1):
                raise InputError(f"rule {number}: in a vote every rule has a weight above 0 and up to 1")

    @property
    def predicates(self) -> list[Predicate]:
        return [rule.predicate for rule in self.rules if rule.predicate is not None]

    @property
    def votes(self) -> bool:
        return self.rules[0].weight is not None

    @property
    def classes(self) -> NDArray[Any]:
        return self.target.labels

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        return sum(map(expressions.condition_count, self.predicates))

    @property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self._parts() if isinstance(part, Name | Condition)))

    @property
    def used_layers(self) -> dict[str, Members]:
        return {part.name: self.geography.layers[part.name] for part in self._parts() if isinstance(part, Layer)}

    @cached_property
    def rule_predictions(self) -> NDArray[np.intp]:
        return np.array([rule.prediction for rule in self.rules])

    @cached_property
    def rule_probabilities(self) -> NDArray[np.float64]:
        evidence = (np.array([rule.counts for rule in self.rules]) + self.prior) * (self.class_weights or 1.0)
        return probabilities(evidence, self.rule_predictions)

    @property
    def points(self) -> NDArray[np.float64]:
        """In a vote, the weights as whole numbers."""
        return as_points(np.array([rule.weight for rule in self.rules[:-1]]))[0]

    @property
    def preference(self) -> list[int]:
        """The classes in the order in which they win a tied vote."""
        return np.argsort(-np.array(self.prior), kind="stable").tolist()

    def predict(self, table: Any) -> NDArray[Any]:
        decisions = self._decide(table)
        return self.classes[decisions.predictions].take(decisions.groups)

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        decisions = self._decide(table)
        return decisions.probabilities.take(decisions.groups, axis=0)

    def explain(self, table: Any) -> pd.DataFrame:
        frame = as_frame(table)
        decisions, texts = self._decide(frame), list(map(self.rule_text, self.rules))
        if decisions.consulted is not None:
            groups = [np.flatnonzero(matching).tolist() for matching in decisions.consulted]
            texts = ["; ".join(f"{at + 1}. " * (len(group) > 1) + texts[at] for at in group) for group in groups]
        labels, index = self.classes[decisions.predictions], frame.index
        result = pd.DataFrame({"prediction": labels, "rule": decisions.rules + 1, "text": pd.Categorical(texts)})
        return result.take(decisions.groups).set_axis(pd.RangeIndex(frame.n_rows) if index is None else index)

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        evaluator = self._evaluator(table)
        (series,) = answer_columns(labels, self.target_columns, evaluator.n_rows)
        weights = row_weights(sample_weight, evaluator.n_rows)
        counted = self.counted(evaluator, class_positions(self.target, series), weights)
        return replace(counted, origin={**self.origin, RECOUNTED: True})

    def counted(self, evaluator: Evaluator, classes: NDArray[Any], weights: Weights) -> Self:
        """The same rules, with the counts of these rows. Their classes are positions."""
        rules = []
        for rule, rows in zip(self.rules, self._covers(evaluator), strict=True):
            counts = np.bincount(classes[rows], None if weights is None else weights[rows], len(self.prior))
            rules.append(rule._replace(counts=rounded(counts.astype(np.float64))))
        return replace(self, rules=tuple(rules))

    def rule_text(self, rule: PredicateRule) -> str:
        outcome = label_text(self.target.classes[rule.prediction])
        if rule.predicate is None:
            return f"ELSE {outcome}"
        return f"IF {expression_text(rule.predicate, self.schema)} THEN {outcome}"

    def to_frame(self) -> pd.DataFrame:
        counts = np.array([rule.counts for rule in self.rules])
        own_class = np.arange(self.n_rules), self.rule_predictions
        return pd.DataFrame(
            {
                "rule": np.arange(1, self.n_rules + 1),
                "conditions": [*(expression_text(predicate, self.schema) for predicate in self.predicates), ""],
                "n_conditions": [*map(expressions.condition_count, self.predicates), 0],
                "prediction": self.classes[self.rule_predictions],
                "probability": self.rule_probabilities[own_class],
                **({"weight": [rule.weight for rule in self.rules]} if self.votes else {}),
                "training_rows": counts.sum(axis=1),
                "training_correct": counts[own_class],
                **{f"count({label_text(label)})": counts[:, at] for at, label in enumerate(self.target.classes)},
            }
        )

    def __str__(self) -> str:
        lines = [f"Rules for {quote(self.target.name)}. {_VOTE if self.votes else FIRST_MATCH}", ""]
        for number, rule in enumerate(self.rules, 1):
            weight = "" if rule.weight is None else f"(weight {number_text(rule.weight)})  "
            counts = per_class_text(self.target.classes, rule.counts)
            lines.append(f"{number:>{len(str(self.n_rules))}}. {self.rule_text(rule)}  {weight}{counts}")
        return "\n".join([*lines, "", *self._notes(), *self._legend()])

    def __repr__(self) -> str:
        return f"<PredicateRules for {self.target.name!r}: {self.n_rules} rules, {self.n_conditions} conditions>"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PredicateRules) and (self._own_functions() or other._own_functions()):
            return (self.predicates, str(self)) == (other.predicates, str(other))
        return super().__eq__(other)

    def to_dict(self) -> dict[str, Any]:
        if own := self._own_functions():
            raise InputError(f"these rules call your own function {listing(own)}, which JSON cannot hold; use pickle")
        labels = self.target.classes
        tests = [*map(expressions.expression_record, self.predicates), None]
        return {
            "target": records.target_record(self.target),
            "prior": self.prior,
            "class_weights": self.class_weights,
            "rules": [
                {"if": test, "then": labels[rule.prediction], "counts": rule.counts, "weight": rule.weight}
                for test, rule in zip(tests, self.rules, strict=True)
            ],
            "front": [[labels[point.prediction], *point[1:]] for point in self.front],
            "geometry": self.geography.columns,
            "crs": self.geography.crs,
            "layers": {name: members.wkb for name, members in self.used_layers.items()},
        }

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        target, expect = records.parse_target(content["target"]), records.expect
        rules = tuple(_parse_rule(record, schema, target) for record in expect(content["rules"], list))
        weights = None if content["class_weights"] is None else records.parse_numbers(content["class_weights"])
        layers = {name: Members(records.parse_texts(wkb)) for name, wkb in expect(content["layers"], dict).items()}
        crs = None if content["crs"] is None else expect(content["crs"], str)
        geography = Geography(records.parse_texts(content["geometry"]), layers, crs)
        front = tuple(
            FrontPoint(records.parse_class(label, target), expect(nodes, int), records.parse_number(score), bool(used))
            for label, nodes, score, used in expect(content["front"], list)
        )
        return cls(schema, target, rules, records.parse_numbers(content["prior"]), weights, geography, front, origin)

    def _parts(self) -> Iterator[Expression]:
        return (part for predicate in self.predicates for part in expressions.parts(predicate))

    def _own_functions(self) -> list[str]:
        return sorted(
            {part.function.name for part in self._parts() if isinstance(part, Call) and not part.function.group}
        )

    def _evaluator(self, table: Any) -> Evaluator:
        return Evaluator.for_frame(self.schema, self.geography, as_frame(table), self.predicates)

    def _covers(self, evaluator: Evaluator) -> Iterator[NDArray[np.bool_]]:
        """The rows on which each rule has a say."""
        undecided = np.ones(evaluator.n_rows, dtype=bool)
        for predicate in self.predicates:
            fires = evaluator.fires(predicate)
            yield fires if self.votes else fires & undecided
            undecided &= ~fires
        yield undecided

    def _decide(self, table: Any) -> Decisions:
        evaluator = self._evaluator(table)
        if self.votes:
            return self._vote(list(self._covers(evaluator)))
        deciding = np.zeros(evaluator.n_rows, np.intp)
        for position, rows in enumerate(self._covers(evaluator)):
            np.putmask(deciding, rows, position)
        return Decisions(deciding, np.arange(self.n_rules), self.rule_predictions, self.rule_probabilities)

    def _vote(self, covers: list[NDArray[np.bool_]]) -> Decisions:
        groups, examples = group_rows(covers, len(covers[0]))
        matching = np.column_stack([rows[examples] for rows in covers])
        ballots = np.eye(len(self.prior))[self.rule_predictions] * np.append(self.points, 1.0)[:, None]
        totals, preference = matching @ ballots, np.array(self.preference)
        winners = preference[totals[:, preference].argmax(axis=1)]
        deciding = (matching & (self.rule_predictions == winners[:, None])).argmax(axis=1)
        shares = np.where(matching[:, -1:], self.rule_probabilities[-1], probabilities(totals, winners))
        return Decisions(groups, deciding, winners, shares, matching)

    def _notes(self) -> Iterator[str]:
        labels, source = self.target.classes, RECOUNTED if self.origin.get(RECOUNTED) else "training"
        yield f"{BRACKETS} {source} rows that each rule {'matches' if self.votes else 'decides'}."
        yield "As in SQL, a blank or a division by zero makes a test unknown, even under NOT. Only true matches."
        if self.votes:
            order = ", ".join(label_text(labels[position]) for position in self.preference)
            yield f"ELSE applies only if no rule matches. A tie goes to the first of: {order}"
        yield f"For probabilities{' under ELSE' * self.votes}, add to the counts: {per_class_text(labels, self.prior)}"
        if self.class_weights:
            yield f"Then multiply by the class weights: {per_class_text(labels, self.class_weights)}"
        if layers := [f"{quote(name)} ({len(members.wkb)} shapes)" for name, members in self.used_layers.items()]:
            yield f"Layers, saved with the model: {', '.join(layers)}"
            yield "A test on a layer needs any one of its shapes (disjoint: all). A distance is to the nearest."

    def _legend(self) -> Iterator[str]:
        """The schema holds a column of shapes as text with no known values."""
        spatial = self.geography.columns
        columns, *details = legend(self.schema, set(self.used_columns) - set(spatial))
        for name in map(quote, spatial):
            columns = columns.replace(f" {name} (category", f" {name} (geometry")
        yield from (columns, *details)


def _parse_rule(record: Mapping[str, Any], schema: Schema, target: Target) -> PredicateRule:
    test = None if record["if"] is None else expressions.parse_expression(record["if"], schema)
    if not isinstance(test, Predicate | None):
        raise TypeError(f"expected a test, found {record['if']!r:.60}")
    weight = None if record["weight"] is None or test is None else records.parse_number(record["weight"])
    prediction, counts = records.parse_class(record["then"], target), records.parse_numbers(record["counts"])
    return PredicateRule(test, prediction, counts, weight)
