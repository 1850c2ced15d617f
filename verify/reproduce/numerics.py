"""How a reproducer gets numbers from SymPy expressions, and judges them. It is copied into scripts, function by function.

Nothing is simplified. What has no formula, such as a flow, becomes a SymPy function that mpmath can evaluate and SymPy can
differentiate, so it nests in any formula.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations, count, product
from typing import Any

from mpmath import mp
from sympy import Add, Array, Function, Mul, flatten, nsimplify, sympify

Partial = Callable[[tuple[Any, ...]], Callable[[dict[Any, Any]], Any]]
Relation = tuple[Any, str, Any]

SIGNS = {"==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}
SERIAL = count()


def entries(value: Any) -> list[Any]:
    return [sympify(e) for e in flatten([value])]


def each(function: Callable[[Any], Any], value: Any) -> Any:
    return value.applyfunc(function) if isinstance(value, Array) else function(sympify(value))


def at(value: Any, values: dict[Any, Any]) -> Any:
    """With the symbols replaced, all at once."""
    return each(lambda e: e.xreplace({symbol: sympify(new) for symbol, new in values.items()}), value)


@cache
def derivative(e: Any, x: Any) -> Any:
    """SymPy's derivative, taken only once for a part that occurs in many sums, products and powers."""
    if e.is_Add:
        return Add(*[derivative(term, x) for term in e.args])
    if e.is_Mul:
        return Add(*[Mul(*e.args[:k], derivative(factor, x), *e.args[k + 1 :]) for k, factor in enumerate(e.args)])
    if e.is_Pow and e.exp.is_Number:
        return e.exp * e.base ** (e.exp - 1) * derivative(e.base, x)
    return e.diff(x)


def diff(value: Any, *variables: Any) -> Any:
    return diff(each(lambda e: derivative(e, variables[0]), value), *variables[1:]) if variables else value


def symbols_in(*values: Any) -> list[Any]:
    return sorted({symbol for e in entries(values) for symbol in e.free_symbols}, key=str)


def evaluate(e: Any, known: dict[Any, Any]) -> Any:
    """A SymPy expression as a real mpmath number. `known` has the symbols' values, and gathers those of the parts."""
    if e not in known:
        parts = [evaluate(part, known) for part in e.args]
        if e.is_Rational or e.is_Float:  # a typed 0.1 or 1/3 is meant exactly
            exact = nsimplify(e, rational=True) if e.is_Float else e
            value = mp.mpf(exact.p) / exact.q
        elif e.is_Atom:
            value = mp.convert(e.evalf(mp.dps)) if e.is_real else mp.nan
        elif e.is_Add or e.is_Mul:
            value = mp.fsum(parts) if e.is_Add else mp.fprod(parts)
        else:
            name = type(e).__name__
            value = (getattr(e, "value", None) or {"Pow": mp.power, "Abs": abs}.get(name) or getattr(mp, name))(*parts)
        if not isinstance(value, mp.mpf) or not mp.isfinite(value):
            raise ArithmeticError("a value is not a real number")
        known[e] = value
    return known[e]


def numerical(partial: Partial, variables: Sequence[Any], size: int = 1) -> list[Any]:
    """SymPy functions without a formula. partial(by)(point) lists their values, differentiated by the variables `by`."""

    @cache
    def functions(by: tuple[int, ...]) -> list[Any]:
        compute = partial(tuple(variables[i] for i in by))
        values = lru_cache(lambda digits, *point: compute(dict(zip(variables, point, strict=True))))

        def function(k: int) -> Any:
            methods = {
                "value": lambda self, *point: values(mp.dps, *point)[k],
                "fdiff": lambda self, i: functions(tuple(sorted([*by, i - 1])))[k](*self.args),
            }
            return type(f"F{next(SERIAL)}", (Function,), methods)

        return [function(k) for k in range(size)]

    return [function(*variables) for function in functions(())]


def shared(value: Any) -> Any:
    """The same value, with each long entry behind a name, so that SymPy does not copy it into every formula."""

    @cache
    def named(e: Any) -> Any:
        def partial(by: tuple[Any, ...]) -> Any:
            formula = diff(e, *by)
            return lambda point: [evaluate(formula, point)]

        return e if e.is_Atom else numerical(partial, symbols_in(e))[0]

    return each(named, value)


def accuracy() -> Any:
    """What a solver aims at. The last digits of the arithmetic are spare."""
    return mp.mpf(10) ** (15 - mp.dps)


