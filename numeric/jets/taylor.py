"""Jets: truncated Taylor series of arrays, at a batch of points."""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import EllipsisType

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .contraction import contract

_MOST_COEFFICIENTS = 2000
_MANY_ENTRIES = 4000
_Index = int | slice | EllipsisType | None


class Unsupported(Exception):
    """The numeric route cannot give this value, for the reason in the message."""


class Basis:
    """The monomials up to degree `order`, each a sorted tuple of variables. They ascend by degree: a lower order is a prefix.

    With a `split`, the only ones of degree 2 are the products of a variable before it with one from it on. That is one
    block of a Hessian. Such a jet passes through any function, but has no gradient.
    """

    def __init__(self, variables: int, order: int, split: int = 0) -> None:
        if math.comb(variables + order, order) > _MOST_COEFFICIENTS:
            raise Unsupported(f"derivatives of order {order} in {variables} variables are too many to compute")
        self.variables, self.order = variables, order
        every = (m for n in range(order + 1) for m in itertools.combinations_with_replacement(range(variables), n))
        self.monomials = [m for m in every if not split or len(m) < 2 or m[0] < split <= m[1]]
        self.position = {monomial: k for k, monomial in enumerate(self.monomials)}
        self.size = len(self.monomials)

    @functools.cached_property
    def targets(self) -> list[tuple[int, slice, list[int]]]:
        """For each monomial but 1 that has products with others but 1: its position, their range, and the products' positions."""
        found = []
        for i, a in enumerate(self.monomials[1:], 1):
            others = self.monomials[1 : math.comb(self.variables + self.order - len(a), self.variables)]
            products = {j: k for j, b in enumerate(others, 1) if (k := self.position.get(tuple(sorted(a + b))))}
            if products:
                found.append((i, slice(min(products), max(products) + 1), [*products.values()]))
        return found

    @functools.cached_property
    @torch.inference_mode(False)
    def derivatives(self) -> tuple[Tensor, Tensor]:
        """For each monomial below the top order and each variable: their product's position, and that variable's power."""
        lower = [m for m in self.monomials if len(m) < self.order]
        span = range(self.variables)
        source = [[self.position[tuple(sorted((*m, v)))] for v in span] for m in lower]
        powers = [[m.count(v) + 1.0 for v in span] for m in lower]
        return torch.tensor(source), torch.tensor(powers, dtype=torch.float64)

    @functools.cached_property
    @torch.inference_mode(False)
    def symmetric(self) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each degree, as a full symmetric array: each entry's monomial and share of it, and each monomial's entry."""
        found = []
        for degree in range(self.order + 1):
            indices = itertools.product(range(self.variables), repeat=degree)
            rows = [self.position[tuple(sorted(index))] for index in indices]
            counts = Counter(rows)
            shares = torch.tensor([1 / counts[row] for row in rows], dtype=torch.float64)
            found.append((torch.tensor(rows), shares, torch.tensor([rows.index(row) for row in sorted(counts)])))
        return found


_basis = functools.cache(Basis)


def basis(variables: int, order: int) -> Basis:
    """The one shared `Basis` of this size, so that bases compare by identity."""
    return _basis(variables, order if variables else 0)


def hessian_block(rows: int, columns: int) -> Basis:
    """The basis of second order in which the first variables are multiplied only by the others."""
    return _basis(rows + columns, 2, rows)


CONSTANT = basis(0, 0)


@dataclass(eq=False, slots=True)
class Jet:
    """`coefficients[k, n]` is the array that multiplies monomial k at point n. One row may stand for every point.

    Combining jets of two orders gives the lower one. A jet in no variables is a constant, and has every order.
    """

    coefficients: Tensor
    basis: Basis = CONSTANT

    @staticmethod
    def constant(values: Tensor) -> Jet:
        return Jet(values[None])

    @staticmethod
    def seed(points: Tensor, order: int) -> Jet:
        """The identity map at points of shape (N, d)."""
        own = basis(points.shape[1], order)
        coefficients = points.new_zeros(own.variables, own.size, len(points)).permute(1, 2, 0)  # the kernels' layout
        coefficients[0] = points
        if order:
            coefficients[1 : own.variables + 1] = torch.eye(own.variables, device=points.device)[:, None]
        return Jet(coefficients, own)

    @property
    def value(self) -> Tensor:
        return self.coefficients[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.coefficients.shape[2:])

    @property
    def T(self) -> Jet:
        return self.map(lambda c: c.transpose(-1, -2))

    def map(self, linear: Callable[[Tensor], Tensor]) -> Jet:
        """Apply a linear operation on the trailing axes to every coefficient."""
        return Jet(linear(self.coefficients), self.basis)

    def like(self, values: ArrayLike) -> Jet:
        """A constant that is the same at every point, on this jet's device."""
        return Jet(torch.as_tensor(values, dtype=torch.float64, device=self.coefficients.device)[None, None])

    def identity(self, size: int) -> Jet:
        return self.like(torch.eye(size))

    def reshape(self, *shape: int) -> Jet:
        return self.map(lambda c: c.reshape(*c.shape[:2], *shape))

    def on(self, other: Basis) -> Jet:
        """The same jet on a lower order, or a constant on any basis."""
        if other is self.basis:
            return self
        if self.basis.variables or other.size == 1:
            return Jet(self.coefficients[: other.size], other)
        c = self.coefficients
        return Jet(torch.cat([c, c.new_zeros(other.size - 1, *c.shape[1:])]), other)

    def lowered(self) -> Jet:
        """The same jet, one order lower."""
        return self.on(basis(self.basis.variables, self.basis.order - 1))

    def offset(self) -> Jet:
        """The jet without its value."""
        found = self.coefficients.clone()
        found[0] = 0
        return Jet(found, self.basis)

    def gradient(self, count: int) -> Jet:
        """The derivatives by the first `count` variables, on a new last axis. They are one order lower."""
        c = self.coefficients
        if not self.basis.variables:
            return Jet(0 * c[..., None].expand(*c.shape, count))
        source, factor = (part[:, :count].to(c.device) for part in self.basis.derivatives)
        scaled = c[source] * factor.reshape(*factor.shape, *[1] * (c.ndim - 1)) + 0 * c[0]  # a NaN value spreads
        return Jet(scaled.movedim(1, -1), basis(self.basis.variables, self.basis.order - 1))

    def of(self, inner: Jet) -> Jet:
        """The composition self ∘ inner, where this series was expanded at the value of the vector `inner`."""
        if not self.basis.variables or not inner.basis.order:
            return Jet(self.coefficients[:1]).on(inner.basis)
        outer = self.on(basis(self.basis.variables, inner.basis.order))
        if inner.basis.order == 1:
            jacobian = outer.reshape(-1).coefficients[1:].transpose(0, 1)[None]
            slopes = contract("m", "mo", "o", inner.coefficients[1:], jacobian)
            slopes = slopes.reshape(*slopes.shape[:2], *self.shape)
            return Jet(torch.cat([outer.coefficients[:1].expand(1, *slopes.shape[1:]), slopes]), inner.basis)
        offset = inner.offset()
        powers: dict[tuple[int, ...], Jet] = {(): inner.like(1.0)}
        for monomial in outer.basis.monomials[1:]:
            powers[monomial] = powers[monomial[:-1]] * offset[monomial[-1]]
        table = stack(list(powers.values())).coefficients
        return Jet(torch.einsum("knm,mn...->kn...", table, outer.coefficients), inner.basis)

    def substitute_linear(self, matrix: Tensor) -> Jet:
        """This jet of vectors in new variables y, with matrix @ y for its own. There is one matrix for each point."""
        c, own, parts = self.coefficients, self.basis, [self.coefficients[:1]]
        for degree in range(1, own.order + 1):
            rows, shares, firsts = (part.to(c.device) for part in own.symmetric[degree])
            full = (c[rows] * shares[:, None, None]).reshape(own.variables, -1, *c.shape[1:])
            for _ in range(degree):  # each turn takes the first index and leaves it last
                turned = contract("ao", "ab", "bo", full.movedim(0, 2), matrix[None])
                full = turned.transpose(1, 2).reshape(full.shape)
            parts.append(full.flatten(0, 1)[firsts] / shares[firsts, None, None])
        return Jet(torch.cat(parts), own)

    def __getitem__(self, index: _Index | tuple[_Index, ...]) -> Jet:
        if type(index) is int:
            return Jet(self.coefficients.select(2, index), self.basis)
        return self.map(lambda c: c[(slice(None), slice(None), *(index if isinstance(index, tuple) else (index,)))])

    def __neg__(self) -> Jet:
        return self.map(torch.neg)

    def __add__(self, other: Jet | float) -> Jet:
        other = other if isinstance(other, Jet) else self.like(other)
        shared = common([self, other])
        return Jet(torch.add(*_aligned(self.on(shared).coefficients, other.on(shared).coefficients)), shared)

    def __sub__(self, other: Jet | float) -> Jet:
        return self + -other

    def __rsub__(self, other: float) -> Jet:
        return -self + other

    def __mul__(self, other: Jet | float) -> Jet:
        if isinstance(other, Jet):
            return bilinear(lambda a, b: torch.mul(*_aligned(a, b)), self, other)
        return self.map(lambda c: c * other)

    __radd__, __rmul__ = __add__, __mul__

    def __matmul__(self, other: Jet) -> Jet:
        m, n = len(self.shape), len(other.shape)
        return einsum(f"{'ij'[2 - m :]},{'jk'[:n]}->{'i' * (m - 1)}{'k' * (n - 1)}", self, other)


