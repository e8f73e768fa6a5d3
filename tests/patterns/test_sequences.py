import gzip
import random
from collections import Counter
from itertools import combinations

import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from antrules import InputError, PrismClassifier, SequenceFeatures
from antrules.cli.main import run
from antrules.patterns import mine_sequences, read_sequences, read_spmf
from antrules.patterns.sequences import mining
from antrules.patterns.sequences.constraints import Timing
from antrules.patterns.sequences.matching import Matcher

SMALL = "1 2 -1 3 -1 -2\n1 -1 2 -1 3 -1 -2\n2 1 1 -1 4 -1 3 -1\n"


def supports(frame):
    return dict(zip(frame["pattern"], frame["support"], strict=True))


def contains(outer, inner):
    rest = iter(outer)
    return all(any(set(itemset) <= set(other) for other in rest) for itemset in inner)


def subpatterns(events, max_gap=99, min_interval=0, max_interval=99, max_span=99):
    ends = []
    for at, (time, items) in enumerate(events):
        subsets = [subset for size in (1, 2, 3) for subset in combinations(items, size)]
        heads = {((), time)} | {
            (pattern, began)
            for pattern, began, last in ends
            if at - last <= max_gap
            and min_interval <= time - events[last][0] <= max_interval
            and time - began <= max_span
        }
        ends += [((*pattern, subset), began, at) for pattern, began in heads for subset in subsets]
    return {pattern for pattern, _, _ in ends}


@pytest.mark.parametrize("seed", range(120))
def test_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    widest = rng.choice([1, 2, 3])
    sequences = [
        [
            (time, sorted(rng.sample(range(4), rng.randint(1, widest))))
            for time in sorted(rng.sample(range(10), rng.randint(1, 8 - widest - (widest > 1))))
        ]
        for _ in range(rng.randint(2, 7))
    ]
    options = {"max_gap": 2, "min_interval": 2, "max_interval": 3, "max_span": 5}
    timing = {name: value for name, value in options.items() if seed % 2 and rng.random() < 0.4}
    shape = {"min_length": rng.choice([1, 2]), "max_length": rng.choice([3, 99, 99]), "required": [1] * (seed % 5 == 0)}
    rows = [(name, time, item) for name, events in enumerate(sequences) for time, items in events for item in items]
    data = read_sequences(pd.DataFrame(rows, columns=["sequence", "time", "item"]))
    minimum = rng.choice([2, 3])
    counts = Counter(pattern for events in sequences for pattern in subpatterns(events, **timing))
    frequent = {
        pattern: count
        for pattern, count in counts.items()
        if count >= minimum
        and shape["min_length"] <= sum(map(len, pattern)) <= shape["max_length"]
        and set(shape["required"]) <= set(sum(pattern, ()))
    }
    outer = {one: [frequent[two] for two in frequent if two != one and contains(two, one)] for one in frequent}
    expected = {
        "frequent": frequent,
        "closed": {pattern: count for pattern, count in frequent.items() if count not in outer[pattern]},
        "maximal": {pattern: count for pattern, count in frequent.items() if not outer[pattern]},
    }
    for kind, answer in expected.items():
        found = mine_sequences(data, minimum, kind, n_jobs=1 + seed % 3, **timing, **shape)
        assert supports(found) == answer
        assert list(found["pattern"]) == sorted(answer, key=lambda pattern: (sum(map(len, pattern)), pattern))
    matcher = Matcher(data, list(frequent), Timing(**timing))
    assert {pattern: matcher.holders(pattern).sum() for pattern in frequent} == frequent


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
def test_threads_do_not_change_the_result(kind, monkeypatch):
    monkeypatch.setattr(mining, "thread_count", lambda n_jobs: n_jobs)
    rng = random.Random(0)
    data = [[rng.sample(range(9), rng.choice([1, 1, 2])) for _ in range(rng.randint(5, 14))] for _ in range(200)]
    alone = mine_sequences(data, 4, kind, n_jobs=1)
    assert len(alone) > 10_000
    pd.testing.assert_frame_equal(mine_sequences(data, 4, kind, n_jobs=5), alone)


