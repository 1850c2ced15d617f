"""Worker processes, under limits of time and memory that hold inside native code too."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

import pebble

from ..model.deadline import OutOfTime, Stalled, count_all_threads, report_unraisable, unless_stalled
from ..model.errors import InputError
from ..model.options import STACK, STOP_SIGNALS, Options, debugging, out_of_memory
from ..model.stages import MARKER, Stage
from .watchdog import Timer, Watchdog

S = TypeVar("S")
T = TypeVar("T")
_GRACE = 2.0  # seconds, for a claim that keeps its own time to finish its record
_TASKS_PER_WORKER = 250  # what earlier claims leave in its caches must not fill its memory
_DIE_WITH_PARENT = 1  # prctl's PR_SET_PDEATHSIG
_worker: list[Any] = []
_timer: Timer | None = None  # of the task that this worker is running
pebble.CONSTS.sleep_unit = 0.005  # its own 0.1 s is longer than a small suite takes


class Lost(Exception):
    """A task that did not finish. The message continues a sentence whose subject is the task."""


def forks(options: Options) -> bool:
    """A fork starts in milliseconds, with the libraries loaded. CUDA does not survive one, nor do macOS's libraries."""
    return sys.platform == "linux" and (options.device == "cpu" or options.exact_only)


def _fork_breaks_autograd() -> bool:
    """With an accelerator, torch's first backward pass starts threads. A later fork has no autograd, even on the CPU."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # the thread has ended
            if name.read_bytes().startswith(b"pt_autograd"):
                return True
    return False


def _start_method(options: Options, autograd: bool) -> str | None:
    if multiprocessing.current_process().daemon:
        return None
    if forks(options) and not (autograd and not options.exact_only and _fork_breaks_autograd()):
        return "fork"
    return "spawn" if options.may_spawn else None


def _hard_limit(options: Options) -> float:
    return 1.25 * options.timeout + _GRACE


class Workers:
    """Runs `task(shared, *arguments)`. Each running task has one of `slots`, which keeps the stage that it reached.

    `imports` are loaded before the limits apply, and `autograd` says whether a task may take a backward pass.
    Where no process can be started safely, and under EGREGIUM_DEBUG, tasks run here and without the hard limits.
    """

    def __init__(
        self,
        shared: Any,
        options: Options,
        count: int = 1,
        slots: int = 1,
        imports: Sequence[str] = (),
        autograd: bool = True,
    ) -> None:
        self._shared, self._options, self._pool = shared, options, None
        self.count = count
        method = _start_method(options, autograd)
        for name in imports if method == "fork" else ():  # once here, and not once in each worker
            importlib.import_module(name, __package__)
        if method and (count > 1 or not debugging()):
            context: Any = multiprocessing.get_context(method)
            self._stages, self._timers = context.RawArray("b", slots), context.RawArray(Timer, slots)
            self._watchdog = Watchdog(self._timers, _hard_limit(options))
            start = (shared, self._stages, self._timers, options, imports)
            self._pool = pebble.ProcessPool(
                count, _TASKS_PER_WORKER, initializer=_start, initargs=start, context=context
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pool:
            self._watchdog.close()
            self._pool.stop()
            self._pool.join()

    @property
    def apart(self) -> bool:
        return self._pool is not None

    def submit(self, task: Callable[..., T], *arguments: Any, slot: int = 0) -> Future[T]:
        """The time limit applies to the part of the task that it passes to `timed`."""
        if self._pool:
            return self._pool.schedule(_run, (task, slot, arguments))
        future: Future[T] = Future()
        try:
            future.set_result(task(self._shared, *arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def result(self, future: Future[T]) -> T:
        options = self._options
        limits = {
            MemoryError: f"ran out of memory (the limit is {options.memory:g} GB; see --memory).",
            OutOfTime: f"was stopped at the time limit of {options.timeout:g} s (see --timeout).",
            Stalled: f"was stopped after {_hard_limit(options):g} s in which it hardly ran: it may be asleep or deadlocked.",
        }
        try:
            return future.result()
        except Stalled:
            raise Lost(limits[Stalled]) from None
        except pebble.ProcessExpired as error:
            if error.pid in self._watchdog.killed:
                raise Lost(limits[self._watchdog.killed.pop(error.pid)]) from None
            names = {-own.value: own.name for own in signal.Signals}
            cause = names.get(error.exitcode, f"exit code {error.exitcode}")
            advice = ", as a lack of memory can cause (see --memory)" if cause in ("SIGABRT", "SIGKILL") else ""
            raise Lost(f"crashed with {cause}{advice}.") from None
        except SystemExit:
            raise Lost("crashed: its code asked to exit.") from None
        except Exception as error:
            if out_of_memory(error) and not isinstance(error, InputError):
                raise Lost(limits[MemoryError]) from None
            raise

    def stage(self, slot: int) -> Stage:
        return Stage(self._stages[slot]) if self._pool else Stage.SETUP


def timed(work: Callable[[], T], options: Options) -> T:
    """Do the work under the hard time limit. Outside a worker, it is stopped only if it stalls."""
    if _timer is None:
        return unless_stalled(_hard_limit(options), work)
    _timer.start()
    try:
        return work()
    finally:
        _timer.stop()


def guarded(task: Callable[[S], T], argument: S, options: Options) -> T:
    """One timed call in a worker of its own. A spawned worker imports the task's module before the limits apply."""
    with Workers(functools.partial(task, argument), options) as workers:
        return workers.result(workers.submit(timed, options))


def _start(shared: Any, stages: Any, timers: Any, options: Options, imports: Sequence[str]) -> None:
    _worker[:] = shared, stages, timers
    count_all_threads()
    sys.unraisablehook = report_unraisable
    sys.setrecursionlimit(max(sys.getrecursionlimit(), STACK))
    for number in STOP_SIGNALS:
        if callable(signal.getsignal(number)):  # a handler in Python would wait for native code to return
            signal.signal(number, signal.SIG_DFL)
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in imports:
        importlib.import_module(name, __package__)
    options.check_device()  # what a GPU's libraries take is not the claim's memory
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)  # the parent's threads do not exist here, and the other cores have workers
    if sys.platform == "linux":
        import faulthandler
        import resource

        faulthandler.disable()
        ctypes.CDLL(None).prctl(_DIE_WITH_PARENT, signal.SIGKILL)
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        for kind, wanted in ((resource.RLIMIT_DATA, held + int(options.memory * 1e9)), (resource.RLIMIT_CORE, 0)):
            soft, hard = resource.getrlimit(kind)
            resource.setrlimit(kind, (wanted if soft == resource.RLIM_INFINITY else min(soft, wanted), hard))


def _run(task: Callable[..., T], slot: int, arguments: tuple[Any, ...]) -> T:
    global _timer
    shared, stages, timers = _worker
    _timer = timers[slot]
    MARKER.reset(stages, slot)
    return task(shared, *arguments)
