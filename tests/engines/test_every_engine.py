"""The same table gives the same rules, counts and scores wherever it is kept."""

import json

import numpy as np
import pandas as pd
import pytest
from stored_tables import DATABASES, execute, rounded

import antrules as library
from antrules import load, read_table


def test_a_small_table_gives_the_rules_of_its_frame(antrules, place, model):
    antrules("fit", place, "--ignore", "row_id", "--folds", "0", "-o", "learnt.json")
    assert load("learnt.json").rules == model.rules
    assert {"opened", "insured", "home"} <= set(model.used_columns)


def test_a_sample_is_searched_and_every_row_is_counted(antrules, place, table):
    printed = json.loads(antrules("fit", place, "--sample", "1000", "--json", "-o", "learnt.json").out)
    learnt = load("learnt.json")
    assert learnt.rules == learnt.recount(table, table["outcome"]).rules
    assert "row_id" not in learnt.schema.positions and "training rows" in str(learnt)
    assert printed["rows"] == printed["sample"]["of"] == len(table)
    assert 950 < printed["sample"]["rows"] < 1050
    held_out = printed["held_out"]
    assert held_out["rows"] == len(table) - printed["sample"]["rows"]
    assert held_out["baseline"] == pytest.approx((table["outcome"] == "good").mean())
    assert held_out["accuracy"] > 0.96


def test_the_engine_counts_what_is_counted_in_a_file(antrules, place, table):
    table.to_parquet("table.parquet")
    for command in (["evaluate"], ["monitor"], ["monitor", "--order", "opened"], ["monitor", "--order", "home"]):
        status = int("--order" in command)  # the rules test both columns, so their periods differ
        printed = (antrules(*command, "model.json", data, "--json", status=status) for data in ("table.parquet", place))
        in_file, in_engine = (rounded(json.loads(each.out)) for each in printed)
        assert in_engine == in_file
    assert antrules("recount", "model.json", place).out == antrules("recount", "model.json", "table.parquet").out


def test_scores_in_a_file_agree_with_predict(antrules, place, table):
    table.to_parquet("table.parquet")
    for data, output in (("table.parquet", "expected.parquet"), (place, "scores.parquet")):
        antrules("predict", "model.json", data, "--keep", "row_id", "--probabilities", "-o", output)
    scores = pd.read_parquet("scores.parquet").astype({"row_id": int})
    pd.testing.assert_frame_equal(scores, pd.read_parquet("expected.parquet"), check_dtype=False)


@pytest.mark.parametrize("kind", DATABASES)
@pytest.mark.parametrize("source", ["the database", "the database, fetched", "a file"])
def test_scores_in_a_new_table_agree_with_predict(antrules, store, kind, source, table, model):
    table = table.head(300)
    database = store(kind, table)
    table.to_parquet("table.parquet")
    command = {
        "the database": [database, "--table", "loans"],
        "the database, fetched": [database, "--table", "loans", "--missing", "unused"],
        "a file": ["table.parquet", "-o", database],
    }[source]
    command = ["predict", "model.json", *command, "--keep", "row_id", "--into", "new scores"]
    antrules(*command)
    assert "--replace" in antrules(*command, "--probabilities", status=2).err
    scores = read_table(database, table="new scores").sort_values("row_id")
    assert list(scores) == ["row_id", "prediction", "rule"]
    assert scores["prediction"].tolist() == model.predict(table).tolist()
    antrules(*command, "--probabilities", "--replace")
    scores = read_table(database, table="new scores").sort_values("row_id")
    np.testing.assert_allclose(scores.iloc[:, 3:], model.predict_proba(table))
    with pytest.raises(library.InputError, match=r"it has 'loans', 'new scores'$"):
        read_table(database)


@pytest.mark.parametrize("kind", DATABASES)
def test_a_query_is_sampled_like_a_table(antrules, store, kind, table):
    query = "SELECT age, home, outcome FROM loans WHERE home LIKE '%n%' AND age > 30 -- no more\n;"
    database = store(kind, table.head(900))
    printed = json.loads(antrules("fit", database, "--query", query, "--sample", "200", "--json").out)
    assert printed["rows"] == (table["age"].head(900) > 30).sum()


