"""Reductions."""

import numpy as np
import scipy.special
import weft

from ..case import CUBES, CUBES_OR_EMPTY, Case, like_numpy

REDUCTIONS = "sum mean var max min argmax argmin".split()

SKIPPING_NAN = "nansum nanmean nanmax nanmin".split()


def near_one(values, rng):
    return np.where(rng.random(values.shape) < 0.01, -1, 1) + values / 16


def rarely(value):
    return lambda values, rng: np.where(rng.random(values.shape) < 0.2, value, values * (not value))


def along(name, axis, shapes=CUBES_OR_EMPTY, **options):
    return like_numpy(name, shapes, lambda f, x: f(x, axis=axis), **options)


CASES = [
    *(like_numpy(name, CUBES) for name in REDUCTIONS),
    *(
        like_numpy(f"{name} axis", CUBES_OR_EMPTY, lambda f, x: f(x, 1, keepdims=True))
        for name in REDUCTIONS
    ),
    like_numpy("sum axes", CUBES_OR_EMPTY, lambda f, x: f(x, axis=(0, -1)), gradient=True),
    like_numpy("var ddof", CUBES[::2], lambda f, x: f(x, axis=-1, ddof=1), gradient=True),
    *(along(name, (0, 2), CUBES, gradient=True) for name in ("ptp", *SKIPPING_NAN)),
    *(along(f"{name} axis", 1) for name in SKIPPING_NAN),
    along("prod", 1, gradient=True, dtypes="f32 i32 f64"),
    along("prod zeros", 1, CUBES[2:], values=(rarely(0),), gradient=True),
    # Each of 3,000 products rounds.
    like_numpy("prod all", [[(3001,)], [(0,)], [()]], values=(near_one,), nan=False, ulps=1000),
    along("nanprod", 1),
    *(along(name, 1) for name in ("amax", "amin")),
    along("any", 1, values=(rarely(1),), dtypes="f32 bool"),
    along("all", 1, values=(rarely(0),), dtypes="f32 bool"),
    *(like_numpy(f"{name} whole", CUBES_OR_EMPTY, values=(rarely(0),)) for name in ("any", "all")),
    along("count_nonzero", (0, 2), values=(rarely(0),)),
    Case(
        "logsumexp",
        lambda x: weft.logsumexp(x, (1, 2)),
        lambda x: scipy.special.logsumexp(x, (1, 2)),
        CUBES,
        gradient=True,
        nan=False,
    ),
]
