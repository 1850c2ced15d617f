"""The phrases by which a sentence offers its displays: as an equation, a case, an identity, or not as one."""

from __future__ import annotations

import re

from ...readers.latex.items import REFERENCE

_CUES = {
    "equation": r"\b(solv|set(ting)?\b|equat(e|ing)|condition\b|constrain|requir|obey|satisf|updat|such that|only (if|when)|iff|"
    r"impos|demand|forces|roots?\b|fixed.point|stationar|equilibri|whether|called|said|say\b|"
    r"suppos|assum(e|ing) that #|if #|when #|equation #)",
    "denial": r"\b(false|wrong|incorrect|mistake|erroneous|fails?\b|tempting|naive|not (hold|true|in general|always|necessarily)|"
    r"up to|ignor|drop|omit|neglect|discard|proportional|"
    r"approximat(?!(e|ed|ing) (\w+ )?(posterior|distribution|density|inference))|"
    r"first.order|modulo|mod\b|characteristic (2|two)|boolean|tropical|"
    r"(leading|second).order|for (small|large)\b|in (distribution|law|bits)|contradiction|line to line|"
    r"(hold|treat|keep)ing [^#]*(fixed|constant)|stop.{1,3}grad|detach|gradient.reversal|straight.through|clifford|pauli|anti-?commut|"
    r"cross.terms?\b[^#]*(cancel|zero)|orthogonal to|by orthogonality|vanish|(is|are|mean) zero|zero.{1,3}mean|no bias|"
    r"slackness|tangent|by parts|rademacher|"
    r"(are|is) equivalent(?! to)|merging|replacing x by x|reversing|(semi|natural|riemannian).{1,3}gradient)",
    "identity": r"\b(for (all|any|every|arbitrary)|identit(y|ies)\b(?! matri))",
    "case": r"\b(if|when|case|otherwise|instead|alternativ|conversely|similarly|likewise|analogous|"
    r"now|defin|let|version|variant|negat)",
    "reason": r"\b(since|because|using|use[sd]?\b|by\b|substitut|plug|insert|at the|as\b|if\b|when\b|given\b|under\b|apply|case\b)",
}
_ARGUED = re.compile(
    r"\b(because|since)\b|\w , (and )?(so|hence|thus|therefore)\b|^expanding in|"
    r"^(?!us|substitut|plugg|insert|expand|rearrang|combin|apply|simplify|complet|multiply|comput|evaluat|differentiat)\w+ing\b"
)
_SCALED = re.compile(
    r"\babsorb(?!ing (state|diffusion|boundar))|line to line|(constant|multiplicative) (factors|constants)"
)


def traits_of(text: str, relations: int) -> set[str]:
    """Of a sentence with so many relations, written with # for each display and x for each inline formula."""
    found = {name for name, pattern in _CUES.items() if re.search(pattern, text)}
    found |= {"identity"} if re.match(r"for (\w+ ){0,3}x (, |and |x )*#", text) else set()
    is_argued = _ARGUED.search(text) and REFERENCE not in text and relations < 3
    return found | {"denial"} if is_argued else found  # a reason in words alone must be the point of the only step


def denies(remark: str) -> bool:
    return bool(re.search(_CUES["denial"], remark))


def is_scaled(text: str) -> bool:
    """Whether a section absorbs or leaves out constant factors."""
    return bool(_SCALED.search(text))
