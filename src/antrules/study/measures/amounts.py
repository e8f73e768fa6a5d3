"""Where predicted amounts go wrong."""

from typing import Any

import numpy as np
import pandas as pd

from antrules.data.metrics import root_mean_square
from antrules.study.intervals import Floats, Sample
from antrules.study.measures.bands import bands


def amount_bands(actual: Floats, predicted: Floats, sample: Sample) -> pd.DataFrame:
    """Tenths of the prediction, lowest first. `low` and `high` bound the mean, and `p10` and `p90` the rows."""
    parts = bands(predicted, sample.weights)
    found = pd.DataFrame([_band(actual[rows], predicted[rows], sample.take(rows)) for rows in parts])
    found.insert(0, "band", found.index + 1)
    return found


def _band(actual: Floats, predicted: Floats, sample: Sample) -> dict[str, Any]:
    weights = sample.weights
    mean, low, high = sample.mean(actual)
    p10, p90 = np.quantile(actual, [0.1, 0.9], weights=weights, method="inverted_cdf")
    errors = predicted - actual
    return {
        "lowest": predicted.min(),
        "highest": predicted.max(),
        "rows": weights.sum(),
        "predicted": np.average(predicted, weights=weights),
        "actual": mean,
        "low": low,
        "high": high,
        "p10": p10,
        "p90": p90,
        "bias": np.average(errors, weights=weights),
        "mae": np.average(np.abs(errors), weights=weights),
        "rmse": root_mean_square(errors, weights),
    }
