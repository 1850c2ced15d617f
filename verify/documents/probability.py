"""The rules of probability: conditionals as ratios, marginals, and expectations and KL divergences as integrals."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..readers.latex import formula as f
from ..readers.latex.formula import EMPTY, Formula
from ..readers.latex.translation import NORMAL, ONE, information_word, is_law
from .readings.shapes import leaves
from .rewriting import everywhere
from .text.facts import DENSITIES, varied
from .text.usage import is_capital

_DENSITIES = {*DENSITIES} - {"Q", r"\pi"}
_NO_EVENTS = ("t", "T", "s", "s'", r"\sigma")  # beside another argument: a time, a kernel's state or a noise level
_MOST_TERMS = 40


def _events(density: Formula) -> tuple[list[Formula], list[Formula]] | None:
    """What stands before the bar of p(a, b | c), and after it."""
    if density.kind != "call" or density.parts[0].text not in _DENSITIES:
        return None
    arguments, groups, start = density.parts[1], (list[Formula](), list[Formula]()), 0
    signs = f"{f.signs_of(arguments)},"
    if (
        signs.count("|") > 1
        or ";" in signs
        or any(own.kind in ("mark", "empty", "number") and "=" not in signs for own in arguments.parts)
    ):
        return None
    for k, sign in enumerate(signs):
        if sign in ",|":
            own = arguments.parts[start : k + 1]
            parts = (
                own[0].parts
                if own[0].kind == "infix" and not own[0].text.replace(r" \cap #", "")[1:] and not own[1:]
                else ()
            )
            groups["|" in signs[:start]].extend(
                parts or [Formula("list", f" {signs[start:k]} ", own) if own[1:] else own[0]]
            )
            start = k + 1
    return None if groups[0][1:] and any(own.key in _NO_EVENTS for own in groups[0]) else groups


def _joint(head: Formula, events: list[Formula], given: list[Formula]) -> Formula:
    def of(members: list[Formula]) -> Formula:
        return f.call(head, *sorted({*members}, key=lambda own: own.key)) if members else f.number(1)

    return Formula("div", "", (of(events + given), of(given))) if given and events else of(events)


def _is_range(space: Formula, variable: Formula) -> bool:
    """Whether it has all values of the variable, as 𝒳 has those of x. Another letter may be a batch or an event."""
    letter = space.parts[0] if space.kind == "power" else space
    is_own = letter.text.startswith(r"\mathcal") and f.stem(letter).lower() == f.stem(variable).lower()
    return space == variable or letter.key == r"\mathbb{R}" or (is_own and letter.parts in ((), variable.parts))


def _cancelled(formula: Formula) -> Formula:
    """p, if the formula is a product such as q · p/q."""
    powers, pending = Counter[Formula](), [(formula, 1)]
    for own, n in pending:
        if own.kind in ("mul", "div"):
            pending += [(part, -n if k and own.kind == "div" else n) for k, part in enumerate(own.parts)]
        else:
            powers[own] += n
    return next(iter(+powers)) if [*filter(None, powers.values())] == [1] else formula


def _as_mean(formula: Formula) -> Formula:
    """A KL divergence of two densities of one variable as an expectation, and anything else as it is."""
    if formula.kind == "call" and information_word(formula) == "KL":
        q, p = formula.parts[1].parts
        if q.kind == p.kind == "call" and (drawn := _events(q)) and p.parts[1].parts[: len(drawn[0])] == (*drawn[0],):
            body = Formula("function", "log", (Formula("div", "", (q, p)),))
            return Formula("expectation", "E", (f.listing(body), q))
    return formula


def by_probability(sides: Sequence[Formula]) -> list[Formula]:
    """With conditional densities as ratios, and the sum of a density over a variable as the marginal.

    Beside an integral, an expectation over a density is an integral too. If each side then has one, they stay.
    """
    kinds = [{own.kind for own in side.walk()} for side in sides]
    integrals = any("integral" in own for own in kinds)
    is_converted = sorted(("integral" in own, "expectation" in own) for own in kinds) == [(False, True), (True, False)]

    def marginal(own: Formula) -> Formula:
        own = _as_mean(own)
        if own.kind == "expectation" and own.text == "E" and not f.signs_of(own.parts[0]):
            written = _integrated(own)
            found = marginal(written) if written.kind == "integral" else own
            return found if integrals or found != written else own
        is_whole = own.kind in ("sum", "integral") and not own.parts[2] and len(own.bound) == 1 and not is_converted
        below = own.parts[1] if is_whole else EMPTY
        space = below.parts[1] if below.text == " ∈ " else below
        is_whole = is_whole and (not space or _is_range(space, own.bound[0]))
        if is_whole and (groups := _events(density := _cancelled(own.parts[0]))) and own.bound[0] in groups[0]:
            events, given = [event for event in groups[0] if event != own.bound[0]], groups[1]
            if not any(own.bound[0] in part.free for part in (density.parts[0], *events, *given)):
                signs = "," * (len(events) - 1) + "|" * bool(given) + "," * (len(given) - 1)
                arguments = f.listing(*events, *given, signs=signs)
                return Formula("call", "", (density.parts[0], arguments)) if events else f.number(1)
        return own

    def ratio(own: Formula) -> Formula:
        return _joint(own.parts[0], *found) if (found := _events(own)) else own

    return [everywhere(everywhere(side, marginal, ["call", "expectation"]), ratio, _DENSITIES) for side in sides]


def _integrated(formula: Formula) -> Formula:
    body = formula.parts[0].parts[0]
    for names, sign, law in reversed(f.clauses(formula.parts[1])):
        events = _events(names[0]) if not sign else None
        name, law = (events[0][0], names[0]) if events and len(events[0]) == 1 else (names[0], law)
        if name.kind != "symbol" or names[1:] or law.kind not in ("symbol", "call"):
            return formula
        density = f.call(law, name) if law.kind == "symbol" else law.replaced({Formula("mark", r"\cdot"): name})
        if density.parts[1].parts[0] != name:
            return formula
        body = Formula("integral", "", (f.product([density, body]), EMPTY, EMPTY, name))
    return body if formula.parts[1] else formula


class _Term(NamedTuple):
    """outer · ∫ inner · densities, over all values of the variables. Each density is a joint one, with its power."""

    outer: tuple[Formula, ...] = ()
    inner: tuple[Formula, ...] = ()
    densities: tuple[tuple[Formula, int], ...] = ()
    variables: frozenset[Formula] = frozenset()

    @property
    def free(self) -> frozenset[Formula]:
        parts = (*self.outer, *self.inner, *(own for own, _ in self.densities))
        return frozenset().union(*(own.free for own in parts))


class _NoNormalForm(Exception):
    pass


def as_integrals(sides: Sequence[Formula]) -> list[Formula]:
    """Each side as a sum of integrals of joint densities times other factors, over the variables that those need.

    The sides stay as they are if a symbol under an integral might depend on its variable without showing it, or if
    their factors may be matrices.
    """
    form = _NormalForm(sides)
    try:
        return [*map(form.of, sides)]
    except _NoNormalForm:
        return [*sides]


def for_jensen(sides: Sequence[Formula]) -> list[Formula]:
    """With log E[r] for the logarithm of what equals E[r], if the sides have E[log r]."""
    means = (own for side in sides for own in side.walk() if own.kind == "expectation" and own.text == "E")
    mean = next((own for own in means if own.parts[0].parts[0].text == "log"), None)
    if not mean:
        return [*sides]
    ratio = mean.having(
        [mean.parts[0].having([*mean.parts[0].parts[0].parts, *mean.parts[0].parts[1:]]), mean.parts[1]]
    )

    def change(own: Formula) -> Formula:
        return own.having([ratio]) if own.text == "log" and len({*as_integrals([own.parts[0], ratio])}) == 1 else own

    return [side if mean in side.walk() else everywhere(side, change, ["log"]) for side in sides]


def reparametrised(sides: Sequence[Formula]) -> list[Formula]:
    """With m + sε for each x that is drawn from N(m, s²), if the sides draw an ε from the standard normal distribution."""
    means = [own for side in sides for own in side.walk() if own.kind == "expectation"]
    draws = ((names, law) for own in means for names, sign, law in f.clauses(own.parts[1]) if sign == "~")
    standard = [
        (names[0], law) for names, law in draws if _deviation(law) == ONE and f.stem(law.parts[1].parts[0]) == "0"
    ]

    def change(own: Formula) -> Formula:
        noise, unit = standard[0]
        clauses = f.clauses(own.parts[1]) if own.kind == "expectation" else []
        if not clauses or any(noise in part.free for part in own.parts):
            return own
        (name, *others), sign, law = clauses[-1]
        if sign != "~" or others or name in varied([own]) or not (deviation := _deviation(law)):
            return own
        value = f.total([law.parts[1].parts[0], f.product([deviation, noise])])
        return own.having(
            [own.parts[0].replaced({name: value}), own.parts[1].having([*own.parts[1].parts[:-2], noise, unit])]
        )

    return [everywhere(side, change, ["expectation"]) for side in sides] if standard else [*sides]


def _deviation(law: Formula) -> Formula | None:
    """The s of N(m, s²) or N(m, s²I)."""
    if not is_law(law) or law.parts[0].key not in NORMAL:
        return None
    spread = law.parts[1].parts[1]
    factors = [own for own in (spread.parts if spread.kind == "mul" else [spread]) if own != ONE and f.stem(own) != "I"]
    if not factors:
        return ONE
    if len(factors) == 1 and factors[0].kind == "power" and factors[0].parts[1].key == "2":
        return factors[0].parts[0] if not any(map(is_capital, factors[0].free)) else None
    return Formula("function", "sqrt", (factors[0],)) if len(factors) == 1 and factors[0].kind == "add" else None


class _NormalForm:
    def __init__(self, sides: Sequence[Formula]) -> None:
        parts = [own for side in sides for own in side.walk()]
        groups = [{*found[0], *found[1]} for own in parts if (found := _events(own))]
        bound = {name for own in parts for name in (_as_integral(own) or [own.bound])[0]}
        self._shown = bound.union(varied(sides), *(own for own in groups if own & bound))
        heads = (
            own.parts[0] if own.kind == "call" else own
            for side in sides
            for own in leaves(side, True)
            if _is_operand(own)
        )
        self._commutes = not any(own.kind == "symbol" and is_capital(own) for own in heads) and not any(
            own.signs & {"transpose", "×"} for own in sides
        )

    def of(self, formula: Formula) -> Formula:
        return f.total(sorted((_written(_marginal(own)) for own in self._terms(formula)), key=lambda own: own.key))

    def _terms(self, formula: Formula) -> list[_Term]:
        kind, parts = formula.kind, formula.parts
        if kind in ("add", "defined"):
            return [own for part in parts[: 1 if kind == "defined" else None] for own in self._terms(part)]
        if kind in ("neg", "mul"):
            return functools.reduce(_times, map(self._terms, parts), [_Term((f.negative(ONE),) * (kind == "neg"))])
        if kind == "div":
            return _times(self._terms(parts[0]), [self._inverse(parts[1])])
        if found := _events(formula):
            whole, given = (_joint(parts[0], own, []) for own in (found[0] + found[1], found[1]))
            return [_Term(densities=((whole, 1), *[(given, -1)] * bool(found[1])))]
        if (
            formula.text == "log"
            and len(terms := self._terms(parts[0])) == 1
            and (own := _marginal(terms[0])).densities
        ):
            logarithms = [
                _Term((f.number(n) if n > 0 else f.negative(f.number(-n)), formula.having([p])))
                for p, n in own.densities
            ]
            rest = [_Term((formula.having([f.product(own.outer)]),))] if own.outer else []
            return [_Term((formula.having([_written(own)]),))] if own.variables else [*logarithms, *rest]
        if (integral := _as_integral(formula)) and self._shows_all(integral[1]):
            return [_over(integral[0], own) for own in self._terms(integral[1])]
        if integral:
            raise _NoNormalForm
        count = 1 if kind in ("function", "power", "norm", "derivative", "prefix", "sum", "prod", "binder") else 0
        return [_Term((formula.having([*map(self.of, parts[:count]), *parts[count:]]),))]

    def _inverse(self, formula: Formula) -> _Term:
        own, *rest = map(_marginal, self._terms(formula))
        if rest or own.variables:
            return _Term((Formula("div", "", (ONE, self.of(formula))),))
        return _Term(
            (*(Formula("div", "", (ONE, part)) for part in own.outer),), (), (*((p, -n) for p, n in own.densities),)
        )

    def _shows_all(self, body: Formula) -> bool:
        """Whether its symbols are variables or share a density with one, and so hide no dependence."""
        parts = (part for own in leaves(body, True) for part in (own.parts[1].parts if own.kind == "call" else [own]))
        symbols = (name for own in parts for name in leaves(own, True) if name.kind == "symbol")
        return self._commutes and self._shown.issuperset(symbols)


def _is_operand(formula: Formula) -> bool:
    return not (formula.kind == "call" and (_events(formula) or information_word(formula)))


def _as_integral(formula: Formula) -> tuple[Sequence[Formula], Formula] | None:
    """The variables and the integrand of an integral or a sum over all values, an expectation or a KL divergence."""
    if formula.kind in ("integral", "sum") and not formula.parts[2] and len(formula.bound) == 1:
        body, below, variable = *formula.parts[:2], formula.bound[0]
        space = below.parts[1] if below.text == " ∈ " else below
        is_event = any(variable in group for own in body.walk() for group in _events(own) or ())
        return ([variable], body) if is_event and (not space or _is_range(space, variable)) else None
    formula = _as_mean(formula)
    if (formula.kind, formula.text) != ("expectation", "E") or f.signs_of(formula.parts[0]):
        return None
    variables, densities = list[Formula](), list[Formula]()
    for names, sign, law in f.clauses(formula.parts[1]):
        drawn = [part for own in names for part in (own.parts if own.kind == "list" else [own])]
        law = f.call(law, *drawn) if law.kind == "symbol" else law.replaced({Formula("mark", r"\cdot"): drawn[0]})
        laws = [part for own in ([law] if sign else names) for part in (own.parts if own.kind == "mul" else [own])]
        events = [name for own in laws for name in (_events(own) or ([EMPTY], []))[0]]
        if sign not in ("", "~") or (sign and {*events} != {*drawn}) or any(own.kind != "symbol" for own in events):
            return None
        variables, densities = variables + events, densities + laws
    is_named = variables and len({*variables}) == len(variables)
    return (variables, f.product([*densities, formula.parts[0].parts[0]])) if is_named else None


def _times(left: list[_Term], right: list[_Term]) -> list[_Term]:
    if len(left) * len(right) > _MOST_TERMS:
        raise _NoNormalForm
    return [_product(a, b) for a in left for b in right]


def _product(a: _Term, b: _Term) -> _Term:
    if a.variables & (b.free | b.variables) or b.variables & a.free:  # one letter for two things
        a, b = (_Term((_written(own),)) if own.variables else own for own in map(_marginal, (a, b)))
    powers = Counter(dict(a.densities))
    powers.update(dict(b.densities))
    return _Term(
        a.outer + b.outer, a.inner + b.inner, (*(own for own in powers.items() if own[1]),), a.variables | b.variables
    )


def _over(variables: Sequence[Formula], term: _Term) -> _Term:
    term = _marginal(term)
    term = _Term((_written(term),)) if term.variables.intersection(variables) else term
    return _Term((), term.outer + term.inner, term.densities, term.variables.union(variables))


def _marginal(term: _Term) -> _Term:
    """With each variable integrated out that stands in one density alone."""
    for variable in sorted(term.variables, key=lambda own: own.key):
        for density, n in term.densities:
            rest = term._replace(densities=(*(own for own in term.densities if own[0] != density),))
            events = [own for own in density.parts[1].parts if own != variable]
            smaller = _Term(densities=((_joint(density.parts[0], events, []), 1),) * bool(events))
            is_alone = variable not in rest._replace(outer=()).free | smaller.free | density.parts[0].free
            if n == 1 and is_alone and variable in density.parts[1].parts:
                found = _product(rest._replace(variables=frozenset()), smaller)
                return _marginal(found._replace(variables=term.variables - {variable}))
    return term if term.variables else _Term(term.outer + term.inner, (), term.densities)


def _written(term: _Term) -> Formula:
    powers = sorted(term.densities, key=lambda own: own[0].key)
    factors = [own if n > 0 else Formula("div", "", (ONE, own)) for own, n in powers for _ in range(abs(n))]
    found = f.product([*factors, *term.inner] or [ONE])
    for variable in sorted(term.variables, key=lambda own: own.key):
        found = Formula("integral", "", (found, EMPTY, EMPTY, variable))
    return f.product([*term.outer, *[found] * (found != ONE or not term.outer)])
