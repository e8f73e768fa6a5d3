"""One HTML page for a committee. It has no scripts and fetches nothing."""

import math
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from antrules.data.encoding import category_text
from antrules.export.palette import colour
from antrules.export.report.charts import bar, front_chart
from antrules.export.report.wording import condition_words, rule_words

if TYPE_CHECKING:
    from antrules.study.audit import Audit
    from antrules.study.results import Evaluation

_MOST_RECURRENCES, _MOST_COLUMNS, _MOST_CLASSES = 15, 60, 15


def to_html(audit: "Audit") -> str:
    """The report on a classifier, from the result of `antrules.study.audit.audit`."""
    title = _text(f"Rules for {audit.model.target.name}")
    sections = {
        "rules": ("The rules", _rules(audit)),
        "results": ("Results on unseen rows", _results(audit.held_out, audit.method)),
        "front": ("Accuracy against size", _front(audit)),
        "stability": ("Conditions that recur", _stability(audit)),
        "checks": ("Data checks", _checks(audit)),
        "record": ("Settings and data", _record(audit)),
    }
    body = "\n".join(
        f'<section id="{name}"><h2>{heading}</h2>\n{"".join(parts)}</section>'
        for name, (heading, parts) in sections.items()
    )
    style = files("antrules.export.report").joinpath("templates/report.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<title>{title}</title><style>{style}</style></head>\n"
        f"<body><h1>{title}</h1>{''.join(_headline(audit))}\n{body}\n</body></html>\n"
    )


def _headline(audit: "Audit") -> Iterator[str]:
    model, results = audit.model, audit.held_out
    source = f" of {_text(audit.source)}" if audit.source else ""
    yield f'<p class="note">Learnt from {audit.training.n_rows:,} rows{source}.</p><div class="figures">'
    for figure, meaning in (
        (_percent(results.accuracy), f"right on unseen rows ({_range(*results.interval)})"),
        (_percent(results.baseline), "right by always giving the commonest class"),
        (_decimal(results.auc), "AUC on unseen rows (0.5 is chance)"),
        (model.n_rules, f"rules, the default included, with {model.n_conditions} conditions"),
    ):
        yield f"<div><b>{figure}</b>{meaning}</div>"
    yield "</div>"
    if audit.checks:
        yield f'<p class="alert">The <a href="#checks">data checks</a> have {len(audit.checks)} finding(s).</p>'


def _rules(audit: "Audit") -> Iterator[str]:
    model, training = audit.model, audit.training
    assert training.rules is not None and training.rule_classes is not None
    yield f"<p>{_text(model.listing.heading)} A blank cell meets only the condition “is missing”.</p>"
    rows = []
    for rule, words, counts in zip(
        training.rules.to_dict("records"), rule_words(model), training.rule_classes, strict=True
    ):
        test = "If " + " <i>and</i> ".join(map(_text, words)) if words else "Otherwise"
        amounts = [(at, int(count)) for at, count in enumerate(counts) if count]
        shares = bar((colour(at), count / rule["rows"]) for at, count in amounts)
        rows.append(
            [
                rule["rule"],
                test,
                _class(rule["prediction"], training.classes.index(rule["prediction"])),
                f"{bar([('#59636e', rule['rows'] / training.n_rows)])}{rule['rows']:,} "
                f"({rule['rows'] / training.n_rows:.0%})",
                shares + ", ".join(f"{_label(training.classes[at])}&nbsp;{count:,}" for at, count in amounts),
            ]
        )
    yield _table(["Rule", "When", "Predict", "Training rows decided", "Their true classes"], rows)


