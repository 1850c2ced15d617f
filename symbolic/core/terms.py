"""Terms: real expressions as a shared graph that is never expanded.

Building and differentiating a term costs time in proportion to its graph. Ball arithmetic, the polynomial ring and
SymPy are three readers of the same graph, so a tensor is expanded only if a proof or a reader asks for it.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .flows import Solution
    from .integrals import Integrand

Array = NDArray[Any]  # of Term: NumPy has no type for the entries of an array of objects
Rational = int | Fraction


class NoClosedForm(Exception):
    """The exact route has no formula for this. The message says for what."""


class TooLarge(Exception):
    """Expanding this would pass the work limit."""


class Unspecified(NamedTuple):
    """A partial derivative of an unspecified smooth function: `orders` counts the derivatives in each argument."""

    name: str
    orders: tuple[int, ...]


class Foreign(Protocol):
    """A smooth function that a library defines, and of which only the derivatives are known here."""

    def __hash__(self) -> int: ...

    def partial(self, item: Term, position: int) -> Term: ...


Data: TypeAlias = "Rational | str | Unspecified | Foreign | Integrand | Solution | tuple[int, int] | None"
_FIELDS = {
    "number": "value", "symbol": "name", "pow": "exponent", "function": "unspecified", "foreign": "foreign",
    "integral": "integrand", "converges": "integrand", "flow": "solution", "lasts": "solution",
}  # fmt: skip
MANY_ARGUMENTS = 32
"""The entries of a matrix function share their arguments. From so many on, work on those is done once for all."""


class Term:
    """One node. Equal nodes are the same object.

    `op` is "number" (with a `value`), "symbol" (a `name`), "pi", "add", "mul", "pow" (a rational `exponent`), the name
    of an elementary function, "function" (`unspecified`), "foreign", "integral" or "converges" (`integrand`), "flow"
    or "lasts" (`solution`), or the name of a matrix function (one `entry` of its value). `data` is whichever of these
    the operation has.
    """

    __slots__ = ("__weakref__", "args", "data", "depth", "derivatives", "free", "op", "entry", *{*_FIELDS.values()})
    free: frozenset[str]
    depth: int
    name: str
    value: Rational
    exponent: Rational
    unspecified: Unspecified
    foreign: Foreign
    integrand: Integrand
    solution: Solution
    entry: tuple[int, int]

    def __init__(self, op: str, args: tuple[Term, ...], data: Data) -> None:
        self.op, self.data = op, data
        self.args, self.free, self.depth = (_summary if len(args) < MANY_ARGUMENTS else _shared_summary)(args)
        if data is not None:
            setattr(self, _FIELDS.get(op, "entry"), data)
        if op == "symbol":
            self.free = frozenset((self.name,))
        self.derivatives: dict[str, Term] = {}

    def __add__(self, other: Term | Rational) -> Term:
        return NotImplemented if isinstance(other, np.ndarray) else add(self, term(other))

    def __mul__(self, other: Term | Rational) -> Term:
        return NotImplemented if isinstance(other, np.ndarray) else mul(self, term(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Term:
        return mul(MINUS_ONE, self)

    def __sub__(self, other: Term | Rational) -> Term:
        return ZERO if other is self else self + -other

    def __rsub__(self, other: Term | Rational) -> Term:
        return -self + other

    def __truediv__(self, other: Term | Rational) -> Term:
        return mul(self, power(term(other), -1))

    def __rtruediv__(self, other: Term | Rational) -> Term:
        return mul(term(other), power(self, -1))

    def __pow__(self, exponent: Rational) -> Term:
        return power(self, exponent)


def _summary(args: tuple[Term, ...]) -> tuple[tuple[Term, ...], frozenset[str], int]:
    """The arguments, their symbols, and the depth of a term above them. A set of symbols is shared where it can be."""
    free: frozenset[str] = frozenset()
    depth = 0
    for arg in args:
        if arg.free is not free:
            if len(arg.free) >= MANY_ARGUMENTS:
                free = _union(free, arg.free)
            elif not arg.free <= free:
                free = free | arg.free if free else arg.free
        if arg.depth >= depth:
            depth = arg.depth + 1
    return args, free, depth


@functools.lru_cache(64)
def _union(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    return b if a <= b else a if b <= a else a | b


_shared_summary = functools.lru_cache(8)(_summary)
_INTERNED: WeakValueDictionary[tuple[str, tuple[Term, ...], Data], Term] = WeakValueDictionary()
_COUNTER = itertools.count()
PRINTABLE_BITS = 14_000  # Python refuses to print an integer of over 4,300 digits
_FOLDED_BITS = 6000  # a larger power of a number stays a power


def node(op: str, args: tuple[Term, ...] = (), data: Data = None) -> Term:
    """The one term with this operation, these arguments and this data. Nothing is simplified."""
    key = (op, args, data)
    found = _INTERNED.get(key)
    if found is None:
        found = Term(op, args, data)
        _INTERNED[op, found.args, data] = found
    return found


def term(value: Term | Rational) -> Term:
    if isinstance(value, Term):
        return value
    return node("number", (), int(value) if value.denominator == 1 else value)


def symbol(name: str) -> Term:
    return node("symbol", (), name)


def fresh(stem: str) -> Term:
    """A symbol that no other term holds. It prints as `stem`."""
    return symbol(f"{stem}#{next(_COUNTER)}")


def unused(stem: str, terms: Iterable[Term]) -> Iterator[Term]:
    """Symbols that the terms do not hold. They are the same in every run, so a certificate can name them."""
    taken = frozenset().union(*(item.free for item in terms))
    return (symbol(name) for k in itertools.count() if (name := f"{stem}#new{k}") not in taken)


def function(name: str, args: Iterable[Term]) -> Term:
    """An unspecified smooth function, applied."""
    args = tuple(args)
    return node("function", args, Unspecified(name, (0,) * len(args)))


ZERO, ONE, MINUS_ONE, HALF, PI = term(0), term(1), term(-1), term(Fraction(1, 2)), node("pi")


def add(*terms: Term) -> Term:
    """The sum, with its numbers collected at the end."""
    constant: Rational = 0
    rest = []
    for item in terms:
        if item.op == "number":
            constant += item.value
        else:
            rest.append(item)
    if constant:
        rest.append(term(constant))
    return node("add", tuple(rest)) if len(rest) > 1 else rest[0] if rest else ZERO


def mul(*terms: Term) -> Term:
    """The product, with its numbers collected in front."""
    constant: Rational = 1
    rest = []
    for item in terms:
        if item is ZERO:
            return ZERO
        if item.op == "number":
            constant *= item.value
        else:
            rest.append(item)
    if constant != 1:
        rest.insert(0, term(constant))
    return node("mul", tuple(rest)) if len(rest) > 1 else rest[0] if rest else ONE


def height(value: Rational) -> int:
    """The bits in a rational's numerator and denominator together."""
    return value.numerator.bit_length() + value.denominator.bit_length()


