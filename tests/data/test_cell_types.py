import pandas as pd
import pytest

from antrules import InputError, read_table
from antrules.data.frames import SPELLINGS


@pytest.fixture
def column(save):
    def column(cells, delimiter=",", **arguments):
        rows = "".join(f'"{cell}"{delimiter}a\n' for cell in cells)
        table = read_table(save(f"x{delimiter}y\n{rows}"), **arguments)
        return [None if pd.isna(cell) else cell for cell in table["x"]]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0373", "12"], ["0373", "12"]),
        (["0", "0.5", "-0.25", ".5"], [0, 0.5, -0.25, 0.5]),
        (["1,200", "950"], [1200, 950]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "5,6"], [1.234, 5.6]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["12,34,567", "1'000.5"], [1234567, 1000.5]),
        (["(1,200.50)", "\u22123", "-$4", "\uff11\uff12"], [-1200.5, -3, -4, 12]),
        (["12.3%", "0.07 %", "0"], [0.123, 0.0007, 0]),
        (["inf", "1", "NaN", "none"], [float("inf"), 1, None, None]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1_000", "2_000"], ["1_000", "2_000"]),
        (["None", "Mild", "NA", "-", "Na"], ["None", "Mild", None, "-", "Na"]),
        (["0", "1", "2", "more"], ["0", "1", "2", "more"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["10-19", "20-29"], ["10-19", "20-29"]),
    ],
)
def test_cells(cells, values, column):
    assert column(cells) == values


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["03/04/2020", "13/04/2020"], ["2020-04-03", "2020-04-13"]),
        (["03/04/2020", "04/13/2020"], ["2020-03-04", "2020-04-13"]),
        (["03.04.2020", "2020-01-02"], ["2020-04-03", "2020-01-02"]),
        (["1/31/99 1:05 PM", "1/1/05 12:30:01.5 am"], ["1999-01-31 13:05", "2005-01-01 00:30:01.5"]),
        (["Fri, 3rd Sept 2021", "03SEP2021"], ["2021-09-03", "2021-09-03"]),
        (["2020-01-01T01:00+02:00", "2020-01-01 01:00:00Z"], ["2019-12-31 23:00Z", "2020-01-01 01:00Z"]),
    ],
)
def test_dates(cells, moments, column):
    assert column(cells) == list(map(pd.Timestamp, moments))


@pytest.mark.parametrize(
    ("cells", "delimiter", "flag", "settled", "value"),
    [
        (["03/04/2020"], ",", "--date-order", {"date_order": "mdy"}, pd.Timestamp("2020-03-04")),
        (["03/04/2020"], ",", "--date-order", {"date_order": "dmy"}, pd.Timestamp("2020-04-03")),
        (["31/01/45"], ",", "--first-year", {"first_year": 1920}, pd.Timestamp("1945-01-31")),
        (["1.234"], ";", "--decimal", {"decimal": ","}, 1234),
        (["1,234"], "\t", "--decimal", {"decimal": ","}, 1.234),
        (["1,234"], ";", "--decimal", {"decimal": "."}, 1234),
    ],
)
def test_ambiguity_is_refused_and_the_option_named_settles_it(cells, delimiter, flag, settled, value, column):
    with pytest.raises(InputError, match=f"'x', line 2: '{cells[0]}'.*{flag}"):
        column(cells, delimiter)
    assert column(cells, delimiter, **settled) == [value]


def test_other_columns_settle_an_ambiguous_one(save):
    table = read_table(save("a;b;c;d\n1.234;0,5;03/04/2020;25/04/2020\n"))
    assert table.iloc[0].tolist()[:3] == [1234, 0.5, pd.Timestamp("2020-04-03")]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["12%", "15"], "same unit"), (["$5", "€5"], "same unit"), (["13/01/2020", "01/13/2020"], "start with the month")],
)
def test_a_column_written_two_ways_is_refused(cells, message, column):
    with pytest.raises(InputError, match=message):
        column(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["yes", "yes", "Yes", "YES"],
        ["no", "no", "No"],
        ["NY", "NY", "ny"],
        ["New York", "New York", "new  york"],
        ["McDonald", "McDonald", "MCDONALD"],
        ["good", "good", "good."],
    ],
)
def test_spellings_merge_into_the_commonest(cells, save):
    table = read_table(save("x,y\n" + "".join(f"{cell},a\n" for cell in cells)))
    assert set(table["x"]) == {cells[0]}
    assert table.attrs[SPELLINGS] == {"x": {cells[0]: tuple(sorted(cells[2:]))}}


@pytest.mark.parametrize(
    "cells",
    [["AA", "Aa", "aa"], ["AaBb", "AABB", "aabb"], ["A/A", "a/a"], ["A", "a"], ["Co", "CO"], ["aB3x9", "Ab3X9"]],
)
def test_case_that_carries_meaning_is_kept(cells, column):
    assert column(cells) == cells


def test_initials_merge(column):
    assert column(["Y", "Y", "y", "N"]) == ["Y", "Y", "Y", "N"]


def test_types_can_be_stated(column):
    assert column(["NA", " 7.0 ", "", "Yes", "yes"], text="x") == ["NA", "7.0", None, "Yes", "yes"]
    assert column(["1", "2.50"], text=True) == ["1", "2.50"]
    assert column(["1", "2", "NA"], categorical=["x"]) == ["1", "2", None]
    assert column(["007", "8"], numbers="x") == [7, 8]
    assert column(["20200131"], dates="x") == [pd.Timestamp("2020-01-31")]
    with pytest.raises(InputError, match="line 3: 'soon' is not a date"):
        column(["2020-01-01", "soon"], dates="x")


def test_columns_left_out_cannot_cause_errors(save):
    path = save("when,n,y\n03/04/2020,1,a\n")
    assert list(read_table(path, ignore="when")) == list(read_table(path, columns=["n", "y"])) == ["n", "y"]
