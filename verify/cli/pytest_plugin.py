"""Claim files as pytest tests. Nothing else of ours is imported until one is collected."""

from __future__ import annotations

import fnmatch
import re
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("egregium", "checking claim files")
    group.addoption("--egregium-seed", type=int, metavar="N", help="Seed of the search.")
    group.addoption("--egregium-timeout", type=float, metavar="S", help="Seconds for each claim.")
    group.addoption("--egregium-memory", type=float, metavar="GB", help="Gigabytes for each claim.")
    group.addoption("--egregium-device", metavar="D", help="Torch device of the numeric route.")
    group.addoption("--egregium-exact-only", action="store_true", help="Skip the numeric route.")
    group.addoption("--egregium-allow-code", action="store_true", help="Run the modules that a claim file names.")


def _is_claim_file(path: Path, named: bool) -> bool:
    """Another TOML file that is named on the command line, such as pyproject.toml, is left to others. A document must be named."""
    if path.suffix.lower() in (".tex", ".md"):
        return named and (
            path.suffix.lower() == ".tex" or bool(re.search(rb"\$\$|\\\[|\\begin|```math", path.read_bytes()))
        )
    return path.suffix.lower() == ".toml" and (
        fnmatch.fnmatch(path.name.lower(), "claims_*")
        or (named and bool(re.search(rb"(?i)\bclaims?\s*(\]\]|=)", path.read_bytes())))
    )


# Every project in the environment loads this plugin, and pytest stops at a hook whose arguments it does not know.
if getattr(pytest, "version_tuple", (6,)) >= (7,):

    def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not _is_claim_file(file_path, parent.session.isinitpath(file_path)):
            return None
        from .pytest_items import ClaimFile

        return ClaimFile.from_parent(parent, path=file_path)

else:

    def pytest_collect_file(path: Path, parent: pytest.Collector) -> None:  # type: ignore[misc]
        if _is_claim_file(Path(path), parent.session.isinitpath(path)):
            raise pytest.UsageError(f"{path} is a claim file, and checking it needs pytest 7 or newer")
