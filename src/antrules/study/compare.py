"""Several learners on the same folds of the same tables."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from antrules.errors import InputError, unknown_name
from antrules.io.files import FilePath
from antrules.parameters import require_whole
from antrules.study.contenders import gather_learners, shared_task
from antrules.study.design import Design
from antrules.study.runner import Runner, enter
from antrules.study.scores import COSTS, Figures
from antrules.study.significance import Ranking, rank_learners
from antrules.study.sources import gather_tables, naming
from antrules.study.tables import Table
from antrules.study.tasks import SCORES, chosen_score, scores_of

_PLACE = ["table", "learner", "repeat", "fold", "seed"]


@dataclass(frozen=True)
class Comparison:
    """A mean that would include a failed fit is left blank, so a learner gains nothing by failing on hard folds.

    Attributes:
        results: A row for each fit: its table, learner, repeat, fold and seed, then its figures or its `error`.
        n_reused: How many fits came from an earlier run.
    """

    results: pd.DataFrame
    n_reused: int = 0

    @classmethod
    def of(
        cls, task: str, places: Sequence[tuple[Any, ...]], figures: Sequence[Figures], n_reused: int
    ) -> "Comparison":
        names = [*scores_of(task), *COSTS]
        measured = pd.DataFrame(figures, columns=[*names, "error"]).astype(dict.fromkeys(names, float))
        counts = measured.astype({"n_rules": "Int64", "n_conditions": "Int64", "n_terms": "Int64", "error": object})
        return cls(pd.DataFrame(places, columns=_PLACE).join(counts), n_reused)

    @property
    def figures(self) -> list[str]:
        """The task's scores, then the sizes and times."""
        return [name for name in (*SCORES, *COSTS) if name in self.results]

    def score_named(self, score: str | None) -> str:
        """The default is accuracy for classes, R² for an amount and concordance for survival."""
        return chosen_score(score, SCORES[self.figures[0]].task)

    @property
    def failures(self) -> pd.DataFrame:
        return self.results.loc[self.results["error"].notna(), [*_PLACE, "error"]]

    def by_table(self) -> pd.DataFrame:
        """For each table and learner: fits, failures, and each figure's mean and deviation (`NAME_sd`) over fits."""
        fits = self.results.astype(dict.fromkeys(self.figures, float)).groupby(["table", "learner"], sort=False)
        failed = fits["error"].count()
        spread = _interleave(fits[self.figures].mean(), fits[self.figures].std())
        return pd.concat([fits.size().rename("fits"), failed.rename("failed"), spread.mask(failed > 0, axis=0)], axis=1)

    def summary(self) -> pd.DataFrame:
        """For each learner: the mean and deviation over tables, or over fits if there is one table."""
        cells = self.by_table()
        if self.results["table"].nunique() == 1:
            return cells.droplevel("table")
        tables = cells.groupby("learner", sort=False)
        figures = tables[self.figures]
        spread = _interleave(figures.mean(), figures.std(), figures.count() == self.results["table"].nunique())
        return pd.concat([tables[["fits", "failed"]].sum(), spread], axis=1)

    def scores(self, figure: str | None = None) -> pd.DataFrame:
        """The mean of one figure, with a row for each table and a column for each learner."""
        figure = figure or self.score_named(None)
        if figure not in self.figures:
            raise unknown_name("figure", figure, self.figures)
        order = {"index": self.results["table"].unique(), "columns": self.results["learner"].unique()}
        return self.by_table()[figure].unstack().reindex(**order)

    def ranking(self, score: str | None = None) -> Ranking | None:
        """Ranks and tests among the learners that have the score everywhere, or None if fewer than two do.

        A positive difference favours the first of a pair, even where the score is a loss.
        """
        score = self.score_named(score)
        scores = self.scores(score).dropna(axis=1)
        test_share = None
        if len(scores) == 1:
            folds = self.results.groupby(["repeat", "fold", "learner"])[score].mean().unstack()
            scores = folds[scores.columns].dropna()
            test_share = 1 / self.results["fold"].nunique()
        return rank_learners(SCORES[score].sign * scores, score, test_share) if min(scores.shape) > 1 else None

    def __str__(self) -> str:
        return self.summary().to_string(float_format="{:.4g}".format, na_rep="")


def compare(
    data: Any,
    learners: Any,
    *,
    target: str | None = None,
    duration: str | None = None,
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    folds: int = 5,
    repeats: int = 1,
    seeds: int = 1,
    seed: int = 0,
    output: FilePath | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Cross-validate every learner on every table, on shared folds.

    Args:
        data: A file, a folder, a frame, an (X, y) pair or a `Table`; or a list of those, or a mapping from names.
        learners: A list of our learners' names and of any scikit-learn estimators, or a mapping from labels to those.
        target: The column to predict. The default is each table's last.
        duration: For survival, the column of times. The target is then the event.
        groups: The column that names each row's patient or customer, or those names. A group stays in one fold.
        order: The column of times, or those times. Each fold is then tested on later rows than it learns from.
        sample_weight: The column of weights or counts, or those numbers.
        folds: Folds in each cross-validation.
        repeats: How many times the rows are dealt into folds.
        seeds: How many times each learner is fitted on each fold. The seeds replace its `random_state`.
        seed: Decides the folds, and is the first of the learners' seeds.
        output: A folder in which each finished fit is stored. A later call reuses whatever still applies.
        n_jobs: Local processes; -1 is every core, and 1 runs one fit at a time in this process.
        scheduler: The address of a Dask scheduler to use instead.
        progress: Show progress on standard error.
    """
    require_whole("seeds", seeds, 1)
    named = gather_learners(learners)
    task = shared_task(named)
    tables = gather_tables(data, target, task, duration, groups=groups, order=order, weights=sample_weight)
    check_design(tables, folds, repeats, seed)
    entrants = {
        (name, offset): enter(learner, seed + offset)
        for name, learner in named.items()
        for offset in range(repeats * seeds)
    }
    cells = []
    for table in tables:
        with naming(table.name):
            design = announced_design(table)
            if repeats > 1 and design.order is not None:
                raise InputError("its folds follow time, so they cannot be dealt again; use seeds, not repeats")
            cells += [
                ((table.name, name, repeat, number, seed + offset), (table, fold, entrants[name, offset]))
                for repeat in range(repeats)
                for number, fold in design.folds(folds, seed + repeat).items()
                for offset in range(repeat * seeds, (repeat + 1) * seeds)
                for name in named
            ]
    with Runner(tables, len(cells), output, n_jobs, scheduler, progress) as runner:
        figures = runner.run([runner.plan(*job) for _, job in cells])
    return Comparison.of(task, [place for place, _ in cells], figures, runner.n_reused)


def check_design(tables: Sequence[Table], folds: int, repeats: int, seed: int) -> None:
    require_whole("folds", folds, 2)
    require_whole("repeats", repeats, 1)
    require_whole("seed", seed, 0)
    if repeats > 1 and (fixed := [table.name for table in tables if table.folds is not None]):
        raise InputError(f"{fixed[0]}: its folds are fixed, so they cannot be dealt again; use seeds, not repeats")


def announced_design(table: Table) -> Design:
    design = Design(table)
    for message in design.notices:
        warnings.warn(f"{table.name}: {message}", stacklevel=3)
    return design


def _interleave(means: pd.DataFrame, deviations: pd.DataFrame, is_known: Any = None) -> pd.DataFrame:
    if is_known is not None:
        means = means.where(is_known)
        deviations = deviations.where(is_known)
    both = means.join(deviations.add_suffix("_sd"))
    return both[[column for figure in means for column in (figure, f"{figure}_sd")]]
