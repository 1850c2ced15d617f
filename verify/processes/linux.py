"""What workers need from /proc and Linux's system calls."""

import contextlib
import ctypes
import faulthandler
import signal
import sys
from pathlib import Path

_DIE_WITH_PARENT = 1  # prctl's PR_SET_PDEATHSIG


def fork_breaks_autograd() -> bool:
    """Whether torch has started its autograd threads, as it does with an accelerator. A later fork has no autograd."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # the thread has ended
            if name.read_bytes().startswith(b"pt_autograd"):
                return True
    return False


def confine(gigabytes: float) -> None:
    """On Linux, let this process grow by this much at most, crash without a dump, and die with its parent."""
    if sys.platform == "linux":
        import resource

        faulthandler.disable()
        ctypes.CDLL(None).prctl(_DIE_WITH_PARENT, signal.SIGKILL)
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        for kind, wanted in ((resource.RLIMIT_DATA, held + int(gigabytes * 1e9)), (resource.RLIMIT_CORE, 0)):
            soft, hard = resource.getrlimit(kind)
            resource.setrlimit(kind, (wanted if soft == resource.RLIM_INFINITY else min(soft, wanted), hard))
