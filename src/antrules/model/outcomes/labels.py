"""A rule says of some two-valued labels whether each is present."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Label, Target
from antrules.data.targets import LABEL_JOINER
from antrules.errors import InputError, unknown_name
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.coverage import Coverage
from antrules.model.outcomes.base import Outcome, Record, RuleReader, Says
from antrules.model.rules import Antecedent, probabilities, rounded
from antrules.model.storage.records import parse_class, parse_target, target_record
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, quote
from antrules.model.text.tokens import Line, require_distinct

UNNAMED = -1
_LABELS = "Labels, with their values for absent and present:"


class Verdict(NamedTuple):
    """What a rule says of one label, both as positions, and the weight of the rows on which it is right or wrong."""

    label: int
    prediction: int
    right: float = 0.0
    wrong: float = 0.0


@dataclass(frozen=True)
class LabelsRule(Antecedent):
    verdicts: tuple[Verdict, ...]


class _VerdictRecord(Struct):
    label: str
    value: Label
    right: float
    wrong: float


@dataclass(frozen=True)
class Labels(Outcome[LabelsRule]):
    """Each target has two classes: absent, then present. The default rule names them all."""

    task = "labels"
    brackets = ": how many it gets right, and how many wrong"

    targets: tuple[Target, ...]

    def __post_init__(self) -> None:
        if len(set(self.target_columns)) < len(self.targets) or any(len(each.classes) != 2 for each in self.targets):
            raise InputError("each label needs a name of its own and two values")

    @property
    def target_columns(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return self.targets

    def says(self, rules: Sequence[LabelsRule]) -> Says:
        """For each rule and label: its probability of being present, and the value named or `UNNAMED`."""
        choices = np.full((len(rules), len(self.targets)), UNNAMED)
        evidence = np.ones((*choices.shape, 2))
        for position, rule in enumerate(rules):
            for label, prediction, right, wrong in rule.verdicts:
                choices[position, label] = prediction
                evidence[position, label] += (wrong, right) if prediction else (right, wrong)
        shares = probabilities(evidence.reshape(-1, 2), np.maximum(0, choices).ravel())
        return Says(shares[:, 1].reshape(choices.shape), choices)

    def predictions(self, says: Says) -> NDArray[Any]:
        """A column for each label."""
        assert says.choices is not None
        columns = [target.labels[chosen] for target, chosen in zip(self.targets, says.choices.T, strict=True)]
        is_uniform = len({column.dtype for column in columns}) == 1
        return np.column_stack(columns if is_uniform else [column.astype(object) for column in columns])

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        return says.amounts

    def explanation(self, says: Says) -> dict[str, Any]:
        assert says.choices is not None
        names = np.array(self.target_columns, object)
        pairs = zip(self.targets, says.choices.T, strict=True)
        each = {f"prediction_{target.name}": target.labels[chosen] for target, chosen in pairs}
        return {"prediction": [LABEL_JOINER.join(names[row == 1]) for row in says.choices], **each}

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.intp]:
        columns = answer_columns(labels, self.target_columns, n_rows)
        return np.column_stack(list(map(class_positions, self.targets, columns)))

    def counted(
        self, rules: Sequence[LabelsRule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterator[LabelsRule]:
        """`coverage` has the rows of each verdict in turn."""
        verdict_rows = iter(coverage)

        def counted(verdict: Verdict) -> Verdict:
            rows = next(verdict_rows)
            is_wrong = answers[rows, verdict.label] != verdict.prediction
            counts = np.bincount(is_wrong, None if weights is None else weights[rows], 2)
            return Verdict(verdict.label, verdict.prediction, *rounded(counts.astype(np.float64)))

        return (replace(rule, verdicts=tuple(map(counted, rule.verdicts))) for rule in rules)

    def fault(self, rule: LabelsRule) -> str | None:
        named = {verdict.label for verdict in rule.verdicts}
        labels = set(range(len(self.targets)))
        if not named or len(named) < len(rule.verdicts) or not named <= labels:
            return "must name at least one label, and none twice"
        for _, prediction, right, wrong in rule.verdicts:
            if prediction not in (0, 1) or not (right >= 0 and wrong >= 0 and right + wrong < math.inf):
                return "has a value or a count that is out of range"
        return None if rule.conditions or named == labels else "is the default, so it must name every label"

    def text(self, rule: LabelsRule) -> str:
        named = ((self.targets[verdict.label], verdict.prediction) for verdict in rule.verdicts)
        return ", ".join(f"{quote(target.name)} = {label_text(target.classes[at])}" for target, at in named)

    def figures(self, rules: Sequence[LabelsRule]) -> Iterator[str]:
        for rule in rules:
            figures = (
                f"{quote(self.targets[label].name)}: {number_text(right)}/{number_text(wrong)}"
                for label, _, right, wrong in rule.verdicts
            )
            yield f"[{', '.join(figures)}]"

    def frame_columns(self, rules: Sequence[LabelsRule]) -> dict[str, Any]:
        return {
            "prediction": [self.text(rule) for rule in rules],
            "training_right": [sum(verdict.right for verdict in rule.verdicts) for rule in rules],
            "training_wrong": [sum(verdict.wrong for verdict in rule.verdicts) for rule in rules],
        }

    def notes(self, rules: Sequence[LabelsRule]) -> Iterable[str]:
        labels = (f"{quote(each.name)} ({', '.join(map(label_text, each.classes))})" for each in self.targets)
        return [f"{_LABELS} {', '.join(labels)}"]

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[LabelsRule]]:
        targets = page.required_note(_LABELS, _read_targets)
        return cls(targets), partial(_read_rule, targets=targets)

    def record(self) -> Record:
        return {"targets": list(map(target_record, self.targets))}

    def rule_record(self, rule: LabelsRule) -> Record:
        def entry(verdict: Verdict) -> Record:
            target = self.targets[verdict.label]
            value = target.classes[verdict.prediction]
            return {"label": target.name, "value": value, "right": verdict.right, "wrong": verdict.wrong}

        return {"then": list(map(entry, rule.verdicts))}

    @classmethod
    def parse(cls, record: Record) -> Self:
        return cls(tuple(map(parse_target, convert(record["targets"], list))))

    def parse_rule(self, conditions: Conjunction, record: Record) -> LabelsRule:
        def verdict(entry: _VerdictRecord) -> Verdict:
            label = self.target_columns.index(entry.label)
            return Verdict(label, parse_class(entry.value, self.targets[label]), entry.right, entry.wrong)

        return LabelsRule(conditions, tuple(map(verdict, convert(record["then"], list[_VerdictRecord]))))


def _read_targets(line: Line) -> tuple[Target, ...]:
    targets = line.series(lambda: Target(line.name(), tuple(line.enclosed("()", line.label))))
    require_distinct([target.name for target in targets])
    if any(len(target.classes) != 2 or len(set(target.classes)) != 2 for target in targets):
        raise InputError("each label needs two values")
    return tuple(targets)


def _read_rule(conditions: Conjunction, line: Line, targets: Sequence[Target]) -> LabelsRule:
    names = [target.name for target in targets]

    def label(then: str) -> int:
        if (name := line.name()) not in names:
            raise unknown_name("label", name, names)
        line.expect(then)
        return names.index(name)

    def figure() -> tuple[int, tuple[float, float]]:
        position = label(":")
        right = line.amount()
        line.expect("/")
        return position, (right, line.amount())

    named = line.series(lambda: (position := label("="), line.class_position(targets[position].classes)))
    require_distinct([position for position, _ in named])
    if len(named) < (1 if conditions else len(targets)):
        raise InputError("a rule must name a label, and the ELSE must name them all")
    counts = {} if line.next_kind == "end" else dict(line.enclosed("[]", figure))
    return LabelsRule(conditions, tuple(Verdict(at, value, *counts.get(at, (0.0, 0.0))) for at, value in named))
