"""One stage of a stack: groups of trees or of fuzzy rules, whose answers are averaged."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from antrules.data.encoding import Values
from antrules.data.schema import Column, Kind, Schema, Target
from antrules.model.fuzzy.memberships import Floats, Positions
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.rules import TIE_MARGIN
from antrules.model.text.phrases import label_text
from antrules.model.trees.models import DecisionTree

Member = DecisionTree | FuzzyRules

# Later stages test the new columns, so short values keep their rules short.
DECIMALS = 3


class Group(NamedTuple):
    """`columns` names the new column for each class, under which later stages see the group's answers."""

    name: str
    weight: float
    members: tuple[Member, ...]
    columns: tuple[str, ...]

    def fault(self, target: Target) -> str | None:
        if len(self.columns) != len(target.classes):
            return "a group gives one column for each class"
        if any(member.target != target for member in self.members):
            return "a group's members need the ensemble's classes"
        return None if 1e-100 < self.weight < 1e100 else "a group's weight must be a positive number"


Stage = tuple[Group, ...]


def member_shares(member: Member, values: Mapping[str, Values], n_rows: int) -> Floats:
    if isinstance(member, FuzzyRules):
        return member.verdicts(values, n_rows).probabilities
    return member.judge(values, n_rows).totals


def member_rules(member: Member, values: Mapping[str, Values], n_rows: int) -> Positions:
    """The position of the rule that the member reports for each row."""
    if isinstance(member, FuzzyRules):
        return member.verdicts(values, n_rows).rules
    return member.deciding(member.judge(values, n_rows))


def group_shares(group: Group, values: Mapping[str, Values], n_rows: int) -> Floats:
    return mean(member_shares(member, values, n_rows) for member in group.members)


def mean(parts: Iterable[Floats]) -> Floats:
    """Added one after another, so that a row's answer does not depend on how many rows there are."""
    rest = iter(parts)
    total = np.array(next(rest), order="C")
    size = 1
    for part in rest:
        total += part
        size += 1
    return total / size


def new_values(names: Sequence[str], shares: Floats) -> dict[str, Values]:
    """Halves round up, even if the sum fell short by a rounding error."""
    scale = 10**DECIMALS
    return dict(zip(names, np.floor(np.ascontiguousarray(shares.T) * scale + (0.5 + 1e-9)) / scale, strict=True))


def group_mean(groups: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """A stage's shares, from those of its groups."""
    return mean(
        [shares * (weight * len(weights) / sum(weights)) for shares, weight in zip(groups, weights, strict=True)]
    )


def stack_answer(stages: Sequence[Floats], class_weights: tuple[float, ...] | None) -> tuple[Floats, Positions]:
    """From each stage's shares: the whole stack's, and the winning classes."""
    shares = mean(stages) * (class_weights or 1.0)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares, (shares >= shares.max(axis=1, keepdims=True) - TIE_MARGIN / 10).argmax(axis=1)


def widened(schema: Schema, names: Sequence[str]) -> Schema:
    return Schema((*schema.columns, *(Column(name, Kind.NUMBER) for name in names)))


def column_names(schema: Schema, target: Target, stage: int, group: str) -> tuple[str, ...]:
    """Such as stage1.trees.P(yes), with underscores in front if the table has such a column already."""
    names = [f"stage{stage}.{group}.P({label_text(label)})" for label in target.classes]
    choices = (tuple("_" * extra + name for name in names) for extra in count())
    return next(choice for choice in choices if schema.positions.keys().isdisjoint(choice))
