"""A model's formulas as a query on an engine's table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from antrules.errors import InputError, listing
from antrules.export.code.program import Program
from antrules.export.code.sql import program_sql
from antrules.export.code.translation import program_for
from antrules.io.engines.base import Engine
from antrules.io.reading import nearest_name
from antrules.model.base import Model


def has_query(model: Model) -> bool:
    """Whether any engine can run the model. Shapes would need its spatial extension."""
    if "sql" not in model.exports or not model.schema.named:
        return False
    return not program_for(model, "sql").geography.columns


def stored_names(engine: Engine, names: Iterable[str]) -> dict[str, str]:
    """What the table calls each column. Databases often change the letter case."""
    found = {name: nearest_name(name, engine.names) for name in names}
    if absent := [name for name, stored in found.items() if stored is None]:
        raise InputError(f"there is no column {listing(absent)}, which the model needs")
    return {name: str(stored) for name, stored in found.items()}


def query_of(engine: Engine, program: Program, keep: Sequence[str] = ()) -> str:
    """`keep` has the table's own names."""
    columns = stored_names(engine, (column.name for column in program.columns))
    return program_sql(program, engine.dialect, engine.relation, keep, columns)


def run_program(engine: Engine, program: Program, query: str, keep: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Run a query that is built on `query_of` this program."""
    stored = stored_names(engine, (column.name for column in program.columns))
    columns = tuple(replace(column, name=stored[column.name]) for column in program.columns)
    needed = list(dict.fromkeys([*stored.values(), *keep])) or engine.names[:1]
    return engine.run(query, needed, replace(program.schema, columns=columns))
