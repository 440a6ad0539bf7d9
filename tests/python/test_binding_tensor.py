"""Tensors in Python: conversion, indexing, DLPack, errors and autograd."""

import copy
import gc
import operator
import pickle

import numpy as np
import pytest
import torch
import weft
from numpy.testing import assert_array_equal

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64".split()


@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_keep_their_values_and_dtype(dtype):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype)
    swapped = array.astype(array.dtype.newbyteorder())
    for data in (
        array,
        array.T[::-1],
        array[:0],
        array[1, 1, 1],
        np.broadcast_to(array, (2, 2, 3, 4)),
    ):
        assert_array_equal(weft.tensor(data).numpy(), data, strict=True)
    assert_array_equal(weft.tensor(swapped).numpy(), array, strict=True)
    x = weft.tensor(array)
    x[[1], ::-1] = x[[0]]
    array[[1], ::-1] = array[[0]]
    assert_array_equal(x.numpy(), array, strict=True)


def test_lists_and_dtype_names():
    found = [weft.tensor(data).dtype for data in ([[1.5]], [1], [2**40], [True], 2.0, [])]
    assert found == ["f32", "i32", "i64", "bool", "f32", "f32"]
    assert weft.tensor([0.1], dtype="float64").item() == 0.1
    assert weft.tensor([1.001], dtype=weft.bfloat16).tolist() == [1.0]
    blocks = weft.tensor(np.ones((2, 32)), dtype="q8_0")
    assert blocks.dtype == "q8_0" and np.allclose(blocks.numpy(), 1, atol=1e-3)
    assert all(weft.empty((1, 256), dtype).dtype is dtype for dtype in weft.DType)


def test_tensor_and_numpy_copy_but_asarray_shares():
    array = np.zeros(3, np.float32)
    x = weft.tensor(array)
    array[0] = x.numpy()[1] = np.asarray(x)[2] = 1
    assert x.tolist() == [0, 0, 1]
    assert weft.asarray(x).tolist() == [0, 0, 1] and not weft.shares_memory(weft.tensor(x), x)
    with pytest.raises(ValueError, match="needs a copy"):
        np.asarray(x, np.float64, copy=False)


def test_python_protocols():
    x = weft.tensor([[1.5, 2], [3, 4]], requires_grad=True)
    assert repr(x) == "tensor([[1.5, 2. ],\n        [3. , 4. ]], dtype=f32, requires_grad=True)"
    assert (len(x), f"{x.sum():.2f}", int(x[1, 0]), bool(x[0, 0] > 2)) == (2, "10.50", 3, False)
    assert [row.tolist() for row in x] == x.tolist() and "abc"[weft.tensor(1)] == "b"
    assert 3 in x and 5 not in x and x in {x}
    assert x != "text" and (np.ones(2, np.float32) + x).requires_grad
    for twin in (copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        assert twin.tolist() == x.tolist() and twin.requires_grad


@pytest.mark.parametrize("name", ["iadd", "isub", "imul", "itruediv", "ipow", "imatmul"])
def test_in_place_operators_change_the_memory(name):
    array = np.float32([[1, 2], [3, 4]])
    x = weft.tensor(array)
    view = x[:]
    assert getattr(operator, name)(view, x.T) is view
    np.testing.assert_allclose(x.numpy(), getattr(operator, name)(array, array.T.copy()), 1e-6)


def random_entry(rng, sizes):
    """One entry of a key for the axes of these sizes, and how many of them it takes."""
    size, kind = sizes[0], rng.integers(8)
    if kind == 0:
        return None, 0
    if kind == 1:
        return int(rng.integers(-size - 1, size + 1)), 1
    if kind == 2 and size:
        return rng.integers(-size, size, [(), (2,), (3, 1), (1, 2), (0,)][rng.integers(5)]), 1
    if kind == 3:
        count = rng.integers(1, min(len(sizes), 2) + 1)
        return rng.random(sizes[:count]) < 0.5, count
    start, stop = (rng.choice([None, *range(-6, 7)]) for _ in range(2))
    return slice(start, stop, rng.choice([None, 1, 2, -1, -3, 10**20])) if kind > 5 else slice(
        None, None, rng.choice([1, -1])
    ), 1


def random_key(rng, shape):
    key, axis, may_skip = [], 0, True
    while axis < len(shape) and rng.random() < 0.9 and len(key) < 4:
        entry, taken = random_entry(rng, shape[axis:])
        if may_skip and rng.random() < 0.15:
            entry, taken, may_skip = ..., rng.integers(2), False
        key.append(entry)
        axis += taken
    return tuple(key)


@pytest.mark.parametrize(("device", "trials"), [("cpu", 3000), ("gpu", 6)])
def test_random_indexing_matches_numpy(device, trials):
    rng = np.random.default_rng(1)
    for _ in range(trials):
        shape = tuple(rng.choice([0, 1, 2, 3, 5], rng.integers(5), p=[0.04, 0.16, 0.2, 0.3, 0.3]))
        array, key = np.asarray(rng.standard_normal(shape), np.float32), random_key(rng, shape)
        x = weft.tensor(array, device)
        try:
            expected = array[key]
        except IndexError:
            with pytest.raises(IndexError):
                x[key]
            continue
        assert_array_equal(x[key].numpy(), expected, f"{shape} {key}", strict=True)
        value = rng.standard_normal(expected.shape[rng.integers(expected.ndim + 1) :])
        array[key] = x[key] = value
        assert_array_equal(x.numpy(), array, f"{shape} {key}")


def test_indexing_is_differentiable_and_takes_tensors():
    x = weft.tensor(np.arange(6.0).reshape(2, 3), requires_grad=True)
    (x[weft.tensor([1, 1]), ::-2].sum() + x[x < 1].sum()).backward()
    assert x.grad.tolist() == [[1, 0, 0], [2, 0, 2]]


@pytest.mark.parametrize("library", [np, torch])
def test_dlpack_shares_memory_both_ways(library):
    theirs = library.arange(12.0).reshape(3, 4)
    ours = weft.from_dlpack(theirs.T[1:])
    ours[0, 0] = -1
    back = library.from_dlpack(ours[:, ::2])
    back[2, 1] = -2
    assert (theirs[0, 1], theirs[2, 3], ours[2, 2].item()) == (-1, -2, -2)
    weft.from_dlpack(theirs, copy=True)[:] = 0
    expected = theirs.T[1:, ::2].tolist()
    del theirs, ours
    gc.collect()
    assert back.tolist() == expected and expected[0] == [-1, 9]


def test_dlpack_edges():
    halves = torch.tensor([1.5, -3], dtype=torch.bfloat16)
    assert torch.equal(torch.from_dlpack(weft.from_dlpack(halves) * 1), halves)
    assert np.from_dlpack(weft.zeros((0, 2))).shape == (0, 2)
    for array in (np.arange(3.0)[::-1], np.frombuffer(bytes(16))):
        assert weft.from_dlpack(array).tolist() == array.tolist()
        with pytest.raises(BufferError):
            weft.from_dlpack(array, copy=False)
    on_gpu = weft.tensor([1.0], "gpu")
    assert np.from_dlpack(on_gpu, device="cpu").tolist() == [1]
    with pytest.raises(BufferError, match="only CPU memory"):
        on_gpu.__dlpack__()


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: x + weft.ones(2), ValueError, "broadcast"),
        (lambda x: x[3], IndexError, "3 is outside"),
        (lambda x: x[[0.5]], IndexError, "float64"),
        (lambda x: x & x, ValueError, "booleans"),
        (lambda x: x.astype("i32") + 2**31, ValueError, "outside the range of i32"),
        (lambda x: x.item(), ValueError, "not one number"),
        (lambda x: x.astype("complex32"), NotImplementedError, "complex32"),
        (lambda x: weft.tensor(["a"]), NotImplementedError, "no dtype"),
        (lambda x: x.to("tpu"), ValueError, "tpu"),
        (lambda x: x.to("gpu:99"), RuntimeError, "99"),
        (lambda x: weft.zeros(2**45), MemoryError, "128.0 TiB"),
        (lambda x: weft.load_safetensors("absent"), FileNotFoundError, "absent"),
        (lambda x: weft.load_safetensors(__file__), ValueError, "test_binding"),
    ],
)
def test_errors_are_wefts_and_pythons(call, kind, text):
    with pytest.raises(kind, match=text) as caught:
        call(weft.ones(3))
    assert isinstance(caught.value, weft.Error)


