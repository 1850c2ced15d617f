"""Whether the samples of a step or a panel resolve every feature of a function.

An error estimate cannot see a pulse that falls between the samples. But a narrow feature is made by a nonlinear
function whose argument sweeps through the function's active zone, and that argument varies slowly enough to be seen.
So each nonlinear operation reports its argument (a *site*), and an interval is resolved when no argument changes on it
by more than its distance from that zone, or than the zone's own width.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import torch
from torch import Tensor

from .jets import Jet, Unsupported

_WIDTH = 4.0  # of the active zone of a ramp, and of the part of a wave that one interval may hold
_ROUNDING = 1e-13  # the argument of a kink that is smaller is taken for zero
_HIGH_POWER = 16
_HIDDEN = 8.0


class Zone(Enum):
    """Where a function of one argument changes quickly."""

    RAMP = auto()  # within a few units of zero, as tanh and exp do
    WAVE = auto()  # everywhere
    POLE = auto()  # ever more so toward zero, where it ends
    ROOT = auto()  # ever more so toward zero, which it may touch
    KINK = auto()  # at zero, which it may cross
    JUMP = auto()  # likewise, and there its value jumps


@dataclass
class Sample:
    """The sites of one evaluation, each with a row for every point or one for all."""

    wanted: bool
    sites: list[tuple[Zone, Tensor]] = field(default_factory=list)
    switches: bool = False
    """Whether a kink or a jump moves with the variables of a derivative that it could add to."""


_SAMPLE: ContextVar[Sample | None] = ContextVar("sample", default=None)


@contextmanager
def sampling(wanted: bool = True) -> Iterator[Sample]:
    """Evaluations in the block belong to a step or a panel. If they are `wanted`, their sites are collected."""
    token = _SAMPLE.set(sample := Sample(wanted))
    try:
        yield sample
    finally:
        _SAMPLE.reset(token)


def is_inside() -> bool:
    """Whether a solver or a quadrature is making this evaluation."""
    return _SAMPLE.get() is not None


def is_wanted() -> bool:
    return bool((sample := _SAMPLE.get()) and sample.wanted)


def observe(zone: Zone, argument: Tensor) -> None:
    if (sample := _SAMPLE.get()) and sample.wanted and argument.numel():
        sample.sites.append((zone, argument.detach().double().reshape(len(argument) if argument.ndim else 1, -1)))


def observe_switch() -> None:
    if sample := _SAMPLE.get():
        sample.switches = True


def observe_function(name: str, x: Tensor) -> None:
    """A function by its name in `functions` or in torch. One that is not listed is taken for a ramp."""
    if not is_wanted() or name == "identity":
        return
    if name in ("sin", "cos", "tan"):
        observe(Zone.WAVE, x)
        if name == "tan":
            observe(Zone.POLE, x.cos())
    elif name in ("asin", "acos", "acosh", "atanh"):
        observe(Zone.POLE if name == "atanh" else Zone.ROOT, 1 - x * x)
    else:
        observe({"log": Zone.POLE, "abs": Zone.KINK, "relu": Zone.KINK}.get(name, Zone.RAMP), x)


def observe_power(base: Tensor, exponent: float) -> None:
    if exponent < 0 or exponent % 1:
        observe(Zone.POLE if exponent < 0 else Zone.ROOT, base)
    if abs(exponent) > _HIGH_POWER and is_wanted():
        observe(Zone.RAMP, exponent * base.abs().clamp(min=0.5).log())


class Excess(NamedTuple):
    """For each point, by what factor an interval is too long. Up to 1 it is resolved."""

    smooth: Tensor
    """For a feature that any length must resolve."""
    edges: Tensor
    """For kinks and the zeros of roots, which no length resolves. The shortest interval may hold them."""
    crossings: Tensor
    """The number of kinks that it crosses. A jump counts as two."""

    @property
    def hidden(self) -> Tensor:
        """Where a feature is far narrower than the interval."""
        return self.smooth > _HIDDEN


def excess(sites: Sequence[tuple[Zone, Tensor]], like: Tensor, shares: Tensor | None = None) -> Excess:
    """From each site's arguments along an interval, of shape (samples, points, entries). `like` has a number for each point.

    A rule whose error shows what happens at the ends gives the samples' places as `shares` of the interval. An argument
    that does not cross zero then counts only by how far it bends, since a straight one is nearest its zone at an end.
    """
    smooth, edges, crossings = (torch.zeros_like(like) for _ in range(3))

    def by_point(values: Tensor) -> Tensor:
        return values if len(values) == len(like) else values.amax(0, keepdim=True)

    for zone, u in sites:
        u = u.masked_fill(u.abs() < _ROUNDING, 0.0) if zone is Zone.KINK else u
        low, high = u.amin(0), u.amax(0)
        change, distance = high - low, low.clamp(min=0) - high.clamp(max=0)
        if zone in (Zone.RAMP, Zone.WAVE) and not (change > _WIDTH / 2).any():
            continue
        if shares is not None and zone is not Zone.WAVE:
            bend = (u - torch.lerp(u[0], u[-1], shares[:, None, None])).abs().amax(0)
            change = change.where(distance == 0, change.minimum(2 * bend))
        room = _WIDTH if zone is Zone.WAVE else distance.clamp(min=_WIDTH) if zone is Zone.RAMP else distance
        ratio = (change.nan_to_num(0.0, 0.0) / room).nan_to_num(0.0)
        if zone in (Zone.KINK, Zone.JUMP):
            crossed = (distance == 0) & (change > 0)
            crossings = crossings + by_point(crossed.sum(1)) * (2 if zone is Zone.JUMP else 1)
            ratio = ratio.masked_fill(crossed, 0.0)
            monotone = (u[1:] >= u[:-1]).all(0) | (u[1:] <= u[:-1]).all(0)
            smooth = smooth.maximum(by_point(ratio.masked_fill(monotone, 0.0).amax(1)))  # it may dip across and back
        if zone in (Zone.KINK, Zone.JUMP, Zone.ROOT):
            edges = edges.maximum(by_point(ratio.amax(1)))
        else:
            smooth = smooth.maximum(by_point(ratio.amax(1)))
    return Excess(smooth, edges, crossings)


def refuse_jumps(before: Jet, after: Jet, points: Tensor) -> None:
    """The values lie on either side of a kink that moves. Derivatives miss its motion unless all lower ones are continuous."""
    lower = before.lowered().basis.size if before.basis.order else 0
    a, b = (jet.coefficients[:lower, points] for jet in (before, after))
    if a.numel() and ((a - b).abs() > 1e-7 * (1 + a.abs().amax())).any():
        raise Unsupported(
            "a field or an integrand is not smooth, and this derivative would miss the kink or the jump that is crossed"
        )
