import io
import json
import os
import re
import shutil
import subprocess
from html import unescape

import pandas as pd
import pytest
from loan_tables import loans

from antrules import export, make_learner
from antrules.learners.registry import DEFAULT
from antrules.study.audit import audit

NAME, VALUE, LABEL = "<b>debt</b> & $x^$", "</td><script>document.title='ran'</script>", "<img src=x> $\\bad$"
BROWSER = os.environ.get("ANTRULES_BROWSER") or shutil.which("chromium")
# Appended to a copy of the page, to say what the browser made of it.
PROBE = """<script>document.title = JSON.stringify({
  foreign: document.querySelectorAll('img, link, iframe, script').length - 1,
  fetched: performance.getEntriesByType('resource').length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  shares: [...document.querySelectorAll('#rules .share .bar')].map(
    bar => bar.firstChild.getBoundingClientRect().width / bar.getBoundingClientRect().width),
  rules: document.querySelector('#rules').innerText, title: document.title})</script>"""


@pytest.fixture(scope="module")
def audited():
    table = loans(400).drop(columns="customer_id").rename(columns={"debt (%)": NAME})
    table = table.replace({"rent": VALUE, "bad": LABEL})
    X, y = table.drop(columns="outcome"), table["outcome"]
    return audit(
        make_learner(DEFAULT, random_state=7).fit(X, y),
        X,
        y,
        test=(X[:100], y[:100]),
        protected=["housing"],
        source="<loans>.csv",
    )


def browse(folder, *arguments):
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, "--headless", "--disable-sync", *quiet.split(), *as_root, f"--user-data-dir={folder}/profile"]
    return subprocess.run([*command, *arguments], capture_output=True, check=True, timeout=60).stdout.decode()


def test_the_report_has_every_part(audited):
    page = export.to_html(audited)
    sections = "summary rules results held-out test groups readability stability checks data record"
    assert re.findall(r'<section id="([\w-]+)"', page) == sections.split()
    assert f"{audited.held_out.accuracy:.1%}" in page and audited.fingerprint in page and "<dd>7</dd>" in page
    assert f"{audited.test.risk.ks:.3f}" in page and not re.search(r"\bnan\b", page)


@pytest.mark.skipif(not BROWSER, reason="needs chromium; see .ci/browser")
def test_in_a_browser(audited, tmp_path):
    page = export.to_html(audited)
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    # Without its policy, so that only the escaping keeps the user's text inert.
    (tmp_path / "probe.html").write_text(re.sub("<meta http-equiv.*", "", page) + PROBE, encoding="utf-8")
    shown = browse(tmp_path, "--window-size=700,900", "--dump-dom", (tmp_path / "probe.html").as_uri())
    seen = json.loads(unescape(re.search("<title>(.*?)</title>", shown)[1]))
    assert (seen["foreign"], seen["fetched"], seen["overflow"], seen["title"]) == (0, 0, 0, "Rules for outcome")
    assert NAME in seen["rules"] and VALUE in seen["rules"] and LABEL in seen["rules"]
    assert seen["shares"] == pytest.approx((audited.training.rules["rows"] / 400).tolist(), abs=0.01)
    browse(tmp_path, f"--print-to-pdf={tmp_path}/report.pdf", (tmp_path / "report.html").as_uri())
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 10


def test_plots_show_the_counts_and_take_any_text(audited):
    rules, confusion = export.plot_rules(audited.training), export.plot_confusion(audited.held_out)
    front = export.plot_front(pd.DataFrame({"n_conditions": [3, 1], "accuracy": [0.75, 0.5]}))
    assert sum(bar.get_width() for bar in rules.axes[0].patches) == 400
    assert sum(int(text.get_text()) for text in confusion.axes[0].texts) == 400
    assert front.axes[0].lines[0].get_xydata().tolist() == [[1, 50], [3, 75]]
    for figure in (rules, confusion):
        figure.savefig(io.BytesIO(), format="png")
