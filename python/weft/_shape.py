"""Layout functions whose arguments in NumPy differ from the library's."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._beside import as_tensors
from ._convert import asarray
from ._core import Tensor, layout, ops
from .errors import ArgumentError, ShapeError

__all__ = [
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "atleast_nd",
    "broadcast_arrays",
    "cat",
    "column_stack",
    "concat",
    "diag",
    "diagflat",
    "diff",
    "dstack",
    "flip",
    "fliplr",
    "flipud",
    "hsplit",
    "hstack",
    "moveaxis",
    "pad",
    "repeat",
    "roll",
    "rot90",
    "split",
    "tile",
    "tril",
    "triu",
    "unstack",
    "vsplit",
    "vstack",
]

TensorLike: TypeAlias = Tensor | ArrayLike
Sizes: TypeAlias = int | Sequence[int]

cat = concat = ops.concatenate


def _integers(op: str, values: Any) -> Any:
    """A small argument as an array on the host."""
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise ArgumentError(f"[{op}] {values!r} must hold integers")
    return array.astype(np.int64)


def atleast_nd(x: TensorLike, ndim: int) -> Tensor:
    """Adds axes of size 1 in front."""
    return layout.atleast_nd(asarray(x), ndim)


def _one_or_all(results: list[Tensor]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def atleast_1d(*arrays: TensorLike) -> Any:
    return _one_or_all([atleast_nd(x, 1) for x in arrays])


def atleast_2d(*arrays: TensorLike) -> Any:
    return _one_or_all([atleast_nd(x, 2) for x in arrays])


def atleast_3d(*arrays: TensorLike) -> Any:
    matrices = [atleast_nd(x, 2) for x in arrays]
    return _one_or_all([ops.expand_dims(x, 2) if x.ndim == 2 else x for x in matrices])


def broadcast_arrays(*arrays: TensorLike) -> tuple[Tensor, ...]:
    return tuple(layout.broadcast_arrays(as_tensors(*arrays)))


def moveaxis(x: TensorLike, source: Sizes, destination: Sizes) -> Tensor:
    return layout.moveaxis(asarray(x), source, destination)


def hstack(tup: Iterable[TensorLike]) -> Tensor:
    return layout.hstack(as_tensors(*tup))


def vstack(tup: Iterable[TensorLike]) -> Tensor:
    return layout.vstack(as_tensors(*tup))


def dstack(tup: Iterable[TensorLike]) -> Tensor:
    return ops.concatenate([atleast_3d(x) for x in as_tensors(*tup)], 2)


def column_stack(tup: Iterable[TensorLike]) -> Tensor:
    return layout.column_stack(as_tensors(*tup))


def array_split(x: TensorLike, indices_or_sections: Sizes, axis: int = 0) -> list[Tensor]:
    """Views of x: a number of nearly equal parts, or the parts between the given indices."""
    cuts = _integers("split", indices_or_sections)
    cut = layout.array_split if cuts.ndim == 0 else layout.split_at
    return cut(asarray(x), cuts.tolist(), axis)


def split(x: TensorLike, indices_or_sections: Sizes, axis: int = 0) -> list[Tensor]:
    """As array_split, but a number of parts must divide the axis."""
    parts = array_split(x, indices_or_sections, axis)
    if np.asarray(indices_or_sections).ndim == 0 and parts[0].shape != parts[-1].shape:
        size = sum(part.shape[axis] for part in parts)
        raise ShapeError(f"[split] {size} entries do not divide into {len(parts)} equal parts")
    return parts


def hsplit(x: TensorLike, indices_or_sections: Sizes) -> list[Tensor]:
    whole = asarray(x)
    return split(whole, indices_or_sections, 1 if whole.ndim > 1 else 0)


def vsplit(x: TensorLike, indices_or_sections: Sizes) -> list[Tensor]:
    return split(x, indices_or_sections)


def unstack(x: TensorLike, axis: int = 0) -> tuple[Tensor, ...]:
    return tuple(layout.unstack(asarray(x), axis))


def flip(x: TensorLike, axis: Sizes | None = None) -> Tensor:
    """A copy with these axes reversed; by default all of them."""
    source = asarray(x)
    return layout.flip(source, tuple(range(source.ndim)) if axis is None else axis)


def flipud(x: TensorLike) -> Tensor:
    return flip(x, 0)


def fliplr(x: TensorLike) -> Tensor:
    return flip(x, 1)


def roll(x: TensorLike, shift: Sizes, axis: Sizes | None = None) -> Tensor:
    """Without an axis, the elements move in row-major order."""
    source = asarray(x)
    if axis is None:
        return roll(source.ravel(), shift, 0).reshape(source.shape)
    shifts, axes = np.broadcast_arrays(_integers("roll", shift), _integers("roll", axis))
    return layout.roll(source, shifts.tolist(), axes.tolist())


def rot90(x: TensorLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    first, second = axes
    return layout.rot90(asarray(x), k, first, second)


def repeat(x: TensorLike, repeats: TensorLike, axis: int | None = None) -> Tensor:
    """Each entry of an axis, or each element, several times in a row."""
    source = asarray(x) if axis is not None else asarray(x).ravel()
    if isinstance(repeats, int | np.integer):
        return layout.repeat(source, operator.index(repeats), axis or 0)
    return layout.repeat_each(source, asarray(repeats), axis or 0)


def tile(x: TensorLike, reps: Sizes) -> Tensor:
    return layout.tile(asarray(x), reps)


def pad(
    x: TensorLike, pad_width: ArrayLike, mode: str = "constant", *, constant_values: ArrayLike = 0
) -> Tensor:
    """Widths, like constants, are one number, one (before, after), or such a pair for each axis.

    The modes are constant, edge, reflect, symmetric and wrap.
    """
    result, values = asarray(x), np.asarray(constant_values)
    try:
        widths = np.broadcast_to(_integers("pad", pad_width), (result.ndim, 2)).tolist()
        pairs = np.broadcast_to(values, (result.ndim, 2))
    except ArgumentError:
        raise
    except ValueError:
        raise ShapeError(f"[pad] the widths or values do not suit {result.ndim} axes") from None
    is_double = values.dtype.kind in "bf" or values.dtype.kind in "iu" and (values < 2**53).all()
    if mode != "constant" or values.ndim == 0 and is_double:
        return layout.pad(result, widths, mode, float(values) if mode == "constant" else 0)
    result = layout.pad(result, widths, mode, 0)
    for axis, ((before, after), pair) in enumerate(zip(widths, pairs, strict=True)):
        pieces = layout.split_at(result, [before, result.shape[axis] - after], axis)
        for end, value in zip((0, 2), pair, strict=True):
            filler = asarray(value, result.dtype, result.device)
            pieces[end] = ops.broadcast_to(filler, pieces[end].shape)
        result = ops.concatenate(pieces, axis)
    return result


def diff(
    x: TensorLike,
    n: int = 1,
    axis: int = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Differences of neighbours, n times over, after joining what comes before and after."""
    source = asarray(x)
    if n == 0 or prepend is None and append is None:
        return layout.diff(source, n, axis)
    edge = layout.slice(source, axis, 0, 0).shape
    edge = (*edge[: axis % source.ndim], 1, *edge[axis % source.ndim + 1 :])
    parts = as_tensors(*(part for part in (prepend, source, append) if part is not None))
    parts = [part if part.ndim else ops.broadcast_to(part, edge) for part in parts]
    return layout.diff(ops.concatenate(parts, axis), n, axis)


def diag(x: TensorLike, k: int = 0) -> Tensor:
    """A matrix with a vector as its diagonal k, or a view of that diagonal of a matrix."""
    return layout.diag(asarray(x), k)


def diagflat(x: TensorLike, k: int = 0) -> Tensor:
    return layout.diagflat(asarray(x), k)


def _as_matrices(x: TensorLike) -> Tensor:
    source = asarray(x)
    return ops.broadcast_to(source, source.shape * 2) if source.ndim == 1 else source


def triu(x: TensorLike, k: int = 0) -> Tensor:
    """Zeros below diagonal k of the last two axes."""
    return layout.triu(_as_matrices(x), k)


def tril(x: TensorLike, k: int = 0) -> Tensor:
    """Zeros above diagonal k of the last two axes."""
    return layout.tril(_as_matrices(x), k)
