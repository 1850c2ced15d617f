"""The phrases by which a sentence offers its displays: as an equation, a case, an identity, or not as one."""

from __future__ import annotations

import re

from ...readers.latex.items import REFERENCE

_CUES = {
    "equation": r"\b(solv|set(ting)?\b|equat(e|ing)|condition\b|constrain|requir|obey|satisf|updat|such that|only (if|when)|iff|"
    r"impos|demand|forces|roots?\b|(?<!at a )fixed.point|stationar|equilibri|whether|called|said|say\b|"
    r"suppos|assum(e|ing) that #|if #|when #|equation #)",
    "denial": r"\b(false|wrong|incorrect|mistake|erroneous|fails?\b|tempting|naive|not (hold|true|in general|always|necessarily)|"
    r"up to|ignor|drop(?!out)|omit|neglect|discard|proportional|"
    r"approximat(?!(e|ed|ing) (\w+ )?(posterior|distribution|density|inference))|"
    r"first.order|modulo|mod\b|characteristic (2|two)|boolean|tropical|working over|\bxor\b|"
    r"(leading|second).order|(for|is) (small|large)\b|in (distribution|law|bits)|contradiction|line to line|"
    r"(hold|treat|keep)ing [^#]*(fixed|constant)|stop.{1,3}grad|detach|gradient.reversal|straight.through|clifford|pauli|anti-?commut|"
    r"cross.terms?\b[^#]*(cancel|zero)|orthogonal to|by orthogonality|(vanish|(is|are) (zero|cente?red)|zero.{1,3}mean)[^#]*#|"
    r"by parts|rademacher|"
    r"(are|is) equivalent(?! to)|merging|replacing x by x|reversing|(semi|natural|riemannian).{1,3}gradient)",
    "inferred": r"\b(so|hence|thus|therefore)\b",
    "direction": r"\b(step size|learning rate|(re)?scal(e|ing)\b|convention|factor x|factor \d|"
    r"constants|direction|frozen|flows|target|loss\b(?! weight))",
    "solved": r"\b(solv|rearrang|inver[ts]|recover|isolat|equivalently|eliminat)",
    "derivative": r"\b(derivativ|differentiat|slope|short calculation)",
    "identity": r"\b(for (all|any|every|arbitrary)|identit(y|ies)\b(?! matri))",
    "case": r"\b(if|when|case|otherwise|instead|alternativ|conversely|similarly|likewise|analogous|"
    r"now|defin|let|version|variant|negat)",
    "reason": r"\b(since|because|using|use[sd]?\b|by\b|substitut|plug|insert|at the|as\b|if\b|when\b|given\b|under\b|apply|case\b)",
}
_ARGUED = re.compile(r"\b(because|since|due to|thanks to|owing to|by (virtue|construction|assumption))\b|^expanding in")
_PROPERTY = re.compile(
    r"\b(symmetr|commut|diagonal|orthogon|orthonorm|idempot|project|involut|unit|normali[sz]ed|binary|bernoulli|indicator|"
    r"one.hot|mask|spin|sign\b|equal(?!s (#|x))|same|identical|tied|shar(e|ing)|constant|periodic|conserv|dummy|unweighted|"
    r"values x|x or x|i \. i \. d|iid|shift|re-?index|unchanged|interchang|relabel|stationar|invarian|equivarian|exchang|"
    r"vanish|zero|cent(er|r)|unbiased|independen|uncorrelat|cancel|tangent|slackness|eigen|assum|suppos|optim(um|al)|"
    r"converge|equilibri|limit|uniform|balanced|standard(?! dev| err)|sums? to|simplex|homogene|special|particular|case\b)"
)
_FEW = 3  # relations, among which a reason in words alone must be the point of the step
_SCALED = re.compile(
    r"\bfold(ed|ing)? [^.]{0,40}into|wirtinger|\babsorb(?!ing (state|diffusion|boundar))|"
    r"line to line|(constant|multiplicative) (factors|constants)"
)


def traits_of(text: str, relations: int) -> set[str]:
    """Of a sentence with so many relations, written with # for each display and x for each inline formula."""
    found = {name for name, pattern in _CUES.items() if re.search(pattern, text)}
    found |= {"identity"} if re.match(r"for (\w+ ){0,3}x (, |and |x )*#", text) else set()
    return found | {"denial"} if _ARGUED.search(text) and REFERENCE not in text and relations < _FEW else found


def has_property(text: str) -> bool:
    """Whether it may state what makes two names equal, a symbol its own square, a term zero or factors commute."""
    return bool(_PROPERTY.search(text))


def denies(remark: str) -> bool:
    return bool(re.search(_CUES["denial"], remark))


def is_scaled(text: str) -> bool:
    """Whether a section absorbs or leaves out constant factors."""
    return bool(_SCALED.search(text))
