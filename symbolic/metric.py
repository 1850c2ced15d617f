"""A metric and its curvature, SymPy in and SymPy out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import sympy

from .algebra.differential import DifferentialRing
from .algebra.matrices import identity
from .algebra.minors import Terms, minors
from .algebra.presentation import Presentation, TermBuilder
from .core import balls
from .core.conditions import Condition, continuity
from .core.derivatives import gradient
from .core.terms import Array, Substitution, array, mul, postorder
from .geometry.curvature import RANKS, Curvature
from .geometry.tensors import Geometry, changed_coordinates, congruence, lie
from .interop.assembly import SympyBuilder
from .interop.assumptions import assumed
from .interop.convert import Translator
from .interop.sympy_internals import Expr
from .interop.tensor import Tensor, position
from .kernel.goals import Goal
from .kernel.rings.ring import WORK, Ratio, Undefined
from .kernel.rings.tower import Tower
from .tactics.prove import holds, is_identically_zero
from .tactics.simplify import Simplifier

T = TypeVar("T")
_EXPANDED_AT_ONCE, _DEEP_MAP = 3000, 9
_NAMED = {
    "metric": ("g", "dd"), "inverse": ("g", "uu"), "christoffel": ("Gamma", "udd"), "riemann": ("R", "uddd"),
    "ricci": ("R", "dd"), "scalar": ("R", ""), "einstein": ("G", "dd"), "weyl": ("C", "uddd"), "kretschmann": ("K", ""),
}  # fmt: skip


class _RingCache:
    """The curvature in normal forms and their SymPy expressions, kept for as long as the tower keeps its ring."""

    def __init__(self, tower: Tower, translator: Translator, names: Sequence[str], entries: Array) -> None:
        self.ring = tower.ring
        self.curvature = Curvature(names, [[*map(tower.of, row)] for row in entries], DifferentialRing(tower))
        self.as_sympy = Presentation(tower, SympyBuilder(translator))
        self.as_term = Presentation(tower, TermBuilder())
        self.written: dict[tuple[int, int], tuple[Ratio, Expr]] = {}


class Metric:
    """A metric of any signature. Tensors are computed on first use and come simplified; a zero is exactly 0.

    Symbols are real. Their sign assumptions, and the inequalities in `assume`, are used in recognising zeros.

    >>> from sympy import diag, sin, symbols
    >>> theta, phi = symbols("theta phi")
    >>> g = Metric([theta, phi], diag(1, sin(theta) ** 2))
    >>> g.scalar
    2
    >>> g.christoffel
    Gamma^theta_{phi phi} = -sin(theta)*cos(theta)
    Gamma^phi_{theta phi} = cos(theta)/sin(theta)
    """

    def __init__(self, coords: Sequence[Expr], matrix: Expr, assume: Iterable[Expr] = ()) -> None:
        translator = Translator()
        self._set_up(coords, translator, translator.read_array(matrix), assume)

    def _set_up(self, coords: Sequence[Expr], translator: Translator, entries: Array, assume: Iterable[Expr]) -> None:
        self.coords, self.assume = tuple(coords), tuple(assume)
        self._translator, self._entries = translator, entries
        self._general: Metric | None = None  # the pullback by unspecified functions, in place of a deep map
        self._names = coordinate_names(translator, self.coords)
        size = len(self._names)
        if entries.shape != (size, size):
            raise ValueError(f"{size} coordinates need a matrix of shape {(size, size)}, not {entries.shape}")
        nodes = postorder(entries.flat)
        # Each unspecified function brings its first and second derivatives as generators.
        spare = sum(len(t.args) * (len(t.args) + 3) // 2 for t in nodes if t.op in ("function", "foreign"))
        self._tower = Tower(spare=spare)
        self._cache: _RingCache | None = None
        mirrored = ((entries[i, j], entries[j, i]) for i in range(size) for j in range(i))
        asymmetry = tuple(a - b for a, b in mirrored if a is not b)
        known = self._known if self.assume or asymmetry else []
        if asymmetry and not holds(Goal(asymmetry, "==", tuple(known)), WORK):
            raise ValueError("the metric is not symmetric")
        # A determinant that is certainly non-zero at one point need not be expanded, which is slow for a large metric.
        large = len(nodes) > _EXPANDED_AT_ONCE or max(t.depth for t in nodes) > 12 or size > 6
        regular = large and balls.somewhere_fails(mul(*minors(entries).block_determinants), "==", self._known)
        if not regular and self._in_ring(self._singular):
            raise ValueError("the metric is singular: its determinant is zero everywhere")

    def _singular(self, cache: _RingCache) -> bool:
        return any(self._is_zero(cache, block) for block in cache.curvature.minors.block_determinants)

    @cached_property
    def _known(self) -> list[Condition]:
        return [*assumed(self._translator, self.assume), *continuity(self._entries.flat)]

    @cached_property
    def _geometry(self) -> Geometry:
        return Geometry(self._names, self._entries)

    def _in_ring(self, work: Callable[[_RingCache], T]) -> T:
        """The result of `work`, which starts again with a new cache whenever the tower changes its ring."""

        def attempt() -> T:
            if self._cache is None or self._cache.ring is not self._tower.ring:
                if self._cache:  # the tower has started again, and has forgotten them
                    self._tower.prepare([*self._entries.flat])
                self._cache = _RingCache(self._tower, self._translator, self._names, self._entries)
            return work(self._cache)

        try:
            return self._tower.attempt([] if self._cache else [*self._entries.flat], attempt)
        except Undefined:
            raise ValueError("this divides by zero everywhere") from None

    def _is_zero(self, cache: _RingCache, ratio: Ratio) -> bool:
        if not ratio.top or not self._tower.dependent or ratio.top.is_constant():
            return not ratio.top
        return is_identically_zero(cache.as_term(Ratio(ratio.top, {})), self._known)

    def _expression(self, cache: _RingCache, sign: int, ratio: Ratio) -> Expr:
        if (id(ratio), sign) not in cache.written:
            other = cache.written.get((id(ratio), -sign))
            zero = other[1] is sympy.S.Zero if other else self._is_zero(cache, ratio)
            cache.written[id(ratio), sign] = ratio, sympy.S.Zero if zero else cache.as_sympy(ratio, sign)[1]
        return cache.written[id(ratio), sign][1]

    def _tensor(self, entries: list[Expr], name: str, slots: str) -> Expr:
        return Tensor.of(entries, self.coords, slots, name) if slots else entries[0]

    def _named(self, tensor: str) -> Expr:
        if self._general and tensor not in ("metric", "inverse", "christoffel"):
            # What is constant for every map is that constant for this one.
            found = self._general._named(tensor)
            if all(entry.is_Number for entry in sympy.flatten([found])):
                return found
        if tensor not in RANKS:
            return self._to_sympy(getattr(self._geometry, tensor), *_NAMED[tensor])

        def work(cache: _RingCache) -> list[Expr]:
            entries = np.full((len(self.coords),) * RANKS[tensor], sympy.S.Zero, dtype=object)
            for index, (sign, ratio) in cache.curvature.components(tensor).items():
                entries[index] = self._expression(cache, sign, ratio)
            return entries.ravel().tolist()

        return self._tensor(self._in_ring(work), *_NAMED[tensor])

    def _to_sympy(self, values: Array, name: str = "T", slots: str = "") -> Expr:
        def work(cache: _RingCache) -> list[Expr]:
            found = {item: self._expression(cache, 1, self._tower.of(item)) for item in dict.fromkeys(values.flat)}
            return [found[item] for item in values.flat]

        return self._tensor(self._in_ring(work), name, slots)

    @cached_property
    def matrix(self) -> Expr:
        return sympy.ImmutableMatrix(self._named("metric").tomatrix())

    @cached_property
    def inverse(self) -> Expr:
        return sympy.ImmutableMatrix(self._named("inverse").tomatrix())

    @cached_property
    def determinant(self) -> Expr:
        return self._in_ring(lambda cache: self._expression(cache, 1, cache.curvature.minors.determinant))

    @cached_property
    def christoffel(self) -> Tensor:
        """`[k, i, j]` is Γᵏᵢⱼ = ½ gᵏˡ (∂ᵢ gⱼₗ + ∂ⱼ gᵢₗ − ∂ₗ gᵢⱼ)."""
        return self._named("christoffel")

    @cached_property
    def riemann(self) -> Tensor:
        """`[l, i, j, k]` is Rˡᵢⱼₖ = ∂ᵢ Γˡⱼₖ − ∂ⱼ Γˡᵢₖ + Γᵖⱼₖ Γˡᵢₚ − Γᵖᵢₖ Γˡⱼₚ."""
        return self._named("riemann")

    @cached_property
    def ricci(self) -> Tensor:
        """`[i, j]` is Rᵖₚᵢⱼ. The unit sphere has Ric = g."""
        return self._named("ricci")

    @cached_property
    def scalar(self) -> Expr:
        """gⁱʲ Rᵢⱼ."""
        return self._named("scalar")

    @cached_property
    def einstein(self) -> Tensor:
        """Rᵢⱼ − ½ R gᵢⱼ."""
        return self._named("einstein")

    @cached_property
    def weyl(self) -> Tensor:
        """The trace-free part of `riemann`, in its slots."""
        return self._named("weyl")

    @cached_property
    def kretschmann(self) -> Expr:
        """The full square of the Riemann tensor."""
        return self._named("kretschmann")

    def component(self, tensor: str, *index: Expr) -> Expr:
        """One component of the named tensor, by coordinates, names or positions. The others are not computed."""
        if tensor not in _NAMED or len(index) != len(_NAMED[tensor][1]):
            raise ValueError(f"name one of {', '.join(_NAMED)}, and give one index for each of its slots")
        where = tuple(position(self.coords, part) for part in index)
        if not all(k in range(len(self.coords)) for k in where):
            raise ValueError(f"an index is one of the coordinates {self.coords}, or a position among them")
        if tensor not in RANKS:
            return self._to_sympy(array(getattr(self._geometry, tensor)[where]))
        # As a term, a component holds only the entries of the metric that it needs.
        own = Curvature(self._names, self._entries.tolist(), Terms())
        sign, item = own.signed_riemann(*where) if tensor == "riemann" else (1, getattr(own, tensor)(*where))
        return self._translator.write(Simplifier(self._known)(array(sign * item)).item())

    def _vector(self, components: Expr) -> Array:
        return vector(self._translator, components, len(self.coords))

    def _operand(self, tensor: Expr, slots: str | None) -> tuple[Array, str]:
        values = self._entries if tensor is self else self._translator.read_array(tensor)
        if values.shape == (len(self.coords), 1):
            values = values[:, 0]
        slots = slots or ("dd" if tensor is self else tensor.slots if isinstance(tensor, Tensor) else "")
        if isinstance(tensor, Tensor) and (tensor.coords != self.coords or tensor.name == "Gamma"):
            raise ValueError("this is not a tensor in the metric's coordinates")
        if values.shape != (len(self.coords),) * len(slots) or set(slots) - set("ud"):
            raise ValueError(f"slots needs a u or a d for each index of the array, which has shape {values.shape}")
        return values, slots

    def sectional(self, u: Expr, v: Expr) -> Expr:
        """The curvature of the plane of two vectors; 1 on the unit sphere."""
        top, area = self._geometry.sectional(self._vector(u), self._vector(v))
        return self._to_sympy(array(top / area))

    def lie(self, field: Expr) -> Tensor:
        """The Lie derivative of the metric along the field with these components."""
        return self._to_sympy(lie(self._vector(field), self._geometry.g, self._names), "L", "dd")

    def grad(self, h: Expr) -> Tensor:
        return self._to_sympy(self._geometry.grad(self._operand(h, "")[0]), "V", "u")

    def hessian(self, h: Expr) -> Tensor:
        return self._to_sympy(self._geometry.hessian(self._operand(h, "")[0]), "H", "dd")

    def laplacian(self, h: Expr) -> Expr:
        return self._to_sympy(self._geometry.laplacian(self._operand(h, "")[0]))

    def div(self, field: Expr) -> Expr:
        return self._to_sympy(self._geometry.div(self._vector(field)))

    def covariant(self, tensor: Expr, slots: str | None = None) -> Tensor:
        """∇T, with the derivative's index last. A plain array needs `slots`: u for an upper index, d for a lower one."""
        values, slots = self._operand(tensor, slots)
        return self._to_sympy(self._geometry.covariant(values, slots), "T", slots + "d")

    def raise_index(self, tensor: Expr, slot: int, slots: str | None = None) -> Tensor:
        return self._move_index("u", tensor, slot, slots)

    def lower_index(self, tensor: Expr, slot: int, slots: str | None = None) -> Tensor:
        return self._move_index("d", tensor, slot, slots)

    def _move_index(self, to: str, tensor: Expr, slot: int, slots: str | None) -> Tensor:
        has_slots = slots is not None or tensor is self or isinstance(tensor, Tensor)
        if not has_slots and np.size(tensor) == len(self.coords):
            slots = "d" if to == "u" else "u"
        values, slots = self._operand(tensor, slots)
        if slot not in range(len(slots)) or slots[slot] == to:
            raise ValueError(f"slot {slot} of a tensor with slots {slots!r} cannot be moved that way")
        move = self._geometry.raise_index if to == "u" else self._geometry.lower_index
        return self._to_sympy(move(values, slot), getattr(tensor, "name", "T"), slots[:slot] + to + slots[slot + 1 :])

    def geodesic(self, velocity: Expr) -> Tensor:
        """The acceleration −Γᵏᵢⱼ vⁱ vʲ of the geodesic that has this velocity."""
        return self._to_sympy(self._geometry.geodesic(self._vector(velocity)), "a", "u")

    def geodesic_equations(self, parameter: Expr) -> list[Expr]:
        """One equation for each coordinate, as a function of the affine parameter."""
        if not isinstance(parameter, sympy.Symbol) or parameter.name in self._translator.symbols:
            raise ValueError("the affine parameter is a symbol that the metric does not use")
        path = {x: sympy.Function(x.name)(parameter) for x in self.coords}
        velocity = {sympy.Dummy(): function.diff(parameter) for function in path.values()}
        pairs = zip(velocity.values(), self.geodesic(list(velocity)), strict=True)
        return [sympy.Eq(v.diff(parameter), a.subs(path).xreplace(velocity), evaluate=False) for v, a in pairs]

    def change_coordinates(
        self,
        coords: Sequence[Expr],
        old: Sequence[Expr] | Mapping[Expr, Expr],
        tensor: Expr = None,
        slots: str | None = None,
    ) -> Expr:
        """The metric, or else `tensor`, in new coordinates. `old` gives the old coordinates in terms of the new."""
        if isinstance(old, Mapping):
            if not set(old) <= set(self.coords):
                raise ValueError(f"the old coordinates are {self.coords}")
            old = [old.get(x, x) for x in self.coords]
        if len(coords) != len(self.coords):
            raise ValueError(
                f"a change of coordinates keeps their number, {len(self.coords)}: use pullback for a submanifold"
            )
        new = pullback(coords, old, self)
        if tensor is None:
            return new
        values, slots = self._operand(tensor, slots)
        image = vector(new._translator, old, len(coords))
        there = _at_image(new._translator, self, values, image)
        changed = changed_coordinates(there, slots, gradient(image, new._names))
        return new._to_sympy(changed, getattr(tensor, "name", "T"), slots)

    def __repr__(self) -> str:
        return f"Metric({list(self.coords)}, {self.matrix.tolist()})"

    def _repr_latex_(self) -> str:
        return str(self._named("metric")._repr_latex_())


