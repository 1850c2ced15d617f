"""A claim about the SymPy objects and torch modules that the user holds. They are put into the claim language."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias

import sympy
from sympy.core.function import AppliedUndef

from ...symbolic import Metric
from ..model.errors import InputError
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options
from ..model.syntax import plain
from ..readers.inline import ID, Context, suite_for
from ..words.vocabulary import WORDS
from .results import Result
from .runner import run

if TYPE_CHECKING:
    import torch

Variable: TypeAlias = str | sympy.Symbol
_RANGES = ("positive", "negative", "nonnegative", "nonpositive", "nonzero")
_FUNCTIONS = {"Abs": "abs", "Min": "min", "Max": "max"}


@dataclass(frozen=True)
class _Object:
    role: str
    body: object
    coords: Sequence[Variable]
    time: Variable | None = None


def as_field(body: object, coords: Sequence[Variable], time: Variable | None = None) -> _Object:
    """A vector field, from a torch module or function of (t, x), or from SymPy components."""
    return _Object("field", body, coords, time)


def as_map(body: object, coords: Sequence[Variable]) -> _Object:
    """A map, from a torch module or function of x, or from SymPy components."""
    return _Object("map", body, coords)


def check_claim(
    claim: str | sympy.Basic,
    /,
    *,
    symbols: Mapping[Variable, object] | None = None,
    assume: object = (),
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    device: str = "cpu",
    exact_only: bool = False,
    **objects: object,
) -> Result:
    """Check one claim, given in the claim language or as a SymPy relation. Each further keyword is a name in it.

    >>> from sympy import diag, sin, symbols
    >>> theta, phi = symbols("theta phi")
    >>> check_claim("ricci(g) == g", g=Metric([theta, phi], diag(1, sin(theta) ** 2)), exact_only=True)
    <claim: proved>
    """
    options, writer = Options(seed, timeout, device, exact_only, memory=memory), _Writer()
    given = {writer.name(name): value for name, value in (symbols or {}).items()}
    let, networks, live = {}, {}, {}
    for name, value in objects.items():
        if isinstance(value, _Object) and callable(value.body):
            time = {} if value.time is None else {"time": writer.name(value.time)}
            networks[name] = {"role": value.role, "coords": [*map(writer.name, value.coords)], **time}
            live[plain(name)] = _copy(value.body, options)
        elif (text := writer.text(value)) != name:
            let[name] = text
    if isinstance(claim, bool | sympy.logic.boolalg.BooleanAtom):
        raise InputError(
            f"the claim is already {claim}: write sympy.Eq(left, right, evaluate=False), or pass it as text"
        )
    check, stated = writer.text(claim), [*map(writer.text, assume if isinstance(assume, list | tuple) else [assume])]
    if clash := sorted(writer.declared.keys() & {plain(name) for name in (*let, *networks)}):
        raise InputError(f"{clash[0]} names both a SymPy symbol and a keyword's object: rename one of them")
    declared = {**dict.fromkeys(writer.coordinates - let.keys(), "real"), **writer.declared, **given}
    context = Context(declared, let, [*writer.assumed, *writer.signs(given), *stated], None, networks, live)
    return run(suite_for(check, context, options), options, 1)[ID]


def _copy(module: Callable[..., torch.Tensor], options: Options) -> Callable[..., torch.Tensor]:
    """The module in float64 on the device. It is copied here, since a worker cannot reach a GPU that this process has used."""
    if options.exact_only:
        return module
    import torch

    from ...numeric.models.modules import in_float64

    return in_float64(module, torch.device(options.device))


class _Writer:
    """Everything is bracketed. What the language cannot say exactly is refused, never approximated."""

    def __init__(self) -> None:
        self.declared: dict[str, object] = {}
        self.coordinates: set[str] = set()
        self.assumed: list[str] = []
        self._owners: dict[str, object] = {}

    def name(self, variable: Variable) -> str:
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

    def _listed(self, items: Iterable[object]) -> str:
        return ", ".join(map(self.text, items))

    def text(self, value: object) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Metric):
            self.assumed += [self.text(condition) for condition in value.assume if condition not in (True, sympy.true)]
            return f"metric([{self._listed(value.coords)}], {self.text(value.matrix.tolist())})"
        if isinstance(value, _Object):
            time = "" if value.time is None else f", time={self.name(value.time)}"
            return f"{value.role}([{', '.join(map(self.name, value.coords))}], {self.text(value.body)}{time})"
        if isinstance(value, sympy.MatrixBase) and value.cols == 1 < value.rows:
            return self.text(value.flat())
        if isinstance(value, list | tuple | sympy.Tuple):
            return f"[{self._listed(value)}]"
        if hasattr(value, "tolist"):
            return self.text(value.tolist())
        if isinstance(value, sympy.Basic):
            return self._expression(value)
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return f"({value})"
        advice = ": say what it is, with as_field(module, coords) or as_map(module, coords)" * callable(value)
        raise InputError(f"a {type(value).__name__} cannot stand in a claim{advice}")

    def _expression(self, e: sympy.Basic) -> str:
        head = _FUNCTIONS.get(type(e).__name__, type(e).__name__)
        if e.is_Symbol:
            return self.name(e)
        if e.is_Rational or e.is_Float:
            return f"({float(e)!r})" if e.is_Float and e._prec <= 53 else f"({e})"
        if e in (sympy.pi, sympy.E):
            return "exp(1)" if e is sympy.E else "pi"
        if e.is_Relational:
            return f"{self.text(e.lhs)} {e.rel_op} {self.text(e.rhs)}"
        if e.is_Add or e.is_Mul or e.is_Pow:
            return f"({(' + ' if e.is_Add else '*' if e.is_Mul else '^').join(map(self.text, e.args))})"
        if isinstance(e, AppliedUndef):
            slots = [f"{e.name}_{k}" for k in range(len(e.args))]
            plainly = all(arg.is_Symbol for arg in e.args) and len(set(e.args)) == len(e.args)
            of = [self.name(arg if plainly else slot) for arg, slot in zip(e.args, slots, strict=True)]
            return f"{self._declare(e, (e.func, len(e.args)), {'of': of, 'range': self._range(e)})}({self._listed(e.args)})"
        if isinstance(e, sympy.Derivative):
            return f"diff({self._listed([e.expr, *e.variables])})"
        if isinstance(e, sympy.Subs):
            values = (f"{self.name(v)}={self.text(p)}" for v, p in zip(e.variables, e.point, strict=True))
            return f"at({self.text(e.expr)}, {', '.join(values)})"
        if isinstance(e, sympy.Integral) and all(len(limit) == 3 for limit in e.limits):
            body = self.text(e.function)
            for limit in e.limits:
                body = f"integrate({body}, {self._listed(limit)})"
            return body
        if head in WORDS and (e.is_Function or head in _FUNCTIONS.values()):
            return f"{head}({self._listed(e.args)})"
        raise InputError(f"{e} is not a smooth real expression that the claim language can state")
