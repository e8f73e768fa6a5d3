"""Results as text for a terminal."""

import json
import math
from collections.abc import Iterator
from typing import Any

from antrules.model.text.phrases import label_text
from antrules.study.results import Evaluation, Measure
from antrules.text_tables import aligned_lines


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def summary(results: Evaluation | Measure, rows: str) -> Iterator[str]:
    """The headline, beside its baseline. `rows` says which rows were scored."""
    if isinstance(results, Measure):
        explained = "" if math.isnan(results.r2) else f"; R² {results.r2:.3f}"
        yield f"On {rows}: {results.name} {results.value:.4g}; baseline {results.baseline:.4g}{explained}."
        return
    if results.accuracy_says_little:
        low, high = results.auc_interval()
        yield f"AUC on {rows}: {results.auc:.3f} (95% interval {low:.3f} to {high:.3f}). Chance is 0.5."
        rows = "those rows"
    yield f"Accuracy on {rows}: {_percent(results.accuracy)} (95% interval {_range(*results.interval)})."
    yield f"Majority baseline: {_percent(results.baseline)}."


def recalls(results: Evaluation) -> str:
    rows = results.per_class().dropna(subset="recall").to_dict("records")
    return "Recall: " + ", ".join(f"{label_text(row['class'])} {_percent(row['recall'])}" for row in rows) + "."


def details(results: Evaluation) -> Iterator[str]:
    names = [label_text(label) for label in results.classes]
    if not results.accuracy_says_little:  # or it is the headline
        yield "AUC: " + ("needs rows of two classes." if math.isnan(results.auc) else f"{results.auc:.3f}.")
    yield "\nConfusion matrix (true class down, predicted class across)"
    yield from aligned_lines(
        [["", *names], *([name, *map(_amount, row)] for name, row in zip(names, results.confusion, strict=True))]
    )
    classes = [
        [name, _amount(row["rows"]), _percent(row["recall"]), _range(row["low"], row["high"]), *_auc(row)]
        for name, row in zip(names, results.per_class().to_dict("records"), strict=True)
    ]
    yield ""
    yield from aligned_lines([["Class", "Rows", "Recall", "95% interval", "AUC", "95% interval"], *classes])
    if results.rules is not None:
        records = results.rules.to_dict("records")
        counts = [
            [
                row["rule"],
                _amount(row["rows"]),
                _amount(row["correct"]),
                _percent(row["accuracy"]),
                _range(row["low"], row["high"]),
            ]
            for row in records
        ]
        texts = [
            (f"IF {row['conditions']} THEN " if row["conditions"] else "ELSE ") + label_text(row["prediction"])
            for row in records
        ]
        yield "\nThe rows of this table that each rule decides"
        lines = aligned_lines([["Rule", "Rows", "Correct", "Accuracy", "95% interval"], *counts])
        yield from (f"{line}  {text}".rstrip() for line, text in zip(lines, ["", *texts], strict=True))


def _auc(row: dict[Any, Any]) -> list[str]:
    if math.isnan(row["auc"]):
        return ["-", "-"]
    return [f"{row['auc']:.3f}", f"{row['auc_low']:.3f} to {row['auc_high']:.3f}"]


def _amount(rows: float) -> str:
    """A count, or a sum of weights."""
    return f"{rows:.0f}" if rows >= 1000 else f"{rows:.4g}"


def _percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def _range(low: float, high: float) -> str:
    return "-" if math.isnan(low) else f"{low:.1%} to {high:.1%}"
