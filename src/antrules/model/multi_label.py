"""An ordered list for several two-valued labels at once. A rule may name only some of them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.encoding import Values
from antrules.data.schema import Schema, Target
from antrules.data.targets import LABEL_JOINER
from antrules.errors import InputError, unknown_name
from antrules.model.answers import Weights, answer_columns, class_positions, cross_counts
from antrules.model.conditions import Condition, Conjunction
from antrules.model.matching import Matcher, group_rows
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Antecedent, probabilities, rounded
from antrules.model.simplify import simplify, simplify_alone
from antrules.model.storage import records
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, quote
from antrules.model.text.tokens import Line, require_distinct

_HEADING = "Rules for several labels. For each label, the first matching rule that names it decides."
_LABELS = "Labels, with their values for absent and present:"


class Verdict(NamedTuple):
    """What a rule says of one label, both as positions, and the weight of the rows on which it is right or wrong."""

    label: int
    prediction: int
    right: float = 0.0
    wrong: float = 0.0


@dataclass(frozen=True)
class MultiLabelRule(Antecedent):
    verdicts: tuple[Verdict, ...]


class LabelView(NamedTuple):
    """The rules that name one label: their positions, their classes and their probabilities of its presence."""

    rules: NDArray[np.intp]
    predictions: NDArray[np.intp]
    probabilities: NDArray[np.float64]


@dataclass(frozen=True, repr=False, eq=False)
class MultiLabelList(RuleModel[MultiLabelRule]):
    """Rules in order. The default names every label. Each target has two classes: absent, then present."""

    kind = "multi-label-list"
    title = re.escape(_HEADING)
    brackets = "for which each rule decides each label: how many it gets right, and how many wrong"

    schema: Schema
    targets: tuple[Target, ...]
    rules: tuple[MultiLabelRule, ...]
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(set(self.target_columns)) < len(self.targets) or any(len(each.classes) != 2 for each in self.targets):
            raise InputError("each label needs a name of its own and two values")
        super().__post_init__()

    @classmethod
    def from_training(
        cls,
        schema: Schema,
        values: Mapping[str, Values],
        targets: Sequence[Target],
        answers: NDArray[Any],
        rules: Sequence[tuple[Conjunction, Mapping[int, int]]],
        weights: Weights = None,
    ) -> Self:
        """Simplify and count rules, given as conditions and {label's position: 0 or 1}. `answers` holds 0 and 1.

        A label that no rule without conditions names defaults to its majority among all the rows.
        """
        majorities = np.average(answers, axis=0, weights=weights) > 0.5
        rules = [*rules, ((), dict(enumerate(majorities.tolist())))]
        needed: list[set[Condition]] = [set() for _ in rules]
        verdicts: list[list[Verdict]] = [[] for _ in rules]
        for label in range(len(targets)):
            naming = [position for position, (_, named) in enumerate(rules) if label in named]
            for at, conditions in simplify(schema, [rules[position][0] for position in naming]):
                position = naming[at] if conditions else -1
                needed[position].update(conditions)
                verdicts[position].append(Verdict(label, int(rules[naming[at]][1][label])))
        tidy = tuple(
            MultiLabelRule(simplify_alone(schema, tuple(filter(tests.__contains__, conditions))) or (), tuple(named))
            for (conditions, _), tests, named in zip(rules, needed, verdicts, strict=True)
            if named
        )
        return cls(schema, tuple(targets), tidy)._counted(Matcher(schema, values, len(answers)), answers, weights)

    @property
    def target_columns(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @property
    def heading(self) -> str:
        return _HEADING

    @cached_property
    def views(self) -> list[LabelView]:
        """A view for each label. A verdict's probability is (right + 1) / (right + wrong + 2), and at least a half."""
        views = []
        for label in range(len(self.targets)):
            named = {at: each for at, rule in enumerate(self.rules) for each in rule.verdicts if each.label == label}
            predictions = np.array([verdict.prediction for verdict in named.values()])
            evidence = np.array([(verdict.right + 1, verdict.wrong + 1) for verdict in named.values()], np.float64)
            shares = probabilities(evidence, np.zeros_like(predictions))
            views.append(LabelView(np.array(list(named)), predictions, shares[np.arange(len(shares)), 1 - predictions]))
        return views

    def predict(self, table: Any) -> NDArray[Any]:
        """A column for each label."""
        found = zip(self.targets, self._decided(self._matcher(table)), strict=True)
        columns = [target.labels[view.predictions].take(chosen) for target, (view, chosen) in found]
        is_uniform = len({column.dtype for column in columns}) == 1
        return np.column_stack(columns if is_uniform else [column.astype(object) for column in columns])

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        """For each row and label, the probability that the label is present."""
        return np.column_stack([view.probabilities[chosen] for view, chosen in self._decided(self._matcher(table))])

    def outcome_text(self, rule: MultiLabelRule) -> str:
        named = ((self.targets[verdict.label], verdict.prediction) for verdict in rule.verdicts)
        return ", ".join(f"{quote(target.name)} = {label_text(target.classes[at])}" for target, at in named)

    def figures_text(self, rule: MultiLabelRule) -> str:
        figures = (
            f"{quote(self.targets[label].name)}: {number_text(right)}/{number_text(wrong)}"
            for label, _, right, wrong in rule.verdicts
        )
        return f"[{', '.join(figures)}]"

    def to_dict(self) -> dict[str, Any]:
        def entry(verdict: Verdict) -> dict[str, Any]:
            target = self.targets[verdict.label]
            value = target.classes[verdict.prediction]
            return {"label": target.name, "value": value, "right": verdict.right, "wrong": verdict.wrong}

        rules = [
            {"if": records.conjunction_record(rule.conditions), "then": list(map(entry, rule.verdicts))}
            for rule in self.rules
        ]
        return {"targets": list(map(records.target_record, self.targets)), "rules": rules}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        def verdict(entry: Mapping[str, Any]) -> Verdict:
            label = [target.name for target in targets].index(entry["label"])
            counts = records.parse_numbers([entry["right"], entry["wrong"]])
            return Verdict(label, records.parse_class(entry["value"], targets[label]), *counts)

        targets = tuple(map(records.parse_target, records.expect(content["targets"], list)))
        rules = tuple(
            MultiLabelRule(records.parse_conjunction(record["if"], schema), tuple(map(verdict, record["then"])))
            for record in records.expect(content["rules"], list)
        )
        return cls(schema, targets, rules, origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        targets = page.required_note(_LABELS, _read_targets)
        rules = tuple(page.rules(lambda conditions, line: _read_rule(conditions, line, targets)))
        return cls(page.schema, targets, rules, page.origin)

    def _decided(self, matcher: Matcher) -> list[tuple[LabelView, NDArray[np.intp]]]:
        """For each label: its view, and the place in that view of the rule that decides each row."""
        return [(view, matcher.first_match([self.rules[at].conditions for at in view.rules])) for view in self.views]

    def _explanations(self, matcher: Matcher) -> tuple[NDArray[np.intp], Mapping[str, Any]]:
        decided = self._decided(matcher)
        groups, examples = group_rows([chosen for _, chosen in decided], matcher.n_rows)
        rules = np.column_stack([view.rules[chosen[examples]] for view, chosen in decided])
        present = np.column_stack([view.predictions[chosen[examples]] for view, chosen in decided])
        names, consulted = np.array(self.target_columns, object), [sorted(set(row)) for row in rules.tolist()]
        columns: dict[str, Any] = {
            "prediction": [LABEL_JOINER.join(names[row == 1]) for row in present],
            "rule": [" ".join(str(position + 1) for position in row) for row in consulted],
            "text": self._joint_texts(consulted),
        }
        for label, target in enumerate(self.targets):
            columns[f"prediction_{target.name}"] = target.labels[present[:, label]]
            columns[f"rule_{target.name}"] = rules[:, label] + 1
        return groups, columns

    def _rule_columns(self) -> Mapping[str, Any]:
        return {
            "prediction": [self.outcome_text(rule) for rule in self.rules],
            "training_right": [sum(verdict.right for verdict in rule.verdicts) for rule in self.rules],
            "training_wrong": [sum(verdict.wrong for verdict in rule.verdicts) for rule in self.rules],
        }

    def _recounted(self, matcher: Matcher, labels: Any, weights: Weights) -> Self:
        columns = answer_columns(labels, self.target_columns, matcher.n_rows)
        return self._counted(matcher, np.column_stack(list(map(class_positions, self.targets, columns))), weights)

    def _counted(self, matcher: Matcher, answers: NDArray[Any], weights: Weights) -> Self:
        counts: dict[tuple[int, int], tuple[float, ...]] = {}
        for label, (view, chosen) in enumerate(self._decided(matcher)):
            table = cross_counts(chosen, answers[:, label] != view.predictions[chosen], (len(view.rules), 2), weights)
            counts |= {(at, label): rounded(row) for at, row in zip(view.rules.tolist(), table, strict=True)}
        rules = (
            replace(rule, verdicts=tuple(Verdict(*each[:2], *counts[at, each.label]) for each in rule.verdicts))
            for at, rule in enumerate(self.rules)
        )
        return replace(self, rules=tuple(rules))

    def _fault(self, rule: MultiLabelRule) -> str | None:
        named, labels = {verdict.label for verdict in rule.verdicts}, set(range(len(self.targets)))
        if not named or len(named) < len(rule.verdicts) or not named <= labels:
            return "must name at least one label, and none twice"
        for _, prediction, right, wrong in rule.verdicts:
            if prediction not in (0, 1) or not (right >= 0 and wrong >= 0 and right + wrong < math.inf):
                return "has a value or a count that is out of range"
        return None if rule.conditions or named == labels else "is the default, so it must name every label"

    def _notes(self) -> Iterator[str]:
        labels = (f"{quote(each.name)} ({', '.join(map(label_text, each.classes))})" for each in self.targets)
        yield f"{_LABELS} {', '.join(labels)}"


def _read_targets(line: Line) -> tuple[Target, ...]:
    targets = line.series(lambda: Target(line.name(), tuple(line.enclosed("()", line.label))))
    require_distinct([target.name for target in targets])
    if any(len(target.classes) != 2 or len(set(target.classes)) != 2 for target in targets):
        raise InputError("each label needs two values")
    return tuple(targets)


def _read_rule(conditions: Conjunction, line: Line, targets: Sequence[Target]) -> MultiLabelRule:
    names = [target.name for target in targets]

    def label(then: str) -> int:
        if (name := line.name()) not in names:
            raise unknown_name("label", name, names)
        line.expect(then)
        return names.index(name)

    def figure() -> tuple[int, tuple[float, float]]:
        position, right = label(":"), line.amount()
        line.expect("/")
        return position, (right, line.amount())

    named = line.series(lambda: (position := label("="), line.class_position(targets[position].classes)))
    require_distinct([position for position, _ in named])
    if len(named) < (1 if conditions else len(targets)):
        raise InputError("a rule must name a label, and the ELSE must name them all")
    counts = {} if line.next_kind == "end" else dict(line.enclosed("[]", figure))
    return MultiLabelRule(conditions, tuple(Verdict(at, value, *counts.get(at, (0.0, 0.0))) for at, value in named))
