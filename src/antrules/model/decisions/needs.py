"""Choosing a cut-off that finds enough of the events, is right often enough, or flags few enough rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

NEEDS = {"min_recall": "recall", "min_precision": "precision", "max_flagged": "flagged"}
_N_MARGINS = 41
_SLACK = 1e-9


class NeedWarning(UserWarning):
    """No cut-off gives what was asked for."""


class Rates(NamedTuple):
    """Shares: of the events that are flagged, of the flagged rows that are events, and of all rows that are flagged."""

    recall: Floats
    precision: Floats
    flagged: Floats


class Scored(NamedTuple):
    """Rows with a model's risk for each."""

    risks: Floats
    is_event: NDArray[np.bool_]
    weights: Floats

    def cutoffs(self) -> Floats:
        """Every cut-off that flags other rows, from the one that flags fewest to the one that flags all."""
        return np.unique(np.append(self.risks, 1.0))[::-1]

    def rates(self, cutoff: float) -> Rates:
        return rates_of(self.tallies(np.array([cutoff]))[:, 0])

    def tallies(self, cutoffs: Floats) -> Floats:
        """For each cut-off: the weight of the flagged events, of the flagged rows, of all events and of all rows."""
        order = np.argsort(-self.risks)
        n_flagged = (-self.risks[order]).searchsorted(-cutoffs, side="right")
        events = np.append(0, (self.weights * self.is_event)[order].cumsum())
        rows = np.append(0, self.weights[order].cumsum())
        return np.array(np.broadcast_arrays(events[n_flagged], rows[n_flagged], events[-1], rows[-1]))


def rates_of(tallies: Floats) -> Rates:
    caught, flagged, events, rows = tallies
    return Rates(caught / np.maximum(events, 1e-300), caught / np.maximum(flagged, 1e-300), flagged / rows)


class Need(NamedTuple):
    name: str  # one of NEEDS
    share: float

    def achieved(self, rates: Rates) -> Floats:
        return getattr(rates, NEEDS[self.name])

    def is_met(self, rates: Rates) -> NDArray[np.bool_]:
        gap = self.achieved(rates) - self.share
        return gap <= _SLACK if self.name == "max_flagged" else gap >= -_SLACK

    def cutoff(self, rows: Scored) -> float:
        """The best cut-off that meets the need on these rows, or else the one that comes nearest."""
        return float(self._cutoffs(rows, np.array([self.share]))[0])

    def proven(self, folds: Sequence[tuple[Scored, Scored]]) -> tuple["Need", Rates]:
        """What to ask of a model's training rows so that unseen rows meet this need, and the rates on those.

        Each fold has its training rows and its test rows, scored by the model that learnt from the first.
        """
        strictest = 0.0 if self.name == "max_flagged" else 1.0
        shares = self.share + (strictest - self.share) * np.linspace(0, 1, _N_MARGINS) ** 2
        rates = rates_of(np.sum([test.tallies(self._cutoffs(seen, shares)) for seen, test in folds], axis=0))
        is_met = self.is_met(rates)
        chosen = int(is_met.argmax() if is_met.any() else np.abs(self.achieved(rates) - self.share).argmin())
        return self._replace(share=float(shares[chosen])), Rates(*(each[chosen] for each in rates))

    def shortfall(self, rates: Rates) -> str | None:
        """What to tell the user if these rates do not give what was asked for."""
        asked = f"{self.name}={self.share:g} cannot be met"
        if self.name == "max_flagged" and not rates.flagged:
            return (
                f"{asked} but by flagging nobody, since the riskiest group is larger. A higher complexity may split it."
            )
        if self.name == "min_recall" and rates.flagged >= 1:
            return f"{asked} but by flagging everybody. A higher complexity, or a scorecard, may find a safe group."
        if self.is_met(rates):
            return None
        return (
            f"{asked}. The nearest cut-off flags {rates.flagged:.1%} of the rows, with a precision of "
            f"{rates.precision:.1%}, and finds {rates.recall:.1%} of the events."
        )

    def _cutoffs(self, rows: Scored, shares: Floats) -> Floats:
        cutoffs = rows.cutoffs()
        rates = rates_of(rows.tallies(cutoffs))
        chosen: list[int] = []
        for share in shares.tolist():
            meeting = np.flatnonzero(self._replace(share=share).is_met(rates))
            if len(meeting):
                chosen.append(meeting[0 if self.name == "min_recall" else -1])
            else:
                chosen.append(int(np.abs(self.achieved(rates) - share).argmin()))
        return cutoffs[chosen]
