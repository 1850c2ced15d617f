"""Jets through an operation that has no rule, by nesting torch's own derivatives. Correct, and much slower."""

from __future__ import annotations

import contextlib
import math
import os
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from ..jets.taylor import Basis, Jet, Unsupported
from ..kernels.threads import pool
from ..torch_internals import Args, Function, Kwargs, Operand, instances, map_items

OfOffset = Callable[[Tensor], tuple[Tensor, ...]]


def by_autodiff(func: Function, name: str, args: Args, options: Kwargs, basis: Basis) -> list[Jet | None]:
    """One jet for each tensor that the operation returns, or None for one that is not of real numbers."""

    def results(offset: Tensor) -> list[Tensor]:
        """The operation's results when each jet is evaluated, as a polynomial, at this offset."""
        powers = torch.stack([math.prod([offset[v] for v in m], start=1 + 0 * offset[0]) for m in basis.monomials])

        def value(operand: Operand) -> Operand:
            if isinstance(operand, Jet):
                return torch.tensordot(powers.to(operand.coefficients.device), operand.coefficients[:, 0].detach(), 1)
            return operand.detach() if isinstance(operand, Tensor) else operand

        keywords = {key: map_items(value, arg) for key, arg in options.items()}
        return instances(Tensor, [func(*[map_items(value, arg) for arg in args], **keywords)])

    def real_results(offset: Tensor) -> tuple[Tensor, ...]:
        return tuple(result for result in results(offset) if result.is_floating_point())

    def expand() -> list[Jet | None]:
        values = results(torch.zeros(basis.variables, dtype=torch.float64))
        if any(value.is_complex() for value in values):
            raise Unsupported(f"{name} gives complex numbers, and everything here is real")
        real = [value.is_floating_point() for value in values]
        if not any(real):
            if basis.order > 1:
                raise Unsupported(f"the model is not smooth: {name} turns its input into whole numbers")
            return []
        for along in (_forward, _twice_backward):
            with contextlib.suppress(RuntimeError):
                found = iter(_series(real_results, along, basis))
                return [next(found) if kept else None for kept in real]
        raise Unsupported(f"torch cannot differentiate {name} to order {basis.order}")

    # Inside a dispatch mode autodiff is switched off for the whole thread, and would give zeros.
    return pool(os.getpid()).submit(expand).result()


def _series(function: OfOffset, along: Callable[[OfOffset, Tensor], OfOffset], basis: Basis) -> list[Jet]:
    """The Taylor series at zero of each result. `along` differentiates a function in a direction."""
    derivatives: dict[tuple[int, ...], OfOffset] = {(): function}
    directions, rows = torch.eye(basis.variables, dtype=torch.float64), []
    for monomial in basis.monomials:
        if monomial:
            derivatives[monomial] = along(derivatives[monomial[:-1]], directions[monomial[-1]])
        scale = math.prod(map(math.factorial, Counter(monomial).values()))
        rows.append([value.detach() / scale for value in derivatives[monomial](torch.zeros_like(directions[0]))])
    return [Jet(torch.stack(column)[:, None], basis) for column in zip(*rows, strict=True)]


def _forward(function: OfOffset, direction: Tensor) -> OfOffset:
    return lambda offset: torch.func.jvp(function, (offset,), (direction,))[1]


def _twice_backward(function: OfOffset, direction: Tensor) -> OfOffset:
    return lambda offset: torch.autograd.functional.jvp(function, offset, direction, create_graph=True)[1]
