"""Solving through many kinks, as those of a ReLU field. Each point has its own time and its own steps.

Error control alone would spend dozens of steps on each kink, and shared steps would spend them on every point's. Here a
step ends just short of the next kink, which the slopes of the kinks' arguments predict, and one Euler step crosses it.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..jets.sites import Site, Zone
from . import features
from .features import Sample
from .stepping import SAMPLED_SHARES, one_step

_SHORTEST = 1e-13  # as a share of the span, like every time and length here
_NUDGE = 0.2  # the errors of hundreds of Euler steps add up, and must stay below the tolerance
_NARROW = 1e-12  # the widest step across a moving jump
_MOST_IDLE = 40  # rounds without a step
_FAST, _FAR = 100.0, 1000.0  # the relative speed and growth at which a point may be blowing up
_STRAIGHT = 8.0  # an argument that changes so many times more than it bends cannot dip through zero and back
KINKS = (Zone.KINK, Zone.JUMP)


class _Branched(Exception):
    """Two evaluations have different sites, so the field took different branches."""


class KinkedSolve:
    """x′ = rate(s, x) for s from 0 to 1, with the points on the last axis of x, and one s for each.

    `rate(s, x, wanted)` also gives the sites, if they are wanted. `refuse_jumps(before, after, width, points)` is called
    where a moving site is crossed. A point is given up after `most_steps` that end at no kink, or after `most_kinks`.
    """

    def __init__(
        self, rate: Callable[[Tensor, Tensor, bool], tuple[Tensor, list[Site]]],
        refuse_jumps: Callable[[Sample, Sample, Tensor, Tensor], None], tolerance: float, longest: float,
        most_steps: int, most_kinks: int,
    ) -> None:  # fmt: skip
        self._rate, self._refuse_jumps, self._tolerance, self._longest = rate, refuse_jumps, tolerance, longest
        self._most_steps, self._most_kinks, self._nested = most_steps, most_kinks, features.is_inside()
        self._layout: list[tuple[Zone, int]] | None = None

    def solve(self, initial: Tensor, live: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The states at s = 1, the points that reached it, and those that had too many kinks."""
        zero = torch.zeros_like(live, dtype=initial.dtype)
        self._length, self._limit = zero + self._longest / 2, zero + 1  # for the error, and after passing a kink
        self._beyond = zero + max(self._tolerance / 1000, 1e-14)  # how far past a kink its crossing ends
        self._moving = live.new_zeros(1)  # for each kink
        steps, kinks, idle = zero.clone(), zero.clone(), zero.clone()
        here, far = Sample(zero, initial, initial, []), _FAR * (1 + features.by_point(initial))
        with contextlib.suppress(_Branched):
            here = self._sample(zero, initial)
            while (live := live & (here.time < 1) & (_speed(here) < torch.inf)).any():
                nudge = (_NUDGE * math.sqrt(self._tolerance) * self._length).clamp(min=_SHORTEST) * live
                ahead = self._euler(here, nudge)
                slopes = (_arguments(ahead) - _arguments(here)) / nudge[:, None]
                here, crossed = self._crossed(here, slopes, nudge)
                start, gap = here.time, _first_zero(_arguments(here), slopes)
                aim = gap * (1 - (0.2 * gap / self._length).clamp(max=0.1)) - nudge / 4  # a margin for the bend
                length = aim.minimum(self._limit).minimum(self._length).minimum(1 - start).clamp(min=0) * live
                steps += live & (length >= self._length)
                here = self._step(here, length) if length.any() else here
                kinks, idle = kinks + crossed, (idle + 1).masked_fill(here.time - start > nudge, 0)
                live &= (steps <= self._most_steps) & (kinks <= self._most_kinks) & (idle <= _MOST_IDLE)
                live &= (self._length >= _SHORTEST) & ((_speed(here) < _FAST) | (features.by_point(here.state) < far))
        return here.state, here.time >= 1, kinks > self._most_kinks

    def _sample(self, time: Tensor, state: Tensor) -> Sample:
        """Its sites have a row for each point. The first holds the arguments of all the kinks."""
        change, found = self._rate(time, state, True)
        layout, count = [(site.zone, site.argument.shape[1]) for site in found], len(time)
        self._layout = self._layout or layout
        if layout != self._layout or (count > 1 and {len(site.argument) for site in found} - {1, count}):
            raise _Branched
        sites = [Site(zone, u[:1].expand(count, -1) if len(u) != count else u, moves) for zone, u, moves in found]
        kinks = [site for site in sites if site.zone in KINKS]
        joined = torch.cat([time[:, None][:, :0], *(site.argument for site in kinks)], 1)
        if any(site.moving for site in kinks):
            self._moving = self._moving | torch.cat([torch.full_like(u[0], moves).bool() for _, u, moves in kinks])
        return Sample(time, state, change, [Site(Zone.KINK, joined), *(own for own in sites if own.zone not in KINKS)])

    def _euler(self, here: Sample, length: Tensor) -> Sample:
        return self._sample(here.time + length, here.state.addcmul(here.rate.nan_to_num(0.0, 0.0, 0.0), length))

    def _crossed(self, here: Sample, slopes: Tensor, nudge: Tensor) -> tuple[Sample, Tensor]:
        """Take each point that has a kink within the nudge just past it, and tell which those are."""
        gap = _first_zero(_arguments(here), slopes)
        on_a_kink = ((_arguments(here) == 0) & (slopes.abs() > 0)).any(1) & ~(gap < nudge)
        gap = gap.masked_fill(on_a_kink, 0.0)
        if not (near := gap < nudge).any():
            return here, near
        moving = _first_zero(_arguments(here), slopes * self._moving) < 2 * gap + _NARROW
        length = (0.999 * gap).where(moving & (gap > _NARROW), gap + self._beyond).minimum(1 - here.time)
        after = self._euler(here, length.where(near, 0.0))
        exists = _speed(after).isfinite()  # which it does not on the very kink
        crossed = (_arguments(here).sign() != _arguments(after).sign()) & (near & exists)[:, None]
        self._beyond = (8 * self._beyond).where((near & ~exists) | (on_a_kink & ~crossed.any(1)), self._beyond)
        if (jumping := (crossed & self._moving).any(1)).any():
            self._refuse_jumps(here, after, length.clamp(min=_NARROW).where(jumping, 0.0), jumping)
        return _chosen(near & exists, after, here), crossed.any(1)

    def _step(self, here: Sample, length: Tensor) -> Sample:
        """Each point after a step of this length, or where it was if that is inaccurate or meets a kink or a feature."""
        samples, failing = [here], torch.zeros_like(length, dtype=torch.bool)

        def scaled(share: float, state: Tensor, is_sampled: bool) -> Tensor:
            time = (here.time + share * length).masked_fill((length >= 1 - here.time) & (share == 1), 1.0)
            if is_sampled:
                samples.append(self._sample(time, state))
            change = samples[-1].rate if is_sampled else self._rate(time, state, False)[0]
            failing.logical_or_(~(features.by_point(change) < features.OVERFLOW))
            return (change * length).masked_fill_(failing, 0.0)

        first = (here.rate * length).nan_to_num_(0.0, 0.0, 0.0)
        errors = features.by_point(one_step(scaled, here.state, first, self._tolerance))
        shares = length.new_tensor([0.0, *SAMPLED_SHARES])
        kinks, *others = (
            row[0]._replace(argument=torch.stack([site.argument for site in row]))
            for row in zip(*(sample.sites for sample in samples), strict=True)
        )
        found = features.excess(others, errors, shares)
        passed, bent = _passed(features.without_rounding(kinks.argument), shares)
        excess = found.smooth.maximum(found.edges).maximum(2.0 * ((found.crossings > 0) | bent))
        ratios = errors.masked_fill(passed <= 1, 0.0).maximum(excess.clamp(max=30) ** 5).masked_fill(failing, 1e8)
        factor = (0.9 * ratios.nan_to_num(1e8) ** -0.2).clamp(0.2, 10)
        proposed = (length * factor).clamp(max=self._longest)
        informative = (length > 0) & (factor < 10) & ((passed > 1) | (ratios > 1))
        self._length = proposed.where(informative, self._length.maximum(proposed.where(passed > 1, 0.0)))
        if self._nested:  # an enclosing rule sees none of these sites
            self._length = self._length.masked_fill(found.has_narrow_feature, 0.0)
        self._limit = (0.97 * passed * length).where(passed <= 1, 1.0)
        return _chosen((length > 0) & (ratios <= 1) & (passed > 1), samples[-1], here)


