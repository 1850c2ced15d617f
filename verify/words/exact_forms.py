"""Each operation and word on the exact route. `numeric_forms` has a function of the same name."""

from __future__ import annotations

import functools
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ...symbolic.algebra import matrices
from ...symbolic.calculus import exponential, flows, integrals, limits
from ...symbolic.core import derivatives, terms
from ...symbolic.core.conditions import Closed, Condition, Nearby, Path, Role, power_condition
from ...symbolic.core.functions import ELEMENTARY, exp, log
from ...symbolic.core.terms import Array, NoClosedForm, Substitution, Term
from ...symbolic.geometry import homogeneous, networks
from ...symbolic.geometry import tensors as geometry
from ...symbolic.geometry.curvature import Minors
from ..model.tree import Node

if TYPE_CHECKING:
    from .exact import ExactRoute as Route


def number(route: Route, node: Node) -> Term:
    return terms.term(node.data)


def symbol(route: Route, node: Node) -> Term:
    return terms.symbol(node.data)


def pi(route: Route, node: Node) -> Term:
    return terms.PI


def zeros(route: Route, node: Node) -> Array:
    return matrices.zeros(*node.shape)


def array(route: Route, node: Node) -> Array:
    return np.stack([route(arg) for arg in node.args])


def index(route: Route, node: Node) -> Any:
    return route(node.args[0])[node.data]


def add(route: Route, node: Node) -> Any:
    return _entrywise(terms.add, route, node)


def mul(route: Route, node: Node) -> Any:
    return _entrywise(terms.mul, route, node)


def _entrywise(operation: Any, route: Route, node: Node) -> Array:
    columns = [np.broadcast_to(route(arg), node.shape).flat for arg in node.args]
    return terms.array([operation(*entries) for entries in zip(*columns, strict=True)]).reshape(node.shape)


def pow(route: Route, node: Node) -> Array:
    base = route(node.args[0])
    route.need(c for entry in base.flat if (c := power_condition(entry, node.data)))
    return terms.each(functools.partial(_raised, node.data), base)


def _raised(exponent: Fraction, base: Term) -> Term:
    """The square of a norm or of an absolute value has no kink."""
    if exponent % 2 == 0 and (base.op == "abs" or (base.op == "pow" and base.data == Fraction(1, 2))):
        return terms.power(base.args[0], exponent if base.op == "abs" else exponent / 2)
    return terms.power(base, exponent)


def power(route: Route, node: Node) -> Term:
    base, exponent = map(route.scalar, node.args)
    route.need([Condition(base, ">="), Condition(base, "!=", Role.SMOOTH, nearby=Nearby(base, (), exponent))])
    return exp(exponent * log(base))


def matmul(route: Route, node: Node) -> Array:
    return matrices.matmul(*map(route, node.args))


def function(route: Route, node: Node) -> Any:
    values, declared = [route.scalar(arg) for arg in node.args], node.data
    if route.stand_ins is not None:
        return route.at(route.stand_ins[declared.name], declared.variables, values)
    applied = terms.function(declared.name, values)
    route.need(declared.range.conditions(applied, route.scalar))
    return applied


def network(route: Route, node: Node) -> Array:
    raise NoClosedForm(f"the network {node.data.name}")


def elementary(route: Route, node: Node) -> Array:
    argument = route(node.args[0])
    if domain := ELEMENTARY[node.op].domain:
        route.need(Condition(*domain(entry)) for entry in argument.flat)
    return terms.each(functools.partial(terms.call, node.op), argument)


# Arrays


def transpose(route: Route, node: Node) -> Array:
    return route(node.args[0]).T


def inv(route: Route, node: Node) -> Array:
    matrix = route(node.args[0])
    route.need(Condition(block, "!=") for block in Minors(matrix).block_determinants)
    return matrices.inverse(matrix)


def det(route: Route, node: Node) -> Term:
    return Minors(route(node.args[0])).determinant


def trace(route: Route, node: Node) -> Array:
    return matrices.einsum("ii->", route(node.args[0]))


def eye(route: Route, node: Node) -> Array:
    return matrices.identity(node.shape[0])


def diag(route: Route, node: Node) -> Array:
    return matrices.diagonal(route(node.args[0]))


def kron(route: Route, node: Node) -> Array:
    return np.kron(*map(route, node.args))


def expm(route: Route, node: Node) -> Array:
    return route.solved(exponential.expm(route(node.args[0]), known=route.known))


def einsum(route: Route, node: Node) -> Array:
    return matrices.einsum(node.data, *map(route, node.args))


# Calculus


def diff(route: Route, node: Node) -> Array:
    return derivatives.gradient(route.smooth(node.args[0], [node.data]), [node.data])[..., 0]


def _body(route: Route, node: Node) -> tuple[Closed, Term]:
    """The body in a variable of its own, since the ends may mention the symbol that it binds."""
    variable = terms.fresh(node.data[0])
    return route.closed(node.args[0]).substituted(Substitution({node.data[0]: variable})), variable


def _along(route: Route, node: Node) -> tuple[Array, Path]:
    body, variable = _body(route, node)
    path = Path(variable, route.scalar(node.args[1]), route.scalar(node.args[2]))
    route.need(path.throughout(body.conditions))
    return body.value, path


def integrate(route: Route, node: Node) -> Array:
    return route.solved(integrals.integrate(*_along(route, node)))


