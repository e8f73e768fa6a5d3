"""What lists and scorecards share as estimators: their limits, their protected columns, and the front of sizes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.base import clone

from antrules.data.dataset import Dataset, row_values
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Kind
from antrules.data.times import column_times, find_order, time_numbers
from antrules.errors import InputError, unknown_name
from antrules.kernels.arrays import Floats
from antrules.learners.base import Learner
from antrules.learners.priced.problem import LOSSES, SCORES, HeldOut, Problem, mean_score
from antrules.model.rule_model import RuleModel
from antrules.parameters import require_flag, require_number, require_whole
from antrules.search.engine.limits import MOST_RULES, NO_LIMIT, Limits
from antrules.search.shared.crew import Crew
from antrules.search.shared.history import history_frame

COMPLEXITIES = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1.0, 3.0, 8.0)

Builder = Callable[[float], RuleModel]
"""Gives the model of one set of rows at any complexity."""


class PricedLearner(Learner):
    """Subclasses supply `_problem` and `_builder`."""

    model_: RuleModel

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from an array or a pandas or polars frame, as it is.

        A row of weight 3 counts as three rows, and one of weight 0 has no influence. `groups` names, for each
        row, the patient or customer that it belongs to, so that several rows count as one piece of evidence.
        """
        require_number("complexity", self.complexity, 1e-6)
        frame = as_frame(X)
        seed = self._seed()
        problem = self._problem(frame, y, sample_weight, groups)
        histories: list[Floats] = []
        with self._crew() as crew:
            model = self._learnt(problem, seed, crew, histories)
        self.history_ = history_frame(histories[:1])
        self._adopt(model, problem.dataset, frame, seed)
        self._warn_if_no_rule()
        return self

    def explain(self, X: Any, reasons: int = 0) -> pd.DataFrame:
        """For each row: the prediction, the deciding rule or the score, and so many `reasons` that count against it."""
        frame = self._checked(X)
        return self.model_.explain(frame, reasons)

    def front(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        complexities: Sequence[float] = COMPLEXITIES,
        *,
        order: Any = None,
        score: str | None = None,
    ) -> pd.DataFrame:
        """Models from very short to long, to choose from. The estimator itself is left as it is.

        Each row has the `complexity`, `n_rules`, `n_conditions`, the cross-validated scores, the `model` learnt from
        all the rows, and `on_front`: whether it beats every shorter model.

        Args:
            order: Each row's time. The scores are then those on later rows.
            score: What `on_front` goes by: "accuracy", "auc" or "log_loss"; "r2" for amounts; "concordance" for times.
        """
        names = SCORES[self.task]
        if score not in (None, *names):
            raise unknown_name("score", score, names)
        for complexity in complexities:
            require_number("complexity", complexity, 1e-6)
        frame = as_frame(X)
        seed = self._seed()
        problem = self._problem(frame, y, sample_weight, groups)
        results: list[list[HeldOut]] = [[] for _ in complexities]
        with self._crew() as crew:
            models = list(map(self._builder(problem, seed, crew, []), complexities))
            for fold in problem.folds(seed, _times(problem, frame, order, sample_weight)):
                build = self._builder(problem.part(fold.training), seed, crew, [])
                test = problem.part(fold.test)
                for own, complexity in zip(results, complexities, strict=True):
                    own.append(HeldOut.of(build(complexity), test))
        learners = [clone(self).set_params(complexity=complexity) for complexity in complexities]
        for learner, model in zip(learners, models, strict=True):
            learner._adopt(model, problem.dataset, frame, seed)
        scores = {name: [mean_score(own, name) for own in results] for name in names}
        return _front(complexities, [learner.model_ for learner in learners], scores, score or names[0])

    def _problem(self, frame: Frame, y: Any, sample_weight: Any, groups: Any) -> Problem:
        raise NotImplementedError

    def _builder(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> Builder:
        """Each model that it builds adds its search's history to `histories`."""
        raise NotImplementedError

    def _learnt(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> RuleModel:
        return self._builder(problem, seed, crew, histories)(self.complexity)

    def _limits(self, dataset: Dataset) -> Limits:
        require_number("effort", self.effort, 0, 1e6)
        require_whole("min_cases", self.min_cases, 1)
        require_flag("negation", self.negation)
        for name in ("max_rules", "max_conditions", "max_size"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), 1)
        return Limits(
            max_rules=int(self.max_rules or MOST_RULES),
            max_conditions=int(self.max_conditions or NO_LIMIT),
            min_cases=int(self.min_cases),
            max_size=min(int(self.max_size or NO_LIMIT), NO_LIMIT),
            directions=self._directions(dataset),
            negation=bool(self.negation),
        )

    def _searched(self, dataset: Dataset) -> Dataset:
        """The data set without its protected columns."""
        hidden = {dataset.schema[name].name for name in self._protected_names()}
        columns = tuple(column for column in dataset.schema.columns if column.name not in hidden)
        return replace(dataset, schema=replace(dataset.schema, columns=columns)) if hidden else dataset

    def _protected_names(self) -> Sequence[str]:
        if self.protected is None or isinstance(self.protected, str):
            return [self.protected] if self.protected else []
        if not isinstance(self.protected, Collection):
            raise InputError(f"protected must be a list of column names, not {self.protected!r}")
        return list(self.protected)

    def _directions(self, dataset: Dataset) -> dict[str, int]:
        if not isinstance(self.monotone, Mapping | None):
            raise InputError(f"monotone must map column names to 1 or -1, not {self.monotone!r}")
        for name, direction in (self.monotone or {}).items():
            if direction not in (-1, 0, 1):
                raise InputError(f"monotone: the direction of {name!r} must be 1 or -1, not {direction!r}")
            if dataset.schema[name].kind is Kind.CATEGORY:
                raise InputError(f"monotone: {name!r} has no order; make it an ordered category, or a number")
        return {name: int(direction) for name, direction in (self.monotone or {}).items() if direction}


def _times(problem: Problem, frame: Frame, order: Any, sample_weight: Any) -> Floats | None:
    if order is not None:
        return time_numbers(row_values("order", order, frame.n_rows, sample_weight))
    outcomes = problem.numbers if problem.numbers is None or problem.numbers.ndim == 1 else problem.numbers[:, 1]
    name = find_order(problem.dataset, answers=outcomes)
    return None if name is None else column_times(problem.dataset, name)


def _front(
    complexities: Sequence[float], models: Sequence[RuleModel], scores: Mapping[str, list[float]], score: str
) -> pd.DataFrame:
    """A row for each distinct model, shortest first."""
    front = pd.DataFrame(
        {
            "complexity": complexities,
            "n_rules": [model.n_rules for model in models],
            "n_conditions": [model.n_conditions for model in models],
            **scores,
            "model": models,
        }
    )
    front = front[~front["model"].map(str).duplicated()].sort_values("n_conditions", kind="stable", ignore_index=True)
    merit = -front[score] if score in LOSSES else front[score]
    return front.assign(on_front=merit > merit.cummax().shift(fill_value=-float("inf")))
