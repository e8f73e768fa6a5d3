"""True and predicted answers in one form for each task, so that they can be pooled and scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import group_numbers, label_series
from antrules.data.encoding import category_text, factorize
from antrules.data.frames import as_frame, as_series
from antrules.data.schema import Label
from antrules.data.spellings import spelling_key
from antrules.data.targets import label_columns, numbers_of, survival_columns, times_and_events
from antrules.errors import InputError
from antrules.study.tasks import AMOUNT, CLASSES, HIERARCHY, LABELS, SURVIVAL

_as_text = np.vectorize(category_text, otypes=[object])


@dataclass(frozen=True)
class Truth:
    """`values` has, for each row: a position in `classes`, an amount, a time and an event, or labels as text."""

    task: str
    values: NDArray[Any]
    classes: tuple[Label, ...] = ()

    def take(self, rows: NDArray[np.intp]) -> "Truth":
        return Truth(self.task, self.values[rows], self.classes)

    def numbers(self) -> NDArray[Any]:
        """The values, with equal text as equal whole numbers."""
        if self.values.dtype != object:
            return self.values
        return group_numbers(pd.Series(["\0".join(row) for row in self.values]))

    def outcomes(self) -> NDArray[Any]:
        """One number for each row. For survival it is the event, since times may only reflect the date of entry."""
        return self.values[:, 1].astype(np.intp) if self.task == SURVIVAL else self.numbers()


class Predictions(NamedTuple):
    """`values` are like the truth's, or a risk for survival. `scores` has a column for each class."""

    values: NDArray[Any]
    scores: NDArray[np.float64] | None = None
    are_probabilities: bool = False


def as_answers(task: str, y: Any) -> pd.Series | pd.DataFrame:
    """Any form of `y` in pandas, with its rows numbered from 0."""
    if task in (SURVIVAL, LABELS):
        columns = survival_columns(y) if task == SURVIVAL else label_columns(y)
        return pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
    return label_series(y).reset_index(drop=True)


def read_truth(task: str, answers: pd.Series | pd.DataFrame, classes: tuple[Label, ...] = ()) -> Truth:
    """Labels that are not among `classes` are added to them."""
    columns = [column for _, column in pd.DataFrame(answers).items()]
    for column in columns:
        if (is_blank := column.isna().to_numpy()).any():
            raise InputError(f"row {is_blank.argmax() + 1} has no label")
    if task == CLASSES:
        classes, codes = class_codes(classes, columns[0])
        return Truth(task, codes, classes)
    if task not in (AMOUNT, SURVIVAL):
        return Truth(task, _as_text(pd.DataFrame(answers).to_numpy(object)))
    if task == AMOUNT:
        return Truth(task, numbers_of(str(columns[0].name), columns[0]))
    return Truth(task, times_and_events(columns))


def predict(predictor: Any, inputs: Any, truth: Truth) -> Predictions:
    """Ask a model, or any scikit-learn estimator."""
    if truth.task == HIERARCHY:
        return Predictions(predictor.explain(inputs)["prediction"].fillna("").to_numpy(object)[:, None])
    predicted = np.asarray(predictor.predict(inputs))
    if truth.task == LABELS:
        return Predictions(_as_text(predicted))
    if truth.task != CLASSES:
        return Predictions(predicted.astype(np.float64).reshape(as_frame(inputs).n_rows))
    classes, codes = class_codes(truth.classes, as_series(predicted))
    if len(classes) > len(truth.classes):
        raise InputError(f"the learner predicted {classes[-1]!r}, which is not a class")
    return Predictions(codes, _class_scores(predictor, inputs, classes), hasattr(predictor, "predict_proba"))


def pooled(parts: Sequence[Predictions]) -> Predictions:
    scores = [part.scores for part in parts if part.scores is not None]
    return Predictions(
        np.concatenate([part.values for part in parts]),
        np.concatenate(scores) if len(scores) == len(parts) else None,
        all(part.are_probabilities for part in parts),
    )


def class_codes(classes: tuple[Label, ...], labels: pd.Series) -> tuple[tuple[Label, ...], NDArray[np.intp]]:
    """The classes with any new labels appended, and each row's position among them. `Yes` finds the class `yes`."""
    positions, distinct = factorize(labels)
    found = list(classes)
    exact = {category_text(label): at for at, label in enumerate(classes)}
    codes = np.zeros(len(distinct), np.intp)
    for at in np.unique(positions).tolist():
        text = category_text(distinct[at])
        if text not in exact:
            alike = [code for code, label in enumerate(classes) if _label_key(label) == _label_key(text)]
            exact[text] = alike[0] if len(alike) == 1 else len(found)
            found += [text] * (len(alike) != 1)
        codes[at] = exact[text]
    return tuple(found), codes[positions]


def _label_key(label: Label) -> str:
    return spelling_key(category_text(label)).removesuffix(".0")


def _class_scores(predictor: Any, inputs: Any, classes: tuple[Label, ...]) -> NDArray[np.float64] | None:
    """A class that the predictor never saw scores 0 on every row."""
    method = getattr(predictor, "predict_proba", None) or getattr(predictor, "decision_function", None)
    if method is None:
        return None
    own = np.asarray(method(inputs))
    if own.ndim == 1:
        own = np.column_stack([-own, own])
    known = predictor.classes_ if hasattr(predictor, "classes_") else predictor.classes
    if own.shape[1] != len(known):
        return None
    scores = np.zeros((len(own), len(classes)))
    scores[:, class_codes(classes, as_series(known))[1]] = own
    return scores
