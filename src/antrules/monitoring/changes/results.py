"""Two models on the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import row_values
from antrules.data.encoding import encode_table
from antrules.data.frames import Frame, as_frame, as_series
from antrules.errors import InputError, listing
from antrules.model.base import Model
from antrules.model.profile import binned_columns, has_rule_rows
from antrules.model.rule_model import RuleModel
from antrules.monitoring.changes.display import difference_page
from antrules.monitoring.changes.matching import rule_changes
from antrules.monitoring.changes.paired import paired_tests
from antrules.monitoring.models import as_model, one_rule_decides
from antrules.monitoring.pages import as_json
from antrules.monitoring.segments import hot_spots
from antrules.study.answers import Predictions, Truth, as_answers, class_codes, predict, read_truth
from antrules.study.tasks import AMOUNT, CLASSES, SURVIVAL

_THIRDS = np.array(["lowest third", "middle third", "highest third"], object)
# What a model keeps beside its rules that bears on no decision of its own.
_UNCOMPARED = ("target", "prior", "duration", "event")


@dataclass(frozen=True, repr=False, eq=False)
class Difference:
    """What changed between two models. Print it, or read its frames.

    Attributes:
        rules: For each rule of either model, its `change`: "same", "cuts", "outcome", "order", "rewritten", "added"
            or "removed". `detail` lists all that changed in it. Only models of IF-THEN rules have any.
        cuts: Each cut, or set of categories, that moved within a rule.
        settings: The old and new values of what else differs, such as a scorecard's threshold.
        swaps: The rows whose answer goes `from` one `to` another. With labels, how many each model has right.
        abandoned: The classes that the old model predicts for some row, and the new one for none.
        routes: If one rule decides in both models: the swapped rows by their old and new rule.
        segments: The groups of rows in which answers change most. `gap` is the share that swap, or the mean move.
        changed: The `old` and `new` answer of each row whose answer changes, under the table's index.
        tests: With labels, a paired test of each measure.
        verdict: With labels, the new model is "better", "worse", "mixed" or "unclear".
    """

    target: str
    task: str
    n_rows: int
    n_changed: int
    n_labelled: int
    verdict: str | None
    settings: dict[str, list[Any]]
    rules: pd.DataFrame | None
    cuts: pd.DataFrame | None
    swaps: pd.DataFrame
    abandoned: list[Any]
    routes: pd.DataFrame | None
    segments: pd.DataFrame
    tests: pd.DataFrame | None
    changed: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """All but the `changed` rows, as JSON values."""
        return as_json({name: value for name, value in vars(self).items() if name != "changed"})

    def to_html(self) -> str:
        """A page that has no scripts and fetches nothing."""
        return difference_page(self).html()

    def __str__(self) -> str:
        return difference_page(self).text()

    def __repr__(self) -> str:
        return f"<difference of two models: {self.n_changed:,} of {self.n_rows:,} answers change>"


def diff(old: Any, new: Any, X: Any, y: Any = None, *, groups: Any = None) -> Difference:
    """Which rules and cuts changed, whose answers swap, and, with labels, whether the new model is really better.

    Args:
        old: The model in use, or the estimator that learnt it.
        new: The model that would replace it, or its estimator.
        y: The labels, where they are known. The test is fair only on rows that neither model learnt from.
        groups: Each row's patient or customer, so that the test allows for it.
    """
    old = as_model(old, "diff")
    new = as_model(new, "diff")
    frame = as_frame(X)
    check_comparable(old, new)
    n_rows = frame.n_rows
    if not n_rows:
        raise InputError("the table has no rows to compare the models on")
    classes = class_codes(new.target.classes, as_series(old.classes))[0] if new.task == CLASSES else ()
    labelled, truth = _truth(new.task, classes, y, n_rows)
    before = predict(old, frame, truth)
    after = predict(new, frame, truth)
    answers = _answers(truth, before.values, after.values)
    is_changed = (answers["old"] != answers["new"]).to_numpy()
    tests = None
    if len(labelled):
        units = None if groups is None else row_values("groups", groups, n_rows).iloc[labelled]
        tests = paired_tests(truth, _take(before, labelled), _take(after, labelled), units)
    moves = _moves(truth, labelled, answers, before.values, after.values)[is_changed]
    routes = None
    if one_rule_decides(old) and one_rule_decides(new):
        moves["old_rule"] = old.explain(frame)["rule"].to_numpy()[is_changed]
        moves["new_rule"] = new.explain(frame)["rule"].to_numpy()[is_changed]
        routes = _grouped(moves, ["old_rule", "new_rule"], n_rows)
    has_rules = all(isinstance(model, RuleModel) and has_rule_rows(model) for model in (old, new))
    rules, cuts = rule_changes(old, new, frame) if has_rules else (None, None)
    gaps = np.abs(after.values - before.values) if new.task == AMOUNT else is_changed * 1.0
    return Difference(
        target=new.target_columns[-1],
        task=new.task,
        n_rows=n_rows,
        n_changed=int(is_changed.sum()),
        n_labelled=len(labelled),
        verdict=None if tests is None else _verdict(set(tests["verdict"])),
        settings=_setting_changes(old, new) if has_rules else {},
        rules=rules,
        cuts=cuts,
        swaps=_grouped(moves, [], n_rows),
        abandoned=answers["old"][~answers["old"].isin(answers["new"])].unique().tolist() if new.task == CLASSES else [],
        routes=routes,
        segments=hot_spots(list((_columns(old, frame) | _columns(new, frame)).values()), {"gap": gaps}),
        tests=tests,
        changed=(answers if frame.index is None else answers.set_axis(frame.index))[is_changed],
    )


def check_comparable(old: Any, new: Any) -> None:
    if old.task != new.task or new.task not in (CLASSES, AMOUNT, SURVIVAL):
        raise InputError(
            f"diff needs two models of classes, of an amount or of survival, but these are of {old.task} and {new.task}"
        )
    if new.task == CLASSES and class_codes(new.target.classes, as_series(old.classes))[1].min() >= len(new.classes):
        raise InputError(f"the models share no class: {listing(old.target.classes)}; {listing(new.target.classes)}")


def _truth(task: str, classes: tuple[Any, ...], labels: Any, n_rows: int) -> tuple[NDArray[np.intp], Truth]:
    """The positions of the rows that have a label, and those labels."""
    unlabelled = (np.zeros(0, np.intp), Truth(task, np.zeros(0), classes))
    if labels is None:
        return unlabelled
    answers = as_answers(task, labels)
    if len(answers) != n_rows:
        raise InputError(f"the table has {n_rows} rows, but there are {len(answers)} labels")
    rows = np.flatnonzero(pd.DataFrame(answers).notna().all(axis=1))
    if not len(rows):
        return unlabelled
    truth = read_truth(task, answers.iloc[rows], classes)
    if unknown := truth.classes[len(classes) :]:
        raise InputError(f"the label {listing(unknown)} is a class of neither model; correct it, or leave it blank")
    return rows, truth


def _take(predictions: Predictions, rows: NDArray[np.intp]) -> Predictions:
    return Predictions(predictions.values[rows], None if predictions.scores is None else predictions.scores[rows])


def _answers(truth: Truth, before: NDArray[Any], after: NDArray[Any]) -> pd.DataFrame:
    """Two survival scores need not share a scale, so the answer is the row's third, by risk."""

    def shown(values: NDArray[Any]) -> NDArray[Any]:
        if truth.task == SURVIVAL:
            middles = (pd.Series(values).rank().to_numpy() - 0.5) / len(values)
            return _THIRDS[(middles * len(_THIRDS)).astype(np.intp)]
        return np.array(truth.classes, object)[values] if truth.task == CLASSES else values

    if truth.task == AMOUNT:  # the same points, added in another order, are the same answer
        after = np.where(np.isclose(before, after, rtol=1e-12, atol=0), before, after)
    return pd.DataFrame({"old": shown(before), "new": shown(after)})


