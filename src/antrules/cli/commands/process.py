from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from antrules import export
from antrules.cli.console import announcing_compilation
from antrules.cli.mining import announcing_skipped, parse_support, refuse_empty
from antrules.cli.outputs import check_outputs
from antrules.cli.tables import Data, Reading, read_options
from antrules.errors import InputError
from antrules.export.plots.figures import save_figure
from antrules.io.files import atomic_write
from antrules.io.writing import write_csv

if TYPE_CHECKING:
    from antrules.patterns.processes.discovery import ProcessModel

_SUFFIXES = (".pnml", ".dot", ".png", ".svg", ".pdf", ".csv")


def process(
    log: Data,
    /,
    *,
    output: Annotated[list[Path] | None, Parameter(alias="-o")] = None,
    exact: bool = False,
    max_transitions: int | None = None,
    min_support: str = "1",
    min_activity_support: str = "1",
    max_states: int = 100_000,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    lifecycle: str | None = None,
    keep_order: bool = False,
    reading: Reading | None = None,
) -> None:
    """Discover a sound Petri net from an event log.

    Args:
        log: An XES file, or a table with a row for each event; gzipped or not.
        output: A file to write, by its ending: the net (.pnml, .dot), its picture (.png, .svg, .pdf) or the maximal
            patterns (.csv). Repeat it for several.
        exact: Keep every maximal pattern, however large the net.
        max_transitions: The most transitions. The default is 150, unless the net is exact or has over 100 activities.
        min_support: Ignore the cases of patterns with fewer cases than this count (20) or share (0.2 or 20%).
        min_activity_support: Ignore the activities in fewer cases than this count or share.
        max_states: The most states of an exact model.
        case: The column of case names.
        activity: The column, or the XES attribute or classifier, of activities.
        time: The column by which a case's events are sorted.
        time_format: How the times are written, if unusually, in strptime's codes: %d-%m-%Y:%H.%M.
        lifecycle: The column, or XES attribute, that tells an activity's start from its end.
        keep_order: Take the rows in the order given, without a time.
    """
    from antrules.patterns.processes.discovery import discover_process
    from antrules.patterns.processes.logs import read_log

    for path in output or ():
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{path}: end the name with one of {', '.join(_SUFFIXES)}")
    check_outputs(output or (), [log])
    with announcing_skipped():
        traces = read_log(
            log,
            case=case,
            activity=activity,
            time=time,
            time_format=time_format,
            lifecycle=lifecycle,
            keep_order=keep_order,
            **read_options(reading),
        )
    refuse_empty(log, len(traces), "cases")
    with announcing_compilation():
        model = discover_process(
            traces,
            exact=exact,
            max_transitions=max_transitions,
            min_support=parse_support(min_support),
            min_activity_support=parse_support(min_activity_support),
            max_states=max_states,
        )
        print(model)
    for path in output or ():
        _write(model, path)


def _write(model: "ProcessModel", path: Path) -> None:
    kind = path.suffix.lower()[1:]
    if kind == "csv":
        write_csv(model.patterns, path)
    elif kind in ("pnml", "dot"):
        with atomic_write(path) as stream:
            stream.write((export.to_pnml if kind == "pnml" else export.to_dot)(model.net))
    else:
        save_figure(export.plot_net(model.net), path)
