"""When pheromone pays, and which modules act differently in each other's company."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from study_effects import change_text, checked

from antrules import compare, make_learner
from antrules.export.experiments.comparisons import p_text
from antrules.io.writing import write_csv
from antrules.search.ant_miner.recipes.variants import VARIANTS
from antrules.study.significance import compare_pairs
from antrules.text_tables import markdown_table

# Ants for each search.
BUDGETS = (200, 2000)
FEWEST_ITERATIONS = 20
NEVER = 10**6
# Each module's choice in ant-miner, and the choice that replaces it.
FACTORS = {
    "colony": ("single", "population"),
    "quality": ("sens_spec", "m_estimate"),
    "pruner": ("greedy", "backtrack"),
    "continuous": ("c45_bins", "entropy"),
    "heuristic": ("entropy", "none"),
    "update": ("normalised", "max_min"),
}
N_INTERACTIONS_SHOWN = 5


def pheromone(tables, options, running) -> dict[str, str]:
    tables = tables[:: options.table_step]
    fits = pd.DataFrame(
        {"table": table.name, "variant": variant, "budget": budget, **gains}
        for table in tables
        for variant in VARIANTS
        for budget in BUDGETS
        for gains in paired_fits(table, variant, budget, options)
    )
    running["output"].mkdir(parents=True, exist_ok=True)
    write_csv(fits, running["output"] / "gains.csv")
    means = fits.groupby(["budget", "table", "variant"], sort=False).mean()
    cells = pd.DataFrame({"Variant": list(VARIANTS)})
    for budget in BUDGETS:
        qualities = means.loc[budget, "quality"].unstack()[list(VARIANTS)].round(9)
        cells[f"Better/worse, {budget:,} ants"] = [
            f"{(gain > 0).sum()}/{(gain < 0).sum()}" for _, gain in qualities.items()
        ]
        accuracies = means.loc[budget, "accuracy"].unstack()[list(VARIANTS)]
        cells[f"Accuracy, {budget:,} ants"] = effects_against_zero(accuracies)["change"].to_numpy()
    by_table = means.groupby(["budget", "table"], sort=False)["accuracy"].mean().unstack(0)
    sizes = pd.DataFrame({"Table": by_table.index, "Columns": [table.inputs.shape[1] for table in tables]})
    for budget in BUDGETS:
        sizes[f"Accuracy, {budget:,} ants"] = by_table[budget].map(lambda gain: f"{100 * gain:+.1f}").to_numpy()
    return {"pheromone": markdown_table(cells, 1), "pheromone-tables": markdown_table(sizes.sort_values("Columns"), 1)}


def paired_fits(table, variant: str, budget: int, options):
    """For each seed and fold, what the colony gains over the same number of ants that all set out at once."""
    recipe = VARIANTS[variant].recipe
    n_ants = budget if recipe.colony == "single" else min(recipe.n_ants, budget // FEWEST_ITERATIONS)
    learning = {"n_ants": n_ants, "iterations": budget // n_ants, "stagnation": NEVER, "n_converge": NEVER}
    blind = {"colony": "population", "n_ants": budget, "iterations": 1}
    for seed in range(options.seeds):
        folds = StratifiedKFold(options.short_folds, shuffle=True, random_state=seed)
        for training, test in folds.split(table.inputs, table.labels):
            figures = []
            for settings in (learning, blind):
                learner = make_learner(variant, random_state=seed, progress=False, n_jobs=1, **settings)
                learner.fit(table.inputs.iloc[training], table.labels.iloc[training])
                accuracy = learner.score(table.inputs.iloc[test], table.labels.iloc[test])
                figures.append(np.array([learner.history_.query("search == 1")["best"].max(), accuracy]))
            yield dict(zip(("quality", "accuracy"), figures[0] - figures[1], strict=True))


def interactions(tables, options, running) -> dict[str, str]:
    """Half of all the combinations, chosen so that no module or pair is confused with another."""
    signs = pd.DataFrame([row for row in product((-1, 1), repeat=len(FACTORS)) if np.prod(row) == 1], columns=FACTORS)
    learners = {
        str(number): make_learner("ant-miner", **{module: FACTORS[module][sign > 0] for module, sign in row.items()})
        for number, row in enumerate(signs.to_dict("records"))
    }
    design = {"folds": options.short_folds, "repeats": options.seeds}
    scores = checked(compare(tables, learners, **design, **running), running).scores()
    names = {module: f"{module}={choices[1]}" for module, choices in FACTORS.items()}
    # A main effect is a difference of two means, and an interaction a difference of two such differences.
    contrasts = {names[module]: 2 * signs[module] for module in FACTORS} | {
        f"{names[first]} with {names[second]}": 4 * signs[first] * signs[second]
        for first, second in combinations(FACTORS, 2)
    }
    gains = scores @ pd.DataFrame(contrasts).set_axis(scores.columns) / len(signs)
    main = effects_against_zero(gains.iloc[:, : len(FACTORS)])
    pairs = effects_against_zero(gains.iloc[:, len(FACTORS) :])
    write_csv(pd.concat([main, pairs]), running["output"] / "effects.csv")
    shown = pd.concat([main, pairs.loc[pairs["difference"].abs().nlargest(N_INTERACTIONS_SHOWN).index]])
    cells = {"Change": shown["first"], "Accuracy": shown["change"], "p": shown["holm_p"].map(p_text)}
    return {"interactions": markdown_table(pd.DataFrame(cells), 1)}


def effects_against_zero(gains: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean over tables, tested, and written in points with its 95% interval."""
    effects = compare_pairs(gains.assign(zero=0.0), [(name, "zero") for name in gains])
    return effects.assign(change=[change_text(effect) for effect in effects.itertuples()])
