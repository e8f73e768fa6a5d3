"""How faithfully rules imitate another model on rows that they have not seen, and where the two differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import Values
from antrules.data.schema import Column, Target
from antrules.export.figures.formats import amount, decimal, percent, span
from antrules.export.figures.parts import Cells
from antrules.model.base import Model
from antrules.model.text.phrases import label_text
from antrules.monitoring.models import can_count_rules, rule_rows, rule_texts
from antrules.monitoring.originals import NUMBERS, PROBABILITIES, Original
from antrules.monitoring.pages import Columns, Page, as_json, counted, table
from antrules.monitoring.segments import hot_spots
from antrules.study.answers import Truth, predict
from antrules.study.intervals import wilson_interval
from antrules.study.tasks import CLASSES

Floats = NDArray[np.float64]

# Below this share of what there is to explain, the rules are only a rough sketch.
_ROUGH = 0.5


@dataclass(frozen=True, repr=False, eq=False)
class Imitation:
    """Rules that imitate another model. Every figure is from rows that they did not learn from.

    A row's *gap* is whether the two classes differ, the probability that is given to other classes, or the distance
    between the two numbers.

    Attributes:
        model: The rules. Print them, save them or export them.
        fidelity: For classes, the share of rows on which the two agree. Otherwise R²: the share of the variation in
            the original's answers that the rules reproduce.
        baseline: The fidelity of always giving the same answer.
        agreement: The share of rows with the same class, or the same likeliest one. NaN for numbers.
        rules: For each rule, its `rows` and their mean `gap`.
        segments: The groups of rows in which the two differ most. They may be by a column that the rules leave out.
        rows: Each tested row's `original` answer, its `imitation` and its `gap`, largest first, under the table's
            index. The probabilities there are of the class `of_class`.
    """

    model: Model
    kind: str
    of_class: Any
    n_rows: int
    fidelity: float
    baseline: float
    agreement: float
    mean_gap: float
    notices: tuple[str, ...]
    rules: pd.DataFrame
    segments: pd.DataFrame
    rows: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """All but the `rows`, as JSON values. The model is its text."""
        return as_json(
            {name: value for name, value in vars(self).items() if name != "rows"} | {"model": str(self.model)}
        )

    def to_html(self) -> str:
        """A page that has no scripts and fetches nothing."""
        return self.page().html()

    def page(self) -> Page:
        rows = counted(self.n_rows, "unseen row")
        findings = []
        if self.kind == CLASSES:
            interval = span(*wilson_interval(self.agreement, self.n_rows))
            verdict = f"The rules agree with the original on {percent(self.fidelity)} of {rows} ({interval})."
            findings.append(f"Always giving its commonest class would agree on {percent(self.baseline)}.")
        else:
            verdict = f"On {rows}, the rules reproduce the original's {self.kind} with R² {decimal(self.fidelity)}."
            gap = amount(self.mean_gap) if self.kind == NUMBERS else f"{100 * self.mean_gap:.1f} points"
            findings.append(f"The two are {gap} apart on average.")
        if self.kind == PROBABILITIES:
            findings.append(f"They have the same likeliest class on {percent(self.agreement)} of the rows.")
        if is_rough := not self.fidelity - self.baseline >= _ROUGH * (1 - self.baseline):
            findings.append("The rules leave most of the original unexplained. Allow more conditions with max_size.")
        tables = [cells for cells in self._tables() if cells.rows]
        mood = "alert" if is_rough else "passed"
        title = "Rules that imitate another model"
        return Page(title, verdict, mood, findings, tables, notices=self.notices, rules=str(self.model).splitlines())

    def __str__(self) -> str:
        """The figures are comments, so that the text can be saved and loaded as a model."""
        return "\n".join([str(self.model), "", *(f"# {line}".rstrip() for line in self.page().text().splitlines())])

    def __repr__(self) -> str:
        return f"<imitation of {self.kind}: {self.model.n_conditions} conditions, fidelity {decimal(self.fidelity)}>"

    def _tables(self) -> Iterator[Cells]:
        style = amount if self.kind == NUMBERS else percent
        figures: Columns = {
            "Rows": ("rows", amount),
            "Differ" if self.kind == CLASSES else "Mean gap": ("gap", style),
            "Original": ("original", style),
            "Rules": ("imitation", style),
        }
        of = "" if self.of_class is None else f", with the probability of {label_text(self.of_class)}"
        yield table(f"Where the two differ most{of}", self.segments, {"Where": ("where", str), **figures})
        yield table("By rule", self.rules, {"Rule": ("rule", str), "Text": ("text", str), **figures}, n_labels=2)


def measure(
    model: Any, said: Original, inputs: pd.DataFrame, columns: list[tuple[Column, Values]], notices: Sequence[str]
) -> Imitation:
    """`said` has the original's answers for the `inputs`, and `columns` has all of those encoded."""
    labels = Target(said.name, said.classes).labels
    copied = predict(model, inputs, Truth(model.task, np.zeros(0), said.classes))
    agreement = math.nan
    baseline = 0.0
    of_class = None
    if said.kind == CLASSES:
        gaps = (copied.values != said.values) * 1.0
        fidelity = agreement = float(1 - gaps.mean())
        baseline = float(np.bincount(said.values).max() / len(gaps))
        answers = {"original": labels[said.values], "imitation": labels[copied.values]}
    elif said.kind == NUMBERS:
        gaps = np.abs(copied.values - said.values)
        fidelity = _r_squared(said.values, copied.values)
        answers = {"original": said.values, "imitation": copied.values}
    else:
        assert copied.scores is not None
        gaps = np.abs(copied.scores - said.values).sum(axis=1) / 2
        fidelity = _r_squared(said.values, copied.scores)
        agreement = float(np.mean(copied.scores.argmax(axis=1) == said.values.argmax(axis=1)))
        if len(labels) == 2:
            of_class = said.classes[1]
            answers = {"original": said.values[:, 1], "imitation": copied.scores[:, 1]}
        else:
            answers = {
                "original": labels[said.values.argmax(axis=1)],
                "imitation": labels[copied.scores.argmax(axis=1)],
            }
    means = answers if said.kind == NUMBERS or of_class is not None else {}
    errors = means["imitation"] - means["original"] if means else None
    return Imitation(
        model=model,
        kind=said.kind,
        of_class=of_class,
        n_rows=len(gaps),
        fidelity=fidelity,
        baseline=baseline,
        agreement=agreement,
        mean_gap=float(gaps.mean()),
        notices=tuple(notices),
        rules=_by_rule(model, inputs, {"gap": gaps, **means}),
        segments=hot_spots(columns, {"gap": gaps, **means}, errors),
        rows=pd.DataFrame({**answers, "gap": gaps}, inputs.index).sort_values("gap", ascending=False, kind="stable"),
    )


def _r_squared(original: Floats, copied: Floats) -> float:
    variation = np.square(original - original.mean(axis=0)).sum()
    return float(1 - np.square(original - copied).sum() / variation) if variation else math.nan


def _by_rule(model: Model, inputs: pd.DataFrame, measures: dict[str, NDArray[Any]]) -> pd.DataFrame:
    listed = []
    if can_count_rules(model):
        for number, (text, rows) in enumerate(zip(rule_texts(model), rule_rows(model, inputs), strict=True), 1):
            means = [values[rows].mean() if rows.any() else math.nan for values in measures.values()]
            listed.append([number, text, int(rows.sum()), *means])
    return pd.DataFrame(listed, columns=["rule", "text", "rows", *measures])
