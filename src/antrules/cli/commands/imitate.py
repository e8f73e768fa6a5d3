from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from antrules.cli import figures
from antrules.cli.console import announcing_compilation, notice
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Data, Reading, naming_source, read_options
from antrules.cli.training import parse_settings
from antrules.data.frames import NOTICES, USE
from antrules.errors import InputError, unknown_name
from antrules.io.files import atomic_write, check_suffix
from antrules.io.reading import read_table
from antrules.model.storage.saving import TEXT_SUFFIXES
from antrules.study.labels import labelled_rows


def imitate(
    data: Data,
    /,
    *,
    target: Sequence[str] = (),
    kind: str | None = None,
    algorithm: str | None = None,
    seed: int = 0,
    output: Output = None,
    report: Path | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    categorical: Sequence[str] = (),
    group: str | None = None,
    settings: Annotated[Sequence[str], Parameter(name="--set")] = (),
    jobs: int = -1,
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Learn rules that explain another model, from a column of its predictions. Show where the two differ.

    Args:
        data: A table with the other model's inputs and its predictions; - is standard input.
        target: The column of predictions. The default is the last. Repeat it for each class's probability.
        kind: What they are: classes, probabilities or numbers. By default, what they look like.
        algorithm: A name that `antrules algorithms` lists. By default a list for classes, and otherwise a scorecard.
        seed: The same seed gives the same rules.
        output: Save the rules: as text if the name ends in .txt or .rules, or else as JSON.
        report: Write the results here as an HTML page.
        ignore: A column that the other model does not see, such as the true labels. May be repeated.
        use: A column to use although it looks like an identifier. May be repeated.
        categorical: A column whose values are categories, whatever they look like. May be repeated.
        group: The column that names each row's patient or customer. A group is either learnt from or tested on.
        settings: A setting of the learner, as name=value, such as max_size=10. May be repeated.
        jobs: Threads; -1 is every core. The rules do not depend on it.
        json: Print the results as JSON.
    """
    from antrules.monitoring import imitation  # it loads scikit-learn, which --help can do without

    check_outputs([output, report], [data])
    check_suffix(output, "a model", (".json", *TEXT_SUFFIXES))
    check_suffix(report, "the report", (".html", ".htm"))
    if seed < 0:
        raise InputError("the seed cannot be negative")
    chosen = {"n_jobs": jobs, "random_state": seed} | parse_settings(settings)
    if reserved := chosen.keys() & {"original", "X", "learner", "kind", "groups"}:
        raise InputError(f"{reserved.pop()!r} is not a setting of the learner")
    table = read_table(data, ignore=ignore, categorical=categorical, **read_options(reading))
    targets = list(target) or list(table.columns[-1:])
    with naming_source(data), announcing_compilation():
        for name in (*targets, *use):
            if name not in table.columns:
                raise unknown_name("column", name, table.columns)
        labelled, dropped = labelled_rows(table, targets)
        inputs = labelled.drop(columns=targets)
        inputs.attrs[USE] = tuple(use)
        results = imitation.imitate(labelled[targets], inputs, algorithm, kind=kind, groups=group, **chosen)
    if output:
        results.model.save(output)
    if report:
        with atomic_write(report) as stream:
            stream.write(results.to_html())
    if json:
        figures.print_json(results.to_dict())
    else:
        print(results, flush=True)
    for message in (*table.attrs.get(NOTICES, ()), *dropped, *results.notices):
        notice(message)
