"""Our LaTeX as MathML, in pieces between which a line may break. Browsers do not break a formula themselves."""

from __future__ import annotations

import functools
import html
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_PHONE, _PAGE = 26, 44  # the characters that fit in a line
_APART = {*"=+−<>≤≥≠"}
_INFIX, _OPENING = {*"=+−<>≤≥≠·⋅↦,;/"}, {*"([{⟨|‖"}
_BEFORE_OPERAND = _INFIX | _OPENING
_decoded = functools.lru_cache(maxsize=4096)(html.unescape)  # the converter writes signs as character references


class _Part:
    """An element that never changes, with its markup and its rough width in characters."""

    __slots__ = ("attributes", "markup", "parts", "tag", "text", "width")

    def __init__(self, tag: str, text: str, attributes: Mapping[str, str], parts: Sequence[_Part] = ()) -> None:
        self.tag, self.text, self.attributes, self.parts = tag, text, attributes, parts
        self.width: float = _width(tag, text, parts)
        start = "".join([f' {key}="{html.escape(value)}"' for key, value in attributes.items()])
        self.markup: str = f"<{tag}{start}>{html.escape(text)}{''.join([own.markup for own in parts])}</{tag}>"

    def having(self, **attributes: str) -> _Part:
        return _Part(self.tag, self.text, {**self.attributes, **attributes}, self.parts)

    def wide_parts(self) -> Iterator[_Part]:
        for own in self.parts:
            if own.width > _PHONE:
                yield from (own, *own.wide_parts())


@functools.lru_cache(maxsize=4096)
def _leaf(tag: str, text: str, *attributes: tuple[str, str]) -> _Part:
    return _Part(tag, text, dict(attributes))


@functools.lru_cache(maxsize=4096)
def mathml(latex: str) -> Markup:
    """A formula with a part that fits on a page and not on a phone is there for each."""
    latex = re.sub(r"\\mathrm\{(\w)\}", r"\\text{\1}", latex)  # which the converter would set in italics
    latex = latex.replace(":=", r"\coloneq ")
    try:
        whole = _mended(convert_to_element(latex), None, "")
    except Exception:  # the converter knows only a part of LaTeX, and has no one class for its errors
        return Markup("<code>{}</code>").format(latex)
    if not any(own.tag != "mrow" and own.width <= _PAGE for own in whole.wide_parts()):
        return _lines(whole, _PHONE)
    both = Markup('<span class="phone">{}</span><span class="page">{}</span>')
    return both.format(_lines(whole, _PHONE), _lines(whole, _PAGE))


def _mended(element: Element, before: str | None, parent: str) -> _Part:
    """With the spaces and bold letters that browsers would not show. `before` is the text of its neighbour."""
    tag, text, attributes = element.tag, _decoded(element.text or ""), element.attrib
    if text == "−" and before in {*_INFIX, *"([⟨"}:
        attributes["form"] = "prefix"
    elif tag in ("mi", "mo") and len(text) > 1 and text.isalpha():  # sin, tr
        is_spaced = parent == "mrow" and before is not None and before not in _BEFORE_OPERAND
        tag, attributes = "mo", {"lspace": "0.17em" if is_spaced else "0", "rspace": "0"}
    elif text in (":", ";", "≔"):
        tag = "mo"
    elif "bold" in attributes.get("mathvariant", ""):
        attributes["style"] = "font-weight: bold"
    if not len(element):
        return _leaf(tag, text, *attributes.items())
    parts: list[_Part] = []
    for own in element:
        parts.append(_mended(own, parts[-1].text if parts else None, tag))
    return _Part(tag, text, attributes, parts)


def _lines(whole: _Part, widest: int) -> Markup:
    lines, used = [""], 0.0
    is_wide = whole.width > _PHONE
    for before, part in itertools.pairwise([_sign("("), *_row(whole.parts, widest)]):
        if is_wide and used + part.width > _PHONE:
            lines, used = [*lines, ""], 0
        is_binary = part.tag == "mo" and part.text in _INFIX and before.text not in _BEFORE_OPERAND
        lines[-1] += (part.having(form="infix") if is_binary else part).markup
        used += part.width
        if is_binary and is_wide:
            lines, used = [*lines, ""], 0
    return Markup("<wbr>".join(f'<math displaystyle="true">{line}</math>' for line in lines if line))


def _width(tag: str, text: str, parts: Sequence[_Part]) -> float:
    widths = [own.width for own in parts]
    if tag == "mfrac":
        return max(widths) + 0.5
    if tag in ("msub", "msup", "msubsup"):
        return widths[0] + 0.75 * max(widths[1:])
    if tag == "mtable":
        rows = ([cell.width + 1.5 for cell in row.parts] for row in parts)
        return sum(map(max, itertools.zip_longest(*rows, fillvalue=0.0)))
    return sum(widths) + len(text) + (text in _INFIX) + (tag == "msqrt")


def _sign(text: str) -> _Part:
    return _leaf("mo", text, ("stretchy", "false"))


def _row(parts: Sequence[_Part], widest: int) -> list[_Part]:
    """A fraction that is written in a line needs no brackets between signs."""
    found: list[_Part] = []
    for k, part in enumerate(parts):
        opened, beside = _opened(part, widest), [*parts[max(k - 1, 0) : k], *parts[k + 1 : k + 2]]
        is_apart = part.tag == "mfrac" and opened[1:] and beside and all(own.text in _APART for own in beside)
        found += opened[1:-1] if is_apart else opened
    return found


def _bracketed(parts: Iterable[_Part]) -> list[_Part]:
    return [_sign("("), *parts, _sign(")")]


def _opened(part: _Part, widest: int) -> list[_Part]:
    """The part itself if it is narrow, or else the same formula written in a line, with brackets around what it held."""
    tag, parts = part.tag, part.parts
    if part.width <= widest:
        return [part]
    if tag == "mrow":
        return _row([own.having(stretchy="false") if "fence" in own.attributes else own for own in parts], widest)
    if tag == "mfrac" and "linethickness" not in part.attributes:
        return _bracketed([*_bracketed(_opened(parts[0], widest)), _sign("/"), *_bracketed(_opened(parts[1], widest))])
    if tag == "msqrt":
        return _bracketed([_sign("√"), *_bracketed(_row(parts, widest))])
    if tag == "mtable":
        cells = [
            [_sign("," if k else ";"), *_row(cell.parts, widest)] for row in parts for k, cell in enumerate(row.parts)
        ]
        return [own for cell in cells for own in cell][1:]
    if tag in ("msup", "msub") and parts[1].width > widest:
        sign = _sign("^" if tag == "msup" else "_")
        return _bracketed([*_opened(parts[0], widest), sign, *_bracketed(_opened(parts[1], widest))])
    if tag in ("msup", "msub", "msubsup"):
        *first, last = _opened(parts[0], widest)
        return [*first, _Part(tag, "", part.attributes, [last, *parts[1:]])]
    return [part]
