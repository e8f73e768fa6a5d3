"""Stages of trees and fuzzy rules. Later stages test the answers of earlier ones, and all have a say."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import methodcaller
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table, locate_columns
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Schema, Target
from antrules.model.answers import labelled_rows
from antrules.model.base import Classifier
from antrules.model.conditions import Condition
from antrules.model.fuzzy.memberships import Floats
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.listing import Entry, Listing
from antrules.model.profile import reprofiled
from antrules.model.rules import probabilities, require_class_weights
from antrules.model.stack.stages import (
    DECIMALS,
    Group,
    Member,
    Stage,
    column_names,
    group_mean,
    group_shares,
    member_rules,
    member_shares,
    new_values,
    stack_answer,
    widened,
)
from antrules.model.storage import records
from antrules.model.text.page import RECOUNTED
from antrules.model.text.phrases import label_text, number_text, per_class_text, quote
from antrules.model.trees.models import DecisionTree

_MEMBER_KINDS: dict[str, type[Member]] = {DecisionTree.kind: DecisionTree, FuzzyRules.kind: FuzzyRules}

MEANS = (
    "A group's probabilities are the mean of its members'. A stage's are the weighted mean of its groups'.",
    "The ensemble's are the mean of its stages'.",
)
ROUNDING = f"A group's columns hold its probabilities, to {DECIMALS} decimals with halves rounded up."
CLASS_WEIGHTS = "Multiply the ensemble's probabilities by the class weights:"
TIES = "A tie in the ensemble goes to the first of:"
MEMBERS = "The lines below apply within each member."


class _MemberRecord(Struct):
    kind: str
    model: dict[str, Any]


class _GroupRecord(Struct):
    name: str
    weight: float
    columns: tuple[str, ...]
    members: list[_MemberRecord]


class _StackRecord(Struct):
    target: dict[str, Any]
    class_weights: tuple[float, ...] | None
    stages: list[list[_GroupRecord]]


class Seat(NamedTuple):
    """A member and its place. `stage` counts from 1, and `offset` rules come before the member's own."""

    stage: int
    group: Group
    model: Member
    offset: int


