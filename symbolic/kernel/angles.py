"""Exponentials and angles in a ring: those whose arguments are rational combinations of each other share generators."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq, fmpq_mat

from ..core.functions import exp, sqrt
from ..core.terms import ONE, PI, Term, call, power
from ..interop.convert import Translator
from .generators import Generator, Generators, Replan, fraction
from .ring import Poly, Ratio, Ring, key, slots

PAIRS = {"sin": ("sin", "cos"), "cos": ("sin", "cos"), "sinh": ("sinh", "cosh"), "cosh": ("sinh", "cosh")}


class Angles(Generators):
    def _multiples(self, family: str, argument: Ratio, special: tuple[str, ...]) -> list[tuple[Any, Fraction]]:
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
                owners = [*(self.generators[s] for s in present), *range(len(bases))]
                return [(owner, w) for owner, w in zip(owners, weights, strict=True) if w]
            self.entangled = True
        found: list[tuple[Any, Fraction]] = []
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
        self.entangled |= bool(self._bases["sinh"])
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
        for owner, weight in self._multiples(family, argument, ("pi", "asin", "atan") if family == "sin" else ()):
            count = int(weight)
            if not isinstance(owner, Generator):
                s, c = self._own_pair(family, owner, self._bases[family][owner])
            elif known := _known_angle(owner, weight):
                s, c = map(self._of, known[:2])
                count = known[2]
            elif owner.term is PI and self.fine and (parts := self._plan.get("pi", 1)) * weight.denominator <= 400:
                if parts % weight.denominator:
                    self._refine("pi", (weight * parts).denominator)
                s, c = self._own_pair(family, "pi", ring.scale(self._of(PI), Fraction(1, parts)))
                count = int(weight % 2 * parts)
            else:
                angle, count = ring.scale(self._of(owner.term), abs(weight)), 1 if weight > 0 else -1
                (s, c), self.entangled = self._own_pair(family, key(angle), angle), True
            s = ring.scale(s, -1) if count < 0 else s
            if sine is ring.zero and cosine is ring.one:
                sine, cosine, count = s, c, abs(count) - 1
            for _ in range(abs(count)):
                sine, cosine = (
                    ring.add(ring.mul(sine, c), ring.mul(cosine, s)),
                    ring.add(ring.mul(cosine, c), ring.scale(ring.mul(sine, s), turn)),
                )
        return sine, cosine

    def _own_pair(self, family: str, name: Hashable, angle: Ratio) -> tuple[Ratio, Ratio]:
        if (family, name) not in self._made:
            flip = ("flip", family, name)
            flipped = flip in self._plan
            kinds, inner = PAIRS[family], self.expanded(angle)
            kept, gone = (self._new(Generator(k, call(k, inner), angle)) for k in (kinds[::-1] if flipped else kinds))
            square = self.ring.gens[kept] ** 2
            self.ring.relate(gone, 2, 1 - square if family == "sin" else square - 1 if flipped else square + 1)
            self.partners[gone], self._flips[gone] = kept, flip
            pair = [Ratio(self.ring.gens[slot], {}) for slot in (kept, gone)]
            self._made[family, name] = tuple(pair[::-1] if flipped else pair)
        return self._made[family, name]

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


def combination(ring: Ring, target: Ratio, others: Iterable[Ratio]) -> list[Fraction] | None:
    """Rational weights that make the target from the others, if there are any."""
    columns = [top.to_dict() for top in ring.over_common_denominator([*others, target])[0]]
    monomials = list(dict.fromkeys(monomial for column in columns[:-1] for monomial in column))
    if not columns[-1].keys() <= set(monomials):
        return None
    weights = [Fraction(0)] * (len(columns) - 1)
    if columns[-1]:
        reduced, rank = fmpq_mat([[column.get(m, fmpq(0)) for column in columns] for m in monomials]).rref()
        for row in range(rank):
            pivot = next(k for k in range(len(columns)) if reduced[row, k] != 0)
            if pivot == len(weights):
                return None
            weights[pivot] = fraction(reduced[row, len(weights)])
    return weights


def _known_angle(angle: Generator, weight: Fraction) -> tuple[Term, Term, int] | None:
    """The sine and cosine of a step, and the number of such steps in weight·angle, if they are algebraic."""
    if angle.term is PI:
        if 120 % weight.denominator:
            return None
        turn = sympy.pi * sympy.Rational(weight.numerator, weight.denominator)
        values = sympy.sin(turn), sympy.cos(turn)
        if any(value.has(sympy.sin, sympy.cos) for value in values):
            return None
        return Translator().read(values[0]), Translator().read(values[1]), 1
    if weight.denominator > 1 or abs(weight) > 32:
        return None
    u = angle.term.args[0]
    if angle.kind == "asin":
        return u, sqrt(1 - u**2), int(weight)
    return u / sqrt(1 + u**2), ONE / sqrt(1 + u**2), int(weight)
