"""The arguments of one use of a word, matched to its signature and checked as its rule asks for them."""

from __future__ import annotations

import itertools
import json
from collections.abc import Collection, Sequence
from typing import Protocol

from ..model import tree
from ..model.errors import InputError, OutOfRange, suggestion
from ..model.operations import Origin, Variable, is_fixed
from ..model.suite import Argument, Related, Relation, WordUse
from ..model.syntax import Syntax
from ..model.tree import ARRAY, NUMBER, SYMBOL, Coords, Kind, Node, data_in, is_a

Bound = frozenset[tuple[str, Node]]
"""Names that an enclosing word has brought into scope."""

LARGEST_DIMENSION, LARGEST_SIZE = 32, 1024
"""Of a written metric's coordinates, and of an array along one axis."""


class Reader(Protocol):
    """What a rule needs of the elaborator, in readers/text/elaborate.py."""

    letters: Collection[str]

    def node(self, syntax: Syntax, bound: Bound) -> Node: ...
    def value(self, syntax: Syntax, bound: Bound) -> Node: ...
    def with_definitions(self, node: Node, bound: Bound) -> Node: ...
    def text(self, syntax: Syntax) -> str: ...
    def variable(self, syntax: Syntax, bound: Bound) -> Node | None: ...
    def is_bare(self, syntax: Syntax, bound: Bound) -> bool: ...
    def infinite(self, syntax: Syntax, bound: Bound) -> int: ...
    def independent(self) -> list[Variable]: ...


