"""Float64 mathematics: derivatives by Taylor jets, flows through torchdiffeq, curvature and networks.

Each folder imports only those before it: jets, solvers, kernels, models, geometry, papers.
"""

from .geometry.api import curvature, flow_geometry, pullback_curvature
from .geometry.results import Curvature, FlowGeometry
from .jets.taylor import Unsupported
from .papers.algorithm import algorithm_1

__all__ = [
    "Curvature",
    "FlowGeometry",
    "Unsupported",
    "algorithm_1",
    "curvature",
    "flow_geometry",
    "pullback_curvature",
]
