"""Time and memory of the Ricci tensor of a flow, away from the main workloads. Each case has a process of its own."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import time
from typing import Any

import torch
from egregium import numeric
from egregium.numeric.jets import memory
from models import Field, perceptron, points
from torch import nn

RK4 = {"method": "rk4", "step_size": 0.05}
SHORT = {"method": "rk4", "step_size": 0.5}
# The layers, the number of points, the threads and the solver.
CASES: dict[str, tuple[Any, ...]] = {
    "one point": ((2, 32, 32, 2), 1, 1, RK4),
    "10,000 points, 2 steps": ((2, 32, 32, 2), 10_000, 2, SHORT),
    "100,000 points, 2 steps": ((2, 32, 32, 2), 100_000, 2, SHORT),
    "1,000,000 points, 2 steps": ((2, 32, 32, 2), 1_000_000, 2, SHORT),
    "4-D, 1,000 points, one thread": ((4, 64, 64, 4), 1000, 1, RK4),
    "4-D, 1,000 points, two threads": ((4, 64, 64, 4), 1000, 2, RK4),
    "4-D, 100,000 points, 2 steps": ((4, 64, 64, 4), 100_000, 2, SHORT),
    "width 512, 1,000 points": ((2, 512, 512, 2), 1000, 2, RK4),
    "16-D state, 10 points": ((16, 64, 16), 10, 2, RK4),
    "dopri5 at 1e-8, 1,000 points": ((2, 32, 32, 2), 1000, 2, {"method": "dopri5", "tolerance": 1e-8}),
    "with layer norm, 1,000 points": ((2, 32, 32, 2), 1000, 2, RK4),
}


def peak_bytes(device: str) -> int:
    if device == "cpu":
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    torch.cuda.synchronize()
    return torch.cuda.max_memory_allocated()


def run(name: str, device: str, whole_budget: bool) -> str:
    memory.SHARE_ON_A_CPU = 1.0 if whole_budget else memory.SHARE_ON_A_CPU
    sizes, count, threads, solver = CASES[name]
    torch.set_num_threads(threads)
    net, x = perceptron(*sizes), points(count, sizes[0]).to(device)
    field = Field(net.insert(1, nn.LayerNorm(sizes[1])) if "layer norm" in name else net)
    numeric.flow_geometry(field, x[:1], [0, 0.01], curvature=True, **SHORT).network_ricci  # noqa: B018
    before, start = peak_bytes(device), time.perf_counter()
    found = numeric.flow_geometry(field, x, [0, 1], curvature=True, **solver)
    results = [found.ricci, found.scalar, found.christoffel, found.metric, found.states, found.network_ricci]
    peak, seconds = peak_bytes(device) - before, time.perf_counter() - start
    return f"| {name} | {seconds:.2f} | {max(0, peak - sum(part.nbytes for part in results)) / 1e6:.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    parser.add_argument("--whole-budget", action="store_true", help="on the CPU, take blocks as large as on a GPU")
    arguments = parser.parse_args()
    print("| Case | Seconds | MB beyond the results |\n|---|---|---|")
    for case in (name for name in CASES if arguments.only in name):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(run, (case, arguments.device, arguments.whole_budget)), flush=True)
