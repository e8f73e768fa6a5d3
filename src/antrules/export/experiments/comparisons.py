"""The results of experiments in words and tables."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from antrules.study.tasks import SCORES
from antrules.text_tables import latex_table, markdown_table, markdown_text, plain_table

if TYPE_CHECKING:
    from antrules.study.compare import Comparison
    from antrules.study.significance import Ranking
    from antrules.study.tune import Tuning

SCORE_NAMES = {name: score.title for name, score in SCORES.items()}

# Each figure's heading, scale and format.
FIGURE_FORMATS = {
    "accuracy": ("Accuracy %", 100, ".1f"),
    "balanced_accuracy": ("Balanced %", 100, ".1f"),
    "auc": ("AUC", 1, ".3f"),
    "log_loss": ("Log loss", 1, ".3f"),
    "r2": ("R²", 1, ".3f"),
    "rmse": ("RMSE", 1, ".4g"),
    "concordance": ("Concordance", 1, ".3f"),
    "n_rules": ("Rules", 1, ".1f"),
    "n_conditions": ("Conditions", 1, ".1f"),
    "seconds": ("Seconds", 1, ".3f"),
}
_MOST_PAIRS_ON_SCREEN = 15
_FEWEST_TABLES_FOR_WILCOXON = 6


class _Section(NamedTuple):
    title: str
    notes: list[str]
    cells: pd.DataFrame | None = None
    n_labels: int = 1


def comparison_text(comparison: "Comparison", score: str | None = None) -> str:
    """The summary, the tests and the failures, for a terminal."""
    blocks = []
    for section in _sections(comparison, score, is_brief=True):
        blocks.append("\n".join(section.notes))
        blocks += [] if section.cells is None else [plain_table(section.cells, section.n_labels)]
    return "\n\n".join(blocks)


def comparison_markdown(comparison: "Comparison", score: str | None = None) -> str:
    """The summary, the tests, the failures and each table's results."""
    blocks = []
    for section in _sections(comparison, score):
        blocks += [f"## {section.title}", *map(markdown_text, section.notes)]
        blocks += [] if section.cells is None else [markdown_table(section.cells, section.n_labels)]
    return "\n\n".join(blocks) + "\n"


def comparison_latex(comparison: "Comparison", score: str | None = None) -> str:
    """The same tables as `comparison_markdown`, for the booktabs package. The notes become comments."""
    blocks = []
    for section in _sections(comparison, score):
        lines = [f"% {' '.join(note.split())}" for note in (section.title, *section.notes)]
        lines += [] if section.cells is None else [latex_table(section.cells, section.n_labels)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def tuning_text(tuning: "Tuning") -> str:
    lines = ["Settings chosen on all the rows:"]
    for table, learners in tuning.best.items():
        for learner, settings in learners.items():
            options = " ".join(f"--set {name}={value}" for name, value in settings.items())
            lines.append(f"  {table}, {learner}: {options or 'as given'}")
    if failures := failure_lines(tuning.trials):
        lines += ["", "Trials that failed, and were never chosen:", *failures]
    measured = comparison_text(tuning.comparison, tuning.score)
    return "\n".join(["Measured on outer folds that no search saw.", measured, "", *lines])


def failure_lines(results: pd.DataFrame) -> list[str]:
    """A line for each learner and table with failures, with the first message."""
    errors = results.groupby(["learner", "table"], sort=False)["error"].agg(["count", "size", "first"])
    return [
        f"{learner} on {table}: {count} of {size} failed: {message}"
        for learner, table, count, size, message in errors.reset_index().to_numpy(object)
        if count
    ]


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def mean_text(figure: str, mean: float, deviation: float = math.nan) -> str:
    _, scale, layout = FIGURE_FORMATS[figure]
    if math.isnan(mean):
        return ""
    return f"{scale * mean:{layout}}" + ("" if math.isnan(deviation) else f" ± {scale * deviation:{layout}}")


def name_of_test(ranking: "Ranking") -> str:
    return "Wilcoxon's test" if ranking.unit == "tables" else "a t-test corrected for shared training rows"


def _sections(comparison: "Comparison", score: str | None, is_brief: bool = False) -> Iterator[_Section]:
    n_tables = comparison.results["table"].nunique()
    ranking = comparison.ranking(score)
    cells = _figure_cells(comparison.summary())
    if ranking and ranking.unit == "tables":
        cells["Rank"] = cells["Learner"].map(ranking.ranks.map("{:.2f}".format)).fillna("")
    spread = f"{n_tables} tables" if n_tables > 1 else "the fits"
    yield _Section("Summary", [f"Mean ± standard deviation over {spread}."], cells)
    if ranking:
        yield _tests(ranking, is_brief)
    if failures := failure_lines(comparison.results):
        note = "Some fits failed. Means that need them are blank, and the tests leave those learners out."
        yield _Section("Failures", [note, *failures])
    if n_tables > 1 and not is_brief:
        yield _Section(
            "By table", ["Mean ± standard deviation over the fits."], _figure_cells(comparison.by_table()), 2
        )


def _figure_cells(figures: pd.DataFrame) -> pd.DataFrame:
    cells = figures.index.to_frame(index=False).rename(columns=str.capitalize)
    for name, (heading, _, _) in FIGURE_FORMATS.items():
        if name not in figures:
            continue
        cells[heading] = [
            mean_text(name, mean, sd) for mean, sd in zip(figures[name], figures[f"{name}_sd"], strict=True)
        ]
    if figures["failed"].any():
        cells["Failed"] = [f"{failed}/{fits}" for failed, fits in zip(figures["failed"], figures["fits"], strict=True)]
    return cells


def _tests(ranking: "Ranking", is_brief: bool) -> _Section:
    score = SCORES[ranking.score]
    what = f"Savings in {score.title}" if score.is_loss else f"Differences in {score.title}, in points,"
    layout = "+.3g" if score.is_loss else "+.1f"
    notes = [f"{what} over {ranking.n_units} {ranking.unit}: {name_of_test(ranking)}, with Holm's correction."]
    if not math.isnan(ranking.friedman_p):
        notes.append(f"Friedman's test that all are alike: p {p_text(ranking.friedman_p)}.")
    if ranking.unit == "tables" and ranking.n_units < _FEWEST_TABLES_FOR_WILCOXON:
        notes.append(f"With fewer than {_FEWEST_TABLES_FOR_WILCOXON} tables, no difference can reach p < 0.05.")
    pairs = ranking.pairs
    if is_brief and len(pairs) > _MOST_PAIRS_ON_SCREEN:
        notes.append(f"These are the best learner's pairs; the saved tables have all {len(pairs)}.")
        pairs = pairs[pairs["first"] == ranking.ranks.index[0]]
    cells = pd.DataFrame(
        {
            "Learner": pair["first"],
            "Against": pair["second"],
            "Difference": f"{score.scale * pair['difference']:{layout}}",
            "95% interval": f"{score.scale * pair['low']:{layout}} to {score.scale * pair['high']:{layout}}",
            "Won/tied/lost": f"{pair['wins']}/{pair['ties']}/{pair['losses']}",
            "p": p_text(pair["holm_p"]),
            "Verdict": "differs" if pair["differs"] else "may be noise",
        }
        for pair in pairs.to_dict("records")
    )
    return _Section("Tests", notes, cells, 2)
