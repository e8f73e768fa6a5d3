"""A model reads each column as its training file wrote it, whatever rows come with a row."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from antrules import DataWarning, InputError, PrismClassifier, allow_blank, load, read_table
from antrules.cli.main import run

GERMAN = [f"{number:,.2f}".translate(str.maketrans(",.", ".,")) for number in np.arange(20) * 250 + 0.5]
DAY_FIRST = [f"{day:02}/{month:02}/2020" for month in (1, 2, 10, 11) for day in (3, 9, 14, 20, 27)]
PERCENT = [f"{5 * step}%" for step in range(20)]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["model.json", "model.txt"])
def train(request):
    """Learns, from a file's column x, that its later half is high. The model goes through its file or its text."""

    def train(cells, **arguments):
        rows = [f"{cell}\t{'low' if 2 * at < len(cells) else 'high'}\n" for at, cell in enumerate(cells)]
        Path("train.tsv").write_text("x\ty\n" + "".join(rows))
        table = read_table("train.tsv", **arguments)
        PrismClassifier().fit(table[["x"]], table["y"]).model_.save(request.param)
        return request.param

    return train


@pytest.fixture
def predict(capsys):
    """The predictions for a file's text or for a file; or the message, if the command refuses."""

    def predict(model, data, *options):
        if "\n" in data:
            Path("new.txt").write_text(data)
        status = run(["predict", model, "new.txt" if "\n" in data else data, *options])
        printed = capsys.readouterr()
        predict.notices = printed.err
        return printed.err if status else pd.read_csv(io.StringIO(printed.out), dtype=str)["prediction"].tolist()

    return predict


def test_a_number_has_the_decimal_mark_of_training_whatever_is_beside_it(train, predict):
    model = train(GERMAN)
    assert predict(model, "x\n5.250\n") == predict(model, "x\tother\n5.250\t1.5\n") == ["high"]
    assert predict(model, "x\n5.250\n900,50\n") == predict(model, "x\tn\n5.250\t1\n900,50\t2\n") == ["high", "low"]
    assert load(model).predict(pd.DataFrame({"x": ["5.250", 5.25]})).tolist() == ["high", "low"]
    assert "x (number, decimal comma, thousands marked)" in str(load(model))


def test_a_file_in_another_notation_is_read_only_where_there_is_no_doubt(train, predict):
    model = train(GERMAN)
    assert predict(model, "x,n\n5250.5,1\n5.25,2\n") == ["high", "low"]
    assert "--decimal" in predict(model, "x,n\n5250.5,1\n5.251,2\n")
    assert predict(model, "x,n\n5250.5,1\n5.251,2\n", "--decimal", ".") == ["high", "low"]


