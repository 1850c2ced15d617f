"""The words of the claim language. docs/words.md is generated from this table."""

from __future__ import annotations

from dataclasses import dataclass

from ...symbolic.catalogue import ENTRIES
from . import derived_rules, flow_rules, geometry_rules, lie_rules, measurement_rules, named_metrics, rules
from .rules import Rule


@dataclass(frozen=True)
class Word:
    """`form` names the word's function in both `routes.exact_forms` and `routes.numeric_forms`.

    A word without a form is defined by other words, and its rule makes their nodes.
    """

    group: str
    signature: str
    definition: str
    rule: Rule
    form: str | None

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]


_SCALARS = {
    "sin": "Sine", "cos": "Cosine", "tan": "Tangent",
    "sinh": "Hyperbolic sine", "cosh": "Hyperbolic cosine", "tanh": "Hyperbolic tangent",
    "asin": "Inverse sine, on [−1, 1]", "acos": "Inverse cosine, on [−1, 1]", "atan": "Inverse tangent",
    "asinh": "Inverse of sinh", "acosh": "Inverse of cosh, for x ≥ 1", "atanh": "Inverse of tanh, on (−1, 1)",
    "exp": "Exponential", "log": "Natural logarithm, for x > 0", "abs": "Absolute value",
    "sigmoid": "1/(1 + exp(−x))", "softplus": "log(1 + exp(x))", "erf": "Error function",
}  # fmt: skip
_QUOTIENTS = {
    "cot": "cos(x)/sin(x)", "sec": "1/cos(x)", "csc": "1/sin(x)",
    "coth": "cosh(x)/sinh(x)", "sech": "1/cosh(x)", "csch": "1/sinh(x)",
}  # fmt: skip

