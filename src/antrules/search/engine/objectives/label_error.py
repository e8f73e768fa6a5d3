"""Squared error over several labels at once: the answers are typical profiles of the labels' frequencies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.data.subsets import subset
from antrules.data.weights import as_evidence
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.search.engine.lists.decoding import load_rules
from antrules.search.engine.lists.search import ListSearch, Payoffs, Plan
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.prices import Prices, term_nats
from antrules.search.engine.objectives.squared_error import with_full_default
from antrules.search.engine.sample import Sample, draw_sample
from antrules.search.engine.table import Bins
from antrules.search.engine.teacher.forest import N_TREES, forest_votes
from antrules.search.engine.teacher.lesson import N_INVENTED, with_invented_rows
from antrules.search.engine.teacher.linear import choose_codings

# The numbers here were chosen on emotions, derisi and generated tables.
_N_DIRECTIONS = 16
_N_PROFILES = 32
_SAMPLE_ROWS = 20_000
_LEAST_SPLIT = 5.0
# The share of the weight that goes to invented rows, which the forest labels.
_INVENTED_SHARE = 0.5
# Between runs of the colony, each rule's own mean joins the profiles.
_N_PILOTS = 2
_ROUNDS = 20
# A condition must remove this many times ln(terms) times the noise variance, and this share of all the variance.
_STRICTNESS = 0.7
_VISIBLE_SHARE = 0.0001
# On the real rows alone, where nothing averages luck away, a condition must remove this many times as much.
_STRICTNESS_ON_REAL_ROWS = 2.0
_TINY = 1e-12


class LabelError(Objective):
    """Improves the model `start`. `build` makes a model of a list's conditions, of which the last are empty."""

    score = "brier"

    def __init__(
        self,
        inputs: Dataset,
        present: Flags,
        scales: Floats,
        start: RuleModel,
        build: Callable[[Sequence[Conjunction]], RuleModel],
    ) -> None:
        self._present = present
        self._scales = scales
        self._start = start
        self._build = build
        patterns, of_row = np.unique(np.packbits(present, axis=1), axis=0, return_inverse=True)
        vectors = np.unpackbits(patterns, axis=1, count=present.shape[1]) * scales
        weights = np.bincount(of_row.ravel(), as_evidence(inputs, present).all_weights).astype(np.float64)
        vectors = _main_directions(vectors, weights)
        clusters = _clusters(vectors, weights)
        self._vectors = vectors[of_row.ravel()]
        self._centres = _means(vectors, weights, clusters, clusters.max() + 1)
        target = Target(inputs.target.name, tuple(range(len(self._centres))))
        self.dataset = replace(inputs, target=target, labels=clusters[of_row.ravel()])

    def sample(self) -> Sample:
        answers = self._present.astype(np.float64)
        return draw_sample(self.dataset, np.ones(self.dataset.n_classes), _SAMPLE_ROWS, answers=answers)

    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        sample = search.sample
        if np.ptp(sample.labels) == 0:
            return None
        bins, vectors, weights = self._lesson(search)
        # A rule's mean resembles the forest's estimates, not the far more extreme labels of single rows.
        invented = slice(len(sample.rows), None)
        typical = _clusters(vectors[invented], weights[invented])
        profiles = _means(vectors[invented], weights[invented], typical, typical.max() + 1)
        conjunctions = [rule.conditions for rule in self._start.rules]
        for pilot in range(_N_PILOTS + 1):
            means, noise = self._fit_of(sample, conjunctions)
            answers = np.vstack([profiles, means])
            gains = weights * (2 * answers @ vectors.T - np.square(answers).sum(axis=1, keepdims=True))
            optimiser = search.optimiser(bins, Payoffs(gains - gains.min(axis=0), np.ones(len(answers), np.int64)))
            rules = [Rule(conditions, answer) for answer, conditions in enumerate(conjunctions, len(profiles))]
            load_rules(optimiser.search.lists, search.searched_columns, rules)
            price = self._price(search, _STRICTNESS, noise)
            if pilot < _N_PILOTS:
                optimiser.run(price, 0.0, _ROUNDS)
                conjunctions = [rule.conditions for rule in search.rules(optimiser)]
        return Plan(optimiser, None, Prices(price), _ROUNDS)

    def model(self, search: ListSearch, rules: list[Rule] | None) -> RuleModel:
        """A start with rules for single labels stays if it is better, as it can be when the labels are unrelated."""
        if rules is None:
            return self._start
        conjunctions = with_full_default(self.dataset, rules, search.limits.min_cases)
        if self._start.combiner == FirstMatch():  # the search went on from this very list
            return self._build(conjunctions)
        sample = search.sample
        price = self._price(search, _STRICTNESS_ON_REAL_ROWS, self._fit_of(sample, conjunctions)[1])

        def cost(model: RuleModel) -> float:
            decisions = model.decide(Matcher.for_dataset(subset(self.dataset, sample.rows)))
            shares = decisions.by_row(model.outcome.probabilities(decisions.says))
            errors = np.square((shares - self._present[sample.rows]) * self._scales).sum(axis=1)
            return float(sample.weights @ errors) + price * model.n_conditions

        return min(self._build(conjunctions), self._start, key=cost)

    def _lesson(self, search: ListSearch) -> tuple[Bins, Floats, Floats]:
        """The real rows and then invented ones: their bins, their vectors and their weights."""
        sample = search.sample
        n_real = len(sample.rows)
        n_clusters = len(self._centres)
        codings = choose_codings(search.bins, search.columns, sample, n_clusters)
        bins = with_invented_rows(search.bins, codings, sample, N_INVENTED, np.random.default_rng(search.seed))
        is_ordered = search.columns["is_ordered"].copy()
        votes = forest_votes(bins, is_ordered, sample, n_clusters, _LEAST_SPLIT, N_TREES, search.seed)
        estimates = votes @ self._centres
        real = self._vectors[sample.rows]
        # The forest is believed in each direction only as far as it was right on the rows that it did not see.
        unseen = estimates[:n_real]
        slopes = sample.weights @ (unseen * real) / (sample.weights @ np.square(unseen) + _TINY)
        invented = estimates[n_real:] * slopes.clip(0)
        each_invented = _INVENTED_SHARE * sample.weights.sum() / N_INVENTED
        weights = np.concatenate([(1 - _INVENTED_SHARE) * sample.weights, np.full(N_INVENTED, each_invented)])
        return bins, np.vstack([real, invented]), weights

    def _fit_of(self, sample: Sample, conjunctions: Sequence[Conjunction]) -> tuple[Floats, float]:
        """Each rule's mean vector, and the variance that the list leaves in its noisiest direction."""
        deciding = Matcher.for_dataset(self.dataset).first_match(conjunctions)[sample.rows]
        vectors = self._vectors[sample.rows]
        means = _means(vectors, sample.weights, deciding, len(conjunctions))
        left = vectors - means[deciding]
        freedom = max(sample.weights.sum() - 2 * sum(map(len, conjunctions)), sample.weights.sum() / 2)
        return means, float(np.linalg.eigvalsh(left.T * sample.weights @ left)[-1] / freedom)

    def _price(self, search: ListSearch, strictness: float, noise: float) -> float:
        total = search.sample.weights @ np.square(self._vectors[search.sample.rows]).sum(axis=1)
        return max(strictness * term_nats(search.columns) * noise, _VISIBLE_SHARE * float(total))


