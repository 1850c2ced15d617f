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

_DEGENERATE = 1e-13  # a column of the Jacobian depends on the others if less than this share of it is left
_STEEP = 1e4  # larger Taylor coefficients are absorbed into the chart
_SLOTS = {"christoffel": "udd", "riemann": "uddd", "ricci": "dd", "scalar": ""}  # upper and lower indices
_FEW_COLUMNS = 4
Frame = tuple[Tensor, Tensor, Tensor]
OutputMetric = Callable[[Jet], Jet] | None  # None is the Euclidean one


def frame_of(jacobian: Tensor) -> Frame:
    """Q, R and R⁻¹ of J = QR at each point. They hold NaN where J is degenerate."""
    if jacobian.shape[2] <= _FEW_COLUMNS:
        return _gram_schmidt(jacobian)
    frame, upper = torch.linalg.qr(jacobian.nan_to_num(0.0, 0.0, 0.0))
    regular = (upper.diagonal(dim1=1, dim2=2).abs() > _DEGENERATE * jacobian.norm(dim=1)).all(1)
    upper = upper.masked_fill(~regular[:, None, None], torch.nan)
    unit = torch.eye(upper.shape[1], dtype=upper.dtype, device=upper.device)
    return frame, upper, torch.linalg.solve_triangular(upper, unit.expand_as(upper), upper=True)


def _gram_schmidt(jacobian: Tensor) -> Frame:
    """Done twice. The points go last, where small sums are quick."""
    jacobian = jacobian.permute(2, 1, 0).contiguous()
    size, width, count = jacobian.shape
    unit = torch.eye(size, dtype=jacobian.dtype, device=jacobian.device)
    columns = torch.cat([jacobian, unit[:, :, None].expand(-1, -1, count)], 1)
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


def in_coordinates(tensor: Tensor, name: str, frame: Frame) -> Tensor:
    """One of the tensors in `_SLOTS`, from its components in the orthonormal chart."""
    (_, upper, inverse), slots = frame, _SLOTS[name]
    rest = "cde"[: len(slots) - 1]
    for slot in slots:  # each turn takes the first index and leaves it last
        tensor = contract(f"a{rest}", "ab", f"{rest}b", tensor, inverse.mT if slot == "u" else upper)
    return tensor + 0 * upper[:, -1, -1].reshape(-1, *[1] * len(slots))


class Pullback:
    """The tensors of the pullback by a map that is given as a jet. They are NaN where its Jacobian is degenerate.

    With third derivatives the curvature comes from the metric's own derivatives. With second derivatives only, the target
    is Euclidean and of higher dimension, and the Gauss equation gives it.
    """

    def __init__(self, image: Jet, output: OutputMetric = None) -> None:
        self._image, self._output, self._size = image, output, image.basis.variables
        self._jacobian = image.coefficients[1 : self._size + 1].permute(1, 2, 0)

    @cached_property
    def metric(self) -> Tensor:
        target = self._output(Jet.constant(self._image.value)) if self._output else None
        return pullback(Jet.constant(self._jacobian), target).value

    @cached_property
    def _frame(self) -> Frame:
        return frame_of(self._jacobian)

    def _geometry(self, image: Jet) -> Geometry:
        return Geometry(pullback(image.gradient(self._size), self._output(image.lowered()) if self._output else None))

    @cached_property
    def _local_image(self) -> Jet:
        """The map in the linear chart in which its Jacobian is orthonormal."""
        return self._image.substitute_linear(self._frame[2].nan_to_num(0.0))

    @cached_property
    def _in_linear_chart(self) -> Geometry | _GaussEquation:
        if self._image.basis.order < 3:
            return _GaussEquation(self._image, self._frame[0], self._frame[2])
        return self._geometry(self._local_image)

    @cached_property
    def _in_curved_chart(self) -> Geometry | _GaussEquation:
        """The geometry in a chart that also absorbs the map's higher derivatives, at the points where those are huge.

        Their products must cancel in the curvature, and the rounding of that would swamp it. Only tensors transform back.
        """
        if self._image.basis.order < 3:
            return self._in_linear_chart
        if not (steep := largest(self._local_image.coefficients[1:].transpose(0, 1)) > _STEEP).any():
            return self._in_linear_chart
        image, frame = self._local_image.map(lambda c: c[:, steep]), self._frame[0][steep]
        for _ in range(3):
            bend = -(image @ Jet.constant(frame)).coefficients
            bend[: self._size + 1] = Jet.seed(torch.zeros_like(image.value), 1).coefficients
            image = image.of(Jet(bend, image.basis))
        coefficients = self._local_image.coefficients.clone()
        coefficients[:, steep] = image.coefficients
        return self._geometry(Jet(coefficients, image.basis))

    def result(self, name: str) -> Tensor:
        """The metric or one of the tensors in `_SLOTS`, in the original coordinates."""
        if name == "metric":
            return self.metric
        tensor = getattr(self._in_linear_chart if name == "christoffel" else self._in_curved_chart, name).value
        return in_coordinates(tensor, name, self._frame)


class _GaussEquation:
    """In the orthonormal chart, the tangential part of the second derivatives is Γ and the normal part is the curvature."""

    def __init__(self, image: Jet, frame: Tensor, inverse: Tensor) -> None:
        size, pairs = image.basis.variables, [m for m in image.basis.monomials if len(m) == 2]
        a, b = torch.tensor(pairs, device=frame.device).T
        inverse = inverse.permute(2, 1, 0)
        transform = inverse[a][:, a] * inverse[b][:, b] + inverse[a][:, b] * inverse[b][:, a]
        second = contract("pq", "qm", "pm", transform.movedim(-1, 0), image.coefficients[size + 1 :].transpose(0, 1))
        self._tangential = contract("pm", "mk", "kp", second, frame)
        normal = second - contract("kp", "mk", "pm", self._tangential, frame)
        self._pair = torch.tensor([[pairs.index((min(i, j), max(i, j))) for j in range(size)] for i in range(size)])
        products = contract("pm", "qm", "pq", normal, normal).movedim(0, -1)
        self._products = products[self._pair][:, :, self._pair].movedim(-1, 0)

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
