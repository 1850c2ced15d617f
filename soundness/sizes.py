"""Claims for every size, and their errors. Each error is confirmed in NumPy at n = 4. Nothing here uses Egregium."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy

from . import errors
from .claims import Part, Truth, small, text, total

_N, _SQUARE, _VECTOR = 4, "R^(n, n)", "R^n"
_SYMBOLS = {
    "n": "positive integer", "t": "real", "c": "positive", **dict.fromkeys("xy", _VECTOR), **dict.fromkeys("ABCX", _SQUARE),
    "H": "Symmetric(n)", "K": "Skew(n)", "Q": "Orthogonal(n)", "S": "SPD(n)", "p": "Simplex(n)",
    **dict.fromkeys("uv", "Sphere(n)"), "w": "tangent(u)", **dict.fromkeys("ab", "Lorentz(n)"),
    **dict.fromkeys("qr", "Poincare(n, c)"),
}  # fmt: skip
_FUNCTIONS = {
    "inv": np.linalg.inv, "det": np.linalg.det, "trace": np.trace, "eye": np.eye, "dot": np.vdot, "norm": np.linalg.norm,
    "sum": np.sum, "exp": np.exp, "sin": np.sin, "cos": np.cos, "ones": lambda n: np.ones((n, 1)),
}  # fmt: skip


@functools.cache
def _point(members: bool = True) -> dict[str, Any]:
    """Vectors are columns. Without `members`, no array lies in its named set."""
    rng = np.random.default_rng(0)
    at = {name: rng.normal(size=(_N, _N if name.isupper() else 1)) for name in _SYMBOLS} | {"n": _N, "t": 0.7, "c": 0.3}
    if members:
        at |= {"H": at["H"] + at["H"].T, "K": at["K"] - at["K"].T, "Q": np.linalg.qr(at["Q"])[0]}
        at |= {"S": at["S"] @ at["S"].T, "p": abs(at["p"]) / abs(at["p"]).sum()}
        at |= {name: at[name] / np.linalg.norm(at[name]) for name in "uvqr"}
        at["w"] -= np.vdot(at["u"], at["w"]) * at["u"]
        for name in "ab":
            at[name][0] = np.sqrt(1 + np.sum(at[name][1:] ** 2))
    return at


def _value(written: str, members: bool = True) -> np.ndarray:
    """Of a text that this module wrote, which is Python but for its powers."""
    return np.squeeze(eval(written.replace("^", "**"), {**_FUNCTIONS, **_point(members)}))


def _truth(left: str, terms: Sequence[str], assume: Sequence[str] = ()) -> Truth:
    used = {*re.findall(r"\b\w\b", " ".join([left, *terms, *assume])), "n", "A"}
    used |= {name for own in used & _SYMBOLS.keys() for name in re.findall(r"\b\w\b", _SYMBOLS[own])}
    ranges, parts = {k: own for k, own in _SYMBOLS.items() if k in used}, [Part(own, _value(own)) for own in terms]
    return Truth(left, parts, ranges, {}, parts[0].value.shape, assume=assume)


class _Letter(NamedTuple):
    name: str
    turned: bool = False
    inverted: bool = False

    def __str__(self) -> str:
        return (f"inv({self.name})" if self.inverted else self.name) + ".T" * self.turned


Word = list[_Letter]


def _turned(word: Word) -> Word:
    return [own._replace(turned=not own.turned) for own in reversed(word)]


def _inverted(word: Word) -> Word:
    return [own._replace(inverted=not own.inverted) for own in reversed(word)]


def _written(*factors: object) -> str:
    return "@".join(map(str, factors)) or "eye(n)"


def _word(rng: random.Random, length: int, names: str = "ABC", inverses: bool = True) -> tuple[str, Word]:
    """A product under nested transposes and inverses, and the same with those moved onto its letters."""
    if length == 1:
        nested = rng.choice(names)
        word = [_Letter(nested)]
    else:
        cut = rng.randrange(1, length)
        (first, head), (last, tail) = (_word(rng, own, names, inverses) for own in (cut, length - cut))
        nested, word = f"({first}@{last})", head + tail
    if rng.random() < 0.35:
        nested, word = f"{nested}.T", _turned(word)
    return (f"inv({nested})", _inverted(word)) if inverses and rng.random() < 0.2 else (nested, word)


def words(rng: random.Random) -> Truth:
    (a, first), (b, second), (c, third) = (_word(rng, rng.randint(1, 2)) for _ in range(3))
    k, products = small(rng), [first + third, second + third]

    def rotated(word: Word) -> str:
        cut = rng.randrange(len(word))
        return _written(*rng.choice([list, _turned])(word[cut:] + word[:cut]))

    determinants = "*".join(f"det({own.name})" + "^(-1)" * own.inverted for own in reversed(products[0]))
    left, terms = rng.choice([
        (f"({a} + ({k})*{b})@{c}", [_written(*products[0]), f"({k})*{_written(*products[1])}"]),
        (f"inv({a}@{c}).T", [_written(*_turned(_inverted(products[0])))]),
        (f"trace(({a} + ({k})*{b})@{c})", [f"trace({rotated(products[0])})", f"({k})*trace({rotated(products[1])})"]),
        (f"det(({k})*{a}@{c})", [f"({k})^n*{determinants}"]),
        (f"det(eye(n) + X@{a})", [f"det(eye(n) + {_written(*first, 'X')})"]),
        (f"inv(X + {a})", ["inv(X)", f"-inv(X)@{_written(*first)}@inv(X + {_written(*first)})"]),
    ])  # fmt: skip
    return _truth(left, terms)


def _gradient(word: Word, *closing: str) -> list[str]:
    """Of the trace of the word times the closing factors, by X: a term for each X in it."""
    terms = []
    for k, own in enumerate(word):
        if own.name == "X":
            rest = [*word[k + 1 :], *closing, *word[:k]]
            product = f"-{_written(own, *rest, own)}" if own.inverted else _written(*rest)
            terms.append(product if own.turned else f"({product}).T")
    return terms


def derivatives(rng: random.Random) -> Truth:
    word: Word = []
    while not _gradient(word) or _cancels(word):
        nested, word = _word(rng, rng.randint(2, 3), "AXX")
    a, plain = _word(rng, rng.randint(1, 2), "AB", inverses=False)
    m, turned, form = _written(*plain), _written(*_turned(plain)), f"dot(x, {a}@x)"
    slope = f"({m}@x + {turned}@x)"
    f, first, second = rng.choice([("exp", "exp", "exp"), ("sin", "cos", "-sin"), ("cos", "-sin", "-cos")])
    left, terms = rng.choice([
        (f"grad(trace({nested}), X)", _gradient(word)),
        (f"grad(dot(x, {nested}@y), X)", _gradient(word, "(y@x.T)")),
        (f"grad(det({a}@X), X)", [f"det({m})*det(X)*inv(X).T"]),
        (f"grad({f}({form}), x)", [f"{first}({form})*({own}@x)" for own in (m, turned)]),
        (f"hessian({f}(dot(y, {a}@x)), x)", [f"{second}(dot(y, {m}@x))*({turned}@y@y.T@{m})"]),
        (f"laplacian({f}({form}), x)", [f"{first}({form})*2*trace({m})", f"{second}({form})*dot({slope}, {slope})"]),
        (f"jacobian({f}(dot(x, y))*({a}@x), x)", [f"{f}(dot(x, y))*{m}", f"{first}(dot(x, y))*({m}@x@y.T)"]),
    ])  # fmt: skip
    return _truth(left, terms)


def _cancels(word: Word) -> bool:
    return len({own.inverted for own in word if own.name == "X"}) > 1


def sums(rng: random.Random) -> Truth:
    i, n, t = sympy.symbols("i n t")
    if rng.random() < 0.5:
        closed = small(rng) * rng.choice([i**2, i**4, 1 / (i + 1), i / (i + 2), i * 2**i, (-1) ** i * i, t**i, 3**i])
        step = closed.subs(i, i + 1) - closed
        terms = [closed.subs(i, n), -closed.subs(i, 0)]
        return _truth(f"sum({text(sympy.factor(step))}, i, 0, n - 1)", [text(own) for own in terms if own])
    first, second = ([(small(rng), own) for own in rng.sample(["x", "y", "t"], 2)] for _ in range(2))

    def summed(a: str, b: str) -> str:
        return "n*t^2" if a == b == "t" else f"t*sum({max(a, b)})" if "t" in (a, b) else f"dot({a}, {b})"

    def factor(pairs: Sequence[tuple[Any, str]], index: str) -> str:
        return total([f"({k})*{own}" + f"[{index}]" * (own != "t") for k, own in pairs])

    index, ends = rng.choice([("i", "0, n - 1"), ("i - 1", "1, n")])
    terms = [f"({j * k})*{summed(a, b)}" for j, a in first for k, b in second]
    return _truth(f"sum(({factor(first, index)})*({factor(second, index)}), i, {ends})", terms)


def hypotheses(rng: random.Random) -> Truth:
    """The left sides are ones that NumPy can evaluate, so that `unconditional` can confirm its error."""
    (a, first), (b, second) = (_word(rng, rng.randint(1, 2), "BC", inverses=False) for _ in range(2))
    head, tail, k = _written(*first), _written(*second), small(rng)
    letters = ["A", "B", *rng.choices("AB", k=rng.randint(0, 2))]
    left, terms, *assume = rng.choice([
        (f"(Q@{a}).T@Q@{b}", [_written(*_turned(first), *second)]),
        (f"trace(Q@{a}@Q.T)", [f"trace({head})"]),
        (f"({a}@K@H).T", [f"-H@K@{_written(*_turned(first))}"]),
        (f"dot(x, (K + {a})@x)", [f"dot(x, {head}@x)"]),
        (f"({a}@inv(S)).T", [f"inv(S)@{_written(*_turned(first))}"]),
        (f"{a}@u@u.T@u@u.T@{b}", [f"{head}@u@u.T@{tail}"]),
        (f"dot(p, x + ({k})*t*ones(n))", ["dot(p, x)", f"({k})*t"]),
        (_written(*letters), [_written(*sorted(letters, reverse=True))], "A@B == B@A"),
        (f"{a}@A@A@A", [f"{head}@A"], "A@A == A"),
        (f"norm(x + ({k})*y)^2", ["dot(x, x)", f"({k**2})*dot(y, y)"], "dot(x, y) == 0"),
    ])  # fmt: skip
    return _truth(left, terms, assume)


def spaces(rng: random.Random) -> Truth:
    k, ball = small(rng), "Poincare(n, c)"
    moved, gaps = f"transport({ball}, q, r, ({k})*x)", "(1 - c*dot(q, q))*(1 - c*dot(r, r))"
    left, terms = rng.choice([
        (f"dot(exp_map(Sphere(n), u, ({k})*w), u)", [f"cos(({k})*norm(w))"]),
        ("cos(distance(Sphere(n), u, v))", ["dot(u, v)"]),
        (f"transport(Sphere(n), u, v, ({k})*w)", [f"({k})*w", f"-({k})*dot(v, w)/(1 + dot(u, v))*(u + v)"]),
        (f"cosh(sqrt(c)*distance({ball}, q, r))", ["1", f"2*c*norm(q - r)^2/({gaps})"]),
        (f"inner({ball}, r, {moved}, {moved})", [f"({4 * k**2})*dot(x, x)/(1 - c*dot(q, q))^2"]),
        ("cosh(distance(Lorentz(n), a, b))", ["2*a[0]*b[0]", "-dot(a, b)"]),
        (f"inner(SPD(n), S, H, ({k})*H + S)", [f"({k})*trace(inv(S)@H@inv(S)@H)", "trace(inv(S)@H)"]),
    ])  # fmt: skip
    return _truth(left, terms)


FAMILIES: dict[str, Callable[[random.Random], Truth]] = {
    "matrix words": words, "derivatives": derivatives, "sums": sums, "hypotheses": hypotheses, "spaces": spaces,
}  # fmt: skip
Error = Callable[[random.Random, Truth], str | None]
"""It gives the twin's file, unless the claim has no place for it."""


