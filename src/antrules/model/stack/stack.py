"""Stages of trees and fuzzy rules. Later stages test the answers of earlier ones, and all have a say."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table, locate_columns
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Schema, Target
from antrules.model.base import Classifier
from antrules.model.conditions import Condition
from antrules.model.fuzzy.memberships import Floats
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.rules import probabilities
from antrules.model.stack.stages import (
    DECIMALS,
    Group,
    Member,
    Stage,
    group_mean,
    mean,
    member_shares,
    new_values,
    stack_answer,
    widened,
)
from antrules.model.storage import records
from antrules.model.text.legend import legend
from antrules.model.text.phrases import label_text, number_text, per_class_text, quote
from antrules.model.trees.models import DecisionTree

_MEMBER_KINDS: dict[str, type[Member]] = {DecisionTree.kind: DecisionTree, FuzzyRules.kind: FuzzyRules}
_SHARED_COLUMNS = ["rule", "conditions", "n_conditions", "prediction", "training_rows"]


class Seat(NamedTuple):
    """A member and its place. `stage` counts from 1, and `offset` rules come before the member's own."""

    stage: int
    group: Group
    model: Member
    offset: int


class Outcome(NamedTuple):
    values: dict[str, Values]  # the added columns too
    shares: Floats
    winners: NDArray[np.intp]


