"""Files as they are published: each is read as a careful person would, or refused with a remedy that works."""

import gzip
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import datetime

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from antrules import DataWarning, InputError, read_table
from antrules.data.dataset import make_dataset
from antrules.data.frames import NOTICES
from antrules.io import options, sources

pytestmark = pytest.mark.filterwarnings("ignore::antrules.errors.DataWarning")

TABLE = pd.DataFrame(
    {"age": range(20, 60), "area": ["north", "south"] * 20, "load": np.arange(40) / 4, "fate": ["late", "fine"] * 20}
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
NAMES, _, ROWS = CSV.partition("\n")
LINES = CSV.splitlines()


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


SAME = {
    "Orange": f"{NAMES}\nc,d,c,d\n,,,class\n{ROWS}".replace(",", "\t"),
    "comments": f"# Parcels, weighed, sorted, sent\n# by the office\n{CSV}",
    "units": f"{NAMES}\nyears,,(tonnes),\n{ROWS}",
    "dashes for units": f"{NAMES}\n-,,-,\n{ROWS}",
    "single quotes": lines([NAMES, *("'" + line.replace(",", "','") + "'" for line in LINES[1:])]),
    "spaces": CSV.replace(",", " "),
    "aligned": TABLE.to_string(index=False),
    "UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "quoted lines": lines('"' + line.replace(",", ";").replace("north", '""north""') + '"' for line in LINES),
    "scattered notes": CSV + "Checked,,,\n,by the office,,\n,,last,week\n",
    "a note of several lines": CSV + '"Checked\nlast week",,,\n',
    "KEEL": "@relation r\n@attribute fate {late, fine}\n@attribute age integer [20, 70]\n@attribute area {north, south}"
    "\n@attribute load real[0.0,9.9]\n@inputs age, area, load\n@outputs fate\n@data\n"
    + TABLE[["fate", "age", "area", "load"]].to_csv(index=False, header=False).replace(",", ", "),
}


def cells(table):
    return [(name, [None if pd.isna(cell) else cell for cell in column]) for name, column in table.items()]


@pytest.mark.parametrize("form", SAME)
def test_gives_the_plain_table(form, save):
    assert cells(read_table(save(SAME[form]))) == cells(TABLE)


def test_codes_above_the_names_are_refused_with_the_row_to_give(save):
    path = save(",X1,X2,Y\nID,AGE,LOAD,LATE\n" + lines(f"{at},3{at},1.5,{at % 2}" for at in range(9)))
    with pytest.raises(InputError, match=r"line 2 .* give 2 with --header-row"):
        read_table(path)
    assert list(read_table(path, header_row=2)) == ["ID", "AGE", "LOAD", "LATE"]


def test_an_unknown_row_under_the_names_can_be_passed_over(save):
    path = save(f"{NAMES}\nsummers,,firkins,\nQ1,Q2,Q3,Q4\n{ROWS}")
    with pytest.raises(InputError, match=r"line 2 .*--data-row"):
        read_table(path)
    assert cells(read_table(path, data_row=4)) == cells(TABLE)


def test_a_survey_has_its_names_in_two_rows(save):
    rows = lines(f"{at},Bike,{'Car' * (at % 2)},,No,45+" for at in range(9))
    table = read_table(save(f"Id,Which do you own?,,,Do you cycle?,Age\n,Bike,Car,Van,Response,Response\n{rows}"))
    assert (list(table), len(table)) == (["Id", "Bike", "Car", "Van", "Do you cycle?", "Age"], 9)


def test_the_row_names_of_r_have_no_name(save):
    table = read_table(save(lines([NAMES, *(f'"{at}",{line}' for at, line in enumerate(LINES[1:], 1))])))
    assert cells(table) == [("column 1", list(range(1, 41))), *cells(TABLE)]


def test_decimal_commas_without_quotes_are_not_row_names(save):
    with pytest.raises(InputError, match="line 2 has 3 cell"):
        read_table(save("price,y\n7,5,a\n2,25,b\n4,5,a\n"))


def test_a_remark_in_an_unnamed_column_does_not_move_the_header(save):
    table = read_table(save(lines(line + "," + "check this" * (at == 31) for at, line in enumerate(LINES))))
    assert cells(table)[:4] == cells(TABLE) and table["column 5"].count() == 1


def test_a_row_that_could_be_data_is_kept(save):
    rows = lines(f"{at},{30 + at},died" for at in range(9))
    assert len(read_table(save(f"dose,age,outcome\nunknown,unknown,died\n{rows}"))) == 10
    named = "name,n,y\n" + lines(f"case {at},{at},{at % 2}" for at in range(9))
    assert read_table(save(named + "mean,7,1\n"))["name"].iloc[-1] == "mean"
    assert len(read_table(save("name,n,m,y\n" + "a,1,2,b\n" * 3 + "one of the few,4,,\n"))) == 4
    assert len(read_table(save(named + "Total,36,4\n"))) == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Parcels\n" + CSV, "above the column names"),
        (SAME["units"], "units"),
        (CSV + "Total,,195,\n", "'Total'"),
        (CSV + CSV, "repeat the column names"),
        (CSV + "NA,NA,NA,NA\n", "without any value"),
    ],
)
def test_python_warns_of_what_it_skips(content, message, save):
    with pytest.warns(DataWarning, match=message):
        read_table(save(content))


def test_a_word_among_numbers_is_a_blank_if_usual_or_named(save):
    assert read_table(save(CSV.replace("29,", "Unknown,")))["age"].isna().sum() == 1
    path = save(CSV.replace("29,", "withheld,"))
    with pytest.raises(InputError, match=r"line 11: 'withheld' .*--missing"):
        read_table(path)
    assert read_table(path, missing="withheld")["age"].isna().sum() == 1


