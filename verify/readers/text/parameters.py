"""Words that differentiate or bind, inside a definition with arguments.

Elsewhere a parameter simply stands for its argument. Here a variable of the word may meet a parameter, or a variable of
an argument. Where the two readings of that are both in common use, the call is refused.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Variable
from ...model.syntax import Syntax
from ...model.tree import Node

Values = Mapping[str, Node]
Reread = Callable[[Values], Node]
"""The word, with other values for some parameters."""

DERIVATIVES = ("diff", "partials", "jacobian", "grad", "div", "laplacian", "hessian")
"""The words that differentiate their first argument by the symbols in the others."""


def symbols_in(syntax: Syntax) -> list[str]:
    """The names in x, in x[0] or in [x, y]."""
    if syntax.kind == "name":
        return [syntax.text]
    if syntax.kind not in ("group", "list", "index", "keyword"):
        return []
    parts = syntax.parts[:1] if syntax.kind == "index" else syntax.parts
    return [name for part in parts for name in symbols_in(part)]


def primed(name: str, taken: Iterable[Node]) -> str:
    """A name that no text can refer to, and that these nodes do not use."""
    names = {own.name for node in taken for own in node.free}
    name += "'"
    while name in names:
        name += "'"
    return name


def derivative(read: Reread, by: Values, operand: Values, scope: Collection[Node]) -> Node:
    """A derivative `by` some parameters is evaluated at their arguments. `operand` has those that it differentiates.

    A parameter that is not in the operand only names the variable, as x does in "D(u, x)" = "diff(u, x)".
    """
    points = {name: value for name, value in by.items() if name in operand}
    others = [value for name, value in operand.items() if name not in points]
    for name, point in points.items():
        if tree.is_symbols(point) and any(point.free & own.free and not tree.is_symbols(own) for own in others):
            raise InputError(
                f"this derivative by {name} is ambiguous, because another argument depends on the same symbol: "
                "pass a different symbol, and replace it afterwards with at(...)"
            )
    stand_ins = {name: tree.symbols(primed(name, scope), point.shape) for name, point in points.items()}
    found = read(stand_ins)
    declared = {own.name for own in found.free.difference(*(value.free for value in others))}
    for name, value in by.items():
        if name in declared and (name in points or value is not tree.symbols(name, value.shape)):
            raise InputError(
                f"this differentiates by the parameter {name}, and a definition in it uses the symbol {name} instead: "
                "give that definition an argument too"
            )
    if not points:
        return found
    given = [own for point in points.values() if tree.is_symbols(point) for own in tree.variables(point)]
    values = {
        variable: value
        for name, point in points.items()
        for variable, value in tree.assigned(tree.variables(stand_ins[name]), point.as_row(False)).items()
    }
    return read({}) if len({*given} - found.free) == len(values) else tree.at(found, values)


def check_operator(variables: Collection[Variable], operand: Values) -> None:
    """Refuse an argument that is a variable of the word: with "f(y)" = "diff(k(x, y), x)", f(x) has two readings."""
    for name, value in operand.items():
        if tree.is_symbols(value) and not value.free.isdisjoint(variables):
            raise InputError(
                f"this is ambiguous, because the argument for {name} is a variable of the word that it stands in: "
                "pass a different symbol, and replace it afterwards with at(...)"
            )


def uncaptured(read: Reread, node: Node, named: Values, operand: Values, scope: Collection[Node]) -> Node:
    """The node, which binds variables in its first argument, without binding those of the parameters there.

    `named` has the parameters whose names it binds.
    """
    used = frozenset[Variable]().union(*(value.free for value in operand.values()))
    captured = used.intersection(node.bound)
    advice = "To bind a variable of an expression, define that without arguments, in `let` or `each`"
    for name, value in named.items():
        if tree.is_symbols(value) and value.free & used:
            raise InputError(f"this binds a new {name}, which is ambiguous beside the argument for {name}. {advice}")
    if not captured:
        return node
    renamed = {own: Variable(primed(own.name, scope), own.entry, shape=own.shape) for own in sorted(captured)}
    forth = {own: tree.symbol(other) for own, other in renamed.items()}
    found = read(values := {name: tree.at(value, forth) for name, value in operand.items()})
    binds = found.op is node.op and found not in values.values()
    if not binds or {own.name for own in captured}.isdisjoint(own.name for own in found.args[0].free):
        name = min(captured).name
        raise InputError(
            f"this binds {name}, which only an argument uses, and an argument's {name} stays free. {advice}"
        )
    return tree.at(found, {other: tree.symbol(own) for own, other in renamed.items()})
