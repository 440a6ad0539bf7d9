"""Distances between points."""

import numpy as np
import scipy
import weft
from scipy.spatial import distance

from ..case import Case, like, normal, positive, with_ties

PAIRS = [[(67, 19), (5, 19)], [(1, 3), (30, 3)], [(0, 3), (9, 3)]]
SMOOTH = "euclidean sqeuclidean cityblock chebyshev cosine correlation canberra braycurtis".split()


def metric(name, variant="", shapes=PAIRS, keywords=lambda: {}, **options):
    return like(
        scipy,
        f"spatial.distance.cdist {name}{variant}",
        shapes,
        lambda f, a, b, *more: f(a, b, name, **keywords(*more)),
        **({"gradient": True, "nan": False} | options),
    )


def weighted(name, key="w", **options):
    options.setdefault("values", (normal, normal, positive))
    shapes = [[(7, 19), (5, 19), (19,)]]
    return metric(name, " weighted", shapes, lambda w: {key: w}, **options)


def few_values(values, rng):
    return with_ties(values / 3, rng)


def positive_definite(values, rng):
    return values @ values.T + np.eye(len(values))


CASES = [
    metric("euclidean", nan=True, dtypes="f32 f64"),
    *map(metric, SMOOTH[1:]),
    metric("minkowski", keywords=lambda: {"p": 3.5}),
    metric("minkowski", " below 1", keywords=lambda: {"p": 0.5}, gradient=False),
    metric("hamming", values=(few_values,), gradient=False, nan=True, dtypes="f32 i32 bool"),
    metric("jaccard", values=(few_values,), gradient=False, dtypes="f32 bool"),
    metric("seuclidean", shapes=PAIRS[:1]),
    # Whitening by a covariance loses digits with its condition number.
    metric("mahalanobis", shapes=[[(67, 3), (5, 3)]], ulps=1000, core=2),
    metric(
        "mahalanobis",
        " given",
        [[(7, 4), (5, 4), (4, 4)]],
        lambda inverse: {"VI": inverse},
        values=(normal, normal, positive_definite),
        core=2,
    ),
    *map(weighted, ("euclidean", "cityblock", "correlation", "braycurtis")),
    weighted("seuclidean", "V"),
    weighted("chebyshev", values=(normal, normal, lambda x, rng: x.clip(0)), gradient=False),
    *(
        weighted(name, values=(few_values, few_values, positive), gradient=False)
        for name in ("hamming", "jaccard")
    ),
    Case(
        "spatial.distance.cdist batched",
        weft.cdist,
        lambda a, b: np.linalg.norm(a[..., None, :] - b[..., None, :, :], axis=-1),
        [[(2, 1, 5, 3), (3, 4, 3)], [(2, 5, 3), (4, 3)], [(2, 0), (3, 0)]],
        gradient=True,
    ),
    like(scipy, "spatial.distance.pdist", [[(37, 5)], [(2, 1)], [(1, 3)]], gradient=True),
    like(scipy, "spatial.distance.squareform", [[(21,)], [(1,)], [(0,)]], gradient=True),
    Case(
        "spatial.distance.squareform back",
        lambda x: weft.squareform(x, checks=False),
        lambda x: distance.squareform(x, checks=False),
        [[(9, 9)], [(1, 1)]],
        gradient=True,
    ),
]
