import numpy as np
import pandas as pd
import pytest
from card_tables import learn, planted
from generated_models import make_model, new_rows

from antrules import AntRulesClassifier, InputError
from antrules.model.decisions.reasons import possible_reasons
from antrules.model.storage.loading import from_text

pytestmark = pytest.mark.filterwarnings("ignore:.* is blank in")

CARD = """
Scorecard for outcome. Add up every line that matches.
Start at 0.
1. IF years <= 2 THEN +5
2. IF years <= 0 THEN +3
3. IF income > 900 THEN -7
4. IF debts > 1 AND years <= 4 THEN +9
A score of 1 or more gives bad and a lower one gives good.
The table follows from this: the risk is 50% at a score of 0.5, and its odds double every 4 points.
Classes: bad, good
Columns: years (number), income (number), debts (number)
"""


def reasons_of(model, rows, n_reasons=20):
    columns = model.explain(rows, n_reasons).filter(like="reason_")
    return [[text for text in row if isinstance(text, str)] for row in columns.to_numpy().tolist()]


def test_a_scorecards_reasons_go_by_points_with_one_for_each_topic():
    rows = pd.DataFrame({"years": [0, 9, 9, 3], "income": [100, np.nan, 5000, 5000], "debts": [2, 0, 0, 2]})
    card = from_text(CARD)
    joined = "debts is above 1 and years is at most 4"
    expected = [[joined, "income is at most 900", "years is at most 2"], ["income is missing"], [], [joined]]
    assert reasons_of(card, rows) == expected
    assert reasons_of(card, rows, 1) == [own[:1] for own in expected]


def assert_true_of_their_rows(model, rows):
    matcher = model.matcher(rows)
    holds = {reason.words(model.schema): matcher.covers(reason.conditions) for reason in possible_reasons(model)}
    for row, texts in enumerate(reasons_of(model, rows)):
        assert all(holds[text][row] for text in texts)
        assert len(texts) == len(set(texts))


@pytest.mark.parametrize("kind", ["policy", "risk", "survival"])
def test_reasons_are_true_of_rows_with_blanks_and_unseen_values(kind):
    for seed in range(4):
        assert_true_of_their_rows(make_model(kind, seed)[0], new_rows(seed, 60))


@pytest.mark.parametrize("seed", range(6))
def test_a_row_that_misses_a_good_line_is_told_why(seed):
    model = make_model("risk", seed)[0]
    rows = new_rows(seed, 100)
    matcher = model.matcher(rows)
    has_reason = np.array(list(map(bool, reasons_of(model, rows))))
    for rule in model.rules:
        assert has_reason[matcher.covers(rule.conditions) == (rule.points[0] > 0)].all()


@pytest.mark.parametrize("cutoff", [0.1, 0.5])
def test_every_flagged_row_of_a_learnt_model_has_a_true_reason(model, unseen, cutoff):
    chance = np.random.default_rng(0)
    rows = unseen[0][:400].replace({"home": {"other": "boat"}}).mask(chance.random((400, 7)) < 0.15)
    moved = model.with_cutoff(cutoff)
    flagged = rows[moved.predict(rows) == "bad"]
    assert len(flagged) > 10
    assert all(reasons_of(moved, flagged))
    assert_true_of_their_rows(moved, rows)


def test_a_row_that_the_default_declines_hears_which_rules_it_missed():
    table, _ = planted("risk", 400)
    labels = np.where((table.years > 3) & (table.arrears == "no"), "good", "bad")
    learner = AntRulesClassifier(positive_class="bad", max_rules=2, random_state=0).fit(table, labels)
    for row, texts in zip(table.itertuples(), reasons_of(learner, table), strict=True):
        expected = ["years is below 4"] * (row.years <= 3) + ["arrears is yes"] * (row.arrears == "yes")
        assert sorted(texts) == sorted(expected)


def test_a_scorecard_without_lines_gives_blank_reasons():
    assert reasons_of(make_model("risk", 7)[0], new_rows(0, 2), 2) == [[], []]


@pytest.mark.parametrize("task", ["classes", "amount"])
def test_models_that_have_no_reasons(task):
    table, answers = planted(task, 200)
    with pytest.raises(InputError, match="reasons need"):
        learn(task, table, answers).explain(table, 2)


@pytest.mark.parametrize("n_reasons", [-1, 21, 1.5, "2"])
def test_a_bad_number_of_reasons(model, unseen, n_reasons):
    with pytest.raises(InputError, match="reasons"):
        model.explain(unseen[0], n_reasons)


def test_missing_another_refusal_is_no_reason():
    model = from_text("""
Rules for outcome. The first rule that matches decides.
1. IF income < 2 THEN bad  [bad: 28, good: 17]
2. IF reports >= 2 THEN bad  [bad: 79, good: 14]
3. ELSE good  [bad: 49, good: 600]
For probabilities, add to the counts: [bad: 1, good: 1]
Columns: income (number), reports (number)
""")
    assert reasons_of(model, pd.DataFrame({"income": [3], "reports": [3]})) == [["reports is at least 2"]]