class _Answers(NamedTuple):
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

    def __post_init__(self) -> None:
        require_class_weights(self.class_weights, len(self.target.classes))
        if not (self.stages and all(self.stages)):
            raise ValueError("a stack needs stages, each with groups")
        groups = [group for stage in self.stages for group in stage]
        for group in groups:
            if fault := group.fault(self.target) if group.members else "a group needs members":
                raise ValueError(fault)
        names = [*self.schema.positions, *(name for group in groups for name in group.columns)]
        if len(set(names)) < len(names):
            raise ValueError("the columns of each group need new names")
        if len({seat.model.class_weights for seat in self.members if isinstance(seat.model, DecisionTree)}) > 1:
            raise ValueError("the trees need the same class weights, since one note gives them")

    @cached_property
    def members(self) -> tuple[Seat, ...]:
        seats = []
        offset = 0
        for number, stage in enumerate(self.stages, 1):
            for group in stage:
                for model in group.members:
                    seats.append(Seat(number, group, model, offset))
                    offset += model.n_rules
        return tuple(seats)

    def all_conditions(self) -> Iterator[Condition]:
        return (condition for seat in self.members for condition in seat.model.all_conditions())

    def with_schema(self, schema: Schema) -> Self:
        stages = []
        known = widened(schema, ())
        for stage in self.stages:
            stages.append(tuple(_with_members(group, methodcaller("with_schema", known)) for group in stage))
            known = widened(known, [name for group in stage for name in group.columns])
        return replace(self, schema=schema, stages=tuple(stages))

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
        values, shares, winners = self._run(frame)
        speakers = self._speakers(values, winners)
        rules = np.zeros(frame.n_rows, np.intp)
        texts = np.empty(frame.n_rows, object)
        for position in np.unique(speakers).tolist():
            seat = self.members[position]
            (rows,) = (speakers == position).nonzero()
            own = {name: values[name][rows] for name in seat.model.used_columns}
            cited, which = np.unique(member_rules(seat.model, own, len(rows)), return_inverse=True)
            rules[rows] = seat.offset + cited[which]
            texts[rows] = np.array([seat.model.listing.entries[at].text for at in cited.tolist()], object)[which]
        columns = {"prediction": self.classes[winners], "rule": rules + 1, "text": pd.Categorical(texts)}
        backing = {"member": speakers + 1, "probability": shares[np.arange(frame.n_rows), winners]}
        return pd.DataFrame(columns | backing, frame.index)

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """Stage by stage: each is counted on the answers that the recounted stages before it give."""
        rows = labelled_rows(self.schema, self.used_columns, self.target, table, labels, sample_weight)
        stages = []
        for stage in self.stages:
            stages.append(tuple(_with_members(group, methodcaller("counted", rows)) for group in stage))
            for group in stages[-1]:
                added = new_values(group.columns, group_shares(group, rows.values, len(rows.classes)))
                rows = rows._replace(values={**rows.values, **added})
        recounted = replace(self, stages=tuple(stages), origin={**self.origin, RECOUNTED: True})
        return reprofiled(recounted, rows.values, len(rows.classes), rows.weights)

    @cached_property
    def listing(self) -> Listing:
        size = f"{len(self.stages)} stage(s) and {len(self.members)} members"
        heading = f"An ensemble for {quote(self.target.name)}, with {size}. The likeliest class wins."
        sizes = [seat.model.n_rules for seat in self.members]
        columns = {
            name: np.concatenate([seat.model.listing.columns[name] for seat in self.members])
            for name in ("prediction", "training_rows")
        }
        columns["stage"] = np.repeat([seat.stage for seat in self.members], sizes)
        columns["group"] = np.repeat([seat.group.name for seat in self.members], sizes)
        columns["member"] = np.repeat(np.arange(1, len(sizes) + 1), sizes)
        return Listing(heading, list(self._entries()), list(dict.fromkeys(self._notes())), columns)

    def __repr__(self) -> str:
        return f"<Stack for {self.target.name!r}: {len(self.stages)} stages, {self.n_rules} rules>"

    def to_dict(self) -> dict[str, Any]:
        stages = [list(map(_group_record, stage)) for stage in self.stages]
        return {"target": records.target_record(self.target), "class_weights": self.class_weights, "stages": stages}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        found = convert(content, _StackRecord)
        stages = []
        known = widened(schema, ())
        for stage in found.stages:
            stages.append(tuple(_parse_group(group, known) for group in stage))
            known = widened(known, [name for group in stage for name in group.columns])
        return cls(schema, records.parse_target(found.target), tuple(stages), found.class_weights, origin)

    def _run(self, frame: Frame) -> _Answers:
        values = encode_table(self.schema, frame, self.used_columns)
        answers = []
        for number, stage in enumerate(self.stages, 1):
            groups = [group_shares(group, values, frame.n_rows) for group in stage]
            answers.append(group_mean(groups, [group.weight for group in stage]))
            if number < len(self.stages):
                for group, shares in zip(stage, groups, strict=True):
                    values |= new_values(group.columns, shares)
        return _Answers(values, *stack_answer(answers, self.class_weights))

    def _speakers(self, values: Mapping[str, Values], winners: NDArray[np.intp]) -> NDArray[np.intp]:
        """For each row, the position of the first member among those that back its class most."""
        n_rows = len(winners)
        speakers = np.zeros(n_rows, np.intp)
        highest = np.full(n_rows, -1.0)
        for position, seat in enumerate(self.members):
            backing = member_shares(seat.model, values, n_rows)[np.arange(n_rows), winners]
            speakers[backing > highest] = position
            highest = np.maximum(highest, backing)
        return speakers

    def _expanded(self, frame: Frame, values: Mapping[str, Values]) -> pd.DataFrame:
        places = locate_columns(self.schema, frame, self.used_columns)
        given = {name: frame.series(position).reset_index(drop=True) for name, position in places.items()}
        expanded = pd.DataFrame({**values, **given}, pd.RangeIndex(frame.n_rows))
        return expanded if frame.index is None else expanded.set_axis(frame.index)

    def _entries(self) -> Iterator[Entry]:
        group = None
        for number, seat in enumerate(self.members, 1):
            before: tuple[str, ...] = ("", f"Member {number}. {seat.model.listing.heading}")
            if seat.group is not group:
                group = seat.group
                before = ("", self._group_heading(seat.stage, group), *before)
            first, *others = seat.model.listing.entries
            yield replace(first, before=before)
            yield from others

    def _group_heading(self, stage: int, group: Group) -> str:
        heading = f"Stage {stage}, group {quote(group.name)}, weight {number_text(group.weight)}."
        if stage == len(self.stages) and group.columns == column_names(self.schema, self.target, stage, group.name):
            return heading  # no rule tests these columns, and a reader can make up their names
        return f"{heading} It gives the columns {', '.join(map(quote, group.columns))}."

    def _notes(self) -> Iterator[str]:
        yield from MEANS
        if len(self.stages) > 1:
            yield ROUNDING
        if self.class_weights:
            yield f"{CLASS_WEIGHTS} {per_class_text(self.target.classes, self.class_weights)}"
        yield f"{TIES} {', '.join(map(label_text, self.target.classes))}"
        yield MEMBERS
        for seat in self.members:
            yield from seat.model.notes(bool(self.origin.get(RECOUNTED)))


def _with_members(group: Group, changed: Callable[[Member], Member]) -> Group:
    return group._replace(members=tuple(map(changed, group.members)))


def _group_record(group: Group) -> records.Record:
    members = [{"kind": member.kind, "model": member.to_dict()} for member in group.members]
    return {"name": group.name, "weight": group.weight, "columns": group.columns, "members": members}


def _parse_group(record: _GroupRecord, schema: Schema) -> Group:
    members = tuple(_MEMBER_KINDS[member.kind].from_dict(member.model, schema, {}) for member in record.members)
    return Group(record.name, record.weight, members, record.columns)
