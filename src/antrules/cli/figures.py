"""Results as text for a terminal."""

import json
import math
from collections.abc import Iterator
from textwrap import wrap
from typing import Any

from antrules.export.figures import tables
from antrules.export.figures.formats import percent, span, visible
from antrules.export.figures.parts import Cells
from antrules.model.text.phrases import label_text
from antrules.study.results import Evaluation, Measure
from antrules.text_tables import aligned_lines

_NOTE_WIDTH = 100


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def summary(results: Evaluation | Measure, rows: str, with_auc: bool = False) -> Iterator[str]:
    """The headline, beside its baseline. `rows` says which rows were scored."""
    if isinstance(results, Measure):
        explained = "" if math.isnan(results.r2) else f"; R² {results.r2:.3f}"
        yield f"On {rows}: {results.name} {results.value:.4g}; baseline {results.baseline:.4g}{explained}."
        return
    if results.accuracy_says_little or (with_auc and len(results.classes) == 2 and not math.isnan(results.auc)):
        low, high = results.auc_interval()
        yield f"AUC on {rows}: {results.auc:.3f} (95% interval {low:.3f} to {high:.3f}). Chance is 0.5."
        rows = "those rows"
    yield f"Accuracy on {rows}: {percent(results.accuracy)} (95% interval {span(*results.interval)})."
    yield f"Majority baseline: {percent(results.baseline)}."


def recalls(results: Evaluation) -> str:
    rows = results.per_class().dropna(subset="recall").to_dict("records")
    return "Recall: " + ", ".join(f"{label_text(row['class'])} {percent(row['recall'])}" for row in rows) + "."


def details(results: Evaluation | Measure) -> Iterator[str]:
    """All the tables of the report that one set of rows can give."""
    if isinstance(results, Evaluation) and not results.accuracy_says_little:  # or it is the headline
        yield "AUC: " + ("needs rows of two classes." if math.isnan(results.auc) else f"{results.auc:.3f}.")
    if figures := tables.further_figures(results):
        yield "; ".join(f"{name} {value}" for name, value in figures.items()) + "."
    for cells in (*tables.result_tables(results), *tables.group_tables(results)):
        yield from _lines(cells)
    if (rules := tables.rule_table(results)) and results.rule_rows:
        lines = list(_lines(rules))
        texts = [entry.text for entry in results.rule_rows.listing.entries]
        # A rule's text follows its figures, since one long rule would push them all off the screen.
        n_above = len(lines) - len(texts)
        yield from lines[:n_above]
        yield from (f"{line}  {text}" for line, text in zip(lines[n_above:], texts, strict=True))


def _lines(cells: Cells) -> Iterator[str]:
    yield from ("", visible(cells.title), *wrap(visible(cells.note), _NOTE_WIDTH))
    yield from aligned_lines([list(map(visible, row)) for row in (cells.headings, *cells.rows)], cells.n_labels)
