"""From items to a formula: the grammar of functions, operators and tables, on top of that of arithmetic."""

from __future__ import annotations

import functools
from collections.abc import Callable

from . import commands as c
from . import formula as f
from .arithmetic import BARS, DIFFERENTIALS, ENDS, Applies, Arithmetic, Choices, is_name, upright
from .formula import DOTS, EMPTY, INFINITY, Formula
from .items import ENVIRONMENT, TEXT, Item, Items, split, unpunctuated
from .tokens import Unread

_MOMENTS = {
    **dict.fromkeys((r"\mathbb{E}", r"\mathrm{E}"), "E"),
    **dict.fromkeys((r"\mathrm{Var}", r"\mathrm{var}", r"\mathbb{V}"), "Var"),
    **dict.fromkeys((r"\mathrm{Cov}", r"\mathrm{cov}"), "Cov"),
}
_OPERATORS = (
    c.BINDERS | c.commands("sum prod int iint iiint nabla partial") | {rf"{own}{{\nabla}}" for own in c.ACCENTS}
)


def formula_of(items: Items, applies: Applies, choices: Choices | None = None) -> Formula:
    return _Parser(items, applies, choices or Choices()).whole()


def members_of(items: Items, applies: Applies) -> Formula:
    """A list without brackets, such as `x, y ∈ S`, or a formula if it has one member."""
    return _Parser(items, applies, Choices()).whole(listed=True)


