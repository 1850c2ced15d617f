"""The polynomials whose combinations may be squared: few enough to solve for, and with no direction that must be zero.

The target is sought as Σ g·σ, over products g of the signs, with each σ a sum of squares. Along a curve in the domain no
summand can vanish more slowly than the target, since none is negative. Curves to infinity give the Newton polytope, and
lines through a zero give conditions that a tight inequality needs before it can be rounded.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpz_mat
from numpy.typing import NDArray

from ...core.terms import TooLarge
from ...kernel.rings.ring import Poly
from .domain import Domain, Permutation, exponents, permuted

_MOST_PRODUCTS, _MOST_MONOMIALS, _LONGEST_BASIS, _DIRECTIONS, _SHORT_BASIS = 130, 6000, 130, 2500, 8
_LINE = fmpq_mpoly_ctx.get(("t",), "lex")


class Block(NamedTuple):
    """The product of the signs at the positions `facts`, times squares of combinations of the basis."""

    facts: tuple[int, ...]
    basis: list[Poly]


def blocks(domain: Domain, target: Poly, degree: int) -> list[Block]:
    """The Gram blocks for summands up to this degree. Of products that the symmetries exchange, only one has blocks."""
    directions, found = _directions(domain), list[Block]()
    least = _orders(target, directions)
    lines = [(line, _order(target.compose(*line, ctx=_LINE))) for line in _lines(domain)]
    for facts in _products(domain):
        weight = domain.weight(facts)
        powers = _monomials(domain, degree - weight.total_degree())
        powers = powers[(2 * powers @ directions + _orders(weight, directions) >= least).all(axis=1)]
        if len(powers) > _LONGEST_BASIS:
            raise TooLarge
        basis = [domain.context.from_dict({(*map(int, own),): 1}) for own in powers]
        keeping = [order for order, moved in domain.symmetries.items() if {moved[k] for k in facts} == {*facts}]
        conditions = [*_conditions(weight, lines)]
        for part in _split(domain, basis, keeping):
            if part := vanishing(part, [_leading_terms(own, conditions) for own in part]):
                found.append(Block(facts, part))
    return found


def vanishing(basis: Sequence[Poly], images: Sequence[Mapping[Hashable, fmpq | int]]) -> list[Poly]:
    """A basis, with small coefficients, of the combinations that a linear map takes to zero."""
    if not (keys := dict.fromkeys(key for image in images for key in image)):
        return [*basis]
    null, count = fmpq_mat([[image.get(key, 0) for image in images] for key in keys]).numer_denom()[0].nullspace()
    rows = [[*map(int, row)] for row in null.transpose().tolist()[:count]]
    rows = [[own // common for own in row] for row in rows if (common := math.gcd(*row))]
    rows = fmpz_mat(rows).lll().tolist() if rows else []
    return [sum(poly * own for poly, own in zip(basis, row, strict=True) if own) for row in rows]


def _products(domain: Domain) -> Iterator[tuple[int, ...]]:
    count, total = len(domain.signs), 0
    for length in range(count + 1):
        if (total := total + math.comb(count, length)) > _MOST_PRODUCTS:
            return
        for facts in itertools.combinations(range(count), length):
            if all(sorted(moved[k] for k in facts) >= [*facts] for moved in domain.symmetries.values()):
                yield facts


def _monomials(domain: Domain, room: int) -> NDArray[np.int64]:
    """The exponents of the reduced monomials whose squares have this degree, or at most this."""
    size, half = domain.size, room // 2
    degrees = range(half + 1) if not domain.homogeneous else [half] if room >= 0 and room % 2 == 0 else []
    if sum(math.comb(size + own - 1, own) for own in degrees) > _MOST_MONOMIALS:
        raise TooLarge
    chosen = (own for degree in degrees for own in itertools.combinations_with_replacement(range(size), degree))
    powers = np.array([[own.count(k) for k in range(size)] for own in chosen], dtype=np.int64).reshape(-1, size)
    for own in domain.ideal.basis:
        powers = powers[(powers < exponents(own)[0]).any(axis=1)]
    return powers


def _directions(domain: Domain) -> NDArray[np.int64]:
    """As columns, some w for which curves x = c·tʷ seem to stay in the domain as t falls to zero."""
    reach = min(5, max(1, int((_DIRECTIONS ** (1 / domain.size) - 1) / 2)))
    if (2 * reach + 1) ** domain.size <= _DIRECTIONS:
        found = np.array([*itertools.product(range(-reach, reach + 1), repeat=domain.size)]).T
    else:
        found = np.random.default_rng(0).integers(-1, 2, (domain.size, _DIRECTIONS))
    for own in domain.ideal.basis:
        found = found[:, np.ptp(exponents(own) @ found, axis=0) == 0]
    for own in domain.signs:
        odd = (exponents(own)[:, ~np.array(domain.positive)] % 2).any(axis=1)
        leading = exponents(own) @ found == _orders(own, found)
        found = found[:, leading[np.logical_or(odd, [c > 0 for c in own.coeffs()])].any(axis=0)]
    return found


def _orders(poly: Poly, directions: NDArray[np.int64]) -> NDArray[np.int64]:
    return (exponents(poly) @ directions).min(axis=0)


def _lines(domain: Domain) -> Iterator[list[Poly]]:
    """Each zero as a constant line, and some lines that enter the domain from it."""
    rng, t = random.Random(0), _LINE.gen(0)
    for point in domain.zeros:
        yield [_LINE.constant(own) for own in point]
        for _ in range(0 if domain.ideal.basis else domain.size + 2):
            line = [
                own + t * rng.randint(1 if positive else -9, 9)
                for own, positive in zip(point, domain.positive, strict=True)
            ]
            along = [own.compose(*line, ctx=_LINE) for own in domain.signs]
            if all(own and own.coeffs()[-1] > 0 for own in along):
                yield line


def _order(along: Poly) -> float:
    return int(along.monoms()[-1][0]) if along else math.inf


def _conditions(weight: Poly, lines: Sequence[tuple[list[Poly], float]]) -> Iterator[tuple[list[Poly], float]]:
    """The lines along which a square's base must vanish, each with the order to which it must."""
    for line, order in lines:
        own = _order(weight.compose(*line, ctx=_LINE))
        if own < order and (own or order > 2):  # the constant line covers the rest
            yield line, (order - own) / 2


