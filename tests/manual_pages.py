"""Run the examples on a page of the manual.

As a script, this runs the named pages, or else the tutorial and the guides, and rewrites their output and pictures:

    python tests/manual_pages.py [docs/guides/price.md ...]
"""

import io
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from antrules.cli.main import run

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
# An example, and the block of text that shows its output, if one comes straight after it.
EXAMPLE = re.compile(
    r"(?P<example>```(?P<language>python|sh)\n(?P<code>.*?)```\n)(?:\n```text\n(?P<shown>.*?)```\n)?", re.DOTALL
)
PICTURE = re.compile(r"!\[[^]]*\]\(([^)]*)\)")
STATED_STATUS = re.compile(r"# exits with status (\d+)")


def run_example(example, names):
    """What the example prints. Python runs among `names`, and of a shell's lines only those of antrules run."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        if example["language"] == "python":
            exec(example["code"], names)
        elif "dask " not in example["code"]:  # the tests of the workers start a cluster of their own
            for line in example["code"].replace("\\\n", "").splitlines():
                _run_command(line, printed)
    return printed.getvalue()


def _run_command(line, printed):
    words = shlex.split(line, comments=True)
    stated = STATED_STATUS.search(line)
    if words[:1] == ["antrules"]:
        assert run(words[1:]) == (int(stated[1]) if stated else 0), printed.getvalue()


def refresh(guide):
    names = {}

    def with_output(example):
        printed = run_example(example, names)
        if example["shown"] is None:
            return example[0]
        shown = "\n".join(line.rstrip() for line in printed.strip("\n").splitlines())
        return f"{example['example']}\n```text\n{shown}\n```\n"

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        text = EXAMPLE.sub(with_output, guide.read_text("utf-8"))
        for picture in PICTURE.findall(text):
            shutil.copy(Path(picture).name, guide.parent / picture)
    guide.write_text(text, "utf-8")


if __name__ == "__main__":
    for guide in [Path(name).resolve() for name in sys.argv[1:]] or [TUTORIAL, *GUIDES]:
        refresh(guide)
