"""The report for each task, as text and in a browser, and the commands and plots that give the same figures."""

import io
import json
import os
import re
import shutil
import subprocess
from html import escape, unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loan_tables import loans

from antrules import InputError, audit, evaluate, export, load, make_learner

NAME = "<b>debt</b> & $x^$"
VALUE = "</td><script>document.title='ran'</script>"
LABEL = "<img src=x> $\\bad$"
BROWSER = os.environ.get("ANTRULES_BROWSER") or shutil.which("chromium")
CHARTS = {
    "risk": ["ROC curve", "Precision and recall", "Gains", "Calibration", "AUC against size"],
    "classes": ["Calibration", "Accuracy against size"],
    "amount": ["Predicted against actual", "Errors by band", "R² against size"],
    "survival": [
        "Survival by band of score: held-out rows",
        "Survival by band of score: test rows",
        "Calibration",
        "Concordance against size",
    ],
}
WIDTHS = (360, 1000)
# Says what the browser made of each framed page.
PROBE = """<script>const framed = [...document.querySelectorAll('iframe')];
onload = () => document.title = JSON.stringify(framed.map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const width = element => element.getBoundingClientRect().width;
  return {
    foreign: all('img, link, iframe, script').length,
    fetched: frame.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    scrolling: all('.scroll').filter(table => table.scrollWidth > table.clientWidth).length,
    narrowest_chart: Math.min(...all('svg').map(width)),
    shares: all('#rules .share .bar').map(bar => width(bar.firstChild) / width(bar)),
    text: page.body.innerText, title: page.title}}))</script>"""


@pytest.fixture(scope="module")
def audits():
    table = loans(500).drop(columns="customer_id").rename(columns={"debt (%)": NAME})
    table = table.replace({"rent": VALUE, "bad": LABEL})
    X = table.drop(columns="outcome")
    outcome = table["outcome"]
    lives = np.random.default_rng(0).exponential(np.where(outcome == LABEL, 10, 40))
    tasks = {
        "risk": ("antrules", outcome),
        "classes": ("scorecard", outcome.mask(X["age"] > 60, "old")),
        "amount": ("scorecard-reg", (X[NAME] + 30 * (outcome == LABEL)).rename("outcome")),
        "survival": ("scorecard-survival", pd.DataFrame({"months": lives.clip(0, 30), "outcome": 1 * (lives < 30)})),
    }
    found = {}
    for task, (name, y) in tasks.items():
        learner = make_learner(name, random_state=7).fit(X[:400], y[:400])
        test = (X[400:], y[400:])
        found[task] = audit(learner, X[:400], y[:400], test=test, protected=["housing"], source="<loans>.csv")
    return found


def browse(folder, *arguments):
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, "--headless", "--disable-sync", *quiet.split(), *as_root, f"--user-data-dir={folder}/profile"]
    return subprocess.run([*command, *arguments], capture_output=True, check=True, timeout=60).stdout.decode()


@pytest.mark.parametrize("task", CHARTS)
def test_the_report_has_every_part(task, audits):
    audited = audits[task]
    page = export.to_html(audited)
    sections = "summary rules results held-out test groups readability stability checks data record"
    assert re.findall(r'<section id="([\w-]+)"', page) == sections.split()
    assert re.findall(r"<figure>\s*<h3>(.*?)</h3>", page) == CHARTS[task]
    for results in (audited.training, audited.held_out, audited.test):
        assert results.headline.text(results.headline.value) in page
    assert page.count('data-name="Recurs"') == audited.model.n_rules
    assert audited.fingerprint in page and "<dd>7</dd>" in page and not re.search(r"\b(nan|None)\b", page)
    assert "It beats the baseline" in page
    assert audited.peers.models["score"].notna().all()


@pytest.mark.skipif(not BROWSER, reason="needs chromium; see .ci/browser")
def test_in_a_browser(audits, tmp_path):
    # Without their policy, so that only the escaping keeps the user's text inert.
    pages = [re.sub("<meta http-equiv.*", "", export.to_html(audited)) for audited in audits.values()]
    frames = [f'<iframe width="{width}" srcdoc="{escape(page)}"></iframe>' for width in WIDTHS for page in pages]
    (tmp_path / "probe.html").write_text('<meta charset="utf-8">' + "".join(frames) + PROBE, encoding="utf-8")
    shown = browse(tmp_path, "--dump-dom", (tmp_path / "probe.html").as_uri())
    every_view = json.loads(unescape(re.search("<title>(.*?)</title>", shown)[1]))
    for seen, audited in zip(every_view, [*audits.values()] * len(WIDTHS), strict=True):
        assert (seen["foreign"], seen["fetched"], seen["overflow"]) == (0, 0, 0)
        assert seen["title"].endswith(" for outcome") and seen["narrowest_chart"] > 280
        assert NAME in seen["text"] and VALUE in seen["text"]
        assert seen["shares"] == pytest.approx((audited.rules["rows"] / 400).tolist(), abs=0.02)
    assert LABEL in every_view[0]["text"]
    assert [seen["scrolling"] for seen in every_view[len(audits) :]] == [0] * len(audits)
    (tmp_path / "report.html").write_text("".join(pages), encoding="utf-8")
    browse(tmp_path, f"--print-to-pdf={tmp_path}/report.pdf", (tmp_path / "report.html").as_uri())
    assert 16 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 40


