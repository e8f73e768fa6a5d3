"""The learners of an experiment: named, seeded, and given numbers if they cannot read text."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils import get_tags

from antrules.errors import InputError
from antrules.learners.base import Learner
from antrules.learners.registry import make_learner
from antrules.study.tasks import scores_of, task_of

_MOST_CATEGORIES = 100
# How Python shows a function: with an address, which differs from run to run.
_FUNCTION = re.compile(r"<function (?:\S*\.)?(\S+) at 0x\w+>")
_PLAIN_LIBRARIES = {"antrules", "sklearn", "lightgbm", "xgboost"}


def gather_learners(learners: Any) -> dict[str, Any]:
    """Estimators of one task by name, from a name or an estimator, or from a list or a named mapping of those."""
    if isinstance(learners, Mapping):
        named = [(str(name), learner) for name, learner in learners.items()]
    else:
        listed = learners if isinstance(learners, list | tuple) else [learners]
        named = [(learner if isinstance(learner, str) else _label(learner), learner) for learner in listed]
    gathered: dict[str, Any] = {}
    for name, given in named:
        if name in gathered:
            raise InputError(f"the learner {name!r} is listed twice")
        learner = learner_named(given) if isinstance(given, str) else given
        if not hasattr(learner, "__sklearn_tags__") or not scores_of(task_of(learner) or ""):
            raise InputError(f"{name} does not predict a class, an amount or survival, as experiments need")
        gathered[name] = learner = clone(learner)
        if isinstance(learner, Learner) and "progress" in learner.get_params():
            learner.set_params(progress=False)
        check_settings(learner)
    if not gathered:
        raise InputError("name at least one learner")
    first = next(iter(gathered))
    if others := [name for name, learner in gathered.items() if task_of(learner) != task_of(gathered[first])]:
        raise InputError(f"{first} and {others[0]} predict different things, so they cannot be compared")
    return gathered


def shared_task(learners: Mapping[str, Any]) -> str:
    return str(task_of(next(iter(learners.values()))))


def picks_its_columns(learner: Any) -> bool:
    """A pipeline or the user's own estimator may need a column by name, so it is given even the identifiers."""
    parts = [part for part in (learner, *learner.get_params().values()) if isinstance(part, BaseEstimator)]
    libraries = {type(part).__module__.partition(".")[0] for part in parts}
    return any(isinstance(part, Pipeline) for part in parts) or not libraries <= _PLAIN_LIBRARIES


def learner_named(name: str) -> Any:
    """One of ours, or an estimator's import path, such as sklearn.tree.DecisionTreeClassifier."""
    return _imported(name) if "." in name else make_learner(name)


def check_settings(learner: Any) -> None:
    """Refuse, before any fit, the settings that a learner can judge without data."""
    if isinstance(learner, Learner):
        learner.describe()


def seeded(learner: Any, seed: int) -> Any:
    """A copy in which every `random_state`, however deep, is `seed`."""
    learner = clone(learner)
    return learner.set_params(**{name: seed for name in learner.get_params() if name.endswith("random_state")})


def needs_encoding(inputs: pd.DataFrame) -> bool:
    return not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in inputs.dtypes) or bool(
        inputs.isna().any(axis=None)
    )


def with_encoding(learner: Any) -> Any:
    """The learner behind one-hot encoding and imputation, unless it reads frames itself. Both learn from the fold."""
    if any(isinstance(part, Learner | Pipeline) for part in (learner, *learner.get_params().values())):
        return learner
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False)
    columns = make_column_transformer(
        (
            "passthrough" if get_tags(learner).input_tags.allow_nan else imputer,
            make_column_selector(dtype_include=float),
        ),
        (one_hot, make_column_selector(dtype_exclude=float)),
    )
    return make_pipeline(FunctionTransformer(_numbers_and_text), columns, learner)


def _numbers_and_text(inputs: pd.DataFrame) -> pd.DataFrame:
    def plain(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0, tz=column.dt.tz)
        if column.dtype.kind == "m":
            return pd.to_timedelta(column) / pd.Timedelta(days=1)
        return column.astype(float) if column.dtype.kind in "biuf" else column.astype(object).map(str)

    return pd.DataFrame({f"x{position}": plain(column) for position, (_, column) in enumerate(inputs.items())})


def _label(learner: Any) -> str:
    text = " ".join(repr(learner).split()).removesuffix("()")
    return _FUNCTION.sub(r"\1", text)


def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"cannot import {path}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise InputError(f"{path} is not a scikit-learn estimator")
    try:
        return kind()
    except TypeError as error:
        raise InputError(f"{path} needs arguments, so pass it in Python: {error}") from error
