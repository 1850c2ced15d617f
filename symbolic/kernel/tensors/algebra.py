"""The normal form of an array's entry, for every size.

An entry is an ordinary term. Each of its *atoms* is a symbol that stands for one connected network, in canonical form.
So arithmetic is that of terms, and summing over an index is the one new operation: it multiplies out, and joins the
atoms that hold the index. Axioms: finite sums are linear and may be reordered, Σᵢ δᵢⱼ fᵢ = fⱼ, and
Faulhaber's formula.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from flint import fmpq_poly

from ...core import derivatives
from ...core.conditions import Condition
from ...core.expansion import Monomial, canonical, expand, product, shortened, text
from ...core.kinks import integral_kinks, kink_arguments
from ...core.terms import ONE, ZERO, NoClosedForm, Substitution, Term, add, mul, power, symbol
from ..rings.generators import fraction
from .networks import Factor, Head, Index, Indexed, Kind, Match, Network, Symmetry, matches, relabelled

Values = Mapping[str, Term | Indexed]  # for scalars and indices, and for arrays by their heads' keys
_HIGHEST_POWER, _MOST_PARAMETERS = 6, 3
ENTRYWISE = Kind("entrywise", lambda _, args: args[0], lambda _, args, changes: changes[0])
"""A term that is not a polynomial in an index's entries, as a function of its indices."""


def _power_sum(exponent: int, size: Term) -> Term:
    """Of the whole numbers below the size, by Faulhaber's formula."""
    coefficients = enumerate(fmpq_poly.bernoulli_poly(exponent + 1).coeffs())
    return add(*(size**k * fraction(own / (exponent + 1)) for k, own in coefficients if k))


