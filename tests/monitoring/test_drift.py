import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from loan_tables import loans
from scipy import stats

import antrules
from antrules.model.storage.loading import from_text
from antrules.monitoring.drift.chance import psi, rate_p_value, shift
from antrules.monitoring.drift.counting import Counter
from antrules.monitoring.drift.plan import plan_for
from antrules.monitoring.drift.results import assess

SAVED = Path(__file__).parents[1] / "product" / "saved_models" / "format-1"
DEBT = "debt (%)"


@pytest.fixture(scope="module", params=["antrules", "scorecard"])
def model(request):
    table = loans(2000).drop(columns="customer_id")
    return antrules.make_learner(request.param, random_state=0).fit(table.iloc[:, :-1], table["outcome"]).model_


def found(results):
    return {(alert.kind, alert.subject) for alert in results.alerts}


def test_psi_matches_a_worked_example():
    # (0.4 - 0.5) ln 0.8 + (0.3 - 0.3) ln 1 + (0.3 - 0.2) ln 1.5 = 0.022314 + 0 + 0.040547
    training = pd.DataFrame({"plan": np.repeat(["a", "b", "c"], [500, 300, 200])})
    model = antrules.AntRulesClassifier(random_state=0).fit(training, training["plan"] == "c").model_
    results = antrules.monitor(model, pd.DataFrame({"plan": np.repeat(["a", "b", "c"], [80, 60, 60])}))
    assert results.columns["psi"].tolist() == pytest.approx([0.062861], abs=1e-6)
    # The rules hold 80% and 20%, and then 70% and 30%: 0.013353 + 0.040547
    assert results.psi == pytest.approx(0.053900, abs=1e-6)
    assert psi([50, 50, 0], [100, 0, 0]) == pytest.approx(0.5 * math.log(2) + 0.495 * math.log(100))
    assert psi([9999, 1], [10, 0]) < 1e-6


def test_the_tests_match_scipy():
    counts = np.array([[500.0, 300, 200], [80, 60, 60]])
    assert shift(*counts)[1] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert rate_p_value(30, 1000, 2, 400) == pytest.approx(2 * stats.binom.cdf(2, 32, 400 / 1400))


@pytest.mark.parametrize("n_rows", [1, 20, 200, 50_000])
def test_like_rows_give_no_alert_at_any_size(model, n_rows):
    table = loans(n_rows, seed=1)
    results = antrules.monitor(model, table, table["outcome"])
    assert not results.alerts and results.n_rows == n_rows
    assert json.loads(json.dumps(results.to_dict(), allow_nan=False))["overall"]["labelled"] == n_rows


@pytest.mark.parametrize(
    ("fault", "alert"),
    [
        (lambda rows: rows.assign(**{DEBT: rows[DEBT] / 100}), ("shifted", DEBT)),
        (lambda rows: rows.assign(age=np.nan), ("blank", "age")),
        (lambda rows: rows.fillna({"income": 0}), ("blank", "income")),
        (lambda rows: rows.replace({"rent": "tenant"}), ("unseen", "housing")),
        (lambda rows: rows[rows["age"] > 30], ("shifted", "age")),
    ],
)
def test_a_fault_is_traced_to_its_column(model, fault, alert):
    results = antrules.monitor(model, fault(loans(1000, seed=1)))
    assert [each[:2] for each in results.alerts if isinstance(each.subject, str)] == [alert]


def test_an_emptied_rule_is_found_without_a_profile():
    model = from_text(
        """Rules for outcome. The first rule that matches decides.
        1. IF "debt (%)" > 60 THEN bad  [bad: 475, good: 25]
        2. ELSE good  [bad: 290, good: 1210]
        For probabilities, add to the counts: [bad: 1, good: 1]
        Columns: "debt (%)" (number)"""
    )
    table = loans(1000, seed=1)
    quiet = antrules.monitor(model, table, table["outcome"])
    assert not quiet.alerts and "recount" in quiet.notices[0]
    results = antrules.monitor(model, table.assign(**{DEBT: table[DEBT] / 100}))
    assert results.rules["stopped"].tolist() == [True, False] and ("stopped", 1) in found(results)


