"""Learning from a stream: predict each row, keep it in a bounded buffer, and search again when it is time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.data.subsets import subset
from antrules.kernels.arrays import Floats, Ints
from antrules.model.building import class_outcome, rule_list
from antrules.model.conditions import Condition
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.ant_miner.miner import Miner
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.tasks.classes import classes_task
from antrules.search.ant_miner.trace import Tracer
from antrules.search.shared.crew import Crew
from antrules.search.shared.refining import refine_cuts

_KEPT_HISTORIES = 5
_MOVES_PER_HALF_LIFE = 2
# Spreads the seeds of one stream's searches far apart.
_SEED_STEP = 0x9E3779B9


@dataclass
class Stream:
    """The pheromone, the archives and the current list outlive each search. Only the latest rows are kept."""

    recipe: Recipe
    buffer_size: int
    search_every: int
    trigger: float
    half_life: int | None
    seed: int
    model: RuleClassifier | None = None
    histories: list[Floats] = field(default_factory=list)
    n_searches: int = 0
    _buffer: list[Dataset] = field(default_factory=list)
    _errors: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    _memory: Any = None
    _n_unsearched: int = 0
    _n_rows: int = 0

    def learn(self, batch: Dataset, crew: Crew, tracer: Tracer) -> RuleClassifier:
        """`batch` knows every category and class so far, and earlier categories keep their codes."""
        self._admit_classes(batch.target)
        start = 0
        stride = max(1, (self.half_life or 2**62) // _MOVES_PER_HALF_LIFE)
        while start < batch.n_rows:
            room = min(self.search_every - self._n_unsearched, stride - self._n_rows % stride)
            part = subset(batch, slice(start, start + (self.buffer_size if self.model is None else room)))
            due = self._rows_until_due(part)
            self._buffer.append(part if due is None else subset(part, slice(due)))
            n_taken = self._buffer[-1].n_rows
            start += n_taken
            self._n_rows += n_taken
            self._n_unsearched += n_taken
            if due is not None or self._n_rows % stride == 0:
                self._revise(due is not None, crew, tracer)
        assert self.model is not None
        return self.model

    def _rows_until_due(self, part: Dataset) -> int | None:
        """How many of these rows make a search due, by their number or by one class's errors, if any do."""
        if self.model is None:
            return part.n_rows
        predicted = self.model.decided_classes(Matcher(self.model.schema, part.values, part.n_rows))
        wrong = np.flatnonzero(predicted != part.labels)
        errors = self._errors.tolist()
        for row, label in zip(wrong.tolist(), part.labels[wrong].tolist(), strict=True):
            errors[label] += 1
            if errors[label] > self.trigger * self.search_every:
                return row + 1
        self._errors[:] = errors
        return part.n_rows if self._n_unsearched + part.n_rows == self.search_every else None

    def _revise(self, searches: bool, crew: Crew, tracer: Tracer) -> None:
        parts = self._buffer
        latest = self._buffer[-1]
        values = {name: np.concatenate([part.values[name] for part in parts]) for name in latest.values}
        rows = replace(latest, values=values, labels=np.concatenate([part.labels for part in parts]))
        rows = subset(rows, slice(-self.buffer_size, None))
        rules: Sequence[Rule] = () if self.model is None else self.model.rules
        if searches and not tracer.has_stopped:
            rules = self._search(rows, rules[:-1], crew, tracer)
        if self.half_life:
            rules = _following_drift(rows, rules, self.half_life)
        self.model = rule_list(rows, rules, class_outcome(rows, [1.0] * rows.n_classes))
        self._buffer = [rows]

    @property
    def recent_rows(self) -> Dataset:
        """The rows on which the model was last counted."""
        return self._buffer[0]

    def _search(self, rows: Dataset, current: Sequence[Rule], crew: Crew, tracer: Tracer) -> list[Rule]:
        seed = (self.seed + self.n_searches * _SEED_STEP) % 2**63
        miner = Miner(rows, self.recipe, classes_task(rows.n_classes), seed, crew, tracer=tracer)
        self._memory = miner.resume(self._memory, current)
        found = miner.run()
        self.histories = [*self.histories[1 - _KEPT_HISTORIES :], *miner.histories]
        self.n_searches += 1
        self._errors[:] = 0
        self._n_unsearched = 0
        return [*(Rule(rule.conditions, rule.label) for rule in found), Rule((), miner.default_class(found))]

    def _admit_classes(self, target: Target) -> None:
        """Classes stay sorted, so a new one renumbers the others."""
        if len(self._errors) == len(target.classes):
            return
        model = self.model
        errors = self._errors
        self._errors = np.zeros(len(target.classes), np.int64)
        if model is None:
            return
        moved = np.array([target.classes.index(label) for label in model.target.classes])
        self._errors[moved] = errors
        self._buffer = [replace(part, target=target, labels=moved[part.labels]) for part in self._buffer]
        counts = np.zeros((model.n_rules, len(target.classes)))
        counts[:, moved] = [rule.counts for rule in model.rules]
        rules = (
            Rule(rule.conditions, int(moved[rule.prediction]), tuple(row))
            for rule, row in zip(model.rules, counts.tolist(), strict=True)
        )
        self.model = replace(model, rules=tuple(rules), outcome=Classes(target, (1.0,) * len(target.classes)))


def _following_drift(rows: Dataset, rules: Sequence[Rule], half_life: int) -> list[Rule]:
    """Move each cut to where it serves the recent rows best, if that gains more than one new row."""

    def leeway(condition: Condition) -> tuple[float, float] | None:
        if not rows.schema[condition.column].is_continuous:
            return None
        values = rows.values[condition.column]
        lowest = min(np.fmin.reduce(values), condition.cut)
        highest = np.fmax.reduce(values)
        return (lowest, highest) if condition.cut < highest else None

    weights = np.exp2(np.arange(1 - rows.n_rows, 1) / half_life)
    return refine_cuts(replace(rows, weights=weights), rules, leeway, 1.0)
