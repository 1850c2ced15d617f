"""Tensor networks: sums, over some indices, of products of arrays' entries. Their canonical form, and their parts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ...core.expansion import text
from ...core.terms import Term

if TYPE_CHECKING:
    from .algebra import Algebra

Index = int | Term  # one that the network sums over, or a position
Symmetry = tuple[int, tuple[int, ...]]  # a sign, and the order of the slots that gives it
_MOST_TIES = 48


class Indexed(NamedTuple):
    """An array, as its entry at the indices `axes`."""

    axes: tuple[Term, ...]
    entry: Term


@dataclass(frozen=True)
class Kind:
    """A function of arrays. `build` applies it, and `slope` gives its change from the arguments and their changes."""

    name: str
    build: Callable[[Algebra, Sequence[Indexed]], Indexed]
    slope: Callable[[Algebra, Sequence[Indexed], Sequence[Indexed]], Indexed]


@dataclass(eq=False)
class Head:
    """An array that is not taken apart: a symbol, or a function's value. Equal keys mean equal values.

    Its slots are one for each size in `shape`, and then one for each of the `parameters`, which are indices in `args`.
    `depends` names the symbols in it.
    """

    key: str
    shape: tuple[Term, ...]
    depends: frozenset[str] = frozenset()
    symmetries: tuple[Symmetry, ...] = ()
    kind: Kind | None = None
    args: tuple[Indexed, ...] = ()
    parameters: tuple[Term, ...] = ()

    def variants(self, slots: tuple[Index, ...]) -> list[tuple[int, tuple[Index, ...]]]:
        rest = slots[len(self.shape) :]
        return [(1, slots), *((sign, (*(slots[k] for k in order), *rest)) for sign, order in self.symmetries)]


Factor = tuple[Head, tuple[Index, ...]]


class Network(NamedTuple):
    """The product of the factors, summed over each index k from 0 to `sizes[k]` − 1."""

    sizes: tuple[Term, ...]
    factors: tuple[Factor, ...]


class Match(NamedTuple):
    """A network is `sign` times a pattern, whose indices have these `values`, times the `rest` of the factors."""

    sign: int
    values: dict[Index, Index]
    rest: tuple[Factor, ...]


def relabelled(network: Network) -> tuple[int, Network]:
    """The network with its indices and factors in the least order, and the sign that this takes. It is 0 if both signs do."""
    states: dict[tuple[tuple[int, ...], tuple[Factor, ...]], int] = {((), network.factors): 1}
    found: list[Factor] = []
    while len(found) < len(network.factors):
        options = []
        for (labels, rest), sign in states.items():
            for factor in dict.fromkeys(rest):
                for flip, slots in factor[0].variants(factor[1]):
                    wider = tuple(dict.fromkeys((*labels, *(k for k in slots if isinstance(k, int)))))
                    code = [
                        (wider.index(k), text(network.sizes[k])) if isinstance(k, int) else (-1, text(k)) for k in slots
                    ]
                    apart = all(k >= len(labels) for k, _ in code)
                    options.append(((apart, factor[0].key, code), wider, rest, factor, slots, sign * flip))
        least, states = min(options, key=lambda option: option[0]), {}
        for order, wider, rest, factor, _, sign in options:
            if order == least[0] and len(states) < _MOST_TIES:
                k = rest.index(factor)
                if states.setdefault((wider, rest[:k] + rest[k + 1 :]), sign) != sign:
                    return 0, network
        found.append((least[3][0], tuple(least[1].index(k) if isinstance(k, int) else k for k in least[4])))
    ((labels, _), sign), *_ = states.items()
    return sign * (len({*states.values()}) == 1), Network(tuple(network.sizes[k] for k in labels), (*found,))


def matches(pattern: Network, variables: frozenset[str], network: Network) -> Iterator[Match]:
    """The ways in which the pattern is a part of the network. The indices that it sums over must occur nowhere else."""

    def extended(wanted: tuple[Factor, ...], match: Match) -> Iterator[Match]:
        if not wanted:
            inner = [own for k, own in match.values.items() if isinstance(k, int)]
            outer = [own for k, own in match.values.items() if not isinstance(k, int)]
            if len({*inner}) == len(inner) and {*inner}.isdisjoint(
                [*outer, *(k for _, own in match.rest for k in own)]
            ):
                yield match
            return
        for position, (head, found) in enumerate(match.rest):
            for sign, slots in head.variants(found) if head is wanted[0][0] else ():
                values = dict(match.values)
                if all(fits(k, own, values) for k, own in zip(wanted[0][1], slots, strict=True)):
                    rest = match.rest[:position] + match.rest[position + 1 :]
                    yield from extended(wanted[1:], Match(match.sign * sign, values, rest))

    def fits(k: Index, own: Index, values: dict[Index, Index]) -> bool:
        if isinstance(k, int):
            return isinstance(own, int) and network.sizes[own] is pattern.sizes[k] and values.setdefault(k, own) == own
        return values.setdefault(k, own) == own if k.op == "symbol" and k.name in variables else k is own

    return extended(pattern.factors, Match(1, {}, network.factors))
