"""Limits on the CPU time of Python code, in any thread and on any platform. Waiting for a core does not count."""

from __future__ import annotations

import _thread
import ctypes
import functools
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
TICK = 0.25  # seconds between looks at work that may have stalled
_LEAST_SHARE = 0.01  # of a core, below which work has stalled
_LIBRARIES, _IMPORT_TICK = ("hypothesis", "mpmath", "numpy", "sympy"), 0.01
_whole_process = not hasattr(time, "pthread_getcpuclockid")  # only then can one thread read another's clock


class OutOfTime(Exception):
    """The work used up its CPU time."""


class Stalled(Exception):
    """The work hardly ran for a long time: it is asleep or deadlocked."""


class StallDetector:
    """Finds a period of `seconds` with almost no CPU time. It counts ticks, so a suspended process does not stall."""

    def __init__(self, seconds: float, cpu_time: float) -> None:
        self._seconds, self._start, self._ticks = seconds, cpu_time, 0

    def tick(self, cpu_time: float) -> bool:
        """Whether the work has stalled, given its clock's reading one TICK after the last."""
        self._ticks += 1
        if cpu_time - self._start > _LEAST_SHARE * self._seconds:
            self._start, self._ticks = cpu_time, 0
        return self._ticks * TICK >= self._seconds


class _Interruption(BaseException):
    """Not an Exception, which libraries would catch."""


def _hide_swallowed_interruptions() -> None:
    """Python reports an exception that a finaliser swallows. An interruption is raised again, so it needs no report."""
    before = sys.unraisablehook

    def hook(unraisable: sys.UnraisableHookArgs) -> None:
        if not isinstance(unraisable.exc_value, _Interruption):
            before(unraisable)

    if getattr(before, "__module__", None) != __name__:
        sys.unraisablehook = hook


def count_all_threads() -> None:
    """For a process that does one job at a time: the threads that the job starts count toward its limits."""
    global _whole_process
    _whole_process = True


def within(seconds: float, work: Callable[[], T]) -> T:
    """The work's result, or OutOfTime once it has used this much CPU time."""
    clock = _clock()
    end = clock() + seconds
    return _interruptible(work, seconds, lambda: max(left, 0.005) if (left := end - clock()) > 0 else 0, OutOfTime)


def unless_stalled(seconds: float, work: Callable[[], T]) -> T:
    """The work's result, or Stalled once it has hardly run for this long."""
    clock = _clock()
    detector = StallDetector(seconds, clock())
    return _interruptible(work, TICK, lambda: 0 if detector.tick(clock()) else TICK, Stalled)


def _clock() -> Callable[[], float]:
    """The calling thread's CPU time, as a function that any thread may call."""
    if _whole_process:
        return time.process_time
    return functools.partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))


def _is_importing(thread: int) -> bool:
    """Whether it runs a library's import, which an interruption would leave half done for the rest of the process."""
    frames = (frame for frame, _ in traceback.walk_stack(top)) if (top := sys._current_frames().get(thread)) else ()
    modules = (str(own.f_globals.get("__name__")) for own in frames if own.f_code.co_name == "<module>")
    return any(name.partition(".")[0] in _LIBRARIES for name in modules)


def _interruptible(
    work: Callable[[], T], first_wait: float, next_wait: Callable[[], float], error: type[Exception]
) -> T:
    """The work's result, or `error` once `next_wait` gives 0. A native call is interrupted only when it returns."""

    class Expired(_Interruption):  # of this call alone
        pass

    thread, done, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()
    fired = False

    def watch() -> None:
        nonlocal fired
        wait = first_wait
        while not done.wait(wait):
            with lock:
                if not done.is_set() and (fired or not (wait := next_wait())):
                    if _is_importing(thread.value):
                        wait = _IMPORT_TICK
                        continue
                    _hide_swallowed_interruptions()
                    fired, wait = True, TICK  # and then again, since a finaliser swallows the exception
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))

    try:
        try:
            # An outer limit's exception can reach the new thread as it starts, and Thread.start would then wait for ever.
            _thread.start_new_thread(watch, ())
            return work()
        finally:
            with lock:
                done.set()
            # One may be on its way, so take one here. Withdrawing it would hang Python 3.11 under a tracer or profiler.
            while fired:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))
    except Expired:
        done.set()
        raise error from None
