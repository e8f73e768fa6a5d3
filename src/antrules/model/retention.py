"""What a model may keep of its training table. A model is shared more freely than the table, so it names nobody."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.schema import Column, Kind
from antrules.data.weights import rows_behind
from antrules.model.base import Model
from antrules.model.conditions import BOUNDS

AnyModel = TypeVar("AnyModel", bound=Model)

COMMON_ROWS = 10


def without_rare_values(model: AnyModel, dataset: Dataset) -> AnyModel:
    """Keep the categories that the rules name, and the common ones of the columns that they use.

    A rule treats a forgotten category as it treats an unseen one, which is how it treats any that it does not name.
    """
    named: dict[str, set[str]] = defaultdict(set)
    for condition in model.all_conditions():
        is_bound = condition.operator in BOUNDS and bool(condition.categories)  # it speaks of all the levels
        named[condition.column].update(model.schema[condition.column].categories if is_bound else condition.categories)
    used = set(model.used_columns)
    sizes = rows_behind(dataset)
    columns = []
    for column in model.schema.columns:
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            common = _common(column, dataset.values[column.name], sizes) if column.name in used else set()
            column = _keeping(column, named[column.name] | common)
        columns.append(column)
    return model.with_schema(replace(model.schema, columns=tuple(columns)))


def _common(column: Column, codes: NDArray[Any], sizes: NDArray[np.float64]) -> set[str]:
    counts = np.bincount(codes.astype(np.intp) + 1, sizes, len(column.categories) + 1)[1:]
    return {category for category, count in zip(column.categories, counts, strict=False) if count >= COMMON_ROWS}


def _keeping(column: Column, kept: Collection[str]) -> Column:
    categories = tuple(category for category in column.categories if category in kept)
    spellings = {category: others for category, others in column.spellings.items() if category in kept}
    return replace(column, categories=categories, spellings=spellings)
