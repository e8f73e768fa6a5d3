"""A file as people save it gives the same table as the clean one, or a message that names the cause."""

import csv
import gzip
import io
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from antrules import InputError, read_table
from antrules.data.frames import NOTICES
from antrules.io import options
from antrules.io.formats import delimited

NAMES = ["code", "age", "income", "share", "opened", "city", "smoker", "outcome"]
ROWS = [
    [
        f"{37 * at % 900:04}",
        20 + at,
        None if at == 5 else 950.25 + 731 * at,
        (at * 7 % 100) / 100,
        date(2020, 1, 3) + timedelta(days=17 * at),
        ["Köln", "New York", "children's ward, east"][at % 3],
        at % 4 == 0,
        ["good", "bad"][at % 2],
    ]
    for at in range(24)
]


def written(delimiter=",", blank="", quoting=csv.QUOTE_MINIMAL, **spell):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow(NAMES)
    for row in ROWS:
        writer.writerow(
            [blank if cell is None else spell.get(name, str)(cell) for name, cell in zip(NAMES, row, strict=True)]
        )
    return stream.getvalue()


def with_line(text, position, line):
    lines = text.splitlines()
    lines.insert(position, line)
    return "\n".join(lines) + "\n"


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


CLEAN = written()
SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": written("\t"),
    "bars": written("|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "separator line": "sep=;\n" + written(";"),
    "decimal commas": written(";", income=lambda number: str(number).replace(".", ","), share=german),
    "quoted decimal commas": written(income=german, share=german),
    "thousands points": written(";", income=german, share=german),
    "thousands commas": written(income="{:,}".format),
    "thousands spaces": written(income=lambda number: f"{number:,}".replace(",", "\u202f")),
    "currency": written(income="${:,.2f}".format),
    "percentages": written(share=lambda share: f"{round(share * 100)}%"),
    "exponents": written(income="{:.9e}".format),
    "whole floats": written(age="{:.1f}".format),
    "spaces": written(";").replace(";", " ; ").replace("\n", " \n"),
    "NUL padding": CLEAN.replace("good", "good\0"),
    "separate accents": CLEAN.replace("ö", "o\u0308", 3),
    "letter case": CLEAN.replace("good", "Good", 1).replace("True", "TRUE"),
    **{f"blank as {blank}": written(blank=blank) for blank in ("NA", "?", "n/a", "#DIV/0!", "-", " ")},
    **{
        f"dates as {form}": written(opened=lambda day, form=form: day.strftime(form))
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%m/%d/%Y 12:00 AM")
    },
    "title": "Loans, 2020\n\n" + CLEAN,
    "padded title": "Loans,,,,,,,\nExported:,2024-01-05,,,,,,\n,,,,,,,\n" + CLEAN,
    "group names": "Person,,Money,,,Other,,\n" + CLEAN,
    "units": with_line(CLEAN, 1, ",years,EUR,,,,,"),
    "empty rows": with_line(with_line(with_line(CLEAN, 3, ""), 6, ",,,,,,,"), 9, "  ") + ",,,,,,,\n" * 3,
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "totals and notes": CLEAN + "Total,756,220000.5,,,,,\n\nSource: the ledger\n",
    "joined files": with_line(CLEAN, 10, ",".join(NAMES)),
    "UTF-16 with its mark": CLEAN.encode("utf-16"),
    "space before a quote": written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "a delimiter after each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "notes of several lines": CLEAN + '"Checked,\nand found right"\nRates are net, not gross, a, b, c, d, e, f, g\n',
    "gzip": gzip.compress(CLEAN.encode()),
}


def expected():
    table = pd.DataFrame(ROWS, columns=NAMES).astype(dict.fromkeys(("code", "city", "outcome"), "category"))
    return table.astype({"opened": "datetime64[us]"})


@pytest.mark.parametrize("form", SAME)
def test_gives_the_clean_table(form, save):
    pd.testing.assert_frame_equal(read_table(save(SAME[form])), expected(), check_exact=True)


@pytest.mark.parametrize("form", ["clean", "gzip"])
def test_reads_standard_input_and_leaves_it_open(form, monkeypatch):
    content = SAME[form] if form == "gzip" else CLEAN.encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    pd.testing.assert_frame_equal(read_table("-"), expected())
    assert not sys.stdin.closed