def odeint(rate: Callable[[Any, Any], Any], state: Any, start: Any, end: Any) -> list[Any]:
    """y' = rate(s, y) by the Gragg-Bulirsch-Stoer method: midpoint steps, extrapolated to step zero."""
    state = mp.matrix(state)
    earlier: list[Any] = []
    try:
        for k in range(1, mp.dps // 2 - 2):
            h = (end - start) / (2 * k)
            before, now, after = None, state, state + h * mp.matrix(rate(start, state))
            for step in range(1, 2 * k + 1):
                if step > 1 and mp.norm(after) > 1000 * (1 + mp.norm(now)):
                    raise OverflowError
                before, now, after = now, after, now + 2 * h * mp.matrix(rate(start + step * h, after))
            row = [(before + 2 * now + after) / 4]
            for j, old in enumerate(earlier):
                row.append(row[j] + (row[j] - old) / ((mp.mpf(k) / (k - j - 1)) ** 2 - 1))
            if k > 2 and all(
                abs(a - b) <= accuracy() * (1 + abs(a)) for a, b in zip(row[-1], earlier[-1], strict=True)
            ):
                return list(row[-1])
            earlier = row
    except ArithmeticError:  # the step was too long
        pass
    if end - start < accuracy() / 1000:
        raise ArithmeticError("the solution of a differential equation ends too early")
    return odeint(rate, odeint(rate, state, start, (start + end) / 2), (start + end) / 2, end)


def solve(rate: Any, state: Any, initial: Any, s: Any, pieces: int = 1) -> Any:
    """The solution at s = 1 of d state/ds = rate, from `initial` at s = 0. Its derivatives solve the variational equations."""
    state, initial = entries(state), Array(entries(initial))
    parameters = [symbol for symbol in symbols_in(rate, initial) if symbol != s and symbol not in state]
    y = Array([Function(f"y{k}")(s, *parameters) for k in range(len(state))])
    equations: dict[Any, Any] = {(): (y, at(Array(entries(rate)), dict(zip(state, y, strict=True))), initial)}

    @lru_cache
    def solved(digits: int, size: int, *values: Any) -> dict[Any, Any]:
        point = dict(zip(parameters, values, strict=True))
        unknowns, rates, starts = map(entries, zip(*equations.values(), strict=True))

        def slopes(time: Any, now: Any) -> list[Any]:
            known = {**point, s: time, **dict(zip(unknowns, now, strict=True))}
            return [evaluate(e, known) for e in rates]

        now = [evaluate(e, point) for e in starts]
        for k in range(pieces):
            now = odeint(slopes, now, mp.mpf(k) / pieces, mp.mpf(k + 1) / pieces)
        return dict(zip(unknowns, now, strict=True))

    def partial(by: tuple[Any, ...]) -> Any:
        for some in (some for n in range(len(by) + 1) for some in combinations(by, n) if some not in equations):
            equations[some] = tuple(diff(part, some[-1]) for part in equations[some[:-1]])
        return lambda point: [*map(solved(mp.dps, len(equations), *point.values()).get, equations[by][0])]

    return Array(numerical(partial, parameters, len(state)))


def numbers(expressions: list[Any], point: dict[Any, Any], digits: int, spare: int = 0) -> list[Any]:
    """The values at the point, with more digits if large terms might cancel."""
    with mp.workdps(digits + 15 + spare):
        values = zip(entries(list(point)), entries(list(point.values())), strict=True)
        known = {symbol: evaluate(value, {}) for symbol, value in values}
        found = [evaluate(e, known) for e in expressions]
        large = min(int(mp.log10(1 + max(map(abs, known.values())))), 3000)
    return numbers(expressions, point, digits, large) if large > spare + 10 else found


def differences(left: Any, right: Any, point: dict[Any, Any], digits: int) -> list[tuple[Any, ...]]:
    """For each entry: both sides, their difference, and its sign, which is 0 if more digits change the difference."""
    left, right = entries(left), entries(right)
    right *= len(left) // len(right)
    expressions = [e for a, b in zip(left, right, strict=True) for e in (a, b, a - b)]
    rough, fine = numbers(expressions, point, digits), numbers(expressions, point, digits * 3 // 2)
    rows = zip(fine[::3], fine[1::3], fine[2::3], rough[2::3], strict=True)
    return [(a, b, gap, mp.sign(gap) if abs(gap) > 100 * abs(gap - other) else 0) for a, b, gap, other in rows]


def judge(
    claim: Relation, point: dict[Any, Any], domain: list[Relation], digits: int, tolerance: str, entry: Any = ()
) -> int:
    """Print both sides, and return 0 only if the point is in the domain and the claim fails there."""
    left, relation, right = claim
    print("point:     ", ", ".join(f"{str(entries(key)[0]).split('[')[0]} = {value}" for key, value in point.items()))
    try:
        if any(sign not in SIGNS[how] for a, how, b in domain for *_, sign in differences(a, b, point, digits)):
            print("This point is outside the claim's domain.")
            return 1
        indices = product(*map(range, getattr(left, "shape", ())))
        found = dict(zip(indices, differences(left, right, point, digits), strict=True))
    except ArithmeticError as error:
        print(f"A side does not exist at this point: {str(error) or 'division by zero'}.")
        return 1
    wrong = [
        index
        for index, (_, _, gap, sign) in found.items()
        if sign not in SIGNS[relation] and bool(sign) == (abs(gap) > mp.mpf(tolerance))
    ]
    entry = entry if entry in (wrong or found) else (wrong or list(found))[0]
    if entry:
        print("entry:     ", list(entry))
    for name, value in zip(["left:      ", "right:     ", "difference:"], found[entry], strict=False):
        print(name, mp.nstr(value, digits))
    print(f"The claim, left {relation} right, {'fails' if wrong else 'is not seen to fail'} at this point.")
    return 0 if wrong else 1
