"""Arrays and frames as users have them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from antrules import InputError, read_table
from antrules.data.checks import find_giveaways
from antrules.data.cuts import short_date, short_number
from antrules.data.dataset import make_dataset
from antrules.data.encoding import encode_table, to_microseconds
from antrules.study.fingerprints import values_fingerprint

LABELS = ["a", "b", "a"]
DAY = 86_400e6
TEXT = ("category", ("bus", "car"), [1, -1, 0])
NUMBERS = ("number", (), [2, np.nan, 1])
TRUTHS = ("boolean", ("false", "true"), [1, -1, 0])
DATES = ("date", (), [DAY, np.nan, 0])
ORDERED = ("ordered", ("low", "mid", "high"), [2, -1, 0])
COLUMNS = {
    **{
        f"pandas {dtype}": (pd.Series(["car", None, "bus"], dtype=dtype), TEXT)
        for dtype in ("object", "string", "category")
    },
    **{
        f"polars {dtype}": (pl.Series(["car", None, "bus"], dtype=dtype), TEXT) for dtype in (pl.String, pl.Categorical)
    },
    **{
        f"pandas {dtype}": (pd.Series([2, None, 1], dtype=dtype), NUMBERS)
        for dtype in ("Int8", "float32", "int64[pyarrow]")
    },
    "pandas decimals": (pd.Series([Decimal(2), None, Decimal(1)]), NUMBERS),
    "polars integers": (pl.Series([2, None, 1]), NUMBERS),
    "polars decimals": (pl.Series([Decimal(2), None, Decimal(1)]), NUMBERS),
    "pandas boolean": (pd.Series([True, None, False], dtype="boolean"), TRUTHS),
    "pandas truth objects": (pd.Series([True, None, False]), TRUTHS),
    "polars boolean": (pl.Series([True, None, False]), TRUTHS),
    "pandas date objects": (pd.Series([date(1970, 1, 2), None, date(1970, 1, 1)]), DATES),
    "pandas arrow dates": (pd.Series([date(1970, 1, 2), None, date(1970, 1, 1)], dtype="date32[pyarrow]"), DATES),
    "pandas zoned": (pd.Series(pd.to_datetime(["1970-01-02T01:00+01:00", None, "1970-01-01T01:00+01:00"])), DATES),
    "polars dates": (pl.Series([date(1970, 1, 2), None, date(1970, 1, 1)]), DATES),
    "polars zoned": (pl.Series([datetime(1970, 1, 2, tzinfo=UTC), None, datetime(1970, 1, 1, tzinfo=UTC)]), DATES),
    "pandas ordered": (pd.Series(pd.Categorical(["high", None, "low"], ORDERED[1], ordered=True)), ORDERED),
    "polars enum": (pl.Series(["high", None, "low"], dtype=pl.Enum(ORDERED[1])), ORDERED),
}


def encoded(training, table):
    schema = make_dataset(training, LABELS).schema
    return {name: values.tolist() for name, values in encode_table(schema, table, schema.positions).items()}


@pytest.mark.parametrize("case", COLUMNS)
def test_every_column_type(case):
    series, (kind, categories, values) = COLUMNS[case]
    table = series.to_frame("debt (%)")
    dataset = make_dataset(table, LABELS)
    assert (dataset.schema["debt (%)"].kind, dataset.schema["debt (%)"].categories) == (kind, categories)
    np.testing.assert_array_equal(dataset.values["debt (%)"], values)
    for other, expected in COLUMNS.values():
        if expected[0] == kind:
            np.testing.assert_array_equal(encoded(table, other.to_frame("debt (%)"))["debt (%)"], values)


def test_arrays_and_lists_match_by_position():
    rows = [[1, "car"], [2.5, "bus"], [3, None]]
    assert encoded(rows, np.array([[7, "bus"]], dtype=object)) == {"x0": [7], "x1": [0]}
    with pytest.raises(InputError, match="1 columns, but the model expects 2"):
        encoded(rows, [[7]])


def test_frames_match_by_name():
    training = pd.DataFrame({"age": [1, 2, 3], "by": ["car", "bus", "car"]})
    assert encoded(training, pl.DataFrame({"by": ["tram"], "more": [0], "age": [9]})) == {"age": [9], "by": [2]}
    with pytest.raises(InputError, match="no column 'age'"):
        encoded(training, training[["by"]])
    with pytest.raises(InputError, match="'age', row 2: 'old' is not a number"):
        encoded(training, training.assign(age=["1", "old", None]))


def test_numbers_given_as_text_are_exact():
    training, text = pd.DataFrame({"x": [1.0, 2, 3]}), "0.30000000000000004"
    assert encoded(training, pl.DataFrame({"x": [text]})) == {"x": [float(text)]}


def test_a_spelling_that_a_later_file_prefers_does_not_hide_the_known_one(save):
    training = read_table(save("x\nyes\nno\nyes\n"))
    assert encoded(training, read_table(save("x\nYES\nYES\nyes\n"))) == {"x": [1, 1, 1]}


@pytest.mark.parametrize(
    "labels",
    [["low", "high", "low"], [5, -1, 5], [True, False, True], pl.Series(["b", "a", "b"]), pd.Series([2, "x", 2])],
)
def test_any_labels_come_back(labels):
    dataset = make_dataset([[1], [2], [3]], labels)
    assert list(map(repr, dataset.target.labels[dataset.labels].tolist())) == list(map(repr, labels))


@pytest.mark.parametrize(
    ("labels", "weights", "message"),
    [
        (["a", None, "b"], None, "no label.*row 2"),
        (["a", "a", "a"], None, "only one class"),
        ([0.5, 1, 2], None, "continuous"),
        (["a", "b"], None, "2 labels"),
        (LABELS, [1, -1, 1], "row 2"),
        (LABELS, [1, 1], "shape"),
        (LABELS, [0, 0, 0], "zero"),
    ],
)
def test_bad_labels_and_weights(labels, weights, message):
    with pytest.raises(InputError, match=message):
        make_dataset([[1], [2], [3]], labels, weights)


def test_rows_that_weigh_nothing_leave_no_trace():
    dataset = make_dataset(pd.DataFrame({"by": ["car", "bus", "tram"]}), ["a", "b", "c"], [2, 0.5, 0])
    assert dataset.schema["by"].categories == ("bus", "car") and dataset.target.classes == ("a", "b")
    assert dataset.class_totals().tolist() == [2, 0.5]


def test_cuts_are_short_and_between_their_neighbours_at_any_scale():
    assert [short_number(*gap) for gap in [(47, 48), (40, 58), (1e-9, 3e-9), (-3, 2)]] == [47.5, 50, 2e-9, 0]
    random = np.random.default_rng(0)
    for low in (random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500)).tolist():
        high = low + abs(low) * 10 ** random.uniform(-12, 1)
        assert 0.249 <= (short_number(low, high) - low) / (high - low) <= 0.751
        assert short_number(low, float(np.nextafter(low, np.inf))) == low
    gap = to_microseconds(datetime(2020, 1, 1, 9)), to_microseconds(datetime(2020, 1, 4))
    assert short_date(*gap) == datetime(2020, 1, 2)


def test_giveaways_are_told_from_useful_columns():
    random = np.random.default_rng(0)
    is_bad = random.random(400) < 0.1
    leaks = {"status": np.where(is_bad, "closed", "open"), "paid": np.where(is_bad, np.nan, random.random(400))}
    others = {"score": is_bad + random.normal(size=400) / 2, "name": list(map(str, range(400))), "same": 1}
    assert find_giveaways(make_dataset(pd.DataFrame(leaks | others), is_bad)) == list(leaks)


def test_the_fingerprint_follows_the_values_not_the_file(save):
    prints = [
        values_fingerprint(read_table(save(text))) for text in ("a,b\n1.5,x\n", "T\na;b\n1,5;x\n", "a,b\n1.6,x\n")
    ]
    assert prints[0] == prints[1] != prints[2]
