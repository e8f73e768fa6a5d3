"""Other names for columns, views, dbt models, and queries that a database would find too large."""

import sqlite3
from contextlib import closing

import jinja2
import pytest
from agreement import assert_agrees, numbered_list
from generated_models import WARD, make_model, new_rows
from scorers import DATABASES, run_sql

from antrules import InputError
from antrules.cli.main import run
from antrules.data.schema import Column, Kind
from antrules.export import to_sql
from antrules.model.conditions import Condition, Operator

MODEL = make_model("vote", 1)[0]
ROWS = new_rows(0, 30)


@pytest.mark.parametrize("dialect", DATABASES)
def test_a_table_may_name_the_columns_differently(dialect):
    renamed = {WARD: "ward", "order": "debt (%)", "debt (%)": "order"}
    assert set(renamed) <= set(MODEL.used_columns)
    (results,) = run_sql(dialect, [MODEL], ROWS.rename(columns=renamed), columns=renamed)
    assert_agrees(MODEL, ROWS, results)


def test_a_view_scores_rows_that_come_later():
    with closing(sqlite3.connect(":memory:")) as connection:
        ROWS[:0].to_sql("all loans", connection, index_label="id")
        connection.execute(to_sql(MODEL, table="all loans", keep=["id"], view="main.scored loans"))
        ROWS.to_sql("all loans", connection, index_label="id", if_exists="append")
        found = connection.execute('SELECT prediction FROM "scored loans" ORDER BY id').fetchall()
    assert [prediction for (prediction,) in found] == MODEL.predict(ROWS).tolist()


@pytest.mark.parametrize("table", ["loans", "sales.it's"])
def test_a_dbt_model_renders_to_the_plain_query_whatever_its_text_holds(table):
    texts = ("{{ 1 + 1 }}", "{% raw %}", "{# note #}", "{{{", "{")
    model = numbered_list(Column("{{x", Kind.CATEGORY, texts), [(Condition("{{x", Operator.IN, texts),)])
    rendered = jinja2.Template(to_sql(model, table=table, dbt=True)).render(
        ref=lambda name: f'"{name}"', source=lambda schema, name: f'"{schema}"."{name}"'
    )
    assert rendered == to_sql(model, table=table)


def test_a_query_beyond_a_databases_limit_is_refused():
    def with_categories(count, length, n_rules=1):
        categories = tuple(f"{at:x>{length}}" for at in range(count))
        return numbered_list(
            Column("x", Kind.CATEGORY, categories), [(Condition("x", Operator.IN, categories),)] * n_rules
        )

    with pytest.raises(InputError, match="characters, and BigQuery allows 1,048,576 in a query"):
        to_sql(with_categories(1100, 1000), "bigquery")
    assert len(to_sql(with_categories(300, 1000), "bigquery")) > 300_000
    with pytest.raises(InputError, match="BigQuery allows 262,144 in a view"):
        to_sql(with_categories(300, 1000), "bigquery", view="v")
    with pytest.raises(InputError, match="names and constants, and SQL Server allows 65,535"):
        to_sql(with_categories(260, 3, n_rules=260), "sqlserver")


def test_the_command_takes_columns_a_view_and_dbt(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = numbered_list(Column("a=b", Kind.NUMBER), [(Condition("a=b", Operator.ABOVE, 0.0),)])
    model.save("m.json")
    assert run(["export", "m.json", "--dialect", "databricks", "--column", "a=b=c=d", "--view", "v"]) == 0
    assert capsys.readouterr().out == to_sql(model, "spark", columns={"a=b": "c=d"}, view="v") + "\n"
    assert run(["export", "m.json", "--dbt", "--table", "loans"]) == 0
    assert "FROM {{ ref('loans') }} AS src" in capsys.readouterr().out
    assert run(["export", "m.json", "--column", "a"]) == 2
    assert "MODEL_NAME=TABLE_NAME" in capsys.readouterr().err
    assert run(["export", "m.json", "-o", "m.py", "--dbt"]) == 2