def test_recording():
    x = weft.tensor([1.0, 2.0], requires_grad=True)
    total = weft.zeros(())
    for term in x * x:
        total += term
    total.backward()
    with pytest.raises(weft.Error):
        x -= x.grad
    with weft.no_grad():
        x -= x.grad
    x.grad = None
    assert x.tolist() == [-1, -2] and x.grad is None
    assert not weft.no_grad()(lambda: x * 2)().requires_grad and weft.is_grad_enabled()


def test_derivatives():
    x = weft.tensor([1.0, 2.0], requires_grad=True)
    first = weft.grad((x * x * x).sum(), x, create_graph=True)
    assert weft.grad(first.sum(), x).tolist() == [6, 12]
    assert weft.autograd.jvp(weft.multiply, [x, x + 1], [x, x])[1].tolist() == [3, 10]
    assert weft.autograd.jacobian(weft.square, x).tolist() == [[2, 0], [0, 4]]
    assert weft.autograd.hvp(lambda y: (y * y).sum(), x, x).tolist() == [2, 4]
    assert weft.grad(weft.autograd.checkpoint(weft.square, x).sum(), x).tolist() == [2, 4]


def test_custom_gradients():
    x = weft.tensor([1.5, 2.5], requires_grad=True)
    stepped = weft.autograd.custom_gradient(
        lambda a, b: weft.floor(a) * b, lambda gradient, _, a, b: (gradient * b, None)
    )
    result = stepped(x, x)
    assert result.tolist() == [1.5, 5] and weft.grad(result.sum(), x).tolist() == [1.5, 2.5]
    with pytest.raises(ZeroDivisionError):
        weft.autograd.custom_gradient(weft.exp, lambda *_: 1 / 0)(x).sum().backward()


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_numpy_functions_take_tensors(device):
    values = np.float32([[3, 1], [2, 5]])
    x = weft.tensor(values, device)
    assert np.sum(x) == 11 and np.max(x, axis=0).tolist() == [3, 5]
    np.testing.assert_array_equal(np.concatenate([x, values]), np.tile(values, (2, 1)))
    np.testing.assert_array_equal(np.clip(values, a_min=x.T, a_max=4), np.clip(values, values.T, 4))


def test_a_large_transposed_operand_is_read_in_tiles():
    values = np.random.default_rng(0).standard_normal((2, 371, 371), np.float32)
    x = weft.tensor(values, "gpu")
    np.testing.assert_array_equal((x - x.mT).numpy(), values - values.swapaxes(1, 2))
