"""What changes when one module or one parameter of a variant is changed."""

import numpy as np
import pandas as pd

from antrules import compare, make_learner
from antrules.export.experiments.comparisons import failure_lines, p_text
from antrules.io.writing import write_csv
from antrules.search.ant_miner.recipes.recipe import CHOICES
from antrules.search.ant_miner.recipes.variants import VARIANTS
from antrules.study.significance import compare_pairs, rank_learners
from antrules.study.spaces import MODULES, usable
from antrules.text_tables import markdown_table

BASES = ("ant-miner", "cant-miner2")
# Archives need another graph and no heuristic, so they are more than one change.
NOT_SWAPPED = ("archive",)
SWEEPS = {
    ("ant-miner", "min_cases"): (2, 5, 20),
    ("ant-miner", "max_uncovered"): (2, 30),
    ("ant-miner", "n_converge"): (3, 30),
    ("ant-miner", "alpha"): (0, 2),
    ("ant-miner", "beta"): (0, 2),
    ("ant-miner-hybrid", "hybrid_terms"): (1, 2, 3, 8, 1000, "auto"),
    ("ant-miner-acs", "q0"): (0, 0.5),
    ("cant-miner2", "n_ants"): (5, 20, 120),
    ("cant-miner2", "stagnation"): (2,),
    ("cant-miner-pb", "min_cases"): (3,),
    ("cant-miner-pb", "stagnation"): (10,),
    ("cant-miner-pb", "persistence"): (0.7,),
}


def modules(tables, options, running) -> dict[str, str]:
    swaps = {
        (base, module): [
            choice
            for choice in usable(make_learner(base), module, CHOICES[module])
            if choice not in (own_value(base, module), *NOT_SWAPPED)
        ]
        for module in MODULES
        for base in BASES
    }
    comparison = run_changes(swaps, tables, options, running)
    effects = effects_of(swaps, comparison)
    write_csv(effects, running["output"] / "effects.csv")
    return {"modules": overview(swaps, comparison), "choices": side_by_side(effects)}


def parameters(tables, options, running) -> dict[str, str]:
    effects = effects_of(SWEEPS, run_changes(SWEEPS, tables, options, running))
    write_csv(effects, running["output"] / "effects.csv")
    cells = [
        {
            "Variant": effect.base,
            "Parameter (default)": f"{effect.setting} ({own_value(effect.base, effect.setting)})",
            "Value": effect.value,
            "Accuracy": change_text(effect),
            "p": p_text(effect.holm_p),
            "Size": f"{effect.size:.2f}",
            "Time": f"{effect.time:.1f}",
        }
        for effect in effects.itertuples()
    ]
    return {"parameters": markdown_table(pd.DataFrame(cells), 2)}


def own_value(base, setting):
    return getattr(VARIANTS[base].recipe, setting)


def label(base, setting, value) -> str:
    return f"{base}:{setting}={value}"


def run_changes(changes, tables, options, running):
    learners = {base: base for base, _ in changes} | {
        label(base, setting, value): make_learner(base, **{setting: value})
        for (base, setting), values in changes.items()
        for value in values
    }
    return checked(compare(tables, learners, folds=options.folds, repeats=options.repeats, **running), running)


def checked(comparison, running):
    write_csv(comparison.results, running["output"] / "results.csv")
    if failures := failure_lines(comparison.results):
        raise SystemExit("\n".join(failures))
    return comparison


def typical(comparison, figure: str) -> pd.Series:
    """Each learner's geometric mean over tables."""
    means = comparison.scores(figure)
    return np.exp(np.log(means.clip(lower=1 if figure == "n_conditions" else 1e-6)).mean(skipna=False))


def effects_of(changes, comparison) -> pd.DataFrame:
    """Each value against its variant's own. Holm's correction runs over the values of one setting."""
    scores, sizes, times = comparison.scores(), typical(comparison, "n_conditions"), typical(comparison, "cpu_seconds")
    effects = []
    for (base, setting), values in changes.items():
        names = [label(base, setting, value) for value in values]
        ratios = {"size": sizes[names].to_numpy() / sizes[base], "time": times[names].to_numpy() / times[base]}
        pairs = compare_pairs(scores, [(name, base) for name in names])
        effects.append(pairs.assign(base=base, setting=setting, value=list(map(str, values)), **ratios))
    return pd.concat(effects)


def change_text(effect) -> str:
    return f"{100 * effect.difference:+.1f} ± {100 * (effect.high - effect.difference):.1f}"


def overview(swaps, comparison) -> str:
    scores, cells = comparison.scores(), []
    for (base, module), choices in swaps.items():
        names = {base: own_value(base, module)} | {label(base, module, choice): choice for choice in choices}
        own = scores[list(names)].rename(columns=names)
        means, p = 100 * own.mean(), rank_learners(own, "accuracy").friedman_p
        cells.append(
            {
                "Module": module,
                "In": base,
                "Best": f"{means.idxmax()} {means.max():.1f}",
                "Its own": f"{names[base]} {means[names[base]]:.1f}",
                "Worst": f"{means.idxmin()} {means.min():.1f}",
                "Spread": f"{means.max() - means.min():.1f}",
                "Friedman p": p_text(p),
            }
        )
    return markdown_table(pd.DataFrame(cells), 5)


def side_by_side(effects: pd.DataFrame) -> str:
    rows = {(module, choice): {} for module in MODULES for choice in CHOICES[module]}
    for effect in effects.itertuples():
        rows[effect.setting, effect.value][effect.base] = (
            change_text(effect),
            p_text(effect.holm_p),
            f"{effect.size:.2f}",
            f"{effect.time:.1f}",
        )
    cells = [
        [module, choice, *(cell for base in BASES for cell in row.get(base, unchanged(base, module, choice)))]
        for (module, choice), row in rows.items()
        if row
    ]
    headings = [heading for base in BASES for heading in (f"In {base}", "p", "Size", "Time")]
    return markdown_table(pd.DataFrame(cells, columns=["Module", "Choice", *headings]), 2)


def unchanged(base, module, choice) -> tuple[str, ...]:
    return ("its own" if own_value(base, module) == choice else "refused", "", "", "")
