"""Sparse matrices, made from dense arguments under a fixed mask, so that they have gradients."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import weft

from ..case import Case

MATRICES = [[(0, 3)], [(4, 0)], [(1, 1)], [(37, 21)]]
FILLED = MATRICES[2:]
PAIRS = [shapes * 2 for shapes in MATRICES]
PRODUCTS = [[(0, 3), (3,)], [(4, 0), (0, 2)], [(5, 3), (3, 0)], [(9, 7), (7, 3)]]
PRODUCTS += [[(37, 21), (21, 9)], [(150, 67), (67,)]]
RUNS_OF_FOUR = [[(0, 4)], [(3, 0)], [(1, 4)], [(5, 76)]]


def library_of(x):
    return weft.sparse if isinstance(x, weft.Tensor) else scipy.sparse


def thinned(x, format="csr", seed=0):
    """About 40% of x's entries, listed in no order."""
    rng = np.random.default_rng(seed)
    places = rng.permutation(x.size)[: (2 * x.size + 4) // 5].astype("i4")
    coordinates = np.unravel_index(places, x.shape) if x.size else (places, places)
    coo = library_of(x).coo_array((x.reshape(-1)[places], coordinates), shape=x.shape)
    return coo.asformat(format)


def densely(result):
    return result.toarray() if hasattr(result, "toarray") else result


def row(name, function, shapes, **options):
    def either(*xs):
        return densely(function(*xs))

    return Case(f"sparse.{name}", either, either, shapes, **{"gradient": True} | options)


def pruned(x):
    runs = x.reshape(x.shape[0], x.shape[1] // 4, 4)
    ranks = np.argsort(np.argsort(-np.abs(runs), axis=2, kind="stable"), axis=2)
    return np.where(ranks < 2, runs, 0).reshape(x.shape)


def norm_of(*arguments):
    return lambda x: library_of(x).linalg.norm(thinned(x), *arguments)


def pair(operation):
    return lambda x, y: operation(thinned(x), thinned(y, "csc", seed=1))


EVERY = "f32 f64 c64 c128"

CASES = [
    row("csr_array", lambda x: library_of(x).csr_array(x), MATRICES, dtypes="f32 c64 i32 bool"),
    row("csc_array", lambda x: library_of(x).csc_array(x).tocsr(), MATRICES),
    row("coo_array", lambda x: thinned(x, "coo"), MATRICES),
    row("csr_array.transpose", lambda x: thinned(x).T.conj().tocsr(), MATRICES, dtypes="c64"),
    row(
        "csr_array.dot", lambda a, x: thinned(a) @ x, PRODUCTS, dtypes=f"{EVERY} f16 i32", nan=False
    ),
    row("csc_array.dot", lambda a, x: thinned(a, "csc") @ x, PRODUCTS, nan=False),
    row("coo_array.dot", lambda a, x: thinned(a, "coo") @ x, PRODUCTS, nan=False),
    row("csr_array.dot reversed", lambda a, x: x.T @ thinned(a.T), PRODUCTS, nan=False),
    row("csr_array.dot NaN", lambda a, x: thinned(a) @ x, PRODUCTS[3:5], gradient=False),
    row(
        "csr_array.dot real",
        lambda a, x: thinned(a.real) @ x,
        PRODUCTS[3:],
        dtypes="c64",
        nan=False,
    ),
    row("csr_array.__add__", pair(lambda a, b: a + b), PAIRS, dtypes="f32 c64"),
    row("csr_array.__sub__", pair(lambda a, b: a - b), PAIRS),
    row("csr_array.multiply", pair(lambda a, b: a.multiply(b)), PAIRS, nan=False),
    row(
        "csr_array.multiply dense",
        lambda a, x: thinned(a).multiply(x),
        [[(9, 7), shape] for shape in [(9, 7), (7,), (9, 1), (1, 1)]],
        nan=False,
    ),
    row("csr_array.power", lambda x: thinned(x).power(2), MATRICES, nan=False),
    row("csr_array.power scaled", lambda x: abs(-thinned(x) * 3 / 2).power(2), MATRICES, nan=False),
    row("csr_array.sum", lambda x: tuple(thinned(x).sum(axis) for axis in (None, 0, 1)), MATRICES),
    row("csr_array.mean", lambda x: tuple(thinned(x).mean(axis) for axis in (None, 0, -1)), FILLED),
    row("csr_array.max", lambda x: thinned(x).max(0), FILLED, nan=False),
    row("csr_array.min", lambda x: thinned(x).min(), FILLED, nan=False),
    row(
        "csr_array.diagonal", lambda x: tuple(thinned(x).diagonal(k) for k in (0, 2, -30)), MATRICES
    ),
    row("csr_array.trace", lambda x: thinned(x).trace(), MATRICES),
    row("triu", lambda x: library_of(x).triu(thinned(x), 2), MATRICES),
    row("tril", lambda x: library_of(x).tril(thinned(x, "csc"), -1), MATRICES),
    row(
        "diags_array",
        lambda x, y: library_of(x).diags_array([x, y], offsets=[0, -2], dtype=x.dtype),
        [[(9,), (7,)], [(4,), (1,)]],
    ),
    row("linalg.norm", norm_of(), FILLED, dtypes="f32 c64", nan=False),
    *(
        row(f"linalg.norm {arguments}", norm_of(*arguments), FILLED, nan=False)
        for arguments in [(1,), (-np.inf,), (2, 0), (3, 1), (np.inf, 1)]
    ),
    Case("sparse.prune_2_4", weft.sparse.prune_2_4, pruned, RUNS_OF_FOUR, nan=False, gradient=True),
    Case(
        "sparse.TwoFourMatrix.__matmul__",
        lambda a, x: weft.sparse.compress_2_4(a) @ x,
        lambda a, x: pruned(a) @ x,
        [
            [(0, 4), (4, 2)],
            [(3, 0), (0, 2)],
            [(11, 300), (300,)],
            [(9, 12), (12, 3)],
            [(67, 76), (76, 70)],
        ],
        dtypes="f32 f64 f16",
        nan=False,
        gradient=True,
    ),
]
