"""A goal as a question about polynomials, in the generators of a ring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import fmpq_mpoly_ctx

from ...core.terms import Term, TooLarge, add, mul, term
from ...kernel.goals import Goal
from ...kernel.rings.generators import fraction
from ...kernel.rings.ring import Poly, Ratio, slots

_WORK, _MOST_VARIABLES, _MOST_TERMS, _HIGHEST_DEGREE, _MOST_BITS = 2_000_000, 12, 3000, 60, 300


class Signed(NamedTuple):
    """A polynomial, and terms that are not negative whose product equals it where the equalities hold."""

    poly: Poly
    factors: tuple[Term, ...]


class PolynomialGoal:
    """The goal's term is `target` times the product of `outside`, where the polynomials in `zeros` are zero.

    A root of a symbol takes that symbol's place as a variable. `is_shown` says whether a term is not negative.
    """

    def __init__(self, goal: Goal, is_shown: Callable[[Term], bool]) -> None:
        known, self._is_shown = [fact for fact in goal.known if fact.relation != "!=" and fact.term.free], is_shown
        for fine in (True, False):
            tower = goal.tower(fine, _WORK)
            ratio, *ratios = tower.normal([*goal.terms, *(fact.term for fact in known)])
            if all(own.kind != "sign" for own in tower.generators.values()):
                break
        self.fine, self._tower = fine, tower
        ring, own_slots = tower.ring, self._slots([ratio])
        plain = {slot for slot, own in tower.generators.items() if own.kind == "symbol" or not own.term.free}
        facts = [(c, own) for c, own in zip(known, ratios, strict=True) if self._slots([own]) <= own_slots | plain]
        used = self._slots([ratio, *(own for _, own in facts)])
        relations = {slot: own for slot, own in ring.relations.items() if slot in used}
        powers = {ring.slot_of(own.base): (slot, own.degree) for slot, own in relations.items()}
        powers.pop(-1, None)
        variables = sorted(used - powers.keys())
        if not 0 < len(variables) <= _MOST_VARIABLES:
            raise TooLarge
        self.context = fmpq_mpoly_ctx.get(("g", len(variables)), "degrevlex")
        self.variables = [tower.generators[slot].term for slot in variables]
        values = dict(zip(variables, self.context.gens(), strict=True))
        for base, (slot, degree) in sorted(powers.items()):
            values[base] = values[slot] ** degree
        self._values = [values.get(slot, self.context.constant(0)) for slot in range(len(ring.gens))]
        self.target, self.outside = self._cleared(ratio)
        self.signs = [
            Signed(gen, (own,)) for gen, own in zip(self.context.gens(), self.variables, strict=True) if is_shown(own)
        ]
        self.signs += [self._fact(c.term, own) for c, own in facts if c.relation != "==" and own.top]
        zeros = [*(own.top for c, own in facts if c.relation == "=="), *(own.poly for own in relations.values())]
        self.zeros = [*filter(None, map(self._own, zeros))]
        if len(self.zeros) == 1:
            self._homogenise()

    def _slots(self, ratios: Sequence[Ratio]) -> set[int]:
        """The generators in the ratios, and in the relations of those."""
        ring = self._tower.ring
        found = {
            slot for top, bottom in ratios for own in (top, *(ring.factors[k] for k in bottom)) for slot in slots(own)
        }
        for slot in sorted(ring.relations):
            found.update(slots(ring.relations[slot].base) if slot in found else ())
        return found

    def _own(self, poly: Poly) -> Poly:
        if len(poly) > _MOST_TERMS or any(own.height_bits() > _MOST_BITS for own in poly.coeffs()):
            raise TooLarge
        if (found := poly.compose(*self._values, ctx=self.context)).total_degree() > _HIGHEST_DEGREE:
            raise TooLarge
        return found

    def _cleared(self, ratio: Ratio) -> Signed:
        """A polynomial with the ratio's sign, and their quotient. A divisor of unknown sign multiplies the numerator."""
        poly, factors = self._own(ratio.top), []
        for k, n in ratio.bottom.items():
            divisor = self._tower.polynomial(own := self._tower.ring.factors[k])
            side = next((side for side in (1, -1) if self._is_shown(side * divisor)), 0) if n % 2 else 1
            poly = poly * (side or self._own(own))
            factors.append(divisor ** -(n + n % 2))
            if n % 2 and side:
                factors.append(side * divisor)
        return Signed(poly, tuple(factors))

    def _fact(self, item: Term, ratio: Ratio) -> Signed:
        poly, factors = self._cleared(ratio)
        scale = 1 / abs(poly.leading_coefficient())
        inverses = [own**-1 for own in factors]
        return Signed(poly * scale, (term(fraction(scale)), item, *inverses))

    def _homogenise(self) -> None:
        """Spend an equality A = B between two forms on making the target homogeneous, if its degrees allow that."""
        if len(parts := _forms(self.zeros[0])) != 2:
            return
        (least, low), (most, high) = sorted(parts.items())
        side = next((side for side in (1, -1) if self._is_shown(1 / self.written(low * side))), 0)
        low, high, divisor = low * side, high * -side, self.written(low * side)

        def homogeneous(poly: Poly) -> tuple[Poly, int] | None:
            """Equal to the polynomial times this power of the lower form."""
            forms, step = _forms(poly), most - least
            if any((n - min(forms)) % step for n in forms):
                return None
            whole = sum(
                own * high ** ((max(forms) - n) // step) * low ** ((n - min(forms)) // step) for n, own in forms.items()
            )
            return whole, (max(forms) - min(forms)) // step

        if side and self.target and (found := homogeneous(self.target)) and found[0]:
            self.target, self.outside, self.zeros = found[0], (*self.outside, divisor ** -found[1]), []
            signs = [(homogeneous(poly), factors) for poly, factors in self.signs]
            self.signs = [Signed(own[0], (*factors, divisor ** own[1])) for own, factors in signs if own and own[0]]

    def written(self, poly: Poly) -> Term:
        return add(*(
            mul(term(fraction(coefficient)), *(own ** int(n) for own, n in zip(self.variables, powers, strict=True)))
            for powers, coefficient in poly.terms()
        ))  # fmt: skip


def _forms(poly: Poly) -> dict[int, Poly]:
    """The homogeneous parts, by degree."""
    parts: dict[int, dict[object, object]] = {}
    for powers, coefficient in poly.terms():
        parts.setdefault(int(sum(powers)), {})[powers] = coefficient
    return {degree: poly.context().from_dict(own) for degree, own in parts.items()}
