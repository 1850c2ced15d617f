"""Rechecking the proofs in a report's folder."""

from __future__ import annotations

from pathlib import Path

from ..model.options import Options
from ..run.recheck import rechecked
from .terminal import say


def recheck(folder: Path, options: Options) -> int:
    """Recheck a report and return the exit code. A run on several suites leaves a subfolder for each."""
    inner = [] if (folder / "report.json").exists() else sorted(path.parent for path in folder.glob("*/report.json"))
    accepted = []
    for own in inner or [folder]:
        for name, objection in rechecked(own, options):
            label = f"{own.name}: {name}" if inner else name
            say(f"  rejected  {label}: {objection}" if objection else f"  accepted  {label}")
            accepted.append(objection is None)
    say(f"The kernel accepts {sum(accepted)} of {len(accepted)} proofs." if accepted else "The report has no proofs.")
    return int(not all(accepted))
