"""What is observed and not derived. A measurement can support a claim, and never proves or refutes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...model import tree
from ...model.operations import Error, Method, Smoothness, Traits
from ...model.tree import Node, make
from ..arguments import Arguments
from ..topic import Deferred, Example, Meaning, Topic, Word, call, operation
from . import exact

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

STEPS = (4, 8, 16, 32)
MEASURED = Traits(Method.MEASUREMENT, Smoothness.UNKNOWN, Error.ROUNDING, binds=None, differentiates=None)
ORDER = operation("order", __name__, MEASURED, Meaning(exact.order, numeric.order, lambda x: call(x, list(x.args))))


def order(a: Arguments) -> Node:
    name = a.variable("n")[0]
    return make(ORDER, None, [a.value("e", frozenset({(name, tree.number(n))})) for n in STEPS])


TOPIC = Topic("Measurements", __name__, [
    Word("order(e, n)", order, "The order at which e tends to zero, measured at n = 4, 8, 16 and 32 and rounded to a half; 0 if it does not",
         Example("order((1 + 1/k)^k - e + e/(2*k), k)", "2", "1"), r"\mathrm{order}({(#1)}_{#2 = 4}, \ldots)"),
])  # fmt: skip
