"""Writing a function over the processor's vectors of float64, and compiling it with LLVM."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from llvmlite import binding, ir

from .activations import Value

INTEGER, DOUBLE, _LANE = ir.IntType(64), ir.DoubleType(), ir.IntType(32)
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # the first part is short, so that its multiples are exact
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to an integer, and leaves that in the low bits as a biased exponent


class Processor(NamedTuple):
    name: str
    features: str
    lanes: int
    registers: int


@functools.cache
def host() -> Processor:
    try:
        features = binding.get_host_cpu_features()
    except RuntimeError:
        return Processor("", "", 2, 16)
    lanes = 8 if features.get("avx512f") else 4 if features.get("avx") else 2
    many = lanes == 8 or binding.get_process_triple().startswith(("aarch64", "arm64"))
    return Processor(binding.get_host_cpu_name(), features.flatten(), lanes, 32 if many else 16)


class Code(ir.IRBuilder):
    """The body of a function that takes one pointer to integers. It is also an `activations.Writer`."""

    def __init__(self, processor: Processor) -> None:
        self.processor, self.vector = processor, ir.VectorType(DOUBLE, processor.lanes)
        function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [INTEGER.as_pointer()]), "run")
        super().__init__(function.append_basic_block())
        self.argument = function.args[0]

    def compiled(self) -> Any:
        """The function, which runs without the GIL."""
        self.ret_void()
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(self.processor.name, self.processor.features, opt=2, jit=True)
        engine = binding.create_mcjit_compiler(binding.parse_assembly(str(self.module)), machine)
        engine.finalize_object()
        function: Any = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("run"))
        function.engine = engine  # which owns the machine code
        return function

    def table(self, integers: Sequence[int]) -> Any:
        """A pointer to these constants."""
        kind = ir.ArrayType(INTEGER, len(integers))
        table = ir.GlobalVariable(self.module, kind, self.module.get_unique_name("table"))
        table.initializer, table.global_constant, table.linkage = kind(list(integers)), True, "private"
        return self.bitcast(table, INTEGER.as_pointer())

    @contextlib.contextmanager
    def loop(self, stop: Any, step: int = 1, carried: Sequence[Any] = ()) -> Iterator[tuple[Any, list[Any]]]:
        """Count from 0, at least once. The body replaces the entries of the list, to carry them to the next turn."""
        before, body = self.block, self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        starts = [INTEGER(0), *carried]
        index, *values = merged = [self.phi(start.type) for start in starts]
        yield index, values
        following = self.add(index, INTEGER(step))
        for phi, start, end in zip(merged, starts, [following, *values], strict=True):
            phi.add_incoming(start, before)
            phi.add_incoming(end, self.block)
        after = self.append_basic_block()
        self.cbranch(self.icmp_signed("<", following, _integer(stop)), body, after)
        self.position_at_end(after)

    def at(self, pointer: Any, *offsets: Any) -> Any:
        """A pointer, moved by each offset. A pair of offsets stands for their product."""
        for offset in offsets:
            distance = self.mul(*map(_integer, offset)) if isinstance(offset, tuple) else _integer(offset)
            pointer = self.gep(pointer, [distance])
        return pointer

    def below(self, index: Any, stop: Any) -> Any:
        """The index, or the last one before `stop`."""
        return self.select(self.icmp_signed("<", index, stop), index, self.sub(stop, INTEGER(1)))

    def spread(self, number: Any) -> Value:
        first = self.insert_element(self.vector(ir.Undefined), number, _LANE(0))
        return Value(self, self.shuffle_vector(first, first, ir.VectorType(_LANE, self.vector.count)(None)))

    def read(self, pointer: Any) -> Value:
        """A vector, or one number in every lane."""
        found = self.load(pointer)
        return self.spread(found) if found.type == DOUBLE else Value(self, found)

    def _operand(self, x: Any) -> Any:
        return self.vector([x] * self.vector.count) if isinstance(x, float) else x

    def arithmetic(self, sign: str, a: Any, b: Any) -> Any:
        operation = {"+": self.fadd, "-": self.fsub, "*": self.fmul, "/": self.fdiv}[sign]
        return operation(self._operand(a), self._operand(b), flags=["contract"])

    def by_sign(self, test: Any, negative: Any, otherwise: Any) -> Any:
        return self.select(self.fcmp_ordered("<", test, self.vector(None)), self._operand(negative), otherwise)

    def elementary(self, name: str, x: Any) -> Any:
        if name in ("exp", "log1p"):
            return (self._exp if name == "exp" else _log1p)(Value(self, x)).name
        if name == "abs":
            return self.call(self._declared(f"llvm.fabs.v{self.vector.count}f64", self.vector), [x])
        for lane in map(_LANE, range(self.vector.count)):  # the C library's, one lane at a time
            x = self.insert_element(x, self.call(self._declared(name, DOUBLE), [self.extract_element(x, lane)]), lane)
        return x

    def _declared(self, name: str, kind: Any) -> Any:
        return self.module.globals.get(name) or ir.Function(self.module, ir.FunctionType(kind, [kind]), name)

    def _exp(self, x: Value) -> Value:
        """2ⁿ·exp(r) with |r| ≤ log(2)/2. A result too small to have all its digits is zero."""
        rounded = x * (1 / math.log(2)) + _ROUNDER
        n, integers = rounded - _ROUNDER, ir.VectorType(INTEGER, self.vector.count)
        r = x - n * _LOG_2[0] - n * _LOG_2[1]
        power = self.bitcast(
            self.shl(self.bitcast(rounded.name, integers), integers([52] * integers.count)), self.vector
        )
        found = (1 + r * _polynomial([1 / math.factorial(k) for k in range(1, 14)], r)) * Value(self, power)
        return Value(self, self.by_sign((x + 708).name, 0.0, found.name))


def _integer(x: Any) -> Any:
    return INTEGER(x) if isinstance(x, int) else x


def _log1p(x: Value) -> Value:
    """2·atanh(u), where u ≤ 1/3."""
    u = x / (2 + x)
    return u * _polynomial([2 / (2 * k + 1) for k in range(17)], u * u)


def _polynomial(terms: list[Any], x: Value) -> Value:
    """By Estrin's scheme, whose steps wait on each other far less than Horner's."""
    pairs = [terms[k] + x * terms[k + 1] if k + 1 < len(terms) else terms[k] for k in range(0, len(terms), 2)]
    return pairs[0] if len(pairs) == 1 else _polynomial(pairs, x * x)
