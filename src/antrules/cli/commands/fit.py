import atexit
import gc
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from antrules.cli import figures
from antrules.cli.console import announcing_compilation, notice
from antrules.cli.labelled import score_test_file
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.remarks import remarks
from antrules.cli.tables import Data, Reading, location
from antrules.cli.training import Roles, is_amount, parse_settings
from antrules.cli.training_rows import training_rows
from antrules.errors import InputError
from antrules.export.figures.formats import visible
from antrules.io.files import atomic_write, check_suffix
from antrules.learners.advice import NoRuleWarning
from antrules.learners.registry import DEFAULT, make_learner
from antrules.model.decisions.needs import NeedWarning
from antrules.model.profile import PROFILE
from antrules.model.storage.saving import TEXT_SUFFIXES
from antrules.study.results import Evaluation
from antrules.study.review.outside import Outside
from antrules.study.tables import Table
from antrules.study.tasks import task_of

if TYPE_CHECKING:
    from antrules.pushdown.learning import Sampled

_DEFAULT_FOR_SURVIVAL = "scorecard-survival"
_DEFAULT_FOR_AMOUNTS = "scorecard-reg"


def fit(
    data: Data,
    /,
    *,
    target: Sequence[str] = (),
    algorithm: str | None = None,
    seed: int = 0,
    output: Output = None,
    report: Path | None = None,
    test: Annotated[Path | None, Parameter(converter=location)] = None,
    test_table: str | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    categorical: Sequence[str] = (),
    protected: Sequence[str] = (),
    fixed_rules: Path | None = None,
    settings: Annotated[Sequence[str], Parameter(name="--set")] = (),
    folds: int | None = None,
    sample: int | None = None,
    jobs: int = -1,
    json: bool = False,
    roles: Roles | None = None,
    reading: Reading | None = None,
) -> None:
    """Learn rules from a table, and print them with their accuracy on unseen rows.

    Args:
        data: A CSV, TSV, xlsx, Parquet, ARFF, Stata, SPSS or SAS file, gzipped or not; - is standard input.
            Or a database's URL or file, or a folder or glob of Parquet or CSV files.
        target: The column to predict. The default is the last. Repeat it for a multi-label learner.
        algorithm: A name that `antrules algorithms` lists. The default is antrules, or for an amount or with
            --duration a scorecard.
        seed: The same seed gives the same rules.
        output: Save the model: as text if the name ends in .txt or .rules, or else as JSON.
        report: Write an HTML report here.
        test: A second labelled table, such as a later period, on which to score the model.
        test_table: That table's name, if it is in a database. Without --test, the database is the same.
        ignore: A column to leave out. May be repeated.
        use: A column to use although it looks like an identifier. May be repeated.
        categorical: A column whose values are categories, whatever they look like. May be repeated.
        protected: A column that no rule may test, and by whose groups the report checks the model. May be repeated.
        fixed_rules: A text file of rules that stay as written and first. The rest of the list is learnt around them.
        settings: A setting of the learner, as name=value. May be repeated.
        folds: Folds for the estimate; 1 is one hold-out and 0 is none. By default 5, or 1 from 20,000 rows.
        sample: Search about this many rows, and count the rules on all. By default 200,000, in a database or a
            folder of over a million.
        jobs: Threads; -1 is every core. The rules do not depend on it.
        json: Print the results as JSON.
    """
    check_outputs([output, report], filter(None, [data, test, fixed_rules]))
    if str(data) == str(test) == "-":
        raise InputError("standard input can give only one of the two tables")
    check_suffix(output, "a model", (".json", *TEXT_SUFFIXES))
    check_suffix(report, "the report", (".html", ".htm"))
    if folds is not None and (folds < 0 or (report and not folds)):
        raise InputError(f"--folds must be at least {1 if report else 0}")
    roles = roles or Roles()
    roles.check_kept(ignore, [*target, *use, *protected])
    given = {"n_jobs": jobs} | parse_settings(settings)
    if protected:
        given["protected"] = list(protected)
    if fixed_rules:
        given["fixed_rules"] = _read_text(fixed_rules)
    with training_rows(data, reading, sample, ignore, categorical) as rows:
        if algorithm is None and not roles.duration and is_amount(rows.first_rows(), target, roles):
            algorithm = _DEFAULT_FOR_AMOUNTS
            notice("The target is an amount, so the model is a scorecard for it. For classes, use --categorical.")
        learner = new_learner(algorithm or (_DEFAULT_FOR_SURVIVAL if roles.duration else DEFAULT), seed, given)
        table, sampled = rows.prepared(str(task_of(learner)), target, [*use, *protected], roles, seed)
        score_test = None
        if test or test_table:
            other = replace(reading or Reading(), table=test_table, query=None)
            frame = sampled.frame if sampled else rows.frame  # type: ignore[union-attr]
            score_test = partial(score_test_file, data=test or data, reading=other, training=frame, roles=roles)
        learn_and_print(
            learner,
            table,
            seed,
            folds=folds,
            score_test=score_test,
            sampled=sampled,
            output=output,
            report=report,
            json=json,
        )


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not saved as UTF-8") from error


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
    table: Table,
    seed: int,
    *,
    folds: int | None = None,
    output: Path | None = None,
    report: Path | None = None,
    json: bool = False,
    score_test: Callable[[Any], Outside] | None = None,
    sampled: "Sampled | None" = None,
) -> None:
    # These load scikit-learn, which --help can do without.
    from antrules.study.audit import audit_by, findings
    from antrules.study.design import Design
    from antrules.study.estimate import estimate_by
    from antrules.study.folds import fit_arguments

    for message in table.notices:
        notice(message)
    with announcing_compilation(), warnings.catch_warnings():
        warnings.simplefilter("ignore", NoRuleWarning)  # it is among the findings
        warnings.simplefilter("ignore", NeedWarning)  # and so is this
        arguments = fit_arguments(learner, table.weights, table.groups)
        model = learner.fit(table.predictors, table.labels, **arguments).model_
        design = Design(table, model.used_columns)
        found = [*(design.notices if folds != 0 else ()), *findings(learner, design)]
        n_rows = len(table.inputs)
        estimated = None
        if sampled:
            model, n_rows, on_the_rest, uncounted = sampled.completed(model)
            learner.model_ = model
            found += uncounted
            estimated = on_the_rest if folds is None and not report and design.has_independent_rows else None
        outside = score_test(model) if score_test else None
        found += [*outside.notices, *outside.overlaps] if outside else []
        notices = [*table.notices, *found]
        if estimated is None and folds != 0:
            estimated = estimate_by(learner, design, seed, folds)
        audited = audit_by(learner, design, table.name, notices, estimated, outside) if report else None
    if output:
        model.save(output)
    if report and audited:
        from antrules.export.report.page import to_html

        with atomic_write(report) as stream:
            stream.write(to_html(audited))
    if json:
        size = {"rows": n_rows, "n_rules": model.n_rules, "n_conditions": model.n_conditions}
        held_out = estimated.to_dict() if estimated else None
        origin = {key: value for key, value in model.origin.items() if key != PROFILE}
        tested = {"test": outside.results.to_dict()} if outside else {}
        figures.print_json({**origin, **size, "held_out": held_out, **tested, "notices": notices, "text": str(model)})
    else:
        print(model, flush=True)
        lines: list[str] = []
        if estimated:
            results = estimated.results
            lines += figures.summary(results, f"{results.n_rows} unseen rows, by {estimated.method}")
            if isinstance(results, Evaluation):
                lines.append(figures.recalls(results))
        if outside:
            rows = f"the {outside.results.n_rows} rows of {visible(outside.name)}"
            lines += figures.summary(outside.results, rows, with_auc=True)
        lines += remarks(model)
        if lines:
            # As comments, so that the output can be saved, edited and loaded.
            print("", *(f"# {line}" for line in lines), sep="\n", flush=True)
    for message in found:
        notice(message)