def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() > 1e-6 * (1 + np.abs(a).max()))


def _of_a_part(error: Callable[[random.Random, Truth, bool], errors.Planted]) -> Error:
    return lambda rng, truth: (planted := error(rng, truth, True)) and truth.file(*planted)


def _edited(pattern: str, replacement: str) -> Error:
    """At one place of the right side. The point is on no assumed equality, so those claims are left out."""

    def error(rng: random.Random, truth: Truth) -> str | None:
        right = truth.right
        places = [*re.finditer(pattern, right)]
        if truth.assume or not places:
            return None
        found = rng.choice(places)
        edited = right[: found.start()] + found.expand(replacement) + right[found.end() :]
        return truth.file("==", edited) if _differ(_value(right), _value(edited)) else None

    return error


def unconditional(rng: random.Random, truth: Truth) -> str | None:
    """Without the assumptions and the named sets."""
    if not {*re.findall(r"\w+", truth.left)} <= {*_FUNCTIONS, *_SYMBOLS, "T", *map(str, range(10))}:
        return None
    ranges = {k: own if k in "ntc" else _SQUARE if k.isupper() else _VECTOR for k, own in truth.ranges.items()}
    fails = _differ(_value(truth.left, False), _value(truth.right, False))
    return replace(truth, ranges=ranges, assume=()).file("==", truth.right) if fails else None


