"""Polynomials, as coefficients from the highest power down, and convolution."""

from typing import Any

from ._beside import Data, beside
from ._convert import asarray
from ._core import Tensor
from ._core import polynomial as _core
from .errors import ArgumentError
from .linalg._operands import pair

__all__ = [
    "convolve",
    "correlate",
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "vander",
]


def _is_number(x: Data) -> bool:
    return type(x) in (int, float, complex)


def _vectors(a: Data, b: Data) -> tuple[Tensor, Tensor]:
    """A number counts as a list of one, and so widens nothing."""
    return pair([a] if _is_number(a) else a, [b] if _is_number(b) else b)


def polyval(p: Data, x: Data) -> Tensor:
    coefficients, points = _vectors(p, x)
    return _core.polyval(coefficients, points[0] if _is_number(x) else points)


def polyadd(a1: Data, a2: Data) -> Tensor:
    return _core.polyadd(*_vectors(a1, a2))


def polysub(a1: Data, a2: Data) -> Tensor:
    return _core.polysub(*_vectors(a1, a2))


def polymul(a1: Data, a2: Data) -> Tensor:
    return _core.polymul(*_vectors(a1, a2))


def polydiv(u: Data, v: Data) -> tuple[Tensor, Tensor]:
    """The quotient and the remainder."""
    return _core.polydiv(*_vectors(u, v))


def polyder(p: Data, m: int = 1) -> Tensor:
    return _core.polyder(asarray(p), m)


def polyint(p: Data, m: int = 1, k: Data | None = None) -> Tensor:
    """`k` holds a constant for each of the m integrations, or one for all."""
    if k is None:
        return _core.polyint(asarray(p), m, None)
    coefficients, constants = _vectors(p, k)
    return _core.polyint(coefficients, m, constants)


def poly(seq_of_zeros: Data) -> Tensor:
    """The monic polynomial with these roots, or a square matrix's characteristic polynomial."""
    return _core.poly(asarray(seq_of_zeros))


def roots(p: Data) -> Tensor:
    return _core.roots(asarray(p))


def vander(x: Data, N: int | None = None, increasing: bool = False) -> Tensor:
    return _core.vander(asarray(x), N, increasing)


def convolve(a: Data, v: Data, mode: str = "full") -> Tensor:
    return _core.convolve(*_vectors(a, v), mode)


def correlate(a: Data, v: Data, mode: str = "valid") -> Tensor:
    return _core.correlate(*_vectors(a, v), mode)


def polyfit(
    x: Data,
    y: Data,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Data | None = None,
    cov: bool | str = False,
) -> Any:
    """The coefficients. `full` adds the residuals, rank, singular values and rcond.

    Otherwise `cov` adds their covariance, scaled by the residuals unless it is "unscaled".
    """
    points, values = pair(x, y)
    weights = None if w is None else beside(w, points)
    parts, used = _core.polyfit(points, values, int(deg), weights, rcond, bool(cov) and not full)
    coefficients, residuals, rank, singular_values = parts[:4]
    freedom = points.size - coefficients.shape[0]
    if full:
        is_reported = freedom > 0 and rank.item() == coefficients.shape[0]
        return (
            coefficients,
            residuals if is_reported else residuals[:0],
            rank,
            singular_values,
            used,
        )
    if not cov:
        return coefficients
    covariance = parts[4] if values.ndim == 1 else parts[4][:, :, None]
    if cov == "unscaled":
        return coefficients, covariance
    if freedom <= 0:
        raise ArgumentError("[polyfit] to scale the covariance takes more points than coefficients")
    return coefficients, covariance * residuals / freedom
