"""What a name stands for at a place in an expression, as far as that is known without reading its definition."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...model import tree
from ...model.errors import InputError
from ...model.suite import FUNCTION, Function
from ...model.syntax import DEEPEST, Syntax
from ...model.tree import SYMBOL, Node, is_a
from ...vocabulary import SPELLINGS
from ...words import arrays
from ...words.arguments import Bound
from .source import Source
from .undeclared import INFINITY_NAMES


class Names:
    """`declared` has the symbols, the unspecified functions and the networks. Both it and `definitions` shadow our names.

    `letters` are the symbols that nobody declared, and that are real by default.
    """

    def __init__(
        self, declared: Mapping[str, Node], definitions: Mapping[str, Source], letters: Collection[str]
    ) -> None:
        self.declared, self.definitions, self.letters = declared, definitions, letters
        self.used: dict[str, Source] = {}  # the definitions that were looked up
        self.mentioned: set[str] = set()  # the declared names that were looked up

    def is_shadowed(self, name: str, bound: Bound) -> bool:
        """Whether the name is bound, defined or declared, and so hides a word or a constant of ours."""
        return name in dict(bound) or name in self.definitions or name in self.declared

    def parameters(self, name: str, bound: Bound) -> tuple[str, ...]:
        """The parameters of the definition that the name stands for here."""
        return self.definitions[name].parameters if name in self.definitions and name not in dict(bound) else ()

    def function(self, name: str, bound: Bound) -> Function | None:
        """The unspecified function that the name stands for here."""
        node = None if name in dict(bound) or name in self.definitions else self.declared.get(name)
        if node is None or not is_a(node, FUNCTION):
            return None
        self.mentioned.add(name)
        return node.data

    def is_callable(self, name: str, bound: Bound) -> bool:
        if not self.is_shadowed(name, bound):
            return name in SPELLINGS
        return bool(self.function(name, bound) or self.parameters(name, bound))

    def arity(self, name: str, bound: Bound) -> int | None:
        """The number of a name's arguments, or None if nobody declared or defined it."""
        if not self.is_shadowed(name, bound) or (
            name in self.letters and name not in {*dict(bound), *self.definitions}
        ):
            return None
        function = self.function(name, bound)
        return len(function.variables if function else self.parameters(name, bound))

    def is_transposed(self, base: Node, bound: Bound) -> bool:
        """Whether ^T after the base is the transpose."""
        if not self.is_shadowed("T", bound):
            return bool(base.shape) or base.op is arrays.MATMUL
        if base.shape and ("T" not in self.letters or "T" in dict(bound) or "T" in self.definitions):
            raise InputError("T is declared, so ^T is a power: write A.T for the transpose")
        return bool(base.shape)

    def is_bare(self, syntax: Syntax, bound: Bound) -> bool:
        """Whether it is just the name of a declared symbol, an entry of one, or a list of those."""
        if syntax.kind == "name":
            return (
                syntax.text in self.declared
                and syntax.text not in {*self.definitions, *dict(bound)}
                and self.declared[syntax.text].op in (SYMBOL, tree.ARRAY)
            )
        parts = syntax.parts[:1] if syntax.kind == "index" else syntax.parts
        return syntax.kind in ("group", "list", "index") and all(self.is_bare(part, bound) for part in parts)

    def infinite(self, syntax: Syntax, bound: Bound) -> int:
        """1 for oo and −1 for -oo, also through definitions. Anything else is 0."""
        side, seen = 1, set[str]()
        while True:
            name = syntax.text if syntax.kind == "name" else ""
            if syntax.kind in ("signed", "group") and len(syntax.parts) == 1:
                side, syntax = -side if syntax.signs == ("-",) else side, syntax.parts[0]
            elif name in self.definitions and name not in {*dict(bound), *seen} and not self.parameters(name, bound):
                seen.add(name)
                syntax = self.definitions[name].syntax.parts[0]
            elif name in INFINITY_NAMES and not self.is_shadowed(name, bound):
                self.used.update({own: self.definitions[own] for own in sorted(seen)})
                return side
            else:
                return 0

    def text(self, syntax: Syntax) -> str:
        """The text of an option: in quotes, bare, or through a definition."""
        for _ in range(DEEPEST):
            if syntax.kind != "name" or syntax.text not in self.definitions:
                break
            following = self.definitions[syntax.text].syntax.parts[0]
            if following.kind not in ("name", "string") or following.text == syntax.text:
                break
            self.used[syntax.text] = self.definitions[syntax.text]
            syntax = following
        return syntax.text[1:-1] if syntax.kind == "string" else str(syntax)

    def names_in(self, syntax: Syntax, bound: Bound) -> list[str]:
        """The names in an expression. An unspecified function without its arguments mentions its variables."""
        if syntax.kind != "name":
            inner = [name for part in syntax.parts for name in self.names_in(part, bound)]
            return [syntax.text, *inner] if syntax.kind == "call" else inner
        function = self.function(syntax.text.rstrip("'"), bound)
        return [own.name for own in function.variables] if function else [syntax.text]
