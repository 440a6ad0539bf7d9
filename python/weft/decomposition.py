"""Low-rank forms of tensors: Tucker, CP and tensor train, under TensorLy's names."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._beside import as_tensors
from ._convert import asarray
from ._core import Tensor
from ._core import decomposition as _native
from ._shape import Sizes, TensorLike
from .errors import ArgumentError


@dataclass(frozen=True, eq=False, kw_only=True)
class _Fit:
    factors: list[Tensor]
    converged: bool
    iterations: int
    relative_error: float


@dataclass(frozen=True, eq=False)
class TuckerTensor(_Fit):
    """Unpacks as (core, factors)."""

    core: Tensor

    def __iter__(self) -> Iterator[Any]:
        return iter((self.core, self.factors))

    def to_tensor(self) -> Tensor:
        return tucker_to_tensor(self)


@dataclass(frozen=True, eq=False)
class CPTensor(_Fit):
    """Unpacks as (weights, factors)."""

    weights: Tensor

    def __iter__(self) -> Iterator[Any]:
        return iter((self.weights, self.factors))

    def to_tensor(self) -> Tensor:
        return cp_to_tensor(self)


def unfold(tensor: TensorLike, mode: int) -> Tensor:
    """A matrix with a row for each entry of one axis."""
    return _native.unfold(asarray(tensor), mode)


def fold(unfolded_tensor: TensorLike, mode: int, shape: Sizes) -> Tensor:
    return _native.fold(asarray(unfolded_tensor), mode, shape)


def mode_dot(tensor: TensorLike, matrix_or_vector: TensorLike, mode: int) -> Tensor:
    """Multiplies an axis of size n by a matrix (m, n). A vector removes the axis."""
    x, factor = as_tensors(tensor, matrix_or_vector)
    return _native.mode_dot(x, factor, mode)


def _tucker(
    tensor: TensorLike, rank: Sizes | None, sweeps: int | None, tol: float | None
) -> TuckerTensor:
    x = asarray(tensor)
    if isinstance(rank, int | np.integer):
        rank = [min(operator.index(rank), size) for size in x.shape]
    fit = _native.tucker(x, x.shape if rank is None else rank, sweeps, tol)
    return TuckerTensor(fit.pop("first"), **fit)


def hosvd(tensor: TensorLike, rank: Sizes | None = None) -> TuckerTensor:
    """The leading singular vectors of each unfolding. One rank is a limit for every axis."""
    return _tucker(tensor, rank, None, None)


def tucker(
    tensor: TensorLike, rank: Sizes, n_iter_max: int = 200, *, tol: float | None = None
) -> TuckerTensor:
    """Improves on hosvd until an iteration changes the relative error by at most tol."""
    return _tucker(tensor, rank, n_iter_max, tol)


def cp(
    tensor: TensorLike,
    rank: int,
    n_iter_max: int = 200,
    init: str = "svd",
    *,
    tol: float | None = None,
    random_state: int = 0,
) -> CPTensor:
    """A sum of `rank` outer products, by alternating least squares. It may not converge."""
    if init not in ("svd", "random"):
        raise ArgumentError(f"[cp] init must be 'svd' or 'random', not {init!r}")
    fit = _native.cp(asarray(tensor), rank, n_iter_max, tol, init == "random", random_state)
    return CPTensor(fit.pop("first"), **fit)


parafac = cp


def tensor_train(tensor: TensorLike, rank: Sizes | None = None, *, tol: float = 0) -> list[Tensor]:
    """Cores whose ranks are at most `rank`, and as low as a relative error of `tol` allows.

    The ranks are one number, or one for each cut, with or without the 1 at both ends.
    """
    x = asarray(tensor)
    if isinstance(rank, int | np.integer):
        rank = [operator.index(rank)] * (x.ndim - 1)
    elif rank is not None and len(rank) == x.ndim + 1 and rank[0] == rank[-1] == 1:
        rank = rank[1:-1]
    return _native.tensor_train(x, () if rank is None else rank, tol)


def tucker_to_tensor(tucker_tensor: Iterable[Any]) -> Tensor:
    """From (core, factors)."""
    core, factors = tucker_tensor
    core, *factors = as_tensors(core, *factors)
    return _native.tucker_to_tensor(core, factors)


def cp_to_tensor(cp_tensor: Iterable[Any]) -> Tensor:
    """From (weights, factors). The weights may be None."""
    weights, factors = cp_tensor
    if weights is None:
        return _native.cp_to_tensor(None, as_tensors(*factors))
    weights, *factors = as_tensors(weights, *factors)
    return _native.cp_to_tensor(weights, factors)


def tt_to_tensor(factors: Sequence[TensorLike]) -> Tensor:
    return _native.tt_to_tensor(as_tensors(*factors))
