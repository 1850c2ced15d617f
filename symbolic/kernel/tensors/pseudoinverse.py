"""The Moore–Penrose pseudo-inverse in the normal form.

Axioms: X = A⁺ if and only if AXA = A, XAX = X, and AX and XA are symmetric. (Aᵀ)⁺ = (A⁺)ᵀ, A⁺⁺ = A and (AᵀA)⁺ = A⁺A⁺ᵀ.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.expansion import canonical, text
from ...core.terms import NoClosedForm, Substitution, Term, mul
from ..theorem import Ask, rule
from .algebra import Algebra
from .matrices import cuts, difference, head_of, is_zero, matmul, transposed
from .networks import Head, Indexed, Kind
from .rules import Bound, ForAll, Reader


def _penrose(algebra: Algebra, a: Indexed, x: Indexed) -> list[Indexed]:
    """The four matrices that are zero exactly if x is the pseudo-inverse of a."""
    ax, xa = matmul(algebra, a, x), matmul(algebra, x, a)
    pairs = (matmul(algebra, ax, a), a), (matmul(algebra, xa, x), x), (ax, transposed(ax)), (xa, transposed(xa))
    return [difference(algebra, *pair) for pair in pairs]


def pseudoinverse(algebra: Algebra, a: Indexed) -> Indexed:
    if (head := head_of(algebra, a)) and head.kind is PSEUDOINVERSE:
        (found,) = algebra.arguments(head, [], {})
        return found if algebra.atoms[a.entry.name].factors[0][1] == a.axes else transposed(found)
    own, other = ((text(m.entry), *map(text, m.axes)) for m in map(algebra.standard, (a, transposed(a))))
    if other < own:
        return transposed(pseudoinverse(algebra, transposed(a)))
    for first, last in cuts(algebra, a) if own == other else ():
        if is_zero(difference(algebra, transposed(first), last)):
            found = pseudoinverse(algebra, last)
            return matmul(algebra, found, transposed(found))
    count = len(algebra.heads)
    symmetric = own == other and is_zero(difference(algebra, a, transposed(a)))
    found = algebra.applied(PSEUDOINVERSE, [a], algebra.shape(a)[::-1], ((1, (1, 0)),) * symmetric)
    if len(algebra.heads) > count:
        for gap in _penrose(algebra, a, found):
            algebra.equate(gap.entry)
        _shorten(algebra, a, found)
    return found


def _shorten(algebra: Algebra, a: Indexed, x: Indexed) -> None:
    """Rewrite AXA, XᵀAᵀA and AAᵀXᵀ as A, and likewise with A and X exchanged, where such a product is one atom."""
    products = [
        (matmul(algebra, *factors), p)
        for p, q in ((a, x), (x, a))
        for factors in ((p, q, p), (transposed(q), transposed(p), p), (p, transposed(p), transposed(q)))
    ]
    for long, short in products if a.entry.op == "symbol" and (head := head_of(algebra, x)) else ():
        network = algebra.atoms.get(long.entry.name) if long.entry.op == "symbol" else None
        if network and network.sizes and head in dict(network.factors):
            algebra.rewrite(long.entry, algebra.at(short, *long.axes))


@rule(ForAll)
def penrose_conditions(problem: ForAll, ask: Ask, key: str, bound: Bound, spelled: Term) -> bool | None:
    """A matrix that satisfies the four conditions is the pseudo-inverse, and takes its place in the goal."""
    algebra, head, x = problem.algebra, problem.algebra.heads[key], Reader(problem, ask).array(bound, spelled)
    if head.kind is not PSEUDOINVERSE or head.parameters or algebra.shape(x) != head.shape:
        return False
    if not {*algebra.indices(x.entry)} <= {*x.axes}:
        return False
    for gap in _penrose(algebra, algebra.arguments(head, [], {})[0], x):
        inner = problem.inside(algebra.shape(gap))
        if not ask(inner.about("==", Reader(inner, ask).existing(canonical(algebra.at(gap, *inner.scope[-2:]))))):
            return False
    return ask(replace(problem, goal=problem.goal.rewritten(lambda item: _replaced(algebra, item, head, x))))


def _replaced(algebra: Algebra, item: Term, head: Head, value: Indexed) -> Term:
    """With the value for each factor that has this head."""

    def atom(name: str) -> Term:
        indices = [*map(algebra.index, algebra.atoms[name].sizes)]
        factors = (
            algebra.at(value, *(indices[k] if isinstance(k, int) else k for k in slots))
            if own is head
            else algebra.factor((own, slots), indices)
            for own, slots in algebra.atoms[name].factors
        )
        return algebra.total(mul(*factors), *indices)

    names = sorted(item.free & algebra.atoms.keys())
    return Substitution({name: atom(name) for name in names if head in dict(algebra.atoms[name].factors)})(item)


def _no_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    raise NoClosedForm("the derivative of a rank or a pseudo-inverse, which may jump")


PSEUDOINVERSE = Kind("pinv", lambda algebra, args: pseudoinverse(algebra, *args), _no_slope)
