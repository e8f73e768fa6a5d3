"""Votes: among whole lists or sets, or among single rules."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Label, Target
from antrules.errors import InputError
from antrules.model.combiners.base import (
    Combiner,
    Decisions,
    Rules,
    RulesReader,
    all_matches,
    unwanted_mark,
    with_subheading,
)
from antrules.model.combiners.first_match import FIRST_MATCH, FirstMatch
from antrules.model.combiners.sets import CONFLICTS, SET_NOTES, Unordered, group_by_matches
from antrules.model.coverage import Coverage, Overlap
from antrules.model.listing import Entry
from antrules.model.matching import Matcher, group_rows
from antrules.model.outcomes.base import Record, Says
from antrules.model.outcomes.classes import Classes
from antrules.model.rules import Rule, as_points
from antrules.model.storage.records import parse_class
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text
from antrules.model.text.tokens import Line

_AMONG_VOTERS = "Each voter gives its weight to one class, and the class with the most weight wins."
_AMONG_RULES = "Each rule that matches gives its weight to its class, and the largest total wins."
_VOTER = "Voter"
_TIES = "A tie goes to the first of:"
_SHARES = "The vote's probabilities are shares of the weight. The next line gives each voter's own."
_RULE_TIES = "ELSE applies only if no rule matches, and only its counts give probabilities. A tie goes to the first of:"
_VOTER_KINDS: dict[str, type[FirstMatch | Unordered]] = {"rule-list": FirstMatch, "rule-set": Unordered}


class Voter(NamedTuple):
    combiner: FirstMatch | Unordered
    weight: float
    n_rules: int


class _VoterRecord(Struct):
    weight: float
    kind: str
    model: dict[str, Any]


@dataclass(frozen=True)
class Vote(Combiner):
    """A weighted vote among lists or sets, whose rules follow each other in one run.

    A class's probability is its share of the weight. The rule reported for a row is that of the heaviest
    voter on the winning side.

    Attributes:
        preference: The positions of all the classes, in the order in which they win ties.
    """

    method = _AMONG_VOTERS
    brackets = "that each rule decides in a list, or matches in a set"

    voters: tuple[Voter, ...]
    preference: tuple[int, ...]

    @classmethod
    def methods(cls) -> Sequence[str]:
        return (_AMONG_VOTERS,)

    @property
    def offsets(self) -> list[int]:
        """The position of each voter's first rule."""
        return [0, *accumulate(voter.n_rules for voter in self.voters[:-1])]

    @property
    def points(self) -> NDArray[np.float64]:
        """The weights as whole numbers."""
        return as_points(np.array([voter.weight for voter in self.voters]))[0]

    @property
    def seniority(self) -> NDArray[np.intp]:
        """The voters' positions, heaviest first."""
        return np.argsort([-voter.weight for voter in self.voters], kind="stable")

    def split(self, rules: Rules) -> Iterator[tuple[FirstMatch | Unordered, Rules]]:
        """Each voter's own combiner and rules."""
        for voter, offset in zip(self.voters, self.offsets, strict=True):
            yield voter.combiner, rules[offset : offset + voter.n_rules]

    def decide(self, rules: Rules, outcome: Classes, matcher: Matcher) -> Decisions:
        ballots: list[Any] = [combiner.decide(own, outcome, matcher) for combiner, own in self.split(rules)]
        groups, examples = group_rows([ballot.groups for ballot in ballots], matcher.n_rows)
        votes = np.column_stack([ballot.says.choices[ballot.groups[examples]] for ballot in ballots])
        cited = np.column_stack([ballot.rules[ballot.groups[examples]] for ballot in ballots]) + self.offsets
        each = np.arange(len(examples))
        totals = np.zeros((len(examples), len(self.preference)))
        for classes, points in zip(votes.T, self.points, strict=True):
            totals[each, classes] += points
        winners = _winners(totals, self.preference)
        speakers = self.seniority[(votes[:, self.seniority] == winners[:, None]).argmax(axis=1)]
        return Decisions(groups, Says(totals, winners), cited[each, speakers], cited)

    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage:
        return Overlap(lambda: chain(*(combiner.coverage(own, matcher) for combiner, own in self.split(rules))))

    def check(self, rules: Rules, outcome: Any) -> None:
        weights = [voter.weight for voter in self.voters]
        if not (all(weight > 0 for weight in weights) and 1e-200 < sum(weights) < math.inf):
            raise InputError("a vote needs voters, each with a positive weight that is neither huge nor tiny")
        if sorted(self.preference) != list(range(len(outcome.prior))):
            raise InputError("the order for ties must name each class once")
        for combiner, own in self.split(rules):
            combiner.check(own, outcome)

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        entries = list(entries)
        for number, (voter, offset) in enumerate(zip(self.voters, self.offsets, strict=True), 1):
            subheading = f"{_VOTER} {number}, weight {number_text(voter.weight)}. {voter.combiner.method}"
            entries[offset] = with_subheading(entries[offset], subheading)
        return entries

    def notes(self, outcome: Classes) -> Iterator[str]:
        yield f"{_TIES} {_classes_text(outcome.target, self.preference)}"
        if any(isinstance(voter.combiner, Unordered) for voter in self.voters):
            yield from SET_NOTES
        yield _SHARES

    def frame_columns(self) -> Mapping[str, Any]:
        sizes = [voter.n_rules for voter in self.voters]
        weights = [voter.weight for voter in self.voters]
        return {"voter": np.repeat(np.arange(1, len(sizes) + 1), sizes), "weight": np.repeat(weights, sizes)}

    @classmethod
    def read(cls, page: Page, method: str, outcome: Classes, read_rules: RulesReader) -> tuple[Self, list[Any]]:
        preference = page.required_note(_TIES, lambda line: _read_preference(line, outcome.target))
        page.skip(_SHARES, *SET_NOTES)
        starts = page.take(_VOTER)
        ends = [*(line.number for line in starts[1:]), sys.maxsize]
        voters = []
        rules = []
        for line, end in zip(starts, ends, strict=False):
            combiner, weight = _read_voter(line)
            own = read_rules(combiner, range(line.number, end))
            voters.append(Voter(combiner, weight, len(own)))
            rules += own
        return cls(tuple(voters), preference), rules

    def record(self, rules: Rules, outcome: Classes, plain: Callable[[Rules], Record]) -> Record:
        kinds = {combiner: kind for kind, combiner in _VOTER_KINDS.items()}
        voters = [
            {"weight": voter.weight, "kind": kinds[type(combiner)], "model": combiner.record(own, outcome, plain)}
            for voter, (combiner, own) in zip(self.voters, self.split(rules), strict=True)
        ]
        return {"ties": [outcome.target.classes[position] for position in self.preference], "voters": voters}

    @classmethod
    def parts(cls, record: Record) -> list[Record]:
        return [voter.model for voter in convert(record["voters"], list[_VoterRecord])]

    @classmethod
    def parse(cls, record: Record, outcome: Classes) -> Self:
        voters = (
            Voter(_VOTER_KINDS[voter.kind].parse(voter.model, outcome), voter.weight, len(voter.model["rules"]))
            for voter in convert(record["voters"], list[_VoterRecord])
        )
        ties = (parse_class(label, outcome.target) for label in convert(record["ties"], list[Label]))
        return cls(tuple(voters), tuple(ties))


