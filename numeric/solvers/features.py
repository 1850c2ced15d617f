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
from enum import Enum, auto
from typing import NamedTuple

import torch
from torch import Tensor

from ..jets.taylor import Jet, Unsupported

_WIDTH = 4.0  # of the active zone of a ramp, and of the part of a wave that one interval may hold
_ROUNDING = 1e-13  # the argument of a kink that is smaller, and goes up and down, is taken for zero
_HIGH_POWER = 16
_HIDDEN = 8.0
_STEEPER = 150  # than on either side, is a jump
REACH = 3000.0


class Zone(Enum):
    """Where a function of one argument changes quickly."""

    RAMP = auto()  # within a few units of zero, as tanh and exp do
    WAVE = auto()  # everywhere
    POLE = auto()  # ever more so toward zero, where it ends
    ROOT = auto()  # ever more so toward zero, which it may touch
    KINK = auto()  # at zero, which it may cross
    JUMP = auto()  # likewise, and there its value jumps
    LEAD = auto()  # where another entry becomes the greatest. The argument is each entry less the greatest


class Site(NamedTuple):
    zone: Zone
    argument: Tensor
    """Of shape (points, entries), or with one row for all the points."""
    moving: bool = False
    """Whether it is a kink or a jump that moves with the variables of a derivative that it could add to."""


_SITES: ContextVar[tuple[bool, list[Site]] | None] = ContextVar("sites", default=None)


@contextmanager
def sampling(wanted: bool = True) -> Iterator[list[Site]]:
    """Evaluations in the block belong to a step or a panel. If they are `wanted`, their sites are collected."""
    sites: list[Site] = []
    token = _SITES.set((wanted, sites))
    try:
        yield sites
    finally:
        _SITES.reset(token)


def is_inside() -> bool:
    """Whether a solver or a quadrature is making this evaluation."""
    return _SITES.get() is not None


def is_wanted() -> bool:
    return bool((current := _SITES.get()) and current[0])


def varies(coefficients: Tensor) -> bool:
    """Whether a jet has a derivative that is more than the noise of a repeat."""
    return bool((coefficients[1:].abs() > 1e-200).any())


def observe(zone: Zone, argument: Tensor, moving: bool = False) -> None:
    """The argument has the points on its first axis."""
    if (current := _SITES.get()) and current[0] and argument.numel():
        rows = len(argument) if argument.ndim else 1
        current[1].append(Site(zone, argument.detach().double().reshape(rows, -1), moving))


def observe_function(name: str, x: Tensor, moving: bool = False) -> None:
    """A function by its name in `functions` or in torch. One that is not listed is taken for a ramp."""
    if not is_wanted() or name == "identity":
        return
    if name in ("sin", "cos", "tan"):
        observe(Zone.WAVE, x)
        if name == "tan":
            observe(Zone.POLE, x.cos())
    elif name in ("asin", "acos", "acosh", "atanh"):
        observe(Zone.POLE if name == "atanh" else Zone.ROOT, 1 - x * x, moving)
    else:
        observe({"log": Zone.POLE, "abs": Zone.KINK, "relu": Zone.KINK}.get(name, Zone.RAMP), x, moving)


def observe_power(base: Tensor, exponent: float, moving: bool = False) -> None:
    if exponent < 0 or exponent % 1:
        observe(Zone.POLE if exponent < 0 else Zone.ROOT, base, moving)
    if abs(exponent) > _HIGH_POWER and is_wanted():
        observe(Zone.RAMP, exponent * base.abs().clamp(min=0.5).log())


class Excess(NamedTuple):
    """For each point, by what factor an interval is too long. Up to 1 it is resolved."""

    smooth: Tensor
    """For a feature that any length must resolve."""
    edges: Tensor
    """For kinks and the zeros of roots, which no length resolves. The shortest interval may hold them."""
    crossings: Tensor
    """The number of kinks and jumps that it crosses. One with only an end of the interval beyond it counts as two."""
    moving: Tensor
    """The number of those that move."""

    @property
    def hidden(self) -> Tensor:
        """Where a feature is far narrower than the interval."""
        return self.smooth > _HIDDEN


def excess(sites: Sequence[Site], like: Tensor, shares: Tensor | None = None) -> Excess:
    """From sites whose arguments have the samples along an interval as a first axis. `like` has a number for each point.

    A rule whose error shows what happens at the ends gives the samples' places as `shares` of the interval. Short of a
    kink or a root, an argument then counts only by how far it bends, since a straight one is nearest zero at an end.
    """
    smooth, edges, crossings, moving = (torch.zeros_like(like) for _ in range(4))

    def by_point(values: Tensor) -> Tensor:
        return values if len(values) == len(like) else values.amax(0, keepdim=True)

    for zone, u, moves in sites:
        if zone is Zone.KINK and (tiny := u.abs() < _ROUNDING).any():
            u = u.masked_fill(tiny & ((u.diff(dim=0).sign().diff(dim=0) != 0).sum(0) > 1), 0.0)
        low, high = u.amin(0), u.amax(0)
        change, distance = (high - low).nan_to_num(0.0, 0.0), low.clamp(min=0) - high.clamp(max=0)
        if zone in (Zone.RAMP, Zone.WAVE, Zone.POLE):
            if zone is Zone.POLE or (change > _WIDTH / 2).any():
                room = _WIDTH if zone is Zone.WAVE else distance.clamp(min=_WIDTH * (zone is Zone.RAMP))
                smooth = smooth.maximum(by_point((change / room).nan_to_num(0.0).amax(1)))
            continue
        if shares is not None:
            bend = (u - torch.lerp(u[0], u[-1], shares[:, None, None])).abs().amax(0)
            change = change.where(distance == 0, change.minimum(2 * bend))
        ratio = (change / distance).nan_to_num(0.0)
        if zone is not Zone.ROOT:
            crossed, sides = (distance == 0) & (change > 0), u.sign()
            alone = ((sides[0] != sides[1]) & (sides[0] != 0)) | ((sides[-1] != sides[-2]) & (sides[-1] != 0))
            count = by_point(crossed.sum(1) / (2 if zone is Zone.LEAD else 1) + (crossed & alone).any(1))
            crossings, moving, ratio = crossings + count, moving + count * moves, ratio.masked_fill(crossed, 0.0)
            monotone = (u[1:] >= u[:-1]).all(0) | (u[1:] <= u[:-1]).all(0)
            smooth = smooth.maximum(by_point(ratio.masked_fill(monotone, 0.0).amax(1)))  # it may dip across and back
        edges = edges.maximum(by_point(ratio.amax(1)))
        moving = moving + moves * (by_point(ratio.amax(1)) > 1)
    return Excess(smooth, edges, crossings, moving)


def refuse_jumps(values: Sequence[Jet], reach: float, points: Tensor) -> None:
    """Derivatives miss the motion of a kink or a jump unless all the lower ones are continuous there.

    The middle two of the four values lie on either side of it, and the outer two `reach` times their distance beyond.
    """
    lower = values[0].lowered().basis.size if values[0].basis.order else 0
    far, before, after, beyond = (jet.coefficients[:lower, points] for jet in values)
    around = (far - before).abs().fmax((beyond - after).abs())
    if ((after - before).abs() > _STEEPER / reach * around + _ROUNDING * before.abs()).any():
        raise Unsupported(
            "a field or an integrand is not smooth, and this derivative would miss the kink or the jump that is crossed"
        )
