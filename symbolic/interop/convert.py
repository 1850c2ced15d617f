"""Between SymPy expressions and terms."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import sympy
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from ..core import terms
from ..core.derivatives import diff
from ..core.functions import ELEMENTARY, exp, log, natural, polygamma
from ..core.matrix_functions import MATRIX_FUNCTIONS
from ..core.terms import Array, NoClosedForm, Substitution, Term, call, postorder
from .sympy_internals import Expr, decimal, unevaluated


class _Step(sympy.Function):
    """1 where its argument is positive, and 0 elsewhere. SymPy would spread its own Piecewise over a formula."""

    is_real = True

    def _sympystr(self, printer: Expr) -> str:
        return f"piecewise({printer.doprint(self.args[0])} > 0, 1, 0)"

    def _latex(self, printer: Expr, exp: str = "") -> str:
        return rf"\left[{printer._print(self.args[0])} > 0\right]" + (f"^{{{exp}}}" if exp else "")


_IN_SYMPY: dict[str, Expr] = {
    **{name: getattr(sympy, name) for name in ELEMENTARY if hasattr(sympy, name)},
    "abs": sympy.Abs,
    "step": _Step,
    "sigmoid": lambda x: 1 / (1 + sympy.exp(-x)),
    "softplus": lambda x: sympy.log(1 + sympy.exp(x)),
}
_NAMES = {head: name for name, head in _IN_SYMPY.items()}
_LARGEST_FACTORIAL = 1000
_RATIONAL = ("number", "symbol", "add", "mul")
_THROUGH_OTHERS = {
    sympy.cot: lambda u: call("cos", u) / call("sin", u),
    sympy.sec: lambda u: 1 / call("cos", u),
    sympy.csc: lambda u: 1 / call("sin", u),
    sympy.coth: lambda u: 1 / call("tanh", u),
    sympy.sech: lambda u: 1 / call("cosh", u),
    sympy.erfc: lambda u: 1 - call("erf", u),
    sympy.factorial: lambda u: call("gamma", u + 1),
    sympy.asec: lambda u: call("acos", 1 / u),
    sympy.acsc: lambda u: call("asin", 1 / u),
    sympy.acot: lambda u: call("atan", 1 / u),
    sympy.acoth: lambda u: call("atanh", 1 / u),
    sympy.csch: lambda u: 1 / call("sinh", u),
}


def _op_of(e: Expr) -> str:
    return "symbol" if e.is_Symbol else "function" if isinstance(e, AppliedUndef) else _NAMES.get(e.func, "foreign")


@dataclass(frozen=True)
class _Foreign:
    """One of SymPy's functions that is not elementary."""

    head: Expr

    def partial(self, item: Term, position: int) -> Term:
        translator = Translator()
        slots = [arg if arg.op == "number" else terms.fresh("z") for arg in item.args]
        found = self.head(*map(translator.write, slots)).diff(translator.write(slots[position]))
        if found.has(sympy.Derivative):
            raise NoClosedForm(f"SymPy has no derivative for {self.head.__name__}")
        values = {slot.name: arg for slot, arg in zip(slots, item.args, strict=True) if slot is not arg}
        return Substitution(values)(translator.read(found))


