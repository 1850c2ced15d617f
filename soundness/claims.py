"""A claim that is true by construction, in a form in which an error can be planted. Nothing here uses Egregium."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy

X = sympy.symbols("x y z w", real=True)
RANGES = {
    "real": (None, None), "positive": (0, None), "[0, 1]": (0, 1), "(0, 1)": (0, 1), "(-1, 1)": (-1, 1), "[1, 3]": (1, 3),
}  # fmt: skip


@dataclass(frozen=True)
class Part:
    """One term of the right side, with its value at the claim's point."""

    text: str
    value: Any


@dataclass(frozen=True)
class Truth:
    """`left` stands in `relation` to the sum of the parts, and both exist on the whole domain.

    The sides are equal at `point`, which is inside the domain. That holds for an inequality too.
    """

    left: str
    parts: Sequence[Part]
    ranges: Mapping[str, str]
    point: Mapping[str, sympy.Rational]
    shape: tuple[int, ...] = ()
    relation: str = "=="
    define: Mapping[str, str] = field(default_factory=dict)
    declared: str = ""
    """More TOML, which continues [symbols]."""
    assume: Sequence[str] = ()

    @property
    def right(self) -> str:
        return total([part.text for part in self.parts])

    def file(self, relation: str, right: str) -> str:
        claim = table({"id": "claim", "check": f"{self.left} {relation} {right}"})
        claim += table({"assume": self.assume} if self.assume else {})
        return f"[symbols]\n{table(self.ranges)}{self.declared}\n[define]\n{table(self.define)}\n[[claim]]\n{claim}"


def table(entries: Mapping[str, Any]) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in entries.items())


def total(terms: Sequence[str]) -> str:
    return " + ".join(f"({term})" for term in terms) or "0"


def text(value: Any) -> str:
    written = str(value.tolist() if hasattr(value, "tolist") else value)
    return re.sub(r"\bE\b", "exp(1)", written).replace("**", "^").replace("Abs", "abs")


def evaluated(value: Any, point: Mapping[str, Any]) -> Any:
    entries = np.array(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
    numbers = {s: sympy.Float(point[s.name], 30) for e in entries.flat for s in sympy.sympify(e).free_symbols}
    return np.array([float(sympy.sympify(e).xreplace(numbers)) for e in entries.flat]).reshape(entries.shape)


def parts(values: Sequence[Any], point: Mapping[str, Any]) -> list[Part]:
    return [Part(text(value), evaluated(value, point)) for value in values]


def inner_point(rng: random.Random, ranges: Mapping[str, str]) -> dict[str, sympy.Rational]:
    """Four decimals each, so that no simple number hits it."""
    spans = {name: RANGES[own] for name, own in ranges.items()}
    spans = {name: (-2 if low is None else low, 2 if high is None else high) for name, (low, high) in spans.items()}
    return {
        name: sympy.Rational(rng.randint(10_000 * low + 500, 10_000 * high - 500), 10_000)
        for name, (low, high) in spans.items()
    }


def small(rng: random.Random) -> sympy.Rational:
    return sympy.Rational(rng.choice((1, 1, 2, 3)) * rng.choice((1, -1)), rng.choice((1, 1, 2, 3, 5)))


def smooth(rng: random.Random, variables: Sequence[Any], polynomial: bool = False) -> Any:
    """A short function that is not constant and exists everywhere."""
    a, b = rng.choice(variables), rng.choice(variables)
    others = [
        sympy.sin(small(rng) * a),
        sympy.cos(a),
        sympy.exp(small(rng) * a),
        sympy.tanh(a),
        sympy.atan(a),
        1 / (1 + a**2),
        sympy.sqrt(1 + a**2),
    ]
    return small(rng) * rng.choice([a, a**2, a * b, a**3, *([] if polynomial else others)])


def shears(rng: random.Random, variables: Sequence[Any], count: int, polynomial: bool = False) -> tuple[Any, Any]:
    """A diffeomorphism of the whole space and its inverse: a linear shear, and then nonlinear ones."""
    steps = []
    for k in range(count + 1):
        moved = rng.choice(variables)
        others = [v for v in variables if v != moved]
        steps.append((moved, smooth(rng, others, polynomial) if k else small(rng) * rng.choice(others)))
    forward = backward = sympy.Matrix(variables)
    for moved, change in reversed(steps):
        forward = forward.xreplace({moved: moved + change})
    for moved, change in steps:
        backward = backward.xreplace({moved: moved - change})
    return forward, backward


def composed(outer: Any, variables: Sequence[Any], inner: Any) -> Any:
    return outer.xreplace(dict(zip(variables, inner, strict=True)))


def names(variables: Sequence[Any]) -> str:
    return text(list(variables))
