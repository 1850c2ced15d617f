"""Results over many points, computed in blocks so that the working memory does not grow with their number."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import cast

import torch
from torch import Tensor

from ..jets import memory
from ..jets.rounding import Noise
from ..jets.taylor import Jet, largest

Source = Callable[[Tensor, Noise | None], Callable[[str], Tensor]]
"""From a block of points, a function that computes each result by name. A run with noise measures the error."""

_ARRAYS = 20  # a block's work takes about 14 times its largest array, and a kept block holds about 9 times that
_KEPT_BYTES = 32_000_000


def _named(name: str) -> Tensor:
    """A read-only attribute that gives the result of this name."""
    return cast(Tensor, property(lambda self: self._result(name)))


class Curvature:
    """Tensors at N points, in the slots of docs/conventions.md. A point where the metric is degenerate is NaN."""

    _axis = 0  # of the points, in each result
    metric = _named("metric")
    christoffel = _named("christoffel")
    riemann = _named("riemann")
    ricci = _named("ricci")
    scalar = _named("scalar")

    def __init__(
        self, source: Source, points: Tensor, names: Sequence[str], entries_per_point: int, in_repeats: int = 0
    ) -> None:
        """The two sizes are of the largest array for one point: in computing the results and, if it is more, their errors."""
        self._source, self._names, self._count = source, names, len(points)
        self._found: dict[str, Tensor] = {}
        room = memory.entries(points.device, _ARRAYS)
        size = math.ceil(len(points) / math.ceil(len(points) * entries_per_point / room))
        self._repeated = max(1, room // in_repeats) if in_repeats > entries_per_point else len(points)
        self._blocks = points.split(size if size < 1024 else math.ceil(size / 128) * 128)
        # A few blocks are kept, and give each result on first use. Many are not: all but Riemann's is collected at once.
        few = len(points) * 8 * entries_per_point <= _KEPT_BYTES
        self._kept = [cache(source(block, None)) for block in self._blocks] if few else None
        if self._kept is None:
            self._collect([name for name in names if name != "riemann"])

    def _by_block(self) -> Iterator[tuple[int, Tensor, Callable[[str], Tensor]]]:
        """For each block: the number of its first point, its points, and its results by name."""
        for k, block in enumerate(self._blocks):
            yield k * len(self._blocks[0]), block, self._kept[k] if self._kept else cache(self._source(block, None))

    def _collect(self, names: Sequence[str]) -> None:
        for start, block, result in self._by_block():
            for name in names:
                values = result(name)
                if not start:
                    shape = (*values.shape[: self._axis], self._count, *values.shape[self._axis + 1 :])
                    self._found[name] = values.new_empty(shape)
                self._found[name].narrow(self._axis, start, len(block)).copy_(values)
            del result  # before the next block is computed

    def _result(self, name: str) -> Tensor:
        if name not in self._names:
            raise AttributeError(f"{name} was not computed: pass curvature=True")
        if name not in self._found:
            self._collect([name])
        return self._found[name]

    @cached_property
    def errors(self) -> Mapping[str, Tensor]:
        """For each result, its error at each point: the largest change in two repeats with noisy rounding and, for a
        flow, a tighter solver. It is infinite at a point that blew up or is degenerate. Computed on first use."""
        noise = Noise(0, self._blocks[0].device)
        found = {name: self._blocks[0].new_zeros(self._count) for name in self._names}
        for start, block, result in self._by_block():
            for first, _ in itertools.product(range(0, len(block), self._repeated), range(2)):
                again = self._source(noise(Jet.constant(part := block[first : first + self._repeated])).value, noise)
                for name, errors in found.items():
                    change = again(name) - result(name).narrow(self._axis, first, len(part))
                    worst = errors[start + first :][: len(part)]
                    torch.maximum(
                        worst, largest(change.movedim(self._axis, 0)).nan_to_num(torch.inf, torch.inf), out=worst
                    )
                del again
            del result
        return found

    @property
    def error(self) -> Tensor:
        """The largest of `errors` at each point, of shape (N,)."""
        return torch.stack(list(self.errors.values())).amax(0)


class SeparateCurvature(Curvature):
    """Each tensor, and its error, is computed alone and on first use. `names` lists those that can be."""

    def __init__(self, alone: Callable[[str], Curvature], names: Callable[[], Sequence[str]]) -> None:
        self._alone, self._listed = cache(alone), names

    def _result(self, name: str) -> Tensor:
        return self._alone(name)._result(name)

    @cached_property
    def errors(self) -> Mapping[str, Tensor]:
        return _Errors(self._alone, self._listed())


class _Errors(Mapping[str, Tensor]):
    def __init__(self, alone: Callable[[str], Curvature], names: Sequence[str]) -> None:
        self._alone, self._names = alone, names

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._names:
            raise KeyError(name)
        return self._alone(name).errors[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class FlowGeometry(Curvature):
    """A flow at K times and N points. Every result has shape (K, N, ...), and is NaN at a point that blew up."""

    _axis = 1
    states = _named("states")
    network_ricci = _named("network_ricci")
    """The tensor P, in the tensor reading and the limit δt → 0."""
