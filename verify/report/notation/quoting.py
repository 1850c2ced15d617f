"""An author's LaTeX, written again from known commands alone, so that it is safe to typeset and always compiles."""

from __future__ import annotations

import functools
import re
from collections import deque

from ...readers.latex import commands as c
from ...readers.latex.tokens import tokens_of
from .tree import LETTERS

_LONGEST = 3000
_PLAIN = {f"\\{name}" for name in LETTERS} | c.commands(
    """varepsilon vartheta varphi varrho varsigma varpi varkappa ell hbar imath jmath aleph wp Re Im emptyset varnothing
    bullet star dagger ddagger perp top bot circ square diamond triangle sharp flat ast prime infty partial nabla forall
    exists sum prod int iint oint bigcup bigcap bigoplus bigotimes cdot times div pm mp odot otimes oplus ominus oslash
    cup cap wedge vee setminus backslash le leq ge geq leqslant geqslant ne neq approx simeq cong sim propto equiv in notin
    ni subset subseteq supset supseteq ll gg prec preceq succ succeq lesssim gtrsim triangleq doteq to gets mapsto
    rightarrow leftarrow leftrightarrow Rightarrow Leftarrow Leftrightarrow downarrow uparrow mid parallel ldots cdots vdots
    ddots sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan exp log ln det max min sup inf lim limsup liminf
    dim ker deg gcd arg Pr quad"""
)
_FENCES = {*"()[]|/", *c.commands("{ } | langle rangle lfloor rfloor lceil rceil")}
_RESPELT = {
    **dict.fromkeys(c.commands("lvert rvert vert"), "|"), **dict.fromkeys(c.commands("lVert rVert Vert"), r"\|"),
    **dict.fromkeys(c.commands("dfrac tfrac cfrac nicefrac sfrac"), r"\frac"), **dict.fromkeys(c.commands("dbinom tbinom"), r"\binom"),
    **dict.fromkeys(c.commands("bm pmb"), r"\boldsymbol"), **dict.fromkeys(c.commands("mathbbm mathds"), r"\mathbb"),
    **dict.fromkeys(c.commands("coloneqq coloneq"), ":="), **dict.fromkeys(c.commands("dots dotsc"), r"\ldots"),
    r"\dotsb": r"\cdots", r"\intercal": r"\top", r"\mathscr": r"\mathcal", r"\stackrel": r"\overset", r"\qquad": r"\quad",
    r"\lbrace": r"\{", r"\rbrace": r"\}", r"\lt": "<", r"\gt": ">", r"\colon": ":", r"\implies": r"\Rightarrow", r"\;": r"\,",
}  # fmt: skip
_ARGUMENTS = {
    **dict.fromkeys(c.commands("frac binom overset underset"), 2),
    **dict.fromkeys(c.ACCENTS | c.commands("sqrt widehat widetilde overline underbrace overbrace"), 1),
    **dict.fromkeys(c.commands("mathbf boldsymbol mathbb mathrm mathsf mathtt mathcal mathfrak mathit"), 1),
}
_TEXTS = {name for name, font in c.FONTS.items() if font == r"\text"} | {r"\operatorname"}
_ARRAYS = ("matrix", "pmatrix", "bmatrix", "vmatrix", "array", "cases")


class _Unknown(Exception):
    pass


@functools.lru_cache(maxsize=4096)
def quoted(latex: str) -> str | None:
    """None if it is very long, is not well formed, or holds a command that is not known here."""
    try:
        return (_row(deque(own.text for own in tokens_of(latex)), "") or None) if len(latex) <= _LONGEST else None
    except (_Unknown, IndexError, RecursionError):
        return None


def _next(tokens: deque[str]) -> str:
    while tokens[0] == " ":
        tokens.popleft()
    token = tokens.popleft()
    token = c.SIGNS.get(token, token) if not token.isascii() else token
    token = c.SYNONYMS.get(token, token) if not token.isascii() else token
    return _RESPELT.get(token, token)


