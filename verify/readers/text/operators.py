"""Reading the syntax that has more than one meaning: bars, products, powers, indices and factors side by side."""

from __future__ import annotations

import functools
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ...model import tree
from ...model.errors import InputError, every, undeclared_array
from ...model.suite import Mark
from ...model.syntax import Syntax
from ...model.tree import NUMBER, Node, is_a
from ...words import arrays
from ...words.arguments import Bound
from ...words.objects.line_elements import has_differentials
from . import arithmetic
from .source import located

if TYPE_CHECKING:
    from .elaborate import Elaborator

_MATRIX_NORMS = {"F": ["frobenius"], "2": ["spectral_norm"], "op": ["spectral_norm"]}
_VECTOR_NORMS = {"1": ["abs", "sum"], "2": ["norm"], "F": ["norm"], "oo": ["abs", "max"], "inf": ["abs", "max"]}
"""By the subscript, the words that are applied in turn."""


def notation(reader: Elaborator, syntax: Syntax, bound: Bound) -> Node:
    """A.T, |x|, ||v|| or <u, v>. A subscript is a metric, or names the kind of norm."""
    word, parts = syntax.text, syntax.parts
    first = reader.value(parts[0], bound)
    if word == "abs" and first.shape:
        length = "||v|| for the length" if len(first.shape) == 1 else "det(A), ||A||_F or ||A||_2"
        raise InputError(f"bars around {first.describe()} are ambiguous: write {length}, or abs(...) for each entry")
    if word != "abs" and not first.shape and first.free and all(own in reader.letters for own in first.free):
        raise InputError(undeclared_array(min(first.free)))
    kind = (parts[1].text or str(parts[1])) if word == "norm" and parts[1:] else ""
    if word == "norm" and not first.shape and kind in ("", "1", "2"):
        return reader.of_values("abs", syntax, first)
    if word == "norm" and len(first.shape) == 2:
        if kind not in _MATRIX_NORMS:
            raise InputError("say which norm of the matrix: ||A||_F for Frobenius's, or ||A||_2 for the spectral one")
        words = _MATRIX_NORMS[kind]
    elif kind in _VECTOR_NORMS and not reader.is_shadowed(kind, bound):
        words = _VECTOR_NORMS[kind]
    elif kind and parts[1].kind == "number":
        raise parts[1].error("a vector's norm has the subscript 1, 2 or oo, or a matrix or metric")
    else:
        return reader.of_values(word, syntax, first, *reader.values(parts[1:], bound))
    return functools.reduce(lambda value, name: reader.of_values(name, syntax, value), words, first)


def product(reader: Elaborator, syntax: Syntax, bound: Bound) -> Node:
    def factor(item: tuple[str, Syntax]) -> Node:
        sign, part = item
        with located(syntax=part):
            if sign == "/":
                return arithmetic.reciprocal(_single(reader, part, bound, "a/(b*c) or (a/b)*c"))
            return reader.value(part, bound)

    signed = list(zip(("*", *syntax.signs), syntax.parts, strict=True))
    factors: list[Node] = []
    for (sign, part), value in zip(signed, every(factor, signed), strict=True):
        if sign == "@":
            with located(syntax=part):
                left = arithmetic.product(factors)
                factors = [arrays.matmul(left, value)]
            reader.mark(Mark.DOT, part, len(left.shape) == 1 and not (left.row or value.row))
        else:
            factors.append(value)
    return arithmetic.product(factors)


def _single(reader: Elaborator, syntax: Syntax, bound: Bound, ways: str) -> Node:
    """A divisor or an exponent, which must not run on into a product."""
    if syntax.kind == "signed":
        value = _single(reader, syntax.parts[0], bound, ways)
        return tree.negative(value) if syntax.signs == ("-",) else value
    factors = factors_of(reader, syntax, bound)
    if len(factors) > 1:
        raise syntax.error(f"{syntax} is ambiguous here: add brackets, as in {ways}")
    return factors[0]


