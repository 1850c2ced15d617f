"""Sums, integrals, expectations and derivatives, and what depends on their variables.

An integral, a sum over a set or an expectation is read as a finite sum with any weights at any points. What holds of all
such sums uses only linearity, and holds of the operator too. An `explicit` reading keeps the operators that are written out.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from ...readers.latex import formula as f
from ...readers.latex.formula import ATOM, EMPTY, INFINITY, PRODUCT, Formula
from ...readers.latex.spelling import spellings
from ...readers.latex.translation import ONE, is_law
from ...readers.latex.values import Misfit, Value
from ..rewriting import central_moment, is_written_out
from ..text.context import Knowledge
from ..text.declarations import Declaration, rational
from ..text.facts import INDEX_LETTERS, family
from ..text.usage import is_capital
from .quantities import POSITIVE, Draw, Guesses, NotUnderstood
from .shapes import RANDOM_LETTERS, Manner, Shapes, leaves

STATES = ("x", "y", "z", "s", "a", "r", "g", "w", r"\theta")


def _is_process(name: Formula) -> bool:
    """As in dW_t, where the ends of the integral are times."""
    return (is_capital(name) or f.stem(name) == "w") and any(own.key in ("t", "s", "u", r"\tau") for own in name.parts)


def _is_sample(name: Formula) -> bool:
    """Whether it is written as an estimate or as the state of a process, which depend on whatever is drawn."""
    is_later = name.text.endswith("'") or any(index.key in ("t", "k") for own in name.parts for index in own.free)
    return name.text.startswith(r"\hat") or (is_later and f.stem(name).rstrip("'") in STATES)


def confined(chain: Formula) -> dict[Formula, frozenset[Formula]]:
    """The symbols that may depend on each bound variable, though they do not show it.

    If the operand does not show the variable, as in ∫ u² dx, they are those that stand nowhere outside, and p and q. In an expectation
    they are also the samples on which it is not conditioned, and the label y of an x.
    """

    def outside(formula: Formula, variable: Formula) -> Iterator[Formula]:
        yield from [formula] * (formula.kind == "symbol")
        for part in formula.parts[variable in formula.bound : 1 if formula.kind == "defined" else None]:
            yield from outside(part, variable)

    found: dict[Formula, frozenset[Formula]] = {}
    for own in chain.walk():
        if own.kind != "binder" and own.bound and own.parts[0].free.isdisjoint(own.bound):
            for variable in own.bound:
                constants = {
                    name
                    for name in outside(chain, variable)
                    if name.key not in ("p", "q") or own.parts[2:3] != (EMPTY,)
                }
                found[variable] = own.parts[0].free.union(found.get(variable, ())) - constants
    for own in (own for own in chain.walk() if own.kind == "expectation"):
        given = {*own.parts[1].free, *own.bound, *own.parts[0].parts[1:]}
        for variable in own.drawn:
            names = own.parts[0].free - given
            labels = (name for name in names if (f.stem(name), f.stem(variable)) == ("y", "x"))
            found[variable] = frozenset(filter(_is_sample, names)).union(labels, found.get(variable, ()))
    return found


class Measures(Shapes):
    def __init__(self, chain: Formula, knowledge: Knowledge, guesses: Guesses, manner: Manner) -> None:
        super().__init__(chain, knowledge, guesses, manner)
        self._outside = {family(own) for own in leaves(chain)}
        self.confined, self._forced = confined(chain), set[str]()
        for own in self.parts:
            inside = [*leaves(own.parts[0])] if own.kind == "expectation" and not own.bound else []
            if not any(self.is_random(leaf) for leaf in inside if leaf.kind != "expectation"):
                self._forced.update(map(family, inside))

    def is_random(self, formula: Formula) -> bool:
        if formula in self.knowledge.dependent:
            return True
        if self.declared(formula).role == "constant" or any(
            own.is_whole and own.formula == formula for own in self.quantities.values()
        ):
            return False
        if family(formula) not in self._outside or family(formula) in self._forced:
            return True
        if any(map(_is_sample, formula.free)):
            return True
        letters = self.knowledge.random
        for name in formula.free:
            is_usual = name.text in RANDOM_LETTERS and self.known_rank(name) != 2 and name not in formula.parts
            hidden = (
                own.text in letters or self.declared(own).role == "random"
                for own in self.knowledge.variables.get(family(name), ())
            )
            is_index = formula.kind == "symbol" and name in formula.parts
            if not is_index and (
                is_usual or name.text in letters or self.declared(name).role == "random" or any(hidden)
            ):
                return True
        return False

    def binder(self, formula: Formula) -> Value:
        return super().binder(formula) if self.manner.explicit else self.unknown(formula)

    def over(self, word: str, body: Formula, variable: Formula, *ends: Value | str) -> Value:
        self.traits.update(["cancels"] * (word not in ("sum", "prod")))
        return super().over(word, body, variable, *ends)

    def at(self, body: Formula, variable: Formula, place: Value) -> Value:
        self.traits.add("cancels")
        if any(own.kind in ("derivative", "prefix") for own in body.walk()):
            raise NotUnderstood(f"{body.latex} is differentiated and then evaluated")
        with self.binding({variable: place._replace(text=place.at_least(ATOM), level=ATOM)}):
            return self.value(body)

    def _is_whole(self, end: Formula) -> bool:
        """Whether the end of a sum is a polynomial in symbols that can be taken for positive integers."""
        if end.kind in ("add", "neg", "mul"):
            return all(map(self._is_whole, end.parts))
        if end.kind != "symbol" or end in self.varied or end in self.bound:
            return end.text.isdigit() or (end in self.bound and "(" not in self.bound[end].text)
        uses, draws, self.draws = self.uses.copy(), self.draws, []
        quantity = self.named(found := self.value(end))
        self.uses, self.draws = uses, draws
        if (
            quantity
            and found.text == quantity.name
            and not found.shape
            and not (self.draws and self.declared(end).role == "random")
        ):
            quantity.is_whole = True
        return bool(quantity and quantity.is_whole)

    def sum(self, formula: Formula) -> Value:
        body, below, above = formula.parts
        clauses, names = (
            f.clauses(below),
            [name for name in formula.bound if name not in self.bound or name == formula.bound[0]],
        )
        if not names or (names[1:] and above):
            return super().sum(formula) if names else self.unknown(formula)
        ends = (end for _, sign, end in clauses if sign in ("<", ">", "≤", "≥") and end.key in INDEX_LETTERS)
        if formula.kind == "sum" and not above and any(end in body.free and end not in self.bound for end in ends):
            return self.unknown(formula)  # in a sum over i < j, both may run
        is_counted = len(clauses) == 1 and clauses[0][1] == "=" and bool(above)
        if (
            is_counted
            and ((above == INFINITY and self.manner.explicit) or self._is_whole(above))
            and self._is_whole(clauses[0][2])
        ):
            return super().sum(formula)
        if below.key in INDEX_LETTERS and not above and below not in leaves(body, True):
            self.traits.add("weighted")
            for own in (own for own in body.walk() if own.kind == "symbol" and below in own.parts):
                self.sizes.unify((self.sizes.of(below.key),), (self.sizes.of((family(own), own.parts.index(below))),))
            return super().sum(formula)
        measure = f.listing(clauses[0][2] if is_counted else below, above)
        outer = [self.value(name) for name in self.reaching(measure, [*measure.free - {*names}])]
        if not outer:
            return self._weighted(formula.kind, names, measure.key, None, lambda: self.value(body), positive=True)
        if formula.kind == "prod":
            return self.unknown(formula)
        is_count = is_counted and clauses[0][2] == ONE and above.kind == "symbol"
        found = self._weighted(
            "mean" if is_count else "sum", names, measure.key, outer, lambda: self.value(body), positive=True
        )
        return found._replace(text=f"{self.value(above).text}*{found.text}", level=PRODUCT) if is_count else found

    def integral(self, formula: Formula) -> Value:
        body, low, high, variable = formula.parts
        if variable.kind != "symbol" or _is_process(variable):
            return self.unknown(formula)
        if self.manner.explicit and is_written_out(formula):
            before, found = self.uses.copy(), super().integral(formula)
            used = self.uses - before
            self.traits.update(
                "unknown integrand" for own in self.quantities.values() if own.arguments and used[own.name]
            )
            return found
        ends = f.listing(low.parts[1] if low.text == " ∈ " and low.parts[0] == variable else low, high)
        a, b = rational(low), rational(high)
        is_forward = (
            not high or high == INFINITY or low == f.negative(INFINITY) or (a is not None and b is not None and a < b)
        )
        outer = [self.value(name) for name in self.reaching(ends)]
        return self._weighted(
            "sum", [variable], f"{variable.key} {ends.key}", outer, lambda: self.value(body), is_forward
        )

    def _weighted(
        self,
        word: str,
        names: Sequence[Formula],
        measure: str,
        outer: list[Value] | None,
        body: Callable[[], Value],
        positive: bool,
        draw: Callable[[Value], list[Draw]] | None = None,
    ) -> Value:
        """A `sum`, a `prod` or a `mean` over points. With `outer`, each point has a weight that depends on those too."""
        self.traits.add("weighted")
        index, draws = Value(self.variable(f.symbol("k"))), self.draws
        count = self.sizes.mark(self.sizes.of("points" if outer is not None else ("points", measure)))
        points = {
            name: self.applied(
                ("point", measure, k),
                spellings(name)[0],
                name,
                [index],
                f"{family(name)}{[own.key for own in name.parts]}",
            )
            for k, name in enumerate(names)
        }
        self.draws = draw(index) if draw else draws
        try:
            with self.binding(points):
                found = body()
        finally:
            self.draws = draws
        if outer is None:
            return self.word(word, found, index, "1", count, like=found)
        weight = self.applied(("weight", measure), "w", Formula("mark", "w"), [index, *outer], rank=0)
        if positive and (quantity := self.named(weight)):
            quantity.declared = Declaration(low=POSITIVE)
        self.uses[weight.text.partition("(")[0]] += 1 + (word == "mean")
        total = self.word("sum", f"{weight.text}*{found.at_least(PRODUCT)}", index, "1", count, like=found)
        if word == "sum":
            return total
        return total._replace(text=f"{total.text}/{self.word('sum', weight, index, '1', count).text}", level=PRODUCT)

    def _drawn(self, formula: Formula) -> Formula:
        """With its one random symbol in the subscript, if the text has named that symbol's distribution."""
        random = {
            own
            for own in formula.parts[0].free
            if self.declared(own).role == "random" or own.text in (*self.knowledge.random, *RANDOM_LETTERS)
        }
        laws = [(name, law) for name in random if (law := self.declared(name).law) and is_law(law)]
        if (
            formula.parts[1]
            or len(random) != 1
            or not laws
            or any(own.kind == "call" for own in formula.parts[0].walk())
        ):
            return formula
        return formula.having([formula.parts[0], Formula("list", " ~ ", laws[0])])

    def expectation(self, formula: Formula) -> Value:
        drawn = self._drawn(formula)
        draws = f.clauses(drawn.parts[1])
        is_named = draws and all(is_law(law) for _, _, law in draws) and "|" not in formula.parts[0].text
        if is_named and self.manner.explicit:
            self.traits.add("cancels")
            return super().expectation(drawn)
        arguments, below = formula.parts
        if formula.text != "E":
            return self.value(found) if (found := central_moment(formula)) else self.unknown(formula)
        if f.signs_of(arguments)[:1] not in ("", "|"):
            return self.unknown(formula)
        given = Formula("list", f" {f.signs_of(arguments)[1:]} ", arguments.parts[1:])
        if not given.parts and (clauses := self._variables(below)):
            return self._mean(arguments.parts[0], clauses)
        signs, measure = given.text, f"{below.key}|{given.key}"
        known = (own for k, own in enumerate(given.parts) if {*signs[k : k + 2]} <= {*" ,;="})  # Y > 0 does not fix Y
        fixed = frozenset(own for own in known if own.kind == "symbol")
        kept = [] if measure == "|" else self.draws
        outer = [self.value(name) for name in (*self.reaching(f.listing(below, given)), *self.varied)] + [
            own.index for own in kept
        ]

        def body() -> Value:
            parts = [name for name in self.bound if "(" in self.bound[name].text and name in arguments.parts[0].free]
            if not below and (parts := [name for name in parts if name not in given.free]):
                raise Misfit(formula, f"{parts[0].latex} is bound twice")
            return self.value(arguments.parts[0])

        return self._weighted(
            "mean", [], measure, outer, body, True, lambda index: [*kept, Draw(index, measure, fixed)]
        )

    @staticmethod
    def _variables(below: Formula) -> list[tuple[list[Formula], Formula]]:
        """The variables that a subscript names, with their distributions. Empty unless it names them all."""
        found = []
        for names, sign, law in f.clauses(below):
            if not sign and len(names) == 1 and names[0].kind == "call":
                law, arguments = names[0], names[0].parts[1]
                names = [*arguments.parts[: len(re.split("[|;]", f.signs_of(arguments))[0]) + 1]]
            elif sign != "~":
                return []
            found.append(([part for name in names for part in (name.parts if name.kind == "list" else [name])], law))
        return found if all(name.kind == "symbol" for names, _ in found for name in names) else []

    def _mean(self, body: Formula, clauses: list[tuple[list[Formula], Formula]]) -> Value:
        if not clauses:
            return self.value(body)
        (names, law), *rest = clauses
        outer = [self.value(name) for name in self.reaching(law, [*law.free - {*names}])] + [
            own.index for own in self.draws
        ]
        return self._weighted(
            "mean", names, f"{[own.key for own in names]} {law.key}", outer, lambda: self._mean(body, rest), True
        )

    @contextlib.contextmanager
    def _varying(self, variables: Sequence[Formula]) -> Iterator[bool]:
        """Tell whether the variables are plain symbols, by which a closed form can be differentiated."""
        values = {own: self.value(own) for own in variables if own.kind == "symbol" and own not in self.bound}
        quantities = [self.named(own) for own in values.values()]
        is_free = len(values) == len({*variables}) and all(
            own and not (own.arguments or own.declared.set or own.is_whole) for own in quantities
        )
        outer, self.varied = self.varied, {**self.varied, **values} if is_free else self.varied
        try:
            yield is_free
        finally:
            self.varied = outer

    def _differential(self, formula: Formula, read: Callable[[Formula], Value]) -> Value:
        """The derivative of a bare name, or of what does not show the variable, is a quantity of its own."""
        body, *variables = formula.parts
        with self._varying(variables) as is_free:
            if is_free and {*variables} <= {*self.reaching(body)}:
                self.traits.add("cancels")
                return read(formula)
        return self.unknown(formula)

    def derivative(self, formula: Formula) -> Value:
        body, *variables = formula.parts
        if any(
            own.kind == "derivative" and own.parts == formula.parts and own.text != formula.text for own in self.parts
        ):
            raise NotUnderstood(f"{formula.latex} stands both as a total and as a partial derivative")
        for own in (own for own in body.walk() if own.kind == "call" and not formula.text):
            slots = {*own.parts[0].parts, *own.parts[1].parts}
            paths = (slot for slot in slots - {*variables} if slot.kind in ("symbol", "call"))
            if any(name in slots for slot in paths for name in slot.free.intersection(variables)):
                raise NotUnderstood(f"{formula.latex} may hold an argument fixed, or vary it")  # as in ∂ₜf(xₜ, t)
        while body.kind == "derivative" and self.indices:
            body, variables = body.parts[0], [*body.parts[1:], *variables]
        return self.tensor(body, variables) or self._differential(formula, super().derivative)

    def prefix(self, formula: Formula) -> Value:
        body, below = formula.parts
        is_covariant = formula.text in self.knowledge.redefined or below == body or below.text.startswith(r"\dot")
        if below and formula.text.startswith((r"\nabla", r"\Delta")) and not is_covariant:
            return self._differential(formula, super().prefix)
        return self.unknown(formula)
