"""A claim in a paper's notation, with all that it mentions defined."""

from __future__ import annotations

import re

from ...model.record import Display
from ...model.suite import Claim
from ...model.syntax import Syntax
from ...proofs.domain import domain_in_words
from ...readers.text.parser import names_reached, parse
from .forms import with_conventions
from .printer import Printer
from .quoting import quoted
from .tree import SIGNS

_FROM_ZERO = r"(?<!\\int)_\{[^{}]*0"  # a subscript or a sum that may count from 0


def display(claim: Claim) -> Display | None:
    """A text that is all LaTeX is quoted, unless its entries count from 0. Any other is printed from the syntax that was checked."""
    if not (claim.statement and claim.check):
        return None
    spelling, heads = claim.spelling, {head.partition("(")[0]: head for head in claim.definitions}
    plain = {head: spelling.translations.get(text, text) for head, text in claim.definitions.items()}
    checked = spelling.translations.get(claim.check, claim.check)
    printer = Printer(checked, plain, domain_in_words(claim), spelling.marks)

    def printed(text: str) -> str | None:
        known = len(printer.terms)
        found = printer(read := spelling.translations.get(text, text))
        own = (whole := re.fullmatch(r"\s*\$\$?([^$]+)\$?\$\s*", text)) and quoted(whole[1])
        if own and not (found and re.search(r"[\w)\]]\[", read) and re.search(_FROM_ZERO, own)):
            del printer.terms[known:]
            return own
        if not found:
            printer.mentioned += re.findall(r"\w+", text)
        return found

    def free_in(name: str) -> str:
        """The names in its definition, without its parameters."""
        head = heads.get(name, "")
        return " ".join({*re.findall(r"\w+", plain.get(head, ""))} - {*re.findall(r"\w+", head)})

    def definition(head: str) -> str | None:
        text, seen, known = claim.definitions[head], {head}, len(printer.mentioned)
        while (other := text.strip()) in claim.definitions and other not in {*seen, *printer.mentioned}:
            text, seen = claim.definitions[other], {*seen, other}
        spelt = re.findall(r"\w+", head)
        name, *parameters = (printer.name(own).latex for own in spelt)
        for other in sorted(heads.keys() & free_in(spelt[0]).split()) if parameters else ():
            for own in sorted({*spelt[1:]} & {*names_reached([free_in(other)], free_in)}):
                letter, inner = printer.name(own).latex, printer.name(other).latex
                printer.terms.append(f"the ${letter}$ in ${inner}$ is not the argument of ${name}$")
        del printer.mentioned[known:]
        return (found := printed(text)) and name + f"({', '.join(parameters)})" * bool(parameters) + f" = {found}"

    if not (check := printed(claim.check)):
        return None
    typed, read = parse(claim.check), parse(checked)
    relations = {text: printed(text) for text in claim.assume if not text.endswith(" is evaluated")}
    for k, sign in enumerate(read.signs if 1 < len(read.signs) == len(typed.signs) else ()):
        left, right = (printer.piece(own).latex for own in read.parts[k : k + 2])
        relations[link_of(typed, k)] = f"{left} {SIGNS.get(sign, sign)} {right}"
    printer.mentioned += re.findall(r"\w+", " ".join(own for own in domain_in_words(claim) if own not in relations))
    definitions: dict[str, str | None] = {}
    for name in printer.mentioned:  # which grows meanwhile
        if (head := heads.get(name)) and head not in definitions:
            definitions[head] = definition(head)
    terms = (with_conventions(own, claim.statement.conventions) for own in printer.terms if own)
    return Display(check, definitions, [*dict.fromkeys(terms)], relations)


def link_of(chain: Syntax, k: int) -> str:
    return f"{chain.parts[k]} {chain.signs[k]} {chain.parts[k + 1]}"
