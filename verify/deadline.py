"""Time limits on Python code, in any thread and on any platform."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class OutOfTime(Exception):
    pass


def within(seconds: float, work: Callable[[], T]) -> T:
    """The work's result, or OutOfTime. A native call is not interrupted, but the code that follows it is."""

    class Expired(BaseException):  # of this call alone, and not an Exception, which libraries would catch
        pass

    thread, done, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()
    fired = False

    def watch() -> None:
        nonlocal fired
        wait = seconds
        while not done.wait(wait):
            with lock:
                if not done.is_set():
                    fired = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))
            wait = 0.25  # again, since a finaliser swallows the exception

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work()
        finally:
            with lock:
                done.set()
            # One may be on its way, so take one here. Withdrawing it would hang Python 3.11 under a tracer or profiler.
            while fired:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))
    except Expired:
        done.set()
        raise OutOfTime from None
