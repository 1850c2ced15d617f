"""Equations as terms that must be zero: their polynomial factors, and how they depend on their symbols."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from ....symbolic.core.terms import Term, postorder
from ....symbolic.kernel.rings.ring import TooLarge, Undefined, slots
from ....symbolic.kernel.rings.tower import Tower

_WORK, _LARGEST_FACTORED, _LARGEST_RAISED = 20_000, 60, 1000


def is_polynomial(item: Term) -> bool:
    return degrees([item], item.free)[0] < math.inf


def factors(item: Term) -> list[Term]:
    """Terms of which one is zero wherever this one is: the factors of its numerator, with the roots raised away."""
    with contextlib.suppress(TooLarge, Undefined):
        if len(postorder([item])) <= _LARGEST_FACTORED or not is_polynomial(item):
            tower = Tower(work=_WORK)
            poly, ring = tower.normal([item])[0].top, tower.ring
            for slot, relation in ring.relations.items():
                if poly.degrees()[slot] > 0 and tower.generators[slot].kind in ("root", "sign"):
                    if len(poly) * relation.degree > _LARGEST_RAISED:  # FLINT could not be interrupted
                        raise TooLarge
                    poly = poly.resultant(relation.poly, slot)
            found = [tower.polynomial(ring.factors[k]) for k in ring.factorise(poly)[1]] if poly else []
            return [factor for factor in found if factor.free] or [item]
    return [item]


def coefficients(item: Term, names: Collection[str]) -> list[Term]:
    """Terms without these symbols whose vanishing makes this one zero for all their values."""
    tower = Tower()
    poly = tower.normal([item])[0].top
    parts = [poly]
    for slot in slots(poly):
        if not tower.generators[slot].term.free.isdisjoint(names):
            parts = [own for part in parts for own in tower.ring.coefficients(part, slot) if own]
    return [*map(tower.polynomial, parts)]


def degrees(terms: Sequence[Term], names: frozenset[str]) -> list[float]:
    """The degree of each term in these symbols, as it is written. It is infinite if it is no polynomial in them."""
    found: dict[Term, float] = {}
    for item in postorder(terms, lambda t: names.isdisjoint(t.free)):
        own = [found.get(arg, 0) for arg in item.args]
        if item.op in ("symbol", "add", "mul"):
            found[item] = sum(own) if item.op == "mul" else max(own, default=1)
        else:
            whole = item.op == "pow" and item.exponent.denominator == 1 and item.exponent > 0
            found[item] = own[0] * int(item.exponent) if whole else math.inf
    return [found.get(item, 0) for item in terms]


def conflicts(terms: Sequence[Term]) -> dict[str, set[str]]:
    """The pairs of symbols in which the terms are not jointly linear. Each is listed under one of the two at least."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in postorder(terms, lambda t: not t.free):
        if item.op == "mul":
            parts = sorted((arg.free for arg in item.args), key=len)
            for k, part in enumerate(parts[:-1]):
                for name in part:
                    found[name].update(*parts[k + 1 :])
        elif item.op not in ("add", "symbol"):
            for name in item.free:
                found[name].add(name)
    return found
