"""The signs of which the text speaks. One keeps its usual sense only if all that is said of it was understood."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from ...readers.latex.commands import FUNCTIONS
from ...readers.latex.formula import Formula
from ...readers.latex.items import Items
from . import prose
from .declarations import Word
from .usage import is_capital

INNER, NORM = "⟨,⟩", "‖"
FORM = "form"
"""In place of a sign: the inner product is some symmetric bilinear form, and the norm comes from it."""
BASE, INVERSE, OF_MATRICES = "base", "inverse", "matrix function"
"""In place of a sign: logarithms have some other base, a power −1 need not be an inverse, and log and exp may be of matrices."""
_NAMES = {
    "+": "addition|arithmetic", "·": "multiplication", "×": "multiplication", r"\top": "transpos(e|ition)", "log": "logarithms?",
    "exp": "exponential", r"\nabla": "gradient", r"\Delta": "laplac(e|ian)", NORM: "norms?|length", INNER: "inner|pairing",
    "|": "absolute|determinant", "trace": "trace", "det": "determinant", "E": "expectations?|expected",
    INVERSE: "inverses?", FORM: "metrics?|geometry|manifolds?|distances?|ball",
}  # fmt: skip
_QUALIFIED = {"addition": "+", "arithmetic": "+", "laplacian": r"\Delta", "norm": NORM, "norms": NORM, "inner": INNER}
"""The names that stand for their sign even where it is not shown, as in "the nuclear norm"."""
_BARE = {
    "+": "+",
    "-": "+",
    r"\cdot": "·",
    r"\times": "×",
    r"\top": r"\top",
    r"\nabla": r"\nabla",
    r"\Delta": r"\Delta",
}
_USUAL = re.compile(r"euclidean|standard|usual|ordinary|natural log|\bdot\b|frobenius|(\\ell|\b[lL])[_^]\{2\}")
_OTHER_NORM = re.compile(r"(\\ell|\b[lL])[_^]")
_NEUTRAL = re.compile(
    r"squared|unit|bounded|small(er)?|larger?|minim(um|al)|value|their|whose|under|over|between|than|\W"
)
_SYMMETRIC = re.compile(r"riemann|metric|weighted|fisher|hilbert|rkhs|another|general|lorentz|minkowski")
_NAMING = {"denote", "denotes", "denoted", "means", "stands", "write", "written"}
_CURVED = re.compile(
    r"riemann(ian| metric)|hilbert|rkhs|reproducing kernel|geodesic|metric tensor|tangent (space|vector|bundle|plane)|"
    r"inner.{1,3}product space"
)
_INDEFINITE = re.compile(
    r"lorentz|minkowski (inner|product|space|metric|model|form)|hyperboloid|"
    r"(pseudo|semi).{1,3}(riemann|euclid)|indefinite (inner|metric|form)"
)
_TANGENT = re.compile(r"(\\math\w+\{T\}|T)_\{.*\} \\, (\\math\w+\{[A-Z]\}|[MNS])(\^.*)?")
_DETACHED = r"detach|stop.{1,3}grad|straight.through"
_MEANT = (
    r" [^.#]{0,50}?\b(denot(e|es|ing)|stands? for|(is|are) (to be )?(taken|understood|interpreted|performed|carried out|meant)"
    r"(?! (over|with respect|at|under|element|component|coordinate)\b)|are \w+ operations)\b"
)
"""After the name of an operation, it starts to say what that means here."""
_SUBJECTS = {
    r"\nabla": rf"covariant deriv|levi.civita|(affine|linear|riemannian) connection|{_DETACHED}",
    "derivative": _DETACHED,
    "+": rf"semiring|max.plus|min.plus|tropical|finite field|field with two|\b(sums|additions|operations?|brackets){_MEANT}",
    "mul": rf"juxtaposition|quaternion|octonion|semiring|clifford|(?<!inner )\b(products|multiplications?){_MEANT}",
    "power": rf"superscripts? (\w+ )?(ind|label|number|refer)|\b(powers|exponents|superscripts){_MEANT}",
    "div": rf"integer division|\b(slash|divisions?|fractions|quotients){_MEANT}",
    INVERSE: r"pseudo.?inverse|moore\W+penrose|generali[sz]ed inverse",
    BASE: r"\bin bits\b|\bbase.(2|two|10|ten)\b|logarithms are binary|binary logarithm",
    OF_MATRICES: r"matrix (log|exp)",
    "trace": r"partial trace|traces? out",
    NORM: r"\b(any|arbitrary|be a|be some) norm\b|banach|total variation",
    INNER: r"\b(complex|hermitian|symplectic)\b[^.]{0,30}\b(space|vector|form|product)",
    "^": r"\biterat",
    "p": r"\b(un-?|not (necessarily )?)normali",
    "|": r"\bcomplex.{1,3}(valued|number|plane)",
}


def of_document(text: str, formulas: Iterator[Formula]) -> set[str]:
    """The signs to which its subject gives another sense."""
    is_curved = _CURVED.search(text) or any(own.kind == "mul" and _TANGENT.fullmatch(own.key) for own in formulas)
    return {FORM, NORM} if _INDEFINITE.search(text) else {FORM} if is_curved else set()


def of_section(sentences: Sequence[Sequence[Word]]) -> set[str]:
    """Likewise, the signs whose names it qualifies in words that were not understood, and its primed names and e."""
    text = " ".join(word for words in sentences for word in words if isinstance(word, str))
    found = {sign for sign, pattern in _SUBJECTS.items() if re.search(pattern, text)}
    for clause in (own for words in sentences for own in prose.clauses(words)):
        words = [own if isinstance(own, str) else own.key for own in clause if own != "-"]
        names = (own.text for own in clause if isinstance(own, Formula) and own.kind == "symbol")
        is_usual = any(re.match("deriv|euler|base", word) for word in words)
        found.update(
            own for own in names if not is_usual and (own.endswith("'") or (own == "e" and not prose.is_plain(clause)))
        )
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            sign = _QUALIFIED.get(word) or (FORM if re.fullmatch(_NAMES[FORM], word) else "")
            if not sign or (sign == INNER and not after.startswith("product")):
                continue
            is_subject = after in prose.COPULAS and before in ("", "the", "all") and not _is_usual(clause, sign)
            if is_subject or (before and not (_USUAL.search(before) or _is_neutral(before))):
                found.add(_weakened(sign, before))
    return found


def shown(items: Items) -> Formula | None:
    """A sign that is all of an inline formula, as a mark."""
    text = items[0].text if len(items) == 1 else ""
    sign = _BARE.get(text) or FUNCTIONS.get(text[1:]) or ("E" if text == r"\mathbb{E}" else "")
    return Formula("mark", sign) if sign in _NAMES else None


def sign_of(formula: Formula) -> str:
    """That of its outermost operation."""
    if formula.kind in ("add", "neg", "transpose"):
        return r"\top" if formula.kind == "transpose" else "+"
    return "" if formula.kind in ("symbol", "number") or (formula.kind == "norm" and formula.parts[1]) else formula.text


def _may_be_matrix(formula: Formula) -> bool:
    if formula.kind == "symbol":
        return is_capital(formula)
    return formula.kind != "norm" and formula.text not in ("det", "trace") and any(map(_may_be_matrix, formula.parts))


def senses(formula: Formula) -> set[str]:
    """The signs whose usual sense its outermost operation needs."""
    is_inverse = formula.kind == "power" and formula.parts[1].key == "-1"
    if formula.text in ("log", "exp") and any(map(_may_be_matrix, formula.parts)):
        return {formula.text, OF_MATRICES}
    return {
        sign_of(formula),
        *[formula.kind] * (formula.kind in ("mul", "power", "div", "derivative")),
        *[INVERSE] * is_inverse,
    }


def explained(words: Sequence[Word]) -> Iterator[tuple[str, bool]]:
    """The signs that a sentence shows by themselves, each with whether it keeps its usual sense."""
    for clause in (part for own in prose.clauses(words) for part in _by_sign(own)):
        for before, own, after in zip(["", *clause], clause, [*clause[1:], ""], strict=False):
            if isinstance(own, str) or (sign := INVERSE if INVERSE in senses(own) else sign_of(own)) not in _NAMES:
                continue
            operands = [part for part in own.walk() if not part.parts and part]
            is_named = not _NAMING.isdisjoint((before, after)) or re.fullmatch(_NAMES[sign], str(before))
            is_simple = all(part.kind in ("symbol", "empty", "neg") for part in own.parts) and sign not in ("E", "|")
            is_bare = all(part.kind == "mark" for part in operands)
            is_spoken_of = (
                is_named
                or (after in ("", "for", "we", "here", *prose.COPULAS) and before != "of")
                or sign in (NORM, INNER)
            )
            if (is_bare and (is_spoken_of or not _NAMING.isdisjoint(clause))) or (
                is_named and is_simple and own.kind != "neg"
            ):
                is_alone = not any(isinstance(word, str) for word in clause) or (is_named and not after)
                said = [word for word in (words if is_alone else clause) if word is not own]
                if _USUAL.search(text := _text(said)):
                    yield from dict.fromkeys((sign, FORM if sign in (INNER, NORM) else sign), True).items()
                elif sign not in (NORM, INNER) and _has_name(said, sign):
                    yield sign, True
                elif not _is_usual(said, sign) or {"a", "an", "any", "some"} & {*said} or _OTHER_NORM.search(text):
                    yield _weakened(sign, text), False


def _by_sign(clause: list[Word]) -> list[list[Word]]:
    """Cut before each further sign that it explains, as in "‖·‖ is the 1-norm and ⟨·,·⟩ the usual product"."""
    signs = [k for k, own in enumerate(clause) if isinstance(own, Formula) and sign_of(own) in _NAMES]
    starts = [k for k in signs[1:] if clause[k - 1] == "and" and k - 2 not in signs]
    return [clause[a:b] for a, b in itertools.pairwise([0, *starts, len(clause)])]


def setting(words: Sequence[Word]) -> set[str]:
    """The signs that are in doubt after words that put the display in a place which was not understood."""
    clauses = (own for own in prose.clauses(words) if own[0] in (*prose.PLACES, "with", "over"))
    is_bare = (all(isinstance(word, str) for word in own) and not _is_usual(own, FORM) for own in clauses)
    return {FORM} if any(is_bare) else set()


def _text(words: Sequence[Word]) -> str:
    return " ".join(own if isinstance(own, str) else own.key for own in words)


def _is_neutral(word: str) -> bool:
    return bool(_NEUTRAL.fullmatch(word)) or (word[0] != "\\" and prose.is_plain([word]))


def _has_name(clause: Sequence[Word], sign: str) -> bool:
    """Whether it has the sign's name, with no unknown word before it."""
    words = (own for own in clause if isinstance(own, str) and own != "-")
    first = next(
        (own for own in words if own == "matrix" or re.fullmatch(_NAMES[sign], own) or not _is_neutral(own)), ""
    )
    return bool(re.fullmatch(_NAMES[sign], first))


def _is_usual(clause: Sequence[Word], sign: str) -> bool:
    others = (own for own in clause if isinstance(own, str) and not re.fullmatch(_NAMES[sign], own))
    return bool(_USUAL.search(_text(clause))) or all(map(_is_neutral, others))


def _weakened(sign: str, text: str) -> str:
    """An inner product of a kind that is known to be symmetric is still a form."""
    is_form = sign in (INNER, NORM) and _SYMMETRIC.search(text) and not re.search(_SUBJECTS[INNER], text)
    return FORM if is_form and not (sign == NORM and _INDEFINITE.search(text)) else sign
