"""A model as PMML 4.4.

Steps become derived fields, from which the outputs follow. Where the first matching rule decides, the rules are
also PMML's own, with their conditions as predicates: some scorers do not report which of those fired. Other
models end in a rule for each class, or in a regression on the one field that holds their number.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from xml.etree.ElementTree import Element, indent, tostring

from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind, Label
from antrules.errors import InputError
from antrules.export.code.cells import BLANKS, blank_codes, percent_limit, typed_categories
from antrules.export.code.program import (
    Arithmetic,
    Compare,
    Extreme,
    First,
    Formula,
    Lookup,
    Names,
    Power,
    Product,
    Program,
    Reading,
    Step,
    Sum,
    Test,
    When,
    membership,
)
from antrules.export.code.translation import program_for
from antrules.model.base import Model
from antrules.model.conditions import Condition
from antrules.model.predicates.expressions import Call

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OPERATORS = {
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "=": "equal",
    "!=": "notEqual",
    "is missing": "isMissing",
    "is not missing": "isNotMissing",
}
_LABEL_TYPES = {bool: "boolean", int: "integer", float: "double"}


def to_pmml(model: Model, *, probabilities: bool = False, reasons: int = 0) -> str:
    """A PMML document with the outputs `prediction`, `rule` and, for a classifier, `probability`.

    With `probabilities`, it also has every class's, as `probability(CLASS)`. `reasons` adds `reason_1` and so on.
    Fields share one set of names, so an output gains an underscore if an input has its name.
    """
    root = _Document(program_for(model, "pmml", probabilities, reasons), model.target_columns[0]).root()
    indent(root)
    text = tostring(root, "unicode")
    if found := _NOT_IN_XML.search(text):
        raise InputError(f"a name or a value holds the character {found[0]!r}, which XML cannot")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class _Document:
    def __init__(self, program: Program, target: str) -> None:
        self._program = program
        self._names = Names(column.name for column in program.columns)
        self._outputs = {self._names.fresh(name): formula for name, formula in program.outputs.items()}
        self._target = self._names.fresh(target)
        self._prediction = next(iter(program.outputs.values()))
        deciding = self._prediction.step.formula if isinstance(self._prediction, Lookup) else None
        self._rules = deciding if isinstance(deciding, First) and len(program.levels) == 1 else None
        self._steps = {step: self._names.fresh(f"step_{step.name}") for step in program.levels}
        self._derived: list[Element] = []

    def root(self) -> Element:
        is_regression = self._program.is_regression
        columns = self._program.columns
        for step, name in self._steps.items():
            self._derive(name, self._expression(step.formula))
        outputs = _element("Output", *self._output_fields())
        amount = None
        if not isinstance(self._prediction, Lookup):
            amount = self._derive(self._names.fresh("amount"), self._expression(self._prediction))
        mining = [_element("MiningField", name=column.name) for column in columns]
        parts = [_element("MiningSchema", *mining, _element("MiningField", name=self._target, usageType="target"))]
        parts += [outputs, _element("LocalTransformations", *self._derived)]
        fields = list(map(_input_field, columns))
        fields.append(_field("DataField", self._target, _output_type(self._prediction), is_regression))
        if amount is not None:
            model = _regression(parts, amount)
        else:
            model = self._tree(parts) if is_regression else self._rule_set(parts)
        return _element(
            "PMML",
            _element("Header", _element("Application", name="antrules")),
            _element("DataDictionary", *fields),
            model,
            xmlns=_NAMESPACE,
            version="4.4",
        )

    def _rule_set(self, parts: Sequence[Element]) -> Element:
        method = _element("RuleSelectionMethod", criterion="firstHit")
        rules = _element("RuleSet", method, *self._choices("SimpleRule"))
        return _element("RuleSetModel", *parts, rules, functionName="classification")

    def _tree(self, parts: Sequence[Element]) -> Element:
        """PMML's rule sets only classify. A tree of one level also takes its first true branch."""
        root = _element("Node", _element("True"), *self._choices("Node"), id="0")
        return _element("TreeModel", *parts, root, functionName="regression", splitCharacteristic="multiSplit")

    def _choices(self, tag: str) -> Iterator[Element]:
        assert isinstance(self._prediction, Lookup)
        values = self._prediction.values
        step = self._steps[self._prediction.step]
        if self._rules is None:
            numbers: Sequence[int] = range(1, len(values) + 1)
            predicates = [_simple(step, "=", str(number)) for number in numbers[:-1]]
        else:
            numbers = self._rules.values
            predicates = [_compound("and", list(map(self._predicate, test))) for test in self._rules.tests]
        for number, predicate in zip(numbers, [*predicates, _element("True")], strict=True):
            yield _element(tag, predicate, id=str(number), score=_label_text(values[number - 1]))

    def _output_fields(self) -> Iterator[Element]:
        for name, formula in self._outputs.items():
            data_type = _output_type(formula)
            data_type = "integer" if formula is self._program.outputs.get("rule") else data_type
            if formula is self._prediction:
                yield _field("OutputField", name, data_type, self._program.is_regression, feature="predictedValue")
            else:
                field = _field("OutputField", name, data_type, data_type == "double", feature="transformedValue")
                field.append(self._expression(formula))
                yield field

    def _predicate(self, condition: Condition | Compare | Call) -> Element:
        assert not isinstance(condition, Call)  # evolved rules have no PMML
        assert isinstance(condition, Condition)
        name = condition.column
        column = self._program.schema[condition.column]
        if condition.value is None or column.is_continuous:
            return _simple(name, condition.operator, None if condition.value is None else _cut_text(condition))
        is_listed, values = _members(column, condition)
        tests = [_simple(name, "=" if is_listed else "!=", value) for value in values]
        return _compound("or" if is_listed else "and", tests) if tests else _element("False")

    def _derive(self, name: str, expression: Element) -> str:
        self._derived.append(_field("DerivedField", name, "double", True))
        self._derived[-1].append(expression)
        return name

    def _expression(self, formula: Formula) -> Element:
        match formula:
            case Step():
                return _element("FieldRef", field=self._steps[formula])
            case First(tests, values):
                last = len(values)
                places = [self._expression(When(test, place, last)) for place, test in enumerate(tests, 1)]
                first = _apply("min", *places, self._expression(last)) if places else self._expression(last)
                if list(values) == list(range(1, last + 1)):
                    return first
                return _lookup(self._derive(self._names.fresh(f"place_{len(self._derived)}"), first), values)
            case Lookup(step, values):
                return _lookup(self._steps[step], values)
            case When(test, value, otherwise):
                return _apply("if", self._truth(test), self._expression(value), self._expression(otherwise))
            case Sum(terms):
                return _apply("sum", *map(self._expression, terms)) if len(terms) > 1 else self._expression(terms[0])
            case Product(factors):
                return _apply("product", *map(self._expression, factors), self._expression(1))
            case Arithmetic(left, operator, right):
                return _apply(operator, self._expression(left), self._expression(right))
            case Reading(name):
                if self._program.schema[name].kind is Kind.DATE:
                    raise InputError(
                        f"PMML cannot compute with the date {name!r} to the microsecond; use SQL or Python"
                    )
                return _element("FieldRef", field=name)
            case Extreme(which, terms):
                return _apply(which, *map(self._expression, terms)) if len(terms) > 1 else self._expression(terms[0])
            case Power(base, exponent):
                number = self._expression(base)
                return _apply("sqrt", number) if exponent == 0.5 else _apply("pow", number, self._expression(exponent))
        return _constant(repr(formula), "double")

    def _truth(self, test: Test) -> Element:
        parts = list(map(self._comparison, test))
        return _apply("and", *parts) if len(parts) > 1 else parts[0]

    def _comparison(self, part: Condition | Compare | Call) -> Element:
        assert not isinstance(part, Call)  # evolved rules have no PMML
        if isinstance(part, Compare):
            return _apply(_OPERATORS[part.operator], self._expression(part.left), self._expression(part.right))
        field = _element("FieldRef", field=part.column)
        column = self._program.schema[part.column]
        false = _constant("false", "boolean")
        data_type = _input_type(column)
        if part.value is None:
            return _apply(_OPERATORS[part.operator], field)
        if column.is_continuous:
            known = _apply(_OPERATORS[part.operator], field, _constant(_cut_text(part), data_type))
        else:
            is_listed, values = _members(column, part)
            known = _membership(column, is_listed, values) if values else false
        return _apply("if", _apply("isMissing", field), false, known)