@dataclass(frozen=True)
class RuleVote(Combiner):
    """Each rule that matches gives its weight to its class. A tie goes to the class with the larger prior."""

    method = _AMONG_RULES
    brackets = "that each rule matches"

    @classmethod
    def methods(cls) -> Sequence[str]:
        return (_AMONG_RULES,)

    def points(self, rules: Sequence[Rule]) -> NDArray[np.float64]:
        """The weights as whole numbers."""
        return as_points(np.array([rule.weight for rule in rules[:-1]], np.float64))[0]

    def preference(self, outcome: Classes) -> list[int]:
        return np.argsort(-np.array(outcome.prior), kind="stable").tolist()

    def decide(self, rules: Rules, outcome: Classes, matcher: Matcher) -> Decisions:
        groups, matching = group_by_matches(rules, matcher)
        evidence, named = outcome.says(rules)
        totals = matching @ (np.eye(len(outcome.prior))[named] * np.append(self.points(rules), 1.0)[:, None])
        winners = _winners(totals, self.preference(outcome))
        deciding = (matching & (named == winners[:, None])).argmax(axis=1)
        return Decisions(groups, Says(np.where(matching[:, -1:], evidence[-1], totals), winners), deciding, matching)

    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage:
        return Overlap(lambda: all_matches(rules, matcher))

    def fault(self, rule: Rule) -> str | None:
        if rule.weight is not None and not 1e-9 <= rule.weight <= 1:
            return "needs a weight above 0 and up to 1"
        return unwanted_mark(rule, "weight")

    def notes(self, outcome: Classes) -> Iterator[str]:
        yield f"{_RULE_TIES} {_classes_text(outcome.target, self.preference(outcome))}"

    @classmethod
    def read(cls, page: Page, method: str, outcome: Classes, read_rules: RulesReader) -> tuple[Self, list[Any]]:
        def check_ties(line: Line) -> None:
            if list(_read_preference(line, outcome.target)) != cls().preference(outcome):
                raise InputError("ties follow the prior, so the classes must stand in its order, largest first")

        page.note(_RULE_TIES, check_ties)
        return super().read(page, method, outcome, read_rules)

    @classmethod
    def parts(cls, record: Record) -> list[Record] | None:
        first = convert(record["rules"], list[dict[str, Any]])[0]
        return None if first.get("weight") is None else [record]


def _winners(totals: NDArray[np.float64], preference: Sequence[int]) -> NDArray[np.intp]:
    order = np.array(preference)
    return order[totals[:, order].argmax(axis=1)]


def _classes_text(target: Target, positions: Sequence[int]) -> str:
    return ", ".join(label_text(target.classes[position]) for position in positions)


def _read_preference(line: Line, target: Target) -> tuple[int, ...]:
    positions = line.series(lambda: line.class_position(target.classes))
    if sorted(positions) != list(range(len(target.classes))):
        raise InputError("name each class once")
    return tuple(positions)


def _read_voter(line: Line) -> tuple[FirstMatch | Unordered, float]:
    start, _, method = line.text.partition(". ")
    with Line(line.number, start).reading() as cursor:
        cursor.numeral()
        cursor.expect(", weight")
        if not (weight := cursor.amount()):
            raise InputError("a voter's weight must be positive")
        if method != FIRST_MATCH and method not in CONFLICTS:
            raise InputError(f"the weight must be followed by how the rules combine, such as {FIRST_MATCH!r}")
    return FirstMatch() if method == FIRST_MATCH else Unordered(CONFLICTS[method]), weight
