"""The use of facts that are equalities: solve them for symbols, and reduce terms modulo the rest."""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from ..core import balls
from ..core.conditions import Condition, related
from ..core.terms import Term, add, is_rational_operation, postorder
from ..kernel import equalities, goals
from ..kernel.equalities import Equalities
from ..kernel.goals import Goal, has_no_sign
from ..kernel.rings.ring import Poly, Ratio, TooLarge, Undefined, key
from ..kernel.theorem import apply
from .combinators import Proof, Tactic, keeping, without_equalities

_LARGEST_SLOPE, _LARGEST_STRICT, _LARGEST_WEAK, _MOST_STRICT, _MOST_ARGUMENTS = 60, 40, 12, 6, 12
_MOST_ALONE = 2  # of the equalities in exactly the terms' symbols, each of which is first tried alone
_MULTIPLIERS = [Fraction(n, 2) for n in (1, 2, -1, -2)]


def has_equalities(goal: Goal) -> bool:
    return any(fact.relation == "==" and fact.term.free for fact in goal.known)


def by_elimination(goal: Goal, then: Tactic, aside: Tactic, work: int) -> Proof:
    """Replace the symbols that the equalities determine, and go on. `aside` shows that slopes are not zero."""

    def briefly(own: Goal) -> Proof:
        return keeping(own, lambda fact: fact.relation != ">=" or len(postorder([fact.term])) <= _LARGEST_WEAK, aside)

    side = functools.cache(without_equalities(lambda own: apply(equalities.existence, own, briefly)))
    system = Equalities(goal, [], False, work)
    pivots = dict(_pivots(system, lambda factor: bool(side(goal.about("!=", factor)))))
    if not pivots:
        return then(goal)
    spent = {k for k, row in system.rows.items() if k in pivots or not row}

    def premise(asked: Goal) -> Proof:
        if asked.existing:
            return side(asked)
        return apply(goals.using, asked, again, *(k for k in range(len(asked.known)) if k not in spent))

    def again(rest: Goal) -> Proof:
        return by_elimination(rest, then, aside, work) if has_equalities(rest) else then(rest)

    return apply(equalities.elimination, goal, premise, *pivots.items(), work=work)


def _pivots(system: Equalities, is_not_zero: Callable[[Term], bool]) -> Iterator[tuple[int, str]]:
    """Eliminate while some row allows it: short rows, constant slopes and rare symbols first."""
    ring, generators = system.ring, system.tower.generators
    uses = Counter(slot for used in system.slots.values() for slot in used)
    solved, fixed, pending = set[str](), set[str](), set(system.rows)

    @functools.cache
    def divides(position: int) -> bool:
        return is_not_zero(system.tower.polynomial(ring.factors[position]))

    def serves(slope: Poly, constant: bool) -> bool:
        if constant or slope.is_constant():
            return bool(slope.is_constant())
        return len(slope) <= _LARGEST_SLOPE and all(map(divides, ring.factorise(slope)[1]))

    def pivot(k: int, constant: bool) -> str | None:
        """A symbol is not solved for if it stands inside a function or a slope, in this row or in an earlier pivot."""
        row, atoms = system.rows[k], [generators[s].term for s in system.slots[k] if generators[s].kind != "symbol"]
        inside, degrees = set[str]().union(*(atom.free for atom in atoms)), row.degrees()
        if inside & solved or not all(map(has_no_sign, atoms)):
            return None
        for slot in sorted(system.slots[k], key=lambda s: (uses[s], s)):
            own = generators[slot].term
            linear = own.op == "symbol" and degrees[slot] == 1 and own.name not in fixed and own.name not in inside
            if linear and serves(slope := row.derivative(slot), constant):
                fixed.update(inside, system.tower.polynomial(slope).free)
                return own.name
        return None

    constant = True
    while True:
        before = len(pending)
        for k in sorted(pending, key=lambda k: (len(system.rows[k]), k)):
            if name := pivot(k, constant):
                system.eliminate(k, name)
                solved.add(name)
                pending.remove(k)
                yield k, name
        if len(pending) == before and not constant:
            return
        constant = len(pending) < before


