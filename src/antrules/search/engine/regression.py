"""Improving a regression list as a whole. The answers are levels of the target, scored by squared error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.kernels.arrays import Floats, Records
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rules import Rule
from antrules.search.engine.binning import bin_columns, describe
from antrules.search.engine.decoding import best_rules, load_rules
from antrules.search.engine.forest import forest_votes
from antrules.search.engine.optimiser import Optimiser
from antrules.search.engine.prices import term_nats
from antrules.search.engine.sample import Sample, draw_sample
from antrules.search.engine.state import Settings
from antrules.search.engine.table import Bins
from antrules.search.shared.crew import Crew

_N_BANDS, _N_LEVELS = 8, 24
_SAMPLE_ROWS, _MAX_RULES = 20_000, 500
_PILOT_ROUNDS, _ROUNDS, _STRICT_ROUNDS = 4, 120, 30
# A condition must remove this many times ln(terms) times the noise variance, and this share of all the variance.
_LENIENT, _STRICT, _VISIBLE_SHARE = 1.0, 3.0, 0.001
_N_TREES, _SMOOTHING = 60, 0.4
# A list whose squared error is within this factor of the forest's counts as its equal.
_SLACK = 1.1


def polished(
    inputs: Dataset, answers: Floats, start: Sequence[Conjunction], min_cases: int, seed: int, crew: Crew
) -> list[Conjunction]:
    """A better list than `start`, which ends with its default. Weights count rows, and `answers` are of modest size."""
    bands = np.searchsorted(np.quantile(np.unique(answers), np.linspace(0, 1, _N_BANDS + 1)[1:-1]), answers)
    banded = replace(inputs, target=Target(inputs.target.name, tuple(range(_N_BANDS))), labels=bands)
    sample = draw_sample(banded, np.ones(_N_BANDS), None, _SAMPLE_ROWS, 0)
    binned, bins = bin_columns(banded, sample)
    values, weights = answers[sample.rows], sample.weights
    total = float(weights @ (values - np.average(values, weights=weights)) ** 2)
    if not binned or total == 0:
        return list(start)
    columns, shares = describe(binned, {}), np.linspace(0, 1, _N_LEVELS)
    expected = _forest_estimates(values, bins, columns, sample, seed)
    values = values + _SMOOTHING * (expected - values)  # so that no rule chases a lucky row
    levels = np.unique([np.quantile(values, shares), values.min() + shares * np.ptp(values)])
    errors = weights * (values - levels[:, None]) ** 2
    worst = errors.max(axis=0)
    least = int(np.ceil(min_cases * len(values) / inputs.class_totals().sum()))
    settings = Settings(_MAX_RULES, _MAX_RULES, least, seed, relabels=True)
    directions = np.ones(len(levels), np.int64)
    optimiser = Optimiser(bins, columns, worst - errors, len(values), directions, np.empty((2, 0)), settings, crew)
    load_rules(optimiser.search.lists, binned, _with_levels(inputs, answers, start, levels))

    def rework(strictness: float, noise: float, rounds: int) -> float:
        """Returns the variance that the list leaves."""
        optimiser.run(max(strictness * term_nats(columns) * noise, _VISIBLE_SHARE * total), 0.0, rounds)
        return max(0.0, worst.sum() - optimiser.payoff) / max(weights.sum() - 2 * optimiser.size, 1.0)

    noise = rework(_LENIENT, rework(_LENIENT, total / weights.sum() / 4, _PILOT_ROUNDS), _ROUNDS)
    rules = best_rules(optimiser.search.lists, binned)
    # A list that does as well as the forest has nothing left to find, and further rules would be luck.
    if rework(_STRICT, noise, _STRICT_ROUNDS) <= _SLACK * np.average((values - expected) ** 2, weights=weights):
        rules = best_rules(optimiser.search.lists, binned)
    return _with_full_default(inputs, [rule.conditions for rule in rules], min_cases)


def _with_full_default(inputs: Dataset, conjunctions: list[Conjunction], min_cases: int) -> list[Conjunction]:
    """The search may leave the default a few outliers. It takes over the last rules until it has enough rows."""
    deciding = Matcher(inputs.schema, inputs.values, inputs.n_rows).first_match(conjunctions)
    reaching = np.bincount(deciding, inputs.weights, len(conjunctions))[::-1].cumsum()[::-1]
    return [*conjunctions[: max(0, int((reaching >= min_cases).sum()) - 1)], ()]


def _forest_estimates(values: Floats, bins: Bins, columns: Records, sample: Sample, seed: int) -> Floats:
    """Each answer, as estimated by the trees that have not seen it."""
    weights = sample.weights
    votes = forest_votes(bins, columns["is_ordered"].copy(), sample, _N_BANDS, 2.0, _N_TREES, seed)
    sums, sizes = (np.bincount(sample.labels, amounts, _N_BANDS) for amounts in (weights * values, weights))
    expected = np.column_stack([np.ones(len(values)), votes @ (sums / np.where(sizes > 0, sizes, 1))])
    roots = np.sqrt(weights)  # a forest pulls towards the mean, which a fitted line undoes
    line = np.linalg.lstsq(expected * roots[:, None], values * roots)[0]
    return expected @ line


def _with_levels(inputs: Dataset, answers: Floats, conjunctions: Sequence[Conjunction], levels: Floats) -> list[Rule]:
    deciding = Matcher(inputs.schema, inputs.values, inputs.n_rows).first_match(conjunctions)
    weights = np.ones(len(answers)) if inputs.weights is None else inputs.weights
    sums, sizes = (np.bincount(deciding, amounts, len(conjunctions)) for amounts in (weights * answers, weights))
    nearest = np.abs(sums / np.where(sizes > 0, sizes, 1) - levels[:, None]).argmin(axis=0)
    return [Rule(conditions, level) for conditions, level in zip(conjunctions, nearest.tolist(), strict=True)]
