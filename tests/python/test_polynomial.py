"""Polynomials and convolution: zeros at the ends, long vectors and NumPy's keywords."""

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose, assert_array_equal
from weft.errors import LinAlgError, ShapeError

COEFFICIENTS = [[0, 0, 1, -3, 2, 0, 0], [1, 0, 1], [2, 0], [0, 5], [0, 0], [], [1, -2j, 0]]


@pytest.mark.parametrize("p", COEFFICIENTS)
def test_roots_with_zeros_at_either_end(p):
    ours, expected = weft.roots(np.array(p) * 1.0).numpy(), np.roots(p)
    assert ours.dtype == expected.dtype
    assert_allclose(ours, expected, atol=1e-14)


def test_a_root_at_zero_has_a_gradient():
    p = weft.tensor(np.array([1.0, -2, 0]), requires_grad=True)
    weft.roots(p).min().backward()
    assert_allclose(p.grad.numpy(), [0, 0, 0.5], atol=1e-14)


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("polymul", ([0, 0, 1, 2], [0, 3])),
        ("polymul", ([0, 0], [1, 3])),
        ("polydiv", ([1, 0, 0, -1], [1, 0, -1])),
        ("polydiv", ([1, 0, -1, 3], [1, 0, -1])),
        ("polydiv", ([2, 4], 2)),
        ("polyder", ([1, 2], 5)),
        ("polyint", ([3, 2], 3, [1, 2, 3])),
        ("polyint", ([3, 2], 2, 7)),
        ("polyval", ([3, 0, 1], 5)),
        ("polyval", ([], [1.0, 2])),
        ("poly", ([1 + 2j, 3, 1 - 2j],)),
        ("poly", ([],)),
        ("vander", ([1, 2, 3], 0)),
        ("convolve", ([True, False, True], [True, False])),
    ],
)
def test_lists_and_numbers(name, arguments):
    results = [getattr(library, name)(*arguments) for library in (weft, np)]
    for ours, expected in zip(*(x if isinstance(x, tuple) else [x] for x in results), strict=True):
        assert ours.shape == np.shape(expected)
        assert ours.numpy().dtype.kind == np.asarray(expected).dtype.kind
        assert_allclose(ours.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize("device, dtype", [("cpu", "f8"), ("cpu", "c16"), ("gpu", "f4")])
def test_long_convolutions(device, dtype):
    rng = np.random.default_rng(0)
    a, v = (rng.standard_normal((n, 2)).view("c16")[:, 0] for n in (700, 3001))
    a, v = ((x if dtype == "c16" else x.real).astype(dtype) for x in (a, v))
    for name, mode in [("convolve", "full"), ("convolve", "valid"), ("correlate", "same")]:
        ours = getattr(weft, name)(weft.tensor(a, device), v, mode)
        assert_allclose(ours.numpy(), getattr(np, name)(a, v, mode), atol=2e3 * np.finfo(dtype).eps)


def test_long_convolutions_keep_integers_exact_and_nan_local():
    a, v = np.arange(9000) * 10**9, np.arange(500)
    assert_array_equal(weft.convolve(a, v).numpy(), np.convolve(a, v))
    signal = np.where(np.arange(9000) == 4000, np.nan, 1)
    assert_allclose(weft.convolve(signal, v * 1.0).numpy(), np.convolve(signal, v))


@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize("keywords", [{"full": True}, {"cov": True}, {"cov": "unscaled"}])
def test_polyfit_keywords(columns, keywords):
    rng = np.random.default_rng(0)
    x, y, w = rng.uniform(0, 50, 20), rng.standard_normal((20, *columns)), rng.uniform(1, 2, 20)
    results = (library.polyfit(x, y, 3, w=w, **keywords) for library in (weft, np))
    for ours, expected in zip(*results, strict=True):
        assert np.shape(ours) == np.shape(expected)
        assert_allclose(np.asarray(ours), expected, rtol=1e-9)


def test_errors():
    with pytest.raises(ShapeError, match="empty"):
        weft.convolve([], [1])
    with pytest.raises(ShapeError, match="vector"):
        weft.roots(np.eye(2))
    with pytest.raises(LinAlgError, match="NaN"):
        weft.roots([1, np.nan])
    with pytest.raises(ShapeError, match="polyfit"):
        weft.polyfit([1, 2], [1, 2, 3], 1)
    with pytest.raises(ValueError, match="mode"):
        weft.correlate([1], [1], "wrap")
