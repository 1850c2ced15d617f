"""Stochastic differential equations in Itô's sense: the transition law of a linear one, and the Fokker–Planck operator."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Binding, Error, Method, Smoothness, Traits
from ...model.tree import Node, add, make, minus, mul, negative, number
from ..arguments import Arguments
from ..arrays import EINSUM, EXPM, matmul, zeros
from ..calculus import PRODINT, integral
from ..guards import provided
from ..polynomials import degree_in
from ..probability import laws
from ..probability.gaussians import slope, transposed
from ..probability.shorthand import HALF, ONE, ZERO, Taken, as_matrix, exp, fresh, values_for
from ..topic import Deferred, Example, Meaning, Topic, Word, by_formula, general_only, operation

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)


def _first(node: Node) -> Node:
    return node.args[0]


def _in_the_formula(node: Node) -> list[Binding]:
    """The formula alone, which holds the other arguments at the same times."""
    return [Binding(node.args[0])]


SDE = operation(
    "sde", __name__, Traits(Method.FORMULA, Smoothness.UNKNOWN, Error.NONE, binds=None, differentiates=None),
    Meaning[None](general_only, general_only),
)  # fmt: skip
"""The state, the drift, and the diffusion matrix G·Gᵀ, which may be a scalar."""
MOMENT = operation(
    "moment", __name__, Traits(Method.INTEGRAL, Smoothness.SMOOTH, Error.ROUNDING, binds=_in_the_formula, differentiates=None),
    Meaning[bool](by_formula, numeric.moment, _first, formula=_first),
)  # fmt: skip
"""The solution of y′ = A·y + b, or with its data of y′ = A·y + y·Aᵀ + b. The arguments are its formula, A, b, y(t0), t0 and t1."""


def sde(a: Arguments) -> Node:
    x = a.array_of_symbols("x")
    time, bound = a.variable("time") if "time" in a else (None, frozenset())
    drift, noise = (a.value(name, bound).as_row(False) for name in ("drift", "diffusion"))
    drift = zeros(x.shape) if drift is ZERO else drift
    if time in x.free:
        raise a.error("time", f"{time} cannot be both the state and the time")
    if len(x.shape) > 1 or drift.shape != x.shape:
        raise a.error("drift", f"the state is {x.describe()} and the drift {drift.describe()}: the shapes differ")
    if noise.shape and (len(noise.shape) != 2 or noise.shape[:1] != x.shape):
        raise a.error(
            "diffusion",
            f"the diffusion is a scalar, or a matrix with a row for each entry of the state, not {noise.describe()}",
        )
    for name, own in (("drift", drift), ("diffusion", noise)):
        a.unsubscripted(name, own, [time] if time else [])
    square = matmul(noise, transposed(noise)) if noise.shape else tree.power(noise, 2)
    return make(SDE, None, [x, drift, square], x.shape, kind="diffusion", time=time)


def _equation(a: Arguments) -> Node:
    if (found := a.node("X")).op is not SDE:
        raise a.error("X", f"{a.word} needs a diffusion here, such as sde(x, -x, 1), not {found.describe()}")
    return found


def fokker_planck(a: Arguments) -> Node:
    (x, drift, square), p = _equation(a).args, a.scalar("p")
    flux, bend = slope(mul(p, drift), x), slope(slope(mul(p, square), x), x)
    if x.shape:
        flux, bend = make(EINSUM, "ii->", [flux]), make(EINSUM, "ijij->" if square.shape else "ii->", [bend])
    return minus(mul(HALF, bend), flux)


def _multiple(value: Node, x: Node) -> Node | None:
    """c, if the value is visibly c·x plus something without x."""
    if value is x or value.free.isdisjoint(x.free):
        return ONE if value is x else ZERO
    if value.op is tree.ADD:
        parts = [own for arg in value.args if (own := _multiple(arg, x))]
        return add(*parts) if len(parts) == len(value.args) else None
    moving = [arg for arg in value.args if arg.free & x.free]
    if value.op is not tree.MUL or len(moving) != 1 or moving[0].shape != x.shape:
        return None
    return (own := _multiple(moving[0], x)) and mul(own, *(arg for arg in value.args if arg is not moving[0]))


class _Linear:
    """y′ = A·y + b between two times, where A is a scalar or a matrix."""

    def __init__(self, rate: Node, time: Node, start: Node, end: Node, taken: Taken) -> None:
        self._start, self._end, self._time = start, end, time
        self._s = fresh("s", (), taken)
        self._r = fresh("s", (), taken | self._s.free)
        self._rate = rate

    def _at(self, value: Node, moment: Node) -> Node:
        return tree.at(value, values_for(self._time, moment))

    def _carried(self, value: Node, since: Node, twice: bool) -> Node:
        """The value carried from a time to the end by y′ = A·y, or if `twice` by y′ = A·y + y·Aᵀ."""
        rate, (r,) = self._at(self._rate, self._r), self._r.free
        growth = integral(rate, r, since, self._end) if r in rate.free else mul(minus(self._end, since), rate)
        if not rate.shape:
            return mul(exp(mul(number(2 if twice else 1), growth)), value)
        if r in rate.free:
            factor = make(PRODINT, "left", [rate, since, self._end], rate.shape, binders=[(r,)])
        else:
            factor = make(EXPM, None, [growth], rate.shape)
        return matmul(matmul(factor, value), transposed(factor)) if twice else matmul(factor, value)

    def solution(self, initial: Node, forcing: Node, twice: bool = False) -> Node:
        (s,), moved = self._s.free, self._at(forcing, self._s)
        if self._rate.shape or s in moved.free:
            added = integral(self._carried(moved, self._s, twice), s, self._start, self._end)
        else:
            added = mul(integral(self._carried(ONE, self._s, twice), s, self._start, self._end), moved)
        formula = add(self._carried(initial, self._start, twice), added)
        args = [formula, self._at(self._rate, self._s), moved, initial, self._start, self._end]
        return make(MOMENT, twice, args, initial.shape, binders=[(), (s,), (s,)])


def transition(a: Arguments) -> Node:
    equation, start, end = _equation(a), a.scalar("t0"), a.scalar("t1")
    (x, drift, square), taken = equation.args, a.taken | equation.free | start.free | end.free
    if not equation.time and (shared := sorted((equation.free - x.free) & (start.free | end.free))):
        raise a.error(
            "X",
            f"the equation mentions {shared[0]}, and so do the times, which is ambiguous: add time={shared[0]} to it if "
            f"it changes with time, or time= with an unused name if {shared[0]} is a fixed parameter",
        )
    time = tree.symbol(equation.time) if equation.time else fresh("t", (), taken)
    end = provided(end, ">=", minus(end, start), why="A diffusion runs forward in time.")
    origin = values_for(x, zeros(x.shape))
    if degree_in(drift, x) not in (0, 1):
        raise InputError("transition needs a drift that is affine in the state")
    rate, forcing = _multiple(drift, x) or tree.at(slope(drift, x), origin), tree.at(drift, origin)
    if square.free & x.free:
        return _geometric(x, drift, square, _Linear(ZERO, time, start, end, taken), taken)
    linear, square = _Linear(rate, time, start, end, taken), as_matrix(square, x.shape) if rate.shape else square
    return laws.named("Normal", [linear.solution(x, forcing), linear.solution(zeros(square.shape), square, twice=True)])


def _geometric(x: Node, drift: Node, square: Node, integrated: _Linear, taken: Taken) -> Node:
    """Where the drift and the diffusion are multiples of a scalar state, its logarithm is Gaussian."""
    if x.shape or not all(_is_multiple(own, x) for own in (drift, square.args[0])):
        raise InputError(
            "transition needs a diffusion without the state, or else a drift and a diffusion that are multiples of it"
        )
    rate, spread = (tree.at(own, values_for(x, ONE)) for own in (drift, square))
    moments = [integrated.solution(ZERO, own) for own in (add(rate, negative(mul(HALF, spread))), spread)]
    z = fresh("z", (), taken)
    return laws.compound(laws.point(mul(x, exp(z))), z, laws.named("Normal", moments))


def _is_multiple(value: Node, x: Node) -> bool:
    moving = [arg for arg in value.args if arg.free & x.free]
    return value in (x, ZERO) or (value.op is tree.MUL and len(moving) == 1 and _is_multiple(moving[0], x))


TOPIC = Topic("Diffusions", __name__, [
    Word("sde(x, drift, diffusion, time=)", sde, "dx = drift·dt + diffusion·dW, in Itô's sense. For a vector x, the diffusion is a scalar or a matrix",
         Example("fokker_planck(sde(x, 0, x), x^2)", "6*x^2", "x^2")),
    Word("transition(X, t0, t1)", transition, "The distribution at t1 from x at t0, for an affine drift and a diffusion without x, or for geometric Brownian motion",
         Example("transition(sde(x, -x, sqrt(2)), 0, p)", "Normal(x*exp(-p), 1 - exp(-2*p))", "Normal(x*exp(-p), 1 - exp(-p))")),
    Word("fokker_planck(X, p)", fokker_planck, "∂p/∂t for the density p: −div(drift·p) + ½ Σ ∂ᵢ∂ⱼ((diffusion·diffusionᵀ)ᵢⱼ p)",
         Example("fokker_planck(sde(x, -x, sqrt(2)), exp(-x^2/2))", "0", "exp(-x^2/2)")),
])  # fmt: skip
