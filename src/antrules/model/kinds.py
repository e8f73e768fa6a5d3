"""The kinds of rule model. Each is a row here: an outcome, a way to combine rules, and the words that head its text."""

import re
from typing import Any, NamedTuple

from antrules.errors import InputError
from antrules.model.combiners.base import Combiner
from antrules.model.combiners.first_match import FirstForEachLabel, FirstMatch
from antrules.model.combiners.sets import Unordered
from antrules.model.combiners.total import Total
from antrules.model.combiners.vote import RuleVote, Vote
from antrules.model.outcomes.base import Outcome
from antrules.model.outcomes.classes import Classes
from antrules.model.outcomes.hierarchy import Frequencies
from antrules.model.outcomes.labels import Labels
from antrules.model.outcomes.numbers import Numbers
from antrules.model.outcomes.points.amount import Amount
from antrules.model.outcomes.points.risk import Risk
from antrules.model.outcomes.points.several_classes import ClassScores
from antrules.model.outcomes.points.survival import Survival
from antrules.model.predicates.syntax import Predicates
from antrules.model.syntax import Syntax
from antrules.model.text.phrases import quote


class RuleKind(NamedTuple):
    name: str  # the tag in a model file
    subject: str  # how the heading starts; {} stands for the target
    outcome: type[Outcome[Any]]
    combiner: type[Combiner]
    syntax: type[Syntax] = Syntax

    def heading(self, outcome: Outcome[Any], combiner: Combiner) -> str:
        return f"{self.subject.format(quote(outcome.target_columns[0]))}. {combiner.method}"

    @property
    def title(self) -> str:
        """A pattern for the heading. Its first group is the target, if the heading names one."""
        subject = "(.*)".join(map(re.escape, self.subject.split("{}")))
        return rf"{subject}\. (?P<method>{'|'.join(map(re.escape, self.combiner.methods()))})"


# Where two rows share a name or a heading, the first that recognises a file or a text takes it.
RULE_KINDS = (
    RuleKind("predicate-rules", "Rules for {}", Classes, RuleVote, Predicates),
    RuleKind("predicate-rules", "Rules for {}", Classes, FirstMatch, Predicates),
    RuleKind("rule-list", "Rules for {}", Classes, FirstMatch),
    RuleKind("rule-set", "Unordered rules for {}", Classes, Unordered),
    RuleKind("vote", "A vote for {}", Classes, Vote),
    RuleKind("regression-list", "Regression rules for {}", Numbers, FirstMatch),
    RuleKind("multi-label-list", "Rules for several labels", Labels, FirstForEachLabel),
    RuleKind("hierarchical-list", "Hierarchical rules for {}", Frequencies, FirstMatch),
    RuleKind("scorecard", "Scorecard for {}", Risk, Total),
    RuleKind("class-scorecard", "Scores for each class of {}", ClassScores, Total),
    RuleKind("regression-scorecard", "Regression scorecard for {}", Amount, Total),
    RuleKind("survival-scorecard", "Survival scorecard for {}", Survival, Total),
)


def kind_of(outcome: Outcome[Any], combiner: Combiner, syntax: Syntax) -> RuleKind:
    parts = (type(outcome), type(combiner), type(syntax))
    for kind in RULE_KINDS:
        if (kind.outcome, kind.combiner, kind.syntax) == parts:
            return kind
    raise InputError(f"no kind of model joins {', '.join(part.__name__ for part in parts)}")
