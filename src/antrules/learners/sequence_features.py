"""Sequential patterns as columns, so that rule learners can classify sequences."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from antrules.data.frames import as_series
from antrules.errors import InputError
from antrules.kernels.arrays import Floats, Ints
from antrules.parameters import require_whole
from antrules.patterns.sequences.constraints import Timing
from antrules.patterns.sequences.database import Pattern, SequenceDatabase
from antrules.patterns.sequences.matching import Matcher
from antrules.patterns.sequences.mining import mine_sequences
from antrules.patterns.sequences.tables import as_database
from antrules.patterns.sequences.text import pattern_text
from antrules.patterns.settings import support_count

_SHORTLIST = 5  # candidates counted exactly, per column wanted


class SequenceFeatures(TransformerMixin, BaseEstimator):
    """Turn sequences into true/false columns named like `contains <login, reset>`.

    With labels, each class is mined apart, so that a rare class has its say, and the patterns that tell most
    about the class are kept. Without labels, the most frequent are. X is anything that `mine_sequences` takes,
    and the other parameters mean what they do there.

    Args:
        min_support: A count, or a share of each class.
        max_features: The most columns to make.
    """

    def __init__(
        self,
        min_support: float = 0.1,
        *,
        max_features: int = 100,
        max_length: int | None = 3,
        max_gap: int | None = None,
        min_interval: float | None = None,
        max_interval: float | None = None,
        max_span: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_support = min_support
        self.max_features = max_features
        self.max_length = max_length
        self.max_gap = max_gap
        self.min_interval = min_interval
        self.max_interval = max_interval
        self.max_span = max_span
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require_whole("max_features", self.max_features, 1)
        database = as_database(X)
        classes = np.zeros(len(database), np.int64) if y is None else pd.factorize(as_series(y))[0]
        if len(classes) != len(database) or (classes < 0).any():
            raise InputError(f"each of the {len(database)} sequences needs one label, and none may be missing")
        self.timing_ = Timing(self.max_gap, self.min_interval, self.max_interval, self.max_span)
        if not len(database) or not (shortlist := self._shortlist(database, classes)):
            raise InputError("no pattern is frequent enough to become a column; lower min_support")
        matcher, sizes = Matcher(database, shortlist, self.timing_), np.bincount(classes)
        distinct: dict[bytes, tuple[Pattern, Ints]] = {}
        for pattern in sorted(shortlist, key=lambda pattern: sum(map(len, pattern))):
            holders = matcher.holders(pattern)  # of patterns with the same holders, the shortest stays
            counts = np.bincount(classes[holders], minlength=len(sizes))
            distinct.setdefault(np.packbits(holders).tobytes(), (pattern, counts))
        patterns, exact = zip(*distinct.values(), strict=True)
        best = np.argsort(-_merits(np.array(exact, float), sizes), kind="stable")[: self.max_features]
        self.patterns_: list[Pattern] = [patterns[at] for at in best]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        names, database = self.get_feature_names_out(), as_database(X)
        matcher = Matcher(database, self.patterns_, self.timing_)
        index: Any = X.index if isinstance(X, pd.Series) else database.names
        columns = np.column_stack([matcher.holders(pattern) for pattern in self.patterns_])
        return pd.DataFrame(columns, None if index is None else pd.Index(index), names)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self, "patterns_")
        return np.array([f"contains {pattern_text(pattern)}" for pattern in self.patterns_], dtype=object)

    def _shortlist(self, database: SequenceDatabase, classes: Ints) -> list[Pattern]:
        sizes = np.bincount(classes)
        # Every subsequence of a lone sequence would be frequent.
        minimums = [max(2, support_count(self.min_support, size)) for size in sizes.tolist()]
        counts: dict[Pattern, list[float]] = {}
        rare = [(minimum - 1) / 2 for minimum in minimums]  # a guess for the classes that did not report it
        for label, minimum in enumerate(minimums):
            members = database.select(np.flatnonzero(classes == label))
            limits = {"max_length": self.max_length, "n_jobs": self.n_jobs, **vars(self.timing_)}
            found = mine_sequences(members, minimum, **limits)
            for pattern, support in zip(found["pattern"], found["support"], strict=True):
                counts.setdefault(pattern, rare.copy())[label] = support
        scores = _merits(np.array(list(counts.values()), float).reshape(-1, len(sizes)), sizes)
        merits = dict(zip(counts, scores.tolist(), strict=True))
        # Variants of one strong pattern would crowd out the rest, so a pattern must beat all its parts.
        improves = {
            pattern: len(sizes) == 1 or all(merit > merits.get(part, -1) for part in _parts(pattern))
            for pattern, merit in merits.items()
        }
        ranked = sorted(filter(improves.__getitem__, merits), key=lambda pattern: -merits[pattern])
        return ranked[: _SHORTLIST * self.max_features]


def _merits(counts: Floats, sizes: Ints) -> Floats:
    """Information about the class, up to a constant; with one class, support."""
    if len(sizes) == 1:
        return counts[:, 0]
    sides = np.stack([counts, np.maximum(sizes - counts, 0)])
    totals = sides.sum(axis=2)
    return (xlogy(sides, sides).sum(axis=2) - xlogy(totals, totals)).sum(axis=0) + xlogy(sizes.sum(), sizes.sum())


def _parts(pattern: Pattern) -> Iterator[Pattern]:
    """The patterns with one item fewer."""
    for at, itemset in enumerate(pattern):
        for place in range(len(itemset)):
            rest = itemset[:place] + itemset[place + 1 :]
            yield pattern[:at] + (rest,) * bool(rest) + pattern[at + 1 :]
