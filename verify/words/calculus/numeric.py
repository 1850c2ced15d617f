"""Calculus on the numeric route."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ....numeric.jets import taylor as jets
from ....numeric.jets.sites import Zone, observe
from ....numeric.jets.taylor import Jet
from ....numeric.solvers import calculus, features, improper, series
from ...model.operations import Method, Variable
from ...model.tree import Node, infinite, variables
from ..arrays.numeric import eye
from ..flows.numeric import integral_along_flow
from .integrands import Integrand, has_integral, without_underflow

if TYPE_CHECKING:
    from ..numeric import Scope

_MOST_POINTS, _SAMPLES_PER_PATIENCE = 1000, 30_000
_BUDGET: ContextVar[list[int] | None] = ContextVar("samples", default=None)


def diff(scope: Scope, node: Node[Variable]) -> Jet:
    inner, back = scope.differentiating([node.data], 1, node)
    return back(inner(node.args[0]).gradient(1)[..., 0])


class _Spent(Exception):
    """Nested integrals have taken all the samples that they may."""


def _spend(samples: int) -> None:
    if budget := _BUDGET.get():
        budget[0] -= samples
        if budget[0] < 0:
            raise _Spent


def _least_samples(node: Node) -> int:
    """About how many evaluations one point takes, if all goes well."""
    is_finite = node.op.name == "integrate" and not any(map(infinite, node.args))
    own = 1 if node.op.traits.method is not Method.INTEGRAL else 30 if is_finite else 200
    return own * max((_least_samples(arg) for arg in node.args if has_integral(arg)), default=1)


def _in_batches(scope: Scope, node: Node, find: Callable[[Scope], tuple[Jet, Jet]]) -> Jet:
    """An integral or a sum, from a function that gives it with its uncertainty. Memory and time are bounded."""
    if _BUDGET.get() is None and has_integral(node.args[0]):
        token = _BUDGET.set([allowed := _SAMPLES_PER_PATIENCE * scope.run.solver.patience])
        try:
            if scope.rows * _least_samples(node) > allowed:
                raise _Spent
            return _in_batches(scope, node, find)
        except _Spent:
            return scope.constant(torch.full(node.shape, torch.nan))
        finally:
            _BUDGET.reset(token)
    given = torch.zeros(scope.rows, dtype=torch.float64, device=scope.run.device)
    for name in node.free:
        given = given + 0 * scope.values[name].value
    live, noise = given.isfinite().nonzero()[:, 0], scope.run.noise
    if not len(live):
        return scope.constant(torch.full(node.shape, torch.nan))
    parts, sites = [], []
    for rows in live.split(_MOST_POINTS):
        with features.sampling(features.is_wanted()) as own:
            total, doubt = find(scope.selected(rows))
        parts.append(total + (noise(doubt, 1.0, 0.0) - doubt) if noise else total)
        sites.append([site._replace(argument=site.argument.expand(len(rows), -1)) for site in own])
    for row in zip(*sites, strict=False):
        if len({site.argument.shape[1] for site in row}) == 1:
            observe(
                row[0].zone, _spread(torch.cat([s.argument for s in row])[None], live, scope.rows)[0], row[0].moving
            )
    shared = jets.common(parts)
    return Jet(_spread(torch.cat([part.on(shared).coefficients for part in parts], 1), live, scope.rows), shared)


def _spread(values: Tensor, live: Tensor, rows: int) -> Tensor:
    """With NaN in the rows that are left out."""
    return values.new_full((len(values), rows, *values.shape[2:]), torch.nan).index_copy_(1, live, values)


def _rows(jet: Jet, scope: Scope, rows: Tensor) -> Jet:
    return jet.map(lambda c: c.expand(-1, scope.rows)[:, rows])


def integrate(scope: Scope, node: Node) -> Jet:
    """An improper integral gets a value only if it converges absolutely."""
    return integral_along_flow(scope, node) or _in_batches(scope, node, functools.partial(_integral, node))


def _is_singular(scope: Scope, body: Node) -> bool:
    """Whether at some point the body has no value, or is within rounding of a pole."""
    with features.sampling() as sites:
        is_broken = bool(jets.broken(scope(body)).any())
    for site in sites:  # an enclosing solver watches the ends
        observe(*site)
    return is_broken or any((site.argument.abs() < 1e-13).any() for site in sites if site.zone is Zone.POLE)


def _integral(node: Node, scope: Scope) -> tuple[Jet, Jet]:
    body, name, run = node.args[0], node.bound[0], scope.run
    ends = without_underflow(scope)
    first, last = (None if infinite(end) else ends(end) for end in node.args[1:])

    def proper(fractions: Tensor, rows: Tensor) -> Jet:
        assert first and last
        _spend(len(rows))
        a, b = _rows(first, scope, rows), _rows(last, scope, rows)
        return scope.selected(rows).bind({name: a + (b - a) * Jet.constant(fractions)})(body) * (b - a)

    def mapped(v: Tensor, rows: Tensor) -> Jet:
        _spend(len(rows))
        end, offset, slope = improper.place(v, *(side and _rows(side, scope, rows) for side in (first, last)))
        return Integrand(scope, rows, name, offset, end)(body) * slope

    if first and last and not any(_is_singular(ends.bind({name: side}), body) for side in (first, last)):
        return calculus.quadrature(
            proper, scope.rows, run.panels if _BUDGET.get() is None else run.panels // 4 + 1, run.device
        )
    if features.is_wanted():  # for the features that depend on an enclosing variable alone
        mapped(torch.full((scope.rows,), 0.3, dtype=torch.float64, device=run.device), torch.arange(scope.rows))
    return improper.integral(mapped, scope.rows, (first is None, last is None), run.panels, run.device)


def infinite_sum(scope: Scope, node: Node, absolute: bool = False) -> Jet:
    """The sum of the node's first argument, for its bound variable from the second argument on. NaN unless it converges."""

    def find(inner: Scope) -> tuple[Jet, Jet]:
        start = inner(node.args[1]).value.round().expand(inner.rows)

        def term(offsets: Tensor, rows: Tensor) -> Jet:
            _spend(len(rows))
            return Integrand(inner, rows, node.bound[0], Jet.constant(start[rows] + offsets))(node.args[0])

        return series.infinite_sum(term, inner.rows, absolute, inner.run.device)

    return _in_batches(scope, node, find)


def prodint(scope: Scope, node: Node[str]) -> Jet:
    body, start, end = node.args

    def rate(time: Jet, product: Jet) -> Jet:
        generator = scope.bind({node.bound[0]: time})(body)
        return generator @ product if node.data == "left" else product @ generator

    return scope.solve(start, end, rate, eye(scope, node))


def at(scope: Scope, node: Node) -> Jet:
    return scope.bind(dict(zip(node.bound, map(scope, node.args[1:]), strict=True)))(node.args[0])


def partials(scope: Scope, node: Node) -> Jet:
    names = variables(node.args[1])
    inner, back = scope.differentiating(names, 1, node)
    return back(inner(node.args[0]).gradient(len(names))).map(lambda c: c.unflatten(-1, node.args[1].shape))


def jacobian(scope: Scope, node: Node) -> Jet:
    m = node.args[0]
    inner, back = scope.differentiating(m.coords, 1, node)
    return back(inner(m).gradient(len(m.coords)))
