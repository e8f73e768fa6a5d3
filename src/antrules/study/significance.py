"""Whether learners differ. Scores come as a frame with a column for each learner and a row for each table or fold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.05
_DIGITS = 12  # means that differ only by rounding are ties
_MOST_ENUMERATED = 13
_PAIR_COLUMNS = ["first", "second", "difference", "low", "high", "wins", "ties", "losses", "p"]


@dataclass(frozen=True)
class Ranking:
    """The learners' order on one score.

    Attributes:
        score: What was ranked.
        unit: "tables", or "folds" if there was only one table.
        n_units: How many of those.
        ranks: Each learner's mean rank, best first.
        friedman_p: Friedman's test that all learners are alike. It needs three learners and two tables.
        pairs: For each pair: the mean difference, its 95% interval, wins, ties, losses, `p`, `holm_p`, `differs`.
        groups: The longest runs of learners, in rank order, within which no pair differs significantly.
    """

    score: str
    unit: str
    n_units: int
    ranks: pd.Series
    friedman_p: float
    pairs: pd.DataFrame
    groups: list[list[str]]

    def against(self, control: str) -> pd.DataFrame:
        """The control's wins, ties and losses against each other learner, with p corrected for only these tests."""
        leading = self.pairs[self.pairs["first"] == control].set_index("second")
        trailing = self.pairs[self.pairs["second"] == control].set_index("first")
        tests = pd.concat([leading, trailing.rename(columns={"wins": "losses", "losses": "wins"})])
        return _corrected(tests[["wins", "ties", "losses", "p"]])


def rank_learners(scores: pd.DataFrame, score: str, test_share: float | None = None) -> Ranking:
    """Higher scores are better. If the rows are folds of one table, `test_share` is a fold's share of its rows."""
    scores = scores.round(_DIGITS)
    ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    pairs = compare_pairs(scores, combinations(ranks.index, 2), test_share)
    friedman_p = math.nan
    if test_share is None and len(ranks) > 2:
        all_tie = (scores.nunique(axis=1) == 1).all()
        friedman_p = 1.0 if all_tie else float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    unit = "tables" if test_share is None else "folds"
    return Ranking(score, unit, len(scores), ranks, friedman_p, pairs, _groups(list(ranks.index), pairs))


def compare_pairs(
    scores: pd.DataFrame, pairs: Iterable[tuple[Any, Any]], test_share: float | None = None
) -> pd.DataFrame:
    """Test each pair of columns, and correct for their number."""
    rows = [
        (first, second, *_test(np.round((scores[first] - scores[second]).to_numpy(), _DIGITS), test_share))
        for first, second in pairs
    ]
    return _corrected(pd.DataFrame(rows, columns=_PAIR_COLUMNS))


def _corrected(tests: pd.DataFrame) -> pd.DataFrame:
    corrected = holm(tests["p"])
    return tests.assign(holm_p=corrected, differs=corrected < LEVEL)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty(len(raw))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)))
    return adjusted


def _test(differences: NDArray[np.float64], test_share: float | None) -> tuple[float, ...]:
    """Wilcoxon's test over tables. Folds share training rows, so they get Nadeau and Bengio's corrected t-test."""
    count = len(differences)
    mean = float(differences.mean())
    overlap = 0.0 if test_share is None else test_share / (1 - test_share)
    error = math.sqrt(differences.var(ddof=1) * (1 / count + overlap))
    if not differences.any():
        p = 1.0
    elif test_share is None:
        p = _wilcoxon(differences)
    else:
        p = float(2 * stats.t.sf(abs(mean) / error, count - 1)) if error else 0.0
    margin = error * float(stats.t.ppf(1 - LEVEL / 2, count - 1))
    wins = int((differences > 0).sum())
    losses = int((differences < 0).sum())
    return mean, mean - margin, mean + margin, wins, count - wins - losses, losses, p


def _wilcoxon(differences: NDArray[np.float64]) -> float:
    """For few tables with ties, SciPy tries every pattern of signs one by one. This is the same test in one product."""
    if len(differences) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    unequal = differences[differences != 0]
    ranks = stats.rankdata(np.abs(unequal))
    signs = 1 - 2 * (np.arange(2 ** len(ranks))[:, None] >> np.arange(len(ranks)) & 1)
    return float(np.mean(np.abs(signs @ ranks) >= abs(np.sign(unequal) @ ranks)))


def _groups(order: list[str], pairs: pd.DataFrame) -> list[list[str]]:
    significant = pairs[pairs["differs"]]
    differ = set(zip(significant["first"], significant["second"], strict=True))
    groups = []
    reach = 0
    for start in range(len(order)):
        end = start + 1
        while end < len(order) and not any((earlier, order[end]) in differ for earlier in order[start:end]):
            end += 1
        if end > max(reach, start + 1):
            groups.append(order[start:end])
            reach = end
    return groups
