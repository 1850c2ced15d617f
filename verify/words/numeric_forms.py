"""Each operation and word on the numeric route. `exact_forms` has a function of the same name."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ...numeric import homogeneous
from ...numeric.geometry import networks
from ...numeric.geometry import tensors as geometry
from ...numeric.geometry.tensors import Geometry
from ...numeric.jets import functions, linalg
from ...numeric.jets import taylor as jets
from ...numeric.jets.taylor import Jet
from ...numeric.solvers import calculus, features
from ..model import tree
from ..model.tree import Node
from . import models

if TYPE_CHECKING:
    from .numeric import Scope


def number(scope: Scope, node: Node) -> Jet:
    return scope.constant(float(node.data) if abs(node.data) < 1e308 else math.nan)


def symbol(scope: Scope, node: Node) -> Jet:
    return scope.values[node.data]


def pi(scope: Scope, node: Node) -> Jet:
    return scope.constant(math.pi)


def zeros(scope: Scope, node: Node) -> Jet:
    return scope.constant(torch.zeros(node.shape))


def array(scope: Scope, node: Node) -> Jet:
    return jets.stack([scope(arg) for arg in node.args])


def _whole(jet: Jet) -> Jet:
    """An array exists only where all of it does, also for an operation that reads a part."""
    return jets.void(jet, jets.broken(jet))


def index(scope: Scope, node: Node) -> Jet:
    return _whole(scope(node.args[0]))[node.data]


def add(scope: Scope, node: Node) -> Jet:
    return functools.reduce(Jet.__add__, map(scope, node.args))


def mul(scope: Scope, node: Node) -> Jet:
    return functools.reduce(Jet.__mul__, map(scope, node.args))


def pow(scope: Scope, node: Node) -> Jet:
    base = scope(node.args[0])
    features.observe_power(base.value, float(node.data), _moves(base))
    if node.data.denominator > 1:
        _note_outside(scope, base, "log")
    return functions.power(base, float(node.data))


def _function(scope: Scope, name: str, x: Jet) -> Jet:
    features.observe_function(name, x.value, _moves(x))
    if name in ("log", "asin", "acos", "acosh", "atanh"):
        _note_outside(scope, x, name)
    return functions.apply(name, x)


def _moves(x: Jet) -> bool:
    """Whether a kink in x would add to the derivatives of a solve. It adds nothing to the first."""
    return x.basis.order > 1 and features.is_wanted() and features.varies(x.coefficients)


def _note_outside(scope: Scope, x: Jet, name: str) -> None:
    """Where x is outside the domain of the named function. Inside a solve it may only have been overshot."""
    if not features.is_inside():
        outside = functions.SERIES[name](x.value, 0)[0].isnan() & x.value.isfinite()
        scope.run.outside.append(outside.reshape(len(outside), -1).any(1))


def power(scope: Scope, node: Node) -> Jet:
    base, exponent = map(scope, node.args)
    return _function(scope, "exp", exponent * _function(scope, "log", base))


def matmul(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]) @ scope(node.args[1])


def function(scope: Scope, node: Node) -> Jet:
    return scope.at(node.data.variables, array(scope, node))(scope.run.stand_ins[node.data.name])


def network(scope: Scope, node: Node) -> Jet:
    drawn = scope.weights.get(node.data.name)
    inputs = array(scope, node)
    if not features.is_inside():  # even a zero is moved off a kink, so that the repeats differ there
        size, inputs = len(node.coords), inputs.map(torch.clone)
        inputs.coefficients[0, :, :size] = scope.rounded(Jet.constant(inputs.value[:, :size])).value
    return models.evaluate(node.data, inputs, drawn, scope.rounded, scope.run.disturbance)


def elementary(scope: Scope, node: Node) -> Jet:
    return _function(scope, node.op, scope(node.args[0]))


# Arrays


def transpose(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]).T


def inv(scope: Scope, node: Node) -> Jet:
    return linalg.inverse(scope(node.args[0]))


def det(scope: Scope, node: Node) -> Jet:
    return linalg.determinant(_whole(scope(node.args[0])))


def trace(scope: Scope, node: Node) -> Jet:
    return jets.einsum("ii->", _whole(scope(node.args[0])))


def eye(scope: Scope, node: Node) -> Jet:
    return scope.constant(torch.eye(node.shape[0]))


def diag(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0]).map(torch.diag_embed)


def kron(scope: Scope, node: Node) -> Jet:
    return linalg.kron(*map(scope, node.args))


def expm(scope: Scope, node: Node) -> Jet:
    return linalg.expm(scope(node.args[0]))


def einsum(scope: Scope, node: Node) -> Jet:
    return jets.einsum(node.data, *[_whole(scope(arg)) for arg in node.args])


# Calculus


def diff(scope: Scope, node: Node) -> Jet:
    inner, back = scope.differentiating([node.data], 1, node)
    return back(inner(node.args[0]).gradient(1)[..., 0])


def integrate(scope: Scope, node: Node) -> Jet:
    body, start, end = node.args

    first, last = scope(start), scope(end)

    def integrand(fractions: Tensor, rows: Tensor) -> Jet:
        a, b = (side.map(lambda c: c.expand(-1, scope.rows)[:, rows]) for side in (first, last))
        return scope.selected(rows).bind({node.data[0]: a + (b - a) * Jet.constant(fractions)})(body) * (b - a)

    at_ends = [jets.largest(scope.bind({node.data[0]: side})(body).value).isnan() for side in (first, last)]
    total, rough = calculus.quadrature(integrand, scope.rows, scope.run.panels, scope.run.device)
    total += scope.run.noise(rough, 0.1, 0.0) - rough if scope.run.noise else 0.0
    return jets.void(total, at_ends[0] | at_ends[1])


def limit(scope: Scope, node: Node) -> Jet:
    def nearby(offsets: Tensor, rows: Tensor) -> Jet:
        wide = scope.selected(rows)
        return wide.bind({node.data[0]: wide(node.args[1]) + Jet.constant(offsets)})(node.args[0])

    return calculus.extrapolate(nearby, scope.rows, scope.run.reach, scope.run.device)


def prodint(scope: Scope, node: Node) -> Jet:
    (body, start, end), (name, later) = node.args, node.data

    def rate(time: Jet, product: Jet) -> Jet:
        generator = scope.bind({name: time})(body)
        return generator @ product if later == "left" else product @ generator

    return scope.solve(start, end, rate, eye(scope, node))


def at(scope: Scope, node: Node) -> Jet:
    return scope.bind(dict(zip(node.data, map(scope, node.args[1:]), strict=True)))(node.args[0])


def jacobian(scope: Scope, node: Node) -> Jet:
    m = node.args[0]
    inner, back = scope.differentiating(m.coords, 1, node)
    return back(inner(m).gradient(len(m.coords)))


# Objects and geometry


def components(scope: Scope, node: Node) -> Jet:
    return scope(node.args[0])


def compose(scope: Scope, node: Node) -> Jet:
    outer, inner = node.args
    return scope.at(outer.coords, _whole(scope(inner)))(outer)


def curvature(scope: Scope, node: Node) -> Jet:
    g = node.args[0]
    inner, back = scope.differentiating(g.coords, 1 if node.op == "christoffel" else 2, node)
    return back(getattr(Geometry(inner(g)), node.op))


def sectional(scope: Scope, node: Node) -> Jet:
    inner, back = scope.differentiating(node.args[0].coords, 2, node)
    g, u, v = map(inner, node.args)
    return back(Geometry(g).sectional(u, v))


def pullback(scope: Scope, node: Node) -> Jet:
    m, g = node.args
    inner, back = scope.differentiating(m.coords, 1, node)
    image = inner(m)
    return geometry.pullback(back(image.gradient(len(m.coords))), scope.at(g.coords, back(image))(g))


def lie(scope: Scope, node: Node) -> Jet:
    g, f = node.args
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(geometry.lie(inner(f), inner(g)))


def operator(scope: Scope, node: Node) -> Jet:
    g, operand = node.args
    inner, back = scope.differentiating(g.coords, 1 if node.op in ("grad", "div") else 2, node)
    return back(getattr(Geometry(inner(g)), node.op)(inner(operand)))


def covariant(scope: Scope, node: Node) -> Jet:
    g, tensor = node.args
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(Geometry(inner(g)).covariant(inner(tensor), node.data))


def move_index(scope: Scope, node: Node) -> Jet:
    g, tensor = map(scope, node.args)
    return geometry.act(linalg.inverse(g) if node.op == "raise_index" else g, tensor, node.data)


def geodesic(scope: Scope, node: Node) -> Jet:
    g, velocity = node.args
    inner, back = scope.differentiating(g.coords, 1, g)
    return -jets.einsum("kij,i,j->k", back(Geometry(inner(g)).christoffel), scope(velocity), scope(velocity))


def change_coordinates(scope: Scope, node: Node) -> Jet:
    tensor, slope = map(scope, node.args)
    factors = {"u": linalg.inverse(slope), "d": slope.T}
    for k, slot in enumerate(node.data):
        tensor = geometry.act(factors[slot], tensor, k)
    return tensor


# Flows and networks


def _state(scope: Scope, coords: tuple[str, ...]) -> Jet:
    return jets.stack([scope.values[name] for name in coords])


def flow(scope: Scope, node: Node) -> Jet:
    f, start, end = node.args
    return scope.solve(start, end, lambda time, x: scope.at(f.coords, x, f.time, time)(f), _state(scope, f.coords))


def network_ricci(scope: Scope, node: Node) -> Jet:
    g, other, *step = node.args
    if step:
        return networks.stepped_network_ricci(scope(other), scope(g), scope(step[0]), node.data)
    inner, back = scope.differentiating(g.coords, 1, node)
    return back(networks.network_ricci(inner(other), inner(g), node.data))


def _through_layers(scope: Scope, node: Node) -> tuple[list[Jet], Jet]:
    output, *slopes = node.args
    state, found = _state(scope, slopes[0].args[0].coords), []
    for slope in slopes:
        layer = slope.args[0]
        inner, back = scope.at(layer.coords, state).differentiating(layer.coords, 1, layer)
        found.append(back(inner(layer).gradient(len(layer.coords))))
        state = back(inner(layer))
    return found, scope.at(output.coords, state)(output)


def layer_metric(scope: Scope, node: Node) -> Jet:
    return networks.layer_metric(*_through_layers(scope, node))


def exp_metric(scope: Scope, node: Node) -> Jet:
    if node.args[1].op != "flow":
        return networks.layered_exp_metric(*_through_layers(scope, node), *node.data)
    output, source, slope = node.args
    f, start, end = source.args

    def field(time: Jet, x: Jet) -> tuple[Jet, Jet]:
        here = scope.at(f.coords, x, f.time, time)
        return here(f), here(slope)

    def metric(x: Jet) -> Jet:
        return scope.at(output.coords, x)(output)

    solve = functools.partial(scope.solve, start, end)
    return networks.continuous_exp_metric(field, metric, _state(scope, f.coords), solve, *node.data)


# Homogeneous spaces


def homogeneous_ricci(scope: Scope, node: Node) -> Jet:
    return homogeneous.ricci(*map(scope, node.args))


def ricci_flow(scope: Scope, node: Node) -> Jet:
    algebra, start = scope(node.args[0]), scope(node.args[1])
    signature = torch.linalg.eigvalsh(start.value.nan_to_num(0.0)).sign()

    def rate(time: Jet, g: Jet) -> Jet:
        """A sphere shrinks at a steady rate, and a solver would pass through its extinction unawares."""
        past = (torch.linalg.eigvalsh(g.value.nan_to_num(0.0, 0.0, 0.0)).sign() != signature).any(1)
        return jets.void(homogeneous.ricci(algebra, (g + g.T) * 0.5) * -2.0, past)

    return scope.solve(tree.number(0), node.args[2], rate, start)


def extinction_time(scope: Scope, node: Node) -> Jet:
    algebra, g = map(scope, node.args)
    if jets.common([algebra, g]).order:
        raise jets.Unsupported("an extinction time cannot be differentiated")
    tolerance = max(scope.run.solver.tolerance, 1e-13)
    found = Jet.constant(homogeneous.extinction_times(algebra.value, g.value, tolerance).to(scope.run.device))
    return scope.run.noise(found, 10 * tolerance) if scope.run.noise else found


def soliton(scope: Scope, node: Node) -> Jet:
    return homogeneous.soliton(*map(scope, node.args))[bool(node.shape)]


def derivation_defect(scope: Scope, node: Node) -> Jet:
    return homogeneous.derivation_defect(*map(scope, node.args))


# Measurements


def order(scope: Scope, node: Node) -> Jet:
    errors = [jets.largest(scope(arg).value) for arg in node.args]
    scope.run.series.setdefault(node, [float(error[0]) for error in errors])
    return Jet.constant(calculus.observed_order(errors))


def statistic(scope: Scope, node: Node) -> Jet:
    from ..papers.ricci_flows import experiments

    return scope.constant(experiments.statistic(node.data[0].settings, node.data[1]))