def power(base: Term, exponent: Rational) -> Term:
    """A rational power. With a fractional exponent it exists only for a base that is not negative."""
    if exponent.denominator == 1:
        exponent = int(exponent)
        if exponent == 0:
            return ONE
        if exponent == 1:
            return base
        if base.op == "pow" and base.exponent.denominator == 1:
            return power(base.args[0], base.exponent * exponent)
        if base.op == "number" and base is not ZERO and abs(exponent) * height(base.value) < _FOLDED_BITS:
            return term(Fraction(base.value) ** exponent)
    return base if base is ONE or (base is ZERO and exponent > 0) else node("pow", (base,), exponent)


def call(name: str, argument: Term) -> Term:
    """An elementary function, applied."""
    return ONE if name == "exp" and argument is ZERO else node(name, (argument,))


def is_root(item: Term) -> bool:
    return item.op == "pow" and item.exponent.denominator > 1


def is_rational_operation(item: Term) -> bool:
    """Whether the term's own operation is a sum, a product or a whole power."""
    return item.op in ("add", "mul") or (item.op == "pow" and item.exponent.denominator == 1)


def postorder(roots: Iterable[Term], known: Callable[[Term], bool] = lambda _: False) -> list[Term]:
    """Each node under `roots` once, after its arguments. Nodes that are `known` are neither listed nor entered."""
    order: list[Term] = []
    seen: set[Term] = set()
    entered: set[int] = set()
    stack: list[tuple[Term | None, Iterator[Term]]] = [(None, iter(roots))]
    while stack:
        parent, children = stack[-1]
        for child in children:
            if child not in seen and not known(child):
                seen.add(child)
                args = child.args
                if len(args) >= MANY_ARGUMENTS:
                    args = () if id(args) in entered else args
                    entered.add(id(child.args))
                stack.append((child, iter(args)))
                break
        else:
            stack.pop()
            if parent is not None:
                order.append(parent)
    return order


def is_rational(item: Term) -> bool:
    """Whether the term is a rational function of its symbols."""
    return all(not t.free or t.op == "symbol" or is_rational_operation(t) for t in postorder([item]))


def rebuild(old: Term, args: Iterable[Term]) -> Term:
    """The operation of `old` on other arguments."""
    if old.op == "add":
        return add(*args)
    if old.op == "mul":
        return mul(*args)
    if old.op == "pow":
        return power(next(iter(args)), old.exponent)
    return node(old.op, tuple(args), old.data)


class Substitution:
    """Replace symbols by terms, all at once. Call it on a term, or use `array`."""

    def __init__(self, values: Mapping[str, Term]) -> None:
        self._done = {symbol(name): value for name, value in values.items() if value is not symbol(name)}
        self._names = frozenset(key.name for key in self._done)

    def __call__(self, root: Term) -> Term:
        done = self._done
        for item in postorder([root], lambda t: t in done or self._names.isdisjoint(t.free)):
            done[item] = rebuild(item, [done.get(arg, arg) for arg in item.args])
        return done.get(root, root)

    def array(self, values: Array) -> Array:
        return each(self, values)


def substitute(root: Term, variable: Term, value: Term) -> Term:
    return Substitution({variable.name: value})(root)


def replaced(root: Term, parts: Mapping[Term, Term]) -> Term:
    """The term with whole parts replaced, outer ones first."""
    done = dict(parts)
    for item in postorder([root], done.__contains__):
        done[item] = rebuild(item, [done[arg] for arg in item.args])
    return done[root]


def array(values: object) -> Array:
    """An array of terms from a term, or from nested lists of them."""
    return np.asarray(values, dtype=object)


def each(operation: Callable[[Term], object], values: Array) -> Array:
    """The array of the operation's results on the entries."""
    return array([operation(value) for value in values.flat]).reshape(values.shape)
