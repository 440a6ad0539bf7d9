"""Tensors in files."""

import os
from collections.abc import Mapping
from typing import TypeAlias

from ._core import Tensor
from ._core import files as _native

PathLike: TypeAlias = str | os.PathLike[str]

safetensors_metadata = _native.safetensors_metadata


def load_safetensors(path: PathLike, device: str = "cpu") -> dict[str, Tensor]:
    return dict(_native.load_safetensors(path, device))


def save_safetensors(
    path: PathLike, tensors: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None
) -> None:
    """A crash or a failure leaves the old file whole."""
    _native.save_safetensors(path, list(tensors.items()), dict(metadata or {}))
