"""Factorisations and determinants. SciPy's overwrite_ flags have no effect."""

import warnings
from typing import Literal, NamedTuple, overload

import numpy as np

from .._beside import Data
from .._convert import asarray
from .._core import Tensor
from .._core import linalg as _core
from ..errors import ArgumentError, LinAlgError
from ._solvers import Attempt

__all__ = [
    "EighResult",
    "LinAlgWarning",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cho_factor",
    "cholesky",
    "cholesky_ex",
    "det",
    "eigh",
    "eigvalsh",
    "lu",
    "lu_factor",
    "lu_factor_ex",
    "qr",
    "slogdet",
    "svd",
    "svdvals",
]


class LinAlgWarning(RuntimeWarning):
    """lu_factor met a singular matrix."""


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class EighResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def _is_lower(op: str, uplo: str) -> bool:
    if uplo not in ("L", "l", "U", "u"):
        raise ArgumentError(f"[{op}] UPLO is 'L' or 'U', not {uplo!r}")
    return uplo in "Ll"


def _first_matrix(marked: np.ndarray) -> str:
    place = tuple(np.argwhere(marked)[0].tolist())
    return (
        f"the matrix at batch entry {place[0] if len(place) == 1 else place}"
        if place
        else "the matrix"
    )


def lu(
    a: Data,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Tensor, ...]:
    """(p, l, u) with a = p @ l @ u; (p @ l, u) with `permute_l`; a = l[p] @ u with `p_indices`."""
    p, lower, upper, rows = _core.lu(asarray(a))
    return (p @ lower, upper) if permute_l else (rows if p_indices else p, lower, upper)


def lu_factor_ex(a: Data) -> tuple[Tensor, Tensor, Tensor]:
    """(lu, piv, info), without waiting for a GPU."""
    factors, pivots, info = _core.lu_factor(asarray(a))
    return factors, pivots, info


def lu_factor(
    a: Data, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, Tensor]:
    """(lu, piv) for lu_solve. A singular matrix gives a LinAlgWarning."""
    factors, pivots, status = lu_factor_ex(a)
    info = status.numpy()
    if check_finite and (info < 0).any():
        raise LinAlgError(f"[lu_factor] {_first_matrix(info < 0)} holds NaN or infinity")
    if (info > 0).any():
        message = f"[lu_factor] {_first_matrix(info > 0)} is singular"
        warnings.warn(message, LinAlgWarning, stacklevel=2)
    return factors, pivots


def cholesky(a: Data, /, *, upper: bool = False) -> Tensor:
    """The lower factor from a's lower triangle, or the upper one from its upper triangle."""
    return _core.cholesky(asarray(a), not upper)[0]


def cholesky_ex(a: Data, /, *, upper: bool = False) -> Attempt:
    """cholesky with a status in place of an error. It does not wait for a GPU."""
    return Attempt(*_core.cholesky_ex(asarray(a), not upper))


def cho_factor(
    a: Data, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, bool]:
    """(factor, lower) for cho_solve."""
    return cholesky(a, upper=not lower), lower


def det(a: Data) -> Tensor:
    return _core.det(asarray(a))[0]


def slogdet(a: Data) -> SlogdetResult:
    return SlogdetResult(*_core.slogdet(asarray(a)))


@overload
def qr(a: Data, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: Data, mode: Literal["r"]) -> Tensor: ...
def qr(a: Data, mode: str = "reduced") -> QRResult | Tensor:
    results = _core.qr(asarray(a), mode)
    return results[0] if mode == "r" else QRResult(*results)


def eigh(a: Data, UPLO: str = "L") -> EighResult:
    """Ascending eigenvalues and column eigenvectors, from one triangle of a Hermitian matrix."""
    return EighResult(*_core.eigh(asarray(a), _is_lower("eigh", UPLO)))


def eigvalsh(a: Data, UPLO: str = "L") -> Tensor:
    return _core.eigvalsh(asarray(a), _is_lower("eigvalsh", UPLO))[0]


@overload
def svd(
    a: Data, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    a: Data, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Tensor: ...
def svd(
    a: Data, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Tensor:
    """a = U @ diag(S) @ Vh, with S descending."""
    return SVDResult(*_core.svd(asarray(a), bool(full_matrices))) if compute_uv else svdvals(a)


def svdvals(x: Data, /) -> Tensor:
    return _core.svdvals(asarray(x))[0]
