"""Derivatives for reproducers, also of kinks and of what has no formula.

What has no formula, such as a flow, becomes a SymPy function that mpmath can evaluate and SymPy can differentiate, so it
nests in any formula. Where the rule for a derivative does not apply, the derivative is taken from its definition.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NoReturn, TypeAlias

from mpmath import mp
from sympy import Add, Array, Expr, Function, Integer, Mul, Rational, Symbol, log, sympify

from .numerics import RUN, Known, Number, Value, accuracy, entries, evaluate, more_digits, real

Rule: TypeAlias = Callable[[Known], list[Number]]
Partial: TypeAlias = Callable[[tuple[Symbol, ...]], Rule]

SERIAL = count()


def each(function: Callable[[Expr], Expr], value: Value) -> Value:
    return value.applyfunc(function) if isinstance(value, Array) else function(sympify(value))


def at(value: Value, values: dict[Expr, Expr]) -> Value:
    """With the symbols replaced, all at once."""
    return each(lambda e: e.xreplace({symbol: sympify(new) for symbol, new in values.items()}), value)


def symbols_in(*values: object) -> list[Symbol]:
    return sorted({symbol for e in entries(values) for symbol in e.free_symbols}, key=str)


class maximum(Function):
    def value(self, known: Known, a: Number, b: Number) -> Number:
        gap = a - b if isinstance(a, Rational) and isinstance(b, Rational) else real(a) - real(b)
        known.watch(self, "switch", real(gap))
        return a if gap > 0 else b

    def fdiff(self, i: int) -> Expr:
        return heaviside(self.args[i - 1] - self.args[2 - i], 0)


class heaviside(Function):
    """The unit step of u, differentiated n times. It has no value at 0, or within rounding of 0."""

    def value(self, known: Known, u: Number, n: Number) -> Number:
        known.watch(self, "switch", real(u))
        if not u or (not isinstance(u, Rational) and mp.mag(u) < 40 - mp.prec):
            raise ArithmeticError("a derivative is taken on a kink")
        return Integer(int(real(u) > 0 and not n))

    def fdiff(self, i: int) -> Expr:
        return heaviside(self.args[0], self.args[1] + 1)


def chain_rule(e: Expr, x: Symbol) -> Expr:
    inner = [derivative(part, x) for part in e.args]
    if e.is_Add:
        return Add(*inner)
    if e.is_Mul:
        return Add(*[Mul(*e.args[:k], d, *e.args[k + 1 :]) for k, d in enumerate(inner) if d != 0])
    if e.is_Pow:
        return e.exp * e.base ** (e.exp - 1) * inner[0] + (e * log(e.base) * inner[1] if inner[1] != 0 else 0)
    return Add(*[e.fdiff(k + 1) * d for k, d in enumerate(inner) if d != 0])


@cache
def derivative(e: Expr, x: Symbol) -> Expr:
    """Taken only once for a part that occurs in many places."""
    if e.is_Atom:
        return Integer(int(e == x))
    # At a kink or an edge the chain rule has no value, though the derivative may have one: sqrt(max(x, 0)) at x = -1.
    edged = not e.exp.is_Integer if e.is_Pow else type(e).__name__ in ("maximum", "asin", "acos", "acosh")
    return chain_rule(named(e) if edged else e, x)


def diff(value: Value, *variables: Symbol) -> Value:
    return diff(each(lambda e: derivative(e, variables[0]), value), *variables[1:]) if variables else value


def difference_quotients(
    function: Callable[..., tuple[list[Number], Known]], by: tuple[int, ...], point: Sequence[Number]
) -> list[Number]:
    """The mean of the forward and backward quotients, which must agree. `by` has the positions of the variables."""
    h = max(mp.sqrt(accuracy()), RUN.floor ** (1 / (len(by) + 2))) * RUN.random.uniform(1, 2)

    def quotients(by: tuple[int, ...], where: Sequence[Number], side: int) -> list[Number]:
        if not by:
            (values, there), here = function(*where), function(*point)[1]
            for key, u in here.gauges.items():
                v = there.gauges.get(key, u)
                if u * v < 0 if key[1] == "switch" else key[1] == "argument" and abs(u - v) > 1:
                    raise ArithmeticError("a derivative is taken too near a kink")
            return [*map(real, values)]
        step = side * h * max(1, abs(real(point[by[0]])))
        moved = [real(x) + step if k == by[0] else x for k, x in enumerate(where)]
        pairs = zip(quotients(by[1:], where, side), quotients(by[1:], moved, side), strict=True)
        return [(b - a) / step for a, b in pairs]

    with more_digits(len(by) * RUN.digits // 2 + 2):
        for order in range(1, len(by) + 1):
            sides = list(zip(quotients(by[:order], point, -1), quotients(by[:order], point, 1), strict=True))
            if any(abs(a - b) > mp.sqrt(h) * (1 + abs(a)) for a, b in sides):
                raise ArithmeticError("a derivative differs between its two sides")
        return [(a + b) / 2 for a, b in sides]


def numerical(partial: Partial, variables: Sequence[Symbol], size: int = 1) -> list[Expr]:
    """SymPy functions without a formula. partial(by)(known) lists their values, differentiated by the variables `by`.

    Where that raises ArithmeticError for a derivative, difference quotients take its place.
    """

    @cache
    def rule(by: tuple[int, ...]) -> Rule:
        return partial(tuple(variables[i] for i in by))

    @lru_cache(typed=True)
    def computed(settings: Hashable, by: tuple[int, ...], *point: Number) -> tuple[list[Number], Known]:
        known = Known(zip(variables, point, strict=True))
        try:
            return rule(by)(known), known
        except ArithmeticError:
            if not by:
                raise
        plain = lambda *where: computed((RUN.number, RUN.digits, mp.dps), (), *where)  # noqa: E731
        return difference_quotients(plain, by, point), plain(*point)[1]

    @cache
    def function(by: tuple[int, ...], k: int) -> type[Function]:
        def value(self: Function, known: Known, *point: Number) -> Number:
            values, inner = computed((RUN.number, RUN.digits, mp.dps), by, *point)
            place = tuple(pair for pair in zip(variables, self.args, strict=True) if pair[0] != pair[1])
            if known.merged.get((id(inner), place)) is not inner:  # once for all the entries
                known.merged[id(inner), place] = inner
                known.gauges.update({((place, k) if place else k, kind): u for (k, kind), u in inner.gauges.items()})
            known.depth = max(known.depth, inner.depth)
            return values[k]

        rule(by)  # a flow learns here which derivatives to solve for
        methods = {"value": value, "fdiff": lambda self, i: function(tuple(sorted([*by, i - 1])), k)(*self.args)}
        return type(f"F{next(SERIAL)}", (Function,), methods)

    return [function((), k)(*variables) for k in range(size)]


@cache
def named(e: Expr) -> Expr:
    """The expression as a function of its symbols."""

    def partial(by: tuple[Symbol, ...]) -> Rule:
        formula = diff(chain_rule(e, by[0]), *by[1:]) if by else e
        return lambda known: [evaluate(formula, known)]

    return e if e.is_Atom else numerical(partial, symbols_in(e))[0]


def shared(value: Value) -> Value:
    """The same value, with each long entry behind a name, so that SymPy does not copy it into every formula."""
    return each(named, value)


def without_rule(values: Callable[[Known], list[Number]]) -> Partial:
    """For `numerical`: these values, whose derivatives are difference quotients."""

    def refuse(known: Known) -> NoReturn:
        raise ArithmeticError

    return lambda by: refuse if by else values
