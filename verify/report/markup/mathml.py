"""Our LaTeX as MathML, in pieces between which a line may break. Browsers do not break a formula themselves."""

from __future__ import annotations

import copy
import functools
import itertools
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, fromstring, tostring

from latex2mathml.converter import convert
from markupsafe import Markup

_PHONE, _PAGE = 26, 44  # the characters that fit in a line
_APART = {*"=+−<>≤≥≠"}
_INFIX, _OPENING = {*"=+−<>≤≥≠·⋅↦,;/"}, {*"([{⟨|‖"}


@functools.lru_cache(maxsize=4096)
def mathml(latex: str) -> Markup:
    """It is safe as markup, since we printed it: a user's text in it is only letters, digits and signs.

    A formula with a part that fits on a page and not on a phone is there for each.
    """
    latex = re.sub(r"\\mathrm\{(\w)\}", r"\\text{\1}", latex)  # which the converter would set in italics
    latex = latex.replace(":=", r"\coloneq ")
    try:
        whole = fromstring(convert(latex).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))
    except Exception:  # the converter knows only a part of LaTeX, and has no one class for its errors
        return Markup("<code>{}</code>").format(latex)
    _mend(whole)
    if not any(
        own.tag != "mrow" and _PHONE < _width(own) <= _PAGE for own in whole[0].iter() if _width(whole) > _PHONE
    ):
        return _lines(whole, _PHONE)
    narrow = _lines(copy.deepcopy(whole), _PHONE)
    return Markup('<span class="phone">{}</span><span class="page">{}</span>').format(narrow, _lines(whole, _PAGE))


def _mend(whole: Element) -> None:
    """The spaces and bold letters that browsers would not show."""
    for row in whole.iter():
        for before, own in itertools.pairwise([None, *row]):
            assert own is not None
            text, is_first = own.text or "", before is None or before.text in _INFIX | _OPENING
            if text == "−" and before is not None and before.text in {*_INFIX, *"([⟨"}:
                own.set("form", "prefix")
            elif own.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():  # sin, tr
                is_spaced = row.tag == "mrow" and not is_first
                own.tag, own.attrib = "mo", {"lspace": "0.17em" if is_spaced else "0", "rspace": "0"}
            elif text in (":", ";", "≔"):
                own.tag = "mo"
            elif "bold" in own.get("mathvariant", ""):
                own.set("style", "font-weight: bold")


def _lines(whole: Element, widest: int) -> Markup:
    lines: list[list[Element]] = [[]]
    is_wide, parts = _width(whole) > _PHONE, _row(whole, widest)
    for k, part in enumerate(parts):
        if is_wide and lines[-1] and sum(map(_width, [*lines[-1], part])) > _PHONE:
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


def _row(parts: Iterable[Element], widest: int) -> list[Element]:
    """A fraction that is written in a line needs no brackets between signs."""
    found, parts = list[Element](), [*parts]
    for k, part in enumerate(parts):
        opened, beside = _opened(part, widest), [*parts[max(k - 1, 0) : k], *parts[k + 1 : k + 2]]
        is_apart = part.tag == "mfrac" and opened[1:] and beside and all(own.text in _APART for own in beside)
        found += opened[1:-1] if is_apart else opened
    return found


def _bracketed(parts: Iterable[Element]) -> list[Element]:
    return [_sign("("), *parts, _sign(")")]


def _opened(part: Element, widest: int) -> list[Element]:
    """The part itself if it is narrow, or else the same formula written in a line, with brackets around what it held."""
    if _width(part) <= widest:
        return [part]
    if part.tag == "mrow":
        for sign in part.findall("mo[@fence]"):
            sign.set("stretchy", "false")
        return _row(part, widest)
    if part.tag == "mfrac" and "linethickness" not in part.attrib:
        return _bracketed([*_bracketed(_opened(part[0], widest)), _sign("/"), *_bracketed(_opened(part[1], widest))])
    if part.tag == "msqrt":
        return _bracketed([_sign("√"), *_bracketed(_row(part, widest))])
    if part.tag == "mtable":
        cells = [[_sign("," if k else ";"), *_row(cell, widest)] for row in part for k, cell in enumerate(row)]
        return [own for cell in cells for own in cell][1:]
    if part.tag in ("msup", "msub") and _width(part[1]) > widest:
        sign = _sign("^" if part.tag == "msup" else "_")
        return _bracketed([*_opened(part[0], widest), sign, *_bracketed(_opened(part[1], widest))])
    if part.tag in ("msup", "msub", "msubsup"):
        *first, part[0] = _opened(part[0], widest)
        return [*first, part]
    return [part]
