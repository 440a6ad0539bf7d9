"""Functions of each element alone."""

import numpy as np
import weft

from ..case import ONE, PAIRS, TRIPLES, Case, expression, like_numpy

UNARY = "negative abs absolute square floor sqrt exp log sin cos tanh isfinite copy"
BINARY = "add subtract multiply divide power maximum minimum"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"

CASES = [
    *(like_numpy(name, ONE) for name in UNARY.split()),
    *(like_numpy(name, PAIRS) for name in f"{BINARY} {COMPARISONS}".split()),
    like_numpy("sign", ONE, nan=False),
    like_numpy("clip", ONE, lambda f, x: f(x, -0.5, 1)),
    like_numpy("clip below", ONE, lambda f, x: f(x, 0, None)),
    like_numpy("clip above", ONE, lambda f, x: f(x, None, 0)),
    like_numpy("where", TRIPLES, lambda f, c, x, y: f(c > 0, x, y)),
    Case("multiply_add", weft.multiply_add, lambda a, b, c: a * b + c, TRIPLES),
    Case("rsqrt", weft.rsqrt, lambda x: 1 / np.sqrt(x), ONE),
    expression("operators", lambda x, y: -x + y * abs(x) - (+y) / (x * x + 1), PAIRS),
    expression(
        "operators reflected", lambda x: 1 - x + 2 * x + 3 / x + 2**x + (np.float32(4) + x), ONE
    ),
    expression("operators masks", lambda x, y: (x < y) & (x >= 0) | ~(y != y) ^ (x == y), PAIRS),
]
NOT_OPS = {"erf"}
