"""Taylor jets through arbitrary torch code.

The code runs on ordinary tensors, and a dispatch mode keeps a shadow of each storage that depends on the inputs, with
one row for each coefficient. A view reads the shadow through its own strides, so views need no rules, and writing in
place, even into a tensor that the code made itself, just writes the shadow too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

from ..jets.taylor import CONSTANT, Basis, Jet, Unsupported
from ..solvers import features
from . import rules
from .composites import COMPOSITES
from .fallback import by_autodiff
from .sites import Conversions, observe_operation

_NARROW = (torch.float32, torch.float16, torch.bfloat16)


def trace(function: Callable[..., Tensor], inputs: Sequence[Tensor], own: Basis) -> Tensor:
    """The coefficients of the function's result, from those of its arguments, each with the coefficients first."""
    result, kink = _run(function, inputs, own, hold_extremes=False)
    if kink in rules.EXTREMES:  # subtracting a maximum, as a stable softmax does, changes nothing and so makes no kink
        held, kink = _run(function, inputs, own, hold_extremes=True)
        kink = kink or (None if torch.allclose(held, result, rtol=1e-7, atol=1e-10, equal_nan=True) else "max or min")
    if kink:
        raise Unsupported(
            f"the model is not smooth: it uses {kink}, and curvature lies in kinks that no derivative sees"
        )
    return result


def observe(function: Callable[..., Tensor], inputs: Sequence[Tensor]) -> list[Tensor]:
    """Report the function's sites (`features`) at the values of its arguments, and return what it turns into floats."""
    mode, conversions = _Observer(inputs[-1].shape[1]), Conversions()
    with torch.inference_mode(False), torch.enable_grad():
        arguments = [coefficients[0].clone(memory_format=torch.contiguous_format) for coefficients in inputs]
        mode.moving = {_storage(own): own for own, c in zip(arguments, inputs, strict=True) if features.varies(c)}
        mode.pointwise = {_storage(arguments[-1]): arguments[-1]}
        with _plain_attention(), mode, conversions:
            function(*arguments)
    return conversions.floats


def _run(
    function: Callable[..., Tensor], inputs: Sequence[Tensor], own: Basis, hold_extremes: bool
) -> tuple[Tensor, str | None]:
    mode = _Shadows(own, hold_extremes)
    arguments = [coefficients[0].clone(memory_format=torch.contiguous_format) for coefficients in inputs]
    for argument, coefficients in zip(arguments, inputs, strict=True):
        if len(coefficients) > 1:
            mode.write(argument, coefficients)
    with _plain_attention(), mode:
        result = function(*arguments)
    if not isinstance(result, Tensor):
        raise ValueError(f"the model returns a {type(result).__name__}, and a tensor is needed")
    found = mode.read(result) or Jet(result.detach().double()[None, None]).on(own)
    return found.coefficients[:, 0], mode.kinks.get(_storage(result))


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


