"""What lists and scorecards share as classifiers: the event, and the way from a risk to a decision."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from antrules.data.dataset import Dataset, make_dataset
from antrules.data.frames import Frame
from antrules.errors import InputError, listing
from antrules.kernels.arrays import Floats
from antrules.learners.base import warn_of_column_vector, with_groups, without_identifiers
from antrules.learners.priced.base import Builder, PricedLearner
from antrules.learners.priced.problem import Problem
from antrules.model.decisions.costs import class_position, cost_matrix, cutoff_costs
from antrules.model.decisions.needs import NEEDS, Need, NeedWarning, Scored
from antrules.model.matching import Matcher
from antrules.model.origin import DECISION
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import rarer_class
from antrules.parameters import require_number
from antrules.search.shared.crew import Crew

DECISION_SETTINGS = ("cutoff", "costs", *NEEDS)


class DecidingLearner(ClassifierMixin, PricedLearner):
    """Subclasses supply `_class_builder`."""

    model_: RuleClassifier

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        super().fit(X, y, sample_weight, groups)
        warn_of_column_vector(y)
        self.classes_ = self.model_.classes
        return self

    fit.__doc__ = PricedLearner.fit.__doc__

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        frame = self._checked(X)
        return self.model_.predict_proba(frame)

    def _class_builder(
        self, dataset: Dataset, event: int | None, seed: int, crew: Crew, histories: list[Floats]
    ) -> Any:
        """A `Builder` whose models predict the likeliest class, or follow `_costs`."""
        raise NotImplementedError

    def _problem(self, frame: Frame, y: Any, sample_weight: Any, groups: Any) -> Problem:
        dataset = with_groups(make_dataset(frame, y, sample_weight), frame, groups, sample_weight)
        given = [name for name in DECISION_SETTINGS if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{listing(given)} each set the cut-off, so give only one of them")
        for name in {*given, *(["monotone"] if self.monotone else [])} - {"costs"}:
            if dataset.n_classes != 2:
                raise InputError(f"{name} is for two classes, but there are {dataset.n_classes}")
        for name in set(given) - {"costs"}:
            require_number(name, getattr(self, name), 0, 1)
        return Problem(without_identifiers(dataset, frame))

    def _builder(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> Builder:
        event = self._event(problem.dataset)
        build = self._class_builder(problem.dataset, event, seed, crew, histories)
        if (need := self._need()) is None:
            return build
        folds = [(problem.part(fold.training), problem.part(fold.test)) for fold in problem.folds(seed)]
        builders = [self._class_builder(seen.dataset, event, seed, crew, []) for seen, _ in folds]

        def meeting_need(complexity: float) -> RuleClassifier:
            model = build(complexity)
            whole = _scored(model, problem)
            trials = [
                (_scored(trial, seen), _scored(trial, test))
                for trial, (seen, test) in zip((each(complexity) for each in builders), folds, strict=True)
            ]
            stricter, rates = need.proven(trials or [(whole, whole)])
            cutoff = stricter.cutoff(whole)
            if (own := whole.rates(cutoff)).flagged in (0, 1):  # true of new rows too, whatever the trials did
                rates = own
            figures = {name: float(rate) for name, rate in rates._asdict().items()}
            record = {
                "need": need.name,
                "share": need.share,
                "cutoff": cutoff,
                **figures,
                "note": need.shortfall(rates),
            }
            return replace(model.with_cutoff(cutoff), origin={**model.origin, DECISION: record})

        return meeting_need

    def _learnt(self, problem: Problem, seed: int, crew: Crew, histories: list[Floats]) -> Any:
        model = super()._learnt(problem, seed, crew, histories)
        if note := model.origin.get(DECISION, {}).get("note"):
            warnings.warn(note, NeedWarning, stacklevel=4)
        return model

    def _need(self) -> Need | None:
        return next((Need(name, float(getattr(self, name))) for name in NEEDS if getattr(self, name) is not None), None)

    def _costs(self, dataset: Dataset, event: int | None) -> Floats | None:
        """The costs that `costs` or `cutoff` stand for."""
        if self.cutoff is not None and event is not None:
            return cutoff_costs(event, self.cutoff)
        return None if self.costs is None else cost_matrix(dataset.target, self.costs)

    def _event(self, dataset: Dataset) -> int | None:
        classes = dataset.target.classes
        if self.positive_class is not None:
            position = class_position(dataset.target, self.positive_class, "positive_class")
            return position if len(classes) == 2 else None
        if self.monotone:  # a direction must not turn round because the other class happens to be the rarer
            if classes not in ((0, 1), (-1, 1)):
                raise InputError(f"monotone needs positive_class: is it about the risk of {listing(classes)}?")
            return 1
        return rarer_class(dataset.class_totals()) if len(classes) == 2 else None


def _scored(model: RuleClassifier, rows: Problem) -> Scored:
    dataset = rows.dataset
    return Scored(model.risks(Matcher.for_dataset(dataset)), dataset.labels == model.event, dataset.all_weights)
