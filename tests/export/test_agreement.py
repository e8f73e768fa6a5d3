"""Every export, run by an engine that knows nothing of antrules, agrees with `predict` on every row."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree, numbered_list
from class_models import as_written
from generated_models import KINDS, make_model, new_rows
from scorers import DATABASES, ENGINES, run_sql

from antrules.data.schema import Column, Kind
from antrules.model.combiners.sets import Conflict, Unordered
from antrules.model.combiners.vote import Vote, Voter
from antrules.model.conditions import Condition, Operator
from antrules.model.fuzzy.memberships import NORMS


@pytest.fixture(scope="module")
def models():
    return [make_model(kind, seed)[0] for kind in KINDS for seed in range(8)]


@pytest.mark.parametrize("engine", ENGINES)
def test_generated_models(engine, models):
    is_slow_to_warm_up = engine in ("pmml", "spark")
    assert_all_agree(engine, models[::3] if is_slow_to_warm_up else models, new_rows(0, 120))


@pytest.mark.parametrize("engine", ENGINES)
def test_fuzzy_rules_under_every_norm(engine):
    models = [make_model("fuzzy", seed)[0] for seed in range(1 if engine == "spark" else len(NORMS))]
    if engine == "pmml":  # it cannot fade a date
        models = [replace(each, rules=tuple(filter(has_no_date, each.rules))) for each in models]
    assert_all_agree(engine, models, new_rows(0, 60))


def has_no_date(rule):
    return not any(isinstance(test.limit, datetime) for test in rule.tests)


def test_many_fuzzy_rules():
    model = make_model("fuzzy", 1)[0]
    assert_all_agree("sqlite", [replace(model, rules=model.rules * 40)], new_rows(0, 30))


@pytest.mark.parametrize("engine", [engine for engine in ENGINES if engine != "spark"])  # it plans them for minutes
def test_long_models(engine):
    column = Column("x", Kind.NUMBER)
    long_rule = tuple(Condition("x", Operator.DIFFERS, float(cut)) for cut in range(1100))
    long = numbered_list(column, [*((Condition("x", Operator.EQUALS, cut / 2),) for cut in range(2100)), long_rule])
    rules = numbered_list(column, [(Condition("x", Operator.ABOVE, float(cut)),) for cut in range(1100)]).rules
    large = as_written(long.schema, long.target, rules, Unordered(Conflict.FREQUENCY))
    small = as_written(long.schema, long.target, rules[-4:], Unordered(Conflict.FREQUENCY))
    vote = as_written(long.schema, long.target, small.rules * 30, Vote((Voter(small.combiner, 1.0, 4),) * 30, (0, 1)))
    assert_all_agree(engine, [long, large, vote], pd.DataFrame({"x": [None, 0, 7.5, 1049.5, 1070, 1098, 5000]}))


@pytest.mark.parametrize("engine", ENGINES)
def test_cuts_are_read_to_the_last_bit(engine):
    rng = np.random.default_rng(0)
    cuts = [float(f"{rng.normal():.{rng.integers(1, 18)}f}e{rng.integers(-30, 30)}") for _ in range(100)]
    cuts += [5e-300, -1.7e308, 2.0**53 + 2, 1e16]
    model = numbered_list(Column("x", Kind.NUMBER), [(Condition("x", Operator.EQUALS, cut),) for cut in cuts])
    assert_all_agree(engine, [model], pd.DataFrame({"x": [*cuts, *np.nextafter(cuts, 0)]}))


@pytest.mark.parametrize(
    ("engine", "stored_as"),
    [("sqlite", "TEXT"), ("duckdb", "TIMESTAMPTZ"), ("postgresql", "TIMESTAMPTZ"), ("spark", "TIMESTAMP")],
)
def test_time_zones(engine, stored_as):
    noon = datetime(2020, 1, 1, 12)
    model = numbered_list(
        Column("x", Kind.DATE), [(Condition("x", test, noon),) for test in (Operator.ABOVE, Operator.BELOW)]
    )
    moments = pd.Series([noon.replace(tzinfo=UTC) + timedelta(microseconds=step) for step in (-1, 0, 1)])
    table = pd.DataFrame({"x": moments.dt.tz_convert(timezone(timedelta(hours=-5)))})
    assert_all_agree(engine, [model], table, types={"x": stored_as})
    assert_all_agree("python", [model], table)


@pytest.mark.parametrize("engine", DATABASES)
def test_a_column_of_days_against_a_cut_at_noon(engine):
    model = numbered_list(Column("x", Kind.DATE), [(Condition("x", Operator.BELOW, datetime(2020, 1, 1, 12)),)])
    table = pd.DataFrame({"x": pd.to_datetime(["2020-01-01", "2020-01-02"])})
    assert_all_agree(engine, [model], table, types={"x": "DATE"})


@pytest.mark.parametrize(
    ("engine", "blank", "stored_as"),
    [
        ("duckdb", "NaN", "FLOAT8"),
        ("postgresql", "NaN", "FLOAT8"),
        ("spark", "NaN", "DOUBLE"),
        ("mysql", "", "TEXT"),
        ("sqlite", "", "TEXT"),
        ("sqlite", "NA", "REAL"),
    ],
)
def test_what_is_not_a_number_is_missing(engine, blank, stored_as):
    model = numbered_list(Column("x", Kind.NUMBER), [(Condition("x", Operator.ABOVE, -1.0),)])
    (results,) = run_sql(engine, [model], pd.DataFrame({"x": [blank, "2.50"]}), types={"x": stored_as})
    assert [row["rule"] for row in results] == [2, 1]


@pytest.mark.parametrize("engine", [*DATABASES, "python"])
def test_numerals_that_were_stored_as_floats(engine):
    model = numbered_list(Column("x", Kind.CATEGORY, ("1", "2")), [(Condition("x", Operator.DIFFERS, "2"),)])
    assert_all_agree(engine, [model], pd.DataFrame({"x": [1.0, 2.0, 2.5, None]}))
