"""A reading as a claim, with shapes that fit: where the text is silent, they are searched for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...model.suite import space_of
from ...readers.latex import formula as f
from ...readers.latex.formula import Formula
from ...readers.latex.spelling import spellings
from ...readers.latex.translation import RELATIONS, ZERO
from ...readers.latex.values import Misfit
from ..text.context import Knowledge
from ..text.declarations import Declaration
from ..text.usage import rank_by_case
from .quantities import POSITIVE, Guesses, NotUnderstood, Quantity
from .reader import Reader
from .shapes import Manner, leaves

_MOST_PASSES, _MOST_CANDIDATES, _LONGEST = 30, 3, 6000


@dataclass(frozen=True)
class Reading:
    """`uses` counts the quantities on each side, and `written` has them as they were printed.

    `tacit` says what it takes for granted where the document is silent.
    """

    check: str
    assume: tuple[str, ...]
    definitions: Mapping[str, str]
    symbols: Mapping[str, object]
    quantities: Mapping[str, Formula]
    uses: tuple[Counter[str], ...]
    written: tuple[frozenset[Formula], ...]
    traits: frozenset[str]
    guesses: Guesses
    tacit: tuple[str, ...]
    may_cancel: bool
    """An identity has no quantity that stands just once, unless an operator or a zero removes it."""

    @property
    def excerpt(self) -> dict[str, object]:
        symbols = [[name, spec] for name, spec in self.symbols.items()]
        return {"check": self.check, "assume": [*self.assume], "let": dict(self.definitions), "symbols": symbols}


def reading(
    chain: Formula, knowledge: Knowledge, manner: Manner, assume: Sequence[Formula] = (), start: Guesses | None = None
) -> Reading:
    """Raises NotUnderstood. If the shapes that other sections suggest do not fit, they are left out."""
    try:
        return _Search(chain, assume, knowledge, manner).run(start or Guesses())
    except Misfit:
        pass
    try:
        return _Search(chain, assume, knowledge, replace(manner, local=True)).run(Guesses())
    except Misfit as error:
        raise NotUnderstood(str(error)) from None


class _Search:
    def __init__(self, chain: Formula, assume: Sequence[Formula], knowledge: Knowledge, manner: Manner) -> None:
        self._chain, self._assume, self._knowledge, self._manner, self._passes = chain, assume, knowledge, manner, 0

    def run(self, guesses: Guesses) -> Reading:
        while True:
            self._passes, before = self._passes + 1, guesses.extent()
            reader = Reader(f.listing(self._chain, *self._assume), self._knowledge, guesses, self._manner)
            try:
                found = self._read(reader)
            except Misfit as error:
                misfit = error
                break
            if guesses.extent() == before:
                return found
        for other in self._mended(reader, misfit):
            if self._passes < _MOST_PASSES:
                try:
                    return self.run(other)
                except Misfit:
                    continue
        raise misfit

    def _mended(self, reader: Reader, misfit: Misfit) -> Iterator[Guesses]:
        """Guesses with another rank for one quantity in the part that does not fit, and then with that part opaque."""
        part, guesses = misfit.formula, reader.guesses
        operands = [own for own in (misfit.culprit, part) if own is not None]
        found = [own for operand in operands for own in [*leaves(operand, True)][::-1] if own in reader.guessed]
        tried = [own for own in dict.fromkeys(found) if reader.guessed[own][0] not in guesses.ranks]
        for own in sorted(tried, key=lambda own: not _is_factor(own, operands[0]))[:_MOST_CANDIDATES]:
            template, rank = reader.guessed[own]
            usual, is_array = rank_by_case(own), reader.is_array(own)
            for other in (own for own in (usual, 0, 3 - usual) if own != rank and (own or not is_array)):
                yield replace(guesses, ranks={**guesses.ranks, template: other})
        is_row = part.kind == "transpose" and reader.is_array(part.parts[0])
        if part.kind not in ("add", "list", "symbol") and not is_row and part not in guesses.opaque:
            template = f"{part.key}[]"
            yield replace(guesses, ranks={template: misfit.rank, **guesses.ranks}, opaque=guesses.opaque | {part})

    def _read(self, reader: Reader) -> Reading:
        values, uses, written = [], [], []
        for side in self._chain.parts:
            reader.uses, reader.written = Counter(), set()
            values.append(reader.value(side))
            uses.append(reader.uses)
            written.append(frozenset(reader.written))
        reader.uses, reader.written = Counter(), set()
        left, right = reader.fitted(self._chain.parts, values, self._chain)
        if left.row and any(
            not rank and own.kind == "symbol" and own not in reader.scalars for own, (_, rank) in reader.guessed.items()
        ):
            raise Misfit(self._chain, "a side is a row, which may lack its vector")
        if (sign := RELATIONS[self._chain.text[1]]) != "==" and (
            left.shape or (sign in "<>" and "weighted" in reader.traits)
        ):
            raise NotUnderstood("an inequality between arrays, or a strict one between integrals, is not read")
        if "." not in left.text + right.text and len(left.text) + len(right.text) > _LONGEST:
            raise NotUnderstood("it is too long")
        assumed = [*map(reader.relation, self._assume), *reader.assumed]
        return _stated(reader, f"{left.text} {sign} {right.text}", assumed, (*uses,), (*written,))


def _is_factor(name: Formula, formula: Formula) -> bool:
    """Whether the formula is linear in the name."""
    if formula.kind in ("add", "neg", "mul", "transpose", "list", "norm", "function") and formula.text not in (
        "log",
        "exp",
        "sqrt",
    ):
        return any(_is_factor(name, own) for own in formula.parts)
    return formula == name or (bool(formula.parts) and formula.kind != "power" and _is_factor(name, formula.parts[0]))


def _range(declared: Declaration) -> str:
    low, high = declared.low, declared.high
    if not high and (not low or not low[0]):
        return "real" if not low else "nonnegative" if low[1] else "positive"
    start = f"{'[' if low[1] else '('}{low[0]}" if low else "(-oo"
    return f"{start}, {high[0]}{']' if high[1] else ')'}" if high else f"{start}, oo)"


def _tacit(reader: Reader, quantities: Sequence[Quantity]) -> Iterator[str]:
    undeclared = [own for own in quantities if own.formula.kind in ("symbol", "call") and own.declared.rank is None]
    for rank, noun in enumerate(("real numbers", "real vectors", "real matrices")):
        if names := [own.formula.latex for own in undeclared if len(own.shape) == rank]:
            yield f"{noun} for {', '.join(dict.fromkeys(names))}"
    for variable in dict.fromkeys(own for held in reader.held.values() for own in held):
        yield f"no dependence of {', '.join(own.latex for own, held in reader.held.items() if variable in held)} on {variable}"
    yield from ["Euclid's norm and inner product"] * ("euclidean" in reader.traits)
    yield from ["a real symmetric bilinear form for every inner product and squared norm"] * ("form" in reader.traits)


def _stated(
    reader: Reader,
    check: str,
    assumed: list[str],
    uses: tuple[Counter[str], ...],
    written: tuple[frozenset[Formula], ...],
) -> Reading:
    sizes, manner = reader.sizes, reader.manner
    texts = " ".join([check, *assumed, *reader.definitions.values()])
    names = {*re.findall(r"\w+", texts)}
    quantities = [own for own in reader.quantities.values() if own.name in names]
    symbols: dict[str, object] = {}
    scalars = {own.formula.key: own for own in quantities if not (own.shape or own.arguments)}
    lengths: dict[int, str] = {}

    def length(size: int) -> str:
        """A size that the text named is that symbol, which is then whole."""
        if (root := sizes.root(size)) not in lengths:
            name = sizes.name(size)
            if name in scalars:
                scalars[name].is_whole = True
            lengths[root] = (
                scalars[name].name
                if name in scalars
                else name
                if name and name.isdigit()
                else reader.fresh(spellings(f.symbol(name or "N"))[0])
            )
            symbols.update({} if lengths[root].isdigit() else {lengths[root]: "positive integer"})
        return lengths[root]

    def filled(text: str) -> str:
        return re.sub(r"§(\d+)§", lambda match: length(int(match[1])), text)

    def space(shape: Sequence[int]) -> str:
        return space_of((*map(length, shape),)) if shape else "real"  # type: ignore[arg-type]

    arguments: dict[tuple[int, str], str] = {}

    def declaration(own: Quantity) -> object:
        declared = own.declared
        is_assumed = own.is_positive and (not declared.low or declared.low[0] <= 0)
        if is_assumed or (manner.positive and not (declared.low or declared.high or own.shape)):
            declared = replace(declared, low=POSITIVE)
        shape = [*map(length, own.shape)]
        is_square = len(shape) == 2 and shape[0] == shape[1]
        name = declared.set or (
            "SPD" if manner.symmetric or own.formula.text in (r"\Sigma", r"\mathbf{\Sigma}") else None
        )
        if not own.arguments:
            return f"{name}({shape[0]})" if name and is_square else space(own.shape) if shape else _range(declared)
        for key in enumerate(map(space, own.arguments)):
            if key not in arguments:
                arguments[key] = reader.fresh(f"u{len(arguments) + 1}")
                symbols[arguments[key]] = key[1]
        of = [arguments[key] for key in enumerate(map(space, own.arguments))]
        return {"of": of, **({"shape": shape} if shape else {"range": _range(declared)})}

    check, assumed = filled(check), [*map(filled, assumed)]
    definitions = {name: filled(text) for name, text in reader.definitions.items()}
    declared = {own.name: declaration(own) for own in quantities}
    symbols |= declared | {own.name: "positive integer" for own in quantities if own.is_whole}
    for own in quantities:
        if own.is_whole and own.declared.low and own.declared.low[0] >= 1:
            assumed.append(f"{own.name} {'>=' if own.declared.low[1] else '>'} {own.declared.low[0]}")
    guessed = any(rank and not reader.is_evident(own) for own, (_, rank) in reader.guessed.items())
    traits = reader.traits | {"guessed"} if guessed else reader.traits
    single = {name for name, count in sum(uses, Counter[str]()).items() if count == 1}
    has_zero = any(own.kind in ("mul", "power", "div") and ZERO in own.parts for own in reader.parts)
    legend = {own.name: own.formula for own in quantities}
    return Reading(
        check,
        (*assumed,),
        definitions,
        symbols,
        legend,
        uses,
        written,
        frozenset(traits),
        reader.guesses,
        (*_tacit(reader, quantities),),
        not single or ("cancels" in traits and (has_zero or single.isdisjoint(reader.exposed))),
    )
