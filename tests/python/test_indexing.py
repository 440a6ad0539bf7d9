"""Indexing beyond the op suite: errors, indices on a GPU, crowded scatters and derivatives."""

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose, assert_array_equal
from weft.errors import ArgumentError, ShapeError

both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


@both_devices
@pytest.mark.parametrize("dtype", ["i8", "u8", "i4", "u4", "i2", "u1"])
def test_indices_of_any_dtype_are_checked(device, dtype):
    x = weft.tensor([10.0, 20.0, 30.0], device)
    good = np.array([2, 0, -2 if dtype[0] == "i" else 1], dtype)
    assert x[weft.tensor(good, device)].tolist() == [30, 10, 20]
    limits = np.iinfo(dtype)
    for bad in {3, limits.max, limits.min or 3, 2**32 if limits.bits == 64 else 3}:
        computed = weft.tensor(np.array([0, bad], dtype), device).copy()
        with pytest.raises(IndexError, match="outside an axis of size 3"):
            x[computed]
        with pytest.raises(IndexError):
            x[computed] = 0
    assert x.tolist() == [10, 20, 30]


@both_devices
def test_functions_check_indices_that_came_from_the_host(device):
    x = weft.zeros((2, 3), device=device)
    for indices in ([[3]], weft.tensor([[3]], device), weft.tensor(np.array([[-4]]), device)):
        with pytest.raises(IndexError, match=r"\[gather\] index -?\d is outside"):
            weft.gather(x, 1, indices)


@both_devices
@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: x[[0, 1], [0, 1, 2]], IndexError, "do not broadcast"),
        (lambda x: x[np.ones(3, bool)], IndexError, "does not fit"),
        (lambda x: x[x], IndexError, "integers or booleans"),
        (lambda x: x[:0][[0]], IndexError, "size 0"),
        (lambda x: x.__setitem__([0], [1, 2]), ShapeError, "do not broadcast"),
        (lambda x: weft.broadcast_to(x, (2, 2, 3)).__setitem__([0], 1), ArgumentError, "repeats"),
        (lambda x: weft.gather(x, 0, [0]), ShapeError, "as many axes"),
        (lambda x: weft.gather(x, 1, [[0]] * 3), ShapeError, "do not fit"),
        (lambda x: weft.take(x, [0.5]), ArgumentError, "must be integers"),
        (lambda x: weft.scatter_reduce(x, 0, [[0]], 1, "median"), ArgumentError, "median"),
        (lambda x: weft.compress([0, 0, 1], x, 0), IndexError, "outside"),
        (lambda x: weft.masked_scatter(x, x > 0, [1]), ShapeError, "only 1"),
        (lambda x: weft.nonzero(x[0, 0]), ShapeError, "without axes"),
        (lambda x: weft.bincount(-x[0].astype("i32")), ArgumentError, "negative"),
        (lambda x: weft.bincount(x[0]), ArgumentError, "integers"),
        (lambda x: weft.searchsorted(x, x[0]), ShapeError, "must be a vector"),
        (lambda x: weft.digitize(x, [0, 2, 1]), ArgumentError, "rise or fall"),
    ],
)
def test_errors_name_the_cause(device, call, kind, text):
    with pytest.raises(kind, match=text):
        call(weft.ones((2, 3), device=device))


@both_devices
def test_assignment_reads_before_it_writes(device):
    array = np.array([1, 2, 3, 4, 0], np.int32)
    x = weft.tensor(array, device)
    x[[1, 2, 3, 4]] = x[:4]
    assert x.tolist() == [1, 1, 2, 3, 4]
    x = weft.tensor(array, device)
    x[x] = [4, 3, 2, 1, 0]
    assert x.tolist() == [0, 4, 3, 2, 1]
    x[x > 2] *= -1
    assert x.tolist() == [0, -4, -3, 2, 1]


def test_indexing_costs_only_what_it_touches():
    endless = weft.broadcast_to(weft.arange(5.0)[:, None, None], (5, 2**30, 2**20))
    assert endless[[3, 4], [7, -1], :2].tolist() == [[3, 3], [4, 4]]


def test_assignment_in_a_graph_is_refused_or_seen():
    x = weft.tensor([1.0, 2.0, 3.0], requires_grad=True)
    for destination, value in ((x * 1, 0), (weft.zeros(3), x[0])):
        for key in ([0], 0, weft.tensor([True, False, False])):
            with pytest.raises(ArgumentError, match="in a graph"):
                destination[key] = value
    indices = weft.tensor([0, 1])
    picked = x[indices].sum()
    indices[[0]] = 2
    with pytest.raises(weft.Error, match="changed"):
        picked.backward()


@both_devices
def test_crowded_scatters_are_accurate_and_repeat(device):
    rng = np.random.default_rng(0)
    places, values = rng.integers(0, 3, 100_000), rng.random(100_000, np.float32)
    x, source = weft.zeros(3, device=device), weft.tensor(values, device)
    sums = [weft.scatter_add(x, 0, places, source).numpy() for _ in range(2)]
    assert_array_equal(*sums)
    assert_allclose(sums[0], np.bincount(places, values), rtol=5e-7)
    last = [values[places == place][-1] for place in range(3)]
    assert_array_equal(weft.scatter(x, 0, places, source).numpy(), last)
    assert weft.index_add(x.astype("f16"), 0, [0] * 4096, 1).tolist() == [4096, 0, 0]


