import numpy as np
import pandas as pd
import pytest

from antrules.data.dataset import make_dataset
from antrules.data.identifiers import find_identifiers, without
from antrules.data.times import find_order

N_ROWS = 600
CHANCE = np.random.default_rng(0)
NOISE = CHANCE.random(N_ROWS)
SHUFFLED = CHANCE.permutation(N_ROWS)
RISING = 100_000 + CHANCE.integers(1, 40, N_ROWS).cumsum()
OWNERS = np.arange(N_ROWS) // 5
BY_OWNER = CHANCE.integers(0, 2, N_ROWS)[OWNERS]
SORTED = np.arange(N_ROWS) > 350
IN_RUNS = CHANCE.integers(0, 2, N_ROWS)[np.arange(N_ROWS) // 15]
DATES = pd.date_range("2020-01-01", periods=N_ROWS)


def dataset_of(name, values, labels):
    return make_dataset(pd.DataFrame({name: values, "noise": NOISE}), labels)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, RISING) for name in ("MRN", "loanid", "SK_ID_CURR", "Kunde", "Matter number")),
        ("Vorgang", RISING[::-1]),
        ("Vorgang", np.roll(RISING, 351)),
        ("invoice number", SHUFFLED * 37),
        ("Unnamed: 0", SHUFFLED),
        ("name", [f"n{at}" for at in SHUFFLED]),
    ],
)
def test_a_column_that_names_each_row_is_left_out(name, values):
    assert find_identifiers(dataset_of(name, values, SORTED)) == ([name], None)


@pytest.mark.parametrize(
    ("name", "values", "labels"),
    [
        ("patient_id", OWNERS[SHUFFLED], NOISE > 0.5),
        ("Subject", OWNERS % 12, NOISE > 0.5),
        ("device_id", OWNERS[SHUFFLED], NOISE > 0.5),
        ("Kunde", OWNERS + 1000, BY_OWNER),
        ("Kunde", [f"K{owner:04}" for owner in OWNERS[SHUFFLED]], BY_OWNER[SHUFFLED]),
    ],
)
def test_a_key_that_repeats_groups_the_rows(name, values, labels):
    dataset = dataset_of(name, values, labels)
    found = find_identifiers(dataset)
    assert found == ([name], name)
    assert without(dataset, found).groups.tolist() == pd.factorize(pd.Series(values))[0].tolist()
    assert find_identifiers(dataset, use=[name]) == ([], None)


def test_rows_without_a_key_are_not_one_group():
    dataset = dataset_of("patient_id", np.where(OWNERS < 2, np.nan, OWNERS), BY_OWNER)
    assert len(set(without(dataset, find_identifiers(dataset)).groups[:10])) == 10


@pytest.mark.parametrize(
    ("name", "values", "labels"),
    [
        ("Reynolds number", SHUFFLED * 7 + 200, SHUFFLED > 300),
        ("Reynolds number", np.arange(N_ROWS) * 7 + 200, SORTED),
        ("Grashof number", SHUFFLED**2 + 50, SHUFFLED > 300),
        ("Einkommen", np.sort(CHANCE.lognormal(16, 1, N_ROWS)).round(), SORTED),
        ("Alter", OWNERS, OWNERS > 60),
        ("Sorte", np.arange(N_ROWS) % 150, NOISE > 0.5),
        ("age", np.arange(N_ROWS), SORTED),
        ("year", OWNERS + 1900, BY_OWNER),
        ("zip", [f"{10_000 + 7 * owner}" for owner in OWNERS], BY_OWNER),
        ("region_id", OWNERS, BY_OWNER),
        ("store_id", SHUFFLED % 5, SHUFFLED % 5 > 2),
        ("patient", SHUFFLED % 2, SORTED),
        ("paid", SHUFFLED * 37, SORTED),
        ("num", SHUFFLED % 9, SORTED),
    ],
)
def test_a_genuine_predictor_is_kept(name, values, labels):
    assert find_identifiers(dataset_of(name, values, labels)) == ([], None)


@pytest.mark.parametrize(
    ("name", "values", "labels", "is_tested", "is_order"),
    [
        ("opened", DATES, NOISE > 0.5, True, True),
        ("opened", DATES, NOISE > 0.5, False, False),
        ("opened", DATES[::-1], IN_RUNS, False, True),
        ("opened", DATES[SHUFFLED], IN_RUNS[SHUFFLED], True, True),
        ("born", DATES[SHUFFLED], SORTED[SHUFFLED], True, False),
        ("week", OWNERS, IN_RUNS, True, True),
        ("Vorgang", RISING, IN_RUNS, True, True),
        ("age", OWNERS, SORTED, True, False),
    ],
)
def test_time_matters_where_neighbours_give_each_other_away(name, values, labels, is_tested, is_order):
    assert find_order(dataset_of(name, values, labels), [name] * is_tested) == (name if is_order else None)


@pytest.mark.parametrize(("effect", "key"), [("own level", "nr"), ("trend", None), ("none", None)])
def test_the_numbered_blocks_of_a_panel_are_a_key(effect, key):
    chance = np.random.default_rng(0)
    numbers = chance.integers(1, 20, 200).cumsum()
    risks = {"own level": chance.beta(0.5, 1, 200), "trend": np.linspace(0, 1, 200), "none": np.full(200, 0.3)}[effect]
    table = pd.DataFrame({"nr": numbers.repeat(8), "hours": chance.random(1600)})
    labels = chance.random(1600) < risks.repeat(8)
    assert find_identifiers(make_dataset(table, labels)).key == key