def prodint(route: Route, node: Node) -> Array:
    return route.solved(flows.prodint(*_along(route, node), node.data[1], route.known))


def limit(route: Route, node: Node) -> Array:
    return route.solved(limits.limit(*_body(route, node), route.scalar(node.args[1])))


def at(route: Route, node: Node) -> Array:
    return route.at(node.args[0], node.data, [route.scalar(arg) for arg in node.args[1:]])


def jacobian(route: Route, node: Node) -> Array:
    m = node.args[0]
    return derivatives.gradient(route.smooth(m, m.coords), m.coords)


# Objects and geometry


def components(route: Route, node: Node) -> Array:
    return route(node.args[0])


def compose(route: Route, node: Node) -> Array:
    outer, inner = node.args
    return route.at(outer, outer.coords, route(inner))


def curvature(route: Route, node: Node) -> Any:
    return getattr(route.geometry(node.args[0]), node.op)


def sectional(route: Route, node: Node) -> Term:
    g, u, v = node.args
    top, area = route.geometry(g).sectional(route(u), route(v))
    route.need([Condition(area, "!=")])
    return top / area


def pullback(route: Route, node: Node) -> Array:
    m, g = node.args
    image = route.smooth(m, m.coords)
    return geometry.congruence(derivatives.gradient(image, m.coords), route.at(g, g.coords, image))


def lie(route: Route, node: Node) -> Array:
    g, f = node.args
    return geometry.lie(route.smooth(f, g.coords), route.smooth(g, g.coords), g.coords)


def operator(route: Route, node: Node) -> Any:
    g, operand = node.args
    return getattr(route.geometry(g), node.op)(route.smooth(operand, g.coords))


def covariant(route: Route, node: Node) -> Array:
    g, tensor = node.args
    return route.geometry(g).covariant(route.smooth(tensor, g.coords), node.data)


def move_index(route: Route, node: Node) -> Any:
    return getattr(route.geometry(node.args[0]), node.op)(route(node.args[1]), node.data)


def geodesic(route: Route, node: Node) -> Array:
    return route.geometry(node.args[0]).geodesic(route(node.args[1]))


def change_coordinates(route: Route, node: Node) -> Array:
    tensor, slope = map(route, node.args)
    route.need(Condition(block, "!=") for block in Minors(slope).block_determinants)
    return geometry.changed_coordinates(tensor, node.data, slope)


# Flows and networks


def flow(route: Route, node: Node) -> Array:
    return route.solved(route.trajectory(node)[1].end)


def network_ricci(route: Route, node: Node) -> Array:
    g, other, *step = node.args
    if not step:
        return networks.network_ricci(route.smooth(other, g.coords), route.smooth(g, g.coords), g.coords, node.data)
    route.need([Condition(route.scalar(step[0]), "!=")])
    return networks.stepped_network_ricci(route(other), route(g), route.scalar(step[0]), node.data)


def _through_layers(route: Route, node: Node) -> tuple[list[Array], Array]:
    """Each layer's Jacobian at its own input, and the output metric at the end point."""
    output, *slopes = node.args
    state = terms.array([terms.symbol(name) for name in slopes[0].args[0].coords])
    found = []
    for slope in slopes:
        layer = slope.args[0]
        found.append(route.at(slope, layer.coords, state))
        state = route.at(layer, layer.coords, state)
    return found, route.at(output, output.coords, state)


def layer_metric(route: Route, node: Node) -> Array:
    return networks.layer_metric(*_through_layers(route, node))


def exp_metric(route: Route, node: Node) -> Array:
    reading, sign, combine = node.data
    if node.args[1].op != "flow":
        return route.solved(
            networks.layered_exp_metric(*_through_layers(route, node), reading, sign, combine, route.known)
        )
    output, source, slope = node.args
    end = route.at(output, output.coords, route(source))
    field, path = route.trajectory(source)
    rate = route.closed(slope).substituted(field.at(path.state, path.path.variable))
    route.need(path.path.throughout(rate.conditions))
    return route.solved(networks.continuous_exp_metric(rate.value, path.path, end, reading, sign, combine, route.known))


# Homogeneous spaces


def homogeneous_ricci(route: Route, node: Node) -> Array:
    return route.take(homogeneous.ricci(*map(route, node.args)))


def ricci_flow(route: Route, node: Node) -> Array:
    algebra, g, time = node.args
    return route.solved(homogeneous.ricci_flow(route(algebra), route(g), route.scalar(time), route.known))


def extinction_time(route: Route, node: Node) -> Term:
    algebra, g = map(route, node.args)
    homogeneous.ricci_flow(algebra, g, terms.ZERO, route.known)  # only a checked flow tells when it ends
    constant, derivation = homogeneous.soliton(algebra, g)
    route.need([*derivation.conditions, Condition(constant, ">")])
    return 1 / (2 * constant)


def soliton(route: Route, node: Node) -> Any:
    constant, derivation = homogeneous.soliton(*map(route, node.args))
    route.need(derivation.conditions)
    return derivation.value if node.shape else constant


def derivation_defect(route: Route, node: Node) -> Array:
    return homogeneous.derivation_defect(*map(route, node.args))


# Measurements


def order(route: Route, node: Node) -> Array:
    raise NoClosedForm("a measured order")


def statistic(route: Route, node: Node) -> Array:
    raise NoClosedForm("an experiment")