class _Parser(Arithmetic):
    def _primary(self) -> Formula:
        item = self._item()
        text = item.text
        if (text.isascii() and text.isdigit()) or (text == "." and self._peek(1).isdigit()):
            return self._number()
        if text in c.BRACKETS:
            return self._bracketed()
        if text in BARS:
            return self._norm()
        if text in _MOMENTS or (text in ("E", r"\mathbf{E}") and self._is_expectation()):
            return self._expectation()
        if text[1:] in c.FUNCTIONS and text[0] == "\\":
            return self._function()
        if text in _OPERATORS or text == r"\mathrm{d}" or (text == r"\Delta" and self._is_increment()):
            return self._operator()
        if is_name(text) or text in c.ACCENTS:
            return self._named()
        if text not in ("…", r"\infty", r"\frac", r"\binom", r"\sqrt") and not text.startswith(ENVIRONMENT):
            raise self._unexpected()
        self._take()
        if text == r"\frac":
            return self._derivative(item) or Formula("div", "", (*map(self._inner, item.args),))
        if text.startswith(ENVIRONMENT):
            return self._table(item)
        if text == r"\sqrt" and item.args[1:]:
            base, degree = map(self._inner, item.args)
            return Formula("power", "", (base, Formula("div", "", (f.number(1), degree))))
        if item.args:
            return Formula("function", "sqrt" if text == r"\sqrt" else "binomial", (*map(self._inner, item.args),))
        return DOTS if text == "…" else INFINITY

    def _at_operator(self) -> bool:
        text = self._peek()
        return text in _OPERATORS or text in _MOMENTS or (text[1:] in c.FUNCTIONS and text[0] == "\\")

    def _function(self) -> Formula:
        item = self._take()
        word, (below, above) = c.FUNCTIONS[item.text[1:]], self._limits()
        is_base = word == "log" and (below.kind == "number" or below.key in ("a", "b", "e", r"\mathrm{e}"))
        outer: Item | None = None
        if self._peek() in ("(", "[", r"\{"):
            found = self._list()
            argument = found.parts[0] if len(found.parts) == 1 else found
            outer = self._item() if self._peek() == "^" and word in ("log", "trace", "det") else None
            if outer and self._usual(outer, 1, common=word == "log") != (
                self._raised(EMPTY, outer.args[0]).kind == "power"
            ):
                argument = self._raised(argument, self._take().args[0])
            elif word == "log" and argument.kind == "add" and self._peek() == "(" and not self._usual(item, 3):
                argument = f.product([argument, *self._run(self._at_operator)])
        else:
            factors = [self._signed(self._factor)]
            is_reciprocal = factors[0].kind == "div" and factors[0].parts[0].key == "1"
            if is_reciprocal and self._peek() == r"\sum" and self._usual(item, 1):  # log 1/n Σ
                factors.append(self._factor())
            elif not (
                self._peek() in ENDS or self._at_operator() or self._at_differential() or self._peek() in ("|", "‖")
            ):
                is_score = factors[0].kind == "call" and item is self._differentiating  # as in ∇ log p(x) f(x)
                is_whole = factors[0].kind not in ("div", "norm") and self._peek() not in ("(", "[") and not is_score
                if self._usual(item, 1, common=not (is_whole and factors[0].kind == "number")) == is_whole:
                    factors += self._run(self._at_operator)
            argument = f.product(factors)
            if self._peek() == "/" and not self._usual(item, 2):
                self._take()
                argument = Formula("div", "", (argument, self._factor()))
        if (below and not is_base) or (above and above.kind != "number"):
            return f.call(
                f.symbol(upright(word), *filter(None, [below, above and Formula("upper", "", (above,))])), argument
            )
        found = Formula("function", word, (argument,))
        if is_base:
            found = Formula("div", "", (found, Formula("function", word, (below,))))
        return Formula("power", "", (found, above)) if above else found

    def _is_expectation(self) -> bool:
        return self._peek(1) == "[" or (self._peek(1) == "_" and self._peek(2) == "[")

    def _expectation(self) -> Formula:
        name, (below, above) = _MOMENTS.get(self._take().text, "E"), self._limits()
        if self._peek() in ("(", "[", r"\{"):
            start, found = self._at, self._list()
            arguments = Formula("list", f"({f.signs_of(found)})", found.parts)
            # As in E (x − m)², where the brackets are the square's.
            goes_on = self._peek() == "^" or (self._peek() == "(" and found.parts[0].kind == "add")
            if goes_on and name == "E" and len(found.parts) == 1:
                is_inside = found.text == "()" and found.parts[0].kind == "add"
                if self._usual(self._item(), 1, common=found.text == "()") == is_inside:
                    self._at = start
                    arguments = f.listing(f.product(self._run(self._at_operator)))
        else:
            arguments = f.listing(self._signed(lambda: f.product(self._run(lambda: self._peek() in _MOMENTS))))
        found = Formula("expectation", name, (arguments, below))
        return (
            Formula(
                "other" if above.kind != "number" else "power", "{#}^{#}" * (above.kind != "number"), (found, above)
            )
            if above
            else found
        )

    def _is_increment(self) -> bool:
        following = self._peek(1)
        return (is_name(following) or following in c.ACCENTS) and following != r"\Delta"

    def _operator(self) -> Formula:
        item = self._take()
        text, (below, above) = item.text, self._limits()
        if text.endswith("int") and text != r"\oint":
            return self._integral(below, above, text.count("i"))
        if text in (r"\max", r"\min") and not below and self._peek() in ("(", r"\{", "["):
            found = self._list()
            if found.parts[1:] and not f.signs_of(found).strip(",") and DOTS not in found.parts:
                return Formula("function", text[1:], found.parts)
            return Formula("binder", text, (found, EMPTY, EMPTY))
        if text in (r"\sum", r"\prod") or text in c.BINDERS:
            found = Formula("binder" if text in c.BINDERS else text[1:], text, (self._signed(self._term), below, above))
            return _side_by_side(found) if text == r"\prod" else found
        if text == r"\nabla" and self._accept(r"\cdot", r"\times"):
            text += f" {self._item(-1).text}"
        if not below and text in (r"\mathrm{d}", r"\Delta") and is_name(self._peek()):
            return Formula("prefix", text, (self._named(), EMPTY))
        text += f"^{{{above.latex}}}" * bool(above)

        def made(body: Formula) -> Formula:
            if text in (r"\partial", r"\partial^{2}") and below.kind == "symbol":
                return Formula("derivative", "", (body, *[below] * (1 + bool(above))))
            return Formula("prefix", text, (body, below))

        return self._differentiated(item, made)

    def _differentiated(self, item: Item, made: Callable[[Formula], Formula]) -> Formula:
        """A derivative takes the function or the bracket after it, and otherwise the whole product."""
        if self._peek() in ("|", r"\rvert") and self._peek(1) == "_":
            self._take()
            ends = self._limits()
            return Formula("evaluated", "", (self._differentiated(item, made), *ends))
        is_closed, self._differentiating = self._peek() in ("(", "[", r"\{"), self._item()
        is_bare = self._item(-1).text == r"\nabla"
        first, made = self._signed(self._factor), functools.partial(_before_evaluation, made)
        if first.kind == "transpose" and first.parts[0].kind == "call":
            return first.having([made(first.parts[0])])
        if self._peek() in ENDS - {r"\cdot"} or self._at_differential() or self._peek() in ("|", "‖"):
            return made(first)
        is_closed = first.kind in ("call", "function") or (is_closed and first.kind not in ("transpose", "power"))
        is_closed |= is_bare and first.kind == "symbol"
        if self._usual(item, 1, common=is_closed) == is_closed:
            return made(first)
        self._accept(r"\cdot")
        return made(f.product([first, self._product()]))

    def _derivative(self, item: Item) -> Formula | None:
        """A fraction of differentials."""
        above, below = item.args
        marks = (*DIFFERENTIALS, r"\partial")
        if not (above and below[1:] and above[0].text in marks and below[0].text == above[0].text):
            return None
        if below[1].text == "^" and below[2:]:  # as in the misprint ∂²f/∂²x
            below = (below[0], *below[2:], below[1])
        if not (is_name(below[1].text) or below[1].text in (*c.ACCENTS, "(")):
            return None
        variables, order = [], "1"
        if above[1:] and above[1].text == "^":
            order, above = "".join(own.text for own in above[1].args[0]), above[1:]
        for part in split(below[1:], below[0].text):
            own = self._inner(part)
            is_repeated = order != "1" and own.kind == "power" and own.parts[1].key in ("2", "3", "4")
            variables += [own.parts[0]] * int(own.parts[1].text) if is_repeated else [own]

        def made(body: Formula) -> Formula:
            if order == str(len(variables)):
                return Formula("derivative", "d" * (below[0].text in DIFFERENTIALS), (body, *variables))
            return Formula("prefix", rf"\partial^{{{upright(order)}}}", (body, f.listing(*variables)))

        return made(self._inner(above[1:])) if above[1:] else self._differentiated(item, made)

    def _differential(self) -> Formula:
        self._take()
        self._accept("^")
        if self._peek() in ("(", "["):
            return self._bracketed()
        found = self._named(applied=False)
        return f.call(found, self._list()) if self._peek() == "(" and self._peek(2) == ")" else found

    def _integral(self, below: Formula, above: Formula, count: int) -> Formula:
        start, item = self._at, self._item()
        self._integrals += 1
        try:
            top = item.args[0] if item.text == r"\frac" else ()
            if len(top) == 2 and top[0].text in DIFFERENTIALS and not self._derivative(self._take()):
                body = Formula("div", "", (f.number(1), self._inner(item.args[1])))
                return Formula("integral", "", (body, below, above, self._inner(top[1:])))
            self._at = start
            if self._at_differential():
                variable = self._differential()
                body = f.number(1) if self._peek() in ENDS or self._at_differential() else self._term()
                return Formula("integral", "", (body, below, above, variable))
            found = self._sum()
            if not self._at_differential():
                self._at = start
                return Formula("binder", r"\int", (self._signed(self._term), below, above))
            variables = [self._differential()]
            while (len(variables) < count or self._integrals == 1) and (self._peek() == "…" or self._at_differential()):
                variables.append(DOTS if self._accept("…") else self._differential())
            if DOTS in variables or (variables[1:] and below):
                return Formula("binder", r"\int", (f.listing(found, *variables), below, above))
            for variable in variables:
                found = Formula("integral", "", (found, below, above, variable))
            return found
        finally:
            self._integrals -= 1

    def _table(self, item: Item) -> Formula:
        name = item.text[len(ENVIRONMENT) : -1]
        rows = [split(row, "&") for row in split(item.args[0], "\\\\") if row]
        if name.endswith("cases") and rows:
            cells = [part for row in rows for part in self._case(row)]
            return Formula("cases", "2", (*cells,))
        if name not in c.MATRICES or not rows or len({*map(len, rows)}) > 1:
            raise Unread(f"the environment {name} is not read as a matrix")
        cells = [self._cell(unpunctuated(cell)) for row in rows for cell in row]
        found = Formula("matrix", str(len(rows[0])), (*cells,))
        return Formula("function", "det", (found,)) if name == "vmatrix" else found

    def _cell(self, items: Items) -> Formula:
        if len(items) == 1 and items[0].text in ("*", r"\cdot", *c.MARKS):  # as in a pattern of zeros
            return DOTS
        return self._inner(items) if items else EMPTY

    def _case(self, cells: list[Items]) -> tuple[Formula, Formula]:
        """A value and its condition, which is empty for `otherwise`."""
        value = (*(own for own in cells[0] if own.text != r"\quad"),)
        words = (
            r"\quad",
            ".",
            *(rf"{TEXT}{word}}}" for word in ("if", "if ", "for", "for ", "when", "otherwise", "else")),
        )
        condition = (*(own for cell in cells[1:] for own in cell if own.text not in words),)
        return self._script(unpunctuated(value)), self._script(unpunctuated(condition))


def _side_by_side(product: Formula) -> Formula:
    """In ∏ᵢ aᵢ ∏ᵢ bᵢ, the first product ends where its index is bound again."""
    body, *ends = product.parts
    factors = body.parts if body.kind == "mul" else ()
    for k, own in enumerate(factors):
        if k and own.kind == "prod" and own.bound == product.bound:
            return f.product([product.having([f.product(factors[:k], body.text), *ends]), *factors[k:]])
    return product


def _before_evaluation(derivative: Callable[[Formula], Formula], body: Formula) -> Formula:
    """In d/dt f(t)|_{t = 0}, the derivative is taken first."""
    *rest, last = body.parts if body.kind == "mul" else (body,)
    found = derivative(body)
    if last.kind != "evaluated" or last.parts[1].text != " = " or last.parts[1].parts[0] not in found.parts[1:]:
        return found
    return last.having([derivative(f.product([*rest, last.parts[0]])), *last.parts[1:]])
