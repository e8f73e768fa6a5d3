"""A scorecard: every line that matches adds its points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from antrules.model.combiners.base import Combiner, Decisions, Rules
from antrules.model.coverage import Coverage, Overlap
from antrules.model.listing import Entry, Listing
from antrules.model.matching import Matcher, group_rows
from antrules.model.outcomes.base import Outcome

_METHOD = "Add up every line that matches."
_NO_LINE = "No line matches"
_WIDEST_ALIGNED = 70  # a longer line would push all the points off a narrow screen


@dataclass(frozen=True)
class Total(Combiner):
    method = _METHOD
    has_default = False
    brackets = "that each line matches"

    @classmethod
    def methods(cls) -> Sequence[str]:
        return (_METHOD,)

    def decide(self, rules: Rules, outcome: Any, matcher: Matcher) -> Decisions:
        totals = np.repeat(np.array(outcome.start, np.float64)[:, None], matcher.n_rows, axis=1)
        for rule in rules:
            applies = rule.multiples(matcher)
            for total, points in zip(totals, rule.points, strict=True):
                if points:
                    total += points * applies
        return Decisions(None, outcome.judged(totals.T))

    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage:
        return Overlap(lambda: (rule.multiples(matcher) > 0 for rule in rules))

    def explanation(
        self, rules: Rules, outcome: Outcome[Any], matcher: Matcher, listing: Listing
    ) -> tuple[Decisions, dict[str, Any]]:
        decisions = self.decide(rules, outcome, matcher)
        covers = list(self.coverage(rules, matcher))
        groups, examples = group_rows(covers, matcher.n_rows)
        lines = [f"{number}. {entry.text}" for number, entry in enumerate(listing.entries, 1)]
        matching = np.array([rows[examples] for rows in covers]).reshape(len(rules), len(examples)).T
        texts = ["; ".join(lines[at] for at in row.nonzero()[0].tolist()) or _NO_LINE for row in matching]
        return decisions, outcome.explanation(decisions.says) | {"text": pd.Categorical(texts).take(groups)}

    def check(self, rules: Rules, outcome: Any) -> None:
        outcome.check_total(rules)

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """The points stand in a column, so that they are easy to add."""
        width = max((len(entry.conditions) for entry in entries if len(entry.conditions) <= _WIDEST_ALIGNED), default=0)
        points_width = max((len(entry.outcome) for entry in entries if " " not in entry.outcome), default=0)
        arranged = []
        for entry in entries:
            start = f"IF {entry.conditions:<{width}} THEN" if entry.conditions else "ALWAYS"
            arranged.append(replace(entry, default_word="ALWAYS", printed=f"{start} {entry.outcome:>{points_width}}"))
        return arranged
