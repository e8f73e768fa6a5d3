"""The groups of people that a protected column, such as sex or age, sets apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.encoding import category_text
from antrules.data.frames import Frame
from antrules.errors import unknown_name
from antrules.study.measures.bands import bands

BLANK = "(blank)"
OTHER = "(other)"
_MOST_GROUPS = 8
_N_RANGES = 4
_FEWEST_ROWS = 5  # a smaller group would describe individuals


def protected_columns(model: Any) -> list[str]:
    """Those that the model's learner was told to keep out of its rules."""
    return as_names(getattr(model, "origin", {}).get("settings", {}).get("protected") or ())


def as_names(names: str | Sequence[Any]) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))


def protected_groups(frame: Frame, names: Sequence[str], weights: Any = None) -> dict[str, pd.Categorical]:
    for name in names:
        if name not in frame.names:
            raise unknown_name("protected column", name, frame.names)
    return {name: grouped(frame.series(frame.names.index(name)), weights) for name in names}


def grouped(values: pd.Series, weights: Any = None, n_ranges: int = _N_RANGES) -> pd.Categorical:
    """Each row's group. Many numbers or dates make ranges, and the rarer categories share a group."""
    values = values.reset_index(drop=True)
    weights = np.ones(len(values)) if weights is None else weights
    known = values.dropna()
    groups: dict[str, Any] = {}
    if values.dtype.kind in "iufM" and known.nunique() > _MOST_GROUPS:
        for rows in bands(np.asarray(known.rank(), np.float64), weights[known.index], n_ranges):
            part = known.iloc[rows]
            groups[" to ".join(dict.fromkeys(map(category_text, (part.min(), part.max()))))] = part.index
    else:
        codes, distinct = pd.factorize(known)
        sizes = np.bincount(codes, np.maximum(weights[known.index], 1))
        largest = [code for code in np.argsort(-sizes, kind="stable")[:_MOST_GROUPS] if sizes[code] >= _FEWEST_ROWS]
        groups = {category_text(distinct[code]): known.index[codes == code] for code in largest}
    labels = np.where(values.isna(), BLANK, OTHER).astype(object)
    for label, index in groups.items():
        labels[index] = label
    return pd.Categorical(labels, list(dict.fromkeys([*groups, OTHER, BLANK]))).remove_unused_categories()
