"""Hints for a claim with integer symbols, or on large arrays.

What mends it at one size or on one restriction may be an accident. So a change must hold at several sizes, or be proved.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ....symbolic.core import balls
from ...engine.instances import Instance
from ...engine.investigate import glance, investigate
from ...engine.proving import prove_as_arrays, prove_for_every_size
from ...engine.verdict import decide
from ...model import tree
from ...model.deadline import OutOfTime, within
from ...model.findings import Status
from ...model.options import Options
from ...model.record import Hint
from ...model.suite import Claim, Relation, Statement
from ...model.tree import INTEGER, Node
from ...readers.text.elaborate import Elaborator
from ...readers.text.source import Source
from ...search.integers import Values
from ...search.restriction import Restriction
from ...search.space import Space
from ...search.sweep import sweep
from ...words.arrays import TRANSPOSE, ZEROS, matmul
from ...words.exact import ExactRoute
from ...words.sets import has_symmetry
from .trial import HOLDING, NO_VALUE

Change = Callable[[Statement, Mapping[str, Node]], Statement]
"""From a statement and what its integers stand for. It raises _Unfit if it has no meaning there."""

_MOST_SECONDS, _FURTHER, _MOST_ARRAYS, _LARGEST_FACTOR = 2.0, 3, 4, 100
_SHAPES = ("1", "#", "(# - 1)", "(# + 1)", "(# - 2)", "(# + 2)", "#^2", "sqrt(#)", "#*(# - 1)", "#*(# + 1)", "2^#")
"""A factor is a fraction times one of these over another, in one integer."""


class _Unfit(Exception):
    pass


def family_hints(claim: Claim, failing: Instance, tried: Sequence[Instance], options: Options) -> list[Hint]:
    """The first slip that explains the claim, or else a property of its matrices. A transposition may have both."""
    found: list[Hint] = []
    seconds = min(options.timeout / 6, _MOST_SECONDS)

    def search() -> None:
        sizes = _Sizes(claim, failing, tried, replace(options, timeout=seconds / 2, exact_only=True))
        for guesses in (_factors, lambda own: _slips(own.arrays()), _properties):
            with contextlib.suppress(*NO_VALUE):
                found.extend(itertools.islice(filter(None, itertools.starmap(sizes.checked, guesses(sizes))), 1))
            if found and found[0].kind != "transpose":
                return

    assert claim.statement
    if claim.statement.relation.relation == "==" and failing.failure:
        with contextlib.suppress(OutOfTime, *NO_VALUE):
            within(seconds, search)
    return found


def large_hints(statement: Statement, restriction: Restriction, options: Options) -> list[Hint]:
    """The first slip that explains a claim on large arrays."""

    def guesses() -> Iterator[tuple[Hint, Change]]:
        ratio = _ratio(Space(restriction.statement), options.seed)
        number = Fraction(ratio if math.isfinite(ratio) else 0).limit_denominator(len(statement.ranges))
        if number and math.isclose(ratio, number, rel_tol=1e-12):
            yield Hint("factor", str(number)), functools.partial(_scaled, str(number))
        yield from _slips(_arrays(statement))

    def checked(hint: Hint, change: Change) -> Hint | None:
        with contextlib.suppress(_Unfit, *NO_VALUE):
            changed = change(statement, {})
            if _seems_to_hold(Space(restriction.with_relation(changed.relation)), options):
                return hint if prove_as_arrays(changed, options) else None
        return None

    if statement.relation.relation == "==":
        found = itertools.islice(filter(None, itertools.starmap(checked, guesses())), 1)
        with contextlib.suppress(OutOfTime, *NO_VALUE):
            return within(min(options.timeout / 6, _MOST_SECONDS), lambda: [*found])
    return []


class _Sizes:
    """The `instances` on which a change is tried: the one that fails, a few larger ones, and the smallest."""

    def __init__(self, claim: Claim, failing: Instance, tried: Sequence[Instance], options: Options) -> None:
        assert claim.family
        self._claim, self._family, self._options = claim, claim.family, options
        self.instances: list[tuple[Values, Statement]] = [(failing.values, failing.space.statement)]
        for step in range(_FURTHER):  # staggered, so that two integers do not grow in step
            values = {name: n + 1 + (step + k) % _FURTHER for k, (name, n) in enumerate(failing.values.items())}
            statement = self._family.at(values).statement
            assert statement
            self.instances.append((values, statement))
        self.instances[1:] = sorted(self.instances[1:], key=lambda own: sum(own[0].values()))
        self.instances += [(own.values, own.space.statement) for own in tried[:1] if own is not failing and own.judged]
        self.seed = options.seed

    def arrays(self) -> dict[str, Node]:
        """The arrays in the relation, at the largest of the sizes."""
        return _arrays(self.instances[_FURTHER][1])

    def at_a_glance(self, change: Change) -> list[Space]:
        """The changed instances if each has a meaning and holds at a few points, and otherwise none."""
        spaces = []
        for values, statement in self.instances:
            try:
                spaces.append(Space(change(statement, _nodes(values, values))))
            except _Unfit:  # such as a matrix that is square at some sizes only
                return []
            if not _seems_to_hold(spaces[-1], self._options):
                return []
        return spaces

    def checked(self, hint: Hint, change: Change) -> Hint | None:
        """The hint, if the changed claim holds at each of the sizes. It is proved only by a proof for all."""

        def changed(claim: Claim, values: Values) -> Claim:
            assert claim.statement
            return replace(claim, statement=change(claim.statement, _nodes(self._family.integers, values)))

        with contextlib.suppress(_Unfit, *NO_VALUE):
            if not (spaces := self.at_a_glance(change)):
                return None
            if self._family.general:
                family = replace(self._family, at=lambda values: changed(self._family.at(values), values))
                if prove_for_every_size(replace(changed(self._claim, {}), family=family), self._options)[0]:
                    return hint
            searched = (investigate(space, self._options, brief=True) for space in spaces[:2])
            if all(decide(evidence)[0] in HOLDING for evidence in searched):
                return replace(hint, proved=False)
        return None


def _arrays(statement: Statement) -> dict[str, Node]:
    used = {own.name for own in statement.relation.left.free | statement.relation.right.free}
    found = [(name, node) for name, node in statement.symbols.items() if node.shape and name in used]
    return dict(sorted(found[:_MOST_ARRAYS]))


def _seems_to_hold(space: Space, options: Options) -> bool:
    statuses = {finding.status for finding in glance(space, options)}
    return Status.HOLDS in statuses and not statuses & {Status.FAILS, Status.ONE_SIDED}


def _nodes(integers: Mapping[str, object], values: Values) -> dict[str, Node]:
    return {name: tree.number(values[name]) if values else tree.make(INTEGER, name) for name in integers}


def _factors(sizes: _Sizes) -> Iterator[tuple[Hint, Change]]:
    ratios = [(values, _ratio(Space(own), sizes.seed)) for values, own in sizes.instances[1 : _FURTHER + 1]]
    pairs = sorted(itertools.product(_SHAPES, repeat=2), key=lambda pair: len("".join(pair)))
    for (above, below), name in itertools.product(pairs, ratios[0][0]):
        sides = [(ratio * _shape(below, own[name]), _shape(above, own[name])) for own, ratio in ratios]
        scale = sides[-1][0] / (sides[-1][1] or math.nan)
        number = Fraction(scale if math.isfinite(scale) else 0).limit_denominator(_LARGEST_FACTOR)
        if number and all(math.isclose(a, number * b, rel_tol=1e-9, abs_tol=1e-12) for a, b in sides):
            text = _written(number, above, below).replace("#", name)
            yield Hint("factor", text), functools.partial(_scaled, text)
            return


@functools.cache
def _shape(text: str, value: int) -> float:
    with contextlib.suppress(*NO_VALUE):
        term = ExactRoute().scalar(_read(text.replace("#", "n"), {"n": tree.number(value)}))
        return balls.centre(balls.Enclosure([term])({})[0])
    return math.nan


def _read(text: str, integers: Mapping[str, Node]) -> Node:
    return Elaborator(integers, {}).expression(Source(text, ()))


def _written(number: Fraction, above: str, below: str) -> str:
    top, bottom = (
        "*".join(own for own in (str(abs(count)), text) if own != "1") or "1"
        for count, text in ((number.numerator, above), (number.denominator, below))
    )
    top = f"-{top}" if number < 0 else top
    if bottom == "1":
        return top
    return f"{top}/({bottom})" if "*" in bottom else f"{top}/{bottom}"


def _ratio(space: Space, seed: int) -> float:
    """The left side over the right, in the largest entry at a generic point. NaN if that has no value."""
    route, relation = ExactRoute(space.facts, space.stand_ins), space.statement.relation
    sides = [balls.Enclosure(route.closed(side).value.flat) for side in (relation.left, relation.right)]
    for case in sweep(space, seed, 4):
        left, right = ([*map(balls.centre, side(case.values))] for side in sides)
        a, b = max(zip(left, right, strict=True), key=lambda pair: abs(pair[1]))
        if b and math.isfinite(a / b):
            return a / b
    return math.nan


def _scaled(text: str, statement: Statement, integers: Mapping[str, Node]) -> Statement:
    relation = statement.relation
    return replace(statement, relation=replace(relation, right=tree.mul(_read(text, integers), relation.right)))


def _array(statement: Statement, name: str) -> Node:
    whole = [tree.symbol(own) for own in statement.ranges if own.name == name and own.shape]
    return whole[0] if whole else statement.symbols[name]


def _is_square(node: Node) -> bool:
    return len(node.shape) == 2 and node.shape[0] == node.shape[1]


def _transposed(node: Node) -> Node:
    if not _is_square(node):
        raise _Unfit
    return tree.make(TRANSPOSE, None, [node], node.shape)


def _slips(arrays: Mapping[str, Node]) -> Iterator[tuple[Hint, Change]]:
    yield Hint("transpose", "the right side transposed"), _right_transposed
    for side in ("right", "left"):
        for name in (name for name, node in arrays.items() if _is_square(node)):
            hint = Hint("transpose", f"{name} transposed on the {side} side")
            yield hint, functools.partial(_exchanged, side, [name])
    for a, b in itertools.combinations(arrays, 2):
        hint = Hint("order", f"{a} and {b} exchanged on the right side")
        yield hint, functools.partial(_exchanged, "right", [a, b])


def _right_transposed(statement: Statement, _: object) -> Statement:
    relation = statement.relation
    if relation.right is _transposed(relation.left) or relation.left is _transposed(relation.right):
        raise _Unfit
    return replace(statement, relation=replace(relation, right=_transposed(relation.right)))


def _exchanged(which: str, names: Sequence[str], statement: Statement, _: object) -> Statement:
    """Exchange two arrays, or one for its transpose, on one side. That must use them only whole, and as constants."""
    old, relation = [_array(statement, name) for name in names], statement.relation
    new, side = old[::-1] if old[1:] else [_transposed(old[0])], getattr(relation, which)
    rest = tree.replaced(side, {own: tree.make(ZEROS, None, shape=own.shape) for own in old})
    others = rest.free.union(*(node.varied for node in tree.walk([side])))
    if old[0].shape != new[0].shape or any(own.free & others or not own.free & side.free for own in old):
        raise _Unfit
    changes = {a.as_row(row): b.as_row(row) for a, b in zip(old, new, strict=True) for row in (False, True)}
    if (found := tree.replaced(side, changes)) in (relation.left, relation.right):  # which would tell a reader nothing
        raise _Unfit
    return replace(
        statement, relation=replace(relation, left=found) if which == "left" else replace(relation, right=found)
    )


def _properties(sizes: _Sizes) -> Iterator[tuple[Hint, Change]]:
    arrays = sizes.arrays()
    square = [name for name, node in arrays.items() if _is_square(node)]
    for a, b in (pair for pair in itertools.combinations(square, 2) if len({arrays[own].shape for own in pair}) == 1):
        hint = Hint("condition", f"{a} and {b} commute", equations=(f"{a} @ {b} == {b} @ {a}",))
        if sizes.at_a_glance(functools.partial(_special_case, [a, b])):
            yield hint, functools.partial(_assuming, [a, b])
    for a in (name for name in square if not has_symmetry(sizes.instances[0][1], name)):
        hint = Hint("condition", f"{a} is symmetric", equations=(f"{a} == {a}.T",))
        if sizes.at_a_glance(functools.partial(_special_case, [a])):
            yield hint, functools.partial(_assuming, [a])


def _special_case(names: Sequence[str], statement: Statement, _: object) -> Statement:
    """The statement with A² + A for B, or A + Aᵀ for A, which rules out most properties far more cheaply than an equality."""
    a, b, relation = _array(statement, names[0]), _array(statement, names[-1]), statement.relation
    values = tree.assigned(tree.variables(b), tree.add(a, _transposed(a) if a is b else matmul(a, a)))
    changed = replace(relation, left=tree.at(relation.left, values), right=tree.at(relation.right, values))
    return replace(statement, relation=changed)


def _assuming(names: Sequence[str], statement: Statement, _: object) -> Statement:
    """The statement with the assumption that two matrices commute, or that one is symmetric."""
    a, b = _array(statement, names[0]), _array(statement, names[-1])
    added = Relation(a, "==", _transposed(a)) if a is b else Relation(matmul(a, b), "==", matmul(b, a))
    return replace(statement, assumptions=(*statement.assumptions, added))
