"""The ranges of dtypes, and the dtype in which operands meet."""

import functools
import math
from typing import Any

import numpy as np

from ._core import Tensor, ops
from ._dtype import DType, DTypeLike
from .errors import ArgumentError

# Bits in all, stored bits of the fraction, and the exponent's bias.
_FLOAT_LAYOUTS = {
    DType.f8_e4m3: (8, 3, 7),
    DType.f8_e5m2: (8, 2, 15),
    DType.f16: (16, 10, 15),
    DType.bf16: (16, 7, 127),
    DType.f32: (32, 23, 127),
    DType.f64: (64, 52, 1023),
}


def _dtype_of(value: Any) -> DType:
    return DType(value.dtype if isinstance(value, Tensor | np.ndarray | np.generic) else value)


class finfo:
    """The limits of a floating dtype, or of a complex one's parts."""

    def __init__(self, dtype: DTypeLike | Tensor) -> None:
        given = _dtype_of(dtype)
        self.dtype = {DType.c64: DType.f32, DType.c128: DType.f64}.get(given, given)
        if self.dtype not in _FLOAT_LAYOUTS:
            raise ArgumentError(f"[finfo] {given} is neither floating nor complex")
        self.bits, self.nmant, bias = _FLOAT_LAYOUTS[self.dtype]
        self.nexp = self.bits - self.nmant - 1
        self.eps = math.ldexp(1, -self.nmant)
        self.epsneg = self.eps / 2
        # e4m3 has no infinity, and so a further binade that ends in NaN.
        self.max = 448.0 if self.dtype == DType.f8_e4m3 else math.ldexp(2 - self.eps, bias)
        self.min = -self.max
        self.minexp, self.maxexp = 1 - bias, math.frexp(self.max)[1]
        self.tiny = self.smallest_normal = math.ldexp(1, self.minexp)
        self.smallest_subnormal = self.tiny * self.eps
        self.precision = int(-math.log10(self.eps))
        self.resolution = float(f"1e-{self.precision}")

    def __repr__(self) -> str:
        return f"finfo(eps={self.eps:g}, min={self.min:g}, max={self.max:g}, dtype={self.dtype})"


class iinfo:
    """The limits of an integer dtype."""

    def __init__(self, dtype: DTypeLike | Tensor) -> None:
        self.dtype = _dtype_of(dtype)
        twin = self.dtype.numpy
        if twin is None or twin.kind not in "iu":
            raise ArgumentError(f"[iinfo] {self.dtype} is not an integer dtype")
        limits = np.iinfo(twin)
        self.bits, self.min, self.max = limits.bits, limits.min, limits.max

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype of a sum of these tensors, arrays, dtypes and plain numbers."""
    numbers = [x for x in arrays_and_dtypes if isinstance(x, int | float | complex)]
    dtypes = [_dtype_of(x) for x in arrays_and_dtypes if not isinstance(x, int | float | complex)]
    if not arrays_and_dtypes:
        raise ArgumentError("[result_type] there must be at least one argument")
    stand_in = ops.zeros(0, functools.reduce(ops.promote_types, dtypes, DType.bool))
    return functools.reduce(ops.add, (type(x)() for x in numbers), stand_in).dtype
