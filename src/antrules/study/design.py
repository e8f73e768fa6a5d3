"""How a table's rows are split for testing, and the words that say so."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from antrules.data.splits import Dealer, Fold, Part
from antrules.data.times import column_times, find_order
from antrules.errors import InputError
from antrules.study.intervals import Sample
from antrules.study.tables import Table, encoded
from antrules.study.tasks import CLASSES

# Neighbours in time are alike, so intervals count the rows of each of this many stretches as a group.
_N_STRETCHES = 20


@dataclass(eq=False)
class Design:
    """The folds of a settled table. `tested` are the columns that a model of it uses, if that is known.

    Attributes:
        order: Each row's time, if it was given or if the table shows that time matters.
        notices: What was done unasked.
    """

    table: Table
    tested: Collection[str] = ()

    def __post_init__(self) -> None:
        table = self.table
        self.dataset = encoded(table.predictors, table.truth, table.weights, table.groups)
        self.order = None if table.order is None else table.order.to_numpy()
        self.order_name = None if table.order is None else table.order.name
        self.notices: list[str] = []
        if self.order is None and table.folds is None:
            self._find_order()
        self._answers = None if table.task == CLASSES else table.truth.numbers()
        self.dealer = Dealer(self.dataset, self._answers, self.order)

    @property
    def has_independent_rows(self) -> bool:
        """Whether any rows may be tested on, whichever others were learnt from."""
        return self.order is None and self.table.groups is None and not self.dealer.has_copies

    def folds(self, n_folds: int, seed: int) -> dict[object, Fold]:
        """The table's own folds, if it has any."""
        table = self.table
        if table.folds is None:
            folds = dict(enumerate(self._checked(self.dealer, n_folds, seed)))
        else:
            assigned = np.asarray(table.folds)
            names = np.unique(assigned).tolist()
            if len(names) < 2:
                raise InputError("the rows must lie in at least two folds")
            folds = {name: self.dealer.fold(assigned != name, assigned == name) for name in names}
        chosen: dict[object, Fold] = {
            name: fold for name, fold in folds.items() if table.tested is None or name in table.tested
        }
        if not chosen:
            raise InputError("there is no fold to test on")
        return chosen

    def inner_folds(self, outer: Fold | None, n_folds: int, seed: int) -> list[Fold]:
        """Folds of the training rows of `outer`, or of all rows."""
        if outer is None:
            return self._checked(self.dealer, n_folds, seed)
        rows = outer.training.rows
        answers = None if self._answers is None else self._answers[rows]
        order = None if self.order is None else self.order[rows]
        folds = self._checked(Dealer(outer.training.of(self.dataset), answers, order), n_folds, seed)
        return [Fold(*(Part(rows[part.rows], part.weights) for part in fold)) for fold in folds]

    def sample(self, rows: NDArray[np.intp], weights: NDArray[np.float64]) -> Sample:
        """What these test rows are worth as evidence."""
        if self.dealer.counts is not None:
            counts = self.dealer.counts[rows] * weights / self.table.weights[rows]
        else:
            counts = np.ones(len(rows))
        if self.order is None:
            return Sample(weights, counts, self.dealer.units[rows] if self.dealer.counts is None else None)
        # A group's rows all count under the stretch in which it starts.
        by_time = np.argsort(self.order[rows], kind="stable")
        _, starts, units = np.unique(self.dealer.units[rows][by_time], return_index=True, return_inverse=True)
        stretches = np.empty(len(rows), np.intp)
        stretches[by_time] = starts[units] * _N_STRETCHES // len(rows)
        return Sample(weights, counts, stretches)

    def method(self, n_folds: int) -> str:
        """Completes "measured by"."""
        if self.order is not None:
            periods = "the last period" if n_folds == 1 else f"{n_folds} later periods"
            method = f"testing on {periods}" + (f" of {self.order_name!r}" if self.order_name else "")
        else:
            method = "one hold-out" if n_folds == 1 else f"{n_folds}-fold cross-validation"
        if self.table.groups is not None:
            name = self.table.groups.name
            return f"{method}, keeping each {repr(name) if name else 'group'} together"
        return f"{method}, keeping copies together" if self.dealer.has_copies else method

    def _find_order(self) -> None:
        name = find_order(self.dataset, self.tested, self.table.truth.outcomes())
        if name is None:
            return
        self.order = column_times(self.dataset, name)
        self.order_name = name
        notice = f"The rows follow {name!r} in time, so each fold learns from earlier rows and is tested on later ones."
        if name in self.tested:
            notice += (
                f" The rules test {name!r}, whose later values they have not seen; --order {name!r} leaves it out."
            )
        self.notices.append(notice)

    def _checked(self, dealer: Dealer, n_folds: int, seed: int) -> list[Fold]:
        if dealer.counts is None and n_folds > len(dealer.units):
            raise InputError(f"cannot make {n_folds} folds of {len(dealer.units)} rows")
        if folds := dealer.deal(n_folds, seed):
            return folds
        lacking = "groups" if self.order is None else "periods"
        raise InputError(f"no rows can be held out for testing, because there are too few {lacking}")
