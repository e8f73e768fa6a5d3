"""The variants under one tuning budget, and the kinds of learner at their defaults."""

import math

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from study_effects import change_text, checked, typical

from antrules import compare, tune
from antrules.cli.experiments import describe_learners
from antrules.export import save_comparison, save_tuning
from antrules.export.experiments.comparisons import p_text
from antrules.learners.registry import DEFAULT
from antrules.search.ant_miner.recipes.variants import VARIANTS
from antrules.study.significance import compare_pairs, rank_learners
from antrules.text_tables import markdown_table

KINDS = (
    *(DEFAULT, "ant-miner", "cant-miner2", "cant-miner-pb", "ant-miner-acs"),
    *("c45", "ant-tree-miner", "ant-tree-miner-m", "adr-miner", "prism", "prism-ctc", "fuzzy", "genetic"),
    "deep-ensemble",
)


def variants(tables, options, running) -> dict[str, str]:
    """Only parameters are tuned: with their modules free too, the variants would all be one learner."""
    smallest = tables[: options.tuned_tables]
    budget = {"trials": options.trials, "folds": options.tuned_folds, "inner_folds": options.inner_folds}
    tuning = tune(smallest, list(VARIANTS), over="parameters", final=False, **budget, **running)
    save_tuning(tuning, running["output"])
    scores, sizes = checked(tuning.comparison, running).scores(), typical(tuning.comparison, "n_conditions")
    ranking = rank_learners(scores[[f"{name} tuned" for name in VARIANTS]], "accuracy")
    gains = compare_pairs(scores, [(name, name.removesuffix(" tuned")) for name in ranking.ranks.index])
    times = typical(tuning.comparison, "cpu_seconds")
    cells = [
        {
            "Variant": gain.second,
            "Mean rank": f"{ranking.ranks[gain.first]:.1f}",
            "Tuned %": f"{100 * scores[gain.first].mean():.1f}",
            "As given %": f"{100 * scores[gain.second].mean():.1f}",
            "Gain": change_text(gain),
            "Conditions": f"{sizes[gain.first]:.1f}",
            "ms": f"{1000 * times[gain.first]:.0f}",
        }
        for gain in gains.itertuples()
    ]
    pooled = pd.DataFrame({side: scores[gains[side]].mean(axis=1) for side in ("first", "second")})
    (overall,) = compare_pairs(pooled, [("first", "second")]).itertuples()
    tests = (
        f"Friedman p {p_text(ranking.friedman_p)}; {ranking.pairs['differs'].sum()} of {len(ranking.pairs)} pairs "
        f"differ. Over all variants, tuning gains {change_text(overall)} (p {p_text(overall.p)})."
    )
    return {"variants": f"{markdown_table(pd.DataFrame(cells))}\n\n{tests}"}


def learners(tables, options, running) -> dict[str, str]:
    entrants = describe_learners(KINDS) | {"random forest": RandomForestClassifier(60)}
    comparison = checked(compare(tables, entrants, folds=options.folds, repeats=options.repeats, **running), running)
    save_comparison(comparison, running["output"])
    summary, sizes, times = (
        comparison.summary(),
        typical(comparison, "n_conditions"),
        typical(comparison, "cpu_seconds"),
    )
    pairs = compare_pairs(comparison.scores(), [(name, DEFAULT) for name in entrants if name != DEFAULT])
    against = {pair.first: (change_text(pair), p_text(pair.holm_p)) for pair in pairs.itertuples()}
    cells = [
        {
            "Learner": name,
            "Accuracy %": f"{100 * figures['accuracy']:.1f}",
            **dict(zip((f"Against {DEFAULT}", "p"), against.get(name, ("", "")), strict=True)),
            "Balanced %": f"{100 * figures['balanced_accuracy']:.1f}",
            "AUC": f"{figures['auc']:.3f}",
            "Conditions": "" if math.isnan(sizes[name]) else f"{sizes[name]:,.0f}",
            "ms": f"{1000 * times[name]:.0f}",
        }
        for name, figures in summary.sort_values("accuracy", ascending=False).iterrows()
    ]
    return {"learners": markdown_table(pd.DataFrame(cells))}
