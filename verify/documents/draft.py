"""A document's steps as a claim file, with the symbols and definitions that were inferred."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from ..model.errors import InputError, printable
from ..model.record import ClaimRecord, Json, ReportRecord
from ..readers.statements import claim_of

_HEAD = """# Drafted by Egregium. Correct the symbols and the readings, then run: egregium check FILE
# `says` has each step as printed. `check` has it in LaTeX too, where that means what was read.
"""


def _toml(value: Json) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_toml(own)}' for key, own in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    text = printable(str(value))
    if "\\" in text and "'" not in text:
        return f"'{text}'"
    return (
        f"'''{text} '''"
        if "\\" in text and "'''" not in text
        else json.dumps(text.replace("\\", "\\ "), ensure_ascii=False)
    )


def _renamed(value: Json, names: Mapping[str, str]) -> Json:
    if isinstance(value, Mapping):
        return {key: _renamed(own, names) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_renamed(own, names) for own in value]
    return re.sub(r"'[^']*'|R\^|\w+", lambda match: names.get(match[0], match[0]), value)


def _as_assumptions(name: str, spec: Json) -> list[str] | None:
    """A scalar's range, which may differ from step to step."""
    text = {"positive": "(0, oo)", "nonnegative": "[0, oo)", "real": "(-oo, oo)"}.get(str(spec), str(spec))
    if not (ends := re.fullmatch(r"([(\[])(\S+), (\S+)([)\]])", text)):
        return None
    low, high = f"{name} >{'=' * (ends[1] == '[')} {ends[2]}", f"{name} <{'=' * (ends[4] == ']')} {ends[3]}"
    return [own for own in (low, high) if not own.endswith("oo")]


def _statement(step: ClaimRecord, symbols: dict[str, Json]) -> dict[str, Json]:
    """The keys of its claim. A name that an earlier step declared otherwise gets a number."""
    names: dict[str, str] = {}
    assume, own = [*step.assume], step.symbols or {}
    texts = " ".join([step.check or "", *step.definitions.values(), *assume])
    local = {*re.findall(r"\w+", texts)} - own.keys()
    for name, spec in sorted(
        own.items(), key=lambda item: (item[1] != "positive integer", isinstance(item[1], Mapping))
    ):
        bounds = _as_assumptions(name, spec)
        spec, assume = "real" if bounds is not None else _renamed(spec, names), [*assume, *(bounds or ())]
        options = (name + f"_v{k}" * (k > 1) for k in range(1 + (name in ("beta", "gamma", "E")), len(symbols) + 3))
        names[name] = next(new for new in options if new not in local and symbols.setdefault(new, spec) == spec)
    found = {
        "check": _renamed(step.check, names),
        "assume": _renamed(assume, names),
        "let": _renamed(step.definitions, names),
    }
    declared = [[name, symbols[name]] for name in names.values()]
    try:
        plain, latex = (
            claim_of({**found, "check": text, "symbols": declared}) for text in (found["check"], f"${step.printed}$")
        )
        found["check"] = latex.check if plain.statement == latex.statement and not latex.further else plain.check
    except InputError:
        pass
    return {key: value for key, value in found.items() if value}


def claim_file(report: ReportRecord) -> str:
    symbols: dict[str, Json] = {}
    claims = []
    for step in report.claims:
        keys = {"id": step.id[-200:], "where": step.where, "says": step.printed}
        keys |= {"unchecked": f"{step.why}: {step.reason}"} if step.why else _statement(step, symbols)
        lines = [f"{key} = {_toml(value)}" for key, value in keys.items() if value]
        lines += [f"# check = {_toml(step.check)}"] * bool(step.why and step.check)
        lines += [printable(f"# {name} is {latex}") for name, latex in (step.quantities or {}).items()]
        claims.append("\n".join(["[[claim]]", *lines, ""]))
    declared = "".join(f"{name} = {_toml(spec)}\n" for name, spec in symbols.items())
    return "\n".join([_HEAD, f"title = {_toml(report.title)}\n", f"[symbols]\n{declared}", *claims])
