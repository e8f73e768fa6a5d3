"""Ranking as classification: the answers are levels of risk, and a row pays its log-likelihood at each."""

import numpy as np
from scipy.special import log_expit

from antrules.kernels.arrays import Floats, Ints

# Log-odds, from the base rate's.
_OFFSETS = np.array([-6, -4, -2.8, -1.9, -1.3, -0.85, -0.5, -0.2, 0.2, 0.5, 0.85, 1.3, 1.9, 2.8, 4, 6])
LEVEL_DIRECTIONS: Ints = np.sign(_OFFSETS).astype(np.int64)


def level_payoffs(memberships: Floats, risky: int) -> Floats:
    """From each row's weight in the two classes. Every row's worst level pays 0."""
    cases, others = memberships[risky], memberships[1 - risky]
    log_odds = np.log(cases.sum() / others.sum()) + _OFFSETS[:, None]
    payoffs = cases * log_expit(log_odds) + others * log_expit(-log_odds)
    return payoffs - payoffs.min(axis=0)
