"""Approximate inverses to give a solver as M, and relaxation. They run on the host."""

from typing import Any

from ..._core import direct as core
from ..._core.sparse_linalg import Options
from ...errors import ArgumentError
from .._operands import beside, build, sparse_beside
from ._direct import Factors
from ._iterative import Callback, Solution, solution
from ._operator import LinearOperator, device_of, wrap_operator

__all__ = ["Multigrid", "amg", "ic0", "ilu", "jacobi_preconditioner", "sor"]


def jacobi_preconditioner(A: Any) -> LinearOperator:
    """Divides by the diagonal, on A's device."""
    return wrap_operator(core.jacobi_preconditioner(build(A)))


def ilu(A: Any, level: int = 0) -> Factors:
    """ILU(level), without pivoting. Level 0 keeps A's places."""
    return Factors(core.ilu(build(A), level))


def ic0(A: Any) -> Factors:
    """Incomplete Cholesky at A's places."""
    return Factors(core.ic0(build(A)))


class Multigrid(LinearOperator):
    """One V-cycle of smoothed aggregation. `sizes` and `entries` describe its levels."""

    def __init__(
        self,
        A: Any,
        *,
        strength: float = 0.0,
        max_coarse: int = 100,
        max_levels: int = 20,
        sweeps: int = 1,
        near_null: Any = None,
    ) -> None:
        matrix = build(A)
        vector = None if near_null is None else beside(near_null, matrix.values().device)
        cycle, levels = core.amg(matrix, strength, max_coarse, max_levels, sweeps, vector)
        self.sizes, self.entries = levels
        adjoint = cycle if cycle.has_adjoint else None
        super().__init__(cycle.shape, cycle, adjoint, dtype=cycle.dtype, device=cycle.device)


amg = Multigrid


def sor(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    omega: float = 1.0,
    sweep: str = "forward",
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Successive over-relaxation: Gauss-Seidel at omega = 1, and SSOR if the sweep is symmetric."""
    if sweep not in ("forward", "backward", "symmetric"):
        raise ArgumentError(f"[sor] sweep is 'forward', 'backward' or 'symmetric', not {sweep!r}")
    device = device_of(A, b, x0)
    guess = None if x0 is None else beside(x0, device)
    options = Options.of(guess, rtol, atol, maxiter, None, callback)
    system = sparse_beside(A, device), beside(b, device)
    return solution(core.sor(*system, options, omega, sweep != "backward", sweep != "forward"))
