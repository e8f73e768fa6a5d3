"""Train from any source and score from any other: the command, Python and SQL give each row one answer."""

import sqlite3
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from antrules import C45Classifier, InputError, load, read_table
from antrules.cli.main import run
from antrules.export import to_sql

pytestmark = pytest.mark.filterwarnings("ignore::antrules.errors.DataWarning")


class Locale(NamedTuple):
    delimiter: str
    thousands: str
    decimal: str
    date: str
    date_order: str
    blank: str


LOCALES = {
    "plain.csv": Locale(",", "", ".", "%Y-%m-%d", "dmy", ""),
    "american.csv": Locale(",", ",", ".", "%m/%d/%Y", "mdy", "N/A"),
    "german.csv": Locale(";", ".", ",", "%d.%m.%Y", "dmy", ""),
    "spanish.tsv": Locale("\t", ".", ",", "%d/%m/%Y", "dmy", "?"),
    "french.csv": Locale(";", "\u202f", ",", "%d/%m/%y", "dmy", "NULL"),
}
FILES = [*LOCALES, "book.xlsx", "typed.parquet"]
SOURCES = [*FILES, "pandas", "polars"]


def generated(random, n_rows):
    """The class needs every column, so that a column read wrongly changes some answers."""
    table = pd.DataFrame(
        {
            "amount": random.integers(100, 900_000, n_rows) / 100,
            "balance": np.where(random.random(n_rows) < 0.1, np.nan, random.integers(100, 9000, n_rows)),
            "ratio": random.integers(1, 5000, n_rows) / 1000,
            "rate": random.integers(0, 100, n_rows) / 100,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 360, n_rows), "D"),
            "region": random.choice(["NA", "EU", "APAC"], n_rows),
            "branch": random.choice(["007", "012", "100"], n_rows),
            "grade": random.choice(np.array(["Average", "Köln, east", 'a "b"', None]), n_rows),
            "insured": random.random(n_rows) < 0.5,
        }
    )
    table.loc[0, ["amount", "ratio", "opened"]] = [1234.5, 0.5, pd.Timestamp("2020-03-25")]
    tests = [
        table["amount"] > 4000,
        table["balance"] > 4000,
        table["ratio"] > 2.5,
        table["rate"] > 0.5,
        table["opened"] > "2020-06-06",
        table["region"] == "NA",
        table["branch"] == "007",
        table["grade"] == "Average",
        table["insured"],
    ]
    return table, np.where(sum(tests) >= 4, "bad", "good")


def saved(table, source):
    """The table as this source holds it: a frame, or the name of a file."""
    if source in ("pandas", "polars"):
        return table if source == "pandas" else pl.from_pandas(table)
    if source in LOCALES:
        locale = LOCALES[source]
        marks = str.maketrans({",": locale.thousands, ".": locale.decimal})
        forms = {"amount": "{:,.2f}", "balance": "{:,.0f}", "ratio": "{:.3f}", "rate": "{:.0%}"}
        spelt = {
            name: table[name].map(form.format, na_action="ignore").astype("string") for name, form in forms.items()
        }
        written = table.assign(**{name: cells.str.translate(marks) for name, cells in spelt.items()})
        written.to_csv(source, sep=locale.delimiter, na_rep=locale.blank, date_format=locale.date, index=False)
    elif source.endswith(".xlsx"):
        table.to_excel(source, index=False)
    else:
        table.to_parquet(source)
    return source


def by_command(model, file, options):
    flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert run(["predict", model, file, "-o", "answers.parquet", *flags]) == 0
    return pd.read_parquet("answers.parquet")["prediction"].tolist()


def in_python(model, data, options):
    table = read_table(data, schema=model.schema, **options) if isinstance(data, str) else data
    return model.predict(table).tolist()


def in_sql(model, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        yield [row[0] for row in database.execute(to_sql(model, "sqlite"))]
    with closing(duckdb.connect()) as database:
        database.register("t", pl.from_pandas(table))
        yield [row[0] for row in database.execute(to_sql(model, "duckdb")).fetchall()]


@pytest.mark.parametrize("trained_from", SOURCES)
def test_a_row_has_one_answer(trained_from, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(SOURCES.index(trained_from))
    table, labels = generated(random, 400)
    data = saved(table, trained_from)
    model = C45Classifier().fit(read_table(data) if trained_from in FILES else data, labels).model_
    assert model.to_dict() == C45Classifier().fit(table, labels).model_.to_dict()
    assert len(model.used_columns) >= 7
    model.save("model.json")
    loaded = load("model.json")
    new, _ = generated(random, 30)
    right = model.predict(new).tolist()
    assert list(in_sql(model, new)) == [right, right]
    cuts = [0, 1, 2, int(random.integers(5, 25)), 30]
    for source in SOURCES:
        # A file in another locale than training's must say which; one in the same locale says nothing.
        locale = LOCALES.get(source) if source != trained_from else None
        options = {"decimal": locale.decimal, "date_order": locale.date_order} if locale else {}
        for start, stop in [(0, 30), *pairwise(cuts)]:
            data = saved(new[start:stop], source)
            assert in_python(loaded, data, options) == right[start:stop], (source, start)
            if source in FILES and (stop - start == 30 or random.random() < 0.2):
                assert by_command("model.json", data, options) == right[start:stop], (source, start)
        if locale:
            assert_right_or_refused(model, saved(new, source), right)


def assert_right_or_refused(model, file, right):
    try:
        assert in_python(model, file, {}) == right, file
    except InputError as error:
        assert "--decimal" in str(error) or "--date-order" in str(error)
