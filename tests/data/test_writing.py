import csv

import pandas as pd
import pytest

from antrules.io.writing import table_writer, write_csv


def written(frame, path):
    write_csv(frame, path)
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-A1*2", "+cmd|calc!A1", "@SUM(A1)", " =1", "\t=1", "-2+3"])
def test_formulas_stay_text(text, tmp_path):
    assert written(pd.DataFrame({text: [text]}), tmp_path / "t.csv") == [["'" + text]] * 2


def test_other_text_is_unchanged(tmp_path):
    texts = [
        "-A12",
        "+49 151 234",
        "-ve",
        "-1",
        "+",
        "-",
        "<0",
        "debt (%)",
        "children's ward",
        'a "b", c',
        "two\nlines",
        "a\rb",
        " Köln ",
        "",
    ]
    assert written(pd.DataFrame({"x": texts}), tmp_path / "t.csv") == [[text] for text in ["x", *texts]]


def test_every_type(tmp_path):
    frame = pd.DataFrame(
        {
            "n": pd.array([-1, None], dtype="Int64"),
            "x": [0.1 + 0.2, None],
            "ok": [True, False],
            "day": pd.to_datetime(["2020-04-03", None]),
            "mixed": pd.Series([1, True], dtype=object),
        }
    )
    assert written(frame, tmp_path / "t.csv")[1:] == [
        ["-1", "0.30000000000000004", "true", "2020-04-03", "1"],
        ["", "", "false", "", "true"],
    ]


def test_frames_are_appended_under_one_header(capsys):
    with table_writer() as writer:
        writer.write(pd.DataFrame({"a": [1], "b": ["x"]}))
        writer.write(pd.DataFrame({"a": [2], "b": ["y"]}))
    assert capsys.readouterr().out == "a,b\n1,x\n2,y\n"


def test_a_failure_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("earlier")
    with pytest.raises(KeyError), table_writer(path) as writer:
        writer.write(pd.DataFrame({"a": [1]}))
        raise KeyError
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
