import gzip
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from antrules import InputError, read_table
from antrules.data.frames import HIERARCHIES, NOTICES


def cells(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_like_its_csv(tmp_path, save):
    rows = [
        ["Loans"],
        [],
        ["code", "n", "x", "typed", "day", "ok", "answer"],
        ["0373", 1, 1.234, "1,5", date(2020, 4, 3), True, "yes"],
        [],
        ["12", "NA", 2.345, "2,25", datetime(2020, 4, 4, 12), False, " Yes"],
        ["Total", 1, 3.579],
    ]
    text = "code,n,x,typed,day,ok,answer\n0373,1,1.234,1.5,2020-04-03,true,yes\n"
    text += "12,,2.345,2.25,2020-04-04 12:00,false,Yes\n"
    pd.testing.assert_frame_equal(read_table(workbook(tmp_path / "t.xlsx", one=rows)), read_table(save(text)))


def test_sheets_are_chosen_by_name_or_number(tmp_path):
    path = workbook(tmp_path / "t.xlsx", cover=[], first=[["a"], [1]], second=[["b"], [2]])
    assert list(read_table(path)) == ["a"] and "'second'" in read_table(path).attrs[NOTICES][0]
    assert list(read_table(path, sheet="second")) == list(read_table(path, sheet=3)) == ["b"]
    with pytest.raises(InputError, match="did you mean 'second'"):
        read_table(path, sheet="secnd")


def test_a_cell_merged_down_belongs_to_each_row(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", one=[["region", "n"], ["north", 1], [None, 2]]))
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["region"].tolist() == ["north", "north"]


def test_a_late_word_among_numbers_is_named_by_its_row(tmp_path):
    path = workbook(tmp_path / "t.xlsx", one=[["n", "y"], *([at, "a"] for at in range(1200)), ["ten", "a"]])
    with pytest.raises(InputError, match="'n', row 1202: 'ten'"):
        read_table(path)


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_runs_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "oops"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read_table(tmp_path / "t.xlsx")


def test_parquet_keeps_its_types(tmp_path, save):
    columns = {
        "code": ["10", "20", None],
        "answer": ["yes", "yes", "Yes "],
        "n": [2**60 + 1, None, 3],
        "price": [Decimal("0.10"), Decimal("1.15"), None],
        "ok": [True, None, False],
        "day": [date(2020, 4, 3), None, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    right = columns | {"price": [0.1, 1.15, None], "day": [datetime(2020, 4, 3), None, None]}
    assert cells(read_table(tmp_path / "t.parquet")) == right
    assert cells(read_table(save(gzip.compress((tmp_path / "t.parquet").read_bytes()), "t.parquet.gz"))) == right
    stated = read_table(tmp_path / "t.parquet", columns=["code", "price"], numbers="code", categorical="price")
    assert cells(stated) == {"code": [10, 20, None], "price": ["0.1", "1.15", None]}


def test_parquet_keeps_an_order_and_drops_an_unnamed_index(tmp_path):
    size = pd.Categorical(["high", "low", "low"], ["low", "high"], ordered=True)
    pd.DataFrame({"size": size}, index=[5, 3, 9]).to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), pd.DataFrame({"size": size}))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"PK\x03\x04 cut", "t.xlsx", "not a workbook"),
        (b"PAR1\x15 cut", "t.parquet", "damaged"),
        (b"a,b\n1,2\n", "t.xlsx", "not really"),
    ],
)
def test_damaged_files_are_explained(content, name, message, save):
    with pytest.raises(InputError, match=message):
        read_table(save(content, name))


EPOCH = datetime(1970, 1, 1)  # what Weka takes a date to be when a sparse row leaves it out
ARFF = r"""% A comment
@RELATION 'a test'
@attribute 'debt (%)' integer [1,10]
@ATTRIBUTE	kind	{ '?', 'children\'s ward' , "a, b",
   10% }
@attribute note string % free text
@attribute seen DATE "dd/MM/yyyy 'at' HH:mm"
@attribute born date

@data
1.7, '?', 'two\nlines', '03/04/2020 at 10:30', 2001-04-03T12:12:12
?,'children\'s ward',Köln,?,?,
{1 "a, b", 2 '0, 1'}
{0 3, 2 ?}, {1}
4,10%,007,?,? % the last
"""


@pytest.mark.parametrize("name", ["t.arff", "no extension"])
def test_arff_dense_and_sparse(name, save):
    assert cells(read_table(save("\ufeff" + ARFF.replace("\n", "\r\n"), name))) == {
        "debt (%)": [1.7, None, 0, 3, 4],
        "kind": ["?", "children's ward", "a, b", "?", "10%"],
        "note": ["two\nlines", "Köln", "0, 1", None, "007"],
        "seen": [datetime(2020, 4, 3, 10, 30), None, EPOCH, EPOCH, None],
        "born": [datetime(2001, 4, 3, 12, 12, 12), None, EPOCH, EPOCH, None],
    }


def test_arff_values_may_be_separated_by_spaces(save):
    table = read_table(save("@attribute a real\n@attribute b {x y}\n@data\n1 y\n2\tx\n", "t.arff"))
    assert cells(table) == {"a": [1, 2], "b": ["y", "x"]}


def test_arff_hierarchies_are_text_and_recorded(save):
    table = read_table(save("@attribute class hierarchical 01,01/02,03\n@data\n01/02@03\n01\n", "t.arff"))
    assert cells(table) == {"class": ["01/02@03", "01"]}
    assert table.attrs[HIERARCHIES] == {"class": ("01", "01/02", "03")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.7,", "x,", r"'debt \(%\)', line 11: 'x' is not a number"),
        ("4,10%", "4,tram", "'kind', line 15: 'tram' is not among"),
        ("03/04/2020", "13/14/2020", "'seen', line 11.*not a date"),
        ("4,10%,007,?,?", "4,10%", "line 15 has 2 values"),
        ("{0 3,", "{9 3,", "line 14: '9 3'"),
        ("{0 3, 2 ?}", "{0 3}", "line 14 leaves out the string 'note'"),
        ("007,?,?", "007,?,? {5}", "line 15 has a row weight"),
        ("10% }", "10% } {2}", "line 4 gives its attribute a weight"),
        ("{1}", "{2}", "line 14 has a row weight"),
        ("note string", "note relational", "line 6.*'relational'"),
        ("born date", "note date", "more than one column"),
        ("@data", "", "line 11: expected"),
    ],
)
def test_arff_faults_name_the_line(old, new, message, save):
    with pytest.raises(InputError, match=message):
        read_table(save(ARFF.replace(old, new), "t.arff"))
