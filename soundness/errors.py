"""One planted error. Each is certainly one: it changes the right side at a known point, upward for an inequality."""

from __future__ import annotations

import random
from collections.abc import Callable
from string import ascii_lowercase

import numpy as np
import sympy

from .claims import RANGES, Truth, text, total

Planted = tuple[str, str] | None
"""The relation and the right side, unless the claim has no place for this kind of error."""
_CLEAR = 1e-6


def _changes(truth: Truth, change: np.ndarray) -> bool:
    return bool(np.abs(change).max() > _CLEAR if truth.relation == "==" else change > _CLEAR)


def _scaled(rng: random.Random, truth: Truth, factor: str, change: float) -> Planted:
    places = [k for k, part in enumerate(truth.parts) if _changes(truth, change * np.asarray(part.value))]
    if not places:
        return None
    terms, k = [part.text for part in truth.parts], rng.choice(places)
    terms[k : k + 1] = [f"{factor}*({terms[k]})"] if factor else []
    return truth.relation, total(terms)


def sign(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    return _scaled(rng, truth, "-1", -2)


def factor(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    return _scaled(rng, truth, *rng.choice([("2", 1), ("(1/2)", -0.5), ("(3/2)", 0.5), ("pi", 2)]))


def dropped(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    return _scaled(rng, truth, "", -1) if len(truth.parts) > 1 else None


def relative(rng: random.Random, truth: Truth, exact: bool, size: str = "1e-25") -> Planted:
    return _scaled(rng, truth, f"(1 + {size})", 1) if exact or size != "1e-25" else None


def swapped(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    if len(truth.shape) < 2 or not truth.parts:
        return None
    i, j = rng.sample(range(len(truth.shape)), 2)
    value, slots = sum(part.value for part in truth.parts), ascii_lowercase[: len(truth.shape)]
    exchanged = slots.translate(str.maketrans(slots[i] + slots[j], slots[j] + slots[i]))
    if not _changes(truth, value.swapaxes(i, j) - value):
        return None
    return "==", f"einsum('{slots}->{exchanged}', {truth.right})"


def strict(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    return (">", truth.right) if truth.relation == ">=" else None


def _ramp(rng: random.Random, u: str) -> str:
    """Twice u where that is positive, and zero elsewhere."""
    return f"({rng.choice(['abs({u})', 'abs({u})', 'sqrt(({u})^2)']).format(u=u)} + ({u}))"


def _added(rng: random.Random, truth: Truth, bump: str) -> Planted:
    """The bump is added to one entry."""
    slots = ascii_lowercase[: len(truth.shape)]
    units = [str(np.eye(size, dtype=int)[rng.randrange(size)].tolist()) for size in truth.shape]
    entry = f"*einsum('{','.join(slots)}->{slots}', {', '.join(units)})" if units else ""
    return truth.relation, total([*(part.text for part in truth.parts), bump + entry])


def narrow(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    """Around the claim's point. Without closed forms it is wide and high enough for float64."""
    chosen = rng.sample(sorted(truth.point), min(len(truth.point), rng.choice((1, 2, 2, 3))))
    symbols, digits = [sympy.Symbol(name) for name in chosen], rng.randint(4, 20 if exact else 6)
    x, y, width = symbols[0], symbols[-1], f"1e-{digits}"
    curve = rng.choice([x, x, x + 3 * y, x * y + x, x**3 + y, sympy.exp(x) + y, sympy.sin(x) + 2 * y, x**2 + y**2])
    level = curve - curve.subs({s: truth.point[s.name] for s in symbols})
    offsets = [s - truth.point[s.name] for s in symbols]
    distance = sum((own + k * offsets[0]) ** 2 for k, own in enumerate(offsets))
    distance = text(rng.choice([distance, sympy.expand(distance)]) if exact else distance)
    return _added(rng, truth, rng.choice([
        f"1e{digits}*" + _ramp(rng, f"{width} - abs({text(level)})"),
        f"1e{2 * digits}*" + _ramp(rng, f"{width}^2 - ({text(level)})^2"),
        f"1e{2 * digits}*" + _ramp(rng, f"{width}^2 - ({distance})"),
        "*".join(f"1e{digits}*" + _ramp(rng, f"{width} - abs({text(own)})") for own in offsets),
        f"exp(-1e{2 * digits}*({distance}))",
        f"exp(-1e{2 * digits}*({text(level)})^2)",
        f"(1 - tanh(1e{2 * digits}*({distance})))",
    ]))  # fmt: skip


def distant(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    free = [name for name, own in truth.ranges.items() if RANGES[own][1] is None]
    if not free or truth.relation != "==":
        return None
    x, y, far = rng.choice(free), rng.choice(free), f"1e{rng.randint(3, 40 if exact else 6)}"
    beyond = [
        f"{x} - {far}",
        f"exp({x}) - {far}",
        f"{x}^2 + {y}^2 - {far}",
        f"log(1 + {x}^2) - {rng.randint(9, 200 if exact else 25)}",
        f"{x}*{y} - {far}",
    ]
    beyond += [f"-{x} - {far}"] if truth.ranges[x] == "real" else []
    branches = [f"(asin(sin({x}/{far})) - {x}/{far})", f"(atan(tan({x}/{far})) - {x}/{far})"]
    return _added(rng, truth, rng.choice([*(_ramp(rng, u) for u in beyond), *branches]))


def boundary(rng: random.Random, truth: Truth, exact: bool) -> Planted:
    ends = [
        (name, end, side)
        for name, own in truth.ranges.items()
        for end, side in zip(RANGES[own], (1, -1), strict=True)
        if end is not None
    ]
    if not ends or truth.relation != "==":
        return None
    (name, end, side), digits = rng.choice(ends), rng.randint(4, 40 if exact else 6)
    distance = text(side * (sympy.Symbol(name) - end))
    return _added(rng, truth, rng.choice([
        f"1e{digits}*" + _ramp(rng, f"1e-{digits} - ({distance})"),
        _ramp(rng, f"1/2 - 1e{digits}*sqrt({distance})^2"),
        _ramp(rng, f"exp(-1e{digits}*({distance})) - 1/2"),
        f"exp(-1e{digits}*({distance}))",
    ]))  # fmt: skip


KINDS: dict[str, Callable[[random.Random, Truth, bool], Planted]] = {
    "sign": sign, "factor": factor, "swapped": swapped, "dropped": dropped, "1e-25": relative,
    "narrow": narrow, "distant": distant, "boundary": boundary, "strict": strict,
}  # fmt: skip
