"""Three ways to make a classifier of the archived rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import Predicate
from antrules.model.predicates.rules import FrontPoint, PredicateRule, PredicateRules
from antrules.model.rules import rounded


class Candidate(NamedTuple):
    predicate: Predicate
    label: int
    effectiveness: float
    nodes: int
    on_front: bool


@dataclass
class Archive:
    """The rules that survived, with the training rows that they are judged on."""

    candidates: Sequence[Candidate]
    dataset: Dataset
    evaluator: Evaluator
    class_weights: tuple[float, ...] | None

    def __post_init__(self) -> None:
        totals = self.dataset.class_totals()
        self._prior = rounded(totals / totals.sum())
        self._fires = [self.evaluator.fires(candidate.predicate) for candidate in self.candidates]
        self._counts = np.array([self._count(rows) for rows in self._fires]).reshape(-1, len(totals))
        self._labels = np.array([candidate.label for candidate in self.candidates], dtype=np.intp)

    def classifier(self, strategy: str) -> PredicateRules:
        dataset = self.dataset
        nothing = (0.0,) * self.dataset.n_classes
        chosen = {"best": self._best, "vote": self._front, "list": self._covering_list}[strategy]()
        weights = self._vote_weights(chosen) if strategy == "vote" else [None] * len(chosen)
        rules = [
            PredicateRule(self.candidates[at].predicate, self.candidates[at].label, nothing, weight)
            for at, weight in zip(chosen, weights, strict=True)
        ]
        default = self._default(chosen)
        while rules and strategy == "list" and rules[-1].prediction == default:  # the default says the same
            rules.pop()
            chosen.pop()
        front = tuple(
            FrontPoint(each.label, each.nodes, float(f"{each.effectiveness:.6g}"), at in chosen)
            for at, each in enumerate(self.candidates)
            if each.on_front
        )
        rules.append(PredicateRule(None, default, nothing))
        geography = self.evaluator.geography
        model = PredicateRules(dataset.schema, dataset.target, tuple(rules), self._prior, self.class_weights, geography)
        model = replace(model, front=front, geography=replace(geography, layers=model.used_layers))
        return model.counted(self.evaluator, dataset.labels, dataset.weights)

    def _best(self) -> list[int]:
        """Each class's most effective rule, the most confident first."""
        leaders = {}
        for at in sorted(self._front(), key=lambda at: self.candidates[at].effectiveness):
            leaders[self.candidates[at].label] = at
        confidences = self._confidences(self._counts)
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

    def _covering_list(self) -> list[int]:
        """Again and again, the rule that is most confident on the rows that are left."""
        counts = self._counts.copy()
        undecided = np.ones(self.dataset.n_rows, dtype=bool)
        own = np.arange(len(counts)), self._labels
        nodes = np.array([candidate.nodes for candidate in self.candidates])
        least = 2 * (1.0 if self.dataset.weights is None else min(1.0, self.dataset.weights.min())) - 1e-9
        chosen: list[int] = []
        while np.count_nonzero(self._count(undecided)) > 1:
            evidence = self._evidence(counts)
            qualifies = (counts[own] >= least) & (evidence[own] >= evidence.max(axis=1))
            qualifies[chosen] = False
            if not qualifies.any():
                break
            chosen.append(int(np.lexsort((nodes, -counts.sum(axis=1), -self._confidences(counts), ~qualifies))[0]))
            taken = np.flatnonzero(self._fires[chosen[-1]] & undecided).astype(np.int64)
            undecided[taken] = False
            counts -= [self._count(taken[rows[taken]]) for rows in self._fires]
        return chosen

    def _default(self, chosen: list[int]) -> int:
        """The likeliest class where no rule fires."""
        undecided = np.ones(self.dataset.n_rows, dtype=bool)
        for at in chosen:
            undecided &= ~self._fires[at]
        return int(np.lexsort((np.negative(self._prior), -self._evidence(self._count(undecided))))[0])

    def _count(self, rows: Flags | Ints) -> Floats:
        weights = None if self.dataset.weights is None else self.dataset.weights[rows]
        return np.bincount(self.dataset.labels[rows], weights, self.dataset.n_classes).astype(np.float64)

    def _evidence(self, counts: Floats) -> Floats:
        return (counts + self._prior) * (self.class_weights or 1.0)

    def _confidences(self, counts: Floats) -> Floats:
        evidence = self._evidence(counts)
        return (evidence[np.arange(len(counts)), self._labels] / evidence.sum(axis=1)).round(12)
