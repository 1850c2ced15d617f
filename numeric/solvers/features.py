"""Whether the samples of a step or a panel resolve every feature of a function.

An error estimate cannot see a pulse that falls between the samples. But a narrow feature is made by a nonlinear
function whose argument sweeps through the function's active zone, and that argument varies slowly enough to be seen.
So each nonlinear operation reports its argument (a *site*), and an interval is resolved when no argument changes on it
by more than its distance from that zone, or than the zone's own width.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from ..jets.sites import RECORDING, Site, Zone, is_wanted, observe
from ..jets.taylor import Jet, Unsupported

_WIDTH = 4.0  # of the active zone of a ramp, and of the part of a wave that one interval may hold
_ROUNDING = 1e-13  # the argument of a kink that is smaller, and goes up and down, is taken for zero
_HIGH_POWER = 16  # a higher one changes as quickly as an exponential
_FAR_TOO_LONG = 8.0
_BEND = 0.25  # how far a sample may lie from the line between its neighbours
_STEEPER = 150  # a change that is this many times steeper than on either side is a jump
_SPACING, _END = 0.2, 0.99  # as shares of a step: between its samples, and where the last one may lie
OVERFLOW = 1e100
REACH = 3000.0  # how many widths of an interval away the two sides of a jump are sampled


@contextmanager
def sampling(wanted: bool = True) -> Iterator[list[Site]]:
    """Evaluations in the block belong to a step or a panel. If they are `wanted`, their sites are collected."""
    sites: list[Site] = []
    token = RECORDING.set((wanted, sites))
    try:
        yield sites
    finally:
        RECORDING.reset(token)


def is_inside() -> bool:
    """Whether a solver or a quadrature is making this evaluation."""
    return RECORDING.get() is not None


def by_point(values: Tensor) -> Tensor:
    """The largest magnitude at each point, for values with the points last."""
    return values.abs().amax([*range(values.ndim - 1)])


def varies(coefficients: Tensor) -> bool:
    """Whether a jet has a derivative that is larger than the noise that `rounding.Noise` adds to zero."""
    return bool((coefficients[1:].abs() > 1e-200).any())


def observe_function(name: str, x: Tensor, moving: bool = False) -> None:
    """Record the sites of a function, named as in `jets.functions` or in torch. An unknown one is taken for a ramp."""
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
    """Record the sites of a constant power."""
    if exponent < 0 or exponent % 1:
        observe(Zone.POLE if exponent < 0 else Zone.ROOT, base, moving)
    if abs(exponent) > _HIGH_POWER and is_wanted():
        observe(Zone.RAMP, exponent * base.abs().clamp(min=0.5).log())


class Excess(NamedTuple):
    """For each point, by what factor an interval is too long. Up to 1 it is resolved."""

    smooth: Tensor
    """For a smooth feature, which a short enough interval resolves."""
    edges: Tensor
    """For kinks and the zeros of roots, which no length resolves. The shortest interval may hold them."""
    crossings: Tensor
    """The number of kinks and jumps that it crosses. One with only an end of the interval beyond it counts as two."""
    moving: Tensor
    """The number of those that move."""

    @property
    def has_narrow_feature(self) -> Tensor:
        """Where a feature is far narrower than the interval."""
        return self.smooth > _FAR_TOO_LONG


def excess(sites: Sequence[Site], like: Tensor, shares: Tensor) -> Excess:
    """By how much an interval is too long for these sites. `like` is any tensor with one number for each point.

    Each site's argument has the samples along the interval on a new first axis, at these `shares` of it. An argument that
    stays clear of its kink or root counts only by how far it bends, since a straight one is nearest zero at an end.
    """
    smooth, edges, crossings, moving = (torch.zeros_like(like) for _ in range(4))

    def worst(values: Tensor) -> Tensor:
        return values if len(values) == len(like) else values.amax(0, keepdim=True)

    for zone, u, moves in sites:
        u = without_rounding(u) if zone is Zone.KINK else u
        low, high = u.amin(0), u.amax(0)
        change, distance = (high - low).nan_to_num(0.0, 0.0), low.clamp(min=0) - high.clamp(max=0)
        if zone in (Zone.RAMP, Zone.WAVE, Zone.POLE):
            if zone is Zone.POLE or (change > _WIDTH / 2).any():
                room = _WIDTH if zone is Zone.WAVE else distance.clamp(min=_WIDTH * (zone is Zone.RAMP))
                smooth = smooth.maximum(worst((change / room).nan_to_num(0.0).amax(1)))
            continue
        bend = (u - torch.lerp(u[0], u[-1], shares[:, None, None])).abs().amax(0)
        change = change.where(distance == 0, change.minimum(2 * bend))
        ratio = (change / distance).nan_to_num(0.0)
        if zone is not Zone.ROOT:
            crossed, sides = (distance == 0) & (change > 0), u.sign()
            at_an_end = ((sides[0] != sides[1]) & (sides[0] != 0)) | ((sides[-1] != sides[-2]) & (sides[-1] != 0))
            count = worst(crossed.sum(1) / (2 if zone is Zone.LEAD else 1) + (crossed & at_an_end).any(1))
            crossings, moving, ratio = crossings + count, moving + count * moves, ratio.masked_fill(crossed, 0.0)
            monotone = (u[1:] >= u[:-1]).all(0) | (u[1:] <= u[:-1]).all(0)
            smooth = smooth.maximum(worst(ratio.masked_fill(monotone, 0.0).amax(1)))  # it may dip across and back
        edges = edges.maximum(worst(ratio.amax(1)))
        moving = moving + moves * (worst(ratio.amax(1)) > 1)
    return Excess(smooth, edges, crossings, moving)


def without_rounding(u: Tensor) -> Tensor:
    """The samples of a kink's argument, with zero for those that are only rounding."""
    if not (tiny := u.abs() < _ROUNDING).any():
        return u
    return u.masked_fill(tiny & ((u.diff(dim=0).sign().diff(dim=0) != 0).sum(0) > 1), 0.0)


