"""Networks for reproducers, in plain torch and in float64."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard
from unittest.mock import patch

import torch
from mpmath import mp
from sympy import Array, Expr, Symbol
from torch import Tensor

from ...words.objects.loading import Part, built
from ...words.textbook.derivatives import numerical
from ...words.textbook.numerics import RUN, Gauges, Known, Number, Value, blurred, numbers, real

Operand: TypeAlias = Any  # what torch passes to one of its functions
Weights: TypeAlias = Mapping[str, object]

GAUGED = {
    "argument": "tanh sigmoid logsigmoid exp expm1 erf erfc gelu silu mish softplus softmax atan arctan sinh cosh",
    "wave": "sin cos tan",
    "divisor": "reciprocal rsqrt rdiv rtruediv",
    "root": "sqrt log pow",
    "switch": "abs sign sgn heaviside relu relu6 leaky_relu prelu elu selu celu",
}
COMPARISONS = "gt ge lt le greater less max min maximum minimum clamp clip clamp_min clamp_max hardtanh"


def is_real(x: object) -> TypeGuard[Tensor]:
    return isinstance(x, torch.Tensor) and x.is_floating_point()


def gauges_of(name: str, args: Sequence[Operand]) -> list[tuple[str, Tensor]]:
    """What a solver must watch in one call of torch."""
    if name in ("__float__", "item") and args[0].requires_grad:
        return [("hidden", 0 * args[0])]
    name = name.strip("_")
    if name in COMPARISONS.split():
        others = [other for other in args[1:] if isinstance(other, int | float | torch.Tensor) and other is not False]
        return [("switch", args[0] - other) for other in others]
    if name in ("floor", "ceil", "int", "long", "trunc", "frac", "round", "remainder", "mod", "fmod"):
        turns = args[0] / args[1] if name in ("remainder", "mod", "fmod") else args[0] + (name == "round") / 2
        return [("wave", 2 * turns), ("switch", torch.sin(torch.pi * turns))]
    if name == "softplus" and args[1:]:
        return [("argument", args[0] * args[1])]
    if name in ("div", "truediv"):
        return [("divisor", torch.as_tensor(args[1]))]
    if name == "pow" and isinstance(args[1], int | float) and args[1] in range(20):
        return []
    return [(kind, args[0]) for kind, names in GAUGED.items() if name in names.split()]


@lru_cache(maxsize=1000)
def shaken(weights: Tensor, rounding: float, run: int) -> Tensor:
    """Weights that fit in float32, each moved by its rounding. Round numbers such as 1 and 0.25 are meant exactly."""
    movable = (weights * 16 % 1 != 0) & (weights == weights.float()).all()
    signs = 2 * torch.randint(2, weights.shape, generator=torch.Generator().manual_seed(run + weights.numel())) - 1
    return weights * (1 + (signs * movable).double() * rounding) if movable.any() else weights


def explained_by_rounding(gap: Expr, value: Number, point: dict[Value, Value], digits: int) -> bool:
    """Whether shaking the stored weights moves the gap by a third of its value or more."""
    if not value:  # exactly, as for a state that stays put
        return False
    RUN.shaken = True
    try:
        shares = (abs(real(numbers([gap], point, digits)[0]) - value) / abs(value) for _ in range(4))
        return next((share > 1 / 3 for share in shares if not 1e-4 < share <= 1 / 3), False)  # the first clear one
    finally:
        RUN.shaken = False


def saturating(name: str, x: Tensor) -> Tensor:
    """tanh or sigmoid with slopes that stay accurate where the value has rounded to 1. Those of torch become 0."""
    side, scale = torch.ones_like(x).copysign(x.detach()), 2 if name == "tanh" else 1
    far = (1 + side) / 2 - side * torch.sigmoid(-side * scale * x)
    return torch.where(x.abs() > 5, scale * far - (scale - 1), getattr(torch, name)(x))


class Watcher(torch.overrides.TorchFunctionMode):
    """Runs a model in float64. It notes the gauges in `known`, and shakes the weights while it has a `rounding`."""

    def __init__(self, name: Hashable) -> None:
        super().__init__()
        self.name, self.rounding, self.known, self.has_solved = name, 0.0, Known(), False

    def operand(self, x: Operand) -> Operand:
        if type(x) in (list, tuple):
            return type(x)(map(self.operand, x))
        if not is_real(x):
            return torch.float64 if x is torch.float32 else x
        return shaken(x.double(), self.rounding, RUN.number) if self.rounding and not x.requires_grad else x.double()

    def __torch_function__(
        self, function: Callable[..., Tensor], types: object, args: Operand = (), kwargs: Operand = None
    ) -> Operand:
        args, kwargs = self.operand(args), {key: self.operand(x) for key, x in (kwargs or {}).items()}
        name = function.__name__.split(".")[0]
        if args and is_real(args[0]):
            others = [x for key, x in kwargs.items() if key.startswith(("min", "max", "other", "exponent", "beta"))]
            for kind, values in gauges_of(name, [*args, *others]):
                for u in values.flatten().tolist():
                    self.known.watch((self.name, len(self.known.gauges)), kind, u)
            if name in ("tanh", "sigmoid") and (args[0].abs() > 5).any():
                return saturating(name, args[0])
        result = args[0] if name == "float" else function(*args, **kwargs)
        return result.double() if is_real(result) else result


def stored(function: Callable[[Tensor], Tensor], rounding: float) -> Callable[[Tensor], Tensor]:
    """A network whose weights were computed and stored with this relative precision."""
    RUN.explained = explained_by_rounding

    def forward(x: Tensor) -> Tensor:
        with patch.object(RUN.watcher, "rounding", rounding * RUN.shaken):
            return function(x)

    return forward


def directional(values: Tensor, x: Tensor, at_once: int = 16) -> Callable[[Tensor, bool], Tensor]:
    """The derivatives along the rows of a matrix: those of the Jacobian's transpose times a vector, by that vector.

    The second argument says whether they will be differentiated again.
    """
    dual = torch.zeros_like(values, requires_grad=True)
    (product,) = torch.autograd.grad(values + 0 * x.sum(), x, dual, create_graph=True)

    def along(directions: Tensor, again: bool) -> Tensor:
        def one(direction: Tensor) -> Tensor:
            return torch.autograd.grad(product, dual, direction, retain_graph=True, create_graph=again)[0]

        return one(directions[0])[None] if len(directions) == 1 else torch.vmap(one, chunk_size=at_once)(directions)

    return along


def columns(values: Tensor, x: Tensor, again: bool = True) -> Tensor:
    """The Jacobian."""
    return directional(values, x)(torch.eye(len(x), dtype=x.dtype), again).T


def network(function: Callable[[Tensor], Tensor], inputs: Sequence[Symbol], size: int) -> Array:
    """A torch function of a vector as SymPy functions of the inputs. Their derivatives come from autograd."""
    RUN.floor, has_solved = 1e-13, False

    @lru_cache(maxsize=1000)
    def variable(run: Hashable, point: tuple[float, ...]) -> tuple[Tensor, Tensor, Gauges]:
        nonlocal has_solved
        x = torch.tensor(point, dtype=torch.float64, requires_grad=True)
        with Watcher(function) as RUN.watcher:
            image = function(x).flatten()
        has_solved |= RUN.watcher.has_solved
        return x, image, RUN.watcher.known.gauges

    def derivative(run: Hashable, point: tuple[float, ...], by: tuple[Symbol, ...]) -> Tensor:
        return gradients(run, point, by[:-1])[:, inputs.index(by[-1])] if by else variable(run, point)[1]

    @lru_cache(maxsize=1000)
    def gradients(run: Hashable, point: tuple[float, ...], by: tuple[Symbol, ...]) -> Tensor:
        x = variable(run, point)[0]
        if not variable(run, point)[1].requires_grad:
            raise ArithmeticError("autograd has no derivative of this tensor")
        values = derivative(run, point, by) + 0 * x.sum()  # so that a constant has a gradient too
        if len(values) > 16 * len(x):
            return columns(values, x)
        return torch.stack([torch.autograd.grad(value, x, create_graph=True)[0] for value in values])

    def values(known: Known, by: tuple[Symbol, ...]) -> list[Number]:
        point = tuple(float(known[x]) for x in inputs)
        run = RUN.number if RUN.shaken or has_solved else 0  # any other would only repeat the same arithmetic
        found, known.gauges = derivative(run, point, by), variable(run, point)[2]
        if not found.isfinite().all():
            raise ArithmeticError("a network has no finite value in float64")
        if on_kinks := [key for key, u in known.gauges.items() if by and key[1] == "switch" and u == 0]:
            beside = variable(run, tuple(x + 1e-9 * (1 + abs(x)) / (k + 1.37) for k, x in enumerate(point)))[2]
            if any(map(beside.get, on_kinks)):  # and not merely a unit that is zero all around
                raise ArithmeticError("a derivative is taken on a kink")
        noise = max(0.1 ** (RUN.digits + 3), 4e-16)
        return [blurred(mp.mpf(y), y * noise) for y in found.tolist()]

    return Array(numerical(lambda by: lambda known: values(known, by), inputs, size))


def perceptron(
    weights: Weights, activation: Callable[[Tensor], Tensor], last: Callable[[Tensor], Tensor] = torch.clone
) -> Callable[[Tensor], Tensor]:
    """nn.Sequential(Linear, activation, Linear, ..., last) with this state dict."""
    state = {key: torch.as_tensor(w, dtype=torch.float64) for key, w in weights.items()}

    def forward(x: Tensor) -> Tensor:
        for k in range(0, 2 * sum(key.endswith("weight") for key in state), 2):
            x = state[f"{k}.weight"] @ (activation(x) if k else x) + state.get(f"{k}.bias", 0)
        return last(x)

    return forward


def find(name: str, sha256: str) -> Path:
    """The very file that was checked: in a folder above this script, or under the one named, or the current one."""
    above = [folder / name for folder in Path(sys.argv[0]).resolve().parents]
    for path in chain(above, *(Path(folder).rglob("*") for folder in sys.argv[1:] or ["."])):
        if path.name == name and path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            return path
    raise FileNotFoundError(f"name the folder that holds {name!a}, as it was checked: python SCRIPT FOLDER")


def module(
    path: Path, name: str, role: str, weights: Weights | None = None, count: int = 2, **how: Operand
) -> Callable[[Tensor], Tensor]:
    """The authors' own module, whose file is run."""
    torch.manual_seed(0)
    name, *attributes = name.split(".")
    model = built(path, name, **how)
    if isinstance(model, torch.nn.Module):
        model = model.double().requires_grad_(False)
        if weights is not None:
            model.load_state_dict({key: torch.as_tensor(w, dtype=torch.float64) for key, w in weights.items()})
        return on_a_vector(Part(model, attributes), role, count)
    return on_a_vector(model, role, count)


