"""The [experiments] and [[figure]] tables of a claim file."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Literal, get_args, get_origin

from .. import schema
from ..model.errors import Unavailable, suggestion
from ..model.suite import EXPERIMENT, UNAVAILABLE, Claim, Experiment, Figure, Setting
from ..model.tree import Node, is_a, walk
from ..papers.ricci_flows.settings import Settings
from ..words.measurements import ORDER
from .document import Section

Matching = Callable[[Section, str], list[Claim]]


def experiment(name: str, table: Section, written: str, earlier: Mapping[str, Node]) -> Experiment:
    section = table.section(written, schema.EXPERIMENT)
    settings: dict[str, Setting] = asdict(Settings())
    if "like" in section:
        settings = dict(_named(section, "like", section.text("like"), earlier).settings)
    for key in (key for key in section if key != "like"):
        if get_origin(schema.SETTINGS[key]) is Literal:
            settings[key] = section.choice(key, get_args(schema.SETTINGS[key]))
            continue
        kind, least, most = get_args(schema.SETTINGS[key])
        try:
            settings[key] = value = kind(section.text(key))
        except ValueError:
            value = least - 1
        if not least <= value <= most:
            whole = "whole " if kind is int else ""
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
    for section in root.sections("figure", schema.FIGURE):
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
    rows = tuple(map(str, section.items("rows"))) or schema.ROWS
    if set(rows) - set(schema.ROWS):
        raise section.error("rows", f"rows are some of {', '.join(schema.ROWS)}")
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
