"""The checked tree of an expression: names resolved, definitions expanded and shapes known. Both routes read it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, Literal, TypeGuard
from weakref import WeakValueDictionary

from typing_extensions import TypeVar

from .errors import InputError
from .operations import Binding, Error, Method, Operation, Origin, Shape, Size, Smoothness, Traits, Variable, is_fixed
from .syntax import DEEPEST

MOST_ENTRIES, _MOST_FROM_A_NETWORK = 512 * 512, 4096 * 1024
_LARGEST_NUMBER_BITS = 10_000

P = TypeVar("P")
Data = TypeVar("Data", covariant=True, default=object)
Coords = tuple[Variable, ...]
Kind = Literal[
    "array", "metric", "map", "field", "algebra", "layers", "experiment", "space", "distribution", "diffusion"
]
"""A metric, map or field is an array that also has coordinates. Layers are maps that do not make an array.

A space, a distribution or a diffusion has the shape of its points.
"""


@dataclass(frozen=True, eq=False, repr=False)
class Node(Generic[Data]):
    """An array-valued function of the variables in `free`. Equal nodes are the same object."""

    op: Operation[Data]
    args: tuple[Node, ...]
    data: Data
    binders: tuple[Coords, ...]
    """For each of the first arguments, the variables that are bound in it."""
    shape: Shape
    kind: Kind
    coords: Coords
    time: Variable | None
    axes: Coords
    """The coordinates that name the array's indices, if that is known."""
    slots: str | None
    """For a tensor, u for each upper index and d for each lower one."""
    row: bool
    """Whether it is a transposed vector. Only `@` and `kron` tell that from a vector."""
    free: frozenset[Variable] = frozenset()
    depth: int = 0

    def __reduce__(self) -> tuple[object, ...]:
        return _interned, (self._key(self.args, self.row),)

    def _key(self, args: tuple[Node, ...], row: bool) -> tuple[object, ...]:
        sort = self.shape, self.kind, self.coords, self.time, self.axes, self.slots
        return self.op, args, self.data, self.binders, *sort, row

    def with_args(self, args: Iterable[Node]) -> Node:
        return _interned(self._key(tuple(args), self.row))

    def as_row(self, row: bool = True) -> Node:
        return _interned(self._key(self.args, row))

    def data_of(self, op: Operation[P]) -> P:
        """The data of a node that is known to have this operation."""
        assert is_a(self, op)
        return self.data

    @property
    def bound(self) -> Coords:
        return tuple(variable for binder in self.binders for variable in binder)

    @property
    def varied(self) -> Coords:
        """The variables that are no mere parameters here: its coordinates and time, and what it binds or differentiates by."""
        by = self.op.traits.differentiates
        return *self.coords, *self.bound, *([self.time] if self.time else []), *(by(self) if by else ())

    def describe(self) -> str:
        if self.kind == "layers":
            return "a list of maps of different sizes"
        if self.row:
            return f"a row of {self.shape[0]} entries"
        name = self.kind if self.kind != "array" else ("scalar", "vector", "matrix", "array")[min(len(self.shape), 3)]
        return f"{'an' if name[0] in 'ae' else 'a'} {name}" + (f" of shape {list(self.shape)}" if self.shape else "")


def is_a(node: Node, op: Operation[P]) -> TypeGuard[Node[P]]:
    return node.op is op


def data_in(nodes: Iterable[Node], op: Operation[P]) -> list[P]:
    """The data of the nodes with this operation, each once."""
    return list(dict.fromkeys(node.data for node in nodes if is_a(node, op)))


def _values_at(node: Node) -> list[Binding]:
    return [Binding(node.args[0], dict(zip(node.bound, node.args[1:], strict=True)))]


# The operations that every tree needs. Their evaluations stand in words/, as do all the other operations.
_COPY = Traits(Method.ARITHMETIC, Smoothness.SMOOTH, Error.OPERANDS, binds=None, differentiates=None)
_ROUNDED = replace(_COPY, error=Error.ROUNDING | Error.OPERANDS)
NUMBER = Operation[Fraction]("number", __name__, _ROUNDED)
SYMBOL = Operation[Variable]("symbol", __name__, _COPY)
INTEGER = Operation[str]("integer", __name__, _COPY)
"""A declared integer. Like a whole array as one symbol, it stands only in a tree that is read for every size."""
INFINITY = Operation[int]("infinity", __name__, replace(_COPY, method=Method.FORMULA))
"""∞ or −∞, by its sign. It has no value, and stands only as an end of an integral or a sum, or as a limit's point."""
ARRAY = Operation[None]("array", __name__, _COPY)
INDEX = Operation[Shape]("index", __name__, _COPY)
ADD = Operation[None]("add", __name__, _ROUNDED)
MUL = Operation[None]("mul", __name__, _ROUNDED)
POW = Operation[Fraction]("pow", __name__, replace(_ROUNDED, smoothness=Smoothness.KINKS))
AT = Operation[None](
    "at", __name__, Traits(Method.FORMULA, Smoothness.SMOOTH, Error.NONE, binds=_values_at, differentiates=None)
)

