"""Our LaTeX as MathML, in pieces between which a line may break. Browsers do not break a formula themselves."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable
from xml.etree.ElementTree import Element, fromstring, tostring

from latex2mathml.converter import convert
from markupsafe import Markup

_WIDEST = 26  # characters, which fit on a phone
_INFIX, _OPENING = {*"=+−<>≤≥≠·⋅↦,;/"}, {*"([{⟨|‖"}


@functools.lru_cache(maxsize=4096)
def mathml(latex: str) -> Markup:
    """It is safe as markup, since we printed it: a user's text in it is only letters and digits."""
    try:
        whole = fromstring(convert(latex).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))
    except Exception:  # the converter knows only a part of LaTeX, and has no one class for its errors
        return Markup("<code>{}</code>").format(latex)
    for row in whole.iter("mrow"):
        for before, sign in itertools.pairwise(row):
            if sign.text == "−" and before.text in {*_INFIX, *"([⟨"}:
                sign.set("form", "prefix")
    lines: list[list[Element]] = [[]]
    is_wide, parts = _width(whole) > _WIDEST, _row(whole)
    for k, part in enumerate(parts):
        if is_wide and lines[-1] and sum(map(_width, [*lines[-1], part])) > _WIDEST:
            lines.append([])
        lines[-1].append(part)
        is_binary = part.text in _INFIX and k > 0 and parts[k - 1].text not in _INFIX | _OPENING
        if is_binary and part.tag == "mo":
            part.set("form", "infix")
            lines += [[]] * is_wide
    pieces = ("".join(tostring(part, "unicode") for part in line) for line in lines if line)
    return Markup("<wbr>".join(f'<math displaystyle="true">{piece}</math>' for piece in pieces))


def _width(part: Element) -> float:
    """Roughly, in characters."""
    widths = [*map(_width, part)]
    if part.tag == "mfrac":
        return max(widths) + 0.5
    if part.tag in ("msub", "msup", "msubsup"):
        return widths[0] + 0.75 * max(widths[1:])
    if part.tag == "mtable":
        rows = [[_width(cell) + 1.5 for cell in row] for row in part]
        return sum(max(row[k] for row in rows if k < len(row)) for k in range(max(map(len, rows), default=0)))
    return sum(widths) + len(part.text or "") + (part.text in _INFIX) + (part.tag == "msqrt")


def _sign(text: str) -> Element:
    sign = Element("mo", stretchy="false")
    sign.text = text
    return sign


def _row(parts: Iterable[Element]) -> list[Element]:
    return [own for part in parts for own in _opened(part)]


def _bracketed(parts: Iterable[Element]) -> list[Element]:
    return [_sign("("), *parts, _sign(")")]


def _opened(part: Element) -> list[Element]:
    """The part itself if it is narrow, or else the same formula written in a line, with brackets around what it held."""
    if _width(part) <= _WIDEST:
        return [part]
    if part.tag == "mrow":
        for sign in part.findall("mo[@fence]"):
            sign.set("stretchy", "false")
        return _row(part)
    if part.tag == "mfrac" and "linethickness" not in part.attrib:
        return _bracketed([*_bracketed(_opened(part[0])), _sign("/"), *_bracketed(_opened(part[1]))])
    if part.tag == "msqrt":
        return _bracketed([_sign("√"), *_bracketed(_row(part))])
    if part.tag == "mtable":
        cells = [[_sign("," if k else ";"), *_row(cell)] for row in part for k, cell in enumerate(row)]
        return [own for cell in cells for own in cell][1:]
    if part.tag in ("msup", "msub") and _width(part[1]) > _WIDEST:
        sign = _sign("^" if part.tag == "msup" else "_")
        return _bracketed([*_opened(part[0]), sign, *_bracketed(_opened(part[1]))])
    if part.tag in ("msup", "msub", "msubsup"):
        *first, part[0] = _opened(part[0])
        return [*first, part]
    return [part]
