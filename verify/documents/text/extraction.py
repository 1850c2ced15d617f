"""Going through a document's sentences, to tell the context what they state and to make a step of each relation."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.record import Place
from ...readers.latex import formula as f
from ...readers.latex.arithmetic import Applies
from ...readers.latex.formula import EMPTY, Formula
from ...readers.latex.grammar import members_of
from ...readers.latex.items import REFERENCE, TEXT
from ...readers.latex.tokens import FAULT, Unread
from ...readers.sources.blocks import Block, Break, Display
from ...readers.sources.displays import Chain, printed
from . import cues, notation, prose
from .chains import CASE, has_condition, place_of, ranges_of, references, relation_of
from .context import Context, Span, both_ways
from .declarations import Declaration, Word, described, inequalities, rational
from .facts import Fact, Range, family, is_name
from .sentences import GLOSSES, Mathematics, Sentence, sentences_of
from .steps import Side, Step, side_of
from .usage import Usage, applies, is_capital

_GROUPS = re.compile(r"(be|is) a (\w+ )?group\b|group (element|action|convolution)|lie group")
_LONG_CHAIN = 4  # relations, from which a reason given for a display is unlikely to be that of any one step
_MATRICES = ("matri", "operator", "commut", "group", "hessian", "jacobian", "precondition")
_NAMING = r"denotes|represents|is (an?|the)$"
_GOALS = {"prove", "proves", "proof", "proving", "show", "establish", "verify", "derive"}
_CONDITIONAL = {
    "if",
    "when",
    "whenever",
    "case",
    "unless",
    "whether",
    "setting",
    "set",
    "at",
    "not",
    "otherwise",
    "either",
    "or",
    "example",
    "e",
}
_ARBITRARY = {"any", "all", "every", "arbitrary"}


def steps_of(blocks: Sequence[Block]) -> list[Step]:
    sections: list[list[Sentence | Break]] = [[]]
    for own in sentences_of(blocks):
        sections.append([]) if own == Break("section") else sections[-1].append(own)
    usages, whole = [Usage() for _ in sections], Usage()
    for section, usage in zip(sections, usages, strict=True):
        for formula in (formula for own in _mathematics(section) for formula in own.formulas):
            usage.add(formula)
            whole.add(formula)
    text = " ".join(word.lower() for word in blocks if isinstance(word, str))
    formulas = (formula for section in sections for own in _mathematics(section) for formula in own.formulas)
    reader = _Reader(Context(whole), notation.of_document(text, formulas))
    reader.context.tensors = any(word in ("Einstein", "Christoffel", "Ricci", "Riemann", "tensor") for word in blocks)
    for section, usage in zip(sections, usages, strict=True):
        reader.label(section, usage)
    for section, usage in zip(sections, usages, strict=True):
        reader.section(section, usage)
    return _linked(reader.steps)


def _linked(steps: list[Step]) -> list[Step]:
    """With each step's neighbours in its chain, and the others by their sides."""
    others: dict[tuple[Formula, Formula], Step] = {}
    for k, (first, second) in enumerate(itertools.pairwise([*steps])):
        if second.left is first.right and first.sign == second.sign == "=":
            steps[k] = replace(steps[k], after=second.right.formula)
            steps[k + 1] = replace(second, before=first.left.formula)
    steps = [replace(own, others=others) for own in steps]
    for own in steps:
        for left in (own.left.formula, own.repeated)[: 1 + bool(own.repeated)]:
            others.setdefault((left, own.right.formula), own)
    return steps


def _mathematics(section: Sequence[Sentence | Break]) -> Iterator[Mathematics]:
    return (
        own for sentence in section if isinstance(sentence, list) for own in sentence if isinstance(own, Mathematics)
    )


def _words(sentence: Sentence) -> list[Word]:
    """With a stop for each display, and the first formula of each inline one."""

    def word(own: Mathematics) -> Word:
        return "." if isinstance(own.source, Display) else notation.shown(own.items) or next(iter(own.formulas), EMPTY)

    return [own if isinstance(own, str) else word(own) for own in sentence]


def _is_plain(formula: Formula) -> bool:
    return (formula.parts[0] if formula.kind == "norm" else formula).kind in ("symbol", "number")


