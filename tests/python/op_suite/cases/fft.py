"""Fourier transforms. test_fft.py has the lengths that take other paths."""

import numpy as np
import scipy
import weft

from ..case import Case, like

NOT_OPS = {"fft.next_fast_len"}

LINES = [[(2,)], [(0, 6)], [(3, 7)], [(2, 3, 20)]]
PLANES = [[(0, 4, 2)], [(3, 4, 6)]]
VOLUMES = [[(6,)], [(3, 4, 6)]]


def transform(name, shapes, **keywords):
    dtypes = "f32 f64" if name.startswith(("rfft", "ihfft")) else "c64 c128 f32"
    return like(
        scipy,
        f"fft.{name}",
        shapes,
        lambda f, x: f(x, **keywords),
        dtypes=dtypes,
        gradient=True,
        nan=False,  # one NaN reaches every term, but which parts depends on the algorithm
    )


def frequencies(name):
    def ours(x):
        return getattr(weft.fft, name)(x.size, 0.3, dtype=x.dtype, device=x.device)

    def oracle(x):
        return getattr(np.fft, name)(x.size, 0.3)

    return Case(f"fft.{name}", ours, oracle, [[(1,)], [(8,)], [(67,)]], dtypes="f32 f64")


CASES = [frequencies("fftfreq"), frequencies("rfftfreq")]
for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    CASES += [
        transform(name, LINES),
        transform(f"{name} padded", [[(4, 3)]], n=7, axis=0, norm="ortho"),
        transform(f"{name} cut", [[(3, 9)]], n=6, norm="forward"),
        transform(f"{name}2", PLANES),
        transform(f"{name}n", VOLUMES),
        transform(f"{name}n sized", [[(3, 4, 6)]], s=(4, 7), axes=(2, 0), norm="ortho"),
    ]
for name in ("fftshift", "ifftshift"):
    CASES += [
        like(np, f"fft.{name}", [[(0,)], [(5,)], [(3, 4, 7)]], dtypes="f32 c64", gradient=True),
        like(np, f"fft.{name} axis", [[(3, 4, 7)]], lambda f, x: f(x, axes=-1)),
    ]
