"""How each torch operation acts on jets.

A rule gets the operation and its arguments, with a `Jet` for each tensor that varies, and returns the result's jet or
None to leave the case to autodiff. The value in that jet is not used: the operation itself supplies it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from ..jets.functions import apply, power
from ..jets.taylor import Jet, Unsupported, bilinear, common

Rule = Callable[..., Jet | None]

SHAPE_ONLY = frozenset(
    [
        "empty_like",
        "zeros_like",
        "ones_like",
        "full_like",
        "new_empty",
        "new_zeros",
        "new_ones",
        "new_full",
        "new_empty_strided",
        "zero",
    ]
)
STEPS = frozenset(
    [
        "gt",
        "ge",
        "lt",
        "le",
        "eq",
        "ne",
        "isnan",
        "isinf",
        "sign",
        "sgn",
        "signbit",
        "floor",
        "ceil",
        "round",
        "trunc",
        "heaviside",
        "argmax",
        "argmin",
        "nonzero",
        "bucketize",
        "searchsorted",
        "all",
        "any",
    ]
)
JUMPS = (STEPS - {"eq", "ne", "isnan", "isinf"}) | {
    *("frac", "remainder", "fmod", "copysign", "threshold", "hardshrink")
}
EXTREMES = frozenset(["max", "min", "amax", "amin"])
_KINKED = frozenset(
    [
        "relu",
        "leaky_relu",
        "_prelu_kernel",
        "elu",
        "celu",
        "hardtanh",
        "hardswish",
        "hardsigmoid",
        "hardshrink",
        "softshrink",
        "threshold",
        "abs",
        "clamp",
        "clamp_min",
        "clamp_max",
        "maximum",
        "minimum",
        "fmax",
        "fmin",
        "copysign",
        "frac",
        "remainder",
        "fmod",
        "sort",
        "topk",
        "median",
        "kthvalue",
        "cummax",
        "cummin",
        "aminmax",
        "max_pool2d_with_indices",
        "max_pool3d_with_indices",
        "adaptive_max_pool2d",
        "adaptive_max_pool3d",
        "grid_sampler_2d",
        "grid_sampler_3d",
        "threshold_backward",
        "elu_backward",
        "leaky_relu_backward",
    ]
)


def each(function: Callable[[Any], Any], value: Any) -> Any:
    return type(value)(map(function, value)) if type(value) in (list, tuple) else function(value)


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    flat = (item for value in values for item in (value if isinstance(value, list | tuple) else (value,)))
    return [item for item in flat if isinstance(item, Tensor)]


def refuse_if_unsteady(func: Any, name: str, args: Any) -> None:
    if torch.Tag.nondeterministic_seeded in func.tags:
        raise Unsupported(
            f"the model is random: it calls {name.rstrip('_')} (dropout in training mode?). Call .eval() on it"
        )
    if name in ("native_batch_norm", "cudnn_batch_norm") and args[5] and args[0].shape[0] > 1:
        raise Unsupported("the model mixes the rows of a batch: it has batch norm in training mode. Call .eval() on it")


def is_kinked(name: str, args: list[Any]) -> bool:
    if name in ("clamp", "clamp_min") and isinstance(args[1], float) and 0 < args[1] <= 1e-4 and not any(args[2:]):
        return bool((args[0] <= args[1]).any())  # a guard against dividing by zero, as long as it is idle
    if name == "linalg_vector_norm":
        return len(args) > 1 and args[1] % 2 != 0
    return name in _KINKED or name in EXTREMES or name in JUMPS


def functional(func: Any, name: str, kwargs: dict[str, Any]) -> tuple[Any, str, dict[str, Any]]:
    """The operation that returns what this one writes in place."""
    name = name.removesuffix("_")
    if not hasattr(torch.ops.aten, name):
        raise Unsupported(f"{name}_ works in place and has no derivative")
    return getattr(torch.ops.aten, name), name, {key: value for key, value in kwargs.items() if key != "out"}


def _jet(value: Any, like: Jet) -> Jet:
    return value if isinstance(value, Jet) else like.like(value)


def _pair(a: Any, b: Any) -> tuple[Jet, Jet]:
    like = a if isinstance(a, Jet) else b
    return _jet(a, like), _jet(b, like)


def _linear(*positions: int) -> Rule:
    """For an operation that is linear in these arguments together: it acts on each coefficient."""

    def rule(func: Any, *args: Any, **options: Any) -> Jet | None:
        def jets_in(values: Iterable[Any]) -> list[Jet]:
            return [
                v
                for value in values
                for v in (value if isinstance(value, list | tuple) else (value,))
                if isinstance(v, Jet)
            ]

        if jets_in([*(arg for k, arg in enumerate(args) if k not in positions), *options.values()]):
            return None

        def part(value: Any, k: int) -> Any:
            if isinstance(value, Jet):
                return value.coefficients[k, 0]
            return torch.zeros_like(value) if isinstance(value, Tensor) else None if value is None else 0

        def row(k: int) -> Tensor:
            return func(
                *[each(lambda v: part(v, k), arg) if n in positions else arg for n, arg in enumerate(args)], **options
            )

        own = common(jets_in(args))
        rows = [row(k) for k in range(1, own.size)]
        return Jet(torch.stack([rows[0], *rows])[:, None], own) if rows[0].is_floating_point() else None

    return rule


def _sum(first: int, second: int) -> Rule:
    def rule(func: Any, a: Any, b: Any, alpha: float = 1) -> Jet:
        scales = (first * (alpha if first < 0 else 1), second * (1 if first < 0 else alpha))
        parts = [x if scale == 1 else x * scale for x, scale in zip((a, b), scales, strict=True) if isinstance(x, Jet)]
        return parts[0] + parts[1] if len(parts) == 2 else parts[0].map(torch.clone)

    return rule


def _mul(func: Any, a: Any, b: Any) -> Jet:
    return Jet.__mul__(*_pair(a, b))


def _div(func: Any, a: Any, b: Any, rounding_mode: str | None = None) -> Jet:
    if rounding_mode:
        raise Unsupported("the model is not smooth: it divides with rounding")
    top, bottom = _pair(a, b)
    return top * power(bottom, -1)


def _matmul(func: Any, a: Any, b: Any) -> Jet:
    if not isinstance(b, Jet) and b.ndim == 2:
        return a.map(lambda c: c @ b)
    return bilinear(torch.matmul, *_pair(a, b))


def _addmm(func: Any, bias: Any, a: Any, b: Any, beta: float = 1, alpha: float = 1) -> Jet | None:
    if isinstance(bias, Jet):
        return _matmul(func, a, b) * alpha + bias * beta if isinstance(a, Jet) or isinstance(b, Jet) else bias * beta
    return _matmul(func, a, b) if alpha == 1 else _matmul(func, a, b) * alpha


def _pow(func: Any, base: Any, exponent: Any) -> Jet | None:
    if isinstance(exponent, int | float):
        return power(base, exponent)
    if isinstance(exponent, Jet):
        return apply("exp", exponent * apply("log", _jet(base, exponent)))
    return None


def _softplus(func: Any, x: Jet, beta: float = 1, threshold: float = 20) -> Jet:
    smooth = apply("softplus", x * beta) * (1 / beta)
    return Jet(torch.where(x.value * beta > threshold, x.coefficients, smooth.coefficients), x.basis)


def _gelu(func: Any, x: Jet, approximate: str = "none") -> Jet:
    if approximate == "none":
        return apply("gelu", x)
    return x * (1 + apply("tanh", (x + power(x, 3) * 0.044715) * math.sqrt(2 / math.pi))) * 0.5


def _of(formula: Callable[[Jet], Jet]) -> Rule:
    return lambda func, x: formula(x)


def _named(name: str) -> Rule:
    return lambda func, x: apply(name, x)


_LINEAR = {
    (0,): """clone _to_copy sum mean cumsum cat stack index index_select gather flip roll repeat tril triu diag_embed
        _unsafe_view avg_pool2d _adaptive_avg_pool2d reflection_pad1d reflection_pad2d
        replication_pad1d replication_pad2d upsample_nearest2d upsample_bilinear2d pixel_shuffle
        slice_backward select_backward""",
    (0, 1): "copy fill",
    (0, 2): "constant_pad_nd masked_fill index_put convolution",
    (0, 3): "scatter scatter_add index_add index_copy",
    (1, 2): "where",
}

LINEAR = frozenset(name for names in _LINEAR.values() for name in names.split())
RULES: dict[str, Rule] = {
    **{name: _linear(*positions) for positions, names in _LINEAR.items() for name in names.split()},
    **{
        name: _named(name)
        for name in [
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "asin",
            "acos",
            "atan",
            "asinh",
            "acosh",
            "atanh",
            "sigmoid",
            "erf",
            "silu",
        ]
    },
    **dict.fromkeys(["mm", "bmm"], _matmul),
    **dict.fromkeys(["addmm", "baddbmm"], _addmm),
    "add": _sum(1, 1),
    "sub": _sum(1, -1),
    "rsub": _sum(-1, 1),
    "neg": _of(Jet.__neg__),
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "sqrt": _of(lambda x: power(x, 0.5)),
    "rsqrt": _of(lambda x: power(x, -0.5)),
    "reciprocal": _of(lambda x: power(x, -1)),
    "expm1": _named("exp"),
    "log1p": _of(lambda x: apply("log", x + 1)),
    "relu": _of(lambda x: x * Jet.constant((x.value > 0).double())),
    "mish": _of(lambda x: x * apply("tanh", apply("softplus", x))),
    "softplus": _softplus,
    "gelu": _gelu,
}
