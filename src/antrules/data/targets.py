"""Training data for the tasks other than classification: a number, several labels, or labels in a hierarchy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import Dataset, encode_labels, labelled_rows, learn_schema
from antrules.data.encoding import category_text, encode, factorize, refuse_first
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Column, Kind, Target
from antrules.errors import InputError

LABEL_JOINER = "@"  # between the labels of one row, as in Clus files


def make_inputs(frame: Frame, answers: Sequence[pd.Series], sample_weight: Any) -> tuple[Dataset, list[pd.Series]]:
    """The inputs, as a data set in which every row has the same class, and the answers of the rows in it."""
    frame, answers, weights = labelled_rows(frame, answers, sample_weight)
    schema, values = learn_schema(frame)
    target = Target("target" if answers[0].name is None else str(answers[0].name), (0,))
    return Dataset(schema, values, target, np.zeros(frame.n_rows, np.int64), weights), answers


def numbers_of(name: str, series: pd.Series) -> NDArray[np.float64]:
    numbers = encode(Column(name, Kind.NUMBER), series)
    refuse_first(name, series, ~np.isfinite(numbers), "is not a finite number")
    return numbers


def survival_columns(answers: Any) -> list[pd.Series]:
    """The time and then the event, from two columns, or from a record array such as scikit-survival's."""
    if isinstance(answers, np.ndarray) and answers.dtype.names:
        names = sorted(answers.dtype.names, key=lambda name: answers.dtype[name].kind == "b")
        answers = pd.DataFrame({name: answers[name] for name in names})
    if answers is None or np.ndim(answers) != 2 or np.shape(answers)[1] != 2:
        raise InputError("survival needs two columns: the time (--duration), then the event")
    columns = label_columns(answers)
    return columns if as_frame(answers).named else [columns[0].rename("time"), columns[1].rename("event")]


def times_and_events(columns: Sequence[pd.Series]) -> NDArray[np.float64]:
    """For each row: its time, and 1 if the event came then or 0 if it had not come yet."""
    times, events = (numbers_of(str(column.name), column) for column in columns)
    refuse_first(str(columns[0].name), columns[0], times < 0, "is a negative time")
    refuse_first(str(columns[1].name), columns[1], ~np.isin(events, (0, 1)), "is not 1 (an event) or 0 (none yet)")
    return np.column_stack([times, events])


def label_columns(labels: Any) -> list[pd.Series]:
    if labels is None or np.ndim(labels) != 2:
        raise InputError("y must be a table with a column for each label (on the command line, repeat --target)")
    frame = as_frame(labels)
    return [frame.series(at).rename(name if frame.named else f"y{at}") for at, name in enumerate(frame.names)]


def presence_of(columns: Sequence[pd.Series]) -> tuple[list[Target], NDArray[np.bool_]]:
    """Each label's two values, and where it has the second. A label that is always 0 or always 1 is allowed."""
    targets, present = [], []
    for series in columns:
        target, codes = encode_labels(series)
        if target.classes in ((0,), (1,)):
            kind = type(target.classes[0])
            target, codes = Target(target.name, (kind(0), kind(1))), codes + int(target.classes[0])
        if len(target.classes) != 2:
            raise InputError(f"the label {target.name!r} must have two values, but has {len(target.classes)}")
        targets.append(target)
        present.append(codes == 1)
    return targets, np.column_stack(present)


def paths_of(series: pd.Series, declared: Sequence[str]) -> tuple[list[str], NDArray[np.bool_]]:
    """From cells such as `a/b/c@d/e`: every label with its ancestors, and which rows have each."""
    positions, cells = factorize(series)
    held = [_with_ancestors(category_text(cell).split(LABEL_JOINER)) for cell in cells]
    labels = sorted(_with_ancestors(declared).union(*held))
    column_of = {label: column for column, label in enumerate(labels)}
    present = np.zeros((len(cells), len(labels)), bool)
    for row, paths in zip(present, held, strict=True):
        row[[column_of[path] for path in paths]] = True
    return labels, present[positions]


def _with_ancestors(paths: Sequence[str]) -> set[str]:
    steps = [path.strip().split("/") for path in paths if path.strip()]
    return {"/".join(path[:depth]) for path in steps for depth in range(1, len(path) + 1)}
