"""Every learner by name. Nothing heavy is imported until one is made."""

from importlib import import_module
from typing import Any, NamedTuple

from antrules.errors import unknown_name


class Entry(NamedTuple):
    home: str  # module:class, within this package
    summary: str
    is_variant: bool = False  # the name is passed on as `variant`


def _variant(summary: str) -> Entry:
    return Entry("ant_miner:AntMinerClassifier", summary, is_variant=True)


DEFAULT = "antrules"
LEARNERS = {
    "antrules": Entry("priced.lists:AntRulesClassifier", "The default: a short list in which the first match decides."),
    "scorecard": Entry(
        "priced.scorecards:AntScoreClassifier", "Lines that add points, and a table from score to risk."
    ),
    "scorecard-reg": Entry("priced.scorecards:AntScoreRegressor", "A scorecard for an amount, with steps and slopes."),
    "scorecard-survival": Entry("priced.scorecards:AntScoreSurvival", "A scorecard for the time until an event."),
    "auto": Entry("priced.automatic:AntAutoClassifier", "A list or a scorecard, whichever does better on unseen rows."),
    "ant-miner": _variant("The original: one ant at a time, on numbers binned beforehand."),
    "ant-miner2": _variant("Ant-Miner with a density heuristic."),
    "ant-miner3": _variant("Ant-Miner2 with greedy moves and evaporation."),
    "ant-miner-plus": _variant("MAX-MIN on a directed acyclic graph, with early stopping."),
    "ant-miner-cc": _variant("Chooses the class first, and terms by their correlation."),
    "ant-miner-unordered": _variant("An unordered set, learnt class by class."),
    "ant-miner-hybrid": _variant("Ant-Miner with a cheaper pruner for long rules."),
    "mu-ant-miner": _variant("Pheromone for each class, negated terms and stubborn ants."),
    "cant-miner": _variant("Cuts numbers in two while a rule grows."),
    "cant-miner2": _variant("Cuts numbers into intervals while a rule grows."),
    "mu-cant-miner": _variant("Pheromone for each class, and cuts that suit the class."),
    "ant-miner-ma": _variant("Draws terms from archives instead of the data."),
    "ant-miner-kernel": _variant("Pheromone as a mixture of Gaussians over binned numbers."),
    "ant-miner-mbc": _variant("Ten lists that vote."),
    "ant-miner-acs": _variant("cAnt-Miner2 under the full ant colony system."),
    "cant-miner-pb": _variant("Each ant builds a whole list."),
    "cant-miner-pb-unordered": _variant("Each ant builds a whole unordered set."),
    "ant-miner-pb-ma": _variant("Each ant builds a whole list from archives."),
    "ant-miner-reg": Entry("ant_miner_tasks:AntMinerRegressor", "Predicts a number."),
    "mulam": Entry("ant_miner_tasks:MultiLabelAntMiner", "Predicts several labels at once."),
    "hm-ant-miner": Entry("ant_miner_tasks:HierarchicalAntMiner", "Predicts labels in a hierarchy."),
    "sant-miner": Entry("ant_miner_stream:StreamAntMinerClassifier", "Follows a stream, with partial_fit."),
    "prism": Entry("prism:PrismClassifier", "Covers each class with exact rules, and never prunes."),
    "prism-ctc": Entry("prism:PrismCTCClassifier", "Prism as one list, which chooses the class of each rule."),
    "fuzzy": Entry("fuzzy:FuzzyRuleClassifier", "Rules whose bounds fade gradually, and which apply to a degree."),
    "genetic": Entry("genetic:GeneticClassifier", "Evolves SQL WHERE clauses over numbers, text and shapes."),
    "msmrl": Entry("ensembles:MSMRLClassifier", "Three stages of trees and fuzzy rules, each building on the last."),
    "deep-ensemble": Entry("ensembles:DeepEnsembleClassifier", "Adds stages of trees and fuzzy rules while they help."),
    "c45": Entry("c45:C45Classifier", "Quinlan's decision tree, pruned."),
    "ant-tree-miner": Entry("ant_tree_miner:AntTreeMinerClassifier", "Each ant builds a whole decision tree."),
    "ant-tree-miner-m": Entry("ant_tree_miner:AntTreeMinerMClassifier", "One ant-built tree for each class."),
    "adr-miner": Entry("adr_miner:ADRMinerClassifier", "Ants choose the rows from which C4.5 learns."),
}


def make_learner(name: str, **settings: Any) -> Any:
    """An unfitted estimator for any name that `antrules algorithms` lists."""
    if name not in LEARNERS:
        raise unknown_name("algorithm", name, LEARNERS)
    module, _, class_name = LEARNERS[name].home.partition(":")
    learner = getattr(import_module(f"antrules.learners.{module}"), class_name)()
    known = learner.get_params()
    for setting in settings:
        if setting.partition("__")[0] not in known:
            raise unknown_name(f"setting of {name},", setting, known)
    return learner.set_params(**({"variant": name} if LEARNERS[name].is_variant else {}) | settings)
