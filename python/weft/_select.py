"""Reading and writing by indices and masks, under NumPy's names and PyTorch's."""

from collections.abc import Sequence

from . import errors
from ._beside import Data, as_indices, beside
from ._convert import asarray
from ._core import Tensor, indexing, ops

__all__ = [
    "argwhere",
    "compress",
    "extract",
    "flatnonzero",
    "gather",
    "index_add",
    "index_put",
    "index_reduce",
    "index_select",
    "masked_fill",
    "masked_scatter",
    "masked_select",
    "nonzero",
    "put",
    "put_along_axis",
    "scatter",
    "scatter_add",
    "scatter_reduce",
    "take",
    "take_along_axis",
]


def _along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """As in NumPy, no axis stands for all the elements in one line."""
    return (ops.reshape(x, -1), 0) if axis is None else (x, axis)


def _values_for(x: Tensor, values: Data) -> Tensor:
    return values if isinstance(values, Tensor) else asarray(values, x.dtype, x.device)


def _with_mode(indices: Data, x: Tensor, axis: int, mode: str) -> Tensor:
    chosen = as_indices(indices)
    if chosen.dtype == "bool":
        chosen = chosen.astype("i32")
    if mode not in ("raise", "wrap", "clip"):
        raise errors.ArgumentError(f"[take] the mode must be raise, wrap or clip, not {mode!r}")
    if mode == "raise" or not -x.ndim <= axis < x.ndim or chosen.dtype[0] not in "iu":
        return chosen
    size = x.shape[axis]
    if chosen.device != "cpu":
        chosen = chosen.astype("i32")
    return chosen % size if mode == "wrap" else ops.clip(chosen, 0, size - 1)


def take(a: Tensor, indices: Data, axis: int | None = None, mode: str = "raise") -> Tensor:
    """Entries of an axis. `mode` may be "wrap" or "clip" for indices that lie outside it."""
    x, along = _along(a, axis)
    return indexing.take(x, _with_mode(indices, x, along, mode), along)


def put(a: Tensor, ind: Data, v: Data, mode: str = "raise") -> None:
    """a.flat[ind] = v, in place. The values repeat if there are too few."""
    flat, values = ops.reshape(a, -1), ops.reshape(_values_for(a, v), -1)
    chosen = ops.reshape(_with_mode(ind, flat, 0, mode), -1)
    if values.size == 0:
        return
    if values.size not in (1, chosen.size):
        values = take(values, ops.arange(chosen.size, dtype="i32"), mode="wrap")
    indexing.assign_at(flat, [chosen], values)
    ops.copyto(a, ops.reshape(flat, a.shape))


def take_along_axis(arr: Tensor, indices: Data, axis: int | None = -1) -> Tensor:
    x, along = _along(arr, axis)
    return indexing.take_along_axis(x, as_indices(indices), along)


def put_along_axis(arr: Tensor, indices: Data, values: Data, axis: int | None) -> None:
    """In place, as in NumPy. `scatter` returns a new tensor, and is differentiable."""
    x, along = _along(arr, axis)
    changed = indexing.put_along_axis(x, as_indices(indices), _values_for(x, values), along)
    ops.copyto(arr, ops.reshape(changed, arr.shape))


def gather(input: Tensor, dim: int, index: Data) -> Tensor:
    return indexing.gather(input, dim, as_indices(index))


def index_select(input: Tensor, dim: int, index: Data) -> Tensor:
    return indexing.index_select(input, dim, as_indices(index))


def scatter_reduce(
    input: Tensor, dim: int, index: Data, src: Data, reduce: str, include_self: bool = True
) -> Tensor:
    """`reduce` is "sum", "prod", "mean", "amax" or "amin"."""
    values = _values_for(input, src)
    return indexing.scatter_reduce(input, dim, as_indices(index), values, reduce, include_self)


def scatter(input: Tensor, dim: int, index: Data, src: Data) -> Tensor:
    """Of values that meet, the last wins."""
    return scatter_reduce(input, dim, index, src, "replace")


def scatter_add(input: Tensor, dim: int, index: Data, src: Data) -> Tensor:
    return scatter_reduce(input, dim, index, src, "sum")


def index_reduce(
    input: Tensor, dim: int, index: Data, source: Data, reduce: str, include_self: bool = True
) -> Tensor:
    values = _values_for(input, source)
    return indexing.index_reduce(input, dim, as_indices(index), values, reduce, include_self)


def index_add(input: Tensor, dim: int, index: Data, source: Data, alpha: float = 1) -> Tensor:
    values = _values_for(input, source)
    return index_reduce(input, dim, index, values if alpha == 1 else values * alpha, "sum")


def index_put(
    input: Tensor, indices: Sequence[Data | None], values: Data, accumulate: bool = False
) -> Tensor:
    """A copy with input[indices] = values, or += with `accumulate`. None is a whole axis."""
    arrays = [None if entry is None else as_indices(entry) for entry in indices]
    return indexing.index_put(input, arrays, _values_for(input, values), accumulate)


def nonzero(a: Tensor) -> tuple[Tensor, ...]:
    return tuple(indexing.nonzero(a))


def flatnonzero(a: Tensor) -> Tensor:
    return indexing.flatnonzero(a)


def argwhere(a: Tensor) -> Tensor:
    return indexing.argwhere(a)


def compress(condition: Data, a: Tensor, axis: int | None = None) -> Tensor:
    return indexing.compress(beside(condition), *_along(a, axis))


def extract(condition: Data, arr: Tensor) -> Tensor:
    return compress(ops.reshape(beside(condition), -1), arr)


def masked_select(input: Tensor, mask: Data) -> Tensor:
    return indexing.masked_select(input, beside(mask))


def masked_fill(input: Tensor, mask: Data, value: Data) -> Tensor:
    filler = value if isinstance(value, int | float) else _values_for(input, value)
    return indexing.masked_fill(input, beside(mask), filler)


def masked_scatter(input: Tensor, mask: Data, source: Data) -> Tensor:
    return indexing.masked_scatter(input, beside(mask), _values_for(input, source))
