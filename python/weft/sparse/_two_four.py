"""2:4 sparsity: each run of four along a row keeps two values."""

from typing import Any

from .._convert import asarray
from .._core import Tensor
from .._core.sparse import TwoFour
from .._dtype import DType
from ._operands import beside


class TwoFourMatrix:
    """A matrix (m, k) as `values` (m, k / 2), and u32 `places` with two bits for each value."""

    def __init__(self, values: Any, places: Any) -> None:
        stored = asarray(values)
        self._compressed = TwoFour(stored, beside(places, stored.device))

    @property
    def values(self) -> Tensor:
        return self._compressed.values

    @property
    def places(self) -> Tensor:
        return self._compressed.places

    @property
    def shape(self) -> tuple[int, ...]:
        return self._compressed.shape

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def device(self) -> str:
        return self.values.device

    def to(self, device: str) -> "TwoFourMatrix":
        return TwoFourMatrix(self.values.to(device), self.places.to(device))

    def toarray(self) -> Tensor:
        return self._compressed.to_dense()

    todense = toarray

    def __matmul__(self, x: Any) -> Tensor:
        return self._compressed.matmul(beside(x, self.device))

    def __repr__(self) -> str:
        return f"<TwoFourMatrix {self.dtype} {self.shape} on {self.device}>"


def compress_2_4(a: Any) -> TwoFourMatrix:
    """Keeps the two largest magnitudes of each run, or at a tie the earlier."""
    compressed = TwoFour.compress(asarray(a))
    return TwoFourMatrix(compressed.values, compressed.places)


def prune_2_4(a: Any) -> Tensor:
    """The dense matrix with zeros for what compress_2_4 drops."""
    return compress_2_4(a).toarray()
