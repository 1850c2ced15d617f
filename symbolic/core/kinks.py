"""Derivatives at a zero of what stands under an absolute value or a root.

Such a zero is a kink, where no derivative is taken, unless the argument is zero all around the point, as max(x, 0) is
for x < 0. There the argument is *flat*: the function is constant, and the chain rule is right once every sign and root
of the argument is read as zero. A symbolic power counts as a root. Its formula, exp(p log u), needs that reading at a
zero of u even where nothing is differentiated.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from . import balls
from .conditions import Closed, Condition, Nearby, Role, distinct, is_kink, is_meromorphic, is_rough
from .derivatives import diff
from .functions import ELEMENTARY
from .integrals import Sense, parameter
from .matrix_functions import MATRIX_FUNCTIONS
from .terms import ZERO, NoClosedForm, Substitution, Term, each, is_root, mul, node, postorder, replaced

_SMALL, _HIGHEST_ORDER = 60, 4


def kink_arguments(roots: Iterable[Term], names: Collection[str]) -> list[Term]:
    """The terms at whose zeros the roots may fail to be smooth in the named symbols. Inner ones come first."""
    found = []
    for item in postorder(roots, lambda t: t.free.isdisjoint(names)):
        if is_root(item) and item.exponent > 0:
            found.append(item.args[0])
        elif item.op in ELEMENTARY and (kink := ELEMENTARY[item.op].kink):
            found.append(kink(item.args[0]))
    return list(dict.fromkeys(found))


def matrix_kinks(roots: Iterable[Term], names: Collection[str]) -> list[Term]:
    """The terms at whose zeros a matrix function may not be smooth. Its derivative's formula says nothing there."""
    parts = (item for item in postorder(roots, lambda t: t.free.isdisjoint(names)) if item.op in MATRIX_FUNCTIONS)
    return list(dict.fromkeys(kink(item) for item in parts if (kink := MATRIX_FUNCTIONS[item.op].kink)))


def integral_kinks(roots: Iterable[Term], names: Collection[str]) -> list[Term]:
    """The terms at whose zeros an integral may not be smooth: its integrand's kinks at the ends. Leibniz's rule must hold.

    For an improper integral it does where the integrand and its derivatives are dominated. Only balls can show that.
    """
    found = []
    for item in postorder(roots, lambda t: t.free.isdisjoint(names)):
        if item.op == "integral" and not item.integrand.is_entire:
            own, ends, values = item.integrand, item.args[:2], item.args[2:]
            moving = [parameter(k).name for k, value in enumerate(values) if not value.free.isdisjoint(names)]
            rough = any(map(is_rough, postorder([own.body])))
            is_improper = own.sense is not Sense.PROPER
            ends_move = any(not end.free.isdisjoint(names) for end in ends)
            if own.is_sum or (is_improper and ends_move) or rough or kink_arguments([own.body], moving):
                raise NoClosedForm("a derivative of this integral")
            for body in [own.body, *(diff(own.body, name) for name in moving)] if is_improper else ():
                found.append(node("converges", item.args, replace(own, body=body, sense=Sense.DOMINATED)))
            found += kink_arguments([own.at(end, values) for end in ends if not end.free.isdisjoint(names)], names)
    return found


def smoothness(closed: Closed, names: Collection[str], derived: bool) -> list[Condition]:
    """Where a closed form that exists is also smooth in the named symbols.

    The kinks of one that was `derived`, as x|x|/2 is from the integral of |s|, may be the formula's and not the function's.
    """
    arguments = kink_arguments(closed.value.flat, names)
    return [
        *(own for c in closed.conditions if c.relation == "==" and c.role is Role.EXISTS for own in _kept(c, names)),
        *(replace(c, nearby=c.nearby.moved(names)) for c in closed.conditions if c.nearby),
        *(Condition(u, "!=", Role.GENERIC) for u in arguments if derived),
        *(smooth_at(u, names) for u in arguments if u.op != "rgamma"),
        *(Condition(u, "!=", Role.VALID) for u in arguments if u.op == "rgamma"),
        *(Condition(u, "!=", Role.VALID) for u in matrix_kinks(closed.value.flat, names)),
        *(Condition(u, "!=", Role.VALID) for u in integral_kinks(closed.value.flat, names)),
    ]


def smooth_at(argument: Term, names: Collection[str]) -> Condition:
    """That a kink's argument is not zero, or is flat in the named symbols."""
    nearby = Nearby(argument).moved(names) if may_be_flat(argument, names) else None
    return Condition(argument, "!=", Role.SMOOTH, nearby=nearby)


def _kept(equation: Condition, names: Collection[str]) -> list[Condition]:
    """That an equation of existence holds to second order as the named symbols move. Off it there is no value."""
    moving = sorted(equation.term.free.intersection(names))
    first = [diff(equation.term, name) for name in moving]
    second = [diff(slope, name) for k, slope in enumerate(first) for name in moving[k:]]
    why = equation.why and f"{equation.why.removesuffix('.')}, also as a derivative moves it."
    return [replace(equation, term=item, why=why) for item in first + second]


def power_parts(item: Term) -> tuple[Term, Term] | None:
    """The base and the exponent, if the term is exp(exponent·log(base))."""
    if item.op != "exp":
        return None
    *exponent, last = item.args[0].args if item.args[0].op == "mul" else item.args
    return (last.args[0], mul(*exponent)) if last.op == "log" else None


def kink_argument(item: Term) -> Term | None:
    """The argument of an absolute value, a sign or a step, or the base of a root or a symbolic power."""
    parts = item.args if is_kink(item) else power_parts(item)
    return parts[0] if parts else None


def may_be_flat(argument: Term, names: Collection[str]) -> bool:
    """Whether the argument may be zero on an open set. A derivative that is a non-zero number, or analyticity, rules that out."""
    for name in sorted(argument.free & set(names)) if len(postorder([argument])) <= _SMALL else ():
        slope = argument
        for _ in range(_HIGHEST_ORDER):
            if (slope := diff(slope, name)).op == "number" and slope is not ZERO:
                return False
    plain = argument.free <= set(names) and is_meromorphic(argument)
    return not (plain and balls.somewhere_fails(argument, "=="))


def flat_facts(kink: Condition) -> list[Condition]:
    """What holds where a kink's argument is flat: it is zero, and so are its first and second derivatives."""
    assert kink.nearby is not None
    here = Substitution(dict.fromkeys(kink.nearby.offsets, ZERO))
    first = [diff(kink.nearby.term, offset) for offset in kink.nearby.offsets]
    second = [diff(slope, offset) for k, slope in enumerate(first) for offset in kink.nearby.offsets[k:]]
    return [Condition(item, "==") for item in (kink.term, *map(here, first + second))]


def kinks_of(roots: Iterable[Term], arguments: Collection[Term]) -> list[Term]:
    """The absolute values, signs, roots and powers of these arguments that the terms hold."""
    return [item for item in postorder(roots) if kink_argument(item) in arguments]


def flattened(closed: Closed, kinks: Sequence[Condition]) -> Closed:
    """The closed form where the arguments of these kinks are flat."""
    others = [c for c in closed.conditions if c not in kinks]
    others += [Condition(c.nearby.exponent, ">") for c in kinks if c.nearby and c.nearby.exponent]
    zeros = dict.fromkeys(kinks_of([*closed.value.flat, *(c.term for c in others)], {c.term for c in kinks}), ZERO)
    return Closed(
        each(lambda item: replaced(item, zeros), closed.value),
        distinct(replace(c, term=replaced(c.term, zeros)) for c in others),
    )
