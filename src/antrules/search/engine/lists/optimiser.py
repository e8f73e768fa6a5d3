"""Runs colonies on one table of payoffs. Each run goes on from the best list so far."""

from copy import copy
from typing import Self

import numpy as np

from antrules.kernels.arrays import Floats, Ints, Records
from antrules.kernels.bitsets import pack, word_count
from antrules.search.engine.lists.rounds import FIRST_ANT_SLOT, run_colony
from antrules.search.engine.lists.slots import BEST, head_of, new_lists
from antrules.search.engine.lists.state import PROGRESS, ColonySettings, Search, new_ant
from antrules.search.engine.table import Bins, Table, cumulative_rows
from antrules.search.shared.colony import new_board
from antrules.search.shared.crew import Crew

# The payoffs' total. Gains and losses must each fit in half of a 64-bit histogram entry.
_TOTAL = 2**29
_SECOND_SEED = 0x2545F491


class Optimiser:
    """`payoffs` has a row for each answer. Prices are given in its units, and the first `n_real` rows are real."""

    def __init__(
        self,
        bins: Bins,
        columns: Records,
        payoffs: Floats,
        n_real: int,
        directions: Ints,
        risk: Floats,
        settings: ColonySettings,
        crew: Crew,
    ) -> None:
        self.crew = crew
        self.history = np.empty((0, 2))
        self.scale = _TOTAL / max(payoffs.max(axis=0).sum(), 1e-300)
        table = Table(
            bins=bins,
            columns=columns,
            starts=columns["start"].astype(np.uint32),
            rows_up_to=cumulative_rows(bins, columns),
            payoffs=np.ascontiguousarray(payoffs * self.scale + 0.5, dtype=np.int32),
            best_answers=payoffs.argmax(axis=0).astype(np.uint32),
            answer_directions=directions,
            all_rows=pack(np.ones(len(bins), bool)),
            real_rows=pack(np.arange(len(bins)) < n_real),
            risk=risk,
        )
        self._default = payoffs.sum(axis=1).argmax()
        self._mask_words = word_count(int(columns["n_bins"].max(initial=1)))
        self.search = self._new_search(table, settings)
        self.ants = [
            new_ant(table, settings.max_rules, self._mask_words) for _ in range(min(crew.n_threads, settings.n_ants))
        ]

    def _new_search(self, table: Table, settings: ColonySettings) -> Search:
        lists = new_lists(FIRST_ANT_SLOT + settings.n_ants, settings.max_rules, self._mask_words, len(table.all_rows))
        head_of(lists, BEST).default = self._default
        trails = np.ones((len(table.payoffs), len(table.columns), 2))
        return Search(new_board(), settings, table, lists, trails, np.zeros(1, PROGRESS), np.empty((0, 2)))

    @property
    def size(self) -> int:
        return int(head_of(self.search.lists, BEST).n_conditions)

    @property
    def payoff(self) -> float:
        return float(head_of(self.search.lists, BEST).payoff / self.scale)

    def run_unpolished(self, price: float, rounds: int) -> None:
        settings = self.search.settings
        self.search = self.search._replace(settings=settings._replace(polishes=False))
        self.run(price, 0.0, rounds)
        self.search = self.search._replace(settings=settings)

    def continuing(self, other: Self) -> Self:
        """A new colony on this table, which starts from the best list of one on the same columns and answers."""
        twin = copy(self)
        settings = self.search.settings
        twin.search = self._new_search(self.search.table, settings._replace(seed=settings.seed ^ _SECOND_SEED))
        ours = twin.search.lists
        theirs = other.search.lists
        used = theirs.order[BEST, : head_of(theirs, BEST).n_rules]
        ours.heads[BEST] = theirs.heads[BEST]
        for field in ("rules", "columns", "masks"):
            getattr(ours, field)[BEST, : len(used)] = getattr(theirs, field)[BEST, used]
        return twin

    def run(self, price: float, taper: float, rounds: int) -> None:
        settings = self.search.settings._replace(price=price * self.scale, taper=taper * self.scale, rounds=rounds)
        search = self.search._replace(settings=settings, history=np.empty((rounds, 2)))
        progress = search.progress[0]
        best = head_of(search.lists, BEST)
        progress.iteration = 0

        def status() -> str:
            return f"round {progress.iteration} of {rounds}, {best.n_rules + 1} rules"

        self.crew.run(run_colony, search, self.ants, settings.n_ants, status)
        self.history = search.history[: progress.iteration] / self.scale
