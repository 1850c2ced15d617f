"""A quick look at an equation in floating point, with every array of size 1. It only picks what the engine is asked first."""

from __future__ import annotations

import contextlib
import functools
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from ..readers.latex import formula as f
from ..readers.latex.formula import Formula
from ..readers.latex.translation import NORMAL, special_word
from .rewriting import central_moment, is_written_out
from .text.context import Knowledge
from .text.facts import family

Values = Mapping[Formula, float]
_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "gamma")},
    "trace": float, "det": float, "max": max, "min": min, "factorial": lambda x: math.gamma(x + 1),
    "binomial": lambda n, k: math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1),
    "beta": lambda a, b: math.gamma(a) * math.gamma(b) / math.gamma(a + b),
}  # fmt: skip
_DRAW, _STEP, _TOLERANCE, _POINTS, _MOST_WORK = f.symbol("#"), 1e-4, 1e-5, 8, 20_000
_CONSTANTS = {r"\pi": math.pi, "e": math.e}
_PLACE = f.symbol("##")
_SECANTS, _FAR = 25, (1e5, 1e7)
_ORDERS = {r"\nabla": 1, r"\nabla \cdot": 1, r"\Delta": 2, r"\nabla^{2}": 2}
_QUADRATURE = 1e-3  # by which the rule may differ from that with half the points
_ARITHMETIC = {"add", "neg", "mul", "div", "power", "function"}


class Screen:
    """For the equations that are made of the parts of one `chain`, whose values it remembers."""

    def __init__(self, chain: Formula, knowledge: Knowledge, explicit: bool, premise: Formula | None = None) -> None:
        """The points meet the equation `premise`."""
        self._tolerance = _TOLERANCE * (100 if explicit else 1)
        self._point = functools.cache(lambda seed: _Point(seed, chain, knowledge, explicit, premise))

    def ratio(self, left: Formula, right: Formula) -> float | None:
        """The left side over the right, which is 1 where they seem equal. None if no point could be evaluated."""
        for seed in range(_POINTS):
            try:
                a, b = self._point(seed).sides(left, right)
            except (ArithmeticError, ValueError):
                continue
            except (LookupError, TypeError):
                break
            return 1.0 if abs(a - b) <= self._tolerance * max(abs(a), abs(b), 1e-2) else a / b if b else math.inf
        return None


@functools.lru_cache(maxsize=4096)
def _phase(key: str, seed: int) -> float:
    return zlib.crc32(f"{key}{seed}".encode()) % 10007 * 0.618


def _number(value: float) -> float:
    """An array's entries with fixed weights, so that two arrays can be compared."""
    return float(value.ravel() @ np.cos(np.arange(value.size))) if isinstance(value, np.ndarray) else value


def _of_matrices(formula: Formula, operands: Sequence[float]) -> float:
    first = np.asarray(operands[0])
    if formula.kind == "mul":
        found = functools.reduce(lambda a, b: a @ b if a.ndim and b.ndim else a * b, map(np.asarray, operands))
    elif formula.kind == "power" and operands[1] % 1 == 0:
        found = np.linalg.matrix_power(first, int(operands[1]))
    elif formula.kind == "transpose" or formula.text in ("det", "|", "trace"):
        found = (
            first.T
            if formula.kind == "transpose"
            else first.trace()
            if formula.text == "trace"
            else np.linalg.det(first)
        )
    else:
        raise LookupError
    return cast(float, found.item() if found.size == 1 else found)


