"""What the tree models share. Each leaf is a rule, and adds its points to the classes of the rows that reach it."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table
from antrules.data.frames import as_frame
from antrules.model.answers import LabelledRows, labelled_rows
from antrules.model.base import Classifier
from antrules.model.conditions import Condition, Conjunction
from antrules.model.listing import Entry, Listing
from antrules.model.profile import reprofiled
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import TIE_MARGIN, probabilities
from antrules.model.text.page import BRACKETS, RECOUNTED
from antrules.model.text.phrases import conjunction_text, per_class_text
from antrules.model.trees.shape import OTHERWISE, Arrival, Tree

# Totals this close are tied. It is far above the rounding of any order of addition, so every export agrees.
TIED = TIE_MARGIN / 10

# The key in `origin` under which instance selection says how many rows it kept.
KEPT_ROWS = "kept_rows"

SELECTION = "The tree was trained on a selection:"
CLASS_WEIGHTS = "First multiply the counts by the class weights:"
_BLANKS = (
    "A blank takes every branch, in proportion to the training rows under it, and the leaves' answers are blended."
)
_OTHERWISE = f"'{OTHERWISE}' takes any value that no other branch names, even one that was never seen."
_EMPTY_SPLIT = "A split without any rows uses those of the split above it."
NOTES = (_BLANKS, _OTHERWISE, _EMPTY_SPLIT)


class Verdicts(NamedTuple):
    arrivals: list[Arrival]
    totals: NDArray[np.float64]
    winners: NDArray[np.intp]


class TreeModel(Classifier):
    """The class with the most points wins. Leaves are numbered in one run through the trees."""

    exports = frozenset({"sql", "pmml", "python", "svg"})
    trees: tuple[Tree, ...]
    class_weights: tuple[float, ...] | None

    @property
    @abstractmethod
    def heading(self) -> str: ...

    @property
    @abstractmethod
    def points(self) -> NDArray[np.float64]:
        """What each leaf gives each class."""

    @property
    @abstractmethod
    def backed(self) -> NDArray[np.intp]:
        """The class for which each leaf speaks."""

    @property
    @abstractmethod
    def preference(self) -> Sequence[int]:
        """The classes, in the order in which they win ties."""

    @property
    @abstractmethod
    def ranking(self) -> NDArray[np.intp]:
        """Of the leaves that a row reaches, its rule is the first here. Those that back its class come before all."""

    @abstractmethod
    def tree_weights(self, position: int) -> NDArray[np.float64]:
        """What a tree's counts are multiplied by."""

    @abstractmethod
    def outcome_text(self, leaf: int) -> str: ...

    @abstractmethod
    def figures_text(self, leaf: int) -> str: ...

    @abstractmethod
    def to_rules(self) -> RuleClassifier:
        """A list that agrees on every row that meets no blank on its way down. A list cannot blend."""

    @abstractmethod
    def counted(self, rows: LabelledRows) -> Self:
        """The same branches, with these rows in the leaves."""

    @abstractmethod
    def _rule_columns(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _scoring_notes(self) -> Iterator[str]: ...

    def tree_title(self, position: int) -> str | None:
        return None

    def _is_cited(self, leaf: int, winner: int) -> bool:
        """Whether an explanation names this leaf, when the row reaches it."""
        return True

    def all_conditions(self) -> Iterator[Condition]:
        return (test for tree in self.trees for test in tree.tests if test)

    @property
    def n_rules(self) -> int:
        return sum(len(tree.counts) for tree in self.trees)

    @property
    def n_nodes(self) -> int:
        return sum(len(tree.depths) for tree in self.trees)

    @property
    def n_conditions(self) -> int:
        """The tests on the way to each leaf, added up."""
        return sum(tree.depths[node] for tree in self.trees for node in tree.leaves)

    @cached_property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.column for tree in self.trees for test in tree.tests if test))

    @cached_property
    def offsets(self) -> list[int]:
        """The position of each tree's first leaf."""
        return [0, *accumulate(len(tree.counts) for tree in self.trees[:-1])]

    @cached_property
    def conjunctions(self) -> list[Conjunction]:
        return [path for tree in self.trees for path in tree.conjunctions(self.schema)]

    def judge(self, values: Mapping[str, Values], n_rows: int) -> Verdicts:
        """Score columns that are already encoded, such as a `Dataset`'s. `winners` are positions in `classes`."""
        arrivals = [
            Arrival(offset + leaf, rows, shares)
            for at, (tree, offset) in enumerate(zip(self.trees, self.offsets, strict=True))
            for leaf, rows, shares in tree.route(self.schema, values, n_rows, self.tree_weights(at))
        ]
        totals = np.zeros((len(self.preference), n_rows))
        for leaf, rows, shares in arrivals:
            for position, amount in self._gifts[leaf]:
                totals[position][rows] += amount if shares is None else amount * shares
        order = np.array(self.preference)
        return Verdicts(arrivals, totals.T, order[(totals[order] + TIED >= totals.max(axis=0)).argmax(axis=0)])

    def predict(self, table: Any) -> NDArray[Any]:
        return self.classes.take(self._verdicts(table).winners)

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        _, totals, winners = self._verdicts(table)
        return probabilities(np.ascontiguousarray(totals), winners)

    def deciding_rules(self, table: Any) -> NDArray[np.intp]:
        """The position, from 0, of the leaf that is reported for each row."""
        return self.deciding(self._verdicts(table))

    def explain(self, table: Any) -> pd.DataFrame:
        frame = as_frame(table)
        verdicts = self._verdicts(frame)
        rules = self.deciding(verdicts)
        columns = {"prediction": self.classes.take(verdicts.winners), "rule": rules + 1}
        index = pd.RangeIndex(frame.n_rows) if frame.index is None else frame.index
        return pd.DataFrame({**columns, "text": self._texts(verdicts, rules)}).set_axis(index)

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """A leaf follows its counts, so its class may change."""
        rows = labelled_rows(self.schema, self.used_columns, self.target, table, labels, sample_weight)
        recounted = replace(self.counted(rows), origin={**self.origin, RECOUNTED: True})  # type: ignore[type-var]
        return reprofiled(recounted, rows.values, len(rows.classes), rows.weights)

    @cached_property
    def listing(self) -> Listing:
        entries = [entry for position in range(len(self.trees)) for entry in self._entries(position)]
        notes = list(self.notes(bool(self.origin.get(RECOUNTED))))
        if KEPT_ROWS in self.origin:
            notes.insert(0, f"{SELECTION} {self.origin[KEPT_ROWS]} rows.")
        return Listing(self.heading, entries, notes, self._rule_columns())

    def notes(self, is_recounted: bool) -> Iterator[str]:
        source = RECOUNTED if is_recounted else "training"
        yield f"{BRACKETS} {source} rows in each leaf. A leaf without any uses all those of its split."
        if any(tree.has_empty_split for tree in self.trees):
            yield _EMPTY_SPLIT
        yield _BLANKS
        if not all(self.schema[name].is_continuous for name in self.used_columns):
            yield _OTHERWISE
        yield from self._scoring_notes()
        if self.class_weights:
            yield f"{CLASS_WEIGHTS} {per_class_text(self.target.classes, self.class_weights)}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.target.name!r}: {self.n_rules} leaves, {self.n_nodes} nodes>"

    @cached_property
    def _gifts(self) -> list[list[tuple[int, float]]]:
        """`points` without the zeros."""
        return [[(at, amount) for at, amount in enumerate(row) if amount] for row in self.points.tolist()]

    def _entries(self, position: int) -> Iterator[Entry]:
        tree = self.trees[position]
        title = self.tree_title(position)
        before = ("", title) if title else ()
        branches: list[str] = []
        for node, depth in enumerate(tree.depths):
            if node:
                branches.append("|   " * (depth - 1) + tree.branch_text(self.schema, node))
            if node not in tree.leaves:
                continue
            leaf = self.offsets[position] + tree.leaves[node]
            path = self.conjunctions[leaf]
            outcome = self.outcome_text(leaf)
            printed = f"{branches.pop()} THEN {outcome}" if node else None
            conditions = conjunction_text(self.schema, path)
            figures = self.figures_text(leaf)
            yield Entry(conditions, depth, outcome, figures, path, "ALWAYS", printed, before, tuple(branches))
            before = ()
            branches = []

    def _verdicts(self, table: Any) -> Verdicts:
        frame = as_frame(table)
        return self.judge(encode_table(self.schema, frame, self.used_columns), frame.n_rows)

    def deciding(self, verdicts: Verdicts) -> NDArray[np.intp]:
        places = np.argsort(self.ranking)
        best = np.full(len(verdicts.winners), 2 * self.n_rules)
        for leaf, rows, _ in verdicts.arrivals:
            is_against = verdicts.winners.take(rows) != self.backed[leaf]
            best[rows] = np.minimum(best.take(rows), places[leaf] + self.n_rules * is_against)
        return self.ranking.take(best % self.n_rules)

    def _texts(self, verdicts: Verdicts, rules: NDArray[np.intp]) -> Any:
        """A row's rule. Where other leaves have a say, all are listed with their numbers and shares."""
        texts = [entry.text for entry in self.listing.entries]
        codes = rules.copy()
        joint: dict[tuple[tuple[int, float], ...], int] = {}
        for row, cited in self._jointly_cited(verdicts, rules).items():
            deciding_first = tuple(sorted(cited, key=lambda part: part[0] != rules[row]))
            codes[row] = len(texts) + joint.setdefault(deciding_first, len(joint))
        joined = ["; ".join(_cited_text(leaf, texts[leaf], share) for leaf, share in cited) for cited in joint]
        return pd.Categorical(texts + joined).take(codes)

    def _jointly_cited(self, verdicts: Verdicts, rules: NDArray[np.intp]) -> dict[int, list[tuple[int, float]]]:
        """For each row on which more than its own rule has a say: those leaves, and its share in each."""
        is_joint = np.zeros(len(rules), np.bool_)
        arrivals = []
        for leaf, rows, shares in verdicts.arrivals:
            is_cited = np.array([self._is_cited(leaf, at) for at in range(len(self.preference))])
            kept = is_cited.take(verdicts.winners.take(rows))
            arrivals.append((leaf, rows[kept], np.ones(kept.sum()) if shares is None else shares[kept]))
            is_joint[rows[kept & (rules.take(rows) != leaf)]] = True
        cited = defaultdict(list)
        for leaf, rows, shares in arrivals:
            for row, share in zip(rows[is_joint[rows]].tolist(), shares[is_joint[rows]].tolist(), strict=True):
                cited[row].append((leaf, share))
        return cited


def _cited_text(leaf: int, text: str, share: float) -> str:
    return f"{leaf + 1}. {text} (share {share:.3g})" if share < 1 else f"{leaf + 1}. {text}"
