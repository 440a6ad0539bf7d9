"""Matrices that are known by their products."""

from collections.abc import Callable
from typing import Any

from ..._core import Tensor, ops
from ..._core.sparse_linalg import Operator
from ..._dtype import DType, DTypeLike
from ...errors import ArgumentError, ShapeError
from .._array import sparray
from .._operands import beside, is_number, looks_sparse, sparse_beside

Product = Callable[[Any], Any]


class LinearOperator:
    """Give it functions of a tensor, or derive from it and define _matvec and perhaps _rmatvec.

    rmatvec multiplies by the conjugate transpose. `device` is where other data than tensors goes.
    """

    ndim = 2
    __array_ufunc__ = None
    device: str | None = None
    _product: Product | None = None
    _adjoint_product: Product | None = None
    _matrix_product: Product | None = None
    _adjoint_matrix_product: Product | None = None

    def __init_subclass__(cls) -> None:
        cls._product = getattr(cls, "_matvec", None)
        cls._adjoint_product = getattr(cls, "_rmatvec", None)

    def __init__(
        self,
        shape: Any,
        matvec: Any = None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
        *,
        device: str | None = None,
    ) -> None:
        if isinstance(matvec, tuple):  # SciPy's derived classes pass (dtype, shape)
            dtype, shape, matvec = shape, matvec, None
        if matvec is not None:
            self._product, self._adjoint_product = matvec, rmatvec
        if self._product is None:
            raise ArgumentError("[LinearOperator] it needs matvec")
        if len(shape) != 2:
            raise ShapeError(f"[LinearOperator] the shape {shape} is not a matrix's")
        self._matrix_product, self._adjoint_matrix_product = matmat, rmatmat
        self.shape = tuple(map(int, shape))
        self.dtype = DType(DType.f32 if dtype is None else dtype)
        self.device = device

    def __repr__(self) -> str:
        return f"<LinearOperator {self.dtype} {self.shape}>"

    def matvec(self, x: Any) -> Tensor:
        """With a vector, or a single column."""
        vector = beside(x, self.device)
        if vector.ndim == 2 and vector.shape[1] == 1:
            return self.matvec(vector[:, 0])[:, None]
        return core_operator(self)(vector)

    def matmat(self, x: Any) -> Tensor:
        matrix = beside(x, self.device)
        if matrix.ndim != 2 or matrix.shape[0] != self.shape[1]:
            raise ShapeError(f"[LinearOperator] {self.shape} cannot multiply {matrix.shape}")
        if self._matrix_product is not None:
            return beside(self._matrix_product(matrix), matrix.device)
        return ops.stack([self.matvec(column) for column in matrix.T], 1)

    def rmatvec(self, x: Any) -> Tensor:
        return self.H.matvec(x)

    def rmatmat(self, x: Any) -> Tensor:
        return self.H.matmat(x)

    def adjoint(self) -> "LinearOperator":
        if self._adjoint_product is None:
            raise ArgumentError("[LinearOperator] it has no product with its adjoint (rmatvec)")
        return LinearOperator(
            self.shape[::-1],
            self._adjoint_product,
            self._product,
            self._adjoint_matrix_product,
            self.dtype,
            self._matrix_product,
            device=self.device,
        )

    def transpose(self) -> "LinearOperator":
        return self._derived(
            self.shape[::-1],
            lambda x: self.rmatvec(x.conj()).conj(),
            lambda x: self.matvec(x.conj()).conj(),
        )

    H = property(adjoint)
    T = property(transpose)

    def _derived(
        self, shape: tuple[int, ...], product: Product, adjoint: Product, other: Any = 1
    ) -> "LinearOperator":
        """One made from this and another operator or a number."""
        factor = other if is_number(other) else ops.zeros(0, other.dtype)
        dtype = (ops.zeros(0, self.dtype) * factor).dtype
        device = self.device or (None if is_number(other) else other.device)
        return LinearOperator(shape, product, adjoint, dtype=dtype, device=device)

    def dot(self, x: Any) -> Any:
        """With an operator, a sparse matrix or a number it gives an operator."""
        if is_number(x):
            return self._derived(
                self.shape,
                lambda v: self.matvec(v) * x,
                lambda v: self.rmatvec(v) * x.conjugate(),
                x,
            )
        if not isinstance(x, LinearOperator) and not looks_sparse(x):
            dense = beside(x, self.device)
            return self.matvec(dense) if dense.ndim == 1 else self.matmat(dense)
        b = aslinearoperator(x)
        if b.shape[0] != self.shape[1]:
            raise ShapeError(f"[LinearOperator] {self.shape} cannot multiply {b.shape}")
        return self._derived(
            (self.shape[0], b.shape[1]),
            lambda v: self.matvec(b.matvec(v)),
            lambda v: b.rmatvec(self.rmatvec(v)),
            b,
        )

    __call__ = __mul__ = __matmul__ = dot

    def __rmul__(self, x: Any) -> Any:
        if is_number(x):
            return self.dot(x)
        if looks_sparse(x):
            return aslinearoperator(x).dot(self)
        return self.T.dot(beside(x, self.device).T).T

    __rmatmul__ = __rmul__

    def __add__(self, other: Any) -> "LinearOperator":
        b = aslinearoperator(other)
        if b.shape != self.shape:
            raise ShapeError(f"[LinearOperator] the shapes differ: {self.shape} and {b.shape}")
        return self._derived(
            self.shape,
            lambda v: self.matvec(v) + b.matvec(v),
            lambda v: self.rmatvec(v) + b.rmatvec(v),
            b,
        )

    def __neg__(self) -> "LinearOperator":
        return self.dot(-1)

    def __sub__(self, other: Any) -> "LinearOperator":
        return self + -aslinearoperator(other)


