"""What estimators and models do with a lazy frame, or with a table from `open_table`."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from antrules.data.blanks import NewBlanks, allow_blank, allowed_blanks
from antrules.data.frames import as_frame, lazy_library
from antrules.errors import DataWarning, InputError, listing
from antrules.io.engines.base import Engine
from antrules.io.engines.frames import SparkFrame
from antrules.io.engines.opening import opened
from antrules.io.options import ReadOptions
from antrules.io.reading import find_name, read_table
from antrules.model.base import Model
from antrules.model.results import result_columns
from antrules.pushdown.counting import can_evaluate, evaluated, recounted
from antrules.pushdown.queries import has_query, stored_names
from antrules.pushdown.scoring import scoring_query
from antrules.pushdown.tally import Tally, can_tally, tally
from antrules.study.evaluation import evaluate as evaluate_in_memory
from antrules.study.labels import label_columns, labelled_rows, respelt, with_labels


def fit(learner: Any, fit_in_memory: Callable[..., Any], table: Any, labels: Any, **by_row: Any) -> Any:
    """`by_row` are the weights and groups. Like the labels, they are names of columns, or lazy columns."""
    from antrules.pushdown.learning import sampled  # these load scikit-learn
    from antrules.study.folds import fit_arguments

    table, targets = _with_columns(table, labels, "y")
    named = {}
    for role, values in by_row.items():
        if values is not None:
            table, (named[role],) = _with_columns(table, values, role)
    with opened(table, ReadOptions()) as engine:
        assert engine is not None
        targets = [find_name(name, engine.names) for name in targets]
        named = {role: find_name(name, engine.names) for role, name in named.items()}
        seed = learner._seed()
        sample = None
        if engine.needs_sample:
            sample = sampled(engine, targets, learner.task, seed, named.get("sample_weight"))
        frame, notices = labelled_rows(read_table(engine) if sample is None else sample.frame, targets)
        arguments: dict[str, Any] = {role: frame[name] for role, name in named.items()}
        if sample is not None:
            arguments |= fit_arguments(learner, sample.weights, None)
        inputs = frame.drop(columns=[*targets, *named.values()])
        state = learner.random_state
        try:
            learner.random_state = seed  # so that the seed which the model records draws the same sample
            fit_in_memory(learner, inputs, frame[targets if len(targets) > 1 else targets[0]], **arguments)
        finally:
            learner.random_state = state
        learner.held_out_ = None
        if sample is not None:
            completed = sample.completed(learner.model_)
            learner.model_ = completed.model
            learner.held_out_ = None if named else completed.estimate
            notices = list(completed.notices)
    _warn(notices)
    return learner


def evaluate(
    model: Model, table: Any, labels: Any, sample_weight: Any, groups: Any, protected: Sequence[str] | None
) -> Any:
    if sample_weight is not None or groups is not None or protected:
        raise InputError(
            "weights, groups and protected columns need the rows in memory; pass antrules.read_table(table)"
        )
    table, targets = _with_columns(table, labels, "y")
    with opened(table, ReadOptions(), model.schema) as engine:
        assert engine is not None
        if can_evaluate(model):
            return evaluated(model, _checked_tally(model, engine, targets))
        return evaluate_in_memory(model, *_fetched(model, engine, targets))


def recount(model: Model, table: Any, labels: Any, sample_weight: Any = None) -> Model:
    table, targets = _with_columns(table, labels, "y")
    weight = None
    if sample_weight is not None:
        table, (weight,) = _with_columns(table, sample_weight, "sample_weight")
    with opened(table, ReadOptions(), model.schema) as engine:
        assert engine is not None
        if can_tally(model):
            return recounted(model, engine, _checked_tally(model, engine, targets, weight))
        rows, answers = _fetched(model, engine, targets, weight)
        return model.recount(rows, answers, None if weight is None else rows[weight])


def score(model: Model, frame: Any, probabilities: bool = False) -> Any:
    """The lazy frame, with the model's results as further columns. Nothing is computed yet."""
    library = lazy_library(frame)
    if library is None:
        raise InputError("to score a table where it is, use `antrules predict` or antrules.export.to_sql")
    with opened(frame, ReadOptions()) as engine:
        assert engine is not None
        stored = stored_names(engine, model.used_columns)
        if isinstance(engine, SparkFrame):
            if not has_query(model):
                raise InputError(f"a {model.kind} model cannot run in Spark, because it has no SQL")
            with engine.explaining():
                return engine.session.sql(scoring_query(model, engine, engine.names, probabilities))
        names = engine.names
    scorer = partial(_results, model, stored, probabilities)
    empty = scorer(pd.DataFrame({name: pd.Series([], dtype=object) for name in stored.values()}))
    if clashing := [name for name in empty if name in names]:
        raise InputError(f"the frame already has a column {listing(clashing)}; rename it or drop it")
    if library == "dask":
        return frame.map_partitions(_with_results, scorer, meta=_with_results(frame._meta, scorer))
    schema = {**frame.collect_schema(), **_as_polars(empty).schema}
    # Left to itself, polars would drop columns and filter on results before they exist.
    pushed = dict.fromkeys(("predicate_pushdown", "projection_pushdown"), False)
    return frame.map_batches(
        lambda part: part.hstack(_as_polars(scorer(part))), schema=schema, streamable=True, **pushed
    )


