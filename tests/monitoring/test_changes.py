import json

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans
from scipy import stats
from sklearn.metrics import roc_auc_score

import antrules
from antrules.model.storage.loading import from_text
from antrules.monitoring.changes.paired import paired_tests
from antrules.study.answers import Predictions, Truth

TABLE = loans(1500, seed=1)
DEBT = 'IF "debt (%)" > 60 THEN bad'
YOUNG = "IF age <= 34 AND housing = rent THEN bad"
BLANK = "IF income is missing THEN bad"


def rules(*lines):
    text = [
        "Rules for outcome. The first rule that matches decides.",
        *(f"{number}. {line}" for number, line in enumerate([*lines, "ELSE good"], 1)),
        "For probabilities, add to the counts: [bad: 1, good: 1]",
        'Columns: age (number), "debt (%)" (number), housing (category), income (number)',
        "Values of housing: own, rent",
    ]
    return from_text("\n".join(text)).recount(loans(), loans()["outcome"])


def test_a_model_does_not_differ_from_itself():
    results = antrules.diff(rules(DEBT, YOUNG), rules(DEBT, YOUNG), TABLE, TABLE["outcome"])
    assert set(results.rules["change"]) == {"same"} and results.n_changed == 0
    assert results.verdict == "unclear" and results.tests["p_value"].tolist() == [1, 1]
    assert "0 of 1,500 rows" in str(results)


def test_a_moved_cut_is_matched_although_the_numbers_change():
    old = rules(DEBT, YOUNG)
    new = rules(BLANK, DEBT.replace("60", "70"), YOUNG)
    results = antrules.diff(old, new, TABLE.set_index("customer_id"))
    assert results.rules["change"].tolist() == ["added", "cuts", "same", "same"]
    assert results.cuts.to_numpy().tolist() == [[1, 2, "debt (%)", '"debt (%)" > 60', '"debt (%)" > 70']]
    before = old.predict(TABLE)
    after = new.predict(TABLE)
    swaps = {(row["from"], row["to"]): row["rows"] for row in results.to_dict()["swaps"]}
    assert swaps == {
        pair: ((before == pair[0]) & (after == pair[1])).sum() for pair in [("bad", "good"), ("good", "bad")]
    }
    assert results.changed.index.tolist() == TABLE["customer_id"][before != after].tolist()
    assert results.routes[["old_rule", "new_rule"]].to_numpy().tolist() == [[1, 4], [3, 1]]
    assert {where.split(" is ")[0] for where in results.segments["where"][:2]} == {'"debt (%)"', "income"}
    assert results.verdict is None


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ((BLANK, DEBT, YOUNG), ["order", "same", "same", "same"]),
        ((DEBT.replace("bad", "good"), YOUNG, BLANK), ["outcome", "same", "same", "same"]),
        ((DEBT, "IF age <= 34 THEN bad"), ["same", "rewritten", "same", "removed"]),
        ((DEBT, YOUNG, "IF age > 70 THEN bad"), ["same", "same", "added", "same", "removed"]),
    ],
)
def test_each_kind_of_change_is_named(new, changes):
    results = antrules.diff(rules(DEBT, YOUNG, BLANK), rules(*new), TABLE)
    assert results.rules["change"].tolist() == changes
    json.dumps(results.to_dict(), allow_nan=False)


def test_the_verdict_goes_both_ways_and_matches_mcnemar():
    worse = rules(DEBT)
    better = rules(DEBT, YOUNG, BLANK)
    labels = TABLE["outcome"]
    results = antrules.diff(worse, better, TABLE, labels)
    assert results.verdict == "better" and antrules.diff(better, worse, TABLE, labels).verdict == "worse"
    gained, lost = results.swaps[["new_right", "old_right"]].sum()
    accuracy, auc = results.tests.to_dict("records")
    assert accuracy["p_value"] == pytest.approx(stats.binomtest(gained, gained + lost).pvalue, abs=0)
    assert auc["new"] == pytest.approx(roc_auc_score(labels == "good", better.predict_proba(TABLE)[:, 1]))
    assert antrules.diff(worse, better, TABLE[:15], labels[:15]).verdict == "unclear"


def test_the_auc_test_matches_delong_on_every_pair():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    old, new = (np.round(strength * labels + random.normal(size=400), 1) for strength in (0.8, 1.1))
    wins = [np.sign(each[labels == 1, None] - each[labels == 0]) / 2 + 0.5 for each in (old, new)]
    gains = wins[1] - wins[0]
    error = np.sqrt(gains.mean(axis=0).var(ddof=1) / 200 + gains.mean(axis=1).var(ddof=1) / 200)
    answers = [Predictions(labels, np.column_stack([-each, each])) for each in (old, new)]
    auc = paired_tests(Truth("classes", labels, (0, 1)), *answers).iloc[1]
    assert auc["change"] == pytest.approx(gains.mean())
    assert auc["high"] - auc["change"] == pytest.approx(1.96 * error, rel=0.01)


def test_the_test_of_amounts_matches_scipy_and_allows_for_groups():
    truth, old, new = np.random.default_rng(0).normal(size=(3, 60))
    expected = stats.ttest_rel(np.square(new - truth), np.square(old - truth)).pvalue
    assert paired_tests(Truth("amount", truth), Predictions(old), Predictions(new))["p_value"][0] == pytest.approx(
        expected
    )
    truth, old, new, groups = (np.repeat(each, 10) for each in (truth, old, new, np.arange(60)))
    repeated = paired_tests(Truth("amount", truth), Predictions(old), Predictions(new), pd.Series(groups))
    assert repeated["p_value"][0] == pytest.approx(expected)


def test_a_tree_is_compared_by_its_answers():
    training = loans().drop(columns="customer_id")
    tree = antrules.C45Classifier().fit(training.iloc[:, :-1], training["outcome"])
    results = antrules.diff(rules(DEBT), tree, TABLE, TABLE["outcome"])
    assert results.rules is None and results.verdict == "better"


def test_models_of_different_things_are_refused():
    other = antrules.AntRulesClassifier(random_state=0).fit(TABLE[["age"]], TABLE["age"] > 40)
    with pytest.raises(antrules.InputError, match="share no class"):
        antrules.diff(rules(DEBT), other, TABLE)
    with pytest.raises(antrules.InputError, match="'late' is a class of neither"):
        antrules.diff(rules(DEBT), rules(YOUNG), TABLE, TABLE["outcome"].replace("bad", "late"))


def test_a_class_that_is_no_longer_predicted_is_named():
    rows = pd.DataFrame({"debt": np.arange(200)})
    old = antrules.AntRulesClassifier(random_state=0).fit(rows, np.where(rows["debt"] > 150, "bad", "good")).model_
    found = antrules.diff(old, old.with_cutoff(1), rows)
    assert found.abandoned == ["bad"]
    assert "predicts bad for none of these rows" in str(found)
    assert antrules.diff(old, old, rows).abandoned == []
