"""Looking inside a run: after each iteration, what the ants built and where the pheromone lies."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats, Ints, Records
from antrules.search.ant_miner.graphs.step_names import NO_STEP, StepNames
from antrules.search.ant_miner.pheromone.trails import reinforced_steps
from antrules.search.ant_miner.state import ANT_LOG, Search

# Diversity is judged on at least this many of the latest ants, since an iteration may have only one.
_FEWEST_ANTS_COMPARED = 10
_ITERATION_COLUMNS = ["search", "iteration", "ants", "best", "iteration_best", "mean_quality", "diversity", "entropy"]
_TRAIL_COLUMNS = ["search", "iteration", "table", "after", "term", "pheromone", "share"]


class Trace(NamedTuple):
    """A whole fit, as three frames. docs/ant-miner.md describes their columns."""

    iterations: pd.DataFrame
    ants: pd.DataFrame
    trails: pd.DataFrame


class _Pheromone(NamedTuple):
    """An entry for each reinforced step, and one for the other steps of each trail that has any such."""

    trails: Ints
    vertices: Ints
    values: Floats
    shares: Floats


@dataclass
class Iteration:
    """What a callback is given: one row of `Trace.iterations`, and that iteration's `trails`."""

    search: int
    iteration: int
    ants: int
    best: float
    iteration_best: float
    mean_quality: float
    diversity: float
    entropy: float
    _log: Records = field(repr=False)
    _pheromone: _Pheromone = field(repr=False)
    _names: StepNames = field(repr=False)

    @cached_property
    def trails(self) -> pd.DataFrame:
        return _trails_frame([self])


Callback = Callable[[Iteration], Any]


class Tracer:
    """Watches all the searches of one fit. A callback that returns a true value stops the fit."""

    def __init__(self, keeps_trace: bool = False, callback: Callback | None = None) -> None:
        self.is_on = keeps_trace or callback is not None
        self.has_stopped = False
        self._keeps_trace = keeps_trace
        self._callback = callback
        self._searches: list[list[Iteration]] = []

    def begin_search(self, search: Search, dataset: Dataset) -> None:
        self._searches.append([])
        self._names = StepNames(search, dataset)
        self._latest: deque[int] = deque(maxlen=max(_FEWEST_ANTS_COMPARED, search.settings.n_ants))

    def end_iteration(self, search: Search) -> None:
        number = int(search.progress[0].iteration)
        log = search.ant_log[search.ant_log["is_built"]]
        self._latest.extend(log["signature"].tolist())
        pheromone, entropy = _read_pheromone(search, self._names)
        iteration = Iteration(
            search=len(self._searches),
            iteration=number,
            ants=(number - 1) * search.settings.n_ants + len(log),
            best=float(search.history[number - 1, 1]),
            iteration_best=float(search.history[number - 1, 0]),
            mean_quality=float(log["quality"].mean()),
            diversity=len(set(self._latest)) / len(self._latest),
            entropy=entropy,
            _log=log,
            _pheromone=pheromone,
            _names=self._names,
        )
        if self._keeps_trace:
            self._searches[-1].append(iteration)
        if self._callback is not None and self._callback(iteration):
            self.has_stopped = True

    def trace(self) -> Trace | None:
        if not self._keeps_trace:
            return None
        iterations = [iteration for search in self._searches for iteration in search]
        rows = [[getattr(iteration, name) for name in _ITERATION_COLUMNS] for iteration in iterations]
        trails = [_trails_frame(search) for search in self._searches if search]
        return Trace(
            iterations=pd.DataFrame(rows, columns=_ITERATION_COLUMNS),
            ants=_ants_frame(iterations),
            trails=pd.concat(trails, ignore_index=True) if trails else pd.DataFrame(columns=_TRAIL_COLUMNS),
        )


def _read_pheromone(search: Search, names: StepNames) -> tuple[_Pheromone, float]:
    """Also the mean entropy of the trails that begin a rule, as a share of the most that it could be."""
    step_trails, vertices, values = reinforced_steps(search.trails)
    trails, owners, n_reinforced = np.unique(step_trails, return_inverse=True, return_counts=True)
    bases = search.trails.bases[trails]
    n_choices = names.n_choices(trails)
    n_others = n_choices - n_reinforced
    totals = np.bincount(owners, values) + n_others * bases
    shares = values / totals[owners]
    entropies = np.bincount(owners, entr(shares)) + n_others * entr(bases / totals)
    is_judged = names.begins_rule(trails) & (n_choices > 1)
    entropy = np.mean(entropies[is_judged] / np.log(n_choices[is_judged])) if is_judged.any() else 1.0
    has_others = n_others > 0
    pheromone = _Pheromone(
        trails=np.concatenate([step_trails, trails[has_others]]),
        vertices=np.concatenate([vertices, np.full(has_others.sum(), NO_STEP)]),
        values=np.concatenate([values, bases[has_others]]),
        shares=np.concatenate([shares, (bases / totals)[has_others]]),
    )
    return pheromone, float(entropy)


def _trails_frame(iterations: Sequence[Iteration]) -> pd.DataFrame:
    """For iterations of one search."""
    parts = [iteration._pheromone for iteration in iterations]
    pheromone = _Pheromone(*map(np.concatenate, zip(*parts, strict=True)))
    codes, steps = pd.MultiIndex.from_arrays([pheromone.trails, pheromone.vertices]).factorize()
    names = pd.DataFrame([iterations[0]._names.of(*step) for step in steps], columns=["table", "after", "term"])
    numbering = _numbering(iterations, [len(part.trails) for part in parts])
    frame = names.take(codes).assign(**numbering, pheromone=pheromone.values, share=pheromone.shares)
    return frame[_TRAIL_COLUMNS].reset_index(drop=True)


def _ants_frame(iterations: Sequence[Iteration]) -> pd.DataFrame:
    log = np.concatenate([np.empty(0, ANT_LOG), *(iteration._log for iteration in iterations)])
    numbering = _numbering(iterations, [len(iteration._log) for iteration in iterations])
    figures = {name: log[name] for name in ("quality", "n_rules", "n_terms")}
    return pd.DataFrame({**numbering, **figures, "solution": pd.factorize(log["signature"])[0] + 1})


def _numbering(iterations: Sequence[Iteration], n_rows: Sequence[int]) -> dict[str, Ints]:
    return {
        name: np.repeat(np.array([getattr(iteration, name) for iteration in iterations], np.int64), n_rows)
        for name in ("search", "iteration")
    }
