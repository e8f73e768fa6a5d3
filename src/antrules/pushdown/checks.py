"""The checks for new blanks and unseen categories, as sums that an engine can work out."""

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

_BLANK = "blank "
_UNSEEN = "unseen "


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


def oddity_sums(model: Model, with_unseen: bool) -> dict[str, Formula]:
    """Blanks are counted only where training had none."""
    sums: dict[str, Formula] = {}
    for column in (model.schema[name] for name in model.used_columns):
        if column.had_blanks is False:
            sums[_BLANK + column.name] = When([Condition(column.name, Operator.IS_MISSING)], 1)
        if with_unseen and column.kind in (Kind.CATEGORY, Kind.ORDERED) and column.categories:
            sums[_UNSEEN + column.name] = When([Condition(column.name, Operator.NOT_IN, column.categories)], 1)
    return sums


def oddities_in(figures: pd.DataFrame) -> Oddities:
    totals = {str(name): round(total) for name, total in figures.sum().items()}

    def by_column(prefix: str) -> dict[str, int]:
        return {name.removeprefix(prefix): total for name, total in totals.items() if name.startswith(prefix)}

    return Oddities(totals[ROWS], by_column(_BLANK), by_column(_UNSEEN))


def count_oddities(model: Model, engine: Engine) -> Oddities:
    return oddities_in(grouped_sums(engine, model.schema, {}, oddity_sums(model, with_unseen=True)).figures)
