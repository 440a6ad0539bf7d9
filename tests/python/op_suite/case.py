"""A row of the op suite, and the shapes and values that rows share."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import weft

ANY = [(), (0,), (3, 0, 2), (1,), (67,), (5, 33), (2, 3, 257)]
ONE = [[shape] for shape in ANY]
SAME_PAIRS = [[shape, shape] for shape in ANY]
PAIRS = [*SAME_PAIRS, [(4, 1, 5), (3, 1)], [(), (7,)], [(0, 1), (3,)]]
TRIPLES = [[shape] * 3 for shape in ANY] + [[(4, 1, 5), (3, 1), ()]]
CUBES = [[(2, 3, 257)], [(1, 1, 1)], [(5, 7, 3)]]
CUBES_OR_EMPTY = [*CUBES, [(0, 3, 2)]]


@dataclass
class Case:
    """Either function may return a tuple of results.

    The oracle gets the very values that Weft gets, but in 64 bits.
    """

    name: str  # the path from `weft`, such as "linalg.solve", then perhaps a variant after a space
    ours: Callable
    oracle: Callable
    shapes: list  # each entry holds one shape for each argument
    # One for each argument; the last serves the rest. Each is values(normal, rng), where `normal`
    # has the argument's shape, and is complex for a complex dtype. Floating results are rounded to
    # the dtype under test. Integer and boolean ones become i32 and bool under every dtype.
    values: tuple = (lambda normal, rng: normal,)
    dtypes: str = "f32"  # those that every run checks. The table in the docs checks them all
    # Whether f32, f64 and complex arguments get gradients. They are compared with PyTorch's where
    # that is the oracle, and else with differences of the oracle.
    gradient: bool = False
    torch: bool = False  # the oracle takes and gives PyTorch's tensors
    nan: bool = True  # whether arguments may hold NaN and infinities
    core: int = 0  # last axes whose values belong together, and so cannot repeat by broadcasting
    # What rounding may cost, in units of the least precise dtype's epsilon, relative to each
    # result's own size plus `floor`. Give the reason beside a row that raises either.
    ulps: float = 100
    floor: float = 1
    host: bool = False  # it computes on the CPU wherever its arguments are

    @property
    def op(self):
        return self.name.split()[0]


def like(library, name, shapes, call=lambda f, *xs: f(*xs), **options):
    """For a function with the name and arguments of a library's, such as np or scipy."""
    ours, oracle = (attrgetter(name.split()[0])(module) for module in (weft, library))
    return Case(name, lambda *xs: call(ours, *xs), lambda *xs: call(oracle, *xs), shapes, **options)


def like_numpy(name, shapes, call=lambda f, *xs: f(*xs), **options):
    return like(np, name, shapes, call, **options)


def expression(name, function, shapes, **options):
    """For operators and methods, which read the same on a tensor and on an array."""
    return Case(name, function, function, shapes, **options)


def normal(values, rng):
    return values


def positive(values, rng):
    return np.abs(values) + 0.1


def between(low, high):
    return lambda values, rng: rng.uniform(low, high, values.shape)


def with_ties(values, rng):
    return np.round(values * 3)


def indices(limit):
    return lambda values, rng: rng.integers(0, limit, values.shape)


def mask(values, rng):
    return values.real > 0