class _Point:
    def __init__(
        self, seed: int, whole: Formula, knowledge: Knowledge, explicit: bool, premise: Formula | None
    ) -> None:
        self._seed, self._knowledge, self._explicit, self._work = seed, knowledge, explicit, 0
        self._known: dict[int, tuple[Formula, float]] = {}  # by identity, which is quicker than by print
        sums = [own for own in whole.walk() if own.kind in ("sum", "prod")]
        bound = {name for own in sums for name in own.bound}
        lows = (name for own in sums if own.parts[1].text == " = " for name in own.parts[1].parts[1].free - bound)
        self._whole = {name.key: 3.0 for name in lows}  # at 1 or 2, too many terms vanish
        high = 6.0 if self._whole else 2.0
        self._whole |= {name.key: high for own in sums for name in own.parts[2].free if not {*name.parts} & bound}
        self._whole |= {size: 1.0 for own in knowledge.declared.values() for size in own.sizes if size}
        self._has_rows = any(own.kind == "transpose" and "matrix" not in own.signs for own in whole.walk())
        self._is_met = not premise or self._solve(premise)

    def _solve(self, equation: Formula) -> bool:
        """Move one symbol until the equation holds, by the secant method."""
        names = sorted((own for own in equation.free if own.key not in self._whole), key=lambda own: own.key)
        name = (names or [f.EMPTY])[self._seed % max(1, len(names))]

        def gap(x: float) -> float:
            self._whole[name.key], self._known, self._work = x, {}, 0
            return _number(self.value(equation.parts[0], {})) - _number(self.value(equation.parts[1], {}))

        with contextlib.suppress(ArithmeticError, ValueError):
            (a, at_a), b = (0.4, gap(0.4)), 0.6
            for _ in range(_SECANTS):
                if abs(at_b := gap(b)) < 1e-11:
                    return 1e-3 < abs(b) < 1e3
                a, at_a, b = b, at_b, b - at_b * (b - a) / (at_b - at_a)
        return False

    def sides(self, left: Formula, right: Formula) -> tuple[float, float]:
        if not self._is_met:
            raise ArithmeticError
        self._work = 0
        return _number(self.value(left, {})), _number(self.value(right, {}))

    def _matrix(self, formula: Formula, values: Values) -> float:
        """An array stands in for a number here. Beside a vector that is a symbol, and so of size 1, it would not fit."""
        if (
            self._has_rows
            or f.DOTS in formula.parts
            or "matrix" in frozenset().union(*(own.signs for own in formula.parts))
        ):
            raise LookupError
        return cast(float, np.reshape([self.value(own, values) for own in formula.parts], (-1, int(formula.text))))

    def _evaluated(self, formula: Formula, values: Values) -> float:
        body, below, above = formula.parts
        if below.text != " = " or body.signs & {"derivative", "prefix"}:
            raise LookupError
        ends = (own.parts[1] if own.text == " = " else own for own in (above, below) if own)
        first, *rest = (self._at(body, below.parts[0], own, values) for own in ends)
        return first - sum(rest)

    def _at(self, body: Formula, variable: Formula, place: Formula, values: Values) -> float:
        """Its value, or its limit at infinity."""
        if f.INFINITY.text not in place.signs:
            return self.value(body, {**values, variable: self.value(place, values)})
        near, far = (self.value(body, {**values, variable: -x if place.kind == "neg" else x}) for x in _FAR)
        if not abs(near - far) < _QUADRATURE:
            raise ArithmeticError
        return far

    def _arbitrary(self, key: str, arguments: Sequence[float]) -> float:
        """A smooth function with positive values: below 1 at first, and at later points larger too."""
        phase = _phase(key, self._seed)
        scale = 1 + 5 * (self._seed > 1 and int(phase) % 2)
        return scale * (0.5 + 0.3 * math.sin(phase + sum(x * (1.3 + k) for k, x in enumerate(arguments))))

    def _quantity(self, formula: Formula, values: Values) -> float:
        head = formula.parts[0] if formula.kind == "call" else formula
        if head.kind != "symbol":
            return self._arbitrary(formula.key, [values[name] for name in values if name in formula.free])
        slots = [*head.parts, *(formula.parts[1].parts if formula.kind == "call" else ())]
        arguments = [self.value(own.parts[0] if own.kind == "upper" else own, values) for own in slots]
        is_random = head.text in self._knowledge.random and formula.kind == "symbol"
        return self._arbitrary(family(formula), [*arguments, values.get(_DRAW, 0) * is_random])

    def _slope(self, body: Formula, variables: Sequence[Formula], values: Values) -> float:
        if not variables:
            return self.value(body, values)
        x = self.value(variables[0], values)
        high, low = (self._slope(body, variables[1:], {**values, variables[0]: x + step}) for step in (_STEP, -_STEP))
        return (high - low) / (2 * _STEP)

    def _integral(self, formula: Formula, values: Values) -> float:
        """By the trapezoid rule after a double-exponential change of variable."""
        body, *ends, variable = formula.parts
        low, high = (None if f.INFINITY in own.walk() else self.value(own, values) for own in ends)
        terms = []
        for t in (k / 14 for k in range(-42, 43)):
            u, slope = math.pi / 2 * math.sinh(t), math.pi / 28 * math.cosh(t)
            if low is not None and high is not None:
                x, weight = low + (high - low) / (1 + math.exp(-2 * u)), (high - low) / 2 / math.cosh(u) ** 2
            elif low is None and high is None:
                x, weight = math.sinh(u), math.cosh(u)
            else:
                x, weight = low + math.exp(u) if low is not None else (high or 0) - math.exp(u), math.exp(u)
            with contextlib.suppress(OverflowError):
                terms.append(weight * slope * self.value(body, {**values, variable: x}))
        found, size = sum(terms), sum(map(abs, terms))
        if not terms or max(abs(terms[0]), abs(terms[-1]), abs(2 * sum(terms[::2]) - found)) > _QUADRATURE * size:
            raise ArithmeticError  # it diverges here, or the rule is too coarse
        return found

    def _terms(self, formula: Formula, values: Values) -> list[float]:
        body, below, above = formula.parts
        if below.text == " = " and above and above != f.INFINITY:
            low, high = (self.value(own, values) for own in (below.parts[1], above))
            if low == 1 and high % 1 and above.kind == "symbol" and formula.kind == "sum":
                return [high * self.value(body, {**values, below.parts[0]: 0.37})]
            if low % 1 or high % 1 or high - low > 50:
                raise LookupError
            return [self.value(body, {**values, below.parts[0]: k}) for k in range(int(low), int(high) + 1)]
        return [self.value(body, {**values, **dict.fromkeys(formula.bound, 0.37)})]

    def value(self, formula: Formula, values: Values) -> float:
        """Raises LookupError for a part that has a meaning which is not known here."""
        if values and formula.kind not in _ARITHMETIC and formula in values:
            return values[formula]
        if values and (_DRAW in values or not formula.free.isdisjoint(values)):
            return self._value(formula, values)
        if id(formula) not in self._known:
            self._known[id(formula)] = formula, self._value(formula, {})
        return self._known[id(formula)][1]

    def _value(self, formula: Formula, values: Values) -> float:
        kind, text, parts = formula.kind, formula.text, formula.parts
        self._work += 1
        if self._work > _MOST_WORK:
            raise LookupError
        if kind == "number":
            return float(text)
        if kind == "symbol":
            declared = self._knowledge.declared.get(formula)
            if (stem := f.stem(formula)) in ("I", "Id", "0") or (declared and declared.set == "Orthogonal"):
                return float(stem != "0")
            return _CONSTANTS.get(formula.key) or self._whole.get(formula.key) or self._quantity(formula, values)
        if kind == "power" and parts[0].kind == "symbol" and parts[0].key in ("e", r"\mathrm{e}"):
            return math.exp(self.value(parts[1], values))
        if kind in ("matrix", "evaluated"):
            return (self._matrix if kind == "matrix" else self._evaluated)(formula, values)
        if kind in ("mul", "power", "transpose", "norm", "function") and "matrix" in formula.signs:
            own = [self.value(part, values) for part in parts if part]
            if any(isinstance(part, np.ndarray) for part in own):
                return _of_matrices(formula, own)
        if kind in ("defined", "transpose", "norm"):
            return abs(self.value(parts[0], values)) if kind == "norm" else self.value(parts[0], values)
        if kind == "call" and (word := special_word(formula)):
            return _FUNCTIONS[word](*(self.value(own, values) for own in parts[1].parts))
        if kind in _ARITHMETIC or text in ("⟨,⟩", r"# \odot #"):
            own = [self.value(part, values) for part in parts]
            if kind in ("add", "neg", "div"):
                return sum(own) if kind == "add" else -own[0] if kind == "neg" else own[0] / own[1]
            return (
                math.pow(*own) if kind == "power" else _FUNCTIONS[text](*own) if kind == "function" else math.prod(own)
            )
        if self._explicit and kind == "integral" and parts[1] and parts[2]:
            return self._integral(formula, values)
        if self._explicit and kind == "call" and parts[0].key == "B" and len(parts[1].parts) == 2:
            return _FUNCTIONS["beta"](*(self.value(own, values) for own in parts[1].parts))
        if self._explicit and kind == "call" and parts[0].key in NORMAL and f.signs_of(parts[1]) in (";,", "|,"):
            x, mean, variance = (self.value(own, values) for own in parts[1].parts)
            return math.exp(-((x - mean) ** 2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)
        if self._explicit and text == r"\lim" and parts[1].text == " → " and f.INFINITY.text in parts[1].signs:
            return self._at(parts[0], parts[1].parts[0], parts[1].parts[1], values)
        if self._explicit and (kind == "expectation" or is_written_out(formula)):
            raise LookupError
        if kind in ("sum", "prod"):
            return (sum if kind == "sum" else math.prod)(self._terms(formula, values))
        if kind == "integral":
            return 0.8 * self.value(parts[0], {**values, parts[3]: self._arbitrary(f"#{parts[3].key}", [])})
        if kind == "expectation" and text == "E":
            draws = [{_DRAW: x} if not parts[1] and not parts[0].parts[1:] else {} for x in (1.0, 2.0)]
            points = {name: self._arbitrary(f"#{name.key}", []) for name in formula.bound}
            return sum(self.value(parts[0].parts[0], {**values, **points, **own}) for own in draws) / 2
        if kind == "expectation" and (moment := central_moment(formula)):
            return self.value(moment, values)
        if kind == "derivative" or (text in _ORDERS and kind == "prefix" and parts[1]):
            return self._slope(parts[0], parts[1:] * _ORDERS.get(text, 1), values)
        if kind == "call" and parts[0].text.endswith("'") and len(parts[1].parts) == 1:
            body = f.call(f.symbol(parts[0].text.rstrip("'"), *parts[0].parts), _PLACE)
            at = {**values, _PLACE: self.value(parts[1].parts[0], values)}
            return self._slope(body, [_PLACE] * parts[0].text.count("'"), at)
        return self._quantity(formula, values)
