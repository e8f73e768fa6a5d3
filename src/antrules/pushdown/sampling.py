"""A seeded sample, drawn in the engine. Rare classes are drawn more often, and weigh less to make up for it."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from antrules.export.code.dialects import Dialect, find_dialect
from antrules.io.engines.base import POSITION, Engine, joined
from antrules.io.progress import showing_progress

# A row's draw is its position times the golden ratio, modulo one, in whole numbers that every engine can multiply.
# Such draws spread evenly over any stretch of the table, and keep in step with no period in it.
_MODULUS = 2**31 - 1
_MULTIPLIER = 1_327_217_885
_LIMIT = "antrules_limit"

_MOST_CLASSES = 200
_PROBED_ROWS = 20_000
# A class keeps a fifth of its rows for the estimate, unless it has so few that the search needs them all.
_MOST_CHANCE = 0.8
_FEWEST_TO_SPARE = 50


class Drawn(NamedTuple):
    """Rows in the table's order, with the chance that each had of being drawn."""

    rows: pa.Table
    chances: NDArray[np.float64]


def draw(engine: Engine, columns: Sequence[str], size: int, seed: int, label: str | None = None) -> Drawn:
    """About `size` rows. `label` is the column of classes, if there is one."""
    dialect = find_dialect(engine.dialect)
    with showing_progress(f"Drawing a sample of {engine.name}"):
        counts = _class_counts(engine, label) if label else Counter()
        limit = _limit(dialect, f"src.{engine.quoted(label or '')}", counts, size, engine.n_rows)
        start = int(np.random.default_rng(seed).integers(_MODULUS))
        rank = f"(src.{POSITION} % {_MODULUS} * {_MULTIPLIER} + {start}) % {_MODULUS}"
        query = (
            f"SELECT {engine.listed(columns)}, src.{POSITION}, {limit} AS {_LIMIT}\n"
            f"FROM ({engine.numbered(columns)}) AS src\nWHERE {rank} < {limit}"
        )
        rows = joined(list(engine.run(query, columns)))
    order = np.argsort(rows.column(len(columns)).to_numpy(), kind="stable")
    chances = rows.column(len(columns) + 1).to_numpy().astype(np.float64)[order] / _MODULUS
    return Drawn(rows.select(range(len(columns))).take(order), chances)


def class_chances(counts: NDArray[Any], size: int) -> NDArray[np.float64]:
    """Each class gets rows in proportion to the root of its count, as in the search's own sample."""
    most = np.where(counts < _FEWEST_TO_SPARE, 1.0, _MOST_CHANCE)
    is_capped = counts < _FEWEST_TO_SPARE
    while not is_capped.all():
        spare = max(size - (most * counts)[is_capped].sum(), size / 2)
        chances = np.where(is_capped, most, spare / np.sqrt(counts) / np.sqrt(counts[~is_capped]).sum())
        if (chances <= most).all():
            return chances
        is_capped |= chances > most
    return most


def _class_counts(engine: Engine, label: str) -> Counter[Any]:
    """Empty if there are too many to be classes. Counting an identifier's values would fill the engine's memory."""
    if len(engine.first_rows([label], _PROBED_ROWS).column(0).to_pandas().unique()) > _MOST_CLASSES:
        return Counter()
    column = engine.listed([label])
    counts: Counter[Any] = Counter()
    query = f"SELECT {column}, COUNT(*) AS antrules_rows FROM {engine.relation} AS src GROUP BY {column}"
    with closing(engine.run(query, [label])) as pieces:  # type: ignore[type-var]
        for piece in pieces:
            for value, count in zip(piece.column(0).to_pylist(), piece.column(1).to_pylist(), strict=True):
                if _is_plain(value):
                    counts[value] += count
            if len(counts) > _MOST_CLASSES:
                return Counter()
    return counts


def _limit(dialect: Dialect, label: str, counts: Counter[Any], size: int, n_rows: int) -> str:
    """The draw below which a row is taken. A row in no listed class has the chance of those in the commonest."""
    if not counts:
        return str(math.ceil(min(1.0, size / max(1, n_rows)) * _MODULUS))
    values = sorted(counts, key=lambda value: (-counts[value], str(value)))
    chances = class_chances(np.array([counts[value] for value in values]), size)
    usual, *others = np.ceil(chances * _MODULUS).astype(np.int64).tolist()
    if counts.total() < n_rows:  # so that a mass of unlabelled rows does not come along
        others.insert(0, usual)
        usual = min(usual, math.ceil(size / n_rows * _MODULUS))
    pairs = zip(values[len(values) - len(others) :], others, strict=True)
    branches = "".join(f" WHEN {label} = {_literal(dialect, value)} THEN {limit}" for value, limit in pairs)
    return f"CASE{branches} ELSE {usual} END" if branches else str(usual)


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float | Decimal) and math.isfinite(value))


def _literal(dialect: Dialect, value: Any) -> str:
    if isinstance(value, bool):
        return dialect.booleans[value]
    return dialect.string(value) if isinstance(value, str) else dialect.numeric_literal(float(value))
