"""Taylor jets through arbitrary torch code.

The code runs on ordinary tensors, and a dispatch mode keeps a shadow of each storage that depends on the inputs, with
one row for each coefficient. A view reads the shadow through its own strides, so views need no rules, and writing in
place, even into a tensor that the code made itself, just writes the shadow too.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..jets.taylor import CONSTANT, Basis, Jet, Unsupported
from ..solvers import features
from ..torch_internals import (
    Args,
    DispatchMode,
    Function,
    Kwargs,
    Operand,
    Operator,
    instances,
    map_items,
    storage_id,
    when_freed,
)
from . import traits
from .autodiff import by_autodiff
from .composites import COMPOSITES
from .operator_sites import Conversions, observe_operation
from .rules import LINEAR, RULES, by_rule
from .stored import NARROW_TYPES

_FEW_ENTRIES = 20_000  # which are quicker to copy than to check


class Call(NamedTuple):
    operator: Operator
    args: Args
    kwargs: Kwargs
    result: Operand


def trace(function: Function, inputs: Sequence[Tensor], basis: Basis) -> Tensor:
    """The coefficients of the function's result, from those of its arguments, each with the coefficients first."""
    result, kink = _run(function, inputs, basis, hold_extremes=False)
    if kink in traits.EXTREMES:  # subtracting a maximum, as a stable softmax does, changes nothing and so makes no kink
        held, kink = _run(function, inputs, basis, hold_extremes=True)
        kink = kink or (None if torch.allclose(held, result, rtol=1e-7, atol=1e-10, equal_nan=True) else "max or min")
    if kink:
        raise Unsupported(
            f"the model is not smooth: it uses {kink}, and curvature lies in kinks that no derivative sees"
        )
    return result


def observe(function: Function, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Report the function's sites (`features`) at the values of its arguments, and return what it turns into floats."""
    return _watched(function, inputs)[1].floats


def entries_per_point(function: Function, inputs: Sequence[Tensor]) -> int:
    """The size of all the tensors that the function computes from one point."""
    return sum(tensor.numel() for tensor in _watched(function, inputs)[0].pointwise.values()) // inputs[-1].shape[1]


def operations(function: Function, points: Tensor) -> tuple[Tensor, list[Call], Operand]:
    """The function's own copy of the points, the primitive operations that it runs on them, and its result."""
    with torch.inference_mode(False), torch.enable_grad():
        mode, argument = _RecordingMode(), points.clone(memory_format=torch.contiguous_format)
        with _plain_attention(), mode:
            result = function(argument)
    return argument, mode.calls, result


def _watched(function: Function, inputs: Sequence[Tensor]) -> tuple[_SiteMode, Conversions]:
    mode, conversions = _SiteMode(inputs[-1].shape[1]), Conversions()
    with torch.inference_mode(False), torch.enable_grad():
        arguments = [coefficients[0].clone(memory_format=torch.contiguous_format) for coefficients in inputs]
        mode.moving = {storage_id(x): x for x, c in zip(arguments, inputs, strict=True) if features.varies(c)}
        mode.pointwise = {storage_id(arguments[-1]): arguments[-1]}
        with _plain_attention(), mode, conversions:
            function(*arguments)
    return mode, conversions


def _run(function: Function, inputs: Sequence[Tensor], basis: Basis, hold_extremes: bool) -> tuple[Tensor, str | None]:
    """The result's coefficients, and the name of an operation behind it that is not smooth, if there is one."""
    mode = _ShadowMode(basis, hold_extremes)
    arguments = [coefficients[0].clone(memory_format=torch.contiguous_format) for coefficients in inputs]
    for argument, coefficients in zip(arguments, inputs, strict=True):
        if len(coefficients) > 1:
            mode.write(argument, coefficients)
    with _plain_attention(), mode:
        result = function(*arguments)
    if not isinstance(result, Tensor):
        raise ValueError(f"the model returns a {type(result).__name__}, and a tensor is needed")
    if not isinstance(found := mode.read(result), Jet):
        found = Jet(result.detach().double()[None, None]).on(basis)
    return found.coefficients[:, 0], mode.kinks.get(storage_id(result))


@contextmanager
def _plain_attention() -> Iterator[None]:
    """Attention as its formula: the fused kernels have no higher derivatives."""
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)


