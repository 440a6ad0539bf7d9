"""Products of matrices and of tensors."""

import numpy as np
import scipy.linalg
import weft

from ..case import Case, expression, like, like_numpy, with_ties

PRODUCTS = [
    [(5, 33), (33, 7)],
    [(2, 1, 3, 4), (5, 4, 2)],
    [(9,), (9,)],
    [(3, 9), (9,)],
    [(0, 3), (3, 2)],
    [(2, 0), (0, 3)],
]
TILED = [*PRODUCTS, [(67, 101), (101, 70)], [(2, 3, 601), (2, 601, 2)]]
FILLED = [shapes for shapes in TILED if shapes[0][-1] > 0]
UNLIKE = [[(2, 3), (4, 5)], [(3,), (2, 1, 4)], [(), (3,)], [(0, 2), (3, 1)]]

SEMIRINGS = {
    "min_plus": (np.min, np.add),
    "max_plus": (np.max, np.add),
    "max_min": (np.max, np.minimum),
    "min_max": (np.min, np.maximum),
    "plus_max": (np.sum, np.maximum),
    "or_and": (np.any, np.logical_and),
}

EQUATIONS = {
    "bij,bjk->bki": [[(2, 5, 33), (2, 33, 7)], [(1, 2, 1), (3, 4, 2)], [(2, 3, 0), (2, 0, 1)]],
    "ba": [[(3, 5)]],
    "iij->j": [[(3, 3, 2)], [(0, 0, 2)]],
    "ijii->ji": [[(3, 2, 3, 3)]],
    "...ij, ...j": [[(2, 1, 3, 4), (5, 4)], [(3, 4), (4,)]],
    "i,j,->ji": [[(3,), (5,), ()]],
    "ij,ij->i": [[(5, 33), (5, 33)], [(1, 7), (1, 7)]],
    "ia,ab,bc,cj,k->ij": [[(2, 9), (9, 3), (3, 8), (8, 4), (3,)]],
    "ar,br,cr->abc": [[(2, 3), (4, 3), (5, 3)]],
    # Twelve labels meet in the first product.
    "abcdef,ghijkl,lbjdhf,kaicge->": [[(2, 2, 2, 2, 2, 2)] * 4],
}


def product(name, shapes, call=lambda f, *xs: f(*xs), **options):
    return like_numpy(name, shapes, call, nan=False, gradient=True, **options)


def in_semiring(name, a, b):
    if name != "or_and" and a.dtype == bool:
        a, b = a.astype(int), b.astype(int)
    fold, term = SEMIRINGS[name]
    left, right = (a[None] if a.ndim == 1 else a), (b[:, None] if b.ndim == 1 else b)
    result = fold(term(left[..., None], right[..., None, :, :]), axis=-2)
    result = result[..., 0, :] if a.ndim == 1 else result
    return result[..., 0] if b.ndim == 1 else result


def semiring(name, variant="", **options):
    return Case(
        f"semiring_matmul {name}{variant}",
        lambda a, b: weft.semiring_matmul(a, b, name),
        lambda a, b: in_semiring(name, a, b),
        FILLED,
        **options,
    )


def einsum(equation, **options):
    def call(f, *xs):
        return f(equation, *xs, optimize=f is np.einsum and len(xs) > 3)

    return product(f"einsum {equation}", EQUATIONS[equation], call, **options)


CASES = [
    product("matmul", PRODUCTS),
    like_numpy("matmul integers", TILED, dtypes="bool i8 u8 i16 u16 i32 u32 i64 u64"),
    expression("matmul operator", lambda x, y: x @ y, PRODUCTS[:1], nan=False),
    product("dot", [*PRODUCTS, [(), (3,)]], dtypes="f32 i8"),
    expression("Tensor.dot", lambda x, y: x.dot(y), PRODUCTS[:1], nan=False),
    product("vdot", [[(3, 11), (33,)], [(0,), (0,)]], dtypes="f32 c64"),
    product("vecdot", [[(2, 5, 3), (5, 1)], [(0, 2), (0, 2)]], lambda f, *xs: f(*xs, axis=-2)),
    product("inner", [[(2, 3, 9), (4, 9)], [(9,), (9,)], [(2,), ()]]),
    product("outer", UNLIKE),
    product("tensordot", [[(2, 3, 4), (3, 4, 5)], [(2, 0), (2, 0)]]),
    product("tensordot axes", [[(2, 3, 4), (4, 5, 2)]], lambda f, *xs: f(*xs, ([0, -1], [2, 0]))),
    product("cross", [[(5, 1, 3), (2, 3)], [(3,), (3,)], [(0, 3), (3,)]]),
    product("cross axes", [[(3, 4), (4, 3)]], lambda f, *xs: f(*xs, axisa=0, axisc=0)),
    Case(
        "multi_dot",
        lambda *xs: weft.multi_dot(xs),
        lambda *xs: np.linalg.multi_dot(xs),
        [[(5, 2), (2, 9), (9, 3), (3, 4)], [(3,), (3, 4), (4, 2), (2,)]],
        nan=False,
        gradient=True,
    ),
    product("kron", [*UNLIKE, [(2, 1, 2, 2, 1), (1, 2, 2, 1, 3)]]),
    like(scipy.linalg, "khatri_rao", [[(3, 4), (5, 4)], [(1, 1), (2, 1)]], gradient=True),
    *map(einsum, EQUATIONS),
    like_numpy(
        "einsum integers",
        [[(2, 3, 4), (4, 5), (5,)]],
        lambda f, *xs: f("ijk,kl,l->j", *xs),
        dtypes="bool i8 i32 c64",
        nan=False,
    ),
    semiring("min_plus", gradient=True, nan=False, dtypes="f32 f64 i32 u64"),
    semiring("max_plus", gradient=True, nan=False),
    semiring("max_min", gradient=True, dtypes="f32 u32"),
    semiring("min_max", gradient=True),
    semiring("plus_max", gradient=True, ulps=1000),  # sums of 601 terms
    semiring("or_and", values=(lambda x, rng: with_ties(x / 10, rng),)),
]
