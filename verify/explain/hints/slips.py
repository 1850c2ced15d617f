"""Slips that explain a whole claim: a factor, a convention, transposed indices, or one curvature for another."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ...model import tree
from ...model.record import Hint, HintKind
from ...model.tree import Node
from ...words.calculus import JACOBIAN
from ...words.conventions import applied, reordered
from ...words.geometry import SCALAR, SECTIONAL, tensor_of
from ...words.scalars import PI
from ...words.topic import meaning_of
from .trial import Trial, changed_in

_LARGEST_FACTOR = 1000
_LETTERS = "abcd"
_UNITS = {
    "": (1.0, tree.number(1)),
    "*pi": (math.pi, PI),
    "/pi": (1 / math.pi, tree.power(PI, -1)),
    **{f"*sqrt({n})": (math.sqrt(n), tree.power(tree.number(n), Fraction(1, 2))) for n in (2, 3)},
}
_RIEMANN_SLOTS = ("lijk", "lkij", "ijkl", "kijl")  # the orders that are in use
_SETTINGS = ("riemann_slots", "christoffel_slots", "riemann_sign", "ricci_sign")


def _visibly_fails(trial: Trial) -> bool:
    return not trial.fits(trial.relation) and all(
        np.isfinite(trial.values(side)).all() for side in (trial.relation.left, trial.relation.right)
    )


def _changed(trial: Trial, kind: HintKind, value: str, changes: Mapping[Node, Node]) -> Hint | None:
    relation = changed_in(trial.relation, changes)
    return trial.hint(kind, value, relation) if trial.fits(relation) else None


def factor(trial: Trial) -> Hint | None:
    if trial.relation.relation != "==" or trial.relation.written or not _visibly_fails(trial):
        return None
    left, right = trial.values(trial.relation.left), trial.values(trial.relation.right)
    k = np.argmax(abs(right))
    ratio = float(left.flat[k]) / (float(right.flat[k]) or math.inf)
    if not 1 / _LARGEST_FACTOR <= abs(ratio) <= _LARGEST_FACTOR:
        return None
    for name, (size, unit) in _UNITS.items():
        guess = Fraction(ratio / size).limit_denominator(_LARGEST_FACTOR)
        if trial.near(left, right * (guess * size)):
            scaled = tree.mul(tree.number(guess), unit, trial.relation.right)
            text = f"{guess}{name}".removeprefix("1*").replace("-1*", "-")
            return trial.hint("factor", text, replace(trial.relation, right=scaled))
    return None


def convention(trial: Trial) -> Hint | None:
    """The fewest settings of [conventions] under which the claim holds."""
    own = trial.statement.conventions
    tensors = [node for node in trial.nodes if meaning_of(node).convention]
    if not tensors or not _visibly_fails(trial):
        return None
    riemann, ricci = replace(own, riemann_sign=-own.riemann_sign), replace(own, ricci_sign=-own.ricci_sign)
    guesses = [riemann, ricci, replace(riemann, ricci_sign=ricci.ricci_sign)]
    guesses += [replace(own, riemann_slots=order) for order in _RIEMANN_SLOTS]
    guesses += [replace(own, christoffel_slots=order) for order in ("kij", "ijk")]
    guesses += [replace(riemann, riemann_slots=order) for order in _RIEMANN_SLOTS]
    stated = tuple(applied(own, node) for node in tensors)
    tried = {stated}
    for guess in guesses:
        if (found := tuple(applied(guess, node) for node in tensors)) not in tried:
            tried.add(found)
            changed = [key for key in _SETTINGS if getattr(guess, key) != getattr(own, key)]
            text = ", ".join(f"{key} = {json.dumps(getattr(guess, key))}" for key in changed)
            if hint := _changed(trial, "convention", text, dict(zip(stated, found, strict=True))):
                return hint
    return None


def _orders(node: Node) -> Iterator[tuple[int, ...]]:
    """The other orders of its indices that keep its shape, those that move the fewest first."""
    rank = len(node.shape)
    orders = itertools.permutations(range(rank)) if rank <= len(_LETTERS) else iter(())
    for order in sorted(orders, key=lambda order: sum(k != j for k, j in enumerate(order)))[1:]:
        if tuple(node.shape[k] for k in order) == node.shape:
            yield order


def _permuted(node: Node, order: tuple[int, ...]) -> Node:
    return reordered(node, _LETTERS[: len(order)], "".join(_LETTERS[k] for k in order))


def transposition(trial: Trial) -> Hint | None:
    """Try transposing the right side as a whole, then every Jacobian, then a matrix of symbols on one side."""
    relation = trial.relation
    if relation.relation != "==" or not _visibly_fails(trial):
        return None
    left, right = trial.values(relation.left), trial.values(relation.right)
    for order in _orders(relation.right):
        if trial.near(left, right.transpose(order)):
            turned = _permuted(relation.right, order)
            text = "the right side transposed" if len(order) == 2 else f"einsum('{turned.data}', right side)"
            if hint := trial.hint("transpose", text, replace(relation, right=turned)):
                return hint
    square = [node for node in trial.nodes if len(node.shape) == 2 and node.shape[0] == node.shape[1] > 1]
    inner = {arg for node in trial.nodes if meaning_of(node).adds_jacobians for arg in node.args}
    jacobians = {node: _permuted(node, (1, 0)) for node in square if node.op is JACOBIAN and node not in inner}
    if jacobians and (hint := _changed(trial, "transpose", "each Jacobian transposed", jacobians)):
        return hint
    for matrix in [node for node in square if matrix_name(node)][:3]:
        for name in ("right", "left"):
            side = getattr(relation, name)
            if (turned := tree.replaced(side, {matrix: _permuted(matrix, (1, 0))})) is not side:
                changed = replace(relation, left=turned) if name == "left" else replace(relation, right=turned)
                text = f"{matrix_name(matrix)} transposed on the {name} side"
                if trial.fits(changed) and (hint := trial.hint("transpose", text, changed)):
                    return hint
    return None


def matrix_name(node: Node) -> str | None:
    """The name of a declared matrix of symbols."""
    listed = node.op in (tree.ARRAY, tree.SYMBOL) and node.free
    return min(node.free).name if listed and node is tree.symbols(min(node.free).name, node.shape) else None


def sectional(trial: Trial) -> Hint | None:
    scalars = [node for node in trial.nodes if node.op is SCALAR and node.args[0].shape[0] > 1]
    planes = [node for node in trial.nodes if node.op is SECTIONAL]
    if not (scalars or planes) or not _visibly_fails(trial):
        return None
    mean = {node: tree.mul(tree.number(Fraction(1, math.perm(node.args[0].shape[0], 2))), node) for node in scalars}
    whole = {node: tensor_of(node.args[0], SCALAR, "") for node in planes}
    text = "the mean sectional curvature, scalar/(n(n - 1)), in place of the scalar curvature"
    if mean and (hint := _changed(trial, "sectional", text, mean)):
        return hint
    text = "the scalar curvature in place of the sectional curvature"
    return _changed(trial, "sectional", text, whole) if whole else None
