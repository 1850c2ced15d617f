"""The verdicts on a claim file, each with its CPU time."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from pathlib import Path

from egregium.verify.model.options import Options
from egregium.verify.model.record import ClaimRecord
from egregium.verify.run import runner
from egregium.verify.run.examine import examine


def timed(path: Path) -> Iterator[tuple[float, ClaimRecord]]:
    """Each claim's CPU time, on both routes and with its hints and its reproducer or certificate."""
    options = Options()
    suite = runner.prepare(path, options)
    gc.freeze()  # a collection would otherwise walk all of torch and SymPy
    for position in range(len(suite.claims)):
        start = time.process_time()
        record = examine(suite, position, options).record
        yield time.process_time() - start, record
