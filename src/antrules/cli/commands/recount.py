from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.scoring import counting_blanks, label_columns, with_labels
from antrules.cli.tables import Reading, labelled_rows, naming_source, read_options
from antrules.data.frames import NOTICES
from antrules.data.schema import Column, Kind
from antrules.data.spellings import merge_spellings
from antrules.errors import InputError
from antrules.io.reading import read_table
from antrules.model.storage.loading import load


def recount(
    model: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    allow_blank: Sequence[str] = (),
    reading: Reading | None = None,
) -> None:
    """Count the rows of a labelled table under each rule, and print the rules with those counts.

    Args:
        model: A saved model, or a text file of rules.
        data: A table with the model's columns and its target.
        output: Save the recounted model: as text if the name ends in .txt or .rules, or else as JSON.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
    """
    check_outputs([output], [data])
    loaded = load(model)
    targets = list(loaded.target_columns)
    answers = label_columns(loaded, targets)
    schema = with_labels(loaded.schema, answers)
    table = read_table(data, schema=schema, columns=[*loaded.used_columns, *targets], **read_options(reading))
    with naming_source(data):
        labelled, dropped = labelled_rows(table, targets)
    labels = pd.DataFrame({name: labelled[name] for name in targets})
    for column in answers:
        labels[column.name] = _respelt(labels[column.name], column)
    try:
        with counting_blanks(loaded, allow_blank) as blanks:
            blanks.count(labelled)
            blanks.refuse_empty_columns()
            recounted = loaded.recount(labelled, labels)
    except InputError as error:
        raise InputError(f"{data}{', counting labelled rows' * (len(labelled) < len(table))}: {error}") from error
    for message in (*table.attrs.get(NOTICES, ()), *dropped, *blanks.notices()):
        notice(message)
    if output:
        recounted.save(output)
    print(recounted)


def _respelt(labels: pd.Series, column: Column) -> pd.Series:
    """A class keeps no spellings of its own, so Yes is matched to yes as it would have been in training."""
    if column.kind is not Kind.CATEGORY or not column.categories:
        return labels
    merged = merge_spellings(dict.fromkeys(map(str, labels.unique()), 1) | dict.fromkeys(column.categories, 2))
    classes = {other: usual for usual, others in merged.items() for other in others if other not in column.codes}
    return labels.astype(object).replace(classes)
