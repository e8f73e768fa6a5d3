"""The used columns that stand in for a protected one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from antrules.data.frames import Frame
from antrules.study.measures.bands import N_BANDS
from antrules.study.measures.protected import grouped

STRONG_ASSOCIATION = 0.3  # Cohen's medium effect


def find_proxies(
    inputs: Frame, used: Sequence[str], people: Mapping[str, pd.Categorical], weights: Any
) -> pd.DataFrame:
    """The `association` of each used `column` with each `protected` one, strongest first."""
    found = []
    for name in used if people else ():
        values = inputs.series(inputs.names.index(name))
        # Every category counts: a postcode may give a group away only through its many small values.
        is_measure = values.dtype.kind in "iufM"
        codes = grouped(values, weights, N_BANDS).codes if is_measure else pd.factorize(values.astype(str))[0] + 1
        found += [(column, name, cramers_v(groups.codes, codes, weights)) for column, groups in people.items()]
    frame = pd.DataFrame(found, columns=["protected", "column", "association"])
    return frame.sort_values("association", ascending=False, kind="stable", ignore_index=True)


def cramers_v(first: Any, second: Any, weights: Any = None) -> float:
    """From 0 for unrelated codes to 1 where one fixes the other, less what chance gives to a table of this shape."""
    down = np.unique(first, return_inverse=True)[1]
    across = np.unique(second, return_inverse=True)[1]
    shape = (down.max() + 1, across.max() + 1)
    if min(shape) < 2:
        return 0.0
    shares = np.bincount(down * shape[1] + across, weights, math.prod(shape)).reshape(shape)
    shares = shares / shares.sum()
    contingency = (np.square(shares) / np.outer(shares.sum(axis=1), shares.sum(axis=0))).sum() - 1
    by_chance = (shape[0] - 1) * (shape[1] - 1) / (len(down) - 1)
    return math.sqrt(max(0.0, contingency - by_chance) / (min(shape) - 1))
