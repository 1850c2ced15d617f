"""Claims for every size: the time of each verdict after start-up, and SymPy's matrix expressions on the same claims."""

from __future__ import annotations

import contextlib
import gc
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sympy as sp
import torch
from egregium.verify.model.deadline import OutOfTime, within
from egregium.verify.model.record import ClaimRecord
from sympy import Determinant as det
from sympy import Q as has
from sympy import Trace as trace
from timing import timed

CASES = Path(__file__).parents[1] / "tests" / "verify" / "cases" / "sizes"
SYMPY_SECONDS = 20

n, m = sp.symbols("n m", positive=True, integer=True)
i, j, c = *sp.symbols("i j", integer=True), sp.Symbol("c", positive=True)
A, B, C, S, K, Q = (sp.MatrixSymbol(name, n, n) for name in "ABCSKQ")
x, y, u, p = (sp.MatrixSymbol(name, n, 1) for name in "xyup")
W, r, one, eye = sp.MatrixSymbol("W", m, n), sp.MatrixSymbol("r", m, 1), sp.OneMatrix(n, 1), sp.Identity(n)
SQUARE = sp.Sum(x[j, 0] ** 2, (j, 0, n - 1))


def dot(a: sp.MatrixExpr, b: sp.MatrixExpr) -> sp.Expr:
    return trace(a.T * b)


def norm(a: sp.MatrixExpr) -> sp.Expr:
    return sp.sqrt(dot(a, a))


