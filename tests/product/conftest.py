import shutil

import pytest
from sample_files import write_samples


@pytest.fixture(scope="package")
def _written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.fixture
def samples(_written, tmp_path, monkeypatch):
    """The working folder, which holds a sample of every kind of input."""
    shutil.copytree(_written, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
