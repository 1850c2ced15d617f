"""The zero test and ball evaluation of SymPy expressions.

SymPy's `sign` is 0 at 0, and its powers exist for a negative base and a whole exponent. A term's do not. A power whose
exponent ranges over the reals is proved only for a base that is not negative, and tried at a few whole exponents.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import sympy
from flint import arb, ctx

from .core import balls
from .core.conditions import Condition, Nearby, Role, continuity, distinct, existence, facts
from .core.functions import log
from .core.kinks import power_parts
from .core.terms import ZERO, Substitution, Term, postorder, power, rebuild
from .interop.assumptions import assumed
from .interop.convert import Translator
from .interop.sympy_internals import Expr
from .kernel.comparisons import Comparison
from .kernel.theorem import Ask
from .tactics.coverage import Coverage
from .tactics.prove import contradictory

_SMALL, _MOST_POINTS = (0, 1, -1, 2), 64


def is_zero(expression: Expr, assume: Iterable[Expr] = ()) -> bool | None:
    """True if it is proved zero wherever it exists, False if it is certified non-zero at a point, and otherwise None.

    >>> from sympy import Symbol, sqrt
    >>> x = Symbol("x")
    >>> is_zero(sqrt(x**2) - x), is_zero(sqrt(x**2) - x, assume=[x >= 0])
    (False, True)
    """
    translator, assume = Translator(), list(assume)
    item = translator.read(expression)
    domain = assumed(translator, assume)
    roots = [item, *(fact.term for fact in domain)]
    # What SymPy knows to be an integer, say, has a domain that the probes may miss.
    declared = [s.assumptions0 for s in translator.symbols.values()] + [*translator.applied.values()]
    discrete = any(own.get("rational") or own.get("irrational") for own in declared)
    if not discrete and balls.somewhere_fails(item, "==", [*domain, *continuity(roots)], 49):
        return False
    conditions = _conditions(sympy.sympify(expression, strict=True), roots, translator, discrete)
    proof = Ask(Coverage())(Comparison((item,), "==", (conditions,), tuple(domain)))
    proved = proof and not contradictory([*domain, *facts(conditions)])
    if not proved or any(map(power_parts, postorder(roots))):
        points = _small_points(list(translator.symbols.values()), assume)
        if any(balls.sign(enclose(expression, point)) for point in points):
            return False
    return True if proved else None


def _conditions(
    expression: Expr, roots: Sequence[Term], translator: Translator, discrete: bool
) -> tuple[Condition, ...]:
    """Where the terms exist as SymPy reads them, and where they have SymPy's values."""
    order, written = postorder(roots), {translator.read(own) for own in expression.atoms(sympy.log)}
    powers = [pair for item in order if (pair := power_parts(item)) and log(pair[0]) not in written]
    ours = [Condition(base, ">") for base, _ in powers]
    ours += [Condition(translator.read(own.args[0]), "!=") for own in expression.atoms(sympy.acot)]  # read as atan(1/u)
    found = [c for item in order if item.op != "sign" and (c := existence(item)) and c not in ours]
    for base, exponent in powers:
        if discrete or exponent.op == "number":
            found.append(Condition(base, ">", Role.VALID))
        else:
            found += [Condition(base, ">="), Condition(base, "!=", Role.SMOOTH, nearby=Nearby(base, (), exponent))]
    found += [replace(c, role=Role.VALID) for c in ours[len(powers) :]]
    found += [Condition(t.args[0], "!=", Role.SMOOTH, nearby=Nearby(t.args[0])) for t in order if t.op == "sign"]
    return distinct(found)


def _small_points(symbols: Sequence[Expr], assume: Sequence[Expr]) -> Iterator[dict[Expr, Expr]]:
    """Points of small integers that have all the symbols' declared properties, and meet the inequalities."""
    options = [
        [n for n in map(sympy.Integer, _SMALL) if all(getattr(n, f"is_{k}") == v for k, v in s.assumptions0.items())]
        for s in symbols
    ]
    for values in itertools.islice(itertools.product(*options), _MOST_POINTS):
        point = dict(zip(symbols, values, strict=True))
        stated = [own for own in assume if isinstance(own, sympy.core.relational.Relational)]
        signs = [balls.sign(enclose(own.lhs - own.rhs, point)) for own in stated]
        if all(sign is not None and own.func(sign, 0) for own, sign in zip(stated, signs, strict=True)):
            yield point


def enclose(expression: Expr, point: Mapping[Expr, Expr], precision: int = balls.PRECISION) -> balls.Ball:
    """An Arb ball that holds the value at the point. It is not finite if the value may not exist."""
    translator = Translator()
    root = translator.read(expression)
    values = {translator.name(name): translator.read(value) for name, value in point.items()}
    if missing := Substitution(values)(root).free | (root.free - values.keys()):
        raise ValueError(f"the point gives no value for {', '.join(sorted(missing))}")
    differentiated = sympy.sympify(expression, strict=True).has(sympy.Derivative)  # then a sign marks a kink
    parts: dict[Term, Term] = {}  # each at the point. A zero factor would hide one that does not exist

    def exactly(item: Term) -> Fraction | None:
        return balls.exact(balls.Enclosure([at_point(item)])({}, precision)[0])

    def at_point(item: Term) -> Term:
        if item not in parts:
            if (pair := power_parts(item)) and (exponent := exactly(pair[1])) is not None:
                parts[item] = power(at_point(pair[0]), exponent)
            elif item.op == "sign" and not differentiated and exactly(item.args[0]) == 0:
                parts[item] = ZERO
            else:
                parts[item] = values[item.name] if item.op == "symbol" else rebuild(item, map(at_point, item.args))
        return parts[item]

    found = balls.Enclosure([at_point(root), *parts.values()])({}, precision)
    with ctx.workprec(precision):
        exists = all(arb(ball).is_finite() for ball in found)
        return arb(
            found[0] if exists and not balls.Conditions(continuity(parts.values())).unmet({}, precision) else "nan"
        )
