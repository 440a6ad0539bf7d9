"""Krylov factorisations, eigsh, eigs and svds, beside LAPACK's whole spectra."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from weft import errors, sparse
from weft.sparse import linalg

SETTINGS = [("cpu", "f8"), ("cpu", "c16"), ("gpu", "f4"), ("gpu", "c8")]
N = 60


def random_matrix(dtype, shape=(N, N)):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if "c" in dtype else 0)
    return (values * (rng.random(shape) < 0.2) / 8).astype(dtype)


def hermitian(dtype):
    a = random_matrix(dtype)
    return a + a.conj().T


def assert_close(ours, theirs, like):
    np.testing.assert_allclose(ours, theirs, atol=400 * np.finfo(like.dtype).eps)


def assert_orthonormal(columns):
    assert_close(columns.conj().T @ columns, np.eye(columns.shape[1]), columns)


def arrays(tensors):
    return [x.numpy() for x in tensors]


@pytest.mark.parametrize("device, dtype", SETTINGS)
def test_factorisations(device, dtype):
    a, start = random_matrix(dtype), np.ones(N, "f4")
    q, h = arrays(linalg.arnoldi(sparse.csr_array(a, device=device), start, 9))
    assert_orthonormal(q)
    assert_close(a @ q[:, :-1], q @ h, a)
    assert_close(q[:, 0], start / N**0.5, a)
    assert not np.tril(h, -2).any()
    a = hermitian(dtype)
    q, alpha, beta = arrays(linalg.lanczos(sparse.csr_array(a, device=device), start, 9))
    t = np.diag(alpha) + np.diag(beta[:-1], 1) + np.diag(beta[:-1], -1)
    assert_close(a @ q[:, :-1], q[:, :-1] @ t + np.outer(q[:, -1], np.eye(9)[-1]) * beta[-1], a)


@pytest.mark.parametrize("device, dtype", SETTINGS)
def test_each_solver_on_each_device(device, dtype):
    a = hermitian(dtype)
    found = linalg.eigsh(sparse.csr_array(a, device=device), 3, which="LA")
    assert all(x.device.startswith(device) for x in found)
    w, v = arrays(found)
    assert_close(w, np.linalg.eigvalsh(a)[-3:], a)
    assert_close(a @ v, v * w, a)
    assert_orthonormal(v)

    a = random_matrix(dtype) + np.diag(np.linspace(0, 1, N) ** 9 * 2).astype(dtype)
    w, v = arrays(linalg.eigs(sparse.csr_array(a, device=device), 3))
    assert_close(abs(w), np.sort(abs(np.linalg.eigvals(a)))[:-4:-1], a)
    assert_close(a @ v, v * w, a)

    a = random_matrix(dtype, (45, N))
    u, s, vh = arrays(linalg.svds(sparse.csr_array(a, device=device), 3))
    assert_close(s, np.linalg.svdvals(a)[2::-1], a)
    assert_close(a @ vh.conj().T, u * s, a)
    assert_close(u.conj().T @ a, s[:, None] * vh, a)


def test_every_choice_of_values():
    a = hermitian("f8")
    w = np.linalg.eigvalsh(a)
    by_size = w[np.argsort(abs(w))]
    wanted = {"LM": by_size[-3:], "SM": by_size[:3], "SA": w[:3], "BE": w[[0, -2, -1]]}
    for which, expected in wanted.items():
        ours = linalg.eigsh(a, 3, which=which, return_eigenvectors=False)
        assert_close(ours.numpy(), np.sort(expected), a)
    for dtype in ("f8", "c16"):
        a = random_matrix(dtype)
        height = np.imag if dtype == "c16" else lambda z: abs(z.imag)
        for which, merit in {
            "LM": abs,
            "LR": np.real,
            "SR": lambda z: -z.real,
            "LI": height,
        }.items():
            w, v = arrays(linalg.eigs(a, 4, which=which, ncv=30))
            assert_close(merit(w), np.sort(merit(np.linalg.eigvals(a)))[:-5:-1], a)
            assert_close(a @ v, v * w, a)
    a = random_matrix("f8", (N, 30))
    smallest = linalg.svds(a, 2, which="SM", return_singular_vectors=False)
    assert_close(smallest.numpy(), np.linalg.svdvals(a)[:-3:-1], a)
    assert_close(linalg.norm(sparse.csr_array(a), 2).item(), np.linalg.norm(a, 2), a)


def test_shifts_and_masses():
    a = hermitian("f8")
    mass = scipy.sparse.diags_array([1.0, 4, 1], offsets=[-1, 0, 1], shape=(N, N))
    for M in (None, mass):
        w = scipy.linalg.eigvalsh(a, None if M is None else M.toarray())
        nearest = np.sort(w[np.argsort(abs(w - 0.1))[:3]])
        assert_close(linalg.eigsh(a, 3, M, 0.1)[0].numpy(), nearest, a)
        assert_close(np.sort(linalg.eigs(a, 3, M, 0.1 + 1e-3j)[0].numpy().real), nearest, a)
    values, v = arrays(linalg.eigsh(a, 3, mass, which="SA"))
    assert_close(values, w[:3], a)
    assert_close(v.T @ mass @ v, np.eye(3), a)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_invariant_subspaces(device):
    steps = np.repeat(np.float32([0, 1, 5]), 10)
    a = sparse.diags_array(steps, device=device)
    w, v = arrays(linalg.eigsh(a, 3, v0=np.eye(30, dtype="f4")[0]))
    assert_close(w, [5, 5, 5], w)
    assert_orthonormal(v)
    assert_close(linalg.eigs(sparse.eye_array(30, device=device), 2)[0].numpy(), [1, 1], w)
    rank_one = np.outer(steps, steps[5:]) / 256
    u, s, _ = arrays(linalg.svds(sparse.csr_array(rank_one, device=device), 3))
    assert_close(s, np.linalg.svdvals(rank_one)[2::-1], s)
    assert_orthonormal(u)
    assert_close(linalg.eigsh(np.diag([3.0, 1, 2]), 3)[0].numpy(), [1, 2, 3], w)


def test_failures_say_why():
    line = scipy.sparse.diags_array(np.append(np.linspace(0, 1, 499), 100))
    for solve in (linalg.eigsh, linalg.eigs, linalg.svds):
        with pytest.raises(linalg.ArpackNoConvergence, match="1 of 3") as caught:
            solve(line, 3, maxiter=1)
        assert caught.value.eigenvalues.item() == pytest.approx(100)
        assert caught.value.eigenvectors.shape == (500, 1)
    a = random_matrix("f8")
    for call, text in [
        (lambda: linalg.eigsh(a), "not Hermitian"),
        (lambda: linalg.eigs(a, N + 1), "k must be"),
        (lambda: linalg.eigs(a, 5, ncv=5), "too small"),
        (lambda: linalg.eigs(a, which="XX"), "none of"),
        (lambda: linalg.eigs(a, v0=np.zeros(N)), "not be zero"),
        (lambda: linalg.eigs(a[:9]), "square"),
        (lambda: linalg.svds(a * np.nan), "not finite"),
        (lambda: linalg.arnoldi(a, np.ones(N), 0), "steps"),
    ]:
        with pytest.raises(errors.InputError, match=text):
            call()
