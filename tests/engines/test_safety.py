"""Passwords stay secret, reading writes nothing, names stay names, and a failure leaves nothing behind."""

import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest
from stored_tables import DATABASES, SERVERS, execute

from antrules import InputError, open_table, read_table
from antrules.io import progress
from antrules.io.engines import databases
from antrules.io.engines.saving import new_table
from antrules.io.urls import as_path, split_url

PASSWORD = "sw0rd@f1sh/p4ss:w0rd#x? y"
PIECES = ("sw0rd", "f1sh", "p4ss")


def has_secret(*texts):
    return any(piece in text for text in texts for piece in PIECES)


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        (f"postgresql://ann:{PASSWORD}@db:5432/loans?sslmode=require", "postgresql://ann@db:5432/loans", PASSWORD),
        ("postgresql://db:5432/loans?user=ann@corp&password=p4ss", "postgresql://db:5432/loans", None),
        ("mysql://ann@corp:p4ss?a=b@db/loans", "mysql://ann@corp@db/loans", "p4ss?a=b"),
        ("mysql://ann:12/p4ss@db/loans", "mysql://ann@db/loans", "12/p4ss"),
        ("jdbc:sqlserver://db;user=ann;password=p4ss", "jdbc:sqlserver://db", None),
        ("sqlite:////data/a@b.db", "sqlite:////data/a@b.db", None),
    ],
)
def test_a_url_shows_no_password(url, shown, password):
    path = as_path(url)
    assert (str(path), split_url(url).password) == (shown, password)
    assert not has_secret(repr(path), path.name, str(path.resolve()))


def test_a_password_reaches_no_output(antrules, store, table):
    url = store("postgresql", table.head(400)).replace("antrules@", f"antrules:{PASSWORD}@") + "&password=sw0rd"
    printed = [
        antrules("fit", url, "--sample", "200", "-o", "learnt.json", "--report", "report.html"),
        antrules("evaluate", "learnt.json", url),
        antrules("monitor", "learnt.json", url, "-o", "monitor.html"),
        antrules("compare", url, "--algorithm", "c45", "--folds", "2", "--jobs", "1", "-o", "results"),
        antrules("fit", url, "--target", "absent", status=2),
        antrules("fit", url, "--table", "absent", status=2),
        antrules("fit", url, url, status=2),
        antrules("show", url, status=2),
        antrules("process", url, status=2),
        antrules("predict", "learnt.json", url, "--query", "SELECT 1 AS x", status=2),
    ]
    assert not has_secret(*(text for each in printed for text in (each.out, each.err)))
    assert not has_secret(*(file.read_text(errors="replace") for file in Path().rglob("*") if file.is_file()))


@pytest.mark.parametrize("kind", SERVERS)
def test_a_refused_connection_is_one_line_without_the_password(antrules, store, table, kind):
    url = store(kind, table.head(1)).replace("@", f"_absent:{PASSWORD}@")
    message = antrules("fit", url, status=2).err
    assert message.count("\n") == 1 and "_absent" in message and not has_secret(message)
    with pytest.raises(InputError) as caught:
        read_table(url)
    assert not has_secret(*traceback.format_exception(caught.value))


@pytest.mark.parametrize("kind", DATABASES)
def test_reading_cannot_write(store, table, kind):
    database = store(kind, table.head(5))
    queries = ["DELETE FROM loans", "SELECT * FROM loans; DELETE FROM loans", "DELETE FROM loans RETURNING *"]
    if kind == "postgresql":
        execute(database, "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM loans; SELECT 1' LANGUAGE sql")
        queries.append("SELECT wipe()")
    before = None if kind in SERVERS else Path(database).read_bytes()
    for query in queries:
        with pytest.raises(InputError):
            read_table(database, query=query)
    assert len(read_table(database)) == 5
    assert kind in SERVERS or Path(database).read_bytes() == before


def test_an_absent_database_file_is_not_made(antrules):
    for location in ("absent.db", "sqlite:///absent.db", "duckdb:///absent.db"):
        assert "absent.db" in antrules("fit", location, "--table", "t", status=2).err
    assert [file.name for file in Path().iterdir()] == ["model.json"]


@pytest.mark.parametrize("kind", DATABASES)
def test_names_stay_names(antrules, store, table, kind):
    database = store(kind, table.head(20))
    name = 'x"`; DROP TABLE loans; -- %s :a'
    assert "unknown table" in antrules("fit", database, "--table", name, status=2).err
    antrules("predict", "model.json", database, "--into", name)
    assert len(read_table(database, table=name)) == len(read_table(database, table="loans")) == 20


