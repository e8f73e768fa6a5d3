"""ADR-Miner's search. Each ant keeps or drops every row, and any classifier scores its choice.

Evaporation shrinks a row's two pheromones alike, so only the logarithm of their ratio is stored.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from antrules.errors import InputError
from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.threads import threaded_map
from antrules.search.shared.colony import must_stop, new_board
from antrules.search.shared.crew import Crew

_EXPONENTS = 4.0  # the sum of the pheromone's and the heuristic's
_MEAN_ALPHA = 3.0  # each ant draws the pheromone's exponent around this
_LOG_HEURISTIC = math.log(2)  # keeping a row is twice as attractive as dropping it


class Subset(NamedTuple):
    kept: Flags
    quality: float
    error: Exception | None = None

    @property
    def rank(self) -> tuple[bool, float, int]:
        return self.error is None, self.quality, -int(self.kept.sum())


def keep_chances(log_ratios: Floats, alpha: float) -> Floats:
    return expit(alpha * log_ratios + (_EXPONENTS - alpha) * _LOG_HEURISTIC)


def reinforced(log_ratios: Floats, subset: Subset) -> Floats:
    return log_ratios + np.where(subset.kept, 1, -1) * math.log1p(subset.quality)


@dataclass
class Selection:
    """One search.

    Attributes:
        score: The quality, from 0 to 1, of a classifier fitted on the flagged rows.
    """

    score: Callable[[Flags], float]
    labels: Ints
    n_ants: int
    iterations: int
    stagnation: int
    seed: int
    board: Ints = field(default_factory=new_board)
    history: list[tuple[float, float]] = field(default_factory=list)

    def run(self, crew: Crew) -> Subset:
        self._log_ratios = np.zeros(len(self.labels))
        self._stagnant = 0
        self._best = Subset(np.ones(len(self.labels), np.bool_), -math.inf, InputError("no ant has run"))
        self._known: dict[bytes, Subset] = {}
        with threaded_map(crew.n_threads) as each:
            # Ants call Python, so the crew's one worker runs whole iterations and hands the ants to these threads.
            crew.run(Selection._iterate, self, [each], 1, self._status)
        if error := self._best.error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"the classifier could not be fitted on any subset of the rows: {reason}") from error
        return self._best

    def _iterate(self, each: Callable[..., list[Subset]]) -> bool:
        """Run an iteration, unless the search is over."""
        if len(self.history) >= self.iterations or self._stagnant >= self.stagnation or must_stop(self.board):
            return True
        # Drawn here, in order, so that threads cannot change the result.
        rng = np.random.default_rng([self.seed, len(self.history)])
        subsets = list(each(self._scored, [self._draw(rng) for _ in range(self.n_ants)]))
        leader = max(subsets, key=lambda subset: subset.rank)
        self._stagnant = 0 if leader.quality > self._best.quality else self._stagnant + 1
        self._best = max(self._best, leader, key=lambda subset: subset.rank)
        self._log_ratios = reinforced(self._log_ratios, leader)
        self._known = {subset.kept.tobytes(): subset for subset in subsets}  # a settled colony repeats itself
        self.history.append((leader.quality, self._best.quality))
        return False

    def _draw(self, rng: np.random.Generator) -> Flags:
        alpha = min(max(rng.normal(_MEAN_ALPHA), 0.0), _EXPONENTS)
        kept = rng.random(len(self.labels)) < keep_chances(self._log_ratios, alpha)
        for label in np.setdiff1d(self.labels, self.labels[kept]):
            kept[rng.choice(np.flatnonzero(self.labels == label))] = True
        return kept

    def _scored(self, kept: Flags) -> Subset:
        if known := self._known.get(kept.tobytes()):
            return known
        try:
            subset = Subset(kept, self.score(kept))
        except (ValueError, ArithmeticError) as error:  # such as too few rows for the classifier
            subset = Subset(kept, 0.0, error)
        self._known[kept.tobytes()] = subset
        return subset

    def _status(self) -> str:
        return f"iteration {len(self.history)}, accuracy {self._best.quality:.4f} with {self._best.kept.sum()} rows"