def by_zone(sites: Sequence[Site]) -> Iterator[Site]:
    """The sites of each kind as one, with their entries side by side."""
    for kind in dict.fromkeys((site.zone, site.moving) for site in sites):
        yield Site(kind[0], torch.cat([s.argument for s in sites if (s.zone, s.moving) == kind], -1), kind[1])


class Bends(NamedTuple):
    """What the samples of each panel leave unresolved. `smooth` and `edges` are as in `Excess`; a pole is infinite."""

    smooth: Tensor
    edges: Tensor
    moving: Tensor
    """Whether one of those edges moves."""
    waves: Tensor
    """The number of panels that its waves need."""
    low: Tensor
    high: Tensor
    """The shares of the panel between which its worst feature lies."""


def bends(sites: Sequence[Site], shares: Tensor, width: Tensor, rounded: Tensor) -> Bends:
    """Judge panels whose sites have samples at these `shares`. Where they are `rounded`, only ramps and waves count.

    An argument may change by any factor if its logarithm is nearly straight, since a dip between two samples bends it.
    """
    smooth, edges, waves, worst, low = (torch.zeros_like(width) for _ in range(5))
    moving, high = torch.zeros_like(rounded), torch.ones_like(width)
    weight = (shares.diff()[:-1] / (shares[2:] - shares[:-2]))[:, None, None]
    for zone, u, moves in by_zone(sites):
        if zone is Zone.WAVE:
            waves = waves.maximum((u.amax(0) - u.amin(0)).nan_to_num(0.0, 0.0).amax(1) / (2 * _WIDTH))
            continue
        if zone is Zone.RAMP:
            level = (u / 2).asinh()
        else:
            u = (without_rounding(u) if zone is Zone.KINK else u).masked_fill(rounded[:, None], 1.0)
            level = u.abs().clamp(min=1e-300).log() if zone in (Zone.POLE, Zone.ROOT) else u
        bend = (level[1:-1] - torch.lerp(level[:-2], level[2:], weight)).abs() / _BEND
        ratio, place = (bend / u[1:-1].abs() if level is u else bend).nan_to_num(0.0, 1e9).amax(2).max(0)
        first, last = shares[place], shares[place + 2]
        if level is u and (changes := (u.sign().diff(dim=0).abs() > 0).transpose(0, 1).flatten(1)).any():
            crossed, place = changes.max(1)
            k, entry, panel = place // u.shape[2], place % u.shape[2], torch.arange(len(place), device=u.device)
            before, after, gap = u[k, panel, entry], u[k + 1, panel, entry], shares.diff()[k]
            root = shares[k] + gap * before / (before - after)
            # The secant is off by about as much as the argument bends. One that is zero on a side gives no secant.
            spread = gap * (bend[(k - 1).clamp(min=0), panel, entry] / (before - after).abs()).clamp(max=1).nan_to_num(
                1
            )
            first = (root - spread).maximum(shares[k]).where(crossed, first)
            last, ratio = (root + spread).minimum(shares[k + 1]).where(crossed, last), ratio.masked_fill(crossed, 1e10)
        if zone is Zone.POLE:
            ratio = ratio.masked_fill(((u.amin(0) < 0) & (u.amax(0) > 0)).any(1), torch.inf)
        if zone in (Zone.RAMP, Zone.POLE):
            smooth = smooth.maximum(ratio)
        else:
            edges, moving = edges.maximum(ratio), moving | (moves & (ratio > 1))
        is_worst = ratio > worst.clamp(min=2)
        low, high, worst = first.where(is_worst, low), last.where(is_worst, high), worst.maximum(ratio)
    return Bends(smooth.maximum(waves), edges, moving, waves, low, high)


