"""Index notation: a letter that stands twice in a product is summed, and any other names an axis of the result."""

from __future__ import annotations

import string
from collections.abc import Sequence

from .formula import ATOM, Formula
from .values import Value


def scripted(formula: Formula) -> tuple[Formula, list[Formula], list[Formula]] | None:
    """The letter, with what may be its upper and its lower indices."""
    above: list[Formula] = []
    if formula.kind == "power" and formula.parts[0].kind == "symbol":
        formula, exponent = formula.parts
        above = [*exponent.parts] if exponent.kind == "mul" else [exponent]
        if not all(map(is_plain, above)):
            return None
    if formula.kind != "symbol" or any(own.kind == "upper" for own in formula.parts):
        return None
    return formula.having(()), above, [*formula.parts]


def is_plain(formula: Formula) -> bool:
    return formula.kind == "symbol" and not formula.parts


def arranged(factors: Sequence[Value], result: Sequence[str]) -> Value:
    """The product of indexed arrays, summed over each index that is not in the result."""
    sizes = {index: size for own in factors for index, size in zip(own.indices, own.shape, strict=True)}
    if len(factors) == 1 and factors[0].indices == (*result,):
        return factors[0]
    letters = dict(zip(sizes, string.ascii_letters, strict=False))
    *inputs, output = ("".join(letters[index] for index in own) for own in (*(own.indices for own in factors), result))
    text = f"einsum('{','.join(inputs)}->{output}', {', '.join(own.text for own in factors)})"
    return Value(text, ATOM, (*(sizes[index] for index in result),), indices=(*result,))


def contracted(factors: Sequence[Value]) -> Value | None:
    """With the free indices in alphabetical order. None if an index stands more than twice."""
    indices = [index for own in factors for index in own.indices]
    if any(indices.count(index) > 2 for index in indices) or len({*indices}) > len(string.ascii_letters):
        return None
    return arranged(factors, sorted(index for index in indices if indices.count(index) == 1))
