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


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Another TOML file on the command line, such as pyproject.toml, is left to others."""
    if file_path.suffix.lower() == ".toml" and (
        fnmatch.fnmatch(file_path.name.lower(), "claims_*")
        or (parent.session.isinitpath(file_path) and re.search(rb"(?i)\bclaims?\s*(\]\]|=)", file_path.read_bytes()))
    ):
        from .pytest_items import ClaimFile

        return ClaimFile.from_parent(parent, path=file_path)
    return None
