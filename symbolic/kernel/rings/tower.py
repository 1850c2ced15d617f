"""Normal forms of terms: each atom that is not rational becomes a generator of a ring.

A coarse tower keeps functions as they were written, which is fast and reads well. A fine tower also rewrites hyperbolic
functions through exp and factors what stands under roots, logarithms and absolute values, so it finds more zeros.
Every rule holds wherever the term exists, on any domain: √(xy) is √|x|·√|y|, and |x| is σ·x with σ² = 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeVar

from ...core import balls
from ...core.conditions import Condition, continuity, is_smooth
from ...core.derivatives import by_group_law, in_place_of
from ...core.flows import FLOWS
from ...core.functions import ELEMENTARY, ORDERED, natural
from ...core.integrals import INTEGRALS, Sense
from ...core.matrix_functions import MATRIX_FUNCTIONS, expansion, is_too_large_to_expand
from ...core.terms import ONE, PI, Term, call, is_rational_operation, postorder, term
from .angles import PAIRS, Angles
from .generators import Generator, Replan
from .radicals import Radicals
from .recurrences import Recurrences
from .ring import Ratio, TooLarge, Undefined, key

T = TypeVar("T")
_RESTARTS = 80


class Tower(Angles, Radicals, Recurrences):
    """Finds normal forms of terms, and makes the generators that they need."""

    def normal(self, roots: Sequence[Term]) -> list[Ratio]:
        """The normal forms. They belong to `self.ring` as it is on return: a later call may replace it."""
        found = self.normal_where_defined(roots)
        if any(ratio is None for ratio in found):
            raise Undefined
        return found  # type: ignore[return-value]

    def normal_where_defined(self, roots: Sequence[Term]) -> list[Ratio | None]:
        return self.attempt(roots, lambda: [self._defined(root) for root in roots])

    def attempt(self, roots: Sequence[Term], work: Callable[[], T]) -> T:
        """Make generators for the roots and do the work, again and in a new ring whenever they prove not to serve."""
        for _ in range(_RESTARTS):
            try:
                if roots or not self._size:
                    self.prepare(roots)
                return work()
            except Replan:
                self._start(self._size)
        raise TooLarge

    def of(self, root: Term) -> Ratio:
        return self.ring.cancel(self._of(root))

    def inverse(self, ratio: Ratio) -> Ratio:
        if len(ratio.top) > 1:
            self._orient(ratio.top)
            self._watch_roots(ratio.top)
        return self.ring.inverse(ratio)

    def prepare(self, roots: Sequence[Term]) -> None:
        """Make generators in a telling order: constants, symbols as they appear, then atoms from simple to nested."""
        order = postorder(roots, self._values.__contains__) if self._size else postorder(roots)
        if self._size and not order:
            return
        atoms = [t for t in order if t.op != "number" and not is_rational_operation(t)]
        if any(t.free and is_too_large_to_expand(t) for t in atoms):
            raise TooLarge
        if not self._size:
            self._start(
                len(atoms) + sum(t.op in PAIRS or t.op == "tan" for t in atoms) + 1 + 2 * self.fine + self._spare
            )
        for atom in sorted(atoms, key=lambda t: (bool(t.free), t.depth)):
            self._defined(atom)

    def _defined(self, root: Term) -> Ratio | None:
        try:
            ratio = self.of(root)
            return self.ring.zero if self.ring.vanishes(ratio.top) else ratio
        except Undefined:
            return None

    def _of(self, root: Term) -> Ratio:
        values = self._values
        if root in values:
            return values[root]
        for item in postorder([root], values.__contains__):
            values[item] = self._evaluate(item, [values[arg] for arg in item.args])
        return values[root]

    def _evaluate(self, item: Term, args: list[Ratio]) -> Ratio:
        ring, op = self.ring, item.op
        if op == "symbol":
            return self._atom(item, Generator(op, item))
        if op == "mul":
            return ring.mul(*args)
        if op == "add":
            return ring.add(*args)
        if op == "number":
            return ring.constant(item.value)
        args = [ring.cancel(arg) for arg in args]
        if op == "pow" and item.exponent.denominator == 1:
            return ring.power(self._reciprocal(item.args[0]) if item.exponent < 0 else args[0], abs(int(item.exponent)))
        if op == "expm":
            args = [ring.cancel(ring.mul(args[0], entry)) for entry in args[1:]]
            if not any(entry.top for entry in args):
                return ring.one if item.entry[0] == item.entry[1] else ring.zero
        if op in MATRIX_FUNCTIONS and (expanded := expansion(item) or self._exact_value(item)):
            return self._of(expanded)
        if op == "integral" and item.integrand.sense is Sense.PROPER and not ring.sub(*args[:2]).top:
            return ring.zero
        if op in FLOWS and (simpler := self._simpler_flow(item, not ring.sub(*args[:2]).top)):
            return self._of(simpler)
        if op in ("pi", "function", "foreign", *FLOWS, *INTEGRALS, *MATRIX_FUNCTIONS):
            self.dependent |= op not in ("pi", "function")
            return self._atom((op, item.data, *map(key, args)), Generator(op, item))
        if op == "power":
            return self._whole_power(item, *args)
        if op in ("gamma", "rgamma", *ORDERED):
            self.dependent = True
            return self._bessel(item, *args) if op == "bessel" else self._gamma(item, args[-1])
        if op in ("pow", "log") and item.args[0].op != "abs":
            self.requirements.append(Condition(item.args[0], ">=" if op == "pow" else ">"))
        if op == "pow":
            return self._root(item.args[0], args[0], item.exponent)
        return self._function(item, args[0])

    def _whole_power(self, item: Term, exponent: Ratio, base: Ratio) -> Ratio:
        self.dependent = True
        if (count := natural(self.expanded(exponent))) is not None:
            return self.ring.power(base, count)
        return self._atom(("power", key(exponent), key(base)), Generator("power", item))

    def _simpler_flow(self, item: Term, is_instant: bool) -> Term | None:
        """A flow over no time is the identity. A fine tower also uses the group law."""
        system, component, _ = item.solution
        if item.op == "lasts":
            return ONE if is_instant and not system.conditions and not continuity(system.rates) else None
        if not is_smooth(system):
            return None
        if is_instant:
            return in_place_of(item, lambda args: args[2 + component])
        return by_group_law(item) if self.fine else None

    def _exact_value(self, item: Term) -> Term | None:
        """The value of a constant whose ball is a single rational number."""
        exact = None if item.free else balls.exact(balls.Enclosure([item])({})[0])
        return None if exact is None else term(exact)

    def _reciprocal(self, item: Term) -> Ratio:
        if item not in self._reciprocals:
            self._reciprocals[item] = self.inverse(self.of(item))
        return self._reciprocals[item]

    def _function(self, item: Term, argument: Ratio) -> Ratio:
        ring, name, inner = self.ring, item.op, item.args[0]
        entry = ELEMENTARY[name]
        self.dependent |= name not in ("exp", "sin", "cos", "tan")
        if self.fine and entry.rewritten:
            return self._of(entry.rewritten(inner))
        if name == "exp":
            return self._exp(argument)
        if name == "tan":
            return self._of(call("sin", inner) / call("cos", inner))
        if name in PAIRS:
            return self._pair(PAIRS[name][0], argument)[PAIRS[name].index(name)]
        if not argument.top and name in ("log", "sign"):
            raise Undefined
        if name in ("abs", "sign"):
            return self._absolute(inner, argument) if name == "abs" else self._sign(inner, argument)
        if name == "log" and self.fine:
            return ring.add(ring.zero, *[ring.scale(self._log(k), n) for k, n in self._magnitude(inner).items()])
        if entry.odd and (mirrored := self._made.get((name, key(Ratio(-argument.top, argument.bottom))))):
            return ring.scale(mirrored, -1)
        if (not inner.free or argument.top.is_constant()) and (known := self._known_value(name, argument)):
            return self._of(known)
        return self._atom((name, key(argument)), Generator(name, item, argument))

    def _known_value(self, name: str, argument: Ratio) -> Term | None:
        """A function at a constant, if a ball gives the value exactly, as for log(1), or suggests an angle that fits."""
        if (constant := self.expanded(argument)).free:
            return None
        value, steps = balls.Enclosure([call(name, constant), call(name, constant) * 120 / PI])({})
        if (exact := balls.exact(value)) is not None:
            return term(exact)
        if (inverts := ELEMENTARY[name].inverts) and steps.rad() < 1e-20 and (whole := steps.unique_fmpz()) is not None:
            angle = PI * Fraction(int(whole), 120)
            return None if self._of(inverts(angle, constant)).top else angle
        return None
