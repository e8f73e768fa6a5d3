"""`recount` and `evaluate`, with the counting done in the engine."""

from typing import Any

import pandas as pd

from antrules.data.blanks import allow_blank
from antrules.data.encoding import encode_table
from antrules.io.engines.base import Engine, Fetched
from antrules.io.reading import read_table
from antrules.model.base import Model
from antrules.model.profile import reprofiled
from antrules.pushdown.queries import stored_names
from antrules.pushdown.sampling import draw
from antrules.pushdown.tally import Tally, can_tally
from antrules.study.answers import as_answers
from antrules.study.evaluation import evaluate_rows
from antrules.study.intervals import Sample
from antrules.study.results import Evaluation, Measure
from antrules.study.tasks import AMOUNT

_PROFILED_ROWS = 20_000


def recounted(model: Any, engine: Engine, counted: Tally, **options: Any) -> Model:
    """The model with the figures of all the rows, and the profile of a sample."""
    model = with_figures(model, counted)
    if not model.used_columns:
        return model
    rows = draw(engine, list(stored_names(engine, model.used_columns).values()), _PROFILED_ROWS, 0).rows
    return profiled(
        model, read_table(Fetched(engine, rows), schema=model.schema, columns=model.used_columns, **options)
    )


def with_figures(model: Any, counted: Tally) -> Any:
    return model.refigured(counted.inputs.matcher, counted.labels, counted.weights)


def profiled(model: Model, rows: pd.DataFrame, weights: Any = None) -> Model:
    with allow_blank(*model.used_columns):
        return reprofiled(model, encode_table(model.schema, rows, model.used_columns), len(rows), weights)


def can_evaluate(model: Model) -> bool:
    """A tally keeps only the mean and spread of amounts, which is too little for absolute errors and intervals."""
    return can_tally(model) and model.task != AMOUNT


def evaluated(model: Model, counted: Tally) -> Evaluation | Measure:
    sample = Sample(counted.weights, counted.counts)
    return evaluate_rows(model, counted.inputs, as_answers(model.task, counted.labels), lambda _: sample)
