"""What each word for arrays, calculus and objects accepts, and the node that it makes. No rule computes anything."""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction

from ..model import tree
from ..model.errors import InputError
from ..model.tree import Node, make
from ..readers.text import arithmetic, line_elements
from .arguments import LARGEST_DIMENSION, Arguments

Rule = Callable[[Arguments], Node]


def elementwise(a: Arguments) -> Node:
    x = a.value("x")
    if len(x.shape) == 2 and x.shape[0] == x.shape[1] > 1 and a.word not in ("abs", "sigmoid", "softplus", "erf"):
        advice = "write expm(A) for the matrix exponential" if a.word == "exp" else "apply it to entries or rows"
        raise a.error("x", f"{a.word} of a square matrix is ambiguous: {advice}")
    return tree.power(x, Fraction(1, 2)) if a.word == "sqrt" else make(a.word, [x], x.shape)


# Arrays


def transpose(a: Arguments) -> Node:
    x = a.value("A")
    if len(x.shape) > 2:
        raise a.error("A", f"transpose needs a matrix, not {x.describe()}: use einsum to reorder other shapes")
    if x.row:  # a node of its own, which tells it from v @ A
        return tree.mul(tree.number(1), x.as_row(False))
    return make("transpose", [x], x.shape[::-1]) if len(x.shape) == 2 else x.as_row(bool(x.shape))


def square_to_square(a: Arguments) -> Node:
    x = a.square("A")
    slots = {"dd": "uu", "uu": "dd"}.get(x.slots or "") if a.word == "inv" else None
    return make(a.word, [x], x.shape, axes=x.axes, slots=slots)


def square_to_scalar(a: Arguments) -> Node:
    return make(a.word, [a.square("A")])


def eye(a: Arguments) -> Node:
    return identity(a.count("n", LARGEST_DIMENSION**2))


def identity(size: int) -> Node:
    return make("eye", shape=(size, size))


def diag(a: Arguments) -> Node:
    single = len(a.rest) == 0 and a.value("a").shape
    x = a.vector("a") if single else tree.array([*map(a.scalar, a.with_rest("a"))])
    return make("diag", [x], x.shape * 2)


def kron(a: Arguments) -> Node:
    x, y = a.value("A"), a.value("B")
    if len(x.shape) != len(y.shape) or len(x.shape) not in (1, 2):
        raise InputError(f"kron needs two matrices or two vectors, not {x.describe()} and {y.describe()}")
    if x.row != y.row:
        return arithmetic.outer(*((y, x) if x.row else (x, y)))
    return make("kron", [x, y], tuple(m * n for m, n in zip(x.shape, y.shape, strict=True))).as_row(x.row)


def einsum(a: Arguments) -> Node:
    subscripts, operands = "".join(a.text("subscripts").split()), [a.value(part).as_row(False) for part in a.rest]
    if not re.fullmatch(r"[a-zA-Z,]*->[a-zA-Z]*", subscripts):
        raise a.error("subscripts", "einsum needs letters and a named output, as in 'ij,jk->ik' or 'ii->'")
    inputs, output = subscripts.split("->")
    if len(operands) != inputs.count(",") + 1:
        raise a.error("subscripts", f"these subscripts name {inputs.count(',') + 1} arrays, and {len(operands)} follow")
    sizes: dict[str, int] = {}
    for letters, operand, part in zip(inputs.split(","), operands, a.rest, strict=True):
        if len(letters) != len(operand.shape) or any(
            sizes.setdefault(letter, size) != size for letter, size in zip(letters, operand.shape, strict=True)
        ):
            raise part.error(f"the shape of {operand.describe()} does not fit the subscripts {letters!r}")
    if len(set(output)) < len(output) or not set(output) <= set(sizes):
        raise a.error("subscripts", "each output letter must be used once, and be among the inputs")
    return make("einsum", operands, tuple(sizes[letter] for letter in output), subscripts)


# Calculus


def diff(a: Arguments) -> Node:
    names: list[str] = []
    for part in a.with_rest("x"):
        if names and a.value(part).op == "number":
            names += [names[-1]] * (a.count(part, 20) - 1)
        else:
            a.scalar(part)
            names += a.symbols(part)
    result = a.value("e")
    a.varying("e", result, list(dict.fromkeys(names)))
    for name in names:
        slots = None if name in result.axes else result.slots
        result = make("diff", [result], result.shape, name, free=result.free | {name}, axes=result.axes, slots=slots)
    return result


