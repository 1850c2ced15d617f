"""A user's own torch function or module, made to take jets."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import Callable

import torch
from torch import Tensor

from ..jets import memory
from ..jets.taylor import CONSTANT, Basis, Jet, Unsupported, basis, concatenate, largest
from ..kernels.selection import Kernel, compiler_for
from ..solvers import features
from ..torch_internals import Placeholder
from .chains import Chain, chain_of, constant_chain_of, evaluate_chain
from .feedforward import Block, blocks_of, is_worthwhile, series_through
from .shadow import entries_per_point, observe, trace
from .stored import STORED_AS

_ROWS_ON_A_CPU = 4096  # coefficients times points, for each pass through a general model
_PASSES = 6  # the budget holds all that a pass computes so many times over, beside the caller's own arrays
_MANY_ENTRIES = 1000
_CACHED_ENTRIES = 200_000  # for one point, beyond which a kernel's tile of points no longer pays
_DIFFERENCE_STEPS = 1e-6, 10 * 1e-6


def in_float64(function: Callable[..., Tensor], device: torch.device) -> Callable[..., Tensor]:
    """A module as a float64 copy on the device, so that the user's own is left as it is."""
    if not isinstance(function, torch.nn.Module):
        return function
    # deepcopy refuses a tensor that was computed from parameters, as weight norm keeps.
    computed = [v for part in function.modules() for v in vars(part).values() if isinstance(v, Tensor) and v.grad_fn]
    copied = copy.deepcopy(function, {id(tensor): tensor.detach().clone() for tensor in computed})
    types = {part.dtype for part in copied.state_dict().values() if isinstance(part, Tensor)}
    vars(copied).setdefault(STORED_AS, types)
    for parameter in copied.to(device, torch.float64).parameters():
        parameter.detach_()
    return copied


