"""A file gives the result of its clean form in every command, or a message that says why not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from antrules.cli.main import run

RATES = np.arange(1, 80)
FORMS = {"bare": RATES, "percent": [f"{rate}%" for rate in RATES], "fraction": RATES / 100}
MINERS = {
    "sequences": ("sequence,time,item", "{0},1,{1}\n{0},2,toaster", ["--min-support", "2"]),
    "intervals": ("sequence,start,end,label", "{0},1,4,{1}\n{0},2,6,toaster", ["--min-support", "2"]),
    "process": ("sequence,time,activity", "{0},1,{1}\n{0},2,toaster", ["--case", "sequence"]),
}


def write_rates(form):
    pd.DataFrame({"rate": FORMS[form], "risk": np.where(RATES > 50, "high", "low")}).to_csv(f"{form}.csv", index=False)
    return f"{form}.csv"


def predict_across(trained, scored, capsys):
    assert run(["fit", write_rates(trained), "--algorithm", "c45", "--use", "rate", "-o", "rates.json"]) == 0
    capsys.readouterr()
    return run(["predict", "rates.json", write_rates(scored)]), capsys.readouterr()


@pytest.mark.parametrize(
    ("trained", "scored"), [("bare", "bare"), ("percent", "percent"), ("percent", "fraction"), ("fraction", "percent")]
)
def test_rates_on_the_same_scale_are_scored(samples, capsys, trained, scored):
    status, printed = predict_across(trained, scored, capsys)
    assert status == 0 and printed.out.count("high") == 29


@pytest.mark.parametrize(("trained", "scored"), [("bare", "percent"), ("percent", "bare")])
def test_rates_a_hundred_times_off_are_refused(samples, capsys, trained, scored):
    status, printed = predict_across(trained, scored, capsys)
    assert (status, printed.out) == (2, "") and "column 'rate', line" in printed.err and "percent sign" in printed.err


@pytest.mark.parametrize("command", MINERS)
def test_a_miner_ignores_the_spelling_of_names_and_headers(samples, capsys, command):
    header, rows, options = MINERS[command]
    results = []
    for title, names in ((header, ["kettle"] * 4), (header.upper(), ["kettle", "Kettle", "kettle.", "kettle"])):
        Path("log.csv").write_text("\n".join([title, *(rows.format(*case) for case in enumerate(names)), ""]))
        assert run([command, "log.csv", *options]) == 0
        results.append(capsys.readouterr().out)
    assert results[0] == results[1] and (command == "process" or "kettle" in results[0])


@pytest.mark.parametrize("command", MINERS)
def test_a_miner_refuses_a_header_alone(samples, capsys, command):
    header, _, options = MINERS[command]
    Path("log.csv").write_text(header + "\n")
    assert run([command, "log.csv", *options]) == 2 and "log.csv: the file has no " in capsys.readouterr().err
