"""The default learner."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from antrules.data.dataset import Dataset
from antrules.errors import InputError, listing, unknown_name
from antrules.kernels.arrays import Floats
from antrules.learners.priced.base import Builder
from antrules.learners.priced.deciding import DecidingLearner
from antrules.learners.priced.fixed_rules import read_fixed_rules, undecided_rows
from antrules.model.building import rule_list
from antrules.model.origin import AIM
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.parameters import require_flag
from antrules.search.engine.limits import Limits
from antrules.search.engine.lists.search import ListSearch, Method
from antrules.search.engine.objectives.accuracy import Accuracy
from antrules.search.engine.objectives.automatic import Automatic
from antrules.search.engine.objectives.base import Objective
from antrules.search.engine.objectives.cost import ExpectedCost
from antrules.search.engine.objectives.ranking import Ranking
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.shared.crew import Crew

AIMS = ("auto", "accuracy", "ranking")


class AntRulesClassifier(DecidingLearner):
    """Learn a short, accurate rule list with an ant colony that improves the whole list at once.

    Nothing needs tuning: every condition must earn a price that follows the noise in the data.

    Args:
        complexity: Higher gives longer lists, and usually a little more accuracy. `front` shows the trade.
        aim: "accuracy"; "ranking", to separate risk groups even where one class is always the likelier; or "auto",
            which ranks where the event is rare or the signal weak.
        max_rules: The most rules, the default included.
        max_conditions: The most conditions in one rule. An interval is two, and each listed category is one.
        max_size: The most conditions in all.
        min_cases: The fewest training rows that a rule other than the default may decide.
        negation: Whether `!=` and `not in` are allowed.
        intervals: Whether one rule may bound a column on both sides.
        monotone: For two classes: {column: 1} if higher values may only raise the probability of
            `positive_class`, or -1 if they may only lower it.
        protected: Columns that no rule may test.
        fixed_rules: Rules as text, one a line. They stay as written and first, and the rest is learnt around them.
        positive_class: For two classes: the event. By default it is the rarer class.
        cutoff: Predict the event from this probability upwards.
        costs: {class: the cost of missing it}, {true class: {answer: cost}}, or a square table.
        min_recall: Find at least this share of the events.
        min_precision: At least this share of the flagged rows must be events.
        max_flagged: Flag at most this share of the rows.
        class_weight: None, "balanced", or a weight for each class.
        effort: Multiplies the number of rounds.
        max_time: Seconds after which the best list so far is returned. Compiling does not count.
        n_jobs: Threads; -1 is every core. The rules do not depend on it.
        progress: Show progress on a terminal once a fit has taken a second.
        random_state: The seed.

    Attributes:
        model_: The rules. Print them, save them or export them.
        history_: The best score in each round.
    """

    _method = Method()

    def __init__(
        self,
        complexity: float = 1.0,
        *,
        aim: str = "auto",
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_size: int | None = None,
        min_cases: int = 1,
        negation: bool = True,
        intervals: bool = True,
        monotone: Mapping[str, int] | None = None,
        protected: Sequence[str] | None = None,
        fixed_rules: str | None = None,
        positive_class: Any = None,
        cutoff: float | None = None,
        costs: Any = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        max_flagged: float | None = None,
        class_weight: Any = None,
        effort: float = 1.0,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.complexity = complexity
        self.aim = aim
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_size = max_size
        self.min_cases = min_cases
        self.negation = negation
        self.intervals = intervals
        self.monotone = monotone
        self.protected = protected
        self.fixed_rules = fixed_rules
        self.positive_class = positive_class
        self.cutoff = cutoff
        self.costs = costs
        self.min_recall = min_recall
        self.min_precision = min_precision
        self.max_flagged = max_flagged
        self.class_weight = class_weight
        self.effort = effort
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def _class_builder(
        self, dataset: Dataset, event: int | None, seed: int, crew: Crew, histories: list[Floats]
    ) -> Builder:
        fixed: list[Rule] = []
        if self.fixed_rules is not None:
            fixed, dataset = read_fixed_rules(self.fixed_rules, dataset)
        searched = self._searched(undecided_rows(dataset, fixed) if fixed else dataset)
        costs = self._costs(dataset, event)
        objective = self._objective(searched, resolve_class_weights(dataset, self.class_weight), event, costs)
        method = replace(self._method, effort=self._method.effort * self.effort)
        search = ListSearch(objective, self._limits_beside(fixed, dataset), method, seed, crew, histories)

        def build(complexity: float) -> RuleModel:
            model: Any = search.run(complexity).with_schema(dataset.schema)
            if fixed:
                model = rule_list(dataset, [*fixed, *model.rules], model.outcome)
            model = model if costs is None else model.with_costs(costs)
            return replace(model, origin={AIM: "ranking" if objective.score == Ranking.score else "accuracy"})

        return build

    def _objective(
        self, dataset: Dataset, class_weights: tuple[float, ...] | None, event: int | None, costs: Floats | None
    ) -> Objective:
        if self.aim not in AIMS:
            raise unknown_name("aim", self.aim, AIMS)
        if self.aim == "ranking" and event is None:
            raise InputError(f"aim='ranking' is for two classes, but there are {dataset.n_classes}")
        exact = Accuracy(dataset, class_weights, event)
        if costs is not None:
            exact = ExpectedCost(dataset, class_weights, event, costs=costs)
        if self.aim == "accuracy" or event is None:
            return exact
        ranking = Ranking(dataset, class_weights, event, need=self._need())
        if self.aim == "ranking":
            return replace(ranking, is_asked=True)
        wants_risks = costs is not None or self._need() is not None
        return Automatic(exact, ranking, wants_risks)

    def _limits_beside(self, fixed: Sequence[Rule], dataset: Dataset) -> Limits:
        """What the limits leave for the rules that are learnt."""
        require_flag("intervals", self.intervals)
        limits = replace(self._limits(dataset), intervals=bool(self.intervals))
        if tested := {test.column for rule in fixed for test in rule.conditions} & set(self._protected_names()):
            raise InputError(f"fixed_rules test {listing(sorted(tested))}, which is protected")
        size = sum(rule.size for rule in fixed)
        if len(fixed) >= limits.max_rules or size > limits.max_size:
            raise InputError("fixed_rules alone go beyond max_rules or max_size")
        return replace(limits, max_rules=limits.max_rules - len(fixed), max_size=limits.max_size - size)
