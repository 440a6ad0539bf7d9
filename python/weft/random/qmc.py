"""Quasi-random points in the unit cube, with the interface of scipy.stats.qmc."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from .._core import Tensor
from .._core import random as _native
from .._dtype import DTypeLike
from ..errors import ArgumentError
from ._engines import BitGenerator, Seed
from ._generator import Generator, default_rng

Source: TypeAlias = Seed | BitGenerator | Generator
_Engine = TypeVar("_Engine", bound="QMCEngine")


class QMCEngine:
    """Points of d dimensions. `seed` is another name for `rng`, from which scrambling draws."""

    def __init__(
        self,
        d: int,
        *,
        scramble: bool = True,
        rng: Source = None,
        seed: Source = None,
        dtype: DTypeLike = "f32",
        device: str = "cpu",
    ) -> None:
        self.d, self.scramble, self.dtype, self.device = d, scramble, dtype, device
        source = default_rng(seed if rng is None else rng)
        self._seed: int = source.integers(2**63, dtype="i64", device="cpu").item()
        self.num_generated = 0
        self._points(0)  # refuses bad settings at once

    def _points(self, n: int) -> Tensor:
        raise NotImplementedError

    def _sequence(self, points: Callable[..., Tensor], n: int) -> Tensor:
        seed = self._seed if self.scramble else None
        return points(n, self.d, self.num_generated, seed, self.dtype, self.device)

    def random(self, n: int = 1) -> Tensor:
        """The next n points, as (n, d)."""
        points = self._points(n)
        self.num_generated += n
        return points

    def reset(self: _Engine) -> _Engine:
        self.num_generated = 0
        return self

    def fast_forward(self: _Engine, n: int) -> _Engine:
        self.num_generated += n
        return self


class Sobol(QMCEngine):
    def _points(self, n: int) -> Tensor:
        return self._sequence(_native.sobol, n)

    def random_base2(self, m: int) -> Tensor:
        """2**m points, which must bring the total to a power of two."""
        total = self.num_generated + 2**m
        if total.bit_count() != 1:
            raise ArgumentError(f"[sobol] {total} points in all are not a power of two")
        return self.random(2**m)


class Halton(QMCEngine):
    def _points(self, n: int) -> Tensor:
        return self._sequence(_native.halton, n)


class LatinHypercube(QMCEngine):
    """Each call of `random` gives a design of its own."""

    def _points(self, n: int) -> Tensor:
        source = default_rng([self._seed, self.num_generated], self.device)
        return _native.latin_hypercube(n, self.d, self.scramble, source._draw(None, self.dtype))
