"""Sums and products over whole numbers. Between numbers they are written out, except a long sum of a polynomial."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError
from ...model.operations import Binding, Error, Method, Operation, Origin, Smoothness, Traits, Variable, is_fixed
from ...model.tree import ADD, MUL, NUMBER, POW, SYMBOL, Node, is_a, make
from .. import polynomials
from ..arguments import Arguments
from ..arrays import EINSUM, ENTRY, ZEROS
from ..topic import Call, Deferred, Example, Meaning, Topic, Word, general_only, operation
from . import exact, indexed

if TYPE_CHECKING:
    from . import numeric
else:
    numeric = Deferred(__name__)

_MOST_TERMS, _MANY_TERMS, _HIGHEST_DEGREE = 10_000, 50, 20


def _at_each_index(node: Node) -> list[Binding]:
    return [Binding(node.args[0], dict.fromkeys(node.bound))]


_TRAITS = Traits(Method.FORMULA, Smoothness.SMOOTH, Error.ROUNDING, binds=_at_each_index, differentiates=None)
SUM = operation("sum", __name__, _TRAITS, Meaning[None](exact.total, general_only, indexed=indexed.sum_))
polynomials.LINEAR.append(SUM)
PROD = operation("prod", __name__, _TRAITS, Meaning[None](general_only, general_only, indexed=indexed.prod))
SERIES = operation(
    "series", __name__, replace(_TRAITS, method=Method.INTEGRAL),
    Meaning[bool](exact.total, numeric.series, lambda x: Call("infinite_sum", [x.args[0], x.bound[0], x.args[1]]), indexed=indexed.closed_form),
)  # fmt: skip
"""A sum without end. Its data says whether it must converge absolutely."""


def total(v: Node) -> Node:
    """The sum of an array's entries."""
    return make(EINSUM, "ijkl"[: len(v.shape)] + "->", [v.as_row(False)])


def polynomial_sum(node: Node) -> Node | None:
    """Σⱼ C(N, j + 1) Δʲe(a), for a sum of N ≥ 0 terms e from a on. None unless e is visibly a polynomial in the index."""
    (body, first, last), (index,) = node.args, node.bound
    # Only under arithmetic can a value simply replace the index.
    is_arithmetic = all(part.op in (SYMBOL, ADD, MUL, POW) for part in tree.walk([body]) if index in part.free)
    degree = polynomials.degree(body, {index: 1}) if is_arithmetic else None
    if degree is None or degree > _HIGHEST_DEGREE:
        return None
    places = [tree.add(first, tree.number(k)) for k in range(degree + 1)]
    row, binomial, terms = [tree.replaced(body, {tree.symbol(index): own}) for own in places], tree.number(1), []
    for j in range(len(row)):
        remaining = tree.add(last, tree.negative(first), tree.number(1 - j))
        binomial = tree.mul(binomial, remaining, tree.number(Fraction(1, j + 1)))
        terms.append(tree.mul(binomial, row[0]))
        row = [tree.minus(b, a) for a, b in itertools.pairwise(row)]
    return tree.add(*terms)


def summed(term: Callable[[Node], Node], index: Variable, start: Node, end: Node, absolute: bool = False) -> Node:
    """The sum from start to end, both included. `term` is given the index's symbol, or a number.

    An infinite one exists where it converges, and with `absolute` where that of the absolute values does.
    """
    if tree.infinite(start) > 0 or tree.infinite(end) < 0:
        raise InputError("a sum may start at -oo and end at oo, and not the other way round")
    if tree.infinite(start):
        turn = tree.number(1) if tree.infinite(end) else tree.negative(end)
        below = summed(lambda i: term(tree.negative(i)), index, turn, make(tree.INFINITY, 1), absolute)
        return tree.add(below, summed(term, index, tree.number(0), end, absolute)) if tree.infinite(end) else below
    if tree.infinite(end):
        body = term(tree.symbol(index))
        return make(SERIES, absolute, [body, start, end], body.shape, binders=[(index,)])
    return _over(SUM, term, index, start, end)


