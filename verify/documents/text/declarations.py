"""What a sentence declares of a symbol: in words, as in "symmetric matrices A and B", or as in x ∈ Rᵈ and σ > 0."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...readers.latex import formula as f
from ...readers.latex.formula import INFINITY, Formula

End = tuple[Fraction, bool]
"""A bound, and whether it is reached."""
Word = str | Formula
_RANKS = {
    **dict.fromkeys(("matrix", "matrices", "operator", "operators"), 2),
    **dict.fromkeys(("vector", "vectors"), 1),
    **dict.fromkeys(("scalar", "scalars", "number", "numbers", "integer", "integers", "real", "reals"), 0),
}
_NOUNS = (
    *_RANKS,
    "variable",
    "variables",
    "constant",
    "constants",
    "function",
    "functions",
    "quaternions",
    "eigenvalue",
    "eigenvalues",
)
_SETS = {
    r"skew|anti-?symmetric": "Skew", r"positive.semi.?definite|\bpsd\b": "PSD",
    r"positive.definite|(?<!cross-)covariance|precision|\bspd\b": "SPD", "symmetric": "Symmetric",
    r"orthogonal|rotation": "Orthogonal", "diagonal": "Diagonal",
}  # fmt: skip
_SPECIAL = (
    r"project|idempot|\bunit|binary|indicator|commut|orthonormal|stochastic|permutation|normali|triangular|involut|"
    r"integer|natural|nilpot|center|centr|residual|identity|boolean|independent|uncorrelated|eigen"
)
_STOPS = {
    *",.:;()",
    "of",
    "with",
    "in",
    "that",
    "which",
    "for",
    "whose",
    "where",
    "to",
    "on",
    "by",
    "from",
    "and",
    "as",
}
_GROUP = re.compile(r"G|\\mathcal\{G\}|\\mathfrak\{\w+\}|(\\mathrm\{)?(S?O|SE|SU|SL|GL)\}?")
_NUMBERS = re.compile(r"(hyper-?)?parameter|coefficient|weight|probabilit|rate|size|indices|random|constant|function")
_VERBS = ("is", "are", "be", "denote", "denotes")
_REAL, _WHOLE = (r"\mathbb{R}", r"\mathbf{R}", r"\Re", r"\mathrm{R}"), (r"\mathbb{N}", r"\mathbb{Z}")


@dataclass(frozen=True)
class Declaration:
    """`sizes` has a name or a number for each index, or None. `special` says that more holds of it than is kept here."""

    rank: int | None = None
    sizes: tuple[str | None, ...] = ()
    set: str | None = None
    low: End | None = None
    high: End | None = None
    role: str | None = None
    """`random`, `constant`, `function`, `complex`, of a `group`, or an `operator` that need not be linear."""
    special: bool = False
    law: Formula | None = None
    arbitrary: bool = False
    abstract: bool = False
    """Whether it is of a set or a kind that was not understood, which may have its own products."""

    def merged(self, later: Declaration) -> Declaration:
        given = {name: value for name, value in vars(later).items() if value != getattr(UNKNOWN, name)}
        found = replace(self, **given)
        is_empty = found.low and found.high and found.low[0] >= found.high[0]
        return later if is_empty or (None not in (self.rank, later.rank) and self.rank != later.rank) else found


UNKNOWN, GROUP_ELEMENT = Declaration(), Declaration(2, role="group", special=True)


def rational(formula: Formula) -> Fraction | None:
    values = [rational(own) for own in formula.parts] if formula.kind in ("neg", "div") else []
    if formula.kind == "neg" and values[0] is not None:
        return -values[0]
    if formula.kind == "div" and values[0] is not None and values[1]:
        return values[0] / values[1]
    return Fraction(formula.text) if formula.kind == "number" else None


def _shaped(sizes: Sequence[Formula]) -> Declaration:
    names = [own.key if own.kind == "symbol" or own.key in ("1", "2", "3", "4") else None for own in sizes]
    names = names[:1] if names[1:] == ["1"] else names
    if "1" in names or len(names) > 2:  # a row, or an array that no matrix can stand for
        return Declaration(rank=2 * (len(names) > 1), special=True)
    return Declaration(len(names), (*names,))


def _sizes(formula: Formula) -> Sequence[Formula]:
    return formula.parts if (formula.kind, formula.text) == ("mul", "×") else [formula]


def member_of(space: Formula) -> Declaration:
    base = space.parts[0] if space.kind == "power" else space
    marks = "".join(own.key for own in base.parts) if base.kind == "symbol" else ""
    if base.text in (r"\mathbb{C}", r"\mathbb{H}") and not (space.kind == "power" and base.text == r"\mathbb{H}"):
        return Declaration(role="complex")
    found = _shaped(_sizes(space.parts[1])) if space.kind == "power" else Declaration(rank=0)
    if base.text in (r"\mathbb{S}", r"\mathcal{S}", "S") and "+" in marks and space.kind == "power":
        return Declaration(2, found.sizes[:1] * 2, "SPD" if marks.count("+") > 1 else "PSD")
    if _GROUP.fullmatch((space.parts[0] if space.kind == "call" else space).key):
        return GROUP_ELEMENT
    if base.kind == "symbol" and base.text in (*_REAL, *_WHOLE):
        is_signed = bool(re.search(r"\+|>|\\ge", marks)) or base.text == _WHOLE[0]
        end = (Fraction(0), ">" not in marks and marks.count("+") < 2) if is_signed else None
        return replace(found, low=end, special=found.special or (bool(marks) and not is_signed) or base.text in _WHOLE)
    if base.kind == "list" and re.fullmatch(r"[(\[],[)\]]", base.text):
        (low, high), ends = map(rational, base.parts), {f.negative(INFINITY), INFINITY}
        return replace(
            found,
            low=None if low is None else (low, base.text[0] == "["),
            high=None if high is None else (high, base.text[-1] == "]"),
            special=any(rational(own) is None and own not in ends for own in base.parts),
        )
    is_listed = base.kind == "list"
    return replace(found if space.kind == "power" else UNKNOWN, special=True, abstract=not is_listed)


def bounded(sign: str, value: Fraction) -> Declaration:
    """Of a symbol that stands on the left of the sign."""
    end = value, sign in "≤≥"
    return Declaration(high=end) if sign in "<≤" else Declaration(low=end)


def inequalities(left: Formula, sign: str, right: Formula) -> list[Formula]:
    """Those that a bound or a membership in an interval states."""
    if sign == "∈" and right.kind == "list" and re.fullmatch(r"[(\[],[)\]]", right.text):
        ends = zip(
            ("≥" if right.text[0] == "[" else ">", "≤" if right.text[-1] == "]" else "<"), right.parts, strict=True
        )
        return [Formula("list", f" {own} ", (left, end)) for own, end in ends if INFINITY not in end.walk()]
    return [Formula("list", f" {sign} ", (left, right))] * (sign in "<>≤≥")


def described(sentence: Sequence[Word], position: int) -> Declaration:
    """What the words around a formula say of its symbols."""

    def is_name(word: Word) -> bool:
        return isinstance(word, Formula) and (word.kind != "mul" or word.text != "×")

    start = end = position
    while (
        start > 1
        and sentence[start - 1] in (",", "and")
        and (is_name(sentence[start - 2]) or sentence[start - 2] == ",")
    ):
        start -= 2 if is_name(sentence[start - 2]) else 1
    while (
        sentence[end + 2 :]
        and sentence[end + 1] in (",", "and")
        and (is_name(sentence[end + 2]) or sentence[end + 2] == "and")
    ):
        end += 2 if is_name(sentence[end + 2]) else 1
    before: list[Word] = []
    for word in reversed(sentence[max(0, start - 8) : start]):
        if word in _STOPS or (is_name(word) and before[:1] != ["-"]):
            break
        before.insert(0, word)
    is_sized = any(isinstance(word, Formula) for word in before)
    is_shared = start == position or str(before[-1:] and before[-1]).endswith("s")
    found = _phrase(before) if before and (before[-1] in _NOUNS or is_sized) and is_shared else UNKNOWN
    after: list[Word] = []
    verb = sentence[end + 1] if sentence[end + 1 :] else ""
    if verb in ("depends", "depend", "varies"):
        after = ["function"]
    elif verb in ("acts", "maps") and end == start:
        return Declaration(role="operator") if found.rank is None else found
    elif verb in _VERBS and (end == position or verb not in ("is", "denotes")):
        rest = sentence[end + 2 : end + 12]
        for word, following in zip(rest, [*rest[1:], ""], strict=False):
            is_joined = word in ("and", ",") and after[-1:] and after[-1] in ("symmetric", "real", "square", "positive")
            if (
                (word in _STOPS and not is_joined)
                or (is_name(word) and following != "-")
                or (after[-1:] and after[-1] in _NOUNS and word not in _NOUNS)
            ):
                break
            after.append(word)
    near = [word for word in sentence[max(0, start - 4) : end + 9] if isinstance(word, str)]
    if {"element", "elements"} & {*near} and {"group", "ring", "algebra"} & {*near}:  # which need not commute
        return GROUP_ELEMENT
    rest = [own for own in sentence[end + 2 :][: len(after) + 1] if isinstance(own, str)]
    is_member = bool({"point", "points", "element", "elements", "member"} & {*rest[-2:-1]}) and rest[-1] in (
        "of",
        "on",
        "in",
    )
    is_kind = start < end and bool(after) and after[0] != "the" and str(after[-1]).endswith("s")
    is_number = any(_NUMBERS.match(own) or own in _RANKS for own in rest)
    return found.merged(_phrase(after)).merged(Declaration(abstract=(is_member or is_kind) and not is_number))


def _phrase(words: Sequence[Word]) -> Declaration:
    text = " ".join(word for word in words if isinstance(word, str))
    if re.search(r"\b(bellman|prox|non-?linear).*operator|projection onto|(activation|non-?linearity|sigmoid)$", text):
        return Declaration(role="operator")
    if re.search(r"\b(not|no|non|necessarily|neither)\b(?!.negative)|non-?(symm|diag|orth|comm)", text):
        text = " ".join(word for word in text.split() if word in _NOUNS)
    ranks = [_RANKS[word] for word in text.split() if word in _RANKS]
    found = Declaration(ranks[-1] if ranks else 0 if "random variable" in text else None)
    for k, word in enumerate(words):
        if isinstance(word, Formula) and (len(_sizes(word)) > 1 or (found.rank != 2 and "dimensional" in words[k:])):
            found = _shaped(_sizes(word)) if len(_sizes(word)) > 1 or found.rank == 1 else found
    name = next((name for pattern, name in _SETS.items() if re.search(pattern, text)), None)
    if name and (found.rank == 2 or (found.rank is None and name in ("SPD", "PSD") and "definite" in text)):
        found = replace(found, rank=2, set=name)
    elif sign := re.search(r"\b(positive|non-?negative)\b(?!.(semi|defin|part))", text):
        found = replace(found, low=(Fraction(0), sign[1] != "positive")) if not found.rank else found
    roles = {
        "complex|quaternion": "complex",
        "function|output|time.{1,3}(dependent|varying)": "function",
        "random": "random",
        "constant|fixed|known": "constant",
    }
    role = next((name for pattern, name in roles.items() if re.search(rf"\b({pattern})", text)), None)
    return replace(
        found, role=role, special=found.special or bool(re.search(_SPECIAL, text)) or (bool(name) and not found.set)
    )
