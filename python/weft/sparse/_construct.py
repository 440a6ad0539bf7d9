"""Sparse matrices from diagonals and triangles."""

from typing import Any

import numpy as np

from .._convert import asarray
from .._core import Tensor
from .._core.sparse import Matrix
from .._dtype import DType, DTypeLike
from ._array import core_matrix, sparray, wrap
from ._formats import csr_matrix


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = DType.f32,
    format: str | None = None,
    device: str = "cpu",
) -> sparray:
    """Ones on diagonal k. The format is CSR by default."""
    return wrap(Matrix.eye((m, m if n is None else n), k, dtype, device)).asformat(format)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: DTypeLike = DType.f32,
    format: str | None = None,
    *,
    device: str = "cpu",
) -> sparray:
    return csr_matrix(eye_array(m, n, k=k, dtype=dtype, device=device)).asformat(format)


def identity(
    n: int, dtype: DTypeLike = DType.f32, format: str | None = None, *, device: str = "cpu"
) -> sparray:
    return eye(n, dtype=dtype, format=format, device=device)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> sparray:
    """One diagonal for each offset. A single value repeats. The format is CSR by default."""
    if np.ndim(offsets) == 0:
        nested = isinstance(diagonals, list | tuple) and np.ndim(diagonals[:1]) > 1
        diagonals, offsets = diagonals if nested else [diagonals], [offsets]
    diagonals, offsets = list(diagonals), [int(offset) for offset in offsets]
    device = device or next((x.device for x in diagonals if isinstance(x, Tensor)), None)
    vectors = [asarray(x, dtype, device) for x in diagonals]
    if shape is None:
        size = vectors[0].size + abs(offsets[0]) if vectors and offsets else 0
        shape = size, size
    return wrap(Matrix.diags(vectors, offsets, shape)).asformat(format)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> sparray:
    array = diags_array(diagonals, offsets=offsets, shape=shape, dtype=dtype, device=device)
    return csr_matrix(array).asformat(format)


def triu(A: Any, k: int = 0, format: str | None = None) -> sparray:
    """The entries on and above diagonal k, by default in A's format."""
    return wrap(core_matrix(A).triu(k), A).asformat(format)


def tril(A: Any, k: int = 0, format: str | None = None) -> sparray:
    """The entries on and below diagonal k, by default in A's format."""
    return wrap(core_matrix(A).tril(k), A).asformat(format)