def factors_of(reader: Elaborator, syntax: Syntax, bound: Bound) -> list[Node]:
    """The factors that stand side by side. A power or an index belongs to the last one."""
    parts = syntax.parts
    with located(syntax=syntax):
        if syntax.kind == "adjacent":
            return _adjacent(reader, list(parts), bound)
        if syntax.kind == "call":
            return reader.call(syntax, bound)
        if syntax.kind == "power":
            *rest, base = factors_of(reader, parts[0], bound)
            if (exponent := str(parts[1])).endswith(".T"):
                raise parts[1].error("a transpose after an exponent is ambiguous: add brackets, as in (A^2).T")
            if (raised := re.sub(r"[(){}\s]", "", exponent)) in ("T", "-T") and reader.is_transposed(base, bound):
                base = base if raised == "T" else reader.of_values("inv", syntax, base)
                return [*rest, reader.of_values("transpose", syntax, base)]
            return [*rest, arithmetic.power(base, _single(reader, parts[1], bound, "a^(b*c) or (a^b)*c"))]
        if syntax.kind == "index":
            *rest, base = factors_of(reader, parts[0], bound)
            sized = any(own.op in (NUMBER, tree.INTEGER) for own in reader.declared.values())
            if sized and len(parts) <= 3 and arrays.blocks.is_listed(base):  # which may be so at some sizes only
                raise InputError("an index on a list of matrices is ambiguous: write block(...) for its entries")
            indices = [reader.value(part, bound) for part in parts[1:]]
            for part, index in zip(parts[1:], indices, strict=True):
                reader.mark(Mark.AXIS, part, not tree.is_whole(index))
            return [*rest, arithmetic.entry(base, indices)]
    return [reader.value(syntax, bound)]


def _adjacent(reader: Elaborator, parts: list[Syntax], bound: Bound) -> list[Node]:
    factors: list[Node] = []
    while parts:
        part = parts.pop(0)
        if parts and _leftmost(parts[0]).kind == "number":
            raise parts[0].error("a number after another factor is ambiguous: write * or ^ before it")
        if parts and str(part).endswith(".") and _leftmost(parts[0]).text == "T" and parts[0].start == part.end:
            raise part.error(f"{part}T is ambiguous: write * for a product, or add brackets, as in (A^2).T")
        if parts and part.kind == "power":
            if parts[0].kind == "group" and (raised := _raised_call(reader, part, parts[0], bound)):
                factors.append(raised)
                del parts[0]
                continue
            base = part.parts[0]
            if parts[0].start == part.end and (base.kind == "number" or base.text == "e") and str(part)[-1].isdigit():
                raise part.error(f"{part}{parts[0]} is ambiguous: put the whole exponent in brackets, or write *")
        factors += factors_of(reader, part, bound)
    return factors


def _raised_call(reader: Elaborator, power: Syntax, group: Syntax, bound: Bound) -> Node | None:
    """sin^2(x), which is sin(x)^2."""
    head, exponent = power.parts
    if head.kind == "name" and head.text.endswith("'"):
        raise power.error(f"{power}{group} is ambiguous: write {head.text}{group}^{exponent}, or {power}*{group}")
    if head.kind != "name" or not reader.is_callable(head.text, bound):
        return None
    if head.text in reader.declared and any(has_differentials(reader.value(p, bound)) for p in group.parts):
        return None
    count = reader.value(exponent, bound)
    call = replace(group, kind="call", text=head.text, start=head.start)
    applied = reader.call(call, bound)[0]
    own = reader.declared.get(head.text)
    if not is_a(count, NUMBER) or count.data <= 0 or (own and applied is not reader.name(head.text, bound)):
        inside = ", ".join(map(str, group.parts))
        advice = f"{power}*({inside})" if own else f"a{head.text}({inside}) for an inverse function"
        raise power.error(f"{power}({inside}) is ambiguous: write {head.text}({inside})^{exponent}, or {advice}")
    reader.mark(Mark.RAISED, head)
    return arithmetic.power(applied, count)


def _leftmost(syntax: Syntax) -> Syntax:
    return _leftmost(syntax.parts[0]) if syntax.parts and syntax.parts[0].start == syntax.start else syntax
