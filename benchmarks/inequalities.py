"""Egregium and Triples on the olympiad inequalities of LIPS, with the same limit on CPU time for each problem.

The folder is Neq/math/Problem of github.com/Lizn-zn/NeqLIPS. Triples (github.com/ForeverHaibara/Triple-SOS) runs if it
can be imported. The tactics were tuned on the problems outside the default sample, which `--rest` selects.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import multiprocessing
import random
import re
import signal
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import sympy
from egregium.verify.model.options import Options
from egregium.verify.readers import loader
from egregium.verify.run.examine import examine

SAMPLE, SEED = 40, 0
RELATIONS = {"≤": "<=", "≥": ">=", "≠": "!=", "=": "==", "<": "<", ">": ">"}


class Problem(NamedTuple):
    name: str
    symbols: list[str]
    assume: list[str]
    check: str


def formula(lean: str) -> str:
    lean = re.sub(r"\s*:\s*ℝ|Real\.", "", " ".join(lean.split()))
    if lean.startswith("(") and (left := re.split("|".join(RELATIONS), lean)[0]).count("(") > left.count(")"):
        lean = lean[1:-1]
    lean = re.sub(r"\|([^|]*)\|", r"abs(\1)", re.sub(r"(sqrt|abs) (\w+)", r"\1(\2)", lean))
    return re.sub("|".join(RELATIONS), lambda found: RELATIONS[found[0]], re.sub(r"(sqrt|abs) \(", r"\1(", lean))


def read(name: str, statement: str) -> Problem:
    """From the text between a Lean theorem's name and its proof."""
    symbols, assume, depth, start = [], [], 0, 0
    for k, letter in enumerate(statement):
        if letter == ":" and not depth:
            break
        start = k if not depth else start
        depth += (letter in "({") - (letter in ")}")
        if letter in ")}" and not depth:
            names, kind = statement[start + 1 : k].split(":", 1)
            if kind.strip() == "ℝ":
                symbols += names.split()
            else:
                assume += map(formula, kind.split("∧"))
    return Problem(name, symbols, assume, formula(statement[k + 1 :]))


def problems(folder: Path) -> list[Problem]:
    return [
        read(f"{path.stem}/{name}", statement)
        for path in sorted(folder.glob("*.lean"))
        if path.stem != "test"
        for name, statement in re.findall(r"^theorem (\w+)(.*?):=", path.read_text(encoding="utf-8"), re.M | re.S)
    ]


def by_egregium(problem: Problem) -> bool:
    """The whole verdict on the exact route: reading, the search for a counterexample, the proof and its certificate."""
    claim = {"id": "claim", "check": problem.check, "assume": problem.assume}
    content, options = {"symbols": dict.fromkeys(problem.symbols, "real"), "claim": [claim]}, Options(exact_only=True)
    return examine(loader.suite_of(content, options, Path("claims.toml"), {}), 0, options).record.verdict == "proved"


def by_triples(problem: Problem) -> bool:
    from triples import sum_of_squares

    names = {name: sympy.Symbol(name) for name in problem.symbols}

    def gap(text: str) -> sympy.Expr:
        left, relation, right = re.split(r"([<>=!]=|[<>])", text)
        return sympy.sympify(f"({left}) - ({right})", names) * (-1 if "<" in relation else 1)

    signs = [gap(own) for own in problem.assume if "==" not in own and "!=" not in own]
    zeros = [gap(own) for own in problem.assume if "==" in own]
    return sum_of_squares(gap(problem.check), signs, zeros) is not None


def timed(prove: Callable[[Problem], bool], problem: Problem, seconds: float) -> float | None:
    """The CPU time of a proof in a forked process, which the system ends at the limit. None if there is no proof."""
    context = multiprocessing.get_context("fork")
    taken = context.Value("d", -1.0)

    def work() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        start = time.process_time()
        with contextlib.suppress(Exception):
            if prove(problem):
                taken.value = time.process_time() - start

    process = context.Process(target=work)
    process.start()
    process.join()
    return taken.value if taken.value >= 0 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rest", action="store_true", help="the problems outside the sample")
    options = parser.parse_args()
    found = problems(options.folder)
    sample = random.Random(SEED).sample(found, min(SAMPLE, len(found)))
    provers = {"Egregium": by_egregium} | ({"Triples": by_triples} if importlib.util.find_spec("triples") else {})
    times: dict[str, list[float | None]] = {name: [] for name in provers}
    for prove in provers.values():  # so that no problem pays for the imports
        prove(Problem("", ["x", "y"], [], "x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2"))
    for problem in (own for own in found if (own in sample) != options.rest):
        for name, prove in provers.items():
            times[name].append(timed(prove, problem, options.seconds))
        cells = (f"{name} {'-' if own[-1] is None else f'{own[-1]:.2f} s':8}" for name, own in times.items())
        print(f"{problem.name:16}", *cells, flush=True)
    for name, own in times.items():
        proved = [seconds for seconds in own if seconds is not None]
        print(f"{name} proves {len(proved)} of {len(own)}, in a median of {statistics.median(proved or [0]):.2f} s")


if __name__ == "__main__":
    main()
