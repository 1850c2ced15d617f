import gc
import os
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

os.environ["EGREGIUM_DEBUG"] = "1"
if "PYTEST_XDIST_WORKER" not in os.environ:  # the workers inherit it, and share what they train
    CACHE = tempfile.TemporaryDirectory()
    os.environ["EGREGIUM_CACHE"] = CACHE.name
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in parallel

settings.register_profile(
    "seeded", max_examples=12, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through all that the tests imported


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a reproducer in this process, for its exit code and its output."""

    def outcome(source, *arguments):
        monkeypatch.setattr(sys, "argv", ["script.py", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", [*sys.path])
        for setter in ("setrecursionlimit", "set_int_max_str_digits"):
            monkeypatch.setattr(sys, setter, lambda limit: None)
        with pytest.raises(SystemExit) as stop:
            exec(source, {"__name__": "__main__"})
        return stop.value.code, capsys.readouterr().out

    return outcome
