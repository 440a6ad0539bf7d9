"""Dense routines that run on the host. test_host_linalg.py has the hard matrices and the errors."""

import numpy as np
import scipy
import weft

from ..case import Case, like, normal, positive

SQUARES = [[(0, 0)], [(1, 1)], [(2, 2)], [(2, 6, 6)]]
FILLED = SQUARES[1:]
PENCILS = [shapes * 2 for shapes in FILLED]
HOST = {"host": True, "nan": False, "core": 2, "dtypes": "f32 f64 c64 c128"}
# In f64 the oracle rounds as much as we do, and an eigenvector's or a factor's error is that
# rounding over the gap between eigenvalues.
SPECTRAL = HOST | {"ulps": 1000}


def negative(values, rng):
    """As booleans these are zeros, which keeps the matrices below from being singular."""
    return np.where(values.real > 0, -values, values)


def shifted(values, rng):
    """Its eigenvalues are well to the right of zero."""
    skewed = np.triu(values) + np.tril(negative(values, rng), -1)
    return skewed / 3 + 3 * np.eye(values.shape[-1])


def cyclic(values, rng):
    """As booleans these have distinct eigenvalues and one Hessenberg form."""
    ones = np.roll(np.eye(values.shape[-1], dtype=bool), 1, 0)
    ones[:1, :1] = True
    return np.where(ones, -negative(values, rng), negative(values, rng))


def split(values, rng):
    return values / 3 + 3 * np.diag((-1.0) ** np.arange(values.shape[-1]))


def dominant(row):
    def make(values, rng):
        band = negative(values, rng) / 3
        band[..., row, :] = band[..., row, :].real + 4
        return band

    return make


def host(name, shapes, call=lambda f, *xs: f(*xs), **options):
    def in_double(f, *xs):  # SciPy would compute booleans in single precision
        return call(f, *(x if isinstance(x, weft.Tensor) else x * 1.0 for x in xs))

    return like(scipy, f"linalg.{name}", shapes, in_double, **(SPECTRAL | options))


def function(name, values):
    def call(f, a):
        return f(a) if a.size or isinstance(a, weft.Tensor) else a

    return host(name, SQUARES, call, values=(values,), gradient=True)


def product(q, middle, z):
    return q @ middle @ z.conj().mT


def restored(name, shapes, restore):
    """Factors that are not unique must give their arguments back."""
    return Case(f"linalg.{name}", restore, lambda *xs: tuple(x + 0 for x in xs), shapes, **SPECTRAL)


def from_schur(a):
    t, z = weft.linalg.schur(a)
    return product(z, t, z)


def from_qz(a, b):
    s, t, q, z = weft.linalg.qz(a, b)
    return product(q, s, z), product(q, t, z)


def projectors(f, a):
    """Each vector's entries times its conjugated first one, which cancels its sign."""
    values, vectors = f(a)
    return values, vectors * vectors[..., :1, :].conj() + 0j


def power_oracle(a):
    """SciPy leaves rounding errors in the imaginary part of a real result."""
    power = scipy.linalg.fractional_matrix_power(a, -1.3)
    return power if a.dtype.kind == "c" else power.real


def tridiagonal_oracle(below, middle, above, b):
    return np.linalg.solve(np.diag(below, -1) + np.diag(middle) + np.diag(above, 1), b)


def tridiagonal_squares(f, d, e):
    values, vectors = f(d, e)
    return values, vectors * vectors


BANDS = [[(4, 1), (1,)], [(4, 2), (2,)], [(4, 19), (19,)], [(2, 4, 9), (9, 3)]]

CASES = [
    host("eig", FILLED, projectors, values=(cyclic,), gradient=True),
    host("eigvals", FILLED, gradient=True),
    host("eigvals generalised", PENCILS, values=(normal, shifted)),
    restored("schur", SQUARES, from_schur),
    restored("qz", PENCILS, from_qz),
    host("hessenberg", [[(3, 3)], *SQUARES[3:]], lambda f, a: f(a, calc_q=True), values=(cyclic,)),
    host("polar", [[(1, 1)], [(4, 4)], [(3, 5)], [(2, 6, 3)]], gradient=True),
    host("polar left", [[(5, 3)], [(3, 5)]], lambda f, a: f(a, "left"), gradient=True),
    function("expm", lambda values, rng: values / 2),
    function("cosm", lambda values, rng: values / 3),
    function("sinm", lambda values, rng: values / 3),
    function("logm", shifted),
    function("sqrtm", shifted),
    function("signm", split),
    Case(
        "linalg.fractional_matrix_power",
        lambda a: weft.linalg.fractional_matrix_power(a, -1.3),
        power_oracle,
        FILLED,
        values=(shifted,),
        gradient=True,
        **SPECTRAL,
    ),
    Case(
        "linalg.funm",
        lambda a: weft.linalg.funm(a, np.sqrt),
        scipy.linalg.sqrtm,
        FILLED,
        values=(shifted,),
        **SPECTRAL,
    ),
    host(
        "solve_banded",
        BANDS,
        lambda f, band, b: f((2, 1), band, b),
        values=(dominant(1), normal),
        gradient=True,
    ),
    host("solveh_banded", BANDS[2:], values=(dominant(-1), normal), gradient=True),
    host(
        "solveh_banded lower",
        BANDS[2:],
        lambda f, band, b: f(band, b, lower=True),
        values=(dominant(0), normal),
        gradient=True,
    ),
    Case(
        "linalg.solve_tridiagonal",
        weft.linalg.solve_tridiagonal,
        tridiagonal_oracle,
        [[(0,), (1,), (0,), (1,)], [(8,), (9,), (8,), (9, 2)]],
        values=(negative, lambda values, rng: values + 8, normal),
        gradient=True,
        **HOST,
    ),
    host(
        "eigh_tridiagonal",
        [[(2,), (1,)], [(9,), (8,)]],
        tridiagonal_squares,
        values=(normal, positive),
        dtypes="f32 f64",
    ),
]
