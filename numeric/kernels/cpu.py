"""Jets through a whole chain of layers in one compiled function, a few points at a time, so that they stay in the cache.

The function depends on the basis and on which activations occur. It reads the widths and the weights from its job.
"""

from __future__ import annotations

import array
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from llvmlite import ir
from torch import Tensor

from ..jets import chain_rule
from ..jets.taylor import Basis
from . import activations, threads
from .activations import Layer, Value
from .llvm import DOUBLE, INTEGER, Code, Integer, Processor, host

_UNITS = 4  # of a layer, that are computed at once
_MOST_WRITTEN_STEPS = 300  # a longer program would be slow to compile, and is read from a table
_Place = Callable[[Integer], ir.Value]  # from a row of the chain rule's program, a pointer to it


class _Job(NamedTuple):
    """The compiled function's argument, followed in memory by a `_Stage` for each layer. Tensors are addresses.

    Threads share out the points and the scratch space by adding atomically to the first two fields.
    """

    claimed_points: Integer
    claimed_scratch: Integer
    points: Integer
    inputs: Integer
    layers: Integer
    x: Integer
    x_row: Integer
    x_point: Integer
    x_unit: Integer
    result: Integer
    scratch: Integer
    buffer_size: Integer


class _Stage(NamedTuple):
    weight: Integer
    bias: Integer
    units: Integer
    activation: Integer


def prepared(basis: Basis, layers: Sequence[Layer]) -> Callable[[Tensor], Tensor]:
    """A function of float64 coefficients of shape (rows, points, inputs)."""
    kinds = (None, *sorted({layer.activation for layer in layers if layer.activation}))
    function, tile = _compiled(basis, kinds, host())
    widths = [layers[0].weight.shape[1], *(layer.weight.shape[0] for layer in layers)]
    products = basis.size * sum(a * b for a, b in itertools.pairwise(widths))
    buffer_size, stages = (max(widths) + _UNITS) * tile.columns, array.array("q")
    for (weight, bias, activation), units in zip(layers, widths[1:], strict=True):
        stages.extend(_Stage(weight.data_ptr(), bias.data_ptr(), units, kinds.index(activation)))

    def run(x: Tensor) -> Tensor:
        rows, points, inputs = x.shape
        assert (rows, inputs, x.dtype, x.is_cpu) == (basis.size, widths[0], torch.float64, True)
        count = min(threads.count_for(products * points), math.ceil(points / tile.points))
        scratch = x.new_empty(count * 2 * buffer_size * tile.lanes)  # torch aligns it for any vector
        result = x.new_empty_strided((rows, points, widths[-1]), (points, 1, rows * points))
        by_row, by_point, by_unit = x.stride()
        places = x.data_ptr(), by_row, by_point, by_unit, result.data_ptr(), scratch.data_ptr()
        job = array.array("q", _Job(0, 0, points, inputs, len(layers), *places, buffer_size)) + stages
        threads.call(function, job.buffer_info()[0], count, (job, layers, x, result, scratch))
        return result

    return run


class _Tile(NamedTuple):
    """For each unit a buffer has `columns` vectors: the rows of `jets` vectors of points, then zeros to fill a group."""

    lanes: int
    jets: int
    group: int
    columns: int
    points: int


@functools.cache
def _compiled(basis: Basis, kinds: tuple[str | None, ...], processor: Processor) -> tuple[Callable[[int], None], _Tile]:
    group = (processor.registers - 1) // (_UNITS + 1)  # registers hold the sums, a group of columns and one weight
    jets = next(n for n in itertools.count(1) if -n * basis.size % group <= 0.06 * n * basis.size)
    tile = _Tile(processor.lanes, jets, group, math.ceil(jets * basis.size / group) * group, jets * processor.lanes)
    return _KernelWriter(basis, kinds, tile, Code(processor)).written().compiled(), tile


