"""The checked tree of an expression: names resolved, definitions expanded and shapes known. Both routes read it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from .errors import InputError
from .syntax import DEEPEST

MOST_ENTRIES = 100_000
_LARGEST_NUMBER_BITS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """An array-valued function of the symbols in `free`. Equal nodes are the same object.

    `kind` is "array", or "metric", "map" or "field" for an array that also has `coords`, or "layers" for a list of maps
    that do not make an array. `op` is a word of the vocabulary or one of the operations in `routes`.
    """

    op: str
    args: tuple[Node, ...]
    data: Any
    shape: tuple[int, ...]
    kind: str
    coords: tuple[str, ...]
    time: str | None
    free: frozenset[str]
    axes: tuple[str, ...]
    """The coordinates that name the array's indices, if that is known."""
    slots: str | None
    """For a tensor, u for each upper index and d for each lower one."""
    row: bool
    """Whether it is a transposed vector. Only `@` and `kron` tell that from a vector."""
    depth: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _interned, (self._key(self.args, self.free),)

    def _key(self, args: tuple[Node, ...], free: frozenset[str]) -> tuple[Any, ...]:
        return (
            self.op,
            args,
            self.data,
            self.shape,
            self.kind,
            self.coords,
            self.time,
            free,
            self.axes,
            self.slots,
            self.row,
        )

    def as_row(self, row: bool = True) -> Node:
        return _interned((*self._key(self.args, self.free)[:-1], row))

    def describe(self) -> str:
        if self.kind == "layers":
            return "a list of maps of different sizes"
        if self.row:
            return f"a row of {self.shape[0]} entries"
        name = self.kind if self.kind != "array" else ("scalar", "vector", "matrix", "array")[min(len(self.shape), 3)]
        return f"{'an' if name == 'array' else 'a'} {name}" + (f" of shape {list(self.shape)}" if self.shape else "")


_INTERNED: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def make(
    op: str,
    args: Sequence[Node] = (),
    shape: tuple[int, ...] = (),
    data: Any = None,
    *,
    kind: str = "array",
    coords: tuple[str, ...] = (),
    time: str | None = None,
    free: Iterable[str] | None = None,
    axes: tuple[str, ...] = (),
    slots: str | None = None,
) -> Node:
    """`free` defaults to the arguments' free symbols. The coordinates are always free."""
    names = frozenset(coords).union(*([free] if free is not None else [arg.free for arg in args]))
    if kind in ("metric", "field"):
        axes, slots = coords, "dd" if kind == "metric" else "u"
    elif op in ("add", "mul", "at") and shape:
        like = {(arg.axes, arg.slots) for arg in args if arg.shape}
        axes, slots = like.pop() if len(like) == 1 else ((), None)
    row = any(arg.row and arg.shape == shape for arg in args)  # as in a sum, a multiple or a derivative
    return _interned((op, tuple(args), data, shape, kind, coords, time, names, axes, slots, row))


def _interned(key: tuple[Any, ...]) -> Node:
    found = _INTERNED.get(key)
    if found is None:
        _, args, _, shape = key[:4]
        depth = 1 + max((arg.depth for arg in args), default=0)
        if depth > DEEPEST:
            raise InputError(f"the expression is nested more than {DEEPEST} deep")
        if math.prod(shape) > MOST_ENTRIES:
            raise InputError(f"an array may have {MOST_ENTRIES:,} entries at most, and this has shape {list(shape)}")
        found = _INTERNED[key] = Node(*key, depth)  # type: ignore[call-arg]
    return found


def number(value: int | Fraction) -> Node:
    value = Fraction(value)
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > _LARGEST_NUMBER_BITS:
        raise InputError("a number may have 3,000 digits at most")
    return make("number", data=value)


def symbol(name: str) -> Node:
    return make("symbol", data=name, free=[name])


def symbols(name: str, shape: tuple[int, ...], position: tuple[int, ...] = ()) -> Node:
    """One symbol, or an array of them with names such as "A[0,1]"."""
    if len(position) == len(shape):
        return symbol(f"{name}[{','.join(map(str, position))}]" if shape else name)
    return array([symbols(name, shape, (*position, k)) for k in range(shape[len(position)])])


def array(items: Sequence[Node]) -> Node:
    return make("array", items, (len(items), *items[0].shape))


def add(*terms: Node) -> Node:
    if all(t.op == "number" for t in terms):
        return number(sum(t.data for t in terms))
    return terms[0] if len(terms) == 1 else make("add", terms, terms[0].shape)


def mul(*factors: Node) -> Node:
    """At most one factor is not a scalar."""
    if all(f.op == "number" for f in factors):
        product = number(1)
        for factor in factors:
            product = number(product.data * factor.data)
        return product
    return factors[0] if len(factors) == 1 else make("mul", factors, max(f.shape for f in factors))


def negative(value: Node) -> Node:
    return mul(number(-1), value)


def power(base: Node, exponent: int | Fraction) -> Node:
    if base.op == "number" and exponent.denominator == 1 and (base.data or exponent > 0):
        bits = max(base.data.numerator.bit_length(), base.data.denominator.bit_length()) - 1
        if bits * abs(exponent) <= _LARGEST_NUMBER_BITS // 2:
            return number(base.data ** int(exponent))
    return make("pow", [base], base.shape, Fraction(exponent))


def at(body: Node, values: Mapping[str, Node]) -> Node:
    """The body with these symbols bound. It stays a metric, map or field unless its coordinates or time are bound."""
    values = {name: value for name, value in values.items() if name in body.free and value is not symbol(name)}
    if not values:
        return body
    free = (body.free - set(values)).union(*(value.free for value in values.values()))
    time = None if body.time in values else body.time
    captured = time is not None and any(time in value.free for value in values.values())
    if body.kind == "array" or captured or not set(values).isdisjoint(body.coords):
        return make("at", [body, *values.values()], body.shape, tuple(values), free=free)
    return make(
        "at",
        [body, *values.values()],
        body.shape,
        tuple(values),
        kind=body.kind,
        coords=body.coords,
        time=time,
        free=free,
    )


def index(value: Node, position: tuple[int, ...]) -> Node:
    if value.op == "array" and all(arg.op in ("symbol", "array") or arg.kind == "map" for arg in value.args):
        item = value.args[position[0]]
        if item.kind == "map" or all(part.op in ("symbol", "array") for part in walk([value])):
            return index(item, position[1:]) if position[1:] else item
    return make("index", [value], value.shape[len(position) :], position, axes=value.axes)


def entries(value: Node) -> list[Node]:
    """The scalar entries, in row-major order."""
    return [e for k in range(value.shape[0]) for e in entries(index(value, (k,)))] if value.shape else [value]


def bound(node: Node) -> tuple[str, ...]:
    """The symbols that the node binds, apart from its coordinates and time."""
    if node.op in ("integrate", "prodint", "limit"):
        return node.data[:1]
    return node.data if node.op == "at" else node.data.variables if node.op == "function" else ()


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Each node once, parents first."""
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    for node in pending:
        yield node
        for arg in node.args:
            if arg not in seen:
                seen.add(arg)
                pending.append(arg)


def replaced(root: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with some nodes exchanged for others of the same shape. A symbol among them must be bound nowhere."""
    done = dict(changes)
    symbols = {old.data: new.free for old, new in changes.items() if old.op == "symbol"}

    def visit(node: Node) -> Node:
        if node not in done:
            free = frozenset().union(*(symbols.get(name, [name]) for name in node.free))
            done[node] = _interned(node._key(tuple(map(visit, node.args)), free))
        return done[node]

    return visit(root)
