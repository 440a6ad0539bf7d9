"""Samplers, by the dtype of their parameters.

Draws have no oracle to equal, so a row holds their mean against SciPy's. test_random.py tests
their whole distributions.
"""

import numpy as np
import weft
from scipy import stats

from ..case import Case

# test_random.py holds these, which take no tensor or change it, against known answers.
NOT_OPS = [f"random.{name}" for name in "seed bits shuffle sobol halton latin_hypercube".split()]
DRAWS = 2000


def sampler(name, law, parameter, *first, shapes=([(0,)], [(3,)]), dtypes="f32", **last):
    """The row's argument is the parameter after `first`. `law` gives its mean and variance."""

    def within_five_errors(x):
        rng = weft.random.default_rng(0, device=x.device)
        size = (DRAWS, *x.shape) if len(shapes) > 1 else DRAWS
        draws = getattr(rng, name)(*first, x, *last.values(), size=size)
        with np.errstate(divide="ignore"):  # in the higher moments of a certain outcome
            mean, variance = law(x.numpy().astype("f8"))
        error = np.abs(draws.numpy().astype("f8").mean(0) - mean)
        return weft.tensor(np.all(error <= 5 * np.sqrt(variance / DRAWS)), draws.device)

    values = (lambda normal, rng: parameter(normal.shape) + 0 * normal,)
    return Case(
        f"random.{name}",
        within_five_errors,
        lambda x: True,
        shapes,
        values,
        dtypes,
        nan=False,
        core=2,
    )


def moments(distribution):
    return lambda x: distribution(x).stats()


def rising(shape):
    return 2.0 + np.arange(np.prod(shape)).reshape(shape)


def covariance(shape):
    return 2 * np.eye(shape[0]) + np.ones(shape)


def chance(shape):
    """As an integer or a boolean, this is 1."""
    return np.full(shape, 0.3)


def two_outcomes(shape):
    """The last probability is what the others leave."""
    return np.array([0, 0.25, 0])


def chosen(x):
    drawn = weft.random.default_rng(0, device=x.device).choice(x, 500)
    return weft.unique(drawn)


VECTOR, MATRIX = ([(3,)],), ([(3, 3)],)

CASES = [
    sampler("uniform", moments(lambda x: stats.uniform(0, x)), rising, 0),
    sampler("normal", moments(lambda x: stats.norm(1, x)), rising, 1),
    sampler("laplace", moments(lambda x: stats.laplace(1, x)), rising, 1),
    sampler("exponential", moments(lambda x: stats.expon(0, x)), rising),
    sampler("gamma", moments(stats.gamma), rising),
    sampler("beta", moments(lambda x: stats.beta(2, x)), rising, 2),
    sampler("chisquare", moments(stats.chi2), rising),
    sampler(
        "standard_t",
        lambda x: (0, np.fmin(stats.t.var(x), np.inf)),
        lambda shape: 3 + rising(shape),
    ),
    sampler("f", moments(lambda x: stats.f(x, 12)), rising, dfden=12),
    sampler("poisson", moments(stats.poisson), rising),
    sampler("integers", moments(lambda x: stats.randint(0, x)), rising, 0, dtypes="i32"),
    sampler("bernoulli", moments(stats.bernoulli), chance),
    sampler("binomial", moments(lambda x: stats.binom(40, x)), chance, 40),
    sampler(
        "dirichlet",
        lambda x: (stats.dirichlet.mean(x), stats.dirichlet.var(x)),
        rising,
        shapes=VECTOR,
    ),
    sampler(
        "multinomial",
        moments(lambda x: stats.binom(9, [*x[:2], 1 - x[1]])),
        two_outcomes,
        9,
        shapes=VECTOR,
    ),
    sampler("multivariate_normal", lambda x: (1, np.diag(x)), covariance, [1, 1, 1], shapes=MATRIX),
    sampler(
        "wishart",
        lambda x: (5 * x, 5 * (x**2 + np.outer(np.diag(x), np.diag(x)))),
        covariance,
        5,
        shapes=MATRIX,
    ),
    Case(
        "random.categorical",
        lambda x: weft.unique(weft.random.categorical(x, 500)),
        np.flatnonzero,
        VECTOR,
        (lambda normal, rng: np.array([1.0, 0, 2]) + 0 * normal,),
        nan=False,
        core=1,
    ),
    Case("random.choice", chosen, np.unique, [[(1,)], [(7,)]], nan=False),
    Case(
        "random.permutation",
        lambda x: weft.sort(weft.random.permutation(x)),
        np.sort,
        [[(0,)], [(67,)]],
    ),
]
