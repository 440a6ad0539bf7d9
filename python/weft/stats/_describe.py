"""SciPy's descriptive statistics. As there, the axis is 0 by default."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import errors
from .._core import Tensor, ops, statistics
from .._statistics import Axis

__all__ = ["ModeResult", "kurtosis", "mode", "moment", "skew", "zscore"]


def _skips_nan(a: Tensor, nan_policy: str) -> bool:
    if nan_policy not in ("propagate", "omit", "raise"):
        raise errors.ArgumentError(
            f"[stats] nan_policy must be propagate, omit or raise, not {nan_policy!r}"
        )
    if nan_policy == "raise" and ops.isnan(a).any():
        raise errors.ArgumentError("[stats] the data contains NaN")
    return nan_policy == "omit"


class ModeResult(NamedTuple):
    mode: Tensor
    count: Tensor  # type: ignore[assignment]


def mode(
    a: Tensor, axis: Axis = 0, nan_policy: str = "propagate", keepdims: bool = False
) -> ModeResult:
    """The least of the most frequent values, and how often it occurs."""
    return ModeResult(*statistics.mode(a, axis, keepdims, _skips_nan(a, nan_policy)))


def skew(
    a: Tensor,
    axis: Axis = 0,
    bias: bool = True,
    nan_policy: str = "propagate",
    *,
    keepdims: bool = False,
) -> Tensor:
    return statistics.skewness(a, axis, keepdims, _skips_nan(a, nan_policy), bias)


def kurtosis(
    a: Tensor,
    axis: Axis = 0,
    fisher: bool = True,
    bias: bool = True,
    nan_policy: str = "propagate",
    *,
    keepdims: bool = False,
) -> Tensor:
    """A normal distribution gives 0 by Fisher's definition, and otherwise 3."""
    excess = statistics.kurtosis(a, axis, keepdims, _skips_nan(a, nan_policy), bias)
    return excess if fisher else excess + 3


def moment(
    a: Tensor,
    order: int | Sequence[int] = 1,
    axis: Axis = 0,
    nan_policy: str = "propagate",
    *,
    center: float | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Several orders give a new first axis."""
    orders, skips = np.asarray(order), _skips_nan(a, nan_policy)
    if orders.size == 0 or (orders % 1 != 0).any():
        raise errors.ArgumentError(f"[moment] the orders must be whole numbers, not {order}")
    found = [statistics.moment(a, axis, keepdims, skips, int(k), center) for k in orders.flat]
    return ops.stack(found) if orders.ndim else found[0]


def zscore(a: Tensor, axis: Axis = 0, ddof: int = 0, nan_policy: str = "propagate") -> Tensor:
    return statistics.zscore(a, axis, False, _skips_nan(a, nan_policy), ddof)
