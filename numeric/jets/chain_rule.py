"""The chain rule up to third order for an activation, as a short list of multiplications of whole rows.

With s the activation's Taylor coefficients and z₁, z₂, z₃ the parts of its argument by degree, the result's parts are
s₁z₁, then s₁z₂ + s₂z₁², then s₁z₃ + z₁(2s₂z₂ + s₃z₁²). That is half the work of multiplying jets.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import torch
from torch import Tensor

from .taylor import Basis

HIGHEST_ORDER = 3


class _Arithmetic(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self | float, /) -> Self: ...


_Row = TypeVar("_Row", bound=_Arithmetic)


class Step(NamedTuple):
    """Row `target` becomes, or with a `weight` gains that multiple of, the product of rows `a` and `b`."""

    target: int
    a: int
    b: int
    weight: int = 0


@functools.cache
def program(basis: Basis) -> tuple[list[Step], int]:
    """The steps, and the number of rows: the jet's own, then s₁, s₂ and s₃, then scratch."""
    by_degree = [[m for m in basis.monomials if len(m) == n] for n in range(4)]
    row, span = basis.position, range(basis.variables if basis.order > 1 else 0)
    s1, s2, s3 = basis.size, basis.size + 1, basis.size + 2
    s2z, s3z = basis.size + basis.order, basis.size + basis.order + len(span)
    inner = {m: s3z + len(span) + k for k, m in enumerate(by_degree[2] if basis.order > 2 else ())}

    def squares(target: dict[tuple[int, ...], int], scaled: int, weight: int) -> list[Step]:
        return [Step(target[a, b], scaled + a, row[b,], weight * (1 if a == b else 2)) for a, b in by_degree[2]]

    steps = [Step(s2z + a, s2, row[a,]) for a in span]
    if inner:  # these rows hold half of 2s₂z₂ + s₃z₁², so s₃ comes halved
        steps += [Step(s3z + a, s3, row[a,]) for a in span]
        steps += [Step(inner[m], s2, row[m]) for m in inner] + squares(inner, s3z, 1)
        steps += [Step(row[m], s1, row[m]) for m in by_degree[3]]
        steps += [Step(row[tuple(sorted((a, *m)))], row[a,], inner[m], 2) for a in span for m in inner]
    steps += [Step(row[m], s1, row[m]) for m in by_degree[2]] + squares(row, s2z, 1)
    steps += [Step(row[m], s1, row[m]) for m in by_degree[1]]
    return steps, s3z + len(span) * bool(inner) + len(inner)


def factors(basis: Basis, series: Sequence[_Row]) -> dict[int, _Row]:
    """The rows that the program takes from the activation's Taylor coefficients."""
    return {basis.size + k: term * 0.5 if k == 2 else term for k, term in enumerate(series[1 : basis.order + 1])}


def evaluated(basis: Basis, load: Callable[[int], _Row]) -> Iterator[tuple[int, _Row]]:
    """Run the program on any values with + and *, and yield each row of the result after its value, with its number.

    `load` gives the argument's rows and the `factors`. A row that has been yielded may overwrite the argument's.
    """
    # Scratch rows first, then one row at a time from the top, so that few values wait in registers.
    steps = sorted(program(basis)[0], key=lambda step: -min(step.target, basis.size))
    given, last = functools.cache(load), {step.target: k for k, step in enumerate(steps)}
    rows: dict[int, _Row] = {}
    for k, (target, a, b, weight) in enumerate(steps):
        left, right = (rows[row] if row in rows else given(row) for row in (a, b))
        product = (left * weight if weight > 1 else left) * right
        rows[target] = rows[target] + product if weight else product
        if target < basis.size and k == last[target]:
            yield target, rows[target]


@functools.cache
def _runs(basis: Basis) -> list[tuple[Step, int]]:
    """The program with the steps on neighbouring rows joined: the first of them, and their number."""
    runs: list[tuple[Step, int]] = []
    for step in program(basis)[0]:
        first, count = runs[-1] if runs else (step, 0)
        continuation = first._replace(target=first.target + count, b=first.b + count)
        if count and step == continuation and step.target != basis.size:
            runs[-1] = first, count + 1
        else:
            runs.append((step, 1))
    return runs


def applied(basis: Basis, coefficients: Tensor, series: Sequence[Tensor]) -> Tensor:
    """The coefficients of the activation of a jet, from the activation's own Taylor coefficients at its value."""
    rows = coefficients.new_empty(program(basis)[1], *coefficients.shape[1:])
    rows[0] = series[0]
    for row, values in factors(basis, series).items():
        rows[row] = values
    for (target, a, b, weight), count in _runs(basis):
        first, second = (coefficients if row < basis.size else rows for row in (a, b))
        if weight:
            rows[target : target + count].addcmul_(first[a], second[b : b + count], value=weight)
        else:
            torch.mul(first[a], second[b : b + count], out=rows[target : target + count])
    return rows[: basis.size]
