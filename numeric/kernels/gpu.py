"""Jets through a chain of layers with Triton. On a GPU the time goes into memory traffic, so an activation reads each
row once, and takes in the narrow layer before or after it."""

from __future__ import annotations

import functools
import itertools
import linecache
import math
from collections.abc import Callable, Iterable, Sequence

import torch
import triton
from torch import Tensor

from ..jets import chain_rule, memory
from ..jets.taylor import Basis
from . import activations
from .activations import Layer, Value

_ARRAYS = 8  # a layer's input and output, beside the caller's own arrays
_THREADS = 128
_NARROW = 4  # so few inputs or outputs are cheaper to mix inside the kernel
_FEW_ROWS = 40  # the registers hold their sums too

# A thread has one point, and either one unit or one output of the next layer, for which it goes through all the units.
_SOURCE = """
import triton.language as tl
from triton.language.extra import libdevice

def layer(x, weight, bias, next_weight, next_bias, out, count, units, outs, x_unit, x_row, out_unit, out_row):
    x_unit, x_row = x_unit.to(tl.int64), x_row.to(tl.int64)
    out_unit, out_row = out_unit.to(tl.int64), out_row.to(tl.int64)
    groups, thread = tl.cdiv(outs, {parts}), tl.arange(0, {points} * {parts})
    part = tl.program_id(0) % groups * {parts} + thread // {points}
    point = tl.program_id(0) // groups * {points} + thread % {points}
    wanted, mine = (point < count) & (part < outs), tl.minimum(part, outs - 1)
    x += tl.minimum(point, count - 1)
    out += point + part * out_unit
    {body}
"""


def prepared(own: Basis, layers: Sequence[Layer]) -> Callable[[Tensor], Tensor]:
    """A function of float64 coefficients of shape (rows, points, inputs)."""
    return functools.partial(_in_blocks, own, layers)


def _in_blocks(own: Basis, layers: Sequence[Layer], x: Tensor) -> Tensor:
    source, count = x.permute(2, 0, 1), x.shape[1]
    source = source if source.stride(2) == 1 else source.contiguous()
    result = x.new_empty(len(layers[-1].weight), own.size, count)
    blocks = math.ceil(
        count * own.size * max(len(layer.weight) for layer in layers) / memory.entries(x.device, _ARRAYS)
    )
    size = math.ceil(count / blocks / 32) * 32
    with torch.cuda.device(x.device):
        for start in range(0, count, size):
            _through(own, layers, source[:, :, start : start + size], result[:, :, start : start + size])
    return result.permute(1, 2, 0)


def _through(own: Basis, layers: Sequence[Layer], x: Tensor, result: Tensor) -> None:
    """Both tensors have shape (width, rows, points), so that a layer is one matrix product."""
    last, count = layers[-1], x.shape[2]
    joined = len(layers) > 1 and not last.activation and len(result) <= _NARROW and own.size <= _FEW_ROWS
    for left, (weight, bias, activation) in zip(range(len(layers) - joined)[::-1], layers, strict=False):
        inputs, outputs = len(x) * (len(x) <= _NARROW), len(result) * (joined and not left)
        if not inputs:
            x = (weight @ x.flatten(1)).view(-1, own.size, count)
        out = result if not left else x.new_empty(len(weight), own.size, count) if inputs else x
        kernel, parts = _kernel(own, inputs, activation, outputs)
        kernel[(math.ceil(count / (_THREADS // parts)) * math.ceil(len(out) / parts),)](
            x, weight, bias, *last[:2], out, count, len(weight), len(out), *x.stride()[:2], *out.stride()[:2]
        )
        x = out


class _Text:
    """Lines of Triton, as an `activations.Writer`."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def named(self, expression: str) -> str:
        self.lines.append(f"v{len(self.lines)} = {expression}")
        return f"v{len(self.lines) - 1}"

    def read(self, place: str) -> Value:
        return Value(self, self.named(f"tl.load({place})"))

    def arithmetic(self, sign: str, a: str | float, b: str | float) -> str:
        # Triton may take a bare number for a float32.
        a, b = (f"tl.full((), {x!r}, tl.float64)" if isinstance(x, float) else x for x in (a, b))
        return self.named(f"{a} {sign} {b}")

    def by_sign(self, test: str, negative: str, otherwise: str) -> str:
        return self.named(f"tl.where({test} < 0, {negative}, {otherwise})")

    def exp(self, x: str) -> tuple[str, str]:
        return self.elementary("exp", x), self.named("tl.full((), 1.0, tl.float64)")

    def elementary(self, name: str, x: str) -> str:
        return self.named(f"{'tl' if name == 'abs' else 'libdevice'}.{name}({x})")


@functools.cache
def _kernel(own: Basis, inputs: int, activation: str | None, outputs: int) -> tuple[triton.JITFunction, int]:
    """The kernel, and the units or outputs in each program. With no inputs, x already holds the product with the weight."""
    text, span, parts = _Text(), range(own.size), triton.next_power_of_2(outputs or _NARROW)
    weights = [text.read(f"weight + unit * {inputs} + {i}") for i in range(inputs)]

    def row(k: int) -> Value:
        terms = [w * text.read(f"x + {i} * x_unit + {k} * x_row") for i, w in enumerate(weights)]
        return sum(terms[1:], terms[0]) if terms else text.read(f"x + unit * x_unit + {k} * x_row")

    # Rows from far memory are all asked for at once. The few inputs lie in the cache, and are read when needed.
    rows = {k: row(k) for k in (span[:1] if inputs and activation else span)}
    rows[0] += text.read("bias + unit")
    results: Iterable[tuple[int, Value]] = rows.items()
    if activation:
        terms = activations.series(activation, rows[0])
        rows |= chain_rule.factors(own, terms)
        results = itertools.chain([(0, terms[0])], chain_rule.evaluated(own, lambda k: rows.get(k) or row(k)))
    store = "tl.store(out + {} * out_row, {}, wanted)".format
    for k, value in results:
        text.lines.append(f"sum{k} += share * {value.name}" if outputs else store(k, value.name))
    if outputs:
        lines = ["sum0 = tl.load(next_bias + mine)", *(f"sum{k} = tl.zeros_like(sum0)" for k in span[1:])]
        lines += ["for unit in range(units):", "    share = tl.load(next_weight + mine * units + unit)"]
        lines += [*(f"    {line}" for line in text.lines), *(store(k, f"sum{k}") for k in span)]
    else:
        lines = ["unit = mine", *text.lines]
    source = _SOURCE.format(parts=parts, points=_THREADS // parts, body="\n    ".join(lines))
    # Triton reads a kernel's source back through linecache.
    name = f"<layer {own.variables} {own.order} {inputs} {activation} {outputs}>"
    scope: dict[str, object] = {"__name__": __name__}
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), scope)
    return triton.jit(scope["layer"], do_not_specialize=range(13)), parts
