"""Exact mathematics: metrics, curvature, closed-form flows, the zero test and ball arithmetic."""

from . import catalogue
from .expressions import Solution, flow, prodint
from .metric import Metric, pullback
from .ring import TooLarge
from .tensor import Tensor
from .terms import NoClosedForm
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
