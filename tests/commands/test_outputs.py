"""What predict and export write is in the format that its name says, and loses nothing."""

import os
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from antrules import PrismClassifier, read_table
from antrules.io.formats import parquet

KEPT = {
    "key": pa.array([Decimal(10**37 + at) for at in range(3)], pa.decimal128(38, 0)),
    "long": pa.array([2**63 + 1, None, 7], pa.uint64()),
    "share": pa.array([0.1, 0.25, None], pa.float32()),
    "exact": pa.array([0.1 + 0.2, 1e-300, 2.5]),
    "text": pa.array(["=1+1", " _x0041_\x01", "007"]),
    "day": pa.array([date(2020, 4, 3), date(1850, 1, 1), None]),
}
KEEP = [part for name in KEPT for part in ("--keep", name)]


@pytest.fixture(autouse=True)
def files(antrules, monkeypatch):
    rules = PrismClassifier().fit(pd.DataFrame({"x": [0, 2] * 5}), ["=yes", "-ve"] * 5).model_
    rules.save("rules.txt")
    pq.write_table(pa.table({"x": [0, 2, 2], **KEPT}), "new.parquet")
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)


def test_csv_copies_cells_in_full_and_counts_those_that_it_guards(antrules):
    printed = antrules("predict", "rules.txt", "new.parquet", *KEEP)
    assert [line.rpartition(",")[0] for line in printed.out.splitlines()[1:]] == [
        f"{10**37},{2**63 + 1},0.1,0.30000000000000004,'=1+1,2020-04-03,'=yes",
        f'{10**37 + 1},,0.25,1e-300," _x0041_\x01",1850-01-01,-ve',
        f"{10**37 + 2},7,,2.5,007,,-ve",
    ]
    assert "2 cell(s)" in printed.err


def test_parquet_output_is_exact(antrules):
    antrules("predict", "rules.txt", "new.parquet", *KEEP, "-o", "out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(list(KEPT)).equals(pa.table(KEPT))
    assert written["prediction"].to_pylist() == ["=yes", "-ve", "-ve"]


def test_xlsx_output_is_exact(antrules):
    antrules("predict", "rules.txt", "new.parquet", *KEEP, "-o", "out.xlsx")
    rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[:-1] for row in rows] == [
        [*KEPT, "prediction"],
        [str(10**37), str(2**63 + 1), 0.1, 0.1 + 0.2, "=1+1", date(2020, 4, 3), "=yes"],
        [str(10**37 + 1), "", 0.25, 1e-300, " _x0041_\x01", "1850-01-01", "-ve"],
        [str(10**37 + 2), 7, "", 2.5, "007", "", "-ve"],
    ]


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.parquet"])
def test_cells_of_a_workbook_are_copied(name, antrules):
    antrules("predict", "rules.txt", "new.parquet", "--keep", "x", *KEEP, "-o", "in.xlsx")
    antrules("predict", "rules.txt", "in.xlsx", "--keep", "key", "--keep", "long", "--keep", "day", "-o", name)
    table = read_table(name, text=["key", "long"], dates="day")
    assert table["key"].tolist() == [str(10**37 + at) for at in range(3)]
    assert table["long"][2] == "7" and table["day"][0] == datetime(2020, 4, 3)


@pytest.mark.parametrize(
    "command",
    [
        "predict rules.txt new.parquet -o out.json",
        "predict rules.txt new.parquet -o out.parquet.gz",
        "export rules.txt -o out.png",
        "fit loans.csv --algorithm prism --folds 0 -o out.pmml",
        "export rules.txt --to sql -o out.py",
    ],
)
def test_a_name_that_promises_another_format_is_refused(command, antrules):
    assert "is not written as" in antrules(*command.split(), status=2).err
    assert not list(Path().glob("out.*"))


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_log_that_is_open_for_appending_keeps_its_lines(antrules):
    Path("log.txt").write_text("earlier\n")
    with Path("log.txt").open("a") as log:
        antrules("predict", "rules.txt", "new.parquet", "-o", f"/dev/fd/{log.fileno()}")
    assert Path("log.txt").read_text().startswith("earlier\nprediction,rule\n")
