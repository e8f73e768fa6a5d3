"""What the commands that apply a model to a table share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from antrules.cli.tables import Reading, read_options
from antrules.data.blanks import NewBlanks, allow_blank
from antrules.data.checks import UnseenCategories
from antrules.io.engines.base import Engine
from antrules.io.engines.opening import in_engine
from antrules.model.base import Model

if TYPE_CHECKING:
    from antrules.pushdown.tally import Tally

# Fewer rows are fetched at little cost, and their notices can then show examples.
FEWEST_IN_PLACE = 100_000


@contextmanager
def counting_blanks(model: Model, allowed: Sequence[str]) -> Iterator[NewBlanks]:
    """The command checks the whole table for blanks, so the model need not check each batch."""
    exempt = {model.schema[name].name for name in allowed}
    with allow_blank(*model.used_columns):
        yield NewBlanks(model.schema[name] for name in model.used_columns if name not in exempt)


@contextmanager
def large_table(model: Model, data: Path, reading: Reading | None) -> Iterator[Engine | None]:
    """The table's engine, if it is worth counting this model there and possible to."""
    with in_engine(data, reading or Reading(), model.schema) as engine:
        if engine is None:
            yield None
            return
        from antrules.pushdown.tally import can_tally  # a file needs none of it

        with engine.named_in_errors():
            yield engine if can_tally(model) and engine.n_rows >= FEWEST_IN_PLACE else None


def checked_tally(
    model: Model, engine: Engine, targets: Sequence[str], allowed: Sequence[str], reading: Reading | None
) -> tuple["Tally", UnseenCategories, list[str]]:
    """The counts of a labelled table, its unseen categories, and the notices about it."""
    from antrules.pushdown.tally import tally

    counted = tally(model, engine, targets, options=read_options(reading), with_unseen=True)
    unseen = UnseenCategories(model.schema, model.used_columns)
    with counting_blanks(model, allowed) as blanks:
        counted.oddities.add_to(blanks, unseen)
    blanks.refuse_empty_columns()
    return counted, unseen, [*counted.notices, *unseen.notices(), *blanks.notices()]
