"""Worker processes, under limits of time and memory that hold inside native code too."""

from __future__ import annotations

import ctypes
import functools
import gc
import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, MutableSequence, Sequence
from concurrent.futures import Future
from typing import Generic, Literal, Self, TypeVar, TypeVarTuple

from ..model.deadline import OutOfTime, Stalled, count_all_threads, unless_stalled
from ..model.errors import InputError
from ..model.options import STACK, STOP_SIGNALS, Options, debugging, out_of_memory
from ..model.stages import MARKER, Stage
from . import linux
from .pool import ProcessExpired, ProcessPool
from .watchdog import Timer, Watchdog

S = TypeVar("S")
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_GRACE = 2.0  # seconds, for a claim that keeps its own time to finish its record
_TASKS_PER_WORKER = 250  # what earlier claims leave in its caches must not fill its memory
_worker: tuple[object, MutableSequence[int], ctypes.Array[Timer]]  # in a worker: the shared value, stages and timers
_timer: Timer | None = None  # of the task that this worker is running


class Lost(Exception):
    """A task that did not finish. The message continues a sentence whose subject is the task."""


def forks(options: Options) -> bool:
    """Whether workers are forked. A fork starts in milliseconds, but CUDA and macOS's libraries do not survive one."""
    return sys.platform == "linux" and (options.device == "cpu" or options.exact_only)


def _start_method(options: Options, autograd: bool) -> Literal["fork", "spawn"] | None:
    if multiprocessing.current_process().daemon:
        return None
    if forks(options) and not (autograd and not options.exact_only and linux.fork_breaks_autograd()):
        return "fork"
    return "spawn" if options.may_spawn else None


def _hard_limit(options: Options) -> float:
    return 1.25 * options.timeout + _GRACE


class Workers(Generic[S]):
    """Runs `task(shared, *arguments)`. Each running task has one of `slots`, which keeps the stage that it reached.

    `imports` are loaded before the limits apply, and `autograd` says whether a task may take a backward pass.
    A worker is replaced after so many `tasks`.
    Where no process can be started safely, and under EGREGIUM_DEBUG, tasks run here and without the hard limits.
    """

    def __init__(
        self,
        shared: S,
        options: Options,
        count: int = 1,
        slots: int = 1,
        imports: Sequence[str] = (),
        autograd: bool = True,
        tasks: int = _TASKS_PER_WORKER,
    ) -> None:
        self._shared, self._options, self._pool = shared, options, None
        self.count = count
        method = _start_method(options, autograd)
        for name in imports if method == "fork" else ():  # once here, and not once in each worker
            importlib.import_module(name, __package__)
        if method and (count > 1 or not debugging()):
            context = multiprocessing.get_context(method)
            self._stages, self._timers = context.RawArray("b", slots), context.RawArray(Timer, slots)
            self._watchdog = Watchdog(self._timers, _hard_limit(options))
            start = (shared, self._stages, self._timers, options, imports)
            self._pool = ProcessPool(count, tasks, initializer=_start, initargs=start, context=context)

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
    def in_processes(self) -> bool:
        return self._pool is not None

    def submit(self, task: Callable[[S, *Arguments], T], *arguments: *Arguments, slot: int = 0) -> Future[T]:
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
        except ProcessExpired as error:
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


def _start(
    shared: object, stages: MutableSequence[int], timers: ctypes.Array[Timer], options: Options, imports: Sequence[str]
) -> None:
    global _worker
    _worker = shared, stages, timers
    gc.freeze()  # or every collection would go through the shared value, which may be a whole book
    count_all_threads()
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
    linux.confine(options.memory)


def _run(task: Callable[..., T], slot: int, arguments: tuple[object, ...]) -> T:
    global _timer
    shared, stages, timers = _worker
    _timer = timers[slot]
    MARKER.reset(stages, slot)
    return task(shared, *arguments)
