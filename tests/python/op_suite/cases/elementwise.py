"""Functions of each element alone. test_elementwise.py has their edge cases and accuracy."""

import numpy as np
import weft

from ..case import (
    ONE,
    PAIRS,
    TRIPLES,
    Case,
    between,
    expression,
    like_numpy,
    normal,
    positive,
    with_ties,
)

# Every function meets the same strides and broadcasts, and each layout costs a GPU a shader. So a
# few functions take all the shapes, and the others these.
FEW = [[(0,)], [(67,)]]
FEW_PAIRS = [[(0,), (1,)], [(67,), (67,)]]


def rows(names, shapes, **options):
    return [like_numpy(name, shapes, **options) for name in names.split()]


def aliases(names, shapes=FEW, **options):
    """Other names of functions that have rows of their own, whose shaders these share."""
    return rows(names, shapes, **options)


def wide(values, rng):
    return values * 4


def above_one(values, rng):
    return np.abs(values) + 1.1


def dyadic(values, rng):
    """Few enough bits that every dtype divides them alike, and never a whole ratio of two."""
    return np.round(values * 8) / 4 + 0.125


def divisor(values, rng):
    return np.where(values.real < 0, -1.0, 1.0) * rng.integers(1, 4, values.shape)


def exponents(values, rng):
    return rng.integers(-2, 3, values.shape)


def clamp(x, low, high):
    return np.minimum(np.maximum(x, low), high)


def scaling(name, **options):
    """NumPy's takes no complex numbers, but is a product all the same."""
    return Case(name, getattr(weft, name), lambda x: x * getattr(np, name)(1.0), FEW, **options)


def divisibility(name):
    """NumPy's takes no booleans."""
    oracle = getattr(np, name)
    return Case(name, getattr(weft, name), lambda x, y: oracle(1 * x, y), FEW_PAIRS, **INTEGERS)


def replaced(f, x):
    return f(x, nan=2, posinf=3, neginf=-4)


def truth(f):
    return lambda x, y: weft.tensor(f(x, y), x.device)


def neighbour(x, y):
    """Which way nextafter moves, since how far depends on the dtype."""
    return weft.sign(weft.nextafter(x, y) - x)


SLOPED = {"gradient": True, "dtypes": "f32 f64"}
INSIDE = {"values": (between(-0.9, 0.9),)}
INTEGERS = {"dtypes": "i32 i64"}
DIVISION = {"values": (dyadic, divisor), "dtypes": "f32 f64 i32 i64"}

