"""Feedforward networks: convolutions and dense layers in a row, with any function of single entries after each.

At a point such a network's derivatives need only each activation's slope s and second derivative b. With L a layer's map,
the first derivatives are s·a, where a = L(those before), and the second ones are s·L(those before) + b·aᵢ·aⱼ.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..jets.rounding import Noise
from ..jets.taylor import Jet, basis
from ..kernels import selection
from ..kernels.stages import Linear, Live, Stage, as_tiles
from ..torch_internals import Function, Operand, Operator, instances, map_items, storage_id
from .convolution import applied, as_linear
from .rules import RULES
from .shadow import Call, operations, trace

_ENTRYWISE = {*RULES, "clone", "_to_copy"} - {"mm", "addmm", "bmm", "baddbmm"}  # and those that torch marks
_LEAST_INPUTS = 6  # fewer would leave most lanes empty
_BLOCK_ENTRIES = 400_000


class Block(NamedTuple):
    """activation(linear(x) + bias), with one bias for each unit."""

    linear: Linear
    bias: Tensor
    activation: Callable[[Jet], Jet] | None = None


def is_worthwhile(inputs: int, device: torch.device) -> bool:
    """Whether a `Linearised` network of so many inputs can run here, and is the quicker way."""
    return inputs >= _LEAST_INPUTS and selection.products_for(device) is not None


def dense_block(weight: Tensor, bias: Tensor | None, activation: Callable[[Jet], Jet] | None = None) -> Block:
    linear = Linear.dense(weight.detach().contiguous()[None])
    triangular = 1 < len(weight) == weight.shape[1] and not (weight[-1, 0] or weight.tril(-1).any())
    return Block(
        linear._replace(triangular=triangular), weight.new_zeros(1) if bias is None else bias.detach(), activation
    )


class _Slot(NamedTuple):
    """In an activation's operations: the value of this number, with this shape for each point. Number 0 is its argument."""

    number: int
    shape: torch.Size


def blocks_of(function: Function, points: Tensor) -> list[Block] | None:
    """The blocks of a function of rows that is such a network, from the operations that it runs on two or more points."""
    argument, calls, result = operations(function, points)
    blocks, steps = list[Block](), list[Call]()
    slots, earlier = {storage_id(argument): 0}, set[int]()  # the storages of this activation, and of those before it

    def slot(x: Operand) -> Operand:
        """Anything that does not vary stays as it is."""
        if not isinstance(x, Tensor) or not (storage_id(x) in slots or storage_id(x) in earlier):
            return x
        whole = x.is_contiguous() and x.untyped_storage().nbytes() == 8 * x.numel() and x.dtype == torch.float64
        if storage_id(x) in earlier or not whole or x.shape[:1] != points.shape[:1]:
            raise LookupError
        return _Slot(slots[storage_id(x)], x.shape[1:])

    def close(last: _Slot) -> None:
        if steps and not blocks:
            blocks.append(dense_block(torch.eye(points.shape[1], dtype=points.dtype, device=points.device), None))
        if steps:
            blocks[-1] = blocks[-1]._replace(activation=functools.partial(_activated, [*steps], last))

    try:
        for operator, given, kwargs, made in calls:
            args, name = [map_items(slot, arg) for arg in given], operator.name.removesuffix("_")
            varying = [arg for arg in args if isinstance(arg, _Slot)]
            lists = [*(arg for arg in args if type(arg) in (list, tuple)), [*map(slot, kwargs.values())]]
            if instances(_Slot, lists):
                return None
            if not varying or name == "_unsafe_view":
                continue
            if not (isinstance(made, Tensor) and made.is_contiguous()):  # or its views would have another order
                return None
            if len(varying) == 1 and not kwargs and (block := _block(operator, args, made)):
                close(varying[0])
                blocks.append(block)
                earlier.update(slots)
                slots, steps = {storage_id(made): 0}, []
            elif (operator.is_entrywise or name in _ENTRYWISE) and _keeps_entries(args, operator.written, made):
                steps.append(Call(operator, args, kwargs, None))
                slots[storage_id(made)] = len(steps)
            else:
                return None
        if not isinstance(last := slot(result), _Slot):
            return None
    except LookupError:
        return None
    close(last)
    return blocks or None


