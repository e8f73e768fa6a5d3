"""Tuning, scored by nested cross-validation.

Every outer fold has a search of its own on its training rows. The searches advance in step in this process, and only
fits go to the workers. Optuna is seeded, so resuming replays its draws against the stored fits.
"""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from antrules.data.splits import Fold
from antrules.errors import InputError, import_extra
from antrules.io.files import FilePath
from antrules.parameters import require_number, require_whole
from antrules.study.compare import Comparison, announced_design, check_design
from antrules.study.contenders import gather_learners, shared_task
from antrules.study.runner import Runner, enter
from antrules.study.scores import Figures, Fit, failure
from antrules.study.sources import gather_tables, naming
from antrules.study.spaces import Range, Space, check_space, default_space, objection
from antrules.study.tables import Table
from antrules.study.tasks import SCORES, chosen_score

ALL_ROWS = "all"
_MOST_DRAWS = 200
_RANDOM_TRIALS = 8


@dataclass(frozen=True)
class Tuning:
    """What tuning chose, and what it is worth.

    Attributes:
        comparison: Each learner as given and as "NAME tuned", on outer folds that no search saw.
        trials: A row for each trial of each search. Its scores guided the choice, so the best of them flatter.
        best: For each table and learner, the settings that a search on all the rows chose.
        score: What the searches went by.
    """

    comparison: Comparison
    trials: pd.DataFrame
    best: dict[str, dict[str, dict[str, Any]]]
    score: str

    def __str__(self) -> str:
        return f"{self.comparison}\n\n{json.dumps(self.best, indent=2, default=repr)}"


