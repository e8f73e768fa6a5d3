"""A slope counts a blank as its lowest value, which one line must set right."""

import numpy as np
import pandas as pd
import pytest

from antrules import AntScoreRegressor


@pytest.mark.parametrize("seed", range(4))
def test_blanks_under_a_slope_get_one_line_of_their_own(seed):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame({"amount": chance.normal(0, 100, 300).round(1), "member": chance.random(300) < 0.4})
    table.loc[:20, "amount"] = np.nan
    costs = 0.3 * table["amount"].fillna(0) + 20 * table["member"] + chance.normal(0, 4, 300)
    conditions = AntScoreRegressor(random_state=0).fit(table, costs).model_.to_frame()["conditions"].tolist()
    assert "amount is missing" in conditions or "amount is not missing" in conditions
    assert [text for text in conditions if " AND " in text] == []
