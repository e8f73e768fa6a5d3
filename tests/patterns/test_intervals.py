import json
import random
from collections import defaultdict
from itertools import combinations, groupby

import pandas as pd
import pytest

from antrules import InputError
from antrules.cli.main import run
from antrules.patterns import intervals_from_power, mine_intervals, read_intervals


def table(rows):
    return pd.DataFrame(rows, columns=["sequence", "label", "start", "end"])


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    starts = [(rng.randrange(4), rng.choice("ABC"), rng.randrange(14)) for _ in range(30)]
    data = read_intervals(table([(*row, row[2] + rng.randint(1, 4)) for row in starts]))
    span = 7 if seed % 2 else None
    earliest = defaultdict(dict)
    for name, own in data.to_frame().groupby("sequence"):
        for chosen in (some for size in (1, 2, 3, 4) for some in combinations(own.itertuples(), size)):
            points = sorted(
                [(one.start, one.label + "+") for one in chosen] + [(one.end, one.label + "-") for one in chosen]
            )
            groups = [[point[1] for point in group] for _, group in groupby(points, lambda point: point[0])]
            text = " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)
            times = [time for time, _ in points]
            if times[-1] - times[0] <= (span or 99):
                earliest[text][name] = min(times, earliest[text].get(name, times))
    found = mine_intervals(data, 2, max_span=span)
    frame = found.to_frame().set_index("pattern")
    assert frame["support"].to_dict() == {text: len(own) for text, own in earliest.items() if len(own) >= 2}
    for text in frame.index:
        times = zip(*found.endpoint_times(text).values(), strict=True)
        assert sorted(map(sorted, times)) == sorted(earliest[text].values())


def test_measures_and_density():
    rows = [(0, "A", 1, 5), (0, "B", 3, 8), (1, "A", 2, 6), (1, "B", 4, 7), (2, "A", 1, 2), (2, "B", 3, 4)]
    found = mine_intervals(table(rows), 2)
    assert found.to_frame().iloc[0, :7].tolist() == ["A+ B+ A- B-", 2, 2, 2 / 3, 2 / 3, 2 / 3, "A overlaps B"]
    assert found.density("A+ B+ A- B-", "A+")(1.5) == pytest.approx(0.4394, abs=1e-4)
    assert len(mine_intervals(table(rows).assign(location=list("kl") * 3), 2, max_distance=0)) == 2
    assert mine_intervals(table([]), 1).to_frame().empty
    with pytest.raises(InputError, match="raise min_support"):
        mine_intervals(table(rows), 1, max_patterns=2)


def home(n_days):
    """The amplifier runs within the television's time. The rest keep to their own hours, whatever else is on."""
    rng = random.Random(0)
    rows = []
    for day in range(n_days):
        evening = rng.uniform(17, 21)
        hours = {"tv": (evening, 2), "amplifier": (evening + 0.1, 1.8), "heating": (rng.uniform(4, 5), 19)}
        hours |= {"kettle": (rng.uniform(6, 8), 0.1), "oven": (rng.uniform(11, 13), 1)}
        rows += [(label, 24 * day + start, 24 * day + start + length) for label, (start, length) in hours.items()]
    return read_intervals(pd.DataFrame(rows, columns=["label", "start", "end"]), window=24)


def test_pairs_that_run_together_come_before_those_that_only_share_a_day():
    frame = mine_intervals(home(20), 18).to_frame()
    assert frame["relations"][0] == "tv contains amplifier"
    assert frame["excess"][0] > 0.8
    assert frame["together"][0] > 0.6
    assert frame["intervals"].drop_duplicates().tolist() == [2, 3, 4, 1]
    routine = frame.set_index("relations").loc["kettle before oven"]
    # Always so on another day, and half of the time at a random hour.
    assert (routine["probability"], routine["together"]) == (1, 0)
    assert routine["chance"] == pytest.approx(0.75, abs=0.08)


def test_a_chance_does_not_depend_on_what_else_is_mined():
    pairs = mine_intervals(home(20), 18, max_intervals=2).to_frame().set_index("pattern")
    more = mine_intervals(home(20), 2, max_intervals=3).to_frame().set_index("pattern")
    assert more.loc[pairs.index].equals(pairs)


def test_closed_and_maximal_patterns_have_no_extension_as_frequent_or_frequent_at_all():
    rows = [
        (day, label, at, at + 1) for day, labels in enumerate(["ABC", "ABC", "AB"]) for at, label in enumerate(labels)
    ]
    found = {kind: mine_intervals(table(rows), 2, kind).to_frame() for kind in ("closed", "maximal")}
    assert found["closed"]["pattern"].tolist() == ["A+ (A- B+) B-", "A+ (A- B+) (B- C+) C-"]
    assert found["closed"]["confidence"].tolist() == [1, 2 / 3]
    assert found["maximal"]["pattern"].tolist() == ["A+ (A- B+) (B- C+) C-"]
    with pytest.raises(InputError, match="kind"):
        mine_intervals(table(rows), 2, "shut")


def test_unusual_times_are_read_by_their_format(tmp_path):
    (path := tmp_path / "use.csv").write_text("label,start,end\ntv,28-11-2021:09.15,28-11-2021:09.45\n")
    with pytest.raises(InputError, match="--time-format"):
        read_intervals(path)
    data = read_intervals(path, time_format="%d-%m-%Y:%H.%M")
    assert data.to_frame().to_numpy().tolist() == [["2021-11-28T00:00:00", "tv", 33_300, 35_100]]


def test_power_readings_become_intervals():
    readings = pd.DataFrame({"label": "kettle", "time": range(9), "power": [0, 9, 9, 0, 9, 0, 0, 9, 0]})
    assert intervals_from_power(readings, 5, min_off=1, min_on=2).to_numpy().tolist() == [["kettle", 1, 5]]


def test_command_divides_dates_into_days(tmp_path, capsys):
    days = "".join(f"tv,2024-01-0{day}T23:{day}0:00,2024-01-0{day + 1}T00:30:00\n" for day in (1, 2, 3))
    (path := tmp_path / "use.csv").write_text("label,start,end\n" + days)
    command = ["intervals", str(path), "--min-support", "3"]
    assert run([*command, "--plot", str(tmp_path / "use.svg"), "--pattern", "tv+ tv-"]) == 0
    assert "tv+ 23:20; tv- 00:30" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "use.svg").read_text()
    assert run([*command, "-o", str(tmp_path / "use.json")]) == 0
    assert json.loads((tmp_path / "use.json").read_text())[0]["endpoints"]["tv-"]["times"] == [88_200] * 3
    assert mine_intervals(path, 3).density(0, "tv-").probability(23 * 3600, 3600) == pytest.approx(1)
    path.write_text("sequence,label,start,end\n1,a,1,2\n1,a,5,3\n")
    assert run(command) == 2
    assert "use.csv: data row 2" in capsys.readouterr().err


def test_days_follow_the_local_clock(tmp_path):
    rows = "a,2024-03-30T00:30+01:00,2024-03-30T01:00+01:00\na,2024-04-02T00:30+02:00,2024-04-02T01:00+02:00\n"
    (path := tmp_path / "zoned.csv").write_text("label,start,end\n" + rows)
    frame = pd.read_csv(path)
    paris = frame[["start", "end"]].map(lambda text: pd.Timestamp(text).tz_convert("Europe/Paris"))
    zoned = paris.assign(label="a")
    for source in (path, frame, zoned):
        assert mine_intervals(source, 2).endpoint_times(0)["a+"].tolist() == [1800, 1800]
