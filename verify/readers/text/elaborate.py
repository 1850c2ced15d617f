"""From syntax to the checked tree: names are looked up, definitions expand in place, and words check their arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction

from ...model import tree
from ...model.errors import InputError, Unavailable, every, undeclared_array
from ...model.operations import Origin, Shape, Variable
from ...model.suite import FUNCTION, OURS, UNAVAILABLE, Conventions, Function, Mark, Relation, Spelling, WordUse
from ...model.syntax import DEEPEST, Syntax
from ...model.tree import NUMBER, SYMBOL, Node, is_a
from ...vocabulary import SPELLINGS, WORDS
from ...words import arrays, calculus, conventions, limits, scalars
from ...words.arguments import Arguments, Bound
from ...words.limits.relations import refuse_misplaced
from ...words.objects.line_elements import differential, has_differentials
from ...words.probability import comparison
from ...words.topic import Word, meaning_of
from ..latex.claims import in_plain
from . import arithmetic, parameters
from .parser import parse
from .source import Key, Source, located
from .undeclared import INFINITY_NAMES, advice_on

_MOST_STEPS = 100_000
_MATRIX_NORMS = {"F": ["frobenius"], "2": ["spectral_norm"], "op": ["spectral_norm"]}
_VECTOR_NORMS = {"1": ["abs", "sum"], "2": ["norm"], "F": ["norm"], "oo": ["abs", "max"], "inf": ["abs", "max"]}
"""By the subscript, the words that are applied in turn."""


class Elaborator:
    """`declared` has the symbols, the unspecified functions and the networks. Both it and `definitions` shadow our names.

    `letters` are the symbols that nobody declared, and that are real by default.
    """

    def __init__(
        self,
        declared: Mapping[str, Node],
        definitions: Mapping[str, Source],
        conventions: Conventions = OURS,
        letters: Collection[str] = (),
    ) -> None:
        self._declared, self._definitions, self._conventions = declared, definitions, conventions
        self.letters = letters
        self._expanded: dict[tuple[str, Bound, tuple[Node, ...]], Node | InputError] = {}
        self._arguments: Bound = frozenset()  # of the definition that is being read
        self._hidden: Bound = frozenset()  # the names from outside that its parameters hide
        self._open: list[str] = []
        self._open_texts: list[tuple[Key, Syntax]] = []
        self._depth = self._steps = 0
        self._is_rough = False  # whether O or approx was met
        self.used: dict[str, Source] = {}
        self.mentioned: set[str] = set()  # the declared names that were looked up
        self.frequencies: frozenset[Variable] = frozenset()  # at which characteristic functions are compared
        self.spelling = Spelling()
        self.structures: dict[Node, Key] = {}  # each metric, algebra or homogeneous space that was written, and where

    def expression(self, source: Source, bound: Bound = frozenset()) -> Node:
        with self._reading(source, bound) as chain:
            if chain.signs:
                raise chain.parts[1].error(
                    f"{chain.signs[0]} makes this a relation, and only an expression can stand here"
                )
            found = self.node(chain.parts[0], bound)
            if self._is_rough and not self._open:
                refuse_misplaced([found])
            return found

    def relations(self, source: Source) -> list[Relation]:
        """Each link of a chain such as 0 < x < 1."""
        with self._reading(source) as chain:
            if not chain.signs:
                raise chain.error("this needs a relation: ==, <, <=, > or >=")
            sides, found = every(self._side, chain.parts), list[Relation]()
            for left, sign, right, syntax in zip(sides, chain.signs, sides[1:], chain.parts[1:], strict=False):
                with located(syntax=syntax):
                    written = Relation(left, "==" if sign == "=" else sign, right)
                    is_law = "distribution" in (left.kind, right.kind)
                    found += [comparison.compared(written, self._frequency)] if is_law else arithmetic.links(written)
            if self._is_rough:
                refuse_misplaced(side for own in found for side in (own.left, own.right))
            if len(chain.signs) > 1 and any(own.written for own in found):
                raise chain.error("an equation with O, approx, oo or distributions cannot be part of a chain")
            return found

    def _side(self, syntax: Syntax) -> Node:
        if side := self.infinite(syntax, frozenset()):
            return tree.make(tree.INFINITY, side)
        node = self.node(syntax, frozenset())
        return self.settled(node if node.kind == "distribution" else self._valued(node, syntax))

    def _frequency(self, shape: Shape) -> Node:
        name = "frequency"
        while self._shadowed(name, frozenset()):
            name += "_"
        self.frequencies |= (symbols := tree.symbols(name, shape)).free
        return symbols

    def settled(self, node: Node, bound: Bound = frozenset()) -> Node:
        """With the definitions of its free symbols applied. A network mentions its inputs without their names."""
        names = sorted(
            name
            for name in node.free
            if not name.entry
            and name.origin is Origin.USER
            and name.name in self._definitions
            and name.name not in dict(bound)
        )
        return tree.at(node, {name: self._variable(name, bound) for name in names})

    def infinite(self, syntax: Syntax, bound: Bound) -> int:
        """1 for oo and −1 for -oo, also through definitions. Anything else is 0."""
        side, seen = 1, set[str]()
        while True:
            name = syntax.text if syntax.kind == "name" else ""
            if syntax.kind in ("signed", "group") and len(syntax.parts) == 1:
                side, syntax = -side if syntax.signs == ("-",) else side, syntax.parts[0]
            elif name in self._definitions and name not in {*dict(bound), *seen} and not self._parameters(name, bound):
                seen.add(name)
                syntax = self._definitions[name].syntax.parts[0]
            elif name in INFINITY_NAMES and not self._shadowed(name, bound):
                self.used.update({own: self._definitions[own] for own in sorted(seen)})
                return side
            else:
                return 0

    def defines(self, name: str) -> bool:
        return name in self._definitions

    def independent(self) -> list[Variable]:
        """The variables of the functions, and those that the whole expression differentiates by."""
        found = [name for function in tree.data_in(self._declared.values(), FUNCTION) for name in function.variables]
        pending = [self._open_texts[-1][1]]
        for part in pending:
            pending += part.parts
            if (part.kind, part.text) == ("call", calculus.DIFF.name):
                found += [Variable(own.text) for own in part.parts[1:] if own.kind == "name"]
        return list(dict.fromkeys(found))

    def _variable(self, name: Variable, bound: Bound) -> Node:
        """What a variable of a function or a network stands for here."""
        if (value := self._name(name.name, bound)).shape != name.shape:
            raise InputError(
                f"{name.name} is the variable of a function, so it is {tree.symbol(name).describe()}, not {value.describe()}"
            )
        return value

    def is_bare(self, syntax: Syntax, bound: Bound) -> bool:
        """Whether it is just the name of a declared symbol, an entry of one, or a list of those."""
        if syntax.kind == "name":
            return (
                syntax.text in self._declared
                and syntax.text not in {*self._definitions, *dict(bound)}
                and self._declared[syntax.text].op in (SYMBOL, tree.ARRAY)
            )
        parts = syntax.parts[:1] if syntax.kind == "index" else syntax.parts
        return syntax.kind in ("group", "list", "index") and all(self.is_bare(part, bound) for part in parts)

    @contextmanager
    def _reading(self, source: Source, bound: Bound = frozenset()) -> Iterator[Syntax]:
        with located(source.key):
            self._open_texts.append((source.key, syntax := source.syntax))
            try:
                if "$" in source.text:
                    text = in_plain(
                        source.text,
                        lambda name: self._arity(name, bound),
                        lambda own: self._probe(own, bound),
                        self.letters,
                    )
                    self._open_texts[-1] = source.key, (syntax := parse(text))
                    self.spelling.translations[source.text] = text
                yield syntax
            finally:
                self._open_texts.pop()

    def _arity(self, name: str, bound: Bound) -> int | None:
        """The number of a name's arguments, or None if nobody declared or defined it."""
        if not self._shadowed(name, bound) or (name in self.letters and name not in {*dict(bound), *self._definitions}):
            return None
        function = self._function(name, bound)
        return len(function.variables if function else self._parameters(name, bound))

    def _probe(self, text: str, bound: Bound) -> Node | None:
        with suppress(InputError):
            return self.node(parse(text).parts[0], bound)
        return None

    def value(self, syntax: Syntax, bound: Bound) -> Node:
        return self._valued(self.node(syntax, bound), syntax)

    def _valued(self, node: Node, syntax: Syntax) -> Node:
        if node.kind in ("distribution", "diffusion"):
            use = "E, pdf or KL" if node.kind == "distribution" else "transition or fokker_planck"
            raise syntax.error(f"a {node.kind} has no value: it can only be an argument of a word such as {use}")
        if node.kind == "experiment":
            raise syntax.error(f"an experiment has no value: measure it, as in statistic({syntax}, 'error_rate')")
        if node.kind == "space":
            raise syntax.error("a space has no value: it can only be the first argument of a word such as distance")
        if node.kind == "layers":
            raise syntax.error("maps of different sizes do not make an array")
        return node

    def _values(self, parts: Iterable[Syntax], bound: Bound) -> list[Node]:
        return every(lambda part: self.value(part, bound), parts)

    def node(self, syntax: Syntax, bound: Bound) -> Node:
        self._depth, self._steps = self._depth + 1, self._steps + 1
        if self._steps > _MOST_STEPS:
            raise InputError(f"with its definitions, an expression may have {_MOST_STEPS:,} parts at most")
        try:
            with located(syntax=syntax):
                if self._depth > 2 * DEEPEST:
                    raise InputError(f"the expression is nested more than {DEEPEST} deep")
                found = self._node(syntax, bound)
                self._mark(Mark.NUMBER, syntax, found.op is NUMBER and syntax.kind != "number")
                return found
        finally:
            self._depth -= 1

    def _mark(self, mark: Mark, syntax: Syntax, applies: bool = True) -> None:
        if applies:
            self.spelling.marks.add((mark, syntax.source, syntax.start))

    def _node(self, syntax: Syntax, bound: Bound) -> Node:
        parts = syntax.parts
        match syntax.kind:
            case "number":
                if len(syntax.text) > 3000 or re.search(r"[eE][+-]?0*[1-9]\d{4}", syntax.text):
                    raise InputError("a number may have 3,000 digits at most")
                return tree.number(Fraction(syntax.text))
            case "name":
                return self._name(syntax.text, bound)
            case "group":
                if len(parts) != 1:
                    raise InputError("round brackets hold one expression; a list is written [a, b], and decimals 0.5")
                return self.node(parts[0], bound)
            case "list" if parts and all(part.kind == "list" for part in parts):
                return arithmetic.table(every(lambda row: self._values(row.parts, bound), parts))
            case "list":
                return arithmetic.stacked(self._values(parts, bound))
            case "signed":
                value = self.value(parts[0], bound)
                return tree.negative(value) if syntax.signs == ("-",) else value
            case "sum":
                terms = zip(("+", *syntax.signs), self._values(parts, bound), strict=True)
                return arithmetic.total([tree.negative(t) if sign == "-" else t for sign, t in terms])
            case "product":
                return self._product(syntax, bound)
            case "word":
                return self._notation(syntax, bound)
            case "string":
                raise InputError("text in quotes can only be an option, as in reading='matrix'")
            case "relation":
                raise InputError("a relation can only stand here as the condition of piecewise or Pr")
            case "draw":
                raise InputError("a draw can only stand in a word such as E, as in E(x^2, x ~ Normal(0, 1))")
            case "keyword":
                raise InputError(f"{syntax.text}= can only stand among a word's arguments")
        factors = self._factors(syntax, bound)
        return factors[0] if len(factors) == 1 else arithmetic.product(factors)

    def _notation(self, syntax: Syntax, bound: Bound) -> Node:
        """A.T, |x|, ||v|| or <u, v>. A subscript is a metric, or names the kind of norm."""
        word, parts = syntax.text, syntax.parts
        first = self.value(parts[0], bound)
        if word == "abs" and first.shape:
            length = "||v|| for the length" if len(first.shape) == 1 else "det(A), ||A||_F or ||A||_2"
            raise InputError(
                f"bars around {first.describe()} are ambiguous: write {length}, or abs(...) for each entry"
            )
        if word != "abs" and not first.shape and first.free and all(own in self.letters for own in first.free):
            raise InputError(undeclared_array(min(first.free)))
        kind = (parts[1].text or str(parts[1])) if word == "norm" and parts[1:] else ""
        if word == "norm" and not first.shape and kind in ("", "1", "2"):
            return self._of_values("abs", syntax, first)
        if word == "norm" and len(first.shape) == 2:
            if kind not in _MATRIX_NORMS:
                raise InputError(
                    "say which norm of the matrix: ||A||_F for Frobenius's, or ||A||_2 for the spectral one"
                )
            words = _MATRIX_NORMS[kind]
        elif kind in _VECTOR_NORMS and not self._shadowed(kind, bound):
            words = _VECTOR_NORMS[kind]
        elif kind and parts[1].kind == "number":
            raise parts[1].error("a vector's norm has the subscript 1, 2 or oo, or a matrix or metric")
        else:
            return self._of_values(word, syntax, first, *self._values(parts[1:], bound))
        return functools.reduce(lambda value, name: self._of_values(name, syntax, value), words, first)

    def _of_values(self, word: str, place: Syntax, *values: Node) -> Node:
        """A word of arguments that have been read already, under names that no text can have."""
        given = {f"#{k}": value for k, value in enumerate(values)}
        parts = [replace(place, kind="name", text=name, parts=()) for name in given]
        return self._by_rule(WORDS[word], replace(place, parts=(*parts,)), frozenset(given.items()))[0]

    def _product(self, syntax: Syntax, bound: Bound) -> Node:
        def factor(item: tuple[str, Syntax]) -> Node:
            sign, part = item
            with located(syntax=part):
                if sign == "/":
                    return arithmetic.reciprocal(self._single(part, bound, "a/(b*c) or (a/b)*c"))
                return self.value(part, bound)

        signed = list(zip(("*", *syntax.signs), syntax.parts, strict=True))
        factors: list[Node] = []
        for (sign, part), value in zip(signed, every(factor, signed), strict=True):
            if sign == "@":
                with located(syntax=part):
                    factors = [arrays.matmul(left := arithmetic.product(factors), value)]
                self._mark(Mark.DOT, part, len(left.shape) == 1 and not (left.row or value.row))
            else:
                factors.append(value)
        return arithmetic.product(factors)

    def _single(self, syntax: Syntax, bound: Bound, ways: str) -> Node:
        """A divisor or an exponent, which must not run on into a product."""
        if syntax.kind == "signed":
            value = self._single(syntax.parts[0], bound, ways)
            return tree.negative(value) if syntax.signs == ("-",) else value
        factors = self._factors(syntax, bound)
        if len(factors) > 1:
            raise syntax.error(f"{syntax} is ambiguous here: add brackets, as in {ways}")
        return factors[0]

    def _factors(self, syntax: Syntax, bound: Bound) -> list[Node]:
        """The factors that stand side by side. A power or an index belongs to the last one."""
        parts = syntax.parts
        with located(syntax=syntax):
            if syntax.kind == "adjacent":
                return self._adjacent(list(parts), bound)
            if syntax.kind == "call":
                return self._call(syntax, bound)
            if syntax.kind == "power":
                *rest, base = self._factors(parts[0], bound)
                if (exponent := str(parts[1])).endswith(".T"):
                    raise parts[1].error("a transpose after an exponent is ambiguous: add brackets, as in (A^2).T")
                if (raised := re.sub(r"[(){}\s]", "", exponent)) in ("T", "-T") and self._transposes(base, bound):
                    base = base if raised == "T" else self._of_values("inv", syntax, base)
                    return [*rest, self._of_values("transpose", syntax, base)]
                return [*rest, arithmetic.power(base, self._single(parts[1], bound, "a^(b*c) or (a^b)*c"))]
            if syntax.kind == "index":
                *rest, base = self._factors(parts[0], bound)
                sized = any(own.op in (NUMBER, tree.INTEGER) for own in self._declared.values())
                if sized and len(parts) <= 3 and arrays.blocks.is_listed(base):  # which may be so at some sizes only
                    raise InputError("an index on a list of matrices is ambiguous: write block(...) for its entries")
                indices = [self.value(part, bound) for part in parts[1:]]
                for part, index in zip(parts[1:], indices, strict=True):
                    self._mark(Mark.AXIS, part, not tree.is_whole(index))
                return [*rest, arithmetic.entry(base, indices)]
        return [self.value(syntax, bound)]

    def _transposes(self, base: Node, bound: Bound) -> bool:
        """Whether ^T after it is the transpose."""
        if not self._shadowed("T", bound):
            return bool(base.shape) or base.op is arrays.MATMUL
        if base.shape and ("T" not in self.letters or "T" in dict(bound) or "T" in self._definitions):
            raise InputError("T is declared, so ^T is a power: write A.T for the transpose")
        return bool(base.shape)

    def _adjacent(self, parts: list[Syntax], bound: Bound) -> list[Node]:
        factors: list[Node] = []
        while parts:
            part = parts.pop(0)
            if parts and _leftmost(parts[0]).kind == "number":
                raise parts[0].error("a number after another factor is ambiguous: write * or ^ before it")
            if parts and str(part).endswith(".") and _leftmost(parts[0]).text == "T" and parts[0].start == part.end:
                raise part.error(f"{part}T is ambiguous: write * for a product, or add brackets, as in (A^2).T")
            if parts and part.kind == "power":
                if parts[0].kind == "group" and (raised := self._raised_call(part, parts[0], bound)):
                    factors.append(raised)
                    del parts[0]
                    continue
                base = part.parts[0]
                if (
                    parts[0].start == part.end
                    and (base.kind == "number" or base.text == "e")
                    and str(part)[-1].isdigit()
                ):
                    raise part.error(f"{part}{parts[0]} is ambiguous: put the whole exponent in brackets, or write *")
            factors += self._factors(part, bound)
        return factors

    def _raised_call(self, power: Syntax, group: Syntax, bound: Bound) -> Node | None:
        """sin^2(x), which is sin(x)^2."""
        head, exponent = power.parts
        if head.kind == "name" and head.text.endswith("'"):
            raise power.error(f"{power}{group} is ambiguous: write {head.text}{group}^{exponent}, or {power}*{group}")
        if head.kind != "name" or not self._callable(head.text, bound):
            return None
        if head.text in self._declared and any(has_differentials(self.value(p, bound)) for p in group.parts):
            return None
        count = self.value(exponent, bound)
        call = replace(group, kind="call", text=head.text, start=head.start)
        applied = self._call(call, bound)[0]
        own = self._declared.get(head.text)
        if (
            not is_a(count, NUMBER)
            or count.data <= 0
            or (own is not None and applied is not self._name(head.text, bound))
        ):
            inside = ", ".join(map(str, group.parts))
            advice = f"{power}*({inside})" if own else f"a{head.text}({inside}) for an inverse function"
            raise power.error(f"{power}({inside}) is ambiguous: write {head.text}({inside})^{exponent}, or {advice}")
        self._mark(Mark.RAISED, head)
        return arithmetic.power(applied, count)

    def _function(self, name: str, bound: Bound) -> Function | None:
        """The unspecified function that the name stands for here."""
        node = None if name in dict(bound) or name in self._definitions else self._declared.get(name)
        if node is None or not is_a(node, FUNCTION):
            return None
        self.mentioned.add(name)
        return node.data

    def _callable(self, name: str, bound: Bound) -> bool:
        if not self._shadowed(name, bound):
            return name in SPELLINGS
        return bool(self._function(name, bound) or self._parameters(name, bound))

    def _parameters(self, name: str, bound: Bound) -> tuple[str, ...]:
        """Those of the definition that the name stands for here."""
        return self._definitions[name].parameters if name in self._definitions and name not in dict(bound) else ()

    def _shadowed(self, name: str, bound: Bound) -> bool:
        return name in dict(bound) or name in self._definitions or name in self._declared

    def _call(self, syntax: Syntax, bound: Bound) -> list[Node]:
        name = syntax.text
        if self._parameters(stem := name.rstrip("'"), bound) and not (stem in self._open and name in SPELLINGS):
            return [self._applied(stem, syntax, bound)]
        if name.endswith("'"):
            derivative, values = self._primed(name, bound), self._values(syntax.parts, bound)
            if len(values) != 1 or values[0].shape:
                raise InputError(f"{name} is a function of one scalar; to multiply, write {name}*(...)")
            if has_differentials(values[0]):
                return [self._name(name, bound), *values]
            return [tree.at(derivative, {derivative.data_of(calculus.DIFF): values[0]})]
        if (name in self._open or not self._shadowed(name, bound)) and (word := SPELLINGS.get(name)):
            self._mark(Mark.WORD, syntax)
            return [self._word(word, syntax, bound)]
        if function := self._function(name, bound):
            values, shapes = self._values(syntax.parts, bound), [own.shape for own in function.variables]
            if [value.shape for value in values] != shapes:
                wanted, given = (
                    " and ".join(own.describe() for own in nodes)
                    for nodes in (map(tree.symbol, function.variables), values)
                )
                takes = f"{wanted}, not of {given}" if any(shapes) else f"{len(shapes)} scalars"
                raise InputError(f"{name} is a function of {takes}; to multiply, write {name}*(...)")
            return (
                [self._name(name, bound), *values]
                if any(map(has_differentials, values))
                else [function.applied(values)]
            )
        head, values = self._name(name, bound), self._values(syntax.parts, bound)
        inside = ", ".join(map(str, syntax.parts))
        if name == "N" and len(values) == 2:
            raise InputError(f"N is not a function: for the Gaussian write Normal({inside})")
        if len(values) != 1 or head.kind != "array":
            raise InputError(
                f'{name} is not a function: define it with arguments, as "{name}(x, y)" = "...", evaluate it with '
                f"at({name}, x=...), or multiply with {name}*(...)"
            )
        value = values[0]
        defined = (name in self._definitions and name not in dict(bound)) or (name, head) in self._arguments
        defined = defined and head.op is not SYMBOL and bool(head.free)
        looks_applied = defined and (value.op is NUMBER or not head.free.isdisjoint(value.free))
        if head.free and not has_differentials(value) and (looks_applied or syntax.parts[0].kind == "name"):
            raise InputError(
                f"{name}({inside}) is ambiguous: write {name}*({inside}) for a product, at({name}, x=...) for a value, "
                f'define a function as "{name}(x)" = "...", or declare an unspecified one as {name} = {{ of = ["x"] }}'
            )
        self._mark(Mark.PRODUCT, syntax)
        return [head, value]

    def _applied(self, name: str, call: Syntax, bound: Bound) -> Node:
        """A definition with arguments. Each prime after its name is a derivative."""
        source = self._definitions[name]
        if (count := len(source.parameters)) != len(call.parts):
            raise InputError(f"{source.head(name)} takes {count} argument{'s' * (count > 1)}, not {len(call.parts)}")
        values = (*every(lambda part: self.settled(self.node(part, bound), bound), call.parts),)
        if primes := len(call.text) - len(name):
            if count > 1 or values[0].shape:
                raise InputError(f"a prime needs a function of one scalar: write diff({source.head(name)}, ...)")
            x = Variable(parameters.primed(source.parameters[0], dict(bound).values()))
            body = self._expansion(name, bound, (tree.symbol(x),), call)
            node = tree.at(functools.reduce(calculus.derivative, [x] * primes, body), {x: values[0]})
        else:
            node = self._expansion(name, bound, values, call)
        if node.args and node not in values:
            self.spelling.uses[node] = WordUse(call.text, None, [("", value) for value in values], {}, defined=True)
        return node

    def spell_functions(self) -> None:
        """Note the body of each definition with arguments that was called, with its parameters as symbols if it allows that."""
        first = {name: (bound, values) for name, bound, values in reversed(self._expanded) if values}
        for name, (bound, values) in first.items():
            reader = Elaborator(self._declared, self._definitions, self._conventions, self.letters)
            given = {
                own: tree.symbols(own, value.shape).as_row(value.row) if value.kind == "array" else value
                for own, value in zip(self._definitions[name].parameters, values, strict=True)
            }
            with suppress(InputError):
                body = reader._expansion(name, bound, (*given.values(),))
                reader.spelling.names.update({value: own for own, value in given.items() if value.args})
                self.spelling.functions[name] = body, reader.spelling

    def _word(self, word: Word, syntax: Syntax, bound: Bound) -> Node:
        given = dict(self._arguments & bound)
        if not given or not syntax.parts:
            return self._by_rule(word, syntax, bound)[0]

        def read(values: parameters.Values) -> Node:
            outer, self._arguments = self._arguments, frozenset({**dict(self._arguments), **values}.items())
            try:
                return self._by_rule(word, syntax, frozenset({**dict(bound), **values}.items()))[0]
            finally:
                self._arguments = outer

        first, *rest = syntax.parts
        scope = dict(bound).values()
        operand = {name: given[name] for name in self._names_in(first, bound) if name in given}
        if word.name in parameters.DERIVATIVES:
            names = [name for part in rest for name in parameters.symbols_in(part)]
            if first.kind != "name":
                own = [self._name(name, bound) for name in names if name not in given and self._shadowed(name, bound)]
                fixed = {name: value for name, value in operand.items() if name not in names}
                parameters.check_operator([x for node in own if tree.is_symbols(node) for x in node.free], fixed)
            by = {name: given[name] for name in names if name in given and given[name].kind == "array"}
            return parameters.derivative(read, by, operand, scope)
        node, binders = self._by_rule(word, syntax, bound)
        if node.kind in ("metric", "map", "field"):
            written = [name for part in rest if part.kind != "keyword" for name in self._names_in(part, bound)]
            shared = [own for own in (*node.coords, node.time) if own and own.name in written and own.name not in given]
            parameters.check_operator(shared, {name: given[name] for name in written if name in given})
        if not node.bound or not (binders or word.name == "substitute"):
            return node
        named = {name: given[name] for name in binders if name in given}
        operand = {name: value for name, value in operand.items() if name not in binders}
        return parameters.uncaptured(read, node, named, operand, scope)

    def _names_in(self, syntax: Syntax, bound: Bound) -> list[str]:
        """An unspecified function without its arguments mentions its variables."""
        if syntax.kind != "name":
            return [syntax.text] * (syntax.kind == "call") + [
                name for part in syntax.parts for name in self._names_in(part, bound)
            ]
        function = self._function(syntax.text.rstrip("'"), bound)
        return [own.name for own in function.variables] if function else [syntax.text]

    def _by_rule(self, word: Word, syntax: Syntax, bound: Bound) -> tuple[Node, list[str]]:
        """The word's node, and the names that it binds."""
        arguments = Arguments(word.name, word.signature, syntax, self, bound)
        node = word.rule(arguments)
        self._is_rough |= node.op in (limits.ORDER, limits.APPROX)
        if meaning_of(node).laws:
            self.structures.setdefault(node, self._open_texts[-1][0])
        node = conventions.applied(self._conventions, node) if node.op.name == word.name else node
        use = arguments.use(word.notation)
        if (node.args or node.shape) and all(node is not given for _, given in use.arguments):
            self.spelling.uses.setdefault(node, use)
        for part, (_, given) in zip(syntax.parts, use.arguments[:1], strict=False):
            if (
                word.name in ("log", "sqrt")
                and isinstance(given, Node)
                and not given.shape
                and any(own.entry for own in given.free)
            ):
                local = (name for name in self._names_in(part, bound) if name in dict(bound))
                if all(dict(bound)[name] is self._declared.get(name) for name in local):
                    self.spelling.typed.setdefault(given, str(part.parts[0] if part.kind == "keyword" else part))
        return node, arguments.binders

    def _primed(self, name: str, bound: Bound) -> Node:
        stem = name.rstrip("'")
        function = self._function(stem, bound)
        if not function or [own.shape for own in function.variables] != [()]:
            if not function:
                self._name(stem, bound)  # which may be a mistake of its own
            raise InputError(
                f"a prime needs an unspecified function of one variable: write diff({stem}, x), or {stem}.T"
            )
        return functools.reduce(calculus.derivative, function.variables * (len(name) - len(stem)), function.applied())

    def _name(self, name: str, bound: Bound) -> Node:
        if name.endswith("'"):
            derivative = self._primed(name, bound)
            variable = derivative.data_of(calculus.DIFF)
            return tree.at(derivative, {variable: self._variable(variable, bound)})
        local = dict(bound).get(name)
        coordinate = dict(self._arguments & bound).get(name[1:]) if name[0] == "d" else None
        if coordinate and is_a(coordinate, SYMBOL) and (not local or has_differentials(local)):
            local = next((own for _, own in bound if own is differential(coordinate.data)), local)
        if local and not (has_differentials(local) and (name in self._definitions or name in self._declared)):
            return local
        if name in self._definitions:
            return self._definition(name, bound)
        if own := self._declared.get(name):
            self.mentioned.add(name)
            if is_a(own, UNAVAILABLE):
                raise Unavailable(own.data)
            return (
                own.data.applied([self._variable(x, bound) for x in own.data.variables])
                if is_a(own, FUNCTION)
                else self._named(own, name)
            )
        if name in ("pi", "e"):
            return scalars.PI if name == "pi" else scalars.E
        raise InputError(advice_on(name, self._declared, [*self._definitions, *dict(bound)]))

    def _expansion(self, name: str, bound: Bound, values: tuple[Node, ...] = (), call: Syntax | None = None) -> Node:
        """A definition sees its own parameters and what enclosing words bind, but no parameter of another definition."""
        if name in self._open:
            raise InputError(
                f"the definitions form a cycle: {' -> '.join([*self._open[self._open.index(name) :], name])}"
            )
        source, outside = self._definitions[name], dict(self._hidden) | dict(bound - self._arguments)
        if (key := (name, frozenset(outside.items()), values)) not in self._expanded:
            given, outer = dict(zip(source.parameters, values, strict=True)), (self._arguments, self._hidden)
            self._arguments = frozenset(given.items())
            self._hidden = frozenset(item for item in outside.items() if item[0] in given)
            self._open.append(name)
            try:
                self._expanded[key] = self.expression(source, frozenset((outside | given).items()))
            except InputError as error:
                self._expanded[key] = error
                for own in error.mistakes:
                    own.message += f" (in {call})" * bool(call and own.key == source.key and len(str(call)) < 80)
            finally:
                self._open.pop()
                self._arguments, self._hidden = outer
            self.used[name] = source
        if isinstance(found := self._expanded[key], InputError):
            raise found.with_traceback(None)
        return found

    def _definition(self, name: str, bound: Bound) -> Node:
        if self._definitions[name].parameters:
            raise InputError(f"{name} needs its arguments in brackets: {self._definitions[name].head(name)}")
        found = self._expansion(name, bound)
        whole = self._definitions[name].syntax.parts[0]
        repeats = whole.kind == "name" and found in self.spelling.names
        self.spelling.definitions.setdefault(name, whole.text if repeats else found)
        return self._named(found, name)

    def _named(self, node: Node, name: str) -> Node:
        """An outer definition comes later than an inner one, so the name that the claim uses is the one that stays."""
        if node.args or node.kind == "experiment":
            self.spelling.names[node] = name
        return node

    def variable(self, syntax: Syntax, bound: Bound) -> Node | None:
        """The symbol, or array of symbols, that a name stands for if it has been declared or defined as one."""
        if syntax.text in dict(bound - self._arguments):
            return None
        declared = None if syntax.text in self._definitions else self._declared.get(syntax.text)
        if declared and declared.op in (NUMBER, tree.INTEGER):  # a new real variable hides the integer
            return None
        self.mentioned.update({syntax.text} & self._declared.keys())
        known = syntax.text in self._declared or (
            (source := self._definitions.get(syntax.text))
            and not source.parameters
            and source.syntax.parts[0].kind == "name"
        )
        node = self._name(syntax.text, frozenset()) if known else None
        return node if node and tree.is_symbols(node) else None

    def text(self, syntax: Syntax) -> str:
        """The text of an option: in quotes, bare, or through a definition."""
        for _ in range(DEEPEST):
            if syntax.kind != "name" or syntax.text not in self._definitions:
                break
            following = self._definitions[syntax.text].syntax.parts[0]
            if following.kind not in ("name", "string") or following.text == syntax.text:
                break
            self.used[syntax.text] = self._definitions[syntax.text]
            syntax = following
        return syntax.text[1:-1] if syntax.kind == "string" else str(syntax)


def _leftmost(syntax: Syntax) -> Syntax:
    return _leftmost(syntax.parts[0]) if syntax.parts and syntax.parts[0].start == syntax.start else syntax
