"""Rule models from their records and from their text."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import convert

from antrules.data.schema import Schema
from antrules.errors import InputError
from antrules.model.combiners.base import Combiner
from antrules.model.conditions import Conjunction
from antrules.model.kinds import RULE_KINDS
from antrules.model.rule_model import RuleModel, rule_model
from antrules.model.storage.records import Record
from antrules.model.text.page import Page
from antrules.model.text.tokens import Line


def parse_rule_model(name: str, content: Record, schema: Schema, origin: Mapping[str, Any]) -> RuleModel:
    """The reverse of `RuleModel.to_dict`, for the kind of this name."""
    kinds = (kind for kind in RULE_KINDS if kind.name == name)
    kind, parts = next((kind, parts) for kind in kinds if (parts := kind.combiner.parts(content)) is not None)
    outcome = kind.outcome.parse(parts[0])
    if any(kind.outcome.parse(part) != outcome for part in parts[1:]):
        raise InputError("the voters must have the same classes, prior and class weights")
    syntax = kind.syntax.parse(content, outcome)
    records = [record for part in parts for record in convert(part["rules"], list[dict[str, Any]])]
    rules = [outcome.parse_rule(syntax.parse_tests(record["if"], schema), record) for record in records]
    return rule_model(schema, rules, outcome, kind.combiner.parse(content, outcome), syntax, origin)


def read_rule_model(page: Page) -> RuleModel | None:
    """The reverse of printing, or None if the heading is not that of a rule model."""
    if not any(re.fullmatch(kind.title, page.heading.text) for kind in RULE_KINDS):
        return None
    page.read_legend()
    for kind in RULE_KINDS:
        if (heading := re.fullmatch(kind.title, page.heading.text)) and (syntax := kind.syntax.read(page)):
            break
    else:
        raise page.heading.error("these rules need the note that starts 'As in SQL'; keep the lines under the rules")
    outcome, read_rule = kind.outcome.read(page, kind.title)

    def read_rules(combiner: Combiner, within: range | None) -> list[Any]:
        def read_checked(conditions: Conjunction, line: Line) -> Any:
            rule = read_rule(conditions, line)
            if fault := outcome.fault(rule) or combiner.fault(rule):
                raise InputError(f"the rule {fault}")
            return rule

        return page.rules(read_checked, within, lambda line: syntax.read_tests(page, line), combiner.has_default)

    combiner, rules = kind.combiner.read(page, heading["method"], outcome, read_rules)
    return rule_model(page.schema, rules, outcome, combiner, syntax, page.origin)
