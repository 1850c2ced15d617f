"""Jets through an operation that has no rule, by nesting torch's own derivatives. Correct, and much slower."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..jets.taylor import Basis, Jet, Unsupported
from ..kernels.threads import pool
from .rules import each, tensors_in

Curve = Callable[[Tensor], tuple[Tensor, ...]]


def by_autodiff(func: Any, name: str, args: list[Any], options: dict[str, Any], own: Basis) -> list[Jet | None]:
    """One jet for each tensor that the operation returns, or None for one that is not of real numbers."""

    def results(offset: Tensor) -> list[Tensor]:
        powers = torch.stack(
            [math.prod([offset[v] for v in monomial], start=1 + 0 * offset[0]) for monomial in own.monomials]
        )

        def value(operand: Any) -> Any:
            if isinstance(operand, Jet):
                return torch.tensordot(powers.to(operand.coefficients.device), operand.coefficients[:, 0].detach(), 1)
            return operand.detach() if isinstance(operand, Tensor) else operand

        return tensors_in(
            [func(*[each(value, arg) for arg in args], **{key: each(value, arg) for key, arg in options.items()})]
        )

    def expand() -> list[Jet | None]:
        origin = torch.zeros(own.variables, dtype=torch.float64)
        values = results(origin)
        if any(value.is_complex() for value in values):
            raise Unsupported(f"{name} gives complex numbers, and everything here is real")
        real = [value.is_floating_point() for value in values]
        if not any(real) and own.order > 1:
            raise Unsupported(f"the model is not smooth: {name} turns its input into whole numbers")
        for along in (_forward, _twice_backward) if any(real) else ():
            try:
                found = iter(
                    _series(lambda offset: tuple(r for r in results(offset) if r.is_floating_point()), along, own)
                )
                return [next(found) if kept else None for kept in real]
            except RuntimeError:
                continue
        if any(real):
            raise Unsupported(f"torch cannot differentiate {name} to order {own.order}")
        return []

    # Inside a dispatch mode autodiff is switched off for the whole thread, and would give zeros.
    return pool(os.getpid()).submit(expand).result()


def _series(curve: Curve, along: Callable[[Curve, Tensor], Curve], own: Basis) -> list[Jet]:
    directions, derivatives = torch.eye(own.variables, dtype=torch.float64), {(): curve}  # type: Tensor, dict[tuple[int, ...], Curve]
    rows = []
    for monomial in own.monomials:
        if monomial:
            derivatives[monomial] = along(derivatives[monomial[:-1]], directions[monomial[-1]])
        scale = math.prod(map(math.factorial, Counter(monomial).values()))
        rows.append([value.detach() / scale for value in derivatives[monomial](torch.zeros_like(directions[0]))])
    return [Jet(torch.stack(column)[:, None], own) for column in zip(*rows, strict=True)]


def _forward(curve: Curve, direction: Tensor) -> Curve:
    return lambda offset: torch.func.jvp(curve, (offset,), (direction,))[1]


def _twice_backward(curve: Curve, direction: Tensor) -> Curve:
    return lambda offset: torch.autograd.functional.jvp(curve, offset, direction, create_graph=True)[1]
