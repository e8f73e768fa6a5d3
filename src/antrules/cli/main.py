"""The entry point: finds the command, and turns failures into one line and an exit status."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from antrules import __version__
from antrules.errors import DataWarning, InputError, MissingExtraError
from antrules.io.urls import hide_secrets

# Each is the function of that name in the module of that name, imported only when it runs.
COMMANDS = {
    "demo": "Learn and print rules for a built-in table.",
    "fit": "Learn rules from a table.",
    "predict": "Apply a saved model to a table.",
    "evaluate": "Score a model on a labelled table.",
    "monitor": "Check that new rows are like a model's training rows.",
    "diff": "Show what changed between two models, and for whom.",
    "imitate": "Learn rules that explain another model's predictions.",
    "show": "Print a saved model.",
    "recount": "Count a table's rows under edited rules.",
    "decide": "Move a saved model's cut-off.",
    "export": "Write a model as SQL, PMML, Python or rules to edit.",
    "compare": "Compare learners on the same folds.",
    "tune": "Search for better settings.",
    "algorithms": "List the learners, or describe one.",
    "precompile": "Compile learners ahead of their first use.",
    "process": "Discover a Petri net from an event log.",
    "contours": "Trace the outlines of objects in an image.",
    "sequences": "Find ordered patterns that many sequences share.",
    "intervals": "Find how intervals, such as appliance use, recur.",
    "aspects": "Find what posts praise and criticise.",
}

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141
_OBJECTS_BETWEEN_SCANS = 200_000  # more than loading pandas makes


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        # Commands print these as notices.
        with _ctrl_c_unwrapped(), warnings.catch_warnings(action="ignore", category=DataWarning):
            status = _app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except (InputError, MissingExtraError, CycloptsError) as error:
        return _fail(hide_secrets(str(error), *arguments), BAD_INPUT)
    except MemoryError:
        return _fail("there is not enough memory; try fewer rows or columns", BAD_INPUT)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(hide_secrets(message, *arguments), BAD_INPUT)
    return status or 0


def main() -> NoReturn:
    # Our matrices are small, and idle BLAS threads would spin on the cores that the ants need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the locale, results are UTF-8 with plain line ends
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    # Scanning pandas for garbage, as it loads and again on exit, would take a sixth of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_SCANS)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _app() -> App:
    app = App(
        name="antrules",
        help="Learn models that people can read.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"antrules.cli.commands.{name}:{name}", name=name, help=summary, sort_key=position)
    return app


@contextmanager
def _ctrl_c_unwrapped() -> Iterator[None]:
    """Compiled libraries report Ctrl-C as an error of their own, such as a failed import."""
    try:
        yield
    except Exception as error:
        cause = error.__context__
        while cause is not None:
            if isinstance(cause, KeyboardInterrupt):
                raise KeyboardInterrupt from error
            cause = cause.__context__
        raise


def _fail(message: str, status: int) -> int:
    print("antrules:", " ".join(message.splitlines()), file=sys.stderr)
    return status
