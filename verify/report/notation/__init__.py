"""Formulas in LaTeX: the tree that was checked, the claim language in a paper's notation, and an author's own LaTeX."""

from .claims import display
from .tree import parsed

__all__ = ["display", "parsed"]
