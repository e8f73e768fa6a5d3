"""Scoring without fetching: the engine runs the model's SQL, and keeps or writes the result."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from antrules.export.code.translation import program_for
from antrules.io.engines.base import Engine
from antrules.io.reading import find_name
from antrules.model.base import Model
from antrules.model.results import result_columns
from antrules.pushdown.queries import query_of


def scoring_query(
    model: Model, engine: Engine, keep: Sequence[str] = (), probabilities: bool = False, reasons: int = 0
) -> str:
    """A SELECT of the same columns as `antrules predict` writes."""
    program = program_for(model, "sql", probabilities, reasons)
    no_rows = pd.DataFrame({name: pd.Series([], dtype=object) for name in model.used_columns})
    names = list(result_columns(model, no_rows, probabilities, reasons).columns)
    outputs = {name: program.outputs[name] for name in names}
    kept = list(dict.fromkeys(find_name(name, engine.names) for name in keep))
    query = query_of(engine, replace(program, outputs=outputs), kept)
    if not reasons:
        return query
    # Exports give empty text for an absent reason, and `predict` a blank.
    selected = [engine.quoted(name) for name in kept]
    for name in names:
        quoted = engine.quoted(name)
        selected.append(f"NULLIF({quoted}, '') AS {quoted}" if name.startswith("reason_") else quoted)
    return f"SELECT {', '.join(selected)}\nFROM (\n{query}\n) AS scored"