def test_an_explosion_stops_with_advice_and_closed_mining_avoids_it():
    for data in ([list(range(100))] * 2, [[set(range(100))]] * 2):
        with pytest.raises(InputError, match="raise min_support"):
            mine_sequences(data, 2, max_patterns=1000, n_jobs=2)
        assert mine_sequences(data, 2, "closed", max_patterns=1000)["length"].tolist() == [100]


def test_the_limit_counts_maximal_patterns_and_not_their_candidates():
    rng = random.Random(1)
    data = [[rng.sample(range(5), rng.choice([1, 2])) for _ in range(8)] for _ in range(12)]
    found = mine_sequences(data, 3, "maximal")
    pd.testing.assert_frame_equal(mine_sequences(data, 3, "maximal", max_patterns=len(found)), found)


def test_empty_input_gives_no_patterns():
    assert mine_sequences([], 0.5).empty
    assert mine_sequences([[], []], 1, max_gap=1).empty


@pytest.mark.parametrize("support", [0, 1.5, -1, True, "2", float("nan")])
def test_bad_support_is_refused(support):
    with pytest.raises(InputError, match="min_support"):
        mine_sequences([[1]], support)


@pytest.mark.parametrize("line", ["1 x -1", "1 -3", "-1 -2", "1 2", "1 -1 -2 2", "<1> 2 -1", "<1"])
def test_malformed_spmf_names_the_line(tmp_path, line):
    (path := tmp_path / "bad.txt").write_text(f"# note\n1 -1 -2\n{line}\n")
    with pytest.raises(InputError, match=r"bad\.txt, line 3"):
        read_spmf(path)


@pytest.mark.parametrize("line", ["3 1 3 2 -2", "3 3 -2"])
def test_spmf_without_itemset_marks_is_refused_as_it_has_no_order(tmp_path, line):
    (path := tmp_path / "flat.txt").write_text(f"5 -2\n1 -1 2 3 -2\n{line}\n")
    with pytest.raises(InputError, match="line 3: there is no -1"):
        read_spmf(path)


def test_spmf_names_times_and_windows_line_ends(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf@ITEM=1=tea\r\n<0> 1 -1 <3> 2 -1 -2\r\n-2"))
    data = read_spmf(path)
    assert list(data) == [(("tea",), (2,)), ()]
    assert [len(mine_sequences(data, 1, max_interval=limit)) for limit in (2, 3)] == [2, 3]


def test_spmf_passes_over_the_name_of_an_impossible_item(tmp_path):
    (path := tmp_path / "a.txt").write_text(f"@ITEM={'9' * 5000}=rum\n@ITEM=01=tea\n1 -1 -2\n")
    assert list(read_spmf(path)) == [(("tea",),)]


def test_command_reads_and_writes_both_formats(tmp_path):
    (spmf := tmp_path / "in.txt").write_text(SMALL)
    (table := tmp_path / "in.csv").write_text("sequence,time,item\nNA,2024-01-02,007\nNA,2024-01-01,NA\n")
    options = ["--kind", "maximal", "--ids", "-o"]
    assert run(["sequences", str(spmf), "--min-support", "2", *options, str(tmp_path / "out.txt")]) == 0
    assert (tmp_path / "out.txt").read_text() == "1 2 -1 3 -1 #SUP: 2 #SID: 0 2\n"
    assert run(["sequences", str(table), "--min-support", "100%", *options, str(tmp_path / "out.csv")]) == 0
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == '"<NA, 007>",2,1,NA'
    assert run(["sequences", str(spmf), "--min-support", "2", "-o", str(spmf)]) == 2


def test_rules_can_classify_sequences_by_order():
    rng = random.Random(0)
    sessions = [rng.sample(["login", "reset", "browse", "pay", "search", "help"], 5) for _ in range(300)]
    labels = ["fraud" if contains([[at] for at in events], [["login"], ["reset"]]) else "fine" for events in sessions]
    pipeline = make_pipeline(SequenceFeatures(), PrismClassifier())
    assert cross_val_score(pipeline, sessions, labels, cv=2).min() == 1
    assert "contains <login, reset>" in str(pipeline.fit(sessions, labels)[-1].model_)
    assert not pipeline[0].transform([["unseen"], []]).to_numpy().any()
