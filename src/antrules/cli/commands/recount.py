from pathlib import Path

import pandas as pd

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Reading, labelled_rows, naming_source, read_options
from antrules.data.encoding import category_text
from antrules.data.frames import NOTICES
from antrules.data.schema import Column, Kind, Schema, Target
from antrules.data.spellings import merge_spellings
from antrules.errors import InputError
from antrules.io.reading import read_table
from antrules.model.base import Classifier, Model
from antrules.model.regression import RegressionList
from antrules.model.storage.files import load


def recount(
    model: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    reading: Reading | None = None,
) -> None:
    """Count the rows of a labelled table under each rule, and print the rules with those counts.

    Args:
        model: A saved model, or a text file of rules.
        data: A table with the model's columns and its target.
        output: Save the recounted model: as text if the name ends in .txt or .rules, or else as JSON.
    """
    check_outputs([output], [data])
    loaded = load(model)
    targets = list(loaded.target_columns)
    label_columns = _label_columns(loaded)
    schema = Schema((*(loaded.schema[name] for name in loaded.used_columns), *label_columns))
    table = read_table(data, schema=schema, columns=list(schema.positions), **read_options(reading))
    with naming_source(data):
        labelled, dropped = labelled_rows(table, targets)
    for message in (*table.attrs.get(NOTICES, ()), *dropped):
        notice(message)
    labels = pd.DataFrame({column.name: _respelt(labelled[column.name], column) for column in label_columns})
    try:
        recounted = loaded.recount(labelled, labels)
    except InputError as error:
        raise InputError(f"{data}{', counting labelled rows' * (len(labelled) < len(table))}: {error}") from error
    if output:
        recounted.save(output)
    print(recounted)


def _label_columns(model: Model) -> list[Column]:
    """The labels are typed as in training, like the other columns, so that 007 stays a code."""
    targets = [model.target] if isinstance(model, Classifier) else getattr(model, "targets", [])
    kind = Kind.NUMBER if isinstance(model, RegressionList) else Kind.CATEGORY
    return [_class_column(target) for target in targets] or [Column(name, kind) for name in model.target_columns]


def _class_column(target: Target) -> Column:
    types = set(map(type, target.classes))
    if types <= {int, float}:
        return Column(target.name, Kind.NUMBER)
    return Column(
        target.name, Kind.BOOLEAN if types == {bool} else Kind.CATEGORY, tuple(map(category_text, target.classes))
    )


def _respelt(labels: pd.Series, column: Column) -> pd.Series:
    """A class keeps no spellings of its own, so Yes is matched to yes as it would have been in training."""
    if column.kind is not Kind.CATEGORY or not column.categories:
        return labels
    merged = merge_spellings(dict.fromkeys(map(str, labels.unique()), 1) | dict.fromkeys(column.categories, 2))
    classes = {other: usual for usual, others in merged.items() for other in others if other not in column.codes}
    return labels.astype(object).replace(classes)
