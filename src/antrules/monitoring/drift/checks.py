"""From one period's counts to its figures and alerts.

A change gives an alert only if it is large enough to matter, and too large for chance at these numbers of rows.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from antrules.export.figures.formats import amount, decimal, percent
from antrules.model.retention import COMMON_ROWS
from antrules.model.text.phrases import label_text, quote
from antrules.monitoring.drift import counting
from antrules.monitoring.drift.chance import psi, rate_p_value, share_p_value, shift
from antrules.monitoring.drift.plan import Floats, Plan, Watched
from antrules.monitoring.models import rule_texts
from antrules.monitoring.segments import cell_text

# The chance of any false alert in one run is at most about this. It is shared out among all the checks and periods.
FALSE_ALERTS = 0.02
# What matters. The index's limit is the customary one; the rest are judgements, tried in benchmarks/monitoring.py.
NOTABLE_PSI = 0.1
_NOTABLE_BLANKS = 0.02
_NOTABLE_SHARE = 0.01
_NOTABLE_RATIO = 1.5
_NOTABLE_RULE_RATIO = 2
_EMPTIED_RATIO = 5
_NOTABLE_ODDS = 1.25
_NOTABLE_ERRORS = 0.2  # of the model's typical error
# Rules were chosen for looking good on the training rows, so a rate may slip by this many of its standard errors.
_OPTIMISM = 1.5
# If nothing shows how many training rows there were, the largest rule is taken to have held at least this share.
_SHARE_IF_UNKNOWN = 0.1

_CHECKS_OF_A_COLUMN = 4
_OTHER = -2
_BLANK = -1


class Alert(NamedTuple):
    """One finding.

    Attributes:
        kind: "blank", "unseen", "emptied" or "shifted" for a column, and "shifted" for the rules or the score
            as a whole. For one rule: "stopped", "share" or "rate".
        subject: The column's name, the rule's number, or None.
        period: Where it was found, or None for the whole table.
    """

    kind: str
    subject: str | int | None
    message: str
    period: str | None = None


class Checks:
    """`counts` has the positions of each part. `n_periods` is how many such sets of checks the run makes."""

    def __init__(self, plan: Plan, counts: Mapping[str, Floats], n_periods: int) -> None:
        self._plan = plan
        self._counts = counts
        self.n_rows = float(counts[counting.ROWS][0])
        self._rule_rows = counts.get(counting.RULES, np.zeros(0))
        self._n_training = plan.n_training or self._likely_training_rows()
        self.has_labels = counting.LABELLED in counts and bool(counts[counting.LABELLED].any())
        n_checks = 1 + _CHECKS_OF_A_COLUMN * len(plan.columns) + (1 + self.has_labels) * plan.n_rules + self.has_labels
        self._level = FALSE_ALERTS / n_checks / n_periods

    @property
    def psi(self) -> float:
        """Of the score, or else of the rules."""
        return psi(*self._answers()) if self._plan.score or self._plan.n_rules else math.nan

    def cells(self, watched: Watched) -> Floats:
        is_score = watched is self._plan.score
        return self._counts[counting.SCORES if is_score else counting.column_part(watched.column.name)]

    def columns(self) -> pd.DataFrame:
        rows = []
        for watched in self._plan.columns:
            new = self.cells(watched)
            before = np.full(len(new), math.nan) if watched.training is None else watched.training
            index = math.nan if watched.training is None else psi(before, new)
            blank = [new[_BLANK] / self.n_rows, before[_BLANK] / before.sum()]
            unseen = [new[_OTHER] / self.n_rows, before[_OTHER] / before.sum()]
            if watched.column.is_continuous:
                unseen = [math.nan, math.nan]
            rows.append([watched.column.name, index, *blank, *unseen])
        return pd.DataFrame(rows, columns=["column", "psi", "blank", "training_blank", "unseen", "training_unseen"])

    def rules(self) -> pd.DataFrame:
        before = np.zeros(0) if self._plan.rule_rows is None else self._plan.rule_rows
        columns: dict[str, Any] = {
            "rule": np.arange(1, len(before) + 1),
            "text": rule_texts(self._plan.model)[: len(before)],
            "rows": self._rule_rows.astype(np.int64),
            "share": self._rule_rows / self.n_rows,
            "training_share": before / self._n_training,
            "stopped": (self._rule_rows == 0) & (before > 0),
        }
        return pd.DataFrame(columns | {name: figures[:-1] for name, figures in self.rates().items()})

    def rates(self) -> dict[str, Floats]:
        """For each rule, and then for all rows. It is empty without labels."""
        if not self.has_labels:
            return {}
        labelled = self._counts[counting.LABELLED]
        sizes = np.where(labelled > 0, labelled, np.nan)
        return {
            "labelled": labelled.astype(np.int64),
            "rate": self._counts[counting.ACTUAL] / sizes,
            "expected_rate": self._counts[counting.EXPECTED] / sizes,
        }

    def alerts(self) -> Iterator[Alert]:
        """Causes come before their effects. A column has one alert at most: the most telling."""
        for watched in self._plan.columns:
            if alert := next(self._column_alerts(watched), None):
                yield alert
        if (self._plan.score or self._plan.n_rules) and self._has_shifted(*self._answers()):
            subject = "The score has shifted" if self._plan.score else "The rules' shares have shifted"
            yield Alert("shifted", None, f"{subject} (PSI {decimal(self.psi)}).")
        yield from self._rule_alerts()
        yield from self._rate_alerts()

    def _answers(self) -> tuple[Any, Floats]:
        score = self._plan.score
        if score:
            return score.training, self.cells(score)
        assert self._plan.rule_rows is not None
        # Where rules overlap, a row is counted several times but is still one piece of evidence.
        before = self._plan.rule_rows / max(1.0, self._plan.rule_rows.sum() / self._n_training)
        return before, self._rule_rows / max(1.0, self._rule_rows.sum() / self.n_rows)

    def _likely_training_rows(self) -> float:
        """Where only the rules' own counts are known: as many as if the typical rule had kept its share."""
        before = self._plan.rule_rows
        if before is None or not len(before):
            return math.nan
        is_firing = (self._rule_rows > 0) & (before > 0)
        if not is_firing.any():
            return float(before.max() / _SHARE_IF_UNKNOWN)
        sizes = before[is_firing]
        ratios = sizes / self._rule_rows[is_firing]
        order = ratios.argsort()
        typical = order[sizes[order].cumsum().searchsorted(sizes.sum() / 2)]
        return float(max(before.max(), ratios[typical] * self.n_rows))

    def _has_shifted(self, before: Floats, new: Floats) -> bool:
        excess, p_value = shift(before, new)
        return excess >= NOTABLE_PSI and p_value < self._level

    def _has_moved(self, before: float, n_before: float, after: float, gap: float, ratio: float, n: int = 1) -> bool:
        """Whether a share has changed by this gap and this ratio, and beyond chance among `n` such shares."""
        low, high = sorted([before / n_before, after / self.n_rows])
        is_notable = high - low >= gap and high >= ratio * low
        return is_notable and share_p_value(before, n_before, after, self.n_rows) < self._level / n

    def _against(self, before: float, n_before: float, after: float) -> str:
        return f"{percent(after / self.n_rows)} of rows, against {percent(before / n_before)} in training"

    def _column_alerts(self, watched: Watched) -> Iterator[Alert]:
        name = watched.column.name
        new = self.cells(watched)
        before = watched.training
        if before is None:
            yield from self._unprofiled_alerts(watched)
            return
        total = before.sum()
        if self._has_moved(before[_BLANK], total, new[_BLANK], _NOTABLE_BLANKS, _NOTABLE_RATIO):
            shares = self._against(before[_BLANK], total, new[_BLANK])
            yield Alert("blank", name, f"{quote(name)} is blank in {shares}.")
        # Good and Turing: some categories reached the rows that make them common by luck, and will fall back.
        rare = before[_OTHER] + COMMON_ROWS * watched.bins.rows.count(COMMON_ROWS) * bool(before[_OTHER])
        has_risen = new[_OTHER] / self.n_rows > rare / total
        if has_risen and self._has_moved(rare, total, new[_OTHER], _NOTABLE_SHARE, _NOTABLE_RATIO):
            shares = self._against(before[_OTHER], total, new[_OTHER])
            yield Alert("unseen", name, f"{quote(name)} has a value that was rare or unseen in {shares}.")
        if self._has_shifted(before, new):
            cell = int(np.abs(new / self.n_rows - before / total).argmax())
            value = cell_text(watched.column, watched.bins, cell)
            example = f"{value} in {self._against(before[cell], total, new[cell])}"
            index = decimal(psi(before, new))
            yield Alert("shifted", name, f"{quote(name)} has shifted (PSI {index}): it is {example}.")
        n_bins = len(watched.bins.rows)
        for cell in np.flatnonzero((new / self.n_rows < before / total)[:n_bins]).tolist():
            if self._has_moved(before[cell], total, new[cell], _NOTABLE_SHARE, _EMPTIED_RATIO, n_bins):
                shares = self._against(before[cell], total, new[cell])
                yield Alert(
                    "emptied", name, f"{quote(name)} is {cell_text(watched.column, watched.bins, cell)} in {shares}."
                )

    def _unprofiled_alerts(self, watched: Watched) -> Iterator[Alert]:
        name = watched.column.name
        n_blank = self.cells(watched)[_BLANK]
        if watched.column.had_blanks is False and self._has_moved(0, self._n_training, n_blank, _NOTABLE_BLANKS, 1):
            yield Alert("blank", name, f"{quote(name)} is blank in {self._against(0, 1, n_blank)}.")
        elif n_blank == self.n_rows >= 1 / _NOTABLE_SHARE:
            yield Alert("blank", name, f"{quote(name)} is blank in every row.")

    def _rule_alerts(self) -> Iterator[Alert]:
        if self._plan.rule_rows is None:
            return
        total = self._n_training
        for number, (before, after) in enumerate(zip(self._plan.rule_rows, self._rule_rows, strict=True), 1):
            if not after and self._has_moved(before, total, after, 0, 1):
                held = percent(before / total) if self._plan.n_training else amount(before)
                yield Alert(
                    "stopped", number, f"Rule {number} has stopped firing. It held {held} of the training rows."
                )
            elif self._has_moved(before, total, after, _NOTABLE_SHARE, _NOTABLE_RULE_RATIO):
                yield Alert("share", number, f"Rule {number} holds {self._against(before, total, after)}.")

    def _rate_alerts(self) -> Iterator[Alert]:
        if not (rates := self.rates()):
            return
        assert self._plan.rule_rows is not None
        is_amount = self._plan.model.task == "amount"
        style = amount if is_amount else percent
        for at, n_before in enumerate([*self._plan.rule_rows, self._n_training]):
            size, rate, expected = (float(figures[at]) for figures in rates.values())
            if not (size and n_before):
                continue
            if is_amount:
                spread = math.sqrt(self._counts[counting.SQUARES][at] / size)
                p_value = _amount_p_value(rate - expected, spread, size, n_before)
            else:
                p_value = _event_p_value(rate, expected, size, n_before, self._plan.model.task == "classes")
            if p_value < self._level:
                number = at + 1 if at < self._plan.n_rules else None
                where = f"Under rule {number}" if number else "Over all rows"
                found = f"{rate_name(self._plan)} is {style(rate)}, where {style(expected)} was expected"
                yield Alert("rate", number, f"{where}, the {found}.")