def _binding(a: Arguments, body: Node, name: str, ends: list[Node], option: str | None = None) -> Node:
    a.unsubscripted("S" if a.word == "prodint" else "e", body, [name])
    free = (body.free - {name}).union(*(end.free for end in ends))
    return make(a.word, [body, *ends], body.shape, (name, option), free=free)


def integrate(a: Arguments) -> Node:
    name, bound = a.variable("t")
    return _binding(a, a.value("e", bound), name, [a.scalar("a"), a.scalar("b")])


def prodint(a: Arguments) -> Node:
    name, bound = a.variable("t")
    return _binding(a, a.square("S", bound), name, [a.scalar("a"), a.scalar("b")], a.choice("later", "left", "right"))


def limit(a: Arguments) -> Node:
    name, bound = a.variable("h")
    return _binding(a, a.value("e", bound), name, [a.scalar("a")])


def at(a: Arguments) -> Node:
    values: dict[str, Node] = {}
    binders = [a.binder(keyword) for keyword in a.keywords]
    body = a.value("e", frozenset().union(*(bound for _, bound in binders)))
    for keyword, (target, bound) in zip(a.keywords, binders, strict=True):
        value = a.value(keyword.parts[0])
        if value.shape != target.shape:
            raise keyword.error(
                f"{keyword.text} is {target.describe()} and its value {value.describe()}: the shapes differ"
            )
        if target.free & set(values):
            raise keyword.error(f"{keyword.text} is given twice")
        if bound and keyword.text not in body.free:
            raise keyword.error(f"{keyword.text} is not a declared symbol, and the expression does not use it")
        values.update(zip((e.data for e in tree.entries(target)), tree.entries(value), strict=True))
    if not values:
        raise InputError("at needs values, as in at(e, x=1)")
    a.unsubscripted("e", body, list(values))
    return tree.at(body, values)


def jacobian(a: Arguments) -> Node:
    m = a.of_kind("m", "map", "field")
    return jacobian_of(a.varying("m", m, m.coords, bare=False))


def jacobian_of(m: Node) -> Node:
    return make("jacobian", [m], (m.shape[0], len(m.coords)))


# Objects


def metric(a: Arguments) -> Node:
    coords = a.symbols("coords")
    g = a.value("g", frozenset((f"d{name}", line_elements.differential(name)) for name in coords))
    if not g.shape:
        try:
            g = line_elements.matrix(g, coords)
        except InputError as error:
            raise a.error("g", error.message) from None
    if line_elements.has_differentials(g):
        raise a.error("g", "a metric is a matrix or a quadratic line element, not a matrix of differentials")
    if g.shape != (len(coords),) * 2:
        raise a.error("g", f"{len(coords)} coordinates need a matrix of shape {[len(coords)] * 2}, not {g.describe()}")
    return make("metric", [g], g.shape, kind="metric", coords=coords)


def map_(a: Arguments) -> Node:
    return map_of(a.symbols("coords"), a.vector("components"))


def map_of(coords: tuple[str, ...], components: Node) -> Node:
    return make("map", [components], components.shape, kind="map", coords=coords)


def field(a: Arguments) -> Node:
    coords = a.symbols("coords")
    time, bound = a.variable("time") if "time" in a else (None, frozenset())
    if time in coords:
        raise a.error("time", f"{time} cannot be both a coordinate and the time")
    components = a.vector("components", len(coords), bound)
    a.unsubscripted("components", components, [time] if time else [])
    return make("field", [components], components.shape, kind="field", coords=coords, time=time)


def free_after(outer: Node, inner: Node) -> frozenset[str]:
    """The free symbols of `outer` evaluated at the image of `inner`."""
    return (outer.free - set(outer.coords)) | inner.free


def compose(a: Arguments) -> Node:
    *outers, result = [a.of_kind(part, "map") for part in a.with_rest("outer", "inner")]
    for outer in reversed(outers):
        if len(outer.coords) != result.shape[0]:
            message = f"the inner map has {result.shape[0]} outputs and the outer has {len(outer.coords)} inputs"
            raise InputError(f"{message}: the shapes differ")
        result = make(
            "compose", [outer, result], outer.shape, kind="map", coords=result.coords, free=free_after(outer, result)
        )
    return result
