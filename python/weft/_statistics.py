"""NumPy's statistics. weft.stats has SciPy's."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import errors
from ._beside import Data, beside
from ._convert import asarray
from ._core import Tensor, ops, statistics
from ._creation import full_like
from ._dtype import DTypeLike

__all__ = [
    "average",
    "corrcoef",
    "cov",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "nanstd",
    "nanvar",
    "percentile",
    "quantile",
    "std",
    "var",
]

Axis: TypeAlias = int | Sequence[int] | None
Range: TypeAlias = Sequence[float] | None


def var(
    a: Tensor,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    correction: int | None = None,
) -> Tensor:
    """`correction` is another name for `ddof`."""
    return statistics.variance(asarray(a, dtype), axis, keepdims, False, correction or ddof)


def std(
    a: Tensor,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    correction: int | None = None,
) -> Tensor:
    x = asarray(a, dtype)
    return statistics.standard_deviation(x, axis, keepdims, False, correction or ddof)


def nanvar(a: Tensor, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
    return statistics.variance(a, axis, keepdims, True, ddof)


def nanstd(a: Tensor, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
    return statistics.standard_deviation(a, axis, keepdims, True, ddof)


def average(
    a: Tensor,
    axis: Axis = None,
    weights: Data | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """With `returned`, the mean and the sum of the weights."""
    if weights is not None:
        mean, total = statistics.average(a, beside(weights, a), axis, keepdims)
        return (mean, total) if returned else mean
    mean = ops.mean(a, axis, keepdims=keepdims)
    return (mean, full_like(mean, a.size / max(mean.size, 1))) if returned else mean


def median(a: Tensor, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return statistics.median(a, axis, keepdims, False)


def nanmedian(a: Tensor, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return statistics.median(a, axis, keepdims, True)


def _quantiles(
    a: Tensor, q: Data, whole: int, axis: Axis, method: str, keepdims: bool, skip_nan: bool
) -> Tensor:
    points = np.asarray(q, np.float64)
    if not ((points >= 0) & (points <= whole)).all():
        raise errors.ArgumentError(f"[quantile] q must lie from 0 to {whole}, but is {points}")
    fractions = (points / whole).ravel().tolist()
    found = statistics.quantile(a, fractions, axis, method, keepdims, skip_nan)
    return ops.reshape(found, points.shape + found.shape[1:])


def quantile(
    a: Tensor, q: Data, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return _quantiles(a, q, 1, axis, method, keepdims, False)


def percentile(
    a: Tensor, q: Data, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return _quantiles(a, q, 100, axis, method, keepdims, False)


def nanquantile(
    a: Tensor, q: Data, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return _quantiles(a, q, 1, axis, method, keepdims, True)


def nanpercentile(
    a: Tensor, q: Data, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return _quantiles(a, q, 100, axis, method, keepdims, True)


def _bins(bins: Any, limits: Range) -> tuple[int, str, tuple[float, float] | None, list[float]]:
    if limits is not None and len(limits) != 2:
        raise errors.ArgumentError(f"[histogram] a range is two numbers, not {limits}")
    span = None if limits is None else (float(limits[0]), float(limits[1]))
    if isinstance(bins, str):
        return 0, bins, span, []
    values = np.asarray(bins)
    if values.ndim == 0:
        return operator.index(bins), "", span, []
    if values.ndim > 1:
        raise errors.ShapeError(f"[histogram] the edges must be a vector, not {values.shape}")
    return 0, "", span, values.astype(np.float64).tolist()


def histogram(
    a: Tensor,
    bins: int | str | Data = 10,
    range: Range = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[Tensor, Tensor]:
    """The counts and the edges. `bins` is a count, the edges, or a rule such as "auto"."""
    amounts = None if weights is None else beside(weights, a)
    values, edges = statistics.histogram([a], [_bins(bins, range)], amounts, bool(density))
    return values, edges[0]


def histogram_bin_edges(a: Tensor, bins: int | str | Data = 10, range: Range = None) -> Tensor:
    return histogram(a, bins, range)[1]


def histogramdd(
    sample: Tensor | Sequence[Tensor],
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """`sample` is (points, variables), or a vector for each variable."""
    if isinstance(sample, Tensor):
        sample = list(sample.T) if sample.ndim == 2 else [sample]
    each = [bins] * len(sample) if isinstance(bins, int | np.integer) else bins
    ranges = [None] * len(sample) if range is None else range
    if not len(each) == len(ranges) == len(sample) > 0:
        raise errors.ArgumentError("[histogram] each variable needs its own bins and range")
    amounts = None if weights is None else beside(weights, sample[0])
    values, edges = statistics.histogram(
        sample, [*map(_bins, each, ranges)], amounts, bool(density)
    )
    return values.astype("f64" if values.device == "cpu" else "f32"), edges


def histogram2d(
    x: Tensor,
    y: Tensor,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    if not isinstance(bins, int | np.integer) and len(bins) != 2:
        bins = [bins, bins]
    values, edges = histogramdd([x, y], bins, range, density, weights)
    return values, edges[0], edges[1]


def _variables(m: Tensor, y: Data | None, rowvar: bool, dtype: DTypeLike | None) -> Tensor:
    """A row for each variable of m and y."""
    parts = [m] if y is None else [m, beside(y, m)]
    if any(part.ndim > 2 for part in parts):
        raise errors.ShapeError("[cov] the observations must be vectors or matrices")
    rows = [ops.reshape(x, (1, x.size)) if x.ndim < 2 else x if rowvar else x.T for x in parts]
    return asarray(rows[0] if y is None else ops.concatenate(rows), dtype)


def cov(
    m: Tensor,
    y: Data | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Data | None = None,
    aweights: Data | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    frequencies, weights = (None if w is None else beside(w, m) for w in (fweights, aweights))
    lost = int(not bias) if ddof is None else ddof
    x = _variables(m, y, rowvar, dtype)
    return ops.squeeze(statistics.covariance(x, lost, frequencies, weights))


def corrcoef(
    x: Tensor, y: Data | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Tensor:
    return ops.squeeze(statistics.correlation(_variables(x, y, rowvar, dtype)))
