"""Layout functions whose arguments in NumPy differ from the library's."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ._core import Tensor, layout
from .errors import ShapeError


def split(x: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """Views of x: a number of equal parts, or the parts between the given indices."""
    if not -x.ndim <= axis < x.ndim:
        raise ShapeError(f"[split] a tensor of shape {x.shape} has no axis {axis}")
    size = x.shape[axis]
    if isinstance(indices_or_sections, int | np.integer):
        parts = int(indices_or_sections)
        if parts < 1 or size % parts != 0:
            raise ShapeError(f"[split] {size} entries do not divide into {parts} equal parts")
        bounds = [part * size // parts for part in range(parts + 1)]
    else:
        bounds = [0, *indices_or_sections, size]
    return [layout.slice(x, axis, start, stop) for start, stop in pairwise(bounds)]


def pad(x: Tensor, pad_width: ArrayLike, *, constant_values: float = 0) -> Tensor:
    """Pads with a constant: by one width, one (before, after), or one such pair for each axis."""
    return layout.pad(x, np.broadcast_to(pad_width, (x.ndim, 2)).tolist(), constant_values)
