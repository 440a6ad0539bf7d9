"""The distributions, as methods with NumPy's names."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._convert import asarray
from .._core import Tensor, ops
from .._core import random as _native
from .._dtype import DTypeLike, HostValue
from .._select import take, take_along_axis
from ._engines import PCG64, BitGenerator, Philox, Seed, Size, Xoshiro256

Values: TypeAlias = Tensor | HostValue | Sequence[Any]
Type: TypeAlias = DTypeLike | None
Place: TypeAlias = str | None


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer)


class Generator:
    """Draws from an engine, or without one from each device's own stream.

    Parameters broadcast. Results go to `device`: by default that of a parameter on a GPU, else the
    engine's. `check=False` spares parameters on a GPU their check, which waits for it.
    """

    def __init__(self, bit_generator: BitGenerator | None = None, *, check: bool = True) -> None:
        self.bit_generator = bit_generator
        self.check = check

    def _draw(self, size: Size = None, dtype: Type = None, device: Place = None) -> _native.Draw:
        engine = None if self.bit_generator is None else self.bit_generator._engine
        return _native.Draw(size, dtype, device, engine, self.check)

    def _parameter(self, value: Values) -> Any:
        """A list keeps its 64 bits only for a host engine, whose results have as many."""
        if not isinstance(value, Sequence):
            return value
        wide = isinstance(self.bit_generator, PCG64 | Xoshiro256)
        return asarray(np.asarray(value) if wide else value)

    def _tensor(self, value: Values) -> Tensor:
        return asarray(self._parameter(value))

    def _sample(
        self, law: Callable[..., Tensor], parameters: list[Values], *options: Any
    ) -> Tensor:
        return law(*map(self._parameter, parameters), self._draw(*options))

    def _population(self, items: Values, device: Place = None) -> Tensor:
        """Items that are not yet a tensor go to the engine's device."""
        if device is None and self.bit_generator is not None and not isinstance(items, Tensor):
            device = self.bit_generator.device
        return asarray(items, device=device)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Independent generators."""
        parent = self.bit_generator or Philox(self.integers(2**31, size=4).tolist())
        return [Generator(child, check=self.check) for child in parent.spawn(n_children)]

    def random(self, size: Size = None, dtype: Type = None, device: Place = None) -> Tensor:
        return self.uniform(0, 1, size, dtype, device)

    def uniform(
        self,
        low: Values = 0.0,
        high: Values = 1.0,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        return self._sample(_native.uniform, [low, high], size, dtype, device)

    def normal(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        return self._sample(_native.normal, [loc, scale], size, dtype, device)

    def standard_normal(
        self, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self.normal(0, 1, size, dtype, device)

    def exponential(
        self, scale: Values = 1.0, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.exponential, [scale], size, dtype, device)

    def standard_exponential(
        self, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self.exponential(1, size, dtype, device)

    def laplace(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        return self._sample(_native.laplace, [loc, scale], size, dtype, device)

    def gamma(
        self,
        shape: Values,
        scale: Values = 1.0,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        return self._sample(_native.gamma, [shape, scale], size, dtype, device)

    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self.gamma(shape, 1, size, dtype, device)

    def beta(
        self, a: Values, b: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.beta, [a, b], size, dtype, device)

    def chisquare(
        self, df: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.chisquare, [df], size, dtype, device)

    def standard_t(
        self, df: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.standard_t, [df], size, dtype, device)

    def f(
        self,
        dfnum: Values,
        dfden: Values,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        return self._sample(_native.f, [dfnum, dfden], size, dtype, device)

    def bernoulli(
        self, p: Values = 0.5, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.bernoulli, [p], size, dtype, device)

    def poisson(
        self, lam: Values = 1.0, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.poisson, [lam], size, dtype, device)

    def binomial(
        self, n: Values, p: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.binomial, [n, p], size, dtype, device)

    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: Type = None,
        endpoint: bool = False,
        device: Place = None,
    ) -> Tensor:
        if high is None:
            low, high = 0, low
        if isinstance(high, int) and high == 2**64 and not endpoint:  # no u64 holds it
            high, endpoint = high - 1, True
        draw = self._draw(size, dtype, device)
        return _native.integers(self._parameter(low), self._parameter(high), draw, endpoint)

    def multinomial(
        self, n: Values, pvals: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        """How many of n trials fall in each category."""
        return self._sample(_native.multinomial, [n, self._tensor(pvals)], size, dtype, device)

    def categorical(
        self,
        weights: Values,
        count: int = 1,
        replace: bool = True,
        size: Size = None,
        dtype: Type = None,
        device: Place = None,
    ) -> Tensor:
        """Indices (..., count) into weights (..., k), as from PyTorch's multinomial."""
        return _native.categorical(
            self._tensor(weights), count, replace, self._draw(size, dtype, device)
        )

    def dirichlet(
        self, alpha: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return _native.dirichlet(self._tensor(alpha), self._draw(size, dtype, device))

    def multivariate_normal(
        self, mean: Values, cov: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return _native.multivariate_normal(
            self._tensor(mean), self._tensor(cov), self._draw(size, dtype, device)
        )

    def wishart(
        self, df: Values, scale: Values, size: Size = None, dtype: Type = None, device: Place = None
    ) -> Tensor:
        return self._sample(_native.wishart, [df, self._tensor(scale)], size, dtype, device)

    def permutation(self, x: Any, axis: int = 0, device: Place = None) -> Tensor:
        """The indices below a number, or a copy of x, in a random order."""
        if _is_count(x):
            return _native.permutation(operator.index(x), self._draw(device=device))
        return _native.permutation(self._population(x, device), axis, self._draw())

    def permuted(self, x: Values, *, axis: int | None = None) -> Tensor:
        """A copy with every line along the axis in an order of its own."""
        items = self._population(x)
        if axis is None:
            return self.permutation(items.reshape(-1)).reshape(items.shape)
        lines = ops.swapaxes(items, axis, -1)
        draw = self._draw(lines.shape[:-1], device=items.device)
        order = _native.permutation(lines.shape[-1], draw)
        return ops.swapaxes(take_along_axis(lines, order, -1), axis, -1)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders a tensor, an array or a list in place."""
        if isinstance(x, Tensor):
            _native.shuffle(x, axis, self._draw())
        elif isinstance(x, np.ndarray):
            x[...] = x.take(self.permutation(x.shape[axis]).numpy(), axis)
        else:
            x[:] = [x[i] for i in self.permutation(len(x)).tolist()]

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
        device: Place = None,
    ) -> Tensor:
        """Entries of `a`, or indices below it if it is a number. They are always shuffled."""
        chances = None if p is None else self._tensor(p)
        if _is_count(a):
            return _native.choice(
                operator.index(a), replace, chances, self._draw(size, None, device)
            )
        items = self._population(a, device)
        count = ops.swapaxes(items, axis, 0).shape[0]
        return take(items, self.choice(count, size, replace, p, device=items.device), axis)


def default_rng(seed: Seed | BitGenerator | Generator = None, device: str = "cpu") -> Generator:
    """A generator on Philox. Generator(PCG64(seed)) has NumPy's stream instead."""
    if isinstance(seed, Generator):
        return seed
    return Generator(seed if isinstance(seed, BitGenerator) else Philox(seed, device))
