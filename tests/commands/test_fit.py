import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans
from sklearn.metrics import f1_score

from antrules import load, make_learner, read_table
from antrules.learners.registry import DEFAULT


def fitted(antrules, table, *arguments):
    table.to_csv("t.csv", index=False)
    return json.loads(antrules("fit", "t.csv", "--json", *arguments).out)


def test_prints_rules_that_load_and_an_honest_figure(antrules):
    printed = antrules("fit", "loans.csv", "-o", "m.json").out
    assert "300 unseen rows, by 5-fold cross-validation" in printed and "Majority baseline" in printed
    Path("rules.txt").write_text(printed, encoding="utf-8")
    assert load("rules.txt") == load("m.json")
    assert antrules("show", "m.json").out.strip() == str(load("m.json"))


def test_a_messy_file_on_standard_input_gives_the_same_output(antrules, monkeypatch):
    messy = "Loans\n\n" + loans(300).to_csv(index=False, sep=";", decimal=",", na_rep="?") + ";;;;;\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(messy.encode("utf-16"))))
    clean = antrules("fit", "loans.csv", "--folds", "0").out
    printed = antrules("fit", "-", "--folds", "0", "--encoding", "utf-16").out
    assert printed.count(", decimal comma") == 2  # the model records how each column was written
    assert printed.replace(", decimal comma", "") == clean


def test_noise_is_not_reported_as_skill(antrules):
    table = loans(300).assign(outcome=np.random.default_rng(1).choice(["a", "b"], 300))
    held_out = fitted(antrules, table, "--folds", "3")["held_out"]
    assert held_out["accuracy"] < 0.6 and held_out["baseline"] == table["outcome"].value_counts().max() / 300


def test_one_hold_out(antrules):
    held_out = fitted(antrules, loans(300), "--folds", "1")["held_out"]
    assert (held_out["method"], held_out["rows"]) == ("one hold-out", 60)


@pytest.mark.parametrize("name", ["CustomerID", "account no", "Kunde"])
def test_an_identifier_in_a_sorted_file_is_left_out_unless_kept(name, antrules):
    table = loans(300).sort_values("outcome").drop(columns="customer_id")
    table.insert(0, name, range(1001, 1301))
    result = fitted(antrules, table, "--folds", "0")
    assert name not in result["text"] and f"Left out {name!r}" in result["notices"][0]
    kept = fitted(antrules, table, "--folds", "0", "--use", name)
    assert name in kept["text"] and "gives 'outcome' away" in kept["notices"][0]


def test_python_leaves_identifiers_out_too():
    table = loans(300).sort_values("outcome").assign(customer_id=range(300))
    X, y = table.drop(columns="outcome"), table["outcome"]
    with pytest.warns(UserWarning, match="Left out 'customer_id'"):
        assert "customer_id" not in make_learner(DEFAULT, random_state=0).fit(X, y).model_.used_columns
    X.attrs["use"] = ["customer_id"]
    assert "customer_id" in make_learner(DEFAULT, random_state=0).fit(X, y).model_.used_columns


def test_unlabelled_rows_are_counted_and_labels_stay_whole(antrules):
    table = loans(300).assign(outcome=lambda t: (t["outcome"] == "bad").astype("Int64").mask(t.index < 7))
    result = fitted(antrules, table, "--folds", "2")
    assert result["notices"][0] == "Dropped 7 row(s) without a label." and result["rows"] == 293
    assert [repr(row["class"]) for row in result["held_out"]["classes"]] == ["0", "1"]


def test_a_class_that_is_never_predicted_is_named(antrules):
    table = pd.DataFrame({"x": [1, 2] * 250, "y": ["fraud"] * 4 + ["fine"] * 496})
    (notice,) = fitted(antrules, table, "--folds", "0")["notices"]
    assert "'fraud' is never predicted" in notice and "set cutoff or costs" in notice


def test_ignore_categorical_and_set(antrules):
    arguments = "--ignore", "debt (%)", "--categorical", "age", "--set", "class_weight=balanced", "--folds", "0"
    assert fitted(antrules, loans(300), *arguments, "-o", "m.json")["settings"]["class_weight"] == "balanced"
    schema = load("m.json").schema
    assert "debt (%)" not in schema.positions and schema["age"].kind == "category"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "debt (%)", "--algorithm", "antrules"], "'debt (%)' is numeric"),
        (["--target", "age", "--algorithm", "c45"], "'age' is numeric"),
        (["--target", "customer_id"], "different value in most rows"),
        (["--target", "outcom"], "did you mean 'outcome'"),
        (["--set", "class_wieght=balanced"], "did you mean 'class_weight'"),
        (["--set", "balanced"], "name=value"),
        (["-o", "loans.csv"], "would replace"),
        (["-o", "same", "--report", "same"], "would replace"),
        (["-o", "nowhere/m.json"], "folder does not exist"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(arguments, message, antrules):
    before = Path("loans.csv").read_bytes()
    error = antrules("fit", "loans.csv", *arguments, status=2).err
    assert message in error and error.count("\n") == 1
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


@pytest.mark.parametrize("target", ["debt (%)", "age"])
def test_a_numeric_target_is_taken_for_an_amount(target, antrules):
    said = antrules("fit", "loans.csv", "--target", target, "--folds", "0", "-o", "m.json").err
    assert "The target is an amount" in said
    assert load("m.json").kind == "regression-scorecard"


def test_demo(antrules):
    assert "unseen rows" in antrules("demo").out


@pytest.mark.parametrize(
    ("algorithm", "targets", "figure", "baseline"),
    [
        ("ant-miner-reg", ["amount"], lambda said, true: np.square(said - true[:, 0]).mean() ** 0.5, 3),
        ("mulam", ["u", "v"], lambda said, true: (said == true.astype(said.dtype)).mean(), 0.5),
        (
            "hm-ant-miner",
            ["path"],
            lambda said, true: f1_score([[1, 1, 0], [1, 0, 1]] * 40, said, average="micro"),
            0.75,
        ),
    ],
)
def test_other_kinds_of_target_get_their_own_figure(algorithm, targets, figure, baseline, antrules):
    Path("t.arff").write_text(
        "@attribute c {p,q}\n@attribute amount real\n@attribute u {0,1}\n@attribute v {0,1}\n"
        "@attribute path hierarchical a,a/b,d\n@data\n" + "p,1.5,0,1,a/b\nq,7.5,1,0,a@d\n" * 40
    )
    roles = [f"--{'target' if name in targets else 'ignore'}={name}" for name in ("amount", "u", "v", "path")]
    fit = antrules("fit", "t.arff", "--algorithm", algorithm, *roles, "-o", "m.json", "--json")
    result, table = json.loads(antrules("evaluate", "m.json", "t.arff", "--json").out), read_table("t.arff")
    assert result["value"] == pytest.approx(figure(load("m.json").predict(table), table[targets].to_numpy()))
    assert result["baseline"] == pytest.approx(baseline) and json.loads(fit.out)["held_out"]["rows"] == 80
