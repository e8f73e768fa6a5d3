"""A decision tree, and a model with one tree for each class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.model.answers import LabelledRows
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule, require_class_weights, rounded
from antrules.model.storage import records
from antrules.model.text.phrases import label_text, number_text, per_class_text, quote
from antrules.model.trees.base import TIED, TreeModel
from antrules.model.trees.shape import NodeRecord, Tree

TREE_HEADING = "A tree for {}. Follow the branches that match, down to a numbered leaf."
CLASS_TREES_HEADING = "Trees for {}. Each gives its class a score, and the highest score wins."
TIES = "A tie goes to the first of:"
CLASS_ORDER = f"A leaf's probabilities are shares of its counts. {TIES}"
SCORES = "A score is exactly (own + prior) / (own + rest + 1). Probabilities are shares of the scores."
APPLIED_WEIGHTS = "The counts already include the class weights:"


class _TreeRecord(Struct):
    target: dict[str, Any]
    class_weights: tuple[float, ...] | None
    nodes: list[NodeRecord]


class _ClassTreesRecord(Struct):
    target: dict[str, Any]
    prior: tuple[float, ...]
    trees: list[list[NodeRecord]]
    applied_weights: tuple[float, ...] | None = None


@dataclass(frozen=True, repr=False, eq=False)
class DecisionTree(TreeModel):
    """A leaf's probabilities are proportional to counts x class_weights."""

    kind = "tree"

    schema: Schema
    target: Target
    tree: Tree
    class_weights: tuple[float, ...] | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_class_weights(self.class_weights, len(self.target.classes))
        object.__setattr__(self, "trees", (self.tree,))

    @property
    def heading(self) -> str:
        return TREE_HEADING.format(quote(self.target.name))

    @cached_property
    def points(self) -> NDArray[np.float64]:
        evidence = self.tree.evidence * self.tree_weights(0)
        return evidence / evidence.sum(axis=1, keepdims=True)

    @cached_property
    def backed(self) -> NDArray[np.intp]:
        return _leader(self.points)

    @property
    def preference(self) -> Sequence[int]:
        return range(len(self.target.classes))

    @cached_property
    def ranking(self) -> NDArray[np.intp]:
        return np.argsort(-self.tree.counts.sum(axis=1), kind="stable")

    def tree_weights(self, position: int) -> NDArray[np.float64]:
        return np.array(self.class_weights or [1.0] * len(self.target.classes))

    def outcome_text(self, leaf: int) -> str:
        return label_text(self.target.classes[self.backed[leaf]])

    def figures_text(self, leaf: int) -> str:
        return per_class_text(self.target.classes, self.tree.counts[leaf])

    def to_rules(self) -> RuleClassifier:
        leaves = zip(self.conjunctions, self.backed.tolist(), self.tree.counts.tolist(), strict=True)
        rules = [Rule(path, prediction, tuple(counts)) for path, prediction, counts in leaves]
        overall = self.tree.counts.sum(axis=0, keepdims=True) * self.tree_weights(0)
        return _as_list(self, rules, int(_leader(overall / overall.sum())[0]))

    def counted(self, rows: LabelledRows) -> Self:
        return replace(self, tree=self.tree.counted(self.schema, rows, self.tree_weights(0)))

    def to_dict(self) -> dict[str, Any]:
        target = records.target_record(self.target)
        return {"target": target, "class_weights": self.class_weights, "nodes": self.tree.to_records()}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        found = convert(content, _TreeRecord)
        target = records.parse_target(found.target)
        tree = Tree.from_records(found.nodes, schema, len(target.classes))
        return cls(schema, target, tree, found.class_weights, origin)

    def _rule_columns(self) -> Mapping[str, Any]:
        counts = self.tree.counts
        own_class = (np.arange(self.n_rules), self.backed)
        return {
            "prediction": self.classes[self.backed],
            "probability": self.points[own_class],
            "training_rows": counts.sum(axis=1),
            "training_correct": counts[own_class],
            **{f"count({label_text(label)})": counts[:, at] for at, label in enumerate(self.target.classes)},
        }

    def _scoring_notes(self) -> Iterator[str]:
        order = ", ".join(map(label_text, self.target.classes))
        yield f"{CLASS_ORDER} {order}"