class Nearest:
    """How near an integral's samples came to each ramp and kink. An enclosing solver watches that, for narrow features."""

    def __init__(self, rows: int, kinks: bool) -> None:
        self._rows, self._zones = rows, (Zone.RAMP, Zone.KINK)[: (1 + kinks) * is_wanted()]
        self._found: dict[tuple[Zone, int], Tensor] = {}

    def add(self, sites: Sequence[Site], point: Tensor) -> None:
        for zone, u, _ in by_zone([site._replace(moving=False) for site in sites if site.zone in self._zones]):
            distance = (u.amin(0).clamp(min=0) - u.amax(0).clamp(max=0)).nan_to_num(torch.inf)
            least = self._found.setdefault((zone, u.shape[2]), u.new_full((self._rows, u.shape[2]), torch.inf))
            least.scatter_reduce_(0, point[:, None].expand_as(distance), distance, "amin")

    def report(self) -> None:
        for (zone, _), least in self._found.items():  # the root halves the jitter of a least sample
            observe(Zone.RAMP if zone is Zone.RAMP else Zone.ROOT, least.sqrt())


def refuse_jumps(values: Sequence[Jet], reach: float, points: Tensor) -> None:
    """Raise `Unsupported` if a derivative below the top order jumps: the next one would miss the jump's motion.

    The middle two of the four values lie on either side of the place, and the outer two `reach` times their distance beyond.
    """
    lower = values[0].lowered().basis.size if values[0].basis.order else 0
    far, before, after, beyond = (jet.coefficients[:lower, points] for jet in values)
    around = (far - before).abs().fmax((beyond - after).abs())
    if ((after - before).abs() > _STEEPER / reach * around + _ROUNDING * before.abs()).any():
        raise Unsupported(
            "a field or an integrand is not smooth, and this derivative would miss the kink or the jump that is crossed"
        )


class Sample(NamedTuple):
    time: Tensor
    state: Tensor
    rate: Tensor
    sites: list[Site]


class StepSamples:
    """The evaluations at both ends of the current step, and a few that are spread between them."""

    def __init__(self) -> None:
        self.taken: list[Sample] = []
        self._shares: list[float] = []
        self._start = self._length = 0.0

    def begin(self, start: float, length: float) -> None:
        """A step starts with the last one's final sample or, if that step was rejected, with its first."""
        self.taken = self.taken[-1:] if self._length and start != self._start else self.taken[:1]
        self._start, self._length, self._shares = start, length, [0.0]

    def _share(self, time: float) -> float:
        return abs(time - self._start) / self._length if self._length else 0.0

    def wants(self, time: float) -> bool:
        share = self._share(time)
        return not self.taken or share >= self._shares[-1] + _SPACING or self._shares[-1] < _END <= share

    def add(self, time: float, sample: Sample) -> None:
        self.taken.append(sample)
        self._shares.append(self._share(time))

    def crosses(self, zones: Sequence[Zone], points: Tensor) -> bool:
        """Whether a site in one of these zones, with a row for each point, changes sign in the step at one of `points`."""
        pairs = zip(self.taken[0].sites, self.taken[-1].sites, strict=False)
        return any(
            ((a.argument * b.argument < 0).any(1) & points).any()
            for a, b in pairs
            if a.zone in zones and a.argument.shape == b.argument.shape and len(points) in (1, len(a.argument))
        )

    def excess(self, like: Tensor) -> Excess:
        """By how much the step is too long. Samples with different sites took different branches of the field: a jump."""
        lists = [sample.sites for sample in self.taken]
        if len(lists) < 2:  # the step is below the spacing of floats
            lists = [[], []]
        rows = list(zip(*lists, strict=False))
        layouts = {tuple((site.zone, site.argument.shape[1]) for site in sites) for sites in lists}
        if len(layouts) > 1 or any(len({len(site.argument) for site in row} - {1}) > 1 for row in rows):
            moving = any(site.moving for sites in lists for site in sites)
            return Excess(*(torch.full_like(like, value) for value in (0, 0, 2, moving)))
        arguments = [torch.stack(torch.broadcast_tensors(*(site.argument for site in row))) for row in rows]
        sites = [Site(row[0].zone, u, any(site.moving for site in row)) for row, u in zip(rows, arguments, strict=True)]
        return excess(sites, like, like.new_tensor(self._shares))
