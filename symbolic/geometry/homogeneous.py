"""Invariant metrics on Lie groups and on reductive quotients G/K.

An algebra is its structure constants: [eᵢ, eⱼ] = c[k, i, j] eₖ. An inner product of size m lives on the first m basis
vectors, which span 𝔭, and the others span the isotropy algebra 𝔨.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..algebra.matrices import einsum, identity, inverse, matmul, zeros
from ..algebra.simplify import Simplifier, simplified
from ..calculus.exponential import expm
from ..core.conditions import Closed, Condition, Role, continuity, formula_conditions
from ..core.derivatives import diff
from ..core.functions import log
from ..core.terms import HALF, ZERO, Array, NoClosedForm, Substitution, Term, array, each, fresh
from ..kernel.ring import Undefined
from ..tactics.prove import prove
from .curvature import Minors


def jacobi(c: Array) -> Array:
    """Zero for a Lie algebra."""
    twice = einsum("pij,lpk->lijk", c, c)
    return twice + twice.transpose(0, 2, 3, 1) + twice.transpose(0, 3, 1, 2)


def isotropy(c: Array, g: Array) -> dict[str, Array]:
    """What must be zero for g to give an invariant metric on G/K, by what it says."""
    m = len(g)
    turned = einsum("ak,kzb->zab", g, c[:m, m:, :m])
    return {
        "the last basis vectors do not span a subalgebra": c[:m, m:, m:],
        "the decomposition is not reductive: [k, p] is not inside p": c[m:, m:, :m],
        "the inner product is not Ad(K)-invariant": turned + turned.swapaxes(1, 2),
    }


def ricci(c: Array, g: Array) -> Closed:
    """M − ½ B − S(ad H), with the Killing form B and the mean curvature vector H."""
    m, up = len(g), inverse(g)
    p = c[:m, :m, :m]
    low = einsum("ak,kij->aij", g, p)
    raised = einsum("aij,ik,jl->akl", low, up, up)
    own = einsum("akl,bkl->ab", raised, low) * HALF - einsum("kai,ij,kbj->ab", low, up, p)
    killing = einsum("kal,lbk->ab", c[:, :m], c[:, :m])
    drift = einsum("bha,h->ab", low, matmul(up, einsum("kbk->b", c[:, :m])))
    value = (own - killing - drift - drift.T) * HALF
    return Closed(value, tuple(Condition(block, "!=") for block in Minors(g).block_determinants))


def derivation_defect(c: Array, d: Array) -> Array:
    """D[x, y] − [Dx, y] − [x, Dy], with D zero on 𝔨."""
    whole = zeros(len(c), len(c))
    whole[: len(d), : len(d)] = d
    return einsum("kp,pij->kij", whole, c) - einsum("kpj,pi->kij", c, whole) - einsum("kip,pj->kij", c, whole)


def soliton(c: Array, g: Array) -> tuple[Term, Closed]:
    """λ and the derivation D with g⁻¹Ric = λI + D. They exist only where the metric is such a soliton.

    Where the brackets vanish, the metric is flat and λ is 0, which is the limit of this formula.
    """
    closed, unit = ricci(c, g), identity(len(g))
    operator = matmul(inverse(g), closed.value)
    scaling = derivation_defect(c, unit)
    size = einsum("kij,kij->", scaling, scaling).item()
    constant = ZERO if size is ZERO else einsum("kij,kij->", derivation_defect(c, operator), scaling).item() / size
    derivation = operator - unit * constant
    defect = derivation_defect(c, derivation)
    conditions = [*closed.conditions, *([] if size is ZERO else [Condition(size, "!=", Role.GENERIC)])]
    if not prove(list(defect.flat), "=="):
        conditions.append(Condition(einsum("kij,kij->", defect, defect).item(), "=="))
    return constant, Closed(derivation, tuple(conditions))


def ricci_flow(c: Array, g: Array, time: Term, known: Sequence[Condition] = ()) -> Closed:
    """A soliton's flow, g·exp(log(1 − 2λt) g⁻¹Ric/λ), checked against g′ = −2 Ric."""
    constant, derivation = soliton(c, g)
    if any(condition.relation == "==" for condition in derivation.conditions):
        raise NoClosedForm("the Ricci flow of a metric that is not a soliton")
    s, conditions = fresh("s"), derivation.conditions
    try:
        constant, value = simplified(constant), g
        if constant is not ZERO:
            room = 1 - 2 * constant * s
            rates = Simplifier()(derivation.value / constant + identity(len(g)))
            factor = expm(rates, log(room), known)
            conditions = (*conditions, Condition(room, ">"), *formula_conditions(rates.flat), *factor.conditions)
            value = matmul(g, factor.value)
    except Undefined:
        raise NoClosedForm("this Ricci flow") from None
    residual = each(lambda entry: diff(entry, s.data), value) + ricci(c, value).value * 2
    start = Substitution({s.data: ZERO}).array(value) - g
    if not prove([*residual.flat, *start.flat], "==", [*known, *continuity(value.flat)]):
        raise NoClosedForm("this Ricci flow")
    return Closed(array(value), conditions).substituted(Substitution({s.data: time}))
