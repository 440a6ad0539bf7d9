"""NumPy's indexing: a key is a view, then index arrays and masks, then a reversal of some axes."""

import operator
from typing import Any

import numpy as np

from . import errors
from ._beside import as_indices
from ._convert import asarray
from ._core import Tensor, indexing, layout, ops


def _parse(entry: Any) -> Any:
    """None, Ellipsis, a slice, an int, or a tensor."""
    if entry is None or entry is ... or isinstance(entry, slice | Tensor) or type(entry) is int:
        return entry
    if isinstance(entry, np.integer):
        return operator.index(entry)
    array = np.asarray(entry)
    if array.dtype.kind not in "biu" and (array.size or not isinstance(entry, list | tuple)):
        raise errors.IndexError(f"[index] indices must be integers or booleans, not {array.dtype}")
    return as_indices(array if array.dtype.kind in "biu" else entry)


def _is_mask(entry: Any) -> bool:
    return isinstance(entry, Tensor) and entry.dtype == "bool"


def _axes_taken(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return int(entry.ndim) if _is_mask(entry) else 1


def _flip(x: Tensor, axes: list[int]) -> Tensor:
    return layout.flip(x, axes) if axes else x


class _Selection:
    def __init__(self, x: Tensor, key: Any) -> None:
        self.view = x
        self.arrays: list[Tensor | None] = []  # None for a whole axis of the view
        self.reversed_axes: list[int] = []  # of the result, counted from its end
        self._axis = 0  # of the view, which the next entry takes
        self._array_axes: list[int] = []

        entries = [_parse(entry) for entry in (key if isinstance(key, tuple) else (key,))]
        spare = x.ndim - sum(map(_axes_taken, entries))
        if spare < 0:
            raise errors.IndexError(f"[index] too many indices for a tensor of shape {x.shape}")
        if sum(entry is ... for entry in entries) > 1:
            raise errors.IndexError("[index] there is more than one ellipsis")
        backwards = [self._add(entry, spare) for entry in entries]
        self._arrange(entries, [axis for axis in backwards if axis is not None])

    def _add(self, entry: Any, spare: int) -> int | None:
        """Returns the view's axis if the entry runs backwards along it."""
        axis = self._axis
        if isinstance(entry, Tensor):
            self._add_array(entry)
        elif isinstance(entry, int):
            if not -(size := self.view.shape[axis]) <= entry < size:
                raise errors.IndexError(f"[index] {entry} is outside an axis of size {size}")
            self.view = layout.select(self.view, axis, entry)
        else:
            count = spare if entry is ... else 1
            self.arrays += [None] * count
            self._axis += count
            if entry is None:
                self.view = ops.expand_dims(self.view, axis)
            elif entry is not ... and self._slice(axis, entry):
                return axis
        return None

    def _slice(self, axis: int, entry: slice) -> bool:
        picked = range(self.view.shape[axis])[entry]
        backwards = picked.step < 0 and len(picked) > 1
        if backwards:
            picked = picked[::-1]
        start, stop = (picked[0], picked[-1] + 1) if picked else (0, 0)
        self.view = layout.slice(self.view, axis, start, stop, picked.step if picked[1:] else 1)
        return backwards

    def _add_array(self, entry: Tensor) -> None:
        if _is_mask(entry) and entry.ndim == 0:
            self.view, entry = ops.expand_dims(self.view, self._axis), ops.expand_dims(entry, 0)
        elif entry.device != "cpu" and entry.dtype[0] in "iu":
            indexing.check_index_range(entry, self.view.shape[self._axis])
        self.arrays.append(entry)
        self._array_axes += range(self._axis, self._axis + _axes_taken(entry))
        self._axis += _axes_taken(entry)

    def _arrange(self, entries: list[Any], backwards: list[int]) -> None:
        """The arrays' axes come first unless they, and any integers, are neighbours in the key."""
        others = [axis for axis in range(self.view.ndim) if axis not in self._array_axes]
        arrays = [array for array in self.arrays if array is not None]
        places = [place for place, entry in enumerate(entries) if isinstance(entry, Tensor | int)]
        start = self._array_axes[0] if arrays else 0
        if not arrays:
            self.arrays = []
        elif places[-1] - places[0] >= len(places):
            self.view = ops.transpose(self.view, self._array_axes + others)
            self.arrays, start = list(arrays), 0
        rank = max((1 if _is_mask(array) else array.ndim for array in arrays), default=0)
        self.reversed_axes = [
            others.index(axis) - len(others) - (rank if axis < start else 0) for axis in backwards
        ]


def get_item(x: Tensor, key: Any) -> Tensor:
    selection = _Selection(x, key)
    result = selection.view
    if selection.arrays:
        result = indexing.index(result, selection.arrays)
    return _flip(result, selection.reversed_axes)


def set_item(x: Tensor, key: Any, value: Any) -> None:
    selection = _Selection(x, key)
    source = asarray(value, x.dtype, x.device)
    source = _flip(source, [axis for axis in selection.reversed_axes if -axis <= source.ndim])
    if selection.arrays:
        return indexing.assign_at(selection.view, selection.arrays, source)
    while source.ndim > selection.view.ndim and source.shape[0] == 1:
        source = layout.select(source, 0, 0)
    ops.copyto(selection.view, source)
