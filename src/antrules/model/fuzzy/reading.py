"""Fuzzy rules from their text."""

from datetime import datetime

from antrules.data.schema import Kind, Target
from antrules.errors import InputError
from antrules.model.conditions import PRESENCE_TESTS, Conjunction, Operator
from antrules.model.fuzzy import rules
from antrules.model.fuzzy.memberships import NORMS, FuzzyTest
from antrules.model.fuzzy.rules import FuzzyRule, FuzzyRules
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text
from antrules.model.text.tokens import Line


def read_fuzzy_rules(page: Page) -> FuzzyRules | None:
    for norm in NORMS:
        if (name := page.named_in(rules.heading(norm))) is not None:
            page.read_legend()
            read_fuzzy_notes(page)
            return read_fuzzy_within(page, name, norm, None)
    return None


def read_fuzzy_notes(page: Page) -> None:
    if page.mentions(rules.ROWS[True]):
        page.mark_recounted()
    page.skip(rules.FADING, rules.SHARES, *rules.ROWS.values(), *map(rules.norm_note, NORMS))


def read_fuzzy_within(page: Page, target_name: str, norm: str, within: range | None) -> FuzzyRules:
    """The classes are those in the brackets of the ELSE, so what follows each THEN is read once they are known."""
    tests: list[tuple[FuzzyTest, ...]] = []

    def read_tests(line: Line) -> Conjunction:
        tests.append(_read_tests(page, line))
        return tuple(test.condition for test in tests[-1])

    *outcomes, default = page.rules(lambda _, line: line.rest(), within, read_tests)
    with default.reading():
        target, totals = _read_default(target_name, default)
    found = []
    for own, line in zip(tests, outcomes, strict=True):
        with line.reading():
            found.append(FuzzyRule(own, line.class_position(target.classes), *line.named_figures("rows")))
    try:
        return FuzzyRules(page.schema, target, tuple(found), totals, norm, page.origin)
    except InputError as error:
        raise default.error(str(error)) from error


def _read_default(target_name: str, line: Line) -> tuple[Target, tuple[float, ...]]:
    named = line.label()
    totals = line.figures(line.label)
    if not totals:
        raise InputError("the ELSE needs a count for each class, such as [bad: 10, good: 20]")
    if named != (largest := max(totals, key=totals.__getitem__)):
        raise InputError(f"the ELSE follows its counts, which give {label_text(largest)}")
    return Target(target_name, tuple(totals)), tuple(totals.values())


def _read_tests(page: Page, line: Line) -> tuple[FuzzyTest, ...]:
    if line.comes_next("true THEN"):
        line.expect("true")
        return ()
    return tuple(test for tests in line.series(lambda: _read_test(page, line), "AND") for test in tests)


def _read_test(page: Page, line: Line) -> list[FuzzyTest]:
    """One test, or the two of an interval. A bound that does not fade is sharp."""
    conditions = page.comparisons(line)
    column = page.column(conditions[0].column)
    is_bound = column.is_continuous and conditions[0].operator not in PRESENCE_TESTS
    if is_bound and any(condition.operator not in (Operator.AT_LEAST, Operator.AT_MOST) for condition in conditions):
        raise InputError("in fuzzy rules, numbers and dates are tested with <= and >=")
    limits: list[float | datetime | None] = [
        condition.value if isinstance(condition.value, float | datetime) else None for condition in conditions
    ]
    or_missing = False
    if line.accept("("):
        if is_bound and line.accept("fading to"):
            limits = line.series(line.date if column.kind is Kind.DATE else line.numeral, "and")
            line.accept(",")
        or_missing = line.accept("or missing")
        line.expect(")")
    if len(limits) != len(conditions):
        raise InputError("give one value to fade to for each bound")
    tests = [FuzzyTest(condition, limit, or_missing) for condition, limit in zip(conditions, limits, strict=True)]
    for test in tests:
        test.check(column)
    return tests
