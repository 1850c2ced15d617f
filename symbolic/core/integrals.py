"""Integrals and infinite sums as terms.

Such a term binds no symbol that another term could hold. Its arguments are the two ends and then the parameters: the
largest parts of the integrand that do not hold its variable. So it is substituted into like any other function.

An improper integral or a sum that diverges has some value too, chosen so that the operation is linear. A linear map
extends from the integrable functions to all, and no enclosure is finite unless it shows convergence.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from .expansion import canonical, expand, product, text
from .functions import ELEMENTARY, exp
from .terms import ONE, ZERO, Substitution, Term, add, mul, node, postorder, rebuild, symbol

INTEGRALS = ("integral", "converges")
"""The operations with an `Integrand`. The second is 1 where the integral exists, and −1 where it does not."""
X = symbol("#x")


def parameter(position: int) -> Term:
    return symbol(f"#p.{position}")


class Sense(StrEnum):
    PROPER = "proper"  # the integrand is continuous on the closed interval, which may run either way
    IMPROPER = "improper"  # start < end, and the integral is the limit from inside, at each end on its own
    ABSOLUTE = "absolute"  # the same, and that of the absolute value is finite
    DOMINATED = (
        "dominated"  # the same, with one integrable bound for all parameters nearby. A derivative has this sense
    )
    SUM = "sum"  # the limit of the sums over the whole numbers from the start
    ABSOLUTE_SUM = "absolute sum"


@dataclass(frozen=True, repr=False)
class Integrand:
    """`body` is a term in X and the parameters. An `infinite` end is −∞ or ∞, and its argument is 0."""

    body: Term
    sense: Sense
    infinite: tuple[bool, bool]

    def __repr__(self) -> str:
        return f"<{self.sense} {self.infinite} {text(self.body)}>"

    def at(self, x: Term, parameters: Sequence[Term], body: Term | None = None) -> Term:
        """The body, or another term in its symbols, with these values."""
        values = {parameter(k).name: value for k, value in enumerate(parameters)}
        return Substitution({X.name: x, **values})(body or self.body)

    @property
    def is_sum(self) -> bool:
        return self.sense in (Sense.SUM, Sense.ABSOLUTE_SUM)

    @functools.cached_property
    def is_entire(self) -> bool:
        """Whether the integral exists and is smooth for all values of its arguments."""
        return self.sense is Sense.PROPER and all(map(is_entire, postorder([self.body])))


def is_entire(item: Term) -> bool:
    """Whether the term's own operation exists and is smooth everywhere."""
    if item.op in ELEMENTARY:
        return not (ELEMENTARY[item.op].domain or ELEMENTARY[item.op].kink)
    if item.op == "pow":
        return item.exponent.denominator == 1 and item.exponent > 0
    return item.op in ("symbol", "add", "mul", "function") or (item.op == "integral" and item.integrand.is_entire)


def separated(item: Term, x: Term) -> dict[Term, Term]:
    """The term multiplied out: products of parts that hold x, each with one exponential at most, and their coefficients."""
    found: dict[Term, Term] = {}
    for monomial, weight in expand(item, [x.name]).items():
        exponent = canonical(add(*(base.args[0] * n for base, n in monomial if base.op == "exp")))
        own = mul(product(tuple(pair for pair in monomial if pair[0].op != "exp")), exp(exponent))
        found[own] = found.get(own, ZERO) + weight
    return found


def integral(item: Term, x: Term, start: Term | None, end: Term | None, sense: Sense, op: str = "integral") -> Term:
    """The integral as one term. None is an infinite end. Integrands that differ in the order of their parts look alike."""

    def written(own: Term) -> tuple[Term, tuple[Term, ...]]:
        """With parameters that count from 0, and their values."""
        if x.name not in own.free:
            return parameter(0), (own,)
        if own is x:
            return X, ()
        if own.op not in ("add", "mul"):
            parts = [*map(known, own.args)]
        else:
            args = [c * m for m, c in separated(own, x).items()] if own.op == "add" else _factors(own)
            fixed = [arg for arg in args if x.name not in arg.free]
            moving = sorted(
                (arg for arg in args if x.name in arg.free), key=lambda arg: (text(known(arg)[0]), text(arg))
            )
            parts = [*map(known, [rebuild(own, fixed)] * bool(fixed) + moving)]
        starts = itertools.accumulate((len(values) for _, values in parts), initial=0)
        args = [
            Substitution({parameter(k).name: parameter(first + k) for k in range(len(values))})(body)
            for (body, values), first in zip(parts, starts, strict=False)
        ]
        return rebuild(own, args), tuple(value for _, values in parts for value in values)

    known = functools.cache(written)
    body, values = known(item)
    return node(op, (start or ZERO, end or ZERO, *values), Integrand(body, sense, (start is None, end is None)))


def convergence(item: Term) -> Term:
    """The term that says whether an integral or a sum converges."""
    return node("converges", item.args, item.integrand)


def _factors(item: Term) -> list[Term]:
    return [own for arg in item.args for own in _factors(arg)] if item.op == "mul" else [item]


def proper_integral(item: Term, x: Term, start: Term, end: Term) -> Term:
    """Piece by piece, and from 0 where a piece exists everywhere, so that the laws of integrals are those of sums."""

    def of(piece: Term) -> Term:
        if piece is ONE:
            return end - start
        if not (whole := integral(piece, x, start, end, Sense.PROPER)).integrand.is_entire:
            return whole
        after, before = (ZERO if own is ZERO else rebuild(whole, (ZERO, own, *whole.args[2:])) for own in (end, start))
        return after - before

    return add(*(weight * of(piece) for piece, weight in separated(item, x).items()))
