"""Factorisations of sparse matrices, which run on the host."""

from collections.abc import Callable
from typing import Any

from ..._core import Tensor
from ..._core import direct as core
from ...errors import ArgumentError
from .._array import sparray, wrap
from .._operands import beside, build, looks_sparse, sparse_beside
from ._operator import LinearOperator, device_of

__all__ = [
    "Analysis",
    "Factors",
    "SparseQR",
    "analyze",
    "factorized",
    "ordering",
    "spcholesky",
    "splu",
    "spqr",
    "spsolve",
    "spsolve_triangular",
]

# SuperLU's minimum-degree orderings, and their approximate forms here.
_SUPERLU_NAMES = {"mmd_ata": "colamd", "mmd_at_plus_a": "amd"}


def _method(name: str | None, default: str = "colamd") -> core.Ordering:
    key = (name or default).lower()
    key = _SUPERLU_NAMES.get(key, key)
    if key not in core.Ordering.__members__:
        raise ArgumentError(f"[ordering] it is NATURAL, AMD, COLAMD or RCM, not {name!r}")
    return core.Ordering[key]


def ordering(A: Any, permc_spec: str = "COLAMD") -> Tensor:
    """A's columns in an order that keeps its factors sparse."""
    return core.ordering(build(A), _method(permc_spec))


class Factors(LinearOperator):
    """(L U)[perm_r[i], perm_c[j]] = A[i, j]. As an operator it is the inverse of that."""

    def __init__(self, factors: core.Factors) -> None:
        self._factors = factors
        inverse = factors.inverse()
        super().__init__(
            inverse.shape,
            inverse,
            inverse.adjoint(),
            lambda columns: factors.solve(columns, False, False),
            inverse.dtype,
            device=inverse.device,
        )

    def solve(self, rhs: Any, trans: str = "N") -> Tensor:
        """With A ("N"), its transpose ("T") or its conjugate transpose ("H")."""
        if trans not in ("N", "T", "H"):
            raise ArgumentError(f"[solve] trans is 'N', 'T' or 'H', not {trans!r}")
        return self._factors.solve(beside(rhs, self.device), trans != "N", trans == "H")

    def refactor(self, A: Any) -> "Factors":
        """New factors of the same kind, for other values at the same places."""
        return Factors(self._factors.refactor(sparse_beside(A, self.device)))

    @property
    def L(self) -> sparray:
        return wrap(self._factors.lower())

    @property
    def U(self) -> sparray:
        return wrap(self._factors.upper())

    @property
    def perm_r(self) -> Tensor:
        return self._factors.rows()

    @property
    def perm_c(self) -> Tensor:
        return self._factors.columns()

    @property
    def nnz(self) -> int:
        return self._factors.nnz()


class Analysis:
    """The ordering of a square matrix, for factoring any matrix with the same places."""

    def __init__(self, A: Any, permc_spec: str | None = None) -> None:
        self._analysis = core.Analysis(build(A), _method(permc_spec))

    @property
    def permutation(self) -> Tensor:
        return self._analysis.permutation()

    def lu(self, A: Any, diag_pivot_thresh: float | None = None) -> Factors:
        threshold = 1.0 if diag_pivot_thresh is None else diag_pivot_thresh
        return Factors(self._analysis.lu(build(A), threshold))

    def cholesky(self, A: Any) -> Factors:
        return Factors(self._analysis.cholesky(build(A)))


analyze = Analysis


def splu(A: Any, permc_spec: str | None = None, diag_pivot_thresh: float | None = None) -> Factors:
    """LU with partial pivoting, by default in COLAMD's order."""
    matrix = build(A)
    return Analysis(matrix, permc_spec).lu(matrix, diag_pivot_thresh)


def spcholesky(A: Any, permc_spec: str | None = None) -> Factors:
    """For a Hermitian positive definite A, by default in AMD's order. U is Lᴴ."""
    matrix = build(A)
    return Analysis(matrix, permc_spec or "AMD").cholesky(matrix)


def factorized(A: Any) -> Callable[[Any], Tensor]:
    """A function that solves with A."""
    return splu(A).solve


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """A single column gives a vector. Otherwise a sparse b gives a sparse result."""
    device = device_of(A, b)
    dense = sparse_beside(b, device).to_dense() if looks_sparse(b) else b
    x = splu(sparse_beside(A, device), permc_spec).solve(dense)
    if x.ndim == 2 and x.shape[1] == 1:
        return x[:, 0]
    return wrap(build(x, "csc"), A) if looks_sparse(b) else x


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Tensor:
    """Reads one triangle of A."""
    device = device_of(A, b)
    return core.solve_triangular(sparse_beside(A, device), beside(b, device), lower, unit_diagonal)


class SparseQR:
    """A[:, perm] = Q R. Columns that the earlier ones give to within `tol` come last."""

    def __init__(self, A: Any, permc_spec: str | None = None, tol: float | None = None) -> None:
        self._qr = core.Qr.of(build(A), _method(permc_spec), tol)
        self.R = wrap(self._qr.r())
        self.perm = self._qr.permutation()
        self.rank = self._qr.rank()

    @property
    def Q(self) -> LinearOperator:
        size = self.R.shape[0]
        return LinearOperator(
            (size, size),
            lambda x: self._qr.apply_q(x, False),
            lambda x: self._qr.apply_q(x, True),
            dtype=self.R.dtype,
            device=self.R.device,
        )

    def solve(self, b: Any) -> Tensor:
        """An x that minimises ‖A x - b‖, with zeros for the dependent columns."""
        return self._qr.solve(beside(b, self.R.device))


spqr = SparseQR
