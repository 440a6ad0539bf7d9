"""Norms and condition numbers."""

from collections.abc import Sequence

from .._beside import Data
from .._convert import asarray
from .._core import Tensor
from .._core import linalg as _core

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]


def _number_and_name(order: float | str) -> tuple[float, str]:
    return (0.0, order) if isinstance(order, str) else (float(order), "")


def norm(
    x: Data,
    ord: float | str | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
) -> Tensor:
    """A vector norm over one axis or a matrix norm over two; by default the 2-norm of all of x."""
    number, name = (None, "") if ord is None else _number_and_name(ord)
    return _core.norm(asarray(x), number, name, axis, bool(keepdims))


def vector_norm(
    x: Data, /, *, axis: int | Sequence[int] | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    return _core.vector_norm(asarray(x), float(ord), axis, bool(keepdims))


def matrix_norm(x: Data, /, *, keepdims: bool = False, ord: float | str | None = "fro") -> Tensor:
    return norm(x, ord, (-2, -1), keepdims)


def cond(x: Data, p: float | str | None = None) -> Tensor:
    """The norm of x times that of its inverse; by default the 2-norm."""
    return _core.cond(asarray(x), *_number_and_name(2 if p is None else p))
