"""Each kind of model as a `Program`. To export a new kind, register one function with `translate`."""

from dataclasses import replace
from functools import singledispatch
from typing import Any

from antrules.errors import InputError
from antrules.export.code.class_translation import class_program, first_rule, rule_verdict
from antrules.export.code.fuzzy_translation import fuzzy_verdict
from antrules.export.code.program import First, Formula, Lookup, Program, Step
from antrules.export.code.reason_translation import reason_outputs
from antrules.export.code.score_translation import amount_program, class_scores_program, risk_program, survival_program
from antrules.export.code.tree_translation import tree_verdict
from antrules.model.base import Model
from antrules.model.combiners.first_match import rules_naming
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.model.outcomes.classes import Classes
from antrules.model.outcomes.hierarchy import Frequencies
from antrules.model.outcomes.labels import Labels
from antrules.model.outcomes.numbers import Numbers
from antrules.model.predicates.syntax import Predicates
from antrules.model.rule_model import RuleModel
from antrules.model.trees.base import TreeModel


def program_for(model: Model, language: str, probabilities: bool = False, reasons: int = 0) -> Program:
    """With `probabilities`, the outputs include the probability of every class, and with `reasons` so many of those."""
    if not isinstance(model, Model):
        raise InputError(f"expected a model, such as a fitted estimator's model_, not {type(model).__name__}")
    if language not in model.exports:
        raise InputError(f"a {model.kind} model cannot be written as {language}")
    program = translate(model)
    if reasons:
        program = replace(program, outputs={**program.outputs, **reason_outputs(model, program, reasons)})
    if not probabilities:
        return program
    if not program.probabilities:
        raise InputError(f"a {model.kind} model has no class probabilities")
    return replace(program, outputs={**program.outputs, **program.probabilities})


@singledispatch
def translate(model: Model) -> Program:
    raise InputError(f"a {model.kind} model cannot be exported")


@translate.register
def _trees(model: TreeModel) -> Program:
    return class_program(model.schema, model.target, tree_verdict(model))


@translate.register
def _fuzzy_rules(model: FuzzyRules) -> Program:
    return class_program(model.schema, model.target, fuzzy_verdict(model))


@translate.register
def _rules(model: RuleModel) -> Program:
    program = translate_outcome(model.outcome, model)
    return replace(program, geography=model.syntax.geography) if isinstance(model.syntax, Predicates) else program


@singledispatch
def translate_outcome(outcome: Any, model: RuleModel) -> Program:
    raise InputError(f"a {model.kind} model cannot be exported")


for _translation in (risk_program, class_scores_program, amount_program, survival_program):
    translate_outcome.register(_translation)


@translate_outcome.register
def _classes(outcome: Classes, model: RuleModel) -> Program:
    return class_program(model.schema, outcome.target, rule_verdict(model.combiner, model.rules, outcome))


@translate_outcome.register
def _one_answer_each(outcome: Numbers | Frequencies, model: RuleModel) -> Program:
    rule = first_rule("rule", model.rules, range(model.n_rules))
    answers = model.to_frame()["prediction"].tolist()
    outputs: dict[str, Formula] = {"prediction": Lookup(rule, answers), "rule": rule}
    return Program(model.schema, outputs, is_regression=isinstance(outcome, Numbers))


@translate_outcome.register
def _labels(outcome: Labels, model: RuleModel) -> Program:
    shares, choices = outcome.says(model.rules)
    assert choices is not None
    outputs: dict[str, Formula] = {}
    for label, (target, naming) in enumerate(zip(outcome.targets, rules_naming(model.rules), strict=True)):
        tests = [model.rules[position].conditions for position in naming[:-1]]
        place = Step(f"place_{label + 1}", First(tests, range(1, len(naming) + 1)))
        outputs[f"prediction_{target.name}"] = Lookup(place, [target.classes[at] for at in choices[naming, label]])
        outputs[f"rule_{target.name}"] = Lookup(place, [position + 1 for position in naming])
        outputs[f"probability_{target.name}"] = Lookup(place, shares[naming, label].tolist(), exact=False)
    return Program(model.schema, outputs)
