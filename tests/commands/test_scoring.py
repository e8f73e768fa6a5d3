import io
import json
import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans
from scipy.stats import binomtest
from sklearn import metrics

from antrules import load
from antrules.io.formats import delimited


@pytest.fixture
def model(antrules):
    antrules("fit", "loans.csv", "--folds", "0", "-o", "m.json")
    return load("m.json")


def test_predict_streams_and_keeps_columns_as_written(antrules, model, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 20_000)
    table = loans(9000, seed=1)
    table.loc[[3, 8000], "housing"] = ["tent", "Rent"]
    table.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    result = antrules("predict", "m.json", "new.csv", "--keep", "customer_id", "--probabilities")
    scored = pd.read_csv(io.StringIO(result.out), dtype={"customer_id": str})
    assert list(scored)[:3] == ["customer_id", "prediction", "rule"]
    assert scored["customer_id"].tolist() == table["customer_id"].tolist()
    assert scored["rule"].tolist() == model.explain(table)["rule"].tolist()
    np.testing.assert_allclose(scored.iloc[:, 3:], model.predict_proba(table))
    assert "2 row(s) have a value of 'housing'" in result.err and "'Rent' is not 'rent'" in result.err


def test_a_late_fault_leaves_the_earlier_output(antrules, model):
    Path("out.csv").write_text("earlier")
    Path("new.csv").write_text(Path("loans.csv").read_text() + "1,30,lots,own,5,good\n")
    assert "line 302" in antrules("predict", "m.json", "new.csv", "-o", "out.csv", status=2).err
    assert Path("out.csv").read_text() == "earlier"


def test_scoring_loads_no_compiler_and_no_scikit_learn(model):
    script = (
        "import sys; from antrules.cli.main import run;"
        "assert run(['predict', 'm.json', 'loans.csv']) == run(['evaluate', 'm.json', 'loans.csv']) == 0;"
        "assert not {'numba', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_evaluate_agrees_with_scikit_learn_and_scipy(antrules, model):
    table = loans(500, seed=2)
    table.assign(outcome=table["outcome"].str.upper()).to_csv("new.csv", index=False)
    result = json.loads(antrules("evaluate", "m.json", "new.csv", "--json").out)
    truth, explained = table["outcome"], model.explain(table)
    assert result["confusion"] == metrics.confusion_matrix(truth, explained["prediction"]).tolist()
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(truth, model.predict_proba(table)[:, 1]))
    recalls = metrics.recall_score(truth, explained["prediction"], average=None)
    assert [row["recall"] for row in result["classes"]] == pytest.approx(recalls)
    assert all(row["auc_low"] < row["auc"] < row["auc_high"] for row in result["classes"])
    for rule in (rule for rule in result["rules"] if rule["rows"]):
        decided = truth[explained["rule"] == rule["rule"]]
        assert (rule["rows"], rule["correct"]) == (len(decided), (decided == rule["prediction"]).sum())
        interval = binomtest(rule["correct"], rule["rows"]).proportion_ci(method="wilson")
        assert (rule["low"], rule["high"]) == pytest.approx(tuple(interval))


def test_evaluate_with_a_new_label_and_one_row(antrules, model):
    loans(2).assign(outcome=["odd", "good"]).to_csv("new.csv", index=False)
    result = antrules("evaluate", "m.json", "new.csv")
    assert "Confusion matrix" in result.out and "label 'odd'" in result.err
    loans(1).to_csv("new.csv", index=False)
    assert json.loads(antrules("evaluate", "m.json", "new.csv", "--json").out)["auc"] is None


def test_the_tutorial(antrules):
    text = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
        for line in block.splitlines() if language == "sh" else ():
            antrules(*shlex.split(line)[1:])
    with closing(sqlite3.connect("bank.db")) as database:
        from_sql = pd.read_sql(Path("rules.sql").read_text(encoding="utf-8"), database)
    predicted = pd.read_csv("scored.csv", dtype={"customer_id": str})
    assert len(predicted) == 300 and from_sql[list(predicted)].equals(predicted)
    assert "<h1>Rules for outcome</h1>" in Path("report.html").read_text(encoding="utf-8")