class Algebra:
    """The indices, heads and atoms of one claim, with the operations on entries and what is known of them.

    `laws` hold for all values of their indices. An equation that can be used from left to right is in `rewrites` instead.

    `shown` says whether a condition is known to hold. Differentiation asks it, and lists the `kinks` that it meets.
    """

    def __init__(self, shown: Callable[[Condition], bool]) -> None:
        self.sizes: dict[str, Term] = {}  # of each index
        self.atoms: dict[str, Network] = {}
        self.heads: dict[str, Head] = {}
        self.laws: dict[Condition, None] = {}
        self.rewrites: dict[Term, Term] = {}
        self.naturals: set[str] = set()  # the integer symbols that are not negative
        self.positions: set[tuple[Term, Term]] = set()  # each with a size that it is below
        self.definite: dict[Head, bool] = {}  # the positive semidefinite matrices, and whether each is definite
        self.splits: list[list[Indexed]] = []  # the ways in which sizes were cut into blocks
        self.shown, self.kinks = shown, list[Term]()
        self._depends: dict[str, frozenset[str]] = {}
        self._contracted: dict[Network, Term] = {}
        self._names, self._other_names = (map(f"#{letter}{{:09}}".format, itertools.count()) for letter in "tu")

    def index(self, size: Term, name: str = "") -> Term:
        """A symbol for any whole number from 0 to size − 1. Without a name it is new, and must not reach a goal."""
        self.sizes[name := name or next(self._names)] = size
        return symbol(name)

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """The context in which a prover works. It names its indices apart, so that what follows does not depend on its search."""
        kept = self._names, self.shown
        self._names, self.shown = self._other_names, lambda _: False
        try:
            yield
        finally:
            self._names, self.shown = kept

    def shape(self, array: Indexed) -> tuple[Term, ...]:
        return tuple(self.sizes[axis.name] for axis in array.axes)

    def mentions(self, *terms: Term) -> frozenset[str]:
        """The symbols, arrays and indices on which the terms depend."""
        return frozenset().union(*(self._depends.get(name, (name,)) for item in terms for name in item.free))

    def indices(self, *terms: Term) -> list[Term]:
        return [symbol(name) for name in sorted(self.mentions(*terms)) if name in self.sizes]

    def holding(self, item: Term, names: Iterable[str]) -> list[str]:
        """The term's symbols that are among these names, or depend on one."""
        wanted = {*names}
        return sorted(name for name in item.free if not wanted.isdisjoint(self._depends.get(name, (name,))))

    def array(self, shape: Iterable[Term], entry: Callable[..., Term]) -> Indexed:
        axes = tuple(map(self.index, shape))
        return Indexed(axes, entry(*axes))

    def at(self, array: Indexed, *positions: Term) -> Term:
        return self.substitute(array.entry, {axis.name: own for axis, own in zip(array.axes, positions, strict=True)})

    def constant(self, key: str, shape: Sequence[Term], symmetries: tuple[Symmetry, ...] = ()) -> Indexed:
        """The array with this name."""
        head = self.heads.setdefault(key, Head(key, (*shape,), frozenset({key}), symmetries))
        return self.array(shape, lambda *axes: self.entry(head, *axes))

    def delta(self, size: Term, i: Term, j: Term) -> Term:
        """Kronecker's delta, for positions below the size."""
        if (apart := canonical(i - j)).op == "number" or size is ONE:
            return ONE if apart is ZERO or size is ONE else ZERO
        head = self.heads.setdefault(key := f"@delta {text(size)}", Head(key, (size, size), symmetries=((1, (1, 0)),)))
        return self._contract(Network((), ((head, (canonical(i), canonical(j))),)))

    def is_delta(self, head: Head) -> bool:
        return len(head.shape) == 2 and head.key == f"@delta {text(head.shape[0])}"

    def entry(self, head: Head, *positions: Term) -> Term:
        if self.is_delta(head):
            return self.delta(head.shape[0], *positions)
        slots = (ZERO if size is ONE else canonical(own) for own, size in itertools.zip_longest(positions, head.shape))
        return self._contract(Network((), ((head, (*slots,)),)))

    def applied(
        self, kind: Kind, args: Sequence[Indexed], shape: Sequence[Term], symmetries: tuple[Symmetry, ...] = ()
    ) -> Indexed:
        """A function's value, which is not taken apart."""
        head, given = self._head(kind, args, (*shape,), symmetries)
        return self.array(shape, lambda *axes: self.entry(head, *axes, *given))

    def _head(
        self, kind: Kind, args: Sequence[Indexed], shape: tuple[Term, ...], symmetries: tuple[Symmetry, ...]
    ) -> tuple[Head, tuple[Term, ...]]:
        """The head, and the indices that its parameters stand for. Those take the order that gives the least key."""
        if self.indices(*(size for arg in args for size in self.shape(arg))):
            raise NoClosedForm("a product whose length depends on another's index")
        args = [Indexed(arg.axes, canonical(arg.entry)) for arg in args]
        free = dict.fromkeys(own for arg in args for own in self.indices(arg.entry) if own not in arg.axes)
        parameters, options = tuple(self.index(ZERO, f"#p{k}") for k in range(len(free))), []
        for order in itertools.permutations(free) if len(free) <= _MOST_PARAMETERS else [(*free,)]:
            plain = tuple(self.standard(arg, dict(zip(order, parameters, strict=True))) for arg in args)
            parts = (f"{'·'.join(map(text, arg.axes))}↦{text(arg.entry)}" for arg in plain)
            options.append((f"@{kind.name} {shortened(';'.join(parts))}/{len(free)}", plain, order))
        key, plain, order = min(options, key=lambda option: option[0])
        depends = self.mentions(*(arg.entry for arg in plain), *(size for arg in plain for size in self.shape(arg)))
        head = Head(
            key,
            shape,
            frozenset(name for name in depends if name not in self.sizes),
            symmetries,
            kind,
            plain,
            parameters,
        )
        return self.heads.setdefault(key, head), order

    def standard(self, array: Indexed, renamed: Mapping[Term, Term] | None = None) -> Indexed:
        """The array in canonical form, with axes that are the same for all arrays of its shape."""
        axes = tuple(self.index(size, f"#a{k}:{text(size)}") for k, size in enumerate(self.shape(array)))
        values = {**(renamed or {}), **dict(zip(array.axes, axes, strict=True))}
        return Indexed(axes, canonical(self.substitute(array.entry, {k.name: own for k, own in values.items()})))

    def total(self, item: Term, *indices: Term) -> Term:
        """The sum over the indices. The term must exist at each of their values."""
        for index in indices:
            if (size := self.sizes[index.name]) in (ZERO, ONE):
                item = self.substitute(item, {index.name: ZERO}) if size is ONE else ZERO
            else:
                parts = expand(item, {*self.holding(item, [index.name])}).items()
                item = add(*(weight * self._summed(monomial, index, size) for monomial, weight in parts))
        return item

    def _summed(self, monomial: Monomial, index: Term, size: Term) -> Term:
        if not monomial or (len(monomial) == 1 and monomial[0][0] is index and monomial[0][1] in range(_HIGHEST_POWER)):
            return _power_sum(int(monomial[0][1]) if monomial else 0, size)
        sizes, factors = [size], list[Factor]()
        for position, (base, exponent) in enumerate(monomial):
            network = self.atoms.get(base.name) if base.op == "symbol" else None
            if not network or exponent not in range(_HIGHEST_POWER + 1) or not self._is_plain_in(network, index):
                head, given = self._head(ENTRYWISE, [Indexed((), power(base, exponent))], (), ())
                factors.append((head, tuple(0 if own is index else own for own in given)))
                continue
            (head, slots), *others = network.factors
            if self.is_delta(head) and head.shape[0] is size and not others and not network.sizes:
                (other,) = (own for own in slots if own is not index and isinstance(own, Term))
                return self.substitute(product(monomial[:position] + monomial[position + 1 :]), {index.name: other})
            for start in range(len(sizes), len(sizes) + int(exponent) * len(network.sizes), len(network.sizes) or 1):
                factors += self._joined(network, index, start)
                sizes += network.sizes
            factors += self._joined(network, index, 0) * (0 if network.sizes else int(exponent))
        return self._contract(Network((*sizes,), (*factors,)))

    def _joined(self, network: Network, index: Term, start: int) -> list[Factor]:
        return [
            (head, tuple(k + start if isinstance(k, int) else 0 if k is index else k for k in slots))
            for head, slots in network.factors
        ]

    def _is_plain_in(self, network: Network, index: Term) -> bool:
        """Whether the index only fills whole slots, and is not part of a position such as i + 1 or of a size."""
        others = [k for _, slots in network.factors for k in slots if isinstance(k, Term) and k is not index]
        return all(index.name not in own.free for own in (*others, *network.sizes))

    def _contract(self, network: Network) -> Term:
        """The value of a connected network."""
        if network not in self._contracted:
            self._contracted[network] = self._rewritten(network) or self._atom(*relabelled(network))
        return self._contracted[network]

    def _rewritten(self, network: Network) -> Term | None:
        heads = {head for head, _ in network.factors}
        for atom, value in self.rewrites.items():
            if all(head in heads for head, _ in self.atoms[atom.name].factors):
                for match in self.matches(atom, network):
                    summed, rest, values = self.context(network, match)
                    return self.total(rest * self.substitute(value, values), *summed)
        return None

    def _atom(self, sign: int, network: Network) -> Term:
        def written(head: Head, slots: Sequence[Index]) -> str:
            return f"{head.key}[{','.join(f'${k}' if isinstance(k, int) else text(k) for k in slots)}]"

        parts = [*(f"Σ{text(size)}" for size in network.sizes), *itertools.starmap(written, network.factors)]
        if (name := shortened(f"{{{' '.join(parts)}}}")) not in self.atoms:
            terms = [*network.sizes, *(k for _, slots in network.factors for k in slots if isinstance(k, Term))]
            self.atoms[name] = network
            self._depends[name] = self.mentions(*terms).union(*(head.depends for head, _ in network.factors))
        return symbol(name) * sign

    def matches(self, atom: Term, network: Network) -> Iterable[Match]:
        """The atom's matches in the network, as a pattern in which each of its indices stands for any."""
        return matches(self.atoms[atom.name], frozenset(own.name for own in self.indices(atom)), network)

    def context(self, network: Network, match: Match) -> tuple[list[Term], Term, dict[str, Term]]:
        """What stands around a matched part: the indices still summed over, the other factors, and the part's indices."""
        indices = [*map(self.index, network.sizes)]
        inner = {own for k, own in match.values.items() if isinstance(k, int)}
        values = {
            k.name: indices[own] if isinstance(own, int) else own
            for k, own in match.values.items()
            if isinstance(k, Term)
        }
        rest = mul(*(self.factor(factor, indices) for factor in match.rest)) * match.sign
        return [own for k, own in enumerate(indices) if k not in inner], rest, values

    def factor(self, factor: Factor, indices: Sequence[Term], values: Values | None = None) -> Term:
        """One factor of a network as a term, with these indices for those summed over, and with `values` put in."""
        head, values = factor[0], values or {}
        slots = [indices[k] if isinstance(k, int) else self.substitute(k, values) for k in factor[1]]
        if isinstance(given := values.get(head.key), Indexed):
            return self.at(given, *slots)
        distinct = {own for own in slots[len(head.shape) :] if head.shape and own.op == "symbol" and self.indices(own)}
        if head.kind is None or (len(distinct) == len(head.parameters) and head.depends.isdisjoint(values)):
            return self.entry(head, *slots)
        return self.at(head.kind.build(self, self.arguments(head, slots, values)), *slots[: len(head.shape)])

    def factor_product(self, network: Network, indices: Sequence[Term], values: Values | None = None) -> Term:
        return mul(*(self.factor(own, indices, values) for own in network.factors))

    def arguments(self, head: Head, slots: Sequence[Term], values: Values) -> list[Indexed]:
        given = {**values, **{k.name: own for k, own in zip(head.parameters, slots[len(head.shape) :], strict=True)}}

        def argument(arg: Indexed) -> Indexed:
            axes = tuple(self.index(canonical(self.substitute(size, values))) for size in self.shape(arg))
            renamed = {k.name: own for k, own in zip(arg.axes, axes, strict=True)}
            return Indexed(axes, self.substitute(arg.entry, given | renamed))

        return [*map(argument, head.args)]

    def substitute(self, item: Term, values: Values) -> Term:
        """The term with values for symbols, indices and arrays, all at once, also inside the atoms."""
        changes: dict[str, Term] = {}
        for name in self.holding(item, values):
            if not (network := self.atoms.get(name)):
                value = values[name]
                changes[name] = value.entry if isinstance(value, Indexed) else value
            elif renamed := self._renamed(name, values):
                changes[name] = self._contract(renamed)
            else:
                indices = [self.index(canonical(self.substitute(size, values))) for size in network.sizes]
                changes[name] = self.total(self.factor_product(network, indices, values), *indices)
        return Substitution(changes)(item) if changes else item

    def _renamed(self, name: str, values: Values) -> Network | None:
        """The atom's network, if the values only give new and different names to its indices."""
        network, depends, new = self.atoms[name], self._depends[name], dict[Index, Index]()
        for old in depends.intersection(values):
            value, index = values[old], symbol(old)
            plain = isinstance(value, Term) and value.op == "symbol" and value.name in self.sizes and old in self.sizes
            if not plain or not isinstance(value, Term) or not self._is_plain_in(network, index):
                return None
            new[index] = value
        if len({*new.values(), *(symbol(own) for own in depends if own not in values)}) < len(depends):
            return None
        return Network(
            network.sizes, tuple((head, tuple(new.get(k, k) for k in slots)) for head, slots in network.factors)
        )

    def diff(self, item: Term, name: str, positions: Sequence[Term]) -> Term:
        """The derivative by a symbol, or by the entry at these positions of the array whose key is `name`."""

        def of_factor(factor: Factor, indices: Sequence[Term]) -> Term:
            head, slots = factor[0], [indices[k] if isinstance(k, int) else k for k in factor[1]]
            if head.kind is None:
                return mul(*itertools.starmap(self.delta, zip(head.shape, slots, positions, strict=True)))
            args = self.arguments(head, slots, {})
            changes = [Indexed(arg.axes, self.diff(arg.entry, name, positions)) for arg in args]
            return self.at(head.kind.slope(self, args, changes), *slots[: len(head.shape)])

        def of_atom(network: Network) -> Term:
            indices = [*map(self.index, network.sizes)]
            values = [self.factor(own, indices) for own in network.factors]
            moving = [(k, own) for k, own in enumerate(network.factors) if name in own[0].depends]
            return self.total(
                add(*(mul(*values[:k], of_factor(own, indices), *values[k + 1 :]) for k, own in moving)), *indices
            )

        moving = self.holding(item, [name])
        self.kinks += [*kink_arguments([item], moving), *integral_kinks([item], moving)]
        return add(
            *(derivatives.diff(item, own) * (of_atom(self.atoms[own]) if own != name else ONE) for own in moving)
        )

    def equate(self, gap: Term, assumed: bool = False) -> None:
        """Learn that a term is zero, for all values of its indices. Unless `assumed`, it is so wherever it exists."""
        indices = self.indices(gap := canonical(gap))
        if gap is ZERO or any(index.name.startswith("#p") for index in indices):  # whose range is not known
            return
        atoms = sorted((name for name in gap.free if name in self.atoms), key=lambda name: (self._weight(name), name))
        opened = [
            name for name in atoms if self.indices(symbol(name)) and not self.is_delta(self.atoms[name].factors[0][0])
        ]
        leading = opened if indices else [name for name in atoms if self._weight(name) == self._weight(atoms[-1])]
        value = derivatives.solved_for(gap, leading[0]) if len(leading) == 1 else None
        if value and self.indices(atom := symbol(leading[0])) == indices and self._is_pattern(atom, assumed):
            self.rewrites[atom] = value
        elif not self._learn_symmetry(gap, indices):
            self.laws[Condition(gap, "==")] = None
        self._contracted.clear()

    def rewrite(self, atom: Term, value: Term) -> None:
        """Learn that an atom equals a term with fewer factors, for all values of its indices."""
        if self._is_pattern(atom, assumed=False):
            self.rewrites[atom] = value
            self._contracted.clear()

    def _is_pattern(self, atom: Term, assumed: bool) -> bool:
        """Whether each index may stand for any position. That of an assumption must then run through a whole axis."""
        network = self.atoms[atom.name]
        axes = [pair for head, slots in network.factors for pair in zip(slots, head.shape, strict=False)]
        return all(
            self._is_plain_in(network, index) and (not assumed or (index, self.sizes[index.name]) in axes)
            for index in self.indices(atom)
        )

    def _weight(self, name: str) -> tuple[int, int]:
        return len(self.atoms[name].factors), len(self.atoms[name].sizes)

    def _learn_symmetry(self, gap: Term, indices: Sequence[Term]) -> bool:
        for name in sorted(gap.free & self.atoms.keys()):
            head = self.atoms[name].factors[0][0]
            if (
                not head.kind
                and not head.symmetries
                and head.shape == (*(self.sizes[k.name] for k in indices),) == head.shape[:1] * 2
            ):
                entry, turned = self.entry(head, *indices), self.entry(head, *indices[::-1])
                for sign in (
                    sign for sign in (1, -1) for side in (1, -1) if canonical(side * (entry - sign * turned)) is gap
                ):
                    head.symmetries = ((sign, (1, 0)),)
                    return True
        return False

    def forget(self, name: str) -> None:
        """Drop all that was learnt of a symbol that has served its purpose."""
        self.laws = {law: None for law in self.laws if name not in self.mentions(law.term)}
        self.rewrites = {atom: value for atom, value in self.rewrites.items() if name not in self.mentions(atom, value)}
        self.heads = {key: head for key, head in self.heads.items() if name not in head.depends}