def _main_directions(vectors: Floats, weights: Floats) -> Floats:
    """The vectors around their mean, along their leading principal axes."""
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    spread = centred * np.sqrt(weights)[:, None]
    return centred @ randomized_svd(spread, min(_N_DIRECTIONS, *spread.shape), random_state=0)[2].T


def _clusters(vectors: Floats, weights: Floats) -> Ints:
    """Halve the most scattered cluster across its longest axis, again and again. That needs no seed."""
    clusters = np.zeros(len(vectors), np.int64)
    for new in range(1, _N_PROFILES):
        offsets = vectors - _means(vectors, weights, clusters, new)[clusters]
        scatters = np.bincount(clusters, weights * np.square(offsets).sum(axis=1))
        if scatters.max() <= _TINY * weights.sum():
            break
        members = np.flatnonzero(clusters == scatters.argmax())
        axis = np.linalg.eigh(offsets[members].T * weights[members] @ offsets[members])[1][:, -1]
        clusters[members[offsets[members] @ axis > 0]] = new
    return clusters


def _means(vectors: Floats, weights: Floats, groups: Ints, n_groups: int) -> Floats:
    """A group without rows gets 0, the overall mean."""
    sums = np.column_stack([np.bincount(groups, weights * column, n_groups) for column in vectors.T])
    return sums / np.maximum(np.bincount(groups, weights, n_groups), _TINY)[:, None]