class Translator:
    """Reads and writes SymPy, and remembers the symbols and functions it has read, with their assumptions."""

    def __init__(self) -> None:
        self.symbols: dict[str, Expr] = {}
        self.applied: dict[Term, Expr] = {}  # each use of an unspecified function, with its assumptions
        self._dummies: dict[Expr, str] = {}
        self.functions: dict[str, Expr] = {}
        self._read: dict[Expr, Term] = {}
        self._written: dict[Term, Expr] = {}
        self._faithful = True  # whether what was read can be written as it was: a Float comes back as a fraction

    def read(self, expression: Expr) -> Term:
        # Strict, because SymPy evaluates a string as Python.
        if not isinstance(expression, sympy.Basic):
            expression = sympy.sympify(expression, strict=True)
        found = self._read.get(expression)
        if found is None:
            found = self._read[expression] = self._translate(expression)
            if (expression.is_Function or expression.is_Symbol) and self._faithful and found.op == _op_of(expression):
                self._written.setdefault(found, expression)  # SymPy takes long to build a function again
        return found

    def read_array(self, values: Expr) -> Array:
        if isinstance(values, sympy.MatrixBase):
            return terms.array([self.read(entry) for entry in values.flat()]).reshape(values.shape)
        entries = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=object)
        return terms.array([self.read(entry) for entry in entries.flat]).reshape(entries.shape)

    def adopt(self, other: Translator, without: Collection[str]) -> None:
        """Take over the other's functions, and its symbols but for those named."""
        for name, variable in other.symbols.items():
            if name not in without:
                self.read(variable)
        for name, head in other.functions.items():
            self._function(name, head)

    def _function(self, name: str, head: Expr) -> None:
        if self.functions.setdefault(name, head) != head:
            raise ValueError(f"two different functions are named {name}: declare it once and reuse it")

    def name(self, variable: Expr) -> str:
        if not isinstance(variable, sympy.Symbol):
            raise ValueError(f"{variable!r} is not a SymPy symbol")
        return self.read(variable).name

    def _translate(self, e: Expr) -> Term:
        if e.is_Rational:
            return terms.term(e.p if e.q == 1 else Fraction(e.p, e.q))
        if e.is_Float:
            self._faithful = False
            return terms.term(Fraction(decimal(e)))
        if e.is_Symbol:
            return self._symbol(e)
        if e is sympy.pi:
            return terms.PI
        if e is sympy.E:
            return exp(terms.ONE)
        if isinstance(e, sympy.Derivative | sympy.Subs):
            return self._derivative(e)
        if not (e.is_Add or e.is_Mul or e.is_Pow or e.is_Function) or isinstance(e, sympy.Piecewise):
            raise NoClosedForm(f"{e} is not a smooth real expression")
        args = tuple(self.read(arg) for arg in e.args)
        if e.is_Add:
            return terms.add(*args)
        if e.is_Mul:
            return terms.mul(*args)
        if e.is_Pow:
            return terms.power(args[0], args[1].value) if args[1].op == "number" else exp(args[1] * log(args[0]))
        if e.func in _NAMES:
            return call(_NAMES[e.func], *args)
        if e.func in _THROUGH_OTHERS:
            return _THROUGH_OTHERS[e.func](*args)
        if e.func is sympy.polygamma and (order := natural(args[0])) is not None:
            return polygamma(order, args[1])
        if isinstance(e, AppliedUndef):
            self._function(e.name, e.func)
            self.applied[terms.function(e.name, args)] = e.func.default_assumptions
            return terms.function(e.name, args)
        return terms.node("foreign", args, _Foreign(e.func))

    def _symbol(self, e: Expr) -> Term:
        name = self._dummies.get(e, f"{e.name}#d{e.dummy_index}") if e.is_Dummy else e.name
        if e.is_real is False or not e.is_commutative:
            raise ValueError(f"{e.name} is declared not to be a real number, and every symbol here is one")
        if self.symbols.setdefault(name, e) != e:
            raise ValueError(
                f"two different symbols are named {e.name} (their assumptions differ): declare it once and reuse it"
            )
        return terms.symbol(name)

    def _derivative(self, e: Expr) -> Term:
        body = self.read(e.expr)
        if isinstance(e, sympy.Subs):
            return Substitution({self.name(v): self.read(p) for v, p in zip(e.variables, e.point, strict=True)})(body)
        for variable in e.variables:
            body = diff(body, self.name(variable))
        return body

    def write(self, root: Term) -> Expr:
        written = self._written
        for item in postorder([root], written.__contains__):
            written[item] = self._build(item, [written[arg] for arg in item.args])
        return written[root]

    def _build(self, item: Term, args: list[Expr]) -> Expr:
        match item.op:
            case "number":
                return sympy.Rational(item.value.numerator, item.value.denominator)
            case "symbol":
                if item.name not in self.symbols:
                    stem, bound, _ = item.name.partition("#")
                    self.symbols[item.name] = (sympy.Dummy if bound else sympy.Symbol)(stem, real=True)
                    self._dummies[self.symbols[item.name]] = item.name
                return self.symbols[item.name]
            case "pi":
                return sympy.pi
            case "add":
                return sympy.Add(*args)
            case "mul":
                return sympy.Mul(*args)
            case "pow":
                return sympy.Pow(args[0], sympy.Rational(item.exponent.numerator, item.exponent.denominator))
            case "foreign" if isinstance(item.foreign, _Foreign):
                return item.foreign.head(*args)
            case "integral" | "converges":
                return self._integral(item, args)
            case "power":
                return sympy.Pow(*args[::-1])
            case "gamma" | "rgamma" | "polygamma":  # SymPy would multiply out the value at any whole number
                head = sympy.polygamma if item.op == "polygamma" else sympy.gamma
                found = head(*args, evaluate=not (args[-1].is_Rational and abs(args[-1]) > _LARGEST_FACTORIAL))
                return 1 / found if item.op == "rgamma" else found
            case "bessel":
                return sympy.besseli(*args) / args[1] ** args[0]
            case "function":
                return self._applied(*item.unspecified, args)
            case name if name in MATRIX_FUNCTIONS:
                size = math.isqrt(len(args))
                entries = [args[0] * entry for entry in args[1:]] if MATRIX_FUNCTIONS[name].scaled else args
                place = item.entry[: MATRIX_FUNCTIONS[name].rank]
                return _MatrixEntry(Str(name), sympy.ImmutableMatrix(size, size, entries), *place)
            case "exp" if args[0].is_Mul and len(logs := [f for f in args[0].args if isinstance(f, sympy.log)]) == 1:
                return sympy.Pow(logs[0].args[0], args[0] / logs[0])
            case "sin" | "cos" | "sinh" | "cosh" if args[0].is_Symbol:
                return unevaluated(_IN_SYMPY[item.op], args[0])
            case "exp" if args[0].free_symbols and all(t.op in _RATIONAL for t in postorder(item.args)):
                return unevaluated(_IN_SYMPY[item.op], args[0])
        return _IN_SYMPY[item.op](args[0])

    def _integral(self, item: Term, args: list[Expr]) -> Expr:
        shown = {name.partition("#")[0] for name in item.free}
        stem = next(name for k in itertools.count() for own in "uvw" if (name := f"{own}{k or ''}") not in shown)
        own, x = item.integrand, next(terms.unused(stem, item.args))
        ends = -sympy.oo if own.infinite[0] else args[0], sympy.oo if own.infinite[1] else args[1]
        operator = sympy.Sum if own.is_sum else sympy.Integral
        found = operator(self.write(own.at(x, item.args[2:])), (self.write(x), *ends))
        return found if item.op == "integral" else sympy.Function("converges")(found)

    def _applied(self, name: str, counts: tuple[int, ...], args: list[Expr]) -> Expr:
        head: Expr = self.functions.setdefault(name, sympy.Function(name, real=True))
        if not any(counts):
            return head(*args)
        plain = all(arg.is_Symbol for arg in args) and len(set(args)) == len(args)
        slots = args if plain else [sympy.Dummy(f"xi_{k + 1}") for k in range(len(args))]
        derivative = head(*slots).diff(*[(slot, n) for slot, n in zip(slots, counts, strict=True) if n])
        return derivative if plain else sympy.Subs(derivative, slots, args)


class _MatrixEntry(sympy.Expr):
    """One entry of a function of a matrix that has no elementary form."""

    is_commutative = True

    def __new__(cls, name: Expr, matrix: Expr, *place: Expr) -> _MatrixEntry:
        return sympy.Expr.__new__(cls, name, matrix, *map(sympy.Integer, place))

    def _sympystr(self, printer: Expr) -> str:
        name, matrix, *place = self.args
        return f"{name.name}({printer.doprint(matrix.tolist())}){place or ''}"

    def _latex(self, printer: Expr) -> str:
        name, matrix, *place = self.args
        head = r"\exp" if name.name == "expm" else r"\mathrm{" + name.name.replace("_", r"\_") + "}"
        subscript = f"_{{{' '.join(map(str, place))}}}" if place else ""
        return rf"\left({head} {printer._print(matrix)}\right){subscript}"
