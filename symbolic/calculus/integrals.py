"""Definite integrals of arrays. A prover supplies each closed form, and the kernel has checked it."""

from __future__ import annotations

from ..core.conditions import Closed, Path, distinct
from ..core.terms import Array, NoClosedForm, array, each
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
