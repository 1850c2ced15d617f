"""A reproducer's verdict at its point, and its exit code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from itertools import product
from typing import Any

from mpmath import mp
from sympy import Rational

from .numerics import RUN, Known, NoValue, Unsolved, entries, numbers, real

Relation = tuple[Any, str, Any]
Point = dict[Any, Any]

SIGNS = {"==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}


def measure(expressions: list[Any], point: Point, digits: int) -> tuple[list[Any], list[Any], int]:
    """The values, their errors, and the depth. An error is the change from a run with five digits fewer."""
    rough, fine, runs = Known(), Known(), list[Any]()
    for known, count in ((rough, digits), (fine, digits + 5)):
        known.depth = rough.depth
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


def compare(claim: Relation, point: Point, digits: int, most: int, tolerance: Any, ties: bool = True) -> list[Any]:
    """For each entry: whether it holds (or None), and the values and errors of both sides and of their difference.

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
    rows = []
    for k in range(0, len(values), 3):
        size, gap, noise, holds = abs(real(values[k])), real(values[k + 2]), errors[k + 2], None
        if abs(gap) > 100 * noise or (isinstance(values[k + 2], Rational) and not noise):
            holds = True if mp.sign(gap) in allowed else False if not gap or abs(gap) > tolerance else None
        elif 0 in allowed and abs(gap) + noise + RUN.floor <= tolerance:
            holds = True
        elif last and ties and not RUN.floor and depth < digits and noise < (1 + size) / 10 ** (digits // 2):
            holds = 0 in allowed if 0 not in allowed or not tolerance else None
        rows.append((holds, values[k : k + 3], errors[k : k + 3]))
    verdicts = [row[0] for row in rows]
    return (
        rows if last or False in verdicts or all(verdicts) else compare(claim, point, 3 * digits, most, tolerance, ties)
    )


def rounding_effect(gap: Any, value: Any, point: Point, digits: int) -> Any:
    """How far the gap moves when a network's stored weights are shaken by their rounding."""
    RUN.shaken = True
    try:
        return max(abs(real(numbers([gap], point, digits)[0]) - real(value)) for _ in range(4))
    finally:
        RUN.shaken = False


def judge(
    claim: Relation, point: Point, domain: list[Relation], digits: int, most: int, tolerance: str,
    ties: bool = True, entry: Any = (),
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
    holds, values, errors = rows[entry]
    if entry:
        print("entry:     ", list(entry))
    for name, value, noise in zip(["left:      ", "right:     ", "difference:"], values, errors, strict=True):
        with mp.workdps(digits + 5):
            sure = int(min(digits, mp.log10(abs(real(value)) / noise))) if value and noise else digits
            print(name, mp.nstr(real(value), sure) if value and sure > 1 else "0")
    if abs(real(values[2])) <= 100 * errors[2] and not isinstance(values[2], Rational):
        print(f"precision:  the sides are equal to within {mp.nstr(100 * errors[2], 1) if errors[2] else 'rounding'}")
    if holds is False and RUN.stored:
        gap = (claim[0][entry] - (claim[2] if claim[2] == 0 else claim[2][entry])) if entry else claim[0] - claim[2]
        if abs(real(values[2])) <= 3 * rounding_effect(gap, values[2], point, digits):
            print("The script cannot tell: the rounding of the stored weights could explain this difference.")
            return 2
    if holds is None:
        print("The script cannot tell: the difference is below the tolerance, or within the error of computing it.")
        return 2
    print(f"The claim, left {claim[1]} right, {'holds' if holds else 'fails'} at this point.")
    return 1 if holds else 0


def guarded(main: Callable[[], int]) -> int:
    """Python's own exit code for an error is 1, which here would say that the claim holds."""
    try:
        sys.setrecursionlimit(20_000)
        sys.set_int_max_str_digits(0)
        return main()
    except (Exception, SystemExit) as error:
        print("The script cannot run:", ascii(error))
        return 3
