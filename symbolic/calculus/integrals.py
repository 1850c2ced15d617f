"""Definite integrals and limits of arrays. A prover supplies each closed form, and the kernel has checked it."""

from __future__ import annotations

from ..core.conditions import Closed, Path, distinct
from ..core.terms import Array, NoClosedForm, Term, array, each
from ..kernel.limits import Limits
from ..kernel.solutions import Integral
from ..kernel.theorem import Ask, Problem


def closed_form(ask: Ask, problem: Problem[Closed], what: str) -> Closed:
    if (found := ask(problem)) is None:
        raise NoClosedForm(what)
    return found


def integrate(values: Array, path: Path, ask: Ask) -> Closed:
    """The integrals along the path. The caller adds the condition that the integrand exists all along it."""
    found = {
        item: closed_form(ask, Integral(item, path), "this integral")
        if path.variable.name in item.free
        else Closed(array(item * (path.end - path.start)))
        for item in dict.fromkeys(values.flat)
    }
    conditions = distinct(c for closed in found.values() for c in closed.conditions)
    return Closed(each(lambda item: found[item].value.item(), values), conditions)


def limit(body: Closed, variable: Term, point: Term, ask: Ask) -> Closed:
    """The limit of each entry. The body must exist on both sides of the point, though not at it."""
    found = closed_form(ask, Limits(tuple(body.value.flat), body.conditions, variable, point, 0), "this limit")
    return Closed(found.value.reshape(body.value.shape), found.conditions)