def _results(results: "Evaluation", method: str) -> Iterator[str]:
    yield (
        f"<p>Measured by {method}: the same learner was run without some rows, and its rules were tested on those, "
        f"{results.n_rows:,} in all. Ranges are 95% intervals.</p>"
    )
    rows = [
        [
            _class(row["class"], at),
            f"{row['rows']:,}",
            _percent(row["recall"]),
            _range(row["low"], row["high"]),
            _decimal(row["auc"]),
        ]
        for at, row in enumerate(results.per_class().to_dict("records"))
    ]
    yield _table(["True class", "Rows", "Found (recall)", "Range", "AUC"], rows)
    names, counts = list(map(_label, results.classes)), results.confusion.tolist()
    if len(names) <= _MOST_CLASSES:
        rows = [[name, *(f"{count:,}" for count in row)] for name, row in zip(names, counts, strict=True)]
        yield _table(["True class", *(f"Predicted {name}" for name in names)], rows)
    else:  # the matrix would not fit a page
        errors = [
            (count, true, said) for true, row in enumerate(counts) for said, count in enumerate(row) if true != said
        ]
        worst = [
            [names[true], names[said], count]
            for count, true, said in sorted(errors, reverse=True)[:_MOST_CLASSES]
            if count
        ]
        yield _table(["Commonest errors: true class", "Predicted", "Rows"], worst)


def _front(audit: "Audit") -> Iterator[str]:
    points = [] if audit.front is None else list(zip(audit.front["n_conditions"], audit.front["accuracy"], strict=True))
    if points:
        yield "<p>Each dot is a list from the default learner, at its size and its cross-validated accuracy.</p>"
    yield front_chart(points, (audit.model.n_conditions, audit.held_out.accuracy), audit.held_out.baseline)


def _stability(audit: "Audit") -> Iterator[str]:
    yield (
        f"<p>The rules were learnt again on {audit.n_resamples} different samples of most of the rows. "
        "A condition that seldom recurs may be an accident of this table.</p>"
    )
    rows = []
    for found in audit.recurrences[:_MOST_RECURRENCES]:
        words = condition_words(audit.model.schema[found.column], *found.tests) if found.tests else found.column
        share = bar([(colour(0), found.n_models / audit.n_resamples)])
        rows.append([_text(words), f"{share}{found.n_models} of {audit.n_resamples}"])
    yield _table(["Condition", "Samples"], rows) if rows else "<p>No sample gave a rule with a condition.</p>"
    if (n_more := len(audit.recurrences) - len(rows)) > 0:
        yield f'<p class="note">{n_more} more are not shown.</p>'


def _checks(audit: "Audit") -> Iterator[str]:
    found = audit.checks or ["No column gives the class away, and every class is predicted."]
    yield "<ul>" + "".join(f"<li>{_text(finding)}</li>" for finding in found) + "</ul>"
    used = set(audit.model.used_columns)
    columns = sorted(audit.model.schema.columns, key=lambda column: column.name not in used)
    rows = [
        [
            _text(column.name),
            column.kind + (f", {len(column.categories)} values" if column.categories else ""),
            f"{audit.missing.get(column.name, 0):,}",
            "yes" if column.name in used else "no",
        ]
        for column in columns[:_MOST_COLUMNS]
    ]
    yield _table(["Column", "Read as", "Blank cells", "In the rules"], rows)
    if len(columns) > len(rows):
        yield f'<p class="note">{len(columns) - len(rows):,} more columns are not shown.</p>'


def _record(audit: "Audit") -> Iterator[str]:
    origin = audit.model.origin
    facts = {
        "Learner": origin.get("learner"),
        "Settings": ", ".join(f"{name}={value}" for name, value in origin.get("settings", {}).items()) or "defaults",
        "Seed": origin.get("seed"),
        "Version": f"antrules {origin.get('version')}",
        "Data fingerprint": audit.fingerprint,
    }
    yield "<dl>" + "".join(f"<dt>{name}</dt><dd>{_text(str(fact))}</dd>" for name, fact in facts.items()) + "</dl>"
    yield f"<h3>The exact rules</h3><pre>{escape(str(audit.model))}</pre>"


def _table(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>"


def _text(text: str) -> str:
    """A user's text as HTML, with what cannot be seen spelt out."""
    return escape("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text))


def _label(label: Any) -> str:
    return _text(category_text(label))


def _class(label: Any, position: int) -> str:
    return f'<span class="dot" style="background:{colour(position)}"></span><b>{_label(label)}</b>'


def _percent(share: float) -> str:
    return "none" if math.isnan(share) else f"{share:.1%}"


def _decimal(number: float) -> str:
    return "none" if math.isnan(number) else f"{number:.2f}"


def _range(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{low:.1%} to {high:.1%}"
