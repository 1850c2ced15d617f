"""Exact mathematics: metrics, curvature, closed-form flows, the zero test and ball arithmetic."""

from . import catalogue
from .core.terms import NoClosedForm
from .interop.expressions import Solution, flow, prodint
from .interop.metric import Metric, pullback
from .interop.tensor import Tensor
from .interop.zero import enclose, is_zero
from .kernel.ring import TooLarge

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
