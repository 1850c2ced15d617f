"""Networks of the size that people use: the Python interface against compiled JAX, and whole verdicts from claim files.

Everything runs in float64 on one core, and is measured in CPU seconds. Name rows by their first words to run only those.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import numpy as np  # noqa: E402
import torch  # noqa: E402
from egregium import numeric  # noqa: E402
from models import Field, convolutional, perceptron, points, rectified  # noqa: E402
from torch import nn  # noqa: E402

torch.set_num_threads(1)
# The result, the network, the number of points, and JAX's settings to try: the points and the shifts that it takes at once.
IN_PYTHON: dict[str, tuple[str, Callable[[], nn.Sequential], int, list[tuple[int, int]]]] = {
    "Metric of a 16-256-3072 perceptron": ("metric", lambda: perceptron(16, 256, 3072), 1000, [(8, 1), (40, 1)]),
    "Scalar curvature of that perceptron": ("scalar", lambda: perceptron(16, 256, 3072), 200, [(8, 1), (8, 8)]),
    "Scalar curvature, convolutional, latent 32": ("scalar", lambda: convolutional(32), 8, [(1, 1), (1, 2)]),
    "Scalar curvature, convolutional, latent 128": ("scalar", lambda: convolutional(128), 1, [(1, 1)]),
    "Metric, convolutional, latent 512": ("metric", lambda: convolutional(512), 2, [(1, 1)]),
    "Metric, convolutional with ReLU, latent 32": ("metric", lambda: rectified(32), 32, [(1, 1), (2, 1)]),
    "log det of a 64-256-64 flow, 20 rk4 steps": (
        "log_determinant",
        lambda: perceptron(64, 256, 64),
        32,
        [(4, 1), (32, 1)],
    ),
}
Timing = tuple[float, float, np.ndarray]


def timed(work: Callable[[], Any]) -> Timing:
    """The best of the later times, the first time, and the answer."""
    times: list[float] = []
    while len(times) < 3 or (sum(times[1:]) < 1 and len(times) < 10):
        start = time.process_time()
        answer = np.asarray(work())
        times.append(time.process_time() - start)
    return min(times[1:]), times[0], answer


def ours(name: str, net: nn.Sequential, x: torch.Tensor) -> torch.Tensor:
    if name == "log_determinant":
        return numeric.flow_geometry(Field(net), x, [0, 1], method="rk4", step_size=1 / 20).metric[0].logdet() / 2
    return getattr(numeric.pullback_curvature(net, x), name)


def peak_megabytes() -> float:
    """Of this process alone: getrusage would start from its parent's."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measured(label: str, in_jax: bool) -> tuple[Timing, float]:
    """In a process of its own. The memory is the peak beyond that of the libraries and the network."""
    name, build, count, settings = IN_PYTHON[label]
    x = points(count, (net := build())[0].in_features)
    if in_jax:
        from real_size_jax import compiled

        works = [compiled(name, net, x.numpy(), *own) for own in settings]
    else:
        works = [lambda: ours(name, net, x)]
    before = peak_megabytes()
    return min(map(timed, works), key=lambda own: own[0]), peak_megabytes() - before


def compare(label: str, *row: Any) -> str:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (a, first, expected), memory = pool.apply(measured, (label, False))
        (b, cold, found), theirs = pool.apply(measured, (label, True))
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9 * abs(expected).max())
    times = f"{a:.3f} ({first:.2f}) | {b:.3f} ({cold:.1f}) | {b / a:.1f}"
    return f"| {label} | {row[2]} | {times} | {memory:.0f} | {theirs:.0f} |"


