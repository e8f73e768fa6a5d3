"""Which rule of a new model is which of the old one, although its cuts or its place may have moved."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.model.conditions import LOWER_BOUNDS, NEGATIONS, PRESENCE_TESTS, UPPER_BOUNDS, Condition
from antrules.model.rule_model import RuleModel
from antrules.model.text.phrases import condition_text, number_text, quote
from antrules.monitoring.models import is_scorecard, rule_rows

# Two rules are one, rewritten, if one only adds tests, or if they share a column and this much of their rows.
_SAME_ROWS = 0.5
_RULE_COLUMNS = ["change", "old_rule", "new_rule", "old_rows", "new_rows", "old_text", "new_text", "detail"]
_CUT_COLUMNS = ["old_rule", "new_rule", "column", "old", "new"]


class _Test(NamedTuple):
    """A condition or a slope. Two with the same `column` and `side` differ only in their cut or their categories."""

    column: str
    side: str
    text: str


class _Line(NamedTuple):
    number: int
    tests: frozenset[_Test]
    outcome: str
    text: str
    n_rows: int
    matches: NDArray[np.uint8]  # packed, whether or not an earlier rule takes the row

    @property
    def shape(self) -> Counter[tuple[str, str]]:
        return Counter((test.column, test.side) for test in self.tests)


def rule_changes(old: RuleModel, new: RuleModel, table: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each rule of either model, and a row for each cut that moved."""
    olds = list(_lines(old, table))
    news = list(_lines(new, table))
    earlier = _pairs(olds, news) if is_scorecard(old) == is_scorecard(new) else {}
    reordered = set() if is_scorecard(new) else _reordered(earlier)
    rules: list[list[Any]] = []
    cuts = []
    for line in news:
        if (before := earlier.get(line.number)) is None:
            rules.append(["added", None, line.number, None, line.n_rows, None, line.text, ""])
            continue
        moved, details = _test_changes(before, line)
        cuts += [[before.number, line.number, first.column, first.text, second.text] for first, second in moved]
        changes = {
            "rewritten": details,
            "cuts": [f"{first.text} became {second.text}" for first, second in moved],
            "outcome": [f"{before.outcome} became {line.outcome}"] * (before.outcome != line.outcome),
            "order": ["its place in the order changed"] * (line.number in reordered),
        }
        change = next((name for name, found in changes.items() if found), "same")
        detail = "; ".join(phrase for found in changes.values() for phrase in found)
        rules.append([change, before.number, line.number, before.n_rows, line.n_rows, before.text, line.text, detail])
    kept = {line.number for line in earlier.values()}
    gone = [line for line in olds if line.number not in kept]
    rules += [["removed", line.number, None, line.n_rows, None, line.text, None, ""] for line in gone]
    listed = pd.DataFrame(rules, columns=_RULE_COLUMNS).astype(dict.fromkeys(_RULE_COLUMNS[1:5], "Int64"))
    return listed, pd.DataFrame(cuts, columns=_CUT_COLUMNS)


def _lines(model: RuleModel, table: Any) -> Iterator[_Line]:
    matcher = model.matcher(table)
    parts = zip(model.rules, model.listing.entries, rule_rows(model, table), strict=True)
    for number, (rule, entry, rows) in enumerate(parts, 1):
        tests = {
            _Test(each.column, _side(each), condition_text(model.schema[each.column], each)) for each in entry.tests
        }
        if entry.conditions and not tests:  # an evolved expression
            tests = {_Test(entry.conditions, "", entry.conditions)}
        outcome = entry.outcome
        matches = matcher.covers(rule.conditions)
        if slope := getattr(rule, "slope", None):
            text = f"{quote(slope.column)} from {number_text(slope.low)} to {number_text(slope.high)}"
            tests.add(_Test(slope.column, "slope", text))
            outcome = outcome.removesuffix(f" of {text}")
            matches = rows
        yield _Line(number, frozenset(tests), outcome, entry.text, int(rows.sum()), np.packbits(matches))


def _side(condition: Condition) -> str:
    sides = {"lower": LOWER_BOUNDS, "upper": UPPER_BOUNDS, "not": NEGATIONS}
    if condition.operator in PRESENCE_TESTS:
        return condition.operator
    return next((side for side, operators in sides.items() if condition.operator in operators), "is")


def _pairs(olds: list[_Line], news: list[_Line]) -> dict[int, _Line]:
    """The old line behind each new one that has one. The likest pairs are settled first."""
    candidates = [(likeness, old, new) for old in olds for new in news if (likeness := _likeness(old, new))]
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    earlier: dict[int, _Line] = {}
    taken = set()
    for _, old, new in candidates:
        if new.number not in earlier and old.number not in taken:
            earlier[new.number] = old
            taken.add(old.number)
    return earlier


def _likeness(old: _Line, new: _Line) -> tuple[float, ...] | None:
    if old.tests == new.tests:
        return 2, old.outcome == new.outcome
    if not {test.column for test in old.tests} & {test.column for test in new.tests}:
        return None
    either = int(np.bitwise_count(old.matches | new.matches).sum())
    overlap = int(np.bitwise_count(old.matches & new.matches).sum()) / either if either else 0.0
    # Tests of unrelated categories have the same shape too, but no row in common.
    is_bounded = all(test.side != "is" for test in old.tests ^ new.tests)
    if old.shape == new.shape and (overlap or is_bounded):
        return 1, overlap
    is_extended = old.tests < new.tests or new.tests < old.tests
    return (0, overlap) if is_extended or overlap >= _SAME_ROWS else None


def _test_changes(old: _Line, new: _Line) -> tuple[list[tuple[_Test, _Test]], list[str]]:
    """The tests whose cuts moved, and phrases for those that were dropped or added."""
    added = sorted(new.tests - old.tests)
    moved = []
    phrases = []
    for test in sorted(old.tests - new.tests):
        if later := next((other for other in added if (other.column, other.side) == (test.column, test.side)), None):
            added.remove(later)
            moved.append((test, later))
        else:
            phrases.append(f"dropped {test.text}")
    return moved, [*phrases, *(f"added {test.text}" for test in added)]


def _reordered(earlier: dict[int, _Line]) -> set[int]:
    """The new numbers of the rules that changed places with others, and not just numbers."""
    numbers = sorted(earlier)
    places = [earlier[number].number for number in numbers]
    blocks = SequenceMatcher(None, places, sorted(places), autojunk=False).get_matching_blocks()
    return set(numbers) - {number for start, _, size in blocks for number in numbers[start : start + size]}
