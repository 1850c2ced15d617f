"""SymPy objects, arrays and numbers as syntax. Its text is written beside it, for the report."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias, TypeVar

import sympy
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from ...symbolic import Metric
from ...symbolic.interop.sympy_internals import decimal
from ..model.errors import InputError
from ..model.syntax import Syntax
from ..vocabulary import WORDS
from ..words import diffusions, functions, probability
from .text.parser import check_size, parse, plain

Name: TypeAlias = str | sympy.Symbol | sympy.MatrixSymbol
T = TypeVar("T")
_RANGES = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_FUNCTIONS = {"Abs": "abs", "Min": "min", "Max": "max", "gamma": "gamma_function", "beta": "beta_function"}
_SHADOWED = {"O", "approx"}.union(
    word.name
    for topic in (functions.TOPIC, probability.DISTRIBUTIONS, probability.TOPIC, diffusions.TOPIC)
    for word in topic.words
)
"""The words whose names a symbol may have, if the claim does not use the word."""
_OF_A_MATRIX = {
    "Transpose": "transpose",
    "Adjoint": "transpose",
    "Inverse": "inv",
    "Trace": "trace",
    "Determinant": "det",
}
_OF_MATRICES = {"HadamardProduct": "hadamard", "KroneckerProduct": "kron"}
_MOST_FACTORS = 100
_FILLED = {"ZeroMatrix": "zeros", "OneMatrix": "ones"}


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


def _group(inner: Syntax) -> Syntax:
    return _syntax("group", f"({inner})", [inner])


def _sizes(matrix: sympy.Basic) -> list[sympy.Basic]:
    """A matrix's shape in our terms: a column or a row is a vector, and a 1 × 1 matrix is a scalar."""
    return [size for size in matrix.shape if size != 1]


def _spelt(e: sympy.Basic) -> str:
    return plain(e.name.translate(str.maketrans("", "", "\\{}")))


def _traced(function: Callable[..., object]) -> tuple[list[sympy.Basic], object]:
    """Placeholders for a Python function's arguments, and its value there. They do not commute, so A*B - B*A stays."""
    names = [name for name, own in inspect.signature(function).parameters.items() if own.default is own.empty]
    size = sympy.Dummy("size")
    scalars = [sympy.Dummy(name, commutative=False) for name in names]
    for arguments in (scalars, [sympy.MatrixSymbol(name, size, size) for name in names]):
        try:
            return arguments, function(*arguments)
        except Exception as error:
            cause = error
    raise InputError(
        f"the function {function.__name__} does not take SymPy symbols ({type(cause).__name__}). If it computes with "
        "torch, say what it is, with as_field(function, coords) or as_map(function, coords)"
    ) from cause


def _depth(syntax: Syntax) -> int:
    return 1 + max(map(_depth, syntax.parts), default=-1)


