"""Recording the arguments of nonlinear operations, from which `solvers.features` judges the length of a step."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from typing import NamedTuple

from torch import Tensor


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
    """One evaluation of a nonlinear operation."""

    zone: Zone
    argument: Tensor
    """Of shape (points, entries), or with one row for all the points."""
    moving: bool = False
    """Whether it is a kink or a jump whose place depends on the variables of a derivative, and so could add to it."""


RECORDING: ContextVar[tuple[bool, list[Site]] | None] = ContextVar("sites", default=None)
"""While a solver evaluates a function: whether it wants the sites, and the list for them."""


def is_wanted() -> bool:
    """Whether sites are being recorded."""
    return bool((current := RECORDING.get()) and current[0])


def observe(zone: Zone, argument: Tensor, moving: bool = False) -> None:
    """Record a site, if sites are wanted. The argument has the points on its first axis."""
    if (current := RECORDING.get()) and current[0] and argument.numel():
        rows = len(argument) if argument.ndim else 1
        current[1].append(Site(zone, argument.detach().double().reshape(rows, -1), moving))


@contextmanager
def only_where(rows: Tensor) -> Iterator[None]:
    """The poles and roots that the block records count only at these points. At the others its value is not used."""
    sites = current[1] if (current := RECORDING.get()) else []
    start = len(sites)
    yield
    for k, site in enumerate(sites[start:], start):
        if site.zone in (Zone.POLE, Zone.ROOT) and len(rows) in (1, len(site.argument)):
            sites[k] = site._replace(argument=site.argument.where(rows[:, None], float("nan")))
