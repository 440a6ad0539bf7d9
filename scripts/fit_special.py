"""Fits the polynomials of the GPU's special functions. Needs NumPy and SciPy.

python scripts/fit_special.py > src/sci/special/gpu/fits.wgsl
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray
from scipy import special as s

Array = NDArray[np.float64]
TOLERANCE = 3e-8  # half of what one rounding may cost
DIGAMMA_ROOT = 1.4616321449683623


def of_square(f: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda t: f(np.sqrt(t))


def of_inverse(f: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda t: f(1 / t)


def scaled_erfcx(t: Array) -> Array:
    x = 4 / (1 - t) - 2
    return np.asarray((x + 0.5) * s.erfcx(x))


def stirling_ratio(x: Array) -> Array:
    direct = x * np.log(x) - x - s.gammaln(x + 1) + np.log(x) / 2
    series = -np.log(2 * np.pi) / 2 - 1 / (12 * x) + 1 / (360 * x**3)
    return np.asarray(np.exp(np.where(x < 100, direct, series)))


def hankel(order: int, x: Array) -> NDArray[np.complex128]:
    """J + iY, less the phase and the decay that it has at infinity."""
    return np.asarray(s.hankel1e(order, x) * np.sqrt(x) * np.exp(0.25j * np.pi * (2 * order + 1)))


# The name, what it is as a function of t, that function, and the range of t.
FITS: list[tuple[str, str, Callable[[Array], Array], float, float]] = [
    ("erf", "erf(x) / x, t = x²", of_square(lambda x: s.erf(x) / x), 0, 1),
    ("erfcx", "(x + ½) erfcx(x), t = 1 - 4 / (x + 2)", scaled_erfcx, -1, 1),
    ("erfinv", "erfinv(x) / x, t = x²", of_square(lambda x: s.erfinv(x) / x), 0, 0.49),
    ("erfcinv", "t erfcinv(exp(-1 / t²))", lambda t: t * s.erfcinv(np.exp(-1 / t**2)), 0.098, 0.92),
    ("gammaln_one", "gammaln(1 + t) / t", lambda t: s.gammaln(1 + t) / t, -0.5, 0.5),
    ("gammaln_two", "gammaln(2 + t) / t", lambda t: s.gammaln(2 + t) / t, -0.5, 0.5),
    ("stirling", "√x x^x exp(-x) / Γ(x + 1), t = 1 / x", of_inverse(stirling_ratio), 0, 1),
    ("digamma", "ψ(t) / (t - its root)", lambda t: s.psi(t) / (t - DIGAMMA_ROOT), 1, 2),
    ("j0", "J0(x), t = x²", of_square(s.j0), 0, 4),
    ("j1", "J1(x) / x, t = x²", of_square(lambda x: s.j1(x) / x), 0, 4),
    ("i0", "I0(x), t = x²", of_square(s.i0), 0, 25),
    ("i1", "I1(x) / x, t = x²", of_square(lambda x: s.i1(x) / x), 0, 25),
    ("y0", "Y0(x) - 2/π log(x) J0(x), t = x²",
     of_square(lambda x: s.y0(x) - 2 / np.pi * np.log(x) * s.j0(x)), 0, 4),
    ("y1", "x (Y1(x) - 2/π log(x) J1(x)), t = x²",
     of_square(lambda x: x * (s.y1(x) - 2 / np.pi * np.log(x) * s.j1(x))), 0, 4),
    ("k0", "K0(x) + log(x) I0(x), t = x²",
     of_square(lambda x: s.k0(x) + np.log(x) * s.i0(x)), 0, 1),
    ("k1", "x (K1(x) - log(x) I1(x)), t = x²",
     of_square(lambda x: x * (s.k1(x) - np.log(x) * s.i1(x))), 0, 1),
]  # fmt: skip


def far_fits(n: int) -> list[tuple[str, str, Callable[[Array], Array], float, float]]:
    rows: list[tuple[str, str, Callable[[Array], Array], float]] = [
        ("modulus", f"√x |J{n} + iY{n}|", lambda x: np.abs(hankel(n, x)), 2),
        (
            "phase",
            f"x (arg(J{n} + iY{n}) - x + {2 * n + 1}π/4)",
            lambda x: x * np.angle(hankel(n, x)),
            2,
        ),
        ("far_i", f"√x exp(-x) I{n}(x)", lambda x: np.sqrt(x) * s.ive(n, x), 5),
        ("far_k", f"√x exp(x) K{n}(x)", lambda x: np.sqrt(x) * s.kve(n, x), 1),
    ]
    return [
        (f"{name}{n}", f"{text}, t = 1 / x", of_inverse(f), 0, 1 / start)
        for name, text, f, start in rows
    ]


def fit(f: Callable[[Array], Array], low: float, high: float) -> tuple[float, Array]:
    """A centre, and the fewest coefficients of powers of t - centre that reach the tolerance."""
    t = low + (high - low) * (1 + np.cos(np.pi * (np.arange(400) + 0.5) / 400)) / 2
    values = f(t)
    # An absolute error is what counts for the one function that changes sign.
    sizes = np.abs(values) if values.min() * values.max() > 0 else np.ones_like(values)
    centre = 0.0 if low <= 0 else round(4 * (low + high)) / 8
    for degree in range(1, 20):
        series = Chebyshev.fit(t - centre, values, degree, w=1 / sizes)
        if np.max(np.abs(series(t - centre) - values) / sizes) < TOLERANCE:
            return centre, series.convert(kind=Polynomial).coef.astype(np.float64)
    raise ValueError("no polynomial fits")


def main() -> None:
    print("// Written by scripts/fit_special.py.")
    for name, text, f, low, high in FITS + far_fits(0) + far_fits(1):
        centre, coefficients = fit(f, low, high)
        variable = f"(t - {centre})" if centre else "t"
        nested = f" + {variable} * (".join(f"{c:.9e}" for c in coefficients)
        print(f"\n// {text}, for t from {low} to {high}.")
        print(f"fn fitted_{name}(t: f32) -> f32 {{")
        print(f"  return {nested}{')' * (len(coefficients) - 1)};\n}}")


if __name__ == "__main__":
    main()
