"""The relations between values that an equation with O, approx or an infinite limit stands for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Variable
from ...model.suite import Range, Relation
from ...model.tree import ADD, INFINITY, MUL, NUMBER, SYMBOL, Node, is_a, make
from ..arrays import ZEROS
from ..scalars import ATAN, PI, applied
from . import APPROX, LIMIT, ORDER, TAYLOR, Approach, taylor

_MISPLACED = {
    ORDER.name: "O(...) can only be one term of a sum on one side of an equation, as in sin(h) == h + O(h^3)",
    APPROX.name: "approx(...) can only be one whole side of an equation, as in pi == approx(3.14)",
}


def refuse_misplaced(roots: Iterable[Node]) -> None:
    for node in tree.walk(roots):
        if node.op in (ORDER, APPROX):
            raise InputError(_MISPLACED[node.op.name])


def without_remainder(node: Node) -> tuple[Node | None, list[Node]]:
    """A sum without its terms O(...), or None if it has no others, and those terms."""
    if node.op is ORDER:
        return None, [node]
    if node.op is ADD or (node.op is MUL and node.args[0] is tree.number(-1) and len(node.args) == 2):
        parts = [*map(without_remainder, node.args[1:] if node.op is MUL else node.args)]
        if orders := [own for _, found in parts for own in found]:
            rest = [own for own, _ in parts if own]
            return (tree.add if node.op is ADD else tree.negative)(*rest) if rest else None, orders
    return node, []


def with_remainder(written: Relation, left: Node, right: Node, order: Node) -> Relation:
    """The difference of the sides has no term below the order."""
    h, gap = order.args[0].data_of(SYMBOL), left if right.op is ZEROS else tree.minus(left, right)
    found = taylor(gap, h, Approach(0, order.data_of(ORDER)))
    note = f"What is compared with 0 is the series of left − right: its entries are the coefficients of 1, {h}, {h}^2 and so on."
    note += " Every entry is 1 if no polynomial matches it to this order."
    return Relation(found, "==", make(ZEROS, None, shape=found.shape), written=written, note=note)


def rounded(written: Relation) -> list[Relation]:
    digits, value = (written.left, written.right) if written.left.op is APPROX else (written.right, written.left)
    note = "The value is compared with each end of the interval that rounds to the digits."
    ends = zip((">=", "<="), digits.args, strict=True)
    return [Relation(value, sign, end, written=written, note=note) for sign, end in ends]


def infinite(written: Relation) -> Relation:
    """A limit is ±∞ if and only if that of the arctangent is ±π/2."""
    end, value = (written.left, written.right) if written.left.op is INFINITY else (written.right, written.left)
    if written.relation != "==" or value.op is not LIMIT or value.shape:
        raise InputError("only the limit of a scalar can be compared with oo, as in limit(log(x), x, oo) == oo")
    bounded = value.with_args([applied(ATAN, value.args[0]), value.args[1]])
    right = tree.mul(tree.number(tree.infinite(end)), PI, tree.power(tree.number(2), -1))
    return Relation(bounded, "==", right, written=written, note="The sides are compared as arctangents, so oo is pi/2.")


def small_symbol(relation: Relation) -> Variable | None:
    """The symbol that tends to 0, if the relation was written with O."""
    return relation.left.bound[0] if relation.left.op is TAYLOR else None


def on_its_side(
    relation: Relation, h: Variable, ranges: Mapping[Variable, Range], assumptions: Sequence[Relation]
) -> tuple[Relation, list[Relation]]:
    """The relation as h tends to 0 within its range and its bounds among the assumptions, and the other assumptions."""
    own, x = ranges[h], tree.symbol(h)
    bounds = [Relation(x, sign, end.value) for sign, end in ((">", own.low), ("<", own.high)) if end]
    bounds += [known for known in assumptions if h in known.left.free | known.right.free]
    sides, tied = {1, -1}, any(h in end.free for other in ranges.values() for end in other.ends)
    for bound in bounds:
        end, above = (bound.right, ">" in bound.relation) if bound.left is x else (bound.left, "<" in bound.relation)
        is_fixed = x in (bound.left, bound.right) and h not in end.free and bound.relation != "=="
        if tied or not is_fixed or (sign := _sign(end, ranges)) is None:
            tied = True
        elif bound.relation != "!=":
            sides = {side for side in sides if (sign < 0 if sign else side > 0) == above}
    if tied or not sides:
        raise InputError(
            f"in O, {h} tends to 0 while all else is fixed: its range must reach 0, and it can only be bounded by "
            "numbers or by symbols of one sign"
        )
    found = taylor(relation.left.args[0], h, relation.left.data_of(TAYLOR)._replace(side=sum(sides)))
    return replace(relation, left=found), [known for known in assumptions if known not in bounds]


def _sign(node: Node, ranges: Mapping[Variable, Range]) -> int | None:
    """The node's sign on the ranges, if its form shows it."""
    if is_a(node, NUMBER):
        return (node.data > 0) - (node.data < 0)
    if is_a(node, SYMBOL) and (low := ranges[node.data].low) and (sign := _sign(low.value, ranges)) is not None:
        return 1 if sign > 0 or not (sign or low.closed) else None
    if node.op in (MUL, tree.POW) and None not in (signs := [_sign(arg, ranges) for arg in node.args]):
        if node.op is MUL and all(signs):
            return -1 if signs.count(-1) % 2 else 1
        return 1 if signs == [1] else None
    return 1 if node is PI else None
