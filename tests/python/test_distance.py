"""What the op suite's rows do not reach of distances."""

import numpy as np
import pytest
import weft
from scipy.spatial import distance
from weft.errors import ArgumentError, ShapeError

both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


@both_devices
def test_near_points_far_from_the_origin_keep_their_digits(device):
    x = (1000 + np.random.default_rng(0).standard_normal((9, 33)) / 1000).astype("f4")
    ours = weft.cdist(weft.tensor(x, device), x).numpy()
    np.testing.assert_allclose(ours, distance.cdist(x, x), rtol=1e-6)
    large = weft.tensor([[2**30], [2**30 + 1]], device)
    assert weft.pdist(large, "hamming").tolist() == [1]


@both_devices
@pytest.mark.parametrize("keywords", [{}, {"p": 1.5}, {"metric": "canberra"}])
def test_coinciding_points_have_no_gradient(device, keywords):
    x = weft.tensor([[0.0, 1], [0, 1]], device, True)
    weft.cdist(x, x, **keywords).sum().backward()
    assert not x.grad.numpy().any()


def test_forward_mode_and_second_derivatives():
    a, b, step = np.random.default_rng(1).standard_normal((3, 5, 4))

    def slope(x):
        leaf = weft.tensor(x, requires_grad=True)
        return leaf, weft.grad(weft.cdist(leaf, b).sum(), [leaf], create_graph=True)[0]

    tangent = weft.autograd.jvp(lambda x: weft.cdist(x, b), [weft.tensor(a)], [weft.tensor(step)])[
        1
    ]
    expected = distance.cdist(a + 1e-6 * step, b) - distance.cdist(a - 1e-6 * step, b)
    np.testing.assert_allclose(tangent.numpy(), expected / 2e-6, atol=1e-7)
    leaf, gradient = slope(a)
    expected = (slope(a + 1e-6 * step)[1] - slope(a - 1e-6 * step)[1]).numpy() / 2e-6
    found = weft.grad(gradient, [leaf], weft.tensor(step))[0]
    np.testing.assert_allclose(found.numpy(), expected, atol=1e-7)


def test_pdist_over_several_strips():
    x = np.random.default_rng(2).standard_normal((2200, 2))
    np.testing.assert_allclose(weft.pdist(x).numpy(), distance.pdist(x))


def test_a_singular_inverse_covariance():
    x, inverse = np.random.default_rng(3).standard_normal((6, 3)), np.diag([2.0, 0, 1])
    ours = weft.pdist(x, "mahalanobis", VI=inverse).numpy()
    np.testing.assert_allclose(ours, distance.pdist(x, "mahalanobis", VI=inverse))


@pytest.mark.parametrize(
    "error, words, call",
    [
        (ShapeError, "differ in length", lambda x: weft.cdist(x, x.T)),
        (ShapeError, "rows of a matrix", lambda x: weft.pdist(x[0])),
        (ArgumentError, "euclidean, sqeuclidean", lambda x: weft.pdist(x, "nearest")),
        (ArgumentError, "above 0", lambda x: weft.pdist(x, "minkowski", p=0)),
        (ArgumentError, "negative", lambda x: weft.pdist(x, w=[1, -1, 1])),
        (ShapeError, "weights must", lambda x: weft.pdist(x, w=[1])),
        (ArgumentError, "singular covariance", lambda x: weft.pdist(x, "mahalanobis")),
        (ShapeError, "for any n", lambda x: weft.squareform(x[:, 0])),
        (ArgumentError, "symmetric", lambda x: weft.squareform(weft.tri(2, k=-1))),
        (ArgumentError, "diagonal", lambda x: weft.squareform(weft.eye(2))),
    ],
)
def test_bad_arguments_are_named(error, words, call):
    with pytest.raises(error, match=words):
        call(weft.ones((2, 3)))
