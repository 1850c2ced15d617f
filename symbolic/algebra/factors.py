"""A term's factors, as a rational function of its other parts."""

from __future__ import annotations

from ..core.expansion import product, text
from ..core.terms import ZERO, Substitution, Term, is_rational_operation, mul, postorder, replaced, symbol, term
from ..kernel.rings.ring import TooLarge
from ..kernel.rings.tower import Tower

_WORK = 2_000_000


def factors(item: Term) -> dict[Term, int]:
    """A number and the irreducible factors of the term, with their exponents. A root's even powers are its radicand's."""
    found = _factors(item)
    if squared := {own: n for own, n in found.items() if _is_square_root(own) and own.args[0].args and abs(n) > 1}:
        halves = (own.args[0] ** int(n / 2) * own ** (n - 2 * int(n / 2)) for own, n in squared.items())
        return _factors(mul(*halves, *(own**n for own, n in found.items() if own not in squared)))
    return found


def _is_square_root(item: Term) -> bool:
    return item.op == "pow" and item.exponent * 2 == 1


def _factors(item: Term) -> dict[Term, int]:
    """The factors as a rational function of its other parts. A symbol whose square root is among them is the square of that."""
    parts = [arg for own in postorder([item], lambda t: not is_rational_operation(t)) for arg in own.args] or [item]
    opaque = {own: symbol(text(own)) for own in parts if own.op != "number" and not is_rational_operation(own)}
    squares = {
        own.args[0]: name**2 for own, name in opaque.items() if _is_square_root(own) and own.args[0].op == "symbol"
    }
    tower, back = Tower(work=_WORK), Substitution({name.name: own for own, name in opaque.items()})
    if not (ratio := tower.normal([*sorted(opaque.values(), key=text), replaced(item, opaque | squares)])[-1]).top:
        return {ZERO: 1}
    constant, powers = tower.split(ratio)
    found = {back(tower.polynomial(tower.ring.factors[k])): n for k, n in powers.items()}
    return {term(constant): 1} | {own: found[own] for own in sorted(found, key=text)}


def lowest_terms(item: Term) -> Term:
    """The term factored, unless that is too much work. It exists wherever the term does."""
    try:
        return product((*factors(item).items(),))
    except TooLarge:
        return item