def by_membership(goal: Goal, fine: bool, work: int) -> Proof:
    """Show that the terms are zero modulo the equalities: first those in the terms' own symbols, then ever more."""
    names = frozenset().union(*(item.free for item in goal.terms))
    near = related(goal.terms, goal.known) if names else goal.known
    zeros = [fact for fact in near if fact.relation == "=="]
    tried: set[frozenset[Condition]] = {frozenset()}
    alike = [[fact] for fact in zeros if fact.term.free == names][:_MOST_ALONE]
    within = [fact for fact in zeros if fact.term.free <= names]
    overlapping = [fact for fact in zeros if fact.term.free & names]
    for chosen in (*alike, within, overlapping, zeros):
        if frozenset(chosen) not in tried:
            tried.add(frozenset(chosen))
            kept = {*chosen, *_strict(near, chosen), *(f for f in near if f.relation == ">=")}
            with contextlib.suppress(TooLarge, Undefined):
                if proof := keeping(goal, kept.__contains__, functools.partial(_member, fine=fine, work=work)):
                    return proof
    return None


def _member(goal: Goal, fine: bool, work: int) -> Proof:
    return apply(equalities.ideal_membership, goal, lambda _: None, fine, work=work)


def _strict(known: Sequence[Condition], zeros: Sequence[Condition]) -> list[Condition]:
    """A few small facts that a term in the equalities' symbols is not zero."""
    names = frozenset().union(*(fact.term.free for fact in zeros))
    sizes = {f: len(postorder([f.term])) for f in known if f.relation in (">", "!=") and f.term.free <= names}
    return [f for f in sorted(sizes, key=sizes.__getitem__) if sizes[f] <= _LARGEST_STRICT][:_MOST_STRICT]


def by_reduced_parts(goal: Goal, then: Tactic, aside: Tactic, work: int) -> Proof:
    """Reduce the innermost arguments of functions modulo the equalities, so that equal ones look alike, and go on."""
    atoms = [t for t in postorder(goal.terms) if t.args and t.free and not is_rational_operation(t)]
    parts = [*dict.fromkeys(arg for atom in atoms for arg in atom.args if arg.free)]
    changes = _reduced(goal, parts, work) if parts else {}
    inner = {part: other for part, other in changes.items() if changes.keys().isdisjoint(postorder(part.args))}
    return by_equal_parts(goal, inner, then, aside, work)


def by_equal_parts(goal: Goal, changes: dict[Term, Term], then: Tactic, aside: Tactic, work: int) -> Proof:
    """Replace parts by terms that equal them modulo the equalities, and go on."""
    gaps = tuple(part - other for part, other in changes.items())

    settled = False

    def premise(asked: Goal) -> Proof:
        nonlocal settled
        if asked.relation == "==" and asked.terms == gaps:
            settled = True
            return by_membership(asked, False, work)
        return then(asked) if settled else apply(equalities.existence, asked, aside)

    return apply(equalities.equal_parts, goal, premise, (*changes,), (*changes.values(),)) if changes else None


def other_forms(goal: Goal, work: int) -> Iterator[dict[Term, Term]]:
    """Forms of an inequality's terms that may show their signs: the remainders, or with multiples of the equalities added.

    On two spheres, half of each equality makes 1 − ⟨p, q⟩ a sum of squares.
    """
    forms = [_reduced(goal, goal.terms, work)]
    if len(goal.terms) == 1:
        (item,), zeros = goal.terms, [fact.term for fact in goal.known if fact.relation == "=="]
        total = add(*(zero for zero in zeros if not zero.free.isdisjoint(item.free)))
        forms += [{item: item + total * weight} for weight in _MULTIPLIERS if total.free]
    others = [fact for fact in goal.known if fact.relation != "=="]
    for form in forms:
        if not any(balls.somewhere_fails(own, goal.relation, others, 20) for own in form.values()):
            yield form


def _reduced(goal: Goal, parts: Sequence[Term], work: int) -> dict[Term, Term]:
    """For those of the parts that have one, another form modulo the equalities: a remainder, or an earlier part's."""
    system = Equalities(goal, parts, False, work)
    ring, ideal = system.ring, system.ideal().complete()

    def rest(poly: Poly) -> Ratio:
        return Ratio(ideal.remainder(poly).project_to_context(ring.context), {})

    def agree(a: Ratio, b: Ratio) -> bool:
        return bool(a.bottom or b.bottom) and not ideal.remainder(ring.sub(a, b).top)

    changes, earlier = {}, list[Ratio]()
    for part, ratio in zip(parts, system.values, strict=True):
        bottom = [ring.power(rest(ring.factors[k]), -n) for k, n in ratio.bottom.items()]
        form = ring.cancel(ring.mul(rest(ratio.top), *bottom))
        form = next((own for own in earlier[:_MOST_ARGUMENTS] if agree(own, form)), form)
        earlier.append(form)
        if key(form) != key(ratio) and has_no_sign(other := system.tower.expanded(form)):
            changes[part] = other
    return changes
