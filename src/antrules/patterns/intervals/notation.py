"""A pattern's steps as text, as intervals and as Allen's relations."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from antrules.patterns.intervals.search import ENDS, JOINS

Steps = tuple[int, ...]


class Span(NamedTuple):
    """One interval of a pattern. `start` and `end` number endpoint groups; `opens` and `closes`, steps."""

    start: int
    end: int
    label: int
    opens: int
    closes: int


def quoted(label: str) -> str:
    return json.dumps(label, ensure_ascii=False) if re.search(r'[\s()";#]', label) else label


def spans(steps: Steps) -> list[Span]:
    group = 0
    found = []
    opened: dict[int, tuple[int, int]] = {}
    for at, step in enumerate(steps):
        group += not step & JOINS
        if step & ENDS:
            start, opens = opened[step >> 2]
            found.append(Span(start, group, step >> 2, opens, at))
        else:
            opened[step >> 2] = group, at
    return sorted(found)


def without(steps: Steps, span: Span) -> Steps:
    rest = []
    new_group = False
    for at, step in enumerate(steps):
        new_group |= not step & JOINS
        if at not in (span.opens, span.closes):
            rest.append(step & ~JOINS | (not new_group))
            new_group = False
    return tuple(rest)


def pattern_text(steps: Steps, labels: Sequence[str]) -> str:
    groups: list[list[str]] = []
    for step in steps:
        if not step & JOINS:
            groups.append([])
        groups[-1].append(labels[step >> 2] + "+-"[bool(step & ENDS)])
    return " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)


def span_names(found: Sequence[Span], labels: Sequence[str]) -> list[str]:
    """A label that recurs is numbered from its second interval on: `kettle`, `kettle#2`."""
    own = [labels[span.label] for span in found]
    return [f"{name}#{own[:at].count(name) + 1}" if name in own[:at] else name for at, name in enumerate(own)]


def relations(found: Sequence[Span], names: Sequence[str]) -> Iterator[str]:
    for (first, name), (second, other) in combinations(zip(found, names, strict=True), 2):
        yield f"{name} {_relation(first, second)} {other}"


def _relation(first: Span, second: Span) -> str:
    if first.start == second.start:
        return "equals" if first.end == second.end else "starts"
    if first.end <= second.start:
        return "meets" if first.end == second.start else "before"
    return "overlaps" if first.end < second.end else "finished by" if first.end == second.end else "contains"
