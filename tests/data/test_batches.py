"""At scoring time the model's schema types the columns, and a row reads the same in any batch."""

import csv
import io
from random import Random

import pandas as pd
import pytest

from antrules import InputError, read_table
from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Schema
from antrules.io.formats import delimited, parquet
from antrules.io.reading import read_batches

SCHEMA = Schema(
    (
        Column("grade", Kind.CATEGORY, ("1", "2", "NA", "top", "yes")),
        Column("level", Kind.CATEGORY, ("1", "2"), coded=True),
        Column("n", Kind.NUMBER),
        Column("ok", Kind.BOOLEAN, BOOLEAN_CATEGORIES),
    )
)


def joined(path, columns, keep=(), schema=SCHEMA):
    batches = list(read_batches(path, schema, columns, keep))
    table, kept = (pd.concat([part.astype(object) for part in parts]) for parts in list(zip(*batches, strict=True))[:2])
    return table.where(table.notna(), None).to_dict("list"), kept.to_dict("list"), len(batches)


@pytest.fixture
def small_batches(monkeypatch):
    for name, size in {"BLOCK": 200, "HEAD": 200}.items():
        monkeypatch.setattr(delimited, name, size)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 7)


def test_the_schema_types_the_columns(save):
    path = save("OK,n,level,grade\n1,007,1.0,1\nFALSE,2,2,NA\n,,3,Yes\ntrue,1,,yes\n")
    right = {
        "ok": [True, False, None, True],
        "n": [7, 2, None, 1],
        "level": ["1", "2", "3", None],
        "grade": ["1", "NA", "Yes", "yes"],
    }
    assert joined(path, list(right))[0] == right
    assert read_table(path, schema=SCHEMA)["grade"].tolist() == right["grade"]


def test_absent_columns_and_wrong_cells_are_named(save):
    with pytest.raises(InputError, match="no column 'grade', which the model needs"):
        joined(save("n,y\n1,a\n"), ["n", "grade"])
    with pytest.raises(InputError, match="'n', line 2: 'one' is not a number"):
        joined(save("n,y\none,a\n"), ["n"])


def test_batches_add_up_to_the_file(save, small_batches):
    notes = [['5" pipe', '"two\nlines, ""quoted""\nor three"', "plain"][at % 3] for at in range(200)]
    rows = "".join(f"{at:04};{at},50;{note}\n" for at, note in enumerate(notes))
    path = save(f"Title\nid;n;note\n{rows}\nSource: the ledger\n")
    table, kept, n_batches = joined(path, ["n"], ["id", "n", "note"])
    assert n_batches > 5 and table == {"n": [at + 0.5 for at in range(200)]}
    assert kept["id"][:2] == ["0000", "0001"] and kept["n"][-1] == "199,50"
    assert kept["note"] == [note[1:-1].replace('""', '"') if note[0] == '"' else note for note in notes]


def test_a_late_fault_has_its_own_line(save, small_batches):
    with pytest.raises(InputError, match="line 302: 'x'"):
        joined(save("n,y\n" + "1,a\n" * 300 + "x,a\n" + "1,a\n" * 300), ["n"])


@pytest.mark.parametrize(
    ("kind", "first", "later", "value"),
    [(Kind.DATE, "25/12/2020", "03/04/2020", pd.Timestamp("2020-04-03")), (Kind.NUMBER, "0,5", "1.234", 1234)],
)
def test_for_a_model_of_format_1_what_early_rows_show_holds_later(kind, first, later, value, save, small_batches):
    path = save(f"x;y\n{first};a\n" + f"{later};a\n" * 200)
    assert joined(path, ["x"], schema=Schema((Column("x", kind, notation=None),)))[0]["x"][1:] == [value] * 200


def test_an_empty_row_keeps_its_place(save):
    assert joined(save("n,y\n1,a\n,\n\n2,b\n,\n"), ["n"])[0] == {"n": [1, None, 2, None]}


def test_parquet_streams(tmp_path, small_batches):
    pd.DataFrame({"id": range(20), "level": [1, 2] * 10, "other": 0.5}).to_parquet(tmp_path / "t.parquet")
    assert joined(tmp_path / "t.parquet", ["level"], "id") == ({"level": [1, 2] * 10}, {"id": list(range(20))}, 3)


@pytest.mark.parametrize("seed", range(20))
def test_any_cells_come_back_as_they_were_written(seed, save, small_batches):
    random = Random(seed)
    rows = [
        [str(at), *("".join(random.choices("ab ,;\"\n'", k=random.randrange(6))) for _ in "xy")] for at in range(80)
    ]
    stream = io.StringIO()
    csv.writer(stream, delimiter=random.choice(",;\t")).writerows([["n", "x", "y"], *rows])
    kept = joined(save(stream.getvalue()), ["n"], ["n", "x", "y"])[1]
    assert [["" if pd.isna(cell) else cell for cell in row] for row in zip(*kept.values(), strict=True)] == rows


def test_a_category_with_separate_accents_matches_composed_ones(save):
    schema = Schema((Column("city", Kind.CATEGORY, ("Ko\u0308ln",)),))
    assert joined(save("city\nK\u00f6ln\n"), ["city"], schema=schema)[0] == {"city": ["Ko\u0308ln"]}
