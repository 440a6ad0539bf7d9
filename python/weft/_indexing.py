"""NumPy's indexing, from views and a gather of rows. Index arrays are read on the host."""

import math
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import errors
from ._convert import asarray, tensor
from ._core import Tensor, functional, layout, ops


def _parse(entry: Any) -> Any:
    """None, Ellipsis, a slice, an int, or an array of integers or booleans."""
    if entry is None or entry is ... or isinstance(entry, slice) or type(entry) is int:
        return entry
    array = np.asarray(entry)
    if array.size == 0 and isinstance(entry, list | tuple):
        return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise errors.IndexError(f"[index] indices must be integers or booleans, not {array.dtype}")
    if array.dtype.kind == "b" and array.ndim == 0:
        raise errors.UnsupportedError("[index] a single boolean is not supported as an index")
    return operator.index(entry) if isinstance(entry, np.integer) else array


def _axes_taken(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return entry.ndim if isinstance(entry, np.ndarray) and entry.dtype == bool else 1


def _outside(index: int, size: int) -> errors.IndexError:
    return errors.IndexError(f"[index] {index} is outside an axis of size {size}")


def _in_range(indices: Any, size: int) -> NDArray[np.int64]:
    indices = np.asarray(indices)
    if (outside := (indices < -size) | (indices >= size)).any():
        raise _outside(indices[outside][0], size)
    return indices.astype(np.int64) % max(size, 1)


def _to_front(x: Tensor, axes: list[int]) -> Tensor:
    return ops.transpose(x, axes + [axis for axis in range(x.ndim) if axis not in axes])


def _move_axes(x: Tensor, start: int, count: int, destination: int) -> Tensor:
    others = [*range(start), *range(start + count, x.ndim)]
    others[destination:destination] = range(start, start + count)
    return ops.transpose(x, others)


class _Rows:
    """What index arrays on some axes of x pick, as rows of a matrix that has those axes first."""

    def __init__(self, x: Tensor, arrays: dict[int, NDArray[np.int64]], position: int) -> None:
        try:
            indices = np.broadcast_arrays(*arrays.values())
        except ValueError:
            shapes = " and ".join(str(array.shape) for array in arrays.values())
            raise errors.IndexError(
                f"[index] indices of shapes {shapes} do not broadcast"
            ) from None
        self.front = _to_front(x, list(arrays))
        self.grid, self.row_shape = self.front.shape[: len(arrays)], self.front.shape[len(arrays) :]
        self.index_shape = indices[0].shape
        self.position = position  # of the indices' axes in the result
        self.rows = np.zeros(indices[0].size, np.int64)
        for index, size in zip(indices, self.grid, strict=True):
            self.rows = self.rows * size + index.ravel()

    def _gather(
        self, x: Tensor, count: int, rows: NDArray[Any], leading: tuple[int, ...]
    ) -> Tensor:
        table = ops.reshape(x, (count, math.prod(self.row_shape)))
        return ops.reshape(functional.embedding(tensor(rows), table), leading + self.row_shape)

    def get(self) -> Tensor:
        picked = self._gather(self.front, math.prod(self.grid), self.rows, self.index_shape)
        return _move_axes(picked, 0, len(self.index_shape), self.position)

    def put(self, value: Tensor) -> None:
        before, after = self.row_shape[: self.position], self.row_shape[self.position :]
        value = _fitted(value, before + self.index_shape + after)
        if value.size == 0:
            return
        value = _move_axes(value, self.position, len(self.index_shape), 0)
        # There is no scatter op, so each row of the whole gathers its new value, if it has one.
        sources = np.full(math.prod(self.grid), -1)
        sources[self.rows] = np.arange(self.rows.size)
        changed = tensor(
            (sources >= 0).reshape(self.grid + (1,) * len(self.row_shape)), value.device
        )
        spread = self._gather(value, self.rows.size, np.maximum(sources, 0), self.grid)
        ops.copyto(self.front, ops.where(changed, spread, self.front))


def _fitted(value: Tensor, shape: tuple[int, ...]) -> Tensor:
    while value.ndim > len(shape) and value.shape[0] == 1:
        value = layout.select(value, 0, 0)
    return ops.broadcast_to(value, shape)


def _flip(x: Tensor, axes: list[int]) -> Tensor:
    for axis in axes:
        x = _Rows(x, {axis: np.arange(x.shape[axis], dtype=np.int64)[::-1]}, axis).get()
    return x


@dataclass
class _Selection:
    """A key is a view, then a reversal of some of its axes, then index arrays on others."""

    view: Tensor
    reversed_axes: list[int] = field(default_factory=list)
    arrays: dict[int, NDArray[np.int64]] = field(default_factory=dict)
    position: int = 0

    def add_slice(self, axis: int, entry: slice) -> None:
        picked = range(self.view.shape[axis])[entry]
        if picked.step < 0 and len(picked) > 1:
            self.reversed_axes.append(axis)
            picked = picked[::-1]
        start, stop = (picked[0], picked[-1] + 1) if picked else (0, 0)
        self.view = layout.slice(self.view, axis, start, stop, picked.step if picked[1:] else 1)

    def add_array(self, axis: int, entry: Any) -> None:
        if isinstance(entry, int) or entry.dtype != bool:
            self.arrays[axis] = _in_range(entry, self.view.shape[axis])
            return
        sizes = self.view.shape[axis : axis + entry.ndim]
        if entry.shape != sizes:
            raise errors.IndexError(f"[index] a mask of shape {entry.shape} does not fit {sizes}")
        self.arrays.update(enumerate(entry.nonzero(), axis))


def _select(x: Tensor, key: Any) -> _Selection:
    entries = [_parse(entry) for entry in (key if isinstance(key, tuple) else (key,))]
    spare = x.ndim - sum(map(_axes_taken, entries))
    if spare < 0:
        raise errors.IndexError(f"[index] too many indices for a tensor of shape {x.shape}")
    if sum(entry is ... for entry in entries) > 1:
        raise errors.IndexError("[index] there is more than one ellipsis")
    # Beside an array, an integer counts as one too.
    has_arrays = any(isinstance(entry, np.ndarray) for entry in entries)
    selection, axis, array_places = _Selection(x), 0, []
    for place, entry in enumerate(entries):
        if entry is ...:
            axis += spare
        elif entry is None:
            selection.view = ops.expand_dims(selection.view, axis)
            axis += 1
        elif isinstance(entry, slice):
            selection.add_slice(axis, entry)
            axis += 1
        elif has_arrays:
            selection.add_array(axis, entry)
            array_places.append(place)
            axis += _axes_taken(entry)
        else:
            if not -(size := selection.view.shape[axis]) <= entry < size:
                raise _outside(entry, size)
            selection.view = layout.select(selection.view, axis, entry)
    if array_places and array_places[-1] - array_places[0] < len(array_places):
        selection.position = min(selection.arrays)
    return selection


def get_item(x: Tensor, key: Any) -> Tensor:
    selection = _select(x, key)
    result = _flip(selection.view, selection.reversed_axes)
    return _Rows(result, selection.arrays, selection.position).get() if selection.arrays else result


def set_item(x: Tensor, key: Any, value: Any) -> None:
    selection = _select(x, key)
    view, reversed_axes = selection.view, selection.reversed_axes
    source = asarray(value, x.dtype, x.device)
    if not selection.arrays:
        return ops.copyto(view, _flip(_fitted(source, view.shape), reversed_axes))
    target = _flip(view, reversed_axes)
    _Rows(target, selection.arrays, selection.position).put(source)
    if reversed_axes:
        ops.copyto(view, _flip(target, reversed_axes))
