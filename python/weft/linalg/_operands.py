"""Arguments that may be tensors, arrays or lists."""

from .._beside import Data, beside
from .._convert import asarray
from .._core import Tensor


def _joining(data: Data, other: Data) -> Tensor:
    """A list has no width, so it is 32 bits wide unless the other argument is wider."""
    is_wide = str(getattr(other, "dtype", "")).endswith(("f64", "float64", "128"))
    if isinstance(data, list | tuple) and not is_wide:
        return asarray(data, device=other.device if isinstance(other, Tensor) else None)
    return beside(data, other)


def pair(a: Data, b: Data) -> tuple[Tensor, Tensor]:
    """Host data joins the other argument on its device."""
    return _joining(a, b), _joining(b, a)
