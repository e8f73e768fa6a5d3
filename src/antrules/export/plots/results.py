"""Matplotlib figures of rules and results. None of them touches pyplot's global state."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from antrules.data.encoding import category_text
from antrules.errors import InputError
from antrules.export.palette import colour
from antrules.export.plots.figures import new_figure

if TYPE_CHECKING:
    from antrules.study.results import Evaluation


def plot_rules(results: "Evaluation") -> Any:
    """A bar for each rule: the rows that it decides or matches, by true class. Takes the result of `evaluate`."""
    if results.rules is None or getattr(results, "rule_classes", None) is None:
        raise InputError("plot_rules needs the result of evaluate for a classifier")
    rules = results.rules.to_dict("records")
    counts = np.asarray(results.rule_classes)
    names = [
        f"{rule['rule']}. {rule['conditions'] or 'otherwise'}: {category_text(rule['prediction'])}" for rule in rules
    ]
    axes = new_figure(9, 1.2 + 0.5 * len(rules)).subplots()
    starts = counts.cumsum(axis=1) - counts
    bars = [
        axes.barh(range(len(rules)), counts[:, at], left=starts[:, at], color=colour(at))
        for at in range(len(results.classes))
    ]
    axes.set_yticks(range(len(rules)), [fill(name, 55) for name in names], parse_math=False)
    axes.set(xlabel="Rows decided", ylim=(len(rules) - 0.5, -0.5))
    legend = axes.figure.legend(
        bars, [f" {category_text(label)}" for label in results.classes], loc="outside right upper"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return axes.figure


def plot_confusion(results: "Evaluation") -> Any:
    """The confusion matrix, each row shaded by its share of the true class."""
    names = list(map(category_text, results.classes))
    counts = results.confusion
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    axes = new_figure(3 + 0.45 * len(names), 2.6 + 0.45 * len(names)).subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (true, predicted), count in np.ndenumerate(counts):
        ink = "white" if shares[true, predicted] > 0.6 else "black"
        axes.text(predicted, true, count, ha="center", va="center", color=ink)
    axes.set_xticks(range(len(names)), names, parse_math=False, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="Predicted class", ylabel="True class")
    return axes.figure


def plot_front(front: pd.DataFrame) -> Any:
    """Cross-validated accuracy against size. Takes the result of `AntRulesClassifier.front`."""
    ordered = front.sort_values("n_conditions")
    axes = new_figure(6, 3.5).subplots()
    axes.plot(ordered["n_conditions"], 100 * ordered["accuracy"], marker="o", color=colour(0))
    axes.set(xlabel="Conditions", ylabel="Accuracy on unseen rows, %")
    return axes.figure
