"""Jets through a whole chain of layers in one compiled function, a few points at a time, so that they stay in the cache.

The function depends on the basis and on which activations occur. It reads the widths and the weights from its job.
"""

from __future__ import annotations

import array
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..jets.taylor import Basis
from ..models.chains import Layer
from . import activations, chain_rule, threads
from .activations import Value
from .vectors import DOUBLE, INTEGER, Code, Processor, host

_UNITS = 4  # of a layer, that are computed at once
_MOST_WRITTEN_STEPS = 300  # a longer program would be slow to compile, and is read from a table


class _Job(NamedTuple):
    """The function's argument, in integers. A `_Stage` for each layer follows it. Threads claim by counting up."""

    claimed_points: Any
    claimed_scratch: Any
    points: Any
    inputs: Any
    layers: Any
    x: Any
    x_row: Any
    x_point: Any
    x_unit: Any
    result: Any
    scratch: Any
    buffer_size: Any


class _Stage(NamedTuple):
    weight: Any
    bias: Any
    units: Any
    activation: Any


def prepared(own: Basis, layers: Sequence[Layer]) -> Callable[[Tensor], Tensor]:
    """A function of float64 coefficients of shape (rows, points, inputs)."""
    kinds = (None, *sorted({layer.activation for layer in layers if layer.activation}))
    function, tile = _compiled(own, kinds, host())
    widths = [layers[0].weight.shape[1], *(layer.weight.shape[0] for layer in layers)]
    products = own.size * sum(a * b for a, b in itertools.pairwise(widths))
    buffer_size, stages = (max(widths) + _UNITS) * tile.columns, array.array("q")
    for (weight, bias, activation), units in zip(layers, widths[1:], strict=True):
        stages.extend(_Stage(weight.data_ptr(), bias.data_ptr(), units, kinds.index(activation)))

    def run(x: Tensor) -> Tensor:
        rows, points, inputs = x.shape
        assert (rows, inputs, x.dtype, x.is_cpu) == (own.size, widths[0], torch.float64, True)
        count = min(threads.worthwhile(products * points), math.ceil(points / tile.points))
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

    @property
    def points(self) -> int:
        return self.jets * self.lanes


@functools.cache
def _compiled(own: Basis, kinds: tuple[str | None, ...], processor: Processor) -> tuple[Any, _Tile]:
    group = (processor.registers - 1) // (_UNITS + 1)  # registers hold the sums, a group of columns and one weight
    jets = next(n for n in itertools.count(1) if -n * own.size % group <= 0.06 * n * own.size)
    tile = _Tile(processor.lanes, jets, group, math.ceil(jets * own.size / group) * group)
    return _Kernel(own, kinds, tile, Code(processor)).written().compiled(), tile


