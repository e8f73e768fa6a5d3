"""Generated tables of awkward shapes. No setting was chosen on them."""

import numpy as np
import pandas as pd

# Rows, columns, classes, and the values of one category.
SHAPES = {
    "usual": (1000, 20, 2, 8),
    "long": (10_000, 20, 2, 8),
    "wide": (500, 5000, 2, 8),
    "classes": (3000, 20, 100, 8),
    "category": (30_000, 8, 2, 10_000),
}


def generate(n_rows: int, n_columns: int, n_classes: int, n_values: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and a score on which its first columns act. A quarter are categories, and one in ten has blanks."""
    chance, columns = np.random.default_rng(7), {}
    for at in range(n_columns):
        if at % 4 == 3:
            names = [f"v{code}" for code in range(n_values if at == 3 else 5)]
            columns[f"x{at}"] = pd.Categorical.from_codes(chance.integers(len(names), size=n_rows), names)
        else:
            values = chance.normal(size=n_rows).round(2)
            columns[f"x{at}"] = np.where((at % 10 == 5) & (chance.random(n_rows) < 0.1), np.nan, values)
    table = pd.DataFrame(columns)
    score = table.x0 + table.x1.abs() * (table.x2 > 0) + 0.7 * (table.x3.cat.codes % 3 == 0)
    return table, score.to_numpy() + chance.normal(0, 0.6 / n_classes, n_rows)


def answers_for(name: str, score: np.ndarray, n_classes: int) -> pd.Series | pd.DataFrame:
    """What the named learner predicts: classes, unless it has another task."""
    codes = pd.qcut(score, n_classes, labels=False)
    if name == "ant-miner-reg":
        return pd.Series(score, name="y")
    if name == "mulam":
        return pd.DataFrame({f"y{at}": (codes <= at % (n_classes - 1)) * 1 for at in range(n_classes)})
    return pd.Series([f"c{code // 10}/{code}" if name == "hm-ant-miner" else f"c{code}" for code in codes], name="y")
