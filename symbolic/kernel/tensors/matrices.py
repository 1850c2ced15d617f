"""Functions of arrays in the normal form, each with the laws that hold wherever it exists.

Axioms: M·M⁻¹ = M⁻¹·M = I and M·adj M = adj M·M = det M·I. det and the inverse of a transpose, of a product of square
matrices and of a diagonal one; the inverse of cI + uvᵀ; det of a block triangular matrix. exp M·exp(−M) = I,
det exp M = exp tr M, exp log M = M and √M·√M = M; exp M and log M commute with M. The power sums and the product of the
eigenvalues. Mʲ⁺ᵏ = MʲMᵏ and det Mᵏ = (det M)ᵏ for j, k ≥ 0. Jacobi's formula, and the derivatives of the inverse, of
powers and of exp.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from ...core.conditions import Condition
from ...core.expansion import canonical, expand, product, text
from ...core.functions import exp, log, sqrt
from ...core.terms import ONE, ZERO, NoClosedForm, Term, add, mul
from .algebra import Algebra
from .networks import Factor, Head, Indexed, Kind
from .products import is_natural, over_range, whole_power


def scalar(value: Term) -> Indexed:
    return Indexed((), value)


def scaled(a: Indexed, factor: Term) -> Indexed:
    return Indexed(a.axes, a.entry * factor)


def transposed(a: Indexed) -> Indexed:
    return Indexed(a.axes[::-1], a.entry)


def einsum(algebra: Algebra, subscripts: str, *arrays: Indexed) -> Indexed:
    inputs, output = subscripts.split("->")
    pairs = [*zip(inputs.split(","), arrays, strict=True)]
    sizes = {letter: size for letters, a in pairs for letter, size in zip(letters, algebra.shape(a), strict=True)}
    index = {letter: algebra.index(size) for letter, size in sizes.items()}
    entry = ONE
    for k, (letters, a) in enumerate(pairs):
        later = output + "".join(own for own, _ in pairs[k + 1 :])
        last = [index[letter] for letter in dict.fromkeys(letters) if letter not in later]
        entry = algebra.total(entry * algebra.at(a, *(index[letter] for letter in letters)), *last)
    return Indexed(tuple(index[letter] for letter in output), entry)


def matmul(algebra: Algebra, *arrays: Indexed) -> Indexed:
    def of_two(a: Indexed, b: Indexed) -> Indexed:
        rows, columns = "i" * (len(a.axes) - 1), "k" * (len(b.axes) - 1)
        return einsum(algebra, f"{rows}j,j{columns}->{rows}{columns}", a, b)

    return functools.reduce(of_two, arrays)


def trace(algebra: Algebra, a: Indexed) -> Term:
    return einsum(algebra, "ii->", a).entry


def plus(algebra: Algebra, a: Indexed, b: Indexed) -> Indexed:
    return algebra.array(algebra.shape(a), lambda *axes: algebra.at(a, *axes) + algebra.at(b, *axes))


def difference(algebra: Algebra, a: Indexed, b: Indexed) -> Indexed:
    return plus(algebra, a, scaled(b, -ONE))


def diagonal(algebra: Algebra, size: Term, entry: Callable[[Term], Term] = lambda _: ONE) -> Indexed:
    return algebra.array((size, size), lambda i, j: algebra.delta(size, i, j) * entry(i))


def is_zero(a: Indexed) -> bool:
    return canonical(a.entry) is ZERO


def _equate(algebra: Algebra, a: Indexed, b: Indexed) -> None:
    algebra.equate(difference(algebra, a, b).entry)


def _diagonal_of(algebra: Algebra, a: Indexed) -> Indexed | None:
    """The diagonal, if the matrix is visibly zero elsewhere."""
    (i, j), size = a.axes, algebra.shape(a)[0]
    delta = algebra.delta(size, i, j)
    if size is ONE or all(dict(monomial).get(delta, 0) > 0 for monomial in expand(a.entry, delta.free)):
        return algebra.array([size], lambda k: algebra.at(a, k, k))
    return None


def _square_factors(algebra: Algebra, a: Indexed) -> list[Indexed]:
    """Square matrices whose product it is, if it is one monomial with rows or columns scaled, or with a chain in it."""
    (i, j), size = a.axes, algebra.shape(a)[0]
    if len(parts := [*expand(a.entry, algebra.holding(a.entry, [i.name, j.name])).items()]) != 1:
        return []
    monomial, weight = parts[0]
    rows, columns = (tuple(own for own in monomial if k not in algebra.indices(own[0])) for k in (j, i))
    middle = product(tuple(own for own in monomial if own not in rows + columns))
    if rows or columns or weight is not ONE:
        sides = [Indexed((i,), weight * product(rows)), Indexed((j,), product(columns))]
        first, last = (diagonal(algebra, size, functools.partial(algebra.at, side)) for side in sides)
        return [first, Indexed(a.axes, middle), last]
    return next(([first, last] for first, last in cuts(algebra, a) if algebra.shape(first)[1] is size), [])


def cuts(algebra: Algebra, a: Indexed) -> Iterator[tuple[Indexed, Indexed]]:
    """The ways in which a matrix that is one atom is a product of two."""
    if a.entry.op != "symbol" or not (network := algebra.atoms.get(a.entry.name)):
        return
    (i, j), indices = a.axes, [*map(algebra.index, network.sizes)]

    def part(factors: Sequence[Factor], cut: int) -> Term:
        inner = dict.fromkeys(k for _, slots in factors for k in slots if isinstance(k, int) and k != cut)
        return algebra.total(mul(*(algebra.factor(own, indices) for own in factors)), *(indices[k] for k in inner))

    for cut in range(len(indices)):
        near = [own for own in network.factors if i in own[1]]
        for _, slots in near:
            linked = {k for k in slots if isinstance(k, int) and k != cut}
            near += [own for own in network.factors if own not in near and not linked.isdisjoint(own[1])]
        first, last = part(near, cut), part([own for own in network.factors if own not in near], cut)
        if j not in algebra.indices(first, *network.sizes) and i not in algebra.indices(last, *network.sizes):
            yield Indexed((i, indices[cut]), first), Indexed((indices[cut], j), last)


def _shifted_rank_one(algebra: Algebra, a: Indexed) -> tuple[Term, Indexed] | None:
    """c and uvᵀ, if the matrix is visibly cI + uvᵀ."""
    (i, j), delta = a.axes, algebra.delta(algebra.shape(a)[0], *a.axes)
    parts = expand(a.entry, algebra.holding(a.entry, [i.name, j.name]))
    if (shift := parts.pop(((delta, 1),), None)) and len(parts) == 1:
        ((monomial, weight),) = parts.items()
        if not any({i, j} <= {*algebra.indices(base)} for base, _ in monomial):
            return shift, Indexed(a.axes, weight * product(monomial))
    return None


def _argument(algebra: Algebra, a: Indexed, kind: Kind) -> Indexed | None:
    """M, if the matrix is this function of M. The function must commute with transposition."""
    network = algebra.atoms.get(a.entry.name) if a.entry.op == "symbol" else None
    if not network or network.sizes or (head := network.factors[0][0]).kind is not kind:
        return None
    slots = [own for own in network.factors[0][1] if isinstance(own, Term)]
    if {*slots[:2]} != {*a.axes} or {*algebra.indices(*slots[2:])} & {*a.axes}:
        return None
    (found,) = algebra.arguments(head, slots, {})
    return found if (*slots[:2],) == a.axes else transposed(found)


def _function(algebra: Algebra, kind: Kind, a: Indexed, *scalars: Indexed) -> tuple[Indexed, bool]:
    """A function that commutes with transposition, and whether this value of it is new."""
    keys = [text(algebra.standard(own).entry) for own in (a, transposed(a))]
    count = len(algebra.heads)
    symmetric = keys[0] == keys[1] and is_zero(difference(algebra, a, transposed(a)))  # a key may capture an index
    turned, symmetries = keys[1] < keys[0], ((1, (1, 0)),) * symmetric
    found = algebra.applied(kind, [transposed(a) if turned else a, *scalars], algebra.shape(a), symmetries)
    return transposed(found) if turned else found, len(algebra.heads) > count


def head_of(algebra: Algebra, a: Indexed) -> Head | None:
    """The head of a matrix which is one head, with its two slots in either order."""
    network = algebra.atoms.get(a.entry.name) if a.entry.op == "symbol" else None
    return (
        network.factors[0][0]
        if network and not network.sizes and network.factors[0][1] in (a.axes, a.axes[::-1])
        else None
    )


def _inherit_definite(algebra: Algebra, a: Indexed, value: Indexed, invertible: bool) -> None:
    if (head := head_of(algebra, a)) in algebra.definite and head and (own := head_of(algebra, value)):
        algebra.definite[own] = invertible or algebra.definite[head]


def inverse(algebra: Algebra, a: Indexed) -> Indexed:
    """The inverse of a matrix that is known to be invertible."""
    identity = diagonal(algebra, size := algebra.shape(a)[0])
    if entries := _diagonal_of(algebra, a):
        return diagonal(algebra, size, lambda k: 1 / algebra.at(entries, k))
    if factors := _square_factors(algebra, a):
        return matmul(algebra, *(inverse(algebra, own) for own in factors[::-1]))
    if found := _argument(algebra, a, INVERSE):
        return found
    if found := _argument(algebra, a, EXPM):
        return expm(algebra, scaled(found, -ONE))
    if head_of(algebra, a) and is_zero(difference(algebra, matmul(algebra, a, transposed(a)), identity)):
        return transposed(a)
    if (update := _shifted_rank_one(algebra, a)) and algebra.shown(Condition(update[0], "!=")):
        shift, rest = update
        return scaled(difference(algebra, identity, scaled(rest, 1 / (shift + trace(algebra, rest)))), 1 / shift)
    found, new = _function(algebra, INVERSE, a)
    for pair in ((a, found), (found, a)) if new else ():
        _equate(algebra, matmul(algebra, *pair), identity)
    if new and (square := _argument(algebra, a, SQRTM)):
        _equate(algebra, matmul(algebra, found, found), inverse(algebra, square))
    if new and any(head.kind is ADJUGATE for head in algebra.heads.values()):
        _equate(algebra, adjugate(algebra, a), scaled(found, det(algebra, a)))
    _inherit_definite(algebra, a, found, True)
    return found


def det(algebra: Algebra, a: Indexed) -> Term:
    if entries := _diagonal_of(algebra, a):
        return over_range(algebra, entries)
    if factors := _square_factors(algebra, a) or _diagonal_blocks(algebra, a):
        return mul(*(det(algebra, own) for own in factors))
    if found := _argument(algebra, a, INVERSE):
        return 1 / det(algebra, found)
    if found := _argument(algebra, a, EXPM):
        return exp(trace(algebra, found))
    if found := _argument(algebra, a, SQRTM):
        return sqrt(det(algebra, found))
    return algebra.applied(DET, [min(a, transposed(a), key=lambda own: text(algebra.standard(own).entry))], ()).entry


def adjugate(algebra: Algebra, a: Indexed, invertible: bool = False) -> Indexed:
    if invertible:
        return scaled(inverse(algebra, a), det(algebra, a))
    found, new = _function(algebra, ADJUGATE, a)
    for pair in ((a, found), (found, a)) if new else ():
        _equate(algebra, matmul(algebra, *pair), scaled(diagonal(algebra, algebra.shape(a)[0]), det(algebra, a)))
    return found


def is_invertible(algebra: Algebra, a: Indexed) -> bool:
    return algebra.shown(Condition(det(algebra, a), "!="))


def _commuting(algebra: Algebra, kind: Kind, a: Indexed, *scalars: Indexed) -> tuple[Indexed, bool]:
    found, new = _function(algebra, kind, a, *scalars)
    if new:
        _equate(algebra, matmul(algebra, a, found), matmul(algebra, found, a))
    return found, new


def expm(algebra: Algebra, a: Indexed) -> Indexed:
    size = algebra.shape(a)[0]
    if entries := _diagonal_of(algebra, a):
        return diagonal(algebra, size, lambda k: exp(algebra.at(entries, k)))
    if found := _argument(algebra, a, LOGM):
        return found
    found, new = _commuting(algebra, EXPM, a)
    for pair in itertools.permutations((found, _commuting(algebra, EXPM, scaled(a, -ONE))[0])) if new else ():
        _equate(algebra, matmul(algebra, *pair), diagonal(algebra, size))
    if (head := head_of(algebra, found)) and head.symmetries:
        algebra.definite[head] = True
    return found


def matrix_power(algebra: Algebra, a: Indexed, exponent: Term) -> Indexed:
    """The power with a whole exponent. Where that is negative, the value is taken to be the identity."""
    identity, parts = diagonal(algebra, algebra.shape(a)[0]), expand(exponent := canonical(exponent))
    if exponent.op == "number":
        return matmul(algebra, identity, *[a] * int(exponent.value))
    if not is_natural(algebra, exponent):
        return _commuting(algebra, MATRIX_POWER, a, scalar(exponent))[0]
    if entries := _diagonal_of(algebra, a):
        return diagonal(algebra, algebra.shape(a)[0], lambda k: whole_power(algebra, algebra.at(entries, k), exponent))
    factors: list[Indexed] = []
    for monomial, count in parts.items():
        found, new = _commuting(algebra, MATRIX_POWER, a, scalar(product(monomial))) if monomial else (a, False)
        if new:
            algebra.equate(det(algebra, found) - whole_power(algebra, det(algebra, a), product(monomial)))
        for other in dict.fromkeys(factors):
            _equate(algebra, matmul(algebra, found, other), matmul(algebra, other, found))
        factors += [found] * int(count.value)
    return matmul(algebra, *factors)


def sqrtm(algebra: Algebra, a: Indexed) -> Indexed:
    found, new = _function(algebra, SQRTM, a)
    if new:
        _equate(algebra, matmul(algebra, found, found), a)
        _inherit_definite(algebra, a, found, False)
    return found


def logm(algebra: Algebra, a: Indexed) -> Indexed:
    found, new = _commuting(algebra, LOGM, a)
    if new:
        algebra.equate(trace(algebra, found) - log(det(algebra, a)))
    return found


def eigenvalues(algebra: Algebra, a: Indexed) -> Indexed:
    """The eigenvalues of a symmetric matrix."""
    found = algebra.applied(EIGENVALUES, [a], algebra.shape(a)[:1])
    for n in (1, 2, 3):
        algebra.equate(algebra.total(found.entry**n, *found.axes) - trace(algebra, matmul(algebra, *[a] * n)))
    algebra.laws[Condition(over_range(algebra, found) - det(algebra, a), "==")] = None
    if (head := head_of(algebra, a)) and head in algebra.definite:
        algebra.laws[Condition(found.entry, ">" if algebra.definite[head] else ">=")] = None
    return found


def injections(algebra: Algebra, sizes: Sequence[Term]) -> list[Indexed]:
    """For each block of a vector that is cut into these sizes, the matrix that puts the block in its place."""
    whole, name = canonical(add(*sizes)), ", ".join(map(text, sizes))
    if len(sizes) == 1:
        return [diagonal(algebra, whole)]
    new = f"@block 0 of {name}" not in algebra.heads
    found = [algebra.constant(f"@block {k} of {name}", (whole, size)) for k, size in enumerate(sizes)]
    if new:
        algebra.splits.append(found)
        for (k, a), (m, b) in itertools.combinations_with_replacement(enumerate(found), 2):
            inner = matmul(algebra, transposed(a), b)
            algebra.equate(difference(algebra, inner, diagonal(algebra, sizes[k])).entry if k == m else inner.entry)
        i, j = map(algebra.index, (whole, whole))
        algebra.equate(
            add(*(algebra.at(matmul(algebra, a, transposed(a)), i, j) for a in found)) - algebra.delta(whole, i, j)
        )
    return found


def blocks(algebra: Algebra, a: Indexed) -> Iterator[list[list[Indexed]]]:
    """The square matrix as blocks, for each way in which its size has been cut."""
    for split in (own for own in algebra.splits if algebra.shape(own[0])[0] is algebra.shape(a)[0]):
        yield [[matmul(algebra, transposed(row), a, column) for column in split] for row in split]


def _diagonal_blocks(algebra: Algebra, a: Indexed) -> list[Indexed]:
    for grid in blocks(algebra, a):
        pairs = [*itertools.combinations(range(len(grid)), 2)]
        if all(is_zero(grid[i][j]) for i, j in pairs) or all(is_zero(grid[j][i]) for i, j in pairs):
            return [row[k] for k, row in enumerate(grid)]
    return []


def pairing(algebra: Algebra, outer: Term, inner: Term) -> Indexed:
    """The array that is 1 at [i·inner + j, i, j], and 0 elsewhere."""
    whole, key = canonical(outer * inner), f"@pairing {text(outer)}, {text(inner)}"
    new, found = key not in algebra.heads, algebra.constant(key, (whole, outer, inner))
    if new:
        _equate(algebra, einsum(algebra, "aij,bij->ab", found, found), diagonal(algebra, whole))
        apart = einsum(algebra, "ik,jl->ijkl", diagonal(algebra, outer), diagonal(algebra, inner))
        _equate(algebra, einsum(algebra, "aij,akl->ijkl", found, found), apart)
    return found


def unspecified(
    algebra: Algebra, name: str, shape: Sequence[Term], args: Sequence[Indexed], by: tuple[int, ...] = ()
) -> Indexed:
    """A smooth function of arrays, differentiated by the arguments at the positions `by`. Their order does not matter."""
    order = sorted(range(len(by)), key=by.__getitem__)
    ranks, own = [len(args[k].axes) for k in by], tuple(sorted(by))
    starts = [*itertools.accumulate((ranks[k] for k in order), initial=len(shape))]
    groups = [range(*ends) for ends in itertools.pairwise(starts)]
    swaps = [swap for swap in itertools.permutations(range(len(by))) if tuple(own[k] for k in swap) == own]
    orders = dict.fromkeys((*range(len(shape)), *(slot for k in swap for slot in groups[k])) for swap in swaps)

    def slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
        def entry(*axes: Term) -> Term:
            moving = [
                (unspecified(algebra, name, shape, args, (*own, k)), c)
                for k, c in enumerate(changes)
                if c.entry is not ZERO
            ]
            return add(*(algebra.total(algebra.at(higher, *axes, *c.axes) * c.entry, *c.axes) for higher, c in moving))

        return algebra.array(whole, entry)

    kind = Kind(f"{name}{own}", lambda algebra, args: unspecified(algebra, name, shape, args, own), slope)
    whole = [*shape, *(size for k in own for size in algebra.shape(args[k]))]
    found = algebra.applied(kind, args, whole, tuple((1, slots) for slots in orders)[1:])
    slots = [*range(len(shape)), *(slot for k in range(len(by)) for slot in groups[order.index(k)])]
    return Indexed(tuple(found.axes[slot] for slot in slots), found.entry)


def _inverse_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    found = inverse(algebra, args[0])
    return scaled(matmul(algebra, found, changes[0], found), -ONE)


def _det_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    return einsum(algebra, "ij,ji->", adjugate(algebra, args[0], is_invertible(algebra, args[0])), changes[0])


def _expm_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    if not is_zero(difference(algebra, matmul(algebra, args[0], changes[0]), matmul(algebra, changes[0], args[0]))):
        raise NoClosedForm("the derivative of expm(A), where A does not commute with its own")
    return matmul(algebra, changes[0], expm(algebra, args[0]))


def _power_slope(algebra: Algebra, args: Sequence[Indexed], changes: Sequence[Indexed]) -> Indexed:
    a, exponent = args[0], args[1].entry
    if algebra.indices(exponent) or not algebra.shown(Condition(exponent - 1, ">=")):
        raise NoClosedForm("the derivative of a matrix's power whose exponent may be zero")
    k = algebra.index(exponent)
    found = matmul(algebra, matrix_power(algebra, a, k), changes[0], matrix_power(algebra, a, exponent - 1 - k))
    return Indexed(found.axes, algebra.total(found.entry, k))


def _no_slope(*_: object) -> Indexed:
    raise NoClosedForm("the derivative of this function of a matrix")


INVERSE = Kind("inverse", lambda algebra, args: inverse(algebra, *args), _inverse_slope)
DET = Kind("det", lambda algebra, args: scalar(det(algebra, *args)), _det_slope)
ADJUGATE = Kind("adjugate", lambda algebra, args: adjugate(algebra, args[0]), _no_slope)
EXPM = Kind("expm", lambda algebra, args: expm(algebra, *args), _expm_slope)
MATRIX_POWER = Kind("matrix power", lambda algebra, args: matrix_power(algebra, args[0], args[1].entry), _power_slope)
SQRTM = Kind("sqrtm", lambda algebra, args: sqrtm(algebra, *args), _no_slope)
EIGENVALUES = Kind("eigenvalues", lambda algebra, args: eigenvalues(algebra, *args), _no_slope)
LOGM = Kind("logm", lambda algebra, args: logm(algebra, *args), _no_slope)