def _results(model: Model, stored: dict[str, str], probabilities: bool, part: Any) -> pd.DataFrame:
    """A part may lack a column's values by chance, and its rows must be scored as they would be among others."""
    frame = as_frame(part)
    asked = {name: wanted for wanted, name in stored.items()}
    with allow_blank(*model.used_columns):
        results = result_columns(
            model, replace(frame, names=tuple(asked.get(name, name) for name in frame.names)), probabilities
        )
    return results.astype({name: "string" for name in results if results[name].dtype.kind in "OT"})


def _with_results(part: pd.DataFrame, scorer: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
    return part.assign(**{str(name): column.array for name, column in scorer(part).items()})


def _as_polars(results: pd.DataFrame) -> Any:
    import polars as pl

    return pl.from_pandas(results.reset_index(drop=True))


def _with_columns(table: Any, values: Any, role: str) -> tuple[Any, list[str]]:
    """The table with these values among its columns, and their names."""
    if isinstance(values, str):
        return table, [values]
    library = lazy_library(table)
    if isinstance(values, list | tuple) and 0 < len(values) == len(set(map(str, values))):
        if all(isinstance(name, str) for name in values):
            return table, list(values)
    elif library == "polars" and lazy_library(values) == "polars":
        import polars as pl

        names = values.collect_schema().names()
        return pl.concat([table.drop(names, strict=False), values], how="horizontal"), names
    elif library == "dask" and lazy_library(values) == "dask":
        return table.assign(**{name: values[name] for name in values.columns}), list(values.columns)
    elif library == "dask" and type(values).__module__.startswith("dask"):
        name = str(values.name or role)
        return table.assign(**{name: values}), [name]
    raise InputError(f"with a table that is not in memory, {role} must be the name of one of its columns")


def _checked_tally(model: Model, engine: Engine, targets: Sequence[str], weight: str | None = None) -> Tally:
    blanks = NewBlanks(model.schema[name] for name in model.used_columns if name not in allowed_blanks())
    counted = tally(model, engine, targets, weight)
    counted.oddities.add_to(blanks)
    blanks.refuse_empty_columns()
    _warn([*counted.notices, *blanks.notices()])
    return counted


def _fetched(model: Model, engine: Engine, targets: list[str], weight: str | None = None) -> tuple[Any, pd.DataFrame]:
    answers = label_columns(model, targets)
    names = [*model.used_columns, *targets, *filter(None, [weight])]
    rows, notices = labelled_rows(read_table(engine, schema=with_labels(model.schema, answers), columns=names), targets)
    _warn(notices)
    return rows, respelt(rows[targets], answers)


def _warn(notices: Sequence[str]) -> None:
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=5)
