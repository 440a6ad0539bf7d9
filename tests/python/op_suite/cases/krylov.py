"""Iterative solvers and eigensolvers.

test_solvers.py and test_eigensolvers.py have their statuses, operators and preconditioners.
"""

import numpy as np
import weft
from weft.sparse import linalg

from ..case import Case, normal

NOT_OPS = {"sparse.linalg.arnoldi", "sparse.linalg.lanczos"}
# An iteration stops at a residual, and so its error does not follow the dtype's precision.
RTOL = 1e-5


def definite(values, rng):
    """Hermitian, with a heavy diagonal and eigenvalues far apart."""
    near = np.triu(values, 1) * (values.real < -1) / 4
    return near + near.conj().T + np.diag(8 + 4.0 * np.arange(len(values)))


def close_to(found, wanted):
    return weft.tensor(np.allclose(found.numpy(), wanted, 10 * RTOL, 10 * RTOL), found.device)


def row(name, run, oracle, shapes):
    def agrees(*xs):
        return close_to(run(*xs), oracle(*(x.numpy().astype("c16") for x in xs)))

    values = (definite, normal)
    return Case(
        f"sparse.linalg.{name}",
        agrees,
        lambda *xs: True,
        shapes,
        values,
        "f32 c128",
        nan=False,
        core=2,
    )


def solver(name):
    def solve(a, b):
        x, info = getattr(linalg, name)(weft.sparse.csr_array(a), b, rtol=RTOL)
        assert info == 0
        return x

    return row(name, solve, np.linalg.solve, [[(1, 1), (1,)], [(13, 13), (13,)]])


def largest_two(name, values):
    def run(a):
        return weft.sort(abs(values(weft.sparse.csr_array(a))))

    return row(name, run, lambda a: np.linalg.svdvals(a)[1::-1], [[(13, 13)]])


CASES = [
    *map(solver, "cg minres bicgstab cgs qmr gmres lgmres jacobi".split()),
    largest_two("eigsh", lambda a: linalg.eigsh(a, 2)[0]),
    largest_two("eigs", lambda a: linalg.eigs(a, 2)[0]),
    largest_two("svds", lambda a: linalg.svds(a, 2)[1]),
]
