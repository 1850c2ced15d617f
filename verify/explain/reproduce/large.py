"""A part of a claim that holds a large network, as one torch function of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...model import tree
from ...model.operations import Variable
from ...model.suite import NETWORK, Network
from ...model.tree import ARRAY, INDEX, NUMBER, POW, SYMBOL, Node, is_a
from .names import Names

_FEW_INPUTS, _FEW_OUTPUTS, _FEW_ENTRIES = 3, 16, 200
_SAME_NAME = "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh exp log sigmoid erf abs trace det diag kron"
# Each takes the texts of the arguments, and the shape.
_TEMPLATES = {
    **{name: f"torch.{name}({{all}})" for name in _SAME_NAME.split()},
    **{name: f"torch.{name}({{shape}}).double()" for name in ("zeros", "ones")},
    **dict.fromkeys(("map", "field", "metric"), "{0}"),
    "eye": "torch.eye(*{shape}).double()",
    "pi": "constant(torch.pi)",
    "power": "({0} ** {1})",
    "matmul": "({0} @ {1})",
    "transpose": "{0}.T",
    "inv": "torch.linalg.inv({0})",
    "expm": "torch.linalg.matrix_exp({0})",
    "singular_values": "torch.linalg.svdvals({0})",
    "spectral_norm": "torch.linalg.svdvals({0})[0]",
    "spectral_radius": "torch.linalg.eigvals({0}).abs().max()",
    "spectral_abscissa": "torch.linalg.eigvals({0}).real.max()",
    "eigenvalues": "symmetric_eigenvalues({0})",
}
_CURVATURES = ("christoffel", "riemann", "ricci", "scalar", "einstein", "weyl", "kretschmann", "sectional")
_Places = dict[Variable, tuple[str, int | None]]  # each variable's Python name, and its index there


class _Script(NamedTuple):
    names: Names
    network: Callable[[Network], str]
    nested: bool


class _NotInTorch(Exception):
    """An operation has no formula here, and is left to SymPy."""


def holds_a_large_network(node: Node) -> bool:
    return any(_is_large(own) for own in tree.walk([node]) if is_a(own, NETWORK))


def _is_large(node: Node[Network]) -> bool:
    import torch

    from ...words.objects.models import entries

    wide = node.data.role == "field" and entries(node.data, torch.device("cpu")) > _FEW_ENTRIES
    return len(node.coords) > _FEW_INPUTS or node.shape[0] > _FEW_OUTPUTS or wide


def in_torch(
    node: Node, inputs: Sequence[Variable], names: Names, network: Callable[[Network], str], nested: bool
) -> tuple[str, list[str]] | None:
    """The name and the lines of a function from the vector of inputs to the node's value, if torch can compute that.

    `nested` says whether the claim has a derivative inside another.
    """
    try:
        _Function(_Script(Names([]), lambda _: "", nested), {}).defined(node, inputs)  # a trial, which uses up no names
    except _NotInTorch:
        return None
    outer = _Function(_Script(names, network, nested), {})
    return outer.defined(node, inputs), outer.lines


class _Function:
    """The body of a Python function, in which the variables have these places."""

    def __init__(self, script: _Script, places: _Places) -> None:
        self._script, self._names, self._places = script, script.names, places
        self._once = "" if script.nested else ", again=False"
        self.lines: list[str] = []
        self._known: dict[Node, str] = {}

    def defined(self, body: Node, coords: Sequence[Variable], *time: Variable | None, state: Node | None = None) -> str:
        """Define a function of the time, if one is given, and of a vector: these coordinates, or the value of `state`."""
        name, vector = self._names.numbered("f"), self._names.numbered("x")
        clock = [self._names.numbered("t") for _ in time]
        places: _Places = {**self._places, **{own: (vector, k) for k, own in enumerate(coords)}}
        places.update({own: (text, None) for own, text in zip(time, clock, strict=True) if own})
        inner = _Function(self._script, places)
        inner._known = {state: vector} if state else {}
        result = inner(body)
        self.lines += [f"def {name}({', '.join([*clock, vector])}):", *(line and f"    {line}" for line in inner.lines)]
        self.lines += [f"    return {result}", ""]
        return name

    def __call__(self, node: Node) -> str:
        if node not in self._known:
            text = self._write(node)
            if "(" in text and node.op is not NUMBER:
                self.lines.append(f"{(name := self._names.numbered('v'))} = {text}")
                text = name
            self._known[node] = text
        return self._known[node]

    def _vector(self, parts: Sequence[Node]) -> str:
        """Entries that make up a whole vector are written as that."""
        if all(is_a(own, INDEX) and own.data == (k,) and own.args == parts[0].args for k, own in enumerate(parts)):
            return f"{self(parts[0].args[0])}[:{len(parts)}]"
        if all(own.op is SYMBOL for own in parts):
            name, first = self._places[parts[0].data_of(SYMBOL)]
            places = [self._places[own.data_of(SYMBOL)] for own in parts]
            if first is not None and places == [(name, first + k) for k in range(len(parts))]:
                return f"{name}[{first}:{first + len(parts)}]"
        return f"torch.stack([{', '.join(map(self, parts))}])"

    def _state(self, coords: Sequence[Variable]) -> str:
        if not self._places.keys() >= set(coords):
            raise _NotInTorch
        return self._vector([*map(tree.symbol, coords)])

    def _map(self, m: Node) -> str:
        """A map as a function, and the point."""
        return f"{self.defined(m, m.coords)}, {self._state(m.coords)}"

    def _write(self, node: Node) -> str:
        name, args = node.op.name, node.args
        if is_a(node, NUMBER):
            return f"constant({_fraction(node.data)})"
        if is_a(node, SYMBOL):
            text, k = self._places[node.data]
            return text if k is None else f"{text}[{k}]"
        if node.op is ARRAY:
            return self._vector(args)
        if is_a(node, INDEX):
            return f"{self(args[0])}{list(node.data)}"
        if node.op in (tree.ADD, tree.MUL) and len(args) < 100:
            return f"({(' + ' if node.op is tree.ADD else ' * ').join(map(self, args))})"
        if is_a(node, POW):
            return f"({self(args[0])} ** ({_fraction(node.data)}))"
        if is_a(node, NETWORK):
            return f"{self._script.network(node.data)}({self._vector(args)})"
        if name == "einsum":
            return f"torch.einsum({node.data!a}, {', '.join(map(self, args))})"
        if name in _TEMPLATES:
            texts = [*map(self, args)]
            return _TEMPLATES[name].format(*texts, all=", ".join(texts), shape=list(node.shape))
        return self._with_bound_variables(node)

    def _with_bound_variables(self, node: Node) -> str:
        name, (first, *rest) = node.op.name, node.args or (node,)
        if node.op is tree.AT:
            return f"{self.defined(first, node.bound)}({self._vector(rest)})"
        if name == "compose":
            return f"{self.defined(first, first.coords)}({self(rest[0])})"
        if name == "jacobian":
            return f"jacobian_at({self._map(first)}{self._once})"
        if name == "pullback" and not rest[0].coords:
            return f"induced_metric({self._map(first)}{self._once})"
        if name == "flow":
            field = self.defined(first, first.coords, first.time)
            return f"state_at({field}, {self._state(first.coords)}, {self(rest[0])}, {self(rest[1])})"
        if name == "integrate":
            return self._integral(node)
        if name in _CURVATURES and first.op.name == "pullback" and not first.args[1].coords:
            m = first.args[0]
            if _FEW_INPUTS < len(m.coords) == m.shape[0] and not rest:
                return f"intrinsic_curvature({name!a}, {self._map(m)})"
            if _FEW_INPUTS < len(m.coords) < m.shape[0]:
                items = ", ".join([self._map(m), *map(self, rest)])
                return (
                    f"induced_{name}({items})"
                    if name in ("scalar", "sectional")
                    else f"induced_curvature({name!a}, {items})"
                )
        raise _NotInTorch

    def _integral(self, node: Node) -> str:
        """Only one along a trajectory."""
        from ...words.flows.numeric import trajectory_in

        (body, start, end), time = node.args, node.bound[0]
        if not (followed := trajectory_in(body, time)):
            raise _NotInTorch
        f, first = followed.args[0], self(tree.at(followed, {time: start}))
        field, integrand = self.defined(f, f.coords, f.time), self.defined(body, (), time, state=followed)
        return f"integral_beside({', '.join([field, integrand, first, self(start), self(end), *map(str, body.shape)])})"


def _fraction(value: Fraction) -> str:
    if max(map(int.bit_length, value.as_integer_ratio())) > 1000:
        raise _NotInTorch
    return str(value)
