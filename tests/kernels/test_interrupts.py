"""Ctrl-C while compiling."""

import signal
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding
import pytest
from numba import config

from antrules.kernels.compiler import kernel, routine
from antrules.kernels.interrupts import ctrl_c_delayed, deliver_ctrl_c


def test_ctrl_c_waits_for_llvm_but_not_for_the_whole_kernel(monkeypatch, tmp_path):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    doubled, tripled = routine(lambda number: 2 * number), routine(lambda number: 3 * number)
    sextupled = kernel(lambda number: tripled(doubled(number)))
    parse, survived = llvmlite.binding.parse_assembly, []

    def interrupt_and_parse(*arguments):
        monkeypatch.setattr(llvmlite.binding, "parse_assembly", parse)
        signal.raise_signal(signal.SIGINT)
        survived.append(True)
        return parse(*arguments)

    kernel(lambda: 0)()  # Numba sets itself up
    monkeypatch.setattr(llvmlite.binding, "parse_assembly", interrupt_and_parse)
    with pytest.raises(KeyboardInterrupt):
        sextupled(7)
    assert (survived, sextupled.signatures) == ([True], [])
    assert sextupled(7) == 42
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_delayed_ctrl_c_reaches_the_main_thread_when_the_outermost_block_ends():
    steps = []
    with pytest.raises(KeyboardInterrupt), ctrl_c_delayed(), ThreadPoolExecutor(1) as thread:
        with ctrl_c_delayed():
            signal.raise_signal(signal.SIGINT)
        steps.append(thread.submit(ctrl_c_delayed()(deliver_ctrl_c)).exception())
    assert steps == [None]
