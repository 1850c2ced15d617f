"""Convolutions and dense layers on many rows, compiled for the processor's own vectors with the rows in their lanes.

In float64 torch's convolutions reach a quarter of the speed of its matrix products, which may use only half a vector.
"""

from __future__ import annotations

import array
import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from llvmlite import ir
from torch import Tensor

from . import threads
from .activations import Value
from .llvm import DOUBLE, INTEGER, Code, Integer, Processor, host

_LINE = 8  # numbers in a line of the cache


class _Job(NamedTuple):
    """The compiled function's argument. Tensors are addresses. Threads add atomically to the first two fields."""

    claimed_rows: Integer
    claimed_scratch: Integer
    rows: Integer
    x: Integer
    x_places: Integer
    inputs: Integer
    result: Integer
    result_places: Integer
    outputs: Integer
    scratch: Integer
    scratch_size: Integer
    weights: Integer
    channels: Integer
    units: Integer
    pixels: Integer
    starts: Integer
    terms: Integer


def multiply(x: Tensor, weights: Tensor, starts: Tensor, terms: Tensor, result: Tensor) -> None:
    """Set result[:, :, p] to the sum of x[:, :, q] @ weights[k].T, over the rows (q, k) of terms[starts[p] : starts[p + 1]].

    x has shape (rows, channels, pixels) and the result (rows, units, pixels). Every pixel of the result has a term.
    """
    (rows, channels, sources), (_, units, pixels) = x.shape, result.shape
    x, weights, processor = x.contiguous(), weights.contiguous(), host()
    assert result.is_contiguous() and len(result) == rows and weights.shape[1:] == (units, channels)
    assert all(part.is_cpu and part.dtype == torch.float64 for part in (x, weights, result))
    vectors, height = (4, min(units, 6)) if processor.registers >= 32 else (3, min(units, 3))
    function, tile = _compiled(vectors, height, processor), vectors * processor.lanes
    count = min(threads.count_for(rows * len(terms) * channels * units), math.ceil(rows / tile))
    size = (channels * sources + units * pixels) * vectors
    scratch = x.new_empty(count * size * processor.lanes)  # torch aligns it for any vector
    reads, writes = _places(channels, sources), _places(units, pixels)
    fields = _Job(
        0, 0, rows, x.data_ptr(), reads.data_ptr(), len(reads), result.data_ptr(), writes.data_ptr(), len(writes),
        scratch.data_ptr(), size, weights.data_ptr(), channels, units, pixels, starts.data_ptr(), terms.data_ptr(),
    )  # fmt: skip
    job = array.array("q", fields)
    threads.call(
        function, job.buffer_info()[0], count, (job, x, weights, starts, terms, result, scratch, reads, writes)
    )


@functools.lru_cache(maxsize=64)
def _places(channels: int, pixels: int) -> Tensor:
    """Where each entry of a row lies in a buffer, which has the channels of a pixel together."""
    return torch.arange(pixels * channels, device="cpu").reshape(pixels, channels).T.flatten().contiguous()


@functools.cache
def _compiled(vectors: int, height: int, processor: Processor) -> Callable[[int], None]:
    """Claim a tile of rows, copy it in, compute `height` units of one pixel at a time in registers, and copy it out."""
    code, tile = Code(processor), vectors * processor.lanes
    job = _Job(*(code.load(code.at(code.argument, k)) for k in range(len(_Job._fields))))

    def numbers(address: ir.Value, kind: ir.Type = DOUBLE) -> ir.Value:
        return code.inttoptr(address, kind.as_pointer())

    def copy(
        buffer: ir.Value, first: ir.Value, tensor: ir.Value, table: ir.Value, width: ir.Value, inward: bool
    ) -> None:
        """Rows and entries past the end repeat the last."""
        lanes = code.bitcast(buffer, DOUBLE.as_pointer())
        with code.loop(width, _LINE) as (start, _):
            entries = [code.clamped(code.add(start, INTEGER(k)), width) for k in range(_LINE)]
            places = [code.at(lanes, (code.load(code.at(numbers(table, INTEGER), k)), tile)) for k in entries]
            with code.loop(tile) as (lane, _):
                row = code.at(numbers(tensor), (code.clamped(code.add(first, lane), job.rows), width))
                for entry, place in zip(entries, places, strict=True):
                    here, there = code.at(place, lane), code.at(row, entry)
                    code.store(code.load(there if inward else here), here if inward else there)

    def sums(source: ir.Value, pixel: ir.Value, units: list[ir.Value]) -> list[ir.Value]:
        begin, end = (code.load(code.at(numbers(job.starts, INTEGER), pixel, k)) for k in (0, 1))
        with code.loop(code.sub(end, begin), carried=[code.vector(None)] * (height * vectors)) as (term, totals):
            pair = code.at(numbers(job.terms, INTEGER), (code.add(begin, term), 2))
            given = code.at(source, (code.mul(code.load(pair), job.channels), vectors))
            matrix = code.at(numbers(job.weights), (code.mul(code.load(code.at(pair, 1)), job.units), job.channels))
            rows = [code.at(matrix, (unit, job.channels)) for unit in units]
            with code.loop(job.channels, carried=totals) as (k, inner):
                values = [code.read(code.at(given, (k, vectors), v)) for v in range(vectors)]
                for u, row in enumerate(rows):
                    weight = code.read(code.at(row, k))
                    for n, value in enumerate(values, u * vectors):
                        inner[n] = (Value(code, inner[n]) + weight * value).name
            totals[:] = inner
        return totals

    claimed = code.atomic_rmw("add", code.at(code.argument, 1), job.scratch_size, "monotonic")
    source = code.at(numbers(job.scratch, code.vector), claimed)
    target, again = code.at(source, (job.inputs, vectors)), code.append_basic_block()
    code.branch(again)
    code.position_at_end(again)
    first = code.atomic_rmw("add", code.argument, INTEGER(tile), "monotonic")
    with code.if_then(code.icmp_signed("<", first, job.rows)):
        copy(source, first, job.x, job.x_places, job.inputs, inward=True)
        with code.loop(job.pixels) as (pixel, _), code.loop(job.units, height) as (start, _):
            units = [code.clamped(code.add(start, INTEGER(u)), job.units) for u in range(height)]
            corner = code.at(target, (code.mul(pixel, job.units), vectors))
            for total, (unit, v) in zip(
                sums(source, pixel, units), itertools.product(units, range(vectors)), strict=True
            ):
                code.store(total, code.at(corner, (unit, vectors), v))
        copy(target, first, job.result, job.result_places, job.outputs, inward=False)
        code.branch(again)
    return code.compiled()
