"""Arguments that may be tensors, arrays, lists or numbers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._convert import tensor
from ._core import Tensor
from ._dtype import HostValue

Data: TypeAlias = Tensor | HostValue | Sequence[Any]

_NARROWER = {"float64": np.float32, "complex128": np.complex64}


def beside(data: Data, other: Any = None) -> Tensor:
    """A tensor as it is. Host data goes to other's device, in 32 bits if that is a GPU."""
    if isinstance(data, Tensor):
        return data
    values = np.asarray(data)
    device = other.device if isinstance(other, Tensor) else "cpu"
    if device != "cpu" and values.dtype.kind in "iu" and values.itemsize == 8:
        narrow = values.astype(np.int32)
        values = narrow if (narrow == values).all() else values
    elif device != "cpu":
        values = values.astype(_NARROWER.get(values.dtype.name, values.dtype), copy=False)
    return tensor(values, device)


def as_tensors(*values: Any) -> list[Tensor]:
    """Each beside the first tensor among them. Python's numbers take 32 bits, as in tensor()."""
    first = next((x for x in values if isinstance(x, Tensor)), None)
    return [beside(x if isinstance(x, Tensor) else np.asarray(tensor(x)), first) for x in values]


def as_indices(data: Data) -> Tensor:
    """Host data stays on the CPU, where its range is checked. An empty list counts as integers."""
    if isinstance(data, Tensor):
        return data
    values = np.asarray(data)
    return tensor(values if values.size or isinstance(data, np.ndarray) else values.astype("i4"))
