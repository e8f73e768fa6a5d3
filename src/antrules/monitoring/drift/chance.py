"""How far two samples differ, and how likely that is by chance. Both samples are taken as random."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, chdtrc

Floats = NDArray[np.float64]

# The index would be infinite for a bin that is empty in one sample. It adds nothing if the bin was due less.
_ROWS_IF_EMPTY = 0.5
# The usual condition for Pearson's test.
_FEWEST_EXPECTED = 5


def psi(training: ArrayLike, new: ArrayLike) -> float:
    """The population stability index of two samples' rows in each bin. Half a row stands in for none."""
    counts = np.array([training, new], np.float64)
    totals = counts.sum(axis=1, keepdims=True)
    if not totals.all():
        return math.nan
    counts = counts[:, counts.any(axis=0)]
    shares = counts / totals
    before, after = np.where(counts > 0, shares, np.minimum(_ROWS_IF_EMPTY / totals, shares[::-1]))
    return float(((after - before) * np.log(after / before)).sum())


def shift(training: Floats, new: Floats) -> tuple[float, float]:
    """The index beyond what sampling alone would give, and the p-value of Pearson's test."""
    counts = _pooled(np.array([training, new]))
    totals = counts.sum(axis=1)
    freedom = counts.shape[1] - 1
    if freedom < 1:
        return 0.0, 1.0
    expected = np.outer(totals, counts.sum(axis=0)) / totals.sum()
    statistic = (np.square(counts - expected) / expected).sum()
    return psi(*counts) - freedom * float((1 / totals).sum()), float(chdtrc(freedom, statistic))


def share_p_value(before: float, n_before: float, after: float, n_after: float) -> float:
    """Whether two samples have the same share of some kind of row. It is judged on the rarer kind."""
    if before + after > (n_before + n_after) / 2:
        return rate_p_value(max(0.0, n_before - before), n_before, n_after - after, n_after)
    return rate_p_value(before, n_before, after, n_after)


def rate_p_value(before: float, n_before: float, after: float, n_after: float) -> float:
    """The exact two-sided test that events fall between two samples in proportion to their sizes."""
    share = n_after / (n_before + n_after)
    as_many = betainc(after, before + 1, share) if after > 0 else 1.0
    as_few = betainc(before, after + 1, 1 - share) if before > 0 else 1.0
    return float(min(1.0, 2 * as_many, 2 * as_few))


def _pooled(counts: Floats) -> Floats:
    """Neighbouring bins are joined until the smaller sample can expect enough rows in each."""
    totals = counts.sum(axis=1)
    if not totals.all():
        return counts[:, :0]
    expected = counts.sum(axis=0) * totals.min() / totals.sum()
    starts = [0]
    gathered = 0.0
    for position, rows in enumerate(expected.tolist()):
        gathered += rows
        if gathered >= _FEWEST_EXPECTED:
            starts.append(position + 1)
            gathered = 0.0
    return np.add.reduceat(counts, starts[:-1] or [0], axis=1)
