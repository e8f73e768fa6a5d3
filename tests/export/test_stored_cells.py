"""However a cell is stored, an export gives the answer of `predict` or fails. It never takes a value for a blank."""

import decimal
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree, numbered_list
from scorers import DATABASES, ENGINES, pmml_evaluator, run, run_python

from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Notation, Target
from antrules.export import to_sql
from antrules.model.conditions import Condition, Operator

NUMBER = Column("x", Kind.NUMBER)
DATE = Column("x", Kind.DATE)
BOOLEAN = Column("x", Kind.BOOLEAN, BOOLEAN_CATEGORIES)
YES_OR_NO = Column("x", Kind.CATEGORY, ("no", "yes"))
IS_TRUE = (Operator.EQUALS, "true")
IS_POSITIVE = (Operator.ABOVE, 0.0)
IS_LATE = (Operator.ABOVE, datetime(2020, 1, 15))
MATCHES = 1
BLANK = 2
OTHER = 3


def three_rules(column, test):
    return numbered_list(column, [(Condition("x", *test),), (Condition("x", Operator.IS_MISSING),)])


def rules_in(engine, model, cells, stored_as=None):
    types = {"x": stored_as} if stored_as else None
    (results,) = run(engine, [model], pd.DataFrame({"x": cells}), types=types)
    return [row["rule"] for row in results]


def assert_fails(engine, model, cells, naming):
    """The error's class belongs to the engine."""
    with pytest.raises(Exception, match=naming):
        rules_in(engine, model, cells)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("word", ["yes", "Y", "t"])
def test_a_word_in_a_boolean_column_is_an_error(engine, word):
    assert_fails(engine, three_rules(BOOLEAN, IS_TRUE), ["true", word], "not true or false|cannot accept")


@pytest.mark.parametrize("engine", [*DATABASES, "python"])
def test_booleans_as_text_and_as_decimals(engine):
    model = three_rules(BOOLEAN, IS_TRUE)
    assert rules_in(engine, model, ["TRUE", "0", "", None]) == [MATCHES, OTHER, BLANK, BLANK]
    cells = ["1.00", "0.00"] if engine in DATABASES else [decimal.Decimal("1.00"), decimal.Decimal("0.00")]
    assert rules_in(engine, model, cells, "DECIMAL(3, 2)") == [MATCHES, OTHER]


@pytest.mark.parametrize("engine", ENGINES)
def test_yes_and_no_that_were_stored_as_booleans_are_an_error(engine):
    model = three_rules(YES_OR_NO, (Operator.EQUALS, "yes"))
    assert rules_in(engine, model, ["yes", "no", "maybe", None]) == [MATCHES, OTHER, OTHER, BLANK]
    assert_fails(engine, model, [True, False], "is not text|cannot accept")


@pytest.mark.parametrize("engine", [*DATABASES, "python"])
def test_categories_that_were_stored_as_numbers_or_booleans(engine):
    column = Column("x", Kind.CATEGORY, ("007", "2.50", "30000000", "TRUE", "other"))
    model = three_rules(column, (Operator.IN, column.categories[:-1]))
    for cells in ([7, 8], [7.0, 2.5, 3e7, 3.5, None], [True, False], ["7", "007", "true", "TRUE"]):
        assert_all_agree(engine, [model], pd.DataFrame({"x": cells}))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("text", ["1,5", "12%", "many"])
def test_text_that_is_no_plain_number_is_an_error(engine, text):
    assert_fails(engine, three_rules(NUMBER, IS_POSITIVE), ["1", text], f"not a number|{text}")


@pytest.mark.parametrize("engine", ["sqlite", "mysql", "spark", "python"])
@pytest.mark.parametrize("text", ["31/01/2020", "01/02/03", "10:00:00+02", "10:00:00", "2020-02-30", "43861"])
def test_text_that_is_no_iso_date_is_an_error(engine, text):
    model = three_rules(DATE, IS_LATE)
    assert rules_in(engine, model, ["2020-01-31", "2020-01-01T10:00:00", ""]) == [MATCHES, OTHER, BLANK]
    assert_fails(engine, model, [text], "not a date|isoformat|out of range for month")


