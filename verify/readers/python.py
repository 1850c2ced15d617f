"""SymPy objects, arrays and numbers as syntax. Its text is written beside it, for the report."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import sympy
from sympy.core.function import AppliedUndef

from ...symbolic import Metric
from ...symbolic.interop.sympy_internals import decimal
from ..model.errors import InputError
from ..model.syntax import Syntax
from ..vocabulary import WORDS
from .text.parser import check_size, parse, plain

Name: TypeAlias = str | sympy.Symbol
_RANGES = ("positive", "negative", "nonnegative", "nonpositive", "nonzero")
_FUNCTIONS = {"Abs": "abs", "Min": "min", "Max": "max"}


@dataclass(frozen=True)
class WithCoords:
    """A field or a map, as `role` says."""

    role: str
    body: object
    coords: Sequence[Name]
    time: Name | None = None


def _syntax(kind: str, source: str, parts: Sequence[Syntax] = (), text: str = "", signs: Sequence[str] = ()) -> Syntax:
    return Syntax(kind, tuple(parts), text, tuple(signs), source, 0, len(source))


def _name(name: str) -> Syntax:
    return _syntax("name", name, text=name)


def _number(value: object) -> Syntax:
    return _syntax("number", f"({value})", text=str(value))


def _list(parts: Sequence[Syntax]) -> Syntax:
    return _syntax("list", f"[{', '.join(map(str, parts))}]", parts)


def _call(name: str, *parts: Syntax) -> Syntax:
    return _syntax("call", f"{name}({', '.join(map(str, parts))})", parts, name)


def _keyword(name: str, value: Syntax) -> Syntax:
    return _syntax("keyword", f"{name}={value}", [value], name)


def _joined(kind: str, sign: str, parts: Sequence[Syntax]) -> Syntax:
    return _syntax(kind, sign.join(map(str, parts)), parts, signs=[sign.strip()] * (len(parts) - 1))


def _depth(syntax: Syntax) -> int:
    return 1 + max(map(_depth, syntax.parts), default=-1)


class Translator:
    """Everything is bracketed. What the language cannot say exactly is refused, never approximated."""

    def __init__(self) -> None:
        self.declared: dict[str, object] = {}
        self.coordinates: set[str] = set()
        self.assumed: list[str | Syntax] = []
        self._owners: dict[str, object] = {}

    def name(self, variable: Name) -> str:
        if not isinstance(variable, str):
            return self._declare(variable, variable, self._range(variable))
        self.coordinates.add(plain(variable))
        return plain(variable)

    def signs(self, given: Iterable[str]) -> list[str]:
        """A symbol that is given a range keeps its sign, which SymPy may have used already."""
        relations = dict(zip(_RANGES, (">", "<", ">=", "<=", "!="), strict=True))
        known = {name: str(self.declared.get(name)) for name in given}
        return [f"{name} {relations[sign]} 0" for name, sign in known.items() if sign in relations]

    def _range(self, e: sympy.Basic) -> str:
        if not isinstance(e, sympy.Symbol | AppliedUndef):
            raise InputError(f"{e} is not a SymPy symbol")
        if e.is_rational or e.is_irrational or e.is_real is False or not e.is_commutative:
            raise InputError(f"{e} does not range over an interval of real numbers, and every symbol of a claim does")
        return next((sign for sign in _RANGES if getattr(e, f"is_{sign}")), "real")

    def _declare(self, e: sympy.Basic, owner: object, spec: object) -> str:
        name = plain(e.name.translate(str.maketrans("", "", "\\{}")))
        if not name.isidentifier() or name in WORDS or name == "pi":
            raise InputError(
                f"{e.name} cannot be a name in a claim: use letters, digits and _, and no word of the language"
            )
        if self._owners.setdefault(name, owner) != owner:
            raise InputError(f"two different symbols are named {name}: declare it once and reuse it")
        self.declared.setdefault(name, spec)
        return name

    def whole(self, value: object) -> str | Syntax:
        """An expression or a relation. The user's own text stays text."""
        if isinstance(value, str):
            return value
        if isinstance(value, sympy.Basic) and value.is_Relational:
            found = _joined("start", f" {value.rel_op} ", self._parts([value.lhs, value.rhs]))
        else:
            found = _joined("start", "", self._parts([value]))
        check_size(str(found), _depth(found))
        return found

    def _parts(self, items: Iterable[object]) -> list[Syntax]:
        return [*map(self._part, items)]

    def _part(self, value: object) -> Syntax:
        if isinstance(value, str):
            if (chain := parse(value)).signs:
                raise chain.parts[1].error(f"{chain.signs[0]} is not expected here")
            return chain.parts[0]
        if isinstance(value, Metric):
            self.assumed += [self.whole(condition) for condition in value.assume if condition not in (True, sympy.true)]
            return _call("metric", *self._parts([value.coords, value.matrix.tolist()]))
        if isinstance(value, WithCoords):
            time = [] if value.time is None else [_keyword("time", _name(self.name(value.time)))]
            return _call(
                value.role, _list([_name(self.name(own)) for own in value.coords]), self._part(value.body), *time
            )
        if isinstance(value, sympy.MatrixBase) and value.cols == 1 < value.rows:
            return self._part(value.flat())
        if isinstance(value, list | tuple | sympy.Tuple):
            return _list(self._parts(value))
        if hasattr(value, "tolist"):
            return self._part(value.tolist())
        if isinstance(value, sympy.Basic):
            return self._expression(value)
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return _number(value)
        advice = ": say what it is, with as_field(module, coords) or as_map(module, coords)" * callable(value)
        raise InputError(f"a {type(value).__name__} cannot stand in a claim{advice}")

    def _expression(self, e: sympy.Basic) -> Syntax:
        head = _FUNCTIONS.get(type(e).__name__, type(e).__name__)
        if e.is_Symbol:
            return _name(self.name(e))
        if e.is_Rational or e.is_Float:
            return _number(decimal(e) if e.is_Float else e)
        if e in (sympy.pi, sympy.E):
            return _call("exp", _syntax("number", "1", text="1")) if e is sympy.E else _name("pi")
        if e.is_Add or e.is_Mul or e.is_Pow:
            kind, sign = ("sum", " + ") if e.is_Add else ("product", "*") if e.is_Mul else ("power", "^")
            inner = _joined(kind, sign, self._parts(e.args))
            return _syntax("group", f"({inner})", [inner])
        if isinstance(e, AppliedUndef):
            slots = [f"{e.name}_{k}" for k in range(len(e.args))]
            plainly = all(arg.is_Symbol for arg in e.args) and len(set(e.args)) == len(e.args)
            of = [self.name(arg if plainly else slot) for arg, slot in zip(e.args, slots, strict=True)]
            name = self._declare(e, (e.func, len(e.args)), {"of": of, "range": self._range(e)})
            return _call(name, *self._parts(e.args))
        if isinstance(e, sympy.Derivative):
            return _call("diff", *self._parts([e.expr, *e.variables]))
        if isinstance(e, sympy.Subs):
            values = (_keyword(self.name(v), self._part(p)) for v, p in zip(e.variables, e.point, strict=True))
            return _call("at", self._part(e.expr), *values)
        if isinstance(e, sympy.Integral) and all(len(limit) == 3 for limit in e.limits):
            body = self._part(e.function)
            for limit in e.limits:
                body = _call("integrate", body, *self._parts(limit))
            return body
        if head in WORDS and (e.is_Function or head in _FUNCTIONS.values()):
            return _call(head, *self._parts(e.args))
        raise InputError(f"{e} is not a smooth real expression that the claim language can state")
