"""A claim in a paper's notation, with what it mentions defined. notation.py spells the same tree word by word."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..model import tree
from ..model.operations import Origin, Variable
from ..model.record import Display
from ..model.suite import FUNCTION, Argument, Claim, Related, Spelling, WordUse
from ..model.tree import NUMBER, Node, is_a
from ..vocabulary import SPELLINGS, WORDS
from ..words import arrays, calculus
from .notation import (
    ATOM,
    LONGEST,
    LONGEST_LATEX,
    POWER,
    PRODUCT,
    SIGNS,
    SUM,
    Printer,
    UnrolledError,
    bracketed,
    typeset_name,
    upright,
)

_LEVELS = {"": SUM, "p": PRODUCT, "a": ATOM}
_RENAMED = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")},
    **{f"a{name}": f"ar{name}" for name in ("sinh", "cosh", "tanh")},
    **{"trace": "tr", "sign": "sgn", "relu": "ReLU", "adjugate": "adj"},
}
_LONGEST_SCRIPT = 60  # characters of LaTeX for a field, map or metric that stands in a subscript
_STAR, _FLOW = "a star marks the pullback of a metric by a map", "Φ is the flow of a field from one time to another"
_JACOBIAN = "J is the Jacobian"
# By a word and the parameters that it was given: the LaTeX, how tightly it binds, and what a reader must be told.
# <x> is an argument as it is, <x:p> is one in brackets if it is a sum, and <x:a> is one in brackets unless it is an atom.
_FORMS: dict[str, tuple[str, int, str]] = {
    "exp x": ("e^{<x>}", POWER, ""),
    "log x base": (r"\log_{<base>}(<x>)", ATOM, ""),
    "loggamma x": (r"\log \Gamma(<x>)", SUM, ""),
    "factorial n": ("<n:a>!", POWER, ""),
    "piecewise condition a b": (r"(<a> \text{ if } <condition>, \text{ else } <b>)", ATOM, ""),
    "transpose A": (r"{<A:a>}^{\top}", POWER, ""),
    "inv A": ("{<A:a>}^{-1}", POWER, ""),
    "pinv A": ("{<A:a>}^{+}", POWER, "the superscript + marks the pseudo-inverse"),
    "sqrtm A": ("{<A:a>}^{1/2}", POWER, ""),
    "expm A": (r"\exp(<A>)", ATOM, "exp of a matrix is the matrix exponential"),
    "logm A": (r"\log(<A>)", ATOM, "log of a matrix is its principal logarithm"),
    "eye n": ("I_{<n>}", POWER, ""),
    "zeros m": (r"\mathbf{0}_{<m>}", POWER, ""),
    "ones m": (r"\mathbf{1}_{<m>}", POWER, ""),
    "hadamard A B": (r"<A:a> \odot <B:a>", SUM, "⊙ is the product entry by entry"),
    "kron A B": (r"<A:a> \otimes <B:a>", SUM, ""),
    "cross u v": (r"<u:a> \times <v:a>", SUM, ""),
    "outer u v": (r"<u:a> {<v:a>}^{\top}", SUM, ""),
    "dot u v": (r"\langle <u>, <v> \rangle", ATOM, ""),
    "dot u v g": (r"\langle <u>, <v> \rangle_{<g>}", ATOM, ""),
    "norm v": (r"\left\|<v>\right\|", ATOM, ""),
    "norm v g": (r"\left\|<v>\right\|_{<g>}", ATOM, ""),
    "spectral_radius A": (r"\rho(<A>)", ATOM, "ρ of a matrix is its spectral radius"),
    "sum e i a b": (r"\sum_{<i> = <a>}^{<b>} <e:p>", SUM, ""),
    "prod e i a b": (r"\prod_{<i> = <a>}^{<b>} <e:a>", SUM, ""),
    "integrate e t a b": (r"\int_{<a>}^{<b>} <e:p> \, d<t>", SUM, ""),
    "limit e h a": (r"\lim_{<h> \to <a>} <e:a>", SUM, ""),
    "jacobian m": ("J_{<m>}", POWER, _JACOBIAN),
    "jacobian m x": (r"J_{<x>}(<m>)", ATOM, f"{_JACOBIAN}, by the variable in its subscript"),
    "prodint S t a b": (
        r"\mathcal{T}\exp\left(\int_{<a>}^{<b>} <S:p> \, d<t>\right)",
        ATOM,
        "T exp is the ordered exponential: the limit of a product of factors near the identity, the later on the left",
    ),
    "O p": ("O(<p>)", ATOM, ""),
    "Normal mean variance": (r"\mathcal{N}(<mean>, <variance>)", ATOM, "N takes the mean and the variance"),
    "E e draw": (r"\mathbb{E}_{<draw>}\left[<e>\right]", ATOM, ""),
    "Var e draw": (r"\mathrm{Var}_{<draw>}\left[<e>\right]", ATOM, ""),
    "Pr e draw": (r"\mathrm{Pr}_{<draw>}\left[<e>\right]", ATOM, ""),
    "law e draw": (r"\mathrm{Law}_{<draw>}\left[<e>\right]", ATOM, ""),
    "pdf P x": (r"\mathrm{pdf}(<x>; <P>)", ATOM, ""),
    "entropy P": (r"\mathrm{H}(<P>)", ATOM, "H is the entropy, in nats"),
    "map coords components": (r"<coords> \mapsto <components>", SUM, ""),
    "field coords components": (r"<coords> \mapsto <components>", SUM, ""),
    "field coords components time": (r"<coords> \mapsto <components> \text{ at time } <time>", SUM, ""),
    "compose outer inner": (r"<outer:a> \circ <inner:a>", SUM, ""),
    "christoffel g": (r"\Gamma[<g>]", ATOM, "Γ[g] is the array of the Christoffel symbols of a metric g"),
    "riemann g": (r"\mathrm{Riem}(<g>)", ATOM, "Riem is the Riemann tensor"),
    "ricci g": (r"\mathrm{Ric}(<g>)", ATOM, "Ric is the Ricci tensor"),
    "scalar g": (r"\mathrm{Scal}(<g>)", ATOM, "Scal is the scalar curvature"),
    "sectional g u v": ("K_{<g>}(<u>, <v>)", ATOM, "K is the sectional curvature"),
    "pullback m": (r"{<m:a>}^{\ast} g_{\mathrm{Eucl}}", SUM, _STAR),
    "pullback m g": (r"{<m:a>}^{\ast} <g:a>", SUM, _STAR),
    "lie f g": (r"\mathcal{L}_{<f>} <g:a>", SUM, "L is the Lie derivative"),
    "grad h g": (r"\nabla_{<g>} <h:a>", SUM, ""),
    "hessian h g": (r"\nabla^{2}_{<g>} <h:a>", SUM, "∇² is the Hessian"),
    "laplacian h g": (r"\Delta_{<g>} <h:a>", SUM, ""),
    "div f g": (r"\mathrm{div}_{<g>}(<f>)", ATOM, ""),
    "exp_map M x v": (r"\mathrm{Exp}^{<M>}_{<x>}(<v>)", ATOM, "Exp is the Riemannian exponential map"),
    "log_map M x y": (r"\mathrm{Log}^{<M>}_{<x>}(<y>)", ATOM, "Log is the Riemannian logarithm"),
    "distance M x y": ("d_{<M>}(<x>, <y>)", ATOM, "d is the geodesic distance"),
    "transport M x y v": (r"\mathrm{PT}^{<M>}_{<x> \to <y>}(<v>)", ATOM, "PT is parallel transport along the geodesic"),
    "inner M x u v": (r"\langle <u>, <v> \rangle_{<M>, <x>}", ATOM, ""),
    "flow f t0 t1": (r"\Phi^{<f>}_{<t0> \to <t1>}", POWER, _FLOW),
    "flow_metric f t T": (
        r"{(\Phi^{<f>}_{<t> \to <T>})}^{\ast} g_{\mathrm{Eucl}}",
        SUM,
        f"{_FLOW}; {_STAR}",
    ),
}
_FAMILIAR = "sin cos tan cot sec csc sinh cosh tanh coth sech csch log erf min max diag det rank mean softmax metric"


@dataclass
class _Mentions:
    """What the formulas of one claim have mentioned so far. `first` is the subscript of an array's first entry."""

    text: str
    first: int
    names: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    has_running_index: bool = False