def _moves(
    truth: Truth, labelled: NDArray[np.intp], answers: pd.DataFrame, before: NDArray[Any], after: NDArray[Any]
) -> pd.DataFrame:
    """For each row, the direction of its swap and what is to be added up."""
    if truth.task == AMOUNT:
        directions = np.where(after > before, "higher", "lower")
        return pd.DataFrame({"from": "amount", "to": directions, "rows": 1, "mean_change": after - before})
    moves = pd.DataFrame({"from": answers["old"], "to": answers["new"], "rows": 1})
    if truth.task == CLASSES and len(labelled):
        for name, values in (("old_right", before), ("new_right", after)):
            moves[name] = np.bincount(labelled[values[labelled] == truth.values], minlength=len(values))
    return moves


def _grouped(moves: pd.DataFrame, keys: list[str], n_rows: int) -> pd.DataFrame:
    """The largest group comes first."""
    figures = [name for name in moves.columns if name not in ("from", "to", "old_rule", "new_rule")]
    grouped = moves.groupby([*keys, "from", "to"], sort=False)[figures].sum().reset_index()
    if "mean_change" in figures:
        grouped["mean_change"] /= grouped["rows"]
    grouped["share"] = grouped["rows"] / n_rows
    return grouped.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


def _columns(model: Model, frame: Frame) -> dict[str, Any]:
    encoded = encode_table(model.schema, frame, binned_columns(model))
    return {name: (model.schema[name], values) for name, values in encoded.items()}


def _setting_changes(old: RuleModel, new: RuleModel) -> dict[str, list[Any]]:
    before = old.outcome.record()
    after = new.outcome.record()
    shared = [name for name in after if name in before and name not in _UNCOMPARED]
    return {name: [before[name], after[name]] for name in shared if before[name] != after[name]}


def _verdict(verdicts: set[str]) -> str:
    clear = verdicts - {"unclear"}
    return "mixed" if len(clear) > 1 else clear.pop() if clear else "unclear"
