"""A line on the terminal that says what is taking so long."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"
_LONGEST = 66  # a line that wraps cannot be cleared


@contextmanager
def showing_progress(task: str) -> Iterator[None]:
    """Once the block has taken a second, show the task and its time so far. Engines do not say how much is left."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    started = time.monotonic()
    is_done = threading.Event()

    def show() -> None:
        was_shown = False
        while not is_done.wait(_QUIET_SECONDS):
            was_shown = True
            _write(f"{task[:_LONGEST]}: {time.monotonic() - started:.0f} s")
        if was_shown:
            _write("")

    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        is_done.set()
        ticker.join()


def _write(text: str) -> None:
    print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
