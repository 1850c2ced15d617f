"""An integrand as a sum of simple products, on an interval where the signs of its parts are known."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from ...algebra.factors import factors, lowest_terms
from ...core.derivatives import line
from ...core.expansion import expand
from ...core.functions import ELEMENTARY, exp, log
from ...core.integrals import separated
from ...core.terms import (
    HALF,
    ONE,
    PI,
    ZERO,
    Rational,
    Substitution,
    Term,
    add,
    call,
    fresh,
    is_root,
    mul,
    postorder,
    power,
    rebuild,
    replaced,
)
from ..simplify import simplified

T = TypeVar("T")
Sign = Callable[[Term], int]


@dataclass(frozen=True)
class Piece:
    """A product of `powers` of parts that hold the variable, times exp(Σ coefficient·part), times cos(`phase`)."""

    powers: tuple[tuple[Term, Rational], ...]
    exponent: tuple[tuple[Term, Term], ...]
    phase: Term | None

    @property
    def term(self) -> Term:
        decay = exp(add(*(part * weight for part, weight in self.exponent)))
        return mul(*(power(*pair) for pair in self.powers), decay, call("cos", self.phase) if self.phase else ONE)


def coefficients(item: Term, x: Term) -> dict[Term, Term]:
    """As `separated`, with the coefficients simplified, and without those that are zero."""
    return _without_zeros(separated(item, x))


def _without_zeros(weights: Mapping[T, Term]) -> dict[T, Term]:
    short = {
        key: weight if weight.op in ("number", "symbol") else simplified(weight) for key, weight in weights.items()
    }
    return {key: weight for key, weight in short.items() if weight is not ZERO}


def summands(item: Term, x: Term) -> dict[Term, Term]:
    """The terms of a sum as it is written, each with its constant factor."""
    moving = [arg for arg in item.args if x.name in arg.free]
    if x.name not in item.free:
        return {ONE: item}
    if item.op == "mul" and len(moving) == 1:
        constant = mul(*(arg for arg in item.args if arg is not moving[0]))
        return {own: weight * constant for own, weight in summands(moving[0], x).items()}
    found: dict[Term, Term] = {}
    for own, weight in (pair for arg in item.args for pair in summands(arg, x).items()) if item.op == "add" else ():
        found[own] = found.get(own, ZERO) + weight
    return found or {item: ONE}


def pieces(item: Term, x: Term) -> dict[Piece, Term]:
    """The coefficient of each piece. Products of sines and cosines of straight lines become sums."""
    found: dict[Piece, Term] = {}
    for monomial, weight in expand(item, [x.name]).items():
        exponent = coefficients(add(*(base.args[0] * n for base, n in monomial if base.op == "exp")), x)
        waves = [(base, n) for base, n in monomial if _is_wave(base, x) and n > 0 and n.denominator == 1]
        powers = tuple(pair for pair in monomial if pair[0].op != "exp" and pair not in waves)
        for (rate, shift), share in _as_sum((base for base, n in waves for _ in range(int(n))), x).items():
            piece = Piece(powers, (*exponent.items(),), None if rate is ZERO else rate * x + shift)
            constant = call("cos", shift) if rate is ZERO and shift is not ZERO else ONE
            found[piece] = found.get(piece, ZERO) + weight * share * constant
    return _without_zeros(found)


def _is_wave(item: Term, x: Term) -> bool:
    return item.op in ("sin", "cos") and bool(line(item.args[0], x.name))


def _as_sum(waves: Iterable[Term], x: Term) -> dict[tuple[Term, Term], Term]:
    """Their product, as the weights of cos(rate·x + shift)."""
    found = {(ZERO, ZERO): ONE}
    for wave in waves:
        rate, shift = line(wave.args[0], x.name) or (ZERO, ZERO)
        if wave.op == "sin":
            shift -= PI / 2
        earlier, found = found, {}
        for (own_rate, own_shift), weight in earlier.items():
            for side in (1, -1):
                turned = side if own_rate is ZERO else 1
                key = simplified((own_rate + side * rate) * turned), simplified((own_shift + side * shift) * turned)
                found[key] = found.get(key, ZERO) + weight * HALF
    return found


def resolved(root: Term, x: Term, sign: Sign) -> Term:
    """The integrand without kinks and steps, in lowest terms, and with logarithms and powers taken factor by factor."""
    found = _by_signs(root, x, sign)
    moving = postorder([found], lambda t: x.name not in t.free)
    exponents = [t.args[0] for t in moving if t.op == "exp"]
    if any(t.op == "log" for t in postorder(exponents, lambda t: x.name not in t.free)):
        found = _by_signs(add(*(weight * part for part, weight in separated(found, x).items())), x, sign)
    if any(t.op == "pow" and t.exponent < 0 and t.args[0] is not x for t in moving):
        roots = {own: fresh("root") for own in postorder([found]) if is_root(own)}  # or x would count as a square
        short = Substitution({name.name: own for own, name in roots.items()})(lowest_terms(replaced(found, roots)))
        found = _by_signs(short, x, sign)
    return found


def _by_signs(root: Term, x: Term, sign: Sign) -> Term:
    done: dict[Term, Term] = {}

    @functools.cache
    def positive_factors(item: Term) -> list[tuple[Term, int]]:
        found = factors(item)
        signed = [(own * sign(own), n) for own, n in found.items() if x.name in own.free]
        constant = mul(*(own**n if x.name not in own.free else ONE * sign(own) ** (n % 2) for own, n in found.items()))
        return signed if constant is ONE else [(constant, 1), *signed]

    for item in postorder([root], lambda t: x.name not in t.free):
        args = [done.get(arg, arg) for arg in item.args]
        own = rebuild(item, args)
        if own.op in ("abs", "sign", "step"):
            side = sign(args[0])
            own = {"abs": args[0] * side, "sign": ONE * side, "step": ONE if side > 0 else ZERO}[own.op]
        elif own.op in ("sin", "cos") and any(t.op == "asin" for t in postorder(args)):
            own = simplified(own)
        elif own.op in ("sinh", "cosh") and (rewritten := ELEMENTARY[own.op].rewritten):
            own = rewritten(args[0])
        elif own.op == "log":
            parts = (
                (base.args[0], n * base.exponent) if is_root(base) else (base, n)
                for base, n in positive_factors(args[0])
            )
            own = add(*(log(base) * n for base, n in parts))
        elif own.op == "pow" and (own.exponent < 0 or own.exponent.denominator > 1):
            groups: dict[tuple[int, bool, bool], Term] = {}  # 1 − x² stays whole
            for base, n in positive_factors(args[0]):
                key = n, base is x, x.name in base.free
                groups[key] = groups.get(key, ONE) * base
            own = mul(*(power(base, n * own.exponent) for (n, _, _), base in groups.items()))
        done[item] = own
    return done.get(root, root)
