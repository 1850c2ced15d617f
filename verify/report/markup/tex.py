"""Users' text as LaTeX source that any engine compiles: plain ASCII, with a code point for what has no command."""

from __future__ import annotations

import functools
import re
import unicodedata

from ...model.errors import printable
from ..notation.tree import typeset_name
from ..parts import Code, Math, Paragraph

_LONGEST_UNBROKEN = 100
_ASCII = {
    **{c: f"\\{c}" for c in "#$%&_{}"}, **{c: f"{{{c}}}" for c in "[]-`'"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", '"': r"\textquotedbl{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip
_TEXT = {
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}", "§": r"\S{}", "ß": r"\ss{}",
    "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
}  # fmt: skip
_MATH = {
    "−": "-", "×": r"\times", "·": r"\cdot", "⋅": r"\cdot", "÷": r"\div", "±": r"\pm", "≈": r"\approx", "≠": r"\ne",
    "≤": r"\le", "≥": r"\ge", "∞": r"\infty", "∂": r"\partial", "∇": r"\nabla", "∫": r"\int", "∑": r"\sum", "∏": r"\prod",
    "√": r"\surd", "∈": r"\in", "⊂": r"\subset", "⊗": r"\otimes", "⊕": r"\oplus", "∘": r"\circ", "→": r"\to", "↦": r"\mapsto",
    "⇒": r"\Rightarrow", "≡": r"\equiv", "∼": r"\sim", "∝": r"\propto", "‖": r"\|", "⟨": r"\langle", "⟩": r"\rangle",
    "′": "{}'", "″": "{}''", "°": r"{}^\circ", "⁄": "/", "∀": r"\forall", "∃": r"\exists", "∧": r"\wedge", "ℝ": r"\mathbb{R}",
    "ℓ": r"\ell", "ħ": r"\hbar",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_LEVELS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


@functools.cache
def _character(c: str) -> str:
    if c.isascii() or c in _TEXT:
        return _ASCII.get(c) or _TEXT.get(c) or c
    if c in _MATH:
        return f"${_MATH[c]}$"
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)", unicodedata.name(c, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return f"${typeset_name(name if greek[1] == 'SMALL' else name.title())}$"
    base, *marks = list(unicodedata.normalize("NFD", c))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if (plain := unicodedata.normalize("NFKC", c)) != c:
        return f"{_LEVELS.get(unicodedata.decomposition(c).partition(' ')[0], '')}{{{''.join(map(_character, plain))}}}"
    return f"{{[}}U+{ord(c):04X}{{]}}"


def text(value: object) -> str:
    """The value as escaped LaTeX text, on lines that are short enough for TeX's buffer."""
    pieces = [*map(_character, unicodedata.normalize("NFC", printable(str(value))))]
    return "%\n{}".join("".join(pieces[start : start + 400]) for start in range(0, len(pieces), 400))


def code(value: object) -> str:
    """The value in typewriter type, where a line may break after a comma or an operator."""
    return r"\texttt{" + r"\allowbreak{}".join(map(text, re.split(r"(?<=[-,(*/\[])(?! )", str(value)))) + "}"


def _math(latex: str) -> str:
    """Inline. Letters outside ASCII are escaped. Brackets that stretch would keep a long formula on one line."""
    if len(latex) > _LONGEST_UNBROKEN:
        latex = re.sub(r"\\(left|right)(?![A-Za-z])", lambda m: r"\Bigl" if m[1] == "left" else r"\Bigr", latex)
    latex = re.sub(r"[^\x00-\x7f]", lambda m: rf"\mbox{{{_character(m[0])}}}", latex).replace(", ", r",\allowbreak ")
    return f"$\\displaystyle {latex}$"


def paragraph(parts: Paragraph) -> str:
    writers = {Math: _math, Code: code}
    return "".join(writers.get(type(part), text)(part) for part in parts)
