"""Classes of torch operations, by name: which are piecewise constant, jump, have kinks, or are refused."""

from __future__ import annotations

from ..jets.taylor import Unsupported
from ..torch_internals import Args, Operator

SHAPE_ONLY = {
    *("empty_like", "zeros_like", "ones_like", "full_like", "zero"),
    *("new_empty", "new_zeros", "new_ones", "new_full", "new_empty_strided"),
}
EQUALITY_TESTS = {"eq", "ne", "isnan", "isinf"}
_STEPS = {
    *("gt", "ge", "lt", "le", "sign", "sgn", "signbit", "floor", "ceil", "round", "trunc", "heaviside"),
    *("argmax", "argmin", "nonzero", "bucketize", "searchsorted", "all", "any"),
}
PIECEWISE_CONSTANT = _STEPS | EQUALITY_TESTS
JUMPS = _STEPS | {"frac", "remainder", "fmod", "copysign", "threshold", "hardshrink"}
EXTREMES = {"max", "min", "amax", "amin"}
_KINKS = {
    *("relu", "leaky_relu", "_prelu_kernel", "elu", "celu", "hardtanh", "hardswish", "hardsigmoid", "softshrink"),
    *("abs", "clamp", "clamp_min", "clamp_max", "maximum", "minimum", "fmax", "fmin"),
    *("sort", "topk", "median", "kthvalue", "cummax", "cummin", "aminmax"),
    *("max_pool2d_with_indices", "max_pool3d_with_indices", "adaptive_max_pool2d", "adaptive_max_pool3d"),
    *("grid_sampler_2d", "grid_sampler_3d", "threshold_backward", "elu_backward", "leaky_relu_backward"),
}


def is_smooth(name: str, args: Args) -> bool:
    """Whether the operation, with these arguments, has neither a kink nor a jump."""
    if name in ("clamp", "clamp_min") and isinstance(args[1], float) and 0 < args[1] <= 1e-4 and not any(args[2:]):
        return not (args[0] <= args[1]).any()  # a guard against dividing by zero, as long as it changes nothing
    if name == "linalg_vector_norm":
        return len(args) < 2 or args[1] % 2 == 0
    return not (name in _KINKS or name in EXTREMES or name in JUMPS)


def refuse_training_mode(operator: Operator, args: Args) -> None:
    """Raise `Unsupported` for an operation that draws random numbers or takes statistics over the batch."""
    if operator.is_random:
        name = operator.name.rstrip("_")
        raise Unsupported(f"the model is random: it calls {name} (dropout in training mode?). Call .eval() on it")
    if operator.name in ("native_batch_norm", "cudnn_batch_norm") and args[5] and args[0].shape[0] > 1:
        raise Unsupported("the model mixes the rows of a batch: it has batch norm in training mode. Call .eval() on it")
