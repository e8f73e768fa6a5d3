"""Scorecards: rules that add points, for classes, for an amount, and for the time until an event."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from antrules.data.dataset import Dataset, label_series
from antrules.data.frames import Frame
from antrules.data.metrics import concordant_pairs
from antrules.data.targets import make_inputs, numbers_of, survival_columns, times_and_events
from antrules.errors import InputError
from antrules.kernels.arrays import Floats
from antrules.learners.base import warn_of_column_vector, with_groups, without_identifiers
from antrules.learners.priced.base import Builder, PricedLearner
from antrules.learners.priced.deciding import DecidingLearner
from antrules.learners.priced.problem import Problem
from antrules.model.rule_model import RuleModel
from antrules.parameters import require_number
from antrules.search.engine.scores.class_tasks import ClassesTask, RiskTask
from antrules.search.engine.scores.number_tasks import AmountTask, SurvivalTask
from antrules.search.engine.scores.search import CardMethod, CardSearch
from antrules.search.engine.scores.tasks import CardTask
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.shared.crew import Crew


class _ScoreLearner(PricedLearner):
    _method = CardMethod()

    def __init__(
        self,
        complexity: float = 1.0,
        *,
        max_size: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_cases: int = 1,
        negation: bool = True,
        monotone: Mapping[str, int] | None = None,
        protected: Sequence[str] | None = None,
        effort: float = 1.0,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.complexity = complexity
        self.max_size = max_size
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.min_cases = min_cases
        self.negation = negation
        self.monotone = monotone
        self.protected = protected
        self.effort = effort
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def _cards(self, task: CardTask, dataset: Dataset, seed: int, crew: Crew, histories: list[Floats]) -> Builder:
        limits = self._limits(dataset)
        method = replace(self._method, effort=self._method.effort * self.effort)
        search = CardSearch(task, limits, method, seed, crew, histories)
        return lambda complexity: search.run(complexity).with_schema(dataset.schema)


class AntScoreClassifier(DecidingLearner, _ScoreLearner):
    """Learn a scorecard: a dozen lines worth small whole points, and a table from the score to a probability.

    It suits tables on which many weak signals add up, such as credit, churn and clinical risk.

    Args:
        complexity: Higher gives more lines, and usually a little more accuracy. `front` shows the trade.
        max_size: The most conditions in all. By default 12, or with several classes 3 and 3 more for each.
        max_rules: The most lines.
        max_conditions: The most conditions on one line. There are never more than three.
        min_cases: The fewest training rows that a line may match.
        negation: Whether `!=` is allowed.
        monotone: For two classes: {column: 1} if higher values may only raise the probability of
            `positive_class`, or -1 if they may only lower it.
        protected: Columns that no line may test.
        positive_class: For two classes: the one that points count towards. By default it is the rarer.
        cutoff: Predict that class from this probability upwards.
        costs: {class: the cost of missing it}, {true class: {answer: cost}}, or a square table.
        min_recall: Find at least this share of the events.
        min_precision: At least this share of the flagged rows must be events.
        max_flagged: Flag at most this share of the rows.
        class_weight: None, "balanced", or a weight for each class. It moves the decision, and not the probabilities.
        effort: Multiplies the number of rounds.
        max_time: Seconds after which the best card so far is returned.
        n_jobs: Threads; -1 is every core. The card does not depend on it.
        progress: Show progress on a terminal once a fit has taken a second.
        random_state: The seed.

    Attributes:
        model_: The scorecard. Print it, save it or export it.
        history_: The gain in each round.
    """

    def __init__(
        self,
        complexity: float = 1.0,
        *,
        max_size: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_cases: int = 1,
        negation: bool = True,
        monotone: Mapping[str, int] | None = None,
        protected: Sequence[str] | None = None,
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
        super().__init__(
            complexity,
            max_size=max_size,
            max_rules=max_rules,
            max_conditions=max_conditions,
            min_cases=min_cases,
            negation=negation,
            monotone=monotone,
            protected=protected,
            effort=effort,
            max_time=max_time,
            n_jobs=n_jobs,
            progress=progress,
            random_state=random_state,
        )
        self.positive_class = positive_class
        self.cutoff = cutoff
        self.costs = costs
        self.min_recall = min_recall
        self.min_precision = min_precision
        self.max_flagged = max_flagged
        self.class_weight = class_weight

    def _class_builder(
        self, dataset: Dataset, event: int | None, seed: int, crew: Crew, histories: list[Floats]
    ) -> Builder:
        searched = self._searched(dataset)
        costs = self._costs(dataset, event)
        weights = resolve_class_weights(dataset, self.class_weight)
        if costs is None and weights is not None:
            costs = np.array(weights)[:, None] * (1 - np.eye(dataset.n_classes))
        task = ClassesTask(searched) if event is None else RiskTask(searched, event, self._need())
        build: Any = self._cards(task, dataset, seed, crew, histories)
        return build if costs is None else lambda complexity: build(complexity).with_costs(costs)


class AntScoreRegressor(RegressorMixin, _ScoreLearner):
    """Learn a scorecard for an amount. A line adds a step, or so much for each unit of a column within a range.

    The parameters are `AntScoreClassifier`'s. `max_size` is 20 by default, and a slope counts as one condition.
    """

    task = "amount"

    def _problem(self, frame: Frame, y: Any, sample_weight: Any, groups: Any) -> Problem:
        inputs, (series,) = make_inputs(frame, [label_series(y)], sample_weight)
        warn_of_column_vector(y)
        amounts = numbers_of(inputs.target.name, series)
        if np.abs(amounts).max() >= 1e140:
            raise InputError(f"{inputs.target.name!r} has amounts of 1e140 or more; use a larger unit")
        inputs = with_groups(inputs, frame, groups, sample_weight)
        return Problem(without_identifiers(inputs, frame, np.unique(amounts, return_inverse=True)[1]), amounts)

    def _builder(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> Builder:
        task = AmountTask(self._searched(problem.dataset), problem.answers)
        return self._cards(task, problem.dataset, seed, crew, histories)


class AntScoreSurvival(_ScoreLearner):
    """Learn a scorecard for the time until an event, with a table from the score to the survival at chosen times.

    `y` has two columns: the time, and then 1 if the event came at that time or 0 if it had not come yet. `predict`
    gives the score: higher is sooner. The other parameters are `AntScoreClassifier`'s.

    Args:
        times: The times in the table. By default, round ones by which a quarter, a half and three quarters of the
            events had come.
    """

    task = "survival"

    def __init__(
        self,
        complexity: float = 1.0,
        *,
        times: Sequence[float] | None = None,
        max_size: int | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_cases: int = 1,
        negation: bool = True,
        monotone: Mapping[str, int] | None = None,
        protected: Sequence[str] | None = None,
        effort: float = 1.0,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            complexity,
            max_size=max_size,
            max_rules=max_rules,
            max_conditions=max_conditions,
            min_cases=min_cases,
            negation=negation,
            monotone=monotone,
            protected=protected,
            effort=effort,
            max_time=max_time,
            n_jobs=n_jobs,
            progress=progress,
            random_state=random_state,
        )
        self.times = times

    def predict_survival(self, X: Any) -> pd.DataFrame:
        """Each row's chance of no event by each of the times, which name the columns."""
        frame = self._checked(X)
        return self.model_.predict_survival(frame)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        times, events = times_and_events(survival_columns(y)).T
        return concordant_pairs(times, events == 1, self.predict(X), np.ones(len(times))).share

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _problem(self, frame: Frame, y: Any, sample_weight: Any, groups: Any) -> Problem:
        inputs, columns = make_inputs(frame, survival_columns(y), sample_weight)
        answers = times_and_events(columns)
        if not answers[:, 1].any():
            raise InputError(f"{columns[1].name!r} is 0 in every row, so there is no event to learn from")
        self._names = [str(column.name) for column in columns]
        inputs = with_groups(inputs, frame, groups, sample_weight)
        return Problem(without_identifiers(inputs, frame, answers[:, 1].astype(np.intp)), answers)

    def _builder(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> Builder:
        task = SurvivalTask(self._searched(problem.dataset), problem.answers, self._names, self._times(problem))
        return self._cards(task, problem.dataset, seed, crew, histories)

    def _times(self, problem: Problem) -> list[float] | None:
        if self.times is None:
            return None
        times = np.atleast_1d(np.asarray(self.times, object)).tolist()
        for time in times:
            require_number("each of times", time, 1e-300)
        return sorted(set(map(float, times)))

    def _learnt(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> RuleModel:
        last = problem.answers[:, 0].max()
        if max(self._times(problem) or [0.0]) > last:
            warnings.warn(f"No row was followed beyond {last:g}, so later times show the survival then", stacklevel=3)
        return super()._learnt(problem, seed, crew, histories)
