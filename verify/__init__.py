"""The claim language, the verdicts and the reports."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .engine.verdict import Verdict
    from .model.errors import InputError
    from .run.live import as_field, as_map, check_claim
    from .run.recheck import recheck
    from .run.results import Interrupted, Report, Result
    from .run.runner import check

__all__ = [
    "InputError",
    "Interrupted",
    "Report",
    "Result",
    "Verdict",
    "as_field",
    "as_map",
    "check",
    "check_claim",
    "recheck",
]
_HOMES = {
    **dict.fromkeys(("Interrupted", "Report", "Result"), "run.results"),
    **dict.fromkeys(("as_field", "as_map", "check_claim"), "run.live"),
    "InputError": "model.errors",
    "Verdict": "engine.verdict",
    "check": "run.runner",
    "recheck": "run.recheck",
}


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command's help does not wait for SymPy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
