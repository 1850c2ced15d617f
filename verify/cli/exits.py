"""The ways in which the command can be ended from outside its own code: by a signal, or by a native library."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator

from ..model.options import STOP_SIGNALS

FAULT = 3
_TIME_TO_SAVE = 10.0  # seconds


@contextlib.contextmanager
def on_signals() -> Iterator[Callable[[], int]]:
    """Make SIGTERM and SIGHUP raise KeyboardInterrupt, as Ctrl-C does. Yields a function that gives the exit code.

    Shells and `timeout` send a signal twice, so a repeat is ignored while the reports are saved. A signal that was
    being ignored, as under nohup, stays so.
    """
    received, when = int(signal.SIGINT), -_TIME_TO_SAVE

    def stop(number: int, _: object) -> None:
        nonlocal received, when
        if time.monotonic() - when >= _TIME_TO_SAVE:
            received, when = number, time.monotonic()
            raise KeyboardInterrupt

    with contextlib.ExitStack() as handlers:
        for number in (signal.SIGINT, *STOP_SIGNALS) if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                handlers.callback(signal.signal, number, signal.signal(number, stop))
        yield lambda: 128 + received


@contextlib.contextmanager
def on_native_exit() -> Iterator[None]:
    """Exit as a fault if a library calls C's exit. Short of memory, OpenBLAS and OpenMP exit with 1, which is a verdict."""
    if sys.platform != "linux":
        yield
        return
    process: int | None = os.getpid()

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def exiting(_: object) -> None:
        if os.getpid() == process:
            os._exit(FAULT)

    libc = ctypes.CDLL(None)
    libc.__cxa_atexit(exiting, None, exiting)
    try:
        yield
    finally:
        process = None
        libc.__cxa_finalize(exiting)  # calls the handler once, and removes it
