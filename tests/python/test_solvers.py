"""Iterative solvers, held to the true residual and to SciPy's counts of iterations."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import weft
from weft import errors, sparse
from weft.sparse import linalg

HERMITIAN = ["cg", "minres"]
KRYLOV = [*HERMITIAN, "bicgstab", "cgs", "qmr", "gmres", "lgmres"]
METHODS = [*KRYLOV, "jacobi"]
SETTINGS = [("cpu", "f8"), ("cpu", "c16"), ("gpu", "f4"), ("gpu", "c8")]
N = 48


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.param


def system(method, dtype):
    """Diagonally dominant, and Hermitian where the method needs that."""
    rng = np.random.default_rng(0)
    a = scipy.sparse.random_array((N, N), density=0.1, dtype=dtype, rng=rng)
    a = a + a.T.conj() if method in HERMITIAN else a
    a = a + scipy.sparse.diags_array(abs(a).sum(1) * 1.2 + np.linspace(0.5, 9, N))
    b = rng.standard_normal(N) + (1j * rng.standard_normal(N) if dtype[0] == "c" else 0)
    return a.tocsr().astype(dtype), b.astype(dtype)


def assert_solves(a, b, solution, rtol):
    x, info = solution
    assert (info, info.status) == (0, "converged")
    residual = np.linalg.norm(b - a @ x.numpy().astype("c16")) / np.linalg.norm(b.astype("c16"))
    assert residual <= 1.05 * rtol
    assert info.residual / np.linalg.norm(b.astype("c16")) == pytest.approx(residual, abs=rtol / 20)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("device, dtype", SETTINGS)
def test_solves_with_and_without_help(method, device, dtype):
    a, b = system(method, dtype)
    solve, rtol = getattr(linalg, method), 1e-10 if device == "cpu" else 1e-5
    ours = sparse.csr_array(a, device=device)
    plain = solve(ours, b, rtol=rtol)
    assert_solves(a, b, plain, rtol)
    assert plain[0].device.startswith(device) and plain[0].numpy().dtype == dtype
    inverse = sparse.diags_array(1 / a.diagonal(), device=device)
    helped = solve(ours, b, b / 20, rtol=rtol, M=inverse)
    assert_solves(a, b, helped, rtol)
    assert helped[1].iterations <= plain[1].iterations + 2
    assert solve(ours, b, plain[0], rtol=rtol)[1].iterations == 0


@pytest.mark.parametrize("method", ["cg", "minres", "bicgstab", "cgs", "qmr", "gmres"])
def test_iterates_are_scipys(method, device):
    a, b = system(method, "f8")
    settings = {"restart": 2, "callback_type": "x"} if method == "gmres" else {}
    theirs, ours = [], []
    getattr(scipy.sparse.linalg, method)(
        a, b, maxiter=4, callback=lambda x: theirs.append(x.copy()), **settings
    )
    matrix = sparse.csr_array(a, dtype="f32", device=device)
    x, info = getattr(linalg, method)(matrix, b, maxiter=4, callback=ours.append, **settings)
    assert (info, info.status) == (4, "iteration limit")
    np.testing.assert_allclose([step.numpy() for step in ours], theirs, atol=2e-6)
    np.testing.assert_array_equal(x.numpy(), ours[-1].numpy())


@pytest.mark.parametrize("method", METHODS)
def test_unread_steps_past_convergence_change_nothing(method, device):
    b = np.arange(1, 6, dtype="f4")
    x, info = getattr(linalg, method)(sparse.eye_array(5, device=device) * 2, b)
    assert (info, info.iterations) == (0, 1)
    np.testing.assert_allclose(x.numpy(), b / 2, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_extreme_and_broken_right_sides(method, device):
    a, b = system(method, "f4")
    solve, ours = getattr(linalg, method), sparse.csr_array(a, device=device)
    x, info = solve(ours, 0 * b, b)
    assert info == 0 and not x.numpy().any()
    for scale in (1e-25, 1e25):
        assert_solves(a, b * scale, solve(ours, b * scale), 1e-5)
    b[3] = np.nan
    assert solve(ours, b)[1].status == "not finite"


@pytest.mark.parametrize("method", KRYLOV)
def test_singular_systems_say_so(method, device):
    solve, ones = getattr(linalg, method), np.ones(4, "f4")
    x, info = solve(sparse.csr_array((4, 4), device=device), ones)
    assert (info, info.status) == (-10, "breakdown") and not x.numpy().any()
    a = sparse.diags_array([1.0, 2.0, 3.0, 0.0], device=device)
    x, info = solve(a, ones)
    assert info != 0 and np.isfinite(x.numpy()).all()
    if "res" in method:  # they minimise the residual
        assert info.residual == pytest.approx(1, abs=1e-3)
    assert solve(a, ones - np.eye(4, dtype="f4")[3])[1] == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_beyond_the_dtype_is_not_reported_as_met(method):
    _, info = getattr(linalg, method)(*system(method, "f4"), rtol=1e-12)
    assert info > 0 and info.status == "stagnated" and info.residual < 1e-5


def test_operators_of_every_kind(device):
    a, b = system("qmr", "f4")
    ours, right_side = sparse.csc_array(a, device=device), weft.tensor(b, device)

    class Derived(linalg.LinearOperator):
        def _matvec(self, x):
            return ours @ x

    half = linalg.aslinearoperator(ours) * 0.5
    for operator in (
        a,
        a.toarray(),
        ours.toarray(),
        lambda x: ours @ x,
        Derived("f32", a.shape),
        scipy.sparse.linalg.aslinearoperator(a),
        (3 * half.T - half.H).T @ sparse.eye_array(N, device=device),
    ):
        assert_solves(a, b, linalg.bicgstab(operator, right_side), 1e-5)
    root = sparse.diags_array(a.diagonal() ** -0.5, device=device)
    assert_solves(a, b, linalg.qmr(ours, b[:, None], M1=root, M2=root), 1e-5)
    assert_solves(a, b, linalg.jacobi(half + half, b, diagonal=a.diagonal(), omega=0.9), 1e-5)
    np.testing.assert_allclose((half @ np.eye(N)).numpy(), a.toarray() / 2)


def test_what_sets_the_methods_apart():
    a, b = system("minres", "f8")
    indefinite = a - 7 * scipy.sparse.eye_array(N)
    assert_solves(indefinite, b, linalg.minres(a, b, shift=7, rtol=1e-9), 1e-9)
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(N, N))
    residuals = []
    restarted = linalg.gmres(line, b, restart=8, callback=residuals.append)[1]
    assert residuals[-1] <= 1e-5 and all(np.diff(residuals) < 1e-12)
    assert linalg.lgmres(line, b, inner_m=6, outer_k=2)[1].iterations < restarted.iterations / 2
    assert linalg.jacobi(np.array([[1.0, 1e30], [1e30, 1.0]]), b[:2])[1].status == "not finite"
    shift = np.roll(np.eye(6), 1, 0)
    assert linalg.gmres(shift, np.eye(6)[0], restart=3)[1].status == "stagnated"


def test_bad_systems_are_refused():
    a, b = np.eye(3), np.ones(3)
    for call, error, text in [
        (lambda: linalg.cg(a[:2], b[:2]), errors.ShapeError, "square"),
        (lambda: linalg.cg(a, b[:2]), errors.ShapeError, "b must have"),
        (lambda: linalg.cg(a, b, b[:2]), errors.ShapeError, "x0 must have"),
        (lambda: linalg.cg(a, b, M=np.eye(2)), errors.ShapeError, "preconditioner"),
        (lambda: linalg.cg(a, b, rtol=-1), errors.ArgumentError, "negative"),
        (lambda: linalg.cg(lambda x: x[:2], b), errors.ShapeError, "gave a product"),
        (lambda: linalg.cg(a, b, callback=lambda x: 1 // 0), ZeroDivisionError, "zero"),
        (lambda: linalg.qmr(lambda x: x, b), errors.ArgumentError, "adjoint"),
        (lambda: linalg.gmres(a, b, restart=0), errors.ArgumentError, "0 steps"),
        (lambda: linalg.jacobi(1 - a, b), errors.ArgumentError, "are zero"),
        (lambda: linalg.jacobi(lambda x: x, b), errors.ArgumentError, "diagonal"),
    ]:
        with pytest.raises(error, match=text):
            call()
