"""How each torch operation acts on jets.

A rule gets the operation's arguments, with a `Jet` for each tensor that varies, and returns the result's jet or None to
leave the case to autodiff. The value in that jet is not used: the operation itself supplies it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from ..jets.functions import apply, elu, leaky_relu, power
from ..jets.taylor import Jet, Unsupported, bilinear, common
from ..solvers.features import is_inside
from ..torch_internals import Args, Function, Kwargs, Operand, instances, map_items
from .convolution import convolution, dense


def by_rule(func: Function, name: str, args: Args, options: Kwargs) -> Jet | None:
    """The jet of the operation's result, or None if no rule covers this call."""
    if name == "convolution" and len(instances(Jet, args)) == 1 and isinstance(args[0], Jet):
        return args[0].map(lambda c: convolution(c[:, 0], args[1], *args[3:])[:, None])
    if name in LINEAR:
        return _linear(func, LINEAR[name], args, options)
    return RULES[name](*args, **options) if name in RULES else None


def _as_jets(a: Operand, b: Operand) -> tuple[Jet, Jet]:
    """Two operands of which at least one is a jet. The other becomes a constant."""
    return a if isinstance(a, Jet) else b.like(a), b if isinstance(b, Jet) else a.like(b)


def _linear(func: Function, positions: tuple[int, ...], args: Args, options: Kwargs) -> Jet | None:
    """An operation that is linear in the arguments at these positions together acts on each coefficient."""
    if instances(Jet, [*(arg for k, arg in enumerate(args) if k not in positions), *options.values()]):
        return None

    def coefficient(k: int, value: Operand) -> Operand:
        if isinstance(value, Jet):
            return value.coefficients[k, 0]
        return torch.zeros_like(value) if isinstance(value, Tensor) else None if value is None else 0

    basis, rows = common(instances(Jet, args)), []
    for k in range(1, basis.size):
        parts = [map_items(partial(coefficient, k), arg) if n in positions else arg for n, arg in enumerate(args)]
        rows.append(func(*parts, **options))
    return Jet(torch.stack([rows[0], *rows])[:, None], basis) if rows[0].is_floating_point() else None


def _sum(*terms: tuple[Operand, float]) -> Jet:
    """The sum of two scaled operands. A constant one changes only the value, and is left out."""
    parts = [x if scale == 1 else x * scale for x, scale in terms if isinstance(x, Jet)]
    return parts[0] + parts[1] if len(parts) == 2 else parts[0].map(torch.clone)


def _div(a: Operand, b: Operand, rounding_mode: str | None = None) -> Jet:
    if rounding_mode:
        raise Unsupported("the model is not smooth: it divides with rounding")
    top, bottom = _as_jets(a, b)
    return top * power(bottom, -1)


def _matmul(a: Operand, b: Operand) -> Jet:
    if not isinstance(b, Jet) and b.ndim == 2:
        return a.map(lambda c: dense(c, b))
    return bilinear(torch.matmul, *_as_jets(a, b))


def _addmm(bias: Operand, a: Operand, b: Operand, beta: float = 1, alpha: float = 1) -> Jet:
    if isinstance(bias, Jet):
        return _matmul(a, b) * alpha + bias * beta if isinstance(a, Jet) or isinstance(b, Jet) else bias * beta
    return _matmul(a, b) if alpha == 1 else _matmul(a, b) * alpha


def _pow(base: Operand, exponent: Operand) -> Jet | None:
    if isinstance(exponent, int | float):
        return power(base, exponent)
    if isinstance(exponent, Jet):
        return apply("exp", exponent * apply("log", _as_jets(base, exponent)[0]))
    return None


def _softplus(x: Jet, beta: float = 1, threshold: float = 20) -> Jet:
    smooth = apply("softplus", x * beta) * (1 / beta)
    return Jet(torch.where(x.value * beta > threshold, x.coefficients, smooth.coefficients), x.basis)


def _rectifier(x: Jet, slope: float = 0.0) -> Jet:
    """It has no derivative on its kink. A trajectory only passes through that, so a solver gets the slope below."""
    if is_inside() or x.value.all():
        return x * Jet.constant(torch.full_like(x.value, slope).masked_fill_(x.value > 0, 1.0))
    return leaky_relu(x, slope)


def _elu(x: Jet, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Jet | None:
    return None if input_scale != 1 or (alpha != 1 and is_inside()) else elu(x, alpha) * scale


def _gelu(x: Jet, approximate: str = "none") -> Jet:
    if approximate == "none":
        return apply("gelu", x)
    return x * (1 + apply("tanh", (x + power(x, 3) * 0.044715) * math.sqrt(2 / math.pi))) * 0.5


# By the positions of the arguments in which they are linear.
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

LINEAR = {name: positions for positions, names in _LINEAR.items() for name in names.split()}
RULES: dict[str, Callable[..., Jet | None]] = {
    **{name: partial(apply, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "erf")},
    **{name: partial(apply, name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh", "sigmoid", "silu")},
    **dict.fromkeys(["mm", "bmm"], _matmul),
    **dict.fromkeys(["addmm", "baddbmm"], _addmm),
    "add": lambda a, b, alpha=1: _sum((a, 1), (b, alpha)),
    "sub": lambda a, b, alpha=1: _sum((a, 1), (b, -alpha)),
    "rsub": lambda a, b, alpha=1: _sum((a, -alpha), (b, 1)),
    "neg": Jet.__neg__,
    "mul": lambda a, b: Jet.__mul__(*_as_jets(a, b)),
    "div": _div,
    "pow": _pow,
    "sqrt": lambda x: power(x, 0.5),
    "rsqrt": lambda x: power(x, -0.5),
    "reciprocal": lambda x: power(x, -1),
    "expm1": partial(apply, "exp"),
    "log1p": lambda x: apply("log", x + 1),
    "relu": _rectifier,
    "leaky_relu": lambda x, negative_slope=0.01: _rectifier(x, negative_slope),
    "elu": _elu,
    "mish": lambda x: x * apply("tanh", apply("softplus", x)),
    "softplus": _softplus,
    "gelu": _gelu,
}
