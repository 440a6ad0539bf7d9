"""Dense linear algebra. Vectors are compared through products that their signs cancel in."""

import numpy as np
import scipy
import weft

from ..case import Case, like, like_numpy, normal

SQUARE = [[(2, 3, 4, 4)], [(1, 1)], [(2, 11, 11)], [(0, 3, 3)], [(2, 0, 0)]]
OBLONG = [[(2, 3, 5, 3)], [(1, 1)], [(2, 13, 9)], [(2, 3, 7)], [(0, 3, 2)], [(3, 0)], [(0, 2)]]
FILLED = [[(3, 4, 4)], [(2, 13, 9)], [(3, 7)], [(1, 1)]]  # SciPy refuses an empty batch
SYSTEMS = [[(2, 11, 11), (2, 11, 3)], [(3, 1, 4, 4), (2, 4, 2)], [(5, 5), (5,)], [(1, 1), (1, 1)]]
EMPTY_SYSTEMS = [[(0, 3, 3), (3, 2)], [(0, 0), (0, 2)], [(3, 3), (3, 0)]]
FITS = [[(13, 9), (13, 2)], [(3, 7), (3,)], [(4, 4), (4, 1)], [(0, 2), (0, 3)]]
VECTORS = [[(2, 3, 67)], [(1, 1)], [(0, 4)]]

MATRICES = {"dtypes": "f32 f64 c64", "nan": False, "core": 2, "gradient": True}
REAL = MATRICES | {"dtypes": "f32"}
STATUS = MATRICES | {"dtypes": "f32", "gradient": False}


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def negative_below(values):
    """As booleans, a matrix is then triangular, and so not singular."""
    return np.where(np.tri(*values.shape[-2:], -1) * values.real > 0, -values, values)


def dominant(values, rng):
    """Well conditioned, as each of its triangles is."""
    return (negative_below(values) + 2 * np.sqrt(values.shape[-1]) * np.eye(*values.shape[-2:])) / 3


def shuffled(values, rng):
    """Well conditioned, but only with pivoting."""
    return np.roll(dominant(values, rng), 1, axis=-2)


def hermitian(values, rng):
    """Positive definite, with eigenvalues far enough apart for their vectors to be defined well."""
    half = np.tril(negative_below(values)) / 10
    return half + adjoint(half) + np.diag(np.arange(1.0, values.shape[-1] + 1))


def spread(values, rng):
    """The same for singular values."""
    return values / 10 + np.eye(*values.shape[-2:]) * np.arange(1, values.shape[-1] + 1)


def low_rank(values, rng):
    return np.concatenate([values[..., :2]] * values.shape[-1], -1)[..., : values.shape[-1]]


def projectors(vectors):
    return vectors[..., :, None, :] * vectors.conj()[..., None, :, :]


def eigen(eigh, a, **options):
    values, vectors = eigh(a, **options)
    return values, projectors(vectors)


def singular(svd, a, **options):
    u, s, vh = svd(a, **options)
    k = s.shape[-1]
    terms = u[..., :, None, :k] * vh.swapaxes(-1, -2)[..., None, :, :k]
    return s, terms, u @ adjoint(u), adjoint(vh) @ vh


def numpy_row(name, shapes, values, call=lambda f, *xs: f(*xs), options=MATRICES, **more):
    return like_numpy(f"linalg.{name}", shapes, call, values=(values, normal), **options | more)


def scipy_row(name, shapes, values, call=lambda f, *xs: f(*xs), options=MATRICES):
    return like(scipy, f"linalg.{name}", shapes, call, values=(values, normal), **options)


def status_row(name, oracle, shapes, values):
    def expected(a, *rest):
        results = oracle(a, *rest)
        return *(results if isinstance(results, tuple | list) else [results]), np.zeros(
            a.shape[:-2], int
        )

    ours = getattr(weft.linalg, name)
    return Case(f"linalg.{name}", ours, expected, shapes, values=(values, normal), **STATUS)


def factored_row(name, factor, variant, values, **options):
    def using(library):
        solve, make = (getattr(library.linalg, x) for x in (name, factor))
        return lambda a, b: solve(make(a), b, **options)

    shapes = [[(11, 11), (11, 3)], [(5, 5), (5,)]]
    name_and_variant = f"linalg.{name} {variant}".strip()
    return Case(
        name_and_variant, using(weft), using(scipy), shapes, values=(values, normal), **MATRICES
    )


