"""Keeps Ctrl-C out of code that it would leave broken, such as the bindings to LLVM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


class _Delay:
    """A signal handler that only takes note, and passes the signal on when asked."""

    def __init__(self, handler: Callable[[int, FrameType | None], object]) -> None:
        self._handler = handler
        self._is_pending = False

    def __call__(self, *_: object) -> None:
        self._is_pending = True

    def deliver(self) -> None:
        if self._is_pending:
            self._is_pending = False
            self._handler(signal.SIGINT, None)


@contextmanager
def ctrl_c_delayed() -> Iterator[None]:
    """Ctrl-C takes effect when the block ends, or earlier where the block calls `deliver_ctrl_c`."""
    handler = _own_handler()
    if not callable(handler) or isinstance(handler, _Delay):
        yield
        return
    delay = _Delay(handler)
    signal.signal(signal.SIGINT, delay)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        delay.deliver()


def deliver_ctrl_c() -> None:
    if isinstance(handler := _own_handler(), _Delay):
        handler.deliver()


def _own_handler() -> object:
    """Python handles signals on the main thread only."""
    return signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
