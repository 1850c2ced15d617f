"""Derivatives through convolutions and dense layers, compiled for the processor's own vectors.

The lanes hold directions, a few vectors of which are a *tile*. A tile goes through all the layers while it is in the
cache. In float64 torch's convolutions reach a quarter of this speed, and its matrix products may reach half.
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

from . import threads
from .activations import Value
from .llvm import INTEGER, Code, Integer, Processor, host
from .stages import Live, Stage, places


class _Job(NamedTuple):
    """The compiled function's argument, followed in memory by a `_Record` for each stage.

    Tensors are addresses and strides. Threads add atomically to the first two fields.
    """

    claimed_tiles: Integer
    claimed_scratch: Integer
    all_tiles: Integer
    tiles: Integer
    stages: Integer
    x: Integer
    x_point: Integer
    x_tile: Integer
    result: Integer
    result_size: Integer
    scratch: Integer
    buffer_size: Integer
    pairs: Integer


class _List(NamedTuple):
    """A `Live`: its two tensors, and the strides of its rows."""

    bounds: Integer
    entries: Integer
    by_point: Integer
    by_tile: Integer
    by_pixel: Integer


class _Record(NamedTuple):
    """A `Stage`, followed in memory by the `_List` of its inputs and that of its outputs."""

    weights: Integer
    by_point: Integer
    by_tap: Integer
    by_unit: Integer
    by_channel: Integer
    channels: Integer
    units: Integer
    pixels: Integer
    triangular: Integer
    starts: Integer
    terms: Integer
    places: Integer
    slopes: Integer
    bends: Integer
    firsts: Integer
    firsts_width: Integer
    firsts_places: Integer


def lanes() -> int:
    return host().lanes


def tile_width(directions: int) -> int:
    """The width of the tiles that hold so many directions with little waste."""
    vectors, most = math.ceil(directions / lanes()), 4 if host().registers >= 32 else 3
    return lanes() * (vectors if vectors < most else min(most, most - 1, key=lambda count: -vectors % count))


def through(stages: Sequence[Stage], x: Tensor, pairs: Tensor | None = None) -> Tensor:
    """Tiles of shape (points, tiles, inputs, width) after the stages. The inputs are in the order of `places`.

    `pairs` has shape (tiles, vectors, 2): for each vector, where its two factors start in a row of a stage's `firsts`.
    """
    (points, tiles, inputs, width), maps = x.shape, [stage.linear for stage in stages]
    assert x.is_cpu and x.dtype == torch.float64 and x[0, 0].is_contiguous() and inputs == maps[0].inputs
    assert all(a.outputs == b.inputs for a, b in itertools.pairwise(maps)) and not width % lanes()
    result = x.new_empty(points, tiles, maps[-1].outputs, width)
    work = points * tiles * width * sum(len(own.terms) * own.units * own.channels for own in maps)
    count = min(threads.count_for(work), points * tiles)
    size = width * max([own.inputs for own in maps[1:]], default=0)
    scratch, held = x.new_empty(2 * count * size), list[object]()

    def address(tensor: Tensor | None) -> int:
        assert tensor is None or tensor.is_contiguous()
        held.append(tensor)
        return 0 if tensor is None else tensor.data_ptr()

    def listed(live: Live) -> _List:
        return _List(address(live.bounds), address(live.entries), *live.strides)

    given, made = (x.data_ptr(), x.stride(0), x.stride(1)), (address(result), maps[-1].outputs * width)
    counts = 0, 0, points * tiles, tiles, len(stages)
    job = array.array("q", _Job(*counts, *given, *made, address(scratch), size, address(pairs)))
    orders = [*(places(own.channels, own.sources) for own in maps[1:]), places(maps[-1].outputs, 1)]
    for (own, slopes, bends, firsts, reads, writes), order in zip(stages, orders, strict=True):
        weights = own.weights.expand(points, -1, -1, -1)
        assert weights.is_cpu and weights.dtype == torch.float64
        assert all(part is None or part.shape[:2] == (points, own.outputs) for part in (slopes, bends, firsts))
        by_point, by_tap, by_unit, by_channel = weights.stride()
        job.extend(_Record(
            weights.data_ptr(), by_point, by_tap, by_unit, by_channel, own.channels, own.units, own.pixels,
            own.triangular and not reads, address(own.starts), address(own.terms), address(order), address(slopes),
            address(bends), address(firsts), 0 if firsts is None else firsts.shape[2],
            address(places(own.units, own.pixels)),  # not `order`: another call, with other stages, reads them
        ))  # fmt: skip
        job.extend([*listed(reads or Live.all(own.channels)), *listed(writes or Live.all(own.units))])
    threads.call(_compiled(width // lanes(), host()), job.buffer_info()[0], count, (job, held, stages, x))
    return result


@functools.cache
def _compiled(vectors: int, processor: Processor) -> Callable[[int], None]:
    return _KernelWriter(Code(processor), vectors).written().compiled()


class _Range(NamedTuple):
    """The live channels of one pixel: `count` integers from `start`, each of which is `offset` more than its channel."""

    start: ir.Value
    count: ir.Value
    offset: ir.Value


class _KernelWriter:
    def __init__(self, code: Code, vectors: int) -> None:
        self._code, self._vectors, self._width = code, vectors, vectors * code.processor.lanes
        # Registers hold the sums of so many units, the tile's vectors and one weight.
        self._height = min(6, (code.processor.registers - 2 - vectors) // vectors)

    def written(self) -> Code:
        """Emit the loop: claim a tile, and take it through each stage."""
        code = self._code
        self._job = job = _Job(*code.fields(code.argument, len(_Job._fields)))
        claimed = code.atomic_rmw("add", code.at(code.argument, 1), code.mul(job.buffer_size, INTEGER(2)), "monotonic")
        first, again = code.at(code.numbers(job.scratch), claimed), code.append_basic_block()
        code.branch(again)
        code.position_at_end(again)
        number = code.atomic_rmw("add", code.argument, INTEGER(1), "monotonic")
        with code.if_then(code.icmp_signed("<", number, job.all_tiles)):
            self._point, self._tile = code.udiv(number, job.tiles), code.urem(number, job.tiles)
            given = code.at(code.numbers(job.x), (self._point, job.x_point), (self._tile, job.x_tile))
            result = code.at(code.numbers(job.result), (number, job.result_size))
            with code.loop(job.stages, carried=[given, first, code.at(first, job.buffer_size)]) as (k, buffers):
                source, target, spare = buffers
                is_last = code.icmp_signed("==", code.add(k, INTEGER(1)), job.stages)
                self._stage(k, source, code.select(is_last, result, target))
                buffers[:] = target, spare, target
            code.branch(again)
        return code

    def _stage(self, number: ir.Value, source: ir.Value, target: ir.Value) -> None:
        code, own, listed = self._code, len(_Record._fields), len(_List._fields)
        fields = code.fields(code.at(code.argument, len(_Job._fields), (number, own + 2 * listed)), own + 2 * listed)
        stage, reads, writes = _Record(*fields[:own]), _List(*fields[own:-listed]), _List(*fields[-listed:])
        with code.loop(stage.pixels) as (pixel, _):
            live = self._range(writes, pixel, stage.units)
            with code.if_then(code.icmp_signed(">", live.count, INTEGER(0))):
                with code.loop(live.count, self._height) as (start, _):
                    is_short = code.icmp_signed("<=", code.sub(live.count, start), INTEGER(self._height // 2))
                    with code.if_else(is_short) as branches:
                        for branch, height in zip(branches, (self._height // 2, self._height), strict=True):
                            with branch:
                                block = (code.clamped(code.add(start, INTEGER(u)), live.count) for u in range(height))
                                units = [self._member(live, k) for k in block]  # any past the end repeat the last
                                self._block(stage, reads, source, target, pixel, units)
                with code.loop(live.count) as (k, _):
                    self._chain_rule(stage, target, code.add(code.mul(self._member(live, k), stage.pixels), pixel))

    def _range(self, live: _List, pixel: ir.Value, channels: ir.Value) -> _Range:
        code = self._code
        parts = (code.mul(*pair) for pair in zip((self._point, self._tile, pixel), live[2:], strict=True))
        row = functools.reduce(code.add, parts)
        begin, end = code.fields(code.at(code.numbers(live.bounds, INTEGER), row), 2)
        return _Range(
            code.at(code.numbers(live.entries, INTEGER), begin), code.sub(end, begin), code.mul(row, channels)
        )

    def _member(self, live: _Range, k: ir.Value) -> ir.Value:
        return self._code.sub(self._code.load(self._code.at(live.start, k)), live.offset)

    def _place(self, table: Integer, entry: ir.Value) -> ir.Value:
        return self._code.load(self._code.at(self._code.numbers(table, INTEGER), entry))

    def _tile_at(self, pointer: ir.Value) -> list[ir.Value]:
        return [self._code.at(pointer, start) for start in range(0, self._width, self._code.processor.lanes)]

    def _block(
        self, stage: _Record, reads: _List, source: ir.Value, target: ir.Value, pixel: ir.Value, units: list[ir.Value]
    ) -> None:
        """Emit the sums of these units of one pixel, in registers."""
        code, width = self._code, self._width
        begin, end = code.fields(code.at(code.numbers(stage.starts, INTEGER), pixel), 2)
        entries = [code.add(code.mul(unit, stage.pixels), pixel) for unit in units]
        with code.if_then(code.icmp_unsigned("!=", stage.bends, INTEGER(0))):  # they arrive while the sums are made
            for factor in (own for entry in entries for own in self._factors(stage, entry)):
                code.prefetch(factor)
        skipped = code.mul(units[0], stage.triangular)
        with code.loop(code.sub(end, begin), carried=[code.vector(None)] * len(units) * self._vectors) as (
            term,
            totals,
        ):
            read, tap = code.fields(code.at(code.numbers(stage.terms, INTEGER), (code.add(begin, term), 2)), 2)
            live = self._range(reads, read, stage.channels)
            live = live._replace(start=code.at(live.start, skipped), count=code.sub(live.count, skipped))
            given = code.at(source, (code.mul(read, stage.channels), width))
            matrix = code.at(code.numbers(stage.weights), (self._point, stage.by_point), (tap, stage.by_tap))
            rows = [code.at(matrix, (unit, stage.by_unit)) for unit in units]
            with code.loop(live.count, carried=totals, may_be_empty=True) as (k, inner):
                channel = self._member(live, k)
                values = [*map(code.load_vector, self._tile_at(code.at(given, (channel, width))))]
                column = code.mul(channel, stage.by_channel)
                for u, row in enumerate(rows):
                    weight = code.read(code.at(row, column))
                    for n, value in enumerate(values, u * self._vectors):
                        inner[n] = (Value(code, inner[n]) + weight * value).name
            totals[:] = inner
        found = iter(totals)
        for entry in entries:
            for pointer in self._tile_at(code.at(target, (self._place(stage.places, entry), width))):
                code.store_vector(Value(code, next(found)), pointer)

    def _start(self, stage: _Record) -> ir.Value:
        """The number of outputs at the points before this one."""
        return self._code.mul(self._code.mul(stage.units, stage.pixels), self._point)

    def _firsts(self, stage: _Record, entry: ir.Value) -> ir.Value:
        row = self._code.add(self._start(stage), self._place(stage.firsts_places, entry))
        return self._code.at(self._code.numbers(stage.firsts), (row, stage.firsts_width))

    def _factors(self, stage: _Record, entry: ir.Value) -> list[ir.Value]:
        """For each vector of the tile, where its two factors lie."""
        code, firsts = self._code, self._firsts(stage, entry)
        pairs = code.at(code.numbers(self._job.pairs, INTEGER), (self._tile, 2 * self._vectors))
        return [code.at(firsts, k) for k in code.fields(pairs, 2 * self._vectors)]

    def _chain_rule(self, stage: _Record, target: ir.Value, entry: ir.Value) -> None:
        """Emit what the stage's activation does to one entry."""
        code, start, firsts = self._code, self._start(stage), self._firsts(stage, entry)
        pointers = self._tile_at(code.at(target, (self._place(stage.places, entry), self._width)))
        has_slopes, has_bends, has_firsts = (
            code.icmp_unsigned("!=", address, INTEGER(0)) for address in (stage.slopes, stage.bends, stage.firsts)
        )
        with code.if_then(code.and_(has_firsts, code.not_(has_bends))):
            for pointer, kept in zip(pointers, self._tile_at(code.at(firsts, (self._tile, self._width))), strict=True):
                code.store_vector(code.load_vector(pointer), kept)
        with code.if_then(has_slopes):
            slope = code.read(code.at(code.numbers(stage.slopes), start, entry))
            for pointer in pointers:
                code.store_vector(slope * code.load_vector(pointer), pointer)
        with code.if_then(has_bends):
            bend = code.read(code.at(code.numbers(stage.bends), start, entry))
            factors = [*map(code.load_vector, self._factors(stage, entry))]
            for pointer, a, b in zip(pointers, factors[::2], factors[1::2], strict=True):
                code.store_vector(code.load_vector(pointer) + bend * a * b, pointer)
