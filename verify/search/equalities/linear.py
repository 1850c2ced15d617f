"""Equations that are linear in some symbols, once the others have values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from flint import fmpq, fmpq_mat

from ....symbolic.core import balls
from ....symbolic.core.terms import Term, postorder

Point = dict[str, fmpq]
Form = dict[str, fmpq]  # the slope in each symbol, and the offset under the empty name
Cones = Mapping[str, Sequence[str]]  # for a symbol that a positive factor keeps in its range, those to scale with it


class NoPoint(Exception):
    """The equations have no rational solution of the kind that was sought."""


def exact(value: balls.Ball) -> fmpq:
    if type(value) is fmpq:
        return value
    if (found := balls.exact(value)) is None:
        raise NoPoint
    return fmpq(*found.as_integer_ratio())


def value_of(form: Form, point: Point) -> fmpq:
    return sum((slope * point[name] if name else slope for name, slope in form.items()), fmpq(0))


class Linear:
    """Solves for the earliest of `names` that it can. The other symbols keep their values."""

    def __init__(self, terms: Sequence[Term], names: Sequence[str], cones: Cones) -> None:
        self._terms, self._rank, self._cones = terms, {name: k for k, name in enumerate(names)}, cones
        unknown = frozenset(names)
        self._order = postorder(terms, lambda t: unknown.isdisjoint(t.free))
        inner = set(self._order)
        self._given = [*dict.fromkeys(arg for item in self._order for arg in item.args if arg not in inner)]
        self._values = balls.Enclosure(self._given)

    def __call__(self, point: Point) -> Point:
        """Solve. A weighted sum of positive symbols is first scaled to its value, which keeps them positive."""
        forms, point = self._forms(point), dict(point)
        for form in forms:
            if "" in form and all(name in self._cones for name in form if name):
                total = value_of(form, point) - form[""]
                if total * form[""] < 0:
                    scaled = {own for name in form if name for own in self._cones[name] if own in self._rank}
                    point.update({name: -point[name] * form[""] / total for name in scaled})
        if not any(value_of(form, point) for form in forms):
            return point
        return completed(self._eliminated(forms), point)

    def solution(self, point: Point) -> dict[str, Form]:
        """Some of the symbols in terms of the rest."""
        return self._eliminated(self._forms(point))

    def _forms(self, point: Point) -> list[Form]:
        given, found = dict(zip(self._given, self._values(point), strict=True)), dict[Term, Form]()
        for item in self._order:
            if item.op == "symbol":
                found[item] = {item.name: fmpq(1)}
            elif item.op == "mul":
                form, scale = Form(), fmpq(1)
                for arg in item.args:
                    if arg in given:
                        scale = scale * given[arg]
                    else:
                        form = found[arg]
                found[item] = {name: slope * scale for name, slope in form.items()}
            else:
                total = found[item] = {}
                for arg in item.args:
                    for name, slope in [("", given[arg])] if arg in given else found[arg].items():
                        total[name] = total[name] + slope if name in total else slope
        return [{name: own for name, slope in found[t].items() if (own := exact(slope))} for t in self._terms]

    def _eliminated(self, forms: Sequence[Form]) -> dict[str, Form]:
        solution = {}
        for rows in _connected(forms):
            columns = [*sorted({name for row in rows for name in row if name}, key=self._rank.__getitem__), ""]
            reduced, rank = fmpq_mat([[row.get(name, 0) for name in columns] for row in rows]).rref()
            for row in reduced.tolist()[:rank]:
                (pivot, _), *rest = ((name, entry) for name, entry in zip(columns, row, strict=True) if entry)
                if not pivot:
                    raise NoPoint
                solution[pivot] = {name: -entry for name, entry in rest}
        return solution


def completed(solution: Mapping[str, Form], point: Point) -> Point:
    return point | {name: value_of(form, point) for name, form in solution.items()}


def _connected(forms: Sequence[Form]) -> Iterator[list[Form]]:
    """The forms in groups that share no symbol."""
    rows, seen = defaultdict(list), set()
    for k, form in enumerate(forms):
        for name in filter(None, form):
            rows[name].append(k)
    for start, form in enumerate(forms):
        if form and start not in seen:
            group = [start]
            seen.add(start)
            for k in group:
                linked = {other for name in forms[k] for other in rows.pop(name, ())} - seen
                seen |= linked
                group += sorted(linked)
            yield [forms[k] for k in group]
