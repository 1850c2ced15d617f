"""Networks of the size that people use: the Python interface against compiled JAX, and whole verdicts from claim files.

Everything runs in float64 on one core, and is measured in CPU seconds. Name rows by their first words to run only those.
"""

from __future__ import annotations

import argparse
import functools
import json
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

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from egregium import numeric  # noqa: E402
from models import Field, convolutional, perceptron, points, rectified  # noqa: E402
from torch import nn  # noqa: E402

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)
STEPS, BLOCK = 20, 16
ACTIVATIONS = {nn.Tanh: jnp.tanh, nn.SiLU: jax.nn.silu, nn.ReLU: jax.nn.relu, nn.Sigmoid: jax.nn.sigmoid}


def upsampled(x: Any, weight: Any, bias: Any) -> Any:
    """A transposed convolution of size 4 and stride 2, as one product and four shifted sums. XLA's own is slower in float64."""
    side, channels = len(x), len(bias)
    parts = (x @ weight).reshape(side, side, 2, 2, 2, 2, channels)
    shifted = (
        jnp.pad(parts[:, :, a, b], [(a, 1 - a), (b, 1 - b), (0, 0), (0, 0), (0, 0)]) for a in (0, 1) for b in (0, 1)
    )
    return sum(shifted).transpose(0, 2, 1, 3, 4).reshape(2 * side + 2, 2 * side + 2, channels)[1:-1, 1:-1] + bias


def in_jax(net: nn.Sequential) -> Callable[[Any], Any]:
    """The network on one point, with the channels last. The order of its outputs does not matter to a pullback."""

    def translated(layer: Any) -> Callable[[Any], Any]:
        if type(layer) in ACTIVATIONS:
            return ACTIVATIONS[type(layer)]
        if isinstance(layer, nn.Unflatten):
            return lambda x: x.reshape(layer.unflattened_size).transpose(1, 2, 0)
        weight, bias = (part.detach().double().numpy() for part in layer.parameters())
        if isinstance(layer, nn.Linear):
            return lambda x: x @ weight.T.copy() + bias
        weight = weight.reshape(*weight.shape[:2], 2, 2, 2, 2).transpose(0, 2, 4, 3, 5, 1).reshape(len(weight), -1)
        return functools.partial(upsampled, weight=weight, bias=bias)

    layers = [*map(translated, net)]
    return lambda x: functools.reduce(lambda x, layer: layer(x), layers, x).ravel()


def slopes(f: Callable[[Any], Any], x: Any, directions: Any) -> Any:
    return jax.vmap(lambda v: jax.jvp(f, (x,), (v,))[1])(directions)


def metric(f: Callable[[Any], Any], x: Any) -> Any:
    rows = slopes(f, x, jnp.eye(len(x)))
    return rows @ rows.T


