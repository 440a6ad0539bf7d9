"""Looking values up, counting them and finding the distinct ones."""

from typing import Any, NamedTuple

from . import errors
from ._beside import Data, as_indices, beside
from ._core import Tensor, indexing

__all__ = [
    "bincount",
    "digitize",
    "isin",
    "searchsorted",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


def searchsorted(a: Data, v: Data, side: str = "left", sorter: Data | None = None) -> Tensor:
    """`a` may also be a batch of sorted rows (…, n), with values (…, m)."""
    if side not in ("left", "right"):
        raise errors.ArgumentError(f"[searchsorted] the side must be left or right, not {side!r}")
    order = None if sorter is None else as_indices(sorter)
    return indexing.searchsorted(beside(a, v), beside(v, a), side == "right", order)


def digitize(x: Data, bins: Data, right: bool = False) -> Tensor:
    return indexing.digitize(beside(x, bins), beside(bins, x), right)


def isin(
    element: Data, test_elements: Data, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    found = indexing.isin(beside(element, test_elements), beside(test_elements, element))
    return ~found if invert else found


def bincount(x: Data, weights: Data | None = None, minlength: int = 0) -> Tensor:
    amounts = None if weights is None else beside(weights, x)
    return indexing.bincount(as_indices(x), amounts, minlength)


def unique(
    ar: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The sorted values, or a tuple of them and whatever else is asked for."""
    wanted = (True, return_index, return_inverse, return_counts)
    if axis is not None and ar.ndim == 1 and axis in (0, -1):
        axis = None
    if axis is None and not any(wanted[1:]):
        return indexing.unique(ar, equal_nan)
    parts = indexing.unique_parts(ar, axis, equal_nan)
    chosen = tuple(part for part, is_wanted in zip(parts, wanted, strict=True) if is_wanted)
    return chosen if len(chosen) > 1 else chosen[0]


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def unique_all(x: Tensor) -> UniqueAll:
    return UniqueAll(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: Tensor) -> UniqueCounts:
    return UniqueCounts(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Tensor) -> UniqueInverse:
    return UniqueInverse(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: Tensor) -> Tensor:
    return indexing.unique(x, False)
