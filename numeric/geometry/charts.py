"""The curvature of a pullback, computed in the linear chart in which the map's Jacobian is orthonormal.

A trained network's metric can have a condition number of 10¹³, and inverting it would cost every digit.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor, einsum

from ..jets.contraction import contract
from ..jets.taylor import Jet, largest
from .tensors import Geometry, pullback

_DEGENERATE, _STEEP = 1e-13, 1e4
Output = Callable[[Jet], Jet] | None


class Given:
    """The tensors of a metric that is given as a jet."""

    def __init__(self, metric: Jet) -> None:
        self._geometry = Geometry(metric)

    def __getattr__(self, name: str) -> Tensor:
        return getattr(self._geometry, "g" if name == "metric" else name).value


class Pulled:
    """The tensors of the pullback by a map that is given as a jet. They are NaN where its Jacobian is degenerate.

    With third derivatives the curvature comes from the metric's own derivatives. With second derivatives only, the target
    is Euclidean and of higher dimension, and the Gauss equation gives it.
    """

    def __init__(self, image: Jet, output: Output = None) -> None:
        self._image, self._output, self._size = image, output, image.basis.variables
        self._jacobian = image.coefficients[1 : self._size + 1].permute(1, 2, 0)

    @cached_property
    def metric(self) -> Tensor:
        target = self._output(Jet.constant(self._image.value)) if self._output else None
        return pullback(Jet.constant(self._jacobian), target).value

    @cached_property
    def _frame(self) -> tuple[Tensor, Tensor, Tensor]:
        """Q, R and R⁻¹ of J = QR, by Gram-Schmidt done twice. The points go last, where small sums are quick."""
        jacobian = self._jacobian.permute(2, 1, 0).contiguous()
        size, width, count = jacobian.shape
        columns = torch.cat(
            [jacobian, torch.eye(size, dtype=jacobian.dtype, device=jacobian.device)[:, :, None].expand(-1, -1, count)],
            1,
        )
        upper = jacobian.new_zeros(size, size, count)
        for j, column in enumerate(columns):
            for i in [*range(j)] * 2:
                share = (columns[i, :width] * column[:width]).sum(0)
                upper[i, j] += share
                column.addcmul_(columns[i], share, value=-1)
            length = column[:width].square().sum(0).sqrt()
            upper[j, j] = torch.where(length > _DEGENERATE * jacobian[j].square().sum(0).sqrt(), length, torch.nan)
            column /= upper[j, j]
        return columns[:, :width].permute(2, 1, 0), upper.permute(2, 0, 1), columns[:, width:].permute(2, 1, 0)

    def _geometry(self, image: Jet) -> Geometry:
        return Geometry(pullback(image.gradient(self._size), self._output(image.lowered()) if self._output else None))

    @cached_property
    def _turned(self) -> Jet:
        return self._image.linearly(self._frame[2].nan_to_num(0.0))

    @cached_property
    def _local(self) -> Geometry | _Gauss:
        return (
            _Gauss(self._image, self._frame[0], self._frame[2])
            if self._image.basis.order < 3
            else self._geometry(self._turned)
        )

    @cached_property
    def _straight(self) -> Geometry | _Gauss:
        """For the curvature, which is a tensor: where the higher derivatives are huge, bend the chart to absorb them.

        Their products must cancel in the curvature, and the rounding of that would swamp it.
        """
        if (
            self._image.basis.order < 3
            or not (steep := largest(self._turned.coefficients[1:].transpose(0, 1)) > _STEEP).any()
        ):
            return self._local
        image, frame = self._turned.map(lambda c: c[:, steep]), self._frame[0][steep]
        for _ in range(3):
            bend = -(image @ Jet.constant(frame)).coefficients
            bend[: self._size + 1] = Jet.seed(torch.zeros_like(image.value), 1).coefficients
            image = image.of(Jet(bend, image.basis))
        coefficients = self._turned.coefficients.clone()
        coefficients[:, steep] = image.coefficients
        return self._geometry(Jet(coefficients, image.basis))

    def _back(self, tensor: Tensor, slots: str) -> Tensor:
        _, upper, inverse = self._frame
        rest = "cde"[: len(slots) - 1]
        for slot in slots:  # each turn takes the first index and leaves it last
            tensor = contract(f"a{rest}", "ab", f"{rest}b", tensor, inverse.mT if slot == "u" else upper)
        return tensor + 0 * upper[:, -1, -1].reshape(-1, *[1] * len(slots))

    @cached_property
    def christoffel(self) -> Tensor:
        return self._back(self._local.christoffel.value, "udd")

    @cached_property
    def riemann(self) -> Tensor:
        return self._back(self._straight.riemann.value, "uddd")

    @cached_property
    def ricci(self) -> Tensor:
        return self._back(self._straight.ricci.value, "dd")

    @cached_property
    def scalar(self) -> Tensor:
        return self._back(self._straight.scalar.value, "")


class _Gauss:
    """In the orthonormal chart, the tangential part of the second derivatives is Γ and the normal part is the curvature."""

    def __init__(self, image: Jet, frame: Tensor, inverse: Tensor) -> None:
        own, size = image.basis, image.basis.variables
        pairs = [m for m in own.monomials if len(m) == 2]
        a, b = torch.tensor(pairs, device=frame.device).T
        inverse = inverse.permute(2, 1, 0)
        turn = inverse[a][:, a] * inverse[b][:, b] + inverse[a][:, b] * inverse[b][:, a]
        second = contract("pq", "qm", "pm", turn.movedim(-1, 0), image.coefficients[size + 1 :].transpose(0, 1))
        self._tangential = contract("pm", "mk", "kp", second, frame)
        normal = second - contract("kp", "mk", "pm", self._tangential, frame)
        self._pair = torch.tensor([[pairs.index((min(i, j), max(i, j))) for j in range(size)] for i in range(size)])
        self._products = (
            contract("pm", "qm", "pq", normal, normal).movedim(0, -1)[self._pair][:, :, self._pair].movedim(-1, 0)
        )

    @cached_property
    def christoffel(self) -> Jet:
        return Jet.constant(self._tangential[:, :, self._pair])

    @cached_property
    def riemann(self) -> Jet:
        return Jet.constant(self._products - self._products.transpose(2, 3))

    @cached_property
    def ricci(self) -> Jet:
        return Jet.constant(einsum("nppij->nij", self.riemann.value))

    @cached_property
    def scalar(self) -> Jet:
        return Jet.constant(einsum("nii->n", self.ricci.value))
