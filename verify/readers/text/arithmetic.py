"""The operators, with their rules of shape. What could be read in two ways is refused."""

from __future__ import annotations

from ...model import tree
from ...model.errors import InputError, OutOfRange
from ...model.operations import is_fixed
from ...model.suite import Relation
from ...model.tree import ARRAY, NUMBER, POW, SYMBOL, Node, is_a
from ...words.arrays import ENTRY, MATRIX_POWER, as_matrix, broadcast_zero, from_blocks, matrix_power
from ...words.limits import APPROX, relations
from ...words.scalars import EXP, POWER, E, applied
from ...words.spectra import sqrtm

LARGEST_EXPONENT = 10_000
_TOO_HIGH = f"an exponent may be {LARGEST_EXPONENT:,} at most"


def _alike(operands: list[Node]) -> list[Node]:
    """Beside a matrix, lists of matrices are block matrices."""
    return [*map(as_matrix, operands)] if any(len(own.shape) == 2 for own in operands) else operands


def total(terms: list[Node]) -> Node:
    if len(values := [t for t in terms if relations.without_remainder(t)[0]]) < len(terms):  # O(...) has any shape
        return tree.make(tree.ADD, None, terms, total(values).shape if values else ())
    shaped = _alike([t for t in terms if t is not tree.number(0)] or terms)
    for other in shaped[1:]:
        if other.shape != shaped[0].shape:
            raise InputError(f"cannot add {shaped[0].describe()} and {other.describe()}: the shapes differ")
    return tree.add(*shaped)


def product(factors: list[Node]) -> Node:
    if sum(bool(factor.shape) for factor in factors) > 1:
        raise InputError(
            "multiplying two arrays this way is ambiguous: write A @ B for the matrix product, "
            "or hadamard(A, B) for the product of entries"
        )
    return tree.mul(*factors)


def reciprocal(value: Node) -> Node:
    if value.shape:
        raise InputError(f"cannot divide by {value.describe()}: write A @ inv(B)")
    return tree.power(value, -1)


def power(base: Node, exponent: Node) -> Node:
    if base.shape:
        return _matrix_power(as_matrix(base), exponent)
    if exponent.shape:
        raise InputError(f"an exponent must be a scalar, not {exponent.describe()}: the matrix exponential is expm(A)")
    if base is E:
        return applied(EXP, exponent)
    if not is_a(exponent, NUMBER):
        if not exponent.free and is_a(exponent, POW) and exponent.data > 100:
            raise InputError(_TOO_HIGH)
        return tree.make(POWER, None, [base, exponent])
    if abs(exponent.data) > LARGEST_EXPONENT:
        raise InputError(_TOO_HIGH)
    return tree.power(base, exponent.data)


def _matrix_power(base: Node, exponent: Node) -> Node:
    if len(base.shape) != 2 or base.shape[0] != base.shape[1]:
        raise InputError(
            f"a power of {base.describe()} is ambiguous: write ||v||^2 or A.T, or hadamard(A, A) for the entries"
        )
    if exponent.op is not NUMBER and tree.is_whole(exponent):
        return tree.make(MATRIX_POWER, None, [base, exponent], base.shape)
    if not is_a(exponent, NUMBER) or exponent.data.denominator > 2:
        raise InputError("the exponent of a matrix is a whole number or half of one: otherwise write expm(t*logm(A))")
    if abs(exponent.data) > LARGEST_EXPONENT:
        raise InputError(_TOO_HIGH)
    return matrix_power(base if exponent.data.denominator == 1 else sqrtm(base), exponent.data.numerator)


def table(rows: list[list[Node]]) -> Node:
    """A list of lists: an array, or a block matrix if it holds a matrix and other shapes too."""
    shapes = {item.shape for row in rows for item in row}
    if len(shapes) > 1 and any(len(shape) == 2 for shape in shapes):
        return from_blocks(rows)
    return stacked([*map(stacked, rows)])


def stacked(items: list[Node]) -> Node:
    if not items:
        raise InputError("a list cannot be empty")
    odd = next((item for item in items if item.shape != items[0].shape), None)
    if odd is None:
        return tree.array(items)
    if all(item.kind == "map" for item in items):
        return tree.make(ARRAY, None, items, (len(items),), kind="layers")
    raise InputError(f"a list holds {items[0].describe()} and {odd.describe()}: the shapes differ")


def entry(value: Node, indices: list[Node]) -> Node:
    if not 0 < len(indices) <= len(value.shape):
        advice = "; to multiply, write * or @" if not value.shape else ""
        raise InputError(f"{value.describe()} cannot take {len(indices)} indices{advice}")
    indices = [
        tree.number(value.axes.index(i.data)) if is_a(i, SYMBOL) and i.data in value.axes else i for i in indices
    ]
    for position, size in zip(indices, value.shape, strict=False):
        outside = is_a(position, NUMBER) and (position.data < 0 or (is_fixed((size,)) and position.data >= size))
        if outside or not tree.is_whole(position):
            named = f", or one of {', '.join(value.axes)}" if value.axes else ""
            kind = OutOfRange if tree.is_whole(position) else InputError
            raise kind(f"this index must be a whole number from 0 to {size + -1}{named}")
    if any(position.op is not NUMBER for position in indices):
        return tree.make(ENTRY, None, [value, *indices], value.shape[len(indices) :])
    return tree.index(value, tuple(int(position.data_of(NUMBER)) for position in indices))


def links(written: Relation) -> list[Relation]:
    """The relations between values of one shape that it stands for."""
    sign, sides = written.relation, (written.left, written.right)
    if any(map(tree.infinite, sides)):
        return [relations.infinite(written)]
    (left, first), (right, second) = map(relations.without_remainder, sides)
    values = compared(left or tree.number(0), sign, right or tree.number(0))
    if sign == "==" and len(first + second) == 1:
        return [relations.with_remainder(written, *values, *first, *second)]
    if sign == "==" and any(side.op is APPROX for side in sides):
        return relations.rounded(Relation(values[0], sign, values[1]))
    return [written if first or second else Relation(values[0], sign, values[1])]


def compared(left: Node, relation: str, right: Node) -> tuple[Node, Node]:
    """The two sides with one shape: a plain 0 stands for an array of zeros."""
    left, right = broadcast_zero(*_alike([left, right]))
    if left.shape != right.shape:
        advice = "; take the one entry with [0]" if {left.shape, right.shape} == {(), (1,)} else ""
        raise InputError(f"cannot compare {left.describe()} with {right.describe()}: the shapes differ{advice}")
    if relation != "==" and len(left.shape) == 2 and left.shape[0] == left.shape[1] != 1:
        raise InputError(
            "an inequality between square matrices is ambiguous: compare entries such as A[0, 1], "
            "or write v @ A @ v for definiteness"
        )
    return left, right
