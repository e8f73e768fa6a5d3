"""Seeded tables and models of every kind, with awkward names, blanks and rows on every threshold."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from antrules.data.dataset import make_dataset
from antrules.data.frames import SPELLINGS
from antrules.data.schema import Target
from antrules.model import building
from antrules.model.combiners.sets import Conflict
from antrules.model.conditions import BOUNDS, PRESENCE_TESTS, SET_TESTS, Condition, Operator
from antrules.model.rules import Rule

CLASSIFIERS = ("list", *map(str, Conflict), "vote")
KINDS = (*CLASSIFIERS, "regression", "multi-label", "hierarchical")

CUTS = {
    "order": [-3.0, 0.0, 2.0, 50.0],
    "debt (%)": [-1e-7, 0.1, 0.30000000000000004, 47.5, 1.5e20],
    "if": [datetime(1969, 12, 31), datetime(2020, 2, 29), datetime(2020, 2, 29, 12, 30, 59, 999999)],
}
WARD = 'the "ward`s" [name]'
TEXTS = ["children's ward", "yes", "AA", "aa", "aa ", "<0 & $1", 'a\\"; --', "two\nlines", "café", "true", "007"]
UNSEEN = ["YES", "Aa", " aa", "yes ", "cafe", "7"]
LEVELS = ["low", "mid", "high", "very high"]
CLASS_SETS = [("bad", "good"), ("1", "it's <b>", "else"), (0, 1, 2, 30), (False, True), (1.0, 2.0)]
PATHS = ("01", "01/01", "01/01/03", "01/02", "02", "02/01", "10")


def make_table(rng, n_rows, unseen=False):
    def draw(values):
        return [[*values, None][at] for at in rng.integers(len(values) + 1, size=n_rows)]

    debts = [near for cut in CUTS["debt (%)"] for near in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf))]
    moments = [cut + pd.Timedelta(microseconds=step) for cut in CUTS["if"] for step in (-1, 0, 1)]
    levels, codes = LEVELS + ["extreme"] * unseen, [1, 2, 30] + [4] * unseen
    table = pd.DataFrame(
        {
            "order": pd.array(draw([-4, -3, 0, 1, 2, 50, 51]), "Int64"),
            "debt (%)": np.array(draw(debts), float),
            "if": pd.to_datetime(draw(moments)),
            WARD: pd.Series(draw(TEXTS + ["Yes", *UNSEEN] * unseen), dtype=object),
            "rule": pd.Categorical(draw(levels), levels, ordered=True),
            "smoker": pd.array(draw([False, True]), "boolean"),
            "zone": pd.Categorical(draw(codes), codes),
        }
    )
    table.attrs[SPELLINGS] = {WARD: {"yes": ["Yes"]}}
    return table


def make_condition(rng, column):
    def pick(values):
        return values[rng.integers(len(values))]

    operators = [Operator.EQUALS, Operator.DIFFERS, Operator.DIFFERS, *PRESENCE_TESTS]
    operators += [*BOUNDS] * 2 * (column.kind in ("number", "date", "ordered"))
    operator = pick(operators + [*SET_TESTS] * 2 * (not column.is_continuous))
    if operator in PRESENCE_TESTS:
        return Condition(column.name, operator)
    if operator in SET_TESTS:
        return Condition(column.name, operator, tuple(dict.fromkeys(pick(column.categories) for _ in range(3))))
    return Condition(column.name, operator, pick(CUTS.get(column.name) or column.categories))


def make_conjunctions(rng, columns, n_rules):
    """Random conjunctions, and the empty one."""
    sizes = rng.integers(1, 4, n_rules)
    chosen = (rng.integers(len(columns), size=size) for size in sizes)
    return [*(tuple(make_condition(rng, columns[at]) for at in positions) for positions in chosen), ()]


def make_model(kind, seed):
    """A model, and the table, labels and weights on which it was counted."""
    rng = np.random.default_rng(seed)
    table = make_table(rng, 60)
    classes = CLASS_SETS[seed % len(CLASS_SETS)]
    labels = pd.Series([classes[at] for at in rng.integers(len(classes), size=60)], name="out come.")
    weights = rng.choice([0.1, 0.2, 0.3, 1 / 3], 60) if seed % 3 == 1 else None
    data = make_dataset(table, labels, weights)
    conjunctions = make_conjunctions(rng, data.schema.columns, 0 if seed == 7 else 8)
    if kind == "regression":
        labels = rng.normal(size=60) * 10.0 ** rng.integers(-6, 9)
        model = building.regression_list(replace(data, target=Target("price", (0,))), labels, conjunctions)
    elif kind == "multi-label":
        targets = [Target("happy", (0, 1)), Target("it's sad", ("no", "yes")), Target("calm", (False, True))]
        flags = rng.integers(2, size=(60, 3))
        labels = pd.DataFrame({target.name: target.labels[flags[:, at]] for at, target in enumerate(targets)})
        rules = [(tests, {int(at): rng.integers(2) for at in rng.integers(3, size=2)}) for tests in conjunctions]
        model = building.multi_label_list(data, targets, flags, rules)
    elif kind == "hierarchical":
        labels = rng.random((60, len(PATHS))) < 0.35
        model = building.hierarchical_list(replace(data, target=Target("class", (0,))), PATHS, labels, conjunctions)
    else:
        class_weights = tuple(rng.choice([0.5, 1, 3], len(classes))) if seed % 4 == 2 else None
        model = _classifier(kind, rng, data, conjunctions, class_weights)
    return replace(model, origin={"seed": seed}), table, labels, weights


def _classifier(kind, rng, data, conjunctions, class_weights):
    if kind == "vote":
        voters = [
            _classifier(each, rng, data, make_conjunctions(rng, data.schema.columns, 4), class_weights)
            for each in ("list", *rng.choice(CLASSIFIERS[:-1], 3).tolist())
        ]
        return building.vote(data, voters, rng.choice([0.1, 0.2, 0.3], 4))
    rules = [Rule(tests, rng.integers(data.n_classes), quality=rng.integers(4) / 3) for tests in conjunctions]
    outcome = building.class_outcome(data, [1] * data.n_classes, class_weights)
    if kind == "list":
        return building.rule_list(data, rules, outcome)
    return building.rule_set(data, rules, outcome, kind)


def new_rows(seed, n_rows=200):
    return make_table(np.random.default_rng([seed, 1]), n_rows, unseen=True)