def common(jets: Sequence[Jet]) -> Basis:
    """The basis on which these jets combine: that of the lowest order, constants aside."""
    found = CONSTANT
    for jet in jets:
        if jet.basis.variables and (found is CONSTANT or jet.basis.order < found.order):
            found = jet.basis
    return found


def _aligned(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Pad the arrays' shapes on the left, as broadcasting would, behind the coefficient and point axes."""
    while a.ndim < b.ndim:
        a = a.unsqueeze(2)
    while b.ndim < a.ndim:
        b = b.unsqueeze(2)
    return a, b


@functools.cache
@torch.inference_mode(False)  # since it outlasts the mode
def _products(own: Basis, device: torch.device) -> tuple[Tensor, ...]:
    """The positions i, j and k, for which monomial i times monomial j is monomial k."""
    triples = [(0, k, k) for k in range(own.size)] + [(k, 0, k) for k in range(1, own.size)]
    triples = sorted(triples + [(i, j, k) for i, others, row in own.targets for j, k in enumerate(row, others.start)])
    return torch.tensor(triples, device=device).T.contiguous().unbind()


def bilinear(product: Callable[[Tensor, Tensor], Tensor], a: Jet, b: Jet) -> Jet:
    """Leibniz's rule for a product that broadcasts over the two leading axes."""
    shared = common([a, b])
    if not (a.basis.variables and b.basis.variables and shared.order):
        first, second = (jet.on(shared) if jet.basis.variables else jet for jet in (a, b))
        return Jet(product(first.coefficients, second.coefficients), shared)
    if max(a.coefficients.numel() // a.basis.size, b.coefficients.numel() // b.basis.size) < _MANY_ENTRIES:
        i, j, k = _products(shared, a.coefficients.device)
        terms = product(a.coefficients.index_select(0, i), b.coefficients.index_select(0, j))
        return Jet(terms.new_zeros(shared.size, *terms.shape[1:]).index_add_(0, k, terms), shared)
    # With large arrays it pays to gather nothing: each coefficient of a meets a range of b's.
    total = product(a.coefficients[:1], b.coefficients[: shared.size])
    total[1:] += product(a.coefficients[1 : shared.size], b.coefficients[:1])
    for row, others, targets in shared.targets:
        for target, term in zip(targets, product(a.coefficients[row : row + 1], b.coefficients[others]), strict=True):
            total[target] += term
    return Jet(total, shared)


def einsum(subscripts: str, first: Jet, *others: Jet) -> Jet:
    """Einstein summation over the array axes, from left to right. The output must be named."""
    inputs, output = subscripts.split("->")
    letters, *pending = inputs.split(",")
    if not others:
        return first.map(lambda c: torch.einsum(f"...{letters}->...{output}", c))
    for other in others:
        own = pending.pop(0)
        kept = "".join(c for c in dict.fromkeys(letters + own) if c in output + "".join(pending)) if pending else output
        first = bilinear(functools.partial(contract, letters, own, kept), first, other)
        letters = kept
    return first


def stack(jets: Sequence[Jet]) -> Jet:
    """Jets of one shape, along a new first array axis."""
    shared = common(jets)
    parts: Sequence[Tensor] = [jet.on(shared).coefficients for jet in jets]
    if len({part.shape for part in parts}) > 1:
        parts = torch.broadcast_tensors(*parts)
    return Jet(torch.stack([*parts], dim=2), shared)


def concatenate(jets: Sequence[Jet]) -> Jet:
    """Vectors, end to end."""
    shared, rows = common(jets), max(len(jet.value) for jet in jets)
    return Jet(torch.cat([jet.on(shared).coefficients.expand(-1, rows, -1) for jet in jets], dim=2), shared)


def void(jet: Jet, rows: Tensor) -> Jet:
    """The jet with NaN at the points where `rows` is true. NaN survives every later operation."""
    return jet.map(lambda c: torch.where(rows.reshape(-1, *[1] * (c.ndim - 2)), torch.nan, c))


def largest(values: Tensor) -> Tensor:
    """The largest magnitude at each point, for values of shape (N, ...)."""
    return values.abs().reshape(len(values), -1).amax(1)


def broken(jet: Jet) -> Tensor:
    """The points at which some coefficient is not a finite number."""
    return ~largest(jet.coefficients.transpose(0, 1)).isfinite()
