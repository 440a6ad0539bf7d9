"""Fourier transforms of the lengths and layouts that take different paths, against SciPy."""

import numpy as np
import pytest
import scipy.fft
import weft
from weft.errors import ArgumentError, ShapeError

# The relative error in the 2-norm that docs/fft.md promises.
BOUNDS = {"f4": 5e-7, "f8": 1.5e-15}


def assert_transform(name, shape, device, precision="f4", **keywords):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape).astype(precision)
    if not name.startswith(("rfft", "ihfft")):
        x = x + 1j * rng.standard_normal(shape).astype(precision)
    expected = getattr(scipy.fft, name)(x.astype(np.result_type(x, "f8")), **keywords)
    ours = getattr(weft.fft, name)(weft.tensor(x, device), **keywords).numpy()
    assert ours.shape == expected.shape and ours.real.dtype == precision
    error = np.linalg.norm(ours - expected) / np.linalg.norm(expected)
    assert error < BOUNDS[precision], (name, shape, keywords)


@pytest.mark.parametrize("precision", BOUNDS)
def test_every_short_length_on_the_cpu(precision):
    for n in [*range(1, 300), 1000, 2187, 4096, 4097, 8192, 10007, 20014, 65536, 100000]:
        for rows in (1, 19 if n < 5000 else 2):
            for name in ("fft", "ifft", "rfft", "ihfft"):
                assert_transform(name, (rows, n), "cpu", precision)
            for name in ("irfft", "hfft"):
                assert_transform(name, (rows, n // 2 + 1), "cpu", precision, n=n)
        for name in ("ifft", "rfft", "irfft"):
            assert_transform(name, (n, 19 if n < 5000 else 2), "cpu", precision, n=n, axis=0)


@pytest.mark.parametrize("n", [1, 16, 31, 37, 64, 143, 1000, 1024, 2187, 4096, 6000, 65536])
def test_rows_on_the_gpu(n):
    assert_transform("fft", (5, n), "gpu")
    assert_transform("ifft", (5, n), "gpu")


@pytest.mark.parametrize("n", [2, 37, 45, 74, 200, 2048, 12000])
def test_real_rows_on_the_gpu(n):
    for name in ("rfft", "ihfft", "irfft", "hfft"):
        assert_transform(name, (3, n), "gpu", n=n)


@pytest.mark.parametrize("shape", [(2, 256, 19), (1, 1200, 3), (2, 37, 5)])
def test_columns_on_the_gpu(shape):
    for name in ("fft", "rfft", "irfft"):
        assert_transform(name, shape, "gpu", n=shape[1], axis=1)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_prime_whose_square_passes_32_bits(device):
    assert_transform("fft", (70001,), device)


def test_three_passes_on_the_gpu():
    assert_transform("fft", (1 << 21,), "gpu")


def test_results_do_not_depend_on_the_pieces_of_a_batch():
    x = weft.tensor(np.random.default_rng(0).standard_normal((600, 8192), "f4"))
    np.testing.assert_array_equal(weft.fft.fft(x)[-8:].numpy(), weft.fft.fft(x[-8:]).numpy())


def test_arrays_and_lists_are_taken():
    np.testing.assert_allclose(weft.fft.fft([1, 2, 3]).numpy(), np.fft.fft([1, 2, 3]), rtol=1e-6)
    assert weft.fft.rfft(np.ones(4)).dtype == "c128"
    assert weft.fft.fftn(np.ones((3, 4)), s=(-1, 2)).shape == (3, 2)
    assert weft.fft.fft(np.ones((2, 0)), n=3).numpy().tolist() == [[0, 0, 0]] * 2


def test_next_fast_len():
    for target in [*range(400), 10007, 2**31 + 1, 10**15 + 1]:
        for real in (False, True):
            assert weft.fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda x: weft.fft.fft(x, n=0), ArgumentError, "number of points"),
        (lambda x: weft.fft.fft(x, n=2**40), ArgumentError, "number of points"),
        (lambda x: weft.fft.irfft(x[:, :1]), ArgumentError, "number of points"),
        (lambda x: weft.fft.fft(x, axis=2), ShapeError, "axis"),
        (lambda x: weft.fft.fft2(x[0]), ShapeError, "axis"),
        (lambda x: weft.fft.fft(x, norm="unit"), ArgumentError, "norm"),
        (lambda x: weft.fft.rfft(weft.fft.fft(x)), ArgumentError, "real"),
        (lambda x: weft.fft.fftn(x, s=(2,), axes=(0, 1)), ArgumentError, "differ"),
        (lambda x: weft.fft.fftn(x, axes=(1, -1)), ArgumentError, "twice"),
        (lambda x: weft.fft.rfftn(x, axes=()), ArgumentError, "one axis"),
        (lambda x: weft.fft.fftfreq(0), ArgumentError, "positive"),
        (lambda x: weft.fft.next_fast_len(-1), ArgumentError, "target"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call(weft.ones((3, 4)))
