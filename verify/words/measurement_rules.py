"""The rules of the words for orders of convergence and statistics of experiments."""

from __future__ import annotations

from fractions import Fraction

from ..model import tree
from ..model.tree import Node, make
from .arguments import Arguments

_ORDER_STEPS = (4, 8, 16, 32)
STATISTICS = (
    "error_rate",
    "training_error_rate",
    "success",
    "correlation",
    "strain",
    "final_strain",
    "final_share",
    "flatness",
    "sphere_error",
)


def order(a: Arguments) -> Node:
    name = a.variable("n")[0]
    return make("order", [a.value("e", frozenset({(name, tree.number(n))})) for n in _ORDER_STEPS], data=_ORDER_STEPS)


def statistic(a: Arguments) -> Node:
    experiment = a.node("experiment")
    if experiment.op != "experiment":
        raise a.error("experiment", "statistic needs a name from [experiments] here")
    return make(
        "statistic",
        shape=(dict(experiment.data.settings)["seeds"],),
        data=(experiment.data, a.choice("name", *STATISTICS)),
    )


def mean(a: Arguments) -> Node:
    entries = tree.entries(a.vector("v"))
    return tree.mul(tree.number(Fraction(1, len(entries))), tree.add(*entries))