def laplacian(f: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Of a function of |x|², by entries, since a function of a trace has no derivative by a vector."""
    return sp.Sum(f(SQUARE).diff(x[i, 0], 2), (i, 0, n - 1))


def softmax() -> sp.MatrixExpr:
    return x.applyfunc(sp.exp) / dot(one, x.applyfunc(sp.exp))


def mobius(a: sp.MatrixExpr, b: sp.MatrixExpr) -> sp.MatrixExpr:
    ab, aa, bb = dot(a, b), dot(a, a), dot(b, b)
    return ((1 + 2 * c * ab + c * bb) * a + (1 - c * aa) * b) / (1 + 2 * c * ab + c**2 * aa * bb)


# The two sides, and then a predicate for `refine` or equalities to substitute. The other claims need what SymPy lacks at a
# symbolic size: unspecified functions of a vector, spectra, logm, a vector's maximum, curvature or the maps of a space.
FOR_SYMPY: dict[str, Callable[[], tuple]] = {
    "trace-cyclic": lambda: (trace(A * B * C), trace(C * A * B)),
    "trace-swapped": lambda: (trace(A * B * C), trace(B * A * C)),
    "inverse-of-product": lambda: (sp.Inverse(A * B), B.I * A.I),
    "sherman-morrison": lambda: ((A + x * y.T).I, A.I - A.I * x * y.T * A.I / (1 + dot(y, A.I * x))),
    "sylvester": lambda: (det(eye + W.T * W), det(sp.Identity(m) + W * W.T)),
    "outer-is-not-symmetric": lambda: (x * y.T, y * x.T),
    "log-det": lambda: (det(A).diff(A) / det(A), A.I.T),
    "log-det-no-transpose": lambda: (det(A).diff(A) / det(A), A.I),
    "least-squares": lambda: (((W * x - r).T * (W * x - r)).diff(x), 2 * W.T * (W * x - r)),
    "quadratic-form": lambda: ((x.T * A * x).diff(x), 2 * A * x),
    "softmax": lambda: (softmax().diff(x), sp.DiagMatrix(softmax()) - softmax() * softmax().T),
    "sample-variance": lambda: (
        sp.Sum((x[i, 0] - sp.Symbol("mean")) ** 2, (i, 0, n - 1)),
        sp.Sum(x[i, 0] ** 2, (i, 0, n - 1)) - n * sp.Symbol("mean") ** 2,
        {sp.Sum(x[i, 0], (i, 0, n - 1)): n * sp.Symbol("mean")},
    ),
    "gaussian-laplacian": lambda: (laplacian(lambda q: sp.exp(-q / 2)), (SQUARE - n) * sp.exp(-SQUARE / 2)),
    "harmonic-only-in-the-plane": lambda: (laplacian(lambda q: sp.log(q) / 2), sp.S.Zero),
    "skew-form": lambda: (dot(x, K * x), sp.S.Zero, {K.T: -K}),
    "isometry": lambda: (norm(Q * x), norm(x), has.orthogonal(Q)),
    "positive-form": lambda: (sp.Abs(dot(x, S * x)), dot(x, S * x), has.positive_definite(S)),
    "projector": lambda: ((eye - u * u.T) * (eye - u * u.T), eye - u * u.T, {u.T * u: sp.Identity(1)}),
    "weighted-mean": lambda: (
        dot(p, x - one * p.T * x),
        sp.S.Zero,
        {p.T * one: sp.Identity(1), one.T * p: sp.Identity(1)},
    ),
    "commuting": lambda: ((A + B) * (A - B), A * A - B * B, {B * A: A * B}),
    "pythagoras": lambda: (norm(x + y) ** 2, norm(x) ** 2 + norm(y) ** 2, {dot(x, y): 0, dot(y, x): 0}),
    "liouville": lambda: (det(sp.exp(A)), sp.exp(trace(A))),
    "root": lambda: (S**sp.S.Half * S**sp.S.Half, S, has.positive_definite(S)),
    "true-only-for-two": lambda: (A * A, trace(A) * A - det(A) * eye),
    "cancellation": lambda: (mobius(-x, mobius(x, y)), y),
    "not-commutative": lambda: (mobius(x, y), mobius(y, x)),
}
STEPS = (
    lambda e: e.doit(),
    lambda e: e.expand().doit(),
    sp.simplify,
    lambda e: sp.simplify(e.expand()),
    lambda e: e.replace(lambda own: isinstance(own, trace), trace._normalize),  # `simplify` does not rotate a trace
)


def by_sympy(build: Callable[[], tuple]) -> bool | None:
    """True if some step reduces the difference to zero, and otherwise the answer of `equals`, which takes no hypotheses.

    An error is no answer.
    """
    with contextlib.suppress(Exception):
        left, right, *given = build()
        gap = left - right
        for step in STEPS:
            with contextlib.suppress(Exception):
                gap = step(gap)
                for own in given:
                    gap = (gap.subs(own) if isinstance(own, dict) else sp.refine(gap, own)).doit()
                if gap == 0 or getattr(gap, "is_ZeroMatrix", False):
                    return True
        return None if given else left.equals(right)
    return None


def sympy_outcome(name: str) -> tuple[float, bool | None]:
    start, answer = time.process_time(), None
    with contextlib.suppress(OutOfTime):
        answer = within(SYMPY_SECONDS, lambda: by_sympy(FOR_SYMPY[name]))
    return time.process_time() - start, answer


def of_size(size: int, check: str) -> tuple[float, ClaimRecord]:
    with tempfile.TemporaryDirectory() as folder:
        symbols = "".join(f'{name} = "R^({size}, {size})"\n' for name in "AB")
        path = Path(folder, "claim.toml")
        path.write_text(f'[symbols]\n{symbols}[[claim]]\nid = "c"\ncheck = "{check}"', encoding="utf-8")
        return next(timed(path))


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.3f} | {max(seconds):.2f}" if seconds else "– | –"


def main() -> None:
    torch.set_num_threads(1)  # these two are as in a worker of the command
    gc.set_threshold(200_000)
    for check in ("A == A", "A == B"):  # the start-up: modules are imported on first use
        of_size(2, check)
    ours = {}
    print("| Claims | Settled | Median, s | Longest, s |\n|---|---|---|---|")
    for path in sorted(CASES.glob("*.toml")):
        own = {record.id: (seconds, record) for seconds, record in timed(path)}
        ours |= own
        settled = sum(record.verdict in ("proved", "refuted") for _, record in own.values())
        print(f"| `{path.name}` | {settled} of {len(own)} | {spread([s for s, _ in own.values()])} |", flush=True)
    print(f"| Both | | {spread([seconds for seconds, _ in ours.values()])} |")
    for size, check in ((10, "A@B == B@A"), (5, "inv(A@B) == inv(B)@inv(A)")):
        seconds, record = of_size(size, check)
        entries = record.witness and sum(np.sum(np.array(own) != "0") for own in record.witness.point.values())
        told = f", with {entries} non-zero entries" if entries else ""
        print(f"| `{check}`, {size} × {size} | {record.verdict}{told} | {seconds:.3f} | |", flush=True)
    theirs = {name: sympy_outcome(name) for name in FOR_SYMPY}
    truth = {name: ours[name][1].verdict != "refuted" for name in theirs}
    right = [name for name, (_, answer) in theirs.items() if answer is truth[name]]
    settled = [name for name in theirs if ours[name][1].verdict in ("proved", "refuted")]
    for label, names, found in (("Egregium", settled, ours), ("SymPy", right, theirs)):
        times = spread([found[name][0] for name in theirs])
        print(f"| {label}, on those that SymPy can state | {len(names)} of {len(theirs)} | {times} |")
    for label, found in (("Egregium", ours), ("SymPy", theirs)):
        print(f"| {label}, on those that SymPy settles | | {spread([found[name][0] for name in right])} |")
    print("\nSymPy settles:", ", ".join(right))
    wrong = [name for name, (_, answer) in theirs.items() if answer is (not truth[name])]
    print("SymPy is wrong on:", ", ".join(wrong) or "none")
    print("Slowest here:", max(ours, key=lambda name: ours[name][0]))
    if unmet := [name for name, (_, record) in ours.items() if not record.met]:
        sys.exit(f"Not as expected: {', '.join(unmet)}")


if __name__ == "__main__":
    main()
