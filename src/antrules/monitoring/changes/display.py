"""The difference between two models, for people."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from antrules.export.figures.formats import NOTHING, amount, percent, span
from antrules.export.figures.parts import Cells
from antrules.model.text.phrases import label_text
from antrules.monitoring.pages import Columns, Page, counted, table

if TYPE_CHECKING:
    from antrules.monitoring.changes.results import Difference

_MOST_GROUPS = 12
_VERDICTS = {
    "better": ("passed", "the new model is better, beyond chance"),
    "worse": ("failed", "the new model is worse, beyond chance"),
    "mixed": ("alert", "the new model is better by one measure and worse by the other"),
    "unclear": ("alert", "neither model is shown to be better"),
}
_CHANGES = {
    "same": "the same",
    "cuts": "with moved cuts",
    "outcome": "with another outcome",
    "order": "in another order",
    "rewritten": "rewritten",
    "added": "added",
    "removed": "removed",
}


def difference_page(results: "Difference") -> Page:
    share = percent(results.n_changed / results.n_rows)
    answer = "third of risk" if results.task == "survival" else "answer"
    verdict = f"The {answer} changes for {results.n_changed:,} of {counted(results.n_rows, 'row')} ({share})."
    mood = "alert" if results.n_changed else "passed"
    if results.verdict:
        mood, conclusion = _VERDICTS[results.verdict]
        verdict += f" On {counted(results.n_labelled, 'labelled row')}, {conclusion}."
    tables = [cells for cells in _tables(results) if cells.rows]
    return Page(f"Changes to the model for {results.target}", verdict, mood, list(_findings(results)), tables)


def _findings(results: "Difference") -> Iterator[str]:
    if results.rules is None:
        yield "The rules are not matched up, since only models of IF-THEN rules can be."
    elif len(results.rules):
        counts = results.rules["change"].value_counts()
        phrases = [f"{counts[change]} {words}" for change, words in _CHANGES.items() if change in counts]
        yield f"Rules: {', '.join(phrases)}. They are compared by their conditions and their THEN, not their rates."
    for label in results.abandoned:
        yield f"The new model predicts {label_text(label)} for none of these rows."
    for name, values in results.settings.items():
        old, new = map(json.dumps, values)
        yield f"The {name.replace('_', ' ')} went from {old} to {new}."
    if results.verdict:
        yield "The test is fair only if neither model learnt from these rows."


def _tables(results: "Difference") -> Iterator[Cells]:
    if (tests := results.tests) is not None:
        intervals = [span(low, high, _change) for low, high in zip(tests["low"], tests["high"], strict=True)]
        headings: Columns = {
            "Measure": ("measure", str),
            "Old": ("old", amount),
            "New": ("new", amount),
            "Change": ("change", _change),
            "95% interval": ("interval", str),
            "p-value": ("p_value", "{:.2g}".format),
            "Verdict": ("verdict", str),
        }
        yield table("Paired tests", tests.assign(interval=intervals), headings)
    if (rules := results.rules) is not None:
        headings = {
            "Change": ("change", str),
            "Rule": ("text", str),
            "Old no.": ("old_rule", _whole),
            "New no.": ("new_rule", _whole),
            "Old rows": ("old_rows", _whole),
            "New rows": ("new_rows", _whole),
        }
        yield table("Rules", rules.assign(text=list(map(_rule_text, rules.to_dict("records")))), headings, n_labels=2)
    figures: Columns = {
        "Rows": ("rows", amount),
        "Share": ("share", percent),
        "Mean change": ("mean_change", _change),
        "Old is right": ("old_right", amount),
        "New is right": ("new_right", amount),
    }
    yield _swaps("Swaps", results.swaps, results.task, figures)
    if results.routes is not None:
        numbers: Columns = {"Old rule": ("old_rule", str), "New rule": ("new_rule", str)}
        yield _swaps("Swaps by rule", results.routes, results.task, {**numbers, **figures})
    gap: Columns = {"Mean move": ("gap", amount)} if results.task == "amount" else {"Swapped": ("gap", percent)}
    headings = {"Where": ("where", str), "Rows": ("rows", amount), **gap}
    yield table("Where answers change most", results.segments, headings)


def _swaps(title: str, groups: pd.DataFrame, task: str, figures: Columns) -> Cells:
    style = label_text if task == "classes" else str
    shown = groups.head(_MOST_GROUPS)
    pairs = zip(shown["from"].tolist(), shown["to"].tolist(), strict=True)
    names = [new if task == "amount" else f"{style(old)} to {style(new)}" for old, new in pairs]
    title += f": the largest {len(shown)} of {len(groups)}" * (len(shown) < len(groups))
    return table(title, shown.assign(swap=names), {"Answer": ("swap", str), **figures})


def _rule_text(rule: dict[Any, Any]) -> str:
    text = rule["old_text" if rule["change"] == "removed" else "new_text"]
    return f"{text}  ({rule['detail']})" if rule["detail"] else text


def _change(figure: float) -> str:
    return "+" * (figure > 0) + amount(float(f"{figure:.3g}"))


def _whole(number: Any) -> str:
    return NOTHING if pd.isna(number) else f"{number:,}"
