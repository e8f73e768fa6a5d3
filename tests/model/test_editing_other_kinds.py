"""Trees, fuzzy rules and evolved rules, as a person writes them."""

import numpy as np
import pandas as pd
import pytest

from antrules import InputError
from antrules.model.storage.loading import from_text

COLUMNS = "Columns: x (number), y (number), Stage (category)"
TREE = f"""A tree for risk. Follow the branches that match, down to a numbered leaf.
x <= 2 THEN low
x > 2
|   Stage = II THEN high
|   Stage otherwise THEN low  [low: 2]
A leaf's probabilities are shares of its counts. A tie goes to the first of: high, low
{COLUMNS}"""
FUZZY = f"""Fuzzy rules for risk, under the min norm. The highest degree wins.
IF x >= 4 (fading to 0) AND Stage = II THEN high
IF x <= 1 (fading to 5, or missing) THEN low
ELSE low  [high: 1, low: 2]
{COLUMNS}"""
EVOLVED = f"""Rules for risk. The first rule that matches decides.
IF x + y * 2 > 6 or not Stage = II and x < 2 THEN high
ELSE low
As in SQL, a blank or a division by zero makes a test unknown, even under NOT. Only true matches.
For probabilities, add to the counts: [high: 1, low: 1]
{COLUMNS}"""
ROWS = pd.DataFrame({"x": [1, 3, 3, None], "y": [0, 2, 1, 9], "Stage": ["I", "II", "I", "II"]})


def test_a_written_tree_and_its_recount():
    tree = from_text(TREE)
    assert tree.predict_proba(ROWS)[:, 0].tolist() == [0, 1, 0, 0.75]
    recounted = tree.recount(ROWS, ["high", "high", "low", "low"])
    assert np.allclose(recounted.tree.counts, [[1, 1 / 3], [1, 2 / 3], [0, 1]], atol=1e-6)
    assert recounted.predict(ROWS[:1]).tolist() == ["high"]


def test_a_split_that_no_row_reaches_answers_as_the_split_above():
    recounted = from_text(str(from_text(TREE).recount(ROWS.iloc[[0] * 4], ["high", "high", "high", "low"])))
    assert recounted.predict_proba(ROWS.assign(Stage=None))[:, 0].tolist() == [0.75] * 4


def test_written_fuzzy_rules_and_their_recount():
    model = from_text(FUZZY)
    assert model.degrees(ROWS).tolist() == [[0, 1], [0.75, 0.5], [0, 0.5], [0, 1]]
    recounted = model.recount(ROWS, ["high", "high", "high", "low"])
    assert [rule.rows for rule in recounted.rules] == [1, 1]
    assert recounted.totals == (3, 1)


def test_operators_bind_as_in_sql():
    model = from_text(EVOLVED)
    assert "IF x + (y * 2) > 6 OR (NOT (Stage = II) AND x < 2) THEN high" in str(model)
    assert model.predict(ROWS).tolist() == ["high", "high", "low", "low"]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (TREE, "THEN low  [", "THEN high  [", "line 5: a leaf follows its counts, which give low"),
        (TREE, "x > 2", "x > 3", "line 2: the branches on 'x' do not form a split"),
        (TREE, "|   Stage = II", "Stage = II", "line 4: expected 1 bar"),
        (TREE, "x > 2", "x > 2 THEN low", "line 4: the line above is a leaf"),
        (TREE, " THEN low  [low: 2]", "", "line 5: this branch needs THEN"),
        (FUZZY, "fading to 0", "fading to 9", "line 2: .*beyond their bound"),
        (FUZZY, "x >= 4", "x > 4", "line 2: .*<= and >="),
        (FUZZY, "ELSE low", "ELSE high", "line 4: the ELSE follows its counts"),
        (EVOLVED, "y * 2", "hypot(x, y)", "line 2: 'hypot' .*your own function"),
        (EVOLVED, " > 6", "", "line 2: 'or' cannot take"),
        (EVOLVED, "x + y", "(" * 5000 + "x", "line 2: .*nests too deeply"),
    ],
    ids=range(11),
)
def test_a_mistake_names_its_line(text, old, new, message):
    with pytest.raises(InputError, match=message):
        from_text(text.replace(old, new))
