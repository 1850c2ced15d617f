"""From syntax to the checked tree: names are looked up, definitions expand in place, and words check their arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction

from ...model import tree
from ...model.errors import InputError, Unavailable, every
from ...model.operations import Origin, Shape, Variable
from ...model.suite import FUNCTION, OURS, UNAVAILABLE, Conventions, Mark, Relation, Spelling, WordUse
from ...model.syntax import DEEPEST, Syntax
from ...model.tree import NUMBER, SYMBOL, Node, is_a
from ...vocabulary import SPELLINGS, WORDS
from ...words import calculus, conventions, limits, scalars
from ...words.arguments import Arguments, Bound
from ...words.limits.relations import refuse_misplaced
from ...words.objects.line_elements import differential, has_differentials
from ...words.probability import comparison
from ...words.topic import Word, meaning_of
from ..latex.claims import in_plain
from . import arithmetic, operators, parameters
from .names import Names
from .parser import parse
from .source import Key, Source, located
from .undeclared import advice_on

_MOST_STEPS = 100_000


class Elaborator(Names):
    """Reads expressions and relations, and notes in `spelling` how they were written."""

    def __init__(
        self,
        declared: Mapping[str, Node],
        definitions: Mapping[str, Source],
        conventions: Conventions = OURS,
        letters: Collection[str] = (),
    ) -> None:
        super().__init__(declared, definitions, letters)
        self._conventions = conventions
        self._expanded: dict[tuple[str, Bound, tuple[Node, ...]], Node | InputError] = {}
        self._arguments: Bound = frozenset()  # of the definition that is being read
        self._hidden: Bound = frozenset()  # the names from outside that its parameters hide
        self._open: list[str] = []
        self._open_texts: list[tuple[Key, Syntax]] = []
        self._depth = self._steps = 0
        self._has_approximation = False  # whether O or approx was met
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
            if self._has_approximation and not self._open:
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
            if self._has_approximation:
                refuse_misplaced(side for own in found for side in (own.left, own.right))
            if len(chain.signs) > 1 and any(own.written for own in found):
                raise chain.error("an equation with O, approx, oo or distributions cannot be part of a chain")
            return found

    def _side(self, syntax: Syntax) -> Node:
        if side := self.infinite(syntax, frozenset()):
            return tree.make(tree.INFINITY, side)
        node = self.node(syntax, frozenset())
        return self.with_definitions(node if node.kind == "distribution" else self._valued(node, syntax))

    def _frequency(self, shape: Shape) -> Node:
        name = "frequency"
        while self.is_shadowed(name, frozenset()):
            name += "_"
        self.frequencies |= (symbols := tree.symbols(name, shape)).free
        return symbols

    def with_definitions(self, node: Node, bound: Bound = frozenset()) -> Node:
        """The node with the definitions of its free symbols applied. A network mentions its inputs without their names."""
        names = sorted(
            name
            for name in node.free
            if not name.entry
            and name.origin is Origin.USER
            and name.name in self.definitions
            and name.name not in dict(bound)
        )
        return tree.at(node, {name: self._variable(name, bound) for name in names})

    def independent(self) -> list[Variable]:
        """The variables of the functions, and those that the whole expression differentiates by."""
        found = [name for function in tree.data_in(self.declared.values(), FUNCTION) for name in function.variables]
        for part in self._open_texts[-1][1].walk():
            if (part.kind, part.text) == ("call", calculus.DIFF.name):
                found += [Variable(own.text) for own in part.parts[1:] if own.kind == "name"]
        return list(dict.fromkeys(found))

    def _variable(self, name: Variable, bound: Bound) -> Node:
        """What a variable of a function or a network stands for here."""
        if (value := self.name(name.name, bound)).shape != name.shape:
            raise InputError(
                f"{name.name} is the variable of a function, so it is {tree.symbol(name).describe()}, not {value.describe()}"
            )
        return value

    @contextmanager
    def _reading(self, source: Source, bound: Bound = frozenset()) -> Iterator[Syntax]:
        with located(source.key):
            self._open_texts.append((source.key, syntax := source.syntax))
            try:
                if "$" in source.text:
                    text = in_plain(
                        source.text,
                        lambda name: self.arity(name, bound),
                        lambda own: self._probe(own, bound),
                        self.letters,
                    )
                    self._open_texts[-1] = source.key, (syntax := parse(text))
                    self.spelling.translations[source.text] = text
                yield syntax
            finally:
                self._open_texts.pop()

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

    def values(self, parts: Iterable[Syntax], bound: Bound) -> list[Node]:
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
                self.mark(Mark.NUMBER, syntax, found.op is NUMBER and syntax.kind != "number")
                return found
        finally:
            self._depth -= 1

    def mark(self, mark: Mark, syntax: Syntax, applies: bool = True) -> None:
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
                return self.name(syntax.text, bound)
            case "group":
                if len(parts) != 1:
                    raise InputError("round brackets hold one expression; a list is written [a, b], and decimals 0.5")
                return self.node(parts[0], bound)
            case "list" if parts and all(part.kind == "list" for part in parts):
                return arithmetic.table(every(lambda row: self.values(row.parts, bound), parts))
            case "list":
                return arithmetic.stacked(self.values(parts, bound))
            case "signed":
                value = self.value(parts[0], bound)
                return tree.negative(value) if syntax.signs == ("-",) else value
            case "sum":
                terms = zip(("+", *syntax.signs), self.values(parts, bound), strict=True)
                return arithmetic.total([tree.negative(t) if sign == "-" else t for sign, t in terms])
            case "product":
                return operators.product(self, syntax, bound)
            case "word":
                return operators.notation(self, syntax, bound)
            case "string":
                raise InputError("text in quotes can only be an option, as in reading='matrix'")
            case "relation":
                raise InputError("a relation can only stand here as the condition of piecewise or Pr")
            case "draw":
                raise InputError("a draw can only stand in a word such as E, as in E(x^2, x ~ Normal(0, 1))")
            case "keyword":
                raise InputError(f"{syntax.text}= can only stand among a word's arguments")
        factors = operators.factors_of(self, syntax, bound)
        return factors[0] if len(factors) == 1 else arithmetic.product(factors)

    def of_values(self, word: str, place: Syntax, *values: Node) -> Node:
        """A word of arguments that have been read already, under names that no text can have."""
        given = {f"#{k}": value for k, value in enumerate(values)}
        parts = [replace(place, kind="name", text=name, parts=()) for name in given]
        return self._by_rule(WORDS[word], replace(place, parts=(*parts,)), frozenset(given.items()))[0]

    def call(self, syntax: Syntax, bound: Bound) -> list[Node]:
        """The factors that name(...) stands for: one value if it is a call, and two if it is a product."""
        name = syntax.text
        if self.parameters(stem := name.rstrip("'"), bound) and not (stem in self._open and name in SPELLINGS):
            return [self._applied(stem, syntax, bound)]
        if name.endswith("'"):
            derivative, values = self._primed(name, bound), self.values(syntax.parts, bound)
            if len(values) != 1 or values[0].shape:
                raise InputError(f"{name} is a function of one scalar; to multiply, write {name}*(...)")
            if has_differentials(values[0]):
                return [self.name(name, bound), *values]
            return [tree.at(derivative, {derivative.data_of(calculus.DIFF): values[0]})]
        if (name in self._open or not self.is_shadowed(name, bound)) and (word := SPELLINGS.get(name)):
            self.mark(Mark.WORD, syntax)
            return [self._word(word, syntax, bound)]
        if function := self.function(name, bound):
            values, shapes = self.values(syntax.parts, bound), [own.shape for own in function.variables]
            if [value.shape for value in values] != shapes:
                wanted, given = (
                    " and ".join(own.describe() for own in nodes)
                    for nodes in (map(tree.symbol, function.variables), values)
                )
                takes = f"{wanted}, not of {given}" if any(shapes) else f"{len(shapes)} scalars"
                raise InputError(f"{name} is a function of {takes}; to multiply, write {name}*(...)")
            if any(map(has_differentials, values)):
                return [self.name(name, bound), *values]
            return [function.applied(values)]
        head, values = self.name(name, bound), self.values(syntax.parts, bound)
        inside = ", ".join(map(str, syntax.parts))
        if name == "N" and len(values) == 2:
            raise InputError(f"N is not a function: for the Gaussian write Normal({inside})")
        if len(values) != 1 or head.kind != "array":
            raise InputError(
                f'{name} is not a function: define it with arguments, as "{name}(x, y)" = "...", evaluate it with '
                f"at({name}, x=...), or multiply with {name}*(...)"
            )
        value = values[0]
        defined = (name in self.definitions and name not in dict(bound)) or (name, head) in self._arguments
        defined = defined and head.op is not SYMBOL and bool(head.free)
        looks_applied = defined and (value.op is NUMBER or not head.free.isdisjoint(value.free))
        if head.free and not has_differentials(value) and (looks_applied or syntax.parts[0].kind == "name"):
            raise InputError(
                f"{name}({inside}) is ambiguous: write {name}*({inside}) for a product, at({name}, x=...) for a value, "
                f'define a function as "{name}(x)" = "...", or declare an unspecified one as {name} = {{ of = ["x"] }}'
            )
        self.mark(Mark.PRODUCT, syntax)
        return [head, value]

    def _applied(self, name: str, call: Syntax, bound: Bound) -> Node:
        """A definition with arguments. Each prime after its name is a derivative."""
        source = self.definitions[name]
        if (count := len(source.parameters)) != len(call.parts):
            takes = f"{count} arguments" if count > 1 else "1 argument"
            raise InputError(f"{source.head(name)} takes {takes}, not {len(call.parts)}")
        values = (*every(lambda part: self.with_definitions(self.node(part, bound), bound), call.parts),)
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
            reader = Elaborator(self.declared, self.definitions, self._conventions, self.letters)
            given = {
                own: tree.symbols(own, value.shape).as_row(value.row) if value.kind == "array" else value
                for own, value in zip(self.definitions[name].parameters, values, strict=True)
            }
            with suppress(InputError):
                body = reader._expansion(name, bound, (*given.values(),))
                reader.spelling.names.update({value: own for own, value in given.items() if value.args})
                self.spelling.functions[name] = body, reader.spelling

    def _word(self, word: Word, syntax: Syntax, bound: Bound) -> Node:
        """The node of a word. Inside a definition with arguments, its variables must not be confused with those."""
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
        operand = {name: given[name] for name in self.names_in(first, bound) if name in given}
        if word.name in parameters.DERIVATIVES:
            names = [name for part in rest for name in parameters.symbols_in(part)]
            if first.kind != "name":
                own = [self.name(name, bound) for name in names if name not in given and self.is_shadowed(name, bound)]
                fixed = {name: value for name, value in operand.items() if name not in names}
                parameters.check_operator([x for node in own if tree.is_symbols(node) for x in node.free], fixed)
            by = {name: given[name] for name in names if name in given and given[name].kind == "array"}
            return parameters.derivative(read, by, operand, scope)
        node, binders = self._by_rule(word, syntax, bound)
        if node.kind in ("metric", "map", "field"):
            written = [name for part in rest if part.kind != "keyword" for name in self.names_in(part, bound)]
            shared = [own for own in (*node.coords, node.time) if own and own.name in written and own.name not in given]
            parameters.check_operator(shared, {name: given[name] for name in written if name in given})
        if not node.bound or not (binders or word.name == "substitute"):
            return node
        named = {name: given[name] for name in binders if name in given}
        operand = {name: value for name, value in operand.items() if name not in binders}
        return parameters.uncaptured(read, node, named, operand, scope)

    def _by_rule(self, word: Word, syntax: Syntax, bound: Bound) -> tuple[Node, list[str]]:
        """The word's node, and the names that it binds."""
        arguments = Arguments(word.name, word.signature, syntax, self, bound)
        node = word.rule(arguments)
        self._has_approximation |= node.op in (limits.ORDER, limits.APPROX)
        if meaning_of(node).laws:
            self.structures.setdefault(node, self._open_texts[-1][0])
        node = conventions.applied(self._conventions, node) if node.op.name == word.name else node
        use = arguments.use(word.notation)
        if (node.args or node.shape) and all(node is not given for _, given in use.arguments):
            self.spelling.uses.setdefault(node, use)
        if word.name in ("log", "sqrt") and isinstance(first := use.arguments[0][1], Node):
            self._note_text(first, syntax.parts[0], bound)
        return node, arguments.binders

    def _note_text(self, node: Node, syntax: Syntax, bound: Bound) -> None:
        """Keep the text of a scalar that is made from arrays, if it would mean the same in an assumption."""
        if not node.shape and any(own.entry for own in node.free):
            local = (name for name in self.names_in(syntax, bound) if name in dict(bound))
            if all(dict(bound)[name] is self.declared.get(name) for name in local):
                self.spelling.typed.setdefault(node, str(syntax.parts[0] if syntax.kind == "keyword" else syntax))

    def _primed(self, name: str, bound: Bound) -> Node:
        stem = name.rstrip("'")
        function = self.function(stem, bound)
        if not function or [own.shape for own in function.variables] != [()]:
            if not function:
                self.name(stem, bound)  # which may be a mistake of its own
            raise InputError(
                f"a prime needs an unspecified function of one variable: write diff({stem}, x), or {stem}.T"
            )
        return functools.reduce(calculus.derivative, function.variables * (len(name) - len(stem)), function.applied())

    def name(self, name: str, bound: Bound) -> Node:
        if name.endswith("'"):
            derivative = self._primed(name, bound)
            variable = derivative.data_of(calculus.DIFF)
            return tree.at(derivative, {variable: self._variable(variable, bound)})
        local = dict(bound).get(name)
        coordinate = dict(self._arguments & bound).get(name[1:]) if name[0] == "d" else None
        if coordinate and is_a(coordinate, SYMBOL) and (not local or has_differentials(local)):
            local = next((own for _, own in bound if own is differential(coordinate.data)), local)
        if local and not (has_differentials(local) and (name in self.definitions or name in self.declared)):
            return local
        if name in self.definitions:
            return self._definition(name, bound)
        if own := self.declared.get(name):
            self.mentioned.add(name)
            if is_a(own, UNAVAILABLE):
                raise Unavailable(own.data)
            if is_a(own, FUNCTION):
                return own.data.applied([self._variable(x, bound) for x in own.data.variables])
            return self._named(own, name)
        if name in ("pi", "e"):
            return scalars.PI if name == "pi" else scalars.E
        raise InputError(advice_on(name, self.declared, [*self.definitions, *dict(bound)]))

    def _expansion(self, name: str, bound: Bound, values: tuple[Node, ...] = (), call: Syntax | None = None) -> Node:
        """A definition's body. It sees its own parameters and what enclosing words bind, but no other definition's parameters."""
        if name in self._open:
            raise InputError(
                f"the definitions form a cycle: {' -> '.join([*self._open[self._open.index(name) :], name])}"
            )
        source, outside = self.definitions[name], dict(self._hidden) | dict(bound - self._arguments)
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
                    if call and own.key == source.key and len(str(call)) < 80:
                        own.message += f" (in {call})"
            finally:
                self._open.pop()
                self._arguments, self._hidden = outer
            self.used[name] = source
        if isinstance(found := self._expanded[key], InputError):
            raise found.with_traceback(None)
        return found

    def _definition(self, name: str, bound: Bound) -> Node:
        if self.definitions[name].parameters:
            raise InputError(f"{name} needs its arguments in brackets: {self.definitions[name].head(name)}")
        found = self._expansion(name, bound)
        whole = self.definitions[name].syntax.parts[0]
        repeats = whole.kind == "name" and found in self.spelling.names
        self.spelling.definitions.setdefault(name, whole.text if repeats else found)
        return self._named(found, name)

    def _named(self, node: Node, name: str) -> Node:
        """Note the name of a node. An outer definition comes later than an inner one, so the name that the claim uses stays."""
        if node.args or node.kind == "experiment":
            self.spelling.names[node] = name
        return node

    def variable(self, syntax: Syntax, bound: Bound) -> Node | None:
        """The symbol, or array of symbols, that a name stands for if it has been declared or defined as one."""
        if syntax.text in dict(bound - self._arguments):
            return None
        declared = None if syntax.text in self.definitions else self.declared.get(syntax.text)
        if declared and declared.op in (NUMBER, tree.INTEGER):  # a new real variable hides the integer
            return None
        self.mentioned.update({syntax.text} & self.declared.keys())
        known = syntax.text in self.declared or (
            (source := self.definitions.get(syntax.text))
            and not source.parameters
            and source.syntax.parts[0].kind == "name"
        )
        node = self.name(syntax.text, frozenset()) if known else None
        return node if node and tree.is_symbols(node) else None