def _keeps_entries(args: Sequence[Operand], written: list[int], result: Tensor) -> bool:
    """Whether no entry that varies is broadcast, no constant has a row for each point, and none is overwritten."""
    return (
        all(arg.shape == result.shape[1:] for arg in args if isinstance(arg, _Slot))
        and all(arg.ndim < result.ndim or len(arg) == 1 for arg in instances(Tensor, args))
        and all(isinstance(args[k], _Slot) for k in written)
    )


def _block(operator: Operator, args: Sequence[Operand], result: Tensor) -> Block | None:
    if (name := operator.name) == "upsample_nearest2d":
        channels, *size = args[0].shape
        numbers = torch.arange(math.prod(size), dtype=result.dtype, device=result.device)
        sources = operator.run(numbers.view(1, 1, *size), *args[1:]).flatten().long()
        table = torch.arange(len(sources) + 1, device=result.device), torch.stack([sources, 0 * sources], 1)
        return Block(Linear(result.new_ones(channels).diag()[None, None], *table, len(numbers)), result.new_zeros(1))
    if name == "convolution" and isinstance(args[0], _Slot):
        linear = as_linear(args[0].shape[1:], result.shape[2:], args[1], *args[3:])
        return linear and Block(linear, result.new_zeros(1) if args[2] is None else args[2].detach())
    if name in ("mm", "addmm") and isinstance(args[-2], _Slot) and (name == "mm" or args[0].ndim == 1):
        return dense_block(args[-1].T, args[0] if name == "addmm" else None)
    return None


def _activated(steps: Sequence[Call], last: _Slot, x: Jet) -> Jet:
    def replayed(rows: Tensor) -> Tensor:
        values = [rows]
        for operator, args, kwargs, _ in steps:
            own = (values[arg.number].view(-1, *arg.shape) if isinstance(arg, _Slot) else arg for arg in args)
            values.append(operator.run(*own, **kwargs))
        return values[last.number].view(len(rows), -1)

    return Jet(trace(replayed, [x.coefficients], x.basis), x.basis)


def series_through(
    blocks: Sequence[Block], points: Tensor, order: int, noise: Noise | None = None
) -> tuple[list[Tensor | None], Tensor]:
    """For each block its activation's Taylor coefficients at the points, and the network's values."""
    x, found = points, list[Tensor | None]()
    for linear, bias, activation in blocks:
        line = x.new_empty(1 + order * bool(activation), len(x), linear.outputs)
        applied(linear, x, line[0]).view(len(x), linear.units, -1).add_(bias[:, None])
        if noise:
            line[0] = noise(Jet(line[:1])).value
        if activation:
            line[1:2], line[2:] = 1.0, 0.0
            jet = activation(Jet(line, basis(min(order, 1), order)))
            line = (noise(jet) if noise else jet).coefficients
        x = line[0]
        found.append(line if activation else None)
    return found, x


