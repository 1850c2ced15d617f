"""Homogeneous spaces by the textbook's formulas, which reproducers copy."""

from __future__ import annotations

from mpmath import mp
from sympy import Array, Dummy, Expr

from ..arrays.textbook import dot, einsum, eye, inv, tensor
from ..textbook.derivatives import numerical, symbols_in, without_rule
from ..textbook.numerics import RUN, Known, Number, Unsolved, accuracy, blurred, entries, evaluate, real
from ..textbook.solvers import extrapolation, solution, solve


def homogeneous_ricci(c: Array, g: Array) -> Array:
    """From the Nomizu connection. [e_i, e_j] = c[k, i, j] e_k, and the basis vectors beyond g's size span the isotropy."""
    m = g.shape[0]
    low = einsum("kp,pij->kij", g, c[:m, :m, :m])
    nabla = einsum("kp,pij->kij", inv(g), low + einsum("jki->kij", low) + einsum("ikj->kij", low)) / 2

    def entry(q: int, i: int, j: int, k: int) -> Expr:
        turned = sum(nabla[q, i, p] * nabla[p, j, k] - nabla[q, j, p] * nabla[p, i, k] for p in range(m))
        return turned - sum(c[p, i, j] * (nabla if p < m else c)[q, p, k] for p in range(c.shape[0]))

    return tensor([m, m], lambda j, k: sum(entry(i, i, j, k) for i in range(m)))


def derivation_defect(c: Array, d: Array) -> Array:
    """D[x, y] - [Dx, y] - [x, Dy], with D zero on the isotropy."""
    whole = tensor(c.shape[1:], lambda i, j: d[i, j] if max(i, j) < d.shape[0] else 0)
    return einsum("kp,pij->kij", whole, c) - einsum("kpj,pi->kij", c, whole) - einsum("kip,pj->kij", c, whole)


def soliton_constant(c: Array, g: Array) -> Expr:
    """The constant for which g^-1 Ric less that multiple of I is a derivation, by least squares. It is 0 if c is."""
    wanted = derivation_defect(c, dot(inv(g), homogeneous_ricci(c, g)))
    scaling = derivation_defect(c, eye(g.shape[0]))
    top, bottom = einsum("kij,kij->", wanted, scaling), einsum("kij,kij->", scaling, scaling)
    ratio = without_rule(lambda known: [evaluate(top / bottom if evaluate(bottom, known) else bottom, known)])
    return numerical(ratio, symbols_in(c, g))[0]


def soliton_derivation(c: Array, g: Array) -> Array:
    return dot(inv(g), homogeneous_ricci(c, g)) - eye(g.shape[0]) * soliton_constant(c, g)


def unknown_metric(n: int) -> Array:
    upper = tensor([n, n], lambda i, j: Dummy())
    return tensor([n, n], lambda i, j: upper[min(i, j), max(i, j)])


def ricci_flow(c: Array, g: Array, t: Expr) -> Array:
    """The solution of g' = -2 Ric."""
    now = unknown_metric(g.shape[0])
    return solve(homogeneous_ricci(c, now) * (-2 * t), now, g, Dummy("s"), extrapolation).reshape(*g.shape)


def extinction_time(c: Array, g: Array) -> Expr:
    """Near its end the flow has 1/(2r) left, where r is the largest eigenvalue of g^-1 Ric. Follow it until that settles."""
    now, start, step = unknown_metric(g.shape[0]), unknown_metric(g.shape[0]), Dummy("step")
    ric = homogeneous_ricci(c, now)
    rates, operator = entries(ric * (-2 * step)), dot(inv(now), ric).tolist()

    def end(known: Known) -> list[Number]:
        state, time, guess = [evaluate(e, known) for e in entries(g)], mp.zero, mp.inf
        for _ in range(4 * RUN.digits + 50):
            here = Known({**known, **dict(zip(entries(now), state, strict=True))})
            spectrum = mp.eig(mp.matrix([[real(evaluate(e, here)) for e in row] for row in operator]))[0]
            left = 1 / (2 * max(map(abs, spectrum)))
            if abs(time + left - guess) < accuracy() * time:
                return [blurred(time + left, accuracy() * time)]
            here = Known({**known, **dict(zip(entries(start), state, strict=True)), step: left * 3 / 4})
            state = solution(extrapolation, [entries(now), rates, entries(start)], Dummy("s"), here, [])
            time, guess = time + left * 3 / 4, time + left
        raise Unsolved("the Ricci flow does not seem to end")

    return numerical(without_rule(end), symbols_in(c, g))[0]
