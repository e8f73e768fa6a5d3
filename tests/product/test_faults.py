"""Every command, when its input is damaged or its output cannot be written."""

import errno
import os
import signal
import subprocess
import sys
import time
from copy import copy
from pathlib import Path

import pytest

from antrules.cli.main import COMMANDS, run
from antrules.model.storage.saving import VERSION

# For each command: its inputs, its other arguments, and its output.
RUNS = {
    "fit": (["loans.csv"], ["--algorithm", "c45", "--folds", "0"], "out.json"),
    "predict": (["model.json", "new.csv"], [], "out.csv"),
    "evaluate": (["model.json", "later.csv"], [], None),
    "show": (["model.json"], [], None),
    "recount": (["model.json", "later.csv"], [], "out.json"),
    "export": (["model.json"], [], "out.sql"),
    "decide": (["model.json", "later.csv"], ["--min-recall", "0.5"], "out.json"),
    "monitor": (["model.json", "later.csv"], [], "out.html"),
    "diff": (["model.json", "model.json", "later.csv"], [], "out.html"),
    "imitate": (["loans.csv"], ["--algorithm", "c45"], "out.json"),
    "compare": (["loans.csv"], ["--algorithm", "c45", "--folds", "2", "--jobs", "1"], None),
    "tune": (["loans.csv"], ["--algorithm", "c45", "--folds", "2", "--trials", "2", "--jobs", "1"], None),
    "process": (["next_month.xes"], [], "out.pnml"),
    "contours": (["photo.png"], [], "out.png"),
    "sequences": (["visits.txt"], ["--min-support", "2"], "out.csv"),
    "intervals": (["home.csv"], ["--min-support", "2"], "out.csv"),
    "aspects": (["posts.txt"], [], "out.csv"),
}
INPUTS = [(command, name) for command, (inputs, _, _) in RUNS.items() for name in dict.fromkeys(inputs)]
WRITERS = [command for command, (_, _, output) in RUNS.items() if output]
# These have no header and no end mark, so a shorter file is as good as any other.
PLAIN_LISTS = ("posts.txt", "visits.txt")
EARLIER = b"an earlier result"


def attempt(command, capsys, output=None):
    """The exit status and the last notice. A failure must leave the folder as it was."""
    inputs, options, usual = RUNS[command]
    if usual:
        Path(usual).write_bytes(EARLIER)
    before = sorted(Path().rglob("*"))
    status = run([command, *inputs, *options, *(["-o", output or usual] if usual else [])])
    message = (capsys.readouterr().err.splitlines() or [""])[-1]
    if status:
        assert message.startswith("antrules: ") and sorted(Path().rglob("*")) == before
        assert not usual or Path(usual).read_bytes() == EARLIER
    return status, message


def test_every_command_that_reads_a_file_is_tried():
    assert set(COMMANDS) - set(RUNS) == {"demo", "algorithms", "precompile"}


@pytest.mark.parametrize("command", RUNS)
def test_the_sound_run(samples, capsys, command):
    assert attempt(command, capsys)[0] == 0


@pytest.mark.parametrize(("command", "name"), INPUTS)
@pytest.mark.parametrize("damage", ["absent", "folder", "empty", "binary"])
def test_an_unusable_input_is_named(samples, capsys, command, name, damage):
    Path(name).unlink()
    if damage == "folder":
        Path(name).mkdir()
    elif damage != "absent":
        Path(name).write_bytes(bytes(range(256)) * (damage == "binary"))
    status, message = attempt(command, capsys)
    assert status == 2 and name in message


@pytest.mark.parametrize(("command", "name"), INPUTS)
def test_a_truncated_input_is_named_or_is_a_shorter_file(samples, capsys, command, name):
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: whole.index(b"\n", len(whole) // 2) - 9 if name != "photo.png" else 999])
    status, message = attempt(command, capsys)
    assert (status == 2 and name in message) or (status == 0 and name in PLAIN_LISTS)


@pytest.mark.parametrize("command", [command for command, name in INPUTS if name == "model.json"])
def test_a_newer_model_is_refused(samples, capsys, command):
    Path("model.json").write_text(Path("model.json").read_text().replace(f'"version": {VERSION},', '"version": 99,'))
    status, message = attempt(command, capsys)
    assert status == 2 and "upgrade" in message


@pytest.mark.parametrize("command", WRITERS)
def test_an_impossible_output_is_refused(samples, capsys, command):
    inputs, _, output = RUNS[command]
    assert attempt(command, capsys, f"nowhere/{output}")[0] == 2
    whole = Path(inputs[-1]).read_bytes()
    assert attempt(command, capsys, inputs[-1])[0] == 2 and Path(inputs[-1]).read_bytes() == whole


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("fault", "expected"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt(), 130), (MemoryError(), 2)],
)
def test_a_fault_while_writing_keeps_the_earlier_output(samples, capsys, monkeypatch, command, fault, expected):
    def fail(_):
        raise copy(fault)

    monkeypatch.setattr(os, "fsync", fail)
    status, message = attempt(command, capsys)
    assert status == expected and (not isinstance(fault, OSError) or f"{RUNS[command][2]}: No space" in message)


def test_ctrl_c_that_a_library_reports_as_its_own_error_is_still_ctrl_c(samples, capsys, monkeypatch):
    def fail(_):
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt as interrupt:
            raise ImportError("initialization failed") from interrupt

    monkeypatch.setattr(os, "fsync", fail)
    assert attempt("predict", capsys)[0] == 130


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "antrules", *arguments], stderr=subprocess.PIPE, **options)


def test_a_closed_pipe_is_silent(samples):
    with start("predict", "model.json", "new.csv", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gives_one_line(samples):
    with Path("/dev/full").open("w") as full, start("show", "model.json", stdout=full) as process:
        assert (process.stderr.read().count(b"\n"), process.wait()) == (1, 2)


def test_results_are_utf_8_in_any_locale(samples):
    Path("model.json").write_text(Path("model.json").read_text().replace("good", "好"), encoding="utf-8")
    with start("show", "model.json", stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"}) as process:
        assert "好" in process.communicate()[0].decode()


def test_ctrl_c_stops_the_first_compilation(samples):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(samples / "cache")}
    cold.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)  # it would override the empty folder
    with start("fit", "loans.csv", "-o", "model.json", env=cold) as process:
        earlier = Path("model.json").read_bytes()
        assert any(b"Compiling" in line for line in process.stderr)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"antrules: interrupted\n", 130)
    assert Path("model.json").read_bytes() == earlier
