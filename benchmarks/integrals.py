"""CPU time on the integrals of the probability cases, against SymPy's `integrate` and `simplify`; and on all the cases.

Egregium's time is for the whole verdict on both routes, with its certificate or witness. SymPy is given each integral
written out, and simplifies the difference of the sides. Both have first solved one other integral, for the start-up.
"""

from __future__ import annotations

import signal
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import sympy
from egregium.verify import check_claim
from sympy import Integral, Rational, cos, digamma, erf, exp, gamma, log, oo, pi, sin, sqrt
from timing import timed

CASES = Path(__file__).parents[1] / "tests" / "verify" / "cases" / "probability"
FILES = (CASES / "probability.toml", CASES / "integrators.toml")
LIMIT, TARGET = 20, 10

x, z, y, mu, nu = sympy.symbols("x z y mu nu", real=True)
sigma, tau, a, b, u = sympy.symbols("sigma tau a b u", positive=True)
k = sympy.Symbol("k", integer=True, nonnegative=True)


def normal(centre: Any, deviation: Any, at: Any = x) -> Any:
    return exp(-((at - centre) ** 2) / (2 * deviation**2)) / (deviation * sqrt(2 * pi))


def mean(body: Any, density: Any = None) -> Any:
    return Integral(body * (density or normal(mu, sigma)), (x, -oo, oo))


def log_ratio(first: Any, second: Any) -> Any:
    return sympy.expand_log(log(first) - log(second))


def gaps() -> dict[str, Any]:
    """The left side less the right, for each claim that holds an integral over one or two numbers."""
    first, second, evidence = normal(mu, sigma), normal(nu, tau), mean(normal(x, tau, y))
    divergence = log(tau / sigma) + (sigma**2 + (mu - nu) ** 2) / (2 * tau**2) - Rational(1, 2)
    waiting, share = b**a * u ** (a - 1) * exp(-b * u) / gamma(a), u ** (a - 1) * (1 - u) ** (b - 1) / sympy.beta(a, b)
    return {
        "fourth-moment": mean(x**4) - (mu**4 + 6 * mu**2 * sigma**2 + 3 * sigma**4),
        "log-normal-mean": mean(exp(x)) - exp(mu + sigma**2),
        "kl": mean(log_ratio(first, second)) - divergence,
        "kl-reversed": mean(log_ratio(second, first), second) - divergence,
        "kl-from-its-integral": mean(log(first / normal(0, 1))) - ((sigma**2 + mu**2 - 1) / 2 - log(sigma)),
        "tweedie": mean(x * normal(x, tau, y)) / evidence - y - tau**2 * sympy.Derivative(log(evidence), y),
        "relu-mean": Integral(x * normal(0, sigma), (x, 0, oo)) - sigma / sqrt(2 * pi),
        "tail": Integral(first, (x, mu + sigma * y, oo)) - (1 - erf(y / sqrt(2))) / 2,
        "jensen-gap": mean(1 / (1 + exp(-x))) - 1 / (1 + exp(-mu)),
        "gamma-entropy": Integral(-waiting * sympy.expand_log(log(waiting)), (u, 0, oo))
        - (a - log(b) + log(gamma(a)) + (1 - a) * digamma(a)),
        "beta-variance": Integral(u**2 * share, (u, 0, 1)) - Integral(u * share, (u, 0, 1)) ** 2
        - a * b / ((a + b) ** 2 * (a + b + 1)),
        "entropy-integral": Integral(x * log(x), (x, 0, 1)) + Rational(1, 4),
        "periodic": Integral(1 / (a + 1 + sin(x)), (x, 0, 2 * pi)) - 2 * pi / sqrt((a + 1) ** 2 - 1),
        "laplace-transform": Integral(x**k * exp(-b * x), (x, 0, oo)) - sympy.factorial(k) / b ** (k + 1),
        "integer-frequency": Integral(cos(k * x), (x, 0, pi)),
        "double-integral": Integral(1 / sqrt(1 - x**2 * z**2 / 4), (x, 0, 1), (z, 0, 1)) - 2,
        "printed-digits": mean(abs(x), normal(0, 1)) - sqrt(2 / pi),
        "misprinted-digits": mean(abs(x), normal(0, 1)) - Rational(789, 1000),
    }  # fmt: skip


class _OutOfTime(BaseException):
    """No handler inside SymPy catches it."""


def _stop(*_: object) -> None:
    raise _OutOfTime


def peer(gap: Any, is_true: bool) -> tuple[str, float]:
    """A true claim is decided if the difference is 0, and a false one if it is anything else that holds no integral."""
    start = time.process_time()
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, LIMIT)
    try:
        closed = gap.xreplace({own: sympy.integrate(own.function, *own.limits) for own in gap.atoms(Integral)})
        found = None if closed.has(Integral) else sympy.simplify(closed.doit())
        answer = "no closed form" if found is None else "decided" if (found == 0) == is_true else "not simplified"
    except _OutOfTime:
        answer = "out of time"
    except Exception as error:
        answer = f"raises {type(error).__name__}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return answer, time.process_time() - start


def main() -> int:
    check_claim("integrate(exp(-x)*sin(x), x, 0, oo) == a", symbols={"a": "real"})
    peer(Integral(exp(-x) * sin(x), (x, 0, oo)), False)
    ours, rows = {record.id: (record, seconds) for path in FILES for seconds, record in timed(path)}, []
    print("| Claim | Egregium | s | SymPy | s |\n|---|---|---|---|---|")
    for name, gap in gaps().items():
        record, seconds = ours[name]
        answer, theirs = peer(gap, record.expect != "refuted")
        rows.append((record.met, seconds, answer == "decided", theirs))
        print(f"| {name} | {record.verdict} | {seconds:.2f} | {answer} | {theirs:.2f} |", flush=True)
    met, seconds, decided, theirs = map(sum, zip(*rows, strict=True))
    print(f"| All {len(rows)} | {met} decided | {seconds:.2f} | {decided} decided | {theirs:.1f} |")
    both = [row for row in rows if row[2]]
    ratio = sum(row[3] for row in both) / sum(row[1] for row in both)
    print(f"\nRatio: {theirs / seconds:.0f}, and {ratio:.0f} on those that SymPy decides.")
    times = {name: own for name, (_, own) in ours.items()}
    slowest, missed = max(times, key=times.__getitem__), [name for name, (record, _) in ours.items() if not record.met]
    print(
        f"{len(times)} claims: median {statistics.median(times.values()):.3f} s, largest {times[slowest]:.2f} s ({slowest})."
    )
    print(f"Not as expected: {', '.join(missed) or 'none'}.")
    return int(bool(missed) or theirs < TARGET * seconds)


if __name__ == "__main__":
    sys.exit(main())