def _arguments(sample: Sample) -> Tensor:
    return sample.sites[0].argument


def _speed(sample: Sample) -> Tensor:
    return features.by_point(sample.rate) / (1 + features.by_point(sample.state))


def _first_zero(arguments: Tensor, slopes: Tensor) -> Tensor:
    """At each point, how long until the first of these lines reaches zero."""
    gaps = -arguments / slopes
    return gaps.where(gaps > 0, torch.inf).amin(1)


def _passed(u: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
    """From the kinks' arguments along a step: the share of it at which the first changes sign, and whether one might unseen."""
    parts = (u[:-1] / (u[:-1] - u[1:])).masked_fill(u[:-1] == 0, 1.0)
    zeros, changes = torch.lerp(shares[:-1, None, None], shares[1:, None, None], parts), u.sign().diff(dim=0) != 0
    bend = (u - torch.lerp(u[0], u[-1], shares[:, None, None])).abs().amax(0)
    bent = (2 * bend > u.abs().amin(0)) & (_STRAIGHT * bend > (u[-1] - u[0]).abs())
    passed = zeros.where(changes, torch.inf).amin((0, 2))
    return passed, bent.any(1) & (passed > 1)


def _chosen(points: Tensor, new: Sample, old: Sample) -> Sample:
    """The new sample at these points, and the old one at the others."""
    sites = [
        Site(a.zone, a.argument.where(points[:, None], b.argument), a.moving or b.moving)
        for a, b in zip(new.sites, old.sites, strict=True)
    ]
    return Sample(
        new.time.where(points, old.time), new.state.where(points, old.state), new.rate.where(points, old.rate), sites
    )
