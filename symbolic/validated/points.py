"""Terms that hold flows, at one point."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from flint import arb

from ..core import balls
from ..core.conditions import Condition, Role, is_rough
from ..core.derivatives import diff, in_place_of
from ..core.flows import FLOWS, System, posed
from ..core.functions import Ball
from ..core.terms import ONE, ZERO, Substitution, Term, postorder, rebuild, replaced, symbol, unused
from .series import Unenclosed
from .solver import Budget, solve


def enclose(
    roots: Sequence[Term], conditions: Sequence[Condition], point: balls.Point, bits: int, budget: Budget
) -> list[Ball]:
    """Balls around the terms. It raises Unenclosed unless the conditions certainly hold, and every flow exists."""
    needed = [_along(c) if c.over and _has_flows([c.term]) else c for c in conditions if c.role is not Role.GIVEN]
    terms, values = _solved([*map(_unnested, (*roots, *(c.term for c in needed)))], point, bits, budget)
    stated = [replace(c, term=item) for c, item in zip(needed, terms[len(roots) :], strict=True)]
    if balls.Conditions(stated).unmet(values):
        raise Unenclosed
    return balls.Enclosure(terms[: len(roots)])(values, max(balls.PRECISION, 2 * bits))


def _has_flows(roots: Sequence[Term]) -> bool:
    return any(item.op in FLOWS for item in postorder(roots))


def _along(condition: Condition) -> Condition:
    """A condition over a path, as the existence of a flow that ends where it fails."""
    if len(condition.over) > 1:
        raise Unenclosed
    time, state = symbol(condition.over[0]), next(unused("y", [condition.term]))
    system, values = posed([state], time, [ZERO], [(condition.term, condition.relation)])
    return Condition(system.lasts([ZERO, ONE, ZERO, *values]), ">")


def _solved(roots: Sequence[Term], point: balls.Point, bits: int, budget: Budget) -> tuple[list[Term], dict[str, Ball]]:
    """The terms with a symbol for each flow, and the point with their values. Flows with the same arguments share a solve."""
    values: dict[str, Ball] = dict(point)
    groups: dict[tuple[System, tuple[Term, ...]], list[Term]] = {}
    for item in postorder(roots):
        if item.op in FLOWS:
            groups.setdefault((item.solution.system, item.args), []).append(item)
    symbols: dict[Term, Term] = {}
    names = unused("flow", roots)
    for (system, args), items in groups.items():
        given = balls.Enclosure(replaced(arg, symbols) for arg in args)(values, max(balls.PRECISION, 2 * bits))
        found = solve(system, frozenset(item.solution.orders for item in items), given, bits, budget)
        for item in items:
            symbols[item] = next(names)
            values[symbols[item].name] = found[item.solution[1:]] if item.op == "flow" else arb(1)
    return [replaced(root, symbols) for root in roots], values


def _unnested(root: Term) -> Term:
    """An equal term with no flow in the rates of another."""
    if not _has_flows([root]):
        return root
    done: dict[Term, Term] = {}
    for item in postorder([root]):
        done[item] = rebuild(item, [done[arg] for arg in item.args])
        if done[item].op in FLOWS and _has_flows(done[item].solution.system.terms):
            done[item] = _unnested(in_place_of(done[item], functools.partial(_joined, done[item])))
    return done[root]


def _joined(outer: Term, args: Sequence[Term]) -> Term:
    """The outer flow on these arguments, with more unknowns for the flows in its rates that run along with it."""
    system, (start, end, *values) = outer.solution.system, args
    time, *unknowns = (symbol(f"#joined.{k}") for k in range(1 + len(system.rates)))
    put = system.at(time, [*unknowns, *values[len(unknowns) :]])
    rates, initial = [_unnested(put(rate)) for rate in system.rates], values[: len(unknowns)]
    conditions = [(_unnested(put(item)), relation) for item, relation in system.conditions]
    moving, parts = {own.name for own in (time, *unknowns)}, dict[Term, Term]()

    def pending() -> list[Term]:
        order = postorder([*rates, *(item for item, _ in conditions)], lambda t: t.free.isdisjoint(moving))
        return [item for item in order if item.op in FLOWS and item not in parts]

    while found := pending():
        item, inner = found[0], found[0].solution.system
        fixed = all(arg.free.isdisjoint(moving) for arg in (item.args[0], *item.args[2:]))
        if not fixed or is_rough(inner.flow(item.args)[0]) or item.args[1].free & moving != {time.name}:
            raise Unenclosed
        if item.op == "lasts":
            there = inner.at(item.args[1], [*inner.flow(item.args), *item.args[2 + len(inner.rates) :]])
            conditions += [(there(own), relation) for own, relation in inner.conditions]
            conditions += [(1 + own**2, ">") for own in inner.flow(item.args)]  # so that they are solved for
            parts[item] = ONE
        else:
            parts[item] = symbol(f"#joined.{1 + len(unknowns)}")
            unknowns.append(parts[item])
            rates.append(_unnested(diff(item, time.name)))
            initial.append(Substitution({time.name: start})(item))
    stated = [(replaced(item, parts), relation) for item, relation in conditions]
    joined, parameters = posed(unknowns, time, [replaced(rate, parts) for rate in rates], stated)
    if _has_flows(joined.terms):
        raise Unenclosed
    whole = [start, end, *initial, *parameters]
    return joined.lasts(whole) if outer.op == "lasts" else joined.flow(whole)[outer.solution.component]
