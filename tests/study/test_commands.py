import json

import pandas as pd
import pytest
from study_learners import noisy_table

from antrules.cli.main import run
from antrules.text_tables import latex_table, markdown_table

TREE = "sklearn.tree.DecisionTreeClassifier"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for name in ("a", "b $x_$"):
        table = noisy_table(len(name))
        table.loc[0, "outcome"] = None
        table.to_csv(f"data/{name}.csv", index=False, sep=";")
    noisy_table()[["x", "z"]].to_csv("data/measurements.csv", index=False)
    return tmp_path


def command(text):
    return run([*text.split(), "--jobs", "1"])


def test_compare_writes_every_form_and_removes_what_no_longer_applies(folder, capsys):
    learners = f"--algorithm prism --algorithm {TREE} --algorithm {TREE}:max_depth=1,criterion=entropy"
    assert command(f"compare data {learners} --set max_depth=2 --folds 3 --control {TREE} -o out") == 0
    assert f"tested against {TREE}," in (folder / "out/paper.md").read_text(encoding="utf-8")
    printed, results = capsys.readouterr(), pd.read_csv("out/results.csv")
    assert "Friedman" in printed.out
    assert all(notice in printed.err for notice in ("Dropped 1 row", "Left out data/measurements.csv"))
    assert len(results) == 18
    assert results.groupby("learner", sort=False)["n_rules"].max().tolist()[1:] == [4, 2]
    assert r"b \$x\_\$" in (folder / "out/summary.tex").read_text()
    assert r"b \$x\_\$" in (folder / "out/summary.md").read_text()
    assert (folder / "out/critical-difference.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "out/accuracy-size.pdf").read_bytes().startswith(b"%PDF")

    assert command("compare data/a.csv --algorithm prism --folds 3 -o out") == 0
    assert "Reused 3 " in capsys.readouterr().err
    assert len(pd.read_csv("out/results.csv")) == 3
    assert not [*folder.glob("out/critical*"), *folder.glob("out/pairs*")]


def test_tune_prints_and_saves_the_chosen_settings(folder, capsys):
    space = "--vary max_depth=1..3 --vary ccp_alpha=0.001..0.1:log --vary criterion=gini,entropy"
    assert command(f"tune data/a.csv --algorithm {TREE} {space} --size --trials 5 --folds 2 -o out") == 0
    best = json.loads((folder / "out/best.json").read_text())["a"][TREE]
    assert f"--set max_depth={best['max_depth']} " in capsys.readouterr().out
    assert 0.001 <= best["ccp_alpha"] <= 0.1
    assert (len(pd.read_csv("out/trials.csv")), len(pd.read_csv("out/results.csv"))) == (15, 4)
    assert (folder / "out/trials.png").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("compare data/a.csv --algorithm prism -o data", "a folder of their own"),
        ("compare data/measurements.csv --algorithm prism", "needs classes"),
        ("compare data/none.csv --algorithm prism", "none.csv"),
        ("compare --algorithm prism", "no table"),
        ("compare data/a.csv --algorithm prism:min_case=2", "did you mean 'min_cases'"),
        ("compare data/a.csv --algorithm prism --set min_case=2", "did you mean 'min_cases'"),
        ("compare data/a.csv --algorithm prism --set random_state=2", "--seed"),
        ("compare data/a.csv --algorithm prism:min_cases=0", "failed on every fit"),
        ("tune data/a.csv --vary complexity=3..1", "lower number to a higher"),
        ("tune data/a.csv --vary complexity", "--vary needs"),
        ("tune data/a.csv --vary effort=1,2 --set effort=1", "both set and varied"),
    ],
)
def test_bad_input_exits_2(text, message, capsys):
    assert command(text) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_names_stay_text_in_markdown_and_latex():
    cells = pd.DataFrame({"Name": ["[a|<b>\n\\input{c}"], "%": ["1 ± 2"]})
    assert markdown_table(cells).splitlines()[-1] == r"| \[a\|\<b\> \\input{c} | 1 ± 2 |"
    assert (
        latex_table(cells).splitlines()[4]
        == r"{[}a\textbar{}\textless{}b\textgreater{} \textbackslash{}input\{c\} & 1 $\pm$ 2 \\"
    )
