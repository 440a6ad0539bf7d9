"""Random tensors. The functions draw from each device's own stream, which `seed` restarts."""

from .._core import Tensor
from .._core.random import seed
from . import qmc
from ._engines import PCG64, BitGenerator, Philox, Threefry, Xoshiro256
from ._generator import Generator, default_rng

_devices_own = Generator()

random = _devices_own.random
uniform = _devices_own.uniform
normal = _devices_own.normal
standard_normal = _devices_own.standard_normal
exponential = _devices_own.exponential
standard_exponential = _devices_own.standard_exponential
laplace = _devices_own.laplace
gamma = _devices_own.gamma
standard_gamma = _devices_own.standard_gamma
beta = _devices_own.beta
chisquare = _devices_own.chisquare
standard_t = _devices_own.standard_t
f = _devices_own.f
integers = randint = _devices_own.integers
bernoulli = _devices_own.bernoulli
poisson = _devices_own.poisson
binomial = _devices_own.binomial
multinomial = _devices_own.multinomial
categorical = _devices_own.categorical
dirichlet = _devices_own.dirichlet
multivariate_normal = _devices_own.multivariate_normal
wishart = _devices_own.wishart
permutation = _devices_own.permutation
permuted = _devices_own.permuted
shuffle = _devices_own.shuffle
choice = _devices_own.choice


def rand(*size: int, device: str | None = None) -> Tensor:
    return random(size, device=device)


def randn(*size: int, device: str | None = None) -> Tensor:
    return standard_normal(size, device=device)
