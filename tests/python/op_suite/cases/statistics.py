"""Statistics."""

import numpy as np
import scipy.stats

from ..case import CUBES, CUBES_OR_EMPTY, like, like_numpy, normal, positive, with_ties

SAMPLES = [[(2, 3, 257)], [(5, 7, 3)]]
TABLES = [[(3, 67)], [(33,)], [(2, 4)]]
FRACTIONS = [0, 0.1, 0.25, 0.5, 0.77, 1]
EDGES = [-2, -1, -1, 0.1, 2]


def over(name, axis, shapes=CUBES_OR_EMPTY, *arguments, **options):
    return like_numpy(name, shapes, lambda f, x: f(x, *arguments, axis=axis), **options)


def like_scipy(name, shapes=SAMPLES, gradient=True, values=(normal,), nan=False, **keywords):
    def call(f, x):
        is_mask = isinstance(x, np.ndarray) and x.dtype == bool  # SciPy takes those for constant
        return f(x.astype(int) if is_mask else x, **keywords)

    options = {"gradient": gradient, "values": values, "nan": nan}
    return like(scipy, f"stats.{name}", shapes, call, **options)


def flattened(results):
    return [results[0], *results[1]]


CASES = [
    over("std", (0, 2), SAMPLES, gradient=True, dtypes="f32 f16 i32 c64"),
    like_numpy("std ddof", CUBES_OR_EMPTY, lambda f, x: f(x, 1, ddof=1, keepdims=True)),
    over("nanvar", 1, gradient=True),
    like_numpy("nanstd", CUBES, lambda f, x: f(x, axis=-1, ddof=1)),
    like_numpy(
        "average",
        [[(2, 3, 57), (57, 2)], [(1, 1, 1), (1, 1)]],
        lambda f, x, w: f(x, (2, 0), w, returned=True),
        values=(normal, positive),
        gradient=True,
        nan=False,
    ),
    like_numpy("average plain", SAMPLES, lambda f, x: f(x, 1, returned=True, keepdims=True)),
    over("median", (0, 2), CUBES, gradient=True, dtypes="f32 i32 f64"),
    like_numpy("median whole", [[(67,)], [(6, 5)], [()], [(0,)]]),
    over("nanmedian", 2),
    over("quantile", (0, 2), CUBES, FRACTIONS, gradient=True, dtypes="f32 i32 f64"),
    like_numpy(
        "quantile nearest", CUBES, lambda f, x: f(x, 0.3, 1, method="nearest", keepdims=True)
    ),
    over("percentile", None, CUBES, [[5, 50], [75, 99]]),
    over("nanquantile", 2, CUBES, FRACTIONS),
    over("nanpercentile", None, [[(4099,)]], 30),
    like_numpy(
        "histogram",
        [[(5, 33)], [(0,)]],
        lambda f, x: f(x, EDGES),
        values=(with_ties,),
        dtypes="f32 i32 u8 f64",
    ),
    like_numpy("histogram count", [[(5, 33)], [(1,)], [(0,)]], nan=False),
    like_numpy(
        "histogram density",
        [[(301,), (301,)]],
        lambda f, x, w: f(x, 7, (-1, 2), True, w),
        values=(normal, positive),
        nan=False,
    ),
    like_numpy("histogram_bin_edges", [[(67,)]], lambda f, x: f(x, 4), nan=False),
    like_numpy("histogram2d", [[(67,), (67,)]], lambda f, x, y: f(x, y, [EDGES, EDGES[2:]])),
    like_numpy(
        "histogramdd",
        [[(67, 3)]],
        lambda f, x: flattened(f(x, (2, 4, 8), [(-4, 4)] * 3, density=True)),
    ),
    like_numpy("cov", TABLES, gradient=True, nan=False, dtypes="f32 c64 i32"),
    like_numpy(
        "cov weights",
        [[(67, 3), (67, 2), (67,)]],
        lambda f, x, y, w: f(x, y, False, ddof=2, fweights=np.arange(67) % 3, aweights=w),
        values=(normal, normal, positive),
        gradient=True,
        nan=False,
    ),
    like_numpy("corrcoef", TABLES, gradient=True, nan=False, dtypes="f32 c64", core=2),
    like_scipy("mode", CUBES_OR_EMPTY, False, (with_ties,), True, axis=-1),
    like_scipy("mode omit", SAMPLES, False, (with_ties,), True, axis=(1, 2), nan_policy="omit"),
    like_scipy("skew", axis=-1),
    like_scipy("skew unbiased", axis=(1, 2), bias=False, keepdims=True),
    like_scipy("kurtosis", axis=-1),
    like_scipy("kurtosis unbiased", axis=None, fisher=False, bias=False),
    like_scipy("moment", order=[0, 1, 2, 3], axis=2),
    like_scipy("moment about", order=3, center=0.5),
    like_scipy("zscore", axis=-1, ddof=1),
]
