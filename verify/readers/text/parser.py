"""From the text of an expression to its syntax."""

from __future__ import annotations

import contextlib
import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from importlib import resources

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from ...model.errors import InputError
from ...model.syntax import DEEPEST, GREEK, Syntax
from ..latex import claims as latex
from .delimiters import marked

LONGEST_TEXT = 100_000
_WORDS = ("transpose", "abs", "norm", "dot")
"""The rules of the grammar that are notation for a word, whatever the user has given its name to."""
SPELLED = str.maketrans({
    **{chr(ord("α") + k): name for k, name in enumerate(GREEK)},
    **{chr(ord("Α") + k): name.title() for k, name in enumerate(GREEK)},
    **dict.fromkeys("−–‐‑", "-"), **dict.fromkeys("·⋅∙×∗", "*"), **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("‘’′", "'"), **dict.fromkeys("“”", '"'), **dict.fromkeys("\u200b\u2060\u2061\ufeff", ""),
    **dict.fromkeys("≤⩽", "<="), **dict.fromkeys("≥⩾", ">="), "≠": "!=", "∞": "oo", "\u2062": " ",
    "∣": "|", "∼": "~", "∥": "‖", "\u3008": "⟨", "\u3009": "⟩",
})  # fmt: skip
_RAISED = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+")
_TRANSPOSED = re.compile(r"ᵀ|\^?⊤|\^\{⊤\}")
_INVERSE_TRANSPOSED = re.compile(r"⁻ᵀ|\^[-−]⊤|\^\{[-−]⊤\}")
_FRACTION = re.compile("([0-9]?)([¼-¾⅐-⅞])")
_OTHER_RAISED = re.compile("[ªºʰ-ʸˠ-ˤᴬ-ᵡᶛ-ᶿⁱⁿ⁽⁾]")
_PARTIAL = re.compile(r"∂\s*([^\W\d]\w*+)\s*/\s*∂\s*([^\W\d]\w*+)(?!\s*[(\[^∂])")
_OPERAND = r"[0-9]++(?![\w.])|[^\W\d]\w*+(?!\s*\()"
_ROOT = re.compile(rf"√\s*(?=\()|√((?:{_OPERAND})(?:\^(?:{_OPERAND}|\([^()]*\)))?)(?!\s*(?:\^|\*\*))")


@functools.lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Pasted mathematics in our own spelling: θ is theta and r² is r^2."""
    text = latex.outline(text) if "$" in text else text
    text = _TRANSPOSED.sub(".T ", _INVERSE_TRANSPOSED.sub("^(-T)", text))
    if found := _OTHER_RAISED.search(text):
        raise InputError(f"write the raised {found[0]} with ^", text=text, column=found.start())
    if found := next((m for m in _FRACTION.finditer(text) if m[1]), None):
        raise InputError(f"{found[0]} is ambiguous: write it as a sum or a product", text=text, column=found.start())
    text = _RAISED.sub(lambda m: f"^({m[0]})" if m[0][0] in "⁺⁻" else f"^{m[0]} ", text)
    text = re.sub("(?<=[|‖∥])(?=[₁₂])", "_", text)
    text = _FRACTION.sub(r"(\2)", text)
    text = unicodedata.normalize("NFKC", text).translate(SPELLED)
    text = _PARTIAL.sub(r" diff(\1, \2)", text)
    return _ROOT.sub(lambda m: f" sqrt({m[1]})" if m[1] else " sqrt", text).strip()


def names_reached(texts: Iterable[str], definition: Callable[[str], str]) -> list[str]:
    """Whatever looks like a name in the texts, in the definitions of those names, and so on. The texts need not parse."""
    found: dict[str, None] = {}
    pending = list(texts)
    for text in pending:
        with contextlib.suppress(InputError):
            for name in [*re.findall(r"[^\W\d]\w*", plain(re.sub(r"\$[^$]+\$", " ", text))), *latex.names_in(text)]:
                if name not in found:
                    found[name] = None
                    pending.append(definition(name))
    return list(found)


@functools.cache
def _parser() -> Lark:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", propagate_positions=True)


def check_size(text: str, depth: int = 0) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"an expression may have {LONGEST_TEXT:,} characters at most")
    if depth > DEEPEST:
        raise InputError(f"the expression is nested more than {DEEPEST} deep")


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Syntax:
    """A chain of expressions and the relations between them; `parts` has one entry if there is no relation."""
    check_size(text)
    source = plain(text)
    if not source:
        raise InputError("the expression is empty")
    try:
        return _syntax(_parser().parse(marked(source)), source, 0)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        column = len(source) if ended else error.pos_in_stream or 0
        raise InputError(_complaint(error, source, ended), text=source, column=column) from None


def _complaint(error: UnexpectedInput, source: str, ended: bool) -> str:
    if ended:
        unclosed = sum(map(source.count, "([{⟨")) > sum(map(source.count, ")]}⟩"))
        return "a bracket is not closed" if unclosed else "the expression ends too soon"
    start = error.pos_in_stream or 0
    found = source[start : start + (len(error.token) if isinstance(error, UnexpectedToken) else 1)]
    advice = {
        "_": "only a norm or an inner product takes a subscript, as in ||A||_F",
        **dict.fromkeys("'∂", "write a derivative as diff(u, x)"),
        "∫": "write integrate(e, t, a, b)",
        "∇": "write grad(h, g), div(f, g) or covariant(T, g)",
        "\\": "LaTeX goes between dollar signs",
        ".": "write A.T for a transpose and A @ B for a matrix product",
        "√": "write sqrt(...) with brackets",
        "~": "a draw stands inside its word, as in E(x^2, x ~ Normal(0, 1))",
        ",": "decimals take a point, and a list takes square brackets",
    }
    return f"{found} is not expected here" + (f": {advice[found]}" if found in advice else "")


def _syntax(tree: Tree[Token], source: str, depth: int) -> Syntax:
    check_size("", depth)
    children = [
        c
        for child in tree.children
        for c in (child.children if isinstance(child, Tree) and child.data == "items" else [child])
    ]
    tokens = [child for child in children if isinstance(child, Token)]
    words = [str(token) for token in tokens if token.type in ("NAME", "NUMBER", "STRING")]
    parts = tuple(_syntax(child, source, depth + 1) for child in children if isinstance(child, Tree))
    signs = tuple(str(token) for token in tokens if token.type not in ("NAME", "NUMBER", "STRING"))
    kind, text = ("word", str(tree.data)) if tree.data in _WORDS else (str(tree.data), "".join(words))
    return Syntax(kind, parts, text, signs, source, tree.meta.start_pos, tree.meta.end_pos)
