import numpy as np
import pandas as pd
import pytest
from generated_models import WARD, make_model

from antrules import InputError, load
from antrules.cli.main import run
from antrules.data.dataset import make_dataset
from antrules.model.building import class_outcome, rule_list
from antrules.model.conditions import Condition, Operator
from antrules.model.rules import Rule
from antrules.model.storage.loading import from_text

TEXT = """\
Rules for outcome. The first rule that matches decides.

1. IF age > 47.5 AND purpose = "new car" THEN bad  [bad: 9, good: 1]
2. IF income is missing THEN bad  [bad: 4]
3. ELSE good  [bad: 2, good: 20]

Brackets describe the training rows that each rule decides. A blank matches only 'is missing'.
For probabilities, add to the counts: [bad: 1, good: 1]
Columns: age (number), income (number), purpose (category), town (category)
Values of purpose: "new car", tv"""
ROWS = pd.DataFrame({"age": [49, 51, 20], "income": [1, 1, None], "purpose": "new car", "town": ["Ayr", "Ely", "Ayr"]})


def test_the_text_prints_as_it_was_written():
    assert str(from_text(TEXT)) == TEXT
    assert str(from_text(TEXT.replace(" ", "\xa0\t").replace("new\xa0\tcar", "new car"))) == TEXT


@pytest.mark.parametrize(
    ("old", "new", "predictions", "rules"),
    [
        ("47.5", "50", "good bad bad", [3, 1, 2]),
        ("2. IF income is missing THEN bad  [bad: 4]\n", "", "bad bad good", [1, 1, 2]),
        ("1. IF", "if town = Ely and 50 <= age < 60 then good  # agreed in May\n1. IF", "bad good bad", [2, 1, 3]),
    ],
)
def test_edits_take_effect(old, new, predictions, rules):
    explained = from_text(TEXT.replace(old, new)).explain(ROWS)
    assert explained["prediction"].tolist() == predictions.split() and explained["rule"].tolist() == rules


def test_an_edited_file_loads_recounts_and_saves(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT.replace("47.5", "50"), encoding="utf-8-sig", newline="\r\n")
    model = load(tmp_path / "a.txt").recount(ROWS, ["bad", "bad", "good"])
    assert [rule.counts for rule in model.rules] == [(1, 0), (0, 1), (1, 0)]
    model.save(tmp_path / "b.rules")
    assert "age > 50" in (tmp_path / "b.rules").read_text() and load(tmp_path / "b.rules") == model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("IF income", "IF incme", "line 4: unknown column 'incme'; did you mean 'income'"),
        ('= "new car"', '= "new cra"', "line 3: .*did you mean 'new car'"),
        ('= "new car"', "= new car", "line 3: expected AND or THEN, found 'car'"),
        ("47.5", "47,5", "line 3: expected AND or THEN"),
        ("47.5", "old", "line 3: expected a number"),
        ("47.5 AND", "47.5 OR", "line 3: expected AND or THEN, found 'OR'"),
        ("purpose =", "purpose <", "line 3: .* is not a test of the category column"),
        ("ELSE good", "ELSE god", "line 5: unknown class 'god'"),
        ("3. ELSE good  [bad: 2, good: 20]", "", "line 4: the rules must end with an ELSE"),
        ("20]\n", "20]\nIF age < 3 THEN bad\n", "line 6: no rule can follow"),
        ("2. IF", "2. FI", "line 4: .* is neither a rule nor a note"),
        ("[bad: 4]", "[bad: -4]", "line 4: -4 cannot be negative"),
    ],
)
def test_errors_name_the_line(old, new, message):
    with pytest.raises(InputError, match=message):
        from_text(TEXT.replace(old, new))


@pytest.mark.parametrize("width", [3, 500])
def test_rules_learnt_from_an_array_keep_their_positions(width):
    table = np.random.default_rng(0).random((20, width))
    rules = [Rule((Condition("x2", Operator.ABOVE, 0.5),), 1), Rule((), 0)]
    data = make_dataset(table, table[:, 2] > 0.5)
    model = rule_list(data, rules, class_outcome(data, [1, 1]))
    assert len(str(model)) < 500
    assert np.array_equal(from_text(str(model)).predict(table), table[:, 2] > 0.5)


def test_the_command_recounts_an_edited_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.txt").write_text(TEXT.replace("47.5", "50"))
    ROWS.assign(outcome=["bad", "good", None]).to_csv("loans.csv", index=False)
    assert run(["recount", "rules.txt", "loans.csv", "-o", "rules.txt"]) == 0
    printed = capsys.readouterr()
    assert "Dropped 1 row" in printed.err and "THEN bad  [good: 1]" in printed.out
    assert [rule.counts for rule in load("rules.txt").rules] == [(0, 1), (0, 0), (1, 0)]
    assert run(["recount", "rules.txt", "loans.csv", "-o", "loans.csv"]) == 2
    ROWS.to_csv("loans.csv", index=False)
    assert run(["recount", "rules.txt", "loans.csv"]) == 2
    assert "no column 'outcome'" in capsys.readouterr().err


def test_the_command_reads_a_table_as_the_model_knows_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.txt").write_text(TEXT)
    messy = "age;income;purpose;outcome;note\n47,6;1;new car;Bad;é\n47,4;1;new car;Bad;\n20;NA;tv;good;\n"
    (tmp_path / "loans.csv").write_text(messy, encoding="cp1252")
    assert run(["recount", "rules.txt", "loans.csv", "--encoding", "cp1252", "-o", "m.json"]) == 0
    assert [rule.counts for rule in load("m.json").rules] == [(1, 0), (0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("kind", "seed"), [*(("list", seed) for seed in range(5)), ("regression", 0), ("multi-label", 0)]
)
def test_the_command_recounts_any_target(tmp_path, monkeypatch, kind, seed):
    monkeypatch.chdir(tmp_path)
    model, table, labels, _ = make_model(kind, seed)
    table[WARD] = table[WARD].replace({"aa ": "aa"})  # readers drop outer spaces
    answers = pd.DataFrame(labels).set_axis(list(model.target_columns), axis=1)
    table.join(answers).to_csv("rows.csv", index=False)
    model.save("m.json")
    assert run(["recount", "m.json", "rows.csv", "-o", "m.json"]) == 0
    assert load("m.json") == model.recount(table, labels)
