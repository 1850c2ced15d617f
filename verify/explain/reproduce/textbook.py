"""Every word of the language by its textbook formula, in plain SymPy and with no thought for speed.

Reproducers copy their functions from here, and the tests use it as an oracle. It shares nothing with the two routes.
Arrays are SymPy's `Array`, and `x` is a list of coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import Any

from mpmath import mp
from sympy import Add, Array, Dummy, Integer, Matrix, Mul, Symbol, exp, log, postorder_traversal

from .derivatives import at, diff, each, maximum, numerical, shared, symbols_in, without_rule
from .numerics import RUN, Known, Unsolved, accuracy, blurred, entries, evaluate, length, more_digits, real
from .solvers import extrapolation, quadrature, solution, solve

Coords = Sequence[Any]
Layers = Sequence[tuple[Any, Coords]]


def absolute(x: Any) -> Any:
    return maximum(x, -x)


def minimum(a: Any, b: Any) -> Any:
    return -maximum(-a, -b)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(-x))


def softplus(x: Any) -> Any:
    return log(1 + exp(x))


# Arrays


def tensor(shape: Sequence[int], entry: Callable[..., Any]) -> Any:
    values = [entry(*index) for index in product(*map(range, shape))]
    return Array(values, tuple(shape)) if shape else values[0]


def symbol_array(name: str, *shape: int) -> Any:
    return tensor(shape, lambda *index: Symbol(f"{name}{list(index)}"))


def zeros(*shape: int) -> Any:
    return tensor(shape, lambda *index: 0)


def diag(v: Any) -> Any:
    return tensor([len(v)] * 2, lambda i, j: v[i] if i == j else 0)


def eye(n: int) -> Any:
    return tensor([n, n], lambda i, j: int(i == j))


def transpose(a: Any) -> Any:
    return tensor(a.shape[::-1], lambda i, j: a[j, i])


def trace(a: Any) -> Any:
    return sum(a[i, i] for i in range(a.shape[0]))


def det(a: Any) -> Any:
    return Matrix(a).det(method="laplace")


def inv(a: Any) -> Any:
    return Array(Matrix(a).adjugate(method="laplace")) / det(a)


def einsum(subscripts: str, *arrays: Any) -> Any:
    inputs, output = subscripts.split("->")
    factors = list(zip(inputs.split(","), arrays, strict=True))
    sizes = {letter: a.shape[k] for letters, a in factors for k, letter in enumerate(letters)}
    summed = [letter for letter in sizes if letter not in output]

    def term(*index: int) -> Any:
        value = dict(zip([*output, *summed], index, strict=True))
        return Mul(*[a[tuple(map(value.get, letters))] if letters else a for letters, a in factors])

    inner = list(product(*[range(sizes[letter]) for letter in summed]))
    return tensor([sizes[letter] for letter in output], lambda *outer: Add(*[term(*outer, *own) for own in inner]))


def dot(a: Any, b: Any, *more: Any) -> Any:
    """The product a @ b @ ... of matrices and vectors."""
    rows, columns = "i" * (a.rank() - 1), "k" * (b.rank() - 1)
    found = einsum(f"{rows}j,j{columns}->{rows}{columns}", a, b)
    return dot(found, *more) if more else found


def kron(a: Any, b: Any) -> Any:
    shape = [m * n for m, n in zip(a.shape, b.shape, strict=True)]
    return einsum("i,j->ij" if a.rank() == 1 else "ij,kl->ikjl", a, b).reshape(*shape)


def expm(a: Any) -> Any:
    """By mpmath. The derivative of exp(A) is the upper right block of exp([[A, A'], [0, A]])."""
    n = a.shape[0]

    def partial(by: tuple[Any, ...]) -> Any:
        m = Matrix(a)
        for variable in by:
            m = m.row_join(m.diff(variable)).col_join((0 * m).row_join(m))

        def values(known: Known) -> list[Any]:
            rows = mp.matrix([[real(evaluate(e, known)) for e in row] for row in m.tolist()])
            known.watch(m.as_immutable(), "argument", mp.mnorm(rows, 1))
            found = mp.expm(rows)
            error = 1000 * mp.eps * mp.mnorm(found, 1) * (1 + mp.mnorm(rows, 1))
            return [blurred(found[i, m.cols - n + j], error) for i in range(n) for j in range(n)]

        return values

    return Array(numerical(partial, symbols_in(a), n * n), (n, n))


# Calculus


def jacobian(m: Any, x: Coords) -> Any:
    return tensor([len(m), len(x)], lambda i, j: diff(m[i], x[j]))


def compose(outer: Any, x: Coords, inner: Any) -> Any:
    """`outer`, a function of x, at the point `inner`."""
    return at(outer, dict(zip(x, inner, strict=True)))


def on_the_way(condition: tuple[Any, str, Any], x: Coords, end: Any) -> list[Any]:
    """A condition at x, again at 16 even steps from there to the point `end`."""
    points = [Array(x) + (end - Array(x)) * k / 16 for k in range(1, 17)]
    return [(compose(condition[0], x, p), condition[1], compose(condition[2], x, p)) for p in points]


def integrate(value: Any, t: Any, a: Any, b: Any) -> Any:
    """By quadrature over s from 0 to 1, where t = a + (b - a) s."""
    s = Dummy("s")
    return each(lambda e: solve(e, Dummy(), 0, s, quadrature)[0], at(value, {t: a + (b - a) * s}) * (b - a))


def limit(value: Any, h: Any, a: Any) -> Any:
    """The value to either side of h = a, far nearer to it than the finest detail of the formula there."""
    s = Dummy("s")

    def near(e: Any, known: Known) -> list[Any]:
        centre = Known({**known, s: Integer(0)})
        for part in postorder_traversal(e):
            with suppress(ArithmeticError):
                evaluate(part, centre)
        places, earlier = RUN.digits + 2 * max([centre.depth, *map(length, known.values())]), mp.inf
        for spare in (places * k for k in (1, 2, 4, 8, 16, 32) if places * k < 50_000):  # digits for what cancels
            with more_digits(spare):
                steps = [mp.mpf(side) / 10**places for side in (-1, 1)]
                before, after = (real(evaluate(e, Known({**known, s: step}))) for step in steps)
            if abs(after - earlier) <= accuracy() * (1 + abs(after)):
                if abs(after - before) > mp.sqrt(accuracy()) * (1 + abs(after)):
                    raise ArithmeticError("a limit differs between its two sides")
                return [blurred((before + after) / 2, after - before)]
            earlier = after
        raise Unsolved("a limit does not settle")

    def of(e: Any) -> Any:
        return numerical(without_rule(lambda known: near(e, known)), [x for x in symbols_in(e) if x != s])[0]

    return each(of, at(value, {h: a + s}))


def prodint(generator: Any, t: Any, a: Any, b: Any, later: str) -> Any:
    """The ordered exponential: Y(b), where Y(a) = I, and Y' = S Y with later factors on the left, or else Y' = Y S."""
    s, y = Dummy("s"), tensor(generator.shape, lambda i, j: Dummy())
    generator = at(generator, {t: a + (b - a) * s}) * (b - a)
    rate = dot(generator, y) if later == "left" else dot(y, generator)
    return solve(rate, y, eye(y.shape[0]), s, extrapolation).reshape(*y.shape)


def order(errors: Sequence[Any]) -> Any:
    """The order of convergence, to the nearest half, from the errors at step counts that double."""

    def measured(known: Known) -> list[Any]:
        before, last = (max(abs(real(evaluate(e, known))) for e in entries(error)) for error in errors[-2:])
        return [Integer(int(max(0, mp.nint(2 * mp.log(before / last, 2))))) / 2]

    return numerical(without_rule(measured), symbols_in(errors))[0]


# Geometry


def christoffel(g: Any, x: Coords) -> Any:
    """Gamma^k_ij, as [k, i, j]."""
    n, up = len(x), inv(g)

    def entry(k: int, i: int, j: int) -> Any:
        return sum(up[k, p] * (diff(g[j, p], x[i]) + diff(g[i, p], x[j]) - diff(g[i, j], x[p])) for p in range(n)) / 2

    return tensor([n] * 3, entry)


def curvature(gamma: Any, x: Coords, m: int, i: int, j: int, k: int) -> Any:
    """The Riemann tensor's entry R^m_ijk."""
    products = sum(gamma[p, j, k] * gamma[m, i, p] - gamma[p, i, k] * gamma[m, j, p] for p in range(len(x)))
    return diff(gamma[m, j, k], x[i]) - diff(gamma[m, i, k], x[j]) + products


def riemann(g: Any, x: Coords) -> Any:
    gamma = christoffel(g, x)
    return tensor([len(x)] * 4, lambda m, i, j, k: curvature(gamma, x, m, i, j, k))


def ricci(g: Any, x: Coords) -> Any:
    """R_ij = R^p_pij. The unit sphere has Ric = g."""
    n, gamma = len(x), christoffel(g, x)
    return tensor([n, n], lambda i, j: sum(curvature(gamma, x, p, p, i, j) for p in range(n)))


def scalar(g: Any, x: Coords) -> Any:
    return sum(a * b for a, b in zip(entries(inv(g)), entries(ricci(g, x)), strict=True))


def einstein(g: Any, x: Coords) -> Any:
    return ricci(g, x) - g * scalar(g, x) / 2


def weyl(g: Any, x: Coords) -> Any:
    """The Riemann tensor less the Kulkarni-Nomizu product of g and the Schouten tensor."""
    n = len(x)
    if n < 3:
        return zeros(n, n, n, n)
    schouten = (ricci(g, x) - g * scalar(g, x) / (2 * n - 2)) / (n - 2)
    half = einsum("mi,jk->mijk", eye(n), schouten) + einsum("mi,jk->mijk", dot(inv(g), schouten), g)
    return riemann(g, x) - half + einsum("mjik->mijk", half)


def act(matrix: Any, t: Any, slot: int) -> Any:
    """The matrix applied to one index of a tensor."""
    return tensor(
        t.shape, lambda *i: sum(matrix[i[slot], p] * t[(*i[:slot], p, *i[slot + 1 :])] for p in range(t.shape[0]))
    )


def raise_index(t: Any, g: Any, slot: int) -> Any:
    return act(inv(g), t, slot)


def lower_index(t: Any, g: Any, slot: int) -> Any:
    return act(g, t, slot)


def kretschmann(g: Any, x: Coords) -> Any:
    r = riemann(g, x)
    upper = reduce(lambda t, slot: raise_index(t, g, slot), [1, 2, 3], r)
    return einsum("mijk,mijk->", lower_index(r, g, 0), upper)


def sectional(g: Any, x: Coords, u: Any, v: Any) -> Any:
    area = dot(u, g, u) * dot(v, g, v) - dot(u, g, v) ** 2
    return einsum("mijk,i,j,k,m->", riemann(g, x), u, v, v, dot(g, u)) / area


def pullback(m: Any, x: Coords, g: Any = None, y: Coords = ()) -> Any:
    """J^T g(m) J, for a map of x, and a metric in y that is Euclidean by default."""
    j = jacobian(m, x)
    return dot(transpose(j), j) if g is None else dot(transpose(j), compose(g, y, m), j)


def lie(g: Any, x: Coords, f: Any) -> Any:
    d = jacobian(f, x)
    return sum((diff(g, x[k]) * f[k] for k in range(len(x))), dot(transpose(d), g) + dot(g, d))


def covariant(g: Any, x: Coords, t: Any, slots: str) -> Any:
    """The covariant derivative, with its index last. `slots` has u for an upper index of t and d for a lower one."""
    n, gamma, along = len(x), christoffel(g, x), []
    for m in range(n):
        turn = {"u": gamma[:, m, :], "d": -transpose(gamma[:, m, :])}
        along.append(sum((act(turn[slot], t, k) for k, slot in enumerate(slots)), diff(t, x[m])))
    return tensor([n] * (len(slots) + 1), lambda *i: along[i[-1]][i[:-1]] if slots else along[i[-1]])


def grad(g: Any, x: Coords, h: Any) -> Any:
    return dot(inv(g), Array([diff(h, own) for own in x]))


def hessian(g: Any, x: Coords, h: Any) -> Any:
    return covariant(g, x, Array([diff(h, own) for own in x]), "d")


def div(g: Any, x: Coords, f: Any) -> Any:
    return trace(covariant(g, x, f, "u"))


def laplacian(g: Any, x: Coords, h: Any) -> Any:
    return div(g, x, grad(g, x, h))


def geodesic(g: Any, x: Coords, v: Any) -> Any:
    """The acceleration of the geodesic with velocity v."""
    return -einsum("kij,i,j->k", christoffel(g, x), v, v)


def change_coordinates(t: Any, j: Any, slots: str) -> Any:
    """`j` is the Jacobian of the old coordinates by the new."""
    for k, slot in enumerate(slots):
        t = act(inv(j) if slot == "u" else transpose(j), t, k)
    return t


# Flows, and networks as geometry


def along(value: Any, x: Coords, y: Any, t0: Any, t1: Any, time: Any, s: Any) -> Any:
    """A rate at the state y, for the time s from 0 to 1 in place of the time from t0 to t1."""
    return at(value, {**dict(zip(x, y, strict=True)), time: t0 + (t1 - t0) * s}) * (t1 - t0)


def flow(f: Any, x: Coords, t0: Any, t1: Any, time: Any = None) -> Any:
    """The state at t1 of x' = f, as a function of the state x at t0."""
    s, y = Dummy("s"), [Dummy() for _ in x]
    return solve(along(f, x, y, t0, t1, time, s), y, x, s, extrapolation)


def network_ricci(g: Any, x: Coords, f: Any, reading: str) -> Any:
    """The limit of -(JJ - I)g/2h as the step h tends to zero, under one reading of (JJ - I)g."""
    d = jacobian(f, x)
    if reading == "lie":
        return -lie(g, x, f) / 2
    return -(dot(transpose(d), g) + (dot(g, d) if reading == "tensor" else dot(d, g))) / 2


def stepped_network_ricci(g: Any, j: Any, h: Any, reading: str) -> Any:
    """-(JJ - I)g/2h, where J is the Jacobian of the step that reaches this point."""
    return -((dot(transpose(j), g, j) if reading == "tensor" else dot(transpose(j), j, g)) - g) / (2 * h)


def through(layers: Layers, g: Any, y: Coords) -> tuple[list[Any], Any]:
    """Each layer's Jacobian at its own input, and the output metric at the end. A layer is its components and coordinates."""
    state, jacobians = Array(layers[0][1]), []
    for layer, x in layers:
        jacobians.append(shared(compose(jacobian(layer, x), x, state)))
        state = shared(compose(layer, x, state))
    return jacobians, eye(len(state)) if g is None else compose(g, y, state)


def layer_metric(layers: Layers, g: Any = None, y: Coords = ()) -> Any:
    jacobians, g = through(layers, g, y)
    for j in reversed(jacobians):
        g = shared(dot(transpose(j), g, j))
    return g


def applied(factor: Any, g: Any, reading: str) -> Any:
    """In the tensor reading the factor acts on the metric as a vector; in the matrix reading it multiplies it."""
    return dot(factor, Array(entries(g))).reshape(*g.shape) if reading == "tensor" else dot(g, factor)


def exp_metric(layers: Layers, reading: str, sign: int, combine: str, g: Any = None, y: Coords = ()) -> Any:
    """With S = sign (JJ - I) for each layer: the exponential of the sum of the S, or the product of the I + S."""
    jacobians, g = through(layers, g, y)
    squares = [kron(transpose(j), transpose(j)) if reading == "tensor" else dot(transpose(j), j) for j in jacobians]
    unit = eye(squares[0].shape[0])
    steps = [(square - unit) * sign for square in squares]
    if combine == "exp":
        return applied(expm(sum(steps, unit * 0)), g, reading)
    return applied(reduce(lambda factor, step: shared(dot(factor, unit + step)), steps, unit), g, reading)


def flow_exp_metric(
    f: Any, x: Coords, t0: Any, t1: Any, reading: str, sign: int, combine: str,
    g: Any = None, y: Coords = (), time: Any = None,
) -> Any:  # fmt: skip
    """With S = sign (JJ - I)/h in the limit: the exponential of its integral along the flow, or its ordered exponential."""
    n, d = len(x), transpose(jacobian(f, x))
    generator = (kron(d, eye(n)) + kron(eye(n), d) if reading == "tensor" else d + transpose(d)) * sign
    s, state, total = Dummy("s"), [Dummy() for _ in x], tensor(generator.shape, lambda i, j: Dummy())
    rates = [f, generator if combine == "exp" else dot(total, generator)]
    start = eye(total.shape[0]) * int(combine == "product")
    both = solve(along(Array(entries(rates)), x, state, t0, t1, time, s), [state, total], [x, start], s, extrapolation)
    total, g = both[n:].reshape(*total.shape), eye(n) if g is None else compose(g, y, both[:n])
    return applied(expm(total) if combine == "exp" else total, g, reading)


# Homogeneous spaces


def homogeneous_ricci(c: Any, g: Any) -> Any:
    """From the Nomizu connection. [e_i, e_j] = c[k, i, j] e_k, and the basis vectors beyond g's size span the isotropy."""
    m = g.shape[0]
    low = einsum("kp,pij->kij", g, c[:m, :m, :m])
    nabla = einsum("kp,pij->kij", inv(g), low + einsum("jki->kij", low) + einsum("ikj->kij", low)) / 2

    def entry(q: int, i: int, j: int, k: int) -> Any:
        turned = sum(nabla[q, i, p] * nabla[p, j, k] - nabla[q, j, p] * nabla[p, i, k] for p in range(m))
        return turned - sum(c[p, i, j] * (nabla if p < m else c)[q, p, k] for p in range(c.shape[0]))

    return tensor([m, m], lambda j, k: sum(entry(i, i, j, k) for i in range(m)))


def derivation_defect(c: Any, d: Any) -> Any:
    """D[x, y] - [Dx, y] - [x, Dy], with D zero on the isotropy."""
    whole = tensor(c.shape[1:], lambda i, j: d[i, j] if max(i, j) < d.shape[0] else 0)
    return einsum("kp,pij->kij", whole, c) - einsum("kpj,pi->kij", c, whole) - einsum("kip,pj->kij", c, whole)


def soliton_constant(c: Any, g: Any) -> Any:
    """The constant for which g^-1 Ric less that multiple of I is a derivation, by least squares. It is 0 if c is."""
    wanted = derivation_defect(c, dot(inv(g), homogeneous_ricci(c, g)))
    scaling = derivation_defect(c, eye(g.shape[0]))
    top, bottom = einsum("kij,kij->", wanted, scaling), einsum("kij,kij->", scaling, scaling)
    ratio = without_rule(lambda known: [evaluate(top / bottom if evaluate(bottom, known) else bottom, known)])
    return numerical(ratio, symbols_in(c, g))[0]


def soliton_derivation(c: Any, g: Any) -> Any:
    return dot(inv(g), homogeneous_ricci(c, g)) - eye(g.shape[0]) * soliton_constant(c, g)


def unknown_metric(n: int) -> Any:
    upper = tensor([n, n], lambda i, j: Dummy())
    return tensor([n, n], lambda i, j: upper[min(i, j), max(i, j)])


def ricci_flow(c: Any, g: Any, t: Any) -> Any:
    """The solution of g' = -2 Ric."""
    now = unknown_metric(g.shape[0])
    return solve(homogeneous_ricci(c, now) * (-2 * t), now, g, Dummy("s"), extrapolation).reshape(*g.shape)


def extinction_time(c: Any, g: Any) -> Any:
    """Near its end the flow has 1/(2r) left, where r is the largest eigenvalue of g^-1 Ric. Follow it until that settles."""
    now, start, step = unknown_metric(g.shape[0]), unknown_metric(g.shape[0]), Dummy("step")
    ric = homogeneous_ricci(c, now)
    rates, operator = entries(ric * (-2 * step)), dot(inv(now), ric).tolist()

    def end(known: Known) -> list[Any]:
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
