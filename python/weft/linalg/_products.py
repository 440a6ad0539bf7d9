"""The products that numpy.linalg and scipy.linalg repeat, here on the last two axes."""

from .._convert import asarray
from .._core import Tensor, ops
from .._products import cross, khatri_rao, multi_dot, outer, tensordot, vecdot
from .._shape import TensorLike

__all__ = [
    "cross",
    "diagonal",
    "khatri_rao",
    "matmul",
    "multi_dot",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]

matmul = ops.matmul


def diagonal(x: TensorLike, *, offset: int = 0) -> Tensor:
    return ops.diagonal(asarray(x), offset, -2, -1)


def trace(x: TensorLike, *, offset: int = 0) -> Tensor:
    return ops.trace(asarray(x), offset, -2, -1)
