"""The source of the textbook functions that a script uses, with all that they use in turn."""

from __future__ import annotations

import ast
import functools
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from ...vocabulary import TOPICS
from ...words import textbook

_FOLDERS = dict.fromkeys(Path(str(resources.files(topic.package))) for topic in TOPICS)
_TEXTBOOKS = [file for folder in _FOLDERS if (file := folder / "textbook.py").is_file()]
_HERE, _BASE = Path(__file__).parent, Path(textbook.__file__).parent
_SHARED = [
    _HERE / "judgement.py",
    _BASE / "derivatives.py",
    _BASE / "solvers.py",
    _BASE / "tails.py",
    _BASE / "numerics.py",
]
_WITH_TORCH = [_HERE / "textbook_large.py", _HERE / "textbook_torch.py", _BASE.parent / "objects" / "loading.py"]
_FROM_SYMPY = ("Array", "Integer", "Rational", "Symbol", "symbols", "pi", "oo", "sqrt", "exp", "log", "erf")
_CIRCULAR = [f"{a}{name}{h}" for name in ("sin", "cos", "tan") for a in ("", "a") for h in ("", "h")]
_FORMULAS = "# The textbook formulas that the claim uses."
_ARITHMETIC = """\
# The rest is the same for every claim: how a formula becomes a number with a known error. Fractions are exact. Any other
# value is moved at random by as much as its error, so that lost digits show as a difference between two runs."""


@dataclass(frozen=True)
class Item:
    """A definition, or else an import from `module`, which is "" for a whole module."""

    source: str = ""
    module: str | None = None


def names_in(source: str) -> set[str]:
    """Those that the code reads and does not bind itself."""
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own.update(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return {name.id for name in names} - own - {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _unannotated(source: str) -> str:
    data = source.encode()
    starts = [0, *(found.end() for found in re.finditer(b"\n", data))]
    nodes = list(ast.walk(ast.parse(source)))
    signatures = {node.lineno for node in nodes if isinstance(node, ast.arg)}
    notes = [getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes]
    for note in sorted(filter(None, notes), key=lambda note: (note.lineno, note.col_offset), reverse=True):
        before = data[: starts[note.lineno - 1] + note.col_offset].removesuffix(b": ").removesuffix(b" -> ")
        after = data[starts[note.end_lineno - 1] + note.end_col_offset :]
        data = before + (b"=" + after[3:] if after.startswith(b" = ") and note.lineno in signatures else after)
    return re.sub(r"\(\n +(.*)\n *\):", r"(\1):", re.sub(r"  # (fmt|noqa): .*", "", data.decode()))


@functools.cache
def _statements(file: Path) -> dict[str, Item]:
    text = file.read_text(encoding="utf-8")
    lines, found = text.splitlines(), {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            found.update({alias.name: Item(module=getattr(node, "module", "")) for alias in node.names})
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            source = "\n".join(lines[first - 1 : node.end_lineno])
            found[getattr(node, "name", None) or source.partition(" ")[0]] = Item(source)
    return found


@functools.cache
def items(torch: bool) -> dict[str, Item]:
    """Every name that a script may take from us."""
    found = {"sys": Item(module=""), **dict.fromkeys([*_FROM_SYMPY, *_CIRCULAR], Item(module="sympy"))}
    found.update(dict.fromkeys(("device", "inf", "nan") * torch, Item(module="torch")))  # as torch prints values
    for file in _TEXTBOOKS + _SHARED + _WITH_TORCH * torch:
        found.update(_statements(file))
    return found


@functools.cache
def _read(item: Item) -> tuple[str, set[str]]:
    source = _unannotated(item.source)
    return source, names_in(source)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def copied(names: Iterable[str], torch: bool) -> tuple[str, list[str], list[str]]:
    """The import statements, the definitions, and the packages to install."""
    known = items(torch)
    needed = sorted(known.keys() & set(names))
    for name in needed:
        needed += sorted((_read(known[name])[1] & known.keys()) - set(needed))
    imports: dict[tuple[bool, str], list[str]] = {}
    for name in sorted(needed):
        if (module := known[name].module) is not None:
            imports.setdefault((bool(module), module or name), []).append(name)
    groups = [
        "\n".join(
            f"from {module} import {', '.join(own)}" if parts else f"import {module}"
            for (parts, module), own in sorted(imports.items())
            if _is_standard(module) is standard
        )
        for standard in (True, False)
    ]
    sources = {name: _read(item)[0] for name, item in known.items() if name in needed and item.source}
    formulas = [sources.pop(name) for file in _TEXTBOOKS for name in _statements(file) if name in sources]
    definitions = [*[_FORMULAS] * bool(formulas), *formulas, _ARITHMETIC, *sources.values()]
    return "\n\n".join(groups), definitions, sorted({module for _, module in imports if not _is_standard(module)})
