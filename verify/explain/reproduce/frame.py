"""What stands around a script's code, so that no failure to run can exit with 1, which says that the claim holds."""

from __future__ import annotations

import textwrap

_SUPERVISOR = """\
import os
import subprocess
import sys

# Libraries under torch exit with 1 when memory runs out. So a second process does the work, and adds 10 to its code.
OFFSET = int(os.environ.get("REPRODUCER_OFFSET", 0))
if __name__ == "__main__" and not OFFSET and os.path.isfile(globals().get("__file__", "")):
    status = subprocess.call([sys.executable, __file__, *sys.argv[1:]], env={**os.environ, "REPRODUCER_OFFSET": "10"})
    if status not in (3, 10, 11, 12):
        print("The script cannot run: its process was stopped, perhaps for lack of memory.")
    sys.exit(status - 10 if status in (10, 11, 12) else 3)

"""
_GUARDED = """\
try:
{}
except (Exception, SystemExit) as error:
    try:
        print("The script cannot run:", ascii(error))
    finally:
        raise SystemExit(3)"""
_RUN = """\
sys.setrecursionlimit(20_000)
if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)
status = main()"""


def opening(imports: str, torch: bool) -> str:
    return _SUPERVISOR * torch + _guarded(imports)


def closing(torch: bool) -> str:
    run = _guarded(_RUN)
    return 'if __name__ == "__main__":\n' + textwrap.indent(f"{run}\nsys.exit(status{' + OFFSET' * torch})\n", "    ")


def _guarded(code: str) -> str:
    return _GUARDED.format(textwrap.indent(code, "    "))
