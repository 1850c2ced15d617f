"""What a tree is made of: variables, and operations with the traits on which a verdict depends."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, Flag, auto
from typing import TYPE_CHECKING, Generic, NoReturn, Self, TypeVar, cast

from .errors import InputError

if TYPE_CHECKING:
    from .tree import Node

P = TypeVar("P")
Shape = tuple[int, ...]


@dataclass(frozen=True, repr=False)
class Size:
    """A polynomial in integer symbols, as pairs of a monomial's names and its coefficient. It stands for an int in a shape.

    Sizes can be added, multiplied and told apart. Whatever needs the number itself raises InputError, and the claim is
    then read one size at a time.
    """

    terms: tuple[tuple[tuple[str, ...], int], ...]

    @staticmethod
    def of(terms: Iterable[tuple[tuple[str, ...], int]]) -> int:
        total = Counter[tuple[str, ...]]()
        for names, coefficient in terms:
            total[(*sorted(names),)] += coefficient
        found = sorted(((names, c) for names, c in total.items() if c), key=lambda pair: (-len(pair[0]), pair[0]))
        return cast(int, Size((*found,))) if found and found[0][0] else total[()]

    @staticmethod
    def terms_of(size: int | Size) -> tuple[tuple[tuple[str, ...], int], ...]:
        return size.terms if isinstance(size, Size) else (((), size),)

    def __add__(self, other: int) -> int:
        return Size.of(self.terms + Size.terms_of(other))

    def __mul__(self, other: int) -> int:
        return Size.of((a + b, c * d) for a, c in self.terms for b, d in Size.terms_of(other))

    __radd__, __rmul__ = __add__, __mul__

    def __index__(self, *_: object) -> NoReturn:
        raise InputError(f"this needs a fixed size, and not {self}")

    __lt__ = __le__ = __gt__ = __ge__ = __sub__ = __rsub__ = __floordiv__ = __pow__ = __index__

    def __repr__(self) -> str:
        parts = ("*".join(names if names and c == 1 else (str(c), *names)) for names, c in self.terms)
        return " + ".join(parts).replace("+ -1*", "- ").replace("+ -", "- ")


def is_fixed(shape: Shape) -> bool:
    return not any(isinstance(size, Size) for size in shape)


class Origin(Enum):
    """Who introduced a variable. The value keeps apart the labels of variables with one name."""

    USER = ""
    COEFFICIENT = "c"  # of the stand-in for an unspecified function
    DIFFERENTIAL = "d"  # of a coordinate, while a line element is read
    PATH = "p"  # runs through [0, 1] along an integral or a flow
    VELOCITY = "v"  # of a coordinate, along a geodesic
    TIME = "t"  # of a module whose time has no name
    INDEX = "i"  # runs through the whole numbers of a sum or a product


class Variable(str):
    """A real variable: a scalar with this name, one `entry` of an array with it, or a whole array of this `shape`.

    It is equal to its label, a unique string by which the exact route's terms and a point's values know it. A label
    is never taken apart.
    """

    name: str
    entry: Shape
    origin: Origin
    shape: Shape

    def __new__(cls, name: str, entry: Shape = (), origin: Origin = Origin.USER, shape: Shape = ()) -> Self:
        index = ",".join(map(str, entry))
        label = f"{name}#{origin.value}{index}" if origin.value else f"{name}[{index}]" if entry else name
        self = super().__new__(cls, f"{label}#{shape}" if shape else label)
        self.name, self.entry, self.origin, self.shape = name, entry, origin, shape
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return Variable, (self.name, self.entry, self.origin, self.shape)


class Method(Enum):
    """How the numeric route and a reproducer find a value."""

    ARITHMETIC = auto()  # arithmetic and elementary functions, entry by entry
    FORMULA = auto()  # a finite formula in the arguments and their derivatives
    INTEGRAL = auto()  # a solver steps along an interval
    FLOW = auto()  # a solver follows a trajectory from the point itself, so that far points are slow
    NETWORK = auto()  # torch runs a model, in float64
    LIMIT = auto()  # extrapolated from a few values, which can refute nothing
    SHOOTING = auto()  # along a geodesic that was found and need not be the shortest, which can refute nothing
    MEASUREMENT = auto()  # an observation, which can neither prove nor refute


class Smoothness(Enum):
    """Of the value, where it exists and the arguments are smooth."""

    SMOOTH = auto()
    KINKS = auto()  # at special values of the first argument, which the exact route's terms show
    UNKNOWN = auto()  # so no proof may take it for a smooth function


class Error(Flag):
    """How the numeric route judges the error of a value, beyond repeating the evaluation with noise."""

    NONE = 0  # it only copies numbers
    ROUNDING = auto()  # noise is added to the value
    OPERANDS = auto()  # the arguments are evaluated at the same point, and are examined in turn
    DIVISOR = auto()  # the value is worthless unless the first argument has a small relative error,
    ARGUMENT = auto()  # or a small error relative to the larger of itself and 1,
    INVERTED = auto()  # or is a matrix that its error cannot make singular


@dataclass(frozen=True)
class Binding:
    """The values that a node gives to variables in `body`. None stands for a value that no expression describes."""

    body: Node
    values: Mapping[Variable, Node | None] = field(default_factory=dict)
    over: tuple[Variable, ...] = ()
    """Variables in the values that run through [0, 1]."""
    approached: bool = False
    """Whether the values are those of a limit, which are never reached."""


@dataclass(frozen=True)
class Traits:
    """No field has a default, since a forgotten one could give a wrong verdict."""

    method: Method
    smoothness: Smoothness
    error: Error
    _: KW_ONLY
    binds: Callable[[Node], Iterable[Binding]] | None
    """Each place at which a node evaluates the arguments in which it binds variables."""
    differentiates: Callable[[Node], Sequence[Variable]] | None
    """The variables by which a node differentiates."""


@dataclass(frozen=True, eq=False)
class Operation(Generic[P]):
    """What a node does to its arguments. P is the type of the node's `data`, and `home` the module that declares it."""

    name: str
    home: str
    traits: Traits = field(repr=False)

    def __post_init__(self) -> None:
        if _DECLARED.setdefault(self.name, self) is not self:
            raise ValueError(f"the operation {self.name} is declared twice")

    def __reduce__(self) -> tuple[object, ...]:
        return _declared, (self.name, self.home)


_DECLARED: dict[str, object] = {}


def _declared(name: str, home: str) -> object:
    importlib.import_module(home)
    return _DECLARED[name]
