"""Iterative solvers of A x = b.

A and M are sparse or dense matrices, linear operators or functions. Each solver returns (x, info).
"""

from collections.abc import Callable
from typing import Any

from ..._core import Tensor
from ..._core import sparse_linalg as core
from ...errors import ArgumentError
from .._operands import beside, looks_sparse, sparse_beside
from ._operator import core_operator, device_of

Callback = Callable[[Any], Any]
_FAILURES = {"breakdown": -10, "not finite": -20}


class SolverInfo(int):
    """0 if it converged, the iterations if it gave up, -10 at a breakdown, -20 if not finite."""

    status: str
    iterations: int
    residual: float  # ‖b - A x‖


Solution = tuple[Tensor, SolverInfo]


def solution(result: core.Result, like: Any = None) -> Solution:
    unmet = _FAILURES.get(result.status, max(result.iterations, 1))
    info = SolverInfo(0 if result.status == "converged" else unmet)
    info.status, info.iterations, info.residual = result.status, result.iterations, result.residual
    return result.x, info


def _system(
    A: Any,
    b: Any,
    x0: Any,
    rtol: float,
    atol: float,
    maxiter: int | None,
    M: Any,
    callback: Callback | None,
) -> tuple[core.Operator, Tensor, core.Options]:
    right_side = beside(b, device_of(A, x0, M))
    preconditioner = None if M is None else core_operator(M, right_side)
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ArgumentError(f"[solver] x0 is a vector or 'Mb', not {x0!r}")
        x0 = right_side if preconditioner is None else preconditioner(right_side.reshape(-1))
    guess = None if x0 is None else beside(x0, right_side.device)
    options = core.Options.of(guess, rtol, atol, maxiter, preconditioner, callback)
    return core_operator(A, right_side), right_side, options


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Conjugate gradients, for a Hermitian positive definite A."""
    return solution(core.cg(*_system(A, b, x0, rtol, atol, maxiter, M, callback)))


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    shift: float = 0.0,
) -> Solution:
    """Solves (A - shift I) x = b for a Hermitian A."""
    return solution(core.minres(*_system(A, b, x0, rtol, atol, maxiter, M, callback), shift))


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Stabilised biconjugate gradients, for any square A."""
    return solution(core.bicgstab(*_system(A, b, x0, rtol, atol, maxiter, M, callback)))


def cgs(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Conjugate gradients squared, for any square A."""
    return solution(core.cgs(*_system(A, b, x0, rtol, atol, maxiter, M, callback)))


def qmr(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    M1: Any = None,
    M2: Any = None,
) -> Solution:
    """Quasi-minimal residual. M1, or M, is the left preconditioner. All need their adjoints."""
    if M is not None and M1 is not None:
        raise ArgumentError("[qmr] M and M1 are one preconditioner")
    a, b, options = _system(A, b, x0, rtol, atol, maxiter, M1 if M is None else M, callback)
    return solution(core.qmr(a, b, options, None if M2 is None else core_operator(M2, b)))


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    restart: int | None = None,
    callback_type: str | None = None,
) -> Solution:
    """maxiter counts cycles of `restart` steps, by default 20.

    The callback gets the relative residual after each step, or with "x", x after each cycle.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ArgumentError(f"[gmres] callback_type is 'x' or 'pr_norm', not {callback_type!r}")
    on_x, on_residual = (callback, None) if callback_type == "x" else (None, callback)
    cycle = core.Cycle(20 if restart is None else restart, 0, on_residual)
    return solution(core.gmres(*_system(A, b, x0, rtol, atol, maxiter, M, on_x), cycle))


def lgmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = 1000,
    M: Any = None,
    callback: Callback | None = None,
    inner_m: int = 30,
    outer_k: int = 3,
) -> Solution:
    """GMRES whose cycles of inner_m steps also search the last outer_k cycles' corrections."""
    cycle = core.Cycle(inner_m, outer_k, None)
    return solution(core.gmres(*_system(A, b, x0, rtol, atol, maxiter, M, callback), cycle))


def jacobi(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    omega: float = 1.0,
    diagonal: Any = None,
) -> Solution:
    """Repeats x += omega (b - A x) / diagonal. An operator needs `diagonal`, or M instead."""
    a, b, options = _system(A, b, x0, rtol, atol, maxiter, M, callback)
    if diagonal is not None:
        diagonal = beside(diagonal, b.device)
    elif M is None and looks_sparse(A):
        diagonal = sparse_beside(A, b.device).diagonal(0)
    elif M is None and not callable(A):
        diagonal = beside(A, b.device).diagonal()
    return solution(core.jacobi(a, b, options, diagonal, omega))
