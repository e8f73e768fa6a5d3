"""Learning from a table of any size: search a sample, then count the rules on all the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.blanks import allow_blank
from antrules.errors import InputError
from antrules.io.engines.base import Engine, Fetched
from antrules.io.reading import find_name, read_table
from antrules.model.base import Model
from antrules.model.decisions.needs import NEEDS
from antrules.pushdown.counting import profiled, with_figures
from antrules.pushdown.sampling import draw
from antrules.pushdown.sums import TooManyGroupsError
from antrules.pushdown.tally import Tally, can_tally, tally
from antrules.study.answers import Predictions, Truth, as_answers, predict, read_truth
from antrules.study.estimate import Estimate
from antrules.study.evaluation import as_model_asks
from antrules.study.intervals import Sample
from antrules.study.labels import label_columns, labelled_rows, respelt, with_labels
from antrules.study.results import assess
from antrules.study.tables import column_weights
from antrules.study.tasks import CLASSES, SURVIVAL

SAMPLE = "sample"  # in a model's origin: the rows that were searched, and those of the whole table

# A model that the engine cannot count is counted here, if its columns have no more cells than this.
_MOST_FETCHED_CELLS = 50_000_000
# Weights that are whole multiples of one number would pass for counts of identical rows, and so for more evidence
# than the sample holds. Every other row weighs this much more, which nothing else notices.
_NUDGE = 1e-4


@dataclass(frozen=True)
class Sampled:
    """The labelled rows of a sample, and how to find their columns again in the whole table.

    Attributes:
        chances: The chance that each row had of being drawn.
        weight: The table's own column of weights.
        options: Those of `read_table` that hold for every column.
    """

    engine: Engine
    frame: pd.DataFrame
    chances: NDArray[np.float64]
    targets: Sequence[str]
    weight: str | None
    options: Mapping[str, Any]

    @property
    def weights(self) -> NDArray[np.float64]:
        """How much of the table each row stands for."""
        nudges = 1 + _NUDGE * (np.arange(len(self.chances)) % 2)
        return nudges / self.chances * (1.0 if self.weight is None else self._own_weights)

    @property
    def notice(self) -> str:
        return f"The search uses a sample of {len(self.frame):,} of the {self.engine.n_rows:,} rows."

    def completed(self, model: Model) -> "Completed":
        """The model that was learnt from this sample, with the counts of the whole table."""
        origin = {**model.origin, SAMPLE: {"rows": len(self.frame), "of": self.engine.n_rows}}
        try:
            with self.engine.named_in_errors():
                done = self._tallied(model) if can_tally(model) else self._fetched(model)
        except TooManyGroupsError:
            notice = "The counts in brackets are estimates from the sample: the table is too large to count this model."
            done = Completed(model, self.engine.n_rows, None, [notice])
        is_kept = np.random.default_rng(0).random(len(self.chances)) * self.chances < self.chances.min()
        weights = None if self.weight is None else self._own_weights[is_kept]
        named = replace(done.model, origin=origin)  # type: ignore[type-var]
        return done._replace(model=profiled(named, self.frame[is_kept], weights))

    @property
    def _own_weights(self) -> NDArray[np.float64]:
        return self.frame[self.weight].to_numpy(np.float64)

    def _tallied(self, model: Model) -> "Completed":
        counted = tally(model, self.engine, self.targets, self.weight, self.options)
        exact = _knowing_blanks(_relabelled(with_figures(model, counted)), counted.oddities.blank)
        is_plain = model.task == CLASSES and self.weight is None
        estimate = self._on_the_rest(exact if _is_list(exact) else model, counted) if is_plain else None
        return Completed(exact, counted.oddities.n_rows, estimate, counted.notices)

    def _fetched(self, model: Model) -> "Completed":
        names = [*model.used_columns, *self.targets, *filter(None, [self.weight])]
        if self.engine.n_rows * len(names) > _MOST_FETCHED_CELLS:
            raise TooManyGroupsError
        answers = label_columns(model, self.targets)
        rows = read_table(self.engine, schema=with_labels(model.schema, answers), columns=names, **self.options)
        rows = rows.dropna(subset=list(self.targets))
        labels = respelt(rows[list(self.targets)], answers)
        with allow_blank(*model.used_columns):
            exact = _relabelled(model.recount(rows, labels, None if self.weight is None else rows[self.weight]))
        blanks = {name: int(rows[name].isna().sum()) for name in model.used_columns}
        return Completed(_knowing_blanks(exact, blanks), len(rows), None, [])

    def _on_the_rest(self, model: Any, counted: Tally) -> Estimate | None:
        """The results on all the rows, less those on the sample. Each class then weighs as it does in the table."""
        with allow_blank(*model.used_columns):
            whole = _results(model, counted.inputs, counted.labels, counted.counts)
            seen = _results(model, self.frame, self.frame[list(self.targets)], -1.0)
        keys = [name for name in whole if name != "rows"]
        rest = pd.concat([whole, seen]).groupby(keys, as_index=False)["rows"].sum()
        if (rest["rows"] < 0).any():
            raise InputError("the table changed while it was being read; try again, or learn from a copy")
        rest = rest[rest["rows"] > 0]
        if rest["true"].nunique() < 2:
            return None
        shares = whole.groupby("true")["rows"].sum() / rest.groupby("true")["rows"].sum()
        counts = rest["rows"].to_numpy()
        weights = counts * shares[rest["true"]].to_numpy()
        truth = Truth(CLASSES, rest["true"].to_numpy(), model.target.classes)
        predictions = Predictions(rest["said"].to_numpy(), rest[keys[2:]].to_numpy(), True)
        results = assess(truth, predictions, Sample(weights * counts.sum() / weights.sum(), counts))
        return Estimate("testing on every row outside the sample", as_model_asks(results, model), (), ())


class Completed(NamedTuple):
    """`n_rows` were counted. The `estimate` is on those outside the sample, where that can be worked out."""

    model: Model
    n_rows: int
    estimate: Estimate | None
    notices: Sequence[str]


def sampled(
    engine: Engine,
    targets: Sequence[str],
    task: str,
    seed: int,
    weight: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    **options: Any,
) -> Sampled:
    """`targets` and `weight` have the table's own names."""
    with engine.named_in_errors():
        ignored = {find_name(name, engine.names) for name in ignore}
        columns = [name for name in engine.names if name not in ignored]
        # The last of several targets is the event, in survival.
        label = targets[-1] if task in (CLASSES, SURVIVAL) else None
        rows, chances = draw(engine, columns, engine.sample_size, seed, label)
        frame = read_table(Fetched(engine, rows), ignore=ignore, categorical=categorical, **options)
        is_labelled = frame[list(targets)].notna().all(axis=1).to_numpy()
        if not is_labelled.any():
            raise InputError(f"no row of the sample has a value of {targets[0]!r}")
        frame = labelled_rows(frame, list(targets))[0]
        if weight is not None:
            column_weights(frame, weight)
    return Sampled(engine, frame, chances[is_labelled], targets, weight, options)


