"""On/off intervals from a meter's readings."""

from typing import Any

import numpy as np
import pandas as pd

from antrules.parameters import require_number
from antrules.patterns.columns import Columns
from antrules.patterns.intervals.database import merge


def intervals_from_power(
    source: Any,
    threshold: float,
    min_off: float = 0,
    min_on: float = 0,
    *,
    time_format: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Turn a file or frame with `label`, `time` and `power` into one with `label`, `start` and `end`.

    An appliance is on from a reading above `threshold` until its next reading. Pauses up to `min_off` are
    joined, and then runs shorter than `min_on` are dropped; with dates, both are in seconds.
    """
    for name, value in {"threshold": threshold, "min_off": min_off, "min_on": min_on}.items():
        require_number(name, value, 0)
    columns = Columns.load(source, ["power"] if time_format else ["time", "power"], **options)
    times, dated = columns.times("time", time_format)
    labels = columns.labels("label").astype(str).to_numpy()
    readings = pd.DataFrame({"sequence": 0, "label": labels, "start": times, "power": columns.times("power").values})
    readings = readings.assign(offset=columns.utc_offsets("time")).sort_values("start", kind="stable")
    readings["end"] = readings.groupby("label")["start"].shift(-1).fillna(readings["start"])
    runs = merge(readings[readings["power"] > threshold], min_off)
    lengths = runs["end"] - runs["start"]
    runs = runs.loc[(lengths >= min_on) & (lengths > 0), ["label", "start", "end"]].reset_index(drop=True)
    if dated:
        for name in ("start", "end"):
            runs[name] = pd.to_datetime(np.round(runs[name] * 1e6).astype("int64"), unit="us")
    return runs