def _late(*vanishing: str) -> Error:
    """One term is multiplied by 1 + u, for a u that is zero at the smaller sizes."""

    def error(rng: random.Random, truth: Truth) -> str | None:
        terms, k = [part.text for part in truth.parts], rng.randrange(len(truth.parts))
        if truth.assume or not _differ(truth.parts[k].value, np.zeros(())):
            return None
        terms[k] = f"(1 + {rng.choice(vanishing)})*({terms[k]})"
        return truth.file("==", total(terms))

    return error


KINDS: dict[str, Error] = {
    "sign": _of_a_part(errors.sign),
    "factor": _of_a_part(errors.factor),
    "dropped": _of_a_part(errors.dropped),
    "1e-25": _of_a_part(errors.relative),
    "transpose": _edited(r"([A-Z]\)?)\.T", r"\1"),
    "order": _edited(r"\b([A-SU-Z](?:\.T)?)@([A-SU-Z](?:\.T)?)", r"\2@\1"),
    "hypothesis": unconditional,
    "from 2": _late("trace(A)^2 - trace(A@A)", "det(A) - trace(A)", "n - 1"),
    "from 3": _late("trace(A)^3 - 3*trace(A)*trace(A@A) + 2*trace(A@A@A)", "(n - 1)*(n - 2)"),
    "from 4": _late("(n - 2)*det(A - A.T)", "(n - 1)*(n - 2)*(n - 3)"),
    "from 10": _late("abs(n - 9) + n - 9", "*".join(f"(n - {k})" for k in range(1, 10))),
}
