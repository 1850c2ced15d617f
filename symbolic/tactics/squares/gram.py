"""Gram matrices from a semidefinite solver, rounded to an exact sum of squares.

The solver makes the least eigenvalue as large as it can. If that is positive, the Cholesky factors are rounded, and what
is left over is diagonally dominant. If it is zero, the bases lose the directions of the kernel (facial reduction).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from ...core.terms import TooLarge
from ...kernel.rings.ring import Poly
from .bases import Block, vanishing
from .domain import Domain, Floats, exponents

_REDUCTIONS, _LEAST_MARGIN, _INFEASIBLE, _NULL, _LATTICE_SCALE = 5, 2e-10, -2e-7, 3e-7, 3e4
_COST_OF_A_SOLVE, _COST_OF_A_BLOCK, _COST_OF_A_PAIR, _COST_OF_AN_ENTRY = 30_000_000, 4_000_000, 500, 300


class Square(NamedTuple):
    """`coefficient` · `base`² times the signs at the positions `facts`."""

    facts: tuple[int, ...]
    coefficient: fmpq
    base: Poly


class Budget:
    """Counts the arithmetic of the solver's steps, which is the same on every machine."""

    def __init__(self, work: int) -> None:
        self._left = work

    def spend(self, work: int) -> None:
        if work > self._left:
            raise TooLarge
        self._left -= work


def squares(domain: Domain, target: Poly, blocks: Sequence[Block], budget: Budget) -> list[Square] | None:
    """Squares whose sum equals the target once both are symmetrised."""
    for _ in range(_REDUCTIONS):
        if not blocks:
            return None
        program = _Program(domain, target, blocks, budget)
        if not (solution := program.solve()):
            return None
        margin, grams = solution
        if margin > _LEAST_MARGIN and (found := program.rounded(margin, grams)):
            return found
        if margin < _INFEASIBLE or (smaller := [*program.reduced(grams)]) == blocks:
            return None
        blocks = smaller
    return None


def _power_of_two(value: float) -> fmpq:
    return fmpq(2) ** math.floor(math.log2(value))


def _dual_solution(costs: Floats, rows: Floats, sizes: Sequence[int]) -> Floats:
    """The multipliers of min costs·y, where rows·y is 1 and then the negatives of semidefinite matrices. NaN on failure."""
    import clarabel
    from scipy import sparse

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 50
    settings.chordal_decomposition_enable = settings.equilibrate_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-10
    cones = [clarabel.ZeroConeT(1), *map(clarabel.PSDTriangleConeT, sizes)]
    quadratic = sparse.csc_matrix((len(costs), len(costs)))
    solver = clarabel.DefaultSolver(quadratic, costs, sparse.csc_matrix(rows), np.eye(1, len(rows))[0], cones, settings)
    try:
        return np.array(solver.solve().z)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        return np.array([math.nan])


