"""Wide ranges of arguments for each special function, and the errors that the docs state."""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath
import numpy as np
from scipy import special

COUNT = 3000
rng = np.random.default_rng(0)


def spread(low, high):
    """Evenly in the logarithm."""
    return np.exp(rng.uniform(np.log(low), np.log(high), COUNT))


def even(low, high):
    return rng.uniform(low, high, COUNT)


def whole(low, high):
    return rng.integers(low, high + 1, COUNT).astype("f8")


def signed(x):
    return x * rng.choice([-1, 1], x.size)


def mixed(*samples):
    return rng.permuted(np.concatenate(samples))[:COUNT]


def line(high=1e30):
    return signed(mixed(spread(1e-30, high), spread(1e-2, 100), even(0, 15)))


def unit():
    return mixed(spread(1e-36, 1), 1 - spread(1e-7, 1), even(0, 1))


def shape(high):
    return mixed(spread(1e-10, 1), spread(0.1, 50), spread(1, high))


def gamma_points():
    a = shape(1e5)
    central = np.abs(a + np.sqrt(a) * even(-4, 12))
    return a, np.where(rng.random(COUNT) < 0.5, central, mixed(spread(1e-30, 1e9), spread(0.1, 90)))


def beta_points():
    a, b = shape(1e7), shape(1e7)
    central = (a + np.sqrt(a * b / (a + b + 1)) * even(-12, 12)) / (a + b)
    return a, b, np.where((central > 1e-30) & (central < 1) & (even(0, 1) < 0.7), central, unit())


def harmonic_points():
    n = whole(0, 300)
    return n, np.round(n * even(-1, 1)), even(0, np.pi), even(-7, 7)


def one(*arguments):
    return 1


def one_if_negative(*arguments):
    return arguments[-1] < 0


def wave(x):
    return np.where(np.abs(x) > 0.5, np.abs(x) ** -0.5, 0)


@dataclass
class Range:
    """Errors are relative to the value's size plus `floor`, for functions that cross zero."""

    names: str
    arguments: tuple
    single: float  # on the GPU
    double: float
    floor: Callable = lambda *arguments: 0
    oracle: Callable | None = None  # where SciPy's function of that name is the less accurate


def bessel(name, x):
    hankel = special.hankel1e(int(name[1]), np.abs(x)) * np.exp(1j * np.abs(x))
    far = hankel.imag if name[0] == "y" else hankel.real * (np.sign(x) if name == "j1" else 1)
    return np.where(np.abs(x) > 2, far, getattr(special, name)(x))


def exact_gamma(name, x):
    exact = {"gammaln": lambda x: mpmath.loggamma(x).real, "digamma": mpmath.digamma}[name]
    values = getattr(special, name)(x)
    moderate = np.isfinite(values) & (np.abs(x) < 1e18)
    values[moderate] = [float(exact(point)) for point in x[moderate]]
    return values


def bisected_beta(name, a, b, y):
    low, high = np.zeros(y.shape, "i8"), np.ones_like(y).view("i8")
    for _ in range(62):
        middle = (low + high) // 2
        x = middle.view("f8")
        short = np.where(y < 0.5, special.betainc(a, b, x) < y, special.betaincc(a, b, x) > 1 - y)
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.where(y == 1, 1, high.view("f8"))


