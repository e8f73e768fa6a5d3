"""An ordered list: the first rule that matches a row decides it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.model.combiners.base import Combiner, Decisions, Rules
from antrules.model.coverage import Coverage, Overlap, Partition
from antrules.model.listing import Listing
from antrules.model.matching import Matcher, group_rows
from antrules.model.outcomes.base import Outcome, Says

FIRST_MATCH = "The first rule that matches decides."
_FOR_EACH_LABEL = "For each label, the first matching rule that names it decides."


@dataclass(frozen=True)
class FirstMatch(Combiner):
    method = FIRST_MATCH

    @classmethod
    def methods(cls) -> Sequence[str]:
        return (FIRST_MATCH,)

    def decide(self, rules: Rules, outcome: Outcome[Any], matcher: Matcher) -> Decisions:
        return Decisions(self.coverage(rules, matcher).deciding, outcome.says(rules), np.arange(len(rules)))

    def coverage(self, rules: Rules, matcher: Matcher) -> Partition:
        return Partition(matcher.first_match([rule.conditions for rule in rules]), len(rules))


@dataclass(frozen=True)
class FirstForEachLabel(Combiner):
    """A list for several labels at once, in which a rule may name only some of them."""

    method = _FOR_EACH_LABEL
    brackets = "for which each rule decides each label"

    @classmethod
    def methods(cls) -> Sequence[str]:
        return (_FOR_EACH_LABEL,)

    def decide(self, rules: Rules, outcome: Outcome[Any], matcher: Matcher) -> Decisions:
        by_label = list(_deciding_rules(rules, matcher))
        groups, examples = group_rows(by_label, matcher.n_rows)
        deciding = np.column_stack([positions[examples] for positions in by_label])
        amounts, choices = outcome.says(rules)
        assert choices is not None
        cells = (deciding, np.arange(len(by_label)))
        return Decisions(groups, Says(amounts[cells], choices[cells]), consulted=deciding)

    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage:
        """The rows of each verdict of each rule."""
        by_label = list(_deciding_rules(rules, matcher))
        return Overlap(lambda: (by_label[each.label] == at for at, rule in enumerate(rules) for each in rule.verdicts))

    def explanation(
        self, rules: Rules, outcome: Outcome[Any], matcher: Matcher, listing: Listing
    ) -> tuple[Decisions, dict[str, Any]]:
        decisions = self.decide(rules, outcome, matcher)
        assert decisions.consulted is not None
        predictions = outcome.explanation(decisions.says)
        consulted = [sorted(set(row)) for row in decisions.consulted.tolist()]
        columns = {
            "prediction": predictions["prediction"],
            "rule": [" ".join(str(position + 1) for position in row) for row in consulted],
            "text": listing.joint_texts(consulted),
        }
        for label, name in enumerate(outcome.target_columns):
            columns[f"prediction_{name}"] = predictions[f"prediction_{name}"]
            columns[f"rule_{name}"] = decisions.consulted[:, label] + 1
        return decisions, columns


def rules_naming(rules: Rules) -> list[list[int]]:
    """For each label, the positions of the rules that name it."""
    naming: list[list[int]] = [[] for _ in rules[-1].verdicts]
    for position, rule in enumerate(rules):
        for verdict in rule.verdicts:
            naming[verdict.label].append(position)
    return naming


def _deciding_rules(rules: Rules, matcher: Matcher) -> Iterator[NDArray[np.intp]]:
    for positions in rules_naming(rules):
        yield np.take(positions, matcher.first_match([rules[at].conditions for at in positions]))
