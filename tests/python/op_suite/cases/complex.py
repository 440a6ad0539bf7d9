"""The parts of complex numbers, and the core ops on them."""

import operator

import numpy as np
import weft

from ..case import CUBES_OR_EMPTY, ONE, PAIRS, TRIPLES, Case, expression, like_numpy, mask, normal

NOT_OPS = ["promote_types"]  # test_dtypes.py holds it against PyTorch
BOTH = {"dtypes": "c64 c128", "gradient": True}
FEW = [[(3, 0)], [(5, 33)]]
FUNCTIONS = """negative square reciprocal abs sign sqrt exp exp2 expm1 log log2 log10 log1p
sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh""".split()
PRODUCTS = [[(3, 5), (5, 4)], [(2, 9, 3), (3, 5)], [(7,), (2, 7, 1)], [(3, 0), (0, 2)]]


def as_pairs(z):
    if z.dtype.kind != "c":
        raise TypeError
    return np.stack([z.real, z.imag], -1)


def from_pairs(parts):
    return parts[..., 0] + 1j * parts[..., 1]


def polar(radius, radians):
    return radius * np.exp(1j * radians)


CASES = [
    *(like_numpy(name, ONE, **BOTH) for name in ["real", "imag", "conj"]),
    like_numpy("conjugate", FEW, dtypes="c64 f32"),
    like_numpy("angle", ONE, dtypes="c64 c128 f32", gradient=True),
    like_numpy("angle deg", FEW, lambda f, z: f(z, deg=True), dtypes="c64"),
    Case("complex", weft.complex, lambda x, y: x + 1j * y, PAIRS, gradient=True, nan=False),
    Case("polar", weft.polar, polar, PAIRS, dtypes="f32 f64", gradient=True, nan=False),
    Case("view_as_real", weft.view_as_real, as_pairs, ONE, **BOTH),
    Case(
        "view_as_complex",
        weft.view_as_complex,
        from_pairs,
        [[(2,)], [(0, 2)], [(5, 7, 2)]],
        gradient=True,
        nan=False,
        core=1,
    ),
    # test_dtypes.py has the values that are not finite, where libraries differ.
    *(like_numpy(f"{name} complex", FEW, nan=False, **BOTH) for name in FUNCTIONS),
    *(like_numpy(f"{name} complex", FEW, dtypes="c64") for name in ["isnan", "isinf", "isfinite"]),
    *(
        like_numpy(f"{name} complex", PAIRS[-5:], nan=False, **BOTH)
        for name in ["add", "subtract", "multiply", "divide", "power"]
    ),
    *(
        expression(
            f"{name} complex",
            lambda z, f=f: f(z, z.conj() * (z.real > 0)),
            FEW,
            dtypes="c64",
            nan=False,
        )
        for name, f in [("equal", operator.eq), ("not_equal", operator.ne)]
    ),
    expression(
        "power complex-numbers",
        lambda z: (z**2, z**-3, z**0.5, z ** (1 - 2j), 2**z, (1 + 1j) ** z, z.real**1j),
        FEW,
        nan=False,
        **BOTH,
    ),
    expression("multiply real-by-complex", lambda x: x * (1 - 2j), FEW, gradient=True, nan=False),
    like_numpy("where complex", TRIPLES[-3:], values=(mask, normal), nan=False, **BOTH),
    *(
        like_numpy(
            f"{name} complex-{axis}",
            CUBES_OR_EMPTY,
            lambda f, z, axis=axis: f(z, axis),
            nan=False,
            **BOTH,
        )
        for name, axis in [("sum", None), ("sum", 1), ("mean", -1), ("var", (1, 2))]
    ),
    like_numpy("matmul complex", PRODUCTS, nan=False, **BOTH),
    expression(
        "matmul real-and-complex",
        lambda a, b: (a.real @ b, a @ b.imag),
        PRODUCTS,
        nan=False,
        **BOTH,
    ),
    like_numpy(
        "concatenate complex", [[(2, 3), (4, 3)]], lambda f, a, b: f([a, b.real]), nan=False, **BOTH
    ),
    like_numpy("pad complex", [[(2, 3)]], lambda f, z: f(z, 2), **BOTH),
]
