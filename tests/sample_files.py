"""A small generated input for every command, under the names that the manual uses."""

from pathlib import Path

import numpy as np
import pandas as pd
from loan_tables import loans
from PIL import Image

from antrules import make_learner, read_table

POSTS = ["The screen is great.", "The battery is terrible.", "I love the screen.", "What an awful battery!"] * 5
TRACES = ["abcd", "acbd", "aefg", "abcd"] * 3


def write_samples(folder):
    table, days = loans(200), pd.date_range("2024-01-01 07:00", periods=20)
    for name in ("loans", "new", "later"):
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "tables").mkdir()
    table[:100].drop(columns="customer_id").to_csv(folder / "tables" / "first.csv", index=False)
    inputs = read_table(folder / "loans.csv", ignore="customer_id")
    model = make_learner("antrules", random_state=0).fit(inputs.iloc[:, :-1], inputs["outcome"]).model_
    model.save(folder / "model.json")

    (folder / "posts.txt").write_text("\n".join(POSTS) + "\n")
    (folder / "visits.txt").write_text("".join(f"{' -1 '.join(map(str, t.encode()))} -1 -2\n" for t in TRACES))
    events = [(case, step, at) for case, trace in enumerate(TRACES) for at, step in enumerate(trace)]
    pd.DataFrame(events, columns=["order", "step", "at"]).to_csv(folder / "orders.csv", index=False)
    Path(folder, "next_month.xes").write_text(_xes(TRACES))
    uses = [
        (label, day + pd.Timedelta(minutes=start + day.day), day + pd.Timedelta(minutes=start + day.day + 4))
        for day in days
        for label, start in (("kettle", 0), ("toaster", 2))
    ]
    pd.DataFrame(uses, columns=["label", "start", "end"]).to_csv(folder / "home.csv", index=False)
    pixels = np.random.default_rng(0).integers(20, size=(40, 40, 3), dtype=np.uint8)
    pixels[10:30, 10:30] += 200
    Image.fromarray(pixels).save(folder / "photo.png")


def _xes(traces):
    event = '<event><string key="concept:name" value="{}"/></event>'
    return "<log>\n" + "".join(f"<trace>{''.join(map(event.format, trace))}</trace>\n" for trace in traces) + "</log>\n"
