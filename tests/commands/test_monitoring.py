import io
import json
from pathlib import Path

import pandas as pd
import pytest
from loan_tables import loans

from antrules import AntRulesClassifier, load

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def fitted(antrules):
    antrules("fit", "loans.csv", "--folds", "0", "-o", "model.json")
    return antrules


def test_monitor_exits_with_1_on_an_alert_and_needs_no_labels(fitted):
    table = loans(400, seed=1)
    table.to_csv("new.csv", index=False)
    assert json.loads(fitted("monitor", "model.json", "new.csv", "--json").out)["overall"]["labelled"] == 400
    table.drop(columns="outcome").assign(age=None).to_parquet("dead.parquet")
    assert (
        "age is blank in 100.0% of rows"
        in fitted("monitor", "model.json", "dead.parquet", "-o", "r.json", status=1).out
    )
    assert json.loads(Path("r.json").read_text())["alerts"][0]["kind"] == "blank"


def test_monitor_reads_periods_from_the_file(fitted):
    table = loans(600, seed=1).assign(day=pd.date_range("2024-01-01", periods=600).strftime("%d/%m/%Y"))
    table.to_csv("new.csv", index=False)
    periods = json.loads(fitted("monitor", "model.json", "new.csv", "--order", "day", "--json").out)["periods"]
    assert [(each["period"], each["rows"]) for each in periods[:2]] == [("2024-01", 31), ("2024-02", 29)]


def test_both_columns_of_survival_labels_are_found(antrules):
    table = loans(300)
    table = table.assign(months=100 - table["age"], outcome=(table["outcome"] == "bad") * 1)
    table.to_csv("times.csv", index=False)
    antrules("fit", "times.csv", "--target", "outcome", "--duration", "months", "--folds", "0", "-o", "model.json")
    assert json.loads(antrules("monitor", "model.json", "times.csv", "--json").out)["overall"]["labelled"] == 300
    assert "concordance" in antrules("diff", "model.json", "model.json", "times.csv").out


def test_a_model_from_an_array_is_monitored_with_or_without_labels(antrules):
    table = loans(300)[["age", "debt (%)", "outcome"]]
    AntRulesClassifier(random_state=0).fit(table.iloc[:, :2].to_numpy(), table["outcome"]).model_.save("array.json")
    for width in (2, 3):
        table.iloc[:, :width].to_csv("new.csv", index=False)
        assert bool(json.loads(antrules("monitor", "array.json", "new.csv", "--json").out)["overall"]) == (width == 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["monitor", "model.json", "loans.csv", "--order", "agee"], "did you mean 'age'"),
        (["monitor", "model.json", "loans.csv", "--target", "result"], "no column 'result'"),
        (["monitor", "model.json", "loans.csv", "--period", "montly"], "did you mean 'month'"),
        (["monitor", "model.json", "loans.csv", "-o", "loans.csv"], "would replace"),
        (["monitor", "model.json", "loans.csv", "-o", "drift.pdf"], "not written as .pdf"),
        (["diff", "model.json", "model.json", "loans.csv", "--keep", "age"], "--changed"),
        (["imitate", "loans.csv", "--kind", "probabilities", "--target", "age"], "is not a probability"),
    ],
)
def test_bad_input_gets_one_line(fitted, arguments, message):
    error = fitted(*arguments, status=2).err
    assert message in error and error.count("\n") == 1


def test_diff_lists_whose_answers_swap(fitted, monkeypatch):
    fitted("fit", "loans.csv", "--folds", "0", "--set", "max_rules=2", "-o", "short.txt")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("loans.csv").read_bytes())))
    printed = fitted("diff", "model.json", "short.txt", "-", "--changed", "changed.csv", "--keep", "customer_id").out
    assert "the new model is worse" in printed
    table = loans(300)
    swapped = table[load("model.json").predict(table) != load("short.txt").predict(table)]
    assert pd.read_csv("changed.csv", dtype=str)["customer_id"].tolist() == swapped["customer_id"].tolist()


def test_what_imitate_prints_is_a_model(antrules):
    table = loans(300).drop(columns="outcome")
    table.assign(vendor=(table["age"] > 50).map({True: "accept", False: "refer"})).to_csv("scored.csv", index=False)
    result = antrules("imitate", "scored.csv", "-o", "rules.json")
    Path("printed.txt").write_text(result.out)
    assert load("printed.txt") == load("rules.json") and load("rules.json").used_columns == ("age",)
    assert "100.0% of" in result.out and "Left out 'customer_id'" in result.err


def test_users_text_stays_text_in_the_pages(antrules):
    table = loans(300).rename(columns={"age": MARKUP}).replace({"rent": MARKUP, "bad": MARKUP})
    table.to_csv("loans.csv", index=False)
    table.assign(**{MARKUP: 0, "month": MARKUP}).to_csv("new.csv", index=False)
    antrules("fit", "loans.csv", "--folds", "0", "-o", "model.json")
    antrules("monitor", "model.json", "new.csv", "--order", "month", "-o", "1.html", status=1)
    antrules("diff", "model.json", "model.json", "loans.csv", "-o", "2.html")
    antrules("imitate", "loans.csv", "--report", "3.html")
    for page in (Path(f"{number}.html").read_text() for number in (1, 2, 3)):
        assert "<script" not in page and "&lt;script&gt;" in page
