"""All that we use of SymPy's private parts, to build its objects without their slow constructors.

This is why only the versions of SymPy that the tests were run with are admitted.
"""

from __future__ import annotations

from typing import Any

import sympy
from sympy import Basic, ImmutableDenseNDimArray
from sympy.core.basic import ordering_of_classes

Expr = Any  # an object of SymPy's, which has no types, or what SymPy makes one from
SortKey = Any  # nested tuples that end in SymPy's own values

RANKS = {name: (k, "") for k, name in enumerate(ordering_of_classes)}
_ONE_ARGUMENT = sympy.FiniteSet(1)
_SIZES = {size: sympy.Integer(size) for size in range(1, 12)}


def sort_key(value: Expr) -> SortKey:
    """A key that sorts as `Basic.compare` does."""
    if not isinstance(value, Basic):
        return value
    name, content = type(value).__name__, value._hashable_content()
    return (RANKS.get(name) or (len(RANKS), name), len(content), *map(sort_key, content))


def joined(kind: Expr, args: tuple[Expr, ...]) -> Expr:
    """A sum, product or power of arguments that are in SymPy's order, and that would not merge."""
    expression = Basic.__new__(kind, *args)
    expression.is_commutative = True
    return expression


def unevaluated(head: Expr, argument: Expr) -> Expr:
    """head(argument), for an argument at which it does not simplify. SymPy's own check of that is slow."""
    applied = Basic.__new__(head, argument)
    applied.nargs = _ONE_ARGUMENT
    return applied


def decimal(number: Expr) -> str:
    """A Float as the shortest decimal that gives it."""
    return repr(float(number)) if number._prec <= 53 else str(number)


class RawArray(ImmutableDenseNDimArray):
    """A base for arrays that are made by `square` alone. Whatever SymPy makes from one is a plain array."""

    def __new__(cls, *args: Expr, **options: Expr) -> Expr:
        return ImmutableDenseNDimArray(*args, **options)

    @classmethod
    def _new(cls, *args: Expr, **options: Expr) -> Expr:
        return ImmutableDenseNDimArray._new(*args, **options)

    @classmethod
    def square(cls, entries: list[Expr], size: int, rank: int) -> Expr:
        """From expressions in row-major order, which SymPy's own constructor would inspect one by one."""
        shape = Basic.__new__(sympy.Tuple, *[_SIZES.get(size) or sympy.Integer(size)] * rank)
        self = Basic.__new__(cls, Basic.__new__(sympy.Tuple, *entries), shape)
        self._shape, self._array, self._rank, self._loop_size = shape, entries, rank, len(entries)
        return self

    @property
    def entries(self) -> list[Expr]:
        return self._array
