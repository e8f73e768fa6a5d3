"""The default learner."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.base import clone

from antrules.data.dataset import Dataset, row_values
from antrules.data.frames import as_frame
from antrules.data.schema import Kind
from antrules.data.times import column_times, find_order, time_numbers
from antrules.errors import InputError, listing, unknown_name
from antrules.learners.base import ClassLearner
from antrules.model.base import Classifier
from antrules.model.rule_model import RuleClassifier
from antrules.parameters import require_number, require_whole
from antrules.search.engine.front import COMPLEXITIES, size_front
from antrules.search.engine.limits import Limits
from antrules.search.engine.lists.search import ListSearch, Method
from antrules.search.engine.objectives.accuracy import Accuracy
from antrules.search.engine.objectives.ranking import Ranking
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.shared.crew import Crew
from antrules.search.shared.history import history_frame

_AIMS = ("accuracy", "ranking")
_NO_LIMIT = 2000


class AntRulesClassifier(ClassLearner):
    """Learn a short, accurate rule list with an ant colony that improves the whole list at once.

    Nothing needs tuning: every condition must earn a price that follows the noise in the data.

    Args:
        complexity: Higher gives longer lists, and usually a little more accuracy. `front` shows the trade.
        aim: "accuracy", or "ranking" to separate risk groups even where one class is always the likelier.
        max_rules: The most rules, the default included.
        max_conditions: The most conditions in one rule. An interval is two, and each listed category is one.
        min_cases: The fewest training rows that a rule other than the default may decide.
        monotone: For two classes: {column: 1} if higher values may only raise the probability of
            `positive_class`, or -1 if they may only lower it.
        positive_class: The class whose probability `monotone` is about. Not needed for 0/1 or Boolean labels.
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

    model_: RuleClassifier

    _method = Method()

    def __init__(
        self,
        complexity: float = 1.0,
        *,
        aim: str = "accuracy",
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_cases: int = 1,
        monotone: Mapping[str, int] | None = None,
        positive_class: Any = None,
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
        self.min_cases = min_cases
        self.monotone = monotone
        self.positive_class = positive_class
        self.class_weight = class_weight
        self.effort = effort
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from an array or a pandas or polars frame, as it is.

        Only the ratios of the weights matter, and rows that weigh 0 have no influence. `groups` names, for each
        row, the patient or customer that it belongs to, so that several rows count as one piece of evidence.
        """
        return self._fit(X, y, sample_weight, groups)

    def front(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        complexities: Sequence[float] = COMPLEXITIES,
        *,
        order: Any = None,
    ) -> pd.DataFrame:
        """Lists from very short to long, to choose from. The estimator itself is left as it is.

        Each row has the `complexity`, `n_rules`, `n_conditions`, the cross-validated `accuracy`,
        the `model` learnt from all the rows, and `on_front`: whether it beats every shorter list.
        With `order`, each row's time, the accuracy is that on later rows.
        """
        for complexity in complexities:
            require_number("complexity", complexity, 1e-6)
        frame = as_frame(X)
        seed = self._seed()
        dataset = self._dataset(frame, y, sample_weight, groups)
        if order is None:
            name = find_order(dataset)
            times = None if name is None else column_times(dataset, name)
        else:
            times = time_numbers(row_values("order", order, frame.n_rows, sample_weight))
        class_weights = resolve_class_weights(dataset, self.class_weight)
        with self._crew() as crew:
            front = size_front(
                dataset, lambda part: self._search(part, class_weights, seed, crew), complexities, seed, times
            )
        learners = [clone(self).set_params(complexity=complexity) for complexity in front["complexity"]]
        for learner, model in zip(learners, front["model"], strict=True):
            learner._adopt(model, dataset, frame, seed)
        return front.assign(model=[learner.model_ for learner in learners])

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        require_number("complexity", self.complexity, 1e-6)
        with self._crew() as crew:
            search = self._search(dataset, resolve_class_weights(dataset, self.class_weight), seed, crew)
            model = search.run(self.complexity)
        self.history_ = history_frame(search.histories)
        return model

    def _search(self, dataset: Dataset, class_weights: tuple[float, ...] | None, seed: int, crew: Crew) -> ListSearch:
        if self.aim not in _AIMS:
            raise unknown_name("aim", self.aim, _AIMS)
        if (self.aim == "ranking" or self.monotone) and dataset.n_classes != 2:
            raise InputError(f"aim='ranking' and monotone are for two classes, but there are {dataset.n_classes}")
        require_number("effort", self.effort, 0, 1e6)
        sizes = {"max_rules": self.max_rules, "max_conditions": self.max_conditions, "min_cases": self.min_cases}
        for name, size in sizes.items():
            if size is not None or name == "min_cases":
                require_whole(name, size, 1)
        max_rules, max_conditions, min_cases = (int(size or _NO_LIMIT) for size in sizes.values())
        limits = Limits(max_rules, max_conditions, min_cases, directions=self._directions(dataset))
        method = replace(self._method, effort=self._method.effort * self.effort)
        event = self._risky_class(dataset) if self.monotone or self.aim == "ranking" else None
        objective = (Ranking if self.aim == "ranking" else Accuracy)(dataset, class_weights, event)
        return ListSearch(objective, limits, method, seed, crew)

    def _directions(self, dataset: Dataset) -> dict[str, int]:
        if not isinstance(self.monotone, Mapping | None):
            raise InputError(f"monotone must map column names to 1 or -1, not {self.monotone!r}")
        for name, direction in (self.monotone or {}).items():
            if direction not in (-1, 0, 1):
                raise InputError(f"monotone: the direction of {name!r} must be 1 or -1, not {direction!r}")
            if dataset.schema[name].kind is Kind.CATEGORY:
                raise InputError(f"monotone: {name!r} has no order; make it an ordered category, or a number")
        return {name: int(direction) for name, direction in (self.monotone or {}).items() if direction}

    def _risky_class(self, dataset: Dataset) -> int:
        classes = dataset.target.classes
        if self.positive_class is None:
            if self.monotone and classes not in ((0, 1), (-1, 1)):
                raise InputError(f"monotone needs positive_class: is it about the risk of {listing(classes)}?")
            return 1
        matches = [at for at, label in enumerate(classes) if self.positive_class in (label, str(label))]
        if not matches:
            raise unknown_name("positive_class", self.positive_class, map(str, classes))
        return matches[0]
