"""A claim about the SymPy objects and torch modules that the user holds. They are put into the claim language."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy

from ..model.errors import InputError
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options
from ..model.suite import Module
from ..readers.document import head_of
from ..readers.inline import ID, Context, suite_for
from ..readers.python import Name, Translator, WithCoords
from ..readers.text.parser import plain
from .results import Result
from .runner import run


def as_field(body: object, coords: Sequence[Name], time: Name | None = None) -> WithCoords:
    """A vector field, from a torch module or function of (t, x), or from SymPy components."""
    return WithCoords("field", body, coords, time)


def as_map(body: object, coords: Sequence[Name]) -> WithCoords:
    """A map, from a torch module or function of x, or from SymPy components."""
    return WithCoords("map", body, coords)


def check_claim(
    claim: str | sympy.Basic,
    /,
    *,
    symbols: Mapping[Name, object] | None = None,
    assume: object = (),
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    device: str = "cpu",
    exact_only: bool = False,
    **objects: object,
) -> Result:
    """Check one claim, given in the claim language or as a SymPy relation. Each further keyword is a name in it.

    >>> from egregium.symbolic import Metric
    >>> from sympy import diag, sin, symbols
    >>> theta, phi = symbols("theta phi")
    >>> check_claim("ricci(g) == g", g=Metric([theta, phi], diag(1, sin(theta) ** 2)), exact_only=True)
    <claim: proved>
    """
    options, translator = Options(seed, timeout, device, exact_only, memory=memory), Translator()
    given = {translator.name(name): value for name, value in (symbols or {}).items()}
    let, networks, live = {}, {}, {}
    for name, value in objects.items():
        if isinstance(value, WithCoords) and callable(value.body):
            time = {} if value.time is None else {"time": translator.name(value.time)}
            coords = [value.coords] if isinstance(value.coords, str) and value.coords in given else value.coords
            networks[name] = {"role": value.role, "coords": [*map(translator.name, coords)], **time}
            live[plain(name)] = _copy(value.body, options)
        else:
            key, meaning = translator.definition(name, value)
            if str(meaning) != key:
                let[key] = meaning
    if isinstance(claim, bool | sympy.logic.boolalg.BooleanAtom):
        raise InputError(
            f"the claim is already {claim}: write sympy.Eq(left, right, evaluate=False), or pass it as text"
        )
    check = translator.whole(claim)
    stated = [*map(translator.whole, assume if isinstance(assume, list | tuple) else [assume])]
    if clash := sorted(translator.declared.keys() & {head_of(name)[0] for name in (*let, *networks)}):
        raise InputError(f"{clash[0]} names both a SymPy symbol and a keyword's object: rename one of them")
    declared = {**dict.fromkeys(translator.coordinates - let.keys(), "real"), **translator.declared, **given}
    context = Context(declared, let, [*translator.assumed, *translator.signs(given), *stated], None, networks, live)
    return run(suite_for(check, context, options), options, 1)[ID]


def _copy(module: Module, options: Options) -> Module:
    """The module in float64 on the device. It is copied here, since a worker cannot reach a GPU that this process has used."""
    if options.exact_only:
        return module
    import torch

    from ...numeric.models.modules import in_float64

    return in_float64(module, torch.device(options.device))
