"""A weighted vote among several rule lists or sets."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.model.answers import Weights
from antrules.model.class_rules import ClassRules, Decisions, as_floats, read_classes, read_rules
from antrules.model.matching import Matcher, group_rows
from antrules.model.rule_list import RuleList
from antrules.model.rule_model import FIRST_MATCH
from antrules.model.rule_set import CONFLICTS, SET_NOTES, Conflict, RuleSet
from antrules.model.rules import as_points, probabilities, rounded
from antrules.model.storage import records
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, quote
from antrules.model.text.tokens import Line

Voter = RuleList | RuleSet

_METHOD = "Each voter gives its weight to one class, and the class with the most weight wins."
_VOTER, _TIES = "Voter", "A tie goes to the first of:"
_SHARES = "The vote's probabilities are shares of the weight. The next line gives each voter's own."
_VOTER_KINDS: dict[str, type[Voter]] = {RuleList.kind: RuleList, RuleSet.kind: RuleSet}


@dataclass(frozen=True, repr=False, eq=False)
class Vote(ClassRules):
    """Voters with the same columns, classes and prior, whose rules are numbered in one run.

    A class's probability is its share of the weight. The rule reported for a row is that of the heaviest
    voter on the winning side.

    Attributes:
        preference: The positions of all the classes, in the order in which they win ties.
    """

    kind = "vote"
    title = rf"A vote for (.*)\. {re.escape(_METHOD)}"
    brackets = "that each rule decides in a list, or matches in a set"

    voters: tuple[Voter, ...]
    weights: tuple[float, ...]
    preference: tuple[int, ...]
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.voters or len(self.weights) != len(self.voters):
            raise InputError("a vote needs voters, and a weight for each")
        if not (all(weight > 0 for weight in self.weights) and 1e-200 < sum(self.weights) < math.inf):
            raise InputError("a voter's weight must be a positive number, neither huge nor tiny")
        for shared in ("schema", "target", "prior", "class_weights"):
            object.__setattr__(self, shared, getattr(self.voters[0], shared))
            if any(getattr(voter, shared) != getattr(self, shared) for voter in self.voters):
                raise InputError(f"the voters must have the same {shared}")
        object.__setattr__(self, "rules", tuple(rule for voter in self.voters for rule in voter.rules))
        if sorted(self.preference) != list(range(len(self.target.classes))):
            raise InputError("the order for ties must name each class once")

    @classmethod
    def from_training(cls, dataset: Dataset, voters: Sequence[Voter], weights: Iterable[float]) -> Self:
        """Join models that were learnt from samples of the dataset, and recount them on all of it.

        They take the first one's prior. Voters that weigh nothing are dropped, unless all do.
        """
        shares = rounded(np.array(as_floats(weights)))
        pairs = list(zip(voters, shares if any(shares) else [1.0] * len(voters), strict=True))
        kept = [
            replace(voter, schema=dataset.schema, prior=voters[0].prior, class_weights=voters[0].class_weights)
            for voter, weight in pairs
            if weight
        ]
        preference = np.argsort(-dataset.class_totals(), kind="stable").tolist()
        vote = cls(tuple(kept), tuple(weight for _, weight in pairs if weight), tuple(preference))
        return vote.counted(Matcher(dataset.schema, dataset.values, dataset.n_rows), dataset.labels, dataset.weights)

    @property
    def heading(self) -> str:
        return f"A vote for {quote(self.target.name)}. {_METHOD}"

    @cached_property
    def offsets(self) -> list[int]:
        """The position of each voter's first rule."""
        return [0, *accumulate(voter.n_rules for voter in self.voters[:-1])]

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """The weights as whole numbers."""
        return as_points(np.array(self.weights))[0]

    @cached_property
    def seniority(self) -> NDArray[np.intp]:
        """The voters' positions, heaviest first."""
        return np.argsort(-np.array(self.weights), kind="stable")

    def decide(self, matcher: Matcher) -> Decisions:
        ballots = [voter.decide(matcher) for voter in self.voters]
        groups, examples = group_rows([ballot.groups for ballot in ballots], matcher.n_rows)
        votes = np.column_stack([ballot.predictions[ballot.groups[examples]] for ballot in ballots])
        rules = np.column_stack([ballot.rules[ballot.groups[examples]] for ballot in ballots]) + self.offsets
        each = np.arange(len(examples))
        totals = np.zeros((len(examples), len(self.preference)))
        for classes, points in zip(votes.T, self.points, strict=True):
            totals[each, classes] += points
        winners = np.array(self.preference)[totals[:, self.preference].argmax(axis=1)]
        speakers = self.seniority[(votes[:, self.seniority] == winners[:, None]).argmax(axis=1)]
        return Decisions(groups, rules[each, speakers], winners, probabilities(totals, winners), rules)

    def counted(self, matcher: Matcher, classes: NDArray[Any], weights: Weights) -> Self:
        return replace(self, voters=tuple(voter.counted(matcher, classes, weights) for voter in self.voters))

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.voters, self.weights, strict=True)
        return {
            "ties": [self.target.classes[position] for position in self.preference],
            "voters": [{"weight": weight, "kind": voter.kind, "model": voter.to_dict()} for voter, weight in pairs],
        }

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        entries = records.expect(content["voters"], list)
        voters = tuple(_VOTER_KINDS[entry["kind"]].from_dict(entry["model"], schema, {}) for entry in entries)
        ties = [records.parse_class(label, voters[0].target) for label in records.expect(content["ties"], list)]
        return cls(voters, records.parse_numbers([entry["weight"] for entry in entries]), tuple(ties), origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        target, prior, class_weights = read_classes(page, cls.title)
        preference = page.required_note(_TIES, lambda line: _read_preference(line, target))
        page.skip(_SHARES, *SET_NOTES)
        starts = page.take(_VOTER)
        ends = [*(line.number for line in starts[1:]), sys.maxsize]
        weights, parts = [], []
        for line, end in zip(starts, ends, strict=False):
            weight, conflict = _read_voter(line)
            weights.append(weight)
            parts.append((read_rules(page, target, range(line.number, end), conflict == Conflict.QUALITY), conflict))
        schema = page.schema
        voters = tuple(
            RuleSet(schema, target, rules, prior, class_weights, conflict)
            if conflict
            else RuleList(schema, target, rules, prior, class_weights)
            for rules, conflict in parts
        )
        return cls(voters, tuple(weights), preference, page.origin)

    def _rule_columns(self) -> Mapping[str, Any]:
        sizes = [voter.n_rules for voter in self.voters]
        voters = {"voter": np.repeat(np.arange(1, len(sizes) + 1), sizes), "weight": np.repeat(self.weights, sizes)}
        return {**voters, **super()._rule_columns()}

    def _subheadings(self) -> Mapping[int, str]:
        return {
            self.offsets[at]: f"{_VOTER} {at + 1}, weight {number_text(self.weights[at])}. {voter.method}"
            for at, voter in enumerate(self.voters)
        }

    def _notes(self) -> Iterator[str]:
        yield f"{_TIES} {', '.join(label_text(self.target.classes[position]) for position in self.preference)}"
        yield from SET_NOTES if any(isinstance(voter, RuleSet) for voter in self.voters) else ()
        yield _SHARES
        yield from super()._notes()


def _read_preference(line: Line, target: Target) -> tuple[int, ...]:
    positions = line.series(lambda: line.class_position(target.classes))
    if sorted(positions) != list(range(len(target.classes))):
        raise InputError("name each class once")
    return tuple(positions)


def _read_voter(line: Line) -> tuple[float, Conflict | None]:
    start, _, method = line.text.partition(". ")
    with Line(line.number, start).reading() as cursor:
        cursor.numeral()
        cursor.expect(", weight")
        if not (weight := cursor.amount()):
            raise InputError("a voter's weight must be positive")
        if method != FIRST_MATCH and method not in CONFLICTS:
            raise InputError(f"the weight must be followed by how the rules combine, such as {FIRST_MATCH!r}")
    return weight, CONFLICTS.get(method)
