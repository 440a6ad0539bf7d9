"""Tensors from other libraries' arrays and from lists."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Tensor, dlpack
from ._dtype import DType, DTypeLike


def _list_values(data: Any, dtype: DType | None) -> NDArray[Any]:
    """Python's numbers have no width, so they become f32, c64 and i32 unless told otherwise."""
    if dtype is not None:
        return np.asarray(data, np.float32 if dtype.numpy is None else dtype.numpy)
    values = np.asarray(data)
    if values.dtype == np.float64:
        return values.astype(np.float32)
    if values.dtype == np.complex128:
        return values.astype(np.complex64)
    if values.dtype == np.int64 and (values == values.astype(np.int32)).all():
        return values.astype(np.int32)
    return values


def _view_of(data: Any, dtype: DType | None) -> Tensor:
    """A tensor with data's values, in data's own memory where that is possible."""
    if isinstance(data, Tensor):
        return data.detach()
    if not isinstance(data, np.ndarray | np.generic):
        if not hasattr(data, "__dlpack__"):
            data = np.asarray(data) if hasattr(data, "__array__") else _list_values(data, dtype)
        elif (shared := dlpack.borrow(data)) is not None:
            return shared
        else:
            data = np.from_dlpack(data)
    values = np.require(data, DType(data.dtype).numpy, ["C", "A", "W", "E"])
    shared = dlpack.borrow(values)
    assert shared is not None
    return shared


def tensor(
    data: Any,
    device: str | None = None,
    requires_grad: bool = False,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """A copy of an array, a tensor, a number or nested lists.

    It is on the CPU by default, or where the tensor that it copies is.
    """
    wanted = None if dtype is None else DType(dtype)
    source = _view_of(data, wanted)
    result = source if wanted is None else source.astype(wanted)
    if device is not None:
        result = result.to(device)
    if result._identity == source._identity:
        result = result.copy()
    if requires_grad:
        result.requires_grad = True
    return result


def asarray(data: Any, dtype: DTypeLike | None = None, device: str | None = None) -> Tensor:
    """As tensor(), except that a tensor stays in its graph, and is copied only if it must be."""
    if not isinstance(data, Tensor):
        return tensor(data, device, dtype=dtype)
    converted = data if dtype is None else data.astype(dtype)
    return converted if device is None else converted.to(device)


def from_dlpack(x: Any, *, copy: bool | None = None) -> Tensor:
    """A CPU tensor over x's memory, or a copy if that is read-only, reversed or misaligned."""
    if not hasattr(x, "__dlpack__"):
        raise TypeError(f"[from_dlpack] {type(x).__name__} has no __dlpack__")
    if copy:
        return tensor(x)
    shared = x.detach() if isinstance(x, Tensor) else dlpack.borrow(x)
    if shared is not None:
        return shared
    if copy is None:
        return tensor(x)
    raise BufferError(
        "[from_dlpack] the memory is read-only, reversed, misaligned or not the CPU's"
    )