def layer_norm(
    x: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Written out, because torch's own has wrong third derivatives."""
    axes = tuple(range(-len(normalized_shape), 0))
    x = x - x.mean(axes, keepdim=True)
    x = x * ((x * x).mean(axes, keepdim=True) + eps) ** -0.5
    return x * (1 if weight is None else weight) + (0 if bias is None else bias)


def conv_transpose2d(x: Tensor, weight: Tensor, *rest: Operand, **options: Operand) -> Tensor:
    """As a product and a sum of overlapping patches, which torch differentiates three times as fast in float64."""
    if (
        options
        or len(rest) < 6
        or rest[4] > 1
        or x.ndim < 4
        or torch.tensor(rest[3]).max() >= torch.tensor(rest[1]).min()
    ):
        return torch.conv_transpose2d(x, weight, *rest, **options)
    bias, stride, padding, _, _, dilation = rest
    size = torch.conv_transpose2d(x[:0], weight, *rest).shape[2:]
    patches = (x.flatten(2).mT @ weight.flatten(1)).mT
    found = torch.nn.functional.fold(patches, size, weight.shape[2:], dilation, padding, stride)
    return found if bias is None else found + bias[:, None, None]


def on_a_vector(model: Callable[..., Tensor], role: str, count: int = 2) -> Callable[[Tensor], Tensor]:
    """A model of a batch as a function of one point. A field's time is the last input.

    It gets `count` copies of the point, since a single row may lose its axis to squeeze().
    """

    def forward(x: Tensor) -> Tensor:
        rows = torch.stack([x] * count)
        with patch.multiple(torch.nn.functional, layer_norm=layer_norm, conv_transpose2d=conv_transpose2d):
            return (model(x[-1], rows[:, :-1].contiguous()) if role == "field" else model(rows))[0].reshape(-1)

    return forward
