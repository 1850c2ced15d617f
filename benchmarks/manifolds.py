"""The maps of the five spaces on both routes, against Geoopt: the largest difference, and the CPU time for all the points."""

from __future__ import annotations

import functools
import gc
import random
import time
from collections.abc import Callable
from fractions import Fraction
from types import SimpleNamespace

import geoopt
import numpy as np
import scipy.linalg
import sympy
import torch
from egregium.symbolic.core import balls
from egregium.verify.model.findings import Case, Status
from egregium.verify.model.options import Options
from egregium.verify.readers.inline import Context, suite_for
from egregium.verify.search.certified import Side
from egregium.verify.search.measured import NORMAL, MeasuredProbe
from egregium.verify.search.space import Space
from egregium.verify.words.exact import ExactRoute
from egregium.verify.words.spaces.operands import LETTERS
from sympy import Matrix, Rational, eye

SIZE, POINTS, CURVATURE = 3, 24, Rational(7, 10)
RNG = random.Random(0)
torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def drawn(rows: int, columns: int = 1) -> Matrix:
    return Matrix(rows, columns, lambda *_: Rational(RNG.randint(-99, 99), 100))


def on_quadric(sign: int) -> tuple[Matrix, Matrix]:
    """A rational point of the sphere or the hyperboloid, by stereographic projection, and a tangent vector there."""
    z, v, form = drawn(SIZE - 1) * Rational(5 + 3 * sign, 4), drawn(SIZE), sympy.diag(sign, eye(SIZE - 1))
    x = Matrix([1 - sign * z.dot(z), *2 * z]) / (1 + sign * z.dot(z))
    return x, (v - x * sign * x.dot(form * v)) / 2


def definite() -> tuple[Matrix, Matrix]:
    a, v = drawn(SIZE, SIZE), drawn(SIZE, SIZE)
    return a * a.T + eye(SIZE) / 4, (v + v.T) / 2


def rotation() -> tuple[Matrix, Matrix]:
    a, v = drawn(SIZE, SIZE), drawn(SIZE, SIZE)
    x = (eye(SIZE) + a - a.T) * (eye(SIZE) - a + a.T).inv()
    return x, x * (v - v.T) / 2


def pole_ladder(peer: SimpleNamespace) -> Callable[..., torch.Tensor]:
    """Parallel transport from the peer's exp and log. It is exact in a symmetric space."""

    def transport(x: torch.Tensor, y: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        middle = peer.exp_map(x, peer.log_map(x, y) / 2)
        return -8 * peer.log_map(y, peer.exp_map(middle, -peer.log_map(middle, peer.exp_map(x, v / 8))))

    return transport


def peer_of(manifold: geoopt.Manifold) -> SimpleNamespace:
    """Geoopt's transport is only a projection on the sphere and on SO(n), where it also has no logarithm."""
    peer = SimpleNamespace(
        exp_map=manifold.expmap, log_map=manifold.logmap, distance=manifold.dist, transport=manifold.transp,
        inner=functools.partial(manifold.inner, keepdim=True),
    )  # fmt: skip
    if isinstance(manifold, geoopt.Stiefel):
        peer.log_map = lambda x, y: x @ torch.tensor(np.array([scipy.linalg.logm(a).real for a in (x.mT @ y).numpy()]))
        peer.distance = lambda x, y: torch.linalg.matrix_norm(peer.log_map(x, y))
    if isinstance(manifold, geoopt.Stiefel | geoopt.Sphere):
        peer.transport = pole_ladder(peer)
    return peer


SPACES = {
    f"Sphere({SIZE})": (geoopt.Sphere(), lambda: on_quadric(1)),
    f"Poincare({SIZE}, {CURVATURE})": (geoopt.PoincareBall(float(CURVATURE)), lambda: (drawn(SIZE) * 2 / 3, drawn(SIZE) / 2)),
    f"Lorentz({SIZE})": (geoopt.Lorentz(), lambda: on_quadric(-1)),
    f"SPD({SIZE})": (geoopt.SymmetricPositiveDefinite(), definite),
    f"SO({SIZE})": (geoopt.EuclideanStiefel(), rotation),
}  # fmt: skip


def timed(work: Callable[[], object]) -> tuple[np.ndarray, float]:
    gc.collect()
    start = time.process_time()
    return np.array(work(), dtype=float).reshape(POINTS, -1), time.process_time() - start


def compared(name: str, word: str, points: list[dict[str, Matrix]], peer: SimpleNamespace) -> list[float]:
    """Each route's largest difference, relative to the larger of 1 and the value; then both times, and the peer's."""
    letters, square = "".join(LETTERS[word]), points[0]["x"].is_square
    symbols = dict.fromkeys(letters, f"R^({SIZE}, {SIZE})" if square else f"R^{SIZE}")
    claim = suite_for(f"{word}({name}, {', '.join(letters)}) == 0", Context(symbols), Options()).claims[0]
    space, node = Space(claim.statement), claim.statement.relation.left
    cases = [
        Case({label: Fraction(str(own[v.name][v.entry if square else v.entry[0]])) for label, v in space.variables.items()}, {}, True)
        for own in points
    ]  # fmt: skip
    tensors = [torch.tensor(np.array([own[letter] for own in points], dtype=float)).squeeze(-1) for letter in letters]

    def exact() -> list[list[float]]:
        side = Side(ExactRoute().closed(node))
        assert all(side.presence(case)[0] is Status.HOLDS for case in cases)
        return [[*map(balls.centre, side.values(case.values))] for case in cases]

    theirs, seconds = timed(lambda: getattr(peer, word)(*tensors).detach().numpy())
    ours = [timed(exact), timed(lambda: MeasuredProbe(space, 0, "cpu").read([node], cases, NORMAL)[0].values)]
    scale = np.maximum(1, abs(theirs).max(1, keepdims=True))
    return [*((abs(values - theirs) / scale).max() for values, _ in ours), *(own for _, own in ours), seconds]


def main() -> None:
    print(
        "| Space | Exact, difference | Numeric, difference | Exact, ms | Numeric, ms | Geoopt, ms |\n|---|---|---|---|---|---|"
    )
    for name, (manifold, draw) in SPACES.items():
        pairs = [(draw(), draw()) for _ in range(POINTS)]
        points = [{"x": x, "y": y, "v": v, "u": v * 2 / 3} for (x, v), (y, _) in pairs]
        rows = np.array([compared(name, word, points, peer_of(manifold)) for word in LETTERS])
        differences, times = rows[:, :2].max(0), 1000 * rows[:, 2:].mean(0)
        print(f"| `{name}` | " + " | ".join([*(f"{d:.0e}" for d in differences), *(f"{t:.1f}" for t in times)]) + " |")
        assert differences.max() < 1e-7, dict(zip(LETTERS, rows[:, :2].tolist(), strict=True))


if __name__ == "__main__":
    main()
