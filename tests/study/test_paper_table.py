import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon

from antrules import InputError
from antrules.export import paper_table
from antrules.study.compare import Comparison
from antrules.study.tasks import CLASSES


def comparison_of(means, score="accuracy"):
    """Two folds a cell, 0.01 either side of its mean. A blank mean failed."""
    places = []
    figures = []
    for (table, learner), mean in means.stack().reindex(pd.MultiIndex.from_product(means.axes)).items():
        for fold, offset in enumerate((-0.01, 0.01)):
            places.append((table, learner, 0, fold, 0))
            figures.append({"error": "broke"} if np.isnan(mean) else {score: mean + offset})
    return Comparison.of(CLASSES, places, figures, 0)


@pytest.fixture
def means():
    steps = np.arange(1, 9) / 100
    columns = {"old": 0.8 + 0 * steps, "new_1": 0.8 + steps, "mixed": 0.8 + steps * ([1, -1] * 4)}
    return pd.DataFrame(columns, index=[f"t{number}" for number in range(8)])


def test_the_table_has_winners_ranks_and_tests_against_the_first_learner(means):
    lines = paper_table(comparison_of(means)).splitlines()
    assert lines[2] == "| Table | old | new_1 | mixed |"
    assert lines[4] == "| t0 | 80.0 ± 1.4 | **81.0 ± 1.4** | **81.0 ± 1.4** |"
    assert lines[-4:-1] == [
        "| Mean | 80.0 | **84.5** | 79.5 |",
        "| Mean rank | 2.50 | **1.25** | 2.25 |",
        "| Control won/tied/lost |  | 0/0/8 | 4/0/4 |",
    ]
    mixed = wilcoxon((means["mixed"] - means["old"]).round(9)).pvalue
    assert lines[-1] == rf"| p against the control |  | {2 * 2 / 2**8:.3f}\* | {mixed:.3f} |"


def test_a_chosen_control_in_latex(means):
    text = paper_table(comparison_of(means), control="new_1", format="latex")
    assert r"t1 & 80.0 $\pm$ 1.4 & \textbf{82.0 $\pm$ 1.4} & 78.0 $\pm$ 1.4 \\" in text
    assert r"Control won/tied/lost & 8/0/0 &  & 4/4/0 \\" in text
    with pytest.raises(InputError, match="did you mean 'new_1'"):
        paper_table(comparison_of(means), control="new1")


def test_the_lowest_loss_wins_and_a_failed_learner_is_left_blank(means):
    means.loc["t0", "mixed"] = np.nan
    lines = paper_table(comparison_of(means, score="log_loss"), "log_loss").splitlines()
    assert lines[4] == "| t0 | **0.800 ± 0.014** | 0.810 ± 0.014 |  |"
    assert lines[-3:-1] == ["| Mean rank | **1.00** | 2.00 |  |", "| Control won/tied/lost |  | 8/0/0 |  |"]