class Translator:
    """Makes fully bracketed syntax of Python objects. What the language cannot say exactly is refused, never approximated."""

    def __init__(self) -> None:
        self.declared: dict[str, object] = {}
        self.coordinates: set[str] = set()
        self.assumed: list[str | Syntax] = []
        self._owners: dict[str, object] = {}
        self._local: dict[sympy.Basic, str] = {}  # the parameters and the indices that are in scope

    def name(self, variable: Name) -> str:
        if variable in self._local:
            return self._local[variable]
        if isinstance(variable, sympy.MatrixSymbol | sympy.IndexedBase):
            return self._array(variable)
        if not isinstance(variable, str):
            return self._declare(variable, variable, self._range(variable))
        self.coordinates.add(plain(variable))
        return plain(variable)

    def _array(self, e: sympy.Basic) -> str:
        if e.shape is None:
            raise InputError(f"{e} needs a shape, as in IndexedBase('{e}', shape=(n,))")
        sizes = _sizes(e) if e.is_Matrix else e.shape
        shape = [str(self._size(size)) for size in sizes]
        return self._declare(e, e, {"shape": shape} if shape else "real")

    def _size(self, size: sympy.Basic) -> Syntax:
        if any(own.is_Dummy for own in size.free_symbols):
            raise InputError(
                "a Python function cannot read the size of its argument: use a sympy.Lambda of MatrixSymbols"
            )
        for own in size.free_symbols:
            self.declared[self.name(own)] = "positive integer"
        return self._part(size)

    def definition(self, name: str, value: object) -> tuple[str, str | Syntax]:
        """The key and the text of a definition. A Lambda or a Python function has arguments."""
        if not (isinstance(value, sympy.Lambda) or inspect.isfunction(value)):
            return name, self.whole(value)
        variables, body = (value.variables, value.expr) if isinstance(value, sympy.Lambda) else _traced(value)
        if isinstance(body, str):
            raise InputError(f'a function returns a SymPy expression; text is given as **{{"{name}(x)": "..."}}')
        local = self._named(variables, sympy.Tuple(*sympy.flatten([body])))
        return f"{name}({', '.join(local.values())})", self._within(local, lambda: self.whole(body))

    def _named(self, variables: Sequence[sympy.Basic], body: sympy.Basic) -> dict[sympy.Basic, str]:
        """A name for each bound variable that nothing else in the body has."""
        atoms = body.atoms(sympy.Symbol, sympy.MatrixSymbol, AppliedUndef) - {*variables}
        taken, found = {*WORDS, "pi", *self._local.values(), *(_spelt(own) for own in atoms)}, {}
        for variable in variables:
            name = _spelt(variable) if _spelt(variable).isidentifier() else "v"
            while name in taken:
                name += "_"
            taken.add(name)
            found[variable] = name
        return found

    def _within(self, local: Mapping[sympy.Basic, str], read: Callable[[], T]) -> T:
        outer, self._local = self._local, {**self._local, **local}
        try:
            return read()
        finally:
            self._local = outer

    def signs(self, given: Iterable[str]) -> list[str]:
        """As assumptions, the signs of the SymPy symbols that are `given` a range: SymPy may have used them already."""
        known = {name: str(self.declared.get(name)).removesuffix(" integer") for name in given}
        return [f"{name} {_RANGES[sign]} 0" for name, sign in known.items() if sign in _RANGES]

    def _range(self, e: sympy.Basic) -> str:
        if not isinstance(e, sympy.Symbol | AppliedUndef):
            raise InputError(f"{e} is not a SymPy symbol")
        sign = next((sign for sign in _RANGES if getattr(e, f"is_{sign}")), "real")
        if e.is_Symbol and e.assumptions0 == sympy.Dummy(integer=True, **{sign: True}).assumptions0:
            if sign in ("negative", "nonpositive", "nonzero") and _spelt(e) not in self.declared:
                self.assumed.append(f"{_spelt(e)} {_RANGES[sign]} 0")
            return f"{sign} integer" if sign in ("positive", "nonnegative") else "integer"
        if e.is_rational or e.is_irrational or e.is_real is False or not e.is_commutative:
            raise InputError(
                f"{e} does not range over an interval of real numbers or of integers, as a claim's symbols do"
            )
        return sign

    def _declare(self, e: sympy.Basic, owner: object, spec: object) -> str:
        name = _spelt(e)
        if not name.isidentifier() or (name in WORDS and name not in _SHADOWED) or name == "pi":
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
        advice = ": say what it is, with as_field(module, coords) or as_map(module, coords)" if callable(value) else ""
        raise InputError(f"a {type(value).__name__} cannot stand in a claim{advice}")

    def _expression(self, e: sympy.Basic) -> Syntax:
        head = _FUNCTIONS.get(type(e).__name__, type(e).__name__)
        if e.is_Matrix or head in _OF_A_MATRIX:
            return self._matrix(e, head)
        if isinstance(e, MatrixElement | sympy.Indexed):
            whole, *indices = e.args
            if whole.is_Matrix:
                indices = [own for own, size in zip(indices, whole.shape, strict=True) if size != 1]
            base = self._part(whole) if whole.is_Matrix else _name(self.name(whole))
            parts = self._parts(indices)
            return _syntax("index", f"{base}{_list(parts)}", [base, *parts]) if parts else base
        if isinstance(e, sympy.Sum | sympy.Product):
            return self._ranging(e)
        if e.is_Symbol:
            return _name(self.name(e))
        if e in (sympy.oo, -sympy.oo):
            return _name("oo") if e > 0 else _syntax("signed", "-oo", [_name("oo")], signs=["-"])
        if e.is_Rational or e.is_Float:
            return _number(decimal(e) if e.is_Float else e)
        if e in (sympy.pi, sympy.E):
            return _call("exp", _syntax("number", "1", text="1")) if e is sympy.E else _name("pi")
        if e.is_Add or e.is_Mul or e.is_Pow:
            kind, sign = ("sum", " + ") if e.is_Add else ("product", "*") if e.is_Mul else ("power", "^")
            return _group(_joined(kind, sign, self._parts(e.args)))
        if isinstance(e, AppliedUndef):
            slots = [f"{e.name}_{k}" for k in range(len(e.args))]
            plainly = all(arg.is_Symbol for arg in e.args) and len(set(e.args)) == len(e.args)
            of = [self.name(arg if plainly else slot) for arg, slot in zip(e.args, slots, strict=True)]
            name = self._declare(e, (e.func, len(e.args)), {"of": of, "range": self._range(e)})
            return _call(name, *self._parts(e.args))
        if isinstance(e, sympy.Derivative):
            word = "grad" if any(own.is_Matrix for own in e.variables) and len(e.variables) == 1 else "diff"
            return _call(word, *self._parts([e.expr, *e.variables]))
        if isinstance(e, sympy.Subs):
            values = (_keyword(self.name(v), self._part(p)) for v, p in zip(e.variables, e.point, strict=True))
            return _call("at", self._part(e.expr), *values)
        if isinstance(e, sympy.Integral) and all(len(limit) == 3 for limit in e.limits):
            body = self._part(e.function)
            for limit in e.limits:
                body = _call("integrate", body, *self._parts(limit))
            return body
        if isinstance(e, sympy.Piecewise) and e.args[-1].cond is sympy.true:
            otherwise = self._part(e.args[-1].expr)
            for value, condition in reversed(e.args[:-1]):
                otherwise = self._branches(condition, self._part(value), otherwise)
            return otherwise
        if e is sympy.EulerGamma:
            return _group(_joined("product", "*", [_number(-1), self._word("digamma", _number(1))]))
        if isinstance(e, sympy.polygamma) and e.args[0].is_Integer and e.args[0] in range(_MOST_FACTORS):
            if not e.args[0]:
                return self._word("digamma", self._part(e.args[1]))
            (u,) = map(_name, self._named([sympy.Dummy("u")], e).values())
            slope = _call("diff", self._word("digamma", u), *[u] * int(e.args[0]))
            self.coordinates.add(u.text)
            return _call("at", slope, _keyword(u.text, self._part(e.args[1])))
        if (head in WORDS and e.is_Function) or head in _FUNCTIONS.values():
            return self._word(head, *self._parts(e.args))
        raise InputError(f"{e} is not a smooth real expression that the claim language can state")

    def _word(self, word: str, *parts: Syntax) -> Syntax:
        if self._owners.setdefault(word, word) != word:
            raise InputError(f"{word} is both a function and a symbol here: rename the symbol")
        return _call(word, *parts)

    def _branches(self, condition: sympy.Basic, a: Syntax, b: Syntax) -> Syntax:
        if isinstance(condition, sympy.And):
            return functools.reduce(lambda inner, own: self._branches(own, inner, b), condition.args, a)
        if isinstance(condition, sympy.Or):
            return functools.reduce(lambda inner, own: self._branches(own, a, inner), condition.args, b)
        if not condition.is_Relational:
            raise InputError(f"{condition} is not a condition that the claim language can state")
        return self._word("piecewise", _joined("relation", f" {condition.rel_op} ", self._parts(condition.args)), a, b)

    def _ranging(self, e: sympy.Basic) -> Syntax:
        """SymPy's sum from a to b < a - 1 is minus that from b + 1 to a - 1, where ours is 0. Likewise for products."""
        *inner, (index, start, end) = e.limits
        body, local = e.func(e.function, *inner) if inner else e.function, self._named([index], e)
        word, kind, sign = ("sum", "sum", " - ") if isinstance(e, sympy.Sum) else ("prod", "product", "/")
        term = self._within(local, lambda: self._part(body))
        if start.is_infinite or end.is_infinite:
            return _call(word, term, _name(local[index]), *self._parts((start, end)))
        forward, backward = (
            _call(word, term, _name(local[index]), *self._parts(ends)) for ends in ((start, end), (end + 1, start - 1))
        )
        sizes = {own for own in e.free_symbols if self.declared.get(_spelt(own)) == "positive integer"}
        count = (end - start + 1).xreplace({own: sympy.Dummy(positive=True, integer=True) for own in sizes})
        return forward if count.is_nonnegative else _group(_joined(kind, sign, [forward, backward]))

    def _matrix(self, e: sympy.Basic, head: str) -> Syntax:
        if isinstance(e, sympy.MatrixSymbol) or head in _FILLED:
            if head not in _FILLED:
                found = _name(self.name(e))
            elif sizes := _sizes(e):
                found = _call(_FILLED[head], *map(self._size, sizes))
            else:
                return _number(e[0, 0])
            return _call("transpose", found) if e.rows == 1 != e.cols else found
        if head == "Identity":
            return _call("eye", self._size(e.rows)) if _sizes(e) else _number(1)
        if head in _OF_A_MATRIX:
            if _sizes(e.args[0]):
                return _call(_OF_A_MATRIX[head], self._part(e.args[0]))
            return _group(_joined("power", "^", self._parts([e.args[0], -1 if head == "Inverse" else 1])))
        if head == "HadamardPower" and e.exp.is_Integer and 0 < e.exp <= _MOST_FACTORS:  # SymPy's form of A ∘ A
            return self._matrix(sympy.HadamardProduct(*[e.base] * e.exp, evaluate=False), "HadamardProduct")
        if head in _OF_MATRICES:
            factors, arrays = (self._parts(own for own in e.args if bool(_sizes(own)) is big) for big in (False, True))
            factors += [functools.reduce(functools.partial(_call, _OF_MATRICES[head]), arrays)] if arrays else []
            return _group(_joined("product", "*", factors))
        if head in ("MatAdd", "MatPow"):
            return _group(_joined(*(("sum", " + ") if e.is_Add else ("power", "^")), self._parts(e.args)))
        if head != "MatMul":
            raise InputError(f"{e} is not a matrix expression that the claim language can state")
        scalars, (first, *rest) = e.as_coeff_matrices()
        found = self._part(first)
        for factor in rest:
            scales = factor.rows == 1 and 1 in (first.rows, factor.cols)
            found = _group(_joined("product", "*" if scales else " @ ", [found, self._part(factor)]))
        return found if scalars == 1 else _group(_joined("product", "*", [self._part(scalars), found]))
