"""Curvature of networks in float64: Egregium against warm JAX and nested torch.func, with the answers compared.

On the CPU every tool is held to one core. The flows are tanh fields, solved by 20 steps of the 3/8 rule over [0, 1].
A flat Ricci tensor would agree whatever the derivatives were, so the Christoffel symbols are compared too.
"""

from __future__ import annotations

import argparse
import itertools
import os
import time
from collections.abc import Callable
from typing import Any

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cpu")
parser.add_argument("--skip", nargs="*", default=[], choices=["jax", "torch.func"])
ARGUMENTS = parser.parse_args()
ON_CPU = ARGUMENTS.device == "cpu"
if ON_CPU:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from egregium import numeric  # noqa: E402
from models import Field, perceptron, points  # noqa: E402

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)
STEPS, TIMES = 20, 10


class Peer:
    """The textbook computation by nested forward mode, one point at a time, in JAX or in torch."""

    def __init__(self, net: torch.nn.Sequential, name: str) -> None:
        self.jax = name == "jax"
        self.np: Any = jnp if self.jax else torch
        self.jacobian: Any = jax.jacfwd if self.jax else torch.func.jacfwd
        # Each library's quickest spelling: under vmap, weight @ x takes up to four times as long.
        self.linear: Any = (lambda x, weight, bias: x @ weight.T + bias) if self.jax else torch.nn.functional.linear
        self.weights = [self.array(p.detach()) for p in net.parameters()]

    def array(self, tensor: torch.Tensor) -> Any:
        return jnp.asarray(tensor.cpu().numpy()) if self.jax else tensor

    def batched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(jax.vmap(function)) if self.jax else torch.vmap(function, chunk_size=None if ON_CPU else 5000)

    def net(self, x: Any) -> Any:
        for k, (weight, bias) in enumerate(zip(self.weights[::2], self.weights[1::2], strict=True)):
            x = self.linear(self.np.tanh(x) if k else x, weight, bias)
        return x

    def step(self, x: Any, h: float = 1 / STEPS) -> Any:
        a = self.net(x)
        b = self.net(x + h * a / 3)
        c = self.net(x + h * (b - a / 3))
        return x + h * (a + 3 * (b + c) + self.net(x + h * (a - b + c))) / 8

    def flow(self, x: Any, steps: int = STEPS) -> Any:
        if self.jax:
            return jax.lax.scan(lambda x, _: (self.step(x), None), x, length=steps)[0]
        for _ in range(steps):
            x = self.step(x)
        return x

    def flow_ricci(self, x: Any) -> tuple[Any, Any]:
        einsum = self.np.einsum

        def metric(x: Any) -> tuple[Any, Any]:
            jacobian = self.jacobian(self.flow)(x)
            return (jacobian.T @ jacobian,) * 2

        def christoffel(x: Any) -> tuple[Any, Any]:
            dg, g = self.jacobian(metric, has_aux=True)(x)
            first = einsum("jli->lij", dg) + einsum("ilj->lij", dg) - einsum("ijl->lij", dg)
            return (einsum("kl,lij->kij", self.np.linalg.inv(g), first) / 2,) * 2

        d, gamma = self.jacobian(christoffel, has_aux=True)(x)
        return gamma, einsum("pjkp->jk", d) - einsum("ppkj->jk", d) + einsum("qjk,ppq->jk", gamma, gamma) - einsum(
            "qpk,pjq->jk", gamma, gamma
        )

    def metrics(self, x: Any) -> tuple[Any, Any]:
        """g and P at each time, with one Jacobian for each interval."""

        def forward(x: Any, _: None) -> tuple[Any, Any]:
            jacobian, end = self.jacobian(lambda x: (self.flow(x, STEPS // TIMES),) * 2, has_aux=True)(x)
            return end, (jacobian, self.jacobian(self.net)(x))

        def backward(g: Any, pair: tuple[Any, Any]) -> tuple[Any, Any]:
            g = pair[0].T @ g @ pair[0]
            return g, (g, -(pair[1].T @ g + g @ pair[1]) / 2)

        return jax.lax.scan(backward, jnp.eye(len(x)), jax.lax.scan(forward, x, length=TIMES)[1], reverse=True)[1]

    def gauss_ricci(self, x: Any) -> tuple[Any]:
        einsum = self.np.einsum
        second, first = self.jacobian(lambda x: (self.jacobian(self.net)(x),) * 2, has_aux=True)(x)
        inverse = self.np.linalg.inv(first.T @ first)
        normal = second - einsum("ak,kl,bl,bij->aij", first, inverse, first, second)
        return (einsum("kl,akl,aij->ij", inverse, normal, normal) - einsum("kl,aik,ajl->ij", inverse, normal, normal),)


def timed(work: Callable[[], Any], warms_up: bool = True) -> tuple[float, float, list[np.ndarray]]:
    """The first time, the best of the later ones, and the answer."""
    times: list[float] = []
    while len(times) < 1 + warms_up or (sum(times[warms_up:]) < 2 and len(times) < 20):
        start = time.perf_counter()
        answer = jax.block_until_ready(work())
        if not ON_CPU:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return times[0], min(times[warms_up:]), [np.asarray(a.cpu() if isinstance(a, torch.Tensor) else a) for a in answer]


def compare(
    label: str, net: torch.nn.Sequential, x: torch.Tensor, ours: Callable[[], Any], theirs: str, peers: list[str]
) -> None:
    first, best, expected = timed(ours)
    sizes = "-".join(str(n) for n in [x.shape[1], *(layer.out_features for layer in net[::2])])
    row = f"| {label} {sizes} | {best:.3f} ({first:.3f}) |"
    for name in ("jax", "torch.func"):
        if name in peers and name not in ARGUMENTS.skip:
            peer = Peer(net, name)
            function, given = peer.batched(getattr(peer, theirs)), peer.array(x)
            cold, warm, found = timed(lambda: function(given), peer.jax)  # noqa: B023
            for a, b in zip(found, expected, strict=True):
                np.testing.assert_allclose(a, b, rtol=1e-7, atol=1e-9)
            row += f" {warm:.3f} ({cold:.1f}) | {warm / best:.1f} |"
        else:
            row += " | |"
    print(row, flush=True)


def flow_ricci(net: torch.nn.Sequential, x: torch.Tensor) -> tuple[Any, Any]:
    found = numeric.flow_geometry(Field(net), x, [0, 1], curvature=True, method="rk4", step_size=1 / STEPS)
    return found.christoffel[0], found.ricci[0]


def metrics(net: torch.nn.Sequential, x: torch.Tensor) -> tuple[Any, Any]:
    found = numeric.flow_geometry(Field(net), x, np.linspace(0, 1, TIMES + 1), method="rk4", step_size=1 / STEPS)
    return found.metric[:-1].transpose(0, 1), found.network_ricci[:-1].transpose(0, 1)


def main() -> None:
    print(
        "| Work | Egregium, s (first call) | JAX, s (first call) | ratio | torch.func, s | ratio |\n|---|---|---|---|---|---|"
    )
    works = [("Ricci of the flow", flow_ricci, ["jax", "torch.func"]), ("Metric and P at 10 times", metrics, ["jax"])]
    for (label, ours, peers), size in itertools.product(works if ON_CPU else works[:1], (2, 3, 4)):
        net, x = (
            perceptron(size, 16 * size, 16 * size, size).to(ARGUMENTS.device),
            points(1000 if ON_CPU else 100_000, size).to(ARGUMENTS.device),
        )
        compare(label, net, x, lambda: ours(net, x), ours.__name__, peers)  # noqa: B023
    if ON_CPU:
        net, x = perceptron(2, 64, 64, 16), points(10_000, 2)
        compare(
            "Ricci of the decoder", net, x, lambda: [numeric.pullback_curvature(net, x).ricci], "gauss_ricci", ["jax"]
        )


if __name__ == "__main__":
    main()
