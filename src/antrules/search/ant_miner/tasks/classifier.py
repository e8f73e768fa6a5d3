"""From a data set and a recipe to a classification model: a list, an unordered set, or a vote among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.splits import Dealer
from antrules.data.subsets import subset
from antrules.data.weights import as_evidence
from antrules.kernels.arrays import Floats
from antrules.kernels.bitsets import unpack
from antrules.model.base import Classifier
from antrules.model.building import class_outcome, counted_classifier, rule_list, rule_set, vote
from antrules.model.combiners.base import Combiner
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.sets import Unordered
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.ant_miner.miner import FoundRule, Miner
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.rules.covering import cover_each_class, cover_in_order, largest_class
from antrules.search.ant_miner.tasks.classes import classes_task, measured
from antrules.search.ant_miner.trace import Tracer
from antrules.search.shared.class_weights import class_shifted
from antrules.search.shared.crew import Crew
from antrules.search.shared.screening import screened

_FEWEST_ROWS_TO_HOLD_OUT = 250
# A model holds only finite numbers, and a perfect rule's collective strength is infinite.
_MOST_QUALITY = 1e300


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
        evidence = as_evidence(self.dataset)
        # Laplace's prior is one row of each class, in the units of the user's weights.
        one_row = float(f"{self.dataset.all_weights.sum() / evidence.all_weights.sum():.6g}")
        outcome = class_outcome(self.dataset, [one_row] * self.dataset.n_classes, self.class_weights)
        searched = screened(class_shifted(evidence, self.class_weights), self.recipe.max_attributes)
        learn = self._vote if self.recipe.n_voters > 1 else self._model
        return learn(searched, outcome, seed)

    def _vote(self, searched: Dataset, outcome: Classes, seed: int) -> RuleClassifier:
        """Each voter learns from a bootstrap sample, and weighs its accuracy on the rows that it did not see."""
        chance = np.random.default_rng(seed)
        voters = []
        accuracies = []
        for _ in range(self.recipe.n_voters):
            drawn = np.sort(chance.integers(searched.n_rows, size=searched.n_rows))
            voters.append(self._model(subset(searched, drawn), outcome, int(chance.integers(2**62))))
            unseen = np.setdiff1d(np.arange(searched.n_rows), drawn)
            judged = subset(searched, unseen if len(unseen) else drawn)
            predicted = voters[-1].decided_classes(Matcher(self.dataset.schema, judged.values, judged.n_rows))
            accuracies.append(np.average(predicted == judged.labels, weights=judged.weights))
            if self.crew.seconds_left <= 0 or self.tracer.has_stopped:
                break
        return vote(self.dataset, voters, accuracies)

    def _model(self, searched: Dataset, outcome: Classes, seed: int) -> RuleClassifier:
        recipe = self.recipe
        training, held_out = _with_held_out(searched, seed) if recipe.early_stopping else (searched, None)
        miner = Miner(training, recipe, classes_task(training.n_classes), seed, self.crew, tracer=self.tracer)
        if recipe.builds_lists:
            found = miner.run()
        elif recipe.is_unordered:
            found = [rule._replace(quality=_quality_on_all_rows(miner, rule)) for rule in cover_each_class(miner)]
        else:
            found = _while_errors_fall(cover_in_order(miner), held_out, largest_class(miner))
        self.histories += miner.histories
        default = largest_class(miner) if recipe.graph == "dag" else miner.default_class(found)
        rules = [Rule(rule.conditions, rule.label, quality=min(rule.quality, _MOST_QUALITY)) for rule in found]
        rules.append(Rule((), default))
        if recipe.n_voters == 1:  # a voter keeps the classes of its own sample
            rules = self._true_to_counts(rules, outcome)
        if recipe.is_unordered:
            return rule_set(self.dataset, rules, outcome, recipe.conflict.replace("_", "-"))
        while recipe.covering == "sequential" and len(rules) > 1 and rules[-2].prediction == rules[-1].prediction:
            del rules[-2]
        return rule_list(self.dataset, rules, outcome)

    def _true_to_counts(self, rules: list[Rule], outcome: Classes) -> list[Rule]:
        """A rule whose class was chosen first may cover more rows of another, and would contradict its probabilities.

        In a list it takes that class. A set drops it, which on the benchmark suite was more accurate and shorter.
        """
        if not self.recipe.is_unordered:
            return self._relabelled(rules, outcome, FirstMatch())
        pairs = zip(rules, self._relabelled(rules, outcome, Unordered()), strict=True)
        kept = [rule for rule, likeliest in pairs if rule == likeliest or not rule.conditions]
        return self._relabelled(kept, outcome, Unordered())  # other rows now reach the ELSE

    def _relabelled(self, rules: list[Rule], outcome: Classes, combiner: Combiner) -> list[Rule]:
        """Each rule with the likeliest class of its training rows. A tie keeps its own."""
        plain = [Rule(rule.conditions, rule.prediction) for rule in rules]
        counted = counted_classifier(self.dataset, plain, outcome, combiner).rules
        return [
            rule if amounts[rule.prediction] == amounts.max() else replace(rule, prediction=int(amounts.argmax()))
            for rule, amounts in zip(rules, outcome.says(counted).amounts, strict=True)
        ]


def _with_held_out(searched: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Two thirds to learn from and one to judge by. Too few rows to spare any judge themselves."""
    is_enough = searched.all_weights.sum() >= _FEWEST_ROWS_TO_HOLD_OUT
    folds = Dealer(searched).deal(3, seed) if is_enough else []
    return (folds[-1].training.of(searched), folds[-1].test.of(searched)) if folds else (searched, searched)


def _quality_on_all_rows(miner: Miner, rule: FoundRule) -> float:
    """A rule was scored on the rows that remained. A class's last rule would then outrank better ones of others."""
    rows = miner.search.rows
    cells = 2 * ~unpack(miner.rows_of(rule), len(rows.labels)) + (rows.labels != rule.label)
    tp, fp, fn, tn = np.bincount(cells, rows.weights if len(rows.weights) else None, 4) * rows.unit
    settings = miner.search.settings
    return measured(settings, settings.quality, tp, fp, fn, tn, len(rule.terms), len(rows.class_totals))


def _while_errors_fall(rules: Iterable[FoundRule], held_out: Dataset | None, default: int) -> list[FoundRule]:
    """The rules up to, and without, the first that makes more errors on the held-out rows than the default would."""
    if held_out is None:
        return list(rules)
    matcher = Matcher(held_out.schema, held_out.values, held_out.n_rows)
    kept = []
    undecided = np.ones(held_out.n_rows) if held_out.weights is None else held_out.weights.copy()
    for rule in rules:
        covered = matcher.covers(rule.conditions)
        totals = np.bincount(held_out.labels[covered], undecided[covered], held_out.n_classes)
        if totals[rule.label] < totals[default]:
            break
        kept.append(rule)
        undecided[covered] = 0
    return kept