def test_a_frame_that_was_read_by_guesswork_is_refused(train):
    model = load(train(GERMAN))
    Path("new.tsv").write_text("x\tn\n5.250\t1\n")
    with pytest.raises(InputError, match=r"schema=model\.schema"):
        model.predict(read_table("new.tsv"))
    assert model.predict(read_table("new.tsv", schema=model.schema)).tolist() == ["high"]


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        ([f"{at + 1}.000" for at in range(20)], {"decimal": ","}),
        ([f"25/01/{year:02}" for year in range(0, 100, 5)], {"first_year": 1900}),
        ([f"0{1 + at // 10}/{1 + at % 10:02}/2020" for at in range(20)], {"date_order": "mdy"}),
    ],
)
def test_the_options_of_training_need_not_be_given_again(cells, option, train, capsys):
    assert run(["evaluate", train(cells, **option), "train.tsv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == 1


def test_dates_keep_their_order_beside_a_column_in_the_other(train, predict):
    model = train(DAY_FIRST)
    assert predict(model, "x,other\n01/11/2020,12/25/2020\n") == ["high"]
    assert load(model).predict(pl.DataFrame({"x": ["01/11/2020"]})).tolist() == ["high"]


def test_the_order_of_a_date_is_never_taken_from_other_rows(train, predict):
    model = train([f"2020-{month:02}-1{day}" for month in (1, 2, 10, 11) for day in range(5)])
    assert predict(model, "x\n25/11/2020\n") == ["high"]
    assert "--date-order" in predict(model, "x\n25/11/2020\n01/11/2020\n")


def test_a_bare_number_for_a_percentage_is_refused_from_every_source(train, predict):
    model = train(PERCENT)
    bare = pd.DataFrame({"x": [38], "n": [1]})
    bare.to_excel("new.xlsx", index=False)
    bare.to_parquet("new.parquet")
    for data in ("x\n38\n", "new.xlsx", "new.parquet"):
        assert "'38' lacks the percent sign" in predict(model, data)
    with pytest.raises(InputError, match="'38' lacks the percent sign"):
        load(model).predict(bare)
    assert predict(model, "x\n0.38\n120%\n") == ["low", "high"]
    assert load(model).predict(read_table("new.txt")).tolist() == ["low", "high"]


def test_percentages_beyond_a_hundred_may_be_fractions_beyond_one(train):
    model = load(train([f"{15 * step}%" for step in range(20)]))
    assert model.predict(pd.DataFrame({"x": [0.2, 2.9]})).tolist() == ["low", "high"]


def test_a_percentage_for_a_bare_number_is_refused(train, predict):
    assert "has a percent sign" in predict(train(range(0, 100, 5)), "x\n38%\n")


@pytest.mark.parametrize("as_dictionary", [False, True])
def test_text_in_parquet_is_taken_as_it_is(as_dictionary, predict):
    values = ["NA", "gold  ", "gold", "Gold", "", None, "?"]
    model = PrismClassifier().fit(pd.DataFrame({"x": values * 10}), list("abcdefg") * 10).model_
    model.save("model.json")
    array = pa.array(values)
    pq.write_table(pa.table({"x": array.dictionary_encode() if as_dictionary else array}), "new.parquet")
    assert (
        predict("model.json", "new.parquet") == model.predict(pd.DataFrame({"x": values})).tolist() == list("abcdefg")
    )
    assert set(read_table("new.parquet")["x"].dropna()) == set(values) - {None}


@pytest.mark.parametrize(
    ("cells", "categorical", "is_kept"),
    [(["EU", "APAC"], (), True), (["Europe", "Asia"], "y", True), (["WW", "WM"], (), False), (["1", "2"], "y", False)],
)
def test_na_is_a_value_among_regions(cells, categorical, is_kept, save):
    path = save("n,y\n" + "".join(f"1,{cell}\n" for cell in ["NA", *cells]))
    assert read_table(path, categorical=categorical)["y"].notna().all() == is_kept
    assert read_table(path, categorical=categorical, missing="NA")["y"].isna()[0]


def test_the_class_na_is_evaluated(capsys):
    Path("sales.csv").write_text("x,y\n" + "a,NA\nb,EU\nc,APAC\n" * 10)
    assert run(["fit", "sales.csv", "--algorithm", "prism", "--folds", "0", "-o", "model.json"]) == 0
    assert list(load("model.json").classes) == ["APAC", "EU", "NA"]
    assert run(["evaluate", "model.json", "sales.csv"]) == 0
    assert "the 30 rows" in capsys.readouterr().out


def test_a_code_may_be_written_with_decimals(train, predict):
    model = train([1, 5] * 10 + [3, 4] * 10, categorical="x")
    assert predict(model, "x\n3.0\n1.0\n4\n5.00\n") == ["high", "low", "high", "low"]
    assert "unseen" not in predict.notices


def test_there_is_a_row_out_for_each_row_in(train, predict):
    model = train(["Poor"] * 10 + ["Average"] * 10)
    assert predict(model, "x,n,m\nAverage,-,-\n" + "Poor,1,2\n" * 6) == ["high", *["low"] * 6]
    assert predict(model, "x,n,m\n" + "Poor,1,2\n" * 6 + "Average,44,\n") == [*["low"] * 6, "high"]
    assert len(predict(model, "x,n\nPoor,1\nTotal,1\n,\n,\n")) == len(predict(model, "x\nPoor\n\nPoor\n\n")) == 4


def test_words_for_a_blank_hold_in_every_source(train, predict):
    model = train([*range(20), *["withheld", "-999"] * 10], missing=["withheld", -999])
    assert predict(model, "x\n3\nwithheld\n-999.0\n") == ["low", "high", "high"]
    assert load(model).predict(pd.DataFrame({"x": [3, -999]})).tolist() == ["low", "high"]


def test_a_column_that_is_newly_all_blank_is_refused_unless_allowed(train, predict):
    model = train(range(20))
    blank = "x,n\n" + ",1\n" * 20
    assert "'x' is blank in all 20 rows" in predict(model, blank)
    assert len(predict(model, blank, "--allow-blank", "x")) == 20
    assert len(predict(model, blank + "3,1\n")) == 21 and "blank in 20 of 21" in predict.notices
    frame = pd.DataFrame({"x": [np.nan] * 20 + [3]})
    with pytest.raises(InputError, match="'x' is blank in all 20 rows"):
        load(model).predict(frame[:20])
    with pytest.warns(DataWarning, match="blank in 20 of 21"):
        load(model).predict(frame)
    with allow_blank("x"):
        assert len(load(model).predict(frame[:20])) == 20


def test_a_column_that_had_blanks_may_be_all_blank(train, predict):
    assert len(predict(train(["", *range(20)]), "x,n\n" + ",1\n" * 20)) == 20


def test_the_field_size_limit_of_python_is_neither_read_nor_changed(save):
    path = save("note,n\n" + "long " * 50_000 + "note,1\n")
    usual = csv.field_size_limit(10)
    try:
        assert len(read_table(path)["note"][0]) == 250_004
        assert csv.field_size_limit() == 10
    finally:
        csv.field_size_limit(usual)
