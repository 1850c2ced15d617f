"""What a claim file holds, once it has been read and checked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from ...symbolic.core.conditions import Condition, Role
from ...symbolic.core.terms import Term
from . import tree
from .operations import Error, Method, Operation, Smoothness, Traits, Variable
from .tree import Coords, Node

if TYPE_CHECKING:
    from torch import Tensor

Module = Callable[..., "Tensor"]
Setting = str | int | float
Nested = float | list["Nested"]
Argument = Node | str | list["Argument"]


@dataclass(frozen=True)
class Conventions:
    """The slots are an order of the letters in Γᵏᵢⱼ and Rˡᵢⱼₖ. Each sign is relative to ours, whatever the other is."""

    riemann_sign: int = 1
    ricci_sign: int = 1
    riemann_slots: str = "lijk"
    christoffel_slots: str = "kij"


OURS = Conventions()


@dataclass(frozen=True)
class Relation:
    left: Node
    relation: str
    right: Node
    chart: bool = False
    """Whether it is the assumption that a named metric is evaluated inside its chart."""


@dataclass(frozen=True)
class End:
    value: Node
    closed: bool


@dataclass(frozen=True)
class Range:
    text: str
    low: End | None = None
    high: End | None = None
    nonzero: bool = False

    @property
    def ends(self) -> list[Node]:
        return [end.value for end in (self.low, self.high) if end]

    def conditions(self, value: Term, exact: Callable[[Node], Term]) -> list[Condition]:
        found = [Condition(value, "!=", Role.GIVEN)] if self.nonzero else []
        for end, side in ((self.low, 1), (self.high, -1)):
            if end:
                found.append(Condition((-exact(end.value) + value) * side, ">=" if end.closed else ">", Role.GIVEN))
        return found


@dataclass(frozen=True)
class Function:
    """An unspecified smooth function."""

    name: str
    variables: Coords
    range: Range

    def applied(self, values: Sequence[Node] = ()) -> Node:
        """At these values, or else at its own variables."""
        return tree.make(FUNCTION, self, values or [*map(tree.symbol, self.variables)])


@dataclass(frozen=True)
class Network:
    """With neither `weights` nor `module`, it stands for every network of its shape. Equal networks compute the same."""

    name: str
    role: str
    coords: Coords
    layers: tuple[int, ...]
    activation: str
    weights: Path | Mapping[str, Nested] | None = field(compare=False)
    module: tuple[Path, str] | Module | None
    """A file and a name in it, or the module that the user holds in Python."""
    digests: tuple[tuple[str, str], ...] = ()
    """The SHA-256 of its weights and of its code."""
    origin: str = ""
    """The weights' file. Code may import other files, so each reading of a module has an origin of its own."""
    afresh: bool = field(default=False, compare=False)
    """Whether building the module draws its weights at random, so that they are not trained ones."""

    @property
    def drawn(self) -> bool:
        return self.weights is None and self.module is None

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of weight, bias, weight, bias, …"""
        return [shape for ins, outs in itertools.pairwise(self.layers) for shape in ((outs, ins), (outs,))]


@dataclass(frozen=True)
class Statement:
    """All that may bear on a verdict. What the file expects is not part of it."""

    relation: Relation
    assumptions: tuple[Relation, ...]
    ranges: Mapping[Variable, Range]
    """Every symbol that matters, each after those that its range mentions. An array comes whole."""
    conventions: Conventions = OURS

    @property
    def nodes(self) -> list[Node]:
        return [side for relation in (self.relation, *self.assumptions) for side in (relation.left, relation.right)]

    @property
    def symbols(self) -> dict[str, Node]:
        return tree.grouped(self.ranges)


@dataclass(frozen=True)
class WordUse:
    """A word with the arguments that its rule read, each after its keyword or else "". Text is an option or a name."""

    word: str
    notation: str | None
    arguments: Sequence[tuple[str, Argument]]
    names: Mapping[Node, str]
    """Those that the word brought into scope."""


@dataclass(frozen=True)
class Spelling:
    """Which names and words the nodes of a claim were made from, so that they can be shown in the author's terms."""

    definitions: dict[str, Node | str] = field(default_factory=dict)
    """The node of each, or the other name that it only repeats."""
    names: dict[Node, str] = field(default_factory=dict)
    uses: dict[Node, WordUse] = field(default_factory=dict)


@dataclass(frozen=True)
class Claim:
    """Without a statement, `skipped` is the verdict and its reason."""

    id: str
    check: str | None
    statement: Statement | None
    skipped: tuple[str, str] | None = None
    expect: str | None = None
    where: str | None = None
    says: str | None = None
    assume: tuple[str, ...] = ()
    definitions: Mapping[str, str] = field(default_factory=dict)
    repair: str | None = None
    """The id of the claim that corrects this one."""
    spelling: Spelling = field(default_factory=Spelling)
    excerpt: Mapping[str, object] | None = None
    """The parts of the input on which the statement depends: see readers/statements.py."""

    def is_under(self, name: str) -> bool:
        """Whether the name is this id, or the id that it was made from by `each` or `repair`."""
        return self.id == name or self.id == f"{name}.repair" or self.id.startswith(f"{name}[")


@dataclass(frozen=True)
class Table:
    """Both sides of some claims, evaluated at one point."""

    title: str
    says: str | None
    headings: tuple[str, str]
    claims: tuple[str, ...]
    point: Mapping[str, Fraction]


@dataclass(frozen=True)
class Experiment:
    name: str
    settings: tuple[tuple[str, Setting], ...]


# What a declared name can stand for, other than symbols. A name whose declaration has a mistake is unavailable.
_APPLIED = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=None, differentiates=None)
FUNCTION = Operation[Function]("function", __name__, _APPLIED)
NETWORK = Operation[Network](
    "network", __name__, replace(_APPLIED, method=Method.NETWORK, smoothness=Smoothness.UNKNOWN)
)
EXPERIMENT = Operation[Experiment]("experiment", __name__, replace(NETWORK.traits, method=Method.MEASUREMENT))
UNAVAILABLE = Operation[str]("unavailable", __name__, EXPERIMENT.traits)


@dataclass(frozen=True)
class Figure:
    """The flows of some experiments, or the convergence in some claims."""

    id: str
    title: str
    says: str | None
    experiments: tuple[Experiment, ...]
    rows: tuple[str, ...]
    claims: tuple[str, ...]


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    says: str | None
    digests: Mapping[str, str]
    """The SHA-256 of each input, by what it is."""
    files: tuple[Path, ...]
    conventions: Conventions
    claims: tuple[Claim, ...]
    tables: tuple[Table, ...]
    figures: tuple[Figure, ...]
