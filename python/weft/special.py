"""Special functions of real arguments, with SciPy's names and conventions."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ._convert import asarray
from ._core import Tensor, functional, ops
from ._core.special import *
from ._core.special import digamma

psi = digamma

_Axis = int | Sequence[int] | None


def logsumexp(a: Tensor | ArrayLike, axis: _Axis = None, *, keepdims: bool = False) -> Tensor:
    return ops.logsumexp(asarray(a), axis, keepdims=keepdims)


def log_softmax(x: Tensor | ArrayLike, axis: _Axis = None) -> Tensor:
    """Over all axes by default, unlike the one in nn.functional."""
    if isinstance(axis, int):
        return functional.log_softmax(asarray(x), axis)
    values = asarray(x) * 1.0  # integers become floats, whose differences do not wrap
    shifted = values - ops.max(values.detach(), axis, keepdims=True)
    return shifted - ops.logsumexp(shifted, axis, keepdims=True)


def softmax(x: Tensor | ArrayLike, axis: _Axis = None) -> Tensor:
    """Over all axes by default, unlike the one in nn.functional."""
    if isinstance(axis, int):
        return functional.softmax(asarray(x), axis)
    return ops.exp(log_softmax(x, axis))