_TABLE: dict[str, list[tuple[str, str, Rule, str | None]]] = {
    "Scalars": [
        *((f"{name}(x)", text, rules.elementwise, "elementary") for name, text in _SCALARS.items()),
        ("sqrt(x)", "Square root, for x ≥ 0", rules.elementwise, None),
        *((f"{name}(x)", text, derived_rules.quotient, None) for name, text in _QUOTIENTS.items()),
        ("min(a, *more)", "The least of the scalars, or of one vector's entries", derived_rules.extreme, None),
        ("max(a, *more)", "The greatest of the scalars, or of one vector's entries", derived_rules.extreme, None),
    ],
    "Arrays": [
        ("transpose(A)", "Rows as columns. A transposed vector is a row: u @ transpose(v) is a matrix, and transpose(u) @ v a number", rules.transpose, "transpose"),
        ("inv(A)", "Inverse, where the determinant is not zero", rules.square_to_square, "inv"),
        ("det(A)", "Determinant", rules.square_to_scalar, "det"),
        ("trace(A)", "Sum of the diagonal", rules.square_to_scalar, "trace"),
        ("eye(n)", "Identity matrix", rules.eye, "eye"),
        ("diag(a, *more)", "Diagonal matrix of the scalars, or of one vector", rules.diag, "diag"),
        ("kron(A, B)", "Kronecker product", rules.kron, "kron"),
        ("sum(v)", "The sum of a vector's entries", derived_rules.total, None),
        ("dot(u, v, g=)", "uᵀ g v; g is a matrix or a metric, Euclidean by default", derived_rules.dot, None),
        ("norm(v, g=)", "The length sqrt(dot(v, v, g)) of a vector", derived_rules.norm, None),
        ("outer(u, v)", "The matrix u vᵀ", derived_rules.outer, None),
        ("cross(u, v)", "Cross product in three dimensions", derived_rules.cross, None),
        ("expm(A)", "Matrix exponential", rules.square_to_square, "expm"),
        ("einsum(subscripts, *arrays)", "Einstein summation with a named output, such as 'ij,jk->ik'", rules.einsum, "einsum"),
    ],
    "Calculus": [
        ("diff(e, x, *more)", "Partial derivative; diff(e, x, y) and diff(e, x, 2) repeat it", rules.diff, "diff"),
        ("integrate(e, t, a, b)", "Integral over t from a to b; e must exist on the closed interval", rules.integrate, "integrate"),
        ("limit(e, h, a)", "Two-sided limit as h tends to a finite a", rules.limit, "limit"),
        ("at(e, **values)", "The value with symbols replaced, all at once: at(e, x=1, y=0)", rules.at, "at"),
        ("substitute(e, coords, point)", "The value with a list of symbols replaced by a vector: substitute(e, [x, y], flow(f, 0, t))", derived_rules.substitute, None),
        ("partials(e, coords)", "The partial derivatives by each of the symbols, as a last index", derived_rules.partials, None),
        ("jacobian(m)", "Derivative of a map or field, as [output, input]", rules.jacobian, "jacobian"),
        ("prodint(S, t, a, b, later='left')", "Ordered exponential, with later factors on the 'left' or 'right'", rules.prodint, "prodint"),
    ],
    "Objects": [
        ("metric(coords, g)", "A metric, from a symmetric matrix or a line element", rules.metric, "components"),
        ("map(coords, components)", "A smooth map", rules.map_, "components"),
        ("field(coords, components, time=)", "A vector field; autonomous without time=", rules.field, "components"),
        ("compose(outer, inner, *more)", "The map outer ∘ inner; the last one acts first", rules.compose, "compose"),
    ],
    "Geometry": [
        ("christoffel(g)", "Γᵏᵢⱼ as [k, i, j]", geometry_rules.tensor("udd"), "curvature"),
        ("riemann(g)", "Rˡᵢⱼₖ as [l, i, j, k]", geometry_rules.tensor("uddd"), "curvature"),
        ("ricci(g)", "Rᵢⱼ = Rᵖₚᵢⱼ", geometry_rules.tensor("dd"), "curvature"),
        ("scalar(g)", "gⁱʲ Rᵢⱼ", geometry_rules.tensor(""), "curvature"),
        ("einstein(g)", "Rᵢⱼ − ½ R gᵢⱼ", geometry_rules.tensor("dd"), "curvature"),
        ("weyl(g)", "The trace-free part of riemann, in its slots", geometry_rules.tensor("uddd"), "curvature"),
        ("kretschmann(g)", "The full square of the Riemann tensor", geometry_rules.tensor(""), "curvature"),
        ("sectional(g, u, v)", "Curvature of the plane of u and v; 1 on the unit sphere", geometry_rules.sectional, "sectional"),
        ("pullback(m, g=)", "Jᵀ g(m) J; g is Euclidean by default", geometry_rules.pullback, "pullback"),
        ("lie(f, g)", "Lie derivative of the metric along the field", geometry_rules.lie, "lie"),
        ("grad(h, g)", "The field gⁱʲ ∂ⱼh", geometry_rules.of_scalar(1), "operator"),
        ("hessian(h, g)", "∂ᵢ∂ⱼh − Γᵏᵢⱼ ∂ₖh", geometry_rules.of_scalar(2), "operator"),
        ("laplacian(h, g)", "The divergence of the gradient", geometry_rules.of_scalar(0), "operator"),
        ("div(f, g)", "∇ᵢfⁱ", geometry_rules.div, "operator"),
        ("covariant(T, g, slots=)", "∇T, with the derivative's index last. A plain array needs slots, such as 'ud' for an upper and a lower index", geometry_rules.covariant, "covariant"),
        ("raise_index(T, g, slot)", "T with the index at that position raised", geometry_rules.move_index, "move_index"),
        ("lower_index(T, g, slot)", "T with the index at that position lowered", geometry_rules.move_index, "move_index"),
        ("geodesic(g, v)", "The acceleration −Γᵏᵢⱼ vⁱ vʲ of the geodesic with velocity v", geometry_rules.geodesic, "geodesic"),
        ("change_coordinates(T, m, slots=)", "A metric, field or tensor in new coordinates; m gives the old ones in terms of the new", geometry_rules.change_coordinates, "change_coordinates"),
    ],
    "Named metrics": [(named_metrics.signature(e), named_metrics.definition(e), named_metrics.rule, None) for e in ENTRIES.values()],
    "Flows": [
        ("flow(f, t0, t1)", "The map from the state at t0 to the state at t1, while the trajectory exists", flow_rules.flow, "flow"),
        ("layers(f, t0, t1, n)", "The list of n residual blocks x + δt·f, with f at the start of each interval", flow_rules.layers, None),
        ("steps(f, t0, t1, n)", "The list of the exact flows over n equal intervals", flow_rules.steps, None),
    ],
    "Networks as geometry": [
        ("flow_metric(f, t, T, output=)", "g(t) = pullback(flow(f, t, T), output)", flow_rules.flow_metric, None),
        ("network_ricci(f, t, T, output=, reading='tensor', step=)", "P = −(JJ − I)g/2δt, in the limit or with δt = step", flow_rules.network_ricci, "network_ricci"),
        ("layer_metric(layers, output=)", "J₁ᵀ…Jₙᵀ g Jₙ…J₁, where the first layer acts first", flow_rules.layer_metric, "layer_metric"),
        ("exp_metric(source, output=, reading='tensor', direction='printed', combine='exp')", "g(T) exp ∫(JJ − I)/δt, over a list of layers or along a flow", flow_rules.exp_metric, "exp_metric"),
    ],
    "Homogeneous spaces": [
        ("lie_algebra(basis, *brackets)", "Structure constants [k, i, j], as in lie_algebra([X, Y, Z], [X, Y, Z]) for [X, Y] = Z. Other brackets are zero", lie_rules.lie_algebra, "components"),
        ("homogeneous_ricci(L, g)", "Ricci tensor of the invariant metric g. If g is smaller than L, the last basis vectors span the isotropy", lie_rules.invariant_tensor, "homogeneous_ricci"),
        ("ricci_flow(L, g, t)", "The solution of g′ = −2 Ric at time t, while it exists", lie_rules.invariant_tensor, "ricci_flow"),
        ("extinction_time(L, g)", "When the Ricci flow ends; it does not exist for a flow that goes on", lie_rules.invariant_scalar, "extinction_time"),
        ("soliton_constant(L, g)", "λ in g⁻¹Ric = λI + D: shrinking if positive, steady if zero, expanding if negative. It exists only for a soliton", lie_rules.invariant_scalar, "soliton"),
        ("soliton_derivation(L, g)", "The derivation D in g⁻¹Ric = λI + D", lie_rules.invariant_tensor, "soliton"),
        ("derivation_defect(L, D)", "D[x, y] − [Dx, y] − [x, Dy], which is zero for a derivation", lie_rules.derivation_defect, "derivation_defect"),
    ],
    "Measurements": [
        ("order(e, n)", "The order at which e tends to zero, measured at n = 4, 8, 16 and 32 and rounded to a half; 0 if it does not", measurement_rules.order, "order"),
        ("statistic(experiment, name)", "A statistic of a training experiment, as a vector over its seeds", measurement_rules.statistic, "statistic"),
        ("mean(v)", "The mean of a vector's entries", measurement_rules.mean, None),
    ],
}  # fmt: skip

WORDS = {word.name: word for group, rows in _TABLE.items() for word in (Word(group, *row) for row in rows)}

ALIASES = {
    "ln": "log",
    "tr": "trace",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}


def form_of(op: str) -> str:
    """The name of the function that evaluates a node in each route. An operation that is not a word has its own name."""
    return (WORDS[op].form if op in WORDS else None) or op
