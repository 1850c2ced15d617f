"""Christoffel, Riemann, Ricci and scalar curvature, simplified: Egregium against Maxima's ctensor and EinsteinPy.

Each tool starts from a plain matrix. Egregium's time ends with SymPy objects, and its caches and SymPy's are emptied
before each run. Maxima is run under each combination of its settings, and its best time counts. Each time is the
best of three means over repeats that fill 0.3 s, and every answer is compared with ours at a rational point.
"""

from __future__ import annotations

import argparse
import gc
import itertools
import multiprocessing
import pickle
import re
import shutil
import statistics
import subprocess
import time
from typing import Any

import numpy as np
import sympy
from egregium.symbolic import Metric
from metrics import HARD, SMALL, Case
from sympy.core.cache import clear_cache

MAXIMA = """
display2d: false$ load(ctensor)$ ratprint: false$
ratfac: {ratfac}$ algebraic: true$ {relations}
gradef(tanh(w), 1 - tanh(w)^2)$
given: {matrix}$ ct_coords: {coords}$ dim: length(ct_coords)$
work() := (lg: ratsimp(given), cmetric(false), ug: ratsimp(ug), christof(false),
  for i thru dim do for j thru dim do for k thru dim do mcs[i, j, k]: ratsimp(mcs[i, j, k]),
  riemann(false),
  for i thru dim do for j thru dim do for k thru dim do for m thru dim do riem[i, j, k, m]: ratsimp(riem[i, j, k, m]),
  ricci(false),
  for i thru dim do for j thru dim do ric[i, j]: ratsimp(ric[i, j]),
  total: ratsimp(scurvature()))$
for round thru 3 do (start: elapsed_run_time(), count: 0,
  while elapsed_run_time() - start < 0.3 do (work(), count: count + 1),
  print("TIME", float((elapsed_run_time() - start)/count)),
  if elapsed_run_time() - start > 5 then return(0))$
fpprec: 40$ span: makelist(i, i, dim)$
for v in append(create_list(mcs[i, j, k], k, span, i, span, j, span),
    create_list(riem[k, j, i, m], m, span, i, span, j, span, k, span), create_list(ric[i, j], i, span, j, span), [total])
  do print("VALUE", float(bfloat(subst({point}, ratdisrep(v)))))$
"""


def point_for(case: Case) -> dict[Any, Any]:
    names = sorted(case[1].free_symbols | set(case[0]), key=str)
    return {name: sympy.Rational(3 + 2 * k, 17 + k) for k, name in enumerate(names)}


def at_point(tensors: list[Any], case: Case) -> np.ndarray:
    point = {name: sympy.Float(value, 40) for name, value in point_for(case).items()}
    entries = [entry for tensor in tensors for entry in sympy.flatten([tensor])]
    values = {entry: float(sympy.sympify(entry).xreplace(point)) for entry in set(entries)}
    return np.array([values[entry] for entry in entries])


def cold_time(case: Case) -> tuple[float, list[Any]]:
    def cold_run() -> tuple[float, list[Any]]:
        coords, matrix = pickle.loads(frozen)
        clear_cache()
        gc.collect()  # our own cache holds only terms that are still alive
        start = time.perf_counter()
        g = Metric(coords, matrix)
        tensors = [g.christoffel, g.riemann, g.ricci, g.scalar]
        return time.perf_counter() - start, tensors

    frozen = pickle.dumps(case)
    gc.collect()
    gc.freeze()
    count = max(1, min(200, int(0.3 / cold_run()[0])))
    return min(statistics.mean(cold_run()[0] for _ in range(count)) for _ in range(3)), cold_run()[1]


def maxima(case: Case, cap: float) -> tuple[float, np.ndarray] | None:
    def text(value: Any) -> str:
        return str(value).replace("**", "^").replace("Matrix([", "matrix(").replace("]])", "])")

    coords, matrix = case
    angles = {f.args[0] for f in matrix.atoms(sympy.sin, sympy.cos)}
    rules = ["tellrat(sin({0})^2 = 1 - cos({0})^2)$", "tellrat(cos({0})^2 = 1 - sin({0})^2)$"] if angles else [""]
    best = None
    for ratfac, rule in itertools.product(("true", "false"), rules):
        script = MAXIMA.format(
            ratfac=ratfac,
            relations=" ".join(rule.format(angle) for angle in angles),
            matrix=text(matrix),
            coords=coords,
            point="[" + ", ".join(f"{name} = {value}" for name, value in point_for(case).items()) + "]",
        )
        try:
            output = subprocess.run(
                ["maxima", "--very-quiet"], input=script, capture_output=True, text=True, timeout=cap
            ).stdout
        except subprocess.TimeoutExpired:
            continue
        times, values = ([float(v) for v in re.findall(rf"{tag} +([-+.0-9eE]+)", output)] for tag in ("TIME", "VALUE"))
        if times and values and (best is None or min(times) < best[0]):
            best = min(times), np.array(values)
    return best


def _einsteinpy(case: Case) -> tuple[float, np.ndarray]:
    from einsteinpy import symbolic

    clear_cache()
    start = time.perf_counter()
    gamma = symbolic.ChristoffelSymbols.from_metric(symbolic.MetricTensor(case[1].tolist(), case[0]))
    riemann = symbolic.RiemannCurvatureTensor.from_christoffels(gamma)
    ricci = symbolic.RicciTensor.from_riemann(riemann)
    tensors = [part.simplify() for part in (gamma, riemann, ricci, symbolic.RicciScalar.from_riccitensor(ricci))]
    seconds = time.perf_counter() - start
    tensors[1] = sympy.permutedims(tensors[1], (0, 2, 3, 1))
    tensors[3] = tensors[3][()] if isinstance(tensors[3], sympy.NDimArray) else tensors[3]
    return seconds, at_point(tensors, case)


def einsteinpy(case: Case, cap: float) -> tuple[float, np.ndarray] | None:
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(_einsteinpy, (case,)).get(cap)
        except multiprocessing.TimeoutError:
            return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=40, help="seconds after which a peer is stopped")
    parser.add_argument("--peers", nargs="*", default=["maxima", "einsteinpy"])
    arguments = parser.parse_args()
    if "maxima" in arguments.peers and not shutil.which("maxima"):
        raise SystemExit("Maxima is not installed (Debian: maxima and maxima-share). Or pass --peers einsteinpy.")
    peers = {name: {"maxima": maxima, "einsteinpy": einsteinpy}[name] for name in arguments.peers}
    for title, cases in (("Hard", HARD), ("Small", SMALL)):
        print(f"\n| {title} metric | Egregium, ms |" + "".join(f" {name}, ms | ratio |" for name in peers))
        print("|---|---|" + "---|---|" * len(peers))
        ratios = []
        for name, build in cases.items():
            case = build()
            seconds, tensors = cold_time(case)
            values = at_point(tensors, case)
            row = f"| {name} | {1000 * seconds:.2f} |"
            for peer, run in peers.items():
                found = run(case, arguments.cap)
                if not found:
                    row += f" over {1000 * arguments.cap:.0f} | |"
                    continue
                np.testing.assert_allclose(found[1], values, rtol=1e-9, atol=1e-9, err_msg=f"{peer} on {name}")
                row += f" {1000 * found[0]:.1f} | {found[0] / seconds:.1f} |"
                if peer == "maxima":
                    ratios.append(found[0] / seconds)
            print(row, flush=True)
        if ratios:
            print(f"\nAgainst Maxima: geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}.")


if __name__ == "__main__":
    main()
