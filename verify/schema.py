"""The keys of a claim file, as a JSON Schema. The readers take their keys and choices from these tables."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable
from typing import Literal, get_args, get_origin, get_type_hints

from .model.suite import OURS
from .papers.ricci_flows.settings import Settings
from .words.sets import SETS

Schema = dict[str, object]

EXPECTATIONS = ("holds", "proved", "refuted")
ROLES = ("field", "map")
ACTIVATIONS = ("tanh", "sigmoid", "softplus", "silu", "gelu", "sin", "identity", "relu", "leaky_relu", "elu")
ROWS = ("states", "metric", "strain", "ricci")
SIGNS = {"1": 1, "+1": 1, "+": 1, "-1": -1, "-": -1}
SETTINGS = get_type_hints(Settings, include_extras=True)

_TEXT: Schema = {"type": ["string", "number"]}
_EXPRESSION: Schema = {"type": ["string", "number", "array"]}


def _keys(**keys: tuple[Schema, str]) -> dict[str, Schema]:
    return {name: {"description": meaning, **value} for name, (value, meaning) in keys.items()}


def _table(keys: dict[str, Schema], *required: str) -> Schema:
    found: Schema = {"type": "object", "properties": keys, "additionalProperties": False}
    return {**found, "required": required} if required else found


def _named(value: Schema) -> Schema:
    """A table whose keys are the user's own names."""
    return {"type": "object", "additionalProperties": value}


def _list(item: Schema) -> Schema:
    """One item may stand alone."""
    return {"anyOf": [{"type": "array", "items": item}, item]}


def _one_of(choices: Iterable[object]) -> Schema:
    return {"enum": [*choices]}


def _such_as(examples: Iterable[str]) -> Schema:
    return {"type": "string", "examples": [*examples]}


def _orders(letters: str) -> Schema:
    return _such_as(map("".join, itertools.permutations(letters)))


def _setting(name: str) -> Schema:
    default = {"default": getattr(Settings, name)}
    if get_origin(SETTINGS[name]) is Literal:
        return _one_of(get_args(SETTINGS[name])) | default
    kind, least, most = get_args(SETTINGS[name])
    return {"type": "integer" if kind is int else "number", "minimum": least, "maximum": most, **default}


_SIGN = _one_of([1, -1, *SIGNS])
_RANGE = _such_as(
    [
        *("real", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "(0, 1)", "[0, 1]"),
        *("integer", "nonnegative integer", "positive integer", "R^n", "R^(m, n)", "tangent(p)", "distribution"),
        *(own.signature for own in SETS.values()),
    ]
)

CONVENTIONS = _keys(
    riemann_sign=(_SIGN, "−1 negates riemann and weyl"),
    ricci_sign=(_SIGN, "−1 negates ricci, scalar, einstein and homogeneous_ricci"),
    riemann_slots=(_orders(OURS.riemann_slots), "The order of the letters of Rˡᵢⱼₖ in riemann and weyl"),
    christoffel_slots=(_orders(OURS.christoffel_slots), "The order of the letters of Γᵏᵢⱼ in christoffel"),
)
SYMBOL = _keys(
    shape=(_list(_TEXT), "An array's sizes"),
    of=(_list(_TEXT), "The variables of an unspecified smooth function"),
    range=(_RANGE, "The range of each entry"),
)
NETWORK = _keys(
    role=(_one_of(ROLES), "Whether it is a vector field or a map"),
    coords=(_list(_TEXT), "The symbols that are its inputs"),
    layers=(_list(_TEXT), "A perceptron's widths, from the inputs to the outputs"),
    activation=(_such_as(ACTIVATIONS), "That of the hidden layers"),
    output_activation=(_such_as(ACTIVATIONS), "That of the last layer; none by default"),
    time=(_TEXT, "The symbol that is a field's last input"),
    weights=({"type": ["string", "object"]}, "A checkpoint's path, or a table of arrays. Without it the claim is about all weights"),
    prefix=(_list({"type": "string"}), "How the checkpoint's keys for this network begin"),
    module=(_such_as(["model.py:Field"]), "A torch module, which needs --allow-code"),
    arguments=({}, "Those of the module's constructor, as a list or a table"),
)  # fmt: skip
EXPERIMENT = {name: _setting(name) for name in SETTINGS} | _keys(
    like=(_TEXT, "An experiment above, whose settings are the defaults")
)
CLAIM = _keys(
    id=(_TEXT, "A unique name"),
    check=(_TEXT, "A relation, or a chain of them"),
    unchecked=(_TEXT, "In place of check: why the statement cannot be made formal"),
    where=(_TEXT, "Its place in the paper; by default that of the statement that it is under"),
    says=(_TEXT, "The claim in words, with the reading chosen"),
    title=(_TEXT, "A headline for the finding"),
    because=(_TEXT, "Why it fails, in your words"),
    rank=({"type": "integer", "minimum": 1}, "Its place among the report's findings"),
    under=(_TEXT, "The id of the statement that it is a variant or a control of"),
    assume=(_list(_TEXT), "Inequalities and equalities that narrow the domain"),
    let=(_named(_EXPRESSION), "Definitions for this claim"),
    each=(_list(_named(_EXPRESSION)), "Repeats: the product of a table's lists, or one for each table of a list"),
    repair=(_TEXT, "A corrected statement, which gets its own verdict"),
    expect=(_one_of(EXPECTATIONS), "It decides the exit code, never the verdict"),
)
TABLE = _keys(
    title=(_TEXT, "Its heading"),
    says=(_TEXT, "Its caption"),
    claims=(_list(_TEXT), "The ids of its rows"),
    at=(_named(_TEXT), "A rational number for each symbol"),
    left=(_TEXT, "The heading of the left sides"),
    right=(_TEXT, "The heading of the right sides"),
)
FIGURE = _keys(
    id=(_TEXT, "The name of its file, in small letters, digits and hyphens"),
    title=(_TEXT, "Its heading"),
    says=(_TEXT, "Its caption"),
    experiments=(_list(_TEXT), "The experiments that it shows"),
    rows=(_list(_one_of(ROWS)), "What it shows of each experiment"),
    claims=(_list(_TEXT), "In place of experiments: the ids of claims that state an order"),
)
_CHECKED_OR_NOT = {"oneOf": [{"required": ["check"]}, {"required": ["unchecked"]}]}
FILE = _keys(
    title=(_TEXT, "The report's title"),
    says=(_TEXT, "An introduction for the report"),
    conventions=(_table(CONVENTIONS), "The paper's own signs and order of indices"),
    symbols=(_named({"anyOf": [_RANGE, {"type": "array"}, _table(SYMBOL)]}), "Each symbol with its range"),
    define=(_named(_EXPRESSION), 'Named expressions. A key with arguments goes in quotes, as in "f(x)"'),
    networks=(_named(_table(NETWORK, "role", "coords")), "Perceptrons and torch modules"),
    experiments=(_named(_table(EXPERIMENT)), "Training runs"),
    claim=(_list(_table(CLAIM, "id") | _CHECKED_OR_NOT), "A statement to check"),
    table=(_list(_table(TABLE, "title", "claims")), "Both sides of some claims at one point"),
    figure=(_list(_table(FIGURE, "id", "title")), "A figure of experiments, or of orders of convergence"),
)


def as_json() -> str:
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "An Egregium claim file"}
    return json.dumps(heading | _table(FILE, "claim"), indent=2)
