"""Readable terms from normal forms: factored, with a zero exactly zero."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

from ..algebra.presentation import Presentation, TermBuilder
from ..algebra.straightening import changes, raised_sums
from ..core.conditions import Condition
from ..core.terms import ZERO, Array, Rational, Substitution, Term, array, postorder
from ..kernel.rings.angles import combination
from ..kernel.rings.ring import WORK, TooLarge, Undefined
from ..kernel.rings.tower import Tower
from .prove import is_identically_zero

_RESIDUAL_WORK, _RESIDUAL_TERMS, _SHORT = 20_000_000, 2000, 1000


class Simplifier:
    """Simplifies arrays of terms. Work is shared between calls, so related arrays should go through the same one."""

    def __init__(self, known: Sequence[Condition] = (), work: int = WORK, most_terms: int | None = None) -> None:
        self._tower = Tower(work=work)
        self._known, self._most_terms = known, most_terms
        self._done: dict[Term, Term] = {ZERO: ZERO}

    def __call__(self, values: Array) -> Array:
        pending = [t for t in dict.fromkeys(values.flat) if t not in self._done]
        ratios = self._tower.normal(pending)
        if self._most_terms and sum(len(ratio.top) for ratio in ratios) > self._most_terms:
            raise TooLarge
        present = Presentation(self._tower, TermBuilder())
        for item, ratio in zip(pending, ratios, strict=True):
            written = present(ratio) if ratio.top else ZERO
            # The coarse normal form cannot see every zero.
            self._done[item] = ZERO if self._tower.dependent and is_identically_zero(written, self._known) else written
        return array([self._done[t] for t in values.flat]).reshape(values.shape)


def simplified(item: Term) -> Term:
    return Simplifier()(array(item)).item()


def nonconstant_factors(item: Term) -> dict[Term, int]:
    """The factors of a term that is not zero, up to a constant, with their exponents."""
    tower = Tower()
    ratio = tower.normal([item])[0]
    return {tower.polynomial(tower.ring.factors[k]): n for k, n in tower.split(ratio)[1].items()}


def dependence(terms: Sequence[Term]) -> list[Rational] | None:
    """Rational weights that make the last term from the others, if there are any."""
    tower = Tower()
    *others, last = tower.normal(terms)
    return combination(tower.ring, last, others)


def residuals(terms: Sequence[Term]) -> list[Term] | None:
    """The terms' normal forms, factored, if they are short. They have the terms' values wherever both exist."""
    try:
        coarse = _short_forms(terms, False, _RESIDUAL_WORK // 10)
    except TooLarge:
        with contextlib.suppress(TooLarge, Undefined):
            terms = _shortened(terms, _RESIDUAL_WORK)
        coarse = None
    found = [coarse] if coarse else []
    for fine in (True,) if coarse else (False, True):
        with contextlib.suppress(TooLarge):
            found.append(_short_forms(terms, fine, _RESIDUAL_WORK))
    return min(found, key=lambda forms: len(postorder(forms)), default=None)


def _short_forms(terms: Sequence[Term], fine: bool, work: int) -> list[Term]:
    tower = Tower(fine=fine, work=work)
    ratios = [ratio for ratio in tower.normal_where_defined(terms) if ratio]
    if len(ratios) < len(terms) or sum(len(ratio.top) for ratio in ratios) > _RESIDUAL_TERMS:
        raise TooLarge
    return [*map(tower.factored, ratios)]


def _shortened(terms: Sequence[Term], work: int) -> list[Term]:
    """Each term, or its normal form if that is short in straightened variables. Raises TooLarge if they do not help."""
    changed, back = terms, list[Substitution]()
    for whole, name, put in changes(raised_sums(terms)):
        changed, back = [*map(put, changed)], [Substitution({name: whole}), *back]
    if not back:
        raise TooLarge
    tower = Tower(work=work)
    return [
        functools.reduce(lambda found, put: put(found), back, tower.expanded(ratio))
        if len(ratio.top) <= _SHORT
        else item
        for item, ratio in zip(terms, tower.normal(changed), strict=True)
    ]
