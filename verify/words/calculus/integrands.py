"""An integrand on the numeric route, far out in a tail or very near to an end.

A value is kept as a jet and the logarithm of a factor, so that exp(x)·exp(−x²) and the logarithm of a density neither
overflow nor underflow. A sum that vanishes at the end, as 1 − x² does at 1, is computed from the distance to it.
"""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from ....numeric.jets import functions, special
from ....numeric.jets.sites import Zone, observe
from ....numeric.jets.taylor import Jet, largest, void
from ....numeric.solvers import features
from ...model import tree
from ...model.operations import Method
from ...model.tree import Node, is_a
from ..functions import GAMMA
from ..scalars import COS, EXP, LOG, POWER

if TYPE_CHECKING:
    from ..numeric import Scope

_CANCELLED = 2e-14
_FAINT = -800.0  # beside a factor with a smaller logarithm, an inner integral is not computed


class Scaled(NamedTuple):
    """The jet times exp(scale)."""

    jet: Jet
    scale: Tensor | None = None

    def plain(self) -> Jet:
        return self.jet if self.scale is None else self.jet * Jet.constant(self.scale.exp())


def has_integral(node: Node) -> bool:
    return any(part.op.traits.method is Method.INTEGRAL for part in tree.walk([node]))


def without_underflow(scope: Scope) -> Scope:
    run = replace(scope.run, noise=scope.run.noise and scope.run.noise.without_underflow())
    return scope.with_run(run)


