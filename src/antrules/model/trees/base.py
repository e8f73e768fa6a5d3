"""What the tree models share. Each leaf is a rule, and adds its points to the classes of the rows that reach it."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values, encode_table
from antrules.data.frames import as_frame
from antrules.model.base import Classifier
from antrules.model.conditions import Condition, Conjunction
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import TIE_MARGIN, probabilities
from antrules.model.text.legend import legend
from antrules.model.text.phrases import conjunction_text, per_class_text
from antrules.model.trees.shape import OTHERWISE, Arrival, Tree

# Totals this close are tied. It is far above the rounding of any order of addition, so every export agrees.
TIED = TIE_MARGIN / 10

# The key in `origin` under which instance selection says how many rows it kept.
KEPT_ROWS = "kept_rows"

_NOTES = (
    "Brackets describe the training rows in each leaf. A leaf without any uses all those of its split.",
    "A blank takes every branch, in proportion to the training rows under it, and the leaves' answers are blended.",
)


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
    def _rule_columns(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _notes(self) -> Iterator[str]: ...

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
        return sum(self._leaf_depths)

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
        return self._deciding(self._verdicts(table))

    def explain(self, table: Any) -> pd.DataFrame:
        frame = as_frame(table)
        verdicts = self._verdicts(frame)
        rules = self._deciding(verdicts)
        columns = {"prediction": self.classes.take(verdicts.winners), "rule": rules + 1}
        index = pd.RangeIndex(frame.n_rows) if frame.index is None else frame.index
        return pd.DataFrame({**columns, "text": self._texts(verdicts, rules)}).set_axis(index)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": np.arange(1, self.n_rules + 1),
                "conditions": [conjunction_text(self.schema, path) for path in self.conjunctions],
                "n_conditions": self._leaf_depths,
                **self._rule_columns(),
            }
        )

    def rule_text(self, leaf: int) -> str:
        path, outcome = self.conjunctions[leaf], self.outcome_text(leaf)
        return f"IF {conjunction_text(self.schema, path)} THEN {outcome}" if path else f"ALWAYS {outcome}"

    def __str__(self) -> str:
        lines, width = [self.heading], len(str(self.n_rules)) + 1
        for position, (tree, offset) in enumerate(zip(self.trees, self.offsets, strict=True)):
            lines += ["", *filter(None, [self.tree_title(position)])]
            for node in range(len(tree.depths) > 1, len(tree.depths)):
                text = "|   " * (tree.depths[node] - 1) + tree.branch_text(self.schema, node) if node else "ALWAYS"
                if node in tree.leaves:
                    leaf = offset + tree.leaves[node]
                    outcome = f"{'THEN ' * bool(node)}{self.outcome_text(leaf)}  {self.figures_text(leaf)}"
                    lines.append(f"{f'{leaf + 1}.':>{width}} {text} {outcome}")
                else:
                    lines.append(f"{'':>{width}} {text}")
        return "\n".join([*lines, "", *self._footer()])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.target.name!r}: {self.n_rules} leaves, {self.n_nodes} nodes>"

    @cached_property
    def _leaf_depths(self) -> list[int]:
        return [tree.depths[node] for tree in self.trees for node in tree.leaves]

    @cached_property
    def _gifts(self) -> list[list[tuple[int, float]]]:
        """`points` without the zeros."""
        return [[(at, amount) for at, amount in enumerate(row) if amount] for row in self.points.tolist()]

    def _footer(self) -> Iterator[str]:
        if KEPT_ROWS in self.origin:
            yield f"The tree was trained on a selection: {self.origin[KEPT_ROWS]} rows."
        yield from _NOTES
        if not all(self.schema[name].is_continuous for name in self.used_columns):
            yield f"'{OTHERWISE}' takes any value that no other branch names, even one that was never seen."
        yield from self._notes()
        if self.class_weights:
            weights = per_class_text(self.target.classes, self.class_weights)
            yield f"First multiply the counts by the class weights: {weights}"
        yield from legend(self.schema, set(self.used_columns))

    def _verdicts(self, table: Any) -> Verdicts:
        frame = as_frame(table)
        return self.judge(encode_table(self.schema, frame, self.used_columns), frame.n_rows)

    def _deciding(self, verdicts: Verdicts) -> NDArray[np.intp]:
        places, best = np.argsort(self.ranking), np.full(len(verdicts.winners), 2 * self.n_rules)
        for leaf, rows, _ in verdicts.arrivals:
            is_against = verdicts.winners.take(rows) != self.backed[leaf]
            best[rows] = np.minimum(best.take(rows), places[leaf] + self.n_rules * is_against)
        return self.ranking.take(best % self.n_rules)

    def _texts(self, verdicts: Verdicts, rules: NDArray[np.intp]) -> Any:
        """A row's rule. Where other leaves have a say, all are listed with their numbers and shares."""
        is_joint, cited = np.zeros(len(rules), np.bool_), []
        for leaf, rows, shares in verdicts.arrivals:
            is_cited = np.array([self._is_cited(leaf, at) for at in range(len(self.preference))])
            kept = is_cited.take(verdicts.winners.take(rows))
            cited.append((leaf, rows[kept], np.ones(kept.sum()) if shares is None else shares[kept]))
            is_joint[rows[kept & (rules.take(rows) != leaf)]] = True
        parts: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
        for leaf, rows, shares in cited:
            for row, share in zip(rows[is_joint[rows]].tolist(), shares[is_joint[rows]].tolist(), strict=True):
                parts[row].append((leaf, share))
        texts, groups, codes = list(map(self.rule_text, range(self.n_rules))), dict[Any, int](), rules.copy()
        for row, group in parts.items():
            codes[row] = len(texts) + groups.setdefault((rules[row], *group), len(groups))
        texts += [
            "; ".join(
                f"{leaf + 1}. {texts[leaf]}" + f" (share {share:.3g})" * (share < 1)
                for leaf, share in sorted(group, key=lambda part: part[0] != rule)
            )
            for rule, *group in groups
        ]
        return pd.Categorical(texts).take(codes)
