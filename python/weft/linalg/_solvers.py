"""Linear systems, inverses and least squares. SciPy's overwrite_ flags have no effect."""

from collections.abc import Sequence
from typing import NamedTuple

from .._beside import Data, as_indices, beside
from .._convert import asarray
from .._core import Tensor
from .._core import linalg as _core
from ..errors import ArgumentError
from ._operands import pair

__all__ = [
    "Attempt",
    "LstsqResult",
    "cho_solve",
    "inv",
    "inv_ex",
    "lstsq",
    "lu_solve",
    "matrix_power",
    "matrix_rank",
    "pinv",
    "solve",
    "solve_ex",
    "solve_triangular",
    "solve_triangular_ex",
]


class Attempt(NamedTuple):
    """`info` is 0 on success, i if pivot i (from 1) failed, and -1 for NaN or infinity."""

    value: Tensor
    info: Tensor


class LstsqResult(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def _transposition(trans: int | str) -> int:
    if isinstance(trans, str) and trans not in ("N", "T", "C"):
        raise ArgumentError(f"[linalg] trans is 'N', 'T' or 'C', not {trans!r}")
    return "NTC".index(trans) if isinstance(trans, str) else trans


def _tolerance(value: Data | None) -> Tensor | float | None:
    return value if value is None or isinstance(value, int | float) else beside(value)


def solve(a: Data, b: Data) -> Tensor:
    """x with a @ x = b. b is one vector, or matrices whose batch broadcasts with a's."""
    return _core.solve(*pair(a, b))[0]


def solve_ex(a: Data, b: Data) -> Attempt:
    """solve with a status in place of an error. It does not wait for a GPU."""
    return Attempt(*_core.solve_ex(*pair(a, b)))


def inv(a: Data) -> Tensor:
    return _core.inv(asarray(a))[0]


def inv_ex(a: Data) -> Attempt:
    """inv with a status in place of an error. It does not wait for a GPU."""
    return Attempt(*_core.inv_ex(asarray(a)))


def solve_triangular(
    a: Data,
    b: Data,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    """Reads one triangle of a. `trans` 1 or "T" solves with its transpose, 2 or "C" its adjoint."""
    a, b = pair(a, b)
    return _core.solve_triangular(
        a, b, _transposition(trans), bool(lower), bool(unit_diagonal), False
    )[0]


def solve_triangular_ex(
    a: Data, b: Data, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False
) -> Attempt:
    """solve_triangular with a status in place of an error. It does not wait for a GPU."""
    a, b = pair(a, b)
    return Attempt(
        *_core.solve_triangular(a, b, _transposition(trans), bool(lower), bool(unit_diagonal), True)
    )


def lu_solve(
    lu_and_piv: Sequence[Data],
    b: Data,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    """Solves with what lu_factor returned."""
    lu, b = pair(lu_and_piv[0], b)
    return _core.lu_solve(lu, as_indices(lu_and_piv[1]), b, _transposition(trans))


def cho_solve(
    c_and_lower: tuple[Data, bool], b: Data, overwrite_b: bool = False, check_finite: bool = True
) -> Tensor:
    """Solves with a Cholesky factor and whether it is the lower one, as cho_factor returns them."""
    if not isinstance(c_and_lower, tuple | list) or len(c_and_lower) != 2:
        raise ArgumentError("[cho_solve] the first argument is a pair: (factor, lower)")
    factor, b = pair(c_and_lower[0], b)
    return _core.cho_solve(factor, b, bool(c_and_lower[1]))


def matrix_power(a: Data, n: int) -> Tensor:
    return _core.matrix_power(asarray(a), n)


def lstsq(a: Data, b: Data, rcond: float | None = None) -> LstsqResult:
    """The shortest x that minimises |a @ x - b|.

    The squared residuals are empty unless every matrix is tall and of full rank.
    """
    a, b = pair(a, b)
    if rcond is not None and rcond < 0:
        rcond = 2.0**-52 if a.dtype in ("f64", "c128") else 2.0**-23
    x, residuals, rank, values = _core.lstsq(a, b, _tolerance(rcond))
    rows, columns = a.shape[-2:]
    if rows <= columns or (rank.numpy() < columns).any():
        residuals = residuals.flatten()[:0]
    return LstsqResult(x, residuals, rank, values)


def pinv(
    a: Data,
    rcond: Data | None = None,
    hermitian: bool = False,
    *,
    rtol: Data | None = None,
    atol: Data | None = None,
) -> Tensor:
    """Drops singular values up to max(atol, rtol * the largest). `rcond` means rtol."""
    if rcond is not None and rtol is not None:
        raise ArgumentError("[pinv] give rcond or rtol, not both")
    return _core.pinv(asarray(a), _tolerance(rtol if rcond is None else rcond), _tolerance(atol))


def matrix_rank(
    A: Data, tol: Data | None = None, hermitian: bool = False, *, rtol: Data | None = None
) -> Tensor:
    """How many singular values are above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ArgumentError("[matrix_rank] give tol or rtol, not both")
    a = asarray(A)
    return _core.matrix_rank(
        a if a.ndim >= 2 else a.reshape((1, a.size)), _tolerance(rtol), _tolerance(tol)
    )
