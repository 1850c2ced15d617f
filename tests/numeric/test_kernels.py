"""The compiled kernels, against jets that go through the same layers by multiplying series."""

import itertools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from egregium.numeric.jets import functions
from egregium.numeric.jets.taylor import Jet, basis
from egregium.numeric.kernels import activations, llvm, selection, threads
from egregium.numeric.kernels import cpu as cpu_kernel
from egregium.numeric.kernels.activations import Layer
from egregium.numeric.models import modules
from torch.nn import functional as F

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


def chain(widths, names, order, count=13, device="cpu"):
    generator = torch.Generator().manual_seed(0)

    def normal(*shape):
        return torch.randn(*shape, dtype=torch.float64, generator=generator).to(device)

    sizes, own = itertools.pairwise(widths), basis(widths[0], order)
    layers = [Layer(normal(b, a) / a**0.5, normal(b), name) for (a, b), name in zip(sizes, names, strict=True)]
    return layers, Jet(normal(own.size, count, widths[0]), own)


def quick(layers, x):
    return selection.compiler_for(x.basis, x.value.device)(x.basis, layers)(x.coefficients)


def slow(layers, x):
    for weight, bias, name in layers:
        x = x.map(lambda c, weight=weight: c @ weight.T) + x.like(bias)
        x = functions.apply(name, x) if name else x
    return x.coefficients


def agree(layers, x):
    torch.testing.assert_close(quick(layers, x), slow(layers, x), rtol=1e-11, atol=1e-12, equal_nan=True)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("widths", "names", "order", "count"),
    [
        ((2, 7, 5, 9, 3, 6, 6, 2), (*activations.NAMES, None), 3, 37),
        ((3, 9, 3), ("tanh", None), 2, 1),
        ((1, 1), ("sigmoid",), 1, 5),
        ((5, 6, 1, 7), (None, "silu", None), 1, 70),
        ((4, 10, 6, 4), ("tanh", "tanh", None), 3, 13),
        ((7, 3, 2), ("tanh", "tanh"), 3, 3),
    ],
)
def test_any_shape_of_chain(widths, names, order, count, device):
    agree(*chain(widths, names, order, count, device))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", activations.NAMES)
def test_an_activation_keeps_its_digits_far_out_and_marks_what_is_not_finite(name, device):
    sizes = torch.logspace(-3, 2.5, 400, dtype=torch.float64)
    sizes = torch.cat([sizes, sizes.new_tensor([0, 707, 709, 750, 9e5, 2e6, 1e30, 1e100])])
    z = torch.cat([sizes, -sizes, torch.tensor([torch.inf, -torch.inf, torch.nan])]).to(device)[:, None]
    layers, x = [Layer(z.new_ones(1, 1), z.new_zeros(1), name)], Jet.seed(z, 1)
    found = quick(layers, x)
    assert found[:, -3:].isnan().all()
    floor = {"gelu": 1e-15, "tanh": 2e-16, "silu": 2e-16}.get(name, 1e-300)  # these subtract numbers near 1
    torch.testing.assert_close(found[:, :-3], slow(layers, x)[:, :-3], rtol=3e-15, atol=floor)


@pytest.mark.parametrize(("lanes", "registers"), [(2, 16), (2, 32), (8, 32)])
def test_other_processors(monkeypatch, lanes, registers):
    """LLVM's plainest processor has no fused multiply-add on x86, and splits a vector that is too wide for it."""
    monkeypatch.setattr(cpu_kernel, "host", lambda: llvm.Processor("", "", lanes, registers))
    agree(*chain((2, 7, 5, 2), ("tanh", "softplus", None), 3, 29))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("widths", [(3, 9, 3), (5, 9, 5)])
def test_strided_and_shared_coefficients_in_many_blocks(monkeypatch, widths, device):
    if device == "cuda":
        monkeypatch.setattr("egregium.numeric.kernels.gpu._BLOCK_BYTES", 30_000)
    layers, x = chain(widths, ("tanh", None), 2, 150, device)
    for view in (lambda c: c.mT.contiguous().mT, lambda c: c[:, ::3], lambda c: c[:, :1].expand(-1, 9, -1)):
        agree(layers, x.map(view))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("openmp", [True, False])
def test_threads_and_forks_give_the_same_bits(monkeypatch, openmp):
    layers, x = chain((3, 9, 3), ("tanh", None), 2, 5001)
    alone = quick(layers, x).numpy().tobytes()
    monkeypatch.setattr(threads, "count_for", lambda work: 3)
    if not openmp:
        monkeypatch.setattr(threads, "_openmp", lambda process: None)

    def check(_=None):
        assert quick(layers, x).numpy().tobytes() == alone

    check()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, range(9)))
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_a_model_is_read_as_it_is_with_a_kernel_or_without(monkeypatch):
    (first, second), x = chain((3, 9, 3), ("tanh", None), 2)
    single, turned, spaced = first.weight.float(), second.weight.T.contiguous().T, second.bias.repeat(2)[::2]

    def model():
        return modules.Model(lambda x: F.linear(F.linear(x, single).tanh(), turned, spaced), x.value)

    assert model().is_chain
    found = model()(x).coefficients
    monkeypatch.setattr(modules, "compiler_for", lambda *_: None)
    torch.testing.assert_close(found, model()(x).coefficients, rtol=1e-11, atol=1e-12)
