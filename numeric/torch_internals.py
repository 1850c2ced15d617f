"""Every use of torch's private or undocumented interfaces. When a new torch breaks one, this is the file to repair."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

Operand: TypeAlias = Any
"""An argument or a result of a torch operation: a tensor, a number, a dtype, a list of them, and so on."""
Function = Callable[..., Operand]
Args = Sequence[Operand]
Kwargs = dict[str, Operand]
_T = TypeVar("_T")

without_dispatch_modes = _disable_current_modes


def map_items(function: Function, value: Operand) -> Operand:
    """Apply the function to the operand or, if that is a list or a tuple, to each of its items."""
    return type(value)(map(function, value)) if type(value) in (list, tuple) else function(value)


def instances(kind: type[_T], operands: Iterable[Operand]) -> list[_T]:
    """The operands of this type, including those inside a list or a tuple."""
    flat = (item for value in operands for item in (value if isinstance(value, list | tuple) else (value,)))
    return [item for item in flat if isinstance(item, kind)]


def storage_id(tensor: Tensor) -> int:
    """A number that a tensor shares with all its views. It may be reused once they are freed."""
    return int(tensor.untyped_storage()._cdata)


def when_freed(tensor: Tensor, action: Callable[[], object]) -> object:
    """Call `action` once the tensor and all its views are gone, for as long as the result is kept."""
    return weakref.ref(tensor.untyped_storage(), lambda _: action())


def native_library() -> str:
    """The path of torch's compiled library."""
    return str(torch._C.__file__)


class Operator:
    """One of torch's primitive (ATen) operations. `written` has the positions of the arguments that it changes."""

    def __init__(self, overload: OpOverload) -> None:
        self.run, self.name = overload, overload.overloadpacket.__name__
        self.makes_view = overload.is_view or torch.Tag.inplace_view in overload.tags
        self.is_entrywise = torch.Tag.pointwise in overload.tags
        self.is_random = torch.Tag.nondeterministic_seeded in overload.tags
        self.parameters = [argument.name for argument in overload._schema.arguments]
        self.written = [k for k, a in enumerate(overload._schema.arguments) if a.alias_info and a.alias_info.is_write]

    def decomposition(self) -> Function | None:
        """torch's own definition in simpler operations, if it has one."""
        return self.run.decompose if self.run._can_decompose() else None

    def out_of_place(self) -> tuple[Function | None, str]:
        """The operation that returns what this one writes into its arguments, if there is one, and its name."""
        name = self.name.removesuffix("_")
        return getattr(torch.ops.aten, name, None), name


_operator = functools.cache(Operator)


class DispatchMode(TorchDispatchMode):
    """A context in which `intercept` is called in place of each primitive operation."""

    def intercept(self, operator: Operator, args: Args, kwargs: Kwargs) -> Operand:
        return operator.run(*args, **kwargs)

    def __torch_dispatch__(self, op: OpOverload, _: object, args: Args = (), kwargs: Kwargs | None = None) -> Operand:
        return self.intercept(_operator(op), args, kwargs or {})

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch imports its compiler on first use, which takes a second


class Placeholder(Tensor):
    """A tensor without values. Each use raises an exception and, since a model might catch that, sets `used`."""

    used = False

    def __new__(cls, like: Tensor) -> Placeholder:
        return Tensor._make_wrapper_subclass(cls, like.shape, dtype=like.dtype, device=like.device)

    @classmethod
    def __torch_function__(cls, func: Function, types: object, args: Args = (), kwargs: Kwargs | None = None) -> None:
        for part in instances(Placeholder, tree_leaves((args, kwargs))):
            part.used = True
        raise LookupError("a placeholder has no values")

    __torch_dispatch__ = __torch_function__  # type: ignore[assignment]
