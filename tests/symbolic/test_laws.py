"""The identities of Riemannian geometry, on generated metrics. The oracle is the reproducers' textbook."""

import itertools

import numpy as np
import sympy
from egregium.symbolic import Metric, flow, pullback
from egregium.verify.words.calculus.textbook import jacobian
from egregium.verify.words.geometry import textbook
from egregium.verify.words.objects.textbook import compose
from egregium.verify.words.textbook import numerics
from einsteinpy.symbolic import ChristoffelSymbols, MetricTensor, RicciTensor, RiemannCurvatureTensor
from generated import COORDS, fields, maps, metrics
from hypothesis import given, settings
from hypothesis import strategies as st

POINT = dict(zip(COORDS, [sympy.Rational(3, 7), sympy.Rational(-2, 5), sympy.Rational(5, 9)], strict=True))
x, y, z = COORDS
ROUND = Metric([x, y], 4 * sympy.eye(2) / (1 + x**2 + y**2) ** 2)


def value(tensor, point=POINT):
    plain = sympy.Array(tensor.tolist()) if hasattr(tensor, "shape") else tensor
    found = numerics.numbers(numerics.entries(plain), point, 15)
    return np.array(found, dtype=float).reshape(getattr(plain, "shape", ()))


def small(values):
    return np.abs(values).max() < 1e-9


@given(metrics())
def test_riemann_has_its_symmetries_and_the_first_bianchi_identity(drawn):
    g = Metric(*drawn)
    low = np.einsum("lm,mijk->lijk", value(drawn[1]), value(g.riemann))
    assert not small(low)
    assert small(low + np.einsum("ljik->lijk", low))
    assert small(low + np.einsum("kijl->lijk", low))
    assert small(low - np.einsum("jkli->lijk", low))
    assert small(low + np.einsum("ljki->lijk", low) + np.einsum("lkij->lijk", low))


@settings(max_examples=5)
@given(metrics(sizes=[3]))
def test_the_second_bianchi_identity(drawn):
    coords, matrix = drawn
    nabla = value(textbook.covariant(sympy.Array(matrix), coords, sympy.Array(Metric(*drawn).riemann.tolist()), "uddd"))
    assert not small(nabla)
    assert small(nabla + np.einsum("ljmki->lijkm", nabla) + np.einsum("lmikj->lijkm", nabla))


@settings(max_examples=6)
@given(metrics())
def test_the_textbook_agrees(drawn):
    g, plain = Metric(*drawn), sympy.Array(drawn[1])
    assert not small(value(g.christoffel))
    for name in ("christoffel", "riemann", "ricci", "scalar"):
        assert small(value(getattr(g, name)) - value(getattr(textbook, name)(plain, drawn[0])))


@settings(max_examples=6)
@given(st.data())
def test_curvature_commutes_with_pullback(data):
    coords, matrix = data.draw(metrics(sizes=[2]))
    image = data.draw(maps(len(coords)))
    g = Metric(coords, matrix)
    there = compose(sympy.Array(g.riemann.tolist()), coords, image)
    expected = value(textbook.change_coordinates(there, jacobian(image, coords), "uddd"))
    assert not small(expected)
    assert np.allclose(value(pullback(coords, image, g).riemann), expected, rtol=1e-9, atol=1e-9)


@given(fields())
def test_a_flow_solves_its_equation_and_makes_no_curvature(field):
    t = sympy.Symbol("t", real=True)
    image = list(flow([x, y], field, 0, t).value)
    moved = dict(zip((x, y), image, strict=True))
    assert [sympy.expand(e.diff(t) - f.subs(moved, simultaneous=True)) for e, f in zip(image, field, strict=True)] == [
        0,
        0,
    ]
    assert [sympy.expand(e.subs(t, 0)) for e in image] == [x, y]
    assert not any(sympy.flatten(pullback([x, y], image).riemann))
    assert pullback([x, y], image, ROUND).scalar == 2


@settings(max_examples=3)
@given(metrics())
def test_einsteinpy_agrees_on_non_diagonal_metrics(drawn):
    coords, matrix = drawn
    ours, theirs = Metric(coords, matrix), ChristoffelSymbols.from_metric(MetricTensor(matrix.tolist(), coords))
    riemann = RiemannCurvatureTensor.from_christoffels(theirs)
    assert small(value(ours.christoffel) - value(theirs.tensor()))
    assert small(value(ours.riemann) - np.einsum("lkij->lijk", value(riemann.tensor())))
    assert small(value(ours.ricci) - value(RicciTensor.from_riemann(riemann).tensor()))


def test_lie_derivative_is_the_rate_of_change_of_the_pullback():
    t, field = sympy.Symbol("t", real=True), [-x, x**2]
    moving = pullback([x, y], list(flow([x, y], field, 0, t).value), ROUND).matrix
    assert small(value(ROUND.lie(field)) - value(moving.diff(t), {**POINT, t: 0}))
    assert all(ROUND.lie([-y, x])[i, j] == 0 for i, j in itertools.product(range(2), repeat=2))
