"""Rules that explain another model, by learning to say what it says."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from antrules.data.dataset import Dataset
from antrules.data.encoding import encode_table
from antrules.data.frames import as_frame, as_series
from antrules.data.schema import Target
from antrules.data.splits import Dealer, Fold
from antrules.errors import InputError
from antrules.learners.base import Learner
from antrules.learners.registry import DEFAULT, make_learner
from antrules.model.base import Model
from antrules.model.profile import with_profile
from antrules.model.retention import without_rare_values
from antrules.monitoring.fidelity import Imitation, measure
from antrules.monitoring.originals import NUMBERS, PROBABILITIES, Original, read_original
from antrules.study.folds import fit_arguments
from antrules.study.tables import Table, encoded, labelled_table, settled
from antrules.study.tasks import AMOUNT, CLASSES

_LEARNERS = {CLASSES: DEFAULT, PROBABILITIES: "scorecard", NUMBERS: "scorecard-reg"}
# Another model's answers have no noise to stop the rules from growing, so their size is limited.
_MOST_CONDITIONS = 20
_HELD_OUT = 0.25
_FEWEST_ROWS = 40
# A class that is less likely than this gets no row. It saves most of the rows when there are many classes.
_NEGLIGIBLE = 1e-4


def imitate(
    original: Any,
    X: Any,
    learner: Any = None,
    *,
    kind: str | None = None,
    groups: Any = None,
    random_state: int = 0,
    **settings: Any,
) -> Imitation:
    """Learn rules that say what another model says, and measure how well they do on a quarter of the rows.

    Args:
        original: Any fitted estimator. Or its predictions for `X`: a column of classes, probabilities or numbers, or
            a column of probabilities for each class.
        learner: One of our estimators, or its name. By default a list for classes, and otherwise a scorecard.
        kind: "classes", "probabilities" or "numbers". By default, probabilities if the estimator gives them, or what
            the column looks like.
        groups: Each row's patient or customer. A group is either learnt from or tested on.
        **settings: The learner's settings. If it is given by name, `max_size` is 20 unless you set it.
    """
    said = read_original(original, X, kind)
    learner = _learner(said, learner, random_state, settings)
    table = _table(X, said, groups)
    rows = encoded(table.predictors, table.truth, groups=table.groups)
    fold = Dealer(rows, None if said.kind == CLASSES else table.truth.values).hold_out(_HELD_OUT, random_state)
    if not len(fold.test.rows):
        raise InputError("there are too few different rows or groups to keep some for a test")
    model = _fit(learner, table, said, fold)
    tested = fold.test.rows
    index = as_frame(X).index
    inputs = table.predictors.iloc[tested].set_axis(tested if index is None else index[tested])
    columns = [(column, rows.values[column.name][tested]) for column in rows.schema.columns]
    return measure(model, said._replace(values=said.values[tested]), inputs, columns, table.notices)


def _learner(said: Original, learner: Any, seed: int, settings: dict[str, Any]) -> Any:
    if learner is None or isinstance(learner, str):
        name = learner or _LEARNERS[said.kind]
        defaults: dict[str, Any] = {"random_state": seed, "max_size": _MOST_CONDITIONS}
        defaults["aim"] = "ranking" if said.kind == PROBABILITIES and len(said.classes) == 2 else "accuracy"
        known = make_learner(name).get_params()
        learner = make_learner(name, **{key: value for key, value in defaults.items() if key in known} | settings)
    elif isinstance(learner, Learner):
        learner = clone(learner).set_params(**settings)
    else:
        raise InputError(f"the learner must be one of antrules' or its name, not a {type(learner).__name__}")
    task = AMOUNT if said.kind == NUMBERS else CLASSES
    if learner.task not in (task, None):
        raise InputError(f"these predictions are {said.kind}, which a {type(learner).__name__} does not give")
    if said.kind == PROBABILITIES and not has_fit_parameter(learner, "sample_weight"):
        raise InputError(f"a {type(learner).__name__} cannot learn from probabilities; imitate the classes instead")
    return learner


def _table(X: Any, said: Original, groups: Any) -> Table:
    """Its labels serve only to find the identifiers, and to spread the rows evenly between learning and testing."""
    n_rows = as_frame(X).n_rows
    if n_rows != len(said.values):
        raise InputError(f"the table has {n_rows} rows, but there are {len(said.values)} predictions")
    if n_rows < _FEWEST_ROWS:
        raise InputError(f"it takes at least {_FEWEST_ROWS} rows to imitate a model and test the result")
    values = said.values[:, said.values.std(axis=0).argmax()] if said.kind == PROBABILITIES else said.values
    task = CLASSES if said.kind == CLASSES else AMOUNT
    return settled(labelled_table("", X, as_series(values).rename(said.name), task, groups=groups))


def _fit(learner: Any, table: Table, said: Original, fold: Fold) -> Model:
    rows = fold.training.rows
    answers = said.values[rows]
    weights = None
    if said.kind == PROBABILITIES:  # a row for each class, which weighs that class's probability
        places, answers = np.nonzero(answers >= _NEGLIGIBLE)
        rows = rows[places]
        weights = said.values[rows, answers]
    if said.classes:
        answers = Target(said.name, said.classes).labels[answers]
    groups = None if table.groups is None else table.groups.to_numpy()[rows]
    if said.kind == PROBABILITIES and groups is None:
        groups = rows
    labels = pd.Series(answers, name=said.name)
    learner.fit(table.predictors.iloc[rows], labels, **fit_arguments(learner, weights, groups))
    return _of_real_rows(learner.model_, table.predictors.iloc[fold.training.rows])


def _of_real_rows(model: Model, inputs: pd.DataFrame) -> Model:
    """A row that was repeated for each class is still one row, so its values may be too rare to keep."""
    values = encode_table(model.schema, inputs, model.schema.positions)
    dataset = Dataset(model.schema, values, Target("", (0,)), np.zeros(len(inputs), np.int64))
    return without_rare_values(with_profile(model, dataset), dataset)