class Model:
    """A function of the rows of an (N, d) tensor. Arguments before the rows, such as a time, are the same for all.

    Called on a jet, it uses a compiled kernel if the function is a chain of layers, and `through` otherwise.
    `entries` is the size of all that it computes from one point.
    """

    def __init__(self, function: Callable[..., Tensor], sample: Tensor, *before: Tensor) -> None:
        self.function = in_float64(function, sample.device)
        self.is_chain, self._input = False, (sample.shape[1:], sample.device)
        self._kernels: dict[Basis, Kernel] = {}
        self.entries, self._time = 1, Placeholder(sample.new_zeros(()))
        self._probe: tuple[list[Tensor], Tensor] | None = None
        points = sample[:64][sample[:64].isfinite().all(1)][:4]
        points = torch.cat([points, points.new_full((1, points.shape[1]), 0.3), points[:1] * 0.9 + 0.01])
        self._constant_layers = constant_chain_of(self.function, points[:1], *before)
        layers = self._constant_layers or chain_of(lambda x: self.function(*before, x), points[:1])
        values = self(Jet.constant(points), *before).value
        self.shape, self.outputs = tuple(values.shape[1:]), values[0].numel()
        self.is_chain = bool(layers and torch.allclose(evaluate_chain(layers, points), values, rtol=1e-9, atol=1e-9))
        self.blocks = None if before else self._blocks(points, values)
        """Those of a map that is a feedforward network, if it has inputs enough to gain from them."""
        if not (self.is_chain or self.blocks):
            self._check(points, values, before)
        if before and not self.is_chain:
            self._without_time(Jet.constant(points))
        if self.blocks:
            self.entries = points.shape[1] + sum(own.linear.outputs * (1 + bool(own.activation)) for own in self.blocks)
        else:
            self.entries = entries_per_point(self.function, [*(part[None] for part in before), points[None]])
        self._probe = [*(part[None] for part in before), points[None, :1]], values[:1]

    @functools.cached_property
    def least_rows(self) -> int:
        """1 for a large model that gives a single row the value that it has in a batch, and otherwise 2."""
        assert self._probe
        arguments, value = self._probe
        with contextlib.suppress(Exception):  # which a model may raise on a single row
            if (
                self.entries > _MANY_ENTRIES
                and (alone := trace(self.function, arguments, CONSTANT)[0]).shape == value.shape
            ):
                return 2 - torch.allclose(alone, value, rtol=1e-10, atol=1e-13)
        return 2

    def _blocks(self, points: Tensor, values: Tensor) -> list[Block] | None:
        """They are recorded at other points than those that check them, so that nothing can pass for a constant."""
        if not is_worthwhile(points.shape[1], points.device):
            return None
        blocks = blocks_of(self.function, points[-1:] * points.new_tensor([[0.7], [1.1]]))
        found = blocks and series_through(blocks, points, 0)[1]
        size = 1e-12 * float(values.nan_to_num(0.0).abs().max())
        return (
            blocks
            if isinstance(found, Tensor) and torch.allclose(found, values.reshape(found.shape), 1e-10, size)
            else None
        )

    @property
    def layers(self) -> Chain | None:
        """Those of a chain that does not change with the time."""
        return self._constant_layers if self.is_chain else None

    def _check(self, points: Tensor, values: Tensor, before: tuple[Tensor, ...]) -> None:
        """Refuse a model whose value depends on chance or on the other rows, or whose derivative we cannot follow."""

        def at(rows: Tensor) -> Tensor:
            return self(Jet.constant(rows), *before).value

        if not torch.allclose(values, at(points), rtol=1e-12, atol=1e-14, equal_nan=True):
            raise Unsupported("the model is random: two calls give different values")
        others = at(torch.cat([points[1:], points[1:].flip(0) * 0.5, points[-1:]]))
        if not torch.allclose(values[1:], others[: len(values) - 1], rtol=1e-8, atol=1e-11, equal_nan=True):
            raise Unsupported("the model mixes the rows of a batch: its value at a point depends on the other points")
        shares = torch.linspace(0.6, 1, points.shape[1], dtype=torch.float64, device=points.device)
        direction = (points.abs() + 1e-3) * shares
        slope = self(Jet(torch.stack([points, direction]), basis(1, 1)), *before).coefficients[1]
        fine, coarse = ((at(points + h * direction) - at(points - h * direction)) / (2 * h) for h in _DIFFERENCE_STEPS)
        allowed = 1e-4 * largest(fine) + 1e-8 * largest(values) + 10 * largest(fine - coarse)
        if 2 * int((largest(slope - fine) > allowed).sum()) > len(points):
            raise Unsupported(
                "the model computes outside torch (NumPy or Python numbers?), where no derivative can follow"
            )

    def __call__(self, x: Jet, *before: Tensor) -> Jet:
        c = x.coefficients
        if self.is_chain and c.numel() and (x.shape, c.device) == self._input and (kernel := self._kernel(x, before)):
            if features.is_wanted() and self._constant_layers:  # the kernel reports no sites
                evaluate_chain(self._constant_layers, x.value)
            elif features.is_wanted():
                observe(self.function, [*(part[None] for part in before), c])
            return Jet(kernel(c.double()), x.basis)
        before = tuple(part[None] for part in before)
        return through(
            self.function, x, *before, entries=self.entries, least_rows=self.least_rows if self._probe else 2
        )

    def field(self, x: Jet, time: Jet) -> Jet:
        """A field's forward(t, x) takes one time for all rows, and here each point may have its own, with derivatives."""
        if time.coefficients.numel() == 1:
            return self(x, time.value[0].nan_to_num(0.0))
        times = time.coefficients.nan_to_num(0.0)
        steady = not times[1:].any()
        if self.layers or (steady and (times[0] == times[0, 0]).all()):
            return self(x, times[0, 0])
        if not self._time.used and (found := self._without_time(x)):
            return found
        with contextlib.suppress(RuntimeError):
            by_row = torch.vmap(lambda row: self.function(row[-1], row[None, :-1])[0])
            return through(by_row, concatenate([x, time[None]]), entries=self.entries)
        # It needs the time as a number, so it runs once for each.
        result, (distinct, group) = torch.empty_like(x.coefficients), times.unique(dim=1, return_inverse=True)
        for k, own in enumerate(distinct.T):
            rows = Jet(x.coefficients[:, group == k], x.basis)
            result[:, group == k] = (self(rows, own[0]) if steady else through(self.function, rows, own)).coefficients
        return Jet(result, x.basis)

    def _without_time(self, x: Jet) -> Jet | None:
        """A field's jet, if it does not look at its time."""
        try:
            found = through(functools.partial(self.function, self._time), x, entries=self.entries)
        except Exception:
            self._time.used = True
        return None if self._time.used else found

    def _kernel(self, x: Jet, before: tuple[Tensor, ...]) -> Kernel | None:
        if x.basis in self._kernels:
            return self._kernels[x.basis]
        if x.coefficients.is_cpu and x.basis.size * self.entries > _CACHED_ENTRIES:
            return None
        if not (prepare := compiler_for(x.basis, x.coefficients.device)):
            return None
        if self._constant_layers:
            return self._kernels.setdefault(x.basis, prepare(x.basis, self._constant_layers))
        layers = chain_of(lambda row: self.function(*before, row), x.coefficients[0, :1])
        return prepare(x.basis, layers) if layers else None


def through(function: Callable[..., Tensor], x: Jet, *before: Tensor, entries: int = 1, least_rows: int = 2) -> Jet:
    """The jet of any torch function of x, in blocks of points. Each of `before` has its coefficients on its first axis."""
    c = x.coefficients
    room = memory.entries(c.device, _PASSES) // entries
    size = max(least_rows, (min(room, _ROWS_ON_A_CPU) if c.is_cpu else room) // len(c))
    if features.is_wanted():
        observe(function, [*before, c.expand(-1, 2, -1) if c.shape[1] == 1 else c])
    blocks = []
    for block in c.tensor_split(max(1, c.shape[1] // size), 1):
        # A single row would lose its axis to a bare squeeze(), and would pass batch norm for instance norm.
        rows = block.expand(-1, 2, -1) if block.shape[1] < least_rows else block
        with torch.inference_mode(False), torch.enable_grad():  # the model may take gradients of its own
            found = trace(function, [*before, rows], x.basis if x.basis.order else CONSTANT)
        if found.shape[1:2] != rows.shape[1:2]:
            raise ValueError(
                f"the model takes {rows.shape[1]} points to shape {tuple(found.shape[1:])}, and not to one row each"
            )
        blocks.append(found[:, : block.shape[1]])
    return Jet(torch.cat(blocks, 1) if blocks[1:] or c.shape[1] < least_rows else blocks[0], x.basis)
