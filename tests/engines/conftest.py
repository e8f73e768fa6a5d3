from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from stored_tables import PLACES, applicants, stored

from antrules import AntRulesClassifier
from antrules.cli import scoring
from antrules.cli.main import run


@pytest.fixture(scope="session")
def table():
    return applicants(3000)


@pytest.fixture(scope="session")
def model(table):
    inputs = table.drop(columns=["row_id", "outcome"])
    return AntRulesClassifier(random_state=0).fit(inputs, table["outcome"]).model_


@pytest.fixture(scope="session", params=PLACES)
def place(request, table, tmp_path_factory):
    """The table in each engine. Tests only read it."""
    with stored(request.param, table, tmp_path_factory.mktemp("store")) as location:
        yield location


@pytest.fixture
def store(tmp_path):
    """Puts a table in an engine, for this test alone."""
    with ExitStack() as stack:
        yield lambda kind, table: stack.enter_context(stored(kind, table, tmp_path))


@pytest.fixture
def antrules(tmp_path, monkeypatch, capsys, model):
    """Runs a command in a folder that holds model.json. Even a small table is counted in its engine."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "FEWEST_IN_PLACE", 0)
    model.save("model.json")

    def command(*arguments, status=0):
        returned = run(arguments)
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return command