@both_devices
def test_elements_keep_every_bit(device):
    rng = np.random.default_rng(0)
    for dtype in ("f2", "f4", "f8", "c8", "c16"):
        array = rng.integers(0, 256, (5, 96), np.uint8).view(dtype)
        x = weft.tensor(array, device)
        assert x[[4, 1], [0, -1]].numpy().tobytes() == array[[4, 1], [0, -1]].tobytes()
        array[[0, 3, 0]], x[[0, 3, 0]] = array[[1, 2, 4]], x[[1, 2, 4]]
        assert x.numpy().tobytes() == array.tobytes()


PLACES = np.array([[0, 2, 2, 0, 2], [1, 1, 3, 0, 1]])
FUNCTIONS = [
    lambda x, v: weft.take_along_axis(x, PLACES, 1) * v,
    lambda x, v: weft.scatter(x, 1, PLACES, v),
    lambda x, v: weft.index_put(x, [x > 0], v[0, 0]),
    lambda x, v: weft.prod(x, 1) * weft.prod(v),
    *(
        lambda x, v, how=(reduce, own): weft.scatter_reduce(x, 1, PLACES, v, *how)
        for reduce in ("sum", "prod", "mean", "amax")
        for own in (True, False)
    ),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_tangents_and_second_derivatives(function):
    rng = np.random.default_rng(0)
    point, direction = ([rng.standard_normal((2, n)) for n in (4, 5)] for _ in range(2))

    def at(step, tracked=False):
        moved = (x + step * d for x, d in zip(point, direction, strict=True))
        return [weft.tensor(x, requires_grad=tracked) for x in moved]

    def slope(step):
        inputs = at(step, tracked=True)
        found = weft.grad(weft.square(function(*inputs)).sum(), inputs, create_graph=True)
        return sum((g * d).sum() for g, d in zip(found, direction, strict=True)), inputs

    _, tangent = weft.autograd.jvp(function, at(0), [*map(weft.tensor, direction)])
    change = (function(*at(1e-6)) - function(*at(-1e-6))) / 2e-6
    assert_allclose(tangent.numpy(), change.numpy(), atol=1e-7)
    seconds = weft.grad(*slope(0))
    curvature = sum((g * d).sum() for g, d in zip(seconds, direction, strict=True))
    assert_allclose(curvature.item(), (slope(1e-6)[0] - slope(-1e-6)[0]).item() / 2e-6, rtol=1e-6)


def test_gradients_at_zeros_and_ties():
    x = weft.tensor([2.0, 5.0], requires_grad=True)
    values = weft.tensor([0.0, 3.0, 5.0], requires_grad=True)
    for reduce, expected in [("prod", [0, 5, 6, 0, 5]), ("amax", [0, 0.5, 0, 1, 0.5])]:
        total = weft.scatter_reduce(x, 0, [0, 0, 1], values, reduce).sum()
        assert weft.concatenate(weft.grad(total, [x, values])).tolist() == expected


@both_devices
def test_methods_modes_and_small_arguments(device):
    array = np.array([[3, 0, 1], [0, 7, 3]], np.float32)
    for call in (
        lambda f, x: x.take([-7, 8], mode="wrap"),
        lambda f, x: x.take([-7, 8], 1, mode="clip"),
        lambda f, x: x.nonzero()[1],
        lambda f, x: x.compress([True, False], 0),
        lambda f, x: x[1, :2].searchsorted(2.5),
        lambda f, x: f.isin(x, [3, 7], invert=True),
        lambda f, x: f.unique(x, axis=1),
        lambda f, x: x[True, [1]],
        lambda f, x: x[False],
    ):
        assert_array_equal(call(weft, weft.tensor(array, device)).numpy(), call(np, array))


def test_long_and_awkward_reductions_on_the_cpu():
    rng = np.random.default_rng(0)
    for dtype in ("?", "u1", "i2", "i4", "u4", "i8", "f4", "f8"):
        for shape in ((70_001,), (1301, 19), (3001, 3), (2, 2503), (3, 41, 2), (50, 3, 500)):
            array = rng.integers(-100, 100, shape).astype(dtype)
            x = weft.tensor(array)
            for axis in (None, *range(len(shape)), (0, -1))[: 5 if len(shape) == 3 else -1]:
                for name in ("sum", "max", "min", "argmax", "argmin", "all"):
                    if "arg" in name and axis == (0, -1):
                        continue
                    found = getattr(x, name)(axis).numpy()
                    assert_array_equal(found, getattr(array, name)(axis).astype(found.dtype))
                assert_allclose(x.mean(axis).numpy(), array.mean(axis, "f8"), rtol=1e-6)
                assert_allclose(x.var(axis).numpy(), array.var(axis, "f8"), rtol=1e-5)
    assert weft.tensor(np.full(3, 2**31 - 1, "i4")).sum(dtype="i64").item() == 3 * (2**31 - 1)