_INTERNED: WeakValueDictionary[tuple[object, ...], Node] = WeakValueDictionary()
_ARRAYS: WeakValueDictionary[tuple[str, Shape, Shape], Node] = WeakValueDictionary()  # of symbols


def make(
    op: Operation[P], data: P, args: Sequence[Node] = (), shape: Shape = (), *, binders: Sequence[Coords] = (),
    kind: Kind = "array", coords: Coords = (), time: Variable | None = None, axes: Coords = (), slots: str | None = None,
) -> Node:  # fmt: skip
    assert bool(binders) == bool(op.traits.binds), f"{op.name} has binders if and only if its traits say what it binds"
    if kind in ("metric", "field"):
        axes, slots = coords, "dd" if kind == "metric" else "u"
    elif shape and op in (ADD, MUL, AT):
        like = {(arg.axes, arg.slots) for arg in args if arg.shape}
        axes, slots = like.pop() if len(like) == 1 else ((), None)
    row = any(arg.row and arg.shape == shape for arg in args)  # as in a sum, a multiple or a derivative
    return _interned((op, tuple(args), data, tuple(binders), shape, kind, coords, time, axes, slots, row))


def _interned(key: tuple[object, ...]) -> Node:
    """The one node with these fields, in the order of their declaration."""
    if (found := _INTERNED.get(key)) is not None:
        return found
    node: Node = Node(*key)  # type: ignore[arg-type]
    depth = 1 + max((arg.depth for arg in node.args), default=0)
    if depth > DEEPEST:
        raise InputError(f"the expression is nested more than {DEEPEST} deep")
    if is_fixed(node.shape) and math.prod(node.shape) > MOST_ENTRIES:
        has_network = any(own.op.traits.method is Method.NETWORK for own in walk([node]))
        most = _MOST_FROM_A_NETWORK if has_network else MOST_ENTRIES
        if math.prod(node.shape) > most:
            raise InputError(f"an array may have {most:,} entries at most, and this has shape {list(node.shape)}")
    inner = [arg.free for arg in node.args]
    for k, binder in enumerate(node.binders):
        inner[k] -= set(binder)
    by = node.op.traits.differentiates
    own = [node.data] if is_a(node, SYMBOL) else by(node) if by else ()
    vars(node).update(free=frozenset(node.coords).union(own, *inner), depth=depth)
    _INTERNED[key] = node
    return node


def number(value: int | Fraction) -> Node:
    value = value if isinstance(value, Fraction) else Fraction(value)
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > _LARGEST_NUMBER_BITS:
        raise InputError("a number may have 3,000 digits at most")
    return make(NUMBER, value)


def infinite(end: Node) -> int:
    """1 for ∞, −1 for −∞, and 0 for a value."""
    return end.data if is_a(end, INFINITY) else 0


def symbol(variable: Variable) -> Node:
    return make(SYMBOL, variable, shape=variable.shape)


def from_size(size: int) -> Node:
    def term(names: tuple[str, ...], coefficient: int) -> Node:
        integers = [make(INTEGER, name) for name in names]
        return mul(*integers) if coefficient == 1 else mul(*integers, number(coefficient))

    return add(*(term(*own) for own in Size.terms_of(size)))


def is_whole(node: Node) -> bool:
    """Whether it is visibly a whole number: a polynomial in the declared integers and the indices of sums."""
    if is_a(node, NUMBER) or is_a(node, POW):
        return node.data.denominator == 1 and not (node.args and node.data < 0) and all(map(is_whole, node.args))
    if is_a(node, SYMBOL):
        return node.data.origin is Origin.INDEX
    return node.op in (INTEGER, ADD, MUL) and all(map(is_whole, node.args))


def as_size(node: Node) -> int | None:
    """The node as a size, if it is a polynomial in the declared integers with whole coefficients."""
    if is_a(node, NUMBER):
        return int(node.data) if node.data.denominator == 1 else None
    if is_a(node, INTEGER):
        return Size.of([((node.data,), 1)])
    if is_a(node, POW) and node.data in range(1, 5):
        args = node.args * int(node.data)
    elif node.op in (ADD, MUL):
        args = node.args
    else:
        return None
    parts = [own for own in map(as_size, args) if own is not None]
    if len(parts) < len(args):
        return None
    return sum(parts) if node.op is ADD else math.prod(parts)


def symbols(name: str, shape: Shape, entry: Shape = ()) -> Node:
    """One of the user's symbols, or an array of them."""
    if not is_fixed(shape):
        return symbol(Variable(name, shape=shape))
    if len(entry) == len(shape):
        return symbol(Variable(name, entry))
    if (found := _ARRAYS.get(key := (name, shape, entry))) is None:
        found = _ARRAYS[key] = array([symbols(name, shape, (*entry, k)) for k in range(shape[len(entry)])])
    return found


