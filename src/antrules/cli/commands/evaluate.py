from pathlib import Path

from antrules.cli import figures
from antrules.cli.console import notice
from antrules.cli.tables import Reading, labelled_rows, naming_source, read_options
from antrules.data.checks import UnseenCategories
from antrules.data.frames import NOTICES
from antrules.errors import listing
from antrules.io.reading import read_table
from antrules.io.sources import source_name
from antrules.model.base import Classifier
from antrules.model.storage.files import load
from antrules.study import evaluation
from antrules.study.measures import Measure, measure


def evaluate(
    model: Path, data: Path, /, *, target: str | None = None, json: bool = False, reading: Reading | None = None
) -> None:
    """Score a model on a labelled table: accuracy, confusion matrix, recall, AUC and each rule's record.

    Args:
        model: A saved model, or a text file of rules.
        data: Rows that the model has not seen, with their labels; - is standard input.
        target: The column of labels, if its name is not that in training.
        json: Print the results as JSON.
    """
    loaded = load(model)
    targets = [target] if target else list(loaded.target_columns)
    table = read_table(
        data,
        schema=loaded.schema,
        columns=[*loaded.used_columns, *targets],
        categorical=targets if isinstance(loaded, Classifier) else (),
        **read_options(reading),
    )
    with naming_source(data):
        table, dropped = labelled_rows(table, targets)
    unseen = UnseenCategories(loaded.schema, loaded.used_columns).count(table)
    notices = [*table.attrs.get(NOTICES, ()), *dropped, *unseen.notices()]
    results: evaluation.Evaluation | Measure
    if isinstance(loaded, Classifier):
        results = evaluation.evaluate(loaded, table, table[targets[0]])
        notices += _class_notices(results, len(loaded.classes))
    else:
        results = measure(loaded, table, table[targets], table[targets])
    if json:
        figures.print_json({**results.to_dict(), "unseen": unseen.n_rows, "notices": notices})
    else:
        lines = list(figures.summary(results, f"the {len(table)} rows of {source_name(data)}"))
        print(*lines, *(() if isinstance(results, Measure) else figures.details(results)), sep="\n", flush=True)
    for message in notices:
        notice(message)


def _class_notices(results: evaluation.Evaluation, n_known: int) -> list[str]:
    classes, notices = results.per_class().iloc[:n_known], []
    if never := classes.loc[(classes["rows"] > 0) & (classes["predicted"] == 0), "class"].tolist():
        notices.append(f"Class {listing(never)} is never predicted on these rows.")
    if new := results.classes[n_known:]:
        notices.append(f"The model does not know the label {listing(new)}; those rows count as wrong.")
    return notices