def scalar(f: Callable[[Any], Any], x: Any) -> Any:
    """The Gauss equation in an orthonormal frame, over the blocks on and above the Hessian's diagonal."""
    tangents, upper = jnp.linalg.qr(slopes(f, x, jnp.eye(len(x))).T)
    frame = jnp.linalg.inv(upper).T.reshape(-1, min(BLOCK, len(x) // 2), len(x))

    def block(pair: Any) -> tuple[Any, Any]:
        second = slopes(lambda x: slopes(f, x, frame[pair[0]]), x, frame[pair[1]])
        normal, diagonal = second - second @ tangents @ tangents.T, pair[0] == pair[1]
        return jnp.trace(normal) * diagonal, (normal**2).sum() * (2 - diagonal)

    mean, squares = jax.lax.map(block, np.transpose(np.triu_indices(len(frame))))
    return (mean.sum(0) ** 2).sum() - squares.sum()


def log_determinant(f: Callable[[Any], Any], x: Any, h: float = 1 / STEPS) -> Any:
    def step(x: Any, _: None) -> tuple[Any, None]:
        a = f(x)
        b = f(x + h * a / 3)
        c = f(x + h * (b - a / 3))
        return x + h * (a + 3 * (b + c) + f(x + h * (a - b + c))) / 8, None

    return jnp.linalg.slogdet(slopes(lambda x: jax.lax.scan(step, x, length=STEPS)[0], x, jnp.eye(len(x))))[1]


def ours(name: str, net: nn.Sequential, x: torch.Tensor) -> torch.Tensor:
    if name == "log_determinant":
        return numeric.flow_geometry(Field(net), x, [0, 1], method="rk4", step_size=1 / STEPS).metric[0].logdet() / 2
    return getattr(numeric.pullback_curvature(net, x), name)


IN_PYTHON = {
    "Metric of a 16-256-3072 perceptron": (metric, lambda: perceptron(16, 256, 3072), 1000),
    "Scalar curvature of that perceptron": (scalar, lambda: perceptron(16, 256, 3072), 200),
    "Scalar curvature, convolutional, latent 32": (scalar, lambda: convolutional(32), 8),
    "Scalar curvature, convolutional, latent 128": (scalar, lambda: convolutional(128), 1),
    "Metric, convolutional, latent 512": (metric, lambda: convolutional(512), 2),
    "Metric, convolutional with ReLU, latent 32": (metric, lambda: rectified(32), 32),
    "log det of a 64-256-64 flow, 20 rk4 steps": (log_determinant, lambda: perceptron(64, 256, 64), 32),
}


def timed(work: Callable[[], Any]) -> tuple[float, float, np.ndarray]:
    """The first time, the best of the later ones, and the answer."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < 1 and len(times) < 5):
        start = time.process_time()
        answer = np.asarray(work())
        times.append(time.process_time() - start)
    return times[0], min(times[1:]), answer


def compare(label: str, theirs: Callable[..., Any], build: Callable[[], nn.Sequential], count: int) -> str:
    net = build()
    x = points(count, net[0].in_features)
    first, best, expected = timed(lambda: ours(theirs.__name__, net, x))
    one, given, peers = functools.partial(theirs, in_jax(net)), jnp.asarray(x.numpy()), []
    for size in {1, min(count, 8)}:  # whichever batch suits JAX better
        function = jax.jit(functools.partial(jax.lax.map, one, batch_size=size))
        cold, warm, found = timed(functools.partial(function, given))
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9 * abs(expected).max())
        peers.append((warm, cold))
    warm, cold = min(peers)
    return f"| {label} | {count} | {best:.3f} ({first:.2f}) | {warm:.3f} ({cold:.1f}) | {warm / best:.1f} |"


FLAT, POSITIVE = "scalar(pullback(m)) == 0", "trace(pullback(m)) > 0"
LIOUVILLE = "log(det(jacobian(flow(m, 0, 1)))) == integrate(substitute(trace(jacobian(m)), z, flow(m, 0, t)), t, 0, 1)"
IN_FILES = {
    "Flat: a 16-256-3072 perceptron": (FLAT, [16, 256, 3072], "refuted"),
    "tr g > 0: that perceptron": (POSITIVE, [16, 256, 3072], "holds"),
    "Flat: convolutional, latent 32": (FLAT, ("convolutional", 32), "refuted"),
    "R < 10⁹: convolutional, latent 32": ("scalar(pullback(m)) < 10^9", ("convolutional", 32), "holds"),
    "Flat: convolutional, latent 128": (FLAT, ("convolutional", 128), "refuted"),
    "Isometry: convolutional, latent 512": ("pullback(m) == eye(512)", ("convolutional", 512), "refuted"),
    "tr g > 0: convolutional, latent 512": (POSITIVE, ("convolutional", 512), "holds"),
    "tr g > 0: convolutional with ReLU, latent 32": (POSITIVE, ("rectified", 32), "holds"),
    "log det = ∫ trace: 4-64-4": (LIOUVILLE, [4, 64, 4], "holds"),
    "log det = ∫ trace: 16-64-16": (LIOUVILLE, [16, 64, 16], "holds"),
    "log det = ∫ trace: 64-256-64": (LIOUVILLE, [64, 256, 64], "holds"),
    "Reproducer: a 2-64-784 perceptron is flat": (FLAT, [2, 64, 784], "refuted"),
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


def claim_file(folder: Path, check: str, model: Any, expect: str) -> None:
    if isinstance(model, list):
        net, spec = perceptron(*model).float(), f'layers = {model}\nactivation = "tanh"'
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
        if label.startswith("Reproducer"):
            cost = run(folder, sys.executable, str(folder / "reports" / record["reproducer"]))
    return f"| {label} | {record['verdict']} | {record['search']['points']} | {cost} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[""])
    parser.add_argument("--timeout", type=float, default=120)
    ARGUMENTS = parser.parse_args()
    for heading, rows, measure in (
        ("Work | Points | Egregium, s (first call) | JAX, s (first call) | Ratio", IN_PYTHON, compare),
        ("Claim | Verdict | Points | Seconds | MB", IN_FILES, verdict),
    ):
        print(f"\n| {heading} |\n|---|---|---|---|---|")
        for label, row in rows.items():
            if label.startswith(tuple(ARGUMENTS.rows)):
                print(measure(label, *row), flush=True)
