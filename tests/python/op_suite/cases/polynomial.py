"""Polynomials and convolution."""

import numpy as np

from ..case import between, like_numpy, normal

VECTORS = [[(0,)], [(1,)], [(7,)]]
PAIRS = [[(1,), (1,)], [(3,), (6,)], [(6,), (4,)], [(67,), (5,)]]
SMOOTH = {"gradient": True, "nan": False, "dtypes": "f32 c64"}


def leading(values, rng):
    """Its first coefficient is the largest, so that its roots are of modest size."""
    return values / 4 + 3 * (np.arange(len(values)) == 0)


def spread(values, rng):
    return np.linspace(-1, 1, len(values)) + values.real / 100


def with_mode(name, mode):
    return like_numpy(f"{name} {mode}", PAIRS, lambda f, a, v: f(a, v, mode), **SMOOTH)


def in_order(f, p):
    roots = f(p) + 0j
    values = np.asarray(roots.detach().to("cpu") if hasattr(roots, "detach") else roots)
    return roots[np.argsort(values.real + values.imag / 7).tolist()]


CASES = [
    like_numpy(
        "polyval",
        [[(1,), ()], [(3,), (0,)], [(6,), (5, 33)]],
        values=(normal, between(-1.2, 1.2)),
        **SMOOTH,
    ),
    like_numpy("polyadd", [[(0,), (2,)], *PAIRS], **SMOOTH),
    like_numpy("polysub", PAIRS, **SMOOTH),
    like_numpy("polymul", PAIRS, **SMOOTH),
    like_numpy("polydiv", PAIRS[1:3], values=(normal, leading), core=1, **SMOOTH),
    like_numpy("polyder", VECTORS, lambda f, p: f(p, 2), **SMOOTH),
    like_numpy("polyint", VECTORS, lambda f, p: f(p, 2), **SMOOTH),
    like_numpy("poly", VECTORS[1:], **SMOOTH),
    like_numpy("poly matrix", [[(4, 4)]], core=2, host=True, **SMOOTH),
    like_numpy("roots", [[(2,)], [(7,)]], in_order, values=(leading,), core=1, host=True, **SMOOTH),
    like_numpy("vander", VECTORS, lambda f, x: f(x, 5), **SMOOTH),
    like_numpy("vander increasing", VECTORS[2:], lambda f, x: f(x, increasing=True), **SMOOTH),
    like_numpy(
        "polyfit",
        [[(4,), (4,)], [(23,), (23, 2)]],
        lambda f, x, y: f(x, y, 2),
        values=(spread, normal),
        core=2,
        **SMOOTH | {"dtypes": "f32"},
    ),
    *(
        with_mode(name, mode)
        for name in ("convolve", "correlate")
        for mode in ("full", "same", "valid")
    ),
]

# The extension keeps these in a part of their own, and the rows above reach them through `weft`.
NOT_OPS = {f"polynomial.{case.op}" for case in CASES}
