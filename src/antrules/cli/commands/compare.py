from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

from antrules.cli.experiments import Columns, Score, conclude, describe_learners, read_tables, warnings_as_notices
from antrules.cli.outputs import Output
from antrules.cli.tables import Reading
from antrules.cli.training import Roles
from antrules.errors import unknown_name
from antrules.export.experiments.comparisons import comparison_text
from antrules.export.experiments.folders import save_comparison
from antrules.study import compare as study
from antrules.study.tasks import chosen_score


def compare(
    *data: str,
    algorithm: Sequence[str],
    output: Output = None,
    settings: Annotated[Sequence[str], Parameter(name="--set")] = (),
    folds: int = 5,
    repeats: int = 1,
    seeds: int = 1,
    seed: int = 0,
    score: Score | None = None,
    control: str | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    columns: Columns | None = None,
    roles: Roles | None = None,
    reading: Reading | None = None,
) -> None:
    """Compare learners on the same folds, and test whether they differ.

    Args:
        data: Tables, or folders of tables.
        algorithm: A name that `antrules algorithms` lists, or a path such as sklearn.svm.SVC. Settings may follow,
            as in cant-miner2:n_ants=30,pruner=greedy. Repeat it for each learner.
        output: A folder for the results, tables and plots. The same command resumes from it.
        settings: A setting, as name=value, for every learner that has it. May be repeated.
        folds: Folds in each cross-validation.
        repeats: How many times the rows are dealt into folds.
        seeds: How many times each learner is fitted on each fold.
        seed: Decides the folds, and is the first of the learners' seeds.
        score: What the ranks, tests and plots are about. By default accuracy, r2 or concordance.
        control: The learner that the saved paper table tests the others against. The default is the first.
        jobs: Local processes; -1 is every core, and 1 runs one fit at a time.
        scheduler: The address of a Dask scheduler to use instead.
    """
    learners = describe_learners(algorithm, settings)
    if control is not None and control not in learners:
        raise unknown_name("control", control, learners)
    tables = read_tables(data, learners, output, columns or Columns(), roles or Roles(), reading)
    if tables:  # refuse an unsuitable score before any fit
        chosen_score(score, tables[0].task)
    with warnings_as_notices():
        comparison = study.compare(
            tables,
            learners,
            folds=folds,
            repeats=repeats,
            seeds=seeds,
            seed=seed,
            output=output,
            n_jobs=jobs,
            scheduler=scheduler,
        )
    left_out = save_comparison(comparison, output, score, control) if output else []
    print(comparison_text(comparison, score))
    conclude(comparison, output, left_out)
