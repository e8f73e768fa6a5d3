"""The named variants. Each is a recipe, with its source and the ways in which ours may differ."""

from dataclasses import replace
from typing import NamedTuple

from antrules.search.ant_miner.recipes.recipe import Recipe


class Variant(NamedTuple):
    recipe: Recipe
    source: str
    notes: str


_CLASSIC = Recipe()
_POPULATION = Recipe(colony="population", n_ants=60)
_CANT_MINER2 = replace(_POPULATION, graph="edge", continuous="mdl", pruner="backtrack")
_PITTSBURGH = replace(
    _CANT_MINER2,
    covering="pittsburgh",
    graph="level",
    update="max_min",
    n_ants=5,
    iterations=500,
    stagnation=40,
    max_uncovered=0.01,
)
_CLASS_FIRST = {
    "class_choice": "per_ant",
    "heuristic": "laplace",
    "quality": "confidence_coverage",
    "pruner": "greedy_fixed",
}
_ARCHIVE = {
    "graph": "attribute",
    "continuous": "archive",
    "heuristic": "none",
    "update": "max_min",
    "pruner": "best_prefix",
}

VARIANTS = {
    "ant-miner": Variant(
        _CLASSIC,
        "Parpinelli, Lopes and Freitas 2002",
        "The budget is KEEL's. The stopping and pruning rules of the C4.5 bins are ours, as is their limit of about "
        "1,000. Pruning accepts a removal at equal quality, as MYRA does.",
    ),
    "ant-miner2": Variant(
        replace(_CLASSIC, heuristic="density"),
        "Liu, Abbass and McKay 2002",
        "The density formula and the budget are not checked against the paper.",
    ),
    "ant-miner3": Variant(
        replace(_CLASSIC, heuristic="density", update="ant_miner3", q0=0.6),
        "Liu, Abbass and McKay 2003",
        "The update formula, q0 and the persistence are not checked against the paper. "
        "q0 is the chance of the greedy move, the opposite of the paper's threshold.",
    ),
    "ant-miner-plus": Variant(
        replace(
            _POPULATION,
            graph="dag",
            class_choice="per_ant",
            heuristic="class_density",
            update="max_min",
            quality="confidence_coverage",
            pruner="confidence",
            prune_when="iteration_best",
            continuous="mdl_bins",
            n_ants=1000,
            iterations=200,
            stagnation=200,
            persistence=0.85,
            max_uncovered=0.01,
            early_stopping=True,
        ),
        "Martens et al. 2007",
        "Ours: moving pheromone bounds, equal lower and upper bounds, the convergence margins, the cap on iterations, "
        "stopping early by the training rows below 250, and skipping a term that leaves fewer than min_cases rows. "
        "The exponents, the colony size, the MDL bins and the held-out third are not checked against the paper.",
    ),
    "ant-miner-cc": Variant(
        replace(
            _CLASSIC,
            graph="edge",
            class_choice="per_search",
            heuristic="correlation",
            update="ant_miner3",
            quality="confidence_coverage",
            prune_when="best_so_far",
            continuous="mdl_bins",
            n_ants=1000,
            persistence=0.85,
        ),
        "Baig, Shahzad and Khan 2013",
        "The exact form of the correlation and the MDL bins are ours. "
        "The graph, quality, update and budget are not checked against the paper.",
    ),
    "ant-miner-unordered": Variant(
        replace(
            _CLASSIC,
            covering="per_class",
            heuristic="laplace",
            update="gated",
            pruner="greedy_fixed",
            continuous="discrimination",
            max_uncovered=0.1,
        ),
        "Smaldon and Freitas 2006",
        "Ours: the budget; the cuts, which suit the rule's class (ant-miner's are continuous='c45_bins'); finishing a "
        "class when a tenth of it is left; the ELSE; and settling conflicts by confidence (the paper has "
        "conflict='quality' and 'frequency'). The gate's threshold is not checked against the paper.",
    ),
    "ant-miner-hybrid": Variant(
        replace(_CLASSIC, pruner="hybrid"),
        "Chan and Freitas 2005",
        "The roulette's weights, hybrid_terms=5 and hybrid_terms='auto' are ours.",
    ),
    "mu-ant-miner": Variant(
        replace(_POPULATION, **_CLASS_FIRST, update="contrast", negation=True, stubborn=True, own_exponents=True),  # type: ignore[arg-type]
        "Salama, Abdelbar and Freitas 2011",
        "Built from the abstract. The formulas for contrast, stubbornness and the ants' exponents, the graph and the "
        "budget are ours. The heuristic, quality and pruner are not checked against the paper.",
    ),
    "cant-miner": Variant(
        replace(_POPULATION, continuous="entropy"),
        "Otero, Freitas and Johnson 2008",
        "Follows MYRA's AntMiner.",
    ),
    "cant-miner2": Variant(
        _CANT_MINER2,
        "Otero, Freitas and Johnson 2009",
        "Follows MYRA's ContinuousAntMiner. Intervals are open below and closed above.",
    ),
    "mu-cant-miner": Variant(
        replace(_POPULATION, **_CLASS_FIRST, graph="edge", continuous="discrimination"),  # type: ignore[arg-type]
        "Salama, Abdelbar, Otero and Freitas 2013",
        "The graph, update and budget are ours. "
        "The discrimination formula, heuristic and quality are not checked against the paper.",
    ),
    "ant-miner-ma": Variant(
        replace(_POPULATION, **_ARCHIVE),  # type: ignore[arg-type]
        "Helal and Otero 2016",
        "Follows MYRA's MixedAttributeAntMiner, but resets the archives for each rule, keeps thresholds at full "
        "precision, scores prefixes on all remaining rows, prefers the shorter on a tie, "
        "skips terms that exclude nothing, and stops a rule once it covers one class.",
    ),
    "ant-miner-kernel": Variant(
        replace(_CLASSIC, continuous="kernel"),
        "Swaminathan 2006",
        "How the areas redistribute the pheromone, and the budget, are ours.",
    ),
    "ant-miner-mbc": Variant(
        replace(
            _CLASSIC,
            class_choice="per_search",
            heuristic="laplace",
            quality="precision_recall",
            pruner="greedy_fixed",
            n_voters=10,
        ),
        "Liang, Sun, Lin and Lin 2016",
        "Only the voting and the Laplace heuristic are the paper's. Its quality measure was not recovered; "
        "precision x recall stands in. Everything else is ours.",
    ),
    "ant-miner-acs": Variant(
        replace(_CANT_MINER2, colony="acs", update="acs", n_ants=10, q0=0.9, beta=2.0),
        "Our own recipe",
        "cant-miner2 under the full ant colony system.",
    ),
    "cant-miner-pb": Variant(
        _PITTSBURGH,
        "Otero, Freitas and Johnson 2013",
        "Follows MYRA's PittsburghContinuousAntMiner, with exact pheromone bounds.",
    ),
    "cant-miner-pb-unordered": Variant(
        replace(
            _PITTSBURGH,
            covering="pittsburgh_per_class",
            heuristic="class_density",
            continuous="laplace",
            quality="dynamic",
            list_quality="accuracy",
        ),
        "Otero and Freitas 2013",
        "Follows MYRA's UnorderedPittsburghContinuousAntMiner, but counts every rule on all the training rows, "
        "and its ELSE predicts the majority of the rows that reach it.",
    ),
    "ant-miner-pb-ma": Variant(
        replace(_PITTSBURGH, **_ARCHIVE, n_ants=100, stagnation=10),  # type: ignore[arg-type]
        "MYRA 5.0, by F. Otero",
        "Follows MYRA's PittsburghMixedAttributeAntMiner, with the departures of ant-miner-ma.",
    ),
}

