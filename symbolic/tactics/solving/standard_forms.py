"""Which standard integral a piece of an integrand is, or which change of variable brings it nearer to one."""

from __future__ import annotations

from fractions import Fraction

from ...algebra.factors import factors
from ...core.derivatives import line
from ...core.expansion import canonical
from ...core.functions import log, sqrt
from ...core.terms import HALF, ONE, PI, ZERO, Term, add, call, mul, postorder, power
from ...kernel.integration import rules
from ...kernel.integration.rules import Regular
from ...kernel.integration.tables import HALF_LINE, LINE, PERIOD, UNIT
from ..prove import is_identically_zero
from ..simplify import simplified
from .integrands import Piece, Sign, coefficients

Step = tuple[object, ...]  # a rule and its arguments


def change(problem: Regular, piece: Piece, sign: Sign) -> Step | None:
    """The next step towards a standard integral."""
    x, interval, exponent = problem.variable, (problem.start, problem.end), dict(piece.exponent)
    powers = _all_powers(piece)
    sums = [coefficients(base, x) for base in powers if base.op == "add"]

    def affine(offset: Term, slope: Term, side: int = 1) -> Step:
        return _affine(problem, offset, slope, side)

    def by_table(name: str, parameter: Term = ONE, side: int = 1) -> Step:
        return rules.standard_change, name, parameter, side

    start, end = interval
    if start and end and interval != UNIT:
        return _on_angles(problem, powers, exponent) or affine(start, end - start)
    if interval not in (LINE, HALF_LINE, UNIT):
        return affine(start or end or ZERO, ONE if start else -ONE, 1 if start else -1)
    if interval == LINE:
        if x**2 in exponent:
            return None
        if centred := next((own for own in sums if {x, x**2} <= {*own}), None):
            return affine(simplified(-centred[x] / (2 * centred[x**2])), ONE)
        if piece.phase and len(sums) == 1 and {*sums[0]} == {ONE, x**2}:
            scale = simplified(sums[0][ONE] / sums[0][x**2])
            root = mul(*(power(own * sign(own), Fraction(n, 2)) for own, n in factors(scale).items()))
            return None if scale is ONE else affine(ZERO, root)
    inner = [own for part in (*exponent, *powers) for own in postorder([part]) if own.op == "exp"]
    if rates := [found[0] for own in inner if (found := line(own.args[0], x.name)) and interval != UNIT]:
        if (rate := rates[0] * sign(rates[0])) is not ONE and not is_identically_zero(rate - 1):
            return affine(ZERO, 1 / rate)
        return by_table("log") if interval == LINE else by_table("unit log", side=-1)
    if interval == LINE:
        return (rules.subintervals, False, (ZERO,), ()) if sums or exponent else None
    logarithm = log(call("abs", x))
    nested = any(own.op == "log" for base in powers if base.op in ("sin", "cos") for own in postorder(base.args))
    if nested or logarithm**2 in exponent or any(base.op == "log" and not _is_whole(n) for base, n in powers.items()):
        return by_table("exp") if interval == HALF_LINE else by_table("decay", side=-1)
    shapes = [own for own in (*sums, {ONE: ONE, **exponent}) if ONE in own]
    moving = [(own, part) for own in shapes for part in own if part is not ONE and part.op != "log"]
    orders = [_order(part, x) for _, part in moving]
    if len({*orders}) != 1 or (order := orders[0]) is None:
        return None
    if order is not ONE:
        side = sign(order)
        return by_table("power", 1 / order, side) if interval == HALF_LINE else by_table("unit power", 1 / order)
    if interval == HALF_LINE and len(sums) == 1 and x not in exponent:
        scale = simplified(sums[0][ONE] / sums[0][x])
        return by_table("odds") if scale is ONE else affine(ZERO, scale)
    return None


def _on_angles(problem: Regular, powers: dict[Term, Term], exponent: dict[Term, Term]) -> Step | None:
    """Powers of the sine and the cosine between 0 and π/2 are Beta integrals. An interval of length π is halved."""
    start, end = problem.start or ZERO, problem.end or ZERO
    waves = [own for part in (*powers, *exponent) for own in postorder([part]) if own.op in ("sin", "cos")]
    if not waves:
        return None
    if (start, end) == (ZERO, PI / 2):
        return rules.standard_change, "arcsine", ONE, 1
    quarters = simplified((end - start) * 2 / PI)
    if quarters is ONE or (quarters is 4 * ONE and (start, end) != PERIOD):
        return rules.affine_change, start, ONE, 1, ZERO, PI / 2 if quarters is ONE else 2 * PI
    return (rules.subintervals, False, (start + PI / 2,), ()) if quarters is 2 * ONE else None


