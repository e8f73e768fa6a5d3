"""The report's first screen: how good the model is, in a few figures and plain sentences."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from antrules.data.encoding import category_text
from antrules.export.figures.formats import amount, percent, span
from antrules.study.results import Evaluation, Measure
from antrules.study.tasks import AMOUNT

if TYPE_CHECKING:
    from antrules.study.audit import Audit

_RISKIEST_SHARE = 0.2


def cards(audit: "Audit", rule_word: str) -> Iterator[tuple[str, str]]:
    for rows, results in audit.unseen.items():
        found = results.headline
        yield found.text(found.value), f"{found.name} on {rows.lower()} ({span(found.low, found.high, found.text)})"
    found = audit.held_out.headline
    yield found.text(found.baseline), f"{found.name} of the same answer for every row"
    if isinstance(audit.held_out, Evaluation) and not found.is_share:
        results = audit.held_out
        if results.accuracy_says_little and (decided := results.decisions):
            yield (
                percent(decided["recall"]),
                f"of held-out events caught; {percent(decided['flagged'])} of rows flagged",
            )
        else:
            commoner = percent(results.baseline)
            yield percent(results.accuracy), f"right on held-out rows; the commoner class is {commoner}"
    yield f"{audit.model.n_rules:,}", f"{rule_word}, with {audit.model.n_conditions:,} conditions"


def sentences(audit: "Audit") -> Iterator[str]:
    results = audit.held_out
    if math.isnan(results.headline.value):
        yield "The held-out rows are too few, or too alike, to measure the model."
    elif isinstance(results, Evaluation):
        yield from _classes(results, audit.model.target_columns[0])
    else:
        yield from _other_task(results, audit.model.target_columns[-1])
    if audit.outside is not None:
        found = audit.outside.results.headline
        rows = f"the {audit.outside.results.n_rows:,} rows of {audit.outside.name}"
        yield f"On {rows}, the {found.name} is {found.text(found.value)}."


def _classes(results: Evaluation, target: str) -> Iterator[str]:
    risk = results.risk
    if risk is None or results.event is None or math.isnan(results.auc):
        yield (
            f"On rows that it has not seen, the model is right {results.accuracy:.0%} of the time. "
            f"Always giving the commonest class is right {results.baseline:.0%} of the time."
        )
        worst = results.per_class().dropna(subset="recall").sort_values("recall").iloc[0]
        yield f"It does worst on {category_text(worst['class'])}, of which it finds {worst['recall']:.0%}."
        return
    caught = np.interp(_RISKIEST_SHARE, risk.curve["flagged"], risk.curve["recall"])
    event = category_text(results.classes[results.event])
    yield f"The event is that {target} is {event}, as in {risk.event_rate:.1%} of the held-out rows."
    yield (
        f"Of two unseen rows, one with the event and one without, the model gives the right one the higher risk "
        f"{results.auc:.0%} of the time; chance would give 50%."
    )
    yield f"The riskiest {_RISKIEST_SHARE:.0%} of the rows hold {caught:.0%} of the events."


def _other_task(results: Measure, target: str) -> Iterator[str]:
    found = results.headline
    if results.truth.task == AMOUNT:
        yield f"On unseen rows, the model explains {max(found.value, 0):.0%} of the variation in {target}."
        yield f"A prediction is off by {amount(results.mae)} on average."
    elif results.survival is not None:
        yield (
            f"Of two unseen rows, the model gives the higher score to the one whose event comes sooner "
            f"{found.value:.0%} of the time; chance would give 50%."
        )
        rates = results.survival.bands["rate"].to_numpy()
        if len(rates) > 1 and not np.isnan(rates[[0, -1]]).any():
            yield (
                f"By time {amount(results.survival.horizon)}, {rates[0]:.0%} of the riskiest band have had the event, "
                f"and {rates[-1]:.0%} of the safest."
            )
    else:
        yield (
            f"On rows that it has not seen, the model's {found.name} is {found.text(found.value)}. "
            f"Always giving the commonest answer has {found.text(found.baseline)}."
        )
