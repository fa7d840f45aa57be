"""Signals become exceptions, so that a run that is told to stop removes its partial files."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

REPEAT = 0.1  # seconds
_received: list[signal.Signals] = []
_sheltered = threading.local()


def raise_if_stopped() -> None:
    """For long work on other threads: only the main thread is interrupted, and it waits for them."""
    if _received and threading.current_thread() is not threading.main_thread():
        _raise()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes during this short step takes effect after it."""
    _sheltered.now = True
    try:
        yield
    finally:
        _sheltered.now = False


@contextmanager
def stopped_by_signals() -> Iterator[list[signal.Signals]]:
    """For the main thread of a program. The list holds the signal, once one has come.

    Python drops an exception that is raised in a finaliser or in a callback from C, and numba runs many of
    both while it compiles or loads a kernel. So a timer raises it again until it gets through.
    """

    def stop(number: int, _: object) -> None:
        if not _received:
            _received.append(signal.Signals(number))
            sys.unraisablehook = _ignore
            signal.signal(signal.SIGALRM, stop)
            signal.setitimer(signal.ITIMER_REAL, REPEAT, REPEAT)
        if not (getattr(_sheltered, "now", False) or _is_unwinding()):
            _raise()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(number, stop)
    try:
        yield _received
    except BaseException:
        if not _received:  # else it is ours, or what a library made of ours
            raise
    finally:
        if _received:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _raise() -> None:
    raise KeyboardInterrupt if _received[0] == signal.SIGINT else SystemExit(128 + _received[0])


def _is_unwinding() -> bool:
    """Whether the code that was interrupted is cleaning up, which must run to its end."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit):
        error = error.__context__
    return error is not None


def _ignore(_: Any) -> None:
    """In place of a traceback for each dropped exception."""