def test_the_source_is_never_the_output(antrules, store, table):
    database = store("sqlite", table.head(20))
    for extras in ([], ["--reasons", "1"], ["-o", f"sqlite:///{database}"]):
        command = ["predict", "model.json", database, "--into", "LOANS", "--replace", *extras]
        assert "being scored" in antrules(*command, status=2).err
    assert "in use" in antrules("predict", "model.json", f"sqlite:///{database}", "-o", database, status=2).err
    folder = store("parquet", table.head(20))
    assert "part of the table" in antrules("predict", "model.json", folder, "-o", f"{folder}/s.parquet", status=2).err
    assert "in use" in antrules("predict", "model.json", "*/*.parquet", "-o", f"{folder}/part-1.parquet", status=2).err


@pytest.mark.parametrize("kind", [*DATABASES, "parquet"])
def test_a_failure_leaves_the_earlier_scores(antrules, store, table, kind):
    rows = table.head(20)
    source = store(kind, rows.assign(age=[*map(str, rows["age"][:-1]), "old"]))
    rows.to_parquet("good.parquet")
    destination = ["-o", "scores.parquet"] if kind == "parquet" else ["-o", source, "--into", "scores", "--replace"]
    antrules("predict", "model.json", "good.parquet", *destination)
    chosen = ["--table", "loans"] * (kind != "parquet")
    assert antrules("predict", "model.json", source, *chosen, *destination, status=2).err.count("\n") == 1
    assert len(read_table("scores.parquet") if kind == "parquet" else read_table(source, table="scores")) == 20


@pytest.mark.parametrize("kind", ["postgresql", "parquet"])
def test_a_column_that_has_gone_blank_is_refused(antrules, store, table, kind):
    source = store(kind, table.head(20).assign(age=float("nan"), home="boat"))
    command = ["predict", "model.json", source, *(["-o", "s.parquet"] if kind == "parquet" else ["--into", "s"])]
    assert "'age' is blank in all 20 rows" in antrules(*command, status=2).err
    assert "20 row(s) have a value of 'home'" in antrules(*command, "--allow-blank", "age").err


def test_a_lost_connection_gives_one_line_and_no_output(antrules, store, table, monkeypatch):
    monkeypatch.setattr(databases, "_FETCHED_ROWS", 10)
    url = store("postgresql", table.head(100))
    query = "SELECT * FROM loans WHERE CASE WHEN row_id = 90 THEN pg_terminate_backend(pg_backend_pid()) ELSE true END"
    for output in ([], ["-o", "scores.csv"], ["--into", "scores"]):
        printed = antrules("predict", "model.json", url, "--query", query, *output, status=2)
        assert printed.out == "" and printed.err.count("\n") == 1 and "connection was lost" in printed.err
    assert not Path("scores.csv").exists() and len(read_table(url)) == 100


def test_ctrl_c_stops_a_query(store, table):
    database = store("duckdb", table.head(1))
    slow = "SELECT range AS x FROM range(3000000000) WHERE hash(range) % 3 = 0"
    with open_table(database, query=slow) as source, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        read_table(source)


@pytest.mark.parametrize("kind", DATABASES)
def test_a_table_that_was_half_written_is_gone(store, table, kind):
    database = store(kind, table.head(5))
    with pytest.raises(ZeroDivisionError), new_table(as_path(database), "scores") as scores:
        scores.write(table[["row_id"]].head(3))
        raise ZeroDivisionError
    assert len(read_table(database)) == 5  # it is still the only table


def test_long_work_shows_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = ""
    with progress.showing_progress("Counting"):
        while "Counting: " not in shown:
            time.sleep(0.01)
            shown += capsys.readouterr().err
    assert capsys.readouterr().err.endswith("\r\x1b[K")


def test_a_file_needs_no_extra_and_a_database_names_it(antrules, store, table):
    table.head(200).to_csv("small.csv", index=False)
    program = (
        "import sys; from antrules.cli.main import run;"
        "sys.modules.update(dict.fromkeys(['duckdb', 'sqlalchemy', 'antrules.pushdown']));"
        "assert run(['fit', 'small.csv', '--folds', '0']) == 0;"
        "assert run(['fit', sys.argv[1]]) == run(['fit', sys.argv[2]]) == 2"
    )
    places = [store(kind, table.head(9)) for kind in ("sqlite", "parquet")]
    done = subprocess.run([sys.executable, "-c", program, *places], capture_output=True, text=True, check=True)
    assert done.stderr.count('pip install ".[databases]"') == 2