def pullback(
    coords: Sequence[Expr], components: Sequence[Expr], output: Metric | None = None, assume: Iterable[Expr] = ()
) -> Metric:
    """The pullback of `output`, Euclidean by default, by the map from `coords` to `components`.

    >>> from sympy import cos, sin, symbols
    >>> r, theta = symbols("r theta")
    >>> pullback([r, theta], [r * cos(theta), r * sin(theta)])
    Metric([r, theta], [[1, 0], [0, r**2]])
    """
    translator = Translator()
    names = coordinate_names(translator, coords)
    image = vector(translator, components, len(output.coords) if output else len(components))
    target = _at_image(translator, output, output._entries, image) if output else identity(len(image))
    metric = Metric.__new__(Metric)
    pulled = congruence(gradient(image, names), target)
    metric._set_up(coords, translator, np.where(np.tri(len(names), dtype=bool), pulled.T, pulled), assume)
    if len(image) == len(names) <= 3 and max(item.depth for item in image) > _DEEP_MAP:
        metric._general = pullback(coords, [sympy.Function(f"map#{k}")(*coords) for k in range(len(image))], output)
    return metric


def _at_image(translator: Translator, source: Metric, values: Array, image: Array) -> Array:
    """Terms in the coordinates of `source`, at the image point. `translator` learns their other symbols."""
    translator.adopt(source._translator, source._names)
    return Substitution(dict(zip(source._names, image, strict=True))).array(values)


def coordinate_names(translator: Translator, coords: Sequence[Expr]) -> tuple[str, ...]:
    names = tuple(map(translator.name, coords))
    if not names or len(set(names)) < len(names):
        raise ValueError("coordinates are one or more different symbols")
    return names


def vector(translator: Translator, components: Expr, size: int) -> Array:
    values = translator.read_array(components).reshape(-1)
    if len(values) != size:
        raise ValueError(f"expected {size} components, not {len(values)}")
    return values
