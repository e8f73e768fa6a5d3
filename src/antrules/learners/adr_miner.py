"""Instance selection around any classifier."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from antrules.data.dataset import Dataset, make_dataset, row_weights
from antrules.data.frames import as_array, as_frame
from antrules.data.splits import Dealer, Part
from antrules.data.weights import weigh
from antrules.errors import InputError
from antrules.kernels.arrays import Flags
from antrules.learners.base import ClassLearner
from antrules.learners.c45 import C45Classifier
from antrules.learners.registry import make_learner
from antrules.model.base import Classifier
from antrules.model.own_classifier import OwnClassifier
from antrules.model.trees.base import KEPT_ROWS
from antrules.parameters import require_number, require_whole
from antrules.search.selection.adr import Selection
from antrules.search.shared.history import history_frame

# Accuracies are rounded, so that the order of a sum cannot break a tie.
_DIGITS = 12


class ADRMinerClassifier(ClassLearner):
    """Choose training rows with ADR-Miner, then fit a classifier on them. docs/instance-selection.md has the method.

    Args:
        estimator: The classifier that scores each subset: any from scikit-learn, or the name of one of ours.
        final_estimator: The classifier fitted on the chosen rows. By default, `estimator` again.
        n_ants: Subsets tried in an iteration.
        iterations: The most iterations.
        stagnation: Stop after this many iterations without a better accuracy.
        validation_fraction: Hold out this share of each class. Those rows alone score, and are never kept.
        max_time: Seconds, after the first iteration, at which the best subset so far is taken.
        n_jobs: Threads; -1 is every core. The rows do not depend on it.
        progress: Show progress on a terminal once a fit has taken a second.
        random_state: The seed. It also seeds classifiers that have none.

    Attributes:
        support_: For each row, whether it was kept.
        sample_indices_: The positions of the kept rows.
        estimator_: The fitted final classifier.
        model_: Its rules or tree, if it is one of ours.
        history_: The best accuracy in each iteration.
    """

    sample_indices_: NDArray[np.intp]

    def __init__(
        self,
        estimator: Any = "c45",
        final_estimator: Any = None,
        *,
        n_ants: int = 10,
        iterations: int = 1000,
        stagnation: int = 10,
        validation_fraction: float = 0.0,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.final_estimator = final_estimator
        self.n_ants = n_ants
        self.iterations = iterations
        self.stagnation = stagnation
        self.validation_fraction = validation_fraction
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose rows, and fit the final classifier on them. The classifiers get the table as it is."""
        original = _indexable(X)
        n_rows = as_frame(X).n_rows
        weights = row_weights(sample_weight, n_rows)
        counted = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
        self._fit(X, y, sample_weight, original=original if weights is None else _safe_indexing(original, counted))
        self.sample_indices_ = counted[self.sample_indices_]
        self.support_ = np.isin(np.arange(n_rows), self.sample_indices_)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The chosen rows and their labels, as from a sampler of imbalanced-learn. No final classifier is fitted."""
        self._select(make_dataset(X, y), self._seed(), _indexable(X))
        return _safe_indexing(_indexable(X), self.sample_indices_), _safe_indexing(_indexable(y), self.sample_indices_)

    def predict(self, X: Any) -> NDArray[Any]:
        self._checked(X)
        return self.model_.predict(X)

    @available_if(lambda self: hasattr(_classifier(self._final(), 0), "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        self._checked(X)
        return self.model_.predict_proba(X)

    def _warn_if_no_rule(self) -> None:
        """A final classifier of ours gives its own warning, and any other has no rules to find."""

    def _final(self) -> Any:
        return self.estimator if self.final_estimator is None else self.final_estimator

    def _learn(self, dataset: Dataset, seed: int, original: Any = None) -> Classifier:
        final = _classifier(self._final(), seed, dataset.weights is not None)
        kept = self._select(dataset, seed, original)
        self.estimator_ = _fitted(final, original, _labels(dataset), kept)
        model = getattr(self.estimator_, "model_", None)
        if not isinstance(model, Classifier):
            model = OwnClassifier(dataset.schema, dataset.target, self.estimator_)
        origin = {KEPT_ROWS: f"{len(kept.rows)} of {dataset.n_rows}"}
        return replace(model, origin=origin)  # type: ignore[type-var]

    def _select(self, dataset: Dataset, seed: int, original: Any) -> Part:
        """Identical rows are kept or dropped together, as one row with their total weight would be."""
        for name in ("n_ants", "iterations", "stagnation"):
            require_whole(name, getattr(self, name), 1)
        require_number("validation_fraction", self.validation_fraction, 0, 0.9)
        dealer = Dealer(dataset)
        fold = dealer.hold_out(self.validation_fraction, seed)
        # Cells are numbered by their contents, so the order of the rows has no effect on the choice.
        cells = weigh(dataset).cells[fold.training.rows]
        _, examples, choices = np.unique(cells, return_index=True, return_inverse=True)
        labels = dataset.labels[fold.training.rows[examples]]
        classifier = _classifier(self.estimator, seed, dataset.weights is not None)
        judges = dealer.as_evidence(fold.test if len(fold.test.rows) else fold.training)
        accuracy = _scorer(classifier, dataset, original, judges, dealer)

        def chosen(kept: Flags) -> Part:
            rows, weights = fold.training
            return Part(rows[kept[choices]], None if weights is None else weights[kept[choices]])

        search = Selection(
            lambda kept: accuracy(chosen(kept)), labels, self.n_ants, self.iterations, self.stagnation, seed
        )
        with self._crew() as crew:
            best = chosen(search.run(crew).kept)
        self.sample_indices_ = best.rows
        self.support_ = np.isin(np.arange(dataset.n_rows), best.rows)
        self.history_ = history_frame([np.array(search.history)])
        return best


def _classifier(given: Any, seed: int, is_weighted: bool = False) -> Any:
    """An unfitted copy, seeded and silent."""
    if isinstance(given, str):
        given = make_learner(given)
    if isinstance(given, type) or not hasattr(given, "__sklearn_tags__") or not is_classifier(given):
        raise InputError(f"expected a scikit-learn classifier or the name of a learner, not {given!r}")
    if is_weighted and not has_fit_parameter(given, "sample_weight"):
        raise InputError(f"{type(given).__name__} takes no sample_weight; leave it out, or choose another classifier")
    settings = given.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    quiet = {"progress": False} if isinstance(given, ClassLearner) and "progress" in settings else {}
    return clone(given).set_params(**dict.fromkeys(unseeded, seed % 2**32), **quiet)


def _scorer(classifier: Any, dataset: Dataset, original: Any, judges: Part, dealer: Dealer) -> Callable[[Part], float]:
    """The accuracy on the judges of the classifier, when fitted on some rows."""
    labels = _labels(dataset)
    judged = _safe_indexing(original, judges.rows)
    encoded = judges.of(dataset)
    grow = classifier.grower(dataset) if type(classifier) is C45Classifier else None

    def accuracy(part: Part) -> float:
        if grow is None:
            fitted = _fitted(clone(classifier), original, labels, part)
            is_right = fitted.predict(judged) == labels.to_numpy()[judges.rows]
        else:  # C4.5 can skip the encoding, which would take most of its time
            tree = grow(dealer.as_evidence(part).of(dataset))
            is_right = tree.judge(encoded.values, encoded.n_rows).winners == encoded.labels
        return round(float(np.average(is_right, weights=judges.weights)), _DIGITS)

    return accuracy


def _fitted(classifier: Any, original: Any, labels: pd.Series, part: Part) -> Any:
    weights = {} if part.weights is None else {"sample_weight": part.weights}
    return classifier.fit(_safe_indexing(original, part.rows), labels.iloc[part.rows], **weights)


def _labels(dataset: Dataset) -> pd.Series:
    return pd.Series(dataset.target.labels[dataset.labels], name=dataset.target.name)


def _indexable(table: Any) -> Any:
    return table if hasattr(table, "shape") or isinstance(table, list) else as_array(table)
