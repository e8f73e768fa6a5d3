"""Sums of formulas over groups of rows, worked out in the engine."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.export.code.dialects import find_dialect
from antrules.export.code.program import Formula, Program
from antrules.io.engines.base import Engine, joined
from antrules.io.progress import showing_progress
from antrules.pushdown.queries import query_of, run_program

ROWS = "rows"
# These keep the groups, and what is worked out from them, to a few hundred megabytes.
MOST_GROUPS = 2_000_000
_MOST_FIGURES = 20_000_000


class TooManyGroupsError(InputError):
    """The rows are too varied for their counts to fit in memory."""


class Floor(NamedTuple):
    """A key that is rounded down. A blank stays one."""

    formula: Formula


class Groups(NamedTuple):
    """A row for each group. A group may come more than once, from different parts of the table.

    Attributes:
        figures: The formulas that it was grouped by, its sums and `ROWS`.
        cells: The columns that it was grouped by, as the table holds them.
    """

    figures: pd.DataFrame
    cells: pa.Table


def grouped_sums(
    engine: Engine,
    schema: Schema,
    keys: Mapping[str, Formula | Floor],
    sums: Mapping[str, Formula],
    columns: Sequence[str] = (),
) -> Groups:
    """Group by the `keys` and by the table's own `columns`. A sum of blanks is 0."""
    names = [*keys, *sums, ROWS]
    aliases = [f"antrules_{position}" for position in range(len(names))]
    formulas = [key.formula if isinstance(key, Floor) else key for key in keys.values()]
    program = Program(schema, dict(zip(aliases, [*formulas, *sums.values(), 1], strict=True)))
    cells = [f"scored.{engine.quoted(name)}" for name in columns]
    outputs = [f"scored.{engine.quoted(alias)}" for alias in aliases]
    pairs = zip(keys.values(), outputs, strict=False)
    grouped = [f"FLOOR({output})" if isinstance(key, Floor) else output for key, output in pairs]
    grouping = [*cells, *grouped]
    figures = [*grouped, *(f"SUM({output})" for output in outputs[len(keys) : -1]), "COUNT(*)"]
    selected = [*cells, *(f"{figure} AS {alias}" for figure, alias in zip(figures, aliases, strict=True))]
    if engine.has_collations:
        dialect = find_dialect(engine.dialect)
        grouping += [dialect.exact.format(dialect.text.format(cell)) for cell in cells]
    query = f"SELECT {', '.join(selected)}\nFROM (\n{query_of(engine, program, columns)}\n) AS scored"
    if grouping:
        query += f"\nGROUP BY {', '.join(grouping)}"
    pieces = []
    most_groups = min(MOST_GROUPS, _MOST_FIGURES // len(selected))
    with showing_progress(f"Counting the rows of {engine.name}"):
        for piece in run_program(engine, program, query, columns):
            pieces.append(_with_floats(piece, len(columns)))
            if sum(map(len, pieces)) > 2 * most_groups:
                pieces = [_added_up(joined(pieces), len(columns) + len(keys))]
            if len(pieces[0]) > most_groups:
                raise TooManyGroupsError(f"the rows fall into more than {most_groups:,} groups; use fewer rows")
    table = joined(pieces)
    found = pd.DataFrame({name: table.column(len(columns) + at).to_numpy() for at, name in enumerate(names)})
    return Groups(found.fillna(dict.fromkeys(sums, 0.0)), table.select(range(len(columns))))


def _with_floats(piece: pa.Table, n_cells: int) -> pa.Table:
    """Each engine has its own type for a sum."""
    figures = [column.cast(pa.float64(), safe=False) for column in piece.columns[n_cells:]]
    return pa.table([*piece.columns[:n_cells], *figures], piece.column_names)


def _added_up(table: pa.Table, n_keys: int) -> pa.Table:
    names = table.column_names
    totals = table.group_by(names[:n_keys]).aggregate([(name, "sum") for name in names[n_keys:]])
    return totals.select([*names[:n_keys], *(f"{name}_sum" for name in names[n_keys:])]).rename_columns(names)
