"""The generators of a ring, each standing for a term, and the way back from polynomials to terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from fractions import Fraction

from ...core.conditions import Condition
from ...core.terms import Rational, Term, add, mul, power, term
from .ring import WORK, Coefficient, Poly, Powers, Ratio, Ring, slots


@dataclass(frozen=True)
class Generator:
    kind: str  # "symbol", "pi", "root", or the name of the function
    term: Term
    argument: Ratio | None = None


class Replan(Exception):
    """The generators chosen so far do not serve. The plan has been changed; start again."""


class Generators(ABC):
    """The state of a tower: its ring, the generators made so far, and the plan that outlasts a restart."""

    def __init__(
        self, *, fine: bool = False, nonnegative: Collection[Term] = (), work: int = WORK, spare: int = 0
    ) -> None:
        self.fine, self._spare = fine, spare
        self._nonnegative = nonnegative
        self._work = work
        self._plan: dict[Hashable, int] = {}
        self._size = 0

    def _start(self, size: int) -> None:
        self._size = size
        self.ring = Ring(size, self._work)
        self.generators: dict[int, Generator] = {}
        self.partners: dict[int, int] = {}  # from the squared-away member of a sin, cos pair to the other
        self.dependent = False  # whether the generators may depend on each other
        self.requirements: list[Condition] = []  # of the roots and logarithms met, also in rewritten functions
        self.has_exponentials = False
        self._values: dict[Term, Ratio] = {}
        self._reciprocals: dict[Term, Ratio] = {}
        self._made: dict[Hashable, Ratio] = {}
        self._pairs: dict[Hashable, tuple[Ratio, Ratio]] = {}
        self._degrees: dict[Hashable, int] = {}  # of the root of each radicand
        self._radicands: dict[Hashable, int] = {}
        self._squares: dict[int, tuple[Coefficient, Powers]] = {}
        self._bases: dict[str, list[Ratio]] = {"exp": [], "sin": [], "sinh": []}
        self._classes: dict[Hashable, list[Ratio]] = {}  # the highest of the arguments that differ by whole numbers
        self._reflected: dict[Hashable, Term] = {}
        self._flips: dict[int, Hashable] = {}

    @abstractmethod
    def _of(self, root: Term) -> Ratio:
        """The normal form of a term, not yet cancelled."""

    def _new(self, generator: Generator) -> int:
        slot = self._size - 1 - len(self.generators)
        if slot < 0:
            self._size += self._size // 2 + 2
            raise Replan
        self.generators[slot] = generator
        return slot

    def _atom(self, name: Hashable, generator: Generator, degree: int = 0, base: Poly = None) -> Ratio:
        if name not in self._made:
            slot = self._new(generator)
            if degree:
                self.ring.relate(slot, degree, base)
            self._made[name] = Ratio(self.ring.gens[slot], {})
        return self._made[name]

    def _refine(self, name: Hashable, factor: int) -> None:
        self._plan[name] = self._plan.get(name, 1) * factor
        raise Replan

    def generator_of(self, position: int) -> Generator | None:
        """The generator, if the ring's factor at this position is a bare one."""
        return self.generators.get(self.ring.slot_of(self.ring.factors[position]))

    def polynomial(self, poly: Poly) -> Term:
        used = slots(poly)
        return add(*[
            mul(term(fraction(coefficient)), *[power(self.generators[s].term, int(degrees[s])) for s in reversed(used)])
            for degrees, coefficient in poly.terms()
        ])  # fmt: skip

    def expanded(self, ratio: Ratio) -> Term:
        bottom = [power(self.polynomial(self.ring.factors[k]), -n) for k, n in ratio.bottom.items()]
        return mul(self.polynomial(ratio.top), *bottom)

    def factored(self, ratio: Ratio) -> Term:
        constant, powers = self.split(ratio) if ratio.top else (0, {})
        return mul(term(constant), *[power(self.polynomial(self.ring.factors[k]), n) for k, n in powers.items()])

    def split(self, ratio: Ratio, thorough: bool = True) -> tuple[Rational, Powers]:
        """As `Ring.split`, with (1 − sin)(1 + sin) put together again as cos²."""
        constant, powers = self.ring.split(ratio, thorough)
        for slot in self.partners if any(len(self.ring.factors[k]) == 2 for k in powers) else ():
            if slot not in self._squares:
                self._squares[slot] = self.ring.factorise(self.ring.relations[slot].base)
            unit, parts = self._squares[slot]
            counts = [powers.get(k, 0) for k in parts]
            shared = min(counts) if min(counts) > 0 else max(counts) if max(counts) < 0 else 0
            if shared:
                own = self.ring.position(self.ring.gens[slot])
                powers = {**powers, **{k: powers[k] - shared for k in parts}, own: powers.get(own, 0) + 2 * shared}
                constant = constant / unit**shared
        return fraction(constant), {k: n for k, n in powers.items() if n}


def fraction(value: Coefficient) -> Rational:
    """A FLINT rational as an int if it is whole, which is far quicker to hash, and otherwise as a Fraction."""
    return int(value) if value.q == 1 else Fraction(int(value.p), int(value.q))
