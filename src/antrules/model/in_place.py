"""Lets models and estimators take a table that is not in memory, by handing it to `antrules.pushdown.frames`."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from antrules.io.engines.base import stays_in_place


def pushdown() -> Any:
    """It is built on models, learners and exports, so it can only be found once they exist."""
    return import_module("antrules.pushdown.frames")


def taking_lazy_frames(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a model's `predict`, `predict_proba` or `recount`."""

    @wraps(method)
    def call(model: Any, table: Any, *arguments: Any, **options: Any) -> Any:
        if not stays_in_place(table):
            return method(model, table, *arguments, **options)
        if method.__name__ == "recount":
            return pushdown().recount(model, table, *arguments, **options)
        return pushdown().score(model, table, probabilities=method.__name__ == "predict_proba")

    return call
