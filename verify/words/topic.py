"""How a topic declares its words, and the operations that they are made of."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, NoReturn, TypeVar

from ...symbolic.core.terms import Array, NoClosedForm, Term
from ..model.operations import Operation, Traits
from ..model.tree import Node

if TYPE_CHECKING:
    from ...numeric.jets.taylor import Jet
    from ...symbolic.kernel.tensors.networks import Indexed
    from .arguments import Arguments
    from .exact import ExactRoute
    from .general import GeneralRoute
    from .indexed import IndexedRoute
    from .numeric import Scope

P = TypeVar("P")
Item = Node | str | int | Sequence["Item"]


@dataclass(frozen=True)
class Example:
    """`left == true` holds and `left == false` does not, with the names of examples.toml."""

    left: str
    true: str
    false: str


@dataclass(frozen=True)
class Word:
    """`rule` checks the arguments and makes the node. A word that is short for other words makes their nodes."""

    signature: str
    rule: Callable[[Arguments], Node]
    definition: str
    example: Example
    notation: str | None = None
    """For a record's `parsed`: LaTeX with #1, #2, … for the arguments. A report prints it by report/notation/forms.py."""
    aliases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]


@dataclass(frozen=True)
class Topic:
    """`package` holds its textbook.py, if it has operations of its own."""

    title: str
    package: str
    words: Sequence[Word]


@dataclass(frozen=True)
class Call:
    """A call of a function in textbook.py. Nodes and variables are written by their names in the script."""

    function: str
    items: Sequence[Item]
    keywords: Mapping[str, Item] = field(default_factory=dict)
    entrywise: bool = False


@dataclass(frozen=True)
class Laws:
    """What the arguments must obey: arrays that are zero, each with the message for one that is not, and a determinant."""

    zeros: Mapping[str, Array]
    determinant: Term


def call(node: Node, *items: Item) -> Call:
    """The textbook's function with the operation's name, of these items or else of the node's arguments."""
    return Call(node.op.name, items or node.args)


def by_formula(route: ExactRoute, node: Node[P]) -> Array:
    """The exact evaluation of an operation that has a `formula`."""
    formula = meaning_of(node).formula
    assert formula
    return route(formula(node))


def by_formula_with_parameters(route: ExactRoute, node: Node[P]) -> Array:
    """The same for a mean. The arguments after its body must exist, even where the formula does not use them."""
    for parameter in node.args[1:]:
        route(parameter)
    return by_formula(route, node)


def general_only(_: object, node: Node) -> NoReturn:
    """Both evaluations of an operation that is written out at each fixed size."""
    raise NoClosedForm(f"{node.op.name} at one size")


def with_coords(node: Node) -> list[Item]:
    """A metric, map or field as the textbook takes it."""
    return [node, list(node.coords)]


@dataclass(frozen=True)
class Meaning(Generic[P]):
    """An operation's three evaluations, which share no mathematics, and what only some operations need."""

    exact: Callable[[ExactRoute, Node[P]], Array | Term]
    numeric: Callable[[Scope, Node[P]], Jet]
    textbook: Callable[[Node[P]], Call | Node | None] = call
    """For a reproducer. A node stands for its own value, and None says that no script can compute this."""
    _: KW_ONLY
    length: Callable[[Node[P], Sequence[float]], float] | None = None
    """Roughly how long the textbook's formula for an entry is, given the arguments' lengths, if that is unusual."""
    convention: Literal["christoffel", "riemann", "ricci"] | None = None
    """The tensor whose sign and order of indices it follows."""
    laws: Callable[[Sequence[Array]], Laws] | None = None
    """Of the values of the first two arguments. Breaking one is a mistake in the input."""
    general: Callable[[GeneralRoute, Node[P]], Array] | None = None
    """Its closed form through an unspecified map, for when the true one is too large."""
    indexed: Callable[[IndexedRoute, Node[P]], Indexed | Term] | None = None
    """Its closed form for every size. Without one or a `formula`, a claim that holds it is proved one size at a time."""
    formula: Callable[[Node[P]], Node] | None = None
    """Its closed form in terms of other operations, which the numeric route does not use."""
    adds_jacobians: bool = False
    """Whether the Jacobians among its arguments were made by its rule, and not written by the user."""


_MEANINGS: dict[object, object] = {}


def define(op: Operation[P], meaning: Meaning[P]) -> Operation[P]:
    _MEANINGS[op] = meaning
    return op


def operation(name: str, home: str, traits: Traits, meaning: Meaning[P]) -> Operation[P]:
    return define(Operation(name, home, traits), meaning)


def meaning_of(node: Node[P]) -> Meaning[P]:
    found = _MEANINGS[node.op]
    assert isinstance(found, Meaning)
    return found


DEFERRED: list[str] = []


class Deferred:
    """Stands for a topic's numeric.py, which imports torch, until one of its functions is called."""

    def __init__(self, package: str) -> None:
        self._module = f"{package}.numeric"
        DEFERRED.append(self._module)

    def __getattr__(self, name: str) -> Callable[[Scope, Node], Jet]:
        if name.startswith("_"):
            raise AttributeError(name)
        function = functools.cache(lambda: getattr(importlib.import_module(self._module), name))
        return lambda scope, node: function()(scope, node)
