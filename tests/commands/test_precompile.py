import pytest

from antrules.cli.main import run

ONE_OF_EACH_TASK = ["antrules", "scorecard-reg", "scorecard-survival", "mulam", "hm-ant-miner"]


@pytest.mark.parametrize("name", ONE_OF_EACH_TASK)
def test_a_learner_is_tried_on_a_target_of_its_own_kind(name, capsys):
    assert run(["precompile", name]) == 0
    assert capsys.readouterr().err.endswith(f"{name} is ready.\n")


def test_a_wrong_name_is_refused_before_any_work(capsys):
    assert run(["precompile", "antrules", "scorcard"]) == 2
    assert "ready" not in capsys.readouterr().err
