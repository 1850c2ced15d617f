"""For each torch operation, the arguments that decide where it changes quickly. See `solvers.features`."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..jets.sites import Zone, observe
from ..solvers.features import observe_function, observe_power
from ..torch_internals import Args, Function, Kwargs, Operand, Operator
from .rules import LINEAR
from .traits import EQUALITY_TESTS, JUMPS, SHAPE_ONLY

_ARITHMETIC = {"add", "sub", "rsub", "mul", "neg", "mm", "bmm", "addmm", "baddbmm", "addcmul", "lerp"}
_WITHOUT_SITES = {*_ARITHMETIC, *LINEAR, *EQUALITY_TESTS, *SHAPE_ONLY, "nan_to_num", "_local_scalar_dense"}
_AT_ZERO = {"abs", "relu", "leaky_relu", "_prelu_kernel", "elu", "celu", "sign", "sgn", "signbit", "heaviside", "atan2"}
_AT_A_BOUND = {
    *("gt", "ge", "lt", "le", "maximum", "minimum", "fmax", "fmin"),
    *("clamp", "clamp_min", "clamp_max", "hardtanh", "threshold"),
}
_AT_INTEGERS = {"floor", "ceil", "trunc", "frac", "round", "remainder", "fmod"}
_SELECTIONS = {"max", "min", "amax", "amin", "argmax", "argmin", "topk", "sort", "logsumexp"}
_POWERS = {"sqrt": 0.5, "rsqrt": -0.5, "reciprocal": -1, "log2": -1, "log10": -1}


def observe_operation(operator: Operator, args: Args, options: Kwargs, rows: int, moving: bool) -> None:
    """Report an operation's sites, before it runs and changes its arguments. An unknown one is a ramp in each argument.

    `rows` is the number of points, or 0 if no argument depends on them. `moving` says whether one depends on the variables
    of a derivative.
    """
    name = operator.name.removesuffix("_")
    jumps = name in JUMPS or name == "atan2" or name.endswith("_backward")
    if name.endswith("_backward"):  # the derivative of a kink is a jump in the same place
        name, args = name.removesuffix("_backward"), args[1:]
        if name not in _AT_ZERO | _AT_A_BOUND:
            return
    tensors = [arg.detach().clone() for arg in args if isinstance(arg, Tensor) and arg.is_floating_point()]
    to_integer = name == "_to_copy" and not options.get("dtype", torch.float64).is_floating_point
    if not tensors or (name in _WITHOUT_SITES and not to_integer):
        return
    x, rest = tensors[0], [*args[1:], *options.values()]

    def site(zone: Zone, argument: Tensor, switches: bool = jumps) -> None:
        observe(zone, _by_rows(argument, rows), moving and switches)

    edge = Zone.JUMP if jumps else Zone.KINK
    if name in _AT_ZERO:
        site(edge, x)
    elif name in _AT_A_BOUND:
        for bound in rest[:1] if name == "threshold" else rest or (-1, 1):
            if bound is not None:
                site(edge, args[0] - bound)
    elif name in ("softshrink", "hardshrink"):
        site(edge, torch.stack([x - (rest or [0.5])[0], x + (rest or [0.5])[0]], -1))
    elif name in ("searchsorted", "bucketize"):
        values, knots = args[:2] if name == "bucketize" else args[1::-1]
        site(Zone.JUMP, torch.as_tensor(values)[..., None] - knots.flatten())
    elif name in _AT_INTEGERS or to_integer:
        turns = args[0] / args[1] if name in ("remainder", "fmod") else x + 0.5 * (name == "round")
        _observe_steps(_by_rows(turns, rows), moving)
    elif name in _SELECTIONS:
        zone = Zone.RAMP if name == "logsumexp" else Zone.LEAD
        site(zone, _margins(name, operator, x, args, options), switches=name not in ("amax", "amin"))
    elif name in ("logaddexp", "logaddexp2", "softplus"):
        site(Zone.RAMP, x * (rest or [1])[0] if name == "softplus" else args[0] - args[1])
    elif name == "div":
        site(Zone.POLE, torch.as_tensor(args[1], device=x.device).clone())
    elif name == "pow" and isinstance(args[1], Tensor):
        site(Zone.RAMP, args[1] * torch.as_tensor(args[0]).abs().clamp(min=1e-300).log())
    elif name == "pow" or name in _POWERS:
        observe_power(_by_rows(x, rows), _POWERS.get(name) or args[1])
    elif name == "linalg_vector_norm":
        site(Zone.ROOT, operator.run(*args, **options))
    else:
        for tensor in tensors:
            observe_function(name, _by_rows(tensor, rows))


def _by_rows(x: Tensor, rows: int) -> Tensor:
    """The tensor with the points first. They are taken to lie along an axis of that size, or else one after another."""
    if rows in x.shape:
        return x.movedim(x.shape.index(rows), 0)
    return x.reshape(rows if rows and x.numel() % rows == 0 else 1, -1)


def _margins(name: str, operator: Operator, x: Tensor, args: Args, options: Kwargs) -> Tensor:
    """Each entry less the one that decides the selection: the greatest, the least, the k-th or, in a sort, every other."""
    named = {**dict(zip(operator.parameters, args, strict=False)), **options}
    axes: Operand = named.get("dim", -1 if name in ("topk", "sort") else None)
    if name == "topk":
        return x - operator.run(*args, **options)[0].narrow(axes, named["k"] - 1, 1)
    if name == "sort":
        return x.movedim(axes, -1)[..., None] - x.movedim(axes, -1)[..., None, :]
    return x - (torch.amin if "min" in name else torch.amax)(x, () if axes is None else axes, keepdim=True)


def _observe_steps(x: Tensor, moving: bool = False) -> None:
    """Report the sites of a function that jumps at the integers."""
    observe(Zone.WAVE, 3 * x)
    observe(Zone.JUMP, torch.sin(math.pi * x), moving)


class Conversions(TorchFunctionMode):
    """Intercepts conversions to Python numbers: reports `int` as a site, and collects in `floats` what leaves torch."""

    def __init__(self) -> None:
        super().__init__()
        self.floats: list[Tensor] = []

    def __torch_function__(self, func: Function, _: object, args: Args = (), kwargs: Kwargs | None = None) -> Operand:
        name = getattr(func, "__name__", "")
        if name == "__int__" and args[0].is_floating_point():
            _observe_steps(args[0])
        elif name in ("__float__", "item", "tolist", "numpy", "__array__") and args[0].is_floating_point():
            self.floats.append(args[0].detach().clone())
        return func(*args, **(kwargs or {}))
