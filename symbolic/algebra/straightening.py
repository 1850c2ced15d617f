"""A change of variables under which a formula is shorter: a sum that is linear in a symbol takes that symbol's place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..core.derivatives import solved_for
from ..core.terms import Substitution, Term, postorder, symbol

_LARGEST_SUM = 60


def changes(parts: Iterable[Term]) -> Iterator[tuple[Term, str, Substitution]]:
    """One change after another: a sum, the symbol whose place it takes, and the substitution that makes it so."""
    sums = [part for part in dict.fromkeys(parts) if part.op == "add" and len(postorder([part])) <= _LARGEST_SUM]
    taken: set[str] = set()
    while sums:
        whole, *sums = sums
        for name in sorted(whole.free - taken):
            if value := solved_for(whole, name, symbol(name)):
                yield whole, name, (put := Substitution({name: value}))
                sums = [*map(put, sums)]
                taken.add(name)
                break


def raised_sums(terms: Sequence[Term]) -> list[Term]:
    """The bases of powers in several symbols. Powers of long sums are what makes a normal form swell."""
    return [t.args[0] for t in postorder(terms) if t.op == "pow" and len(t.free) > 1]
