"""A step in the claim language.

An integral, a sum over a set or an expectation is read as a finite sum with any weights at any points. What holds of all
such sums uses only linearity, and holds of the operator too. An `explicit` reading keeps the operators that are written out.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..readers.latex import formula as f
from ..readers.latex.formula import ATOM, EMPTY, INFINITY, PRODUCT, Formula
from ..readers.latex.indices import contracted, is_plain, scripted
from ..readers.latex.spelling import spellings
from ..readers.latex.translation import ONE, ZERO, information_word, is_law, special_word
from ..readers.latex.values import Misfit, Value
from .quantities import POSITIVE, Draw, Guesses, NotUnderstood, Quantities
from .rewriting import OPTIONAL, central_moment, named_law
from .text.context import Knowledge
from .text.declarations import UNKNOWN, Declaration, rational
from .text.facts import DENSITIES, INDEX_LETTERS, family
from .text.usage import is_capital, rank_by_case

_SEEN_THROUGH = ("add", "neg", "mul", "div", "power", "transpose", "function", "norm", "list", "matrix", "defined")
_ORDERS = ("O", "o", r"\mathcal{O}", r"\mathrm{O}", r"\Theta", r"\Omega", r"\tilde{O}", r"\tilde{\mathcal{O}}")
_RANDOM_LETTERS = ("X", "Y", "Z", r"\epsilon", r"\varepsilon", r"\xi")
_STATES = ("x", "y", "z", "s", "a", "r", "w", r"\theta")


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


def _is_entry(name: Formula) -> bool:
    return len(name.parts) > 1 and all(own.key in INDEX_LETTERS for own in name.parts)


def _is_process(name: Formula) -> bool:
    """As in dW_t, where the ends of the integral are times."""
    return (is_capital(name) or f.stem(name) == "w") and any(own.key in ("t", "s", "u", r"\tau") for own in name.parts)


def _is_sample(name: Formula) -> bool:
    """Whether it is written as an estimate or as the state of a process, which depend on whatever is drawn."""
    is_later = name.text.endswith("'") or any(f.symbol("t") in own.free for own in name.parts)
    return name.text.startswith(r"\hat") or (is_later and f.stem(name).rstrip("'") in _STATES)


def confined(chain: Formula) -> dict[Formula, frozenset[Formula]]:
    """The symbols that may depend on each bound variable, though they do not show it.

    If the operand does not show the variable, as in ∫ u² dx, they are those that stand nowhere outside. In an expectation
    they are also the samples on which it is not conditioned.
    """

    def outside(formula: Formula, variable: Formula) -> Iterator[Formula]:
        yield from [formula] * (formula.kind == "symbol")
        for part in formula.parts[variable in formula.bound : 1 if formula.kind == "defined" else None]:
            yield from outside(part, variable)

    found: dict[Formula, frozenset[Formula]] = {}
    for own in chain.walk():
        if own.kind != "binder" and own.bound and own.parts[0].free.isdisjoint(own.bound):
            for variable in own.bound:
                found[variable] = own.parts[0].free.union(found.get(variable, ())) - {*outside(chain, variable)}
    for own in (own for own in chain.walk() if own.kind == "expectation"):
        given = {*own.parts[1].free, *own.bound, *own.parts[0].parts[1:]}
        for variable in own.bound:
            found[variable] = frozenset(filter(_is_sample, own.parts[0].free - given)).union(found.get(variable, ()))
    return found


class Reader(Quantities):
    """`traits`: the reading is `weighted`, has a part that is `written out`, `cancels`, or has `tensors` or an `iterate`."""

    def __init__(self, chain: Formula, knowledge: Knowledge, guesses: Guesses, manner: Manner) -> None:
        super().__init__(
            replace(knowledge, variables={}) if manner.independent else knowledge, guesses, not manner.local
        )
        self.manner, self.traits = manner, set[str]()
        self.definitions: dict[str, str] = {}
        self.assumed: dict[str, None] = {}
        self._parts = parts = [*chain.walk()]
        self._outside = {family(own) for own in leaves(chain)}
        self.confined, self._forced = confined(chain), set[str]()
        self._orders = set[tuple[Formula, Formula]]()
        for own in parts:
            inside = [*leaves(own.parts[0])] if own.kind == "expectation" and not own.bound else []
            if not any(self.is_random(leaf) for leaf in inside if leaf.kind != "expectation"):
                self._forced.update(map(family, inside))
        self._ranks = dict(self._evident_ranks())
        self.scalars = {name for name, rank in self._ranks.items() if not rank}
        known = (self._known_rank(own) for own in parts if own.kind == "symbol")
        self._has_arrays = (
            any(self._ranks.values())
            or any(known)
            or any(own.kind in ("transpose", "matrix") or own.text in ("trace", "det") for own in parts)
        )
        products = (
            [own for own in leaves(part, True) if own.kind == "symbol" and is_capital(own)]
            for part in parts
            if part.kind in ("mul", "power")
        )
        self._has_arrays |= any(
            len(own if knowledge.matrices else {*filter(self._may_be_matrix, own)}) > 1 for own in products
        )
        bound = {name for own in parts for name in own.bound}
        scripts = [found for own in parts if knowledge.tensors and (found := scripted(own))]
        is_tensorial = ({x for own in scripts for x in own[1]} & {x for own in scripts for x in own[2]}) - bound
        self._indices = (
            {x for own in scripts for x in (*own[1], *own[2]) if is_plain(x)} - bound if is_tensorial else set()
        )

    def _evident_ranks(self) -> Iterator[tuple[Formula, int]]:
        ends = {name for own in self._parts if own.kind in ("sum", "prod") for name in own.parts[2].free}
        for own in self._parts:
            if own.kind in ("div", "power") or own.text in ("log", "sqrt", "exp", "factorial"):
                yield from (
                    (leaf, 0) for leaf in (own.parts[-1], *own.parts[-1].parts[: 9 * (own.parts[-1].kind == "add")])
                )
        yield from ((name, 0) for name in ends)
        for own in self._parts:
            first = own.parts[0] if own.parts else EMPTY
            is_power = own.text == OPTIONAL or (
                own.text == "T" and f.symbol("T") in ends and not self._known_rank(first)
            )
            if (own.kind == "transpose" and not is_power) or (own.kind, own.text) == ("norm", "‖"):
                yield (
                    first,
                    2 if "F" in own.parts[-1].key and own.kind == "norm" and own.parts[1] else rank_by_case(first),
                )
            elif own.text in ("trace", "det"):
                yield first, 2
            elif own.text == "⟨,⟩":
                yield from ((part, rank_by_case(part)) for part in own.parts)

    def _known_rank(self, name: Formula) -> int | None:
        if (rank := self.declared(name).rank) is not None:
            return rank
        if name.kind == "call":
            return 2 if self.is_matrix(name.parts[0]) else None
        if name.kind == "symbol" and re.search(r"\\mathbf|\\vec|\\Sigma", name.text) and not _is_entry(name):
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
            and not _is_entry(name)
            and not any(len(own.text) > 1 and own.kind == "number" for own in name.parts)
        )

    def is_array(self, name: Formula) -> bool:
        """Whether no misfit may make it a number. A bold vector may be one in a step that only works entry by entry."""
        mixing = (
            own.kind == "transpose" or (own.text == "·" and sum(map(_is_bold, own.parts)) > 1) or self.is_matrix(own)
            for own in self._parts
        )
        return self.is_matrix(name) or (_is_bold(name) and not _is_entry(name) and any(mixing))

    def rank(self, formula: Formula) -> tuple[int, bool]:
        if self.manner.commuting:
            return 0, True
        if (rank := self.declared(formula).rank) is not None and not (self.manner.local and self._ranks.get(formula)):
            return rank, True
        for rank in (self._known_rank(formula), self._ranks.get(formula)):
            if rank is not None:
                return rank, False
        is_matrix = formula.kind == "symbol" and is_capital(formula) and self._has_arrays and not _is_entry(formula)
        return 2 * (is_matrix or formula.kind == "matrix"), False

    def is_random(self, formula: Formula) -> bool:
        if self.declared(formula).role == "constant" or any(
            own.is_whole and own.formula == formula for own in self.quantities.values()
        ):
            return False
        if family(formula) not in self._outside or family(formula) in self._forced:
            return True
        if any(map(_is_sample, formula.free)):
            return True
        letters = self.knowledge.random
        for name in formula.free:
            is_usual = name.text in _RANDOM_LETTERS and self._known_rank(name) != 2 and name not in formula.parts
            hidden = (
                own.text in letters or self.declared(own).role == "random"
                for own in self.knowledge.variables.get(family(name), ())
            )
            is_index = formula.kind == "symbol" and name in formula.parts
            if not is_index and (
                is_usual or name.text in letters or self.declared(name).role == "random" or any(hidden)
            ):
                return True
        return False

    def value(self, formula: Formula) -> Value:
        if formula in self.guesses.opaque and formula not in self.bound:
            return self.unknown(formula)
        if formula in self.bound and formula.kind == "symbol":
            self.uses[self.bound[formula].text.partition("(")[0]] += 2
        return super().value(formula)

    def word(self, name: str, *arguments: Value | str, like: Value | None = None) -> Value:
        self.guesses.words.add(name)
        self.traits.update(["cancels"] * (name in ("eye", "det")))  # whose size may be a symbol of the step
        return super().word(name, *arguments, like=like)

    def unknown(self, formula: Formula, why: str = "") -> Value:
        if formula.kind in ("mark", "empty") or r"\pm" in formula.text or r"\mp" in formula.text:
            raise NotUnderstood(f"{formula.latex or 'an empty place'} is not one quantity")
        if self._indices & formula.free:
            raise NotUnderstood(f"{formula.latex} has a tensor's index inside it")
        return self.quantity(formula)

    def mul(self, formula: Formula) -> Value:
        """An operator applies to all that follows it, and need not be linear."""
        parts = formula.parts
        for k, own in enumerate(parts[:-1]):
            declared = self.declared(own)
            is_action = formula.text == "·" and declared.role == "group"
            if is_action or declared.role == "operator" or (own.text.startswith(r"\mathcal") and declared == UNKNOWN):
                return self.value(f.product([*parts[:k], f.call(own, f.product(parts[k + 1 :]))]))
        vectors = [own for own in parts if formula.text == "×" and self._known_rank(own) == 1]
        if vectors[1:] and any(self.declared(own).sizes != ("3",) for own in vectors):
            return self.unknown(formula)
        found = super().mul(formula)
        self._keep_order(parts)
        return found

    def _keep_order(self, factors: Sequence[Formula]) -> None:
        """Refuse two factors that stand in both orders, if one is read as a number and both may be matrices."""
        bases = (own.parts[0] if own.kind in ("power", "transpose") else own for own in factors)
        for a, b in itertools.combinations(filter(self._may_be_matrix, bases), 2):
            self._orders.add((a, b))
            ranks = (self.guessed[own][1] if own in self.guessed else self.rank(own)[0] for own in (a, b))
            if a != b and (b, a) in self._orders and not all(ranks) and not self.manner.commuting:
                raise NotUnderstood(f"{a.latex} and {b.latex} may be matrices, which need not commute")

    def _may_be_matrix(self, factor: Formula) -> bool:
        if factor.kind == "call":
            head = factor.parts[0]
            if head.kind != "symbol" or head.text in DENSITIES or special_word(factor):
                return False
            is_word = head.text.startswith((r"\mathrm", r"\rho"))
            return is_word or self._may_be_matrix(head) or any(map(self.is_matrix, factor.parts[1].free))
        if factor.kind != "symbol":
            return factor.text == r"\nabla^{2}" or (factor.text == "Cov" and not factor.parts[0].parts[1:])
        declared = self.declared(factor)
        is_number = declared.rank == 0 or declared.low or factor in self.scalars or factor.text in _RANDOM_LETTERS
        return self.is_matrix(factor) or (is_capital(factor) and not (is_number or _is_entry(factor)))

    def number(self, formula: Formula) -> Value:
        self.traits.update(["cancels"] * (formula == ZERO))
        return super().number(formula)

    def defined(self, formula: Formula) -> Value:
        """A definition keeps its name, unless a variable reaches into it."""
        found, original = self.value(formula.parts[0]), formula.parts[1]
        if self.bound or self.draws or found.indices or any(self.reaching(formula)) or found.text == "0":
            return found
        name = next((name for name, text in self.definitions.items() if text == found.text), None)
        self.definitions[name := name or self.fresh(spellings(original)[0])] = found.text
        return found._replace(text=name, level=ATOM)

    def symbol(self, formula: Formula) -> Value:
        if formula.key == r"\pi" and self.declared(formula) == Declaration() and formula not in self.varied:
            return Value("pi")
        if formula.key in ("e", r"\mathrm{e}") and formula not in self.knowledge.declared and self._follows_pi(formula):
            return Value("exp(1)")
        if formula.text.startswith((r"\mathrm{const", r"\mathrm{Const", r"\mathrm{cst")):
            raise NotUnderstood("a constant may be another one each time")
        if formula.key in ("d", r"\delta") and self._is_differential(formula):
            raise NotUnderstood(f"{formula.latex} may be a differential")
        if formula.key == "i" and self._is_imaginary(formula):
            raise NotUnderstood("i may be the imaginary unit")
        if found := self._tensor(formula):
            return found
        if formula.text in ("I", r"\mathbf{I}", r"\mathrm{I}", r"\mathbb{I}", r"\mathrm{Id}") and (
            self._has_arrays or formula.text != "I"
        ):
            if len(formula.parts) < 2 and self.declared(formula).rank in (None, 2) and not self.manner.commuting:
                is_sized = (
                    formula.parts
                    and (is_plain(formula.parts[0]) or formula.parts[0].key in "234")
                    and not self.manner.local
                )
                size = self.sizes.named(formula.parts[0].key) if is_sized else self.sizes.of()
                return self.word("eye", self.sizes.mark(size), like=Value("", ATOM, (size, size)))
            return Value("1") if self.manner.commuting else self.unknown(formula)
        if formula.text == r"\mathbf{0}":
            return self.number(ZERO)
        return self._entry(formula) or self.unknown(formula)

    def _is_differential(self, letter: Formula) -> bool:
        """Whether it stands several times, and always before a symbol or a bracket."""
        pairs = (pair for own in self._parts if own.kind == "mul" for pair in itertools.pairwise(own.parts))
        count = sum(a == letter and b.kind in ("symbol", "add", "call") for a, b in pairs)
        return 1 < count == self._parts.count(letter) and letter not in self.knowledge.declared

    def _is_imaginary(self, letter: Formula) -> bool:
        """Whether it is computed with inside a modulus, and is no index."""
        is_index = any(own.kind == "symbol" and own != letter and letter in own.free for own in self._parts)
        return not is_index and any(own.kind == "norm" and letter in own.free for own in self._parts)

    def _follows_pi(self, letter: Formula) -> bool:
        """Whether it stands only as in 2πe."""
        pairs = (pair for own in self._parts if own.kind == "mul" for pair in itertools.pairwise(own.parts))
        return sum(a.key == r"\pi" and b == letter for a, b in pairs) == self._parts.count(letter)

    def is_evident(self, formula: Formula) -> bool:
        """Whether the step itself shows it to be an array."""
        return bool(self._ranks.get(formula)) or r"\mathbf" in formula.text

    def _entry(self, formula: Formula) -> Value | None:
        """x_i in a sum from 1 to n, where the step also has the vector x of that length."""
        whole, index = formula.having(()), formula.parts[0] if len(formula.parts) == 1 else EMPTY
        sizes, ends = (
            self.declared(whole).sizes,
            (own.parts[1:] for own in self._parts if own.kind == "sum" and index in own.bound),
        )
        if (
            index not in self.bound
            or whole not in self._parts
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

    def _tensor(self, formula: Formula, derivatives: Sequence[Formula] = ()) -> Value | None:
        """A letter with indices is an array for each pattern of upper and lower ones. g is a metric."""
        letter, above, below = scripted(formula) or (EMPTY, [], [])
        indices = [*above, *below, *derivatives]
        if not letter or not indices or not {*indices} <= self._indices:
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

    def call(self, formula: Formula) -> Value:
        head, arguments = formula.parts
        if is_law(formula) and head.text != "U":
            raise NotUnderstood(f"{formula.latex} is a distribution")
        if head.text in _ORDERS and not arguments.parts[1:]:
            raise NotUnderstood(f"{formula.latex} is an order, and no quantity")
        if (word := information_word(formula)) and all(laws := [*map(named_law, arguments.parts)]):
            self.traits.update(["written out", *["cancels"] * self.manner.explicit])
            return self.information(word, laws, formula) if self.manner.explicit else self.unknown(formula)
        name = (
            "beta"
            if head.key == "B" and f.signs_of(arguments) == "," and self.manner.explicit
            else special_word(formula)
        )
        self.traits.update(
            ["written out"]
            * (head.key == "B" or is_law(f.call(head, *arguments.parts[1:], *[ONE] * (not arguments.parts[1:]))))
        )
        if name:
            for own in arguments.parts if name != "relu" else ():
                self.positive(own)
            return self.word(name, *(self.scalar(own, formula) for own in arguments.parts))
        if self.manner.explicit and (found := self.density(formula)):
            return found
        if head.text.endswith("'") and len(arguments.parts) == 1 and not self.value(arguments.parts[0]).shape:
            return self._primed(head, arguments.parts[0])
        return self.unknown(formula)

    def _primed(self, head: Formula, argument: Formula) -> Value:
        variable = argument if argument.kind == "symbol" else f.symbol("x")
        body, place = f.call(f.symbol(head.text.rstrip("'"), *head.parts), variable), self.value(argument)
        with self.binding({variable: Value(name := self.variable(variable))}):
            found = self.value(body)
        slope = self.word("diff", found, name, str(head.text.count("'")))
        return self.word("at", slope, f"{name}={place.text}", like=found)

    def law(self, formula: Formula) -> Value:
        if not is_law(formula):
            raise NotUnderstood(f"{formula.latex} is not a known distribution")
        self.positive(formula.parts[1].parts[-1]) if formula.parts[0].text.endswith("N}") else None
        return super().law(formula)

    def positive(self, formula: Formula) -> None:
        """Assume that each factor is positive, or σ where only its square stands."""
        is_even = formula.kind == "power" and (rational(formula.parts[1]) or 1) % 2 == 0
        if formula.kind in ("mul", "div") and not any(own.kind == "transpose" for own in formula.parts):
            for own in formula.parts:
                self.positive(own)
        elif formula.kind in ("power", "defined") and (
            not is_even or formula.parts[0].text.endswith(("sigma", "sigma}"))
        ):
            self.positive(formula.parts[0])
        elif formula.kind in ("symbol", "call", "add", "neg") and formula.free:
            uses, found = self.uses.copy(), self.value(formula)
            self.uses, quantity = uses, self.named(found)
            if quantity and not found.shape and not (quantity.declared.high and quantity.declared.high[0] <= 0):
                quantity.is_positive = True
            elif (
                not (found.shape or re.search(r"\w\(|§", found.text) or (any(self.reaching(formula)) and self.bound))
                and "-" in found.text
            ):
                self.assumed[f"{found.text} > 0"] = None

    def power(self, formula: Formula) -> Value:
        base, exponent = formula.parts
        if (
            base.key in ("e", r"\mathrm{e}")
            and not self._known_rank(base)
            and (exponent.key != "2" or base not in self.knowledge.declared)
        ):
            return self.word("exp", self.scalar(exponent, formula))
        if found := self._tensor(formula):
            return found
        is_state = "^" in self.knowledge.redefined and f.stem(base) in _STATES
        if base.kind == "symbol" and rational(exponent) is None and (is_state or self.rank(base)[0]):  # an iterate
            self.traits.add("iterate")
            return self.value(base.having([*base.parts, Formula("upper", "", (exponent,))]))
        return super().power(formula)

    def transpose(self, formula: Formula) -> Value:
        (base,), is_power = formula.parts, formula.text == "T" and any(own.key == "T" for own in self._parts)
        if self.manner.commuting or formula.text == OPTIONAL or is_power:
            return super().transpose(formula) if is_power or self.value(base).shape else self.value(base)
        if not (found := self.value(base)).shape:
            if "@" in found.text or (formula.text != "T" and all(self.declared(own).rank == 0 for own in leaves(base))):
                return found
            if not all(self.declared(own).rank == 0 for own in leaves(base)):
                raise Misfit(formula, f"{base.latex} must be an array")
        return super().transpose(formula)

    def function(self, formula: Formula) -> Value:
        if self.manner.commuting and formula.text in ("trace", "det"):
            return self.value(formula.parts[0])
        if formula.text in ("sin", "cos", "tan") and abs(rational(formula.parts[0]) or 0) > 6:
            raise NotUnderstood(f"{formula.latex} may be in degrees")
        if formula.text in ("factorial", "binomial"):
            for own in formula.parts[:1]:
                self.positive(own)
        return super().function(formula)

    def of_array(self, formula: Formula, argument: Value) -> Value:
        raise Misfit(formula, f"{formula.parts[0].latex} must be a scalar", len(argument.shape))

    def norm(self, formula: Formula) -> Value:
        is_other = formula.text in self.knowledge.redefined and not formula.parts[1]
        factors = formula.parts[0].parts if formula.text == "|" and formula.parts[0].kind == "mul" else ()
        is_determinant = any(
            own.kind == "derivative" or (self._may_be_matrix(own) and not self.rank(own)[0]) for own in factors
        )
        return self.applied_scalar(formula) if is_other or is_determinant else super().norm(formula)

    def members(self, formula: Formula) -> Value:
        return self.applied_scalar(formula) if formula.text in self.knowledge.redefined else super().members(formula)

    def other_norm(self, formula: Formula, body: Value) -> Value:
        if not body.shape and formula.parts[1].key in ("", "2", "F"):
            if self.manner.commuting or all(self.declared(own).rank == 0 for own in leaves(formula.parts[0])):
                return self.word("abs", body)
            raise Misfit(formula, f"{formula.parts[0].latex} must be an array")
        return self.applied_scalar(formula)

    def applied_scalar(self, formula: Formula) -> Value:
        self._ranks[formula] = 0
        return self.unknown(formula)

    def blocks(self, formula: Formula, rows: str) -> Value:
        return self.unknown(formula)

    def infix(self, formula: Formula) -> Value:
        return super().infix(formula) if r"\odot" in formula.text and self._has_arrays else self.unknown(formula)

    def cases(self, formula: Formula) -> Value:
        self.traits.add("written out")
        return super().cases(formula) if self.manner.explicit else self.unknown(formula)

    def binder(self, formula: Formula) -> Value:
        self.traits.update(["written out"] * (formula.text == r"\lim"))
        return super().binder(formula) if self.manner.explicit else self.unknown(formula)

    def over(self, word: str, body: Formula, variable: Formula, *ends: Value | str) -> Value:
        self.traits.update(["cancels"] * (word not in ("sum", "prod")))
        return super().over(word, body, variable, *ends)

    def at(self, body: Formula, variable: Formula, place: Value) -> Value:
        self.traits.add("cancels")
        if any(own.kind in ("derivative", "prefix") for own in body.walk()):
            raise NotUnderstood(f"{body.latex} is differentiated and then evaluated")
        with self.binding({variable: place._replace(text=place.at_least(ATOM), level=ATOM)}):
            return self.value(body)

    def _is_whole(self, end: Formula) -> bool:
        """Whether the end of a sum is a polynomial in symbols that can be taken for positive integers."""
        if end.kind in ("add", "neg", "mul"):
            return all(map(self._is_whole, end.parts))
        if end.kind != "symbol" or end in self.varied or end in self.bound:
            return end.text.isdigit() or (end in self.bound and "(" not in self.bound[end].text)
        uses, draws, self.draws = self.uses.copy(), self.draws, []
        quantity = self.named(found := self.value(end))
        self.uses, self.draws = uses, draws
        if (
            quantity
            and found.text == quantity.name
            and not found.shape
            and not (self.draws and self.declared(end).role == "random")
        ):
            quantity.is_whole = True
        return bool(quantity and quantity.is_whole)

    def sum(self, formula: Formula) -> Value:
        body, below, above = formula.parts
        clauses, names = (
            f.clauses(below),
            [name for name in formula.bound if name not in self.bound or name == formula.bound[0]],
        )
        if not names or (names[1:] and above):
            return super().sum(formula) if names else self.unknown(formula)
        is_counted = len(clauses) == 1 and clauses[0][1] == "=" and bool(above)
        self.traits.update(["written out"] * (above == INFINITY))
        if (
            is_counted
            and ((above == INFINITY and self.manner.explicit) or self._is_whole(above))
            and self._is_whole(clauses[0][2])
        ):
            return super().sum(formula)
        if below.key in INDEX_LETTERS and not above and below not in leaves(body, True):
            self.traits.add("weighted")
            for own in (own for own in body.walk() if own.kind == "symbol" and below in own.parts):
                self.sizes.unify((self.sizes.of(below.key),), (self.sizes.of((family(own), own.parts.index(below))),))
            return super().sum(formula)
        measure = f.listing(clauses[0][2] if is_counted else below, above)
        outer = [self.value(name) for name in self.reaching(measure, [*measure.free - {*names}])]
        if not outer:
            return self._weighted(formula.kind, names, measure.key, None, lambda: self.value(body), positive=True)
        if formula.kind == "prod":
            return self.unknown(formula)
        is_count = is_counted and clauses[0][2] == ONE and above.kind == "symbol"
        found = self._weighted(
            "mean" if is_count else "sum", names, measure.key, outer, lambda: self.value(body), positive=True
        )
        return found._replace(text=f"{self.value(above).text}*{found.text}", level=PRODUCT) if is_count else found

    def integral(self, formula: Formula) -> Value:
        body, low, high, variable = formula.parts
        is_written = variable.kind == "symbol" and bool(high or low.key == r"\mathbb{R}")
        self.traits.update(["written out"] * is_written)
        if variable.kind != "symbol" or _is_process(variable):
            return self.unknown(formula)
        if is_written and self.manner.explicit:
            return super().integral(formula)
        ends = f.listing(low.parts[1] if low.text == " ∈ " and low.parts[0] == variable else low, high)
        a, b = rational(low), rational(high)
        is_forward = (
            not high or high == INFINITY or low == f.negative(INFINITY) or (a is not None and b is not None and a < b)
        )
        outer = [self.value(name) for name in self.reaching(ends)]
        return self._weighted(
            "sum", [variable], f"{variable.key} {ends.key}", outer, lambda: self.value(body), is_forward
        )

    def _weighted(
        self,
        word: str,
        names: Sequence[Formula],
        measure: str,
        outer: list[Value] | None,
        body: Callable[[], Value],
        positive: bool,
        draw: Callable[[Value], list[Draw]] | None = None,
    ) -> Value:
        """A `sum`, a `prod` or a `mean` over points. With `outer`, each point has a weight that depends on those too."""
        self.traits.add("weighted")
        index, draws = Value(self.variable(f.symbol("k"))), self.draws
        count = self.sizes.mark(self.sizes.of("points" if outer is not None else ("points", measure)))
        points = {
            name: self.applied(
                ("point", measure, k),
                spellings(name)[0],
                name,
                [index],
                f"{family(name)}{[own.key for own in name.parts]}",
            )
            for k, name in enumerate(names)
        }
        self.draws = draw(index) if draw else draws
        try:
            with self.binding(points):
                found = body()
        finally:
            self.draws = draws
        if outer is None:
            return self.word(word, found, index, "1", count, like=found)
        weight = self.applied(("weight", measure), "w", Formula("mark", "w"), [index, *outer], rank=0)
        if positive and (quantity := self.named(weight)):
            quantity.declared = Declaration(low=POSITIVE)
        self.uses[weight.text.partition("(")[0]] += 1 + (word == "mean")
        total = self.word("sum", f"{weight.text}*{found.at_least(PRODUCT)}", index, "1", count, like=found)
        if word == "sum":
            return total
        return total._replace(text=f"{total.text}/{self.word('sum', weight, index, '1', count).text}", level=PRODUCT)

    def _drawn(self, formula: Formula) -> Formula:
        """With its one random symbol in the subscript, if the text has named that symbol's distribution."""
        random = {
            own
            for own in formula.parts[0].free
            if self.declared(own).role == "random" or own.text in (*self.knowledge.random, *_RANDOM_LETTERS)
        }
        laws = [(name, law) for name in random if (law := self.declared(name).law) and is_law(law)]
        if (
            formula.parts[1]
            or len(random) != 1
            or not laws
            or any(own.kind == "call" for own in formula.parts[0].walk())
        ):
            return formula
        return formula.having([formula.parts[0], Formula("list", " ~ ", laws[0])])

    def expectation(self, formula: Formula) -> Value:
        drawn = self._drawn(formula)
        draws = f.clauses(drawn.parts[1])
        if draws and all(is_law(law) for _, _, law in draws) and "|" not in formula.parts[0].text:
            self.traits.add("written out")
            if self.manner.explicit:
                self.traits.add("cancels")
                return super().expectation(drawn)
        arguments, below = formula.parts
        if formula.text != "E":
            return self.value(found) if (found := central_moment(formula)) else self.unknown(formula)
        if f.signs_of(arguments)[:1] not in ("", "|"):
            return self.unknown(formula)
        given = Formula("list", f" {f.signs_of(arguments)[1:]} ", arguments.parts[1:])
        if not given.parts and (clauses := self._variables(below)):
            return self._mean(arguments.parts[0], clauses)
        signs, measure = given.text, f"{below.key}|{given.key}"
        known = (own for k, own in enumerate(given.parts) if {*signs[k : k + 2]} <= {*" ,;="})  # Y > 0 does not fix Y
        fixed = frozenset(own for own in known if own.kind == "symbol")
        kept = [] if measure == "|" else self.draws
        outer = [self.value(name) for name in (*self.reaching(f.listing(below, given)), *self.varied)] + [
            own.index for own in kept
        ]

        def body() -> Value:
            parts = [name for name in self.bound if "(" in self.bound[name].text and name in arguments.parts[0].free]
            if not below and (parts := [name for name in parts if name not in given.free]):
                raise Misfit(formula, f"{parts[0].latex} is bound twice")
            return self.value(arguments.parts[0])

        return self._weighted(
            "mean", [], measure, outer, body, True, lambda index: [*kept, Draw(index, measure, fixed)]
        )

    @staticmethod
    def _variables(below: Formula) -> list[tuple[list[Formula], Formula]]:
        """The variables that a subscript names, with their distributions. Empty unless it names them all."""
        found = []
        for names, sign, law in f.clauses(below):
            if not sign and len(names) == 1 and names[0].kind == "call":
                law, arguments = names[0], names[0].parts[1]
                names = [*arguments.parts[: len(re.split("[|;]", f.signs_of(arguments))[0]) + 1]]
            elif sign != "~":
                return []
            found.append(([part for name in names for part in (name.parts if name.kind == "list" else [name])], law))
        return found if all(name.kind == "symbol" for names, _ in found for name in names) else []

    def _mean(self, body: Formula, clauses: list[tuple[list[Formula], Formula]]) -> Value:
        if not clauses:
            return self.value(body)
        (names, law), *rest = clauses
        outer = [self.value(name) for name in self.reaching(law, [*law.free - {*names}])] + [
            own.index for own in self.draws
        ]
        return self._weighted(
            "mean", names, f"{[own.key for own in names]} {law.key}", outer, lambda: self._mean(body, rest), True
        )

    @contextlib.contextmanager
    def _varying(self, variables: Sequence[Formula]) -> Iterator[bool]:
        """Tell whether the variables are plain symbols, by which a closed form can be differentiated."""
        values = {own: self.value(own) for own in variables if own.kind == "symbol" and own not in self.bound}
        quantities = [self.named(own) for own in values.values()]
        is_free = len(values) == len({*variables}) and all(
            own and not (own.arguments or own.declared.set or own.is_whole) for own in quantities
        )
        outer, self.varied = self.varied, {**self.varied, **values} if is_free else self.varied
        try:
            yield is_free
        finally:
            self.varied = outer

    def _differential(self, formula: Formula, read: Callable[[Formula], Value]) -> Value:
        """The derivative of a bare name, or of what does not show the variable, is a quantity of its own."""
        body, *variables = formula.parts
        with self._varying(variables) as is_free:
            if is_free and {*variables} <= {*self.reaching(body)}:
                self.traits.add("cancels")
                return read(formula)
        return self.unknown(formula)

    def derivative(self, formula: Formula) -> Value:
        body, *variables = formula.parts
        for own in (own for own in body.walk() if own.kind == "call" and not formula.text):
            slots = {*own.parts[0].parts, *own.parts[1].parts}
            paths = (slot for slot in slots - {*variables} if slot.kind in ("symbol", "call"))
            if any(name in slots for slot in paths for name in slot.free.intersection(variables)):
                raise NotUnderstood(f"{formula.latex} may hold an argument fixed, or vary it")  # as in ∂ₜf(xₜ, t)
        while body.kind == "derivative" and self._indices:
            body, variables = body.parts[0], [*body.parts[1:], *variables]
        return self._tensor(body, variables) or self._differential(formula, super().derivative)

    def prefix(self, formula: Formula) -> Value:
        body, below = formula.parts
        is_covariant = formula.text in self.knowledge.redefined or below == body or below.text.startswith(r"\dot")
        if below and formula.text.startswith((r"\nabla", r"\Delta")) and not is_covariant:
            return self._differential(formula, super().prefix)
        return self.unknown(formula)