class Linearised:
    """A network at points of shape (N, d), with derivatives up to this order. They are in tiles (N, tiles, m, width)."""

    def __init__(self, blocks: Sequence[Block], points: Tensor, order: int, noise: Noise | None = None) -> None:
        series, values = series_through(blocks, points, order, noise)
        products = selection.products_for(points.device)
        assert products
        self._products, self._count, self._size = products, *points.shape
        self._stages = [
            Stage(block.linear)
            if own is None
            else Stage(block.linear, own[1].contiguous(), 2 * own[2] if order > 1 else None)
            for block, own in zip(blocks, series, strict=True)
        ]
        self.is_regular = all(bool(own.sum().isfinite()) for own in [*series, values] if own is not None)
        """Whether all is finite. On a kink, a slope alone does not show whether the derivative exists."""

    def _tiles(self, directions: Tensor) -> Tensor:
        return as_tiles(directions, self._stages[0].linear, self._products.tile_width(self._size))

    def jacobian(self) -> Tensor:
        """No work is spent on the zeros of the identity, or on units without a slope: half of those of a ReLU."""
        first = self._stages[0].linear
        x = self._tiles(torch.eye(self._size, dtype=torch.float64, device="cpu")[None])
        stages = [Stage(own.linear, own.slopes) for own in self._stages]
        stages[0] = stages[0]._replace(reads=Live.of(x.any(3).unflatten(2, (first.sources, -1))))
        for k, (own, following) in enumerate(itertools.pairwise(self._stages)):
            if own.slopes is not None and not (mask := own.slopes.bool()).all():
                writes = Live.of(mask.unflatten(1, (1, own.linear.units, -1)).mT)
                same = own.linear.units == following.linear.channels
                reads = writes if same else Live.of(mask.unflatten(1, (1, following.linear.channels, -1)).mT)
                stages[k], stages[k + 1] = stages[k]._replace(writes=writes), stages[k + 1]._replace(reads=reads)
        return self._products.through(stages, x.expand(self._count, -1, -1, -1))

    def times(self, matrices: Tensor, tiles: Tensor) -> Tensor:
        """Each point's matrix times its tiles."""
        return self._products.through([Stage(Linear.dense(matrices))], tiles)

    def gram(self, tiles: Tensor) -> Tensor:
        """The inner products of the d directions, from the blocks on and above the diagonal."""
        count, width = tiles.shape[1], tiles.shape[3]
        found = tiles.new_empty(self._count, count, width, count, width)
        for k in range(count):
            row = self.times(tiles[:, k].mT, tiles[:, k:])
            found[:, k:, :, k], found[:, k, :, k:] = row.mT, row.transpose(1, 2)
        return found.flatten(3).flatten(1, 2)[:, : self._size, : self._size]

    def second_derivatives(self, directions: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Along each pair of the d columns, once: i and j of shape (tiles, width), and the tiles. Spare lanes have i = −1."""
        size, lanes, x = self._size, self._products.lanes(), self._tiles(directions.mT)
        length, stages = max(x.shape[1] * x.shape[3], size + size // 2 + lanes), []
        for own in self._stages:
            stages.append(own if own.bends is None else own._replace(firsts=x.new_empty(*own.bends.shape, length)))
        curved = [k for k, own in enumerate(stages) if own.firsts is not None] or [0]
        self._products.through([own._replace(bends=None) for own in stages[: curved[-1] + 1]], x)
        for own, start in itertools.product(stages, range(size, length, size)):
            if own.firsts is not None:
                own.firsts[..., start : start + size] = own.firsts[..., : min(size, length - start)]
        first, *rest = stages[curved[0] :]
        first = first._replace(
            reads=Live.of(torch.zeros(1, 1, 1, first.linear.channels, dtype=torch.bool, device="cpu"))
        )
        plan = _pairs(size, lanes, self._products.tile_width(size * (size + 1) // 2))
        nothing = x.new_zeros(first.linear.inputs, plan[1].shape[1])
        count = max(torch.get_num_threads(), _BLOCK_ENTRIES // (stages[-1].linear.outputs * nothing.shape[1]))
        for pairs, i, j in zip(*(part.split(max(1, count // self._count)) for part in plan), strict=True):
            yield i, j, self._products.through([first, *rest], nothing.expand(self._count, len(i), -1, -1), pairs)


@functools.lru_cache(maxsize=8)
def _pairs(size: int, lanes: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The pairs (i, i + shift), modulo the size, for shifts up to half of it: where each vector's factors start, i and j."""
    vectors = [(start, start + shift) for start in range(0, size, lanes) for shift in range(size // 2 + 1)]
    vectors = [(a, b) for a, b in vectors if 2 * (b - a) < size or 2 * a < size]
    count = len(vectors)
    starts = torch.tensor(vectors + [(0, 0)] * (-count % (width // lanes)), device="cpu")
    i, j = (starts[:, :, None] + torch.arange(lanes, device="cpu")).unbind(1)
    spare = (i >= size) | ((2 * (j - i) == size) & (2 * i >= size))
    spare[count:] = True
    return starts.view(-1, width // lanes, 2), i.masked_fill(spare, -1).view(-1, width), (j % size).view(-1, width)