CASES = [
    *rows("negative abs square floor sqrt exp log sin cos tanh isfinite copy", ONE),
    *rows("add subtract multiply divide maximum minimum", PAIRS),
    *rows("equal not_equal less less_equal greater greater_equal", PAIRS),
    # Integers take no negative power.
    like_numpy("power", PAIRS, values=(normal, positive), dtypes="f32 f64 i32"),
    like_numpy("power of any sign", FEW_PAIRS),
    like_numpy("float_power", FEW_PAIRS, values=(positive, normal), gradient=True),
    *rows("positive exp2 expm1 sinc arctan sinh cosh arcsinh", FEW, **SLOPED),
    *rows("cbrt log2 log10 log1p", FEW, values=(positive,), **SLOPED),
    *rows("tan arcsin arccos arctanh", FEW, **INSIDE, **SLOPED),
    like_numpy("arccosh", FEW, values=(above_one,), **SLOPED),
    Case("reciprocal", weft.reciprocal, lambda x: 1 / x, FEW, values=(positive,), **SLOPED),
    *rows("sign ceil trunc rint fabs modf frexp", FEW, values=(wide,), **SLOPED),
    like_numpy("round", FEW, lambda f, x: f(x, 1), values=(dyadic,)),
    like_numpy("around", FEW, lambda f, x: f(x, -1), values=(between(0, 40),), dtypes="f32 i32"),
    *(scaling(name, **SLOPED) for name in "deg2rad rad2deg radians degrees".split()),
    *map(divisibility, ("gcd", "lcm")),
    Case("fix", weft.fix, np.trunc, FEW),
    like_numpy("nan_to_num", FEW, replaced, **SLOPED),
    *rows("hypot arctan2 logaddexp logaddexp2 fmax fmin copysign", FEW_PAIRS, **SLOPED),
    *rows("floor_divide remainder fmod divmod", FEW_PAIRS, **DIVISION, gradient=True),
    like_numpy("heaviside", FEW_PAIRS, values=(with_ties,)),
    like_numpy("ldexp", FEW_PAIRS, values=(normal, exponents), **SLOPED),
    Case(
        "nextafter",
        neighbour,
        lambda x, y: np.sign(y - 1.0 * x),
        FEW_PAIRS,
        values=(positive,),
        dtypes="f32 f64 bf16",
        nan=False,
    ),
    *rows("isnan isinf isposinf isneginf", FEW),
    like_numpy("signbit", FEW, nan=False),
    like_numpy("logical_not", FEW, values=(with_ties,)),
    *rows("logical_and logical_or logical_xor isclose", FEW_PAIRS, values=(with_ties,)),
    Case("allclose", truth(weft.allclose), np.allclose, FEW_PAIRS),
    Case("array_equal", truth(weft.array_equal), np.array_equal, FEW_PAIRS),
    like_numpy("invert", FEW, dtypes="i32 i64 bool"),
    *rows("bitwise_and bitwise_or bitwise_xor right_shift", FEW_PAIRS, **INTEGERS),
    like_numpy("left_shift", FEW_PAIRS, **INTEGERS),
    like_numpy("clip", ONE, lambda f, x: f(x, -0.5, 1)),
    like_numpy("clip below", ONE, lambda f, x: f(x, 0, None)),
    like_numpy("clip above", ONE, lambda f, x: f(x, None, 0)),
    Case("clamp", weft.clamp, clamp, [[(67,)] * 3], gradient=True),
    like_numpy("where", TRIPLES, lambda f, c, x, y: f(c > 0, x, y)),
    Case("multiply_add", weft.multiply_add, lambda a, b, c: a * b + c, TRIPLES),
    Case("fma", weft.fma, lambda a, b, c: a * b + c, [[(67,)] * 3]),
    Case("rsqrt", weft.rsqrt, lambda x: 1 / np.sqrt(x), ONE),
    *aliases("absolute atan asinh"),
    *aliases("asin acos atanh", **INSIDE),
    *aliases("acosh", values=(above_one,)),
    *aliases("true_divide atan2", FEW_PAIRS),
    *aliases("pow", FEW_PAIRS, values=(normal, positive)),
    *aliases("mod", FEW_PAIRS, **DIVISION),
    *aliases("bitwise_not bitwise_invert", **INTEGERS),
    *aliases("bitwise_left_shift bitwise_right_shift", FEW_PAIRS, **INTEGERS),
    expression("operators", lambda x, y: -x + y * abs(x) - (+y) / (x * x + 1), PAIRS),
    expression(
        "operators reflected", lambda x: 1 - x + 2 * x + 3 / x + 2**x + (np.float32(4) + x), ONE
    ),
    expression("operators masks", lambda x, y: (x < y) & (x >= 0) | ~(y != y) ^ (x == y), PAIRS),
    expression(
        "operators division",
        lambda x, y: (x // y, x % y, 7 // y, 7 % y, *divmod(x, 2), *divmod(5, y)),
        FEW_PAIRS,
        **DIVISION,
    ),
    expression(
        "operators bits",
        lambda x, y: (x << y, x >> y, 1 << y, 99 >> y, ~x & 6, 5 | x ^ y, x**2, 2 ** abs(y)),
        FEW_PAIRS,
        **INTEGERS,
    ),
]
NOT_OPS = {"erf"}