def display(claim: Claim) -> Display | None:
    """Entries count from 1, unless an index is a symbol, whose values count from 0."""
    if not (claim.statement and claim.check) or (claim.family and not claim.family.general):
        return None
    text = " ".join([claim.check, *claim.definitions, *claim.definitions.values()])
    found = _display(claim, mentions := _Mentions(text, 1))
    return (
        _display(claim, _Mentions(text, 0, terms=["subscripts count from 0"])) if mentions.has_running_index else found
    )


def _display(claim: Claim, mentions: _Mentions) -> Display | None:
    assert claim.statement and claim.check
    spelling, printer = claim.spelling, _Notation(claim.spelling, mentions)
    relations = [own.relation for own in (claim.statement, *claim.further)]
    relations = [relations[0].written] if relations[0].written else relations
    keys = {key.partition("(")[0]: key for key in claim.definitions}

    def check() -> str:
        rest = (f" {SIGNS.get(own.relation, own.relation)} {printer(own.right)}" for own in relations)
        return printer(relations[0].left) + "".join(rest)

    def definition(name: str) -> str | None:
        if function := spelling.functions.get(name):
            parameters = ", ".join(map(symbol, re.findall(r"\w+", keys[name])[1:]))
            return f"{symbol(name)}({parameters}) = {_Notation(function[1], mentions)(function[0])}"
        found, seen = spelling.definitions.get(name), {name}
        while isinstance(found, str) and found in spelling.definitions and found not in seen:
            seen.add(found)
            found = spelling.definitions[found]
        if isinstance(found, str):
            return f"{symbol(name)} = {printer.name(found)}"
        return f"{symbol(name)} = {printer.unnamed(found)[0]}" if found else None

    def if_short(text: str, typeset: Callable[..., str | None], *arguments: str) -> str | None:
        """None also where reading the text has worked out a word or all of its arithmetic, so that the tree lacks it."""
        called = {SPELLINGS[own].name for own in re.findall(r"(?<![\w\\])(\w+)\(", text) if own in SPELLINGS}
        with contextlib.suppress(OverflowError, UnrolledError):
            latex = typeset(*arguments) if len(text) <= LONGEST else None
            if latex and called <= {*mentions.words, *mentions.names} and (arguments or re.search(r"[^\W\d]", text)):
                return latex
        mentions.names += re.findall(r"\w+", text)
        return None

    shown, definitions = if_short(claim.check, check), dict[str, str | None]()
    for name in mentions.names:  # which grows meanwhile
        if (key := keys.get(name)) and key not in definitions:
            definitions[key] = if_short(claim.definitions[key], definition, name)
    return Display(shown, definitions, [*dict.fromkeys(filter(None, mentions.terms))]) if shown else None