def wrap_operator(operator: Operator) -> LinearOperator:
    adjoint = operator.adjoint() if operator.has_adjoint else None
    return LinearOperator(
        operator.shape, operator, adjoint, dtype=operator.dtype, device=operator.device
    )


def _of_tensors(product: Product, foreign: bool) -> Callable[[Tensor], Tensor]:
    """Another library's operator gets NumPy arrays, and any may return them."""
    return lambda x: beside(product(x.to("cpu").numpy() if foreign else x), x.device)


def core_operator(a: Any, like: Tensor | None = None) -> Operator:
    """What the bindings take. A bare function counts as square, with the length of `like`."""
    if isinstance(a, LinearOperator):
        if isinstance(a._product, Operator) and (
            a._product.has_adjoint or a._adjoint_product is None
        ):
            return a._product
        product, adjoint, device = a._product, a._adjoint_product, a.device
    elif hasattr(a, "matvec"):
        product, adjoint, device = a.matvec, getattr(a, "rmatvec", None), None
    elif callable(a):
        if like is None:
            raise ArgumentError(
                "[LinearOperator] a function has no shape: make it a LinearOperator"
            )
        return core_operator(LinearOperator((like.size, like.size), a))
    else:
        device = None if like is None else like.device
        return Operator(sparse_beside(a, device) if looks_sparse(a) else beside(a, device))
    assert product is not None
    foreign = not isinstance(a, LinearOperator)
    return Operator.of_products(
        a.shape,
        getattr(a, "dtype", None) or DType.f32,
        _of_tensors(product, foreign),
        None if adjoint is None else _of_tensors(adjoint, foreign),
        device,
    )


def device_of(*operands: Any) -> str | None:
    """That of the first of Weft's own objects that has one."""
    ours = (x for x in operands if isinstance(x, Tensor | sparray | LinearOperator))
    return next((x.device for x in ours if x.device is not None), None)


def aslinearoperator(A: Any) -> LinearOperator:
    """From a sparse or dense matrix, or anything with `shape` and `matvec`."""
    return A if isinstance(A, LinearOperator) else wrap_operator(core_operator(A))
