"""The price of readability: shorter and longer models, a linear one and boosting, all on the same folds."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from antrules.data.splits import Fold, Part
from antrules.kernels.threads import thread_count, threaded_map
from antrules.learners.registry import DEFAULT, make_learner
from antrules.search.shared.screening import screened
from antrules.study.contenders import with_encoding
from antrules.study.design import Design
from antrules.study.estimate import Estimate, pooled_results
from antrules.study.folds import FoldResult, fit_fold
from antrules.study.measures.bands import percentiles
from antrules.study.scores import model_sizes
from antrules.study.tasks import AMOUNT, CLASSES, SURVIVAL

REPORTED = "this model"
LIST = "list"
SCORECARD = "scorecard"
BOOSTING = "boosted trees"

_SCORECARDS = {CLASSES: "scorecard", AMOUNT: "scorecard-reg", SURVIVAL: "scorecard-survival"}
_LINEAR_NAMES = {CLASSES: "logistic regression", AMOUNT: "linear regression", SURVIVAL: "hazard regression"}
_LIST_SIZES: tuple[dict[str, Any], ...] = ({"complexity": 0.4}, {}, {"complexity": 2.0})
_SCORECARD_SIZES: tuple[dict[str, Any], ...] = ({"max_size": 5}, {}, {"max_size": 24, "complexity": 2.0})
_EFFORT = 0.25  # on five risk tables this halved the time, and changed the mean AUC by under 0.01
# A list for an amount is sized by the fewest rows that a rule may decide. Such broad rules need few rows to learn.
_SHARES_IN_A_RULE = (0.15, 0.04)
_ROWS_FOR_BROAD_RULES = 2_000
# Folds are taken until they test this many rows. The models are compared on the same rows, so that is precise enough.
_ENOUGH_TESTED = 1_800
_ENOUGH_FOR_A_RISK = 3_500  # only the few rows with the event say much
_MOST_COLUMNS = 100
_N_AMOUNT_CLASSES = 4  # for choosing those
_MOST_TRAINING_ROWS = 30_000
_BOOSTING = {"max_leaf_nodes": 8, "min_samples_leaf": 10, "max_features": 0.3, "max_bins": 63, "early_stopping": False}
_INCIDENTAL = ("n_jobs", "progress", "random_state", "protected", "effort")
_N_ROUNDS = 100
_MOST_TREES = 600  # each class has a tree in every round


class Peers(NamedTuple):
    """Other models, tested on `n_rows` rows of `n_folds` folds.

    Attributes:
        models: Each one's `shape`, `settings` and mean `n_conditions`, and its headline `score` with `low` and `high`.
        sampled_rows, chosen_columns: How many the others learnt from, if not all.
    """

    models: pd.DataFrame
    n_folds: int
    n_rows: int
    sampled_rows: int | None
    chosen_columns: int | None


class _Peer(NamedTuple):
    shape: str
    learner: Any
    settings: str = ""
    most_rows: int = _MOST_TRAINING_ROWS


def peers_of(learner: Any, design: Design, estimated: Estimate, protected: Sequence[str], seed: int) -> Peers | None:
    table = design.table
    inputs = table.predictors.drop(columns=[name for name in table.predictors if str(name) in protected])
    if table.task not in _SCORECARDS or inputs.empty:
        return None
    chosen = _chosen_folds(estimated, is_in_time=design.order is not None)
    folds = [estimated.folds[at] for at in chosen]
    is_sampled = any(len(fold.training.rows) > _MOST_TRAINING_ROWS for fold in folds)
    peers = [*_readable_peers(table.task, len(folds[0].training.rows), seed), *_other_peers(design, seed)]
    peers = [peer for peer in peers if not _is_same(peer.learner, learner)]
    fits = _fit_all(peers, folds, design, inputs, thread_count(learner.get_params().get("n_jobs")))
    own = [estimated.fits[at] for at in chosen]
    records = [_record(_Peer(REPORTED, learner), own, design)]
    records += [_record(peer, fits[at * len(folds) : (at + 1) * len(folds)], design) for at, peer in enumerate(peers)]
    n_rows = pooled_results(design, own).n_rows
    sampled_rows = _MOST_TRAINING_ROWS if is_sampled else None
    chosen_columns = _MOST_COLUMNS if len(inputs.columns) > _MOST_COLUMNS else None
    return Peers(pd.DataFrame(records), len(folds), n_rows, sampled_rows, chosen_columns)


def _chosen_folds(estimated: Estimate, is_in_time: bool) -> list[int]:
    """In time the last periods come first, since their models have learnt most."""
    order = np.arange(len(estimated.folds))[:: -1 if is_in_time else 1]
    tested = np.cumsum([len(estimated.folds[at].test.rows) for at in order])
    enough = _ENOUGH_FOR_A_RISK if len(estimated.results.truth.classes) == 2 else _ENOUGH_TESTED
    return sorted(order[: tested.searchsorted(enough) + 1].tolist())


def _sampled(fold: Fold, n_rows: int) -> Fold:
    rows, weights = fold.training
    kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:n_rows])
    return Fold(Part(rows[kept], None if weights is None else weights[kept]), fold.test)


def _best_columns(design: Design, inputs: pd.DataFrame, fold: Fold) -> pd.DataFrame:
    """Of a wide table, those that the fold's training rows tie most firmly to the answer."""
    if len(inputs.columns) <= _MOST_COLUMNS:
        return inputs
    part = _sampled(fold, _MOST_TRAINING_ROWS).training
    dataset = part.of(design.dataset)
    answers = design.table.truth.outcomes()[part.rows]
    if design.table.task == AMOUNT:
        answers = (percentiles(answers, dataset.all_weights) * _N_AMOUNT_CLASSES).astype(np.int64)
    names = {str(name): name for name in inputs.columns}
    schema = replace(dataset.schema, columns=tuple(each for each in dataset.schema.columns if each.name in names))
    kept = screened(replace(dataset, schema=schema, labels=answers), _MOST_COLUMNS).schema.columns
    return inputs[[names[column.name] for column in kept]]