def _results(model: Any, inputs: Any, labels: pd.DataFrame, counts: Any) -> pd.DataFrame:
    truth = read_truth(CLASSES, as_answers(CLASSES, labels), model.target.classes)
    predictions = predict(model, inputs, truth)
    assert predictions.scores is not None
    shares = {f"share {at}": share for at, share in enumerate(predictions.scores.round(12).T)}
    return pd.DataFrame({"true": truth.values, "said": predictions.values, **shares, "rows": counts})


def _is_list(model: Model) -> bool:
    return model.kind == "rule-list" and model.task == CLASSES


def _relabelled(exact: Any) -> Any:
    """A list that named each rule's likeliest class still does so with the counts of all the rows."""
    if not _is_list(exact):
        return exact
    settings = exact.origin.get("settings", {})
    if any(settings.get(name) is not None for name in ("cutoff", "costs", *NEEDS)):
        return exact
    return replace(exact, rules=exact.with_costs({}).rules)


def _knowing_blanks(model: Model, n_blank: Mapping[str, int]) -> Model:
    """The sample may have missed a column's few blanks."""
    columns = (replace(each, had_blanks=True) if n_blank.get(each.name) else each for each in model.schema.columns)
    return model.with_schema(replace(model.schema, columns=tuple(columns)))
