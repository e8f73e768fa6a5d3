"""What the models that are made of IF-THEN rules share: their size, their text and their explanations."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import row_weights
from antrules.data.frames import as_frame
from antrules.errors import InputError, listing
from antrules.model.answers import Weights
from antrules.model.base import Model
from antrules.model.matching import Matcher
from antrules.model.rules import Antecedent
from antrules.model.text.legend import legend
from antrules.model.text.page import BRACKETS, RECOUNTED
from antrules.model.text.phrases import conjunction_text

AnyRule = TypeVar("AnyRule", bound=Antecedent)

FIRST_MATCH = "The first rule that matches decides."


class RuleModel(Model, Generic[AnyRule]):
    """Numbered rules that end with a default. Each subclass is a frozen dataclass."""

    exports = frozenset({"sql", "pmml", "python"})
    brackets: ClassVar[str] = "that each rule decides"
    rules: tuple[AnyRule, ...]

    def __post_init__(self) -> None:
        if not self.rules or self.rules[-1].conditions or not all(rule.conditions for rule in self.rules[:-1]):
            raise InputError("the rules need one default rule, at their end")
        for number, rule in enumerate(self.rules, 1):
            for condition in rule.conditions:
                condition.check(self.schema[condition.column])
            if fault := self._fault(rule):
                raise InputError(f"rule {number} {fault}")

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        return sum(rule.size for rule in self.rules)

    @property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.column for rule in self.rules for condition in rule.conditions))

    def explain(self, table: Any) -> pd.DataFrame:
        frame = as_frame(table)
        groups, columns = self._explanations(self._matcher(frame))
        index = pd.RangeIndex(frame.n_rows) if frame.index is None else frame.index
        return pd.DataFrame({**columns, "text": pd.Categorical(columns["text"])}).take(groups).set_axis(index)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": np.arange(1, self.n_rules + 1),
                "conditions": [conjunction_text(self.schema, rule.conditions) for rule in self.rules],
                "n_conditions": [rule.size for rule in self.rules],
                **self._rule_columns(),
            }
        )

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        matcher = self._matcher(table)
        counted = self._recounted(matcher, labels, row_weights(sample_weight, matcher.n_rows))
        return replace(counted, origin={**self.origin, RECOUNTED: True})  # type: ignore[type-var]

    def rule_text(self, rule: AnyRule) -> str:
        outcome = self.outcome_text(rule)
        if not rule.conditions:
            return f"ELSE {outcome}"
        return f"IF {conjunction_text(self.schema, rule.conditions)} THEN {outcome}"

    def __str__(self) -> str:
        return self._text(set(self.used_columns))

    def to_text(self) -> str:
        return self._text(self.schema.positions)

    def __repr__(self) -> str:
        size = f"{self.n_rules} rules, {self.n_conditions} conditions"
        return f"<{type(self).__name__} for {listing(self.target_columns)}: {size}>"

    def _repr_html_(self) -> str:
        subheadings = self._subheadings()
        rows = [_html_row("th", ["Rule", "If", "Then", "Rows"])]
        for position, rule in enumerate(self.rules):
            if position in subheadings:
                rows.append(_html_row("th", [subheadings[position]], span=4))
            conditions = conjunction_text(self.schema, rule.conditions) or "ELSE"
            rows.append(
                _html_row("td", [str(position + 1), conditions, self.outcome_text(rule), self.figures_text(rule)])
            )
        brackets, *notes = map(escape, self._footer(set(self.used_columns)))
        return (
            f"<div><p><b>{escape(self.heading)}</b></p><table>{''.join(rows)}</table><p>{brackets}</p>"
            f"<details><summary>Notes and columns</summary>{'<br>'.join(notes)}</details></div>"
        )

    @property
    @abstractmethod
    def heading(self) -> str:
        """The first line: what is predicted, and how the rules combine."""

    @abstractmethod
    def outcome_text(self, rule: AnyRule) -> str:
        """What follows THEN."""

    @abstractmethod
    def figures_text(self, rule: AnyRule) -> str:
        """The brackets after a rule."""

    @abstractmethod
    def _explanations(self, matcher: Matcher) -> tuple[NDArray[np.intp], Mapping[str, Any]]:
        """Each row's group, and the columns of `explain` for each group."""

    @abstractmethod
    def _rule_columns(self) -> Mapping[str, Any]:
        """The columns of `to_frame` that follow the conditions."""

    @abstractmethod
    def _recounted(self, matcher: Matcher, labels: Any, weights: Weights) -> Self: ...

    def _fault(self, rule: AnyRule) -> str | None:
        """What is wrong with the rule's outcome or figures."""
        return None

    def _notes(self) -> Iterator[str]:
        return iter(())

    def _subheadings(self) -> Mapping[int, str]:
        """The lines that stand before the rules at these positions."""
        return {}

    def _matcher(self, table: Any) -> Matcher:
        return Matcher.for_table(self.schema, table, self.used_columns)

    def _first_match(self, matcher: Matcher) -> NDArray[np.intp]:
        return matcher.first_match([rule.conditions for rule in self.rules])

    def _one_rule_each(self, predictions: Any) -> dict[str, Any]:
        """The explanations of a list, whose groups are its rules."""
        texts = [self.rule_text(rule) for rule in self.rules]
        return {"prediction": predictions, "rule": np.arange(1, self.n_rules + 1), "text": texts}

    def _joint_texts(self, groups: Sequence[Sequence[int]]) -> list[str]:
        """For each group of rule positions, the rule's text, or all their numbered texts if there are several."""
        texts = [self.rule_text(rule) for rule in self.rules]
        return [
            texts[group[0]] if len(group) == 1 else "; ".join(f"{at + 1}. {texts[at]}" for at in group)
            for group in groups
        ]

    def _text(self, described: Collection[str]) -> str:
        width, subheadings = len(str(self.n_rules)), self._subheadings()
        lines = [self.heading] if subheadings else [self.heading, ""]
        for position, rule in enumerate(self.rules):
            lines += ["", subheadings[position]] if position in subheadings else []
            lines.append(f"{position + 1:>{width}}. {self.rule_text(rule)}  {self.figures_text(rule)}")
        return "\n".join([*lines, "", *self._footer(described)])

    def _footer(self, described: Collection[str]) -> Iterator[str]:
        source = RECOUNTED if self.origin.get(RECOUNTED) else "training"
        yield f"{BRACKETS} {source} rows {self.brackets}. A blank matches only 'is missing'."
        yield from self._notes()
        yield from legend(self.schema, described)


def _html_row(tag: str, cells: Sequence[str], span: int = 1) -> str:
    # The classes stop notebooks from typesetting the text between two dollar signs.
    attributes = f'colspan="{span}" class="tex2jax_ignore mathjax_ignore" style="text-align:left;white-space:pre-wrap"'
    return "<tr>" + "".join(f"<{tag} {attributes}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
