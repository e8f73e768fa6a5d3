"""Our parsers on mangled files: each gives a one-line InputError, or something that works.

Set ANTRULES_FUZZ to a larger number of files for a longer hunt.
"""

import os
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from antrules import InputError, load, read_table
from antrules.export import to_sql
from antrules.model.storage.loading import from_json
from antrules.model.storage.saving import to_json
from antrules.patterns import mine_sequences, read_log, read_spmf

N_FILES = int(os.environ.get("ANTRULES_FUZZ", 60))
SAVED = Path(__file__).with_name("saved_models") / "format-1"
NEWER = SAVED.with_name("format-2")
MODELS = [*sorted(SAVED.glob("*.json")), *sorted(NEWER.glob("*scorecard.json")), NEWER / "rule-list.json"]
JUNK = [
    *(b"", b"\n", b"\r", b" ", b",", b"'", b'"', b"\\", b"{", b"}", b"[", b"]", b"<", b">", b"(", b"?", b"%", b"@"),
    *(b"\0", b"\xff", "²٣".encode(), b"-1", b"-2", b"0", b"1e999", b"1e308", b"nan", b"9" * 30, b"9" * 5000),
    *(b"null", b"true", b"[]", b"{}", b'""', b"0000-00-00", b"9999-12-31", b" AND ", b"@data"),
]
ARFF = b"""% A comment
@relation 'a b'
@attribute size numeric
@attribute 'the colour' {red, 'dark green', "it\\'s"}
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute note string
@attribute path hierarchical a, a/b, c
@data
1.5, red, "2020-01-02 10:30", 'x, y', a/b@c
?, 'dark green', ?, plain, a
{0 3, 1 red, 2 "2021-03-04 00:00", 3 z, 4 c}
"""
SPMF = b"@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n# note\n<0> 1 2 -1 <3> 3 -1 -2\n<1> 2 -1 <5> 1 3 -1 <9> 10 -1 -2\n"
CSV = b'Title\n\nid;when;amount;"say ""it"""\n007;31.01.2020;1.234,5;"a;\nb"\n008;01.02.2020;12;NA\n009;;-3;Yes\n'


def mangled(sound):
    """Copies with a few pieces replaced, added, moved or cut off."""
    chance, pieces = np.random.default_rng(0), re.findall(rb"[\w.]+|\s+|.", sound, re.DOTALL)
    for _ in range(N_FILES):
        copy = pieces.copy()
        for _ in range(chance.integers(1, 4)):
            at, way = chance.integers(len(copy)), chance.random()
            new = JUNK[chance.integers(len(JUNK))] if way < 0.6 else pieces[chance.integers(len(pieces))]
            copy[at : len(copy) if way > 0.95 else at + chance.integers(2)] = [new]
        yield b"".join(copy)


def refusals(path, sound, use):
    n_refused = 0
    for content in mangled(sound):
        path.write_bytes(content)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                use(path)
        except InputError as error:
            assert "\n" not in str(error), content
            n_refused += 1
        except Exception as error:
            error.add_note(f"The file was {content[:3000]!r}")
            raise
    return n_refused


def use_model(path):
    model = load(path)
    assert str(from_json(to_json(model))) == str(model) and len(model.to_frame()) > 0
    assert len(model.explain(read_table(SAVED / "rows.csv", schema=model.schema))) == 12
    assert "sql" not in model.exports or "SELECT" in to_sql(model)


def use_table(path):
    assert read_table(path).columns.is_unique


def use_sequences(path):
    data = read_spmf(path)
    assert (mine_sequences(data, 1, max_length=2)["support"] <= len(data)).all()


@pytest.mark.parametrize("saved", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_model_files_and_rule_text(saved, tmp_path):
    assert refusals(tmp_path / "m.json", saved.read_bytes(), use_model) > 0
    model = load(saved)
    assert refusals(tmp_path / "m.txt", model.to_text().encode(), use_model) > 0


@pytest.mark.parametrize(
    ("name", "sound", "use"),
    [("t.arff", ARFF, use_table), ("t.csv", CSV, use_table), ("s.txt", SPMF, use_sequences)],
    ids=["arff", "csv", "spmf"],
)
@pytest.mark.filterwarnings("ignore::antrules.DataWarning")
def test_data_files(name, sound, use, tmp_path):
    (tmp_path / name).write_bytes(sound)
    use(tmp_path / name)
    assert 0 < refusals(tmp_path / name, sound, use) < N_FILES


def test_event_logs(samples):
    assert refusals(samples / "log.xes", (samples / "next_month.xes").read_bytes(), read_log) > 0
