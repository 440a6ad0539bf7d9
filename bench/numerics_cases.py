"""The work that compare_numerics.py times, written once for Weft, PyTorch and NumPy."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray


@dataclass
class Work:
    group: str
    name: str
    inputs: Callable[[], list[Any]]  # NumPy arrays and SciPy matrices
    run: Callable[..., Any]  # takes the library's module, and then its form of the inputs
    fused: bool = False  # Weft compiles it


@cache
def random_values(count: int) -> NDArray[Any]:
    return np.random.default_rng(0).standard_normal(count + 1024, np.float32)


OFFSETS = itertools.cycle(range(1024))


def normal(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """Another window of one set of draws each time, because drawing takes longer than timing."""
    if np.issubdtype(dtype, np.complexfloating):
        return normal(*shape, 2, dtype=np.float32).view(np.complex64)[..., 0].astype(dtype)
    count = math.prod(shape)
    values = random_values(1 << (count - 1).bit_length())[next(OFFSETS) :]
    return values[:count].reshape(shape).astype(dtype)


def sparse_rows(lengths: NDArray[Any]) -> list[Any]:
    """A square matrix with rows of these lengths in random columns, and a vector."""
    size, count = len(lengths), int(lengths.sum())
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = np.random.default_rng(0).integers(0, size, count, np.int32)
    matrix = scipy.sparse.csr_array((normal(count), columns, starts), (size, size))
    matrix.sum_duplicates()
    return [matrix, normal(size)]


def laplacian(side: int) -> list[Any]:
    offsets = [-side, -1, 0, 1, side]
    matrix = scipy.sparse.diags_array(
        [-1, -1, 4, -1, -1], offsets=offsets, shape=(side**2, side**2), dtype=np.float32
    )
    return [matrix.tocsr(), normal(side**2)]


def power_law(count: int) -> list[Any]:
    weights = 1 / np.arange(1, count // 16 + 1) ** 0.8
    lengths = np.ceil(weights * (count / weights.sum())).astype(np.int64)
    return sparse_rows(np.random.default_rng(0).permutation(lengths))


def all_work(n: int, dtype: type) -> Iterator[Work]:
    """Each has about n elements, a power of four."""
    side = int(n**0.5)
    pairs = np.result_type(dtype, np.complex64).type

    def of(*shapes: tuple[int, ...], kind: type = dtype) -> Callable[[], list[Any]]:
        return lambda: [normal(*shape, dtype=kind) for shape in shapes]

    line, square = (n,), (side, side)
    group = "elementwise"
    yield Work(group, "add", of(line, line), lambda m, x, y: x + y)
    yield Work(group, "multiply by a number", of(line), lambda m, x: x * 2.5)
    yield Work(group, "add a row", of(square, (side,)), lambda m, x, y: x + y)
    yield Work(group, "add a transpose", of(square, square), lambda m, x, y: x + y.T)
    yield Work(group, "less", of(line, line), lambda m, x, y: x < y)
    yield Work(group, "exp", of(line), lambda m, x: m.exp(x))
    yield Work(group, "log", lambda: [abs(of(line)()[0]) + 0.01], lambda m, x: m.log(x))
    yield Work(group, "sin", of(line), lambda m, x: m.sin(x))
    yield Work(group, "tanh", of(line), lambda m, x: m.tanh(x))
    yield Work(group, "arctan2", of(line, line), lambda m, x, y: m.arctan2(x, y))
    yield Work(
        group, "where", lambda: [normal(n) > 0, *of(line, line)()], lambda m, *xs: m.where(*xs)
    )
    yield Work(group, "add, f16", of(line, line, kind=np.float16), lambda m, x, y: x + y)
    yield Work(group, "multiply, complex", of(line, line, kind=pairs), lambda m, x, y: x * y)

    group = "reduction"
    yield Work(group, "sum", of(line), lambda m, x: x.sum())
    yield Work(group, "sum of rows", of(square), lambda m, x: x.sum(1))
    yield Work(group, "sum of columns", of(square), lambda m, x: x.sum(0))
    yield Work(group, "sum of rows of 16", of((n // 16, 16)), lambda m, x: x.sum(1))
    yield Work(group, "max", of(line), lambda m, x: x.max())
    yield Work(group, "argmax of rows", of(square), lambda m, x: x.argmax(1))
    yield Work(group, "var", of(line), lambda m, x: x.var())

    yield Work(
        "fused",
        "tanh(x * y + 1) * x - y",
        of(line, line),
        lambda m, x, y: m.tanh(x * y + 1) * x - y,
        fused=True,
    )
    yield Work(
        "fused", "exp(-(x * 2 + 1)) * 3", of(line), lambda m, x: m.exp(-(x * 2 + 1)) * 3, fused=True
    )

    yield Work("scan", "cumsum", of(line), lambda m, x: x.cumsum(0))
    yield Work("scan", "cumsum of rows", of(square), lambda m, x: x.cumsum(1))
    yield Work("scan", "cumsum of columns", of(square), lambda m, x: x.cumsum(0))

    yield Work("sort", "sort", of(line), lambda m, x: m.sort(x))
    yield Work("sort", "argsort", of(line), lambda m, x: m.argsort(x, stable=True))
    yield Work("sort", "sort of rows", of(square), lambda m, x: m.sort(x))
    yield Work("sort", "sort of rows of 1,024", of((n // 1024, 1024)), lambda m, x: m.sort(x))
    yield Work("sort", "sort of rows of 64", of((n // 64, 64)), lambda m, x: m.sort(x))

    for length in (64, 1000, 1024, 4096, 65536, 1009):
        rows = of((n // length, length), kind=pairs)
        yield Work("fft", f"rows of {length:,}", rows, lambda m, x: m.fft.fft(x))
    yield Work("fft", "one line", of(line, kind=pairs), lambda m, x: m.fft.fft(x))
    yield Work("fft", "fft2", of(square, kind=pairs), lambda m, x: m.fft.fft2(x))
    yield Work("fft", "rfft of rows of 4,096", of((n // 4096, 4096)), lambda m, x: m.fft.rfft(x))
    yield Work("fft", "rfft of one line", of(line), lambda m, x: m.fft.rfft(x))

    for name, inputs in {
        "5-point Laplacian": lambda: laplacian(int((n / 5) ** 0.5)),
        "32 random entries a row": lambda: sparse_rows(np.full(n // 32, 32)),
        "power-law rows": lambda: power_law(n),
    }.items():
        yield Work("spmv", name, inputs, lambda m, a, x: a @ x)
