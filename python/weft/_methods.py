"""The methods of Tensor that are written in Python. python/src/tensor.cpp lists them."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _products, _search, _select, _shape, _statistics
from ._convert import tensor
from ._core import Tensor, dlpack, ops
from ._indexing import get_item, set_item
from .errors import ShapeError

dot = _products.dot
repeat = _shape.repeat
__getitem__ = get_item
__setitem__ = set_item
take, nonzero, masked_fill = _select.take, _select.nonzero, _select.masked_fill
gather, index_select = _select.gather, _select.index_select
scatter, scatter_add = _select.scatter, _select.scatter_add
searchsorted = _search.searchsorted
var, std = _statistics.var, _statistics.std

_DLPACK_CPU = (1, 0)
_DLPACK_WEBGPU = 15


def _on_host(x: Tensor) -> Tensor:
    """x on the CPU in a dtype that NumPy has, with no copy if it already is so."""
    host = x.detach().to("cpu")
    return host.astype("f32") if x.dtype.numpy is None else host


def __array__(x: Tensor, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    host = _on_host(x)
    shared = ops.shares_memory(host, x)
    values = np.asarray(dlpack.lend(host)) if x.size else np.empty(x.shape, host.dtype.numpy)
    result = values.astype(dtype or values.dtype, copy=bool(copy) and shared)
    if copy is False and not (shared and result is values):
        raise ValueError(f"[array] NumPy needs a copy of this {x.dtype} tensor on {x.device}")
    return result


def _as_arrays(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_as_arrays, value))
    return __array__(value) if isinstance(value, Tensor) else value


def __array_function__(x: Tensor, function: Any, types: Any, args: Any, keywords: Any) -> Any:
    """NumPy's functions treat a tensor as the array of its values, as its ufuncs do."""
    plain = getattr(function, "_implementation", function)  # which does not ask again
    return plain(*_as_arrays(args), **{name: _as_arrays(each) for name, each in keywords.items()})


def numpy(x: Tensor) -> NDArray[Any]:
    return __array__(x, copy=True)


def tolist(x: Tensor) -> Any:
    return __array__(x).tolist()


def item(x: Tensor) -> Any:
    if x.size != 1:
        raise ShapeError(f"[item] a tensor of shape {x.shape} is not one number")
    return __array__(x).item()


def reshape(x: Tensor, *shape: Any) -> Tensor:
    return ops.reshape(x, shape[0] if len(shape) == 1 else shape)


def transpose(x: Tensor, *axes: Any) -> Tensor:
    return ops.transpose(x, axes[0] if len(axes) == 1 else axes or None)


def compress(x: Tensor, condition: Any, axis: int | None = None) -> Tensor:
    return _select.compress(condition, x, axis)


def __len__(x: Tensor) -> int:
    if x.ndim == 0:
        raise TypeError("a tensor without axes has no length")
    return x.shape[0]


def __iter__(x: Tensor) -> Iterator[Tensor]:
    return (x[row] for row in range(len(x)))


def __contains__(x: Tensor, value: Any) -> bool:
    return bool(ops.equal(x, value).sum())


def __bool__(x: Tensor) -> bool:
    return bool(item(x))


def __int__(x: Tensor) -> int:
    return int(item(x))


def __float__(x: Tensor) -> float:
    return float(item(x))


def __complex__(x: Tensor) -> complex:
    return complex(item(x))


def __index__(x: Tensor) -> int:
    if x.ndim != 0:
        raise TypeError(f"a tensor of shape {x.shape} is not an integer")
    return operator.index(item(x))


def __repr__(x: Tensor) -> str:
    details = [np.array2string(__array__(x), separator=", ", prefix="tensor(")]
    if x.ndim > 1 and x.size == 0 or x.size > np.get_printoptions()["threshold"]:
        details.append(f"shape={x.shape}")
    details.append(f"dtype={x.dtype}")
    if x.device != "cpu":
        details.append(f"device={x.device!r}")
    if x.requires_grad:
        details.append("requires_grad=True")
    return f"tensor({', '.join(details)})"


def __format__(x: Tensor, spec: str) -> str:
    return format(item(x), spec) if spec or x.ndim == 0 else repr(x)


def _restore(kind: type[Tensor], *arguments: Any) -> Tensor:
    restored = kind.__new__(kind)
    Tensor.__init__(restored, tensor(*arguments))
    return restored


def __reduce__(x: Tensor) -> tuple[Any, ...]:
    return _restore, (type(x), numpy(x), x.device, x.requires_grad, x.dtype)


def __dlpack_device__(x: Tensor) -> tuple[int, int]:
    return _DLPACK_CPU if x.device == "cpu" else (_DLPACK_WEBGPU, int(x.device.split(":")[1]))


def __dlpack__(x: Tensor, copy: bool | None = None, **options: Any) -> Any:
    source = x.detach()
    if options.get("dl_device") == _DLPACK_CPU and copy is not False:
        source = source.to("cpu")
    return dlpack.lend(source.copy() if copy else source).__dlpack__(**options)
