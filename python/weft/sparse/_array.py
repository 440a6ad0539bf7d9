"""What sparse arrays of every format do."""

import importlib
from typing import Any, ClassVar, TypeVar

import numpy as np

from .. import _core
from .._convert import asarray
from .._core import Tensor
from .._core.sparse import Format, Matrix
from .._dtype import DType, DTypeLike
from ..errors import ArgumentError, UnsupportedError
from ._operands import beside, build, is_number, looks_sparse, sparse_beside

Same = TypeVar("Same", bound="sparray")
# By format, and whether it is a _matrix class.
_CLASSES: dict[tuple[str, bool], type["sparray"]] = {}


class sparray:
    """A sparse matrix on either device. Dense results are tensors."""

    format: ClassVar[str]
    _spelling = "array"
    ndim = 2
    __array_ufunc__ = None  # so that NumPy's operators defer to ours

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "format"):
            _CLASSES.setdefault((cls.format, cls._spelling == "matrix"), cls)

    def __init__(
        self,
        arg1: Any,
        shape: tuple[int, int] | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: str | None = None,
    ) -> None:
        """From a dense or sparse matrix, a shape, (data, (row, col)) or (data, indices, indptr)."""
        self._matrix = build(arg1, self.format, shape, dtype, device)
        if copy:
            self.data = self.data.copy()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._matrix.shape

    @property
    def data(self) -> Tensor:
        """The stored values themselves."""
        return self._matrix.values()

    @data.setter
    def data(self, values: Any) -> None:
        self._matrix = self._matrix.with_values(beside(values, self.device))

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def device(self) -> str:
        return self.data.device

    @property
    def nnz(self) -> int:
        return self.data.size

    size = nnz

    @property
    def has_canonical_format(self) -> bool:
        return self._matrix.is_canonical()

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<{name} {self.dtype} {self.shape} with {self.nnz} entries on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ((self.data, *self._places()), self.shape)

    def _places(self) -> tuple[Any, ...]:
        """What follows the data among the constructor's parts."""
        return self._matrix.indices(), self._matrix.indptr()

    def _with(self: Same, matrix: Matrix) -> Same:
        """Another of this class, for a matrix of this format."""
        result = object.__new__(type(self))
        result._matrix = matrix
        return result

    def _own(self: Same, wanted: bool) -> Same:
        return self.copy() if wanted else self

    # Conversions.

    def copy(self: Same) -> Same:
        return self._with(self._matrix.with_values(self.data.copy()))

    def asformat(self, format: str | None, copy: bool = False) -> "sparray":
        if format is None or format == self.format:
            return self._own(copy)
        if format not in Format.__members__:
            raise UnsupportedError(f"[sparse] the format is coo, csr or csc, not {format!r}")
        return wrap(self._matrix.to_format(Format[format]), self)._own(copy)

    def tocoo(self, copy: bool = False) -> Any:
        return self.asformat("coo", copy)

    def tocsr(self, copy: bool = False) -> Any:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self.asformat("csc", copy)

    def toarray(self) -> Tensor:
        return self._matrix.to_dense()

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy as SciPy's class of the same name."""
        host = self.to("cpu")
        places = [np.array(part) for part in host._places()]
        make = getattr(importlib.import_module("scipy.sparse"), f"{self.format}_{self._spelling}")
        return make((np.array(host.data.detach().numpy()), *places), shape=self.shape)

    def to(self: Same, device: str) -> Same:
        return self._with(self._matrix.to(device))

    def astype(self: Same, dtype: DTypeLike, copy: bool = True) -> Same:
        if DType(dtype) == self.dtype:
            return self._own(copy)
        return self._with(self._matrix.astype(dtype))

    def transpose(self, axes: tuple[int, int] | None = None, copy: bool = False) -> "sparray":
        if axes not in (None, (1, 0)):
            raise ArgumentError(f"[transpose] the axes can only be (1, 0), not {axes}")
        return wrap(self._matrix.transpose(), self)._own(copy)

    T = property(transpose)

    def conj(self: Same, copy: bool = True) -> Same:
        return self._with(self._matrix.conj())._own(copy and self.dtype[0] != "c")

    conjugate = conj

    @property
    def real(self: Same) -> Same:
        return self._with(self._matrix.with_values(self.data.real))

    @property
    def imag(self: Same) -> Same:
        return self._with(self._matrix.with_values(self.data.imag))

    def nonzero(self) -> tuple[Tensor, Tensor]:
        stored = self._matrix.eliminate_zeros()
        return stored.rows(), stored.columns()

    def count_nonzero(self) -> int:
        return self._matrix.sum_duplicates().eliminate_zeros().values().size

    # These three work in place, as SciPy's do.

    def sum_duplicates(self) -> None:
        self._matrix = self._matrix.sum_duplicates()

    def sort_indices(self) -> None:
        self._matrix = self._matrix.sort_indices()

    def eliminate_zeros(self) -> None:
        self._matrix = self._matrix.eliminate_zeros()

    def sorted_indices(self: Same) -> Same:
        return self._with(self._matrix.sort_indices()).copy()

    # Arithmetic.

    def _operand(self, other: Any) -> Any:
        """A number, a Matrix or a tensor."""
        if is_number(other):
            return other
        return (sparse_beside if looks_sparse(other) else beside)(other, self.device)

    def _plus(self, other: Any, name: str, sign: int) -> Any:
        operand = self._operand(other)
        if isinstance(operand, Matrix):
            return self._with(getattr(self._matrix, name)(operand))
        if isinstance(operand, Tensor):
            return self.toarray() + operand if sign > 0 else self.toarray() - operand
        if operand != 0:
            raise UnsupportedError(f"[{name}] a number would fill a sparse matrix; use toarray()")
        return self.copy()

    def __add__(self, other: Any) -> Any:
        return self._plus(other, "add", 1)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._plus(other, "subtract", -1)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __neg__(self: Same) -> Same:
        return self._with(self._matrix.negative())

    def __abs__(self: Same) -> Same:
        return self._with(self._matrix.abs())

    def multiply(self: Same, other: Any) -> Same:
        """Elementwise, with a sparse matrix, a number or a dense array that broadcasts."""
        operand = self._operand(other)
        times = self._matrix.multiply if isinstance(operand, Matrix) else self._matrix.times
        return self._with(times(operand))

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __truediv__(self: Same, other: Any) -> Same:
        if looks_sparse(other):
            raise UnsupportedError("[divide] a sparse divisor would fill the matrix; use toarray()")
        return self._with(self._matrix.divide(self._operand(other)))

    def power(self: Same, n: float, dtype: DTypeLike | None = None) -> Same:
        """Elementwise."""
        return self._with((self._matrix if dtype is None else self._matrix.astype(dtype)).power(n))

    def __pow__(self, n: Any) -> Any:
        return self.power(n)

    def sqrt(self: Same) -> Same:
        return self.power(0.5)

    def scale_rows(self: Same, factors: Any) -> Same:
        """diag(factors) @ self."""
        return self._with(self._matrix.scale_rows(beside(factors, self.device)))

    def scale_columns(self: Same, factors: Any) -> Same:
        """self @ diag(factors)."""
        return self._with(self._matrix.scale_columns(beside(factors, self.device)))

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Tensor):
            return self._matrix.matmul(other)
        if hasattr(other, "matvec"):
            return NotImplemented
        if looks_sparse(other):
            return wrap(_core.direct.matmul(self._matrix, self._operand(other)), self)
        return self._matrix.matmul(beside(other, self.device))

    def __rmatmul__(self, other: Any) -> Any:
        if looks_sparse(other):
            return wrap(self._operand(other), self) @ self
        return self._matrix.rmatmul(beside(other, self.device))

    def dot(self, other: Any) -> Any:
        return self.multiply(other) if is_number(other) else self @ other

    # Totals.

    def _total(self, name: str, axis: int | None, dtype: DTypeLike | None = None) -> Tensor:
        matrix = self._matrix if dtype is None else self._matrix.astype(dtype)
        total = asarray(getattr(matrix, name)(axis), dtype)
        if axis is None or not isspmatrix(self):
            return total
        return total[:, None] if axis % 2 else total[None]

    def sum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
        return self._total("sum", axis, dtype)

    def mean(self, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
        return self._total("mean", axis, dtype)

    def max(self, axis: int | None = None) -> Tensor:
        return self._total("max", axis)

    def min(self, axis: int | None = None) -> Tensor:
        return self._total("min", axis)

    def diagonal(self, k: int = 0) -> Tensor:
        return self._matrix.diagonal(k)

    def trace(self, offset: int = 0) -> Tensor:
        return self._matrix.trace(offset)


def core_matrix(a: Any) -> Matrix:
    """What the bindings take, from Weft's or SciPy's sparse matrices or from a dense one."""
    return build(a)


def wrap(matrix: Matrix, like: Any = None) -> sparray:
    """The class of the matrix's format: a _matrix one if `like` is, and else an _array one."""
    return _CLASSES[matrix.format.name, isspmatrix(like)](matrix)


def issparse(x: Any) -> bool:
    return isinstance(x, sparray)


def isspmatrix(x: Any) -> bool:
    return isinstance(x, sparray) and x._spelling == "matrix"
