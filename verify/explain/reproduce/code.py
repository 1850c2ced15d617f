"""A checked tree as Python statements that call the textbook."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from ...model import tree
from ...model.suite import Network
from ...model.tree import Node
from ...words.vocabulary import form_of
from .names import Names, split

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_LONG, _REPEATED = 90, 45  # characters beyond which a part gets a line of its own, if used once or more often
_HEAVY = 150  # the weight beyond which SymPy is not given a part to copy
_MOST_IN_A_ROW = 64
_GEOMETRY = ("curvature", "sectional", "lie", "operator", "geodesic")
_OPAQUE = ("flow", "prodint", "expm", "integrate", "limit", "network", "ricci_flow", "extinction_time", "layer_metric")


class Unwritable(Exception):
    """No standalone script can compute this."""


def literal(value: Fraction) -> str:
    """Python refuses to read an integer of more than 4,300 digits in base ten."""
    top, bottom = (str(n) if n.bit_length() < 12_000 else hex(n) for n in value.as_integer_ratio())
    return top if bottom == "1" else f"Rational({top}, {bottom})"


def _extreme(node: Node) -> tuple[str, Node, Node] | None:
    """The function and its operands, if this is the (a + b ± |a - b|)/2 that the language makes of max and min."""
    if len(node.args) == 2 and node.args[0] is tree.number(Fraction(1, 2)) and node.args[1].op == "add":
        a, b, *rest = node.args[1].args
        distance = tree.make("abs", [tree.add(a, tree.negative(b))])
        if rest in ([distance], [tree.negative(distance)]):
            return "maximum" if rest == [distance] else "minimum", a, b
    return None


class Code:
    """`symbols` and `titles` give the Python names of the symbols, and the names wanted for some nodes.

    `formulas` has the concrete function for each unspecified one, and `network` writes a network as a torch
    function, beside the rounding of its weights.
    """

    def __init__(
        self, roots: Iterable[Node], names: Names, symbols: Mapping[Node, str], titles: Mapping[Node, str],
        formulas: Mapping[str, Node], network: Callable[[Network], tuple[str, str | None]],
    ) -> None:  # fmt: skip
        self.lines: list[str] = []
        self._written = {node: (name, _ATOM) for node, name in symbols.items()}
        self._names, self._titles = names, titles
        self._symbols = {split(tree.entries(node)[0].data)[0]: name for node, name in symbols.items()}
        self._formulas, self._network = formulas, network
        self._uses = Counter(arg for node in tree.walk(roots) for arg in node.args)
        self._weights: dict[Node, float] = {}
        self._parts = 0

    def __call__(self, node: Node, least: int = _SUM) -> str:
        if node not in self._written:
            self._written[node] = self._named(node, *self._write(node))
        text, level = self._written[node]
        return text if level >= least else f"({text})"

    def _named(self, node: Node, text: str, level: int) -> tuple[str, int]:
        self._weights[node] = self._weight(node)
        most = _HEAVY * (5 if node.op in ("add", "mul") else 1)
        if self._weights[node] > most and self._uses[node] and node.op != "array":
            text, level, self._weights[node] = f"shared({text})", _ATOM, 4
        long = len(text) > (_REPEATED if self._uses[node] > 1 else _LONG) and self._uses[node] and node.op != "number"
        if node not in self._titles and not long:
            return text, level
        self._parts += node not in self._titles
        name = self._names.fresh(self._titles.get(node) or f"part{self._parts}")
        self.lines.append(f"{name} = {text}")
        return name, _ATOM

    def _weight(self, node: Node) -> float:
        """Roughly how long an entry is once SymPy has written it out."""
        parts = [self._weights.get(arg) or self._weight(arg) for arg in node.args] or [1]
        if node.op in _OPAQUE:
            return 4
        if node.op in ("array", "index", "transpose", "diag") or form_of(node.op) == "components":
            return max(parts)
        if node.op in ("at", "compose"):
            return parts[0] * max(parts[1:])
        size = max([1, *(n for arg in node.args for n in arg.shape)])
        if node.op in ("det", "inv"):
            return parts[0] * math.factorial(min(size, 9)) * 2
        plain = node.op in ("add", "mul", "pow", "power") or form_of(node.op) == "elementary"
        return 1 + sum(parts) * (1 if plain else 3 * size)

    def symbol(self, name: str) -> str:
        stem, index = split(name)
        return self._symbols[stem] + (str(list(index)) if index else "")

    def coords(self, names: Sequence[str]) -> str:
        return f"[{', '.join(map(self.symbol, names))}]"

    def _write(self, node: Node) -> tuple[str, int]:
        match node.op:
            case "number":
                return literal(node.data), _SUM if node.data < 0 and node.data.denominator == 1 else _ATOM
            case "add" | "mul" if len(node.args) > _MOST_IN_A_ROW:  # Python's compiler recurses along a row
                size, combine = max(_MOST_IN_A_ROW, math.isqrt(len(node.args))), getattr(tree, node.op)
                groups = [combine(*node.args[k : k + size]) for k in range(0, len(node.args), size)]
                return (" + " if node.op == "add" else "*").join(self(group, _ATOM) for group in groups), _SUM
            case "add":
                first, *rest = map(self, node.args)
                return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest), _SUM
            case "mul" if extreme := _extreme(node):
                return f"{extreme[0]}({self(extreme[1])}, {self(extreme[2])})", _ATOM
            case "mul":
                return self._product(node.args)
            case "pow" if node.data == Fraction(1, 2):
                return self._entrywise("sqrt", node.args[0]), _ATOM
            case "pow" if node.data < 0 and not node.shape:
                return f"1/{self._power(node.args[0], -node.data)}", _PRODUCT
            case "pow" if node.shape:
                return f"each(lambda entry: entry**({literal(node.data)}), {self(node.args[0])})", _ATOM
            case "pow":
                return self._power(node.args[0], node.data), _POWER
            case "power":
                return f"{self._exact(node.args[0])}**{self(node.args[1], _ATOM)}", _POWER
            case "function" if node.args == tuple(map(tree.symbol, node.data.variables)):
                formula = self._formulas[node.data.name]
                return (self._exact(formula), _ATOM) if formula.op == "number" else self._same(formula)
        return self._same(node.args[0]) if form_of(node.op) == "components" else (self._call(node), _ATOM)

    def _same(self, node: Node) -> tuple[str, int]:
        """The text of a node that another only wraps. The wrapper's name serves for both."""
        if node in self._titles or node in self._written or self._uses[node] > 1:
            return self(node), self._written[node][1]
        return self._write(node)

    def _exact(self, node: Node) -> str:
        """An operand that Python's own arithmetic cannot turn into a float."""
        return f"Integer({self(node)})" if node.op == "number" and node.data.denominator == 1 else self(node, _ATOM)

    def _power(self, base: Node, exponent: Fraction) -> str:
        text = self._exact(base)
        return text if exponent == 1 else f"{text}**{literal(exponent)}"

    def _product(self, factors: Sequence[Node]) -> tuple[str, int]:
        number = math.prod((f.data for f in factors if f.op == "number"), start=Fraction(1))
        others = [f for f in factors if f.op != "number"]
        divisors = [f for f in others if f.op == "pow" and f.data < 0 and not f.shape and f not in self._titles]
        above = [literal(abs(Fraction(number.numerator)))] * (abs(number.numerator) != 1)
        above += [self(f, _PRODUCT) for f in others if f not in divisors]
        below = [self._power(f.args[0], -f.data) for f in divisors]
        below += [literal(Fraction(number.denominator))] * (number.denominator != 1)
        text = "/".join(["*".join(above) or "1", *below])
        return (f"-{text}", _SUM) if number < 0 else (text, _PRODUCT)

    def _entrywise(self, function: str, operand: Node) -> str:
        return f"each({function}, {self(operand)})" if operand.shape else f"{function}({self(operand)})"

    def _rows(self, node: Node) -> str:
        parts = (self._rows(arg) if arg.op == "array" and arg not in self._titles else self(arg) for arg in node.args)
        return f"[{', '.join(parts)}]"

    def _at(self, body: str, names: Sequence[str], values: Sequence[Node]) -> str:
        pairs = [(name, value) for name, value in zip(names, values, strict=True) if value is not tree.symbol(name)]
        return f"at({body}, {{{', '.join(f'{self.symbol(n)}: {self(v)}' for n, v in pairs)}}})"

    def _call(self, node: Node) -> str:
        args, form = node.args, form_of(node.op)
        match node.op:
            case "symbol":
                return self.symbol(node.data)
            case "pi":
                return "pi"
            case "array":
                return f"Array({self._rows(node)})"
            case "index":
                return f"{self(args[0], _ATOM)}{list(node.data)}"
            case "at":
                return self._at(self(args[0]), node.data, args[1:])
            case "function":
                own = tree.make("function", [*map(tree.symbol, node.data.variables)], data=node.data)
                return self._at(self(own), node.data.variables, args)
            case "network":
                function, rounding = self._network(node.data)
                options = f", rounding={rounding}" if rounding else ""
                return f"network({function}, [{', '.join(map(self, args))}], {node.shape[0]}{options})"
            case "statistic":
                raise Unwritable
        if form == "elementary":
            return self._entrywise("absolute" if node.op == "abs" else node.op, args[0])
        name, arguments = self._arguments(node)
        return f"{name}({', '.join(arguments)})"

    def _object(self, node: Node) -> list[str]:
        return [self(node), self.coords(node.coords)]

    def _output(self, g: Node) -> list[str]:
        return self._object(g) if g.coords else []

    def _layers(self, slopes: Sequence[Node]) -> str:
        return f"[{', '.join('({}, {})'.format(*self._object(slope.args[0])) for slope in slopes)}]"

    def _flow(self, node: Node) -> tuple[list[str], list[str]]:
        f, start, end = node.args
        return [*self._object(f), self(start), self(end)], [f"time={self.symbol(f.time)}"] if f.time else []

    def _arguments(self, node: Node) -> tuple[str, list[str]]:
        op, args, data = node.op, node.args, node.data
        if form_of(op) in _GEOMETRY or op == "covariant":
            return op, [*self._object(args[0]), *map(self, args[1:]), *[ascii(data)] * (op == "covariant")]
        match op:
            case "zeros" | "eye":
                return op, [*map(str, node.shape[: 1 if op == "eye" else None])]
            case "matmul":
                return "dot", [*map(self, args)]
            case "einsum":
                return op, [ascii(data), *map(self, args)]
            case "diff":
                return op, [self(args[0]), self.symbol(data)]
            case "integrate" | "limit" | "prodint":
                options = [ascii(data[1])] * (op == "prodint")
                return op, [self(args[0]), self.symbol(data[0]), *map(self, args[1:]), *options]
            case "jacobian":
                return op, self._object(args[0])
            case "compose":
                return op, [*self._object(args[0]), self(args[1])]
            case "pullback":
                return op, [*self._object(args[0]), *self._output(args[1])]
            case "raise_index" | "lower_index":
                return op, [self(args[1]), self(args[0]), str(data)]
            case "change_coordinates":
                return op, [*map(self, args), ascii(data)]
            case "flow":
                return op, [part for parts in self._flow(node) for part in parts]
            case "network_ricci" if len(args) == 2:
                return op, [*self._object(args[0]), self(args[1]), ascii(data)]
            case "network_ricci":
                return f"stepped_{op}", [*map(self, args), ascii(data)]
            case "exp_metric" if args[1].op == "flow":
                flow, options = self._flow(args[1])
                return f"flow_{op}", [*flow, *map(ascii, data), *self._output(args[0]), *options]
            case "layer_metric" | "exp_metric":
                return op, [self._layers(args[1:]), *map(ascii, data or ()), *self._output(args[0])]
            case "order":
                return op, [f"[{', '.join(map(self, args))}]"]
        return op, [*map(self, args)]
