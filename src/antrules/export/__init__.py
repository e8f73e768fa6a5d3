"""Models and results in other languages and forms. Each exporter loads on first use."""

from antrules.lazy import lazy_names

_HOMES: dict[str, str] = {
    "comparison_latex": "experiments.comparisons",
    "comparison_markdown": "experiments.comparisons",
    "plot_accuracy_and_size": "plots.comparisons",
    "plot_aspects": "plots.aspects",
    "plot_confusion": "plots.results",
    "plot_critical_difference": "plots.comparisons",
    "plot_effectiveness": "plots.effectiveness",
    "plot_front": "plots.results",
    "plot_history": "plots.convergence",
    "plot_memberships": "plots.memberships",
    "plot_net": "petri.picture",
    "plot_rules": "plots.results",
    "plot_timeline": "plots.timeline",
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
