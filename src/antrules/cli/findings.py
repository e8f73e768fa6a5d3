"""The output of the commands that end in a verdict: text, JSON or an HTML page."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from antrules.cli.outputs import check_outputs
from antrules.io.files import atomic_write, check_suffix
from antrules.monitoring.pages import Page

_HTML = (".html", ".htm")


def check_page(output: Path | None, inputs: Iterable[Path]) -> None:
    check_outputs([output], inputs)
    check_suffix(output, "this report", (*_HTML, ".json", ".txt"))


def write_page(page: Page, content: dict[str, Any], output: Path | None, as_json: bool) -> None:
    """Print the results, and write them to `output` in the form that its name says."""
    record = json.dumps(content, indent=2, allow_nan=False)
    if output and str(output) != "-":
        suffix = output.suffix.lower()
        with atomic_write(output) as stream:
            stream.write(page.html() if suffix in _HTML else f"{record if suffix == '.json' else page.text()}\n")
    print(record if as_json else page.text(), flush=True)
