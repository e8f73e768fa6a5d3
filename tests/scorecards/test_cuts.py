"""Cuts are round, whole where the column is, and mean the same in 32 bits as in 64."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from card_tables import noise

from antrules import make_learner
from antrules.data.cuts import round_number, roundest_cut, short_number
from antrules.data.schema import Column, Kind

both_shapes = pytest.mark.parametrize("name", ["antrules", "scorecard"])


def fitted(name, table, labels):
    quick = {"n_ants": 2, "iterations": 2} if name == "adr-miner" else {}
    return make_learner(name, random_state=0, **quick).fit(table, labels).model_


def first_line(model):
    return model.listing.entries[0].conditions


@pytest.mark.parametrize(
    ("low", "high", "near", "expected"),
    [(44_100, 45_900, 44_983.25, 45_000), (-0.3, 0.2, -0.1, 0), (0.61, 0.69, 0.62, 0.65), (7.77, 7.77, 7.77, 7.77)],
)
def test_the_roundest_number(low, high, near, expected):
    assert round_number(low, high, near) == expected


def test_a_cut_parts_the_values_on_its_two_sides():
    chance = np.random.default_rng(0)
    for _ in range(300):
        is_whole = bool(chance.integers(2))
        scale = 10.0 ** (chance.integers(15) if is_whole else chance.integers(-200, 200))
        low = chance.normal() * scale
        high = low + scale * 10 ** chance.uniform(-12, 1)
        if is_whole:
            low, high = float(np.floor(low)), float(np.ceil(high))
        assert low <= short_number(low, high) < high
        cut = roundest_cut(Column("x", Kind.NUMBER), low, high, chance.uniform(low, high), is_whole)
        assert low <= cut.upper.value < high if cut.upper.is_inclusive else low < cut.upper.value <= high
        assert low < cut.lower.value <= high if cut.lower.is_inclusive else low <= cut.lower.value < high
        assert not is_whole or cut.upper.value % 1 == cut.lower.value % 1 == 0


@both_shapes
def test_a_round_cut_where_the_rows_cannot_tell_the_difference(name):
    table = pd.DataFrame({"income": np.random.default_rng(0).uniform(30_000, 100_000, 200)})
    (test,) = fitted(name, table, table.income < 44_983.25).all_conditions()
    assert test.cut == 45_000


@both_shapes
def test_whole_numbers_get_whole_cuts(name):
    table = pd.DataFrame({"claims": np.random.default_rng(0).poisson(0.4, 200)})
    assert first_line(fitted(name, table, table.claims > 0)) in ("claims >= 1", "claims <= 0")


@both_shapes
def test_dates_are_cut_at_the_start_of_a_month(name):
    table = pd.DataFrame({"opened": pd.date_range("2020-01-05", periods=60, freq="17D")})
    (test,) = fitted(name, table, table.opened > "2021-03-01").all_conditions()
    assert test.value == datetime(2021, 3, 1)


@both_shapes
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_column_of_yes_and_no_is_never_negated(name, share):
    chance = np.random.default_rng(0)
    table = noise(chance, 400, 2).assign(smoker=np.where(chance.random(400) < share, "yes", "no"))
    model = fitted(name, table, (table.smoker == "yes") & (table.noise0 > 0.3))
    assert "smoker = " in str(model) and "!=" not in str(model)


@pytest.mark.parametrize("name", ["antrules", "scorecard", "c45", "adr-miner"])
@pytest.mark.parametrize("last_low", [4.2, 4.3, 4.4, 1.1])
def test_a_value_gets_the_same_answer_in_32_bits(name, last_low):
    every_tenth = pd.DataFrame({"v": np.arange(1, 71) / 10})
    for table in (every_tenth, every_tenth[(every_tenth.v <= last_low) | (every_tenth.v > last_low + 0.15)]):
        for stored in (table, table.astype(np.float32)):
            model = fitted(name, stored, table.v > last_low)
            assert len(set(model.predict(every_tenth))) == 2
            assert (model.predict(every_tenth.astype(np.float32)) == model.predict(every_tenth)).all()
