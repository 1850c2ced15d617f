"""The hard time limit: a thread in the parent kills a worker that computes for too long, or has stalled."""

from __future__ import annotations

import ctypes
import os
import threading
import time

import psutil

from ..model.deadline import TICK, OutOfTime, StallDetector, Stalled


class Timer(ctypes.Structure):
    """In shared memory: the process that is doing timed work, or 0, and its CPU time when that began."""

    _fields_ = (("pid", ctypes.c_long), ("began", ctypes.c_double))

    def start(self) -> None:
        self.began, self.pid = time.process_time(), os.getpid()

    def stop(self) -> None:
        self.pid = 0


class Watchdog:
    """Kills a worker whose timed task takes over `seconds` of CPU time or stalls. `killed` has each one's cause."""

    def __init__(self, timers: ctypes.Array[Timer], seconds: float) -> None:
        self._timers, self._seconds, self._closed = timers, seconds, threading.Event()
        self.killed: dict[int, type[Exception]] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        detectors: dict[tuple[int, float], StallDetector] = {}
        lost = set()  # a lost worker leaves its timer running, and another process may get its id
        while not self._closed.wait(TICK):
            for timer in self._timers:
                pid, began = task = timer.pid, timer.began
                if not pid or task in lost:
                    continue
                try:
                    process = psutil.Process(pid)
                    used = sum(process.cpu_times()[:2]) - began
                    stalled = detectors.setdefault(task, StallDetector(self._seconds, used)).tick(used)
                    if (stalled or used > self._seconds) and (timer.pid, timer.began) == task:
                        self.killed[pid] = Stalled if stalled else OutOfTime
                        process.kill()
                except psutil.NoSuchProcess:
                    lost.add(task)