def given(*arguments, **options):
    return lambda f, *xs: f(*xs, *arguments, **options)


CASES = [
    numpy_row("solve", SYSTEMS + EMPTY_SYSTEMS, shuffled),
    numpy_row("inv", SQUARE, shuffled),
    numpy_row("det", SQUARE, shuffled),
    numpy_row("slogdet", SQUARE, shuffled),
    numpy_row("matrix_power", SQUARE, shuffled, given(3), floor=10),  # sums of products up to 30
    numpy_row("matrix_power inverse", SQUARE, shuffled, given(-2), REAL),
    numpy_row("matrix_power zero", SQUARE, normal, given(0), STATUS),
    scipy_row("lu", FILLED[:3], shuffled),
    scipy_row("lu permute_l", FILLED, shuffled, given(permute_l=True), STATUS),
    scipy_row("lu p_indices", FILLED[:3], shuffled, given(p_indices=True), STATUS),
    scipy_row("lu_factor", FILLED, shuffled),
    *(factored_row("lu_solve", "lu_factor", t or "", shuffled, trans=t) for t in (0, 1, 2)),
    numpy_row("cholesky", SQUARE, hermitian),
    numpy_row("cholesky upper", SQUARE, hermitian, given(upper=True)),
    factored_row("cho_solve", "cho_factor", "", hermitian),
    scipy_row("solve_triangular", SYSTEMS, dominant),
    scipy_row("solve_triangular adjoint", SYSTEMS, dominant, given("C", lower=True)),
    scipy_row("solve_triangular unit", SYSTEMS, dominant, given(1, unit_diagonal=True)),
    status_row("solve_ex", np.linalg.solve, SYSTEMS, shuffled),
    status_row("inv_ex", np.linalg.inv, SQUARE, shuffled),
    status_row("cholesky_ex", np.linalg.cholesky, SQUARE, hermitian),
    status_row("lu_factor_ex", scipy.linalg.lu_factor, FILLED, shuffled),
    status_row("solve_triangular_ex", scipy.linalg.solve_triangular, SYSTEMS, dominant),
    numpy_row("qr", OBLONG, dominant),
    numpy_row("qr complete", OBLONG, dominant, given("complete"), gradient=False),
    numpy_row("qr r", OBLONG, dominant, given("r"), REAL),
    numpy_row("eigh", SQUARE, hermitian, eigen),
    numpy_row("eigvalsh", SQUARE, hermitian),
    numpy_row("eigvalsh upper", SQUARE, normal, given("U"), gradient=False),
    numpy_row("svd", OBLONG, spread, singular),
    numpy_row(
        "svd reduced", OBLONG, spread, lambda f, a: singular(f, a, full_matrices=False), REAL
    ),
    numpy_row("svdvals", OBLONG, normal),
    numpy_row("pinv", OBLONG, dominant),
    numpy_row("pinv deficient", FILLED, low_rank, given(rtol=1e-5), gradient=False),
    numpy_row("matrix_rank", FILLED, low_rank, gradient=False),
    numpy_row("lstsq", FITS, dominant, lambda f, a, b: f(a, b)[:3]),
    numpy_row("lstsq deficient", FITS[:3], low_rank, gradient=False),
    numpy_row("cond", FILLED, dominant),
    *(
        numpy_row(f"cond {p}", SQUARE[:3], shuffled, given(p), REAL)
        for p in (-2, 1, -np.inf, "fro", "nuc")
    ),
    numpy_row("norm", [*VECTORS, [()]], normal, nan=True, core=0),
    numpy_row("norm axes", [[(4, 3, 5)]], normal, given(1, (2, 0), True), REAL),
    numpy_row("vector_norm", VECTORS, normal, given(axis=(0, -1), keepdims=True), core=0),
    *(
        numpy_row(f"norm {p}", VECTORS, normal, given(p, -1), REAL, nan=True, gradient=p != 0)
        for p in (0, 1, 2, 3, 0.5, -1, -2, np.inf, -np.inf)
    ),
    *(
        numpy_row(f"matrix_norm {p}", FILLED, normal, given(ord=p), REAL)
        for p in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)
    ),
]
