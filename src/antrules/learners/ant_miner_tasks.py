"""Ant-Miner for regression, several labels, and labels in a hierarchy."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import average_precision_score

from antrules.data.dataset import group_numbers, label_series
from antrules.data.frames import HIERARCHIES, as_frame, as_series
from antrules.data.targets import label_columns, make_inputs, numbers_of, paths_of, presence_of
from antrules.errors import InputError
from antrules.learners.ant_miner import describe_variant, new_tracer
from antrules.learners.base import Learner, warn_of_column_vector, without_identifiers
from antrules.model.answers import answer_columns, class_positions
from antrules.model.base import Model
from antrules.model.rule_model import RuleModel
from antrules.parameters import require_flag
from antrules.search.ant_miner.recipes.recipe import OwnFunction, Recipe
from antrules.search.ant_miner.recipes.variants import OTHER_TASKS
from antrules.search.ant_miner.tasks.other_tasks import TaskSearch
from antrules.search.ant_miner.trace import Callback
from antrules.search.shared.history import history_frame

_MODULES = ("colony", "update", "pruner", "n_ants", "iterations", "stagnation", "min_cases", "max_uncovered", "q0")


class _TaskLearner(Learner):
    """The parameters are `AntMinerClassifier`'s, and None takes the variant's value."""

    model_: RuleModel

    _variant: ClassVar[str]
    _polished_cases: ClassVar[int] = 10  # the fewest rows of a polished rule, unless `min_cases` is given

    def __init__(
        self,
        *,
        colony: str | None = None,
        update: str | OwnFunction | None = None,
        pruner: str | OwnFunction | None = None,
        n_ants: int | None = None,
        iterations: int | None = None,
        stagnation: int | None = None,
        min_cases: float | None = None,
        max_uncovered: float | None = None,
        q0: float | None = None,
        polish: bool = True,
        trace: bool = False,
        callback: Callback | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.colony = colony
        self.update = update
        self.pruner = pruner
        self.n_ants = n_ants
        self.iterations = iterations
        self.stagnation = stagnation
        self.min_cases = min_cases
        self.max_uncovered = max_uncovered
        self.q0 = q0
        self.polish = polish
        self.trace = trace
        self.callback = callback
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or a pandas or polars frame, as it is. Rows that weigh 0 have no influence."""
        frame = as_frame(X)
        seed = self._seed()
        recipe = self._recipe()
        inputs, answers = make_inputs(frame, self._answer_columns(y), sample_weight)
        tracer = new_tracer(self.trace, self.callback)
        with self._crew() as crew:
            inputs = without_identifiers(inputs, frame, group_numbers(answers[0]))
            search = TaskSearch(inputs, recipe, seed, crew, tracer)
            self._adopt(self._learn(search, answers), inputs, frame, seed)
        self._warn_if_no_rule()
        self.recipe_ = recipe
        self.history_ = history_frame(search.histories)
        self.trace_ = tracer.trace()
        return self

    def describe(self) -> str:
        return describe_variant(OTHER_TASKS[self._variant], self._recipe(), self.get_params())

    def _recipe(self) -> Recipe:
        recipe = OTHER_TASKS[self._variant].recipe.changed({name: getattr(self, name) for name in _MODULES})
        if recipe.update in ("gated", "contrast") or recipe.pruner in ("confidence", "greedy_fixed"):
            raise InputError(
                f"update={recipe.update!r} with pruner={recipe.pruner!r} needs rules that predict one class"
            )
        return recipe

    def _cases_if_polished(self) -> int | None:
        require_flag("polish", self.polish)
        return math.ceil(self.min_cases or self._polished_cases) if self.polish else None

    def _answer_columns(self, answers: Any) -> list[Any]:
        return [label_series(answers)]

    def _learn(self, search: TaskSearch, answers: list[Any]) -> Model:
        raise NotImplementedError


class AntMinerRegressor(RegressorMixin, _TaskLearner):
    """Ant-Miner-Reg: an ordered list whose rules each predict the mean of their rows.

    The parameters are `AntMinerClassifier`'s, and None takes the variant's value. `polish` then improves the list
    as a whole with the default learner's colony; without it, this is the published algorithm. Unless
    `min_cases` is given, a polished rule needs only five rows.
    """

    task = "amount"
    _variant = "ant-miner-reg"
    _polished_cases = 5

    def _answer_columns(self, answers: Any) -> list[Any]:
        columns = super()._answer_columns(answers)
        warn_of_column_vector(answers)
        return columns

    def _learn(self, search: TaskSearch, answers: list[Any]) -> Model:
        return search.regression(numbers_of(search.inputs.target.name, answers[0]), self._cases_if_polished())


class _LabelsLearner(_TaskLearner):
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row and label, the probability that the label is present."""
        frame = self._checked(X)
        return self.model_.predict_proba(frame)

    def score(self, X: Any, y: Any) -> float:
        """The area under the precision-recall curve of all the labels pooled."""
        return float(average_precision_score(self.presence(y).ravel(), self.predict_proba(X).ravel()))

    def presence(self, y: Any) -> NDArray[np.bool_]:
        """The right answers as flags, in the order of `predict_proba`'s columns."""
        raise NotImplementedError


class MultiLabelAntMiner(_LabelsLearner):
    """MuLAM: rules that each predict some of the labels. `y` has a column with two values for each label.

    The parameters are `AntMinerClassifier`'s, and None takes the variant's value. `polish` then improves the list
    as a whole; without it, this is the published algorithm.
    """

    task = "labels"
    _variant = "mulam"

    def presence(self, y: Any) -> NDArray[np.bool_]:
        columns = answer_columns(y, self.model_.target_columns, len(y))
        pairs = zip(self.model_.class_targets, columns, strict=True)
        return np.column_stack([class_positions(*pair) == 1 for pair in pairs])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    def _answer_columns(self, answers: Any) -> list[Any]:
        return label_columns(answers)

    def _learn(self, search: TaskSearch, answers: list[Any]) -> Model:
        if self._recipe().colony in ("acs", "dynamic"):
            raise InputError("MuLAM's ants follow the sum of several pheromone tables, so no local update applies")
        return search.several_labels(*presence_of(answers), self._cases_if_polished())


class HierarchicalAntMiner(_LabelsLearner):
    """hmAnt-Miner: rules that each predict the frequencies of labels in a hierarchy.

    `y` holds each row's paths, as Clus writes them: `a/b/c@d/e`. `model_.labels` names the predicted columns.
    The parameters are `AntMinerClassifier`'s, and None takes the variant's value. `polish` then improves the list
    as a whole; without it, this is the published algorithm.
    """

    task = "hierarchy"
    _variant = "hm-ant-miner"

    def presence(self, y: Any) -> NDArray[np.bool_]:
        labels, present = paths_of(as_series(y), self.model_.labels)
        return present[:, np.isin(labels, self.model_.labels)]

    def _learn(self, search: TaskSearch, answers: list[Any]) -> Model:
        declared = answers[0].attrs.get(HIERARCHIES, {}).get(answers[0].name, ())
        return search.hierarchy(*paths_of(answers[0], declared), self._cases_if_polished())
