"""The table that papers print: tables by learners, with the winners in bold, mean ranks and tests against a control."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from antrules.errors import unknown_name
from antrules.export.experiments.comparisons import FIGURE_FORMATS, mean_text, name_of_test, p_text
from antrules.study.tasks import SCORES
from antrules.text_tables import Bold, latex_table, markdown_table, markdown_text

if TYPE_CHECKING:
    from antrules.study.compare import Comparison
    from antrules.study.significance import Ranking

_FORMATS = ("markdown", "latex")


def paper_table(
    comparison: "Comparison", score: str | None = None, control: str | None = None, format: str = "markdown"
) -> str:
    """One score, with a caption, as "markdown" or "latex" (booktabs). The `control` is by default the first learner."""
    if format not in _FORMATS:
        raise unknown_name("format", format, _FORMATS)
    score = comparison.score_named(score)
    learners = comparison.scores(score).columns.tolist()
    control = learners[0] if control is None else control
    if control not in learners:
        raise unknown_name("control", control, learners)
    rows = _score_rows(comparison, score)
    caption = [f"{FIGURE_FORMATS[score][0]}: mean ± standard deviation over the fits. The best of each row is in bold."]
    if len(comparison.failures):
        caption.append("A blank cell needs a fit that failed, and that learner is neither ranked nor tested.")
    if ranking := comparison.ranking(score):
        if ranking.unit == "tables":
            ranks = ranking.ranks.reindex(learners)
            rows.append(["Mean rank", *_with_best_in_bold(ranks.map("{:.2f}".format, na_action="ignore"), -ranks)])
        if control in ranking.ranks:
            rows += _test_rows(ranking, control, learners)
            caption.append(
                f"Each learner is tested against {control}, whose wins, ties and losses are over {ranking.n_units} "
                f"{ranking.unit}: {name_of_test(ranking)}, with Holm's correction. A star marks p < 0.05."
            )
        if not math.isnan(ranking.friedman_p):
            caption.append(f"Friedman's test that all are alike: p {p_text(ranking.friedman_p)}.")
    cells = pd.DataFrame(rows, columns=["Table", *learners], dtype=object)
    text = " ".join(" ".join(caption).split())
    if format == "latex":
        return f"% {text}\n{latex_table(cells)}\n"
    return f"{markdown_text(text)}\n\n{markdown_table(cells)}\n"


def _score_rows(comparison: "Comparison", score: str) -> list[list[str]]:
    means = comparison.scores(score)
    deviations = comparison.by_table()[f"{score}_sd"].unstack().reindex_like(means)
    sign = SCORES[score].sign
    rows = []
    for (table, row), (_, spreads) in zip(means.iterrows(), deviations.iterrows(), strict=True):
        texts = row.combine(spreads, lambda mean, deviation: mean_text(score, mean, deviation))
        rows.append([str(table), *_with_best_in_bold(texts, sign * row)])
    if len(means) > 1:
        overall = means.mean(skipna=False)
        rows.append(["Mean", *_with_best_in_bold(overall.map(lambda mean: mean_text(score, mean)), sign * overall)])
    return rows


def _with_best_in_bold(texts: pd.Series, merits: pd.Series) -> list[str]:
    """Learners that tie for the best are all in bold."""
    return [
        "" if math.isnan(merit) else Bold(text) if math.isclose(merit, merits.max(), rel_tol=1e-12) else text
        for text, merit in zip(texts, merits, strict=True)
    ]


def _test_rows(ranking: "Ranking", control: str, learners: list[str]) -> list[list[str]]:
    tests = ranking.against(control).to_dict("index")
    records = {name: f"{test['wins']}/{test['ties']}/{test['losses']}" for name, test in tests.items()}
    p_values = {name: p_text(test["holm_p"]) + "*" * test["differs"] for name, test in tests.items()}
    return [
        ["Control won/tied/lost", *(records.get(name, "") for name in learners)],
        ["p against the control", *(p_values.get(name, "") for name in learners)],
    ]
