"""What a claim file holds, once it has been read and checked."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...symbolic.core.conditions import Condition, Role
from ...symbolic.core.terms import Term
from . import tree
from .operations import Error, Method, Operation, Shape, Smoothness, Traits, Variable, is_fixed
from .tree import Coords, Node

if TYPE_CHECKING:
    from torch import Tensor

Module = Callable[..., "Tensor"]
Setting = str | int | float
Nested = float | list["Nested"]


class Related(NamedTuple):
    """An argument such as 0 < x <= 1, or x ~ P."""

    sides: Sequence[Argument]
    signs: Sequence[str]


Argument = Node | str | Related | list["Argument"]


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
    written: Relation | None = None
    """The equation with O, approx, oo or distributions that it stands for."""
    note: str = ""
    """A sentence that tells a reader how it stands for that."""


@dataclass(frozen=True)
class End:
    value: Node
    closed: bool


def space_of(shape: Shape) -> str:
    sizes = ", ".join(map(str, shape))
    return f"R^{sizes}" if sizes.isalnum() else f"R^({sizes})"


@dataclass(frozen=True)
class Member:
    """That an array of symbols lies in a named set, or is tangent to that set at `base`. The `relations` say so."""

    symbols: Node
    name: str
    parameters: tuple[Node, ...]
    base: Node | None
    relations: tuple[Relation, ...]


@dataclass(frozen=True)
class Range:
    """The values that a scalar, or each entry of an array, may take."""

    text: str
    low: End | None = None
    high: End | None = None
    nonzero: bool = False
    member: Member | None = None

    @property
    def ends(self) -> list[Node]:
        return [end.value for end in (self.low, self.high) if end]

    def in_words(self, subject: str, shape: Shape = ()) -> str:
        if shape and not self.member:
            subject = f"{subject} in {space_of(shape)}"
            return subject if self.text == "real" else self.in_words(f"{subject} with entries")
        return f"{subject} in {self.text}" if self.member or self.text[0] in "([" else f"{subject} {self.text}"

    def conditions(self, value: Term, exact: Callable[[Node], Term]) -> list[Condition]:
        found = [Condition(value, "!=", Role.GIVEN)] if self.nonzero else []
        for end, side in ((self.low, 1), (self.high, -1)):
            if end:
                found.append(Condition((-exact(end.value) + value) * side, ">=" if end.closed else ">", Role.GIVEN))
        return found


@dataclass(frozen=True)
class Function:
    """An unspecified smooth function. `written` describes it as it was declared."""

    name: str
    variables: Coords
    range: Range
    written: str
    shape: Shape = ()

    def applied(self, values: Sequence[Node] = ()) -> Node:
        """At these values, or else at its own variables. At fixed sizes, each entry is a function of scalars."""
        own = [tree.symbols(name.name, name.shape) if name.shape else tree.symbol(name) for name in self.variables]
        shapes = [self.shape, *(node.shape for node in own)]
        if not any(shapes) or not all(map(is_fixed, shapes)):
            return tree.make(FUNCTION, self, values or own, self.shape)
        variables = tuple(name for node in own for name in tree.variables(node))
        scalars = [entry for value in values or own for entry in tree.entries(value)]

        def part(entry: Shape) -> Node:
            if len(entry) < len(self.shape):
                return tree.array([part((*entry, k)) for k in range(self.shape[len(entry)])])
            return replace(self, name=Variable(self.name, entry), variables=variables, shape=()).applied(scalars)

        return part(())


def shared_owners(keys: Iterable[str]) -> list[str]:
    """The names between dots with which all these keys of a state dict begin."""
    columns = zip(*(key.split(".")[:-1] for key in keys), strict=False)
    return [column[0] for column in itertools.takewhile(lambda column: len({*column}) == 1, columns)]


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
    output_activation: str = "identity"
    """After a perceptron's last layer. An activation may have a parameter, as in leaky_relu(0.2)."""
    prefix: tuple[str, ...] = ()
    """How the keys of its weights begin, if the file holds others too."""
    package: tuple[str, ...] = ()
    """The folders of the package that the module's file lies in."""
    arguments: Sequence[object] | Mapping[str, object] = field(default=(), compare=False)
    """Those of the module's constructor."""
    afresh: bool = field(default=False, compare=False)
    """Whether building the module draws its weights at random, so that they are not trained ones."""
    keys: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For each entry of its state dict, the name in the weights. A perceptron's are those of an nn.Sequential."""

    @property
    def drawn(self) -> bool:
        return self.weights is None and self.module is None

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shapes of its parameters: weight, bias, weight, bias, …"""
        return [shape for ins, outs in itertools.pairwise(self.layers) for shape in ((outs, ins), (outs,))]

    def in_words(self) -> str | None:
        """The architecture that is assumed. That of a module held in Python is the user's own."""
        if isinstance(self.module, tuple):
            given = self.arguments
            texts = [f"{key}={own!r}" for key, own in given.items()] if isinstance(given, Mapping) else map(repr, given)
            name, dot, part = self.module[1].partition(".")
            shared = shared_owners(self.keys.values())
            weights = f", with the weights under {'.'.join(shared)}" if shared else ""
            return f"{self.name} is {name}({', '.join(texts)}){dot}{part} of {self.module[0].name} in evaluation mode{weights}"
        if self.module:
            return None
        last = [] if self.output_activation == "identity" else [self.output_activation]
        if self.drawn:
            ending = "".join(f" with a last {own}" for own in last)
            return f"{self.name} any {'-'.join(map(str, self.layers))} {self.activation} network{ending}"
        steps = []
        for k, (ins, outs) in enumerate(itertools.pairwise(self.layers)):
            source = self.keys.get(f"{2 * k}.weight")
            bias = "" if not source or f"{2 * k}.bias" in self.keys else ", bias=False"
            if k and self.activation != "identity":
                steps.append(self.activation)
            steps.append(f"Linear({ins}, {outs}{bias})" + (f" from {source}" if source else ""))
        return f"{self.name} is {', '.join([*steps, *last])}"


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

    @functools.cached_property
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
    defined: bool = False
    """Whether it is no word of ours, but a definition with arguments."""
    unrolled: bool = False
    """Whether the rule read an argument with a number in place of a variable, as it does for each outcome of a draw."""


