"""Decompositions of tensors whose ranks are known."""

import numpy as np
import pytest
import weft
from weft import decomposition
from weft.errors import ArgumentError, ShapeError

everywhere = pytest.mark.parametrize(
    "device, dtype, accuracy", [("cpu", "f64", 1e-8), ("cpu", "c64", 1e-4), ("gpu", "f32", 1e-4)]
)


def made_of(equation, shapes, device="cpu", dtype="f64"):
    rng = np.random.default_rng(0)
    parts = [rng.standard_normal((*shape, 2)) @ [1, 1j * (dtype == "c64")] for shape in shapes]
    x = np.einsum(equation, *parts)
    return weft.tensor(x if dtype == "c64" else x.real, device, dtype=dtype)


def error_of(fitted, x):
    return np.linalg.norm((fitted - x).numpy()) / np.linalg.norm(x.numpy())


@everywhere
def test_tucker_finds_its_ranks(device, dtype, accuracy):
    x = made_of("abc,ia,jb,kc", [(2, 3, 2), (6, 2), (5, 3), (7, 2)], device, dtype)
    core, factors = fit = decomposition.tucker(x, (2, 3, 2))
    assert fit.converged and core.shape == (2, 3, 2) and error_of(fit.to_tensor(), x) < accuracy
    for u in map(weft.Tensor.numpy, factors):
        np.testing.assert_allclose(u.conj().T @ u, np.eye(u.shape[1]), atol=accuracy)
    rough, refined = decomposition.hosvd(x, 1), decomposition.tucker(x, 1, 3)
    assert refined.relative_error < rough.relative_error
    assert rough.relative_error == pytest.approx(error_of(rough.to_tensor(), x), abs=accuracy)


@everywhere
def test_cp_finds_its_rank(device, dtype, accuracy):
    x = made_of("ir,jr,kr", [(6, 3), (5, 3), (7, 3)], device, dtype)
    fit = decomposition.cp(x, 3)
    assert fit.converged and error_of(fit.to_tensor(), x) < accuracy
    np.testing.assert_allclose(np.linalg.norm(fit.factors[0].numpy(), axis=0), 1, rtol=accuracy)
    early = decomposition.cp(x, 3, 2, "random")
    assert not early.converged and early.iterations == 2 and early.relative_error > accuracy


@everywhere
def test_tensor_train_finds_its_ranks(device, dtype, accuracy):
    x = made_of("ia,ajb,bkc,cl", [(4, 2), (2, 5, 3), (3, 4, 2), (2, 5)], device, dtype)
    cores = decomposition.tensor_train(x, tol=accuracy)
    assert [core.shape for core in cores] == [(1, 4, 2), (2, 5, 3), (3, 4, 2), (2, 5, 1)]
    assert error_of(decomposition.tt_to_tensor(cores), x) < accuracy


def test_tensor_train_keeps_to_its_tolerance():
    x = made_of("ijkl", [(4, 5, 6, 3)])
    for tolerance in (0.2, 0.5, 0.8):
        cores = decomposition.tensor_train(x, [1, 4, 20, 3, 1], tol=tolerance)
        assert 0 < error_of(decomposition.tt_to_tensor(cores), x) <= tolerance


@pytest.mark.parametrize("scale", [0, 1e-30, 1e30])
def test_extreme_scales_and_too_many_components(scale):
    x = made_of("i,j,k", [(2,), (3,), (9,)], dtype="f32") * scale
    for fit in (decomposition.cp(x, 4), decomposition.tucker(x, (2, 3, 8))):
        assert fit.converged
        np.testing.assert_allclose(fit.to_tensor().numpy(), x.numpy(), atol=1e-4 * scale)


@pytest.mark.parametrize(
    "error, words, call",
    [
        (ArgumentError, "ranks", lambda x: decomposition.tucker(x, (3, 3, 3))),
        (ArgumentError, "rank must", lambda x: decomposition.cp(x, 0)),
        (ArgumentError, "NaN", lambda x: decomposition.cp(x * np.inf, 1)),
        (ArgumentError, "needs 2 ranks", lambda x: decomposition.tensor_train(x, [2])),
        (ShapeError, "two axes", lambda x: decomposition.hosvd(x[0, 0])),
        (ShapeError, "does not fit", lambda x: decomposition.tt_to_tensor([x])),
        (ShapeError, "not unfolding", lambda x: decomposition.fold(x[0], 0, (4, 3))),
    ],
)
def test_bad_arguments_are_named(error, words, call):
    with pytest.raises(error, match=words):
        call(weft.ones((2, 3, 4)))