def rate_name(plan: Plan) -> str:
    if plan.model.task == "classes" and (event := plan.event) is not None:
        (target,) = plan.model.class_targets
        return f"rate of {quote(target.name)} = {label_text(target.classes[event])}"
    names = {"classes": "share predicted rightly", "survival": "rate of events"}
    return names.get(plan.model.task) or f"mean {quote(plan.model.target_columns[0])}"


def _amount_p_value(gap: float, spread: float, size: float, n_before: float) -> float:
    """It is 1 for a gap too small to matter."""
    if abs(gap) <= _NOTABLE_ERRORS * spread:
        return 1.0
    excess = abs(gap) / spread - _OPTIMISM / math.sqrt(n_before)
    return float(2 * ndtr(-excess / math.sqrt(1 / size + 1 / n_before)))


def _event_p_value(rate: float, expected: float, size: float, n_before: float, is_share: bool) -> float:
    """It is 1 for a gap too small to matter. A rate that is no share counts events, and is judged by its ratio."""
    rests = (1 - expected, 1 - rate) if is_share else (1.0, 1.0)
    low, high = sorted([rate * rests[0], expected * rests[1]])
    slip = _OPTIMISM * math.sqrt((expected * rests[0] + 1 / n_before) / n_before)
    if high < _NOTABLE_ODDS * low or abs(rate - expected) <= slip:
        return 1.0
    allowed = expected + math.copysign(slip, rate - expected)
    return (share_p_value if is_share else rate_p_value)(allowed * n_before, n_before, rate * size, size)
