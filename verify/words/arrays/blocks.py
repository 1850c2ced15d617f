"""Block matrices. A vector is a column, a transposed vector a row, a scalar 1 × 1, and a plain 0 a block of zeros."""

from __future__ import annotations

from collections.abc import Sequence

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Shape
from ...model.tree import ADD, ARRAY, MUL, Node

Grid = Sequence[Sequence[Node]]


def extent(block: Node) -> Shape:
    """The rows and columns that a block takes up."""
    return (1, *block.shape) if block.row else (*block.shape, 1, 1)[:2]


def grid_of(node: Node[int]) -> Grid:
    return [node.args[k : k + node.data] for k in range(0, len(node.args), node.data)]


def layout(grid: Grid) -> tuple[list[int], list[int]]:
    """The height of each row of blocks and the width of each column. Zeros alone make the diagonal block square."""
    if len({len(row) for row in grid}) > 1 or not grid[0]:
        raise InputError("each row of a block matrix needs the same number of blocks: the shapes differ")
    if odd := [block for row in grid for block in row if len(block.shape) > 2]:
        raise InputError(f"a block is a matrix, a vector or a scalar, not {odd[0].describe()}")
    heights = [_shared(row, 0) for row in grid]
    widths = [_shared(column, 1) for column in zip(*grid, strict=True)]
    if len(heights) == len(widths):
        heights, widths = (
            [a or b for a, b in zip(*pair, strict=True)] for pair in ((heights, widths), (widths, heights))
        )
    if not all([*heights, *widths]):
        raise InputError("the shapes of the other blocks do not tell how large a block of zeros is: write zeros(m, n)")
    return heights, widths


def _shared(blocks: Sequence[Node], axis: int) -> int:
    """Their size along the axis, or 0 if all are plain zeros."""
    sized = [block for block in blocks if block is not tree.number(0)]
    for other in sized[1:]:
        if extent(other)[axis] != extent(sized[0])[axis]:
            place = ("beside", "above")[axis]
            raise InputError(f"{sized[0].describe()} cannot stand {place} {other.describe()}: the shapes differ")
    return extent(sized[0])[axis] if sized else 0


def is_listed(node: Node) -> bool:
    """Whether it is written as lists of matrices of one shape, or as a sum or a multiple of such lists."""
    if len(node.shape) != 4:
        return False
    if node.op in (ADD, MUL):
        return all(is_listed(arg) for arg in node.args if arg.shape)
    declared = tree.is_symbols(node) and any(len(own.entry) == 4 for own in node.free)
    return not declared and all(part.op is ARRAY for part in (node, *node.args))