def _widened(value: Operand) -> Operand:
    if isinstance(value, Tensor):
        return value.double() if value.dtype in NARROW_TYPES else value
    return torch.float64 if isinstance(value, torch.dtype) and value in NARROW_TYPES else value


class _ShadowMode(DispatchMode):
    """Keeps the shadows. With `hold_extremes`, a maximum or a minimum is taken as a constant."""

    def __init__(self, basis: Basis, hold_extremes: bool) -> None:
        super().__init__()
        self._basis, self._hold_extremes = basis, hold_extremes
        self._rows: dict[int, Tensor] = {}
        self._watchers: list[object] = []
        self._alive: list[Tensor] = []  # those in `kinks`
        self.kinks: dict[int, str] = {}  # storages that depend on something that is not smooth

    def _keep(self, tensor: Tensor, rows: Tensor) -> None:
        """A shadow lives as long as its storage, whose address a later one could get."""
        self._rows[key := storage_id(tensor)] = rows
        self._watchers.append(when_freed(tensor, functools.partial(self._rows.pop, key, None)))

    def _view(self, tensor: Tensor) -> Tensor:
        rows = self._rows[storage_id(tensor)]
        return rows.as_strided((len(rows), *tensor.shape), (rows.stride(0), *tensor.stride()), tensor.storage_offset())

    def read(self, value: Operand) -> Operand:
        """A tensor that has a shadow as a jet at a single point, whose array is the whole tensor. Anything else as it is."""
        shadowed = isinstance(value, Tensor) and storage_id(value) in self._rows
        return Jet(self._view(value)[:, None], self._basis) if shadowed else value

    def write(self, tensor: Tensor, coefficients: Tensor) -> None:
        """Set the tensor's shadow to these coefficients, which broadcast, and its value row to the tensor."""
        if tensor.dtype != torch.float64:
            raise Unsupported(
                f"the model passes its input through a {tensor.dtype} tensor, and only float64 is carried"
            )
        if storage_id(tensor) not in self._rows:
            size = tensor.untyped_storage().nbytes() // 8
            self._keep(tensor, rows := tensor.new_empty(self._basis.size, size))
            if size != tensor.numel():
                rows[0], rows[1:] = tensor.as_strided((size,), (1,), 0), 0.0
        while coefficients.ndim <= tensor.ndim:
            coefficients = coefficients.unsqueeze(1)
        view = self._view(tensor)
        view.copy_(coefficients)
        view[0] = tensor

    def _adopted(self, tensor: Tensor, coefficients: Tensor) -> bool:
        """Make coefficients that a rule has just computed the shadow of a new tensor, if they need no copy for that."""
        whole = tensor.is_contiguous() and tensor.untyped_storage().nbytes() == 8 * tensor.numel()
        alike = (
            coefficients.shape[1:] == tensor.shape
            and coefficients.is_contiguous()
            and not coefficients.storage_offset()
        )
        if (
            not (whole and alike and tensor.dtype == coefficients.dtype == torch.float64)
            or storage_id(tensor) in self._rows
        ):
            return False
        if storage_id(coefficients) in map(storage_id, [*self._rows.values()]):
            return False
        coefficients[0] = tensor
        self._keep(tensor, coefficients.view(len(coefficients), -1))
        return True

    def intercept(self, operator: Operator, args: Args, kwargs: Kwargs) -> Operand:
        """Run the operation in float64, and write the derivatives of its results into their shadows."""
        name, changes = operator.name, operator.written
        if operator.makes_view:
            return operator.run(*args, **kwargs)
        traits.refuse_training_mode(operator, args)
        # torch applies its own decompositions before it calls a mode, except inside a composite.
        if simpler := COMPOSITES.get(name) or (name not in RULES and name not in LINEAR and operator.decomposition()):
            with self:
                return simpler(*args, **kwargs)
        args = [arg if k in changes else map_items(_widened, arg) for k, arg in enumerate(args)]
        kwargs = {key: value if key == "out" else map_items(_widened, value) for key, value in kwargs.items()}
        jets, kink = None, None
        if name.rstrip("_") not in traits.SHAPE_ONLY or changes:
            used = [*map(storage_id, instances(Tensor, [*args, *kwargs.values()]))]
            kink = next((self.kinks[key] for key in used if key in self.kinks), None)
            if any(key in self._rows for key in used):  # before an operation in place has changed its argument
                jets, kink = self._derivatives(operator, args, kwargs, kink)
        result = self._apply(operator, args, kwargs)
        result = result if changes else map_items(_widened, result)
        for k, tensor in enumerate(instances(Tensor, [result])):
            if jets and k < len(jets) and (jet := jets[k]) and tensor.numel():
                coefficients = jet.on(self._basis).coefficients[:, 0]
                if coefficients.numel() < _FEW_ENTRIES or not self._adopted(tensor, coefficients):
                    self.write(tensor, coefficients)
            elif changes and storage_id(tensor) in self._rows:
                self.write(tensor, Jet(tensor[None, None].clone()).on(self._basis).coefficients[:, 0])
            if kink:
                self.kinks[storage_id(tensor)] = kink
                self._alive.append(tensor)
        return result

    def _apply(self, operator: Operator, args: Args, kwargs: Kwargs) -> Operand:
        return operator.run(*args, **kwargs)

    def _derivatives(
        self, operator: Operator, args: Args, kwargs: Kwargs, kink: str | None
    ) -> tuple[Sequence[Jet | None], str | None]:
        """A jet for each result, and the first operation behind the results that is not smooth."""
        func, name = operator.out_of_place() if operator.written else (operator.run, operator.name)
        if func is None:
            raise Unsupported(f"{name}_ works in place and has no derivative")
        if name == "_local_scalar_dense":
            raise Unsupported(
                "the model turns a varying tensor into a Python number (item, float or int), which has no derivative"
            )
        if name in traits.EXTREMES and self._hold_extremes:
            return (), kink
        if self._basis.order > 1 and not traits.is_smooth(name, args) and (not kink or kink in traits.EXTREMES):
            kink = name
        if name in traits.PIECEWISE_CONSTANT or name in traits.SHAPE_ONLY:
            return (), kink
        operands = [map_items(self.read, arg) for arg in args]
        options = {key: map_items(self.read, arg) for key, arg in kwargs.items() if key != "out"}
        found = by_rule(func, name, operands, options)
        return [found] if found else by_autodiff(func, name, operands, options, self._basis), kink


