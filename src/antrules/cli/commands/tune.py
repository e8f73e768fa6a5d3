import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from antrules.cli.experiments import Columns, Score, conclude, describe_learners, read_tables, warnings_as_notices
from antrules.cli.outputs import Output
from antrules.cli.tables import Reading
from antrules.cli.training import Roles, parse_settings
from antrules.errors import InputError
from antrules.export.experiments.comparisons import tuning_text
from antrules.export.experiments.folders import save_tuning
from antrules.learners.registry import DEFAULT
from antrules.study import tune as study
from antrules.study.spaces import Range, Space

_RANGE = re.compile(r"(.+?)\.\.(.+?)(:log)?")


def tune(
    *data: str,
    algorithm: Sequence[str] = (DEFAULT,),
    output: Output = None,
    settings: Annotated[Sequence[str], Parameter(name="--set")] = (),
    vary: Sequence[str] = (),
    over: Literal["parameters", "modules", "both"] = "both",
    trials: int = 30,
    score: Score | None = None,
    size: bool = False,
    tolerance: float = 0.01,
    folds: int = 5,
    inner_folds: int = 3,
    seed: int = 0,
    jobs: int = -1,
    scheduler: str | None = None,
    columns: Columns | None = None,
    roles: Roles | None = None,
    reading: Reading | None = None,
) -> None:
    """Search for better settings, and measure the gain by nested cross-validation.

    Args:
        data: Tables, or folders of tables. Each is tuned for separately.
        algorithm: A learner, written as for `antrules compare`. If repeated, each gets the same budget.
        output: A folder for the results, trials and chosen settings. The same command resumes from it.
        settings: A setting to hold fixed, as name=value. May be repeated.
        vary: What to search instead of the learner's usual space: pruner=greedy,none or beta=0.0..3.0 or
            n_ants=5..100:log. May be repeated.
        over: Which part of the usual space to search.
        trials: Settings tried in each search. The first is the learner as given.
        score: What to go by. By default accuracy, r2 or concordance.
        size: Lower the number of conditions too.
        tolerance: With --size, the score that a smaller model may give up; 0.01 is one point.
        folds: Outer folds, which measure the tuned learner.
        inner_folds: Folds of the training rows, which score a trial.
        seed: Decides the folds, the draws and the learners' seed.
        jobs: Local processes; -1 is every core, and 1 runs one fit at a time.
        scheduler: The address of a Dask scheduler to use instead.
    """
    learners = describe_learners(algorithm, settings)
    space = _space(vary)
    if both := set(space) & set(parse_settings(settings)):
        raise InputError(f"{both.pop()} cannot be both set and varied")
    tables = read_tables(data, learners, output, columns or Columns(), roles or Roles(), reading)
    with warnings_as_notices():
        tuning = study.tune(
            tables,
            learners,
            space=space or None,
            over=over,
            trials=trials,
            score=score,
            size=size,
            tolerance=tolerance,
            folds=folds,
            inner_folds=inner_folds,
            seed=seed,
            output=output,
            n_jobs=jobs,
            scheduler=scheduler,
        )
    left_out = save_tuning(tuning, output) if output else []
    print(tuning_text(tuning))
    conclude(tuning.comparison, output, left_out)


def _space(assignments: Sequence[str]) -> Space:
    space: dict[str, Any] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        bounds = _RANGE.fullmatch(text)
        parts = bounds.groups()[:2] if bounds else text.split(",")
        if not name or not all(map(str.strip, parts)):
            raise InputError(f"--vary needs name=a,b,c or name=low..high, not {assignment!r}")
        values = [parse_settings([f"value={part}"])["value"] for part in parts]
        space[name.replace("-", "_")] = Range(values[0], values[1], log=bool(bounds[3])) if bounds else values
    return space
