"""Exact mathematics: metrics, curvature, closed-form flows, the zero test and ball arithmetic."""

from . import catalogue
from .core.terms import NoClosedForm
from .expressions import Solution, flow, prodint
from .interop.tensor import Tensor
from .kernel.rings.ring import TooLarge
from .metric import Metric, pullback
from .zero import enclose, is_zero

__all__ = [
    "Metric",
    "NoClosedForm",
    "Solution",
    "Tensor",
    "TooLarge",
    "catalogue",
    "enclose",
    "flow",
    "is_zero",
    "prodint",
    "pullback",
]
