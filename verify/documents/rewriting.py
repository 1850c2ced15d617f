"""Formulas in other words: dots as sums, moments by their definitions, and the rules of probability."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from ..readers.latex import formula as f
from ..readers.latex.formula import DOTS, EMPTY, Formula
from ..readers.latex.translation import NORMAL, information_word, is_law
from .text.facts import DENSITIES

OPTIONAL = "⊤"
"""The text of a transposition that leaves a scalar as it is."""
_DENSITIES = {*DENSITIES} - {"Q", r"\pi"}
_NO_EVENTS = ("t", "T", "s", "s'", r"\sigma")  # beside another argument: a time, a kernel's state or a noise level


def everywhere(formula: Formula, change: Callable[[Formula], Formula], signs: Collection[str] = ()) -> Formula:
    """With the change made from the leaves up. It is known to leave a part alone that has none of the `signs`."""
    if signs and formula.signs.isdisjoint(signs):
        return formula
    count = 0 if formula.kind == "symbol" else 1 if formula.kind == "defined" else len(formula.parts)
    return change(
        formula.having([*(everywhere(own, change, signs) for own in formula.parts[:count]), *formula.parts[count:]])
    )


def spelt_out(formula: Formula, variable: Formula) -> Formula:
    """`variable` is that of a bracket with ends that does not name its own."""

    def change(own: Formula) -> Formula:
        mean, below = own.parts if own.text == "(#)_{#}" else (own, EMPTY)
        if (
            own.text == "(#)_{#}"
            and mean.kind == "expectation"
            and not mean.parts[1]
            and (below.kind == "call" or below.text in _DENSITIES)
        ):
            return mean.having([mean.parts[0], below])
        if own.text == "⟨⟩":
            return Formula("expectation", "E", (f.listing(*own.parts), EMPTY))
        if own.kind in ("add", "mul") and DOTS in own.parts:
            return _series(own)
        if own.kind == "evaluated" and own.parts[1].text != " = " and own.parts[2] and variable in own.parts[0].free:
            return own.having([own.parts[0], Formula("list", " = ", (variable, own.parts[1])), own.parts[2]])
        if (
            own.kind == "symbol"
            and (dotted := re.fullmatch(r"\\dot\{(.*)\}", own.text))
            and own.parts == (f.symbol("t"),)
        ):
            return Formula("derivative", "", (f.symbol(dotted[1], *own.parts), *own.parts))
        return own

    dotted = [own for own in formula.signs if own.startswith(r"\dot")]
    return everywhere(formula, change, ("(#)_{#}", "⟨⟩", "evaluated", *dotted))


def with_gradients(sides: Sequence[Formula]) -> list[Formula]:
    """With a variable for each bare ∇: the only argument that all the functions under those have in common."""
    parts = [own for side in sides for own in side.walk()] if any(r"\nabla" in own.signs for own in sides) else []
    common: set[Formula] | None = None
    for gradient in (own for own in parts if own.text == r"\nabla" and not own.parts[1]):
        calls = (own.parts[1].parts for own in gradient.walk() if own.kind == "call")
        names = {name for arguments in calls for name in arguments if name.kind == "symbol"}
        common = names if common is None else common & names
    if len(names := (common or set()) - {name for own in parts for name in own.bound}) != 1:
        return [*sides]

    def change(own: Formula) -> Formula:
        return own.having([own.parts[0], *names]) if own.text == r"\nabla" and not own.parts[1] else own

    return [everywhere(side, change, [r"\nabla"]) for side in sides]


def differing(left: Formula, right: Formula) -> tuple[Formula, Formula]:
    """The operands of the innermost opaque operator outside which the sides are the same, or else the sides."""
    found = a, b = left, right
    while True:
        a, b = (own.parts[0] if own.kind == "defined" else own for own in (a, b))
        if (a.kind, a.text, len(a.parts)) != (b.kind, b.text, len(b.parts)) or a.kind in ("symbol", "defined"):
            return found
        places = [k for k, (x, y) in enumerate(zip(a.parts, b.parts, strict=True)) if x != y]
        is_operator = a.kind in (*f.BINDING, "prefix", "derivative", "evaluated")
        if len(places) != 1 or (is_operator and places[0]) or (a.kind == "call" and not places[0]):
            return found
        is_opaque = is_operator or a.kind in ("list", "infix", "other", "norm", "matrix")
        a, b = a.parts[places[0]], b.parts[places[0]]
        found = (a, b) if is_opaque and a.kind != "list" and b.kind != "list" else found


def _series(formula: Formula) -> Formula:
    """a₁ + a₂ + … + aₙ as a sum, if its terms differ only in one subscript."""
    *first, dots, last = formula.parts
    index = f.symbol(r"\iota")
    ends: set[tuple[Formula, Formula]] = set()

    def general(a: Formula, b: Formula, is_subscript: bool) -> Formula:
        if a != b and is_subscript and a.key in ("0", "1") and b.kind in ("symbol", "add"):
            ends.add((a, b))
            return index
        if a == b or (a.kind, a.text, len(a.parts)) != (b.kind, b.text, len(b.parts)):
            return a
        return a.having(general(x, y, a.kind == "symbol") for x, y in zip(a.parts, b.parts, strict=True))

    term = general(first[0], last, False) if first and dots == DOTS else EMPTY
    if len(ends) != 1:
        return formula
    ((low, high),) = ends
    values = [*(f.number(int(low.text) + k) for k in range(len(first))), high]
    if [term.replaced({index: value}) for value in values] != [*first, last]:
        return formula
    kind = "sum" if formula.kind == "add" else "prod"
    return Formula(kind, f"\\{kind}", (term, Formula("list", " = ", (index, low)), high))


def central_moment(formula: Formula) -> Formula | None:
    """A variance or a covariance as an expectation."""
    arguments, below = formula.parts
    values, _, _ = f.signs_of(arguments).partition("|")
    count, signs = len(values) + 1, f.signs_of(arguments)[len(values) :]
    if values != "," * (count - 1) or count > 1 + (formula.text == "Cov"):
        return None

    def mean(value: Formula) -> Formula:
        return Formula("expectation", "E", (f.listing(value, *arguments.parts[count:], signs=signs), below))

    a, b = (f.total([own, f.negative(mean(own))]) for own in (arguments.parts[0], arguments.parts[count - 1]))
    return mean(f.product([a, Formula("transpose", OPTIONAL, (b,))]))


def named_law(formula: Formula) -> Formula:
    """The distribution of a named family that it is, or is the density of.

    N(μ, σ) and N(μ, τ) are none, since a small letter but v may be a deviation or a precision. U(x, t) may be a function.
    """
    while formula.kind == "defined":
        formula = formula.parts[0]
    if formula.kind == "call" and f.signs_of(formula.parts[1])[:1] in (";", "|"):
        point, *parameters = formula.parts[1].parts
        formula = f.call(formula.parts[0], *parameters) if point.kind in ("symbol", "mark") else EMPTY
    spread = formula.parts[1].parts[-1] if is_law(formula) and formula.parts[0].key != "U" else EMPTY
    if spread.kind == "symbol" and formula.parts[0].key in NORMAL and f.stem(spread).islower():
        return formula if f.stem(spread) == "v" else EMPTY
    factors = spread.parts if spread.kind == "mul" else [spread]
    return formula if spread and not any(own.kind == "symbol" and "sigma" in own.text for own in factors) else EMPTY


def is_written_out(part: Formula) -> bool:
    """Whether an explicit reading computes it, where another takes it for a quantity or a sum with any weights."""
    if part.kind == "call":
        arguments = part.parts[1].parts
        is_information = information_word(part) and all(map(named_law, arguments))
        return (
            bool(is_information)
            or part.parts[0].key == "B"
            or is_law(f.call(part.parts[0], *arguments[1:] or arguments))
        )
    if part.kind == "integral":
        return part.parts[3].kind == "symbol" and bool(part.parts[2] or part.parts[1].key == r"\mathbb{R}")
    if part.kind in ("sum", "prod", "evaluated"):
        return f.INFINITY in part.parts or f.negative(f.INFINITY) in part.parts
    return part.kind == "cases" or part.text == r"\lim"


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


def by_probability(sides: Sequence[Formula]) -> list[Formula]:
    """With conditional densities as ratios, and the sum of a density over a variable as the marginal.

    Beside an integral, an expectation over a density is an integral too. If each side then has one, they stay.
    """
    kinds = [{own.kind for own in side.walk()} for side in sides]
    integrals = any("integral" in own for own in kinds)
    is_converted = sorted(("integral" in own, "expectation" in own) for own in kinds) == [(False, True), (True, False)]

    def marginal(own: Formula) -> Formula:
        if own.kind == "call" and information_word(own) == "KL":
            q, p = own.parts[1].parts
            if q.kind == p.kind == "call" and q.parts[1].parts[0] == p.parts[1].parts[0] and _events(q):
                body = Formula("function", "log", (Formula("div", "", (q, p)),))
                own = Formula("expectation", "E", (f.listing(body), q))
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
