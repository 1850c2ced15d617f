"""The sites (`features`) of torch operations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .features import Zone, observe, observe_function, observe_power
from .rules import JUMPS

_FEW = 8
_PLAIN = {
    *("add", "sub", "rsub", "mul", "neg", "addcmul", "lerp", "clone", "where", "masked_fill", "nan_to_num"),
    *("eq", "ne", "isnan", "isinf"),
}
_AT_ZERO = {"leaky_relu", "_prelu_kernel", "elu", "celu", "sign", "sgn", "signbit", "heaviside"}
_AT_A_BOUND = {
    *("gt", "ge", "lt", "le", "maximum", "minimum", "fmax", "fmin"),
    *("clamp", "clamp_min", "clamp_max", "hardtanh", "threshold"),
}
_AT_INTEGERS = {"floor", "ceil", "trunc", "frac", "round", "remainder", "fmod"}
_POWERS = {"sqrt": 0.5, "rsqrt": -0.5, "reciprocal": -1, "log2": -1, "log10": -1}


def observe_operation(func: Any, args: Sequence[Any], options: dict[str, Any]) -> None:
    """Call it before the operation, which may change its argument. Any entrywise function has a site."""
    name = func.overloadpacket.__name__.removesuffix("_")
    tensors = [arg for arg in args if isinstance(arg, Tensor) and arg.is_floating_point()]
    if not tensors or name in _PLAIN or name.endswith("_backward"):
        return
    x, rest = tensors[0].detach().clone(), [*args[1:], *options.values()]
    edge = Zone.JUMP if name in JUMPS else Zone.KINK
    if name in _AT_ZERO:
        observe(edge, x)
    elif name in _AT_A_BOUND:
        for bound in rest[:1] if name == "threshold" else rest or (-1, 1):
            if bound is not None:
                observe(edge, args[0] - bound)
    elif name in _AT_INTEGERS or (name == "_to_copy" and options.get("dtype") in (torch.int64, torch.int32)):
        _observe_steps(args[0] / args[1] if name in ("remainder", "fmod") else x + 0.5 * (name == "round"))
    elif name in ("max", "min", "amax", "amin") and rest and len(axes := [*torch.tensor(rest[0]).flatten()]) == 1:
        if (x := x.movedim(int(axes[0]), -1)).shape[-1] <= _FEW:
            i, j = torch.triu_indices(x.shape[-1], x.shape[-1], 1)
            observe(Zone.KINK, x[..., i] - x[..., j])
    elif name == "div" and isinstance(args[1], Tensor):
        observe(Zone.POLE, args[1].clone())
    elif name == "pow" and isinstance(args[1], Tensor):
        observe(Zone.RAMP, args[1] * torch.as_tensor(args[0]).abs().clamp(min=1e-300).log())
    elif name == "pow" or name in _POWERS:
        observe_power(x, _POWERS.get(name) or args[1])
    elif name == "linalg_vector_norm":
        observe(Zone.ROOT, func(*args, **options))
    elif name != "div" and torch.Tag.pointwise in func.tags:
        observe_function(name, x)


def _observe_steps(x: Tensor) -> None:
    """Of a function that jumps at the integers."""
    observe(Zone.WAVE, 3 * x)
    observe(Zone.JUMP, torch.sin(math.pi * x))


class Conversions(TorchFunctionMode):
    """Watches tensors become Python numbers. An integer is a site. What is made from `floats` cannot be watched."""

    def __init__(self) -> None:
        super().__init__()
        self.floats: list[Tensor] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__int__" and args[0].is_floating_point():
            _observe_steps(args[0])
        elif name in ("__float__", "item", "tolist", "numpy", "__array__") and args[0].is_floating_point():
            self.floats.append(args[0].detach().clone())
        return func(*args, **(kwargs or {}))
