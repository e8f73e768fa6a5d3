"""Scoring a model on a labelled file, for `evaluate` and `fit --test`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from antrules.cli.scoring import checked_tally, counting_blanks, large_table
from antrules.cli.tables import Reading, naming_source, read_options
from antrules.cli.training import Roles
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import listing, unknown_name
from antrules.io.engines.base import Engine
from antrules.io.reading import read_table
from antrules.io.sources import source_name
from antrules.model.base import Classifier, Model
from antrules.study.evaluation import evaluate, spelling_hint
from antrules.study.labels import label_columns, labelled_rows, with_labels
from antrules.study.measures.protected import protected_columns
from antrules.study.results import Evaluation, Measure
from antrules.study.review.outside import Outside, overlaps
from antrules.study.tables import column_groups, column_weights


class ScoredFile(NamedTuple):
    """`unseen` counts, for each column, the rows with a value that training did not show."""

    table: pd.DataFrame
    results: Evaluation | Measure
    unseen: Mapping[str, int]
    notices: list[str]


def score_file(
    model: Model,
    data: Path,
    reading: Reading | None,
    *,
    target: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    protected: Sequence[str] = (),
    allow_blank: Sequence[str] = (),
    every_column: bool = False,
) -> ScoredFile:
    """The columns that the model protects are compared too, if the file has them."""
    targets = list(model.target_columns)
    targets[-1] = target or targets[-1]
    needed = list(dict.fromkeys([*model.used_columns, *targets, *filter(None, [group]), *protected]))
    own = protected_columns(model)
    if not (weight or group or protected or own or every_column):
        with large_table(model, data, reading) as engine:
            if engine is not None and (scored := _score_in_engine(model, engine, targets, allow_blank, reading)):
                return scored
    table = read_table(
        data,
        schema=with_labels(model.schema, label_columns(model, targets)),
        columns=None if weight or own or every_column else needed,  # it takes every column to tell counts from weights
        **read_options(reading),
    )
    with naming_source(data), counting_blanks(model, allow_blank) as blanks:
        for name in needed:
            if name not in table.columns:
                raise unknown_name("column", name, table.columns)
        table, dropped = labelled_rows(table, targets)
        blanks.count(table)
        blanks.refuse_empty_columns()
        weights = column_weights(table, weight) if weight else None
        groups = column_groups(table, group) if group else None
        inputs = table.drop(columns=[name for name in (*targets, weight) if name and name not in model.used_columns])
        compared = list(dict.fromkeys([*(name for name in own if name in inputs), *protected]))
        results = evaluate(model, inputs, table[targets], weights, groups, protected=compared)
    unseen = UnseenCategories(model.schema, model.used_columns).count(table)
    notices = [*table.attrs.get(NOTICES, ()), *dropped, *unseen.notices(), *blanks.notices()]
    if isinstance(model, Classifier):
        notices += _class_notices(results, len(model.classes))
    return ScoredFile(table, results, unseen.n_rows, notices)


def score_test_file(model: Model, data: Path, reading: Reading | None, training: pd.DataFrame, roles: Roles) -> Outside:
    """The file needs the training table's group and weight columns too."""
    scored = score_file(model, data, reading, weight=roles.weight, group=roles.group, every_column=True)
    name = source_name(data.name)
    shared = tuple(overlaps(model, training, scored.table, roles.group, roles.order))
    return Outside(name, scored.results, shared, tuple(f"{name}: {message}" for message in scored.notices))


def _score_in_engine(
    model: Model, engine: Engine, targets: Sequence[str], allow_blank: Sequence[str], reading: Reading | None
) -> ScoredFile | None:
    from antrules.pushdown.counting import can_evaluate, evaluated  # a file needs none of it

    if not can_evaluate(model):
        return None
    counted, unseen, notices = checked_tally(model, engine, targets, allow_blank, reading)
    results = evaluated(model, counted)
    if isinstance(model, Classifier) and isinstance(results, Evaluation):
        notices += _class_notices(results, len(model.classes))
    return ScoredFile(counted.labels, results, unseen.n_rows, notices)


def _class_notices(results: Evaluation, n_known: int) -> list[str]:
    classes = results.per_class().iloc[:n_known]
    notices = []
    if never := classes.loc[(classes["rows"] > 0) & (classes["predicted"] == 0), "class"].tolist():
        notices.append(f"Class {listing(never)} is never predicted on these rows.")
    if new := results.classes[n_known:]:
        hint = spelling_hint(new, results.classes[:n_known])
        notices.append(f"The model does not know the label {listing(new)}; those rows count as wrong.{hint}")
    return notices
