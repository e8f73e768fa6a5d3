"""What all the estimators share."""

import secrets
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from antrules import __version__
from antrules.data.dataset import Dataset, group_numbers, make_dataset, row_values
from antrules.data.encoding import locate_columns
from antrules.data.frames import Frame, as_array, as_frame
from antrules.data.identifiers import find_identifiers, without
from antrules.errors import InputError, listing
from antrules.io.engines.base import stays_in_place
from antrules.kernels.threads import thread_count
from antrules.learners.advice import NoRuleWarning, no_rule_message
from antrules.model.base import Classifier, Model
from antrules.model.in_place import pushdown
from antrules.model.profile import with_profile
from antrules.model.retention import without_rare_values
from antrules.parameters import require_number
from antrules.search.shared.crew import Crew

# These change how fast a fit runs, not what it finds.
_NOT_RECORDED = ("n_jobs", "progress", "random_state", "trace")


def _taking_lazy_frames(fit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit)
    def call(learner: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        vars(learner).pop("held_out_", None)
        if not stays_in_place(X):
            return fit(learner, X, *arguments, **options)
        _, _, labels, *by_row = signature(fit).bind(learner, X, *arguments, **options).arguments.items()
        return pushdown().fit(learner, fit, X, labels[1], **dict(by_row))

    return call


class Learner(BaseEstimator):
    """An estimator whose result, `model_`, does all the predicting."""

    task = "classes"
    model_: Model
    random_state: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "fit" in vars(cls):
            cls.fit = _taking_lazy_frames(vars(cls)["fit"])

    def predict(self, X: Any) -> NDArray[Any]:
        frame = self._checked(X)
        return self.model_.predict(frame)

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row: the prediction, and the number and text of the rule that decided."""
        frame = self._checked(X)
        return self.model_.explain(frame)

    def describe(self) -> str:
        """The settings that a fit would use, one a line."""
        return settings_text(self.get_params(deep=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _seed(self) -> int:
        """Without a `random_state`, a fresh seed: the model records it, and NumPy's global state is left alone."""
        state = self.random_state
        if state is None:
            return secrets.randbelow(2**31)
        if isinstance(state, np.random.RandomState | np.random.Generator):
            return int(state.random() * 2**31)
        if not isinstance(state, Integral) or not 0 <= int(state) < 2**63:
            raise InputError(f"random_state (the seed) must be a whole number that is not negative, not {state!r}")
        return int(state)

    def _crew(self) -> Crew:
        if self.max_time is not None:
            require_number("max_time", self.max_time, 0)
        return Crew(thread_count(self.n_jobs), self.max_time, getattr(self, "progress", False))

    def _adopt(self, model: Model, dataset: Dataset, frame: Frame, seed: int) -> None:
        settings = {name: _recorded(value) for name, value in self.get_params(deep=False).items()}
        settings = {name: value for name, value in settings.items() if value is not None and name not in _NOT_RECORDED}
        origin = {"learner": type(self).__name__, "settings": settings, "seed": seed, "version": __version__}
        model = without_rare_values(with_profile(model, dataset), dataset)
        self.model_ = replace(model, origin={**model.origin, **origin})  # type: ignore[type-var]
        self.n_features_in_ = len(frame.names)
        if frame.named:
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _warn_if_no_rule(self) -> None:
        if not self.model_.n_conditions:
            warnings.warn(no_rule_message(self.get_params(deep=False)), NoRuleWarning, stacklevel=5)

    def _checked(self, table: Any) -> Any:
        """Unlike the model, which needs only the columns in its rules, an estimator expects all it was fitted on."""
        check_is_fitted(self, "model_")
        if stays_in_place(table):
            return table
        frame = as_frame(table)
        schema = self.model_.schema
        if not (frame.named and schema.named) and len(frame.names) != self.n_features_in_:
            raise InputError(
                f"X has {len(frame.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        locate_columns(schema, frame, schema.positions)
        return frame


class ClassLearner(ClassifierMixin, Learner):
    """A classifier. Subclasses supply `_learn`."""

    model_: Classifier

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or a pandas or polars frame, as it is. Rows that weigh 0 have no influence."""
        return self._fit(X, y, sample_weight)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        frame = self._checked(X)
        return self.model_.predict_proba(frame)

    def _fit(self, table: Any, labels: Any, sample_weight: Any, groups: Any = None, **extras: Any) -> Self:
        frame = as_frame(table)
        seed = self._seed()
        dataset = self._dataset(frame, labels, sample_weight, groups)
        warn_of_column_vector(labels)
        self._adopt(self._learn(dataset, seed, **extras), dataset, frame, seed)
        self.classes_ = self.model_.classes
        self._warn_if_no_rule()
        return self

    def _dataset(self, frame: Frame, labels: Any, sample_weight: Any, groups: Any = None) -> Dataset:
        dataset = with_groups(make_dataset(frame, labels, sample_weight), frame, groups, sample_weight)
        return without_identifiers(dataset, frame)

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        raise NotImplementedError


def warn_of_column_vector(labels: Any) -> None:
    if len(labels.shape if hasattr(labels, "shape") else as_array(labels).shape) == 2:
        message = "A column-vector y was passed when a 1d array was expected; its one column is used"
        warnings.warn(message, DataConversionWarning, stacklevel=5)


def with_groups(dataset: Dataset, frame: Frame, groups: Any, sample_weight: Any) -> Dataset:
    if groups is None:
        return dataset
    return replace(dataset, groups=group_numbers(row_values("groups", groups, frame.n_rows, sample_weight)))


def without_identifiers(dataset: Dataset, frame: Frame, answers: NDArray[Any] | None = None) -> Dataset:
    """Empty the identifiers, and group the rows by a key that repeats. `answers` stand in for classes."""
    found = find_identifiers(dataset, frame.use, answers)
    if names := found.left_out:
        grouping = f" Rows with the same {found.key!r} are one group." if found.key and dataset.groups is None else ""
        warnings.warn(
            f"Left out {listing(names)}, as identifiers.{grouping} "
            f"To use them, set X.attrs['use'] = {names} on a pandas frame",
            stacklevel=6,
        )
    return without(dataset, found)


def settings_text(settings: Mapping[str, Any]) -> str:
    return "\n".join(f"{name} = {_recorded(value)}" for name, value in settings.items())


def _recorded(value: Any) -> Any:
    """A setting as a JSON value."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, set):
        return sorted(map(str, value))
    if isinstance(value, Mapping):
        return {str(key): _recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_recorded(item) for item in value]
    return value if isinstance(value, str | int | float | None) else getattr(value, "__name__", type(value).__name__)