def _leading_terms(poly: Poly, conditions: Sequence[tuple[list[Poly], float]]) -> dict[Hashable, fmpq]:
    return {
        (k, int(power)): coefficient
        for k, (line, order) in enumerate(conditions)
        for (power,), coefficient in poly.compose(*line, ctx=_LINE).terms()
        if int(power) < order
    }


def _split(domain: Domain, basis: list[Poly], group: Sequence[Permutation]) -> list[list[Poly]]:
    """Split the basis into common eigenspaces of some h + h⁻¹ from the group, between which an invariant Gram matrix is zero."""
    parts = [basis]
    for order in sorted(group, key=lambda own: -_period(own))[:-1] if len(basis) >= _SHORT_BASIS else ():
        inverse, finer = (*map(order.index, range(len(order))),), list[list[Poly]]()
        for part in parts if order <= inverse else ():
            moved = [domain.ideal.remainder(permuted(own, order) + permuted(own, inverse)) for own in part]
            values = {round(2 * math.cos(2 * math.pi * k / _period(order))) for k in range(_period(order))}
            spaces = [
                vanishing(part, [(image - own * value).to_dict() for own, image in zip(part, moved, strict=True)])
                for value in sorted(values)
            ]
            if sum(map(len, spaces)) < len(part):
                break
            finer += filter(None, spaces)
        else:
            parts = finer or parts
    return parts


def _period(order: Permutation) -> int:
    power, count = order, 1
    while power != (*range(len(order)),):
        power, count = tuple(order[k] for k in power), count + 1
    return count