def _storage(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def _widened(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.double() if value.dtype in _NARROW else value
    return torch.float64 if isinstance(value, torch.dtype) and value in _NARROW else value


class _Shadows(TorchDispatchMode):
    def __init__(self, own: Basis, hold_extremes: bool) -> None:
        super().__init__()
        self._basis, self._hold_extremes = own, hold_extremes
        self._rows: dict[int, Tensor] = {}
        self._alive: list[Tensor] = []  # or a later storage could get the same address
        self.kinks: dict[int, str] = {}  # storages that depend on something that is not smooth

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch imports its compiler on first use, which takes a second

    def _view(self, tensor: Tensor) -> Tensor:
        rows = self._rows[_storage(tensor)]
        return rows.as_strided((len(rows), *tensor.shape), (rows.stride(0), *tensor.stride()), tensor.storage_offset())

    def read(self, value: Any) -> Jet | None:
        """As a jet at a single point, whose array is the whole tensor."""
        if isinstance(value, Tensor) and _storage(value) in self._rows:
            return Jet(self._view(value)[:, None], self._basis)
        return None

    def write(self, tensor: Tensor, coefficients: Tensor) -> None:
        if tensor.dtype != torch.float64:
            raise Unsupported(
                f"the model passes its input through a {tensor.dtype} tensor, and only float64 is carried"
            )
        if _storage(tensor) not in self._rows:
            size = tensor.untyped_storage().nbytes() // 8
            rows = self._rows[_storage(tensor)] = tensor.new_empty(self._basis.size, size)
            self._alive.append(tensor)
            if size != tensor.numel():
                rows[0], rows[1:] = tensor.as_strided((size,), (1,), 0), 0.0
        view = self._view(tensor)
        view.copy_(coefficients)
        view[0] = tensor

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        if func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        rules.refuse_if_unsteady(func, name, args)
        if name in COMPOSITES:
            with self:
                return COMPOSITES[name](*args, **kwargs)
        if name not in rules.RULES and func._can_decompose():  # torch does this itself, except inside a composite
            with self:
                return func.decompose(*args, **kwargs)
        changes = [k for k, a in enumerate(func._schema.arguments) if a.alias_info and a.alias_info.is_write]
        args = [arg if k in changes else rules.each(_widened, arg) for k, arg in enumerate(args)]
        kwargs = {key: value if key == "out" else rules.each(_widened, value) for key, value in kwargs.items()}
        tensors = rules.tensors_in([*args, *kwargs.values()])
        jets = None
        if name.rstrip("_") not in rules.SHAPE_ONLY or changes:
            moving = any(_storage(tensor) in self._rows for tensor in tensors)
            kink = next((self.kinks[key] for tensor in tensors if (key := _storage(tensor)) in self.kinks), None)
            if moving:  # before an operation in place has changed its argument
                jets, kink = self._derivatives(func, name, bool(changes), args, kwargs, kink)
        else:
            kink = None
        result = self._apply(func, args, kwargs)
        result = result if changes else rules.each(_widened, result)
        for k, tensor in enumerate(rules.tensors_in([result])):
            if jets and k < len(jets) and (jet := jets[k]) and tensor.numel():
                self.write(tensor, _padded(jet.on(self._basis).coefficients[:, 0], tensor.ndim))
            elif changes and _storage(tensor) in self._rows:
                self.write(tensor, Jet(tensor[None, None].clone()).on(self._basis).coefficients[:, 0])
            if kink:
                self.kinks[_storage(tensor)] = kink
                self._alive.append(tensor)
        return result

    def _apply(self, func: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return func(*args, **kwargs)

    def _derivatives(
        self, func: Any, name: str, changes: bool, args: list[Any], kwargs: dict[str, Any], kink: str | None
    ) -> tuple[Sequence[Jet | None], str | None]:
        if name == "_local_scalar_dense":
            raise Unsupported(
                "the model turns a varying tensor into a Python number (item, float or int), which has no derivative"
            )
        if changes:
            func, name, kwargs = rules.functional(func, name, kwargs)
        if name in rules.EXTREMES and self._hold_extremes:
            return (), kink
        if self._basis.order > 1 and rules.is_kinked(name, args) and (not kink or kink in rules.EXTREMES):
            kink = name
        if name in rules.STEPS or name in rules.SHAPE_ONLY:
            return (), kink
        operands = [rules.each(lambda value: self.read(value) or value, arg) for arg in args]
        options = {key: rules.each(lambda value: self.read(value) or value, arg) for key, arg in kwargs.items()}
        found = rules.RULES[name](func, *operands, **options) if name in rules.RULES else None
        return [found] if found else by_autodiff(func, name, operands, options, self._basis), kink


class _Observer(_Shadows):
    """Carries no derivatives, and reports each operation's sites."""

    def __init__(self, points: int) -> None:
        super().__init__(CONSTANT, False)
        self._points = points
        self.pointwise: dict[int, Tensor] = {}  # the storages that depend on the points
        self.moving: dict[int, Tensor] = {}  # and those that depend on the variables of a derivative

    def _apply(self, func: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        used = [*map(_storage, rules.tensors_in([*args, *kwargs.values()]))]
        pointwise, moving = (not marked.keys().isdisjoint(used) for marked in (self.pointwise, self.moving))
        observe_operation(func, args, kwargs, self._points if pointwise else 0, moving)
        result = func(*args, **kwargs)
        for marked in [self.pointwise] * pointwise + [self.moving] * moving:
            marked.update({_storage(tensor): tensor for tensor in rules.tensors_in([result])})
        return result


def _padded(coefficients: Tensor, ndim: int) -> Tensor:
    while coefficients.ndim <= ndim:
        coefficients = coefficients.unsqueeze(1)
    return coefficients