def _row(tokens: deque[str], end: str) -> str:
    """Up to the token `end`, which is taken too. Brackets get their sizes back where they pair."""
    items: list[str] = []
    opened: list[int] = []
    scripts, columns = "", 1
    while end or any(own != " " for own in tokens):
        if (token := _next(tokens)) == end:
            break
        if token in ("^", "_", "'"):
            if not items or token.replace("'", "^") in scripts:
                items, scripts = [*items, "{}"], ""
            items[-1] += token if token == "'" else f"{token}{{{_argument(tokens)}}}"
            scripts += token.replace("'", "")
        elif token in ("&", "\\\\"):
            columns = columns + 1 if token == "&" else 1
            if end == r"\end":
                if columns > 9 or opened:
                    raise _Unknown
                items, scripts = [*items, token, "{}"], ""
        elif token == r"\choose" and end == "}" and not opened:
            return rf"\binom{{{' '.join(items)}}}{{{_row(tokens, end)}}}"
        elif token in c.SIZES:
            fence, scripts = _next(tokens), ""
            if fence not in (*_FENCES, "."):
                raise _Unknown
            if token in (r"\right", r"\mright") and opened:
                start = opened.pop()
                if "." in (items[start], fence) or re.search(r"\\(frac|begin|sum|int|prod)", " ".join(items[start:])):
                    items[start], fence = rf"\left{items[start]}", rf"\right{fence}"
            elif token in (r"\left", r"\mleft"):
                opened.append(len(items))
            items += [fence] * (fence != "." or token in (r"\left", r"\mleft"))
        elif own := _item(token, tokens):
            items, scripts = [*items, own], ""
    items = [own for k, own in enumerate(items) if own != "." or k not in opened]
    return re.sub(r"(?<=[\d.]) (?=[\d.])", "", " ".join(items)).replace(": =", ":=")


def _argument(tokens: deque[str]) -> str:
    token = _next(tokens)
    return _row(tokens, "}") if token == "{" else _item(token, tokens) or _argument(tokens)


def _text(tokens: deque[str]) -> str:
    """A braced argument as it stands."""
    if _next(tokens) != "{":
        raise _Unknown
    found, depth = "", 1
    while depth := depth + (tokens[0] == "{") - (tokens[0] == "}"):
        found += tokens.popleft()
    tokens.popleft()
    return found


def _item(token: str, tokens: deque[str]) -> str:
    """Empty for what only lays a formula out."""
    if token == "{":
        return f"{{{_row(tokens, '}')}}}"
    if token in (*_PLAIN, *_FENCES, r"\,", ":=", "=:") or re.fullmatch(r"[-A-Za-z0-9+=<>,.;:!?*]", token):
        return token
    if token in _ARGUMENTS:
        if token == r"\sqrt" and tokens[0] == "[":
            tokens.popleft()
            return rf"\sqrt[{{{_row(tokens, ']')}}}]{{{_argument(tokens)}}}"
        return token + "".join(f"{{{_argument(tokens)}}}" for _ in range(_ARGUMENTS[token]))
    if token in _TEXTS:
        if tokens[0] == "*":
            tokens.popleft()
        if not re.fullmatch(r"[-A-Za-z0-9 ,.:;()]*", text := re.sub(r"\\[, ]|~", " ", _text(tokens))):
            raise _Unknown
        return rf"\operatorname{{{text.replace(' ', '')}}}" if token == r"\operatorname" else rf"\text{{{text}}}"
    if token == r"\begin" and (name := _text(tokens)) in _ARRAYS:
        if name == "array":
            _text(tokens)
        body = _row(tokens, r"\end")
        if _text(tokens) != name or (name == "cases" and any(row.count("&") > 1 for row in body.split("\\\\"))):
            raise _Unknown
        name = name.replace("array", "matrix")
        return rf"\begin{{{name}}} {body} \end{{{name}}}"
    if token in c.REFERENCES:
        return rf"\text{{({re.sub('[^-A-Za-z0-9:.]+', ' ', _text(tokens))})}}"
    if token in (r"\label", r"\tag", r"\color", r"\textcolor", r"\hspace", r"\phantom", r"\vphantom", r"\hphantom"):
        return _text(tokens)[:0]
    if token in (r"\mathop", *c.IGNORED) and "cancel" not in token:
        return ""
    raise _Unknown