def test_labels_show_a_rule_that_has_gone_wrong(model):
    table = loans(2000, seed=1)
    labels = table["outcome"].mask(table[DEBT] > 60, "good").mask(table.index % 4 == 0)
    assert not antrules.monitor(model, table).alerts
    results = antrules.monitor(model, table, labels)
    assert {kind for kind, _ in found(results)} == {"rate"}
    assert results.overall["labelled"] == 1500
    assert results.overall["rate"] == pytest.approx((labels.dropna() == "bad").mean())


def test_unknown_labels_are_left_out_and_told_of(model):
    table = loans(300, seed=1)
    results = antrules.monitor(model, table, table["outcome"].str.title().mask(table.index < 30, "pending"))
    assert results.overall["labelled"] == 270 and "30 row(s) have a label" in results.notices[0]


def test_a_fault_is_placed_in_its_period(model):
    table = loans(2400, seed=1).assign(day=pd.date_range("2024-01-01", "2024-12-31", 2400))
    table.loc[table["day"].dt.month == 7, "age"] *= 12
    results = antrules.monitor(model, table, order="day")
    assert {alert.period for alert in results.alerts} - {None} == {"2024-07"}
    assert results.periods["period"].tolist() == [f"2024-{month:02}" for month in range(1, 13)]
    quarters = antrules.monitor(model, pl.from_pandas(table), order="day", period="quarter").periods
    assert quarters["rows"].tolist() == table.groupby(table["day"].dt.quarter).size().tolist()


@pytest.mark.parametrize(
    ("order", "first", "last"),
    [
        (pd.Series(np.arange(900)), "from 0", "from 800"),
        (pd.Series([2021, None, 2020] * 300), "2020", "(blank)"),
        (pd.Series(["week 10", "week 2", "week 9"] * 300), "week 2", "week 10"),
        (pd.Series(pd.date_range("2020-01-01", periods=900).strftime("%Y-%m-%d")), "2020-01", "2022-06"),
    ],
)
def test_batches_add_up_to_the_whole(model, order, first, last):
    table = loans(900, seed=1)
    plan = plan_for(model)
    counter = Counter(plan)
    for start in range(0, 900, 225):
        rows = slice(start, start + 225)
        counter.add(table[rows], table["outcome"][rows], order[rows])
    added = assess(plan, counter.counts())
    whole = antrules.monitor(model, table, table["outcome"], order=order)
    pd.testing.assert_frame_equal(added.rules_by_period, whole.rules_by_period)
    pd.testing.assert_frame_equal(added.columns_by_period, whole.columns_by_period)
    assert added.periods["period"].iloc[[0, -1]].tolist() == [first, last]


def test_many_categories_give_no_false_alert():
    def shops(seed):
        return pd.DataFrame({"shop": np.random.default_rng(seed).integers(500, size=5000).astype(str)})

    training = shops(0)
    labels = training["shop"].isin(["1", "2", "3"])
    training.attrs["use"] = ["shop"]
    model = antrules.AntRulesClassifier(random_state=0).fit(training, labels).model_
    assert model.used_columns == ("shop",)
    assert not any(antrules.monitor(model, shops(seed)).alerts for seed in (1, 2, 3))


def test_a_date_column_is_watched(tmp_path):
    table = pd.DataFrame({"opened": pd.date_range("2020-01-01", periods=400)})
    antrules.AntRulesClassifier(random_state=0).fit(table, table.index > 250).model_.save(tmp_path / "model.json")
    model = antrules.load(tmp_path / "model.json")
    assert not antrules.monitor(model, table).alerts
    assert "it is above 20" in antrules.monitor(model, table + pd.Timedelta(days=365)).alerts[0].message


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_every_kind_of_format_1_can_be_monitored(path):
    model = antrules.load(path)
    table = antrules.read_table(SAVED / "rows.csv", schema=model.schema)
    results = antrules.monitor(model, table)
    assert results.n_rows == len(table) and "no profile" in str(results) and "<table>" in results.to_html()


def test_bad_input_is_refused(model):
    table = loans(50)
    for arguments, message in [
        ((model, table[:0]), "no rows"),
        ((model, table, table["outcome"][:9]), "9 labels"),
        ((model, table.drop(columns="age")), "no column 'age'"),
        ((antrules.AntRulesClassifier(), table), "fitted"),
    ]:
        with pytest.raises(antrules.InputError, match=message):
            antrules.monitor(*arguments)
    with pytest.raises(antrules.InputError, match="column of dates"):
        antrules.monitor(model, table, order="age", period="month")
