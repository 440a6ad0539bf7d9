"""Special functions, on mild arguments. test_special.py has wide ranges and edges."""

import numpy as np
import scipy
import weft

from ..case import CUBES, Case, between, indices, like, normal, positive

UNARY = [[()], [(3, 0)], [(67,)]]
BINARY = [[(0,), (0,)], [(4, 1, 5), (3, 1)]]
TERNARY = [[(0,), (), ()], [(4, 1, 5), (3, 1), ()]]
QUATERNARY = [[(0,), (), (), ()], [(4, 1, 5), (3, 1), (), (5,)]]
UNIT = between(0.05, 0.95)
SHAPE = between(0.5, 6)


def row(name, shapes, *values, call=lambda f, *xs: f(*xs), **options):
    options = {"dtypes": "f32 f64", "gradient": True} | options
    return like(scipy, f"special.{name}", shapes, call, values=values, **options)


def with_parameters(name, parameters, values, **options):
    """The derivative is with respect to the last argument alone."""
    return row(f"{name} slope", UNARY, values, call=lambda f, x: f(*parameters, x), **options)


def softmax_row(name, axis):
    return Case(
        f"special.{name}",
        lambda x: getattr(weft.special, name)(x, axis),
        lambda x: getattr(scipy.special, name)(x * 1.0, axis),  # SciPy's unsigned integers wrap
        CUBES,
        dtypes="f32 f64 u8",
        gradient=True,
        nan=False,
    )


CASES = [
    *(
        row(name, UNARY, normal)
        for name in "erf erfc erfcx ndtr log_ndtr expit j0 j1 i0 i1 i0e i1e".split()
    ),
    *(
        row(name, UNARY, positive)
        for name in "gamma gammaln rgamma digamma y0 y1 k0 k1 k0e k1e".split()
    ),
    *(row(name, UNARY, UNIT) for name in "erfinv erfcinv ndtri logit ellipk ellipe".split()),
    row("gammasgn", UNARY, normal),
    row("xlogy", BINARY, normal, positive),
    row("beta", BINARY, SHAPE, nan=False),  # SciPy gives NaN for some infinite arguments' limits
    row("betaln", BINARY, SHAPE, nan=False),
    row("airy", UNARY, normal, host=True),
    row("fresnel", UNARY, normal, host=True),
    row("logsumexp", CUBES, normal, call=lambda f, x: f(x, axis=1), nan=False),
    softmax_row("softmax", None),
    softmax_row("log_softmax", (0, 2)),
]

for name, shapes, values, parameters, host in [
    ("polygamma", BINARY, (indices(4), SHAPE), (2,), False),
    ("gammainc", BINARY, (SHAPE,), (2.5,), False),
    ("gammaincc", BINARY, (SHAPE,), (2.5,), False),
    ("gammaincinv", BINARY, (SHAPE, UNIT), (2.5,), False),
    ("gammainccinv", BINARY, (SHAPE, UNIT), (2.5,), False),
    ("betainc", TERNARY, (SHAPE, SHAPE, UNIT), (2.5, 0.7), False),
    ("betaincc", TERNARY, (SHAPE, SHAPE, UNIT), (2.5, 0.7), False),
    ("betaincinv", TERNARY, (SHAPE, SHAPE, UNIT), (2.5, 0.7), False),
    ("hyp1f1", TERNARY, (normal, SHAPE, normal), (0.3, 1.7), True),
    ("hyp2f1", QUATERNARY, (normal, normal, SHAPE, between(-3, 0.7)), (0.3, 1.2, 2.1), True),
    ("eval_legendre", BINARY, (indices(9), between(-1, 1)), (5,), True),
    ("lpmv", TERNARY, (indices(3), between(3, 6), UNIT), (2, 5), True),
]:
    CASES += [
        # test_special.py has their edges, one argument at a time.
        row(name, shapes, *values, gradient=False, nan=False, host=host),
        with_parameters(name, parameters, values[-1], nan=False, host=host),
    ]

CASES += [
    Case(
        f"special.sph_harm_y {n} {m}",
        lambda theta, phi, n=n, m=m: weft.special.sph_harm_y(n, m, theta, phi),
        lambda theta, phi, n=n, m=m: scipy.special.sph_harm_y(n, m, theta * 1.0, phi * 1.0),
        BINARY,
        values=(between(0.1, np.pi - 0.1), normal),
        dtypes="f32 f64",
        gradient=True,
        nan=False,
        host=True,
    )
    for n, m in [(3, 2), (4, -1), (2, 0)]
]