class _Reader:
    def __init__(self, context: Context, metric: set[str]) -> None:
        """`metric` has the signs of the norm and the inner product, if the document's subject gives them another sense."""
        self.context, self.steps = context, list[Step]()
        self._labelled: defaultdict[str, list[Fact]] = defaultdict(list)
        context.labelled = self._labelled
        self._sides: dict[int, list[Side]] = {}  # of each displayed chain
        self._previous, self._variable = Side(EMPTY, "it is empty"), EMPTY
        self._run: list[
            Formula
        ] = []  # the sides of the last displayed chain, after those of the rows that it continues
        self._notation = dict.fromkeys(metric, False)  # whether each sign that the text has explained is Euclid's
        self._mentions: dict[Formula, str] = {}  # what was not understood of each symbol since the last display
        self._since = ""  # the text of this sentence, after that of the last one if that had no display
        self._said = ""  # such a clause of the last sentence, if that had no display

    def _decider(self, own: Mathematics, nearby: Usage) -> Applies:
        return functools.partial(applies, (own.usage, nearby, self.context.usage))

    def label(self, section: Sequence[Sentence | Break], usage: Usage) -> None:
        """Read the displays, and keep the equations that have a label: a step may refer to a later one."""
        for sentence in (own for own in section if isinstance(own, list)):
            for k, own in enumerate(sentence):
                names = [
                    word.formulas[0] if isinstance(word, Mathematics) and word.formulas else word
                    for word in sentence[max(0, k - 1) : k + 4]
                ]
                if (
                    isinstance(own, Mathematics)
                    and own.formulas
                    and ("function" in names or ":" in [item.text for item in own.items[:4]])
                ):
                    first = side_of(
                        own.items[: next((k for k, item in enumerate(own.items) if item.text == ":"), None)],
                        lambda *_: (True, True),
                    )
                    usage.functions.add(first.formula.key)
        for own in _mathematics(section):
            if not isinstance(own.source, Display):
                continue
            decide = self._decider(own, usage)
            for chain in own.chains:
                self._sides[id(chain)] = sides = [side_of(items, decide) for items in chain.sides]
                for k, sign in enumerate(chain.signs):
                    if (
                        relation_of(sign) not in "=≔≡"
                        or sides[0].unread
                        or chain.role == "condition"
                        or has_condition(chain)
                    ):
                        break
                    where, labels = place_of(own.source, sign)
                    if not sides[k + 1].unread and (
                        k < 2 or k + 1 == len(chain.signs) or labels != place_of(own.source, chain.signs[k + 1])[1]
                    ):
                        for label in labels:
                            self._labelled[label] += both_ways([side.formula for side in sides[: k + 2]], where)

    def section(self, section: Sequence[Sentence | Break], usage: Usage) -> None:
        context = self.context
        context.advance(Span.SECTION)
        context.displayed = set()
        context.nearby, self._mentions, self._said, self._since = usage, {}, "", ""
        words = [
            word for sentence in section if isinstance(sentence, list) for word in sentence if isinstance(word, str)
        ]
        text = " ".join(words)
        context.groups = bool(_GROUPS.search(text))
        redefined = frozenset(notation.of_section([_words(own) for own in section if isinstance(own, list)]))
        scaled = {"scaled"} if cues.is_scaled(text) else set()
        context.matrices = any(word.startswith(_MATRICES) for word in words)
        for sentence in section:
            context.advance(Span.STATEMENT if isinstance(sentence, Break) else Span.SENTENCE)
            if isinstance(sentence, list):
                self._sentence(sentence, scaled, redefined)

    def _sentence(self, sentence: Sentence, traits: set[str], redefined: frozenset[str]) -> None:
        """What follows "where" is known before the display that it explains."""
        shown = [
            k for k, own in enumerate(sentence) if isinstance(own, Mathematics) and isinstance(own.source, Display)
        ]
        words = _words(sentence)
        self._notation.update(notation.explained(words))
        doubted = (own for own in (*redefined, *notation.setting(words)) if not self._notation.get(own))
        self.context.redefined = frozenset(doubted).union(
            own for own, is_usual in self._notation.items() if not is_usual
        )
        glosses = (
            k for k, own in enumerate(sentence) if own in GLOSSES and (own != "with" or words[k - 1] in (*".,(",))
        )
        gloss = next((k for k in glosses if shown and k > shown[0]), len(sentence))
        text = " ".join(own if isinstance(own, str) else "#" if k in shown else "x" for k, own in enumerate(sentence))
        relations = sum(len(chain.signs) for own in _mathematics([sentence]) for chain in own.chains)
        self._since += f" {text}"
        traits = traits | cues.traits_of(text, relations) | ({"property"} if cues.has_property(self._since) else set())
        first = shown[0] if shown else len(sentence)
        self._mentions.update(prose.mentions(words))
        for name, other in prose.ties(words):
            self.context.nearby.ties[name].add(other)
        self.context.nearby.dependent.update(prose.dependent(words))
        self.context.ranges = [span for own in _mathematics([sentence]) for span in ranges_of(own)]
        for k in [*range(first), *range(gloss, len(sentence)), *range(first, gloss), *(k for k in shown if k > gloss)]:
            if isinstance(own := sentence[k], str):
                continue
            start = max([0, *(j for j in shown if j < k)])
            before = {word for word in sentence[start:k] if isinstance(word, str)}
            span = (
                Span.SENTENCE
                if before & _CONDITIONAL
                else Span.DOCUMENT
                if k in shown or before & {"define", "denote"}
                else Span.SECTION
            )
            if k not in shown:
                near = {word for word in words[max(0, k - 6) : k] if isinstance(word, str)}
                description = described(words, k).merged(Declaration(arbitrary=bool(near & _ARBITRARY)))
                if not own.chains and own.formulas and re.match(_NAMING, " ".join(map(str, words[k + 1 : k + 3]))):
                    self.context.forget(own.formulas[0], kept=Span.SECTION)
                self._inline(
                    own,
                    description,
                    span,
                    any(word in ("let", "consider", *_ARBITRARY) for word in words[max(0, k - 3) : k]),
                )
            elif k > gloss and own.chains and id(own) not in self._sides:
                self._sides[id(own)] = []
                for chain in own.chains:
                    self._state(own, chain, self._sides[id(chain)][:2], Span.SENTENCE)
            else:
                cited = [
                    word[len(REFERENCE) : -1]
                    for j, word in enumerate(sentence[start:k], start)
                    if isinstance(word, str) and word.startswith(REFERENCE) and _GOALS.isdisjoint(words[:j][-4:])
                ]
                end = min([len(sentence), *(j for j in shown if j > k)])
                lead, rest = words[start + (start in shown and start < k) : k], words[k + 1 : end]
                said = prose.unexplained(lead, leads=True) or prose.unexplained(rest, leads=end < len(sentence))
                inferred = {"inferred"} if self._said and not said and prose.infers(lead) else set()
                said, around = said or self._said * prose.infers(lead), said or prose.unexplained(lead) or self._said
                is_case = bool(CASE.match(next((str(word) for word in rest if word != ","), ""))) or prose.restricts(
                    rest
                )
                self.context.qualifier = prose.qualifier(lead) or prose.qualifier(rest)
                self.context.ranges += [
                    Range(index, EMPTY, EMPTY) for index in prose.qualified(lead) | prose.qualified(rest)
                ]
                if is_case or "for" in rest[:2]:
                    self._bound(sentence[k + 1 : end])
                self._display(
                    own, traits | inferred | ({"defines"} if k > gloss else set()), cited, span, (said, around), is_case
                )
        self._since = "" if shown else text
        if shown:
            self._mentions = {}
            displays = (own for own in _mathematics([sentence]) if isinstance(own.source, Display))
            self.context.displayed.update(
                family(name) for own in displays for side in own.formulas for name in side.free
            )
        if sentence:
            self._said = "" if shown else prose.unexplained(words)

    def _bound(self, following: Sentence) -> None:
        """Tell the context of the inequalities that follow a display."""
        for own in _mathematics([following]):
            for chain in own.chains:
                sides = [side_of(items, self._decider(own, self.context.nearby)).formula for items in chain.sides]
                for left, sign, right in zip(sides, chain.signs, sides[1:], strict=False):
                    self.context.conditions += inequalities(left, sign.text, right) if left and right else []

    def _inline(self, own: Mathematics, description: Declaration, span: Span, anew: bool) -> None:
        decide = self._decider(own, self.context.nearby)
        if own.chains:
            chain = own.chains[0]
            names = [side_of(items, decide).formula for items in (*chain.subjects, chain.sides[0])]
        else:
            names = []
            with contextlib.suppress(Unread):
                found = members_of((*(item for item in own.items if item.text != "."),), decide)
                names = (
                    [*found.parts[: len(f.signs_of(found).partition(":")[0]) + 1]] if found.text[:1] == " " else [found]
                )
        if description.rank == 2:  # as in "matrices A(t) and B(t)"
            names = [name.parts[0] if name.kind == "call" and is_capital(name.parts[0]) else name for name in names]
        for name in (name for name in names if name.kind == "symbol"):
            self.context.declare(
                name,
                description,
                min(span, Span.SECTION)
                if description.low
                else max(span, Span.SECTION)
                if description.rank
                else Span.SECTION,
                anew,
            )
        for chain in own.chains:
            self._state(own, chain, [side_of(items, decide) for items in chain.sides], span)

    def _state(
        self, own: Mathematics, chain: Chain, sides: Sequence[Side], span: Span, before: Sequence[Formula] = ()
    ) -> None:
        """Tell the context of a chain's relations. Its first side gets its first value and its last.

        It continues the sides `before` it.
        """
        context, formulas, signs = self.context, [side.formula for side in sides], [*map(relation_of, chain.signs)]
        token = own.source.tokens[chain.signs[0].first]
        where = (
            place_of(own.source, chain.signs[len(sides) - 2])[0]
            if isinstance(own.source, Display)
            else f"line {token.line}"
        )
        if any(item.text == "…" for items in chain.rest for item in items):  # as in i = 1, …, n
            return
        subjects = [side_of(items, lambda *_: (True, True)).formula for items in chain.subjects]
        for k, (left, sign, right) in enumerate(zip(formulas, signs, formulas[1:], strict=False)):
            is_run = {*signs[: k + 1]} <= {*"=≔≡"}
            run = [*before, *formulas[bool(before) : k + 2]]
            if left and right and (chain.role == "condition" or not isinstance(own.source, Display)):
                context.conditions += inequalities(left, sign, right)
            if left.text == "‖" and sign in "=≔" and not (k or left.parts[1]) and right.kind in ("binder", "sum"):
                self._notation[notation.NORM] = False
            if left.text == "⟨,⟩" and sign in "=≔" and not k and all(part.kind == "symbol" for part in left.parts):
                is_given = sign == "≔" or not isinstance(own.source, Display) or right.kind in ("add", "integral")
                if (is_given and right.free) or left.free < right.free:
                    is_usual = right.kind == "mul" and right.free == left.free
                    is_form = is_usual or right.kind in ("mul", "integral", "sum") or notation.FORM in context.redefined
                    self._notation.update({notation.FORM: is_usual, notation.INNER: is_form})
            if not (left and right):
                context.constrain(left or right, min(span, Span.SECTION))
            elif sign == "≕" or (
                k and sign in "=≔" and right.kind == "symbol" and not context.defines(right) and right not in left.free
            ):
                context.state(right, "=", left, where, span, run[-2:])
            elif not is_run:
                for name in [left, *(name for name in subjects if not k and name.kind == "symbol")]:
                    context.state(name, sign, right, where, span)
            if is_run and k and left.kind == "call" and right:
                context.state(left, "=", right, where, span, run[-2:])
            if is_run and formulas[0] and right and k in (0, len(formulas) - 2):
                context.state(formulas[0], "=", right, where, span, run)
                if (not k and not (is_name(left) or formulas[2:])) or rational(right) is not None:
                    context.constrain(Formula("list", " = ", (formulas[0], right)), min(span, Span.SECTION))

    def _display(
        self, own: Mathematics, traits: set[str], cited: list[str], span: Span, said: tuple[str, str], is_case: bool
    ) -> None:
        """`said` has a clause on it that was not understood, and any such clause in its sentence or the one before.

        `is_case` tells that a condition follows it.
        """
        display, context = own.source, self.context
        assert isinstance(display, Display)
        faults = [(token, token.text[1:]) for token in display.tokens if token.text.startswith(FAULT)]
        if display.tokens and (own.fault or (faults and not own.chains)):
            token, why = faults[0] if faults else (display.tokens[0], str(own.fault))
            self.steps.append(
                Step(Place(token.file, token.line), f"line {token.line}", "", Side(EMPTY, why), "=", Side(EMPTY))
            )
        for k, chain in enumerate(own.chains):
            sides = self._sides[id(chain)]
            is_bound = len(sides) < 4 and all(_is_plain(side.formula) for side in sides)
            if k and (
                any(item.text == "…" for items in chain.rest for item in items)
                or (is_bound and not chain.leads and chain.signs[0].text in "<>≤≥")
                or chain.signs[0].text == "∈"
            ):
                chain.role = "condition"
            if chain.role != "main":
                self._state(own, chain, sides, Span.SENTENCE)
        above: list[Side] = []
        asides = " ".join(item.text.lower() for item in own.items if item.text.startswith(TEXT) or "mod" in item.text)
        traits = traits | ({"denial"} if cues.denies(asides) else set())
        traits = traits | {"condition" for chain in own.chains if chain.role == "condition"}
        is_short = sum(len(chain.signs) for chain in own.chains) < _LONG_CHAIN
        for chain in (chain for chain in own.chains if chain.role != "condition"):
            sides = [*self._sides[id(chain)]]
            is_open = not chain.sides[0]
            sides[0] = self._previous if is_open else sides[0]
            is_equation = bool(above) and not above[0].unread and not above[-1].unread
            repeats = is_equation and above[0].formula == sides[0].formula and relation_of(chain.signs[0]) == "="
            for k, sign in enumerate(chain.signs):
                if not chain.sides[k + 1] and sign is chain.signs[-1] and (k or is_open or sides[0].formula):
                    break  # the next display repeats the sign
                left, right = above[-1] if repeats and not k else sides[k], sides[k + 1]
                self._variable = next(
                    (part.parts[3] for part in left.formula.walk() if part.kind == "integral"), self._variable
                )
                stated = left.formula.free | right.formula.free
                mention = next((text for name, text in self._mentions.items() if name in stated), "")
                remarks = [*(item for part in sign.args for item in part), *chain.remarks.get(k + 1, ())]
                flags = {
                    "continues": bool(k) or is_open, "repeats": repeats and not k, "implied": chain.implied,
                    "joined": bool({k, k + 1} & chain.doubtful), "remark": bool(remarks), "defines": chain.role == "gloss",
                    "property": cues.has_property(mention),
                    "zero": any(side.formula == f.number(0) for side in sides), "opens": not k and bool(chain.signs[1:]),
                }  # fmt: skip
                first, last = (chain.sides[k] or [sign])[0], (chain.sides[k + 1] or [sign])[-1]
                premise = (*(side.formula for side in above),) if is_equation and not (k or repeats or is_open) else ()
                token = display.tokens[sign.last if sign.args else sign.first]
                notes = [
                    word
                    for item in remarks
                    for word in re.findall(r"(?<![\\\w])[a-z]{2,}", item.text.lower())
                    if not item.text.startswith(REFERENCE)
                ]
                self.steps.append(
                    Step(
                        Place(token.file, token.line), place_of(display, sign)[0], printed(display.tokens, first, last),
                        left, relation_of(sign), right, frozenset(traits | {name for name, holds in flags.items() if holds}),
                        context.knowledge([left.formula, right.formula, *premise[:1], *premise[-1:]], [*references(remarks), *cited]),
                        self._variable, premise, sides[k].formula if left is not sides[k] else EMPTY,
                        unexplained=prose.unexplained(notes) or (said[0] or mention) * is_short, remote=said[1] * is_short,
                    )
                )  # fmt: skip
            is_demand = "equation" in traits and not is_name(sides[0].formula)
            before = self._run if repeats else []
            if not (is_case or has_condition(chain)):
                self._state(own, chain, sides, min(span, Span.STATEMENT) if is_demand else span, before)
            elif any(bound.free & sides[0].formula.free - {sides[0].formula} for bound in context.conditions):
                self._state(own, chain, sides, Span.SENTENCE, before)
            else:  # no condition can go with it
                context.constrain(f.listing(sides[0].formula, sides[-1].formula), Span.SECTION)
            self._run = [*before, *(side.formula for side in sides[bool(before) :])]
            above, self._previous = (
                sides if {*map(relation_of, chain.signs)} == {"="} else [],
                sides[-1 if chain.sides[-1] else -2],
            )
