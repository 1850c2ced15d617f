"""The prose that may justify a step: a clause is understood only if it has no word beyond those of calculation."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from ...readers.latex.formula import Formula
from ...readers.latex.items import REFERENCE
from .declarations import Word
from .facts import INDEX_LETTERS

_INFERENCE = "so hence thus therefore then consequently this that which it"
COPULAS = ("is", "are", "be", "becomes", "become", "equals", "reads", "as", "denotes", "denote")
PLACES = ("on", "in", "at", "along", "near", "inside", "outside", "within", "except", "almost")
_PLAIN = re.compile(
    rf"{_INFERENCE} {' '.join(COPULAS)} a an the these those each both all any every arbitrary some two we us one our its and or "
    r"also now next first(ly)? second(ly)? finally further(more)? moreover again here where with for of in into to from by "
    r"on out at above below previous last same can may will has have had let note notice observe recall consider see "
    r"gets? gives? given yields? obtain\w* finds? follow\w* leads? arrives? holds? shows? impl(y|ies) writ\w+ rewrit\w+ "
    r"us(e|es|ed|ing) appl\w+ substitut\w+ plug\w* insert\w* expan[ds]\w* rearrang\w+ combin\w+ simplif\w+ complet\w+ "
    r"multipl\w+ comput\w+ calculat\w+ evaluat\w+ differentiat\w+ integrat\w+ collect\w+ factor(ing)? tak(e|ing) "
    r"deriv\w+ defin\w+ express\w+ reduces? direct(ly)? simple short straightforward algebra results? identit(y|ies) "
    r"eqref eqn?s? equations? formula sides? left right hand terms? brackets? squares? sums? products? chain rule linearity "
    r"respect gradients? integrals? expectations? real positive non negative nonnegative symmetric definite invertible "
    r"matri(x|ces) vectors? scalars? numbers? functions? constants? "
    r"other particular fact case addition proof theorem lemma i e".replace(" ", "|")
)
_BREAKS = {*",:;.()", "so", "hence", "thus", "therefore"}
_OPEN = ("by", "from", "using", "following", "in", "of", "applying")  # before a citation, which the source leaves out
_REASONS = ("by", "since", "because", "using", "from", "as", "where", "with", "and", "which", "so", "due", "via")
_DERIVED = re.compile(
    r"\b(depend(s|ing)?\b|(?<!are )dependent\b|var(y|ies|ying)\b|(in|de)creases|grows|decays|ramps|changes|"
    r"(each|every) (round|step|iteration)|of the sampled|evolves|adapts|proportional to|own\b|"
    r"normali[sz](es|ing|er|ation)|partition function|(suppress|omit|drop)\w* (its|the|their) (ind|arg|subscr|depend))|"
    r"# (is|are|be) (\w+ ){0,5}(?!(denot|defin|analy|multipl|divid|index|bound|replac|represent|describ|express)\w)"
    r"(\w+ed|set|reset|chosen|built|drawn|learnt) (by|from|through|using|via)\b"
)
_NEGATED = re.compile(r"\b(not|no|nor|neither|without)\b")
_ITS = {"its", "their", "corresponding", "associated", "resulting", "output", "outputs", "label", "labels"}
_NEAR = 12  # characters from the start of a clause, within which a verb has the subject of the clause before
_UNRELATED = ("independent", "constant", "fixed", "not")


def clauses(words: Sequence[Word]) -> list[list[Word]]:
    """Without a reference in Markdown, whose label is spelt out in words, up to the next comma or stop."""
    kept: list[Word] = []
    for word in words:
        kept += [word] * (word in (",", ".") or kept[-1:] != ["eqref"])
    return [[*own] for is_break, own in itertools.groupby(kept, _BREAKS.__contains__) if not is_break]


def is_plain(clause: Sequence[Word]) -> bool:
    words = (own for own in clause if isinstance(own, str) and own[0].isalpha())
    return all(own.startswith(REFERENCE) or _PLAIN.fullmatch(own) for own in words)


def _is_naming(clause: Sequence[Word]) -> bool:
    return clause[-1] in COPULAS or [*clause[-2:]] == ["given", "by"]


def _text(clause: Sequence[Word]) -> str:
    return " ".join(own if isinstance(own, str) else own.latex for own in clause)


def unexplained(words: Sequence[Word], leads: bool = False) -> str:
    """The first clause that was not understood. One that `leads` to a display may name it, as "The loss is" does."""
    found = clauses(words)
    if leads and found and words[-1] != "," and _is_naming(found[-1]):
        found = found[:-1]
    cites = [[a, "[…]"] for a, b in itertools.pairwise(words) if a in _OPEN and b == ","]
    return next(map(_text, [*(own for own in found if not is_plain(own)), *cites]), "")


def qualifier(words: Sequence[Word]) -> str:
    """Their first clause, if it says where or for what a display holds in words that were not understood."""
    first = next(iter(clauses(words)), None)
    return unexplained(first) if first and words[0] != "(" and first[0] in (*PLACES, "for", "under") else ""


def qualified(words: Sequence[Word]) -> set[Formula]:
    """The indices in such a clause, as in "for interior nodes i"."""
    first = clauses(words)[0] if qualifier(words) else []
    return {own for own in first if isinstance(own, Formula) and own.key in INDEX_LETTERS}


def restricts(words: Sequence[Word]) -> bool:
    """Whether they confine the display before them to a place, as "on the boundary" does."""
    return bool(qualifier(words)) and words[0] in PLACES and not {"which", "terms"} & {*words[:2]}


def is_condition(remark: Sequence[str]) -> bool:
    """Whether words beside an equation may say when it holds. A reason, a label and an aside in brackets do not."""
    return len(remark) > 1 and remark[0] not in ("(", "for", *_REASONS) and not is_plain(remark) and remark[0].islower()


def infers(words: Sequence[Word]) -> bool:
    """Whether they draw on the sentence before them."""
    return not words or any(own in _INFERENCE.split() for own in words[:4])


def mentions(words: Sequence[Word]) -> Iterator[tuple[Formula, str]]:
    """Each symbol that stands alone in a clause that was not understood, with that clause."""
    for clause in (own for own in clauses(words) if not (is_plain(own) or _is_naming(own))):
        yield from ((own, _text(clause)) for own in clause if isinstance(own, Formula) and own.kind == "symbol")


def dependent(words: Sequence[Word]) -> Iterator[Formula]:
    """The subject of each clause that derives it from something, as "η is set by a line search" does."""
    last: list[Formula] = []
    for clause in clauses(words):
        names = [own.parts[0] if own.kind == "call" else own for own in clause if isinstance(own, Formula)]
        text = " ".join(own if isinstance(own, str) else "#" for own in clause)
        if (found := _DERIVED.search(text)) and not _NEGATED.search(text[: found.end()].rpartition(" but ")[2]):
            count, is_attribute = text.count("#", 0, found.end()), found[0] in ("own", "dependent", "varying")
            subjects = names[:count] or (names[:1] if is_attribute else last * (not names or found.start() < _NEAR))
            yield from (own for own in subjects if own.kind == "symbol")
        last = names[:1] or last


def ties(words: Sequence[Word]) -> Iterator[tuple[Formula, Formula]]:
    """Each symbol with those by which its clause describes it, or which it describes, as in "y is the label of x"."""
    for clause in clauses(words):
        names = [(k, own) for k, own in enumerate(clause) if isinstance(own, Formula) and own.kind == "symbol"]
        for (j, name), (k, other) in itertools.combinations(names, 2):
            between, is_subject = clause[j + 1 : k], any(own in COPULAS for own in clause[k + 1 : k + 2])
            if (
                {*between} - {"and", *(own for _, own in names)}
                and not is_subject
                and (between[0] != "and" or not _ITS.isdisjoint(between))
                and {*between}.isdisjoint(_UNRELATED)
            ):
                yield from [(name, other), (other, name)][: 1 + (not is_plain(clause))]