def _element(tag: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    return element


def _field(tag: str, name: str, data_type: str, is_continuous: bool, **attributes: str) -> Element:
    return _element(
        tag, name=name, optype="continuous" if is_continuous else "categorical", dataType=data_type, **attributes
    )


def _regression(parts: Sequence[Element], amount: str) -> Element:
    table = _element("RegressionTable", _element("NumericPredictor", name=amount, coefficient="1"), intercept="0")
    return _element("RegressionModel", *parts, table, functionName="regression")


def _output_type(formula: Formula) -> str:
    return _label_type(formula.values) if isinstance(formula, Lookup) else "double"


def _input_field(column: Column) -> Element:
    """No valid categories are declared, because a scorer would then refuse an unseen one."""
    data_type = _input_type(column)
    field = _field("DataField", column.name, data_type, _is_measured(column))
    if (limit := percent_limit(column)) is not None:
        field.append(_element("Interval", closure="closedClosed", leftMargin=repr(-limit), rightMargin=repr(limit)))
    missing = [*column.missing_words, *map(repr, blank_codes(column))]
    if data_type == "string":
        refused = [text for text, category in typed_categories(column).items() if category is None]
        field.extend(_element("Value", value=text, property="invalid") for text in refused)
    else:
        missing += BLANKS
    field.extend(_element("Value", value=text, property="missing") for text in dict.fromkeys(missing))
    return field


def _simple(field: str, operator: str, value: str | None) -> Element:
    compared = {} if value is None else {"value": value}
    return _element("SimplePredicate", field=field, operator=_OPERATORS[operator], **compared)


def _compound(operator: str, parts: Sequence[Element]) -> Element:
    return _element("CompoundPredicate", *parts, booleanOperator=operator) if len(parts) > 1 else parts[0]


def _apply(function: str, *arguments: Element) -> Element:
    return _element("Apply", *arguments, function=function)


def _constant(text: str, data_type: str) -> Element:
    constant = _element("Constant", dataType=data_type)
    constant.text = text
    return constant


def _lookup(field: str, values: Sequence[Label]) -> Element:
    step = _element("FieldRef", field=field)
    data_type = _label_type(values)
    if data_type in ("integer", "double"):
        zero = _constant("0", "double")
        terms = (
            _apply("if", _apply("equal", step, _constant(str(at), "double")), _constant(repr(value), "double"), zero)
            for at, value in enumerate(values, 1)
        )
        return _apply("sum", *terms, zero)
    bins = (
        _element(
            "DiscretizeBin",
            _element("Interval", closure="openClosed", leftMargin=str(position), rightMargin=str(position + 1)),
            binValue=_label_text(value),
        )
        for position, value in enumerate(values)
    )
    return _element("Discretize", *bins, field=field, dataType=data_type)


def _membership(column: Column, is_listed: bool, values: Sequence[str]) -> Element:
    if (data_type := _input_type(column)) != "string":
        constants = (_constant(value, data_type) for value in values)
        return _apply("isIn" if is_listed else "isNotIn", _element("FieldRef", field=column.name), *constants)
    # Text goes in attributes, because scorers differ over the spaces and entities in a Constant.
    zero = _constant("0", "double")
    hits = _apply("sum", *(_element("NormDiscrete", field=column.name, value=value) for value in values), zero)
    return _apply("greaterThan" if is_listed else "equal", hits, zero)


def _is_measured(column: Column) -> bool:
    return column.is_continuous or column.holds_numbers


def _members(column: Column, condition: Condition) -> tuple[bool, list[str]]:
    is_listed, spellings = membership(column, condition)
    is_boolean = column.kind is Kind.BOOLEAN
    return is_listed, [spelling for spelling in spellings if not is_boolean or spelling in column.categories]


def _input_type(column: Column) -> str:
    types = {Kind.NUMBER: "double", Kind.DATE: "dateTime", Kind.BOOLEAN: "boolean"}
    return types.get(column.kind, "double" if column.holds_numbers else "string")


def _label_type(labels: Sequence[Label]) -> str:
    types = {_LABEL_TYPES.get(type(label), "string") for label in labels}
    if types != {"integer"}:
        return types.pop() if len(types) == 1 else "string"
    # A scorer's integers have 32 bits, and a double holds whole numbers exactly up to 53.
    largest = max(abs(int(label)) for label in labels)
    if largest < 2**31:
        return "integer"
    return "double" if largest <= 2**53 else "string"


def _label_text(label: Label) -> str:
    return repr(label) if isinstance(label, float) else category_text(label)


def _cut_text(condition: Condition) -> str:
    return condition.value.isoformat() if isinstance(condition.value, datetime) else repr(condition.cut)
