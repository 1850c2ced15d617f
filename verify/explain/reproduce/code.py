"""A checked tree as Python statements that call the textbook."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from ...model import tree
from ...model.operations import Error, Method, Variable
from ...model.suite import FUNCTION, NETWORK, Network
from ...model.tree import ADD, ARRAY, MUL, NUMBER, POW, SYMBOL, Coords, Node, is_a
from ...words import scalars
from ...words.topic import Call, Item, meaning_of
from .large import holds_a_large_network, in_torch
from .names import Names

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_LONG, _REPEATED = 90, 45  # characters beyond which a part gets a line of its own, if used once or more often
_HEAVY = 150  # the weight beyond which SymPy is not given a part to copy
_MOST_IN_A_ROW = 64
_MOST_ARGUMENTS = 3_000_000


class Unwritable(Exception):
    """No standalone script can compute this."""


def literal(value: Fraction) -> str:
    """Python refuses to read an integer of more than 4,300 digits in base ten."""
    top, bottom = (str(n) if n.bit_length() < 12_000 else hex(n) for n in value.as_integer_ratio())
    return top if bottom == "1" else f"Rational({top}, {bottom})"


class Code:
    """`symbols` and `titles` give the Python names of the symbols, and the names wanted for some nodes.

    `formulas` has the concrete function for each unspecified one, and `network` writes a network as a torch function.
    """

    def __init__(
        self, roots: Iterable[Node], names: Names, symbols: Mapping[Node, str], titles: Mapping[Node, str],
        formulas: Mapping[str, Node], network: Callable[[Network], str],
    ) -> None:  # fmt: skip
        self.lines: list[str] = []
        self._written = {node: (name, _ATOM) for node, name in symbols.items()}
        self._names, self._titles = names, titles
        self._symbols = {own: name for node, name in symbols.items() for own in node.free}
        self._formulas, self._network = formulas, network
        nodes = [*tree.walk(roots)]
        self._uses = Counter(arg for node in nodes for arg in node.args)
        inside = tree.walk(arg for node in nodes if node.op.traits.differentiates for arg in node.args)
        self._nested = any(node.op.traits.differentiates for node in inside)
        self._weights: dict[Node, float] = {}
        self._parts, self._models = 0, dict[Network, str]()

    def __call__(self, node: Node, least: int = _SUM) -> str:
        if node not in self._written:
            self._written[node] = self._named(node, *self._write(node))
        text, level = self._written[node]
        return text if level >= least else f"({text})"

    def _named(self, node: Node, text: str, level: int) -> tuple[str, int]:
        self._weights[node] = self._weight(node)
        most = _HEAVY * (5 if node.op in (ADD, MUL) else 1)
        if self._weights[node] > most and self._uses[node] and node.op is not ARRAY:
            text, level, self._weights[node] = f"shared({text})", _ATOM, 4
        long = len(text) > (_REPEATED if self._uses[node] > 1 else _LONG) and self._uses[node] and node.op is not NUMBER
        if node not in self._titles and not long:
            return text, level
        self._parts += node not in self._titles
        name = self._names.fresh(self._titles.get(node) or f"part{self._parts}")
        self.lines.append(f"{name} = {text}")
        return name, _ATOM

    def _weight(self, node: Node) -> float:
        """Roughly how long an entry is once SymPy has written it out."""
        parts = [self._weights.get(arg) or self._weight(arg) for arg in node.args] or [1]
        traits = node.op.traits
        if length := meaning_of(node).length:
            return length(node, parts)
        if not node.args or traits.method not in (Method.ARITHMETIC, Method.FORMULA):  # an atom, or has no formula
            return 4
        if Error.ROUNDING not in traits.error:  # it copies entries, or puts some into others
            return parts[0] * max(parts[1:]) if node.binders else max(parts)
        size = max([1, *(n for arg in node.args for n in arg.shape)])
        return 1 + sum(parts) * (1 if traits.method is Method.ARITHMETIC else 3 * size)

    def item(self, item: Item) -> str:
        """An argument of a textbook function."""
        if isinstance(item, Node):
            return self(item)
        if isinstance(item, Variable):
            return self._symbols[item] + (str(list(item.entry)) if item.entry and not item.origin.value else "")
        if isinstance(item, str | int):
            return ascii(item)
        inside = ", ".join(map(self.item, item))
        return f"({inside})" if isinstance(item, tuple) else f"[{inside}]"

    def _write(self, node: Node) -> tuple[str, int]:
        """Python's own operators, or else the operation's textbook function."""
        args = node.args
        if node.op is not NETWORK and holds_a_large_network(node) and (text := self._in_torch(node)):
            return text, _ATOM
        if is_a(node, NUMBER):
            return literal(node.data), _SUM if node.data < 0 and node.data.denominator == 1 else _ATOM
        if node.op in (ADD, MUL) and len(args) > _MOST_IN_A_ROW:  # Python's compiler recurses along a row
            size, combine = max(_MOST_IN_A_ROW, math.isqrt(len(args))), tree.add if node.op is ADD else tree.mul
            groups = [combine(*args[k : k + size]) for k in range(0, len(args), size)]
            return (" + " if node.op is ADD else "*").join(self(group, _ATOM) for group in groups), _SUM
        if node.op is ADD:
            first, *rest = map(self, args)
            return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest), _SUM
        if node.op is MUL:
            return (self._call(extreme), _ATOM) if (extreme := scalars.as_extreme(node)) else self._product(args)
        if is_a(node, POW):
            if node.data == Fraction(1, 2):
                return self._call(Call("sqrt", args, entrywise=True)), _ATOM
            if node.shape:
                return f"each(lambda entry: entry**({literal(node.data)}), {self(args[0])})", _ATOM
            return (
                (f"1/{self._power(args[0], -node.data)}", _PRODUCT)
                if node.data < 0
                else (self._power(args[0], node.data), _POWER)
            )
        if node.op is scalars.POWER:
            return f"{self._exact(args[0])}**{self(args[1], _ATOM)}", _POWER
        if is_a(node, FUNCTION) and node is node.data.applied():
            formula = self._formulas[node.data.name]
            return (self._exact(formula), _ATOM) if formula.op is NUMBER else self._same(formula)
        if text := self._atom(node):
            return text, _ATOM
        if (found := meaning_of(node).textbook(node)) is None:
            raise Unwritable
        return self._same(found) if isinstance(found, Node) else (self._call(found), _ATOM)

    def _same(self, node: Node) -> tuple[str, int]:
        """The text of a node that another only wraps. The wrapper's name serves for both."""
        if node in self._titles or node in self._written or self._uses[node] > 1:
            return self(node), self._written[node][1]
        return self._write(node)

    def _exact(self, node: Node) -> str:
        """An operand that Python's own arithmetic cannot turn into a float."""
        return f"Integer({self(node)})" if is_a(node, NUMBER) and node.data.denominator == 1 else self(node, _ATOM)

    def _power(self, base: Node, exponent: Fraction) -> str:
        text = self._exact(base)
        return text if exponent == 1 else f"{text}**{literal(exponent)}"

    def _product(self, factors: Sequence[Node]) -> tuple[str, int]:
        number = math.prod((f.data for f in factors if is_a(f, NUMBER)), start=Fraction(1))
        others = [f for f in factors if f.op is not NUMBER]
        divisors = [f for f in others if is_a(f, POW) and f.data < 0 and not f.shape and f not in self._titles]
        above = [literal(abs(Fraction(number.numerator)))] * (abs(number.numerator) != 1)
        above += [self(f, _PRODUCT) for f in others if f not in divisors]
        below = [self._power(f.args[0], -f.data) for f in divisors]
        below += [literal(Fraction(number.denominator))] * (number.denominator != 1)
        text = "/".join(["*".join(above) or "1", *below])
        return (f"-{text}", _SUM) if number < 0 else (text, _PRODUCT)

    def _rows(self, node: Node) -> str:
        parts = (self._rows(arg) if arg.op is ARRAY and arg not in self._titles else self(arg) for arg in node.args)
        return f"[{', '.join(parts)}]"

    def _at(self, body: str, names: Coords, values: Sequence[Node]) -> str:
        pairs = [(name, value) for name, value in zip(names, values, strict=True) if value is not tree.symbol(name)]
        return f"at({body}, {{{', '.join(f'{self.item(n)}: {self(v)}' for n, v in pairs)}}})"

    def _atom(self, node: Node) -> str | None:
        """The text of an operation that has syntax of its own, or needs a part of the script."""
        args = node.args
        if is_a(node, SYMBOL):
            return self.item(node.data)
        if node.op is ARRAY:
            return f"Array({self._rows(node)})"
        if is_a(node, tree.INDEX):
            return f"{self(args[0], _ATOM)}{list(node.data)}"
        if node.op is tree.AT:
            return self._at(self(args[0]), node.bound, args[1:])
        if is_a(node, FUNCTION):
            return self._at(self(node.data.applied()), node.data.variables, args)
        if is_a(node, NETWORK):
            return self._from_torch(self._network(node.data), args, node.shape[0])
        if is_a(node, tree.INFINITY):
            return "oo" if node.data > 0 else "-oo"
        return "pi" if node is scalars.PI else None

    def _from_torch(self, function: str, inputs: Sequence[Item], size: int) -> str:
        if size * len(inputs) > _MOST_ARGUMENTS:
            raise Unwritable
        return f"network({function}, {self.item(list(inputs))}, {size})"

    def _model(self, network: Network) -> str:
        if network not in self._models:
            self._models[network] = self._names.fresh(f"{network.name}_model")
            self.lines.append(f"{self._models[network]} = {self._network(network)}")
        return self._models[network]

    def _in_torch(self, node: Node) -> str | None:
        inputs = sorted(node.free, key=lambda own: (own.name, own.entry))
        if not (inputs and (found := in_torch(node, inputs, self._names, self._model, self._nested))):
            return None
        self.lines += [""] * any(self.lines[-1:]) + found[1]
        text = self._from_torch(found[0], inputs, math.prod(node.shape))
        return f"{text}.reshape({', '.join(map(str, node.shape))})" if node.shape else f"{text}[0]"

    def _call(self, call: Call) -> str:
        items = [*map(self.item, call.items), *(f"{key}={self.item(item)}" for key, item in call.keywords.items())]
        if call.entrywise and any(isinstance(item, Node) and item.shape for item in call.items):
            return f"each({call.function}, {', '.join(items)})"
        return f"{call.function}({', '.join(items)})"