@dataclass(frozen=True, repr=False, eq=False)
class Stack(Classifier):
    """Rules are numbered in one run through all the members."""

    kind = "stack"

    schema: Schema
    target: Target
    stages: tuple[Stage, ...]
    class_weights: tuple[float, ...] | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def members(self) -> tuple[Seat, ...]:
        seats, offset = [], 0
        for number, stage in enumerate(self.stages, 1):
            for group in stage:
                for model in group.members:
                    seats.append(Seat(number, group, model, offset))
                    offset += model.n_rules
        return tuple(seats)

    def all_conditions(self) -> Iterator[Condition]:
        return (condition for seat in self.members for condition in seat.model.all_conditions())

    def with_schema(self, schema: Schema) -> Self:
        return self.from_dict(json.loads(json.dumps(self.to_dict())), schema, self.origin)

    @property
    def n_rules(self) -> int:
        return sum(seat.model.n_rules for seat in self.members)

    @property
    def n_conditions(self) -> int:
        return sum(seat.model.n_conditions for seat in self.members)

    @cached_property
    def used_columns(self) -> tuple[str, ...]:
        used = dict.fromkeys(name for seat in self.members for name in seat.model.used_columns)
        return tuple(name for name in used if name in self.schema.positions)

    def predict(self, table: Any) -> NDArray[Any]:
        return self.classes[self._run(as_frame(table)).winners]

    def predict_proba(self, table: Any) -> Floats:
        _, shares, winners = self._run(as_frame(table))
        return probabilities(shares, winners)

    def expand(self, table: Any) -> pd.DataFrame:
        """The columns in use, and those that the stages add: a table that any one member can score or explain."""
        frame = as_frame(table)
        return self._expanded(frame, self._run(frame).values)

    def explain(self, table: Any) -> pd.DataFrame:
        """The rule is that of the first `member` among those that give the predicted class the highest probability."""
        frame = as_frame(table)
        (values, shares, winners), each_row = self._run(frame), np.arange(frame.n_rows)
        speakers, highest = np.zeros(frame.n_rows, np.intp), np.full(frame.n_rows, -1.0)
        for number, seat in enumerate(self.members, 1):
            backing = member_shares(seat.model, values, frame.n_rows)[each_row, winners]
            speakers[backing > highest], highest = number, np.maximum(highest, backing)
        expanded = self._expanded(frame, values)
        rules, texts = np.zeros(frame.n_rows, np.intp), np.empty(frame.n_rows, object)
        for number in np.unique(speakers).tolist():
            own = speakers == number
            *_, model, offset = self.members[number - 1]
            cited, which = np.unique(model.explain(expanded[own])["rule"], return_inverse=True)
            rules[own] = cited[which] + offset
            texts[own] = np.array([model.rule_text(rule - 1) for rule in cited.tolist()], object)[which]
        columns = {"prediction": self.classes[winners], "rule": rules, "text": pd.Categorical(texts)}
        return pd.DataFrame({**columns, "member": speakers, "probability": shares[each_row, winners]}, frame.index)

    def to_frame(self) -> pd.DataFrame:
        parts = []
        for number, (stage, group, model, offset) in enumerate(self.members, 1):
            own = model.to_frame()[_SHARED_COLUMNS]
            parts.append(own.assign(rule=own["rule"] + offset, stage=stage, group=group.name, member=number))
        return pd.concat(parts, ignore_index=True)

    def __str__(self) -> str:
        size = f"{len(self.stages)} stage(s) and {len(self.members)} members"
        lines = [f"An ensemble for {quote(self.target.name)}, with {size}. The likeliest class wins."]
        notes, width = dict.fromkeys(self._notes()), len(str(self.n_rules)) + 1
        for (stage, _), numbered in groupby(enumerate(self.members, 1), lambda at: (at[1].stage, at[1].group.name)):
            seats = dict(numbered)
            lines += ["", self._group_heading(stage, seats[min(seats)].group)]
            for number, seat in seats.items():
                heading, rules, footer = str(seat.model).split("\n\n")
                lines += ["", f"Member {number}. {heading}", *_renumbered(rules, seat, width)]
                described = set(legend(seat.model.schema, set(seat.model.used_columns)))
                notes |= dict.fromkeys(note for note in footer.split("\n") if note not in described)
        return "\n".join([*lines, "", *notes, *legend(self.schema, set(self.used_columns))])

    def __repr__(self) -> str:
        return f"<Stack for {self.target.name!r}: {len(self.stages)} stages, {self.n_rules} rules>"

    def to_dict(self) -> dict[str, Any]:
        stages = [list(map(_group_record, stage)) for stage in self.stages]
        return {"target": records.target_record(self.target), "class_weights": self.class_weights, "stages": stages}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        target, stages, known = records.parse_target(content["target"]), [], widened(schema, ())
        for record in records.expect(content["stages"], list):
            stages.append(tuple(_parse_group(group, known, target) for group in records.expect(record, list)))
            known = widened(known, [name for group in stages[-1] for name in group.columns])
        if not (stages and all(stages)) or len(known.positions) < len(known.columns):
            raise ValueError("a stack needs stages, each with groups whose columns have new names")
        weights = None if content["class_weights"] is None else records.parse_numbers(content["class_weights"])
        if weights is not None and (len(weights) != len(target.classes) or not all(0 < w < math.inf for w in weights)):
            raise ValueError("the class weights need a positive number for each class")
        return cls(schema, target, tuple(stages), weights, origin)

    def _run(self, frame: Frame) -> Outcome:
        values, answers = encode_table(self.schema, frame, self.used_columns), []
        for number, stage in enumerate(self.stages, 1):
            groups = [mean(member_shares(model, values, frame.n_rows) for model in group.members) for group in stage]
            answers.append(group_mean(groups, [group.weight for group in stage]))
            for group, shares in zip(stage, groups, strict=True):
                values |= new_values(group.columns, shares) if number < len(self.stages) else {}
        return Outcome(values, *stack_answer(answers, self.class_weights))

    def _expanded(self, frame: Frame, values: Mapping[str, Values]) -> pd.DataFrame:
        places = locate_columns(self.schema, frame, self.used_columns)
        given = {name: frame.series(position).reset_index(drop=True) for name, position in places.items()}
        expanded = pd.DataFrame({**values, **given}, pd.RangeIndex(frame.n_rows))
        return expanded if frame.index is None else expanded.set_axis(frame.index)

    def _group_heading(self, stage: int, group: Group) -> str:
        gives = f" It gives the columns {', '.join(map(quote, group.columns))}." * (stage < len(self.stages))
        return f"Stage {stage}, group {quote(group.name)}, weight {number_text(group.weight)}.{gives}"

    def _notes(self) -> Iterator[str]:
        yield "A group's probabilities are the mean of its members'. A stage's are the weighted mean of its groups'."
        yield "The ensemble's are the mean of its stages'."
        if len(self.stages) > 1:
            yield f"A group's columns hold its probabilities, to {DECIMALS} decimals with halves rounded up."
        if self.class_weights:
            weights = per_class_text(self.target.classes, self.class_weights)
            yield f"Multiply the ensemble's probabilities by the class weights: {weights}"
        yield f"A tie in the ensemble goes to the first of: {', '.join(map(label_text, self.target.classes))}"
        yield "The lines below apply within each member."


def _renumbered(rules: str, seat: Seat, width: int) -> Iterator[str]:
    margin = len(str(seat.model.n_rules)) + 1
    for line in rules.split("\n"):
        number = line[:margin].strip(" .")
        yield (f"{int(number) + seat.offset}." if number else "").rjust(width) + line[margin:]


def _group_record(group: Group) -> records.Record:
    members = [{"kind": member.kind, "model": member.to_dict()} for member in group.members]
    return {"name": group.name, "weight": group.weight, "columns": group.columns, "members": members}


def _parse_group(record: records.Record, schema: Schema, target: Target) -> Group:
    entries, columns = records.expect(record["members"], list), records.parse_texts(record["columns"])
    members = tuple(_MEMBER_KINDS[entry["kind"]].from_dict(entry["model"], schema, {}) for entry in entries)
    if not members or len(columns) != len(target.classes) or any(member.target != target for member in members):
        raise ValueError("a group needs members with the same classes, and a column for each class")
    if not 1e-100 < (weight := records.parse_number(record["weight"])) < 1e100:
        raise ValueError("a group's weight must be a positive number")
    return Group(records.expect(record["name"], str), weight, members, columns)