def test_says_what_it_skipped(save):
    notices = " ".join(read_table(save("Loans\n" + SAME["totals and notes"])).attrs[NOTICES])
    assert "1 row(s) above" in notices and "'Total', 'Source: the ledger'" in notices


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_other_encodings_need_their_name(encoding, save):
    path = save(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"table\.csv.*--encoding"):
        read_table(path)
    pd.testing.assert_frame_equal(read_table(path, encoding=encoding), expected())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (with_line(CLEAN, 7, "0001,3,4,5,2020-01-01,Köln,True,good,extra"), "line 8 has 9 cell"),
        (with_line(CLEAN, 1, "0001,3,4,5,2020-01-01,Köln,True,good,extra"), "line 2 has 9 cell"),
        (with_line(CLEAN, 7, "0001,3,5,2020-01-01,Köln,True,good"), "line 8 has 7 cell"),
        (CLEAN + "0001,3,4.", "line 26 has 3 cell"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 opens a quote"),
        (with_line(CLEAN, 2, "").replace("2412.25", "about 5"), "'income', line 5: 'about 5' is not a number"),
        (CLEAN.replace("2020-01-20", "2020-02-30"), "'opened', line 3: '2020-02-30' is not a date"),
        (CLEAN.partition("\n")[2], "line 1 looks like data.*--header-row"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (b"%PDF-1.7 ...", "PDF document, not a table"),
        ('[{"age": 3}]', "JSON, not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_names_the_fault(content, message, save):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_table(save(content))


def test_the_header_row_can_be_given(save):
    assert read_table(save("1,a\n2,a\n"), header_row=0).to_dict("list") == {"x0": [1, 2], "x1": ["a", "a"]}
    assert read_table(save("made by,me\nn,kind\n2,a\n"), header_row=2).to_dict("list") == {"n": [2], "kind": ["a"]}


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        (",a,b\n0,1,x\n1,2,y\n", ["column 1", "a", "b"], 2),
        ("a,,b,c\n1,2,3,x\n4,5,6,x\n", ["a", "column 2", "b", "c"], 2),
        ("2019,2020,class\n1,2,x\n3,4,x\n", ["2019", "2020", "class"], 2),
        ("0,1,2\n5,3,1\n", ["0", "1", "2"], 1),
        ('x\n1\n""\n3\n', ["x"], 3),
        ("a,b\n", ["a", "b"], 0),
        ("kind,n\npartial,1\npartial,2\ntotal,3\n", ["kind", "n"], 3),
        ('"two\nlines",b\n1,"x\r\ny"\n', ["two\nlines", "b"], 1),
    ],
)
def test_unusual_tables_are_not_mistaken_for_clutter(content, names, n_rows, save):
    table = read_table(save(content))
    assert (list(table), len(table)) == (names, n_rows)


def test_what_only_late_rows_show_still_counts(save):
    rows = [f"{10_000 + at},{at % 3},{at % 2},a" for at in range(500)]
    table = read_table(save("zip,size,n,word\n" + "\n".join([*rows, '00501,many,"1,500",a much longer word\n'])))
    assert table.iloc[-1].tolist() == ["00501", "many", 1500, "a much longer word"]
    assert table.iloc[0].tolist() == ["10000", "0", 0, "a"]


def test_numbers_are_exactly_what_float_gives(save):
    random = np.random.default_rng(0)
    numbers = random.normal(size=600) * 10.0 ** random.integers(-300, 300, 600)
    cells = [*map(repr, numbers.tolist()), *(f"{number:.25f}" for number in random.random(300) / 1000)]
    for mark, delimiter in (".,", ",;"):
        text = "".join(f"{cell.replace('.', mark)}{delimiter}a\n" for cell in cells)
        assert read_table(save(f"x{delimiter}y\n{text}"))["x"].tolist() == list(map(float, cells))


@pytest.mark.parametrize("form", ["clean", "gzip"])
def test_refuses_a_table_beyond_the_size_limit(form, save, monkeypatch):
    monkeypatch.setattr(options, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(save(SAME[form]))


def test_refuses_too_many_columns_and_endless_rows(save, monkeypatch):
    with pytest.raises(InputError, match="100,001 columns"):
        read_table(save("a," * 100_000 + "a\n"))
    monkeypatch.setattr(delimited, "MAX_ROW_LENGTH", 100)
    with pytest.raises(InputError, match="longer than the limit"):
        read_table(save("a" * 200))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"decimals": ","}, "did you mean 'decimal'"),
        ({"ignore": ["incme"]}, "did you mean 'income'"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"date_order": "ymd"}, "date order"),
        ({"sheet": "one"}, "no sheets"),
    ],
)
def test_a_wrong_option_is_an_error(arguments, message, save):
    with pytest.raises(InputError, match=message):
        read_table(save(CLEAN), **arguments)
