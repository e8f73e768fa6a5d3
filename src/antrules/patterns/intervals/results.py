"""Mined interval patterns, their measures and their times."""

from collections.abc import Collection
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antrules.errors import unknown_name
from antrules.patterns.intervals import notation
from antrules.patterns.intervals.chance import Chance
from antrules.patterns.intervals.database import IntervalDatabase
from antrules.patterns.intervals.density import TimeDensity
from antrules.patterns.intervals.notation import Steps
from antrules.patterns.intervals.search import Endpoints, earliest

_COLUMNS = [
    "pattern",
    "intervals",
    "support",
    "probability",
    "confidence",
    "all_confidence",
    "relations",
    "chance",
    "excess",
    "together",
]
_DIGITS = 4  # chance is estimated, so more would be noise


class _Surprise(NamedTuple):
    chance: float
    excess: float
    together: float


class IntervalPatterns:
    """What `mine_intervals` returns. Methods take a pattern's text, or its row number in `to_frame()`."""

    def __init__(
        self, data: IntervalDatabase, endpoints: Endpoints, supports: dict[Steps, int], listed: Collection[Steps]
    ) -> None:
        self.data = data
        self._endpoints = endpoints
        self._supports = supports
        self._listed = listed
        self._labels = [notation.quoted(label) for label in data.labels]

    def __len__(self) -> int:
        return len(self._listed)

    def __repr__(self) -> str:
        return f"<{len(self):,} interval patterns in {len(self.data):,} sequences>"

    def to_frame(self) -> pd.DataFrame:
        """Pairs, then larger patterns, then single intervals; each size by `excess` + `together`."""
        labels = self.data.intervals.groupby("label")["sequence"].nunique().to_dict()
        return pd.DataFrame([self._row(steps, labels) for steps in self._steps], columns=_COLUMNS)

    def endpoint_times(self, pattern: str | int) -> dict[str, Any]:
        """For each endpoint, such as `kettle+`, its time in each supporting sequence's earliest occurrence."""
        return self._locate(pattern)[1]

    def density(self, pattern: str | int, endpoint: str) -> TimeDensity:
        if endpoint not in (times := self.endpoint_times(pattern)):
            raise unknown_name("endpoint", endpoint, times)
        return TimeDensity(times[endpoint], self.data.period)

    def occurrences(self, pattern: str | int) -> pd.DataFrame:
        """The earliest occurrence in each supporting sequence, as `sequence`, `label`, `start` and `end`."""
        holders, times = self._locate(pattern)
        sequences = [self.data.names[at] for at in holders]
        parts = [
            pd.DataFrame({"sequence": sequences, "label": name, "start": times[f"{name}+"], "end": times[f"{name}-"]})
            for name in dict.fromkeys(endpoint[:-1] for endpoint in times)
        ]
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    @cached_property
    def _surprises(self) -> dict[Steps, _Surprise]:
        if not self._listed:
            return {}
        model = Chance(self.data, self._endpoints)
        togetherness = model.togetherness()
        surprises = {}
        for steps, chance in model.probabilities(self._listed).items():
            pairs = list(combinations(notation.spans(steps), 2))
            shared = sum(togetherness[one.label, other.label] for one, other in pairs if other.start < one.end)
            excess = self._supports[steps] / len(self.data) - chance
            measures = (chance, excess, shared / max(len(pairs), 1))
            surprises[steps] = _Surprise(*(round(measure, _DIGITS) for measure in measures))
        return surprises

    @cached_property
    def _steps(self) -> list[Steps]:
        """Sizes rank apart, since any interval added to a true pair makes it rarer by chance, but says nothing new."""

        def rank(steps: Steps) -> tuple[Any, ...]:
            is_single = len(steps) == 2
            surprise = self._surprises[steps]
            return is_single, len(steps), -surprise.excess - surprise.together, -self._supports[steps], steps

        return sorted(self._listed, key=rank)

    @cached_property
    def _by_text(self) -> dict[str, Steps]:
        return {notation.pattern_text(steps, self._labels): steps for steps in self._listed}

    def _locate(self, pattern: str | int) -> tuple[Any, dict[str, Any]]:
        if isinstance(pattern, str) and pattern not in self._by_text:
            raise unknown_name("pattern", pattern, self._by_text)
        steps = self._by_text[pattern] if isinstance(pattern, str) else self._steps[pattern]
        matches = np.empty((len(self.data), len(steps)), np.int64)
        dead_ends = np.zeros((len(steps), len(self._endpoints.steps)), np.int64)
        earliest(self._endpoints, np.array(steps), dead_ends, matches)
        holders = np.flatnonzero(matches[:, 0] >= 0)
        times = self._endpoints.times[matches[holders]]
        spans = notation.spans(steps)
        named = {}
        for span, name in zip(spans, notation.span_names(spans, self._labels), strict=True):
            named[f"{name}+"] = times[:, span.opens]
            named[f"{name}-"] = times[:, span.closes]
        return holders, named

    def _row(self, steps: Steps, label_supports: dict[Any, Any]) -> tuple[Any, ...]:
        spans = notation.spans(steps)
        support = self._supports[steps]
        return (
            notation.pattern_text(steps, self._labels),
            len(spans),
            support,
            support / len(self.data),
            support / self._supports[notation.without(steps, spans[-1])] if len(spans) > 1 else np.nan,
            support / max(label_supports[span.label] for span in spans),
            "; ".join(notation.relations(spans, notation.span_names(spans, self._labels))),
            *self._surprises[steps],
        )
