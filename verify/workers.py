"""Worker processes, under limits of time and memory that hold inside native code too."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

import pebble

from .errors import InputError
from .options import STACK, Options, debugging
from .stages import MARKER, Stage

S = TypeVar("S")
T = TypeVar("T")
_GRACE = 2.0  # seconds, for a claim that keeps its own time to finish its record
_TASKS_PER_WORKER = 250  # what earlier claims leave in its caches must not fill its memory
_DIE_WITH_PARENT = 1  # prctl's PR_SET_PDEATHSIG
_NO_MEMORY = ("can't allocate memory", "out of memory", "bad_alloc", "can't start new thread", "failed to map segment")
_worker: list[Any] = []
pebble.CONSTS.sleep_unit = 0.005  # its own 0.1 s is longer than a small suite takes


class Lost(Exception):
    """A task that did not finish. The message continues a sentence whose subject is the task."""


def out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or any(text in str(error) for text in _NO_MEMORY)


def forks(options: Options) -> bool:
    """A fork starts in milliseconds, with the libraries loaded. CUDA does not survive one, nor do macOS's libraries."""
    return sys.platform == "linux" and (options.device == "cpu" or options.exact_only)


class Workers:
    """Runs `task(shared, *arguments)`. Each running task has one of `slots`, which keeps the stage that it reached.

    Where no process can be started safely, and under EGREGIUM_DEBUG, tasks run here and without the limits.
    """

    def __init__(self, shared: Any, options: Options, count: int = 1, slots: int = 1) -> None:
        self._shared, self._options, self._pool = shared, options, None
        self.count = count
        possible = (forks(options) or options.may_spawn) and not multiprocessing.current_process().daemon
        if possible and (count > 1 or not debugging()):
            context: Any = multiprocessing.get_context("fork" if forks(options) else "spawn")
            self._stages = context.RawArray("b", slots)
            start = (shared, self._stages, options)
            self._pool = pebble.ProcessPool(
                count, _TASKS_PER_WORKER, initializer=_start, initargs=start, context=context
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pool:
            self._pool.stop()
            self._pool.join()

    @property
    def apart(self) -> bool:
        return self._pool is not None

    def submit(self, task: Callable[..., T], *arguments: Any, slot: int = 0, timed: bool = True) -> Future[T]:
        if self._pool:
            limit = 1.25 * self._options.timeout + _GRACE if timed else None
            return self._pool.schedule(_run, (task, slot, arguments), timeout=limit)
        future: Future[T] = Future()
        try:
            future.set_result(task(self._shared, *arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def result(self, future: Future[T]) -> T:
        memory = f"ran out of memory (the limit is {self._options.memory:g} GB; see --memory)."
        try:
            return future.result()
        except TimeoutError:
            raise Lost(f"was stopped at the time limit of {self._options.timeout:g} s (see --timeout).") from None
        except pebble.ProcessExpired as error:
            names = {-own.value: own.name for own in signal.Signals}
            cause = names.get(error.exitcode, f"exit code {error.exitcode}")
            advice = ", as a lack of memory can cause (see --memory)" if cause in ("SIGABRT", "SIGKILL") else ""
            raise Lost(f"crashed with {cause}{advice}.") from None
        except SystemExit:
            raise Lost("crashed: its code asked to exit.") from None
        except Exception as error:
            if out_of_memory(error) and not isinstance(error, InputError):
                raise Lost(memory) from None
            raise

    def stage(self, slot: int) -> Stage:
        return Stage(self._stages[slot]) if self._pool else Stage.SETUP


def guarded(task: Callable[[S], T], argument: S, options: Options) -> T:
    """One call in a worker of its own."""
    with Workers(argument, options) as workers:
        return workers.result(workers.submit(task))


def _start(shared: Any, stages: Any, options: Options) -> None:
    _worker[:] = shared, stages
    sys.setrecursionlimit(max(sys.getrecursionlimit(), STACK))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler in Python would wait for native code to return
    os.environ["OMP_NUM_THREADS"] = "1"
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
    shared, stages = _worker
    MARKER.reset(stages, slot)
    return task(shared, *arguments)