RANGES = [
    Range("erf erfc erfcx ndtr log_ndtr", (line(),), 1e-6, 1e-12),
    Range("expit", (line(),), 1e-5, 1e-15),  # it is sigmoid, with the GPU's own exp
    Range("erfinv", (signed(unit()),), 1e-6, 1e-14),
    Range("erfcinv ndtri logit", (unit(),), 1e-6, 1e-14),
    Range("gamma rgamma gammasgn", (line(1e3),), 1e-6, 1e-14),
    Range("gammaln digamma", (line(),), 1e-6, 1e-14, one_if_negative, exact_gamma),
    Range("polygamma", (whole(1, 20), np.abs(line(1e12))), 2e-6, 1e-13),
    Range("polygamma", (2 * whole(0, 4) + 1, even(-30, 0)), 2e-6, 1e-13),
    Range("gammainc gammaincc", gamma_points(), 3e-5, 1e-10),
    Range("gammaincinv gammainccinv", (spread(0.1, 1e5), unit()), 3e-5, 1e-12),
    Range("beta", (shape(100), shape(100)), 3e-5, 1e-12),
    Range("beta", (even(-8, 8), even(-8, 8)), 3e-5, 1e-12),
    Range("betaln", (shape(1e3), shape(1e3)), 2e-6, 1e-11, one),
    Range("betainc betaincc", beta_points(), 3e-5, 1e-9),
    Range(
        "betaincinv", (spread(0.1, 1e6), spread(0.1, 1e6), unit()), 3e-5, 1e-9, oracle=bisected_beta
    ),
    Range("j0 j1", (line(1e9),), 1e-6, 1e-14, wave, bessel),
    Range("y0 y1", (np.abs(line(1e9)),), 1e-6, 1e-14, wave, bessel),
    Range("i0 i1 i0e i1e", (line(),), 1e-6, 1e-14),
    Range("k0 k1 k0e k1e", (np.abs(line()),), 1e-6, 1e-14),
    Range("ellipk ellipe", (mixed(unit(), -spread(1e-9, 1e30)),), 1e-6, 1e-14),
    Range("xlogy", (line(), np.abs(line())), 1e-6, 1e-15),
]

HOST_RANGES = [
    Range("hyp1f1", (even(-30, 30), even(-30, 30), signed(spread(1e-3, 300))), 0, 1e-10),
    Range("hyp2f1", (even(-5, 5), even(-5, 5), even(-5, 5), 1 - spread(1e-6, 1e12)), 0, 1e-10),
    Range("hyp2f1", (whole(-6, 6), whole(-6, 6), whole(1, 9), 1 - spread(0.1, 3)), 0, 1e-10, one),
    Range("hyp2f1", (whole(-9, 0), even(-5, 5), even(1, 5), line(1e9)), 0, 1e-10),
    Range("airy", (signed(spread(1e-9, 100)),), 0, 1e-12, one_if_negative),
    Range("fresnel", (line(1e3),), 0, 1e-12),
    Range("eval_legendre", (whole(-20, 1000), even(-1, 1.1)), 0, 1e-11, one),
    Range("eval_legendre", (even(-5, 10), even(-0.5, 3)), 0, 1e-11, one),
    Range("lpmv", (whole(-8, 8), whole(-9, 60), even(-1, 1)), 0, 1e-10),
    Range("lpmv", (whole(-8, 8), even(-9, 60), even(0, 1)), 0, 1e-10),
    Range("sph_harm_y", harmonic_points(), 0, 1e-11, one),
]


def errors(row, name, arguments, values):
    """Against SciPy in double precision. Infinite where just one of the two is out of range."""
    arguments = [x.astype("f8") for x in arguments]
    limits = np.finfo(values.dtype)
    with np.errstate(all="ignore"):
        if row.oracle:
            expected = row.oracle(name, *arguments)
        elif name == "sph_harm_y":
            expected = special.sph_harm_y(*(x.astype(int) for x in arguments[:2]), *arguments[2:])
        else:
            expected = np.asarray(getattr(special, name)(*arguments))
        rounded = expected.astype(values.dtype)
        # GPUs flush subnormal numbers, and SciPy is coarse near them.
        misses = np.maximum(np.abs(values - expected) - 100 * limits.tiny, 0)
        found = misses / (np.abs(expected) + row.floor(*arguments))
    same = (values == rounded) | (np.isnan(values) & np.isnan(rounded)) | (misses == 0)
    return np.where(same, 0, np.nan_to_num(found, nan=np.inf, posinf=np.inf))
