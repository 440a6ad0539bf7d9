"""Layers. Their parameters have the names and the initial distributions of PyTorch's."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from .._core import Tensor, functional
from .._core import layers as _native
from .._dtype import DTypeLike
from .module import Module, NativeModule

Size2d: TypeAlias = int | tuple[int, int]


class _Weighted(NativeModule):
    """Assigning another layer's weight or bias ties the two."""

    def __init__(self, layer: _native.Layer) -> None:
        super().__init__(layer.module)
        self._layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return self._layer(x)

    @property
    def weight(self) -> Tensor:
        return self._layer.weight

    @weight.setter
    def weight(self, value: Tensor) -> None:
        self._layer.set_weight(value)

    @property
    def bias(self) -> Tensor | None:
        return self._layer.bias

    @bias.setter
    def bias(self, value: Tensor) -> None:
        self._layer.set_bias(value)


class Linear(_Weighted):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        *,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        options = _native.Options(bias, dtype, device)
        super().__init__(_native.linear(in_features, out_features, options))


class Embedding(_Weighted):
    def __init__(
        self, rows: int, width: int, *, dtype: DTypeLike = "f32", device: str = "cpu"
    ) -> None:
        super().__init__(_native.embedding(rows, width, _native.Options(False, dtype, device)))


class LayerNorm(_Weighted):
    def __init__(
        self,
        width: int,
        eps: float = 1e-5,
        *,
        bias: bool = True,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        super().__init__(_native.layer_norm(width, _native.Options(bias, dtype, device), eps))


class RMSNorm(_Weighted):
    def __init__(
        self, width: int, eps: float = 1e-6, *, dtype: DTypeLike = "f32", device: str = "cpu"
    ) -> None:
        super().__init__(_native.rms_norm(width, _native.Options(False, dtype, device), eps))


class GroupNorm(_Weighted):
    def __init__(
        self,
        groups: int,
        channels: int,
        eps: float = 1e-5,
        *,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        options = _native.Options(True, dtype, device)
        super().__init__(_native.group_norm(groups, channels, options, eps))


class BatchNorm(_Weighted):
    def __init__(
        self,
        channels: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        *,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        options = _native.Options(True, dtype, device)
        super().__init__(_native.batch_norm(channels, options, eps, momentum))


class _Conv(_Weighted):
    _make: Callable[..., _native.Layer]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size2d,
        stride: Size2d = 1,
        padding: Size2d = 0,
        dilation: Size2d = 1,
        groups: int = 1,
        bias: bool = True,
        *,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        geometry = (kernel_size, stride, padding, dilation, groups)
        options = _native.Options(bias, dtype, device)
        super().__init__(self._make(in_channels, out_channels, *geometry, options))


class Conv1d(_Conv):
    """For x (N, C, L). Its sizes are single numbers."""

    _make = staticmethod(_native.conv1d)


class Conv2d(_Conv):
    """For x (N, C, H, W)."""

    _make = staticmethod(_native.conv2d)


class MultiheadAttention(NativeModule):
    """For x (B, T, width). Keys and values come from `context` if that is given."""

    def __init__(
        self,
        width: int,
        heads: int,
        *,
        causal: bool = False,
        dropout: float = 0,
        kv_heads: int | None = None,
        bias: bool = True,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        options = _native.Options(bias, dtype, device)
        kv_heads = heads if kv_heads is None else kv_heads
        self._layer = _native.MultiheadAttention(width, heads, causal, dropout, kv_heads, options)
        super().__init__(self._layer)

    def forward(
        self, x: Tensor, context: Tensor | None = None, key_mask: Tensor | None = None
    ) -> Tensor:
        return self._layer(x, context, key_mask)


class Dropout(Module):
    """Does nothing in eval mode."""

    def __init__(self, rate: float = 0.5) -> None:
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.rate) if self.training else x


class Sequential(Module):
    """Applies layers and plain functions in order. They are named "0", "1" and so on."""

    def __init__(self, *stages: Callable[[Tensor], Tensor]) -> None:
        self._stages = list(stages)

    def _members(self) -> Iterator[tuple[str, Any]]:
        return ((name.removeprefix("_stages."), member) for name, member in super()._members())

    def forward(self, x: Tensor) -> Tensor:
        for stage in self._stages:
            x = stage(x)
        return x

    def __len__(self) -> int:
        return len(self._stages)

    def __getitem__(self, index: int) -> Any:
        return self._stages[index]
