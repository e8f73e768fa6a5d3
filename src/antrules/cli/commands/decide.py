import warnings
from pathlib import Path

from antrules.cli.console import notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Reading, naming_source, read_options
from antrules.cli.training import parse_settings
from antrules.data.frames import NOTICES
from antrules.errors import InputError
from antrules.io.reading import read_table
from antrules.model.decisions.needs import NeedWarning
from antrules.model.rule_model import RuleClassifier
from antrules.model.storage.loading import load
from antrules.study.labels import label_columns, labelled_rows, respelt, with_labels


def decide(
    model: Path,
    data: Path | None = None,
    /,
    *,
    cutoff: float | None = None,
    costs: str | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_flagged: float | None = None,
    output: Output = None,
    reading: Reading | None = None,
) -> None:
    """Move the cut-off of a saved list or scorecard, and print it. Its rules and probabilities stay as they are.

    Args:
        model: A saved model, or a text file of rules.
        data: Labelled rows that the model has not seen. The last three options need them.
        cutoff: Predict the event from this probability upwards.
        costs: The cost of missing each class, as in "{'bad': 5, 'good': 1}".
        min_recall: Find at least this share of the events.
        min_precision: At least this share of the flagged rows must be events.
        max_flagged: Flag at most this share of the rows.
        output: Save the model: as text if the name ends in .txt or .rules, or else as JSON.
    """
    check_outputs([output], [data] if data else [])
    needs = {"min_recall": min_recall, "min_precision": min_precision, "max_flagged": max_flagged}
    need = {name: share for name, share in needs.items() if share is not None}
    if len(need) + (cutoff is not None) + (costs is not None) != 1:
        raise InputError("give one of --cutoff, --costs, --min-recall, --min-precision and --max-flagged")
    if bool(need) != (data is not None):
        raise InputError("--min-recall, --min-precision and --max-flagged need a table, and the others take none")
    loaded = load(model)
    if not isinstance(loaded, RuleClassifier):
        raise InputError(f"only a list or a scorecard for classes has a cut-off, and this is a {loaded.kind} model")
    if data is not None:
        decided = _meeting(loaded, data, need, reading)
    elif cutoff is not None:
        decided = loaded.with_cutoff(cutoff)
    else:
        decided = loaded.with_costs(parse_settings([f"costs={costs}"])["costs"])
    if output:
        decided.save(output)
    print(decided)


def _meeting(model: RuleClassifier, data: Path, need: dict[str, float], reading: Reading | None) -> RuleClassifier:
    targets = list(model.target_columns)
    answers = label_columns(model, targets)
    schema = with_labels(model.schema, answers)
    table = read_table(data, schema=schema, columns=[*model.used_columns, *targets], **read_options(reading))
    with naming_source(data), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NeedWarning)
        labelled, dropped = labelled_rows(table, targets)
        decided = model.with_need(labelled, respelt(labelled[targets], answers), None, **need)
    for message in (*table.attrs.get(NOTICES, ()), *dropped, *(str(warning.message) for warning in caught)):
        notice(message)
    return decided
