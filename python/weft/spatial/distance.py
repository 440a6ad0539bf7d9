"""Distances between points, with scipy.spatial.distance's arguments."""

from .._beside import as_tensors, beside
from .._convert import asarray
from .._core import Tensor
from .._core import spatial_distance as _native
from .._shape import TensorLike
from ..errors import ArgumentError

__all__ = ["cdist", "pdist", "squareform"]


def _distances(
    a: Tensor, b: Tensor | None, metric: str | float, p: float | None, *arrays: TensorLike | None
) -> Tensor:
    if isinstance(metric, int | float):  # as PyTorch has it
        p, metric = metric, "minkowski"
    if not isinstance(metric, str):
        raise ArgumentError(f"[metric] {metric!r} must be a metric's name")
    if p is not None and metric not in ("minkowski", "euclidean"):
        raise ArgumentError(f"[metric] {metric} takes no p")
    w, v, vi = (None if x is None else beside(x) for x in arrays)  # type: ignore[arg-type]
    name = metric.lower() if p is None else "minkowski"
    return _native.cdist(a, b, name, 2 if p is None else p, w, v, vi)


def cdist(
    XA: TensorLike,
    XB: TensorLike,
    metric: str | float = "euclidean",
    *,
    p: float | None = None,
    w: TensorLike | None = None,
    V: TensorLike | None = None,
    VI: TensorLike | None = None,
) -> Tensor:
    """From each row of XA to each row of XB. Leading axes broadcast. A p alone means minkowski."""
    a, b = as_tensors(XA, XB)
    return _distances(a, b, metric, p, w, V, VI)


def pdist(
    X: TensorLike,
    metric: str | float = "euclidean",
    *,
    p: float | None = None,
    w: TensorLike | None = None,
    V: TensorLike | None = None,
    VI: TensorLike | None = None,
) -> Tensor:
    """The entries of cdist(X, X) above the diagonal, row by row."""
    return _distances(asarray(X), None, metric, p, w, V, VI)


def squareform(X: TensorLike, force: str = "no", checks: bool = True) -> Tensor:
    """Turns pdist's vector into a symmetric matrix, or back."""
    x = asarray(X)
    if x.ndim != {"tomatrix": 1, "tovector": 2}.get(force.lower(), x.ndim):
        raise ArgumentError(f"[squareform] force={force!r} does not suit the shape {x.shape}")
    return _native.squareform(x, checks)