class _Program:
    """`matrix` · q = `values`, where q lists the Gram matrices' lower triangles, with √2 times each entry off the diagonal.

    There is a row for each monomial. Rows, bases and target are scaled to be of the order of 1.
    """

    def __init__(self, domain: Domain, target: Poly, blocks: Sequence[Block], budget: Budget) -> None:
        self.domain, self.blocks = domain, blocks
        counts = [math.comb(len(own.basis) + 1, 2) for own in blocks]
        budget.spend(_COST_OF_A_SOLVE + sum(_COST_OF_A_BLOCK + own**2 * (own // 2 + _COST_OF_A_PAIR) for own in counts))
        self.unit = 1 / max(map(abs, target.coeffs()))
        monomials = {tuple(own): k for k, own in enumerate(exponents(target).tolist())}
        tables = [self._products(own, monomials) for own in blocks]
        rows = self._rows([*monomials])
        budget.spend(_COST_OF_AN_ENTRY * rows.shape[1] * sum(counts))
        values = np.array([float(own * self.unit) for own in target.coeffs()]) @ rows[: len(target)]
        size = _power_of_two(float(np.linalg.norm(values)) or 1)
        self.unit /= size
        self.target, self.values = target * self.unit, values / float(size)
        self.scales, columns = list[list[fmpq]](), []
        for basis, places in tables:
            products = sum(coefficient * rows[own] for coefficient, own in places)
            products = np.einsum("ia,jb,abr->ijr", basis, basis, products, optimize=True)
            self.scales.append([_power_of_two((np.linalg.norm(own) or 1) ** -0.5) for own in products.diagonal().T])
            scale, (i, j) = np.array([*map(float, self.scales[-1])]), np.tril_indices(len(basis))
            columns.append(products[i, j].T * scale[i] * scale[j] * np.where(i == j, 1, math.sqrt(2)))
        self.matrix = np.hstack(columns)
        self.entries = [(k, i, j) for k, own in enumerate(blocks) for i in range(len(own.basis)) for j in range(i + 1)]

    def _products(
        self, block: Block, monomials: dict[tuple[int, ...], int]
    ) -> tuple[Floats, list[tuple[float, NDArray[np.int64]]]]:
        """The basis as a matrix over its monomials, and for each term of the weight the numbers of their products."""
        terms = [own.to_dict() for own in block.basis]
        used = [*dict.fromkeys(key for own in terms for key in own)]
        powers, weight, places = np.array([[*map(int, key)] for key in used]), self.domain.weight(block.facts), []
        for shift, coefficient in zip(exponents(weight), weight.coeffs(), strict=True):
            sums = (powers[:, None] + powers + shift).tolist()
            numbers = [[monomials.setdefault(tuple(own), len(monomials)) for own in row] for row in sums]
            places.append((float(coefficient), np.array(numbers)))
        return np.array([[float(own.get(key, 0)) for key in used] for own in terms]), places

    def _rows(self, monomials: Sequence[tuple[int, ...]]) -> Floats:
        """What each monomial adds to each equation. An equation is divided by its monomial's multinomial coefficient."""
        images = [self.domain.symmetrised(self.domain.context.from_dict({own: 1})).to_dict() for own in monomials]
        columns: dict[tuple[int, ...], list[tuple[int, fmpq]]] = {}
        for k, image in enumerate(images):
            for key, coefficient in image.items():
                columns.setdefault(key, []).append((k, coefficient))
        distinct = {tuple(own): key for key, own in columns.items()}
        self.keys, found = [*distinct.values()], np.zeros((len(monomials), len(distinct)))
        degree = int(max(map(sum, self.keys)))
        for position, (column, key) in enumerate(distinct.items()):
            size = math.factorial(degree) / math.prod(math.factorial(int(n)) for n in (*key, degree - sum(key)))
            for k, coefficient in column:
                found[k, position] = float(coefficient) / size
        return found

    def solve(self) -> tuple[float, list[Floats]] | None:
        """The largest least eigenvalue, and Gram matrices that have it. The solver takes the dual program."""
        from scipy import linalg

        rotation, triangle, order = linalg.qr(self.matrix, mode="economic", pivoting=True)
        rank = int((abs(triangle.diagonal()) > 1e-10 * abs(triangle[0, 0])).sum())
        rotation, self.pivots = rotation[:, :rank], order[:rank]
        if np.linalg.norm(self.values - rotation @ (rotation.T @ self.values)) > 1e-9:
            return None
        rows = linalg.qr(rotation.T, mode="r", pivoting=True)[1][:rank]
        self.independent, lengths = [self.keys[k] for k in rows], np.linalg.norm(self.matrix[rows], axis=1)
        matrix, values = self.matrix[rows] / lengths[:, None], self.values[rows] / lengths
        identity = np.array([float(i == j) for _, i, j in self.entries])
        sizes = [len(own.basis) for own in self.blocks]
        if not np.isfinite(dual := _dual_solution(values, np.vstack([matrix @ identity, -matrix.T]), sizes)).all():
            return None
        found = dual[1:] - dual[0] * identity
        found += np.linalg.lstsq(matrix, values - matrix @ found)[0]
        grams = [np.zeros((size, size)) for size in sizes]
        for (k, i, j), value in zip(self.entries, found, strict=True):
            grams[k][i, j] = grams[k][j, i] = value if i == j else value / math.sqrt(2)
        return min(np.linalg.eigvalsh(own)[0] for own in grams), grams

    def rounded(self, margin: float, grams: Sequence[Floats]) -> list[Square] | None:
        """Exact squares near the Gram matrices, with as few digits as will do."""
        bases = [
            [a * b for a, b in zip(own.basis, scale, strict=True)]
            for own, scale in zip(self.blocks, self.scales, strict=True)
        ]
        weights, spare = [self.domain.weight(own.facts) for own in self.blocks], _power_of_two(margin / 2)
        factors = [np.linalg.cholesky(own - float(spare) * np.eye(len(own))) for own in grams]
        pivots = [self.entries[k] for k in self.pivots]
        columns = [self._equations(weights[k] * bases[k][i] * bases[k][j]) for k, i, j in pivots]
        system = fmpq_mat(columns).transpose()
        for step in (spare / 2**bits for bits in (2, 8, 16)):
            found = [
                (k, step**2, sum(own * round(value) for own, value in zip(basis, column, strict=True)))
                for k, (basis, factor) in enumerate(zip(bases, factors, strict=True))
                for column in (factor.T / float(step)).tolist()
            ]
            diagonal = {(k, i): spare for k, basis in enumerate(bases) for i in range(len(basis))}
            rest = self.target - sum(weights[k] * base**2 for k, _, base in found) * step**2
            rest -= sum(weights[k] * bases[k][i] ** 2 for k, i in diagonal) * spare
            try:
                changes = system.solve(fmpq_mat([self._equations(rest)]).transpose()).entries()
            except ZeroDivisionError:  # the rank was misjudged
                return None
            for (k, i, j), change in zip(pivots, changes, strict=True):
                if i == j:
                    diagonal[k, i] += change
                else:  # ±ab = ((a ± b)² − a² − b²)/2
                    diagonal[k, i] -= abs(change) / 2
                    diagonal[k, j] -= abs(change) / 2
                    found.append((k, abs(change) / 2, bases[k][i] + bases[k][j] * (1 if change > 0 else -1)))
            if min(diagonal.values()) >= 0:
                found += [(k, own, bases[k][i]) for (k, i), own in diagonal.items()]
                if self.domain.symmetrised(sum(weights[k] * base**2 * own for k, own, base in found) - self.target):
                    return None  # an equation only seemed to follow from the others
                return [Square(self.blocks[k].facts, own / self.unit, base) for k, own, base in found if own and base]
        return None

    def _equations(self, poly: Poly) -> list[fmpq]:
        image = self.domain.symmetrised(poly)
        return [image[key] for key in self.independent]

    def reduced(self, grams: Sequence[Floats]) -> Iterator[Block]:
        """The blocks without the short whole vectors that lattice reduction finds in their Gram matrices' kernels."""
        for block, scale, gram in zip(self.blocks, self.scales, grams, strict=True):
            values, vectors = np.linalg.eigh(gram)
            size, rank = len(values), int((values > _NULL).sum())
            if 0 < rank < size:
                image = np.linalg.qr(vectors[:, -rank:] * np.array([[float(own)] for own in scale]))[0]
                lattice = np.hstack([np.eye(size), np.round(image * _LATTICE_SCALE)]).astype(int)
                rows = np.array(fmpz_mat(lattice.tolist()).lll().tolist(), dtype=int)[: size - rank]
                kernel = rows[np.linalg.norm(rows, axis=1) < 0.3 * _LATTICE_SCALE ** max(0.5, rank / size), :size]
                block = Block(block.facts, vanishing(block.basis, [dict(enumerate(own)) for own in kernel.T.tolist()]))
            if rank and block.basis:
                yield block