@pytest.mark.parametrize(("name", "odd"), [("customer_id", "TEST"), ("postcode", "none given"), ("where", "SW1A 1AA")])
def test_keys_with_a_word_among_them_are_text(name, odd, save):
    keys = [*map(str, range(10_000, 10_030)), odd]
    assert read_table(save(lines([f"{name},y", *(f"{key},a" for key in keys)])))[name].tolist() == keys


@pytest.mark.parametrize("month", ["Feb-2009", "February 2009", "2009-02", "02/2009"])
def test_a_month_is_a_date(month, save):
    assert read_table(save(f"issued,y\n{month},a\n"))["issued"][0] == datetime(2009, 2, 1)


def test_padded_counts_get_a_notice_whose_option_works(save):
    path = save("visits,y\n00165,a\n00005,b\n")
    assert "--numbers" in read_table(path).attrs[NOTICES][0]
    assert read_table(path, numbers="visits")["visits"].tolist() == [165, 5]


def test_serial_dates_get_a_notice(save):
    assert "spreadsheet's dates" in read_table(save("order date,y\n44386,a\n44077,b\n")).attrs[NOTICES][0]


def test_a_name_given_twice_is_numbered(save):
    table = read_table(save(CSV.replace("load", "age")))
    assert list(table) == ["age", "area", "age.1", "fate"] and "'age.1'" in table.attrs[NOTICES][0]


def test_a_short_row_is_refused_with_a_remedy(save):
    with pytest.raises(InputError, match=r"line 11 has 3 cell.*add the absent cells"):
        read_table(save(CSV.replace("29,south,", "29,")))


@pytest.mark.parametrize("kind", ["dta", "sav", "xport", "por"])
def test_the_files_of_statistics_packages_are_read_with_their_labels(kind, tmp_path):
    has_labels = kind in ("dta", "sav")
    labels = {"fate": {1: "late", 2: "fine"}, "age": {59: "refused"}}
    written = TABLE.assign(fate=[1, 2] * 20) if has_labels else TABLE
    settings = {"variable_value_labels": labels} if has_labels else {}
    getattr(pyreadstat, f"write_{kind}")(written, tmp_path / "table", **settings)
    table = read_table(tmp_path / "table").rename(columns=str.lower)
    assert cells(table) == cells(TABLE)
    assert not has_labels or "59 is 'refused'" in table.attrs[NOTICES][0]


def test_a_damaged_stata_file_is_named(save):
    with pytest.raises(InputError, match="this Stata file cannot be read"):
        read_table(save(b"<stata_dta><header>", "t.dta"))


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_a_database_is_known_by_its_content(engine, tmp_path):
    with closing(engine.connect(str(tmp_path / "loans.csv"))) as database:
        database.execute("CREATE TABLE t AS SELECT 7 AS n")
    assert read_table(tmp_path / "loans.csv").to_dict("list") == {"n": [7]}


@pytest.mark.parametrize(
    "column", [pl.Series([{"a": 1}, {"a": 2}]), pl.Series([[1, 2], [3, 4]], dtype=pl.Array(int, 2))]
)
def test_a_nested_polars_column_is_refused_by_name(column):
    with pytest.raises(InputError, match="'x' holds several values in a cell"):
        make_dataset(pl.DataFrame({"x": column}), ["a", "b"])


@pytest.mark.parametrize("dtype", [int, float, str])
def test_masked_cells_are_missing(dtype):
    table = np.ma.array(np.array([[1], [2], [3]]).astype(dtype), mask=[[0], [1], [0]])
    values = make_dataset(table, ["a", "b", "a"]).values["x0"]
    assert values.tolist() == [0, -1, 1] if dtype is str else np.array_equal(values, [1, np.nan, 3], equal_nan=True)


def test_the_last_date_of_spark_stays_as_it_is(tmp_path):
    table = pa.table({"until": pa.array([datetime(9999, 12, 31)], pa.timestamp("us"))})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "t.parquet")["until"][0] == datetime(9999, 12, 31)


@pytest.mark.parametrize("start", ["a,b\n", "@relation r\n"])
def test_a_gzip_that_unpacks_past_the_limit_is_never_held(start, save, monkeypatch):
    monkeypatch.setattr(options, "MAX_BYTES", 20 << 20)
    monkeypatch.setattr(sources, "_PIECE", 1 << 18)
    path = save(gzip.compress(start.encode() + b"1,2\n" * (6 << 20), 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="larger than the limit"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("form", "cell", "moment"),
    [
        ("dd/MM/yy", "03/04/60", datetime(1960, 4, 3)),
        ("yyyy-MM-dd HH:mm z", "'2020-07-01 10:00 PDT'", datetime(2020, 7, 1, 17)),
    ],
)
def test_arff_dates_are_those_of_weka(form, cell, moment, save):
    assert read_table(save(f"@attribute t date '{form}'\n@data\n{cell}\n", "t.arff"))["t"][0] == moment


def test_a_sheet_beyond_what_calamine_holds_is_refused_with_that_limit(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "a"
    book.active["GR1000000"] = "b"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="200 columns; the limit is 100,000,000 cells"):
        read_table(tmp_path / "t.xlsx")


def test_a_cover_note_is_not_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["Exported on Monday"]}).to_excel(book, sheet_name="notes", index=False)
        TABLE.to_excel(book, sheet_name="parcels", index=False)
    assert cells(read_table(tmp_path / "t.xlsx")) == cells(TABLE)
