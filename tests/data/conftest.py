import pytest

from antrules.io.formats import delimited


@pytest.fixture(params=["row by row", "parser", "in place"])
def route(request, monkeypatch):
    """Send small files down each of the routes that are chosen by size."""
    if request.param != "row by row":
        monkeypatch.setattr(delimited, "FAST_FROM", 0)
    if request.param == "in place":
        monkeypatch.setattr(delimited, "IN_PLACE_FROM", 1)


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
