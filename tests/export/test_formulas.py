"""Formulas that compute with a column's value, and predictions that are numbers."""

import pandas as pd
import pytest
from agreement import numbered_list
from scorers import ENGINES, run

from antrules import InputError
from antrules.cli.main import run as run_command
from antrules.data.schema import Column, Kind
from antrules.export import to_pmml
from antrules.export.code import translation
from antrules.export.code.program import Arithmetic, Extreme, Power, Program, Reading, Step, Sum, When
from antrules.model.conditions import Condition, Operator


def exported_as(monkeypatch, kind, formula):
    """A model whose one output is this formula of x, or -1 where x is missing."""
    model = numbered_list(Column("x", kind), [])
    amount = Step("amount", When([Condition("x", Operator.IS_KNOWN)], formula, -1))
    program = Program(model.schema, {"prediction": Sum([amount, 0])}, is_regression=True)
    monkeypatch.setattr(translation, "translate", lambda _: program)
    return model


@pytest.mark.parametrize("engine", ENGINES)
def test_a_prediction_may_be_any_number_and_needs_no_rule(engine, monkeypatch):
    clipped = Extreme("min", [Extreme("max", [Arithmetic(Reading("x"), "-", -1.0), 0.0]), 9.0])
    model = exported_as(monkeypatch, Kind.NUMBER, Sum([Power(clipped, 0.5), Power(clipped, 2)]))
    (rows,) = run(engine, [model], pd.DataFrame({"x": [None, -5, 3, 100]}))
    assert rows == [{"prediction": amount} for amount in (-1, 0, 18, 84)]


@pytest.mark.parametrize("engine", [engine for engine in ENGINES if engine != "pmml"])
def test_a_date_reads_as_microseconds(engine, monkeypatch):
    model = exported_as(monkeypatch, Kind.DATE, Reading("x"))
    moments = pd.to_datetime([None, "1969-12-31 23:59:59.250000", "2020-02-29 12:30:59.999999"])
    (rows,) = run(engine, [model], pd.DataFrame({"x": moments}))
    assert [row["prediction"] for row in rows] == [-1, -750_000, 1_582_979_459_999_999]
    with pytest.raises(InputError, match="the date 'x'"):
        to_pmml(model)


def test_the_command_gives_every_probability_on_request(tmp_path, capsys):
    numbered_list(Column("x", Kind.NUMBER), []).save(tmp_path / "m.json")
    for language in ("sql", "python", "pmml"):
        assert run_command(["export", str(tmp_path / "m.json"), "--to", language, "--probabilities"]) == 0
        assert "probability(b)" in capsys.readouterr().out