OTHER_TASKS = {
    "ant-miner-reg": Variant(
        replace(_CANT_MINER2, heuristic="none", n_ants=10, iterations=500),
        "Brookhouse and Otero 2015",
        "Follows MYRA's AntMinerReg, but cuts by the target's standard deviation, where MYRA uses the column's. "
        "polish=True, which reworks the finished list as a whole, is ours.",
    ),
    "mulam": Variant(
        replace(_CLASSIC, continuous="entropy"),
        "Chan and Freitas 2006",
        "The outline (a pheromone table for each label, Cramér's V) is not checked against the paper. The thresholds, "
        "the quality, the covering, the cuts by the labels' variance and the budget are ours, as is polish=True.",
    ),
    "hm-ant-miner": Variant(
        replace(_CANT_MINER2, pruner="best_prefix", n_ants=5, iterations=500, stagnation=40),
        "Otero, Freitas and Johnson 2010",
        "Follows MYRA's HierarchicalMultiLabelAntMiner, with its heuristic indexed by row. Hierarchies are trees. "
        "polish=True is ours.",
    ),
    "sant-miner": Variant(
        replace(VARIANTS["ant-miner-pb-ma"].recipe, n_ants=5, iterations=50, stagnation=25, archive_size=10),
        "Helal and Otero 2022",
        "Follows A. Helal's implementation. Ours: the buffer slides instead of emptying, with a search every 500 rows; "
        "the budget and min_cases (25 iterations and 5 there); the first rows are searched at once; the current list "
        "competes as the first ant instead of always depositing; the cuts follow drift between searches (half_life).",
    ),
}
