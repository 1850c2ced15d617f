"""The geometry of a map into a Euclidean space of higher dimension, at the size of real decoders.

The metric takes first derivatives. Curvature comes from the Gauss equation, with the second derivatives taken along an
orthonormal frame, one block of pairs of directions at a time. The scalar curvature keeps no block.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import torch
from torch import Tensor, einsum

from ..jets.rounding import ROUNDING, Noise
from ..jets.taylor import Basis, Jet, Unsupported, basis, hessian_block
from ..models.feedforward import Block, Linearised, is_worthwhile
from .pullbacks import Frame, frame_of, in_coordinates
from .tensors import Geometry

MOST_ENTRIES = 2**26
_CACHED_ENTRIES = 50_000
_BLOCK = 16  # directions


def working_entries(name: str, size: int, outputs: int, blocks: Sequence[Block] | None = None) -> int:
    """The largest array that one point needs for a tensor of this name. `blocks` are those of a feedforward network."""
    block = (min(size, _BLOCK) + 1) ** 2 * outputs
    if blocks and is_layered(blocks, size):
        block = _first_derivatives(blocks, size) // 8  # of which there is only one copy
    if name in ("metric", "sectional", "scalar", "christoffel"):
        return max((size + 1) * outputs, block * (name in ("scalar", "christoffel")), size**3 * (name == "christoffel"))
    return size**2 * max(outputs, 1 if name in ("ricci", "einstein") else size**2)


def _first_derivatives(blocks: Sequence[Block], size: int) -> int:
    return 2 * size * max(blocks[-1].linear.outputs, sum(own.linear.outputs for own in blocks if own.activation))


def is_layered(blocks: Sequence[Block] | None, size: int) -> bool:
    """Whether the derivatives of a map of so many inputs are taken through these blocks."""
    if not blocks:
        return False
    return is_worthwhile(size, blocks[0].bias.device) and _first_derivatives(blocks, size) <= MOST_ENTRIES


def immersion(
    function: Callable[[Jet], Jet], points: Tensor, noise: Noise | None, blocks: Sequence[Block] | None, order: int
) -> Immersion:
    """For tensors that need derivatives up to this order. With `blocks`, the function is that feedforward network."""
    if (
        blocks
        and is_layered(blocks, points.shape[1])
        and (network := Linearised(blocks, points, order, noise)).is_regular
    ):
        return _OfFeedforward(function, points, noise, network)
    return Immersion(function, points, noise)


class Immersion(Geometry):
    """The Euclidean metric pulled back by a function of jets, at points of shape (N, d). Every tensor is a constant jet.

    With `noise`, the curvature is also moved by what rounding may have added to its sums of squares. Those have so many
    terms that repeats would agree on their error.
    """

    def __init__(self, function: Callable[[Jet], Jet], points: Tensor, noise: Noise | None = None) -> None:
        self._function, self._points, self._noise, self.size = function, points, noise, points.shape[1]

    @cached_property
    def _jacobian(self) -> Tensor:
        first = self._function(Jet.seed(self._points, 1)).coefficients
        return (first[1:] + 0 * first[0]).transpose(0, 1).contiguous().mT

    @cached_property
    def g(self) -> Jet:  # type: ignore[override]
        return Jet.constant(self._jacobian.mT @ self._jacobian)

    @cached_property
    def _frame(self) -> Frame:
        return frame_of(self._jacobian)

    def _along(self, directions: Tensor, own: Basis) -> Tensor:
        """The coefficients, of shape (rows, N, m), in the variables that multiply the columns of `directions`."""
        seed = self._points.new_zeros(own.size, *self._points.shape)
        seed[0], seed[1 : own.variables + 1] = self._points, directions.nan_to_num(0.0, 0.0, 0.0).permute(2, 0, 1)
        return self._function(Jet(seed, own)).coefficients

    def _blocks(self, directions: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """For each block of the pairs i ≤ j of the columns: i, j, and the second derivatives' tangential and normal parts."""
        count, tangents = directions.shape[2], self._frame[0].contiguous()
        groups = torch.arange(count, device=directions.device).tensor_split(-(-count // _BLOCK))
        for a, b in itertools.combinations_with_replacement(groups, 2):
            columns, own = (a, basis(len(a), 2)) if a is b else (torch.cat([a, b]), hessian_block(len(a), len(b)))
            i, j = columns[torch.tensor(own.monomials[own.variables + 1 :])].T
            second = self._along(directions[:, :, columns], own)[own.variables + 1 :].transpose(0, 1).contiguous()
            second[:, i == j] *= 2
            tangential = second @ tangents
            yield i, j, tangential, second.baddbmm_(tangential, tangents.mT, alpha=-1)

    def _uncertain(self, values: Tensor, directions: Tensor, normal: Tensor, tangential: Tensor) -> Tensor:
        """Curvature in an orthonormal frame. `normal` and `tangential` are the squared norms of the parts that made it."""
        if not self._noise:
            return values
        # Along a multiple of one direction the derivatives round in another way, which shows the model's own rounding.
        shares = torch.arange(1, directions.shape[2] + 1, dtype=values.dtype, device=values.device).square().sin()
        mixed = directions @ shares[:, None].sign()
        once, again = (self._along(mixed * scale, basis(1, 2)) for scale in (1.0, 1.37))
        slope = (once[1] - (self._jacobian @ mixed)[..., 0]).square().sum(1)
        bend = (2 * (once[2] - again[2] / 1.37**2)).square().sum(1)
        doubt = ROUNDING * normal + slope * (normal + tangential) + bend
        draws = self._noise(Jet.constant(torch.zeros_like(values)), 0.0, 1.0).value
        return values + draws * doubt.reshape(-1, *[1] * (values.ndim - 1))

    def _sums(self, directions: Tensor) -> tuple[Tensor, Tensor]:
        """Over these directions: the trace of the second derivatives' normal parts, and the squared norms of both parts."""
        mean = self._jacobian.new_zeros(self._jacobian.shape[:2])
        squares = self._jacobian.new_zeros(2, len(mean))
        for i, j, tangential, normal in self._blocks(directions):
            mean += normal[:, i == j].sum(1)
            lengths = torch.stack([torch.linalg.vector_norm(part, dim=2) for part in (normal, tangential)])
            squares += (lengths.square() * (1 + (i != j))).sum(2)
        return mean, squares

    def _scalar(self, directions: Tensor) -> Tensor:
        """|H|² − |II|² over these orthonormal directions."""
        mean, squares = self._sums(directions)
        return self._uncertain(mean.square().sum(1) - squares[0], directions, *squares)

    def _require(self, name: str) -> None:
        if (entries := working_entries(name, self.size, self._jacobian.shape[1])) > MOST_ENTRIES:
            raise Unsupported(f"{name} needs {entries:,} entries at each point, and the limit is {MOST_ENTRIES:,}")

    def _from_second_form(self, name: str, formula: Callable[[Tensor], Tensor]) -> Jet:
        """A tensor that is a formula in the second fundamental form, of shape (N, d, d, m)."""
        self._require(name)
        form = self._jacobian.new_empty(len(self._points), self.size, self.size, self._jacobian.shape[1])
        along = form.new_zeros(len(form))
        for i, j, tangential, normal in self._blocks(self._frame[2]):
            form[:, i, j] = form[:, j, i] = normal
            along += 2 * tangential.square().sum((1, 2))
        across = torch.linalg.vector_norm(form.flatten(1), dim=1).square()
        return self._tensor(self._uncertain(formula(form), self._frame[2], across, along), name)

    def _tensor(self, values: Tensor, name: str) -> Jet:
        return Jet.constant(in_coordinates(values, name, self._frame))

    @cached_property
    def christoffel(self) -> Jet:
        self._require("christoffel")
        found = self._jacobian.new_empty(len(self._points), *[self.size] * 3)
        for i, j, tangential, _ in self._blocks(self._frame[2]):
            found[:, :, i, j] = found[:, :, j, i] = tangential.mT
        return self._tensor(found, "christoffel")

    @cached_property
    def riemann(self) -> Jet:
        def formula(form: Tensor) -> Tensor:
            products = einsum("nlim,njkm->nlijk", form, form)
            return products - products.transpose(2, 3)

        return self._from_second_form("riemann", formula)

    @cached_property
    def ricci(self) -> Jet:
        def formula(form: Tensor) -> Tensor:
            return einsum("nijm,nm->nij", form, einsum("niim->nm", form)) - form.flatten(2) @ form.flatten(2).mT

        return self._from_second_form("ricci", formula)

    @cached_property
    def scalar(self) -> Jet:
        self._require("scalar")
        return self._tensor(self._scalar(self._frame[2]), "scalar")

    def sectional(self, u: Jet, v: Jet) -> Jet:
        _, upper, inverse = self._frame
        plane = frame_of(upper @ torch.stack(torch.broadcast_tensors(u.value, v.value), 2))[0]
        return Jet.constant(self._scalar(inverse @ plane) / 2 + 0 * plane.sum((1, 2)))


class _OfFeedforward(Immersion):
    """With the derivatives of a `Linearised` network, which stay in its tiles for the metric and the scalar curvature."""

    def __init__(
        self, function: Callable[[Jet], Jet], points: Tensor, noise: Noise | None, network: Linearised
    ) -> None:
        super().__init__(function, points, noise)
        self._network, self._tiles = network, network.jacobian()

    @cached_property
    def _jacobian(self) -> Tensor:
        return self._tiles.transpose(1, 2).flatten(2)[:, :, : self.size]

    @cached_property
    def g(self) -> Jet:  # type: ignore[override]
        found = Jet.constant(self._network.gram(self._tiles))
        return self._noise(found) if self._noise else found

    def _second(self, directions: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Tiles of i, j, the second derivatives and their tangential parts."""
        tangents = self._frame[0].mT.contiguous()
        for i, j, second in self._network.second_derivatives(directions.nan_to_num(0.0, 0.0, 0.0)):
            yield i, j, second, self._network.times(tangents, second)

    def _normal(self, second: Tensor, tangential: Tensor) -> Tensor:
        return second - self._network.times(self._frame[0], tangential)

    def _blocks(self, directions: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor]]:
        if directions.shape[2] < self.size:
            yield from super()._blocks(directions)
            return
        for i, j, second, tangential in self._second(directions):
            yield i[i >= 0], j[i >= 0], tangential.mT[:, i >= 0], self._normal(second, tangential).mT[:, i >= 0]

    def _sums(self, directions: Tensor) -> tuple[Tensor, Tensor]:
        if directions.shape[2] < self.size:
            return super()._sums(directions)
        tangents = self._frame[0]
        trace, squares = tangents.new_zeros(*tangents.shape[:2], 1), tangents.new_zeros(2, len(tangents))
        for i, j, second, tangential in self._second(directions):
            for tile in (i == j).any(1).nonzero()[:, 0].tolist():
                trace += second[:, tile] @ (i == j)[tile, :, None].double()
            counts = (i >= 0) * (1.0 + (i != j))
            whole, along = (_squares(part, counts) for part in (second, tangential))
            across = whole - along  # which saves a product, and is kept if it loses at most one bit
            if (across < along).any():
                across = _squares(self._normal(second, tangential), counts)
            squares += torch.stack([across, along])
        return (trace - tangents @ (tangents.mT @ trace))[..., 0], squares


def _squares(tiles: Tensor, counts: Tensor) -> Tensor:
    """At each point, the sum of the squared lengths of the directions, each counted so many times."""
    parts = tiles.split(max(1, _CACHED_ENTRIES // tiles[0].numel()))
    return (torch.cat([part.square().sum(2) for part in parts]) * counts).sum((1, 2))
