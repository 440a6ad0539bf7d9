"""Norms of sparse matrices."""

from typing import Any

from ..._core import Tensor
from ...errors import ArgumentError
from .._array import core_matrix, wrap
from ._eigen import svds


def norm(x: Any, ord: Any = None, axis: int | tuple[int, ...] | None = None) -> Tensor:
    """Of the matrix: "fro", ±1, ±inf or 2. Along one axis: a vector norm of any order."""
    matrix = core_matrix(x)
    axes = (0, 1) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if isinstance(ord, str) and (len(axes) == 1 or ord not in ("f", "fro")):
        raise ArgumentError(f"[norm] a sparse matrix has no norm of order {ord!r} there")
    if len(axes) == 1:
        return matrix.vector_norms(2 if ord is None else ord, axes[0])
    if axes in ((1, 0), (-1, 0), (1, -2), (-1, -2)):
        matrix = matrix.transpose()
    elif axes not in ((0, 1), (0, -1), (-2, 1), (-2, -1)):
        raise ArgumentError(f"[norm] {axis} are not a matrix's two axes")
    if ord is None or isinstance(ord, str) or 0 in matrix.shape:
        return matrix.frobenius_norm()
    if ord == 2:
        return svds(wrap(matrix), 1, return_singular_vectors=False)[0]
    return matrix.matrix_norm(ord)
