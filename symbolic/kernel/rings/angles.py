"""Exponentials and angles in a ring: those whose arguments are rational combinations of each other share generators.

Axioms: exp(a + b) = exp a · exp b and exp(r log u) = uʳ. The addition theorems of sin, cos, sinh and cosh, with
sin² + cos² = 1 and cosh² − sinh² = 1. The sine and cosine of asin u, of atan u, and of the angles in `_PARTS_OF_PI`.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from fractions import Fraction

from flint import fmpq, fmpq_mat

from ...core.functions import exp, sqrt
from ...core.terms import HALF, ONE, PI, ZERO, Rational, Term, call, power, term
from .generators import Generator, Generators, Replan, fraction
from .ring import Poly, Ratio, Ring, key, slots

PAIRS = {"sin": ("sin", "cos"), "cos": ("sin", "cos"), "sinh": ("sinh", "cosh"), "cosh": ("sinh", "cosh")}
_ROOT_2, _ROOT_5 = sqrt(term(2)), sqrt(term(5))
_PARTS_OF_PI = {  # the sine and cosine of π/n
    1: (ZERO, -ONE),
    2: (ONE, ZERO),
    3: (sqrt(term(3)) / 2, HALF),
    4: (_ROOT_2 / 2, _ROOT_2 / 2),
    5: (sqrt(10 - 2 * _ROOT_5) / 4, (1 + _ROOT_5) / 4),
    8: ((_ROOT_2 - 1) * sqrt(2 + _ROOT_2) / 2, sqrt(2 + _ROOT_2) / 2),
}
_SHARES_OF_PI = [[Fraction(k, n) for k in range(count)] for n, count in ((5, 5), (3, 3), (8, 16))]


class Angles(Generators):
    def _multiples(
        self, family: str, argument: Ratio, special: tuple[str, ...]
    ) -> list[tuple[Generator | int, Rational]]:
        """The argument as rational multiples of `special` generators and whole multiples of the family's bases.

        A base is named by its index. Bases are kept linearly independent over the rationals, up to a limit of degree.
        """
        ring, bases = self.ring, self._bases[family]
        present = [s for s in slots(argument.top) if self.generators[s].kind in special]
        atoms = [Ratio(ring.gens[s], {}) for s in present]
        weights = combination(ring, argument, atoms + bases)
        if weights is not None:
            limit = (1000 if family == "exp" else 128) if self.fine else (48 if family == "exp" else 8)
            whole = weights[len(atoms) :]
            if all(
                max(abs(w.numerator), w.denominator * self._plan.get((family, k), 1)) <= limit
                for k, w in enumerate(whole)
                if w
            ):
                for k, weight in enumerate(whole):
                    if weight.denominator > 1:
                        self._refine((family, k), weight.denominator)
                owners: list[Generator | int] = [*(self.generators[s] for s in present), *range(len(bases))]
                return [(owner, w) for owner, w in zip(owners, weights, strict=True) if w]
            self.dependent = True
        found: list[tuple[Generator | int, Rational]] = []
        for slot, atom in zip(present, atoms, strict=True):
            if not argument.bottom and (weight := fraction(argument.top[atom.top.monomial(0)])):
                found.append((self.generators[slot], weight))
                argument = ring.sub(argument, ring.scale(atom, weight))
        count = Fraction(
            self._plan.get((family, len(bases)), 1) * (1 if argument.top.leading_coefficient() > 0 else -1)
        )
        bases.append(ring.scale(argument, 1 / count))
        return [*found, (len(bases) - 1, count)]

    def _exp(self, argument: Ratio) -> Ratio:
        parts, self.has_exponentials = [self.ring.one], True
        self.dependent |= bool(self._bases["sinh"])
        for owner, weight in self._multiples("exp", argument, ("log",)):
            if isinstance(owner, Generator):
                parts.append(self._of(power(owner.term.args[0], weight)))
            else:
                base = self._bases["exp"][owner]
                generator = self._atom(("exp", owner), Generator("exp", exp(self.expanded(base)), base))
                parts.append(self.ring.power(generator, int(weight)))
        return self.ring.mul(*parts)

    def _pair(self, family: str, argument: Ratio) -> tuple[Ratio, Ratio]:
        """(sin, cos) or (sinh, cosh) of the argument, by the addition theorem."""
        ring, turn = self.ring, -1 if family == "sin" else 1
        sine, cosine = ring.zero, ring.one
        multiples = self._multiples(family, argument, ("pi", "asin", "atan") if family == "sin" else ())
        for s, c, count in (step for multiple in multiples for step in self._steps(family, *multiple)):
            s = ring.scale(s, -1) if count < 0 else s
            if sine is ring.zero and cosine is ring.one:
                sine, cosine, count = s, c, abs(count) - 1
            for _ in range(abs(count)):
                sine, cosine = (
                    ring.add(ring.mul(sine, c), ring.mul(cosine, s)),
                    ring.add(ring.mul(cosine, c), ring.scale(ring.mul(sine, s), turn)),
                )
        return sine, cosine

    def _steps(self, family: str, owner: Generator | int, weight: Rational) -> list[tuple[Ratio, Ratio, int]]:
        """A multiple of a base or a generator as a sum of steps: the sine and cosine of each, and how often it is taken."""
        if not isinstance(owner, Generator):
            return [(*self._own_pair(family, owner, self._bases[family][owner]), int(weight))]
        if (known := _algebraic_steps(owner, weight)) is not None:
            return [(self._of(s), self._of(c), count) for s, c, count in known]
        if owner.term is PI and self.fine and (parts := self._plan.get("pi", 1)) * weight.denominator <= 400:
            if parts % weight.denominator:
                self._refine("pi", (weight * parts).denominator)
            step = self.ring.scale(self._of(PI), Fraction(1, parts))
            return [(*self._own_pair(family, "pi", step), int(weight % 2 * parts))]
        angle, self.dependent = self.ring.scale(self._of(owner.term), max(weight, -weight)), True
        return [(*self._own_pair(family, key(angle), angle), 1 if weight > 0 else -1)]

    def _own_pair(self, family: str, name: Hashable, angle: Ratio) -> tuple[Ratio, Ratio]:
        if (family, name) not in self._pairs:
            flip = ("flip", family, name)
            flipped = flip in self._plan
            kinds, inner = PAIRS[family], self.expanded(angle)
            kept, gone = (self._new(Generator(k, call(k, inner), angle)) for k in (kinds[::-1] if flipped else kinds))
            square = self.ring.gens[kept] ** 2
            self.ring.relate(gone, 2, 1 - square if family == "sin" else square - 1 if flipped else square + 1)
            self.partners[gone], self._flips[gone] = kept, flip
            first, second = (Ratio(self.ring.gens[slot], {}) for slot in (kept, gone))
            self._pairs[family, name] = (second, first) if flipped else (first, second)
        return self._pairs[family, name]

    def other_way(self, poly: Poly, gone: int) -> Poly:
        """The polynomial with the square of a pair's kept member replaced, in place of the other member's."""
        square = self.ring.gens[self.partners[gone]] ** 2
        relation = self.ring.relations[gone].poly
        replacement = square - relation / relation[square.monomial(0)]
        while True:
            quotient, rest = divmod(poly, square)
            if not quotient:
                return poly
            poly = quotient * replacement + rest

    def _orient(self, denominator: Poly) -> None:
        """Trial division cancels a denominator only if it is free of the member that is squared away."""
        used = slots(denominator) if self.partners else []
        for gone, kept in self.partners.items():
            if self._flips[gone] not in self._plan and (gone in used or kept in used):
                other = self.other_way(denominator, gone)
                if kept not in slots(other) and (gone in used or len(other) < len(denominator)):
                    self._plan[self._flips[gone]] = 1
                    raise Replan


def combination(ring: Ring, target: Ratio, others: Iterable[Ratio]) -> list[Rational] | None:
    """Rational weights that make the target from the others, if there are any."""
    columns = [top.to_dict() for top in ring.over_common_denominator([*others, target])[0]]
    monomials = list(dict.fromkeys(monomial for column in columns[:-1] for monomial in column))
    if not columns[-1].keys() <= set(monomials):
        return None
    weights: list[Rational] = [0] * (len(columns) - 1)
    if columns[-1]:
        reduced, rank = fmpq_mat([[column.get(m, fmpq(0)) for column in columns] for m in monomials]).rref()
        for row in range(rank):
            pivot = next(k for k in range(len(columns)) if reduced[row, k] != 0)
            if pivot == len(weights):
                return None
            weights[pivot] = fraction(reduced[row, len(weights)])
    return weights


def _algebraic_steps(angle: Generator, weight: Rational) -> list[tuple[Term, Term, int]] | None:
    """As `Angles._steps`, for an angle whose sine and cosine can be written with roots."""
    if angle.term is PI:
        for parts in itertools.product(*_SHARES_OF_PI) if 120 % weight.denominator == 0 else ():
            if (sum(parts) - weight) % 2 == 0:
                return [(*_PARTS_OF_PI[part.denominator], part.numerator) for part in parts if part]
        return None
    if weight.denominator > 1 or abs(int(weight)) > 32:
        return None
    u = angle.term.args[0]
    if angle.kind == "asin":
        return [(u, sqrt(1 - u**2), int(weight))]
    return [(u / sqrt(1 + u**2), ONE / sqrt(1 + u**2), int(weight))]
