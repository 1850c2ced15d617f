"""The standard series."""

from __future__ import annotations

from typing import NamedTuple

from ...core.functions import exp, gamma, log, polygamma, rgamma, whole_power
from ...core.terms import MINUS_ONE, ONE, Term, call, node, symbol, term

J, W, A, V = (symbol(f"#series {name}") for name in "jwav")


class Row(NamedTuple):
    """The sum of coefficient·ratio^J over J = 0, 1, 2, … has this value, where the terms in `positive` are so.

    The ratio is ±W^power. The value may have a removable pole at W = 0.
    """

    ratio: Term
    coefficient: Term
    value: Term
    positive: tuple[Term, ...] = ()
    power: int = 1


_DISC = (1 - W**2,)
SERIES = {
    "geometric": Row(W, ONE, 1 / (1 - W), _DISC),
    "exponential": Row(W, rgamma(J + 1), exp(W)),
    "negative binomial": Row(W, gamma(J + A) * rgamma(J + 1), gamma(A) * exp(-A * log(1 - W)), (*_DISC, A)),
    "binomial": Row(W, rgamma(J + 1) * rgamma(A - J + 1), rgamma(A + 1) * exp(A * log(1 + W)), _DISC),
    "logarithm": Row(W, 1 / (J + 1), -log(1 - W) / W, _DISC),
    "atanh": Row(W**2, 1 / (2 * J + 1), call("atanh", W) / W, _DISC, 2),
    "atan": Row(-(W**2), 1 / (2 * J + 1), call("atan", W) / W, _DISC, 2),
    "cosh": Row(W**2, rgamma(2 * J + 1), call("cosh", W), power=2),
    "cos": Row(-(W**2), rgamma(2 * J + 1), call("cos", W), power=2),
    "sinh": Row(W**2, rgamma(2 * J + 2), call("sinh", W) / W, power=2),
    "sin": Row(-(W**2), rgamma(2 * J + 2), call("sin", W) / W, power=2),
    "bessel": Row(W**2, rgamma(J + 1) * rgamma(J + A + 1), exp(A * log(term(2))) * node("bessel", (A, 2 * W)), power=2),
    # It diverges, and so only its derivatives by A count, and combinations whose weights add up to 0.
    "hurwitz": Row(ONE, 1 / (J + A), -polygamma(0, A), (A,)),
    "alternating": Row(MINUS_ONE, 1 / (J + A), (polygamma(0, (A + 1) / 2) - polygamma(0, A / 2)) / 2, (A,)),
}
BINOMIAL_THEOREM = Row(W, rgamma(J + 1) * rgamma(A - J + 1), rgamma(A + 1) * whole_power(A, W + V))
"""For J from 0 to A, with the further factor V^(A − J)."""
