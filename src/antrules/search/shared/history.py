"""How the colonies of one fit converged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from antrules.kernels.arrays import Floats

_COLUMNS = ("search", "iteration", "iteration_best", "best")


def history_frame(histories: Sequence[Floats]) -> pd.DataFrame:
    """A row per iteration, from each search's array of (iteration's best quality, best quality so far)."""
    lengths = [len(history) for history in histories]
    qualities = np.concatenate([np.empty((0, 2)), *histories])
    searches = np.repeat(np.arange(len(histories)), lengths)
    iterations = np.arange(len(searches)) - np.cumsum([0, *lengths])[searches]
    columns = (searches + 1, iterations + 1, *qualities.T)
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)), copy=False)
