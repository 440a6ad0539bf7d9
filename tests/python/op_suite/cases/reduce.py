"""Reductions."""

import scipy.special
import weft

from ..case import CUBES, CUBES_OR_EMPTY, Case, like_numpy

REDUCTIONS = "sum mean var max min argmax argmin".split()

CASES = [
    *(like_numpy(name, CUBES) for name in REDUCTIONS),
    *(
        like_numpy(f"{name} axis", CUBES_OR_EMPTY, lambda f, x: f(x, 1, keepdims=True))
        for name in REDUCTIONS
    ),
    like_numpy("sum axes", CUBES_OR_EMPTY, lambda f, x: f(x, axis=(0, -1)), gradient=True),
    like_numpy("var ddof", CUBES[::2], lambda f, x: f(x, axis=-1, ddof=1), gradient=True),
    Case(
        "logsumexp",
        lambda x: weft.logsumexp(x, (1, 2)),
        lambda x: scipy.special.logsumexp(x, (1, 2)),
        CUBES,
        gradient=True,
        nan=False,
    ),
]
