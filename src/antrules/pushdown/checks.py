"""The checks for new blanks and unseen categories, as sums that an engine can work out."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from antrules.data.blanks import NewBlanks
from antrules.data.checks import UnseenCategories
from antrules.data.schema import Kind
from antrules.export.code.program import Formula, When
from antrules.io.engines.base import Engine
from antrules.model.base import Model
from antrules.model.conditions import Condition, Operator
from antrules.pushdown.sums import ROWS, grouped_sums


class Oddities(NamedTuple):
    """For each column in use: the rows in which it is blank, and those in which it has an unseen category."""

    n_rows: int
    blank: dict[str, int]
    unseen: dict[str, int]

    def add_to(self, blanks: NewBlanks, unseen: UnseenCategories | None = None) -> None:
        blanks.n_rows += self.n_rows
        for name in blanks.n_blank:
            blanks.n_blank[name] += self.blank[name]
        if unseen is not None:
            unseen.n_rows.update({name: count for name, count in self.unseen.items() if count})


def oddity_sums(model: Model) -> dict[str, Formula]:
    sums: dict[str, Formula] = {}
    for column in (model.schema[name] for name in model.used_columns):
        sums[f"blank {column.name}"] = When([Condition(column.name, Operator.IS_MISSING)], 1)
        if column.kind in (Kind.CATEGORY, Kind.ORDERED) and column.categories:
            sums[f"unseen {column.name}"] = When([Condition(column.name, Operator.NOT_IN, column.categories)], 1)
    return sums


def oddities_in(figures: pd.DataFrame, names: Iterable[str]) -> Oddities:
    totals = figures.sum()
    blank = {name: int(totals[f"blank {name}"]) for name in names}
    return Oddities(int(totals[ROWS]), blank, {name: int(totals.get(f"unseen {name}", 0)) for name in blank})


def count_oddities(model: Model, engine: Engine) -> Oddities:
    return oddities_in(grouped_sums(engine, model.schema, {}, oddity_sums(model)).figures, model.used_columns)
