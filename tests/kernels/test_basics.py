"""The compiled basics, against NumPy."""

import os
import subprocess
import sys
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from antrules.kernels import bitsets, entropy, streams, vectors
from antrules.kernels.compiler import kernel


@kernel
def set_operations(first, second, start, stop, rows, narrowed):
    bitsets.subtract_between(narrowed, second, start, stop)
    return (
        bitsets.count(first),
        bitsets.count_common(first, second),
        bitsets.count_common_between(first, second, start, stop),
        bitsets.first_row(first),
        bitsets.has_row_from(first, start),
        bitsets.list_rows(first, rows),
    )


@kernel
def draws(stream, weights, out):
    for task in range(out.shape[1]):
        streams.seed_stream(stream, 7, task)
        out[0, task], out[1, task] = streams.uniform(stream), streams.normal(stream)
        out[2, task] = streams.spin(stream, weights, vectors.total(weights))


@pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 128, 700])
@pytest.mark.parametrize("density", [0.0, 0.02, 0.5, 1.0])
def test_bitsets(n_rows, density):
    chance = np.random.default_rng(n_rows)
    for _ in range(20):
        first, second = chance.random(n_rows) < density, chance.random(n_rows) < 0.6
        start, stop = np.sort(chance.choice(n_rows + 1, 2, replace=False))
        rows, narrowed, members = np.zeros(n_rows, np.uint32), bitsets.pack(first), np.flatnonzero(first)
        found = set_operations(bitsets.pack(first), bitsets.pack(second), start, stop, rows, narrowed)
        common = first & second
        assert found == (
            len(members),
            common.sum(),
            common[start:stop].sum(),
            min(members, default=-1),
            first[start:].any(),
            len(members),
        )
        assert (rows[: len(members)] == members).all()
        first[start:stop] &= ~second[start:stop]
        assert (bitsets.unpack(narrowed, n_rows) == first).all()


@np.errstate(over="ignore")
def test_sets_that_differ_in_two_rows_have_different_fingerprints():
    flags = np.eye(130, dtype=bool)
    sets = bitsets.pack(np.unique((flags[:, None] | flags[None]).reshape(-1, 130), axis=0))
    assert len({bitsets.fingerprint(bits) for bits in sets}) == len(sets)


def test_streams_follow_their_distributions():
    weights, out = np.array([0, 1, 0, 0, 2, 3, 0, 0, 0, 4, 0.0]), np.empty((3, 20_000))
    draws(streams.new_stream(), weights, out)
    assert stats.kstest(out[0], "uniform").pvalue > 0.01
    assert stats.kstest(out[1], "norm").pvalue > 0.01
    counts = np.bincount(out[2].astype(int), minlength=len(weights))
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], 2000 * weights[weights > 0]).pvalue > 0.01


def test_entropy_within_and_beyond_its_table():
    counts = np.array([0, 3, 9, 400])
    assert entropy.information(entropy.xlogx_table(10), counts) == pytest.approx(412 * stats.entropy(counts, base=2))


def test_an_edited_callee_in_another_file_is_compiled_again(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from antrules.kernels.compiler import kernel, on_first_compilation\n"
        "from callee import answer\n"
        "@kernel\ndef ask():\n    return answer()\n"
    )
    script = "from caller import *\nwith on_first_compilation(lambda: print('compiling')): print(ask())"

    def run(answer):
        (tmp_path / "callee.py").write_text(
            f"from antrules.kernels.compiler import routine\n@routine\ndef answer():\n    return {answer}\n"
        )
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.split()

    assert [run(1), run(1), run(2)] == [["compiling", "1"], ["1"], ["compiling", "2"]]


def test_first_above_agrees_with_numpy_on_every_range():
    rising = np.array([-np.inf, 0, 1, 1, 1, *range(2, 18), np.inf])
    for low, high in combinations_with_replacement(range(len(rising) + 1), 2):
        for threshold in (*rising, 0.5):
            expected = low + np.searchsorted(rising[low:high], threshold, "right")
            assert vectors.first_above(rising, threshold, low, high) == expected
