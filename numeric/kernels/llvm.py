"""Writing a function over the processor's vectors of float64, and compiling it with LLVM."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from llvmlite import binding, ir

from .activations import Value

Integer: TypeAlias = int | ir.Value  # known now, or only when the code runs
INTEGER, DOUBLE, _LANE = ir.IntType(64), ir.DoubleType(), ir.IntType(32)
# Each constant as a sum whose first terms have few bits, so that their multiples are exact.
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10
_PI = 3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21
_ROUNDER = 1.5 * 2**52  # adding it rounds to an integer, and leaves that in the low bits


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

    def compiled(self) -> Callable[[int], None]:
        """The function, which runs without the GIL."""
        self.ret_void()
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(self.processor.name, self.processor.features, opt=2, jit=True)
        engine = binding.create_mcjit_compiler(binding.parse_assembly(str(self.module)), machine)
        engine.finalize_object()
        function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("run"))
        vars(function)["engine"] = engine  # which owns the machine code
        return function

    def table(self, integers: Sequence[int]) -> ir.Value:
        """A pointer to these constants."""
        kind = ir.ArrayType(INTEGER, len(integers))
        table = ir.GlobalVariable(self.module, kind, self.module.get_unique_name("table"))
        table.initializer, table.global_constant, table.linkage = kind(list(integers)), True, "private"
        return self.bitcast(table, INTEGER.as_pointer())

    @contextlib.contextmanager
    def loop(
        self, stop: Integer, step: int = 1, carried: Sequence[ir.Value] = (), may_be_empty: bool = False
    ) -> Iterator[tuple[ir.Value, list[ir.Value]]]:
        """Count from 0, at least once unless it `may_be_empty`. The body replaces the list's entries, to carry them on."""
        before, body, after = self.block, self.append_basic_block(), self.append_basic_block()
        if may_be_empty:
            self.cbranch(self.icmp_signed(">", _integer(stop), INTEGER(0)), body, after)
        else:
            self.branch(body)
        self.position_at_end(body)
        starts = [INTEGER(0), *carried]
        index, *values = merged = [self.phi(start.type) for start in starts]
        yield index, values
        following, last = self.add(index, INTEGER(step)), self.block
        self.cbranch(self.icmp_signed("<", following, _integer(stop)), body, after)
        self.position_at_end(after)
        ends = [following, *values]
        for k, (phi, start, end) in enumerate(zip(merged, starts, ends, strict=True)):
            if may_be_empty and k:
                values[k - 1] = self.phi(start.type)
            for own in [phi, *values[k - 1 : k] * may_be_empty]:
                own.add_incoming(start, before)
                own.add_incoming(end, last)

    def fields(self, pointer: ir.Value, count: int) -> list[ir.Value]:
        """So many integers in a row."""
        return [self.load(self.at(pointer, k)) for k in range(count)]

    def numbers(self, address: ir.Value, kind: ir.Type = DOUBLE) -> ir.Value:
        return self.inttoptr(address, kind.as_pointer())

    def prefetch(self, pointer: ir.Value) -> None:
        """Ask for this line to be brought into the second-level cache."""
        name, kind = "llvm.prefetch.p0", ir.FunctionType(ir.VoidType(), [pointer.type, _LANE, _LANE, _LANE])
        self.call(
            self.module.globals.get(name) or ir.Function(self.module, kind, name), [pointer, *map(_LANE, (0, 2, 1))]
        )

    def load_vector(self, first: ir.Value) -> Value:
        """The numbers from this one on, wherever it lies."""
        return Value(self, self.load(self.bitcast(first, self.vector.as_pointer()), align=8))

    def store_vector(self, value: Value, first: ir.Value) -> None:
        self.store(value.name, self.bitcast(first, self.vector.as_pointer()), align=8)

    def at(self, pointer: ir.Value, *offsets: Integer | tuple[Integer, Integer]) -> ir.Value:
        """A pointer, moved by each offset. A pair of offsets stands for their product."""
        for offset in offsets:
            distance = self.mul(*map(_integer, offset)) if isinstance(offset, tuple) else _integer(offset)
            pointer = self.gep(pointer, [distance])
        return pointer

    def clamped(self, index: ir.Value, stop: ir.Value) -> ir.Value:
        """The index, or the last one before `stop`."""
        return self.select(self.icmp_signed("<", index, stop), index, self.sub(stop, INTEGER(1)))

    def broadcast(self, number: ir.Value) -> Value:
        """A vector with this number in every lane."""
        first = self.insert_element(self.vector(ir.Undefined), number, _LANE(0))
        return Value(self, self.shuffle_vector(first, first, _lanes([0] * self.vector.count)))

    def read(self, pointer: ir.Value) -> Value:
        """A vector, or one number in every lane."""
        found = self.load(pointer)
        return self.broadcast(found) if found.type == DOUBLE else Value(self, found)

    def joined(self, values: list[Value]) -> Value:
        """One long vector. Its parts are computed side by side, and so do not wait on each other."""
        if len(values) == 1:
            return values[0]
        a, b = self.joined(values[: len(values) // 2]).name, self.joined(values[len(values) // 2 :]).name
        return Value(self, self.shuffle_vector(a, b, _lanes(range(2 * a.type.count))))

    def split(self, value: Value) -> list[ir.Value]:
        x, count = value.name, self.vector.count
        return [self.shuffle_vector(x, x, _lanes(range(k, k + count))) for k in range(0, x.type.count, count)]

    def arithmetic(self, sign: str, a: ir.Value | float, b: ir.Value | float) -> ir.Value:
        operation = {"+": self.fadd, "-": self.fsub, "*": self.fmul, "/": self.fdiv}[sign]
        return operation(_as_vector(a, b), _as_vector(b, a), flags=["contract"])

    def by_sign(self, test: ir.Value, negative: ir.Value, otherwise: ir.Value) -> ir.Value:
        return self.select(self.fcmp_ordered("<", test, test.type(None)), negative, otherwise)

    def elementary(self, name: str, x: ir.Value) -> ir.Value:
        if name == "log1p":
            return _log1p(Value(self, x)).name
        if name in ("sin", "cos"):
            return self._sin_or_cos(name, Value(self, x))
        if name == "abs":
            return self.call(self._declared(f"llvm.fabs.v{x.type.count}f64", x.type), [x])
        return self._by_library(name, x)

    def _by_library(self, name: str, x: ir.Value) -> ir.Value:
        """The C library's function, one lane at a time."""
        with self.goto_entry_block():
            room = self.alloca(x.type)
        self.store(x, room)
        with self.loop(x.type.count) as (lane, _):
            place = self.at(self.bitcast(room, DOUBLE.as_pointer()), lane)
            self.store(self.call(self._declared(name, DOUBLE), [self.load(place)]), place)
        return self.load(room)

    def _declared(self, name: str, kind: ir.Type) -> ir.Value:
        return self.module.globals.get(name) or ir.Function(self.module, ir.FunctionType(kind, [kind]), name)

    def _shifted_bits(self, x: Value, places: int) -> ir.Value:
        """The bits of x as integers, shifted left."""
        integers = ir.VectorType(INTEGER, x.name.type.count)
        return self.shl(self.bitcast(x.name, integers), integers([places] * integers.count))

    def exp(self, name: ir.Value) -> tuple[ir.Value, ir.Value]:
        """2ⁿ·exp(r) with |r| ≤ log(2)/2, by Padé's approximant."""
        least = _as_vector(-1023 * math.log(2), name)  # where the bits of 2ⁿ are those of zero
        x = Value(self, self.select(self.fcmp_ordered(">", least, name), least, name))
        rounded = x * (1 / math.log(2)) + (_ROUNDER + 1023)  # the bias of an exponent
        n, power = rounded - (_ROUNDER + 1023), Value(self, self.bitcast(self._shifted_bits(rounded, 52), name.type))
        r = x - n * _LOG_2[0] - n * _LOG_2[1]
        terms = [math.comb(6, k) / math.perm(12, k) for k in range(7)]
        even, odd = _polynomial(terms[::2], r * r), _polynomial(terms[1::2], r * r) * r
        return ((even + odd) * power).name, (even - odd).name

    def _sin_or_cos(self, name: str, x: Value) -> ir.Value:
        """As ±sin(r), where r is the distance to the nearest zero. Beyond 10⁶ the C library computes it."""
        shift = 0.5 * (name == "cos")
        rounded = x * (1 / math.pi) + shift + _ROUNDER
        n = rounded - _ROUNDER - shift
        r = x - n * _PI[0] - n * _PI[1] - n * _PI[2]
        sine = r + r * (r * r) * _polynomial([(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 12)], r * r)
        sign = self._shifted_bits(rounded, 63)
        near = self.bitcast(self.xor(self.bitcast(sine.name, sign.type), sign), x.name.type)
        far = self.fcmp_ordered(">", x.apply("abs").name, _as_vector(1e6, x.name))
        flags, before = ir.IntType(far.type.count), self.block
        with self.if_then(self.icmp_unsigned("!=", self.bitcast(far, flags), flags(0)), likely=False):
            mixed, after = self.select(far, self._by_library(name, x.name), near), self.block
        found = self.phi(near.type)
        found.add_incoming(near, before)
        found.add_incoming(mixed, after)
        return found


def _integer(x: Integer) -> ir.Value:
    return INTEGER(x) if isinstance(x, int) else x


def _as_vector(x: ir.Value | float, vector: ir.Value) -> ir.Value:
    return vector.type([x] * vector.type.count) if isinstance(x, float) else x


def _lanes(numbers: Sequence[int]) -> ir.Value:
    return ir.VectorType(_LANE, len(numbers))(list(numbers))


def _log1p(x: Value) -> Value:
    """2·atanh(u), where u ≤ 1/3."""
    u = x / (2 + x)
    return u * _polynomial([2 / (2 * k + 1) for k in range(17)], u * u)


def _polynomial(terms: list[float], x: Value) -> Value:
    """By Horner's rule, for two or more coefficients with the constant first."""
    return functools.reduce(lambda total, term: total * x + term, terms[-3::-1], terms[-1] * x + terms[-2])
