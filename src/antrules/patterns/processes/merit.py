"""The one measure by which models of a log are compared. It is plain arithmetic, so it needs no compiler."""

from typing import NamedTuple

# Set by eye on three public logs, for nets that fit most new cases and still fill only a page.
_WANTED_FITNESS = 0.85
_TRANSITION_PRICE = 0.001
# Each transition is picked on the cases that rate it, which flatters the fitness by about this many of them.
_CASES_PER_TRANSITION = 0.3


def on_new_cases(fitness: float, n_transitions: int, n_cases: float) -> float:
    """The fitness to expect of a net that was rated on its own log."""
    return fitness / (1 + _CASES_PER_TRANSITION * n_transitions / n_cases)


class Rating(NamedTuple):
    fitness: float  # to expect on new cases
    precision: float
    n_transitions: int

    @property
    def merit(self) -> float:
        """The harmonic mean of fitness and precision, less a price on size and on poor fitness."""
        mean = 2 * self.fitness * self.precision / (self.fitness + self.precision or 1)
        return mean - max(_WANTED_FITNESS - self.fitness, 0) - _TRANSITION_PRICE * self.n_transitions
