"""Learn models that people can read. Names load on first use, so `import antrules` is instant."""

from typing import TYPE_CHECKING

from antrules.lazy import lazy_names

if TYPE_CHECKING:
    from antrules import contours as contours
    from antrules import export as export
    from antrules import patterns as patterns
    from antrules import study as study
    from antrules.data.blanks import allow_blank as allow_blank
    from antrules.errors import DataWarning as DataWarning
    from antrules.errors import InputError as InputError
    from antrules.io.engines.opening import open_table as open_table
    from antrules.io.reading import read_table as read_table
    from antrules.learners.adr_miner import ADRMinerClassifier as ADRMinerClassifier
    from antrules.learners.ant_miner import AntMinerClassifier as AntMinerClassifier
    from antrules.learners.ant_miner_stream import StreamAntMinerClassifier as StreamAntMinerClassifier
    from antrules.learners.ant_miner_tasks import AntMinerRegressor as AntMinerRegressor
    from antrules.learners.ant_miner_tasks import HierarchicalAntMiner as HierarchicalAntMiner
    from antrules.learners.ant_miner_tasks import MultiLabelAntMiner as MultiLabelAntMiner
    from antrules.learners.ant_tree_miner import AntTreeMinerClassifier as AntTreeMinerClassifier
    from antrules.learners.ant_tree_miner import AntTreeMinerMClassifier as AntTreeMinerMClassifier
    from antrules.learners.c45 import C45Classifier as C45Classifier
    from antrules.learners.ensembles import DeepEnsembleClassifier as DeepEnsembleClassifier
    from antrules.learners.ensembles import MSMRLClassifier as MSMRLClassifier
    from antrules.learners.fuzzy import FuzzyRuleClassifier as FuzzyRuleClassifier
    from antrules.learners.genetic import GeneticClassifier as GeneticClassifier
    from antrules.learners.priced.automatic import AntAutoClassifier as AntAutoClassifier
    from antrules.learners.priced.lists import AntRulesClassifier as AntRulesClassifier
    from antrules.learners.priced.scorecards import AntScoreClassifier as AntScoreClassifier
    from antrules.learners.priced.scorecards import AntScoreRegressor as AntScoreRegressor
    from antrules.learners.priced.scorecards import AntScoreSurvival as AntScoreSurvival
    from antrules.learners.prism import PrismClassifier as PrismClassifier
    from antrules.learners.prism import PrismCTCClassifier as PrismCTCClassifier
    from antrules.learners.registry import make_learner as make_learner
    from antrules.learners.sequence_features import SequenceFeatures as SequenceFeatures
    from antrules.model.base import Classifier as Classifier
    from antrules.model.base import Model as Model
    from antrules.model.decisions.needs import NeedWarning as NeedWarning
    from antrules.model.fuzzy.rules import FuzzyRules as FuzzyRules
    from antrules.model.predicates.functions import Function as Function
    from antrules.model.rule_model import RuleClassifier as RuleClassifier
    from antrules.model.rule_model import RuleModel as RuleModel
    from antrules.model.stack.stack import Stack as Stack
    from antrules.model.storage.loading import load as load
    from antrules.model.trees.models import ClassTrees as ClassTrees
    from antrules.model.trees.models import DecisionTree as DecisionTree
    from antrules.monitoring.changes.results import diff as diff
    from antrules.monitoring.drift.results import monitor as monitor
    from antrules.monitoring.imitation import imitate as imitate
    from antrules.study.audit import audit as audit
    from antrules.study.compare import compare as compare
    from antrules.study.estimate import estimate as estimate
    from antrules.study.evaluation import evaluate as evaluate
    from antrules.study.tune import tune as tune

__version__ = "0.2.0"

_HOMES = {
    "ADRMinerClassifier": "learners.adr_miner",
    "allow_blank": "data.blanks",
    "AntMinerClassifier": "learners.ant_miner",
    "AntMinerRegressor": "learners.ant_miner_tasks",
    "AntRulesClassifier": "learners.priced.lists",
    "AntScoreClassifier": "learners.priced.scorecards",
    "AntScoreRegressor": "learners.priced.scorecards",
    "AntScoreSurvival": "learners.priced.scorecards",
    "AntAutoClassifier": "learners.priced.automatic",
    "NeedWarning": "model.decisions.needs",
    "AntTreeMinerClassifier": "learners.ant_tree_miner",
    "AntTreeMinerMClassifier": "learners.ant_tree_miner",
    "audit": "study.audit",
    "C45Classifier": "learners.c45",
    "Classifier": "model.base",
    "ClassTrees": "model.trees.models",
    "compare": "study.compare",
    "DataWarning": "errors",
    "DecisionTree": "model.trees.models",
    "DeepEnsembleClassifier": "learners.ensembles",
    "diff": "monitoring.changes.results",
    "estimate": "study.estimate",
    "evaluate": "study.evaluation",
    "Function": "model.predicates.functions",
    "FuzzyRuleClassifier": "learners.fuzzy",
    "FuzzyRules": "model.fuzzy.rules",
    "GeneticClassifier": "learners.genetic",
    "HierarchicalAntMiner": "learners.ant_miner_tasks",
    "imitate": "monitoring.imitation",
    "InputError": "errors",
    "load": "model.storage.loading",
    "make_learner": "learners.registry",
    "Model": "model.base",
    "monitor": "monitoring.drift.results",
    "MSMRLClassifier": "learners.ensembles",
    "MultiLabelAntMiner": "learners.ant_miner_tasks",
    "open_table": "io.engines.opening",
    "PrismClassifier": "learners.prism",
    "PrismCTCClassifier": "learners.prism",
    "read_table": "io.reading",
    "RuleClassifier": "model.rule_model",
    "RuleModel": "model.rule_model",
    "SequenceFeatures": "learners.sequence_features",
    "Stack": "model.stack.stack",
    "StreamAntMinerClassifier": "learners.ant_miner_stream",
    "tune": "study.tune",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES, ("contours", "export", "patterns", "study"))
