import ast
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest
import sqlglot
from generated_models import KINDS, WARD, make_model
from sqlglot import exp

from antrules import InputError, load
from antrules.cli.main import run
from antrules.data.schema import Target
from antrules.export import to_pmml, to_python, to_sql

MODEL = make_model("list", 1)[0]
FOR_BIGQUERY = {WARD: "the ward", "debt (%)": "debt"}


@pytest.mark.parametrize(("dialect", "parser"), [("sqlserver", "tsql"), ("bigquery",) * 2, ("snowflake",) * 2])
def test_dialects_that_are_not_run_parse_with_their_names_intact(dialect, parser):
    texts = set()
    for kind in KINDS:
        model = make_model(kind, 1)[0]
        renamed = FOR_BIGQUERY if dialect == "bigquery" else {}
        (query,) = sqlglot.parse(to_sql(model, dialect, "sales.all loans", columns=renamed), parser)
        names = {column.name for column in query.find_all(exp.Column) if column.table == "src"}
        assert names == {renamed.get(name, name) for name in model.used_columns}
        assert [(table.db, table.name) for table in query.find_all(exp.Table)] == [("sales", "all loans")]
        texts |= {literal.name for literal in query.find_all(exp.Literal, exp.National)}
    assert {"children's ward", "aa ", "it's <b>"} <= texts


def test_sqlite_reports_an_absent_column():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (other)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(to_sql(MODEL))


def test_the_python_export_imports_only_the_standard_library():
    assert WARD in MODEL.used_columns
    nodes = list(ast.walk(ast.parse(to_python(MODEL))))
    assert {name.name for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for name in node.names} == {
        "datetime",
        "math",
    }


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (lambda: to_sql(MODEL, "postgress"), "did you mean 'postgresql'"),
        (lambda: to_sql(MODEL, table="a..b"), "not the name of a table"),
        (lambda: to_sql(MODEL, keep=["Rule"]), "cannot keep 'Rule'"),
        (lambda: to_sql(MODEL, "bigquery"), "BigQuery forbids .* --column, or columns="),
        (lambda: to_sql(MODEL, columns={"smokr": "x"}), "did you mean 'smoker'"),
        (lambda: to_sql(MODEL, view="v", dbt=True), "a view or a dbt model, not both"),
        (lambda: to_sql(MODEL, table="a.b.c", dbt=True), "MODEL or SOURCE.TABLE"),
        (lambda: to_sql("m.json"), "expected a model"),
        (
            lambda: to_pmml(
                replace(MODEL, outcome=replace(MODEL.outcome, target=Target("bell\a", MODEL.target.classes)))
            ),
            "XML cannot",
        ),
    ],
)
def test_refusals(export, message):
    with pytest.raises(InputError, match=message):
        export()


def test_the_command_writes_each_format(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    MODEL.save("m.json")
    assert run(["export", "m.json", "--dialect", "mysql", "--table", "loans", "--keep", "id", "--keep", "name"]) == 0
    assert capsys.readouterr().out == to_sql(MODEL, "mysql", "loans", ["id", "name"]) + "\n"
    for source, output in [("m.json", "m.txt"), ("m.txt", "again.json"), ("m.txt", "m.py"), ("m.txt", "m.pmml")]:
        assert run(["export", source, "-o", output]) == 0
    assert load("again.json") == MODEL
    assert (tmp_path / "m.py").read_text("utf-8") == to_python(MODEL)
    assert (tmp_path / "m.pmml").read_text("utf-8") == to_pmml(MODEL)
    assert run(["export", "m.json", "--format", "sql", "-o", "m.json"]) == 2
    assert run(["export", "m.json", "-o", "m.py", "--table", "loans"]) == 2
    assert load("m.json") == MODEL


def test_exporting_loads_no_compiler(tmp_path):
    MODEL.save(tmp_path / "m.json")
    script = "import sys, antrules; antrules.export.to_sql(antrules.load(sys.argv[1])); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.json"], text=True).split()
    assert "antrules.export.code.sql" in modules and not {"numba", "sklearn"} & set(modules)