class Arguments:
    """In a signature, `name=` is optional, `*name` takes the remaining arguments, and `**name` the remaining keywords."""

    def __init__(self, word: str, signature: str, syntax: Syntax, elaborator: Reader, bound: Bound) -> None:
        self.word, self._signature, self._elaborator, self._bound = word, signature, elaborator, bound
        self._parts, self._read, self._names = syntax.parts, dict[int, Argument](), dict[Node, str]()
        parameters = signature[signature.index("(") + 1 : -1].split(", ")
        names = [p.partition("=")[0] for p in parameters if p[0] != "*"]
        self._defaults = {name: value.strip("'") for name, _, value in (p.partition("=") for p in parameters) if value}
        positional = [part for part in syntax.parts if part.kind != "keyword"]
        self._given = dict(zip(names, positional, strict=False))
        self.rest = positional[len(names) :]
        self._unrolled = False
        self.keywords: list[Syntax] = []
        self.binders: list[str] = []  # the names that the rule has bound
        if self.rest and not any(p[0] == "*" and p[1] != "*" for p in parameters):
            raise self.rest[0].error(f"too many arguments for {signature}")
        for part in syntax.parts:
            if part.kind != "keyword":
                continue
            if parameters[-1].startswith("**"):
                self.keywords.append(part)
            elif part.text not in names:
                raise part.error(f"{signature} has no option {part.text}" + suggestion(part.text, names))
            elif self._given.setdefault(part.text, part.parts[0]) is not part.parts[0]:
                raise part.error(f"{part.text} is given twice")
        if missing := [p for p in parameters if p.isidentifier() and p not in self._given]:
            raise InputError(f"{signature} needs its argument {missing[0]}")

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def is_keyword(self, name: str) -> bool:
        return any(part.kind == "keyword" and part.text == name for part in self._parts)

    @property
    def taken(self) -> frozenset[Variable]:
        """The variables of all that enclosing words have brought into scope."""
        return frozenset[Variable]().union(*(node.free for _, node in self._bound))

    def use(self, notation: str | None) -> WordUse:
        """The arguments as the rule has read them. One that it read several times is given as it was at first."""

        def shown(part: Syntax) -> Argument:
            if found := self._read.get(id(part)):
                return found
            if part.kind in ("relation", "draw"):
                drawn = [tree.symbol(Variable(part.text))] if part.kind == "draw" else []
                return Related([*drawn, *map(shown, part.parts)], part.signs or ("~",))
            return [*map(shown, part.parts)] if part.kind == "list" else tree.symbol(Variable(str(part)))

        given = [
            (part.text, shown(part.parts[0])) if part.kind == "keyword" else ("", shown(part)) for part in self._parts
        ]
        return WordUse(self.word, notation, given, self._names, unrolled=self._unrolled)

    def _noted(self, which: str | Syntax, node: Node) -> Node:
        self._read.setdefault(id(self.syntax(which)), node)
        return node

    def with_rest(self, *names: str) -> list[Syntax]:
        return [*map(self.syntax, names), *self.rest]

    def syntax(self, which: str | Syntax) -> Syntax:
        return self._given[which] if isinstance(which, str) else which

    def error(self, which: str | Syntax, message: str) -> InputError:
        return self.syntax(which).error(message)

    def _wrong(self, which: str | Syntax, wanted: str, found: Node, advice: str = "") -> InputError:
        return self.error(which, f"{self._signature} needs {wanted} here, not {found.describe()}{advice}")

    def _within(self, which: str | Syntax, bound: Bound) -> Bound:
        if id(self.syntax(which)) not in self._read:
            self._unrolled |= any(node.op is NUMBER for _, node in bound)
        names = dict(bound)
        self._names.update((node, name) for name, node in bound if node.shape or node.op is SYMBOL)
        return frozenset(item for item in self._bound if item[0] not in names) | bound

    def value(self, which: str | Syntax, bound: Bound = frozenset()) -> Node:
        scope = self._within(which, bound)
        return self._noted(
            which, self._elaborator.with_definitions(self._elaborator.value(self.syntax(which), scope), scope)
        )

    def scalar(self, which: str | Syntax) -> Node:
        node = self.value(which)
        if node.shape:
            raise self._wrong(which, "a scalar", node)
        return node

    def end(self, which: str) -> Node:
        """A scalar, ∞ or −∞."""
        side = self._elaborator.infinite(self.syntax(which), self._bound)
        return self._noted(which, tree.make(tree.INFINITY, side)) if side else self.scalar(which)

    def relations(self, which: str | Syntax, bound: Bound = frozenset()) -> list[Relation]:
        """The links of a condition between scalars, such as 0 < x <= 1."""
        if (syntax := self.syntax(which)).kind != "relation":
            raise syntax.error(f"{self._signature} needs a condition here, such as x > 0 or j == 1")
        sides = [self.value(part, bound) for part in syntax.parts]
        for part, side in zip(syntax.parts, sides, strict=True):
            if side.shape:
                raise self._wrong(part, "a scalar", side)
        return [*map(Relation, sides, syntax.signs, sides[1:])]

    def vector(self, which: str, size: int | None = None, bound: Bound = frozenset()) -> Node:
        node = self.value(which, bound)
        if len(node.shape) != 1 or size not in (None, node.shape[0]):
            raise self._wrong(which, "a vector" + (f" of shape [{size}]" if size else ""), node)
        return node.as_row(False)

    def square(self, which: str, bound: Bound = frozenset()) -> Node:
        node = self.value(which, bound)
        if len(node.shape) != 2 or node.shape[0] != node.shape[1]:
            raise self._wrong(which, "a matrix of square shape", node)
        return node

    def of_kind(self, which: str | Syntax, *kinds: Kind) -> Node:
        node = self._noted(which, self._elaborator.value(self.syntax(which), self._bound))
        if node.kind not in kinds:
            raise self._wrong(
                which, f"a {' or '.join(kinds)}", node, f": give it coordinates with {kinds[0]}([x, y], ...)"
            )
        return node

    def layers(self, which: str) -> list[Node]:
        node = self.node(which)
        maps = list(node.args) if node.op is ARRAY else []
        if not maps or any(layer.kind != "map" for layer in maps):
            raise self._wrong(which, "a list of maps", node)
        for k, (inner, outer) in enumerate(itertools.pairwise(maps)):
            if inner.shape[0] != tree.dimension(outer.coords):
                message = f"layer {k} has {inner.shape[0]} outputs and the next has {len(outer.coords)} inputs"
                raise self.error(which, f"{message}: the shapes differ")
        return maps

    def node(self, which: str | Syntax, bound: Bound = frozenset()) -> Node:
        return self._noted(which, self._elaborator.node(self.syntax(which), self._within(which, bound)))

    def count(self, which: str | Syntax, most: int) -> int:
        node = self.value(which)
        if not is_a(node, NUMBER) or node.data.denominator != 1 or not 1 <= node.data <= most:
            kind = OutOfRange if node.op is NUMBER else InputError
            raise self.syntax(which).error(f"{self._signature} needs a whole number from 1 to {most} here", kind)
        return int(node.data)

    def size(self, which: str | Syntax) -> int:
        """A whole number, or a Size."""
        found = tree.as_size(self.value(which))
        return found if found and not is_fixed((found,)) else self.count(which, LARGEST_SIZE)

    def symbols(self, which: str | Syntax, most: int = LARGEST_SIZE) -> Coords:
        """A symbol, a list of different symbols, or one whole vector."""
        node = self.value(which)
        if is_a(node, SYMBOL) and len(node.shape) == 1:
            return (node.data,)
        items = tree.entries(node) if len(node.shape) < 2 else [node]
        found = data_in(items, SYMBOL)
        if len(found) < len(items):
            raise self.error(which, f"{self._signature} needs different declared symbols here")
        if len(found) > most:
            raise self.error(which, f"there may be {most} coordinates at most")
        return tuple(found)

    def array_of_symbols(self, which: str | Syntax) -> Node:
        node = self.value(which).as_row(False)
        if not tree.is_symbols(node) or len(node.free) < len(tree.variables(node)):
            raise self.error(which, f"{self._signature} needs different declared symbols here")
        return node

    def index(self, which: str) -> tuple[Variable, Bound]:
        """A new variable for whole numbers, under this name."""
        if (syntax := self.syntax(which)).kind != "name":
            raise syntax.error(f"{self._signature} needs the name of a variable here")
        depth = max(
            [0, *(1 + own.entry[0] for _, node in self._bound for own in node.free if own.origin is Origin.INDEX)]
        )
        variable = Variable(syntax.text, (depth,), Origin.INDEX)
        return variable, frozenset({(syntax.text, self._noted(which, tree.symbol(variable)))})

    def binder(self, which: str | Syntax) -> tuple[Node, Bound]:
        """The symbol, or array of symbols, that the word binds, and the names that this brings into scope."""
        syntax = self.syntax(which)
        if syntax.kind not in ("name", "keyword"):
            raise syntax.error(f"{self._signature} needs the name of a variable here")
        known = self._elaborator.variable(syntax, self._bound)
        node = self._noted(which, known or tree.symbol(Variable(syntax.text)))
        self.binders.append(syntax.text)
        return node, frozenset(() if known and syntax.text not in dict(self._bound) else {(syntax.text, node)})

    def variable(self, which: str) -> tuple[Variable, Bound]:
        node, bound = self.binder(which)
        if node.shape:
            raise self._wrong(which, "a scalar variable", node)
        return node.data_of(SYMBOL), bound

    def varying(self, which: str, node: Node, names: Sequence[Variable], bare: bool = True, each: bool = False) -> Node:
        """The operand of derivatives by these symbols, unless a constant in it looks meant as their function.

        That is an undeclared letter or, with `bare`, a symbol that stands alone, if the derivatives are then zero,
        or with `each`, if one of them is.
        """
        wraps = node.kind in ("map", "field") and len(node.args) == 1 and node.args[0].shape == node.shape
        free = (node.args[0] if wraps else node).free - {node.time}  # a map's coordinates are free, used or not
        own = {name.name for name in (*names, *node.coords)}
        constants = sorted(name for name in free if name.name not in own)
        vanishes = any(name not in free for name in names) if each else free.isdisjoint(names)
        self.unsubscripted(which, constants if vanishes else self._letters(constants), names)
        if vanishes:
            alone = bare and self._elaborator.is_bare(self.syntax(which), self._bound)
            letters = {*self._elaborator.letters} - {*self._elaborator.independent()}
            if name := next((own for own in constants if alone or own in letters), None):
                raise self._constant(which, f"this derivative is zero, because {name}", name, names, not alone)
        return node

    def unsubscripted(self, which: str, constants: Collection[Variable] | Node, names: Sequence[Variable]) -> None:
        """Refuse a constant, or an undeclared letter of a node, that has one of the variables in its subscript."""
        if isinstance(constants, Node):
            constants = self._letters(constants.free - {*names})
        variables = {*names, *self._elaborator.independent()} if constants else set()
        for name in sorted(constants):
            parts = name.name.split("_")[1:]
            parts += [letter for part in parts if set(part) <= variables for letter in part]  # as in u_xy
            if inside := [own for own in names if own in parts]:
                start = f"although {inside[0]} is in its subscript, {name}"
                raise self._constant(which, start, name, inside, name in self._elaborator.letters)

    def _letters(self, variables: Collection[Variable]) -> list[Variable]:
        return [own for own in variables if own in self._elaborator.letters]

    def _constant(
        self, which: str, start: str, name: Variable, names: Sequence[Variable], declarable: bool
    ) -> InputError:
        variables = {own.name for own in (*names, *self._elaborator.independent())} - {name.name}
        declaration = f"{{ of = {json.dumps(sorted(variables), ensure_ascii=False)} }}"
        own = name.name
        advice = f"To make it a function, declare {own} = {declaration} under [symbols], or pass --symbol '{own}={declaration}'"
        if declarable:
            advice += f". If it is a constant, declare it: {name}=real"
        return self.error(which, f"{start} is taken for a constant. {advice}")

    def text(self, name: str) -> str:
        if name not in self:
            return self._defaults[name]
        self._read[id(self._given[name])] = found = self._elaborator.text(self._given[name])
        return found

    def choice(self, name: str, *options: str) -> str:
        found = self.text(name)
        if found not in options:
            raise self.error(name, f"{name} of {self.word} is one of {', '.join(map(repr, options))}, not {found!r}")
        return found
