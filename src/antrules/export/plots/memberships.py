"""A picture of fuzzy rules: how each column's value becomes a membership."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from antrules.data.schema import Column, Kind
from antrules.errors import InputError, unknown_name
from antrules.export.palette import colour
from antrules.export.plots.figures import new_figure
from antrules.model.conditions import Operator
from antrules.model.fuzzy.memberships import FuzzyTest
from antrules.model.fuzzy.rules import FuzzyRules

_MOST_COLUMNS = 9
_PANELS_ACROSS = 3
_DASHES = ("-", "--", ":", "-.")


def plot_memberships(model: Any, columns: Sequence[str] | None = None, rules: Sequence[int] | None = None) -> Any:
    """A Matplotlib figure with a panel for each column, and in it a line for each rule that bounds the column.

    Args:
        model: Fuzzy rules, or the estimator that learnt them.
        columns: Number or date columns. The default is the nine that the drawn rules bound most often.
        rules: Rule numbers, as printed. The default is each class's largest rules, about six in all.
    """
    model = getattr(model, "model_", model)
    if not isinstance(model, FuzzyRules):
        raise InputError(f"only fuzzy rules have memberships to plot, not a {type(model).__name__}")
    positions = _chosen_rules(model, rules)
    bounds: dict[str, dict[int, list[FuzzyTest]]] = {}
    for position in positions:
        for test in model.rules[position].tests:
            if test.limit is not None:
                bounds.setdefault(test.condition.column, {}).setdefault(position, []).append(test)
    names = _chosen_columns(bounds, columns)
    across = min(_PANELS_ACROSS, len(names))
    down = math.ceil(len(names) / across)
    figure = new_figure(3.4 * across + 2, 2.2 * down + 0.4)
    styles = _styles(model, positions)
    lines: dict[int, Any] = {}
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(down, across, number)
        lines |= _draw_panel(axes, model.schema[name], bounds[name], styles)
        axes.set_ylabel("membership" if (number - 1) % across == 0 else "")
    drawn = sorted(lines)
    labels = [f"{at + 1}. {model.target.classes[model.rules[at].prediction]}" for at in drawn]
    key = figure.legend([lines[at] for at in drawn], labels, loc="outside right upper", title="Rule", frameon=False)
    for text in key.get_texts():
        text.set_parse_math(False)
    return figure


def _chosen_rules(model: FuzzyRules, numbers: Sequence[int] | None) -> list[int]:
    if numbers is not None:
        if wrong := [number for number in numbers if number not in range(1, model.n_rules)]:
            raise InputError(f"cannot plot rule {wrong[0]!r}; the rules with tests are 1 to {len(model.rules)}")
        return sorted({int(number) - 1 for number in numbers})
    by_class: dict[int, list[int]] = {}
    for position in sorted(range(len(model.rules)), key=lambda at: -model.rules[at].rows):
        by_class.setdefault(model.rules[position].prediction, []).append(position)
    return sorted(position for own in by_class.values() for position in own[: max(1, 6 // len(by_class))])


def _chosen_columns(bounds: dict[str, Any], names: Sequence[str] | None) -> list[str]:
    if not bounds:
        raise InputError("these rules bound no number or date, so every membership is 0 or 1")
    if not names:
        return sorted(bounds, key=lambda name: -len(bounds[name]))[:_MOST_COLUMNS]
    chosen = [names] if isinstance(names, str) else list(names)
    if absent := [name for name in chosen if name not in bounds]:
        raise unknown_name("column among those that these rules bound,", absent[0], bounds)
    return chosen


def _styles(model: FuzzyRules, positions: list[int]) -> dict[int, dict[str, str]]:
    """A colour for each class, and a dash for each of its rules."""
    labels = [model.rules[position].prediction for position in positions]
    return {
        position: {"color": colour(label), "linestyle": _DASHES[labels[:at].count(label) % len(_DASHES)]}
        for at, (position, label) in enumerate(zip(positions, labels, strict=True))
    }


def _draw_panel(
    axes: Any, column: Column, bounds: dict[int, list[FuzzyTest]], styles: dict[int, Any]
) -> dict[int, Any]:
    knots = [knot for tests in bounds.values() for test in tests for knot in (test.condition.cut, test.limit_number)]
    margin = 0.08 * (max(knots) - min(knots)) or 1.0
    lines = {}
    for position, tests in bounds.items():
        left = [(min(knots) - margin, 1)]
        right = [(max(knots) + margin, 1)]
        for test in tests:
            if test.condition.operator is Operator.AT_LEAST:
                left = [(test.limit_number, 0), (test.condition.cut, 1)]
            else:
                right = [(test.condition.cut, 1), (test.limit_number, 0)]
        values, memberships = np.array(left + right).T
        if column.kind is Kind.DATE:
            values = values.astype("datetime64[us]")
            axes.tick_params("x", labelrotation=30)
        (lines[position],) = axes.plot(values, memberships, **styles[position])
        axes.fill_between(values, memberships, color=styles[position]["color"], alpha=0.07, linewidth=0)
    axes.set_xlabel(column.name, parse_math=False)
    axes.set(ylim=(0, 1.06), yticks=(0, 0.5, 1), xmargin=0)
    axes.spines[["top", "right"]].set_visible(False)
    return lines
