"""The claim files of divergences and entropies against torch.distributions, and then Egregium's verdicts on them.

The claims are evaluated as Python, with torch's distributions for the words, so the first part does not use Egregium.
"""

from __future__ import annotations

import itertools
import math
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from timing import timed
from torch import distributions

CASES = Path(__file__).parents[1] / "tests" / "verify" / "cases" / "probability"
FILES = (CASES / "divergences.toml", CASES / "infinite.toml")
FAMILIES = (
    "Normal", "MultivariateNormal", "Uniform", "Laplace", "Beta", "Dirichlet",
    "Bernoulli", "Binomial", "Categorical", "Poisson", "Gamma", "Exponential",
)  # fmt: skip
_POINTS, _SIZE, _SLOW = 20, 4, 5
_ORDER = ("holds", "refuted", "undecided")  # one point with a later verdict settles the claim


def _on_tensors(function: Any) -> Any:
    return lambda *given, **named: function(*(torch.as_tensor(own, dtype=torch.float64) for own in given), **named)


def _normal(mean: torch.Tensor, variance: torch.Tensor) -> distributions.Distribution:
    return (
        distributions.MultivariateNormal(mean, variance) if mean.ndim else distributions.Normal(mean, variance.sqrt())
    )


_FUNCTIONS = {name: getattr(distributions, name) for name in FAMILIES} | {
    **{name: getattr(torch, name) for name in ("log", "exp", "sqrt", "erf", "abs", "digamma", "sum", "dot", "trace", "det")},
    "Normal": _normal, "loggamma": torch.lgamma, "inv": torch.inverse,
}  # fmt: skip


def _drawn(declared: Any) -> Any:
    def between(low: float, high: float, *shape: int) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.float64).uniform_(low, high)

    if isinstance(declared, dict):
        return between(0.2, 4, *declared["shape"])
    root = between(-1, 1, _SIZE, _SIZE)
    return {
        "positive integer": _SIZE, "real": between(-2, 2), "positive": between(0.2, 4), "(0, 1)": between(0.05, 0.95),
        "R^n": root[0], "SPD(n)": root @ root.T + torch.eye(_SIZE), "Simplex(n)": root[0].softmax(0),
    }[declared]  # fmt: skip


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def disagreements(points: int = _POINTS) -> list[str]:
    """The claims whose expected verdict torch's values belie, and the pairs that torch has and the file lacks."""
    values, seen = dict[tuple[str, str], set[str]](), set()

    def divergence(first: Any, second: Any) -> torch.Tensor:
        seen.add((type(first).__name__, type(second).__name__))
        return distributions.kl_divergence(first, second)

    for seed, content in itertools.product(range(points), map(_read, FILES)):
        torch.manual_seed(seed)
        known = {name: _on_tensors(own) for name, own in _FUNCTIONS.items()}
        known |= {"KL": divergence, "entropy": lambda own: own.entropy(), "pi": math.pi, "e": math.e}
        known |= {name: _drawn(own) for name, own in content["symbols"].items()}
        for name, written in content.get("define", {}).items():
            known[name] = eval(written, known)
        for claim in content["claim"]:
            left, right = (
                float(eval(own, known)) for own in claim["check"].replace("^", "**").replace(">=", "==").split("==")
            )
            agrees = math.isclose(left, right, rel_tol=1e-7, abs_tol=1e-7)  # torch has Euler's constant in float32
            own = values.setdefault((claim["id"], claim.get("expect", "undecided")), set())
            own.add("undecided" if math.isinf(left) else "holds" if agrees else "refuted")
    found = [name for (name, expected), own in values.items() if expected != max(own, key=_ORDER.index)]
    registered = {(first.__name__, second.__name__) for first, second in distributions.kl._KL_REGISTRY}
    return found + [" from ".join(pair) for pair in sorted(registered - seen) if {*pair} <= {*FAMILIES}]


def main() -> int:
    wrong, counts = disagreements(), Counter[tuple[str, str]]()
    print(f"Claims that disagree with torch, or are missing: {', '.join(wrong) or 'none'}")
    for path in FILES:
        for claim, (seconds, record) in zip(_read(path)["claim"], timed(path), strict=True):
            expected, verdict = claim.get("expect", "undecided"), str(record.verdict)
            counts[expected, verdict] += 1
            missed = verdict not in (("proved", "supported") if expected == "holds" else (expected,))
            if seconds > _SLOW or missed or verdict == "supported":
                print(f"{claim['id']}: {verdict} in {seconds:.1f} s. {record.reason}", flush=True)
            if missed:
                wrong.append(claim["id"])
    print("\n| Expected | Verdict | Claims |\n|---|---|---|")
    print("\n".join(f"| {expected} | {verdict} | {count} |" for (expected, verdict), count in sorted(counts.items())))
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