@pytest.mark.parametrize("kind", DATABASES)
def test_labels_that_differ_in_case_are_counted_apart(antrules, store, kind):
    rows = pd.DataFrame({"x": range(40), "y": ["a", "A", "A", None] * 10})
    database = store(kind, rows)
    labelled = rows.dropna()
    with pytest.warns(UserWarning, match="No rule"):
        library.AntRulesClassifier().fit(labelled[["x"]] * 0, labelled["y"]).model_.save("model.json")
    printed = antrules("recount", "model.json", database)
    assert "[A: 20, a: 10]" in printed.out and "Dropped 10 row(s)" in printed.err


@pytest.mark.parametrize("kind", ["postgresql", "mysql", "duckdb"])
def test_the_engine_and_predict_agree_on_awkward_types(antrules, store, kind, table):
    database = store(kind, table.head(1))
    execute(database, "CREATE TABLE odd (k INT, code CHAR(5), share FLOAT4, price DECIMAL(9, 2), day DATE, y CHAR(3))")
    rows = [(k, "ab"[k % 2], k % 3 / 10, k % 5 / 100, f"2020-01-0{k % 7 + 1}") for k in range(420)]
    rows = [(*row, "yes" if (row[1] == "a" and row[2] > 0.1) or row[3] > 0.03 else "no") for row in rows]
    execute(database, f"INSERT INTO odd VALUES {str(rows)[1:-1]}")
    antrules("fit", database, "--table", "odd", "--ignore", "k", "--sample", "300", "-o", "model.json")
    antrules("predict", "model.json", database, "--table", "odd", "--keep", "y", "--into", "scores")
    scores = read_table(database, table="scores")
    assert scores["prediction"].tolist() == scores["y"].tolist()
    fetched = read_table(database, table="odd")
    assert load("model.json").predict(fetched).tolist() == fetched["y"].tolist()


def test_an_open_table_keeps_its_reading_options(tmp_path):
    (tmp_path / "t.csv").write_text("x;y;\n" + "1,5;a;\n-9;b;\n2,5;c;\n" * 100)
    with library.open_table(tmp_path, sample=150, missing=[-9]) as source:
        assert source.names == ["x", "y"]
        assert read_table(source)["x"].isna().sum() == 100
        model = library.AntRulesClassifier(random_state=0).fit(source, "y").model_
    assert model.schema["x"].missing_words == ("-9",)
    assert sorted(max(rule.counts) for rule in model.rules) == [100] * 3


def test_sqlite_text_that_was_imported_from_csv_is_typed(tmp_path):
    database = str(tmp_path / "imported.db")
    execute(database, "CREATE TABLE t (n TEXT, day TEXT, code TEXT, mixed)")
    execute(database, "INSERT INTO t VALUES ('1.5', '2020-01-02', '007', 1), ('', '2020-01-03', 'x', '')")
    frame = read_table(database)
    assert [dtype.kind for dtype in frame.dtypes] == ["f", "M", "O", "f"]
    assert frame["code"].tolist() == ["007", "x"]


def test_files_of_a_folder_are_one_table(tmp_path):
    for kind in ("csv", "parquet"):
        for year, values in ((2023, [1, 2]), (2024, [2.5])):
            folder = tmp_path / kind / f"year={year}"
            folder.mkdir(parents=True)
            getattr(pd.DataFrame({"x": values, "y": "a"}), f"to_{kind}")(folder / f"part.{kind}", index=False)
        expected = {"x": [1, 2, 2.5], "y": ["a"] * 3, "year": [2023, 2023, 2024]}
        assert read_table(tmp_path / kind).to_dict("list") == expected
        assert read_table(f"{tmp_path}/*/*4/*.{kind}")["x"].tolist() == [2.5]
        getattr(pd.DataFrame({"z": [1], "y": "a"}), f"to_{kind}")(folder / f"stray.{kind}", index=False)
        with pytest.raises(library.InputError, match="are not one table: only one has 'x', 'z'"):
            read_table(tmp_path / kind)
    with pytest.raises(library.InputError, match="both Parquet and CSV"):
        read_table(tmp_path)


def test_the_other_commands_read_a_database(antrules, store):
    events = pd.DataFrame({"case": [1, 1, 2, 2], "activity": list("abab"), "time": [1, 2, 1, 2]})
    database = store("postgresql", events)
    assert "2 cases" in "".join(vars(antrules("process", database)).values())
    query = 'SELECT "case" AS sequence, time, activity AS item FROM loans'
    assert "b" in antrules("sequences", database, "--query", query, "--min-support", "2").out


def test_compare_reads_a_database(antrules, store, table):
    database = store("postgresql", table.head(200))
    assert "c45" in antrules("compare", database, "--table", "loans", "--algorithm", "c45", "--jobs", "1").out