@pytest.mark.parametrize("engine", [*DATABASES, "python"])
def test_text_with_a_point_is_an_error_where_training_had_decimal_commas(engine):
    model = three_rules(replace(NUMBER, notation=Notation(",", thousands=True)), (Operator.ABOVE, 100.0))
    assert rules_in(engine, model, [5.25, 5250.0]) == [OTHER, MATCHES]
    assert_fails(engine, model, ["5.250"], "decimal commas")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_percentage_that_is_a_hundred_times_off_is_an_error(engine):
    model = three_rules(replace(NUMBER, percent=True, notation=Notation(percent_limit=1.0)), (Operator.ABOVE, 0.3))
    assert rules_in(engine, model, [0.38, 0.2, None]) == [MATCHES, OTHER, BLANK]
    assert_fails(engine, model, [38.0], "too large for a fraction|cannot accept")


@pytest.mark.parametrize("engine", ENGINES)
def test_what_the_user_named_as_a_blank_is_missing(engine):
    notation = Notation(missing=("999", "refused"))
    model = three_rules(replace(NUMBER, notation=notation), IS_POSITIVE)
    assert rules_in(engine, model, [999.0, 998.0]) == [BLANK, MATCHES]
    assert rules_in(engine, model, ["refused", "999", "-1"]) == [BLANK, BLANK, OTHER]
    model = three_rules(Column("x", Kind.CATEGORY, ("a", "b"), notation=notation), (Operator.DIFFERS, "a"))
    assert rules_in(engine, model, ["refused", "Refused", "a"]) == [BLANK, MATCHES, OTHER]
    assert rules_in(engine, model, [999, 5]) == [BLANK, MATCHES]


@pytest.mark.parametrize(
    ("engine", "stored_as"),
    [("duckdb", "REAL"), ("postgresql", "REAL"), ("mysql", "FLOAT"), ("spark", "FLOAT"), ("python", ""), ("pmml", "")],
)
def test_32_bit_numbers_compare_as_in_a_float32_frame(engine, stored_as):
    tenths = np.arange(40, 50) / 10
    models = [
        numbered_list(NUMBER, [(Condition("x", Operator.AT_MOST, cut),) for cut in cuts.tolist()])
        for cuts in (tenths, tenths.astype(np.float32))
    ]
    assert_all_agree(engine, models, pd.DataFrame({"x": tenths.astype(np.float32)}), types={"x": stored_as})


def test_a_cell_that_failed_is_named_with_its_column():
    assert_fails("sqlite", three_rules(DATE, IS_LATE), ["31/01/2020"], "a cell of x is not a date.*31/01/2020")


def test_the_sql_does_not_depend_on_the_decimal_context():
    model = three_rules(NUMBER, (Operator.ABOVE, 0.123456789))
    with decimal.localcontext(prec=4):
        query = to_sql(model)
    assert "123456789.0 / 1000000000" in query
    assert query == to_sql(model)


@pytest.mark.parametrize("blank", [float("nan"), ""])
def test_pmml_and_python_take_nan_and_empty_text_for_missing(blank):
    model = three_rules(NUMBER, IS_POSITIVE)
    assert pmml_evaluator(model).evaluate({"x": blank})["rule"] == BLANK
    assert run_python(model, pd.DataFrame({"x": [blank]}))[0]["rule"] == BLANK


@pytest.mark.parametrize("large", [3_000_000_000, -(2**31) - 1, 2**53 + 1])
def test_pmml_predicts_a_class_beyond_32_bits(large):
    model = three_rules(NUMBER, IS_POSITIVE)
    model = replace(model, outcome=replace(model.outcome, target=Target("y", (large, 1))))
    assert [int(pmml_evaluator(model).evaluate({"x": x})["prediction"]) for x in (1.0, None)] == [large, 1]
