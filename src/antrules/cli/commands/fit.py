import atexit
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from antrules.cli import figures
from antrules.cli.console import announcing_compilation, notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Reading, naming_source, read_options
from antrules.cli.training import Training, parse_settings, prepare
from antrules.errors import InputError
from antrules.io.files import atomic_write
from antrules.io.reading import read_table
from antrules.io.sources import source_name
from antrules.learners.registry import DEFAULT, make_learner
from antrules.model.base import Classifier
from antrules.study.evaluation import Evaluation


def fit(
    data: Path,
    /,
    *,
    target: Sequence[str] = (),
    algorithm: str = DEFAULT,
    seed: int = 0,
    output: Output = None,
    report: Path | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    categorical: Sequence[str] = (),
    settings: Annotated[Sequence[str], Parameter(name="--set")] = (),
    folds: int | None = None,
    jobs: int = -1,
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Learn rules from a table, and print them with their accuracy on unseen rows.

    Args:
        data: A CSV, TSV, xlsx, Parquet or ARFF file, gzipped or not; - is standard input.
        target: The column to predict. The default is the last. Repeat it for a multi-label learner.
        algorithm: A name that `antrules algorithms` lists.
        seed: The same seed gives the same rules.
        output: Save the model: as text if the name ends in .txt or .rules, or else as JSON.
        report: Write an HTML report here.
        ignore: A column to leave out. May be repeated.
        use: A column to use although it looks like an identifier. May be repeated.
        categorical: A column whose values are categories, whatever they look like. May be repeated.
        settings: A setting of the learner, as name=value. May be repeated.
        folds: Folds for the estimate; 1 is one hold-out and 0 is none. By default 5, or 1 if that would be slow.
        jobs: Threads; -1 is every core. The rules do not depend on it.
        json: Print the results as JSON.
    """
    check_outputs([output, report], [data])
    if folds is not None and (folds < 0 or (report and not folds)):
        raise InputError(f"--folds must be at least {1 if report else 0}")
    if both := set(ignore) & {*target, *use}:
        raise InputError(f"{both.pop()!r} cannot be both used and ignored")
    table = read_table(data, ignore=ignore, categorical=categorical, **read_options(reading))
    learner = new_learner(algorithm, seed, {"n_jobs": jobs} | parse_settings(settings))
    with naming_source(data):
        training = prepare(table, target, use, learner.__sklearn_tags__().estimator_type != "regressor")
    learn_and_print(
        learner, training, seed, folds=folds, output=output, report=report, source=source_name(data.name), json=json
    )


def new_learner(algorithm: str, seed: int, settings: dict[str, Any]) -> Any:
    if seed < 0:
        raise InputError("the seed cannot be negative")
    # Scanning scikit-learn and Numba for garbage, as they load and again on exit, would take a quarter of a short run.
    gc.disable()
    try:
        return make_learner(algorithm, **{"random_state": seed, "n_jobs": -1} | settings)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)


def learn_and_print(
    learner: Any,
    training: Training,
    seed: int,
    *,
    folds: int | None = None,
    output: Path | None = None,
    report: Path | None = None,
    source: str | None = None,
    json: bool = False,
) -> None:
    from antrules.study.audit import audit, findings  # these load scikit-learn, which --help can do without
    from antrules.study.estimate import estimate

    table, labels, notices = training
    for message in notices:
        notice(message)
    with announcing_compilation():
        model = learner.fit(table, labels).model_
        if report and not isinstance(model, Classifier):
            raise InputError("--report needs a learner that predicts one class for each row")
        found = list(findings(learner, table, labels)) if isinstance(model, Classifier) else []
        estimated = None if folds == 0 else estimate(learner, table, labels, seed, folds, patient=bool(report))
        audited = report and audit(learner, table, labels, source=source, checks=notices + found, estimated=estimated)
    if output:
        model.save(output)
    if report and audited:
        from antrules.export.report.page import to_html

        with atomic_write(report) as stream:
            stream.write(to_html(audited))
    if json:
        size = {"rows": len(table), "n_rules": model.n_rules, "n_conditions": model.n_conditions}
        held_out = estimated.to_dict() if estimated else None
        figures.print_json(
            {**model.origin, **size, "held_out": held_out, "notices": notices + found, "text": str(model)}
        )
    else:
        print(model, flush=True)
        if estimated:
            results = estimated.results
            n_rows = results.n_rows if isinstance(results, Evaluation) else results.rows
            lines = list(figures.summary(results, f"{n_rows} unseen rows, by {estimated.method}"))
            lines += [figures.recalls(results)] if isinstance(results, Evaluation) else []
            # As comments, so that the output can be saved, edited and loaded.
            print("", *(f"# {line}" for line in lines), sep="\n", flush=True)
    for message in found:
        notice(message)
