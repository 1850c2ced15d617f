"""A change of variables under which a formula is shorter: a sum that is straight in a symbol takes that symbol's place."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

from ..core.derivatives import diff
from ..core.terms import ZERO, Substitution, Term, postorder, substitute, symbol
from ..kernel.ring import TooLarge
from ..kernel.tower import Tower

_LARGEST_SUM, _SHORT = 60, 1000


def straightened(terms: Sequence[Term], parts: Iterable[Term]) -> tuple[list[Term], list[Substitution]]:
    """The terms in variables that make the parts simple, and the steps back. It is one to one wherever the parts exist."""
    sums = [part for part in dict.fromkeys(parts) if part.op == "add" and _is_plain(part)]
    back: dict[str, Substitution] = {}
    while sums:
        whole, *sums = sums
        slopes = {name: diff(whole, name) for name in sorted(whole.free - back.keys())}
        if name := next((name for name, slope in slopes.items() if slope.op == "number" and slope is not ZERO), None):
            x = symbol(name)
            put = Substitution({name: (x - substitute(whole, x, ZERO)) / slopes[name]})
            terms, sums, back[name] = [*map(put, terms)], [*map(put, sums)], Substitution({name: whole})
    return list(terms), [*reversed(back.values())]


def shortened(terms: Sequence[Term], work: int) -> list[Term]:
    """Each term, or its normal form if that is short in straightened variables. Raises TooLarge if they do not help.

    Powers of long sums are what makes a normal form swell, so those sums become the variables.
    """
    changed, back = straightened(terms, (t.args[0] for t in postorder(terms) if t.op == "pow" and len(t.free) > 1))
    if not back:
        raise TooLarge
    tower = Tower(work=work)
    return [
        functools.reduce(lambda found, put: put(found), back, tower.expanded(ratio))
        if len(ratio.top) <= _SHORT
        else item
        for item, ratio in zip(terms, tower.normal(changed), strict=True)
    ]


def _is_plain(part: Term) -> bool:
    order = postorder([part])
    return len(order) <= _LARGEST_SUM and not any(item.op == "sign" for item in order)