class Mark(Enum):
    """What a part of a text turned out to be, where its syntax does not tell."""

    WORD = auto()  # a call of one of our words
    PRODUCT = auto()  # a name times a bracket
    RAISED = auto()  # the function in sin^2(x)
    DOT = auto()  # what follows @ after a vector, unless it is a row
    AXIS = auto()  # an index that is a coordinate
    NUMBER = auto()


@dataclass(frozen=True)
class Spelling:
    """Which names and words the nodes of a claim were made from, so that they can be shown in the author's terms."""

    definitions: dict[str, Node | str] = field(default_factory=dict)
    """The node of each, or the other name that it only repeats."""
    names: dict[Node, str] = field(default_factory=dict)
    uses: dict[Node, WordUse] = field(default_factory=dict)
    functions: dict[str, tuple[Node, Spelling]] = field(default_factory=dict)
    """The body of each definition with arguments, in terms of its parameters."""
    typed: dict[Node, str] = field(default_factory=dict)
    """The text of each scalar of arrays under a logarithm or a root, if it means the same in an assumption."""
    marks: set[tuple[Mark, str, int]] = field(default_factory=set)
    """Each with the text and the position in it."""
    translations: dict[str, str] = field(default_factory=dict)
    """Each text with LaTeX, in the claim language."""


@dataclass(frozen=True)
class Family:
    """The integers of a claim, each with its least value if it has one. Those in `sizes` stand in shapes.

    `at` reads the claim with a value for each, and raises InputError if it makes no sense there. If the claim is
    `general`, its own statement is for all values at once. Otherwise that is only one instance.
    """

    integers: Mapping[str, int | None]
    sizes: frozenset[str]
    domain: tuple[str, ...]
    general: bool
    at: Callable[[Mapping[str, int]], Claim] = field(compare=False)
    distributions: Mapping[str, str] = field(default_factory=dict)
    """For each integer that counts the points of a distribution, the name of that."""


@dataclass(frozen=True)
class Presentation:
    """Where and how a report presents a claim. `under` is the id of the statement that it is a variant or a control of."""

    title: str | None = None
    because: str | None = None
    rank: int | None = None
    under: str | None = None


@dataclass(frozen=True)
class Claim:
    """One claim of a file. Without a statement, `skipped` is the verdict and its reason. A chain's is its first link."""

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
    further: tuple[Statement, ...] = ()
    """The other links of a chain such as a <= b <= c."""
    family: Family | None = None
    presentation: Presentation | None = None

    @property
    def links(self) -> list[Claim]:
        """Each link of the chain as a claim of its own."""
        return [self._link(k) for k in range(1 + len(self.further))]

    def _link(self, k: int) -> Claim:
        whole = self.family
        family = whole and replace(whole, at=lambda values: whole.at(values).links[k])
        return replace(self, statement=(self.statement, *self.further)[k], further=(), family=family)

    @property
    def nodes(self) -> list[Node]:
        return [node for own in (self.statement, *self.further) if own for node in own.nodes]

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
