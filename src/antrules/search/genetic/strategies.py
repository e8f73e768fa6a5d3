"""Three ways to make a classifier of the archived rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.model.building import class_outcome
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.vote import RuleVote
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import Predicate
from antrules.model.predicates.syntax import FrontPoint, PredicateMatcher, Predicates, as_tests
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule, rounded
from antrules.search.genetic.narrowing import ROWS_AT_ONCE, Narrower

# The list's settings were chosen on the benchmark's tables and six of the suite's. Nearby values do as well.
_PRIOR_ROWS = 8  # added to a rule's counts, so that a few pure rows do not beat many nearly pure ones
_CLASSES_TRIED = 3  # at each step, the leading rules of this many classes are narrowed
_MOST_JOINED = 2
_FEWEST_ROWS = 2 - 1e-9  # that a rule must get right, and that a joined test must gain


class Candidate(NamedTuple):
    predicate: Predicate
    label: int
    effectiveness: float
    nodes: int
    on_front: bool


class _Choice(NamedTuple):
    """A rule for a classifier, which came from the candidate at `source`."""

    predicate: Predicate
    source: int


@dataclass
class Archive:
    """The rules that survived. They are judged on `dataset`, as evidence, and count the `printed` weights."""

    candidates: Sequence[Candidate]
    narrower: Narrower
    dataset: Dataset
    printed: Floats
    evaluator: Evaluator
    class_weights: tuple[float, ...] | None

    def __post_init__(self) -> None:
        totals = self.dataset.class_totals()
        self._prior = rounded(totals / totals.sum())
        self._weights = self.dataset.all_weights
        self._factors = np.array(self.class_weights or np.ones(len(totals)))
        fires = [self.evaluator.fires(candidate.predicate) for candidate in self.candidates]
        self._fires = np.array(fires, np.bool_).reshape(-1, self.dataset.n_rows)
        self._counts = self._candidate_counts(np.arange(self.dataset.n_rows))
        self._labels = np.array([candidate.label for candidate in self.candidates], dtype=np.intp)

    def classifier(self, strategy: str) -> RuleClassifier:
        dataset = self.dataset
        nothing = (0.0,) * self.dataset.n_classes
        if strategy == "list":
            chosen = self._covering_list()
        else:
            sources = self._best() if strategy == "best" else self._front()
            chosen = [_Choice(self.candidates[at].predicate, at) for at in sources]
        default = self._default(chosen)
        while chosen and strategy == "list" and self._labels[chosen[-1].source] == default:  # the default says the same
            chosen.pop()
        sources = [choice.source for choice in chosen]
        weights = self._vote_weights(sources) if strategy == "vote" else [None] * len(chosen)
        rules = [
            Rule(as_tests(predicate), self.candidates[at].label, nothing, weight=weight)
            for (predicate, at), weight in zip(chosen, weights, strict=True)
        ]
        front = tuple(
            FrontPoint(each.label, each.nodes, float(f"{each.effectiveness:.6g}"), at in sources)
            for at, each in enumerate(self.candidates)
            if each.on_front
        )
        combiner = RuleVote() if rules and strategy == "vote" else FirstMatch()
        rules.append(Rule((), default, nothing))
        geography = self.evaluator.geography
        prior = rounded(np.bincount(dataset.labels, self.printed) / dataset.all_weights.sum())  # one row's worth
        syntax = Predicates(replace(geography, layers=Predicates(geography).used_layers(rules)), front)
        outcome = class_outcome(dataset, prior, self.class_weights)
        model = RuleClassifier(dataset.schema, tuple(rules), outcome, combiner, syntax)
        return model.counted(PredicateMatcher(self.evaluator), dataset.labels, self.printed)

    def _best(self) -> list[int]:
        """Each class's most effective rule, the most confident first."""
        leaders = {}
        for at in sorted(self._front(), key=lambda at: self.candidates[at].effectiveness):
            leaders[self.candidates[at].label] = at
        confidences = self._merits(self._counts, self._labels, prior_rows=1)
        undecided = np.ones(self.dataset.n_rows, dtype=bool)
        chosen = []
        for at in sorted(leaders.values(), key=lambda at: (-confidences[at], at)):
            if self._count(self._fires[at] & undecided)[self._labels[at]] > 0:
                chosen.append(at)
                undecided &= ~self._fires[at]
        return chosen

    def _front(self) -> list[int]:
        return [at for at, candidate in enumerate(self.candidates) if candidate.on_front]

    def _vote_weights(self, chosen: list[int]) -> list[float]:
        """Each class has one vote, which its rules share by their effectiveness."""
        scores = np.array([self.candidates[at].effectiveness for at in chosen])
        labels = self._labels[chosen]
        shares = scores / np.bincount(labels, scores)[labels]
        return [max(round(share, 4), 0.0001) for share in shares.tolist()]

    def _covering_list(self) -> list[_Choice]:
        """Again and again, the rule that is most confident on the rows that are left, once it has been narrowed."""
        counts = self._counts.copy()
        undecided = np.ones(self.dataset.n_rows, dtype=bool)
        chosen = []
        while np.count_nonzero(self._count(undecided)) > 1:
            rivals = []
            for at in self._leaders(counts):
                predicate, rows = self._narrowed(at, np.flatnonzero(self._fires[at] & undecided))
                covered = self._count(rows)
                evidence = self._evidence(covered).round(9)
                if evidence[self._labels[at]] == evidence.max():
                    rivals.append((self._merits(covered[None], self._labels[[at]])[0], predicate, at, rows))
                if len(rivals) == _CLASSES_TRIED:
                    break
            if not rivals:
                break
            _, predicate, at, taken = max(rivals, key=lambda rival: rival[0])
            chosen.append(_Choice(predicate, at))
            undecided[taken] = False
            counts -= self._candidate_counts(taken)
        return chosen

    def _leaders(self, counts: Floats) -> list[int]:
        """Each class's most confident candidate, best first. Ties go to more rows, and then to fewer nodes."""
        nodes = np.array([candidate.nodes for candidate in self.candidates])
        leaders: dict[int, int] = {}
        for at in np.lexsort((nodes, -counts.sum(axis=1).round(9), -self._merits(counts, self._labels))).tolist():
            if counts[at, self._labels[at]] >= _FEWEST_ROWS:
                leaders.setdefault(self.candidates[at].label, at)
        return list(leaders.values())

    def _narrowed(self, at: int, rows: Ints) -> tuple[Predicate, Ints]:
        """The candidate with the tests that make it most confident on these rows, and those that it still covers."""
        predicate = self.candidates[at].predicate
        label = self.candidates[at].label
        prior = _PRIOR_ROWS * np.multiply(self._prior, self._factors)
        for _ in range(_MOST_JOINED):
            is_own = self.dataset.labels[rows] == label
            weights = self._weights[rows] * self._factors[self.dataset.labels[rows]]
            if is_own.all():
                break
            amounts = np.array([weights * is_own, weights * ~is_own])
            right, wrong = self.narrower.sums(rows, amounts)
            all_right, all_wrong = amounts.sum(axis=1)
            gains = (all_wrong - wrong) - (all_right - right)
            allowed = self.narrower.fits(predicate) & (gains >= _FEWEST_ROWS * self._factors.min())
            allowed &= right >= _FEWEST_ROWS * self._factors[label]
            merits = (allowed * (right + prior[label]) / (right + wrong + prior.sum())).round(12)
            if merits.max(initial=0) <= round((all_right + prior[label]) / (weights.sum() + prior.sum()), 12):
                break
            test = int(merits.argmax())
            predicate = self.narrower.joined(predicate, test)
            rows = rows[self.evaluator.fires(self.narrower.tests[test])[rows]]
        return predicate, rows

    def _default(self, chosen: list[_Choice]) -> int:
        """The likeliest class where no rule fires."""
        undecided = np.ones(self.dataset.n_rows, dtype=bool)
        for choice in chosen:
            undecided &= ~self.evaluator.fires(choice.predicate)
        return int(np.lexsort((np.negative(self._prior), -self._evidence(self._count(undecided))))[0])

    def _count(self, rows: Flags | Ints) -> Floats:
        weights = None if self.dataset.weights is None else self.dataset.weights[rows]
        return np.bincount(self.dataset.labels[rows], weights, self.dataset.n_classes).astype(np.float64)

    def _candidate_counts(self, rows: Ints) -> Floats:
        """For each candidate and class, the weight of those of the rows on which it fires."""
        counts = np.zeros((len(self.candidates), self.dataset.n_classes))
        for start in range(0, len(rows), ROWS_AT_ONCE):
            block = rows[start : start + ROWS_AT_ONCE]
            by_class = np.eye(self.dataset.n_classes)[self.dataset.labels[block]] * self._weights[block, None]
            counts += self._fires[:, block] @ by_class
        return counts

    def _evidence(self, counts: Floats, prior_rows: float = 1) -> Floats:
        return (counts + np.multiply(self._prior, prior_rows)) * self._factors

    def _merits(self, counts: Floats, labels: Ints, prior_rows: float = _PRIOR_ROWS) -> Floats:
        """Each rule's smoothed share of its own class."""
        evidence = self._evidence(counts, prior_rows)
        return (evidence[np.arange(len(counts)), labels] / evidence.sum(axis=1)).round(12)
