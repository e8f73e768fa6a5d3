import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from card_tables import planted

from antrules import load
from antrules.cli.main import run

QUICK = ("--set", "effort=0.3", "--jobs", "1")


@pytest.fixture
def antrules(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds a table for each task, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    for task in ("risk", "amount", "survival"):
        pd.concat(planted(task, 400), axis=1).round(3).to_csv(f"{task}.csv", index=False)

    def command(*arguments, status=0):
        returned = run(arguments)
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return command


def test_decide_moves_a_saved_models_cutoff(antrules, model):
    model.save("model.json")
    table = pd.read_csv("risk.csv")
    for options, expected in [
        (["--cutoff", "0.1"], model.with_cutoff(0.1)),
        (["--costs", "{'bad': 4}"], model.with_cutoff(0.2)),
        (["risk.csv", "--min-recall", "0.8"], model.with_need(table, table.outcome, min_recall=0.8)),
        (["risk.csv", "--max-flagged", "0.3"], model.with_need(table, table.outcome, max_flagged=0.3)),
    ]:
        assert antrules("decide", "model.json", *options, "-o", "moved.txt").out == f"{expected}\n"
        assert load("moved.txt") == expected
        assert np.allclose(load("moved.txt").predict_proba(table), model.predict_proba(table), rtol=0, atol=2e-9)
    assert load("model.json") == model
    assert "cannot be met" in antrules("decide", "model.json", "risk.csv", "--min-precision", "0.999").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give one of"),
        (["--cutoff", "0.1", "--costs", "{'bad': 4}"], "give one of"),
        (["--min-recall", "0.9"], "need a table"),
        (["risk.csv", "--cutoff", "0.1"], "need a table"),
        (["--cutoff", "10"], "cutoff"),
        (["--costs", "bad=4"], "costs must be"),
        (["survival.csv", "--min-recall", "0.9"], "outcome"),
        (["--cutoff", "0.1", "-o", "moved.png"], "moved.png"),
    ],
)
def test_decide_refuses_bad_options(antrules, model, options, message):
    model.save("model.json")
    assert message in antrules("decide", "model.json", *options, status=2).err


def test_predict_writes_the_reasons_of_explain(antrules, model):
    model.save("model.json")
    written = pd.read_csv(io.StringIO(antrules("predict", "model.json", "risk.csv", "--reasons", "2").out))
    explained = model.explain(pd.read_csv("risk.csv"), 2)
    for name in ("prediction", "score" if model.kind == "scorecard" else "rule", "reason_1", "reason_2"):
        assert written[name].fillna("").tolist() == explained[name].astype(object).fillna("").tolist()


def test_fit_with_a_policy(antrules):
    Path("policy.txt").write_bytes("# Agreed in May\r\nIF years > 9 THEN bad\r\n".encode("utf-8-sig"))
    antrules(
        "fit",
        "risk.csv",
        "--fixed-rules",
        "policy.txt",
        "--protected",
        "arrears",
        "-o",
        "m.json",
        "--folds",
        "2",
        *QUICK,
    )
    model = load("m.json")
    assert model.rules[0].is_fixed and model.listing.entries[0].conditions == "years > 9"
    assert "arrears" not in model.used_columns
    assert (
        "fixed_rules"
        in antrules("fit", "risk.csv", "--fixed-rules", "policy.txt", "--algorithm", "scorecard", status=2).err
    )


def test_fit_says_once_that_a_need_cannot_be_met(antrules):
    assert (
        antrules("fit", "risk.csv", "--set", "min_precision=0.99", "--folds", "1", *QUICK).err.count("cannot be met")
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["risk.csv", "--algorithm", "scorecard"], "scorecard"),
        (["amount.csv"], "regression-scorecard"),
        (["survival.csv", "--duration", "months"], "survival-scorecard"),
    ],
)
def test_what_fit_prints_is_a_scorecard_that_can_be_loaded_and_applied(antrules, arguments, kind):
    printed = antrules("fit", *arguments, "--folds", "2", "-o", "card.json", *QUICK).out
    Path("card.txt").write_text(printed, encoding="utf-8")
    model = load("card.txt")
    assert model.kind == kind and model == load("card.json")
    assert "arrears" in model.used_columns and "months" not in model.used_columns
    assert "unseen rows" in printed
    written = pd.read_csv(io.StringIO(antrules("predict", "card.txt", arguments[0]).out))
    assert np.allclose(written["score"], model.explain(pd.read_csv(arguments[0]))["score"])
    assert antrules("recount", "card.json", arguments[0]).out.replace("recounted", "training") == f"{model}\n"


def test_fit_takes_a_few_whole_numbers_as_classes(antrules):
    printed = json.loads(antrules("fit", "risk.csv", "--target", "years", "--folds", "0", "--json", *QUICK).out)
    assert printed["text"].startswith("Rules for years")


@pytest.mark.parametrize(
    ("arguments", "learners"),
    [
        (["risk.csv", "--score", "auc"], ["scorecard", "scorecard:max_size=1"]),
        (["amount.csv"], ["scorecard-reg", "scorecard-reg:max_size=1"]),
        (["survival.csv", "--duration", "months"], ["scorecard-survival", "scorecard-survival:max_size=1"]),
    ],
)
def test_compare_puts_the_full_scorecard_above_one_line(antrules, arguments, learners):
    full, short = learners
    printed = antrules("compare", *arguments, "--algorithm", short, "--algorithm", full, "--folds", "2", *QUICK).out
    assert re.search(rf"^{full} +{short} +\+\d", printed, re.MULTILINE)


def test_tune_measures_a_scorecard_by_auc(antrules):
    folds = ("--folds", "2", "--inner-folds", "2")
    printed = antrules(
        "tune", "risk.csv", "--algorithm", "scorecard", "--score", "auc", "--trials", "3", *folds, *QUICK
    ).out
    assert re.search(r"^scorecard tuned .* 0\.[78]\d\d ±", printed, re.MULTILINE)
    assert "Differences in AUC" in printed
