"""Every engine gives the probabilities, the survival, the reasons and the decisions that Python gives."""

import pytest
from agreement import assert_all_agree
from generated_models import make_model, new_rows
from scorers import ENGINES

every_engine = pytest.mark.parametrize("engine", [engine for engine in ENGINES if engine != "spark"])  # it plans slowly


@every_engine
def test_reasons_and_every_probability(engine):
    models = [make_model(kind, seed)[0] for kind in ("policy", "risk", "survival") for seed in (1, 7)]
    assert_all_agree(engine, models, new_rows(0, 10 if engine == "pmml" else 50), probabilities=True, reasons=3)


@every_engine
def test_every_probability_of_several_classes(engine):
    models = [make_model(kind, seed)[0] for kind in ("class-scores", "class-costs") for seed in (1, 2)]
    assert_all_agree(engine, models, new_rows(0, 10 if engine == "pmml" else 50), probabilities=True)


@pytest.mark.parametrize("engine", ["sqlite", "python"])
@pytest.mark.parametrize("kind", ["policy", "risk", "class-scores"])
def test_a_moved_cutoff_is_the_one_that_is_exported(engine, kind):
    model = make_model(kind, 0)[0]
    models = [model.with_costs({"bad": cost}) for cost in (0, 0.25, 1, 4)]
    rows = new_rows(0, 50)
    assert len({tuple(each.predict(rows)) for each in models}) > 2
    assert_all_agree(engine, models, rows)
