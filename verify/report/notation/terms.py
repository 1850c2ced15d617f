"""The kernel's terms as text in the claim language, barely simplified. Sums over indices are products of arrays where they can be."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction

from ....symbolic.core.integrals import Sense
from ....symbolic.core.matrix_functions import MATRIX_FUNCTIONS
from ....symbolic.core.terms import ONE, ZERO, Rational, Term, add, height, mul, node, postorder, rebuild, unused
from ....symbolic.kernel.tensors.algebra import Algebra
from ....symbolic.kernel.tensors.networks import Factor, Head, Index, Indexed, Network
from ...vocabulary import WORDS

_LONGEST, _LONGEST_NUMBER = 200, 80  # characters without brackets and spaces, and bits
_LARGEST = 400  # parts of a term
_DEEPEST = 40
_AT_ZERO = {
    **dict.fromkeys(("exp", "cos", "cosh"), ONE),
    **dict.fromkeys(("sin", "tan", "sinh", "tanh", "asin", "atan", "erf"), ZERO),
}
_CALLS = {
    "step": "piecewise({0} > 0, 1, 0)",
    "power": "(({1})^({0}))",
    "bessel": "(besseli({0}, {1})/({1})^({0}))",
    "pi": "pi",
}
_HEADS = {
    "inverse": "inv({0})",
    "matrix power": "(({0})^({1}))",
    "power": "(({0})^({1}))",
    "product": "prod({0})",
    "entrywise": "({0})",
}


class Unwritten(Exception):
    """The term is too long to read, or the claim language has nothing for a part of it."""


class Writer:
    """A symbol that the proof has brought in gets a name that is not `taken`, and keeps it. Indices count from 1."""

    def __init__(self, taken: Collection[str]) -> None:
        self.algebra: Algebra | None = None
        self.longest = _LONGEST
        self._taken, self._names, self._indices = {*taken}, dict[str, str](), dict[str, str]()

    def new_line(self) -> None:
        """The names of indices are free again."""
        self._indices.clear()

    def _fresh(self, key: str, letters: str, names: dict[str, str] | None = None) -> str:
        names = self._names if names is None else names
        if key not in names:
            taken = {*self._taken, *self._names.values(), *self._indices.values()}
            options = itertools.chain(letters, (f"{letters[0]}_{k}" for k in itertools.count(1)))
            names[key] = next(own for own in options if own not in taken)
        return names[key]

    def __call__(self, item: Term) -> str:
        return self._written(_tidied(item))

    def _written(self, item: Term) -> str:
        """With brackets unless it is a name or a call."""
        if item.depth > _DEEPEST or length(text := self._term(item)) > self.longest:
            raise Unwritten
        return text

    def sides(self, item: Term) -> tuple[str, str]:
        """Two sides with this difference. What it subtracts goes to the right."""
        is_negative, inner = _signed(item)
        if is_negative and inner.op == "add":
            return self.sides(inner)[::-1]
        parts = [_signed(own) for own in (item.args if item.op == "add" else [item])]
        left, right = (self(add(*(own for side, own in parts if side is wanted))) for wanted in (False, True))
        if length(left + right) > self.longest:
            raise Unwritten
        return left, right

    def relation(self, item: Term, sign: str) -> str:
        left, right = self.sides(item)
        is_turned = not re.search("[a-zA-Z]", left) and re.search("[a-zA-Z]", right)
        return f"{right} {sign.replace('>', '<')} {left}" if is_turned else f"{left} {sign} {right}"

    def _term(self, item: Term) -> str:
        match item.op:
            case "number":
                if height(item.value) > _LONGEST_NUMBER:
                    raise Unwritten
                return str(item.value) if item.value >= 0 and item.value.denominator == 1 else f"({item.value})"
            case "symbol":
                return self._symbol(item.name)
            case "add":
                parts = sorted(map(_signed, _flat(item, "add")), key=lambda own: own[0])
                text = "".join(f" {'+-'[side]} {self._written(own)}" for side, own in parts).removeprefix(" + ")
                return found[1] if (found := re.fullmatch(r"\((\w+) - 1\) \+ 1", text)) else f"({text})"
            case "mul" | "pow":
                return self._product(item)
            case "function":
                return self._function(item)
            case "integral":
                own, x = item.integrand, next(unused("u", item.args))
                ends = (
                    "-oo" if own.infinite[0] else self._written(item.args[0]),
                    "oo" if own.infinite[1] else self._written(item.args[1]),
                )
                word = "sum" if own.sense in (Sense.SUM, Sense.ABSOLUTE_SUM) else "integrate"
                return f"{word}({self._written(own.at(x, item.args[2:]))}, {self._written(x)}, {', '.join(ends)})"
            case "polygamma" if item.args[0].op == "number" and not item.args[0].value:
                return f"digamma({self._written(item.args[1])})"
            case op if op in _CALLS or (op in WORDS and op not in (*MATRIX_FUNCTIONS, "flow")):
                return _CALLS.get(op, f"{op}({{0}})").format(*map(self._written, item.args))
        raise Unwritten

    def _product(self, item: Term) -> str:
        scale, powers = _powers(item)
        above = [self._power(base, n) for base, n in powers.items() if n > 0]
        below = [self._power(base, -n) for base, n in powers.items() if n < 0]
        if height(scale) > _LONGEST_NUMBER:
            raise Unwritten
        above = [str(abs(scale.numerator))] * (abs(scale.numerator) != 1 or not above) + above
        below = [str(scale.denominator)] * (scale.denominator != 1) + below
        return "(" + "-" * (scale < 0) + "*".join(above) + f"/({'*'.join(below)})" * bool(below) + ")"

    def _power(self, base: Term, exponent: Rational) -> str:
        text = self._written(base)
        if base.op == "symbol" and text.startswith("(norm("):
            text, exponent = text[1:-3], 2 * exponent
        return f"sqrt({text})" if 2 * exponent == 1 else text + f"^({exponent})" * (exponent != 1)

    def _symbol(self, name: str) -> str:
        if self.algebra and name in self.algebra.atoms:
            return self._network(self.algebra.atoms[name])
        if self.algebra and name in self.algebra.sizes:
            return f"({self._fresh(name, 'ijkl', self._indices)} - 1)"
        if re.fullmatch(r"[^\W\d]\w*(\[[\d,]+\])?", name):
            return name
        stem = name.partition("#")[0]
        return self._fresh(name, "sr" * (stem in ("s", "t")) + "uvwz")

    def _function(self, item: Term) -> str:
        (name, orders), args = item.unspecified, [*map(self._written, item.args)]
        if name.startswith("@"):
            raise Unwritten
        head = name if re.fullmatch(r"\w+(\[[\d,]+\])?", name) else self._fresh(name, "FGH")
        if not any(orders) or (len(args) == 1 and head.isidentifier() and orders[0] < 4):
            return "(" + head + "'" * sum(orders) + f"({', '.join(args)}))"
        if any(own.op != "symbol" for own in item.args) or len({*args}) < len(args):
            raise Unwritten
        return (
            f"diff({head}({', '.join(args)}), {', '.join(f'{x}, {n}' for x, n in zip(args, orders, strict=True) if n)})"
        )

    def _position(self, index: Term) -> str:
        return (
            self._written(index).removeprefix("(").removesuffix(")") if index.op == "symbol" else self._written(index)
        )

    def _network(self, network: Network) -> str:
        free = [k for _, slots in network.factors for k in slots if not isinstance(k, int)]
        if found := self._chain(network, free):
            return found + f"[{', '.join(map(self._position, free))}]" * bool(free)
        assert self.algebra
        indices = [self.algebra.index(size, f"#shown{k}:{len(network.sizes)}") for k, size in enumerate(network.sizes)]
        factors = Counter(
            (head, tuple(indices[k] if isinstance(k, int) else k for k in slots)) for head, slots in network.factors
        )
        text = "*".join(self._entry(*factor) + f"^{n}" * (n > 1) for factor, n in factors.items())
        for index, size in zip(indices, network.sizes, strict=True):
            text = f"sum({text}, {self._fresh(index.name, 'ijkl', self._indices)}, 1, {self._written(size)})"
        return f"({text})"

    def _entry(self, head: Head, slots: Sequence[Term]) -> str:
        places = ", ".join(map(self._position, slots[: len(head.shape)]))
        return self._head(head, slots) + f"[{places}]" * bool(places)

    def _head(self, head: Head, slots: Sequence[Term] = ()) -> str:
        assert self.algebra
        if self.algebra.is_delta(head):
            return f"eye({self._written(head.shape[0])})"
        if not head.kind:
            if not head.key.isidentifier():
                raise Unwritten
            return head.key
        args = [*map(self._array, self.algebra.arguments(head, slots, {}) if head.parameters else head.args)]
        if (name := head.kind.name) in _HEADS or name in WORDS:
            return _HEADS.get(name, f"{name}({{0}})").format(*args)
        name, _, by = name.partition("(")
        positions = [*map(int, re.findall(r"\d+", by))]
        if not name.isidentifier() or not all(args[k].isidentifier() and args.count(args[k]) == 1 for k in positions):
            raise Unwritten
        text = f"{name}({', '.join(args)})"
        for k in positions:
            text = f"{'partials' if head.args[k].axes else 'diff'}({text}, {args[k]})"
        return text

    def _array(self, array: Indexed) -> str:
        """A sum of multiples of products of arrays."""
        assert self.algebra
        if not array.axes:
            return self(array.entry)
        names, parts = [own.name for own in array.axes], []
        for part in _flat(_tidied(array.entry), "add"):
            scale, powers = _powers(part)
            moving = [base for base in powers if self.algebra.holding(base, names)]
            atom = self.algebra.atoms.get(moving[0].name) if len(moving) == 1 and moving[0].op == "symbol" else None
            if not atom or powers.pop(moving[0]) != 1 or not (found := self._chain(atom, array.axes)):
                raise Unwritten
            weight = mul(ONE * abs(scale), *(base**n for base, n in powers.items()))
            parts.append(f" {'+-'[scale < 0]} {f'{self._written(weight)}*' * (weight is not ONE)}{found}")
        text = "".join(parts).removeprefix(" + ")
        return text if text.isidentifier() else f"({text})"

    def _chain(self, network: Network, ends: Sequence[Term]) -> str | None:
        """The array whose entry at the `ends` is the network, if that is a product of matrices and vectors, or its trace."""
        rest = [*network.factors]
        uses = Counter(k for _, slots in rest for k in slots)
        if any(head.parameters or not 0 < len(slots) <= 2 for head, slots in rest) or len(ends) > 2:
            return None
        if uses != Counter([*ends, *range(len(network.sizes)), *range(len(network.sizes))]) or len({*ends}) < len(ends):
            return None

        def take(factor: Factor) -> tuple[Head, tuple[Index, ...]]:
            rest.remove(factor)
            return factor

        vector = None if ends else next((take(own) for own in [*rest] if len(own[1]) == 1), None)
        at, texts = ends[0] if ends else (vector or rest[0])[1][0], list[str]()
        while factor := next((own for own in rest if at in own[1]), None):
            head, slots = take(factor)
            is_turned = len(slots) == 2 and slots[0] != at and (1, (1, 0)) not in head.symmetries
            texts.append(self._head(head) + ".T" * is_turned)
            at = slots[-1] if slots[0] == at else slots[0]
        if rest:
            return None
        text = " @ ".join(texts)
        if vector:
            first = self._head(vector[0])
            return (
                f"({first}.T @ {text})"
                if texts[1:]
                else f"(norm({first})^2)"
                if first == text
                else f"dot({first}, {text})"
            )
        return f"trace({text})" if not ends else f"({text})" if texts[1:] else text


def length(text: str) -> int:
    return len(re.sub(r"[ ()*^]|(?<=[a-z]{2})[a-z]+", "", text))


def _tidied(root: Term) -> Term:
    """With like terms and factors gathered, and with the plainest values of functions."""
    parts, done = postorder([root]), dict[Term, Term]()
    if len(parts) > _LARGEST:
        raise Unwritten
    for item in parts:
        args = [done[own] for own in item.args]
        found = rebuild(item, args) if args else item
        if found.op in ("add", "mul"):
            weights: dict[frozenset[tuple[Term, Rational]], tuple[Fraction, Term]] = {}
            for scale, powers in map(_powers, _flat(found, "add")):
                weight, first = weights.get(
                    key := frozenset(powers.items()), (0, mul(*(a**n for a, n in powers.items())))
                )
                weights[key] = weight + scale, first
            found = add(*(own * weight for weight, own in weights.values()))
        elif found.op == "rgamma":
            found = 1 / node("gamma", (*args,))
        elif found.op in _AT_ZERO and args[0] is ZERO:
            found = _AT_ZERO[found.op]
        elif (found.op == "log" and args[0] is ONE) or (
            found.op == "integral" and args[0] is args[1] and not any(found.integrand.infinite)
        ):
            found = ZERO
        elif found.op == "exp" and len(logs := [own for own in _flat(args[0], "mul") if own.op == "log"]) == 1:
            found = node("power", (mul(*(own for own in _flat(args[0], "mul") if own is not logs[0])), logs[0].args[0]))
        if found.op == "power" and found.args[0].op == "number":
            found = found.args[1] ** found.args[0].value
        done[item] = found
    return done[root]


def _flat(item: Term, op: str) -> list[Term]:
    found = [item]
    while any(own.op == op for own in found):
        found = [arg for own in found for arg in (own.args if own.op == op else [own])]
        if len(found) > _LONGEST:
            raise Unwritten
    return found


def _powers(item: Term) -> tuple[Fraction, dict[Term, Rational]]:
    """A product's number, and its other factors with their exponents."""
    scale, powers = Fraction(1), dict[Term, Rational]()
    for own in _flat(item, "mul"):
        base, n = (own.args[0], own.exponent) if own.op == "pow" else (own, 1)
        if own.op == "number":
            scale *= own.value
        else:
            powers[base] = powers.get(base, 0) + n
    if len(exponentials := [base for base in powers if base.op == "exp"]) > 1:
        exponent = _tidied(add(*(base.args[0] * powers.pop(base) for base in exponentials)))
        powers |= {} if exponent is ZERO else {node("exp", (exponent,)): 1}
    return scale, {base: n for base, n in powers.items() if n}


def _signed(item: Term) -> tuple[bool, Term]:
    """Whether it is written with a minus, and the term without that."""
    first = item.args[0] if item.op == "mul" else item
    is_negative = first.op == "number" and first.value < 0
    return is_negative, (mul(-first, *item.args[1:]) if is_negative else item)
