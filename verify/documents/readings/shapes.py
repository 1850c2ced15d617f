"""Which quantities are numbers, vectors, matrices or tensors, and which factors keep their order."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...readers.latex import formula as f
from ...readers.latex.formula import ATOM, EMPTY, Formula
from ...readers.latex.indices import contracted, is_plain, scripted
from ...readers.latex.spelling import spellings
from ...readers.latex.translation import NORMAL, ONE, special_word
from ...readers.latex.values import Value
from ..rewriting import OPTIONAL
from ..text.context import Knowledge
from ..text.declarations import Declaration
from ..text.facts import DENSITIES, INDEX_LETTERS
from ..text.usage import is_capital, rank_by_case
from .quantities import Guesses, NotUnderstood, Quantities

_SEEN_THROUGH = ("add", "neg", "mul", "div", "power", "transpose", "function", "norm", "list", "matrix", "defined")
RANDOM_LETTERS = ("X", "Y", "Z", r"\epsilon", r"\varepsilon", r"\xi")


@dataclass(frozen=True)
class Manner:
    """How a step is read. With `local`, only what its own section declares counts. The last four only test a doubt."""

    explicit: bool = False
    local: bool = False
    commuting: bool = False
    symmetric: bool = False
    positive: bool = False
    independent: bool = False


def leaves(formula: Formula, moments: bool = False) -> Iterator[Formula]:
    """The operands of its arithmetic. An expectation without variables is one, unless `moments`."""
    if (
        formula.kind in _SEEN_THROUGH
        or formula.kind in ("sum", "prod", "integral", "derivative", "prefix")
        or (formula.kind == "expectation" and (moments or formula.bound))
    ):
        for part in formula.parts[:1] if formula.kind in ("defined", "expectation") else formula.parts:
            yield from leaves(part, moments)
    elif formula.kind not in ("number", "empty"):
        yield formula


def _is_bold(name: Formula) -> bool:
    return name.kind == "symbol" and r"\mathbf" in name.text


def _is_covariance(name: Formula) -> bool:
    return name.kind == "symbol" and f.stem(name) in ("I", r"\Sigma") and not is_entry(name)


def is_entry(name: Formula) -> bool:
    return len(name.parts) > 1 and all(own.key in INDEX_LETTERS for own in name.parts)


class Shapes(Quantities):
    """`traits`: the reading is `weighted`, `cancels`, or has `tensors`, an `iterate` or an `unknown integrand`.

    Its inner product may be `euclidean`, or any `form`.
    """

    def _evident_ranks(self) -> Iterator[tuple[Formula, int]]:
        ends = {name for own in self.parts if own.kind in ("sum", "prod") for name in own.parts[2].free}
        for own in self.parts:
            if own.kind in ("div", "power") or own.text in ("log", "sqrt", "exp", "factorial"):
                yield from (
                    (leaf, 0) for leaf in (own.parts[-1], *own.parts[-1].parts[: 9 * (own.parts[-1].kind == "add")])
                )
        yield from ((name, 0) for name in ends)
        for own in self.parts:
            first = own.parts[0] if own.parts else EMPTY
            if own.text in ("‖", "⟨,⟩") or own.kind == "transpose":
                gradients = (part for part in own.walk() if (part.kind, part.text) == ("prefix", r"\nabla"))
                yield from ((part.parts[1], rank_by_case(part.parts[1])) for part in gradients if part.parts[1])
            is_power = own.text == OPTIONAL or (
                own.text == "T" and f.symbol("T") in ends and not self.known_rank(first)
            )
            if (own.kind == "transpose" and not is_power) or (own.kind, own.text) == ("norm", "‖"):
                yield (
                    first,
                    2 if "F" in own.parts[-1].key and own.kind == "norm" and own.parts[1] else rank_by_case(first),
                )
            elif own.text in ("trace", "det"):
                yield first, 2
            elif (
                own.kind == "call" and first.key in NORMAL and any(map(_is_covariance, leaves(own.parts[1].parts[-1])))
            ):
                yield from ((part, 1) for part in own.parts[1].parts[:-1] if part.kind in ("symbol", "call"))
                yield from ((part, 2) for part in leaves(own.parts[1].parts[-1]) if _is_covariance(part))
            elif own.text == "⟨,⟩":
                yield from ((part, rank_by_case(part)) for part in own.parts)

    def known_rank(self, name: Formula) -> int | None:
        if (rank := self.declared(name).rank) is not None:
            return rank
        if name.kind == "call":
            return 2 if self.is_matrix(name.parts[0]) else None
        if name.kind == "symbol" and re.search(r"\\mathbf|\\vec|\\Sigma", name.text) and not is_entry(name):
            return rank_by_case(name)
        return None if self.manner.local else self.knowledge.ranks.get(name)

    def is_matrix(self, name: Formula) -> bool:
        """Whether it is declared or printed as one."""
        if name.kind == "call":
            return self.is_matrix(name.parts[0])
        if (rank := self.declared(name).rank) is not None:
            return rank == 2
        is_marked = name.kind == "symbol" and re.search(r"\\mathbf|\\Sigma", name.text) and is_capital(name)
        return (
            bool(is_marked)
            and not is_entry(name)
            and not any(len(own.text) > 1 and own.kind == "number" for own in name.parts)
        )

    def is_array(self, name: Formula) -> bool:
        """Whether no misfit may make it a number. A bold vector may be one in a step that only works entry by entry."""
        mixing = (
            own.kind == "transpose" or (own.text == "·" and sum(map(_is_bold, own.parts)) > 1) or self.is_matrix(own)
            for own in self.parts
        )
        return self.is_matrix(name) or (_is_bold(name) and not is_entry(name) and any(mixing))

    def rank(self, formula: Formula) -> tuple[int, bool]:
        if self.manner.commuting:
            return 0, True
        if (rank := self.declared(formula).rank) is not None and not (self.manner.local and self.ranks.get(formula)):
            return rank, True
        for rank in (self.known_rank(formula), self.ranks.get(formula)):
            if rank is not None:
                return rank, False
        is_matrix = formula.kind == "symbol" and is_capital(formula) and self.has_arrays and not is_entry(formula)
        is_matrix = is_matrix and formula not in self._weights
        return 2 * (is_matrix or formula.kind == "matrix"), False

    @cached_property
    def _weights(self) -> set[Formula]:
        """The factors before a norm or an inner product, as the L of L‖x‖², unless one of them is known for an array."""
        found = set[Formula]()
        for *factors, last in (own.parts for own in self.parts if own.kind == "mul"):
            names = [name for own in factors for name in leaves(own)]
            is_plain = not any(self.ranks.get(own) or self.known_rank(own) for own in names)
            if is_plain and (last.parts[0] if last.kind == "power" else last).text in ("‖", "⟨,⟩"):
                found.update(names)
        return found

    def keep_order(self, factors: Sequence[Formula]) -> None:
        """Refuse two factors that stand in both orders, if one is read as a number and both may be matrices."""
        bases = (own.parts[0] if own.kind in ("power", "transpose") else own for own in factors)
        bases = (
            part
            for own in bases
            for part in (own.parts[0].parts[:1] if (own.kind, own.text) == ("expectation", "E") else [own])
        )
        for a, b in itertools.combinations(filter(self.may_be_matrix, bases), 2):
            self._orders.add((a, b))
            ranks = (self.guessed[own][1] if own in self.guessed else self.rank(own)[0] for own in (a, b))
            if a != b and (b, a) in self._orders and not all(ranks) and not self.manner.commuting:
                raise NotUnderstood(f"{a.latex} and {b.latex} may be matrices, which need not commute")

    def may_be_matrix(self, factor: Formula) -> bool:
        if factor.kind == "call":
            head = factor.parts[0]
            if head.kind != "symbol" or head.text in DENSITIES or special_word(factor):
                return False
            is_word = head.text.startswith((r"\mathrm", r"\rho"))
            return is_word or self.may_be_matrix(head) or any(map(self.is_matrix, factor.parts[1].free))
        if factor.kind != "symbol":
            return factor.text == r"\nabla^{2}" or (factor.text == "Cov" and not factor.parts[0].parts[1:])
        declared = self.declared(factor)
        is_number = declared.rank == 0 or declared.low or factor in self.scalars or factor.text in RANDOM_LETTERS
        if declared.abstract and not is_number:
            return True
        return self.is_matrix(factor) or (is_capital(factor) and not (is_number or is_entry(factor)))

    def is_evident(self, formula: Formula) -> bool:
        """Whether the step itself shows it to be an array."""
        return bool(self.ranks.get(formula)) or r"\mathbf" in formula.text

    def _entry(self, formula: Formula) -> Value | None:
        """x_i in a sum from 1 to n, where the step also has the vector x of that length."""
        whole, index = formula.having(()), formula.parts[0] if len(formula.parts) == 1 else EMPTY
        sizes, ends = (
            self.declared(whole).sizes,
            (own.parts[1:] for own in self.parts if own.kind == "sum" and index in own.bound),
        )
        if (
            index not in self.bound
            or whole not in self.parts
            or len(sizes) != 1
            or self.manner != Manner()
            or self.declared(formula).rank
        ):
            return None
        if (
            not all(below.parts[1:] == (ONE,) and above.key == sizes[0] for below, above in ends)
            or "(" in self.bound[index].text
        ):
            return None
        return Value(f"{self.value(whole).at_least(ATOM)}[{self.bound[index].text} - 1]")

    def tensor(self, formula: Formula, derivatives: Sequence[Formula] = ()) -> Value | None:
        """A letter with indices is an array for each pattern of upper and lower ones. g is a metric."""
        letter, above, below = scripted(formula) or (EMPTY, [], [])
        indices = [*above, *below, *derivatives]
        if not letter or not indices or not {*indices} <= self.indices:
            return None
        self.traits.add("tensors")
        size, is_metric = self.sizes.of("dimension"), letter.key == "g" and len(indices) == 2 and not derivatives
        if (letter.key == r"\delta" and len(indices) == 2 and not derivatives) or (is_metric and above and below):
            found = self.word("eye", self.sizes.mark(size))
        else:
            pattern = "dd" if is_metric else "u" * len(above) + "d" * len(below) + "_d" * len(derivatives)
            found = self._used(
                self.applied((letter, pattern), f"{spellings(letter)[0]}_{pattern}", letter, [], rank=len(indices)),
                formula,
            )
            if (
                not self.sizes.unify(found.shape, (size,) * len(indices))
                or len(indices) > 4
                or any(self.reaching(letter))
            ):
                raise NotUnderstood(f"{formula.latex} has too many indices, or depends on a variable")
            if is_metric and (quantity := self.named(found)):
                quantity.declared = Declaration(2, set="Symmetric")
                found = self.word("inv", found) if above else found
        if not (
            summed := contracted(
                [Value(found.text, ATOM, (size,) * len(indices), indices=(*(own.key for own in indices),))]
            )
        ):
            raise NotUnderstood(f"{formula.latex} has an index three times")
        return summed

    def __init__(self, chain: Formula, knowledge: Knowledge, guesses: Guesses, manner: Manner) -> None:
        super().__init__(
            replace(knowledge, variables={}, dependent=frozenset()) if manner.independent else knowledge,
            guesses,
            not manner.local,
        )
        self.manner, self.traits = manner, set[str]()
        self.definitions: dict[str, str] = {}
        self.assumed: dict[str, None] = {}
        self.parts = parts = [*chain.walk()]
        self._orders = set[tuple[Formula, Formula]]()
        self.ranks = dict(self._evident_ranks())
        self.scalars = {name for name, rank in self.ranks.items() if not rank}
        known = (self.known_rank(own) for own in parts if own.kind == "symbol")
        self.has_arrays = (
            any(self.ranks.values())
            or any(known)
            or any(own.kind in ("transpose", "matrix") or own.text in ("trace", "det") for own in parts)
        )
        products = (
            [own for own in leaves(part, True) if own.kind == "symbol" and is_capital(own)]
            for part in parts
            if part.kind in ("mul", "power")
        )
        self.has_arrays |= any(
            len(own if knowledge.matrices else {*filter(self.may_be_matrix, own)}) > 1 for own in products
        )
        bound = {name for own in parts for name in own.bound}
        scripts = [found for own in parts if knowledge.tensors and (found := scripted(own))]
        is_tensorial = ({x for own in scripts for x in own[1]} & {x for own in scripts for x in own[2]}) - bound
        self.indices = (
            {x for own in scripts for x in (*own[1], *own[2]) if is_plain(x)} - bound if is_tensorial else set()
        )
