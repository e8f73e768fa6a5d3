"""An experiment's folder. What does not apply is removed, so that no file describes an earlier run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from antrules.errors import InputError, MissingExtraError
from antrules.export.experiments.comparisons import comparison_latex, comparison_markdown
from antrules.export.experiments.paper import paper_table
from antrules.export.plots.comparisons import plot_accuracy_and_size, plot_critical_difference, plot_trials
from antrules.io.files import FilePath, atomic_write
from antrules.io.writing import write_csv

if TYPE_CHECKING:
    from antrules.study.compare import Comparison
    from antrules.study.tune import Tuning

_PICTURE_FORMATS = ("png", "pdf")
_OF_TUNING = ("trials.csv", "best.json", "trials.png", "trials.pdf")


def save_comparison(
    comparison: "Comparison", folder: FilePath, score: str | None = None, control: str | None = None
) -> list[str]:
    """Write the raw results, the tables and the plots. Returns the reason for each plot that was left out."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(comparison.results, folder / "results.csv")
    write_csv(comparison.summary().reset_index(), folder / "summary.csv")
    for name in ("pairs.csv", *_OF_TUNING):
        (folder / name).unlink(missing_ok=True)
    if ranking := comparison.ranking(score):
        write_csv(ranking.pairs, folder / "pairs.csv")
    _write_text(comparison_markdown(comparison, score), folder / "summary.md")
    _write_text(comparison_latex(comparison, score), folder / "summary.tex")
    _write_text(paper_table(comparison, score, control), folder / "paper.md")
    _write_text(paper_table(comparison, score, control, "latex"), folder / "paper.tex")
    return [
        *_draw(lambda: plot_critical_difference(comparison, score), folder / "critical-difference"),
        *_draw(lambda: plot_accuracy_and_size(comparison, score), folder / "accuracy-size"),
    ]


def save_tuning(tuning: "Tuning", folder: FilePath) -> list[str]:
    """Write the outer folds as a comparison, and the trials and the chosen settings beside it."""
    left_out = save_comparison(tuning.comparison, folder, tuning.score)
    write_csv(tuning.trials, Path(folder, "trials.csv"))
    _write_text(json.dumps(tuning.best, indent=2, default=repr) + "\n", Path(folder, "best.json"))
    return left_out + _draw(lambda: plot_trials(tuning), Path(folder, "trials"))


def _write_text(text: str, path: Path) -> None:
    with atomic_write(path) as stream:
        stream.write(text)


def _draw(plot: Callable[[], Any], stem: Path) -> list[str]:
    paths = {format: stem.with_suffix(f".{format}") for format in _PICTURE_FORMATS}
    try:
        figure = plot()
    except (InputError, MissingExtraError) as error:
        for path in paths.values():
            path.unlink(missing_ok=True)
        return [f"No {stem.name} plot: {error}."]
    for format, path in paths.items():
        with atomic_write(path, "wb") as stream:
            figure.savefig(stream, format=format, dpi=150)
    return []
