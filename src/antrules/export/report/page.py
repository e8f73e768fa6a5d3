"""One HTML page for a committee. This file chooses what it says, and `templates/report.html` lays it out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from antrules.data.encoding import category_text
from antrules.data.schema import Schema
from antrules.export.figures import charts, tables
from antrules.export.figures.formats import NOTHING, amount, decimal, percent, with_interval
from antrules.export.figures.parts import Cells
from antrules.export.figures.tables import Results, capital
from antrules.export.report import summary
from antrules.export.report.rendering import render
from antrules.model.listing import Entry
from antrules.model.text.phrases import value_text
from antrules.model.text.words import condition_words
from antrules.study.results import Evaluation
from antrules.study.tasks import AMOUNT

if TYPE_CHECKING:
    from antrules.study.audit import Audit

_MOST_UNUSED_COLUMNS = 40


def to_html(audit: "Audit") -> str:
    """The report, from the result of `antrules.audit`."""
    model = audit.model
    is_scorecard = bool(audit.training.rule_rows and audit.training.rule_rows.is_scorecard)
    targets = model.target_columns[-1:] if model.task == "survival" else model.target_columns
    rate_name, rate_style = tables.rate_words(audit.training)
    return render(
        "report.html",
        title=f"{'Scorecard' if is_scorecard else 'Rules'} for {', '.join(targets)}",
        audit=audit,
        listing=model.listing,
        is_scorecard=is_scorecard,
        sentences=list(summary.sentences(audit)),
        cards=list(summary.cards(audit, "lines" if is_scorecard else "rules")),
        rules=list(_rules(audit)),
        rate_name=rate_name,
        rate_style=rate_style,
        overview=_overview(audit),
        result_charts=charts.result_charts(audit.unseen),
        result_tables={name: list(tables.result_tables(results)) for name, results in audit.unseen.items()},
        group_tables={name: list(tables.group_tables(results)) for name, results in audit.unseen.items()},
        proxies=_proxies(audit),
        peers=_peers(audit),
        peer_chart=audit.peers and charts.readability_chart(audit.peers.models, audit.held_out.headline),
        recurrences=list(_recurrences(audit)),
        columns=_columns(audit),
        exact_lines=model.listing.text(()).split("\n"),
    )


def _rules(audit: "Audit") -> Iterator[dict[str, Any]]:
    """Each entry of the listing, with its figures if it has any."""
    entries = audit.model.listing.entries
    figures = [None] * len(entries) if audit.rules is None else audit.rules.to_dict("records")
    rule_rows = audit.training.rule_rows
    named = rule_rows.named if rule_rows else [None] * len(entries)
    is_scorecard = bool(rule_rows and rule_rows.is_scorecard)
    classes = audit.training.truth.classes
    for entry, own_figures, position in zip(entries, figures, named, strict=True):
        # Among several classes, a line's rate is that of the class that it gives most points.
        counted = classes[position] if is_scorecard and position is not None and len(classes) > 2 else None
        yield {
            "entry": entry,
            "words": _words(audit.model.schema, entry),
            "figures": own_figures,
            "colour": None if is_scorecard else position,
            "counted": None if counted is None else category_text(counted),
        }


def _words(schema: Schema, entry: Entry) -> list[str]:
    """A rule's conditions, in words where they are plain tests of the table's columns. A default has none."""
    if entry.tests and all(test.column in schema.positions for test in entry.tests):
        return [condition_words(schema[test.column], test) for test in entry.tests]
    return [entry.conditions] if entry.conditions else []


def _overview(audit: "Audit") -> Cells:
    """The same figures on each set of rows, side by side."""
    named = {"Training rows": audit.training, **audit.unseen}
    figures = [_figures(results) for results in named.values()]
    names = dict.fromkeys(name for each in figures for name in each)
    rows = [[name, *(each.get(name, NOTHING) for each in figures)] for name in names]
    return Cells("", ["", *named], rows)


def _figures(results: Results) -> dict[str, str]:
    figures = {"Rows": amount(results.n_rows)}
    if isinstance(results, Evaluation):
        ends = results.auc_interval(results.event) if results.event is not None else None
        figures["AUC"] = with_interval(results.auc, *ends, decimal) if ends else decimal(results.auc)
        figures["Accuracy"] = with_interval(results.accuracy, *results.interval)
        figures["Accuracy of the commonest class"] = percent(results.baseline)
    else:
        found = results.headline
        figures[capital(found.name)] = with_interval(found.value, found.low, found.high, found.text)
        if results.truth.task == AMOUNT:
            figures["Root mean squared error"] = amount(results.rmse)
            figures["That of always giving the mean"] = amount(results.baseline)
        else:
            figures["Baseline"] = found.text(found.baseline)
    return figures | tables.further_figures(results)


def _proxies(audit: "Audit") -> Cells:
    rows = [[row["protected"], row["column"], f"{row['association']:.2f}"] for row in audit.proxies.to_dict("records")]
    note = "On the training rows. The association (Cramér's V) runs from 0 to 1; from 0.3, a column is a stand-in."
    return Cells("Which used columns stand in for them", ["Protected", "Used column", "Association"], rows, note, 2)


def _peers(audit: "Audit") -> Cells | None:
    if audit.peers is None:
        return None
    found = audit.held_out.headline
    rows = [
        [
            capital(row["shape"]) + (f", {row['settings']}" if row["settings"] else ""),
            amount(round(row["n_conditions"], 1)),
            with_interval(row["score"], row["low"], row["high"], found.text),
        ]
        for row in audit.peers.models.to_dict("records")
    ]
    return Cells("", ["Model", "Conditions", capital(found.name)], rows)


def _recurrences(audit: "Audit") -> Iterator[dict[str, Any]]:
    """Each used column, with its conditions."""
    tests = audit.stability.conditions.to_dict("records")
    for used in audit.stability.columns.to_dict("records"):
        column = audit.model.schema[used["column"]]
        conditions = []
        for test in (each for each in tests if each["column"] == column.name):
            cuts = dict.fromkeys(value_text(column, cut) for cut in (test["lowest"], test["highest"]) if cut)
            words = condition_words(column, test["condition"])
            conditions.append({"words": words, "recurs": test["recurs"], "cuts": " to ".join(cuts)})
        yield {"name": column.name, "recurs": used["recurs"], "conditions": conditions}


def _columns(audit: "Audit") -> Cells:
    used = set(audit.model.used_columns)
    columns = sorted(audit.model.schema.columns, key=lambda column: column.name not in used)
    rows = [
        [
            column.name,
            column.kind,
            "yes" if column.name in used else "no",
            amount(audit.missing.get(column.name, 0)),
        ]
        for column in columns[: len(used) + _MOST_UNUSED_COLUMNS]
    ]
    note = f"{len(columns) - len(rows):,} more unused columns are not shown." if len(columns) > len(rows) else ""
    return Cells("Columns", ["Column", "Read as", "Used", "Blank cells"], rows, note, 3)
