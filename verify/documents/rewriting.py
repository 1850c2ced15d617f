"""Formulas in other words: dots as sums, moments by their definitions, and the parts in which two sides differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from ..readers.latex import formula as f
from ..readers.latex.formula import DOTS, EMPTY, Formula
from ..readers.latex.translation import NORMAL, information_word, is_law
from .text.declarations import rational
from .text.facts import DENSITIES, Fact
from .text.usage import TIME

_OPAQUE = ("call", "infix", "other", "prefix", *f.BINDING)
OPTIONAL = "⊤"
"""The text of a transposition that leaves a scalar as it is."""


def everywhere(formula: Formula, change: Callable[[Formula], Formula], signs: Collection[str] = ()) -> Formula:
    """With the change made from the leaves up. It is known to leave a part alone that has none of the `signs`."""
    if signs and formula.signs.isdisjoint(signs):
        return formula
    count = 0 if formula.kind == "symbol" else 1 if formula.kind == "defined" else len(formula.parts)
    return change(
        formula.having([*(everywhere(own, change, signs) for own in formula.parts[:count]), *formula.parts[count:]])
    )


def spelt_out(formula: Formula, variable: Formula, is_timed: bool) -> Formula:
    """`variable` is that of a bracket with ends that does not name its own. `is_timed`: a dot is a derivative by t."""

    def change(own: Formula) -> Formula:
        mean, below = own.parts if own.text == "(#)_{#}" else (own, EMPTY)
        if (
            own.text == "(#)_{#}"
            and mean.kind == "expectation"
            and not mean.parts[1]
            and (below.kind == "call" or below.text in DENSITIES)
        ):
            return mean.having([mean.parts[0], below])
        if own.text == "⟨⟩":
            return Formula("expectation", "E", (f.listing(*own.parts), EMPTY))
        if own.kind in ("add", "mul") and DOTS in own.parts:
            return _series(own)
        if own.kind == "evaluated" and own.parts[1].text != " = " and own.parts[2] and variable in own.parts[0].free:
            return own.having([own.parts[0], Formula("list", " = ", (variable, own.parts[1])), own.parts[2]])
        dotted = re.fullmatch(r"\\dot\{(.*)\}", own.text) if own.kind == "symbol" else None
        if dotted and (own.parts == (TIME,) or (is_timed and not own.parts)):
            return Formula("derivative", "", (f.symbol(dotted[1], *own.parts), TIME))
        return own

    dotted = [own for own in formula.signs if own.startswith(r"\dot")]
    return everywhere(formula, change, ("(#)_{#}", "⟨⟩", "evaluated", *dotted))


def with_calls(sides: Sequence[Formula], facts: Sequence[Fact], named: Collection[str]) -> list[Formula]:
    """With the derivative of f(x) for f′(x) and df/dx, if a fact gives f(x), and none gives f′(x) or x.

    A prime stays on the symbols that are `named` in the prose, and beside a derivative that is written out.
    """
    defined = [own.left for own in facts]
    calls = {
        own.left.parts[0]: own for own in facts[::-1] if own.left.kind == "call" and own.left.parts[0] not in defined
    }
    is_written = any("derivative" in own.signs for own in sides)

    def change(own: Formula) -> Formula:
        if own.kind == "derivative" and (fact := calls.get(own.parts[0])):
            return own.having([fact.left, *own.parts[1:]]) if fact.left.parts[1].parts == (*{*own.parts[1:]},) else own
        head, (x, *others) = (own.parts[0], own.parts[1].parts) if own.kind == "call" else (EMPTY, [EMPTY])
        name, order = f.symbol(head.text.rstrip("'"), *head.parts), head.text.count("'")
        if not (order and (fact := calls.get(name))) or is_written or head in calls or head.text in named:
            return own
        is_variable = (
            x.kind == "symbol" and not others and x not in (*name.free, *defined, *fact.right.free - fact.left.free)
        )
        return Formula("derivative", "", (f.call(name, x), *[x] * order)) if is_variable else own

    signs = [head.text + "'" * order for head in calls for order in (1, 2)]
    return [everywhere(own, change, ["derivative", *signs]) if calls else own for own in sides]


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


def differing(left: Formula, right: Formula, is_bound: bool = False) -> tuple[Formula, Formula]:
    """The innermost parts outside which the sides are the same, if that leaves out an opaque operator or common terms.

    For a bound, all that is around them is increasing.
    """
    found = a, b = left, right
    while True:
        a, b = (own.parts[0] if own.kind == "defined" else own for own in (a, b))
        if a.kind == b.kind == "add" and (common := Counter(a.parts) & Counter(b.parts)):
            rests = [[*(Counter(own.parts) - common).elements()] for own in (a, b)]
            if not all(rests):
                return found
            a, b = map(f.total, rests)
            found = (a, b) if any(not own.signs.isdisjoint(_OPAQUE) for own in common) else found
        if (a.kind, a.text, len(a.parts)) != (b.kind, b.text, len(b.parts)) or a.kind in ("symbol", "defined"):
            return found
        places = [k for k, (x, y) in enumerate(zip(a.parts, b.parts, strict=True)) if x != y]
        is_operator = a.kind in (*f.BINDING, "prefix", "derivative", "evaluated")
        if len(places) != 1 or (is_operator and places[0]) or (a.kind == "call" and not places[0]):
            return found
        if is_bound and not _is_increasing(a, places[0]):
            return found
        is_opaque = is_operator or a.kind in ("list", "infix", "other", "norm", "matrix")
        is_opaque |= a.kind == "mul" and any("call" in own.signs for k, own in enumerate(a.parts) if k != places[0])
        a, b = a.parts[places[0]], b.parts[places[0]]
        if is_bound and a.kind == "list":  # the arguments of an expectation
            if a.parts[1:] != b.parts[1:] or a.text != b.text:
                return found
            a, b = a.parts[0], b.parts[0]
        found = (a, b) if is_opaque and a.kind != "list" and b.kind != "list" else found


def _is_increasing(formula: Formula, place: int) -> bool:
    if formula.kind in ("mul", "div"):
        others = [rational(own) for k, own in enumerate(formula.parts) if k != place]
        return all(own and own > 0 for own in others) and (formula.kind == "mul" or not place)
    if formula.kind == "integral":  # over all values, and not along a process
        return not (formula.parts[2] or formula.parts[3].parts) and f.stem(formula.parts[3]).islower()
    return formula.text in (r"\sum", r"\max", r"\min", r"\sup", r"\inf", "E", "exp")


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
