"""How a rule's conditions are written, saved and tested. Here they are plain tests joined by AND."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from antrules.data.schema import Schema
from antrules.model.conditions import Condition, Conjunction
from antrules.model.matching import Matcher
from antrules.model.rules import Antecedent
from antrules.model.storage import records
from antrules.model.text.legend import legend
from antrules.model.text.page import Page
from antrules.model.text.phrases import conjunction_text
from antrules.model.text.tokens import Line


@dataclass(frozen=True)
class Syntax:
    exports: ClassVar[frozenset[str]] = frozenset({"sql", "pmml", "python"})
    blanks: ClassVar[str] = " A blank matches only 'is missing'."
    """What is said of blanks, after what the brackets mean."""

    def conditions(self, tests: Conjunction) -> Iterator[Condition]:
        """The plain tests among these."""
        return iter(tests)

    def columns(self, tests: Conjunction) -> Iterator[str]:
        return (condition.column for condition in tests)

    def check(self, schema: Schema, tests: Conjunction) -> None:
        for condition in tests:
            condition.check(schema[condition.column])

    def matcher(self, schema: Schema, table: Any, rules: Sequence[Antecedent], names: Iterable[str]) -> Matcher:
        return Matcher.for_table(schema, table, names)

    def text(self, schema: Schema, tests: Conjunction) -> str:
        return conjunction_text(schema, tests)

    def notes(self, rules: Sequence[Antecedent]) -> Iterable[str]:
        return ()

    def appendix(self, rules: Sequence[Antecedent]) -> list[str]:
        """Lines that are too long to print, but that a saved text needs."""
        return []

    def legend(self, schema: Schema, described: Collection[str]) -> list[str]:
        return list(legend(schema, described))

    @classmethod
    def read(cls, page: Page) -> Self | None:
        """The syntax that a text's notes describe, or None if the text is in another."""
        return cls()

    def read_tests(self, page: Page, line: Line) -> Conjunction:
        return page.conjunction(line)

    def refusal_to_save(self, rules: Sequence[Antecedent]) -> str | None:
        return None

    def record(self, rules: Sequence[Antecedent], outcome: Any) -> records.Record:
        return {}

    def tests_record(self, tests: Conjunction) -> Any:
        return records.conjunction_record(tests)

    @classmethod
    def parse(cls, record: records.Record, outcome: Any) -> Self:
        return cls()

    def parse_tests(self, record: Any, schema: Schema) -> Conjunction:
        return records.parse_conjunction(record, schema)
