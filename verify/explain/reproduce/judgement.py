"""A reproducer's verdict at its point, and its exit code."""

from __future__ import annotations

from itertools import product

from mpmath import mp
from sympy import Expr, Rational

from ...words.textbook.numerics import RUN, Known, NoValue, Number, Unsolved, Value, entries, numbers, real

Relation = tuple[Value, str, Value]
Point = dict[Value, Value]
Row = tuple[bool | None, Expr, list[Number], list[Number]]

SIGNS = {"==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}


def measure(expressions: list[Expr], point: Point, digits: int) -> tuple[list[Number], list[Number], int]:
    """The values, their errors, and the depth. An error is the change from a run with five digits fewer."""
    runs: list[list[Number] | Number | None] = []
    rough, fine = Known(), Known()
    for known, count in ((rough, digits), (fine, digits + 5)):
        try:
            runs.append(numbers(expressions, point, count, known))
        except NoValue as error:
            runs.append(error.args[0])
    a, b = runs
    if not isinstance(a, list) or not isinstance(b, list):
        if a is b or (isinstance(a, mp.mpc) and isinstance(b, mp.mpc) and abs(a - b) < abs(b.imag) / 1000):
            raise NoValue("a division by zero" if a is None else "a value is not a real number")
        raise ArithmeticError("a side may not exist")
    for key, u in fine.gauges.items():
        if key[1] in ("argument", "divisor", "wave") and abs(rough.gauges.get(key, u) - u) > 1:
            raise ArithmeticError("too many digits cancel")
    return b, [abs(real(u) - real(v)) for u, v in zip(a, b, strict=True)], fine.depth


def compare(claim: Relation, point: Point, digits: int, most: int, tolerance: Number, ties: bool = True) -> list[Row]:
    """For each entry: whether it holds (or None), its gap, and the values and errors of both sides and of the gap.

    The digits are tripled, up to `most`, until an entry fails or all hold. Sides that agree to the last are equal if
    `ties` allows it, and if no part of them is too fine for those digits.
    """
    left, allowed, right = entries(claim[0]), SIGNS[claim[1]], entries(claim[2])
    pairs = zip(left, right * (len(left) // len(right)), strict=True)
    expressions, last = [e for a, b in pairs for e in (a, b, a - b)], 3 * digits > most
    try:
        values, errors, depth = measure(expressions, point, digits)
    except ArithmeticError as error:
        if last or isinstance(error, NoValue | Unsolved):
            raise
        return compare(claim, point, 3 * digits, most, tolerance, ties)
    rows: list[Row] = []
    for k in range(0, len(values), 3):
        size, gap, noise, holds = abs(real(values[k])), real(values[k + 2]), errors[k + 2], None
        if abs(gap) > 100 * noise or (isinstance(values[k + 2], Rational) and not noise):
            holds = True if mp.sign(gap) in allowed else False if not gap or abs(gap) > tolerance else None
        elif 0 in allowed and tolerance:
            holds = True if abs(gap) + noise + RUN.floor <= tolerance else None
        elif last and ties and not RUN.floor and depth < digits and noise < (1 + size) / 10 ** (digits // 2):
            holds = 0 in allowed
        rows.append((holds, expressions[k + 2], values[k : k + 3], errors[k : k + 3]))
    verdicts = [row[0] for row in rows]
    if last or False in verdicts or all(verdicts):
        return rows
    return compare(claim, point, 3 * digits, most, tolerance, ties)


def judge(
    claim: Relation, point: Point, domain: list[Relation], digits: int, most: int, tolerance: str,
    ties: bool = True, entry: tuple[int, ...] = (),
) -> int:  # fmt: skip
    """Print both sides. Return 0 if the claim fails at the point, 1 if it holds or says nothing there, and else 2."""
    print("point:     ", ", ".join(f"{str(entries(key)[0]).split('[')[0]} = {value}" for key, value in point.items()))
    try:
        inside = [row[0] for condition in domain for row in compare(condition, point, digits, most, 0)]
        if False in inside:
            print("This point is outside the claim's domain.")
            return 1
        if not all(inside):
            raise ArithmeticError("the point may be outside the claim's domain")
        indices = list(product(*map(range, getattr(claim[0], "shape", ()))))
        rows = dict(zip(indices, compare(claim, point, digits, most, mp.mpf(tolerance), ties), strict=True))
    except NoValue as error:
        print(f"A side does not exist at this point: {error}.")
        return 1
    except ArithmeticError as error:
        print(f"The script cannot tell: {str(error) or 'a divisor may be zero'}.")
        return 2
    entry = min(rows, key=lambda index: ([False, None, True].index(rows[index][0]), index != entry))
    holds, gap, values, errors = rows[entry]
    if entry:
        print("entry:     ", list(entry))
    for name, value, noise in zip(["left:      ", "right:     ", "difference:"], values, errors, strict=True):
        with mp.workdps(digits + 5):
            sure = int(min(digits, mp.log10(abs(real(value)) / noise))) if value and noise else digits
            print(name, mp.nstr(real(value), sure) if value and sure > 1 else "0")
    if equal := abs(real(values[2])) <= 100 * errors[2] and not isinstance(values[2], Rational):
        print(f"precision:  the sides are equal to within {mp.nstr(100 * errors[2], 1) if errors[2] else 'rounding'}")
    if holds is False and RUN.explained and RUN.explained(gap, real(values[2]), point, digits):
        print("The script cannot tell: the rounding of the stored weights could explain this difference.")
        return 2
    if holds is None:
        print("The script cannot tell: the difference is below the tolerance, or within the error of computing it.")
        return 2
    within = f", to within {tolerance}" if holds and equal else ""
    print(f"The claim, left {claim[1]} right, {'holds' if holds else 'fails'} at this point{within}.")
    return 1 if holds else 0