class Integrand:
    """Values at some `rows` of a scope, with the variable `name` at `offset` from an `end`, or from zero."""

    def __init__(self, scope: Scope, rows: Tensor, name: str, offset: Jet, end: Jet | None = None) -> None:
        self._scope = without_underflow(scope.selected(rows)).bind({name: end + offset if end else offset})
        self._name, self._offset, self._end = name, offset, end
        self._found: dict[Node, Scaled] = {}

    def __call__(self, node: Node) -> Jet:
        return self._scaled(node).plain()

    def _scaled(self, node: Node) -> Scaled:
        if node not in self._found:
            found = self._operation(node)
            self._found[node] = (
                found._replace(jet=self._scope.rounded(found.jet)) if found else Scaled(self._scope(node))
            )
        return self._found[node]

    def _operation(self, node: Node) -> Scaled | None:
        if node.op is tree.MUL:
            return self._product(node)
        if node.op is tree.ADD:
            return self._sum(node)
        if node.shape:
            return None
        if node.op is tree.AT and (written := _substituted(node)):
            return self._scaled(written)
        if is_a(node, tree.POW):
            (base, scale), exponent = self._scaled(node.args[0]), float(node.data)
            features.observe_power(base.value, exponent, base.basis.order > 1 and features.varies(base.coefficients))
            return Scaled(functions.power(base, exponent), None if scale is None else scale * exponent)
        is_gamma = node.op is GAMMA and self(node.args[0]).value.nan_to_num(1.0).min() >= 0
        if node.op is EXP or is_gamma:
            u = self(node.args[0])
            observe(Zone.POLE if is_gamma else Zone.RAMP, u.value)
            u = self._scope.rounded(special.apply("loggamma", u)) if is_gamma else u
            return Scaled(functions.apply("exp", u.offset()), u.value)
        if node.op is LOG:
            observe(Zone.POLE, self._scaled(node.args[0]).jet.value)
            return Scaled(self._log(node.args[0]))
        if node.op is POWER and tree.is_whole(node.args[1]):
            return self._whole_power(self(node.args[0]), self(node.args[1]).value.round())
        if node.op is POWER and (base := self._scaled(node.args[0]).jet).value.nan_to_num(1.0).min() >= 0:
            return self._power(base.value, self(node.args[1]), self._log(node.args[0]))
        return None

    def _log(self, node: Node) -> Jet:
        jet, scale = self._scaled(node)
        found = self._scope.rounded(functions.apply("log", jet))
        return found if scale is None else found + Jet.constant(scale)

    def _power(self, base: Tensor, exponent: Jet, logarithm: Jet) -> Scaled:
        """A base may touch zero under a positive exponent. Only a high power needs a scale."""
        observe(Zone.ROOT, base.where(exponent.value > 0, 1.0))
        observe(Zone.POLE, base.where(exponent.value <= 0, 1.0))
        u = exponent * logarithm
        scale = u.value.where(exponent.value.abs() > 16, 0.0)
        observe(Zone.RAMP, scale)
        return Scaled(functions.apply("exp", u - Jet.constant(scale)), scale)

    def _whole_power(self, base: Jet, exponent: Tensor) -> Scaled:
        size = base.value.abs().where(base.value != 0, 1.0)
        observe(Zone.RAMP, scale := exponent * size.log())
        return Scaled(functions.whole_power(Jet(base.coefficients / size, base.basis), exponent), scale)

    def _product(self, node: Node) -> Scaled:
        costly = [arg for arg in node.args if self._name in arg.free and has_integral(arg)]
        parts = [self._scaled(arg) for arg in node.args if arg not in costly]
        scales = [part.scale for part in parts if part.scale is not None]
        scale = functools.reduce(torch.add, scales) if scales else None
        if scale is None or not costly:
            parts += [Scaled(self(arg)) for arg in costly]
        else:
            faint = scale < _FAINT
            inner = self._scope.bind({self._name: void(self._scope.values[self._name], faint)})
            parts += [Scaled(_cleared(inner(arg), faint)) for arg in costly]
        if scale is not None and len(scales) > 1:  # the peak of a product, where no factor has one
            observe(Zone.RAMP, scale)
        return Scaled(functools.reduce(Jet.__mul__, [part.jet for part in parts]), scale)

    def _sum(self, node: Node) -> Scaled:
        found = _total([self._scaled(arg) for arg in node.args])
        if not (self._end and self._name in node.free and all(near := [*map(self._near_end, node.args)])):
            return found
        bases, changes = zip(*filter(None, near), strict=True)
        sizes = torch.stack(torch.broadcast_tensors(*(base.value.abs() for base in bases)))
        size = functools.reduce(Jet.__add__, [own.map(torch.abs) for own in bases]).coefficients
        base = functools.reduce(Jet.__add__, bases).map(lambda c: c.masked_fill(c.abs() < _CANCELLED * size, 0.0))
        # A small term that is lost in the others, as in 1 + 1e-20 − x, is not taken for zero.
        cancels = (base.value == 0) & ((sizes == 0) | (sizes > 1e-9 * size[0])).all(0)
        if not cancels.any():
            return found
        change = functools.reduce(Jet.__add__, map(self._scope.rounded, changes), base)
        cancels = cancels & (sum(own.value.abs() for own in changes) < 0.1 * size[0])
        jet = _cleared(found.jet, cancels) + _cleared(change, ~cancels)
        return Scaled(jet, None if found.scale is None else found.scale.where(~cancels, 0.0))

    def _near_end(self, node: Node) -> tuple[Jet, Jet] | None:
        """The value at the end and the change from there, for polynomials, exponentials and cosines."""
        if node.shape or not self._end:
            return None
        if self._name not in node.free:
            return self(node), self._scope.constant(0.0)
        if node.op is tree.SYMBOL:
            return self._end, self._offset
        is_power = is_a(node, tree.POW) and node.data in range(2, 9)
        if not is_power and node.op not in (tree.ADD, tree.MUL, EXP, COS):
            return None
        parts = [*filter(None, map(self._near_end, node.args))]
        if len(parts) < len(node.args):
            return None
        (a, da), *rest = parts * (int(node.data_of(tree.POW)) if is_power else 1)
        if node.op in (EXP, COS):
            slope, chord = ("exp", "sinh") if node.op is EXP else ("sin", "sin")
            change = functions.apply(slope, a + da * 0.5) * functions.apply(chord, da * 0.5)
            return functions.apply(node.op.name, a), change * (2.0 if node.op is EXP else -2.0)
        for b, db in rest:
            a, da = (a + b, da + db) if node.op is tree.ADD else (a * b, a * db + da * (b + db))
        return a, da


@functools.lru_cache(64)
def _substituted(node: Node) -> Node | None:
    """A formula at some values, written out, if it binds no variable and differentiates by none."""
    if any(part.op.traits.method is not Method.ARITHMETIC or part.binders for part in tree.walk(node.args[:1])):
        return None
    return tree.replaced(node.args[0], dict(zip(map(tree.symbol, node.bound), node.args[1:], strict=True)))


def _total(parts: list[Scaled]) -> Scaled:
    """The sum, on the scale of its largest term that is not zero."""
    if all(part.scale is None for part in parts):
        return Scaled(functools.reduce(Jet.__add__, [part.jet for part in parts]))
    scales = [
        torch.where(largest(jet.coefficients.transpose(0, 1)) == 0, -torch.inf, jet.value.new_zeros(1) if own is None else own)
        for jet, own in parts
    ]  # fmt: skip
    top = functools.reduce(torch.maximum, scales).nan_to_num(torch.nan, torch.inf, 0.0)
    terms = [Scaled(part.jet, own - top).plain() for part, own in zip(parts, scales, strict=True)]
    return Scaled(functools.reduce(Jet.__add__, terms), top)


def _cleared(jet: Jet, rows: Tensor) -> Jet:
    """With zero at these points."""
    return jet.map(lambda c: torch.where(rows.reshape(-1, *[1] * (c.ndim - 2)), 0.0, c))
