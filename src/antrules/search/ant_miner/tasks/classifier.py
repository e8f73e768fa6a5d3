"""From a data set and a recipe to a classification model: a list, an unordered set, or a vote among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.subsets import deal_folds, subset
from antrules.kernels.arrays import Floats
from antrules.model.base import Classifier
from antrules.model.building import class_outcome, rule_list, rule_set, vote
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.ant_miner.miner import FoundRule, Miner
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.rules.covering import cover_each_class, cover_in_order, largest_class
from antrules.search.ant_miner.tasks.classes import classes_task
from antrules.search.ant_miner.trace import Tracer
from antrules.search.shared.class_weights import class_weighted
from antrules.search.shared.crew import Crew
from antrules.search.shared.screening import screened
from antrules.search.shared.sorted_rows import counted_weights

_FEWEST_ROWS_TO_HOLD_OUT = 250


@dataclass
class ClassifierSearch:
    """One fit. Searches see weighted samples of the rows; the model's counts come from all of them."""

    dataset: Dataset
    recipe: Recipe
    class_weights: tuple[float, ...] | None
    crew: Crew
    tracer: Tracer
    histories: list[Floats] = field(default_factory=list)

    def run(self, seed: int) -> Classifier:
        weighted = class_weighted(self.dataset, self.class_weights)
        weighted = screened(replace(weighted, weights=counted_weights(weighted.weights)), self.recipe.max_attributes)
        return self._vote(weighted, seed) if self.recipe.n_voters > 1 else self._model(weighted, seed)

    def _vote(self, weighted: Dataset, seed: int) -> RuleClassifier:
        """Each voter learns from a bootstrap sample, and weighs its accuracy on the rows that it did not see."""
        chance, voters, accuracies = np.random.default_rng(seed), [], []
        for _ in range(self.recipe.n_voters):
            drawn = np.sort(chance.integers(weighted.n_rows, size=weighted.n_rows))
            voters.append(self._model(subset(weighted, drawn), int(chance.integers(2**62))))
            unseen = np.setdiff1d(np.arange(weighted.n_rows), drawn)
            judged = subset(weighted, unseen if len(unseen) else drawn)
            predicted = voters[-1].decided_classes(Matcher(self.dataset.schema, judged.values, judged.n_rows))
            accuracies.append(np.average(predicted == judged.labels, weights=judged.weights))
            if self.crew.seconds_left <= 0 or self.tracer.has_stopped:
                break
        return vote(self.dataset, voters, accuracies)

    def _model(self, weighted: Dataset, seed: int) -> RuleClassifier:
        recipe = self.recipe
        held_out = weighted if recipe.early_stopping else None  # too few rows to spare judge themselves
        if recipe.early_stopping and weighted.n_rows >= _FEWEST_ROWS_TO_HOLD_OUT:
            is_held_out = deal_folds(weighted.labels, 3, seed) == 2
            weighted, held_out = subset(weighted, ~is_held_out), subset(weighted, is_held_out)
        miner = Miner(weighted, recipe, classes_task(weighted.n_classes), seed, self.crew, tracer=self.tracer)
        if recipe.builds_lists:
            found = miner.run()
        elif recipe.is_unordered:
            found = list(cover_each_class(miner))
        else:
            found = _while_errors_fall(cover_in_order(miner), held_out, largest_class(miner))
        self.histories += miner.histories
        default = largest_class(miner) if recipe.is_unordered or recipe.graph == "dag" else miner.default_class(found)
        while found and recipe.covering == "sequential" and found[-1].label == default:
            found.pop()
        outcome = class_outcome(self.dataset, one_row_each(self.dataset), self.class_weights)
        if not recipe.is_unordered:
            rules = [*(Rule(rule.conditions, rule.label) for rule in found), Rule((), default)]
            return rule_list(self.dataset, rules, outcome)
        rules = [
            *(Rule(rule.conditions, rule.label, quality=min(rule.quality, 1e300)) for rule in found),
            Rule((), default),
        ]
        return rule_set(self.dataset, rules, outcome, recipe.conflict.replace("_", "-"))


def one_row_each(dataset: Dataset) -> tuple[float, ...]:
    """Laplace's prior, in the units of the user's weights."""
    weights = dataset.weights
    row = 1.0 if weights is None or counted_weights(weights) is weights else float(f"{weights.mean():.6g}")
    return (row,) * dataset.n_classes


def _while_errors_fall(rules: Iterable[FoundRule], held_out: Dataset | None, default: int) -> list[FoundRule]:
    """The rules up to, and without, the first that makes more errors on the held-out rows than the default would."""
    if held_out is None:
        return list(rules)
    matcher, kept = Matcher(held_out.schema, held_out.values, held_out.n_rows), []
    undecided = np.ones(held_out.n_rows) if held_out.weights is None else held_out.weights.copy()
    for rule in rules:
        covered = matcher.covers(rule.conditions)
        totals = np.bincount(held_out.labels[covered], undecided[covered], held_out.n_classes)
        if totals[rule.label] < totals[default]:
            break
        kept.append(rule)
        undecided[covered] = 0
    return kept
