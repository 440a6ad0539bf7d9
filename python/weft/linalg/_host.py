"""What runs on the host. SciPy's overwrite_, check_finite and lwork arguments have no effect."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._beside import Data, beside
from .._convert import asarray
from .._core import Tensor
from .._core import linalg as _core
from ..errors import ArgumentError
from ._operands import pair

__all__ = [
    "EigResult",
    "cosm",
    "eig",
    "eigh_tridiagonal",
    "eigvals",
    "eigvalsh_tridiagonal",
    "expm",
    "fractional_matrix_power",
    "funm",
    "hessenberg",
    "logm",
    "ordqz",
    "polar",
    "qz",
    "schur",
    "signm",
    "sinm",
    "solve_banded",
    "solve_tridiagonal",
    "solveh_banded",
    "sqrtm",
]

Sort = str | Callable[..., Any] | None

_REGIONS: dict[str, Callable[[complex], bool]] = {
    "lhp": lambda z: z.real < 0,
    "rhp": lambda z: z.real >= 0,
    "iuc": lambda z: abs(z) <= 1,
    "ouc": lambda z: abs(z) > 1,
}


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


def eig(
    a: Data,
    b: Data | None = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """The eigenvalues, then the left and the right vectors if asked for. All are complex."""
    first, second = (asarray(a), None) if b is None else pair(a, b)
    found = _core.eig(first, second, left, right)
    if len(found) == 2:
        return EigResult(*found)
    return tuple(found) if left else found[0]


def eigvals(
    a: Data, b: Data | None = None, overwrite_a: bool = False, check_finite: bool = True
) -> Tensor:
    values: Tensor = eig(a, b, right=False)
    return values


def _is_complex_form(op: str, output: str) -> bool:
    if output not in ("real", "complex", "r", "c"):
        raise ArgumentError(f"[{op}] output is 'real' or 'complex', not {output!r}")
    return output[0] == "c"


def _region(op: str, name: str) -> Callable[[complex], bool]:
    if name not in _REGIONS:
        raise ArgumentError(f"[{op}] sort is a function or one of {list(_REGIONS)}, not {name!r}")
    return _REGIONS[name]


def _schur_filter(sort: Callable[..., Any], is_real: bool) -> Callable[[complex], bool]:
    """For the real form, SciPy's function takes the real part, and the imaginary one if it can."""
    code = getattr(sort, "__code__", None)
    if is_real and code is not None and code.co_argcount == 2:
        return lambda z: bool(sort(z.real, z.imag))
    return lambda z: bool(sort(z.real if is_real else z))


def schur(
    a: Data,
    output: str = "real",
    lwork: int | None = None,
    overwrite_a: bool = False,
    sort: Sort = None,
    check_finite: bool = True,
) -> Any:
    """(t, z) with a = z t zᴴ. With `sort`, also how many eigenvalues moved to the top left."""
    matrix, is_complex = asarray(a), _is_complex_form("schur", output)
    if sort is None:
        return tuple(_core.schur(matrix, is_complex, None)[:2])
    is_real = not is_complex and matrix.dtype not in ("c64", "c128")
    first = _schur_filter(sort, is_real) if callable(sort) else _region("schur", sort)
    t, z, count = _core.schur(matrix, is_complex, first)
    return t, z, count if count.ndim else count.item()


def qz(
    A: Data,
    B: Data,
    output: str = "real",
    *,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """(s, t, q, z) with A = q s zᴴ and B = q t zᴴ."""
    s, t, _, _, q, z = _core.qz(*pair(A, B), _is_complex_form("qz", output), None)
    return s, t, q, z


def ordqz(
    A: Data,
    B: Data,
    sort: str | Callable[[Any, Any], Any] = "lhp",
    output: str = "real",
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> tuple[Tensor, ...]:
    """(s, t, alpha, beta, q, z), sorted. A function gets each eigenvalue as (alpha / beta, 1)."""
    first = (lambda z: bool(sort(z, 1.0))) if callable(sort) else _region("ordqz", sort)
    return tuple(_core.qz(*pair(A, B), _is_complex_form("ordqz", output), first))


def hessenberg(
    a: Data, calc_q: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    """h, or (h, q) with a = q h qᴴ."""
    h, q = _core.hessenberg(asarray(a))
    return (h, q) if calc_q else h


def polar(a: Data, side: str = "right") -> tuple[Tensor, Tensor]:
    """(u, p) with a = u p, or p u for the left side."""
    if side not in ("left", "right"):
        raise ArgumentError(f"[polar] side is 'left' or 'right', not {side!r}")
    u, p = _core.polar(asarray(a), side == "left")
    return u, p


def solve_banded(
    l_and_u: tuple[int, int],
    ab: Data,
    b: Data,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    """a[i, j] is ab[u + i - j, j]."""
    return _core.solve_banded(*l_and_u, *pair(ab, b))


def solveh_banded(
    ab: Data,
    b: Data,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
) -> Tensor:
    """For one triangle of a Hermitian positive definite band."""
    return _core.solveh_banded(*pair(ab, b), lower)


def solve_tridiagonal(dl: Data, d: Data, du: Data, b: Data) -> Tensor:
    """dl and du, the diagonals below and above d, are one shorter than it."""
    middle, right_side = pair(d, b)
    return _core.solve_tridiagonal(pair(dl, middle)[0], middle, pair(du, middle)[0], right_side)


def eigh_tridiagonal(
    d: Data,
    e: Data,
    eigvals_only: bool = False,
    select: str = "a",
    select_range: Any = None,
    check_finite: bool = True,
) -> Any:
    """`select` takes all ("a"), those in (low, high] ("v"), or those from i to j ("i")."""
    if select not in ("a", "v", "i") or (select != "a" and select_range is None):
        raise ArgumentError("[eigh_tridiagonal] select is 'a', or 'v' or 'i' with a select_range")
    places, interval = (select_range if select == kind else None for kind in "iv")
    found = _core.eigh_tridiagonal(*pair(d, e), not eigvals_only, places, interval)
    return found[0] if eigvals_only else tuple(found)


def eigvalsh_tridiagonal(
    d: Data, e: Data, select: str = "a", select_range: Any = None, check_finite: bool = True
) -> Tensor:
    values: Tensor = eigh_tridiagonal(d, e, True, select, select_range)
    return values


def expm(A: Data) -> Tensor:
    return _core.expm(asarray(A))


def cosm(A: Data) -> Tensor:
    return _core.cosm(asarray(A))


def sinm(A: Data) -> Tensor:
    return _core.sinm(asarray(A))


def logm(A: Data) -> Tensor:
    """Complex if A has a negative eigenvalue, as are sqrtm and fractional_matrix_power."""
    return _core.logm(asarray(A))


def sqrtm(A: Data) -> Tensor:
    return _core.sqrtm(asarray(A))


def signm(A: Data) -> Tensor:
    return _core.signm(asarray(A))


def fractional_matrix_power(A: Data, t: float) -> Tensor:
    return _core.fractional_matrix_power(asarray(A), float(t))


def funm(A: Data, func: Callable[[Any], Any]) -> Tensor:
    """`func` maps a complex128 NumPy vector elementwise, or a CPU tensor if it refuses arrays."""

    def at(points: Tensor) -> Tensor:
        with np.errstate(all="ignore"):  # it is probed around the eigenvalues, poles and all
            try:
                return beside(func(points.numpy()))
            except TypeError:
                return beside(func(points))

    return _core.funm(asarray(A), at)
