"""Where `predict` puts its results when an engine is involved."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from antrules.cli.scoring import counting_blanks
from antrules.data.checks import UnseenCategories
from antrules.errors import InputError
from antrules.io.engines.base import Engine
from antrules.io.engines.choosing import quoted_table
from antrules.io.engines.duck import DuckTable
from antrules.io.engines.opening import database_at
from antrules.io.engines.saving import NewTable, new_table
from antrules.io.files import atomic_path, is_stream
from antrules.io.progress import showing_progress
from antrules.model.base import Model
from antrules.pushdown.checks import count_oddities
from antrules.pushdown.queries import has_query
from antrules.pushdown.scoring import scoring_query


class Destination(NamedTuple):
    """A file, or the table `into` of a database. The database is the `output`, or else the `data`."""

    data: Path
    output: Path | None
    into: str | None
    replace: bool

    @property
    def is_beside_source(self) -> bool:
        if self.into is None or self.output is None:
            return self.into is not None
        source, target = (found and found[1].resolve() for found in map(database_at, (self.data, self.output)))
        return source is not None and source == target

    @contextmanager
    def table(self) -> Iterator[NewTable]:
        assert self.into is not None
        with new_table(self.output or self.data, self.into, self.replace) as table:
            yield table


def score_in_place(
    model: Model,
    engine: Engine,
    to: Destination,
    keep: Sequence[str],
    probabilities: bool,
    reasons: int,
    allowed: Sequence[str],
    options: Collection[str],
) -> list[str] | None:
    """Have the engine score its own rows, and give the notices. None if it cannot."""
    if to.is_beside_source:
        _check_other_table(engine, str(to.into))
    write = _writer(engine, to)
    # The SQL reads cells as the model says, and so can follow no option about them.
    if write is None or not has_query(model) or set(options) - {"table", "query"}:
        return None
    unseen = UnseenCategories(model.schema, model.used_columns)
    with engine.named_in_errors(), counting_blanks(model, allowed) as blanks:
        query = scoring_query(model, engine, keep, probabilities, reasons)
        count_oddities(model, engine).add_to(blanks, unseen)
        blanks.refuse_empty_columns()
        with showing_progress(f"Scoring {engine.name}"):
            write(query)
    return [*unseen.notices(), *blanks.notices()]


def _writer(engine: Engine, to: Destination) -> Callable[[str], None] | None:
    def into_table(query: str) -> None:
        engine.close()  # a file cannot be written while it is open for reading
        with to.table() as table:
            table.select(query)

    def into_parquet(query: str) -> None:
        assert to.output is not None and isinstance(engine, DuckTable)
        with atomic_path(to.output) as draft:
            engine.write_parquet(query, draft)

    if to.into is not None:
        return into_table if to.is_beside_source and database_at(to.data) else None
    is_parquet = to.output is not None and to.output.suffix.lower() == ".parquet" and not is_stream(to.output)
    return into_parquet if is_parquet and isinstance(engine, DuckTable) else None


def _check_other_table(engine: Engine, name: str) -> None:
    source = engine.relation.lower()
    named = quoted_table(name, engine.dialect).lower()
    if source == named or source.endswith(f".{named}") or named.endswith(f".{source}"):
        raise InputError(f"{name!r} is the table being scored; choose another name for the results")