@dataclass(frozen=True, repr=False, eq=False)
class ClassTrees(TreeModel):
    """Each class has a tree that scores it against the rest, and the highest score wins.

    A tree counts (the rest, its class), with any class weights already applied.

    Attributes:
        prior: Each class's share of the training weight.
        applied_weights: Those class weights, which a recount applies again.
    """

    kind = "class-trees"
    class_weights = None

    schema: Schema
    target: Target
    trees: tuple[Tree, ...]
    prior: tuple[float, ...]
    applied_weights: tuple[float, ...] | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_class_weights(self.applied_weights, len(self.target.classes))

    @property
    def heading(self) -> str:
        return CLASS_TREES_HEADING.format(quote(self.target.name))

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """Each leaf's score for its tree's class. A leaf claims its rows if this is above a half."""
        evidence = np.concatenate([tree.evidence for tree in self.trees])
        return (evidence[:, 1] + np.take(self.prior, self.backed)) / (evidence.sum(axis=1) + 1)

    @cached_property
    def points(self) -> NDArray[np.float64]:
        return np.eye(len(self.trees))[self.backed] * self.scores[:, None]

    @cached_property
    def backed(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.trees)), [len(tree.counts) for tree in self.trees])

    @cached_property
    def preference(self) -> Sequence[int]:
        return np.argsort(-np.array(self.prior), kind="stable").tolist()

    @cached_property
    def ranking(self) -> NDArray[np.intp]:
        order = np.argsort(-self.scores, kind="stable")
        levels = np.cumsum(-np.diff(self.scores[order], prepend=1.0) > TIED)
        return order[np.lexsort((np.argsort(self.preference)[self.backed[order]], levels))]

    def tree_weights(self, position: int) -> NDArray[np.float64]:
        return np.ones(2)

    def tree_title(self, position: int) -> str:
        return f"Tree for {label_text(self.target.classes[position])}, prior {number_text(self.prior[position])}."

    def outcome_text(self, leaf: int) -> str:
        label = label_text(self.target.classes[self.backed[leaf]])
        return f"{'not ' * bool(self.scores[leaf] <= 0.5)}{label} (score {self.scores[leaf]:.3g})"

    def figures_text(self, leaf: int) -> str:
        rest, own = self._counts[leaf]
        return f"[own: {number_text(own)}, rest: {number_text(rest)}]"

    def to_rules(self) -> RuleClassifier:
        """The leaves, highest score first. They have no counts until the list is recounted."""
        nothing = (0.0,) * len(self.trees)
        rules = [Rule(self.conjunctions[leaf], int(self.backed[leaf]), nothing) for leaf in self.ranking.tolist()]
        return _as_list(self, rules, self.preference[0])

    def counted(self, rows: LabelledRows) -> Self:
        if self.applied_weights is None and self.origin.get("settings", {}).get("class_weight"):
            raise InputError("this file does not hold the class weights that are in its counts; fit the model again")
        weights = rows.weights * np.take(self.applied_weights, rows.classes) if self.applied_weights else rows.weights
        # A score adds one row's prior to the counts, which would drown weights that sum to little.
        effective_rows = rows.weights.sum() ** 2 / np.square(rows.weights).sum()
        weights = weights * max(1.0, max(rows.weights.sum(), effective_rows) / weights.sum())
        trees = (
            tree.counted(self.schema, LabelledRows(rows.values, (rows.classes == at) * 1, weights), np.ones(2))
            for at, tree in enumerate(self.trees)
        )
        return replace(self, trees=tuple(trees))

    def to_dict(self) -> dict[str, Any]:
        trees = [tree.to_records() for tree in self.trees]
        record = {"target": records.target_record(self.target), "prior": self.prior, "trees": trees}
        return {**record, "applied_weights": self.applied_weights} if self.applied_weights else record

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        found = convert(content, _ClassTreesRecord)
        target = records.parse_target(found.target)
        trees = tuple(Tree.from_records(nodes, schema, 2) for nodes in found.trees)
        is_complete = 0 < len(trees) == len(found.prior) == len(target.classes)
        if not is_complete or not all(0 < share <= 1 for share in found.prior):
            raise ValueError("each class needs a tree, and a prior between 0 and 1")
        return cls(schema, target, trees, found.prior, found.applied_weights, origin)

    @cached_property
    def _counts(self) -> NDArray[np.float64]:
        return np.concatenate([tree.counts for tree in self.trees])

    def _is_cited(self, leaf: int, winner: int) -> bool:
        return self.backed[leaf] == winner or self.scores[leaf] > 0.5

    def _rule_columns(self) -> Mapping[str, Any]:
        return {
            "prediction": self.classes[self.backed],
            "score": self.scores,
            "training_rows": self._counts.sum(axis=1),
            "training_correct": self._counts[:, 1],
        }

    def _scoring_notes(self) -> Iterator[str]:
        order = ", ".join(label_text(self.target.classes[position]) for position in self.preference)
        yield SCORES
        yield f"{TIES} {order}"
        if self.applied_weights:
            yield f"{APPLIED_WEIGHTS} {per_class_text(self.target.classes, self.applied_weights)}"


def _leader(shares: NDArray[np.float64]) -> NDArray[np.intp]:
    return (shares + TIED >= shares.max(axis=1, keepdims=True)).argmax(axis=1)


def _as_list(model: TreeModel, rules: list[Rule], default: int) -> RuleClassifier:
    n_classes = len(model.target.classes)
    rules = [*rules, Rule((), default, (0.0,) * n_classes)]
    end = next(at for at, rule in enumerate(rules, 1) if not rule.conditions)
    prior = rounded(np.full(n_classes, 1 / n_classes))
    outcome = Classes(model.target, prior, model.class_weights)
    return RuleClassifier(model.schema, tuple(rules[:end]), outcome, FirstMatch(), origin=model.origin)