def test_plots_show_the_counts_and_take_any_text(audits):
    audited = audits["risk"]
    rules = export.plot_rules(audited.training)
    confusion = export.plot_confusion(audited.held_out)
    front = export.plot_front(pd.DataFrame({"n_conditions": [3, 1], "accuracy": [0.75, 0.5]}))
    assert sum(bar.get_width() for bar in rules.axes[0].patches) == 400
    assert sum(int(text.get_text()) for text in confusion.axes[0].texts) == 400
    assert front.axes[0].lines[0].get_xydata().tolist() == [[1, 50], [3, 75]]
    for figure in (rules, confusion, export.plot_readability(audited), export.plot_precision_recall(audited)):
        figure.savefig(io.BytesIO(), format="png")


def test_plots_show_the_frames(audits):
    def points(figure):
        return figure.axes[0].lines[0].get_xydata().T

    risk = audits["risk"].test
    amount = audits["amount"].test
    alarms, recalls = points(export.plot_roc(risk))
    assert np.trapezoid(recalls, alarms) == pytest.approx(risk.auc, abs=0.002)
    np.testing.assert_allclose(points(export.plot_gains(risk))[:, 1:], risk.bands[["flagged", "caught"]].T)
    np.testing.assert_allclose(points(export.plot_calibration(amount)), amount.bands[["predicted", "actual"]].T)
    np.testing.assert_allclose(points(export.plot_bands(amount))[1], amount.bands["mae"])
    curves = audits["survival"].held_out.survival.curves
    assert points(export.plot_survival(audits["survival"]))[1, -1] == curves.query("band == 1")["survival"].min()
    with pytest.raises(InputError, match="two classes"):
        export.plot_roc(amount)


@pytest.mark.parametrize(("algorithm", "target"), [("mulam", ["outcome", "owns"]), ("msmrl", ["outcome"])])
def test_other_kinds_have_a_report(algorithm, target, monkeypatch):
    monkeypatch.setattr("antrules.study.audit.peers_of", lambda *_: None)
    table = loans(120).drop(columns="customer_id").assign(owns=lambda rows: rows["housing"] == "own")
    X = table.drop(columns=target)
    y = table[target].squeeze()
    learner = make_learner(algorithm, random_state=0).fit(X, y)
    assert export.to_html(audit(learner, X, y)).count('class="words when"') == len(learner.model_.listing.entries)


def test_fit_evaluate_and_python_give_the_same_figures(antrules):
    later = loans(200, seed=3)
    later.to_csv("later.csv", index=False)
    options = ["--protected", "housing", "--set", "costs={'bad': 4}", "--folds", "0", "-o", "m.json"]
    tested = json.loads(antrules("fit", "loans.csv", "--test", "later.csv", "--json", *options).out)["test"]
    evaluated = json.loads(antrules("evaluate", "m.json", "later.csv", "--json").out)
    results = evaluate(load("m.json"), later, later["outcome"])
    assert tested == results.to_dict() == {name: evaluated[name] for name in tested}
    assert tested["costs"] == {"miss": 4, "false_alarm": 1} and tested["by_group"][0]["column"] == "housing"
    text = antrules("evaluate", "m.json", "later.csv").out
    assert f"KS {results.risk.ks:.3f}" in text and "By housing" in text and "a missed event costs 4" in text


def test_a_test_file_that_is_wrong_or_not_new(antrules):
    loans(50).drop(columns="outcome").to_csv("unlabelled.csv", index=False)
    refused = antrules("fit", "loans.csv", "--test", "unlabelled.csv", "-o", "m.json", status=2)
    assert "unlabelled.csv" in refused.err and "'outcome'" in refused.err and not Path("m.json").exists()
    printed = antrules("fit", "loans.csv", "--test", "loans.csv", "--folds", "0")
    assert "# AUC on the 300 rows of loans.csv" in printed.out and "100% of the test rows are copies" in printed.err
