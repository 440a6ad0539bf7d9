"""New tensors, with NumPy's arguments."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np

from ._beside import as_tensors
from ._convert import asarray
from ._core import Tensor, layout, ops
from ._dtype import DType, DTypeLike
from ._shape import Sizes, TensorLike
from .errors import ArgumentError

__all__ = [
    "array",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "logspace",
    "meshgrid",
    "ones_like",
    "tri",
    "tril_indices",
    "triu_indices",
    "zeros_like",
]


def _holds_tensors(data: Any) -> bool:
    """Looks at the entries of one list on each level, which keeps long lists cheap."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return Tensor in set(map(type, data)) or _holds_tensors(data[0])


def _stacked(data: Any) -> Any:
    return ops.stack(as_tensors(*map(_stacked, data))) if _holds_tensors(data) else data


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    ndmin: int = 0,
    device: str | None = None,
) -> Tensor:
    """A copy of an array, a tensor or nested lists of either. Tensors stay in their graph."""
    result = asarray(_stacked(object), dtype, device)
    is_shared = isinstance(object, Tensor) and ops.shares_memory(result, object)
    if copy is False and not is_shared:
        raise ArgumentError("[array] these arguments need a copy, and copy is False")
    return layout.atleast_nd(result.copy() if copy and is_shared else result, ndmin)


def full(
    shape: Sizes, fill_value: TensorLike, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The dtype follows the value, as in tensor(). An array of values broadcasts."""
    if type(fill_value) is float or type(fill_value) is int and dtype is not None:
        return layout.full(shape, fill_value, dtype or "f32", device or "cpu")
    return ops.broadcast_to(asarray(fill_value, dtype, device), shape).copy()


def _like(
    x: TensorLike, dtype: DTypeLike | None, shape: Sizes | None, device: str | None
) -> tuple[Sizes, DTypeLike, str]:
    model = asarray(x)
    return (
        model.shape if shape is None else shape,
        model.dtype if dtype is None else dtype,
        device or model.device,
    )


def empty_like(
    x: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Sizes | None = None,
    device: str | None = None,
) -> Tensor:
    return ops.empty(*_like(x, dtype, shape, device))


def full_like(
    x: TensorLike,
    fill_value: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Sizes | None = None,
    device: str | None = None,
) -> Tensor:
    shape, dtype, device = _like(x, dtype, shape, device)
    return full(shape, fill_value, dtype, device)


def zeros_like(
    x: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Sizes | None = None,
    device: str | None = None,
) -> Tensor:
    return ops.zeros(*_like(x, dtype, shape, device))


def ones_like(
    x: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Sizes | None = None,
    device: str | None = None,
) -> Tensor:
    return ops.ones(*_like(x, dtype, shape, device))


def eye(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = "f32", device: str = "cpu"
) -> Tensor:
    return layout.eye(N, N if M is None else M, k, dtype, device)


def identity(n: int, dtype: DTypeLike = "f32", device: str = "cpu") -> Tensor:
    return layout.eye(n, n, 0, dtype, device)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = "f32", device: str = "cpu"
) -> Tensor:
    """Ones on and below diagonal k."""
    return layout.tri(N, N if M is None else M, k, dtype, device)


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: str = "cpu"
) -> tuple[Tensor, Tensor]:
    """The rows and columns of the entries on and above diagonal k."""
    rows, columns = layout.triu_indices(n, n if m is None else m, k, device)
    return rows, columns


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: str = "cpu"
) -> tuple[Tensor, Tensor]:
    """The rows and columns of the entries on and below diagonal k."""
    rows, columns = layout.tril_indices(n, n if m is None else m, k, device)
    return rows, columns


def _spaced(
    bounds: Sequence[Any],
    num: int,
    base: float | None,
    endpoint: bool,
    dtype: DTypeLike | None,
    axis: int,
    device: str | None,
) -> Tensor:
    if all(isinstance(bound, int | float | np.integer | np.floating) for bound in bounds):
        start, stop = map(float, bounds)
        return layout.spaced(start, stop, num, base, endpoint, dtype or "f32", device or "cpu")
    if device is not None:
        bounds = as_tensors(ops.empty(0, device=device), *bounds)[1:]
    first, last = as_tensors(*bounds)
    values = layout.moveaxis(layout.spaced_between(first, last, num, endpoint), 0, axis)
    if base is not None:
        values = base**values
    elif dtype is not None and (native := DType(dtype).numpy) is not None and native.kind in "iu":
        values = ops.floor(values)
    return asarray(values, dtype, device)


@overload
def linspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = ...,
    endpoint: bool = ...,
    retstep: Literal[False] = ...,
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    *,
    device: str | None = ...,
) -> Tensor: ...
@overload
def linspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = ...,
    endpoint: bool = ...,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    device: str | None = ...,
) -> tuple[Tensor, Any]: ...
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Tensor | tuple[Tensor, Any]:
    """Evenly spaced values between numbers, or between arrays along a new axis."""
    values = _spaced((start, stop), num, None, endpoint, dtype, axis, device)
    if not retstep:
        return values
    if not (np.isscalar(start) and np.isscalar(stop)):
        start, stop = as_tensors(values, start, stop)[1:]
    return values, (stop - start) / (num - endpoint) if num > endpoint else float("nan")


def logspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Tensor:
    """base to the powers linspace(start, stop, num)."""
    return _spaced((start, stop), num, base, endpoint, dtype, axis, device)


def meshgrid(
    *xi: TensorLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Tensor, ...]:
    """Each vector, repeated over the grid of them all."""
    if indexing not in ("xy", "ij"):
        raise ArgumentError(f"[meshgrid] indexing must be 'xy' or 'ij', not {indexing!r}")
    grids = layout.meshgrid(as_tensors(*xi), indexing == "xy", sparse)
    return tuple(grid.copy() if copy else grid for grid in grids)
