"""What a condition must earn, in correctly classified rows. It follows the noise, so nothing needs tuning."""

import math
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import rel_entr

from antrules.kernels.arrays import Records

# With a teacher, most of the luck is already averaged away, and the price is this share of the usual one.
_TAUGHT_SHARE = 0.2
# The share of all rows that must be gained to make a list e times as long.
_TAPER = 0.009
# What choosing a condition flatters a model by on its own rows, in nats. Chosen on the stress cases.
FLATTERY = 3.0


class Problem(NamedTuple):
    n_rows: float  # effective
    n_classes: int
    term_nats: float
    minority_rows: float  # outside the largest class


class Prices(NamedTuple):
    against_luck: float
    for_reading: float = 0.0
    taper: float = 0.0
    give: float = 0.5  # the power of the complexity by which `against_luck` falls

    def at(self, complexity: float) -> tuple[float, float]:
        """The price of a condition, and the taper.

        Above a complexity of 1, the price against luck falls only slowly: a little lower, and chance rules flood in.
        """
        against_luck = self.against_luck / min(complexity, complexity**self.give)
        return max(against_luck, self.for_reading / complexity), self.taper / complexity


def term_nats(columns: Records) -> float:
    """What it takes to name one condition."""
    return math.log(max(2, 2 * int((columns["n_bins"] - 2).sum())))


def taught_prices(problem: Problem, error: float) -> Prices:
    return Prices(_TAUGHT_SHARE * noise_price(problem, error), taper=_TAPER * problem.n_rows, give=0.15)


def noise_price(problem: Problem, error: float) -> float:
    """Half a condition's description length, over what one corrected row saves when a share `error` is noise.

    The cap is about what the luckiest condition gains on random labels. It keeps a weak real signal in reach.
    """
    n_classes = problem.n_classes
    error = min(max(error, 0.005), 1 - 1 / n_classes - 0.01)
    price = 0.5 * problem.term_nats / math.log((1 - error) * (n_classes - 1) / error)
    return min(price, 0.45 * math.sqrt(problem.n_rows * problem.term_nats * math.sqrt(2 / n_classes)))


def reading_price(problem: Problem, error: float) -> float:
    """On a large table even a trivial gain is real. To be worth reading, it must be a visible share of the errors."""
    return min(0.002 * problem.minority_rows, 0.06 * error * problem.n_rows) / (problem.n_classes - 1)


def error_bound(problem: Problem, error: float, n_conditions: int) -> float:
    """Occam's bound on the true error of a list with this training error."""
    allowance = n_conditions * problem.term_nats / problem.n_rows

    def excess(bound: float) -> float:
        return float(rel_entr(error, bound) + rel_entr(1 - error, 1 - bound)) - allowance

    lowest = error + 1e-9
    highest = 1 - 1e-9
    if lowest >= highest or excess(highest) <= 0:
        return 1.0
    return error if excess(lowest) >= 0 else float(brentq(excess, lowest, highest, xtol=1e-5))
