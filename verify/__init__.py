"""The claim language, the verdicts and the reports."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import InputError
    from .live import as_field, as_map, check_claim
    from .results import Interrupted, Report, Result
    from .runner import check
    from .verdict import Verdict

__all__ = ["InputError", "Interrupted", "Report", "Result", "Verdict", "as_field", "as_map", "check", "check_claim"]
_HOMES = {
    **dict.fromkeys(("Interrupted", "Report", "Result"), "results"),
    **dict.fromkeys(("as_field", "as_map", "check_claim"), "live"),
    "InputError": "errors",
    "Verdict": "verdict",
    "check": "runner",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command's help does not wait for SymPy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