def tune(
    data: Any,
    learners: Any,
    *,
    target: str | None = None,
    duration: str | None = None,
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    space: Space | None = None,
    over: str = "both",
    trials: int = 30,
    score: str | None = None,
    size: bool = False,
    tolerance: float = 0.01,
    folds: int = 5,
    inner_folds: int = 3,
    seed: int = 0,
    final: bool = True,
    output: FilePath | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Tuning:
    """Tune each learner on each table with the same budget. The arguments not listed are those of `compare`.

    Args:
        space: For each setting, a list of choices or a `Range`. The default depends on the learner.
        over: Which part of the default space to search: "parameters", "modules" or "both".
        trials: Settings tried in each search. The first is the learner as given.
        score: What to go by. For classes: "accuracy" (the default), "balanced_accuracy", "auc" or "log_loss".
            For an amount: "r2" or "rmse". For survival: "concordance".
        size: Lower the number of conditions too, and choose the smallest model within `tolerance` of the best score.
        tolerance: The score that a smaller model may give up; 0.01 is one point.
        folds: Outer folds, which measure the tuned learner.
        inner_folds: Folds of the training rows, which score a trial.
        final: Also search on all the rows, for the settings to use. Without it, `best` is empty.
    """
    require_whole("trials", trials, 1)
    require_whole("inner_folds", inner_folds, 2)
    require_number("tolerance", tolerance, 0, 1)
    named = gather_learners(learners)
    task = shared_task(named)
    score = chosen_score(score, task)
    tables = gather_tables(data, target, task, duration, groups=groups, order=order, weights=sample_weight)
    check_design(tables, folds, 1, seed)
    spaces = {name: default_space(learner, over) if space is None else space for name, learner in named.items()}
    for name, learner in named.items():
        check_space(name, learner, spaces[name])
    goal = _Goal(score, size, tolerance)
    with _quiet_optuna():
        searches = []
        for table in tables:
            with naming(table.name):
                design = announced_design(table)
                outers: dict[Any, Fold | None] = {**design.folds(folds, seed), **({ALL_ROWS: None} if final else {})}
                inners = [design.inner_folds(outer, inner_folds, seed + 1) for outer in outers.values()]
            for number, ((fold, outer), inner) in enumerate(zip(outers.items(), inners, strict=True)):
                for name, learner in named.items():
                    study = goal.new_study(_study_seed(table, seed, number))
                    searches.append(_Search(table, name, learner, spaces[name], fold, outer, inner, goal, study))
        expected = sum(trials * len(search.inner) + 2 * (search.outer is not None) for search in searches)
        with Runner(tables, expected, output, n_jobs, scheduler, progress) as runner:
            for _ in range(trials):
                _advance(searches, runner, seed)
            comparison = _measure([search for search in searches if search.outer is not None], runner, seed)
    best: dict[str, dict[str, dict[str, Any]]] = {}
    for search in searches:
        if search.outer is None and (chosen := search.chosen()):
            best.setdefault(search.table.name, {})[search.name] = chosen.settings
    return Tuning(comparison, pd.DataFrame(row for search in searches for row in search.rows()), best, score)


@dataclass(frozen=True)
class _Goal:
    score: str
    size: bool
    tolerance: float

    def merit(self, trial: "_Trial") -> float:
        """The trial's score, turned so that higher is better. Means that differ only by rounding are ties."""
        return round(SCORES[self.score].sign * trial.score, 12)

    def new_study(self, seed: int) -> Any:
        optuna = import_extra("optuna", "tune")
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        return optuna.create_study(sampler=sampler, directions=["maximize", "minimize"][: 1 + self.size])


@dataclass(frozen=True)
class _Trial:
    settings: dict[str, Any]
    score: float
    conditions: float
    seconds: float
    error: str | None


@dataclass
class _Search:
    table: Table
    name: str
    learner: Any
    space: Space
    fold: Any
    outer: Fold | None
    inner: list[Fold]
    goal: _Goal
    study: Any
    trials: list[_Trial] = field(default_factory=list)

    def propose(self) -> tuple[Any, dict[str, Any]]:
        """Optuna's trial and its settings. Modules that cannot be combined are drawn again, at no cost in trials."""
        if not self.trials:
            return None, {}
        for _ in range(_MOST_DRAWS):
            trial = self.study.ask()
            settings = {name: _draw(trial, name, values) for name, values in self.space.items()}
            if (refusal := objection(self.learner, settings)) is None:
                return trial, settings
            self._reject(trial)
        raise InputError(f"{self.name} refused {_MOST_DRAWS} settings in a row, the last because {refusal}")

    def fit(self, runner: Runner, folds: Sequence[Fold], settings: dict[str, Any], seed: int) -> list[Fit]:
        entrant = enter(clone(self.learner).set_params(**settings), seed)
        return [runner.plan(self.table, fold, entrant) for fold in folds]

    def record(self, trial: Any, settings: dict[str, Any], fits: Sequence[Figures]) -> None:
        score = _mean(fits, self.goal.score)
        conditions = _mean(fits, "n_conditions")
        seconds = _mean(fits, "seconds")
        error = next((fit["error"] for fit in fits if "error" in fit), None)
        if error is None and (math.isnan(score) or (self.goal.size and math.isnan(conditions))):
            lacking = self.goal.score if math.isnan(score) else "size"
            raise InputError(f"{self.table.name}: {self.name} has no {lacking} on some folds, so it cannot be tuned")
        self.trials.append(_Trial(settings, score, conditions, seconds, error))
        if trial is not None and error:
            self._reject(trial)
        elif trial is not None:
            self.study.tell(trial, [SCORES[self.goal.score].sign * score, conditions][: 1 + self.goal.size])

    def chosen(self) -> _Trial | None:
        """The earliest trial wins a tie, so the given settings stay unless something beats them."""
        finished = [trial for trial in self.trials if trial.error is None]
        if not finished:
            return None
        best = max(finished, key=self.goal.merit)
        if not self.goal.size:
            return best
        least = self.goal.merit(best) - self.goal.tolerance - 1e-12
        near = [trial for trial in finished if self.goal.merit(trial) >= least]
        return min(near, key=lambda trial: (trial.conditions, -self.goal.merit(trial)))

    def rows(self) -> Iterator[dict[str, Any]]:
        chosen = self.chosen()
        for number, trial in enumerate(self.trials):
            place = {"table": self.table.name, "learner": self.name, "fold": self.fold, "trial": number}
            figures = {self.goal.score: trial.score, "n_conditions": trial.conditions, "seconds": trial.seconds}
            marks = {"chosen": trial is chosen, "on_front": self._is_on_front(trial), "error": trial.error}
            yield place | figures | marks | {"settings": json.dumps(trial.settings, default=repr)}

    def _is_on_front(self, trial: _Trial) -> bool:
        """No other trial is better in score or size without being worse in the other."""
        merit = self.goal.merit
        return not math.isnan(trial.conditions) and not any(
            merit(other) >= merit(trial) and other.conditions <= trial.conditions
            for other in self.trials
            if (merit(other), other.conditions) != (merit(trial), trial.conditions)
        )

    def _reject(self, trial: Any) -> None:
        # The sampler ignores failed trials, but learns to avoid pruned ones.
        self.study.tell(trial, state=import_extra("optuna", "tune").trial.TrialState.PRUNED)


def _advance(searches: Sequence[_Search], runner: Runner, seed: int) -> None:
    """One more trial in every search."""
    proposals = [(search, *search.propose()) for search in searches]
    fits = [fit for search, _, settings in proposals for fit in search.fit(runner, search.inner, settings, seed)]
    figures = iter(runner.run(fits))
    for search, trial, settings in proposals:
        search.record(trial, settings, [next(figures) for _ in search.inner])


def _measure(searches: Sequence[_Search], runner: Runner, seed: int) -> Comparison:
    fits: dict[tuple[Any, ...], Fit | Figures] = {}
    for search in searches:
        assert search.outer is not None
        given = (search.table.name, search.name, 0, search.fold, seed)
        tuned = (search.table.name, f"{search.name} tuned", 0, search.fold, seed)
        (fits[given],) = search.fit(runner, [search.outer], {}, seed)
        if chosen := search.chosen():
            (fits[tuned],) = search.fit(runner, [search.outer], chosen.settings, seed)
        else:
            fits[tuned] = failure(f"every trial failed; the first with {search.trials[0].error}")
    finished = iter(runner.run([fit for fit in fits.values() if isinstance(fit, Fit)]))
    figures = [next(finished) if isinstance(fit, Fit) else fit for fit in fits.values()]
    return Comparison.of(searches[0].table.task, list(fits), figures, runner.n_reused)


def _draw(trial: Any, name: str, values: Range | list[Any]) -> Any:
    if not isinstance(values, Range):  # by position, since Optuna takes only plain values as choices
        return values[trial.suggest_categorical(name, range(len(values)))]
    is_whole = isinstance(values.low, int | np.integer) and isinstance(values.high, int | np.integer)
    return (trial.suggest_int if is_whole else trial.suggest_float)(name, values.low, values.high, log=values.log)


def _mean(fits: Sequence[Figures], figure: str) -> float:
    return math.fsum(fit.get(figure, math.nan) for fit in fits) / len(fits)


def _study_seed(table: Table, seed: int, fold_number: int) -> int:
    """Searches draw apart, so that one lucky draw is not counted on every table and fold."""
    return int(np.random.SeedSequence([seed, fold_number, *table.inputs.shape]).generate_state(1)[0])


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    logging = import_extra("optuna", "tune").logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
