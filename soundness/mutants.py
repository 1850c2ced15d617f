"""Slips in Egregium's own formulas, each with the test that must notice it. `python -m soundness.mutants --help`."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_COPIED = ("symbolic", "numeric", "verify", "tests", "soundness")
_PYTEST = """
import pathlib, sys, egregium, hypothesis, pytest
if pathlib.Path(egregium.__file__).resolve().parent != pathlib.Path.cwd().resolve():
    sys.exit(9)
hypothesis.settings.register_profile("unshrunk", phases=["explicit", "generate"])
hypothesis.settings.load_profile("unshrunk")
sys.exit(pytest.main(["-q", "-x", "-p", "no:cacheprovider", *sys.argv[1:]]))
"""
_SECONDS, _LATE = 90, 10
_OUTCOMES = {
    0: "SURVIVED",
    1: "killed",
    _LATE: "NOT RUN: out of time",
    9: "NOT RUN: the copy is not what gets imported",
}


class Mutant(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    test: str


def _word(word: str) -> str:
    return f"tests/verify/test_words.py::test_a_true_and_a_false_claim[{word}]"


def _in(file: str, *rows: tuple[str, str, str, str]) -> list[Mutant]:
    return [Mutant(name, file, old, new, test) for name, old, new, test in rows]


_TEXTBOOK = "tests/symbolic/test_laws.py::test_the_textbook_agrees"
_AGREE = "tests/verify/test_words.py::test_the_routes_agree_on_generated_metrics"
_DENSE = "tests/verify/test_soundness.py::test_the_routes_agree_where_nothing_is_symmetric"
_ZERO = "tests/symbolic/test_zero.py::test_an_identity_and_its_neighbour"
_UNSOUND = "tests/symbolic/test_zero.py::test_the_prover_alone_proves_nothing_false"
_BALLS = "tests/symbolic/test_zero.py::test_a_wide_ball_holds_every_value"
_SEARCH = "tests/verify/test_search.py::test_the_witness_is_where_the_claim_fails"

MUTANTS = [
    *_in("symbolic/geometry/curvature.py",
        ("Christoffel: a sign", "(_MINUS_HALF, c)", "(_HALF, c)", _TEXTBOOK),
        ("Christoffel: a lost ½", "[(_HALF, b)] if a is c", "[(1, b)] if a is c", _TEXTBOOK),
        ("Riemann: an index", "first[p][b][m], self.christoffel(p, a, k)", "first[p][b][m], self.christoffel(p, b, k)", _TEXTBOOK),
        ("Riemann: the sign", "((1, i, j), (-1, j, i))", "((-1, i, j), (1, j, i))", _TEXTBOOK),
        ("Ricci: the other trace", "signed_riemann(p, p, i, j)", "signed_riemann(p, i, p, j)", _TEXTBOOK),
        ("Scalar: a lost 2", "1 if i == j else 2", "1", _TEXTBOOK),
    ),
    *_in("symbolic/algebra/minors.py", ("Inverse: a cofactor's sign", "(-1) ** (p + q)", "1", _TEXTBOOK)),
    *_in("symbolic/geometry/tensors.py",
        ("Einstein: a lost ½", "(HALF * self.scalar.item())", "self.scalar.item()", _word("einstein")),
        ("Weyl: the dimension", "(2 * n - 2)", "(2 * n)", _DENSE),
        ("Lie derivative: a transpose", "matmul(g, gradient(f, coords))", "matmul(g, gradient(f, coords).T)", _DENSE),
        ("Lie derivative: a sign", "coords) + einsum(\"ijk,k->ij\"", "coords) - einsum(\"ijk,k->ij\"", _DENSE),
        ("Covariant derivative: a sign", "else result - change", "else result + change", _DENSE),
    ),
    *_in("symbolic/core/derivatives.py",
        ("Chain rule: a lost inner derivative", "derivative(args[0]) * inner[0]", "derivative(args[0])", _DENSE),
        ("Power rule: a lost exponent", "* item.exponent * inner[0]", "* inner[0]", _DENSE),
    ),
    *_in("symbolic/algebra/differential.py", ("Quotient rule: a sign", "(-n, Ratio(", "(n, Ratio(",
        "tests/symbolic/test_geometry.py::test_each_named_metric_has_its_known_curvature")),
    *_in("symbolic/tactics/solving/equations.py",
        ("Flow: a sign", "room ** (1 / (1 - n))", "room ** (1 / (n - 1))", "tests/verify/test_verdicts.py::test_proved"),
    ),
    *_in("symbolic/kernel/solutions.py",
        ("Flow: no blow-up", "path.throughout([*before, *shown, ", "path.throughout([*before, ",
            "tests/symbolic/test_api.py::test_a_flow_carries_the_condition_that_it_exists"),
    ),
    *_in("symbolic/calculus/flows.py",
        ("Product integral: the order", 'if later == "right":', 'if later == "neither":',
            "tests/symbolic/test_api.py::test_a_product_integral_keeps_its_order"),
    ),
    *_in("symbolic/geometry/homogeneous.py",
        ("Homogeneous Ricci: a lost ½", "raised, low) * HALF", "raised, low)", _DENSE),
        ("Homogeneous Ricci: the mean curvature's sign", "- drift - drift.T", "+ drift + drift.T", _DENSE),
    ),
    *_in("symbolic/kernel/rings/angles.py", ("Zero test: the addition theorem's sign", '-1 if family == "sin" else 1', "1", _ZERO)),
    *_in("symbolic/kernel/rings/radicals.py",
        ("Zero test: √x² is x", "absolute = ring.mul(self._factor_sign(position), poly)", "absolute = poly", _UNSOUND),
    ),
    *_in("symbolic/kernel/analysis.py",
        ("Zero test: an angle's range", "and _is_positive(scale) and all(map(ask, premises))",
            "and _is_positive(scale) and all(map(ask, premises[:1]))", _UNSOUND),
        ("Zero test: a root's sign", "* (degree % 2 == 0)", "* 0", _UNSOUND),
        ("Slopes: a pole on the way", "return smooth, growth", "return [], growth", _UNSOUND),
    ),
    *_in("symbolic/kernel/signs.py", ("Signs: a closed end", "[each[0]] * (not start.strict)", "[]", _UNSOUND)),
    *_in("symbolic/core/balls.py",
        ("Balls: a sign from the middle", "return 1 if value > 0", "return 1 if centre(value) > 0", _BALLS),
        ("Balls: an odd power", "arb(0) if exponent % 2 == 0 else -top", "arb(0)", _BALLS),
    ),
    *_in("verify/search/guided/line_search.py", ("Search: no turning points", "self._mark(diff(switch.term, self._name), False)", "pass", _SEARCH)),
    *_in("numeric/geometry/tensors.py",
        ("Christoffel: an index", 'einsum("ilj->lij", dg)', 'einsum("ijl->lij", dg)', _AGREE),
        ("Christoffel: a lost ½", "            * 0.5\n", "            * 1.0\n", _AGREE),
        ("Riemann: a sign", '+ einsum("pjk,lip->lijk"', '- einsum("pjk,lip->lijk"', _AGREE),
        ("Ricci: the other trace", '"ppij->ij"', '"pipj->ij"', _DENSE),
        ("Weyl: the dimension", "((n - 1) * (n - 2))", "(n * (n - 2))", _DENSE),
        ("Lie derivative: an index", '"kj,ki->ij"', '"kj,ik->ij"', _DENSE),
        ("Divergence: a lost ½", "self.g.gradient(self.size)) * 0.5", "self.g.gradient(self.size))", _DENSE),
    ),
    *_in("numeric/jets/functions.py",
        ("Chain rule: a lost factorial", " / math.factorial(k)", "", "tests/numeric/test_jets.py::test_each_function"),
    ),
    *_in("numeric/jets/taylor.py",
        ("Chain rule: an index", "* offset[monomial[-1]]", "* offset[monomial[0]]", "tests/numeric/test_jets.py::test_composition"),
    ),
    *_in("numeric/solvers/ode.py",
        ("Flow: a lost start time", "rate(start + span * float(s), x)", "rate(span * float(s), x)", _DENSE),
    ),
    *_in("numeric/homogeneous.py",
        ("Homogeneous Ricci: a lost ½", 'einsum("ikj->kij", low)) * 0.5', 'einsum("ikj->kij", low))', _DENSE),
        ("Homogeneous Ricci: an index", '"pij,ipk->jk"', '"pji,ipk->jk"', _DENSE),
    ),
]  # fmt: skip


def run(tests: Sequence[str], mutant: Mutant | None = None) -> int:
    """pytest's exit code in a copy of the tree, which is imported in place of the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "egregium")
        for name in _COPIED:
            shutil.copytree(ROOT / name, copy / name)
        for name in ("__init__.py", "pyproject.toml"):
            shutil.copy(ROOT / name, copy)
        if mutant:
            source = (copy / mutant.file).read_text(encoding="utf-8")
            (copy / mutant.file).write_text(source.replace(mutant.old, mutant.new), encoding="utf-8")
        environment = {**os.environ, "PYTHONPATH": folder, "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-c", _PYTEST, *tests]
        try:
            return subprocess.run(
                command, cwd=copy, env=environment, capture_output=True, timeout=_SECONDS * len(tests)
            ).returncode
        except subprocess.TimeoutExpired:
            return _LATE


def main() -> int:
    parser = argparse.ArgumentParser(description="Check that the tests notice each slip in a fixed list.")
    parser.add_argument("only", nargs="?", default="", help="a part of the names or files of the mutants to run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    chosen = [mutant for mutant in MUTANTS if args.only in f"{mutant.file} {mutant.name}"]
    if not chosen or run(sorted({mutant.test for mutant in chosen})):
        print("No mutant has that name, or the tests fail without any mutant.")
        return 2
    killed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for mutant, code in zip(chosen, pool.map(lambda mutant: run([mutant.test], mutant), chosen), strict=True):
            print(f"{_OUTCOMES.get(code, f'NOT RUN: pytest exits {code}')}: {mutant.file}, {mutant.name}", flush=True)
            killed += code == 1
    print(f"{killed} of {len(chosen)} mutants killed.")
    return int(killed < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
