"""The [experiments] and [[figure]] tables of a claim file."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from ..model.errors import Unavailable, suggestion
from ..model.suite import EXPERIMENT, UNAVAILABLE, Claim, Experiment, Figure, Setting
from ..model.tree import Node, is_a, walk
from ..words.measurements import ORDER
from .document import Section

# A choice, whose first option is its default, or a default with its least and greatest values.
_SETTINGS: dict[str, list[str] | tuple[float, float, float]] = {
    "data": ["spiral", "circles"],
    "points": (1000, 20, 20_000),
    "noise": (0.02, 0, 100),
    "noise_kind": ["gaussian", "uniform"],
    "coordinates": ["cartesian", "polar"],
    "scale": (1.0, 1e-6, 1e6),
    "width": (32, 0, 512),
    "pieces": (1, 1, 100),
    "horizon": (1.0, 1e-6, 1000),
    "steps": (8, 1, 200),
    "start": ["random", "identity"],
    "gain": (1.0, 0, 100),
    "logit_scale": (1.0, 1e-6, 1000),
    "epochs": (25, 0, 2000),
    "batch": (100, 1, 20_000),
    "rate": (0.01, 1e-9, 10),
    "beta2": (0.999, 0, 0.999999),
    "decay": (0.0, 0, 10),
    "clip": (0.0, 0, 1e6),
    "restarts": (0, 0, 20),
    "seeds": (5, 1, 100),
}
Matching = Callable[[Section, str], list[Claim]]
_ROWS = ("states", "metric", "strain", "ricci")


def experiment(name: str, table: Section, written: str, earlier: Mapping[str, Node]) -> Experiment:
    section = table.section(written, (*_SETTINGS, "like"))
    settings: dict[str, Setting] = {key: own[0] for key, own in _SETTINGS.items()}
    if "like" in section:
        settings = dict(_named(section, "like", section.text("like"), earlier).settings)
    for key in (key for key in section if key != "like"):
        if isinstance(allowed := _SETTINGS[key], list):
            settings[key] = section.choice(key, allowed)
            continue
        default, least, most = allowed
        try:
            settings[key] = value = type(default)(section.text(key))
        except ValueError:
            value = least - 1
        if not least <= value <= most:
            whole = "whole " * isinstance(default, int)
            section.mistakes.add(section.error(key, f"{key} is a {whole}number from {least:g} to {most:g}"))
    return Experiment(name, tuple(settings.items()))


def _named(section: Section, key: str, name: str, declared: Mapping[str, Node]) -> Experiment:
    known = {own: node.data for own, node in declared.items() if is_a(node, EXPERIMENT)}
    if name in declared and is_a(node := declared[name], UNAVAILABLE):
        raise Unavailable(node.data)
    if name not in known:
        raise section.error(key, f"{name} is not an experiment that stands above{suggestion(name, known)}")
    return known[name]


def figures(root: Section, declared: Mapping[str, Node], matching: Matching) -> tuple[Figure, ...]:
    found: dict[str, Figure] = {}
    for section in root.sections("figure", ("id", "title", "says", "experiments", "rows", "claims")):
        with section.noted():
            name = section.text("id")
            if not re.fullmatch("[a-z0-9][a-z0-9-]{0,60}", name) or name in found:
                raise section.error(
                    "id", "a figure's id names its file: it is its own, in small letters, digits and hyphens"
                )
            found[name] = _figure(name, section, declared, matching)
    return tuple(found.values())


def _figure(name: str, section: Section, declared: Mapping[str, Node], matching: Matching) -> Figure:
    shown = tuple(_named(section, "experiments", str(own), declared) for own in section.items("experiments"))
    rows = tuple(map(str, section.items("rows"))) or _ROWS
    if set(rows) - set(_ROWS):
        raise section.error("rows", f"rows are some of {', '.join(_ROWS)}")
    orders: list[str] = []
    for own in map(str, section.items("claims")):
        claims = [c for c in matching(section, own) if c.statement]
        stated = [c.id for c in claims if c.statement and any(n.op is ORDER for n in walk(c.statement.nodes))]
        if not stated:
            raise section.error("claims", f"no claim with the id {own} states an order")
        orders += stated
    if bool(shown) == bool(orders):
        raise section.error("id", "a figure shows either experiments or claims")
    return Figure(name, section.text("title"), section.optional("says"), shown, rows, tuple(orders))
