"""What stands beside a sparse matrix, as tensors and as Weft's own matrix type."""

from typing import Any

import numpy as np

from .._convert import asarray
from .._core import Tensor
from .._core.sparse import Format, Matrix
from .._dtype import DType, DTypeLike
from ..errors import ShapeError

_NARROWED = {"f64": DType.f32, "c128": DType.c64, "i64": DType.i32}


def beside(data: Any, device: str | None) -> Tensor:
    """A tensor as it is. Other data goes to the device, in 32 bits if that is a GPU."""
    if isinstance(data, Tensor):
        return data
    x = asarray(data)
    return x if device in (None, "cpu") else asarray(x, _NARROWED.get(x.dtype), device)


def is_number(x: Any) -> bool:
    return isinstance(x, int | float | complex | np.generic)


def looks_sparse(x: Any) -> bool:
    """Whether it looks like a sparse matrix, Weft's or SciPy's."""
    return hasattr(x, "tocoo") and hasattr(x, "nnz")


def _from_foreign(source: Any, dtype: DTypeLike | None, device: str | None) -> Matrix:
    if len(source.shape) != 2:
        raise ShapeError(f"[sparse] the shape {source.shape} is not a matrix's")
    if source.format in ("csr", "csc"):
        count = source.indptr[-1]  # there may be spare room after the entries
        values = asarray(source.data[:count], dtype, device)
        make = getattr(Matrix, source.format)
        return make(values, asarray(source.indices[:count]), asarray(source.indptr), source.shape)
    coo = source.tocoo()
    values = asarray(coo.data, dtype, device)
    return Matrix.coo(values, asarray(coo.row), asarray(coo.col), coo.shape)


def _size_holding(indices: Tensor) -> int:
    if indices.size == 0:
        raise ShapeError("[sparse] with no entries, the shape must be given")
    return max(int(indices.max().item()) + 1, 0)


def _from_parts(parts: tuple[Any, ...], format: str, shape: Any, values: Tensor) -> Matrix:
    if len(parts) == 2:
        rows, columns = map(asarray, parts[1])
        if shape is None:
            shape = _size_holding(rows), _size_holding(columns)
        return Matrix.coo(values, rows, columns, shape)
    if len(parts) != 3 or format == "coo":
        raise TypeError(f"[sparse] {len(parts)} parts do not describe a {format} matrix")
    indices, indptr = map(asarray, parts[1:])
    if shape is None:
        shape = (indptr.size - 1, _size_holding(indices))[:: 1 if format == "csr" else -1]
    return getattr(Matrix, format)(values, indices, indptr, shape)


def build(
    source: Any,
    format: str | None = None,
    shape: Any = None,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> Matrix:
    """From anything that SciPy's constructors take. No format means the source's own, or CSR."""
    source = getattr(source, "_matrix", source)
    if isinstance(source, Matrix):
        matrix = source if dtype is None else source.astype(dtype)
        matrix = matrix if device is None else matrix.to(device)
    elif looks_sparse(source):
        matrix = _from_foreign(source, dtype, device)
    elif not isinstance(source, tuple):
        dense = asarray(source, dtype, device)
        matrix = Matrix.from_dense(dense, Format[format or "csr"])
    elif all(isinstance(size, int | np.integer) for size in source):
        none = asarray([], dtype or DType.f32, device)
        matrix = Matrix.coo(none, none, none, source)
    else:
        matrix = _from_parts(source, format or "csr", shape, asarray(source[0], dtype, device))
    if shape is not None and tuple(shape) != matrix.shape:
        raise ShapeError(f"[sparse] the shape {shape} was given for a matrix of {matrix.shape}")
    return matrix if format is None else matrix.to_format(Format[format])


def sparse_beside(source: Any, device: str | None) -> Matrix:
    """As beside(), for a sparse matrix."""
    matrix = build(source)
    if hasattr(source, "_matrix") or device is None or device == "cpu":
        return matrix
    dtype = matrix.values().dtype
    return matrix.astype(_NARROWED.get(dtype, dtype)).to(device)