class _SiteMode(_ShadowMode):
    """Reports each operation's sites, and carries no derivatives."""

    def __init__(self, points: int) -> None:
        super().__init__(CONSTANT, False)
        self._points = points
        self.pointwise: dict[int, Tensor] = {}  # the storages that depend on the points
        self.moving: dict[int, Tensor] = {}  # and those that depend on the variables of a derivative

    def _apply(self, operator: Operator, args: Args, kwargs: Kwargs) -> Operand:
        used = [*map(storage_id, instances(Tensor, [*args, *kwargs.values()]))]
        pointwise, moving = (not marked.keys().isdisjoint(used) for marked in (self.pointwise, self.moving))
        observe_operation(operator, args, kwargs, self._points if pointwise else 0, moving)
        result = operator.run(*args, **kwargs)
        for marked in [self.pointwise] * pointwise + [self.moving] * moving:
            marked.update({storage_id(tensor): tensor for tensor in instances(Tensor, [result])})
        return result


class _RecordingMode(_ShadowMode):
    """Lists the operations other than views, and carries no derivatives."""

    def __init__(self) -> None:
        super().__init__(CONSTANT, False)
        self.calls: list[Call] = []

    def _apply(self, operator: Operator, args: Args, kwargs: Kwargs) -> Operand:
        self.calls.append(Call(operator, args, kwargs, operator.run(*args, **kwargs)))
        return self.calls[-1].result