def _readable_peers(task: str, n_rows: int, seed: int) -> Iterator[_Peer]:
    def peer(shape: str, name: str, settings: dict[str, Any]) -> _Peer:
        text = ", ".join(f"{setting}={value:g}" for setting, value in settings.items()) or "default size"
        learner = make_learner(name, **settings, random_state=seed, n_jobs=1, progress=False)
        return _Peer(shape, learner.set_params(effort=_EFFORT) if hasattr(learner, "effort") else learner, text)

    yield from (peer(SCORECARD, _SCORECARDS[task], settings) for settings in _SCORECARD_SIZES)
    if task == CLASSES:
        yield from (peer(LIST, DEFAULT, settings) for settings in _LIST_SIZES)
    for share in _SHARES_IN_A_RULE if task == AMOUNT else ():
        found = peer(LIST, "ant-miner-reg", {"min_cases": math.ceil(share * min(n_rows, _ROWS_FOR_BROAD_RULES))})
        sampled = f", on {_ROWS_FOR_BROAD_RULES:,} rows" if n_rows > _ROWS_FOR_BROAD_RULES else ""
        yield found._replace(settings=found.settings + sampled, most_rows=_ROWS_FOR_BROAD_RULES)


def _other_peers(design: Design, seed: int) -> list[_Peer]:
    task = design.table.task
    if task == CLASSES:
        n_rounds = min(_N_ROUNDS, math.ceil(_MOST_TREES / design.dataset.n_classes))
        linear = LogisticRegression(C=0.1 if design.dataset.n_classes == 2 else 1.0, max_iter=200)  # risks are noisy
        trees = HistGradientBoostingClassifier(max_iter=n_rounds, l2_regularization=5, random_state=seed, **_BOOSTING)
    elif task == AMOUNT:
        linear = Ridge()
        trees = HistGradientBoostingRegressor(max_iter=2 * _N_ROUNDS, random_state=seed, **_BOOSTING)
    else:
        linear = HazardModel(PoissonRegressor(alpha=1e-3))
        boosted = HistGradientBoostingRegressor(loss="poisson", l2_regularization=5, random_state=seed, **_BOOSTING)
        trees = HazardModel(boosted.set_params(learning_rate=0.05))
    scaled = with_encoding(linear)
    scaled.steps.insert(-1, ("scaler", StandardScaler()))
    return [_Peer(_LINEAR_NAMES[task], scaled), _Peer(BOOSTING, with_encoding(trees))]


def _is_same(first: Any, second: Any) -> bool:
    def settings(learner: Any) -> str:
        return repr({name: value for name, value in learner.get_params().items() if name not in _INCIDENTAL})

    return type(first) is type(second) and settings(first) == settings(second)


def _fit_all(
    peers: Sequence[_Peer], folds: Sequence[Fold], design: Design, inputs: pd.DataFrame, n_threads: int
) -> list[FoldResult | None]:
    """Each peer on each fold. A peer that refuses a fold, such as one without events, has None."""
    given = [(fold, _best_columns(design, inputs, fold)) for fold in folds]
    libraries = ThreadpoolController()

    def fit(job: tuple[_Peer, tuple[Fold, pd.DataFrame]]) -> FoldResult | None:
        peer, (fold, columns) = job
        with libraries.limit(limits=1, user_api="openmp"):  # this limit is each thread's own
            try:
                return fit_fold(peer.learner, design.table, _sampled(fold, peer.most_rows), columns)
            except ValueError:
                return None

    with warnings.catch_warnings(), libraries.limit(limits=1), threaded_map(n_threads) as each:
        warnings.simplefilter("ignore")  # they are about models that the user did not ask for
        return list(each(fit, product(peers, given)))


def _record(peer: _Peer, attempts: Sequence[FoldResult | None], design: Design) -> dict[str, Any]:
    record = {"shape": peer.shape, "settings": peer.settings}
    fits = [fit for fit in attempts if fit is not None]
    if len(fits) < len(attempts):
        return record
    found = pooled_results(design, fits).headline
    is_readable = peer.shape in (REPORTED, LIST, SCORECARD)
    size = np.mean([model_sizes(fit.learner)["n_conditions"] for fit in fits]) if is_readable else math.nan
    return record | {"n_conditions": size, "score": found.value, "low": found.low, "high": found.high}


class HazardModel(BaseEstimator):
    """Proportional hazards by Poisson regression. A row's exposure is the table's cumulative hazard at its time."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        times, events = np.asarray(y, np.float64).T
        weights = np.ones(len(times)) if sample_weight is None else sample_weight
        places = np.unique(times, return_inverse=True)[1]
        at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
        exposures = (np.bincount(places, weights * events) / at_risk).cumsum()[places]
        seen = exposures > 0
        rates = events[seen] / exposures[seen]
        self.regressor_ = clone(self.regressor).fit(X[seen], rates, sample_weight=(weights * exposures)[seen])
        return self

    def predict(self, X: Any) -> Any:
        return self.regressor_.predict(X)