class _KernelWriter:
    def __init__(self, basis: Basis, kinds: tuple[str | None, ...], tile: _Tile, code: Code) -> None:
        self._basis, self._kinds, self._tile, self._code = basis, kinds, tile, code

    def written(self) -> Code:
        """Emit the loop: claim a tile of points, copy it in, take it through each layer, and copy it out."""
        code, tile = self._code, self._tile
        job = _Job(*code.fields(code.argument, len(_Job._fields)))
        claimed = code.at(code.argument, 1)
        start = code.atomic_rmw("add", claimed, code.add(job.buffer_size, job.buffer_size), "monotonic")
        first = code.at(code.inttoptr(job.scratch, code.vector.as_pointer()), start)
        second, again = code.at(first, job.buffer_size), code.append_basic_block()
        code.branch(again)
        code.position_at_end(again)
        point = code.atomic_rmw("add", code.argument, INTEGER(tile.points), "monotonic")
        with code.if_then(code.icmp_signed("<", point, job.points)):
            self._copy(first, job.inputs, point, job, (job.x, job.x_row, job.x_point, job.x_unit), inward=True)
            with code.loop(job.layers, carried=[first, second, job.inputs]) as (k, carried):
                source, target, inputs = carried
                record = code.at(code.argument, len(_Job._fields), (k, len(_Stage._fields)))
                stage = _Stage(*code.fields(record, len(_Stage._fields)))
                self._multiply(stage, source, target, inputs)
                for number, activation in enumerate(self._kinds):
                    with code.if_then(code.icmp_signed("==", stage.activation, INTEGER(number))):
                        self._series(stage, target, source, activation)
                with code.if_then(code.icmp_signed("!=", stage.activation, INTEGER(0))):
                    self._chain_rule(stage, target, source)
                carried[:] = target, source, stage.units
            result = job.result, job.points, INTEGER(1), code.mul(job.points, INTEGER(self._basis.size))
            self._copy(target, stage.units, point, job, result, inward=False)
            code.branch(again)
        return code

    def _units(self, stage: _Stage, first: ir.Value) -> list[ir.Value]:
        """The indices of a block of units. Any past the end repeat the last: the buffers have room, and nothing reads them."""
        return [self._code.clamped(self._code.add(first, INTEGER(u)), stage.units) for u in range(_UNITS)]

    def _copy(
        self, buffer: ir.Value, units: ir.Value, start: ir.Value, job: _Job, tensor: tuple[ir.Value, ...], inward: bool
    ) -> None:
        """Emit a copy between a buffer and a tensor, given by address and strides. Lanes past the last point repeat it."""
        code, tile, rows = self._code, self._tile, self._basis.size
        address, by_row, by_point, by_unit = tensor
        with code.loop(units) as (unit, _):
            for column in range(tile.jets * rows, tile.columns) if inward else ():
                code.store(code.vector(None), code.at(buffer, (unit, tile.columns), column))
            with code.loop(tile.jets) as (jet, _):
                first = code.add(start, code.mul(jet, INTEGER(tile.lanes)))
                points = [code.clamped(code.add(first, INTEGER(lane)), job.points) for lane in range(tile.lanes)]
                starts = [code.at(code.numbers(address), (unit, by_unit), (point, by_point)) for point in points]
                with code.loop(rows) as (row, _):
                    vector = code.at(buffer, (unit, tile.columns), (jet, rows), row)
                    lanes, outer = code.bitcast(vector, DOUBLE.as_pointer()), code.mul(row, by_row)
                    for lane, place in enumerate(starts):
                        here, there = code.at(lanes, lane), code.at(place, outer)
                        code.store(code.load(there if inward else here), here if inward else there)

    def _multiply(self, stage: _Stage, source: ir.Value, target: ir.Value, inputs: ir.Value) -> None:
        """Emit target = weight @ source, in blocks that fit the registers."""
        code, tile = self._code, self._tile
        places = list(itertools.product(range(_UNITS), range(tile.group)))
        with code.loop(tile.columns, tile.group) as (column, _), code.loop(stage.units, _UNITS) as (unit, _):
            rows = [code.at(code.numbers(stage.weight), (u, inputs)) for u in self._units(stage, unit)]
            with code.loop(inputs, carried=[code.vector(None)] * len(places)) as (k, sums):
                group = code.at(source, column, (k, tile.columns))
                values = [code.read(code.at(group, c)) for c in range(tile.group)]
                weights = [code.read(code.at(row, k)) for row in rows]
                for n, (u, c) in enumerate(places):
                    sums[n] = (Value(code, sums[n]) + weights[u] * values[c]).name
            corner = code.at(target, column, (unit, tile.columns))
            for total, (u, c) in zip(sums, places, strict=True):
                code.store(total, code.at(corner, u * tile.columns + c))

    def _series(self, stage: _Stage, buffer: ir.Value, spare: ir.Value, activation: str | None) -> None:
        """Write each unit's value, and the factors for its chain rule."""
        code, tile = self._code, self._tile
        with code.loop(stage.units, _UNITS) as (unit, _), code.loop(tile.jets) as (jet, _):
            place, biases = self._places(buffer, spare, unit, jet), code.numbers(stage.bias)
            z = code.joined([code.read(code.at(place(0), u * tile.columns)) for u in range(_UNITS)])
            z += code.joined([code.read(code.at(biases, u)) for u in self._units(stage, unit)])
            terms = activations.series(activation, z) if activation else [z]
            for row, value in {0: terms[0], **chain_rule.factors(self._basis, terms)}.items():
                for u, part in enumerate(code.split(value)):
                    code.store(part, code.at(place(row), u * tile.columns))

    def _places(self, buffer: ir.Value, spare: ir.Value, unit: ir.Value, jet: ir.Value) -> _Place:
        """Where a row of the chain rule's program lies. Those beyond the jet's own are at its place in the spare buffer."""
        code, size = self._code, self._basis.size
        rows, free = (code.at(start, (unit, self._tile.columns), (jet, size)) for start in (buffer, spare))
        beyond = code.at(free, -size)

        def place(row: Integer) -> ir.Value:
            if isinstance(row, int):
                return code.at(rows if row < size else beyond, row)
            return code.at(code.select(code.icmp_signed("<", row, INTEGER(size)), rows, beyond), row)

        return place

    def _chain_rule(self, stage: _Stage, buffer: ir.Value, spare: ir.Value) -> None:
        code, (steps, rows) = self._code, chain_rule.program(self._basis)
        with code.loop(stage.units) as (unit, _), code.loop(self._tile.jets) as (jet, _):
            place = self._places(buffer, spare, unit, jet)
            if len(steps) > _MOST_WRITTEN_STEPS:
                assert rows <= 2 * self._basis.size
                self._interpret(steps, place)
            else:
                for row, value in chain_rule.evaluated(self._basis, lambda k: code.read(place(k))):
                    code.store(value.name, place(row))

    def _interpret(self, steps: list[chain_rule.Step], place: _Place) -> None:
        """Emit a loop over a table of the chain rule's steps."""
        code, entries = self._code, [entry for step in steps for entry in step]
        table = code.table(entries)
        with code.loop(len(entries), len(steps[0])) as (k, _):
            *rows, weight = code.fields(code.at(table, k), len(steps[0]))
            target, a, b = map(place, rows)
            product = code.read(a) * code.read(b)
            gained = code.read(target) + code.broadcast(code.sitofp(weight, DOUBLE)) * product
            code.store(code.select(code.icmp_signed("==", weight, INTEGER(0)), product.name, gained.name), target)
