"""Sparse products and solves that run on the host. test_sparse_direct.py has the rest."""

import numpy as np
import weft
from weft.sparse import linalg

from ..case import Case, normal
from .sparse import thinned

# The extension's names for what the rows below, and test_sparse_direct.py, reach through `weft`.
BOUND = "matmul solve_triangular ordering maximum_matching structural_rank ilu ic0 amg sor"
NOT_OPS = {f"direct.{name}" for name in [*BOUND.split(), "jacobi_preconditioner"]}

SYSTEMS = [[(0, 0), (0,)], [(1, 1), (1,)], [(5, 5), (5, 0)], [(9, 9), (9,)], [(21, 21), (21, 3)]]
HOST = {"host": True, "nan": False, "dtypes": "f32 f64 c64"}


def dominant(x):
    """A sparse matrix of some of x's entries, with a heavy diagonal."""
    size = x.shape[0]
    if isinstance(x, weft.Tensor):
        return thinned(x) + weft.sparse.eye_array(size, dtype=x.dtype, device=x.device) * 20.0
    return thinned(x).toarray() + 20 * np.eye(size)


def product(a, b):
    return (thinned(a, "csc") @ thinned(b, "coo", seed=1)).toarray()


def solver(name, ours, prepare=lambda a: a, shapes=SYSTEMS, **options):
    return Case(
        f"sparse.linalg.{name}",
        lambda x, b: ours(dominant(x), b),
        lambda x, b: np.linalg.solve(prepare(dominant(x)), b),
        shapes,
        values=(normal,),
        **HOST | {"gradient": True} | options,
    )


def hermitian(a):
    return a + a.conj().T


CASES = [
    Case(
        "sparse.matmul_sparse",
        product,
        product,
        [[(0, 3), (3, 2)], [(4, 0), (0, 2)], [(1, 1), (1, 1)], [(17, 9), (9, 13)]],
        gradient=True,
        **HOST,
    ),
    solver("spsolve", linalg.spsolve),
    solver("splu", lambda a, b: linalg.splu(a, "AMD").solve(b, "H"), lambda a: a.conj().T),
    solver("splu transposed", lambda a, b: linalg.splu(a, "RCM").solve(b, "T"), np.transpose),
    solver("spcholesky", lambda a, b: linalg.spcholesky(hermitian(a)).solve(b), hermitian),
    solver("spqr", lambda a, b: linalg.spqr(a).solve(b), gradient=False),
    solver("spsolve_triangular", linalg.spsolve_triangular, np.tril),
    solver(
        "spsolve_triangular unit",
        lambda a, b: linalg.spsolve_triangular(a, b, lower=False, unit_diagonal=True),
        lambda a: np.triu(a, 1) + np.eye(len(a)),
        SYSTEMS[:4],
    ),
]