FLAT, POSITIVE = "scalar(pullback(m)) == 0", "trace(pullback(m)) > 0"
LIOUVILLE = "log(det(jacobian(flow(m, 0, 1)))) == integrate(substitute(trace(jacobian(m)), z, flow(m, 0, t)), t, 0, 1)"
WRONG = LIOUVILLE.replace("== ", "== -")
IN_FILES = {
    "A 16-256-3072 perceptron is flat": (FLAT, [16, 256, 3072], "refuted"),
    "A 2-64-784 perceptron is flat": (FLAT, [2, 64, 784], "refuted"),
    "The convolutional decoder is flat, latent 32": (FLAT, ("convolutional", 32), "refuted"),
    "Its scalar curvature is below 10⁹": ("scalar(pullback(m)) < 10^9", ("convolutional", 32), "holds"),
    "It is flat, latent 128": (FLAT, ("convolutional", 128), "refuted"),
    "It is an isometry, latent 512": ("pullback(m) == eye(512)", ("convolutional", 512), "refuted"),
    "tr g > 0, latent 512": (POSITIVE, ("convolutional", 512), "holds"),
    "tr g > 0 with ReLU, latent 32": (POSITIVE, ("rectified", 32), "holds"),
    "log det = ∫ trace, 4-64-4": (LIOUVILLE, [4, 64, 4], "holds"),
    "log det = ∫ trace, 16-64-16": (LIOUVILLE, [16, 64, 16], "holds"),
    "log det = ∫ trace, 16-64-16 with ReLU": (LIOUVILLE, [16, 64, 16], "holds", "relu"),
    "log det = ∫ trace, 64-256-64": (LIOUVILLE, [64, 256, 64], "holds"),
    "log det = −∫ trace, 16-64-16": (WRONG, [16, 64, 16], "refuted"),
}
_MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def run(folder: Path, *command: str) -> str:
    """The CPU seconds, and the peak MB of the largest process. A small parent keeps this one's memory out of that."""
    done = subprocess.run([sys.executable, "-c", _MEASURE, *command], cwd=folder, capture_output=True, text=True)
    status, seconds, memory = map(float, done.stdout.split())
    assert status == 0, done.stderr
    return f"{seconds:.1f} | {memory:.0f}"


def claim_file(folder: Path, check: str, model: Any, expect: str, activation: str = "tanh") -> None:
    if isinstance(model, list):
        net, spec = perceptron(*model).float(), f'layers = {model}\nactivation = "{activation}"'
    else:
        net, spec = globals()[model[0]](model[1]), f'module = "models.py:{model[0]}"\narguments = [{model[1]}]'
        shutil.copy(Path(__file__).with_name("models.py"), folder)
    torch.save(net.state_dict(), folder / "m.pt")
    role = "field" if "flow" in check else "map"
    (folder / "claims.toml").write_text(
        f'[symbols]\nz = "R^{net[0].in_features}"\n[networks.m]\nrole = "{role}"\ncoords = "z"\nweights = "m.pt"\n{spec}\n'
        f'[[claim]]\nid = "c"\ncheck = "{check}"\nexpect = "{expect}"\n'
    )


def verdict(label: str, *claim: Any) -> str:
    with tempfile.TemporaryDirectory() as name:
        claim_file(folder := Path(name), *claim)
        command = str(Path(sys.executable).with_name("egregium"))
        cost = run(folder, command, "check", "claims.toml", "--allow-code", "--timeout", str(ARGUMENTS.timeout))
        record = json.loads((folder / "reports" / "report.json").read_bytes())["claims"][0]
        script = record.get("reproducer")
        again = run(folder, sys.executable, str(folder / "reports" / script)) if script else " | "
    return f"| {label} | {record['verdict']} | {record['search']['points']} | {cost} | {again} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[""])
    parser.add_argument("--timeout", type=float, default=120)
    ARGUMENTS = parser.parse_args()
    for heading, rows, measure in (
        (
            "Work | Points | Egregium, s (first call) | JAX, s (first call) | Ratio | Egregium, MB | JAX, MB",
            IN_PYTHON,
            compare,
        ),
        ("Claim | Verdict | Points | Seconds | MB | Reproducer, s | MB", IN_FILES, verdict),
    ):
        print(f"\n| {heading} |\n{'|---' * 7}|")
        for label, row in rows.items():
            if label.startswith(tuple(ARGUMENTS.rows)):
                print(measure(label, *row), flush=True)
