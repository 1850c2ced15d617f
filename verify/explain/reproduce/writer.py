"""A refuted claim as a standalone script."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

import mpmath

from ...model import tree
from ...model.findings import Finding, Gap
from ...model.operations import Method, Origin
from ...model.suite import FUNCTION, OURS, Claim, Statement
from ...model.tree import ADD, MUL, SYMBOL, Node, is_a
from ...proofs import hypotheses
from ...search.restriction import MANY_ENTRIES
from ...search.space import Space
from . import frame, library
from .code import Code, Unwritable, literal
from .large import holds_a_large_network
from .names import Names, spelt
from .networks import Networks

FIRST_LINE = "# Written by Egregium. It does not need Egregium to run."
_OWN_NAMES = ("main", "left", "right", "point", "domain", "entry")
_SOLVED = (Method.FLOW, Method.INTEGRAL, Method.NETWORK)
_MOST_DIGITS, _FORMULA_DIGITS = 8000, 2500
_MOST_COMPARED = 1024  # entries
_CONVENTIONS = "The claim has its own signs or order of indices: main() applies them to the textbook's tensors."


def script(claim: Claim, space: Space, witness: Finding) -> str | None:
    """The source of a script that exits 0 only if the claim fails at the witness, or None if there can be none."""
    try:
        return _script(claim, space, witness)
    except Unwritable:
        return None


def _script(claim: Claim, space: Space, witness: Finding) -> str:
    assert claim.statement and witness.gap
    statement, values, torch = claim.statement, witness.case.values, space.uses(Method.NETWORK)
    formulas = {name: _filled(node, values) for name, node in space.stand_ins.items()}
    roots = [*statement.nodes, *(end for own in statement.ranges.values() for end in own.ends), *formulas.values()]
    nodes = list(tree.walk(roots))
    mentioned = [name for node in nodes for name in (*node.varied, *tree.data_in([node], SYMBOL))]
    mentioned += [name for function in space.functions for name in function.variables]
    arrays = tree.grouped([*statement.ranges, *(name for name in mentioned if name.origin is Origin.USER)])
    arrays |= {label: tree.symbol(label) for label in mentioned if label.origin is not Origin.USER}
    names = Names([*library.items(torch), *_OWN_NAMES])
    symbols = {stem: names.fresh(stem) for stem in arrays}
    networks = Networks(names, witness.case)
    titles = {**claim.spelling.names, **{function.applied(): function.name for function in space.functions}}
    code = Code(
        roots, names, {arrays[stem]: name for stem, name in symbols.items()}, titles, formulas, networks.function
    )
    relation = statement.relation
    left, right, component, note = relation.left, relation.right, witness.gap.component, ""
    if math.prod(left.shape) > _MOST_COMPARED and any(map(holds_a_large_network, (left, right))):
        left, right = (tree.index(side, component) if side.shape else side for side in (left, right))
        component, note = (), f"  # only the entry {list(component)} is compared"
    sides = [f"left = {code(left)}{note}", f"right = {code(right)}"]
    domain = ", ".join([*_domain(statement, code, symbols), *_elsewhere(statement, code)])
    entry = f", entry={component}" if component else ""
    given = {stem: _literals(node, values) for stem, node in statement.symbols.items()}
    varied = {own.name for node in nodes for own in node.varied} | {
        own.name for f in space.functions for own in f.variables
    }
    # SymPy would take minutes to write out the products of a large array of symbols.
    numbers = [stem for stem in given if len(arrays[stem].free) > MANY_ENTRIES and stem not in varied]
    point = ", ".join(f"{symbols[stem]}: {text}" for stem, text in given.items() if stem not in numbers)
    body = [
        *_declarations({stem: node.shape for stem, node in arrays.items() if stem not in numbers}, symbols),
        "",
        *(f"{symbols[stem]} = Array({given[stem]})  # a part of the counterexample" for stem in numbers),
        f"point = {{{point}}}  # the counterexample",
        "",
        *code.lines,
        *sides,
        "",
        f"domain = [{domain}]",
        f'return judge((left, "{relation.relation}", right), point, domain, {_settings(space, witness.gap)}{entry})',
    ]
    main = "def main():\n" + textwrap.indent("\n".join(map(_wrapped, body)).strip(), "    ")
    used = [name for part in (main, *networks.tables) for name in library.names_in(part)]
    imports, definitions, packages = library.copied({"sys", *used}, torch)
    return "\n\n\n".join([
        f"{FIRST_LINE}\n{_heading(claim, packages, networks.files)}\n\n{frame.opening(imports, torch)}",
        main,
        *networks.tables,
        *definitions,
        frame.closing(torch),
    ])  # fmt: skip


def _heading(claim: Claim, packages: list[str], files: list[str]) -> str:
    assert claim.statement is not None
    packages += ["safetensors"] * any(name.lower().endswith(".safetensors") for name in files)
    paragraphs = [
        f"Claim {claim.id}{f' ({claim.where})' if claim.where else ''}: {claim.check}",
        claim.says,
        claim.statement.conventions != OURS and _CONVENTIONS,
        "This script computes both sides at one point, from the claim's definitions. It exits 0 if the claim fails there, "
        "1 if it holds or says nothing there, 2 if the script cannot tell, and 3 if it cannot run. "
        f"You may edit the point or the formulas. It needs {', '.join(packages)}.",
        files and f"It reads {', '.join(files)}: name their folder as an argument, or run it from there.",
    ]
    printable = ("".join(c if c.isprintable() else " " for c in text) for text in paragraphs if text)
    return "\n".join(
        f"#\n{textwrap.fill(text, 110, initial_indent='# ', subsequent_indent='# ')}" for text in printable
    )


def _filled(node: Node, values: Mapping[str, Fraction]) -> Node:
    """A stand-in with its coefficients put in, and without the terms that this makes zero."""
    zero = tree.number(0)
    if is_a(node, SYMBOL):
        return tree.number(values[node.data]) if node.data.origin is Origin.COEFFICIENT else node
    args = [_filled(arg, values) for arg in node.args]
    if node.op is ADD:
        return tree.add(*[arg for arg in args if arg is not zero])
    if node.op is MUL:
        return zero if zero in args else tree.mul(*[arg for arg in args if arg is not tree.number(1)])
    return node.with_args(args)


def _declarations(sizes: Mapping[str, tuple[int, ...]], symbols: Mapping[str, str]) -> Iterator[str]:
    shown = {stem: stem if spelt(stem) == stem and stem not in symbols.values() else symbols[stem] for stem in sizes}
    if scalars := [stem for stem, shape in sizes.items() if not shape]:
        yield f'{", ".join(symbols[stem] for stem in scalars)} = symbols("{" ".join(shown[stem] for stem in scalars)}")'
    for stem, shape in sizes.items():
        if shape:
            yield f'{symbols[stem]} = symbol_array("{shown[stem]}", {", ".join(map(str, shape))})'


def _literals(node: Node, values: Mapping[str, Fraction]) -> str:
    """The values of a symbol or an array of symbols."""
    if node.shape:
        return f"[{', '.join(_literals(arg, values) for arg in node.args)}]"
    return literal(values.get(node.data_of(SYMBOL), Fraction(0)))


def _domain(statement: Statement, code: Callable[[Node], str], symbols: Mapping[str, str]) -> Iterator[str]:
    for stem, own in {name.name: own for name, own in statement.ranges.items()}.items():
        if own.nonzero:
            yield f'({symbols[stem]}, "!=", 0)'
        for end, sign in ((own.low, ">"), (own.high, "<")):
            if end:
                yield f'({symbols[stem]}, "{sign}{"=" * end.closed}", {code(end.value)})'
    for assumption in statement.assumptions:
        yield f'({code(assumption.left)}, "{assumption.relation}", {code(assumption.right)})'


def _elsewhere(statement: Statement, code: Code) -> Iterator[str]:
    """Each assumption on an unspecified function, on the way from its own point to each other use of the function."""
    for assumption, uses in hypotheses.uses(statement).items():
        condition = f'({code(assumption.left)}, "{assumption.relation}", {code(assumption.right)})'
        ends = [
            (
                use.part.data_of(FUNCTION).variables,
                tree.replaced(use.value, dict.fromkeys(map(tree.symbol, use.over), end)),
            )
            for use in uses
            for end in (tree.number(0), tree.number(1))
            if use.value
        ]
        for variables, end in dict.fromkeys(ends):
            yield f"*on_the_way({condition}, {code.item(list(variables))}, {code(end)})"


def _settings(space: Space, gap: Gap) -> str:
    """Enough digits to see the witness's gap, and a tolerance between that gap and the error of the arithmetic."""
    left, right, difference = (_magnitude(text) for text in (gap.left, gap.right, gap.difference))
    size, solved = max((side for side in (left, right) if side is not None), default=0), space.uses(*_SOLVED)
    tolerance = size - (5 if space.uses(Method.NETWORK) else 7 if solved else 20)
    if difference is not None:
        tolerance = min(tolerance, difference - (2 if gap.certified else 1))
    digits = min(size - tolerance + (3 if solved else 10), _MOST_DIGITS)
    most = 3 * digits if solved else max(digits, _FORMULA_DIGITS)
    # A solver's few digits do not show that two sides are equal. They can only confirm what exact algebra has found.
    ties = ", ties=False" if solved and difference is not None and space.statement.relation.relation in "<>" else ""
    return f'digits={digits}, most={most}, tolerance="1e{tolerance}"{ties}'


def _magnitude(text: str) -> int | None:
    """The power of ten, or None for zero."""
    size = 0 if text.startswith("[") else abs(mpmath.mpf(text))  # a ball around zero
    return int(mpmath.floor(mpmath.log10(size))) if 0 < size < mpmath.inf else None


def _wrapped(line: str) -> str:
    """A long assignment over several lines, with each row of a matrix on its own. One that holds text stays whole."""
    if len(line) <= 116 or line.startswith("return"):
        return line
    target, _, value = line.partition(" = ")
    value, mark, comment = value.partition("  # ")
    if '"' in value or "'" in value:
        return line
    wrap = textwrap.TextWrapper(108, break_long_words=False, break_on_hyphens=False).wrap
    rows = [piece for row in re.split(r"(?<=\],) (?=\[)", value) for piece in wrap(row)]
    return "\n".join([f"{target} = ({mark}{comment}", *(f"    {row}" for row in rows), ")"])
