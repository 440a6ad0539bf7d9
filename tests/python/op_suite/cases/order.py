"""Running totals and sorting."""

import numpy as np
import weft

from ..case import CUBES_OR_EMPTY, ONE, Case, between, like_numpy, with_ties

LINES = [[(0,)], [(3, 0)], [(1,)], [(67,)], [(21, 33)], [(2, 1100)]]
COLUMNS = [[(70, 19)], [(9, 3)], [(0, 17)]]


def largest(x, k, axis=-1):
    order = np.flip(x.shape[axis] - 1 - np.argsort(np.flip(x, axis), axis, kind="stable"), axis)
    order = order.take(range(k), axis)
    return np.take_along_axis(x, order, axis), order


def near_one(values, rng):
    return np.sign(values.real) * (1 + values / 32)


def few_zeros(values, rng):
    return np.where(rng.random(values.shape) < 0.2, 0, values)


CASES = [
    like_numpy(
        "cumsum", ONE, dtypes="f32 i8 f64 c64", gradient=True, floor=10
    ),  # sums grow, and then cancel
    like_numpy("cumsum columns", COLUMNS, lambda f, x: f(x, 0)),
    like_numpy(
        "cumprod",
        LINES[:-1],
        lambda f, x: f(x, -1),
        values=(near_one,),
        dtypes="f32 i32",
        gradient=True,
    ),
    like_numpy(
        "cumprod zeros", [[(9, 7)]], lambda f, x: f(x, 1), values=(few_zeros,), gradient=True
    ),
    # Which part of an infinite complex product is NaN depends on the order of the factors.
    like_numpy(
        "cumprod complex", [[(67,)]], values=(near_one,), dtypes="c64", gradient=True, nan=False
    ),
    Case(
        "cummax", lambda x: weft.cummax(x, 1), lambda x: np.maximum.accumulate(x, 1), CUBES_OR_EMPTY
    ),
    Case(
        "cummin",
        lambda x: weft.cummin(x, -1),
        lambda x: np.minimum.accumulate(x, -1),
        LINES[:-1],
        gradient=True,
    ),
    like_numpy("sort", LINES, dtypes="f32 f16 u64 f64 c128"),
    like_numpy("sort columns", COLUMNS, lambda f, x: f(x, 0), dtypes="f32 i8", gradient=True),
    like_numpy("sort flat", ONE, lambda f, x: f(x, axis=None)),
    like_numpy(
        "argsort", LINES, lambda f, x: f(x, kind="stable"), values=(with_ties,), dtypes="f32 i64"
    ),
    like_numpy(
        "argsort columns", COLUMNS, lambda f, x: f(x, 0, "stable"), values=(between(-9, 9),)
    ),
    Case("topk", lambda x: weft.topk(x, 3), lambda x: largest(x, 3), LINES[3:], gradient=True),
]
