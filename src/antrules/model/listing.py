"""A model's rules as a reader sees them. Its text, frame, notebook view and report are made from this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from antrules.model.conditions import Conjunction


@dataclass(frozen=True)
class Entry:
    """One numbered rule.

    Attributes:
        conditions: What follows IF. It is empty for a default.
        outcome: What follows THEN.
        figures: The brackets after the rule, and any remark on them.
        tests: The conditions themselves, where all of them are plain tests.
        default_word: What stands before the outcome when there are no conditions.
        printed: How the rule's line reads, if not as `text`. A tree prints only the last test of a leaf.
        before: Unnumbered lines that stand before it, such as a subheading.
        branches: Unnumbered lines just above it that start where the rules do, such as the way down to a leaf.
    """

    conditions: str
    n_conditions: int
    outcome: str
    figures: str
    tests: Conjunction = ()
    default_word: str = "ELSE"
    printed: str | None = None
    before: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The whole rule, without its figures."""
        return f"IF {self.conditions} THEN {self.outcome}" if self.conditions else f"{self.default_word} {self.outcome}"


@dataclass(frozen=True)
class Listing:
    """All that is printed of a model, but for the lines that describe its columns.

    Attributes:
        opening: Lines between the heading and the rules.
        closing: Lines, such as a table of scores, between the rules and the notes.
        notes: How to read and apply the rules. The first says what the brackets mean.
        columns: The columns of the frame that follow each rule's conditions.
    """

    heading: str
    entries: Sequence[Entry]
    notes: Sequence[str]
    columns: Mapping[str, Any] = field(default_factory=dict)
    opening: Sequence[str] = ()
    closing: Sequence[str] = ()

    def text(self, legend: Sequence[str]) -> str:
        starts_with_gap = bool(self.entries) and self.entries[0].before[:1] == ("",)
        lines = [self.heading] if starts_with_gap else [self.heading, ""]
        lines += [*self.opening, *self._rule_lines()]
        if self.closing:
            lines += ["", *self.closing]
        return "\n".join([*lines, "", *self.notes, *legend])

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": np.arange(1, len(self.entries) + 1),
                "conditions": [entry.conditions for entry in self.entries],
                "n_conditions": np.array([entry.n_conditions for entry in self.entries], np.int64),
                **self.columns,
            }
        )

    def html(self, legend: Sequence[str]) -> str:
        rows = [_html_row("th", ["Rule", "If", "Then", "Rows"])]
        rows += [_html_row("th", [line], span=4) for line in self.opening]
        for number, entry in enumerate(self.entries, 1):
            rows += [_html_row("th", [line], span=4) for line in entry.before if line]
            cells = [str(number), entry.conditions or entry.default_word, entry.outcome, entry.figures]
            rows.append(_html_row("td", cells))
        closing = "<pre>" + escape("\n".join(self.closing)) + "</pre>" if self.closing else ""
        brackets, *notes = map(escape, [*self.notes, *legend])
        return (
            f"<div><p><b>{escape(self.heading)}</b></p><table>{''.join(rows)}</table>{closing}<p>{brackets}</p>"
            f"<details><summary>Notes and columns</summary>{'<br>'.join(notes)}</details></div>"
        )

    def joint_texts(self, groups: Sequence[Sequence[int]]) -> list[str]:
        """For each group of rule positions, the rule's text, or all their numbered texts if there are several."""
        texts = [entry.text for entry in self.entries]
        return [
            texts[group[0]] if len(group) == 1 else "; ".join(f"{at + 1}. {texts[at]}" for at in group)
            for group in groups
        ]

    def _rule_lines(self) -> Iterator[str]:
        width = len(str(len(self.entries)))
        for number, entry in enumerate(self.entries, 1):
            yield from entry.before
            yield from (" " * (width + 2) + branch for branch in entry.branches)
            yield f"{number:>{width}}. {entry.printed or entry.text}  {entry.figures}".rstrip()


def _html_row(tag: str, cells: Sequence[str], span: int = 1) -> str:
    # The classes stop notebooks from typesetting the text between two dollar signs.
    attributes = f'colspan="{span}" class="tex2jax_ignore mathjax_ignore" style="text-align:left;white-space:pre-wrap"'
    return "<tr>" + "".join(f"<{tag} {attributes}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
