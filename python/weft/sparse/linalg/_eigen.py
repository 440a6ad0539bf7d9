"""A few eigenvalues or singular values of a large operator."""

from typing import Any

import numpy as np

from ..._core import Tensor
from ..._core import sparse_linalg as core
from ...errors import ArgumentError, Error
from .._array import core_matrix, sparray, wrap
from .._construct import eye_array
from .._operands import beside
from ._direct import splu
from ._operator import LinearOperator, core_operator, device_of


class ArpackNoConvergence(Error, RuntimeError):
    """The iteration limit came first. It holds what had converged, under SciPy's names."""

    def __init__(self, msg: str, eigenvalues: Tensor, eigenvectors: Tensor) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


def _unconverged(name: str, k: int, values: Tensor, vectors: Tensor) -> ArpackNoConvergence:
    message = f"[{name}] {values.size} of {k} values converged within the iteration limit"
    return ArpackNoConvergence(message, values, vectors)


def _start(v0: Any, rng: Any, A: Any, M: Any = None) -> Tensor | None:
    if v0 is None and rng is not None:
        v0 = np.random.default_rng(rng).standard_normal(min(A.shape), np.float32)
    return None if v0 is None else beside(v0, device_of(A, M))


def _inverse_of(name: str, A: Any, M: Any, sigma: Any) -> LinearOperator:
    """That of A - sigma M, or without sigma that of M, by sparse LU on the host."""

    def entries(matrix: Any) -> sparray:
        if callable(matrix):
            raise ArgumentError(f"[{name}] an operator cannot be factorised: give OPinv or Minv")
        return wrap(core_matrix(matrix)).to("cpu")

    if sigma is None:
        matrix = entries(M)
    else:
        matrix = entries(A)
        mass = eye_array(*matrix.shape, dtype=matrix.dtype) if M is None else entries(M)
        matrix = matrix - mass * sigma
    return LinearOperator(matrix.shape, splu(matrix.tocsc()).solve, dtype=matrix.dtype)


def _eigenpairs(
    name: str, A: Any, k: int, M: Any, sigma: Any, inverse: Any, search: core.Search, v0: Any
) -> list[Tensor]:
    if inverse is None and (M is not None or sigma is not None):
        inverse = _inverse_of(name, A, M, sigma)
    a, mass, inverse = (None if x is None else core_operator(x, v0) for x in (A, M, inverse))
    pairs, converged = getattr(core, name)(a, search, mass, sigma, inverse)
    if not converged:
        raise _unconverged(name, k, *pairs)
    return pairs


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    *,
    rng: Any = None,
) -> Any:
    """k ascending eigenvalues of a Hermitian A, and their vectors. which: LM, SM, LA, SA or BE."""
    v0 = _start(v0, rng, A, M)
    search = core.Search.of(k, which, v0, ncv, maxiter, tol)
    w, v = _eigenpairs("eigsh", A, k, M, sigma, Minv if sigma is None else OPinv, search, v0)
    return (w, v) if return_eigenvectors else w


def eigs(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: complex | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    *,
    rng: Any = None,
) -> Any:
    """k complex eigenvalues of a square A, and their vectors. which: LM, SM, LR, SR, LI or SI."""
    v0 = _start(v0, rng, A, M)
    search = core.Search.of(k, which, v0, ncv, maxiter, tol)
    w, v = _eigenpairs("eigs", A, k, M, sigma, Minv if sigma is None else OPinv, search, v0)
    return (w, v) if return_eigenvectors else w


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    *,
    rng: Any = None,
) -> Any:
    """(u, s, vh) for the k largest singular values, or with SM the smallest. s ascends."""
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise ArgumentError("[svds] return_singular_vectors is True, False, 'u' or 'vh'")
    v0 = _start(v0, rng, A)
    search = core.Search.of(k, which, v0, ncv, maxiter, tol)
    (u, s, vh), converged = core.svds(core_operator(A, v0), search)
    if not converged:
        raise _unconverged("svds", k, s, u)
    if not return_singular_vectors:
        return s
    wanted = return_singular_vectors
    return None if wanted == "vh" else u, s, None if wanted == "u" else vh


def arnoldi(A: Any, v0: Any, m: int) -> tuple[Tensor, ...]:
    """(Q, H) with A Q[:, :m] = Q H, for an orthonormal Q (n, m + 1) and a Hessenberg H."""
    start = beside(v0, device_of(A))
    return tuple(core.arnoldi(core_operator(A, start), start, m))


def lanczos(A: Any, v0: Any, m: int) -> tuple[Tensor, ...]:
    """(Q, alpha, beta): arnoldi for a Hermitian A, with H's diagonal and subdiagonal."""
    start = beside(v0, device_of(A))
    return tuple(core.lanczos(core_operator(A, start), start, m))
