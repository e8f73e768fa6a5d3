"""An expression from its text. As in SQL: * and / bind tightest, then + and -, comparisons, NOT, AND and OR."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from antrules.data.schema import Kind
from antrules.errors import InputError, unknown_name
from antrules.model.conditions import BOUNDS, Operator
from antrules.model.predicates.expressions import Call, Expression, Layer, Name, call
from antrules.model.predicates.functions import BUILT_IN
from antrules.model.text.page import Page
from antrules.model.text.tokens import Line

_NAMED = {name: each for name, each in BUILT_IN.items() if each.group in ("substring", "topology", "measure")}


@dataclass
class ExpressionReader:
    """It checks only the form. `checked_type` then says whether the expression makes sense."""

    page: Page
    line: Line
    layers: Collection[str]

    def expression(self) -> Expression:
        return self._chain(self._conjunction, "or")

    def _conjunction(self) -> Expression:
        return self._chain(self._negation, "and")

    def _negation(self) -> Expression:
        if self.line.accept("not"):
            return call("not", self._negation())
        return self._chain(self._sum, *BOUNDS)

    def _sum(self) -> Expression:
        return self._chain(self._product, "+", "-")

    def _product(self) -> Expression:
        return self._chain(self._operand, "*", "/")

    def _chain(self, operand: Callable[[], Expression], *operators: str) -> Expression:
        result = operand()
        while operator := next(filter(self.line.accept, operators), None):
            result = call(operator, result, operand())
        return result

    def _operand(self) -> Expression:
        line = self.line
        if line.next_kind == "number":
            return line.numeral()
        if line.accept("("):
            inner = self.expression()
            line.expect(")")
            return inner
        name = line.name()
        if line.accept("("):
            return self._function(name)
        column = self.page.column(name)
        tests = [each for each in Operator if each not in BOUNDS]
        if column.kind is not Kind.NUMBER or any(map(line.comes_next, tests)):
            return self.page.comparison(line, column)
        return Name(name)

    def _function(self, name: str) -> Call:
        if name not in _NAMED:
            raise InputError(
                f"{name!r} is not one of the functions ({', '.join(_NAMED)}); "
                "rules that call your own function cannot be read from text, so use pickle"
            )
        arguments: list[Expression] = [self._column()]
        if self.line.accept(","):
            arguments.append(self.line.name() if _NAMED[name].group == "substring" else self._shapes())
        self.line.expect(")")
        return call(name, *arguments)

    def _column(self) -> Name:
        return Name(self.page.column(self.line.name()).name)

    def _shapes(self) -> Name | Layer:
        if self.line.comes_next("layer )") or not self.line.accept("layer"):
            return self._column()
        name = self.line.name()
        if not self.layers:
            raise InputError(
                f"the shapes of layer {name!r} are absent; to_text() and save() write them, print does not"
            )
        if name not in self.layers:
            raise unknown_name("layer", name, self.layers)
        return Layer(name)