def grouped(variables: Iterable[Variable]) -> dict[str, Node]:
    """By name, the symbols and the smallest arrays of symbols that hold these variables of the user's."""
    found: dict[str, list[Shape]] = {}
    for own in variables:
        found.setdefault(own.name, []).append(own.entry)
    return {
        name: symbols(name, tuple(max(axis) + 1 for axis in zip(*own, strict=False))) for name, own in found.items()
    }


def vector(variables: Iterable[Variable]) -> Node:
    """Coordinates as a vector. They are scalars, or else one whole vector."""
    items = [*map(symbol, variables)]
    return items[0] if items[0].shape else array(items)


def dimension(coords: Coords) -> int:
    return coords[0].shape[0] if coords and coords[0].shape else len(coords)


def array(items: Sequence[Node]) -> Node:
    return make(ARRAY, None, items, (len(items), *items[0].shape))


def add(*terms: Node) -> Node:
    if all(term.op is NUMBER for term in terms):
        return number(sum(term.data_of(NUMBER) for term in terms))
    return terms[0] if len(terms) == 1 else make(ADD, None, terms, terms[0].shape)


def mul(*factors: Node) -> Node:
    """The product. At most one factor is not a scalar."""
    if all(factor.op is NUMBER for factor in factors):
        product = Fraction(1)
        for factor in factors:  # one at a time, so that the limit on digits stops it early
            product = number(product * factor.data_of(NUMBER)).data_of(NUMBER)
        return number(product)
    return factors[0] if len(factors) == 1 else make(MUL, None, factors, max(f.shape for f in factors))


def negative(value: Node) -> Node:
    return mul(number(-1), value)


def minus(a: Node, b: Node) -> Node:
    return add(a, negative(b))


def power(base: Node, exponent: int | Fraction) -> Node:
    if is_a(base, NUMBER) and exponent.denominator == 1 and (base.data or exponent > 0):
        bits = max(base.data.numerator.bit_length(), base.data.denominator.bit_length()) - 1
        if bits * abs(int(exponent)) <= _LARGEST_NUMBER_BITS // 2:
            return number(base.data ** int(exponent))
    return make(POW, Fraction(exponent), [base], base.shape)


def at(body: Node, values: Mapping[Variable, Node]) -> Node:
    """The body with these variables bound. It stays a metric, map or field unless its coordinates or time are bound."""
    values = {name: value for name, value in values.items() if name in body.free and value is not symbol(name)}
    if not values:
        return body
    args, binders = [body, *values.values()], [tuple(values)]
    time = None if body.time in values else body.time
    captured = time is not None and any(time in value.free for value in values.values())
    if body.kind == "array" or captured or not set(values).isdisjoint(body.coords):
        return make(AT, None, args, body.shape, binders=binders)
    return make(AT, None, args, body.shape, binders=binders, kind=body.kind, coords=body.coords, time=time)


def assigned(variables: Coords, point: Node) -> dict[Variable, Node]:
    """An array as the value of one whole array, or its entries as the values of scalars."""
    return dict(zip(variables, [point] if variables and variables[0].shape else entries(point), strict=False))


def variables(symbols: Node) -> Coords:
    """The variables of a symbol or an array of symbols, in row-major order."""
    return (symbols.data,) if is_a(symbols, SYMBOL) else tuple(own for arg in symbols.args for own in variables(arg))


def is_symbols(node: Node) -> bool:
    """Whether it is a symbol or an array of symbols."""
    return all(part.op in (SYMBOL, ARRAY) for part in walk([node]))


def index(value: Node, position: Shape) -> Node:
    if value.op is ARRAY and all(arg.op in (SYMBOL, ARRAY) or arg.kind == "map" for arg in value.args):
        item = value.args[position[0]]
        if item.kind == "map" or is_symbols(value):
            return index(item, position[1:]) if position[1:] else item
    return make(INDEX, position, [value], value.shape[len(position) :], axes=value.axes)


def entries(value: Node) -> list[Node]:
    """The scalar entries, in row-major order."""
    return [e for k in range(value.shape[0]) for e in entries(index(value, (k,)))] if value.shape else [value]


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


def is_general(roots: Iterable[Node]) -> bool:
    """Whether the trees hold a declared integer or a size that is not a number, and so have no value as they stand."""
    return any(node.op is INTEGER or not is_fixed(node.shape) for node in walk(roots))


def replaced(root: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with some nodes exchanged for others of the same shape. A symbol among them must be varied nowhere."""
    done = dict(changes)

    def visit(node: Node) -> Node:
        if node not in done:
            done[node] = node.with_args(map(visit, node.args))
        return done[node]

    return visit(root)
