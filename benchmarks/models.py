"""The benchmarks' networks and points."""

from __future__ import annotations

import itertools

import torch
from torch import nn


def perceptron(*sizes: int) -> nn.Sequential:
    torch.manual_seed(0)
    layers = [part for a, b in itertools.pairwise(sizes) for part in (nn.Linear(a, b), nn.Tanh())]
    return nn.Sequential(*layers[:-1]).double()


def convolutional(latent: int, activation: type[nn.Module] = nn.SiLU) -> nn.Sequential:
    """A decoder to 3 × 32 × 32 images."""
    torch.manual_seed(0)
    layers: list[nn.Module] = [nn.Linear(latent, 128 * 4 * 4), nn.Unflatten(1, (128, 4, 4))]
    for ins, outs in itertools.pairwise((128, 64, 32, 3)):
        layers += [activation(), nn.ConvTranspose2d(ins, outs, 4, 2, 1)]
    return nn.Sequential(*layers, nn.Sigmoid())


def rectified(latent: int) -> nn.Sequential:
    return convolutional(latent, nn.ReLU)


def points(count: int, size: int) -> torch.Tensor:
    return torch.randn(count, size, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


class Field(nn.Module):
    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, t: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return self.net(x)
