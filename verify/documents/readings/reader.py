"""A step's symbols, functions and arithmetic in the claim language."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from ...readers.latex import formula as f
from ...readers.latex.formula import ATOM, PRODUCT, Formula
from ...readers.latex.indices import is_plain
from ...readers.latex.spelling import spellings
from ...readers.latex.translation import ZERO, information_word, is_law, special_word
from ...readers.latex.values import Misfit, Value
from ..rewriting import OPTIONAL, named_law
from ..text.declarations import UNKNOWN, Declaration, rational
from ..text.notation import BASE, FORM, INNER, NORM, senses, sign_of
from ..text.usage import is_operator
from .measures import STATES, Measures
from .quantities import NotUnderstood
from .shapes import leaves

_DIFFERENTIALS = ("D", "d", r"\delta", r"\nabla", r"\mathrm{D}", r"\mathrm{d}", r"\mathcal{D}")
_ORDERS = ("O", "o", r"\mathcal{O}", r"\mathrm{O}", r"\Theta", r"\Omega", r"\tilde{O}", r"\tilde{\mathcal{O}}")


class Reader(Measures):
    def value(self, formula: Formula) -> Value:
        if formula in self.guesses.opaque and formula not in self.bound:
            return self.unknown(formula)
        if self.knowledge.redefined & senses(formula) and formula.kind != "prefix":
            return self.applied_scalar(formula) if sign_of(formula) in (NORM, INNER, "|") else self.unknown(formula)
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
        if self.indices & formula.free:
            raise NotUnderstood(f"{formula.latex} has a tensor's index inside it")
        return self.quantity(formula)

    def mul(self, formula: Formula) -> Value:
        """An operator applies to all that follows it, and need not be linear."""
        parts = formula.parts
        for k, own in enumerate(parts[:-1]):
            declared = self.declared(own)
            is_action = formula.text == "·" and declared.role == "group"
            is_named = (
                own.kind == "symbol" and declared == UNKNOWN and (own.text.startswith(r"\mathcal") or is_operator(own))
            )
            if is_named and parts[k + 2 :] and is_operator(own):  # which may take one factor or all
                return self.value(f.product([*parts[:k], Formula("other", "(#)", (f.product(parts[k:]),))]))
            if is_action or declared.role == "operator" or is_named:
                return self.value(f.product([*parts[:k], f.call(own, f.product(parts[k + 1 :]))]))
        vectors = [own for own in parts if formula.text == "×" and self.known_rank(own) == 1]
        if vectors[1:] and any(self.declared(own).sizes != ("3",) for own in vectors):
            return self.unknown(formula)
        self._keep_names(parts)
        found = super().mul(formula)
        self.keep_order(parts)
        return found

    def _keep_names(self, factors: Sequence[Formula]) -> None:
        """Refuse to take apart two capitals in a denominator, if the second never stands without one before it."""
        for a, b in itertools.pairwise(factors):
            if b in self.knowledge.joined and a.kind == "symbol" and not (a.parts or b.parts):
                is_below = any(own.kind == "div" and b in own.parts[1].free for own in self.parts)
                if is_below and self._adjacent_factors().count((a, b)) < self.parts.count(a):
                    raise NotUnderstood(f"{a.latex}{b.latex} may be one name")

    def div(self, formula: Formula) -> Value:
        """Dv/Dt, D/dt and δF/δu are derivatives of another kind."""
        firsts = (own.parts[0] if own.kind == "mul" else own for own in formula.parts)
        letters = [own.parts[0] if own.kind == "power" else own for own in firsts]
        if formula.parts[1].kind == "mul" and all(
            own.key in _DIFFERENTIALS and self.declared(own) == UNKNOWN for own in letters
        ):
            raise NotUnderstood(f"{formula.latex} may be a derivative")
        return super().div(formula)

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
        if found := self.tensor(formula):
            return found
        if formula.text in ("I", r"\mathbf{I}", r"\mathrm{I}", r"\mathbb{I}", r"\mathrm{Id}") and (
            self.has_arrays or formula.text != "I"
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

    def _adjacent_factors(self) -> list[tuple[Formula, Formula]]:
        return [pair for own in self.parts if own.kind == "mul" for pair in itertools.pairwise(own.parts)]

    def _is_differential(self, letter: Formula) -> bool:
        """Whether it stands several times, and always before a symbol or a bracket."""
        count = sum(a == letter and b.kind in ("symbol", "add", "call") for a, b in self._adjacent_factors())
        return 1 < count == self.parts.count(letter) and letter not in self.knowledge.declared

    def _is_imaginary(self, letter: Formula) -> bool:
        """Whether it is computed with inside a modulus, and is no index."""
        is_index = any(own.kind == "symbol" and own != letter and letter in own.free for own in self.parts)
        return not is_index and any(own.kind == "norm" and letter in own.free for own in self.parts)

    def _follows_pi(self, letter: Formula) -> bool:
        """Whether it stands only as in 2πe."""
        return sum(a.key == r"\pi" and b == letter for a, b in self._adjacent_factors()) == self.parts.count(letter)

    def call(self, formula: Formula) -> Value:
        head, arguments = formula.parts
        if is_law(formula) and head.text != "U":
            raise NotUnderstood(f"{formula.latex} is a distribution")
        if head.text in _ORDERS and not arguments.parts[1:]:
            raise NotUnderstood(f"{formula.latex} is an order, and no quantity")
        if (word := information_word(formula)) and all(laws := [*map(named_law, arguments.parts)]):
            self.traits.update(["cancels"] * self.manner.explicit)
            return self.information(word, laws, formula) if self.manner.explicit else self.unknown(formula)
        name = (
            "beta"
            if head.key == "B" and f.signs_of(arguments) == "," and self.manner.explicit
            else special_word(formula)
        )
        if name:
            for own in arguments.parts if name != "relu" else ():
                self.positive(own)
            return self.word(name, *(self.scalar(own, formula) for own in arguments.parts))
        if self.manner.explicit and (found := self.density(formula)):
            return found
        is_primed = head.text.endswith("'") and head.text not in self.knowledge.redefined
        if is_primed and len(arguments.parts) == 1 and not self.value(arguments.parts[0]).shape:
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
            and not (self.known_rank(base) or self.declared(base).low or base.key in self.knowledge.redefined)
            and (exponent.key != "2" or base not in self.knowledge.declared)
        ):
            if len({*filter(self.may_be_matrix, leaves(exponent))}) > 1 and not self.manner.commuting:
                return self.unknown(formula)
            return self.word("exp", self.scalar(exponent, formula))
        if found := self.tensor(formula):
            return found
        if (base.kind, base.text) == ("norm", "‖") and exponent.key == "2" and self._has_form(base):
            return self._form(base.parts[0], base.parts[0], formula)
        is_state = "^" in self.knowledge.redefined and f.stem(base) in STATES
        if base.kind == "symbol" and exponent.free and (is_state or self.rank(base)[0]):  # an iterate
            self.traits.add("iterate")
            return self.value(base.having([*base.parts, Formula("upper", "", (exponent,))]))
        return super().power(formula)

    def transpose(self, formula: Formula) -> Value:
        (base,), is_power = formula.parts, formula.text == "T" and any(own.key == "T" for own in self.parts)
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
        if formula.text == "trace" and "transpose" in formula.signs and formula.parts[0].kind == "mul":
            uses, found = self.uses.copy(), self.value(formula.parts[0])
            if not found.shape and "@" in found.text:  # as in tr(xᵀAx)
                return found
            self.uses = uses
        if formula.text in ("sin", "cos", "tan") and not -7 < (rational(formula.parts[0]) or 0) < 7:
            raise NotUnderstood(f"{formula.latex} may be in degrees")
        if (
            formula.text in ("log", "exp")
            and self.declared(formula.parts[0]).abstract
            and formula.parts[0] not in self.bound
        ):
            raise NotUnderstood(f"{formula.parts[0].latex} need not be a number")
        if formula.text in ("factorial", "binomial"):
            for own in formula.parts[:1]:
                self.positive(own)
        if formula.text == "log" and BASE in self.knowledge.redefined:
            self.uses[(unit := self.applied(BASE, "log_e", Formula("mark", "c"), [], rank=0)).text] += 2
            return Value(f"{unit.text}*{super().function(formula).text}", PRODUCT)
        return super().function(formula)

    def of_array(self, formula: Formula, argument: Value) -> Value:
        raise Misfit(formula, f"{formula.parts[0].latex} must be a scalar", len(argument.shape))

    def norm(self, formula: Formula) -> Value:
        is_bare = formula.text == "‖" and not formula.parts[1]
        is_other = is_bare and bool(self.knowledge.redefined & {FORM, INNER})
        self.traits.update(["euclidean"] * (is_bare and not is_other))
        factors = formula.parts[0].parts if formula.text == "|" and formula.parts[0].kind == "mul" else ()
        is_determinant = any(
            own.kind == "derivative" or (self.may_be_matrix(own) and not self.rank(own)[0]) for own in factors
        )
        return self.applied_scalar(formula) if is_other or is_determinant else super().norm(formula)

    def members(self, formula: Formula) -> Value:
        if formula.text == INNER and FORM in self.knowledge.redefined:
            return self._form(formula.parts[0], formula.parts[1], formula)
        self.traits.update(["euclidean"] * (formula.text == "⟨,⟩"))
        return super().members(formula)

    def _has_form(self, norm: Formula) -> bool:
        """Whether it comes from an inner product that need not be Euclid's."""
        return not norm.parts[1] and self.knowledge.redefined & {NORM, INNER, FORM} == {FORM}

    def _form(self, left: Formula, right: Formula, whole: Formula) -> Value:
        """Any symmetric bilinear form. Under an operator it may be another at each point."""
        a, b = (self.array(own, whole, 1) for own in (left, right))
        holes = [*self.bound.values(), *self.varied.values(), *(own.index for own in self.draws)]
        key = "form", *self.bound, *self.varied, *(own.measure for own in self.draws)
        form = self.applied(key, "G", Formula("mark", "G"), holes, rank=2)
        if not (self.sizes.unify(form.shape, (*a.shape, *b.shape)) and self.sizes.unify(a.shape, b.shape)):
            raise Misfit(whole, f"the shapes differ in {whole.latex}")
        self.traits.add("form")
        if not holes:
            self.quantities[key, 2].declared = Declaration(2, set="Symmetric")
        return self.word("dot", a, f"{f'({form.text} + {form.text}.T)' if holes else form.text} @ {b.at_least(ATOM)}")

    def other_norm(self, formula: Formula, body: Value) -> Value:
        if not body.shape and formula.parts[1].key in ("", "2", "F"):
            if self.manner.commuting or all(self.declared(own).rank == 0 for own in leaves(formula.parts[0])):
                return self.word("abs", body)
            raise Misfit(formula, f"{formula.parts[0].latex} must be an array")
        return self.applied_scalar(formula)

    def applied_scalar(self, formula: Formula) -> Value:
        self.ranks[formula] = 0
        return self.unknown(formula)

    def blocks(self, formula: Formula, rows: str) -> Value:
        return self.unknown(formula)

    def infix(self, formula: Formula) -> Value:
        return super().infix(formula) if r"\odot" in formula.text and self.has_arrays else self.unknown(formula)

    def cases(self, formula: Formula) -> Value:
        return super().cases(formula) if self.manner.explicit else self.unknown(formula)
