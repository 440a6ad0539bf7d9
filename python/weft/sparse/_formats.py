"""The class of each format, in both of SciPy's spellings."""

from typing import Any

import numpy as np

from .._core import Tensor
from .._core.sparse import Matrix
from ..errors import ArgumentError, ShapeError
from ._array import sparray, wrap
from ._operands import is_number


class _Compressed(sparray):
    @property
    def indices(self) -> Tensor:
        """A copy, as every index array is."""
        return self._matrix.indices()

    @property
    def indptr(self) -> Tensor:
        return self._matrix.indptr()


class csr_array(_Compressed):
    """Compressed rows: the fastest form for products."""

    format = "csr"


class csc_array(_Compressed):
    """Compressed columns."""

    format = "csc"


class coo_array(sparray):
    """A row and a column for each entry."""

    format = "coo"

    @property
    def row(self) -> Tensor:
        """A copy, as every index array is."""
        return self._matrix.rows()

    @property
    def col(self) -> Tensor:
        return self._matrix.columns()

    @property
    def coords(self) -> tuple[Tensor, Tensor]:
        return self.row, self.col

    def _places(self) -> tuple[Any, ...]:
        return (self.coords,)


class spmatrix(sparray):
    """SciPy's older interface, where * and ** are matrix products and totals keep two axes."""

    _spelling = "matrix"

    def __mul__(self, other: Any) -> Any:
        return self.dot(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other) if is_number(other) else self.__rmatmul__(other)

    def __pow__(self, n: Any) -> Any:
        if self.shape[0] != self.shape[1]:
            raise ShapeError(f"[power] {self.shape} is not square")
        if not isinstance(n, int | np.integer) or n < 0:
            raise ArgumentError(f"[power] a matrix's power is a whole number, not {n}")
        if n == 0:
            return wrap(Matrix.eye(self.shape, 0, self.dtype, self.device), self)
        if n == 1:
            return self.copy()
        half = self ** (n // 2)
        return half @ half @ self if n % 2 else half @ half


class coo_matrix(spmatrix, coo_array):
    pass


class csr_matrix(spmatrix, csr_array):
    pass


class csc_matrix(spmatrix, csc_array):
    pass