def symbol(name: str) -> str:
    return re.sub(r"^\{([A-Za-z])\}$", r"\1", typeset_name(name))


class _Notation(Printer):
    def __init__(self, spelling: Spelling, mentions: _Mentions) -> None:
        super().__init__(spelling)
        self._mentions = mentions
        self._printed: dict[Node, tuple[str, int]] = {}  # a part may be asked for twice at each level

    def __call__(self, node: Node, least: int = SUM) -> str:
        text, level = self._ranked(node)
        return text if level >= least else bracketed(text)

    def _ranked(self, node: Node) -> tuple[str, int]:
        if node not in self._printed:
            self._printed[node] = (self.name(self._names[node]), ATOM) if node in self._names else self.unnamed(node)
        return self._printed[node]

    def name(self, name: str) -> str:
        if isinstance(name, Variable) and name.entry and name.origin is not Origin.INDEX and not name.shape:
            stem = symbol(str(name.name))
            if self._is_subscripted(str(name.name)):
                stem = f"({stem})"
            return "d" * (name.origin is Origin.DIFFERENTIAL) + f"{{{stem}_{{{self._shifted(name.entry)}}}}}"
        self._mentions.names.append(str(name))
        return symbol(name)

    def _is_subscripted(self, name: str) -> bool:
        """Whether the name has a subscript, here or elsewhere in the claim: x[0] must not look like x_1."""
        return "_{" in symbol(name) or bool(re.search(rf"\b{re.escape(name)}[_\d]", self._mentions.text))

    def _shifted(self, index: tuple[int, ...]) -> str:
        return ",".join(str(k + self._mentions.first) for k in index)

    def _subscripted(self, node: Node, index: str) -> tuple[str, int]:
        base = self(node, ATOM)
        name = self._names.get(node) or (node.data if is_a(node, tree.SYMBOL) else None)
        if name and self._is_subscripted(name):
            base = f"({base})"
        return f"{{{base}}}_{{{index}}}", POWER

    def unnamed(self, node: Node) -> tuple[str, int]:
        found = self._use(node, self._uses[node]) if node in self._uses else self._operation(node)
        if len(found[0]) > LONGEST_LATEX:
            raise OverflowError
        return found

    def _argument(self, given: Argument, least: int = SUM) -> str:
        if isinstance(given, Related):
            first, *rest = map(self._argument, given.sides)
            return first + "".join(f" {SIGNS.get(a, a)} {b}" for a, b in zip(given.signs, rest, strict=True))
        if isinstance(given, list):
            return _tuple([*map(self._argument, given)])
        return rf"\mathrm{{{upright(given)}}}" if isinstance(given, str) else self(given, least)

    def _use(self, node: Node, use: WordUse) -> tuple[str, int]:
        uses = {other: own for other, own in self._uses.items() if other is not node}  # an argument may hold the node
        return _Notation(Spelling(names={**self._names, **use.names}, uses=uses), self._mentions)._word_form(use)

    def _word_form(self, use: WordUse) -> tuple[str, int]:
        if use.unrolled:
            raise UnrolledError
        self._mentions.words.add(use.word)
        keyed = any(key for key, _ in use.arguments)
        if not use.defined and (found := self._special(use, keyed)):
            return found
        items = [rf"\mathrm{{{upright(key)}}} = " * bool(key) + self._argument(own) for key, own in use.arguments]
        if use.defined:
            stem = use.word.rstrip("'")
            return self.name(stem) + use.word[len(stem) :] + bracketed(", ".join(items)), ATOM
        if (
            use.notation
            and not keyed
            and {*re.findall(r"#(\d)", use.notation)} == {str(k + 1) for k in range(len(items))}
        ):
            return re.sub(r"#(\d)", lambda slot: items[int(slot[1]) - 1], use.notation), ATOM
        if use.word not in {*_FAMILIAR.split(), *_RENAMED}:
            word = WORDS[use.word]
            self._mentions.terms.append(word.gloss or f"{word.signature}: {word.definition.partition('. Origin')[0]}")
        return rf"\mathrm{{{upright(_RENAMED.get(use.word, use.word))}}}{bracketed(', '.join(items))}", ATOM

    def _special(self, use: WordUse, keyed: bool) -> tuple[str, int] | None:
        """The word's own notation, if it has one for these arguments."""
        values = [own for _, own in use.arguments]
        if use.word == "exp" and re.search(r"\be\b", self._mentions.text):  # which may be the claim's own symbol
            return rf"\exp{bracketed(self._argument(values[0]))}", ATOM
        if use.word == "diff" and not keyed:
            return self._derivative(values[0], values[1:])
        if use.word == "at" and values[1:] and not use.arguments[0][0]:
            point = ", ".join(f"{symbol(key)} = {self._argument(own)}" for key, own in use.arguments[1:])
            return rf"{self._argument(values[0], ATOM)} \text{{ at }} {bracketed(point)}", SUM
        parameters = [own.partition("=")[0] for own in re.findall(r"[(,] ?([^,)]+)", WORDS[use.word].signature)]
        positional = [own for key, own in use.arguments if not key]
        given: dict[str, Argument] = dict(zip(parameters, positional, strict=False))
        given |= {key: own for key, own in use.arguments if key}
        form = _FORMS.get(" ".join([use.word, *(own for own in parameters if own in given and own != "*more")]))
        draws = positional[1:] if "draw" in given and all(isinstance(own, Related) for own in positional[1:]) else []
        if not form or not (draws or (len(given) == len(values) and "*more" not in given)):
            return None

        if any(len(self._argument(given[own])) > _LONGEST_SCRIPT for own in re.findall(r"[_^]\{<([fgm])>", form[0])):
            return None

        def slot(found: re.Match[str]) -> str:
            if found[1] == "draw":
                return ", ".join(map(self._argument, draws))
            return self._argument(given[found[1]], _LEVELS[found[2] or ""])

        self._mentions.terms += form[2].split("; ")
        return re.sub(r"<(\w+)(?::(\w))?>", slot, form[0]), form[1]

    def _derivative(self, body: Argument, by: list[Argument]) -> tuple[str, int] | None:
        orders: list[tuple[str, int]] = []
        for own in by:
            if not isinstance(own, Node):
                return None
            if not is_a(own, NUMBER):
                orders.append((self(own, ATOM), 1))
            elif orders and own.data == int(own.data) > 0:
                orders[-1] = orders[-1][0], int(own.data)
            else:
                return None
        if not orders or any(isinstance(own, Node) and is_a(own, tree.INTEGER) for own in by):
            return None
        total = sum(order for _, order in orders)
        below = r" \, ".join(rf"\partial {name}" + f"^{{{order}}}" * (order > 1) for name, order in orders)
        above, text = r"\partial" + f"^{{{total}}}" * (total > 1), self._argument(body, ATOM)
        if isinstance(body, Node) and (body in self._names or is_a(body, FUNCTION)):
            return rf"\frac{{{above} {text}}}{{{below}}}", POWER
        return rf"\frac{{{above}}}{{{below}}} {text}", SUM

    def _operation(self, node: Node) -> tuple[str, int]:
        if is_a(node, tree.SYMBOL) or is_a(node, tree.INTEGER):
            return self.name(node.data), ATOM
        if is_a(node, FUNCTION):
            return self.name(node.data.name) + bracketed(self._listed(node.args)), ATOM
        if is_a(node, tree.INDEX):
            return self._subscripted(node.args[0], self._shifted(node.data))
        if node.op is arrays.ENTRY:
            self._mentions.has_running_index = True
            return self._subscripted(node.args[0], self._listed(node.args[1:]))
        if is_a(node, calculus.DIFF) and (found := self._derivative(node.args[0], [tree.symbol(node.data)])):
            return found
        if node.op is arrays.MATMUL and len(node.args) == 2:  # which is not associative for vectors
            a, b = node.args
            left, right = self(a, PRODUCT if a.op is arrays.MATMUL else POWER), self(b, POWER)
            return left + self._times(node, left, right) + right, PRODUCT
        if isinstance(node.data, str) and node.data == "i,j->ij" and node.args[1].row:
            return " ".join(self(own, POWER) for own in node.args), PRODUCT
        if is_a(node, tree.POW) and node.data == -1:
            return rf"\frac{{1}}{{{self(node.args[0])}}}", POWER
        text, level = super()._operation(node)
        if node.op is tree.ARRAY and text.startswith("["):
            return _tuple([*map(self, node.args)]), ATOM
        return text.replace("{-}", "-", 1) if text.startswith("{-}") else text, level

    def _factor(self, node: Node) -> str:
        text = self(node, PRODUCT)
        return bracketed(text) if text.startswith("-") else text

    def _subtracted(self, node: Node) -> str:
        return self._factor(node)

    def _times(self, product: Node, before: str, after: str) -> str:
        """No dot, unless the factors would then read as a number, a function's value or a longer name."""
        of_vectors = product.op is arrays.MATMUL and len(product.args[0].shape) == 1 and not product.args[0].row
        start = after.lstrip("{")
        is_call = start.startswith(("(", "[", r"\left(")) and not re.search(r"(^|[ -])[\d.]+$|\)$", before)
        is_call &= not (product.op is tree.MUL and product.args[0].shape)  # after an array, a dot is an inner product
        is_long = start.startswith(r"\mathit") or re.search(r"\\mathit\{[^{}]*\}+$|(^|\W)d$", before)
        if of_vectors or is_call or is_long or re.match(r"\d|\\frac", start):
            return r" \cdot "
        return r" \, " if start.startswith(r"\mathrm") else " "


def _tuple(items: list[str]) -> str:
    return bracketed(", ".join(items)) if len(items) > 1 else f"[{''.join(items)}]"
