"""A standalone script for each refutation. See docs/reproducers.md."""

from .writer import FIRST_LINE, script

__all__ = ["FIRST_LINE", "script"]
