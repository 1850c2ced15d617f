"""The zero test and ball evaluation of SymPy expressions.

SymPy's `sign` is 0 at 0, and its powers exist for a negative base and a whole exponent. A term's do not.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy
from flint import arb, ctx

from . import balls
from .assumptions import assumed
from .conditions import Condition, Nearby, Role, continuity, distinct, existence
from .convert import Translator
from .coverage import prove_on_domain
from .proofs import contradictory
from .terms import Substitution, Term, postorder

_SMALL, _MOST_POINTS = (0, 1, -1, 2), 64


def is_zero(expression: Any, assume: Iterable[Any] = ()) -> bool | None:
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
    # A symbol that SymPy knows to be an integer, say, has a domain that the probes may miss.
    discrete = any(s.is_rational or s.is_irrational for s in translator.symbols.values())
    if not discrete and balls.somewhere_fails(item, "==", [*domain, *continuity(roots)], 49):
        return False
    jumps = discrete or any(part.op in ("sign", "foreign") for part in postorder(roots))
    conditions = distinct(c for part in postorder(roots) for c in _conditions(part, translator, jumps))
    proof, obligation = prove_on_domain([item], "==", [conditions], domain)
    if proof and not obligation and not contradictory([*domain, *(c for c in conditions if c.role is Role.EXISTS)]):
        return True
    points = _small_points(list(translator.symbols.values()), assume)
    return False if any(balls.sign(enclose(expression, point)) for point in points) else None


def _conditions(part: Term, translator: Translator, jumps: bool) -> list[Condition]:
    """Where one operation exists as SymPy reads it, and where the term is its value."""
    if part.op == "sign":
        return [Condition(part.args[0], "!=", Role.SMOOTH, nearby=Nearby(part.args[0]))]
    if part in translator.exponents:
        whole = any(s.is_rational for exponent in translator.exponents[part] for s in exponent.free_symbols)
        return [
            Condition(part.args[0], ">=", Role.VALID if whole else Role.EXISTS),
            Condition(part.args[0], "!=", Role.VALID if jumps else Role.GENERIC),
        ]
    return [condition] if (condition := existence(part)) else []


def _small_points(symbols: Sequence[Any], assume: Sequence[Any]) -> Iterator[dict[Any, Any]]:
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


def enclose(expression: Any, point: Mapping[Any, Any], precision: int = balls.PRECISION) -> Any:
    """An Arb ball that holds the value at the point. It is not finite if the value may not exist."""
    translator = Translator()
    put = Substitution({translator.name(name): translator.read(value) for name, value in point.items()})

    def ball(item: Term) -> balls.Ball:
        if missing := put(item).free:
            raise ValueError(f"the point gives no value for {', '.join(sorted(missing))}")
        if balls.Conditions([c.substituted(put) for c in continuity([item])]).unmet({}, precision):
            return arb("nan")
        return balls.Enclosure([put(item)])({}, precision)[0]

    def as_a_term_reads_it(part: Any) -> Any:
        """A sign of exactly zero, and a power whose exponent is exactly rational, in forms that terms have."""
        value = balls.exact(ball(translator.read(part.args[-1])))
        if part.is_Pow and value is not None:
            return sympy.Pow(part.base, sympy.Rational(value), evaluate=False)
        return sympy.S.Zero if value == 0 else part

    with sympy.evaluate(False):
        expression = sympy.sympify(expression, strict=True).replace(
            lambda part: isinstance(part, sympy.sign) or (part.is_Pow and not part.exp.is_Rational), as_a_term_reads_it
        )
    with ctx.workprec(precision):
        return arb(ball(translator.read(expression)))
