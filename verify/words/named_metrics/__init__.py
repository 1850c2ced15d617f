"""The catalogue's metrics as words. Each expands to metric(...) of a plain matrix, which both routes then evaluate."""

from __future__ import annotations

import sympy

from ....symbolic.catalogue import ENTRIES, Entry
from ...model import tree
from ...model.tree import Node
from ..arguments import Arguments
from ..arrays import ENTRY, identity, matmul, outer
from ..objects import METRIC, Chart
from ..scalars.from_sympy import from_sympy
from ..topic import Example, Topic, Word

_VECTOR_FORMS = {
    "stereographic_sphere": True,
    "poincare_ball": True,
    "klein_ball": True,
    "hyperboloid": True,
    "half_space": False,
}
"""The metrics that can be written for a vector of any size, and whether each is radial or depends on the last entry."""
_EXAMPLES = {
    "sphere": Example("scalar(sphere([theta, w, phi], p))", "6/p^2", "6/p"),
    "stereographic_sphere": Example("stereographic_sphere([x, y])", "round", "round/4"),
    "poincare_ball": Example("scalar(poincare_ball([x, y, z]))", "-6", "-1"),
    "half_space": Example("sectional(half_space([x, p], radius=2), [1, 0], [1, 1])", "-1/4", "-1/2"),
    "klein_ball": Example("ricci(klein_ball([x, y]))", "-klein_ball([x, y])", "0"),
    "hyperboloid": Example("hyperboloid([x])[x, x]", "1/(1 + x^2)", "1 + x^2"),
    "gaussian_fisher": Example("scalar(gaussian_fisher([x, p]))", "-1", "-1/2"),
    "cigar": Example("scalar(cigar([x, y]))", "4/(1 + x^2 + y^2)", "2/(1 + x^2 + y^2)"),
    "nil": Example("scalar(nil([x, y, z], C=p))", "-p/2", "-p"),
    "sol": Example("ricci(sol([x, y, z]))", "diag(0, 0, -2)", "0"),
    "berger": Example("scalar(berger([theta, phi, z], p))", "8 - 2*p", "6"),
    "schwarzschild": Example("kretschmann(schwarzschild([t, p, theta, phi], q))", "48*q^2/p^6", "12*q^2/p^6"),
    "kerr": Example("kerr([t, p, theta, phi], q, 0)", "schwarzschild([t, p, theta, phi], q)",
                    "schwarzschild([t, p, theta, phi], 1)"),
    "flrw": Example("einstein(flrw([t, w, theta, phi], s, k=1))[t, t]", "3*(diff(s, t)^2 + 1)/s^2", "3*diff(s, t)^2/s^2"),
}  # fmt: skip


def rule(a: Arguments) -> Node:
    entry, coords = ENTRIES[a.word], a.symbols("coords")
    fits = entry.any_dimension or len(coords) == len(entry.letters)
    if not fits or (coords[0].shape and entry.name not in _VECTOR_FORMS):
        raise a.error(
            "coords", f"{entry.name} has {len(entry.letters)} coordinates, in the order {', '.join(entry.letters)}"
        )
    values = [*map(tree.symbol, coords)]
    values += [a.scalar(name) if name in a else tree.number(default) for name, default in entry.parameters.items()]
    if coords[0].shape:
        return _in_any_dimension(entry, *values)
    if "scale" in a:  # the one parameter that is a function, of the time
        a.varying("scale", a.scalar("scale"), coords[:1], bare=False)
    # SymPy orders the terms of a sum by name, and a certificate needs the same tree in every run.
    slots = [sympy.Symbol(f"slot{k:02}") for k in range(len(values))]
    matrix = entry.matrix(slots[: len(coords)], *slots[len(coords) :])
    leaves = dict(zip(slots, values, strict=True))
    rows = tree.array([tree.array([from_sympy(item, leaves) for item in row]) for row in matrix.tolist()])
    chart = None
    if entry.chart:
        written = str(entry.chart([sympy.Symbol(str(name)) for name in coords])).replace("**", "^")
        inside = from_sympy(entry.chart(slots[: len(coords)]), leaves)
        chart = Chart(inside, f"{written} > 0 wherever {entry.name} is evaluated")
    return tree.make(METRIC, chart, [rows], rows.shape, kind="metric", coords=coords)


def _in_any_dimension(entry: Entry, x: Node, *parameters: Node) -> Node:
    """The metric as a·I + b·xxᵀ, where a and b depend on one number, and are read off the plane's metric along an axis."""
    u, *slots = (sympy.Symbol(f"slot{k:02}", positive=True) for k in range(1 + len(parameters)))
    if radial := _VECTOR_FORMS[entry.name]:
        point, number = [sympy.Integer(0), sympy.sqrt(u)], matmul(x, x)
    else:
        point, number = [sympy.Integer(0), u], tree.make(ENTRY, None, [x, tree.from_size(x.shape[0] + -1)])
    plane, leaves = entry.matrix(point, *slots), dict(zip([u, *slots], [number, *parameters], strict=True))
    across, along = (from_sympy(own, leaves) for own in (plane[0, 0], sympy.factor((plane[1, 1] - plane[0, 0]) / u)))
    rows = tree.add(tree.mul(across, identity(x.shape[0])), tree.mul(along, outer(x, x)))
    chart = None
    if entry.chart:
        name = tree.variables(x)[0].name
        written = str(entry.chart(point)).replace(
            str(u), f"dot({name}, {name})" if radial else f"{name}[{x.shape[0] + -1}]"
        )
        chart = Chart(from_sympy(entry.chart(point), leaves), f"{written} > 0 wherever {entry.name} is evaluated")
    return tree.make(METRIC, chart, [rows], rows.shape, kind="metric", coords=tree.variables(x))


def _word(entry: Entry) -> Word:
    parameters = [name if default is None else f"{name}={default}" for name, default in entry.parameters.items()]
    coords = "Any dimension" if entry.any_dimension else f"Coordinates {', '.join(entry.letters)}"
    definition = f"{entry.description}. {coords}. Origin: {entry.source}"
    return Word(f"{entry.name}({', '.join(['coords', *parameters])})", rule, definition, _EXAMPLES[entry.name])


TOPIC = Topic("Named metrics", __name__, [*map(_word, ENTRIES.values())])
