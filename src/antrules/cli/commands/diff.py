from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from antrules.cli.console import notice
from antrules.cli.findings import check_page, write_page
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.scoring import counting_blanks
from antrules.cli.tables import Data, Reading, naming_source, read_options
from antrules.data.frames import NOTICES
from antrules.data.schema import Kind, Schema
from antrules.errors import InputError, listing
from antrules.io.reading import read_batches
from antrules.io.writing import table_writer
from antrules.model.storage.loading import load
from antrules.monitoring.changes import results as changes
from antrules.monitoring.changes.display import difference_page
from antrules.study.labels import label_columns, with_labels
from antrules.study.tables import column_groups


def diff(
    old: Path,
    new: Path,
    data: Data,
    /,
    *,
    target: str | None = None,
    group: str | None = None,
    changed: Path | None = None,
    keep: Sequence[str] = (),
    allow_blank: Sequence[str] = (),
    output: Output = None,
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Show which rules and cuts changed, whose answers swap, and, with labels, whether the new model is better.

    Args:
        old: The model in use: a saved model, or a text file of rules.
        new: The model that would replace it.
        data: Rows that neither model learnt from, with or without labels; - is standard input.
        target: The column of labels, if its name is not that in the new model's training.
        group: The column that names each row's patient or customer, so that the test allows for it.
        changed: Write the rows whose answer changes to this table: each one's number, and its old and new answer.
        keep: A column to copy into that table, such as the key. May be repeated.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
        output: Also write the results here: as a page if the name ends in .html, as JSON if in .json, or else as text.
        json: Print the results as JSON.
    """
    check_page(output, [old, new, data])
    check_outputs([output, changed], [old, new, data])
    if keep and not changed:
        raise InputError("--keep copies a column into the table of --changed, so it needs that option")
    if clashing := set(keep) & {"row", "old", "new"}:
        raise InputError(f"cannot keep {listing(sorted(clashing))}: the result has a column of that name")
    before = load(old)
    after = load(new)
    changes.check_comparable(before, after)
    targets = [*after.target_columns[:-1], target or after.target_columns[-1]]
    schema = with_labels(_joint_schema(before.schema, after.schema), label_columns(after, targets))
    needed = list(dict.fromkeys([*after.used_columns, *before.used_columns, *filter(None, [target, group])]))
    batches = list(read_batches(data, schema, needed, keep, targets, **read_options(reading)))
    table = pd.concat([batch.table for batch in batches], ignore_index=True)
    table.attrs = batches[0].table.attrs
    notices = [message for batch in batches for message in batch.table.attrs.get(NOTICES, ())]
    old_allowed = [name for name in allow_blank if name in before.schema.positions]
    new_allowed = [name for name in allow_blank if name in after.schema.positions or name not in old_allowed]
    with (
        naming_source(data),
        counting_blanks(before, old_allowed) as old_blanks,
        counting_blanks(after, new_allowed) as new_blanks,
    ):
        for blanks in (old_blanks, new_blanks):
            blanks.count(table)
            blanks.refuse_empty_columns()
            notices += blanks.notices()
        labels = table[targets] if set(targets) <= set(table.columns) else None
        results = changes.diff(before, after, table, labels, groups=column_groups(table, group) if group else None)
    if changed:
        rows = results.changed.index
        kept = pd.concat([batch.kept for batch in batches], ignore_index=True)
        with table_writer(changed) as writer:
            listed = kept.loc[rows].assign(row=rows + 1).join(results.changed.infer_objects())
            writer.write(listed.reset_index(drop=True))
    write_page(difference_page(results), results.to_dict(), output, json)
    for message in dict.fromkeys(notices):
        notice(message)


def _joint_schema(old: Schema, new: Schema) -> Schema:
    """The table is read once, as the new model would read it. What either model takes as categories stays text."""
    columns = {column.name: column for column in (*old.columns, *new.columns)}
    for column in old.columns:
        later = columns[column.name]
        if later.is_continuous and not column.is_continuous:
            columns[column.name] = column
        elif later.kind is Kind.CATEGORY:
            columns[column.name] = replace(later, categories=tuple(sorted({*later.categories, *column.categories})))
    return replace(new, columns=tuple(columns.values()))
