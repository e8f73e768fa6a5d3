"""Real processes, and a real Dask scheduler that listens on loopback only."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
import study_learners
from distributed import LocalCluster
from joblib.externals.loky import ProcessPoolExecutor, process_executor
from sklearn.tree import DecisionTreeClassifier
from study_learners import Threshold, logged_fits, noisy_table, without_times

from antrules import compare, tune
from antrules.kernels.threads import thread_count
from antrules.study.spaces import Range

needs_two_cores = pytest.mark.skipif(thread_count(2) < 2, reason="one core runs the fits in this process")


@pytest.fixture(autouse=True)
def importable_learners(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(study_learners.__file__).parent), prepend=os.pathsep)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_same(first, second):
    pd.testing.assert_frame_equal(without_times(first), without_times(second))


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path):
    tables, log = {"a": noisy_table(1), "b": noisy_table(2)}, tmp_path / "log"
    others = {"tree": DecisionTreeClassifier(max_features=1), "frail": Threshold(on_missing_row="raise")}
    search = {"space": {"cut": Range(-1.0, 1.0)}, "trials": 3, "folds": 2, "inner_folds": 2}
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, ThreadPoolExecutor(1) as thread:
        address, learners = cluster.scheduler_address, {"slow": Threshold(log=log, pause=0.1), **others}
        running = thread.submit(compare, tables, learners, seeds=4, scheduler=address, output=tmp_path)
        wait_until(lambda: running.done() or len(logged_fits(log)) > 4)
        victim = logged_fits(log)[-1][0]
        os.kill(victim, signal.SIGKILL)
        assert not running.done()
        remote, remote_tuning = running.result(), tune(tables, Threshold(), scheduler=address, **search)
    assert {pid for pid, _ in logged_fits(log)} - {victim, os.getpid()}
    assert_same(remote.results, compare(tables, {"slow": Threshold(), **others}, seeds=4, n_jobs=1).results)
    assert len((tmp_path / "fits.jsonl").read_text().splitlines()) == 120
    assert_same(remote_tuning.trials, tune(tables, Threshold(), n_jobs=1, **search).trials)


@needs_two_cores
def test_only_the_fit_that_kills_its_process_fails():
    crashing = compare(noisy_table(), {"it": Threshold(on_missing_row="die")}, folds=2, n_jobs=2).results
    sound = compare(noisy_table(), {"it": Threshold()}, folds=2, n_jobs=1).results
    has_crashed = crashing["error"].notna()
    assert crashing.loc[has_crashed, "error"].str.contains("process died").tolist() == [True]
    assert crashing["accuracy"][~has_crashed].tolist() == sound["accuracy"][~has_crashed].tolist()


@needs_two_cores
@pytest.mark.parametrize("n_submitted", [2, 4, 7])
def test_ctrl_c_just_as_a_fit_is_submitted_is_quiet(monkeypatch, n_submitted):
    submit, wait, futures, thread_errors = ProcessPoolExecutor.submit, process_executor.wait, [], []

    def wake_late(connections):  # as loky's thread does on a busy machine
        ready = wait(connections)
        time.sleep(0.05)
        return ready

    def submit_and_interrupt(pool, *arguments):
        time.sleep(0.01)  # loky's thread goes back to waiting
        futures.append(submit(pool, *arguments))
        if len(futures) == n_submitted:
            signal.raise_signal(signal.SIGINT)
        return futures[-1]

    monkeypatch.setattr(ProcessPoolExecutor, "submit", submit_and_interrupt)
    monkeypatch.setattr(process_executor, "wait", wake_late)
    monkeypatch.setattr(threading, "excepthook", thread_errors.append)
    with pytest.raises(KeyboardInterrupt):
        compare(noisy_table(), Threshold(), seeds=4, n_jobs=2)
    assert thread_errors == []
    assert [future.done() for future in futures] == [True] * n_submitted


@needs_two_cores
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_resumes_and_leaves_no_workers(tmp_path, how):
    from antrules.cli.main import run

    noisy_table().to_csv(tmp_path / "t.csv", index=False)
    journal, log = tmp_path / "out" / "fits.jsonl", tmp_path / "log"
    command = ["compare", str(tmp_path / "t.csv"), "--use", "row", "--seeds", "4", "-o", str(journal.parent)]
    command += ["--algorithm", f"study_learners.Threshold:pause=0.1,log={log}"]
    arguments = [sys.executable, "-m", "antrules", *command, "--jobs", "2"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: process.poll() is not None or (journal.exists() and journal.read_text().count("\n") > 2))
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        errors = process.communicate(timeout=60)[1]  # ends only when the workers have closed it too
    if how == signal.SIGINT:
        assert process.returncode == 130
        assert "Traceback" not in errors, errors
    before, n_stored = logged_fits(log), journal.read_text().count("\n")
    living = {other.pid for other in psutil.process_iter(["status"]) if other.info["status"] != psutil.STATUS_ZOMBIE}
    assert not {pid for pid, _ in before} & living
    assert run([*command, "--jobs", "1"]) == 0
    assert 0 < len(logged_fits(log)) - len(before) == 20 - n_stored
    expected = compare(tmp_path / "t.csv", Threshold(), seeds=4, n_jobs=1).results["accuracy"]
    assert pd.read_csv(journal.with_name("results.csv"))["accuracy"].tolist() == pytest.approx(expected.tolist())


WITH_A_FIXED_PARENT_ID = """
import os, sys
from antrules.cli.main import run

os.getppid = lambda parent=os.getpid(): parent  # as on Windows, where it outlasts the parent
run(sys.argv[1:])
"""


@needs_two_cores
def test_orphans_leave_even_where_the_parent_id_never_changes(tmp_path):
    noisy_table().to_csv(tmp_path / "t.csv", index=False)
    log = tmp_path / "log"
    command = ["compare", str(tmp_path / "t.csv"), "--use", "row", "--seeds", "4", "--jobs", "2"]
    command += ["--algorithm", f"study_learners.Threshold:pause=0.3,log={log}"]
    arguments = [sys.executable, "-c", WITH_A_FIXED_PARENT_ID, *command]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        wait_until(log.exists)
        process.kill()
        process.communicate(timeout=60)  # ends only when the workers have closed it too
    assert process.returncode == -signal.SIGKILL
