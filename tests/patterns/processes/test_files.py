import gzip
from uuid import UUID
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest

from antrules.cli.main import run
from antrules.errors import DataWarning, InputError
from antrules.export import plot_net, to_dot, to_pnml
from antrules.patterns import discover_process, read_log, read_sequences

XES = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="default"/></global>
<trace><string key="concept:name" value="case 1"/>
<event><string key="concept:name" value="a"/><string key="lifecycle:transition" value="start"/></event>
<event><string key="concept:name" value="a"/><string key="lifecycle:transition" value="COMPLETE"/></event>
<event><string key="concept:name" value="b &amp; é"><string key="concept:name" value="nested"/></string></event>
</trace>
<trace/>
</log>"""
CSV = """case:concept:name,concept:name,time:timestamp
NA,None,2020-01-13T10:00:00
007,b,2020-01-02T10:00:00
7,a,2020-01-02T10:00:00
NA,a,2020-01-02T09:00:00
007,a,2020-01-02T10:00:00
"""
TRACES = [("a", "None"), ("b", "a"), ("a",)]


def saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return tmp_path / name


@pytest.mark.parametrize("name", ["log.xes", "LOG.XES.gz"])
def test_xes(tmp_path, name):
    assert read_log(saved(tmp_path, name, XES)) == [("a", "b & é"), ()]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n"),
        CSV.replace(CSV.splitlines()[0], "Case ID,Activity,Complete Timestamp"),
        CSV.replace("2020-01-13T", "13/01/2020 ").replace("2020-01-02T", "02/01/2020 "),
        CSV.replace("2020-01-13T10:00:00", "2020-01-02T08:30:00-02:00").replace(":00:00\n", ":00:00Z\n"),
        "case,activity,time\nNA,None,10\n007,b,1\n7,a,1\nNA,a,9\n007,a,1\n",
        "case,activity,time,lifecycle\n1,a,1,Complete.\n\uff11,None,2,complete\n2,b,1,\n2,a,2,\n3,a,1,\n",
        "case,activity\nNA,a\n007,b\n7,a\nNA,None\n007,a\n",
        "case,activity,time,lifecycle\nx,a,1,start\nx,a,2,complete\nx,None,3,\ny,b,1,\ny,a,2,\nz,a,1,\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert read_log(saved(tmp_path, "log.csv.gz", text)) == TRACES


def test_a_log_with_stages_of_its_own_keeps_every_event(tmp_path):
    event = '<event><string key="concept:name" value="a"/><int key="lifecycle:transition" value="1"/></event>'
    assert read_log(saved(tmp_path, "log.xes", f"<log><trace>{event * 2}</trace></log>")) == [("a", "a")]
    assert read_log(saved(tmp_path, "log.csv", "case,activity,time,lifecycle\n1,a,1,queued\n")) == [("a",)]


def staged(stages, column):
    steps = [(case, activity, stage) for case in (1, 2) for activity in ("open", "check", "check") for stage in stages]
    rows = [f"{case},{activity},{time},{stage}" for time, (case, activity, stage) in enumerate(steps)]
    return "\n".join([f"case,activity,timestamp,{column}", *rows])


@pytest.mark.parametrize("stages", ["start end", "START complete", "schedule started finished", "Anfang Ende", "0 1"])
def test_an_activitys_start_and_end_are_one_step(tmp_path, stages):
    traces = [("open", "check", "check")] * 2
    assert read_log(saved(tmp_path, "log.csv", staged(stages.split(), "lifecycle:transition"))) == traces
    with pytest.warns(DataWarning, match="'status' tells an activity's start from its end"):
        assert read_log(saved(tmp_path, "log.csv", staged(stages.split(), "status"))) == traces


def test_the_command_says_which_column_it_took_for_stages(tmp_path, capsys):
    assert run(["process", str(saved(tmp_path, "log.csv", staged(["start", "end"], "status")))]) == 0
    assert "'status' tells" in capsys.readouterr().err


def test_a_column_about_the_whole_case_drops_no_event(tmp_path):
    rows = "case,activity,time,status\n1,a,1,started\n1,b,2,started\n1,c,3,done\n2,a,1,started\n2,b,2,done\n"
    path = saved(tmp_path, "log.csv", rows)
    assert read_log(path) == [("a", "b", "c"), ("a", "b")]
    assert read_log(path, lifecycle="status") == [("c",), ("b",)]


def xes(header, *events):
    def attributes(event):
        return "".join(f'<string key="{key}" value="{value}"/>' for key, value in event.items())

    return f"<log>{header}<trace>{''.join(f'<event>{attributes(event)}</event>' for event in events)}</trace></log>"


def test_xes_stages_in_other_words_or_attributes_make_no_loops(tmp_path):
    events = [{"concept:name": name, "phase": stage} for name in "ab" for stage in ("start", "end")]
    text = xes("", *events)
    assert read_log(saved(tmp_path, "log.xes", text), lifecycle="phase") == [("a", "b")]
    assert read_log(saved(tmp_path, "log.xes", text.replace("phase", "lifecycle:transition"))) == [("a", "b")]


@pytest.mark.parametrize(
    ("keys", "activity", "trace"),
    [
        ("concept:name 'sub step'", None, ("call+in", "call+out")),
        ("sub step", None, ("in", "out")),
        ("concept:name lifecycle:transition", None, ("call+queued", "call+queued")),
        ("sub step", "Who", ("desk", "desk")),
        ("sub step", "concept:name", ("call", "call")),
    ],
)
def test_xes_classifiers_name_the_activities(tmp_path, keys, activity, trace):
    header = f'<classifier name="Who" keys="org:resource"/><classifier name="What" keys="{keys}"/>'
    shared = {"concept:name": "call", "org:resource": "desk", "lifecycle:transition": "queued"}
    text = xes(header, shared | {"sub step": "in"}, shared | {"sub step": "out"})
    assert read_log(saved(tmp_path, "log.xes", text), activity=activity) == [trace]


def test_a_classifier_with_the_usual_stages_gives_one_step_for_each_activity(tmp_path):
    text = XES.replace("<global", '<classifier name="Both" keys="concept:name lifecycle:transition"/><global')
    assert read_log(saved(tmp_path, "log.xes", text)) == [("a", "b & é"), ()]


def test_unusual_times_are_read_by_their_format(tmp_path):
    path = saved(tmp_path, "log.csv", "Case ID,Activity,when\n1,close,02-12-2021:10.40\n1,open,28-11-2021:09.15\n")
    with pytest.raises(InputError, match="--time-format"):
        read_log(path, time="when")
    with pytest.raises(InputError, match=r"data row 2.*does not match"):
        read_log(path, time="when", time_format="%m-%d-%Y:%H.%M")
    with pytest.raises(InputError, match="not a time format"):
        read_log(path, time="when", time_format="%Q")
    assert read_log(path, time="when", time_format="%d-%m-%Y:%H.%M") == [("open", "close")]
    data = read_sequences(path, "Case ID", "Activity", "when", time_format="%d-%m-%Y:%H.%M")
    assert list(data) == [(("open",), ("close",))]


def test_one_case_is_too_few_to_hold_out(tmp_path, capsys):
    assert run(["process", str(saved(tmp_path, "log.csv", "case,activity\n1,a\n1,b\n"))]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Log: 1 case, 2 activities, 1 maximal pattern"
    assert lines[-1] == "Fitness 1.000 and precision 1.000 on this log; too few cases to hold any out"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames(frame):
    events = frame({"who": [2, 1, 2], "what": ["b", "c", "a"], "when": ["2020-02-01", "2020-01-01", "2020-01-05"]})
    assert read_log(events, case="who", activity="what", time="when") == [("a", "b"), ("c",)]
    assert read_log(events, case="who", activity="what", keep_order=True) == [("b", "a"), ("c",)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.xes", XES.replace("</trace>", ""), "line 10: mismatched tag"),
        ("log.xes", XES.replace('"concept:name" value="b', '"other" value="b'), "line 7: this event has no"),
        ("log.xes", "<pnml/>", "line 1: an XES file starts with <log>"),
        ("log.xes", '\n<!DOCTYPE log [<!ENTITY a "b">]><log>&a;</log>', "line 2: .*never resolved"),
        ("log.csv", CSV.replace("2020-01-02T09:00:00", "soon"), "(line|row) 5"),
        ("log.csv", CSV.replace("7,a,", "7,,", 1), "'concept:name' is blank in data row 3"),
        ("log.csv", CSV.replace("time:timestamp", "moment"), "--time"),
        ("log.csv", "case,activity,date,time\n1,a,2020-01-01,10:00\n", "--time"),
    ],
)
def test_faults_name_the_file_and_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_log(saved(tmp_path, name, text))


def test_pnml_holds_the_net_and_names_stay_text():
    odd = '<b> & "c" $^$\\'
    net = discover_process([["a", odd, "d"], [odd, "a", "d"]]).net
    root = ElementTree.fromstring(to_pnml(net).encode())
    arcs = [(arc.get("source"), arc.get("target")) for arc in root.iter("arc")]
    for element, transition in zip(root.iter("transition"), net.transitions, strict=True):
        is_silent = element.find("toolspecific[@activity='$invisible$']") is not None
        assert transition.label == (None if is_silent else element.findtext("name/text"))
        assert tuple(int(source[1:]) for source, target in arcs if target == element.get("id")) == transition.inputs
        assert tuple(int(target[1:]) for source, target in arcs if source == element.get("id")) == transition.outputs
    assert root.findtext("net/page/place[@id='p0']/initialMarking/text") == "1"
    assert root.findtext("net/finalmarkings/marking/place[@idref='p1']/text") == "1"
    assert r'label="<b> &amp; \"c\" $^$\\\n2"' in to_dot(net)
    figure = plot_net(net)
    figure.draw_without_rendering()
    assert f"{odd}\n2" in [text.get_text() for text in figure.axes[0].texts]


def test_silent_transitions_have_the_distinct_uuids_that_prom_parses():
    root = ElementTree.fromstring(to_pnml(discover_process(["abc", "bac"]).net).encode())
    names = [element.get("localNodeID") for element in root.iter("toolspecific")]
    assert [str(UUID(name)) for name in names] == names
    assert len(set(names)) == 4


def test_no_labels_overlap_in_the_picture():
    figure = plot_net(discover_process(["abcd", "acbd", "aefg", "aefefg", "abbg", "fcbdd", "g"]).net)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_command_writes_every_format(tmp_path, capsys):
    starts = {"n.pnml": b"<?xml", "n.dot": b"digraph", "n.png": b"\x89PNG", "n.csv": b"pattern,loops,support"}
    outputs = [word for name in starts for word in ("-o", str(tmp_path / name))]
    assert run(["process", str(saved(tmp_path, "log.csv", CSV)), "--min-support", "1", *outputs]) == 0
    assert "3 cases" in capsys.readouterr().out
    assert all((tmp_path / name).read_bytes().startswith(start) for name, start in starts.items())


@pytest.mark.parametrize("output", ["log.csv", "net.docx"])
def test_the_command_refuses_a_bad_output(tmp_path, output):
    log = saved(tmp_path, "log.csv", CSV)
    assert run(["process", str(log), "-o", str(tmp_path / output)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [CSV]
