"""Sources of random bits."""

import operator
import secrets
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias, TypeVar

from .._core import Tensor
from .._core import random as _native
from ..errors import ArgumentError

Seed: TypeAlias = int | Sequence[int] | None
Size: TypeAlias = int | Sequence[int] | None
_Engine = TypeVar("_Engine", bound="BitGenerator")


def _words_of(seed: Any) -> list[int]:
    if hasattr(seed, "__len__"):
        return [word for part in seed for word in _words_of(part)]
    number = operator.index(seed)
    if number < 0:
        raise ArgumentError(f"[seed] a seed must be at least 0, not {number}")
    return [number >> shift & 0xFFFFFFFF for shift in range(0, max(number.bit_length(), 1), 32)]


class BitGenerator:
    """Without a seed, it takes one from the operating system. Results go to `device`."""

    _algorithm: ClassVar[_native.Algorithm]

    def __init__(self, seed: Seed = None, device: str = "cpu") -> None:
        self.device = device
        self._entropy = _words_of(secrets.randbits(128) if seed is None else seed)
        self._children = 0
        self._engine = _native.Engine(self._algorithm, self._entropy, device)

    @property
    def state(self) -> dict[str, Any]:
        return {"bit_generator": type(self).__name__, **self._describe(self._engine.state())}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if state.get("bit_generator") != type(self).__name__:
            raise ArgumentError(f"[state] it is not a state of {type(self).__name__}")
        self._engine.set_state(self._words(state))

    def _describe(self, words: list[int]) -> dict[str, Any]:
        return {"state": words}

    def _words(self, state: dict[str, Any]) -> list[int]:
        return list(state["state"])

    def random_raw(self, size: Size = None) -> Tensor:
        """u32 from Philox and Threefry, and u64 from the others."""
        return _native.bits(_native.Draw(size, None, None, self._engine, True))

    def spawn(self: _Engine, n_children: int) -> list[_Engine]:
        """Independent engines, seeded as NumPy seeds them."""
        padded = self._entropy + [0] * (4 - len(self._entropy))
        first, self._children = self._children, self._children + n_children
        return [type(self)([*padded, i], self.device) for i in range(first, self._children)]

    def __getstate__(self) -> tuple[Any, ...]:
        return self._entropy, self.device, self._children, self.state

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        BitGenerator.__init__(self, *saved[:2])
        self._children, self.state = saved[2:]


class Philox(BitGenerator):
    """Philox4x32-10, on any device. NumPy's Philox is the 64-bit one, and so differs."""

    _algorithm = _native.Algorithm.philox


class Threefry(BitGenerator):
    """Threefry4x32-20, on any device."""

    _algorithm = _native.Algorithm.threefry


class PCG64(BitGenerator):
    """NumPy's PCG64, with its seeds and its form of state. It runs on the host."""

    _algorithm = _native.Algorithm.pcg64

    def _describe(self, words: list[int]) -> dict[str, Any]:
        core = {"state": words[0] << 64 | words[1], "inc": words[2] << 64 | words[3]}
        return {"state": core, "has_uint32": words[4], "uinteger": words[5]}

    def _words(self, state: dict[str, Any]) -> list[int]:
        core = [half for key in ("state", "inc") for half in divmod(state["state"][key], 2**64)]
        return [*core, state["has_uint32"], state["uinteger"]]


class Xoshiro256(BitGenerator):
    """xoshiro256**. It runs on the host."""

    _algorithm = _native.Algorithm.xoshiro256

    def _describe(self, words: list[int]) -> dict[str, Any]:
        return {"state": words[:4], "has_uint32": words[4], "uinteger": words[5]}

    def _words(self, state: dict[str, Any]) -> list[int]:
        return [*state["state"], state["has_uint32"], state["uinteger"]]
