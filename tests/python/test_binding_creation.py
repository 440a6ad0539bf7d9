"""Functions that make a tensor from no other."""

import numpy as np
import weft


def assert_matches(ours, expected):
    expected = np.asarray(expected)
    assert ours.shape == expected.shape and ours.dtype.numpy.kind == expected.dtype.kind
    np.testing.assert_allclose(ours.numpy(), expected, rtol=1e-4, atol=2e-5)


def test_creation():
    for name, arguments in [("zeros", [(2, 0)]), ("ones", [3]), ("full", [(2, 3), 1.5])]:
        assert_matches(getattr(weft, name)(*arguments), getattr(np, name)(*arguments))
    for arguments in [(5,), (2, 9, 3), (1, 0, -0.25), (3, 1), (2**40, 2**40 + 2)]:
        assert_matches(weft.arange(*arguments), np.arange(*arguments))
    assert weft.empty((2, 3), np.uint8).dtype == "u8"


def test_random_is_seeded_and_has_its_moments():
    weft.random.seed(3)
    normal = weft.random.normal(2, 3, 20_000).numpy()
    uniform = weft.random.uniform(-1, 5, (100, 200)).numpy()
    np.testing.assert_allclose([normal.mean(), normal.std(), uniform.mean()], [2, 3, 2], atol=0.1)
    assert -1 <= uniform.min() < uniform.max() < 5
    weft.random.seed(3)
    assert (weft.random.normal(2, 3, 20_000).numpy() == normal).all()
