"""A bound on a function of two variables by a product of one function of each."""

from __future__ import annotations

from collections.abc import Callable

from ..functions import exp, log
from ..integrals import is_entire
from ..terms import ONE, Term, add, call, mul, postorder, power
from .tails import Unknown

Pair = tuple[Term, Term]
_BOUNDED = ("sin", "cos", "tanh", "atan", "erf", "sigmoid", "step")  # by 2
_LINEAR = (*_BOUNDED, "abs", "softplus", "asinh")  # by 2 + |u|
_NONNEGATIVE = ("exp", "abs", "cosh", "sigmoid", "softplus", "step")


def majorant(root: Term, x: Term, y: Term, sign: Callable[[Term], int | None]) -> Pair:
    """A term without y and one without x, whose product is at least |root|. Wherever both exist, so does the root.

    `sign` gives the sign of either variable inside its interval, and of a term that has neither.
    """

    def is_nonnegative(item: Term) -> bool:
        if item in (x, y) or item.free.isdisjoint((x.name, y.name)):
            return sign(item) in (0, 1)
        if item.op in ("add", "mul", "pow"):
            return (item.op == "pow" and item.exponent % 2 != 1) or all(map(is_nonnegative, item.args))
        return item.op in _NONNEGATIVE

    def floor(item: Term) -> Term:
        """A positive constant that the term is never below."""
        item = item.args[0] if item.op == "abs" else item
        for part in item.args if item.op == "add" and is_nonnegative(item) else ():
            if part.free.isdisjoint((x.name, y.name)) and sign(part) == 1:
                return part
        raise Unknown

    def product(*pairs: Pair) -> Pair:
        return mul(*(a for a, _ in pairs)), mul(*(b for _, b in pairs))

    def total(*pairs: Pair) -> Pair:
        return add(*dict.fromkeys(a for a, _ in pairs)), add(*(b for _, b in pairs))

    def alone(item: Term, value: Term) -> Pair:
        return (ONE, value) if y.name in item.free else (value, ONE)

    def beside(constant: Term, item: Term) -> Pair:
        """The constant, if it bounds a function of the term. The term must still exist."""
        is_total = all(is_entire(t) or t.op in ("number", "pi", "abs", "step") for t in postorder([item]))
        return (constant, ONE) if is_total else total((constant, ONE), of(item))

    def exponential(item: Term) -> Pair:
        if item.op == "add":
            return product(*map(exponential, item.args))
        if not item.free >= {x.name, y.name}:
            return alone(item, exp(item))
        if item.op == "mul" and _is_negative_product(item, is_nonnegative):
            return beside(ONE, item)
        raise Unknown

    def of(item: Term) -> Pair:
        if not item.free >= {x.name, y.name}:
            return alone(item, item if is_nonnegative(item) else call("abs", item))
        u = item.args[0]
        if item.op in ("add", "mul"):
            return (total if item.op == "add" else product)(*map(of, item.args))
        if item.op == "pow" and item.exponent < 0:
            return beside(power(floor(u), item.exponent), u)
        if item.op == "pow" and (item.exponent.denominator == 1 or is_nonnegative(u)):
            first, second = of(u)
            return power(first, item.exponent), power(second, item.exponent)
        if item.op == "log":
            return total((call("abs", log(floor(u))), ONE), product((1 / floor(u), ONE), of(u)))
        if item.op in _LINEAR:
            return beside(2 * ONE, u) if item.op in _BOUNDED else total((2 * ONE, ONE), of(u))
        if item.op == "exp":
            return exponential(u)
        raise Unknown

    return of(root)


def _is_negative_product(item: Term, is_nonnegative: Callable[[Term], bool]) -> bool:
    """Whether one factor is not positive, and no other is negative."""
    others = [own for own in item.args if not is_nonnegative(own)]
    return len(others) == 1 and is_nonnegative(-others[0])
