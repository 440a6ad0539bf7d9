"""Element types."""

from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from .errors import UnsupportedError

__all__ = [
    "DType",
    "bool_",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "int8",
    "int16",
    "int32",
    "int64",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


class DType(str, Enum):
    """An element type, which equals its name. DType(x) also takes NumPy's types and names."""

    bool = "bool"
    u8 = "u8"
    i8 = "i8"
    u16 = "u16"
    i16 = "i16"
    u32 = "u32"
    i32 = "i32"
    u64 = "u64"
    i64 = "i64"
    f8_e4m3 = "f8_e4m3"
    f8_e5m2 = "f8_e5m2"
    f16 = "f16"
    bf16 = "bf16"
    f32 = "f32"
    f64 = "f64"
    q4_0 = "q4_0"
    q4_1 = "q4_1"
    q5_0 = "q5_0"
    q5_1 = "q5_1"
    q8_0 = "q8_0"
    q2_k = "q2_k"
    q3_k = "q3_k"
    q4_k = "q4_k"
    q5_k = "q5_k"
    q6_k = "q6_k"
    q8_k = "q8_k"
    iq4_nl = "iq4_nl"
    c64 = "c64"
    c128 = "c128"

    @classmethod
    def _missing_(cls, value: Any) -> "DType":
        if isinstance(value, str) and value in _BEYOND_NUMPY:
            return _BEYOND_NUMPY[value]
        try:
            return _OF_NUMPY[np.dtype(value if value is not None else object).name]
        except (KeyError, TypeError):
            raise UnsupportedError(f"[dtype] Weft has no dtype for {value!r}") from None

    @property
    def numpy(self) -> "np.dtype[Any] | None":
        """None where NumPy has no such type."""
        return _TO_NUMPY.get(self)

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return f"weft.DType.{self.value}"


DTypeLike: TypeAlias = DType | str | type | np.dtype[Any]
Array: TypeAlias = np.ndarray[Any, Any]
# What may stand beside a tensor in arithmetic.
HostValue: TypeAlias = complex | np.generic | Array

bool_ = DType.bool
uint8, uint16, uint32, uint64 = DType.u8, DType.u16, DType.u32, DType.u64
int8, int16, int32, int64 = DType.i8, DType.i16, DType.i32, DType.i64
float8_e4m3fn, float8_e5m2 = DType.f8_e4m3, DType.f8_e5m2
float16, bfloat16, float32, float64 = DType.f16, DType.bf16, DType.f32, DType.f64
complex64, complex128 = DType.c64, DType.c128

_BEYOND_NUMPY = {"bfloat16": bfloat16, "float8_e4m3fn": float8_e4m3fn, "float8_e5m2": float8_e5m2}
_OF_NUMPY = {name.rstrip("_"): globals()[name] for name in __all__[1:] if name not in _BEYOND_NUMPY}
_TO_NUMPY = {dtype: np.dtype(name) for name, dtype in _OF_NUMPY.items()}