def _over(op: Operation[None], term: Callable[[Node], Node], index: Variable, start: Node, end: Node) -> Node:
    """If the end is before the start, there is no term."""
    if not (is_a(start, NUMBER) and is_a(end, NUMBER)):
        body = term(tree.symbol(index))
        return make(op, None, [body, start, end], body.shape, binders=[(index,)])
    if op is SUM and end.data - start.data >= _MANY_TERMS:
        with contextlib.suppress(InputError):  # the term may be readable only with a number for the index
            body = term(tree.symbol(index))
            if closed := polynomial_sum(make(op, None, [body, start, end], body.shape, binders=[(index,)])):
                return closed
    if end.data - start.data >= _MOST_TERMS:
        raise InputError(f"{op.name} may have {_MOST_TERMS:,} terms at most")
    terms = [term(tree.number(k)) for k in range(int(start.data), int(end.data) + 1)]
    if len({own.shape for own in terms}) > 1:
        raise InputError(f"the terms differ in shape: {terms[0].describe()} and {terms[-1].describe()}")
    if not terms and (shape := term(tree.symbol(index)).shape):
        return make(ZEROS, None, shape=shape)
    return (tree.add if op is SUM else tree.mul)(*terms)


def _ranging(a: Arguments, op: Operation[None]) -> Node:
    if missing := [name for name in "iab" if name not in a]:
        raise InputError(f"{a.word}(e, i, a, b) needs its argument {missing[0]}")
    ends = [(a.end if op is SUM else a.scalar)(name) for name in "ab"]
    for name, end in zip("ab", ends, strict=True):
        if not (tree.is_whole(end) or tree.infinite(end)):
            raise a.error(name, f'the ends of {a.word} are whole numbers: declare a symbol in them as "integer"')
    index, bound = a.index("i")

    def term(value: Node) -> Node:
        found = a.value("e", frozenset({(index.name, value)}))
        if op is PROD and found.shape:
            raise a.error("e", f"prod multiplies scalars, not {found.describe()}")
        return found

    if all(end.op is NUMBER for end in ends) or tree.infinite(ends[0]):
        with contextlib.suppress(InputError):  # the report shows the term as it was read first
            a.value("e", bound)
    return summed(term, index, ends[0], ends[1]) if op is SUM else _over(op, term, index, ends[0], ends[1])


def sum_(a: Arguments) -> Node:
    return _ranging(a, SUM) if "i" in a else total(a.value("e") if len(a.value("e").shape) == 2 else a.vector("e"))


def prod(a: Arguments) -> Node:
    if "i" in a:
        return _ranging(a, PROD)
    if is_fixed((v := a.vector("e")).shape):
        return tree.mul(*tree.entries(v))
    index = tree.symbol(name := Variable("i", (-1,), Origin.INDEX))
    ends = [tree.number(0), tree.from_size(v.shape[0] + -1)]
    return make(PROD, None, [make(ENTRY, None, [v, index]), *ends], binders=[(name,)])


TOPIC = Topic("Sums", __name__, [
    Word("sum(e, i=, a=, b=)", sum_, "The sum of e for the whole numbers i from a to b, both included; 0 if b < a. b may be oo, and a may be -oo. sum(v) adds the entries of a vector or a matrix",
         Example("sum(k*sum(A[k]), k, 0, 1)", "A[1, 0] + A[1, 1]", "trace(A)"), r"\sum_{#2 = #3}^{#4} \left(#1\right)"),
    Word("prod(e, i=, a=, b=)", prod, "The product, likewise; 1 if b < a",
         Example("prod(x + k, k, 1, 2)", "x^2 + 3*x + 2", "x + 1"), r"\prod_{#2 = #3}^{#4} \left(#1\right)"),
])  # fmt: skip