def _is_whole(item: Term) -> bool:
    return item.op == "number" and item.value.denominator == 1


def _affine(problem: Regular, offset: Term, slope: Term, side: int = 1) -> Step:
    ends = (simplified((end - offset) / slope) for end in (problem.start, problem.end)[::side] if end)
    return rules.affine_change, offset, slope, side, *ends


def is_standard_gaussian(item: Term, x: Term) -> bool:
    return item.op == "exp" and item.free == x.free and coefficients(item.args[0], x) == {x**2: -HALF}


def standardised(problem: Regular, piece: Piece) -> Step | None:
    """The change of variable that makes a Gaussian factor exp(−x²/2)."""
    x, exponent = problem.variable, dict(piece.exponent)
    if x**2 not in exponent:
        return None
    precision = -2 * exponent[x**2]
    return _affine(problem, simplified(exponent.get(x, ZERO) / precision), sqrt(simplified(1 / precision)))


def _all_powers(piece: Piece) -> dict[Term, Term]:
    """The exponent of each base, symbolic ones included."""
    found: dict[Term, Term] = {}
    symbolic = ((part.args[0], weight) for part, weight in piece.exponent if part.op == "log")
    for base, exponent in (*piece.powers, *symbolic):
        plain = base.args[0] if base.op == "abs" else base
        found[plain] = found.get(plain, ZERO) + exponent
    return found


def _order(item: Term, x: Term) -> Term | None:
    """p, if the term is xᵖ."""
    if item.op == "exp":
        parts = coefficients(item.args[0], x)
        return parts[log(call("abs", x))] if [*parts] == [log(call("abs", x))] else None
    if item.op == "pow" and item.args[0] is x:
        return ONE * item.exponent
    return ONE if item is x else None


def entry(problem: Regular, piece: Piece) -> Step | None:
    """The entry of the table that the piece is, with its parameters and the derivatives by them."""
    x, interval = problem.variable, (problem.start, problem.end)
    exponent = {part: weight for part, weight in piece.exponent if part.op != "log"}
    powers = _all_powers(piece)
    wave = [(own, 0) for own in line(piece.phase, x.name) or ()] if piece.phase else []

    def count(*bases: Term) -> int:
        """Of the factors that derivatives can make, which are taken out."""
        whole = [own for own in bases if (n := powers.get(own)) and n.op == "number" and n.value in range(64)]
        return sum(int(powers.pop(own).value) for own in whole)

    def logarithms(*bases: Term) -> int:
        return count(*(log(call("abs", base)) for base in bases))

    name, parameters = "", []
    if x**2 in exponent and interval in (LINE, HALF_LINE):
        parameters = [(-exponent.pop(x**2), 0), (exponent.pop(x, ZERO), count(x)), *wave]
        erf = next((own for own in powers if own.op == "erf" and line(own.args[0], x.name)), None)
        if interval == HALF_LINE and erf and not wave and count(erf) == 1:
            (decay, _), (drift, degree) = parameters
            slope, offset = line(erf.args[0], x.name) or (ZERO, ZERO)
            name = ("odd erf" if degree % 2 else "even erf") if drift is simplified(offset) is ZERO else ""
            parameters = [(-decay, degree // 2), (slope, 0)]
        elif interval == HALF_LINE:
            name = "" if wave or erf else "half gaussian"
        elif erf and not wave and count(erf) == 1:
            name, parameters = "gaussian erf", parameters + [(own, 0) for own in line(erf.args[0], x.name) or ()]
        else:
            name = "" if erf else "gaussian wave" if wave else "gaussian"
    elif x in exponent and interval == HALF_LINE:
        name = "gamma wave" if wave else "gamma"
        parameters = [(powers.pop(x, ZERO) + 1, logarithms(x)), (-exponent.pop(x), 0), *wave]
    elif wave and interval == LINE and powers.pop(canonical(1 + x**2), None) is -ONE:
        name, parameters = "cauchy", wave
    elif wave and interval == HALF_LINE and powers.pop(x, None) is -ONE:
        name, parameters = "dirichlet", [(simplified(-wave[0][0] * call("sin", wave[1][0])), 0)]
    elif interval == UNIT and not wave:
        rest = [canonical(side * (1 - x)) for side in (1, -1)]
        name, right = "beta", add(*(powers.pop(own, ZERO) for own in rest))
        parameters = [(powers.pop(x, ZERO) + 1, logarithms(x)), (right + 1, logarithms(*rest))]
    elif interval == PERIOD and call("cos", x) in exponent and piece.phase in (None, x):
        name, parameters = "bessel", [(exponent.pop(call("cos", x)), int(bool(wave)))]
    return (rules.standard_integral, name, *parameters) if name and not powers and not exponent else None