class _Kernel:
    def __init__(self, own: Basis, kinds: tuple[str | None, ...], tile: _Tile, code: Code) -> None:
        self._own, self._kinds, self._tile, self._code = own, kinds, tile, code

    def written(self) -> Code:
        code, tile = self._code, self._tile
        job = self._fields(_Job, code.argument)
        start = code.atomic_rmw(
            "add", code.at(code.argument, 1), code.add(job.buffer_size, job.buffer_size), "monotonic"
        )
        first = code.at(code.inttoptr(job.scratch, code.vector.as_pointer()), start)
        second, again = code.at(first, job.buffer_size), code.append_basic_block()
        code.branch(again)
        code.position_at_end(again)
        point = code.atomic_rmw("add", code.argument, INTEGER(tile.points), "monotonic")
        with code.if_then(code.icmp_signed("<", point, job.points)):
            self._copy(first, job.inputs, point, job, (job.x, job.x_row, job.x_point, job.x_unit), inward=True)
            with code.loop(job.layers, carried=[first, second, job.inputs]) as (k, carried):
                source, target, inputs = carried
                stage = self._fields(_Stage, code.at(code.argument, len(_Job._fields), (k, len(_Stage._fields))))
                self._multiply(stage, source, target, inputs)
                for number, activation in enumerate(self._kinds):
                    with code.if_then(code.icmp_signed("==", stage.activation, INTEGER(number))):
                        self._series(stage, target, source, activation)
                with code.if_then(code.icmp_signed("!=", stage.activation, INTEGER(0))):
                    self._chain_rule(stage, target, source)
                carried[:] = target, source, stage.units
            result = job.result, job.points, INTEGER(1), code.mul(job.points, INTEGER(self._own.size))
            self._copy(target, stage.units, point, job, result, inward=False)
            code.branch(again)
        return code

    def _fields(self, record: Any, pointer: Any) -> Any:
        return record(*(self._code.load(self._code.at(pointer, k)) for k in range(len(record._fields))))

    def _numbers(self, address: Any) -> Any:
        return self._code.inttoptr(address, DOUBLE.as_pointer())

    def _units(self, stage: _Stage, first: Any) -> list[Any]:
        """Units beyond the last repeat it. The buffers have room for them, and the next layer does not read them."""
        return [self._code.below(self._code.add(first, INTEGER(u)), stage.units) for u in range(_UNITS)]

    def _copy(self, buffer: Any, units: Any, start: Any, job: _Job, tensor: tuple[Any, ...], inward: bool) -> None:
        """Between a buffer and a tensor, given by address and strides. Lanes beyond the last point repeat it."""
        code, tile, rows = self._code, self._tile, self._own.size
        address, by_row, by_point, by_unit = tensor
        with code.loop(units) as (unit, _):
            for column in range(tile.jets * rows, tile.columns) if inward else ():
                code.store(code.vector(None), code.at(buffer, (unit, tile.columns), column))
            with code.loop(tile.jets) as (jet, _):
                first = code.add(start, code.mul(jet, INTEGER(tile.lanes)))
                points = [code.below(code.add(first, INTEGER(lane)), job.points) for lane in range(tile.lanes)]
                starts = [code.at(self._numbers(address), (unit, by_unit), (point, by_point)) for point in points]
                with code.loop(rows) as (row, _):
                    vector = code.at(buffer, (unit, tile.columns), (jet, rows), row)
                    lanes, outer = code.bitcast(vector, DOUBLE.as_pointer()), code.mul(row, by_row)
                    for lane, place in enumerate(starts):
                        here, there = code.at(lanes, lane), code.at(place, outer)
                        code.store(code.load(there if inward else here), here if inward else there)

    def _multiply(self, stage: _Stage, source: Any, target: Any, inputs: Any) -> None:
        code, tile = self._code, self._tile
        places = list(itertools.product(range(_UNITS), range(tile.group)))
        with code.loop(tile.columns, tile.group) as (column, _), code.loop(stage.units, _UNITS) as (unit, _):
            rows = [code.at(self._numbers(stage.weight), (u, inputs)) for u in self._units(stage, unit)]
            with code.loop(inputs, carried=[code.vector(None)] * len(places)) as (k, sums):
                group = code.at(source, column, (k, tile.columns))
                values = [code.read(code.at(group, c)) for c in range(tile.group)]
                weights = [code.read(code.at(row, k)) for row in rows]
                sums[:] = [
                    (Value(code, s) + weights[u] * values[c]).name for s, (u, c) in zip(sums, places, strict=True)
                ]
            corner = code.at(target, column, (unit, tile.columns))
            for total, (u, c) in zip(sums, places, strict=True):
                code.store(total, code.at(corner, u * tile.columns + c))

    def _series(self, stage: _Stage, buffer: Any, spare: Any, activation: str | None) -> None:
        """Write each unit's value, and the factors for its chain rule."""
        code, tile = self._code, self._tile
        with code.loop(stage.units, _UNITS) as (unit, _), code.loop(tile.jets) as (jet, _):
            place, biases = self._places(buffer, spare, unit, jet), self._numbers(stage.bias)
            z = code.joined([code.read(code.at(place(0), u * tile.columns)) for u in range(_UNITS)])
            z += code.joined([code.read(code.at(biases, u)) for u in self._units(stage, unit)])
            terms = activations.series(activation, z) if activation else [z]
            for row, value in {0: terms[0], **chain_rule.factors(self._own, terms)}.items():
                for u, part in enumerate(code.split(value)):
                    code.store(part, code.at(place(row), u * tile.columns))

    def _places(self, buffer: Any, spare: Any, unit: Any, jet: Any) -> Callable[[Any], Any]:
        """Where a row of the chain rule's program lies. Those beyond the jet's own are at its place in the spare buffer."""
        code, size = self._code, self._own.size
        rows, free = (code.at(start, (unit, self._tile.columns), (jet, size)) for start in (buffer, spare))
        beyond = code.at(free, -size)

        def place(row: Any) -> Any:
            if isinstance(row, int):
                return code.at(rows if row < size else beyond, row)
            return code.at(code.select(code.icmp_signed("<", row, INTEGER(size)), rows, beyond), row)

        return place

    def _chain_rule(self, stage: _Stage, buffer: Any, spare: Any) -> None:
        code, (steps, rows) = self._code, chain_rule.program(self._own)
        with code.loop(stage.units) as (unit, _), code.loop(self._tile.jets) as (jet, _):
            place = self._places(buffer, spare, unit, jet)
            if len(steps) > _MOST_WRITTEN_STEPS:
                assert rows <= 2 * self._own.size
                self._interpret(steps, place)
            else:
                for row, value in chain_rule.evaluated(self._own, lambda k: code.read(place(k))):
                    code.store(value.name, place(row))

    def _interpret(self, steps: list[chain_rule.Step], place: Callable[[Any], Any]) -> None:
        code, entries = self._code, [entry for step in steps for entry in step]
        table = code.table(entries)
        with code.loop(len(entries), len(steps[0])) as (k, _):
            *rows, weight = self._fields(chain_rule.Step, code.at(table, k))
            target, a, b = map(place, rows)
            product = code.read(a) * code.read(b)
            gained = code.read(target) + code.spread(code.sitofp(weight, DOUBLE)) * product
            code.store(code.select(code.icmp_signed("==", weight, INTEGER(0)), product.name, gained.name), target)
