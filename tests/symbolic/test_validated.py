"""The validated solver, against solutions that are known in closed form."""

import itertools
from fractions import Fraction

import pytest
from egregium.symbolic.core.balls import Enclosure
from egregium.symbolic.core.conditions import continuity
from egregium.symbolic.core.derivatives import diff
from egregium.symbolic.core.flows import posed
from egregium.symbolic.core.functions import ELEMENTARY, exp, log, sqrt, step
from egregium.symbolic.core.terms import ONE, PI, ZERO, call, symbol, term
from egregium.symbolic.validated.points import enclose
from egregium.symbolic.validated.series import Series, Unenclosed
from egregium.symbolic.validated.solver import Budget
from flint import arb, ctx

x, y, s, t, a, b = map(symbol, "xystab")
POINT = {"x": Fraction(-3, 10), "t": Fraction(9, 10), "a": Fraction(2, 5), "b": Fraction(1, 10)}
NARROW = Fraction(1, 10**9)


def flow(rate, start=ZERO, end=t, initial=x):
    system, values = posed([y], s, [rate], [(c.term, c.relation) for c in continuity([rate])])
    return system.flow([start, end, initial, *values])[0]


def value(item, by="", **point):
    for name in by:
        item = diff(item, name)
    return enclose([item], [], POINT | point, 44, Budget(100_000))[0]


def absolute(u):
    return call("abs", u)


KNOWN = {
    "blowing up": (flow(a * y**2, b), x / (1 - a * x * (t - b)), ["", "x", "xxx", "ax", "t", "tb", "bbx"]),
    "backward": (flow(a * s * y, t, b), x * exp(a * (b**2 - t**2) / 2), ["", "aa", "tt"]),
    "saturating": (flow(call("tanh", y)), call("asinh", call("sinh", x) * exp(t)), ["", "xx"]),
    "a smooth pulse": (flow(exp(-(((s - a) / NARROW) ** 2)) / NARROW), x + sqrt(PI), [""]),
    "a pulse of kinks": (
        flow((absolute(NARROW - absolute(s - a)) + NARROW - absolute(s - a)) * 500),
        x + 1000 * NARROW**2,
        [""],
    ),
    "a moving kink": (flow(absolute(s - a) * y), x * exp((a**2 + (t - a) ** 2) / 2), ["", "a", "aa", "ax"]),
    "a fixed jump": (flow(step(s - Fraction(1, 3)) * a * y), x * exp(a * (t - Fraction(1, 3))), ["xaa"]),
    "a jump in the state": (flow(step(-y) + 3 * (1 - step(-y))), 3 * (t + x), ["", "x", "t"]),
    "a kink in the state": (flow(1 + absolute(y)), exp(t - log(1 - x)) - 1, ["x", "xx"]),
    "along another": (flow(flow(y**2, ZERO, s), initial=ZERO), -log(1 - x * t), ["", "xx"]),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_ball_is_small_and_holds_the_solution(name):
    solved, known, derivatives = KNOWN[name]
    for by in derivatives:
        found = value(solved, by)
        with ctx.workprec(200):
            assert found.contains(arb(value(known, by))), by
        assert found.rad() < 1e-6, by


@pytest.mark.parametrize(
    ("item", "by"),
    [
        (flow(y**2, initial=term(2)), ""),  # it blows up
        (flow(-1 / y, initial=ONE), ""),
        (flow(0 * y + 1 / (s - a) ** 2), ""),
        (flow(1 - 2 * step(y)), ""),  # it slides along the jump
        (flow(1 + 2 * step(y)), "xx"),
        (flow(absolute(s - a)), "aaa"),
        (flow(absolute(y), initial=x - POINT["x"]), "x"),  # it stays on the kink
        (flow(step(s - a), end=t - Fraction(1, 2)), "t"),  # it ends on the jump
        (flow(step(s - a), end=term(POINT["a"])), "a"),
    ],
)
def test_no_ball_is_given_without_a_solution_or_a_known_derivative(item, by):
    try:
        found = value(item, by)
    except Unenclosed:
        found = arb("nan")
    assert not found.is_finite()


@pytest.mark.parametrize("name", sorted(ELEMENTARY))
def test_each_series_holds_the_derivatives_on_a_whole_ball(name):
    item, centre = call(name, x), Fraction(3, 2) if name == "acosh" else Fraction(2, 5)
    series, slopes = (
        Series([item], ["x"]),
        [*itertools.accumulate([1, 2, 3], lambda d, k: diff(d, "x") / k, initial=item)],
    )
    with ctx.workprec(100):
        (found,) = series(series.constants({}), {"x": [arb(float(centre), 0.01), arb(1)]}, 4)
    for side in (-1, 1):
        wanted = Enclosure(slopes)({"x": centre + Fraction(side, 101)})
        assert all(ball.contains(arb(own)) for ball, own in zip(found, wanted, strict=True))
