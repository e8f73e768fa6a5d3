"""Models and results in other languages and forms. Each exporter loads on first use."""

from typing import TYPE_CHECKING

from antrules.lazy import lazy_names

if TYPE_CHECKING:
    from antrules.export.code.pmml import to_pmml as to_pmml
    from antrules.export.code.python import to_python as to_python
    from antrules.export.code.sql import to_sql as to_sql
    from antrules.export.code.sql import to_where as to_where
    from antrules.export.experiments.comparisons import comparison_latex as comparison_latex
    from antrules.export.experiments.comparisons import comparison_markdown as comparison_markdown
    from antrules.export.experiments.folders import save_comparison as save_comparison
    from antrules.export.experiments.folders import save_tuning as save_tuning
    from antrules.export.experiments.paper import paper_table as paper_table
    from antrules.export.petri.formats import to_dot as to_dot
    from antrules.export.petri.formats import to_pnml as to_pnml
    from antrules.export.petri.picture import plot_net as plot_net
    from antrules.export.plots.aspects import plot_aspects as plot_aspects
    from antrules.export.plots.charts import plot_bands as plot_bands
    from antrules.export.plots.charts import plot_calibration as plot_calibration
    from antrules.export.plots.charts import plot_gains as plot_gains
    from antrules.export.plots.charts import plot_precision_recall as plot_precision_recall
    from antrules.export.plots.charts import plot_readability as plot_readability
    from antrules.export.plots.charts import plot_roc as plot_roc
    from antrules.export.plots.charts import plot_survival as plot_survival
    from antrules.export.plots.comparisons import plot_accuracy_and_size as plot_accuracy_and_size
    from antrules.export.plots.comparisons import plot_critical_difference as plot_critical_difference
    from antrules.export.plots.comparisons import plot_trials as plot_trials
    from antrules.export.plots.convergence import plot_history as plot_history
    from antrules.export.plots.convergence import plot_trace as plot_trace
    from antrules.export.plots.effectiveness import plot_effectiveness as plot_effectiveness
    from antrules.export.plots.memberships import plot_memberships as plot_memberships
    from antrules.export.plots.results import plot_confusion as plot_confusion
    from antrules.export.plots.results import plot_front as plot_front
    from antrules.export.plots.results import plot_rules as plot_rules
    from antrules.export.plots.timeline import plot_timeline as plot_timeline
    from antrules.export.plots.tree import to_svg as to_svg
    from antrules.export.report.page import to_html as to_html

_HOMES: dict[str, str] = {
    "comparison_latex": "experiments.comparisons",
    "comparison_markdown": "experiments.comparisons",
    "paper_table": "experiments.paper",
    "plot_accuracy_and_size": "plots.comparisons",
    "plot_aspects": "plots.aspects",
    "plot_bands": "plots.charts",
    "plot_calibration": "plots.charts",
    "plot_confusion": "plots.results",
    "plot_critical_difference": "plots.comparisons",
    "plot_effectiveness": "plots.effectiveness",
    "plot_front": "plots.results",
    "plot_gains": "plots.charts",
    "plot_history": "plots.convergence",
    "plot_memberships": "plots.memberships",
    "plot_net": "petri.picture",
    "plot_precision_recall": "plots.charts",
    "plot_readability": "plots.charts",
    "plot_roc": "plots.charts",
    "plot_rules": "plots.results",
    "plot_survival": "plots.charts",
    "plot_timeline": "plots.timeline",
    "plot_trace": "plots.convergence",
    "plot_trials": "plots.comparisons",
    "save_comparison": "experiments.folders",
    "save_tuning": "experiments.folders",
    "to_dot": "petri.formats",
    "to_html": "report.page",
    "to_pmml": "code.pmml",
    "to_pnml": "petri.formats",
    "to_python": "code.python",
    "to_sql": "code.sql",
    "to_svg": "plots.tree",
    "to_where": "code.sql",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
