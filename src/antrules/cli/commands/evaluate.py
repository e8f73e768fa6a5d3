from collections.abc import Sequence
from pathlib import Path

from antrules.cli import figures
from antrules.cli.console import notice
from antrules.cli.scoring import counting_blanks, label_columns, with_labels
from antrules.cli.tables import Reading, labelled_rows, naming_source, read_options
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import listing, unknown_name
from antrules.io.reading import read_table
from antrules.io.sources import source_name
from antrules.model.base import Classifier
from antrules.model.storage.loading import load
from antrules.study import evaluation
from antrules.study.results import Evaluation
from antrules.study.tables import column_groups, column_weights


def evaluate(
    model: Path,
    data: Path,
    /,
    *,
    target: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    allow_blank: Sequence[str] = (),
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Score a model on a labelled table: accuracy, confusion matrix, recall, AUC and each rule's record.

    Args:
        model: A saved model, or a text file of rules.
        data: Rows that the model has not seen, with their labels; - is standard input.
        target: The column of labels, if its name is not that in training.
        weight: The column of weights or counts.
        group: The column that names each row's patient or customer, so that intervals allow for it.
        allow_blank: A column that may be blank throughout, although it never was in training. May be repeated.
        json: Print the results as JSON.
    """
    loaded = load(model)
    targets = list(loaded.target_columns)
    targets[-1] = target or targets[-1]
    needed = list(dict.fromkeys([*loaded.used_columns, *targets, *filter(None, [group])]))
    table = read_table(
        data,
        schema=with_labels(loaded.schema, label_columns(loaded, targets)),
        columns=None if weight else needed,  # it takes every column to tell counts from weights
        **read_options(reading),
    )
    with naming_source(data), counting_blanks(loaded, allow_blank) as blanks:
        for name in needed:
            if name not in table.columns:
                raise unknown_name("column", name, table.columns)
        table, dropped = labelled_rows(table, targets)
        blanks.count(table)
        blanks.refuse_empty_columns()
        weights = column_weights(table, weight) if weight else None
        groups = column_groups(table, group) if group else None
        inputs = table.drop(columns=[name for name in (*targets, weight) if name and name not in loaded.used_columns])
        results = evaluation.evaluate(loaded, inputs, table[targets], weights, groups)
    unseen = UnseenCategories(loaded.schema, loaded.used_columns).count(table)
    notices = [*table.attrs.get(NOTICES, ()), *dropped, *unseen.notices(), *blanks.notices()]
    if isinstance(loaded, Classifier):
        notices += _class_notices(results, len(loaded.classes))
    if json:
        figures.print_json({**results.to_dict(), "unseen": unseen.n_rows, "notices": notices})
    else:
        lines = list(figures.summary(results, f"the {results.n_rows} rows of {source_name(data)}"))
        print(*lines, *(figures.details(results) if isinstance(results, Evaluation) else ()), sep="\n", flush=True)
    for message in notices:
        notice(message)


def _class_notices(results: Evaluation, n_known: int) -> list[str]:
    classes = results.per_class().iloc[:n_known]
    notices = []
    if never := classes.loc[(classes["rows"] > 0) & (classes["predicted"] == 0), "class"].tolist():
        notices.append(f"Class {listing(never)} is never predicted on these rows.")
    if new := results.classes[n_known:]:
        hint = evaluation.spelling_hint(new, results.classes[:n_known])
        notices.append(f"The model does not know the label {listing(new)}; those rows count as wrong.{hint}")
    return notices
