"""Invariant metrics on Lie groups and on reductive quotients G/K.

An algebra is its structure constants: [eᵢ, eⱼ] = c[k, i, j] eₖ. An inner product of size m lives on the first m basis
vectors, which span 𝔭, and the others span the isotropy algebra 𝔨.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..algebra.matrices import einsum, identity, inverse, matmul, zeros
from ..algebra.minors import minors
from ..calculus.flows import new_symbols
from ..calculus.integrals import closed_form
from ..core.conditions import Closed, Condition, Path, Role
from ..core.terms import HALF, ZERO, Array, NoClosedForm, Substitution, Term, array, unused
from ..kernel.goals import Goal
from ..kernel.solutions import InitialValueProblem
from ..kernel.theorem import Ask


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
    return Closed(value, tuple(Condition(block, "!=") for block in minors(g).block_determinants))


def derivation_defect(c: Array, d: Array) -> Array:
    """D[x, y] − [Dx, y] − [x, Dy], with D zero on 𝔨."""
    whole = zeros(len(c), len(c))
    whole[: len(d), : len(d)] = d
    return einsum("kp,pij->kij", whole, c) - einsum("kpj,pi->kij", c, whole) - einsum("kip,pj->kij", c, whole)


def soliton_constant(c: Array, g: Array) -> Closed:
    """The λ for which g⁻¹Ric − λI is closest to a derivation.

    Where the brackets vanish, the metric is flat and λ is 0, which is the limit of this formula.
    """
    closed, scaling = ricci(c, g), derivation_defect(c, identity(len(g)))
    if (size := einsum("kij,kij->", scaling, scaling).item()) is ZERO:
        return Closed(array(ZERO), closed.conditions)
    constant = einsum("kij,kij->", derivation_defect(c, matmul(inverse(g), closed.value)), scaling).item() / size
    return Closed(array(constant), (*closed.conditions, Condition(size, "!=", Role.GENERIC)))


def soliton(c: Array, g: Array, ask: Ask) -> tuple[Term, Closed]:
    """λ and the derivation D with g⁻¹Ric = λI + D. They exist only where the metric is such a soliton."""
    constant = soliton_constant(c, g)
    derivation = matmul(inverse(g), ricci(c, g).value) - identity(len(g)) * constant.value.item()
    defect, conditions = derivation_defect(c, derivation), constant.conditions
    if not ask(Goal(tuple(dict.fromkeys(defect.flat)), "==")):
        conditions += (Condition(einsum("kij,kij->", defect, defect).item(), "=="),)
    return constant.value.item(), Closed(derivation, conditions)


@dataclass(frozen=True, eq=False)
class SolitonFlow(InitialValueProblem):
    """The Ricci flow from a soliton. Its unknowns are the metric's entries at `places`."""

    algebra: Array
    places: Sequence[tuple[int, int]]

    def matrix(self, entries: Sequence[Term]) -> Array:
        return _symmetric(self.places, entries)


def _symmetric(places: Sequence[tuple[int, int]], entries: Sequence[Term]) -> Array:
    matrix = zeros(*[1 + max(map(max, places))] * 2)
    for (i, j), entry in zip(places, entries, strict=True):
        matrix[i, j] = matrix[j, i] = entry
    return matrix


def _nonzero_places(matrices: Sequence[Array]) -> list[tuple[int, int]]:
    """The places in the upper triangle at which some matrix has an entry."""
    return sorted({(i, j) for m in matrices for i, j in np.ndindex(m.shape) if i <= j and m[i, j] is not ZERO})


def ricci_flow(c: Array, g: Array, time: Term, ask: Ask) -> Closed:
    """The solution of g′ = −2 Ric from a soliton. Entries that are zero, and whose rates then are, stay zero."""
    conditions = soliton(c, g, ask)[1].conditions
    if any(condition.relation == "==" for condition in conditions):
        raise NoClosedForm("the Ricci flow of a metric that is not a soliton")
    used, places, moving = [*c.flat, *g.flat, time], list[tuple[int, int]](), [g]
    while (wider := _nonzero_places(moving)) != places:
        places, unknowns = wider, (*new_symbols("g", len(wider), used),)
        rates = ricci(c, _symmetric(places, unknowns))
        moving.append(rates.value)
    path, initial = Path(next(unused("s", used)), ZERO, time), tuple(g[place] for place in places)
    slopes = tuple(-2 * rates.value[place] for place in places)
    problem = SolitonFlow(unknowns, slopes, rates.conditions, initial, path, c, places)
    found = closed_form(ask, problem, "this Ricci flow").substituted(Substitution({path.variable.name: time}))
    return Closed(problem.matrix([*found.value]), (*conditions, *found.conditions))
