"""From a formula to the claim language. A subclass says what names mean, and what becomes of a part that has no word."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from . import formula as f
from .formula import ATOM, DOTS, INFINITY, POWER, PRODUCT, SUM, Formula
from .indices import contracted
from .spelling import spellings
from .values import Misfit, Sizes, Value

RELATIONS = {"=": "==", "<": "<", ">": ">", "≤": "<=", "≥": ">=", "≠": "!=", "≡": "==", "≔": "=="}
NORMAL = (r"\mathcal{N}", "N", r"\mathrm{N}", r"\mathrm{Normal}", r"\mathscr{N}")
_LAWS = {
    **dict.fromkeys(NORMAL, "Normal"),
    **dict.fromkeys((r"\mathcal{U}", "U", r"\mathrm{U}", r"\mathrm{Unif}", r"\mathrm{Uniform}"), "Uniform"),
    **dict.fromkeys((r"\mathrm{Bet}", r"\mathrm{Beta}"), "Beta"),
    **dict.fromkeys((r"\mathrm{Bern}", r"\mathrm{Ber}", r"\mathrm{Bernoulli}"), "Bernoulli"),
    **dict.fromkeys((r"\mathrm{Bin}", r"\mathrm{Binomial}"), "Binomial"),
    **dict.fromkeys((r"\mathrm{Poi}", r"\mathrm{Poiss}", r"\mathrm{Poisson}"), "Poisson"),
}
_SPECIAL = {(r"\Gamma", 1): "gamma", (r"\mathrm{B}", 2): "beta", (r"\mathrm{ReLU}", 1): "relu"}
_INFORMATION = {(name, sign): "KL" for name in ("KL", "DKL") for sign in "‖,"}
_INFORMATION |= dict.fromkeys((("H", ""), ("h", "")), "entropy")
_NORMS = {(1, ""): "norm", (1, "2"): "norm", (1, r"\mathrm{F}"): "norm", (1, "F"): "norm", (2, "F"): "frobenius"}
_NORMS |= {(2, r"\mathrm{F}"): "frobenius", (2, "2"): "spectral_norm", (2, r"\mathrm{op}"): "spectral_norm"}
_ENTRYWISE = {r"# \odot #": "hadamard", r"# \otimes #": "kron"}
_METHODS = {"list": "members"}
ZERO, ONE = f.number(0), f.number(1)


def special_word(formula: Formula) -> str | None:
    """The word for a call such as Γ(a)."""
    head, arguments = formula.parts
    return None if f.signs_of(arguments).strip(",") else _SPECIAL.get((head.key, len(arguments.parts)))


def information_word(formula: Formula) -> str | None:
    """The word for a call such as KL(P ‖ Q) or H(P)."""
    head, arguments = formula.parts
    return _INFORMATION.get((spellings(head)[0].replace("_", ""), f.signs_of(arguments)))


def is_law(formula: Formula) -> bool:
    """Whether it is a distribution of a named family, and not its density."""
    if formula.kind != "call" or (name := _LAWS.get(formula.parts[0].key)) is None:
        return False
    return f.signs_of(formula.parts[1]) == ("" if name in ("Bernoulli", "Poisson") else ",")


class Translation(ABC):
    def __init__(self) -> None:
        self.sizes, self.words = Sizes(), set[str]()
        self.bound: dict[Formula, Value] = {}

    @abstractmethod
    def unknown(self, formula: Formula, why: str = "") -> Value:
        """A part for which the claim language has no word."""

    @abstractmethod
    def symbol(self, formula: Formula) -> Value: ...

    @abstractmethod
    def call(self, formula: Formula) -> Value: ...

    @abstractmethod
    def variable(self, formula: Formula) -> str:
        """The name of a variable that is about to be bound."""

    def positive(self, formula: Formula) -> None:  # noqa: B027
        """Note that the formula stands under a root or a logarithm."""

    def value(self, formula: Formula) -> Value:
        if formula in self.bound:
            return self.bound[formula]
        return getattr(self, _METHODS.get(formula.kind, formula.kind), self.unknown)(formula)

    def scalar(self, part: Formula, whole: Formula) -> Value:
        if (found := self.value(part)).shape:
            raise Misfit(whole, f"{part.latex} must be a scalar", len(found.shape))
        return found

    def array(self, part: Formula, whole: Formula, *ranks: int) -> Value:
        if len((found := self.value(part)).shape) not in ranks or found.indices:
            raise Misfit(whole, f"{part.latex} must be {' or '.join(('a vector', 'a matrix')[k - 1] for k in ranks)}")
        return found

    def square(self, part: Formula, whole: Formula) -> Value:
        found = self.array(part, whole, 2)
        if not self.sizes.unify(found.shape[:1], found.shape[1:]):
            raise Misfit(whole, f"{part.latex} must be square")
        return found

    def word(self, name: str, *arguments: Value | str, like: Value | None = None) -> Value:
        self.words.add(name)
        text = f"{name}({', '.join(own if isinstance(own, str) else own.text for own in arguments)})"
        return like._replace(text=text, level=ATOM) if like else Value(text)

    @contextlib.contextmanager
    def binding(self, variables: dict[Formula, Value]) -> Iterator[None]:
        outer, self.bound = self.bound, {**self.bound, **variables}
        try:
            yield
        finally:
            self.bound = outer

    def alike(self, parts: Sequence[Formula], whole: Formula) -> list[Value]:
        return self.fitted(parts, [*map(self.value, parts)], whole)

    def fitted(self, parts: Sequence[Formula], values: Sequence[Value], whole: Formula) -> list[Value]:
        """The values of the parts, which must have one shape. A zero fits any."""
        first, *rest = [own for own in values if own.text != "0"] or values
        for own in rest:
            if (own.row, own.indices) != (first.row, first.indices) or not self.sizes.unify(own.shape, first.shape):
                kind = "free indices" if own.indices or first.indices else "shapes"
                odd = min((own, first), key=lambda value: (not value.row, len(value.shape)))
                raise Misfit(whole, f"the {kind} differ in {whole.latex}", culprit=parts[values.index(odd)])
        return [first._replace(text="0", level=ATOM) if own.text == "0" else own for own in values]

    def relation(self, chain: Formula) -> str:
        signs = [f" {RELATIONS[sign]} " for sign in f.signs_of(chain)]
        return "".join(own.text + sign for own, sign in zip(self.alike(chain.parts, chain), [*signs, ""], strict=True))

    def number(self, formula: Formula) -> Value:
        return Value(formula.text)

    def add(self, formula: Formula) -> Value:
        if DOTS in formula.parts or f.negative(DOTS) in formula.parts:
            return self.unknown(formula, "write the dots as a sum")
        first, *rest = self.alike(formula.parts, formula)
        terms = (
            f" - {own.text[1:]}" if part.kind == "neg" else f" + {own.at_least(PRODUCT)}"
            for part, own in zip(formula.parts[1:], rest, strict=True)
        )
        return first._replace(text=first.text + "".join(terms), level=SUM) if rest else first

    def neg(self, formula: Formula) -> Value:
        found = self.value(formula.parts[0])
        return found._replace(text=f"-{found.at_least(PRODUCT)}", level=SUM)

    def mul(self, formula: Formula) -> Value:
        if DOTS in formula.parts:
            return self.unknown(formula, "write the dots as a product")
        scalars: list[Value] = []
        arrays: list[Value] = []
        for own in map(self.value, formula.parts):
            (arrays if own.shape else scalars).append(own)
            if len(own.shape) != 1 or own.row or own.indices:
                continue
            vectors = [k for k, other in enumerate(arrays[:-1]) if len(other.shape) == 1]
            if vectors and arrays[vectors[-1]].row:
                scalars.append(self._chained(arrays[vectors[-1] :], formula))
                del arrays[vectors[-1] :]
            elif formula.text == "·" and vectors:
                scalars.append(
                    self._dot(
                        self._chained(arrays[: vectors[0] + 1], formula),
                        self._chained(arrays[vectors[0] + 1 :], formula),
                        formula,
                    )
                )
                arrays.clear()
        if formula.text == "×" and [len(own.shape) for own in arrays] == [1, 1]:
            three = (self.sizes.named(3),)
            if all(self.sizes.name(own.shape[0]) == "3" for own in arrays):
                arrays = [self.word("cross", *arrays, like=Value("", ATOM, three))]
        whole = self._chained(arrays, formula) if arrays else None
        factors = [
            own.at_least(POWER if own.text.count("@") and len(formula.parts) > 1 else PRODUCT) for own in scalars
        ]
        if whole and not factors:
            return whole
        if whole:
            return whole._replace(text="*".join([*factors, whole.at_least(PRODUCT)]), level=PRODUCT)
        return Value("*".join(factors), PRODUCT) if scalars[1:] else scalars[0]

    def _dot(self, a: Value, b: Value, whole: Formula) -> Value:
        if len(a.shape) != 1 or not self.sizes.unify(a.shape, b.shape):
            raise Misfit(whole, f"the shapes differ in {whole.latex}")
        return self.word("dot", a, b)

    def _chained(self, arrays: list[Value], whole: Formula) -> Value:
        """The product of matrices and vectors, or of arrays in index notation."""
        if any(own.indices for own in arrays):
            if not all(own.indices for own in arrays) or not (found := contracted(arrays)):
                raise Misfit(whole, f"{whole.latex} mixes index notation with matrices, or has an index three times")
            return found
        found, *rest = arrays
        for own in rest:
            is_column, is_row = len(found.shape) == 1 and not found.row, own.row
            inner = () if is_column else found.shape[-1:], () if is_row else own.shape[:1]
            if max(len(found.shape), len(own.shape)) > 2 or not self.sizes.unify(*inner):
                raise Misfit(whole, f"the shapes do not fit in the product {whole.latex}", 1)
            shape = (*found.shape[: len(found.shape) - len(inner[0])], *own.shape[len(inner[1]) :])
            found = Value(
                f"{found.at_least(PRODUCT)} @ {own.at_least(POWER)}", PRODUCT, shape, found.row and bool(shape)
            )
        return found

    def div(self, formula: Formula) -> Value:
        above, below = self.value(formula.parts[0]), self.scalar(formula.parts[1], formula)
        return above._replace(text=f"{above.at_least(PRODUCT)}/{below.at_least(POWER)}", level=PRODUCT)

    def power(self, formula: Formula) -> Value:
        base, exponent = self.value(formula.parts[0]), self.scalar(formula.parts[1], formula)
        if base.shape:
            if base.indices and exponent.text == "2":
                return self.word("hadamard", base, base, like=base)
            if base.indices or len(base.shape) != 2 or not self.sizes.unify(base.shape[:1], base.shape[1:]):
                raise Misfit(formula, f"a power of {formula.parts[0].latex} is ambiguous", len(base.shape))
            if exponent.text == "-1":
                return self.word("inv", base, like=base)
        elif not exponent.text.lstrip("-").isdigit():
            self.positive(formula.parts[0])
        return base._replace(text=f"{base.at_least(ATOM)}^{exponent.at_least(ATOM)}", level=POWER)

    def transpose(self, formula: Formula) -> Value:
        found = self.value(formula.parts[0])
        if not found.shape:
            return found if formula.text != "T" else self.value(Formula("power", "", (*formula.parts, f.symbol("T"))))
        return Value(f"{found.at_least(ATOM)}.T", ATOM, found.shape[::-1], len(found.shape) == 1 and not found.row)

    def function(self, formula: Formula) -> Value:
        name, first = formula.text, formula.parts[0]
        if name in ("trace", "det"):
            return self.word(name, self.square(first, formula))
        if name in ("log", "sqrt"):
            self.positive(first)
        if not formula.parts[1:] and (found := self.value(first)).shape:
            return self.of_array(formula, found)
        return self.word(
            name, *([self.scalar(own, formula) for own in formula.parts] if formula.parts[1:] else [found])
        )

    def of_array(self, formula: Formula, argument: Value) -> Value:
        """A function of scalars, at an array."""
        return self.word(formula.text, argument, like=argument)

    def norm(self, formula: Formula) -> Value:
        (body, below), found = formula.parts, self.value(formula.parts[0])
        if found.indices or (not found.shape and formula.text == "|" and not below):
            return self.word("abs", found, like=found)
        if formula.text == "|" and len(found.shape) == 2 and not below:
            return self.word("det", self.square(body, formula))
        if name := _NORMS.get((len(found.shape), below.key)):
            return self.word(name, found)
        if len(found.shape) == 1 and below in (ONE, INFINITY):
            return self.word("sum" if below == ONE else "max", self.word("abs", found))
        return self.other_norm(formula, found)

    def other_norm(self, formula: Formula, body: Value) -> Value:
        below = formula.parts[1]
        return Value(f"||{body.text}||" + (f"_{{{self.value(below).text}}}" if below else ""))

    def members(self, formula: Formula) -> Value:
        if formula.text != "⟨,⟩":
            return self.unknown(formula)
        a, b = (self.array(own, formula, 1, 2) for own in formula.parts)
        if len(a.shape) == 2 and self.sizes.unify(a.shape, b.shape):
            return self.word("trace", f"{a.at_least(ATOM)}.T @ {b.at_least(POWER)}")
        return self._dot(a, b, formula)

    def infix(self, formula: Formula) -> Value:
        if not (name := _ENTRYWISE.get(formula.text)):
            return self.unknown(formula)
        if name == "hadamard":
            a, b = self.alike(formula.parts, formula)
            return self.word(name, a, b, like=a)
        a, b = (self.array(own, formula, 1, 2) for own in formula.parts)
        return self.word(
            name, a, b, like=a._replace(shape=(*(self.sizes.of() for _ in max(a.shape, b.shape, key=len)),))
        )

    def matrix(self, formula: Formula) -> Value:
        if any(own == DOTS or not own for own in formula.parts):
            return self.unknown(formula, "write out every entry")
        cells, columns = [*map(self.value, formula.parts)], int(formula.text)
        rows = [f"[{', '.join(own.text for own in cells[k : k + columns])}]" for k in range(0, len(cells), columns)]
        if any(own.shape for own in cells):
            return self.blocks(formula, f"[{', '.join(rows)}]")
        if 1 in (columns, len(rows)):
            text = f"[{', '.join(own.text for own in cells)}]{'.T' * (columns > 1)}"
            return Value(text, ATOM, (self.sizes.named(len(cells)),), columns > 1)
        return Value(f"[{', '.join(rows)}]", ATOM, (self.sizes.named(len(rows)), self.sizes.named(columns)))

    def blocks(self, formula: Formula, rows: str) -> Value:
        return self.word("block", rows, like=Value("", ATOM, (self.sizes.of(), self.sizes.of())))

    def cases(self, formula: Formula) -> Value:
        """The last case holds wherever the others do not."""
        conditions = formula.parts[1:-1:2]
        if not conditions or not all(own.kind == "list" and {*f.signs_of(own)} <= {*"<>≤≥"} for own in conditions):
            return self.unknown(formula, "each case but the last needs an inequality")
        if (last := formula.parts[-1]) and (conditions[1:] or not _are_complements(conditions[0], last)):
            return self.unknown(formula, "write the last case as `otherwise`")
        *values, found = self.alike(formula.parts[::2], formula)
        for condition, own in zip(conditions[::-1], values[::-1], strict=True):
            found = self.word("piecewise", self.relation(condition), own, found, like=own)
        return found

    def end(self, formula: Formula, whole: Formula) -> Value:
        """An end of a sum or an integral, or the place of a limit."""
        if formula in (INFINITY, f.negative(INFINITY)):
            return Value("-" * (formula != INFINITY) + "oo")
        return self.scalar(formula, whole)

    def over(self, word: str, body: Formula, variable: Formula, *ends: Value | str) -> Value:
        name = self.variable(variable)
        with self.binding({variable: Value(name)}):
            found = self.value(body)
        return self.word(word, found, name, *ends, like=found)

    def sum(self, formula: Formula) -> Value:
        body, below, above = formula.parts
        match f.clauses(below):
            case [(names, "=", low)] if above and formula.bound == (*names,):
                if names[1:]:
                    body = formula.having(
                        [body, Formula("list", below.text[1:].replace(",", " ", 1), below.parts[1:]), above]
                    )
                return self.over(formula.kind, body, names[0], self.end(low, formula), self.end(above, formula))
            case [([name], "", _)] if not above and name.kind == "symbol":
                return self.over(formula.kind, body, name, "1", self.sizes.mark(self.sizes.of(name.key)))
        return self.unknown(formula, "give its index and both ends")

    def prod(self, formula: Formula) -> Value:
        return self.sum(formula)

    def integral(self, formula: Formula) -> Value:
        body, low, high, variable = formula.parts
        if low.key == r"\mathbb{R}" and not high:
            low, high = f.negative(INFINITY), INFINITY
        if not (low and high and variable.kind == "symbol"):
            return self.unknown(formula, "give its variable and both ends")
        return self.over("integrate", body, variable, self.end(low, formula), self.end(high, formula))

    def binder(self, formula: Formula) -> Value:
        body, below, _ = formula.parts
        if formula.text != r"\lim" or below.text != " → " or below.parts[0].kind != "symbol":
            return self.unknown(formula)
        place, side = below.parts[1], []
        if place.kind == "other" and place.text == "(#)^{#}" and place.parts[1].key in ("+", "-"):
            place, side = place.parts[0], [f"side='{'right' if place.parts[1].key == '+' else 'left'}'"]
        return self.over("limit", body, below.parts[0], self.end(place, formula), *side)

    def evaluated(self, formula: Formula) -> Value:
        """[F] between two ends, or F at a point, where the lower end names the variable."""
        body, below, above = formula.parts
        if below.text != " = " or (name := below.parts[0]).kind != "symbol":
            return self.unknown(formula, "name the variable, as in x = 0")

        def at(place: Formula) -> Value:
            place = place.parts[1] if place.text == " = " else place
            if place in (INFINITY, f.negative(INFINITY)):
                return self.value(Formula("binder", r"\lim", (body, Formula("list", " → ", (name, place)), f.EMPTY)))
            return self.at(body, name, self.scalar(place, formula))

        return (
            (high := at(above))._replace(text=f"{high.text} - {at(below).at_least(PRODUCT)}", level=SUM)
            if above
            else at(below)
        )

    def at(self, body: Formula, variable: Formula, place: Value) -> Value:
        name = self.variable(variable)
        with self.binding({variable: Value(name)}):
            found = self.value(body)
        return self.word("at", found, f"{name}={place.text}", like=found)

    def law(self, formula: Formula) -> Value:
        """A distribution, with the shape of its draws."""
        if not is_law(formula):
            return self.value(formula)
        name, (first, *rest) = _LAWS[formula.parts[0].key], [*map(self.value, formula.parts[1].parts)]
        if name == "Normal" and len(rest[0].shape) == 2:
            size = rest[0].shape[:1]
            first = (
                self.word("zeros", self.sizes.mark(size[0]), like=Value("", ATOM, size)) if first.text == "0" else first
            )
            if not self.sizes.unify(first.shape * 2, rest[0].shape):
                raise Misfit(formula, f"the shapes differ in {formula.latex}", culprit=formula.parts[1].parts[0])
        return self.word(name, first, *rest, like=first)

    def information(self, word: str, laws: Sequence[Formula], formula: Formula) -> Value:
        found = [*map(self.law, laws)]
        if not self.sizes.unify(found[0].shape, found[-1].shape):
            raise Misfit(formula, f"the shapes differ in {formula.latex}")
        return self.word(word, *found)

    def density(self, formula: Formula) -> Value | None:
        """N(x; m, v) or the like for another family."""
        head, arguments = formula.parts
        if f.signs_of(arguments)[:1] not in (";", "|") or not is_law(law := f.call(head, *arguments.parts[1:])):
            return None
        found, point = self.law(law), self.value(arguments.parts[0])
        if not self.sizes.unify(found.shape, point.shape):
            raise Misfit(formula, f"the shapes differ in {formula.latex}", culprit=arguments)
        return self.word("pdf", found, point)

    def expectation(self, formula: Formula) -> Value:
        arguments, draws = formula.parts[0], f.clauses(formula.parts[1])
        named = all(sign == "~" and name.kind == "symbol" for names, sign, _ in draws for name in names)
        if not draws or not named or f.signs_of(arguments) != "," * (formula.text == "Cov"):
            return self.unknown(formula, r"give its draws, as in \mathbb{E}_{x \sim P}")
        with contextlib.ExitStack() as stack:
            texts = []
            for name, law in ((name, law) for names, _, law in draws for name in names):
                found, own = self.law(law), self.variable(name)
                texts.append(f"{own} ~ {found.text}")
                stack.enter_context(self.binding({name: Value(own, ATOM, found.shape)}))
            values = [*map(self.value, arguments.parts)]
        shape = values[0].shape + values[-1].shape * (formula.text != "E")
        return self.word(formula.text, *values, *texts, like=values[0]._replace(shape=shape))

    def derivative(self, formula: Formula) -> Value:
        found = self.value(formula.parts[0])
        for variable in formula.parts[1:]:
            found = self.differentiated(found, self.value(variable), formula)
        return found

    def differentiated(self, body: Value, by: Value, whole: Formula) -> Value:
        if not by.shape:
            return self.word("diff", body, by, like=body)
        if not body.shape:
            return self.word("grad", body, by, like=by._replace(row=False))
        if len(body.shape + by.shape) > 2 or body.row:
            raise Misfit(whole, f"the layout of {whole.latex} is ambiguous", 2)
        return self.word("jacobian", body, by, like=Value("", ATOM, body.shape + by.shape))

    def prefix(self, formula: Formula) -> Value:
        body, below = formula.parts
        words = {r"\nabla": "", r"\nabla \cdot": "div", r"\Delta": "laplacian", r"\nabla^{2}": "hessian"}
        if formula.text not in words or below.kind != "symbol":
            return self.unknown(formula, r"name its variable, as in \nabla_x" * (formula.text in words))
        found, by = self.value(body), self.value(below)
        if not (name := words[formula.text]):
            return self.differentiated(found, by, formula)
        if not by.shape:
            return self.word("diff", found, by, *["2"] * (name != "div"), like=found)
        if not self.sizes.unify(found.shape, by.shape * (name == "div")):
            raise Misfit(formula, f"the shapes do not fit in {formula.latex}")
        return self.word(name, found, by, like=Value("", ATOM, by.shape * 2 * (name == "hessian")))


def _are_complements(first: Formula, second: Formula) -> bool:
    return first.parts == second.parts and {first.text, second.text} in ({" < ", " ≥ "}, {" > ", " ≤ "})
