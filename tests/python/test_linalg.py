"""Dense linear algebra: failures, hard matrices, blocked sizes and further derivatives."""

import numpy as np
import pytest
import weft
from weft import linalg
from weft.errors import ArgumentError, ShapeError, UnsupportedError

EPS = 2.0**-23


@pytest.fixture(params=["cpu", "gpu"])
def put(request):
    def on_device(values):
        values = np.asarray(values)
        return weft.tensor(values.astype("c8" if np.iscomplexobj(values) else "f4"), request.param)

    return on_device


def random(*shape, kind="f", seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if kind == "c" else values


def host(x):
    values = x.numpy()
    return values.astype(np.result_type(values, "f8"))


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def assert_near(ours, expected, ulps, scale=None):
    scale = np.abs(expected).max() if scale is None else scale
    np.testing.assert_allclose(ours, expected, rtol=0, atol=ulps * EPS * scale)


def assert_orthonormal(columns):
    gram = adjoint(columns) @ columns
    assert_near(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape), 30)


def check_svd(a, full=True):
    u, s, vh = map(host, linalg.svd(a, full))
    expected = np.linalg.svdvals(host(a))
    assert_near(s, expected, 20)
    k = s.shape[-1]
    assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], host(a), 20, expected.max())
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))


def check_eigh(a):
    w, v = map(host, linalg.eigh(a))
    expected = np.linalg.eigvalsh(host(a))
    assert_near(w, expected, 20)
    assert_near(host(a) @ v, v * w[..., None, :], 20, np.abs(expected).max())
    assert_orthonormal(v)


def check_qr(a, mode="reduced"):
    q, r = map(host, linalg.qr(a, mode))
    assert_near(q @ r, host(a), 20, np.abs(r).max())
    assert_orthonormal(q)
    assert not np.tril(r, -1).any()


def test_small_singular_integer_matrices_are_found(put):
    rng = np.random.default_rng(0)
    for n in range(2, 6):
        a = rng.integers(-3, 4, (300, n, n - 1)) @ rng.integers(-2, 3, (300, n - 1, n))
        assert (linalg.inv_ex(put(a)).info.numpy() > 0).all()
        assert not linalg.det(put(a)).numpy().any()
    for a in (
        [[1, 2], [2, 4]],
        [[41, 1], [41, 1]],
        np.arange(9).reshape(3, 3),
        [[1j, 2], [1, -2j]],
    ):
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            linalg.solve(put(a), np.ones(len(a)))
        sign, logarithm = linalg.slogdet(put(a))
        assert (sign.item(), logarithm.item()) == (0, -np.inf)
        assert linalg.cond(put(a), 1).item() == np.inf


@pytest.mark.parametrize("kind", ["f", "c"])
def test_a_repeated_row_is_found(put, kind):
    a = random(100, 6, 6, kind=kind)
    a[:, 4] = 2 * a[:, 1]
    assert (linalg.inv_ex(put(a)).info.numpy() > 0).all()


def test_failures_name_their_batch_entry(put):
    a = np.tile(np.eye(12), (2, 3, 1, 1))
    a[1, 2, 4, 4] = 0
    b = np.ones(12)
    for call, words in [
        (linalg.inv, "singular: pivot 5"),
        (lambda x: linalg.solve(x, b), "singular: pivot 5"),
        (lambda x: linalg.solve_triangular(x, b), "singular: pivot 5"),
        (lambda x: linalg.matrix_power(x, -1), "singular"),
        (linalg.cholesky, "not positive definite.* order 5"),
    ]:
        with pytest.raises(linalg.LinAlgError, match=rf"entry \(1, 2\) is {words}"):
            call(put(a))
    with pytest.warns(linalg.LinAlgWarning, match=r"entry \(1, 2\) is singular"):
        linalg.lu_factor(put(a))
    a[0, 1, 7, 2] = np.nan
    for attempt in (linalg.inv_ex, linalg.cholesky_ex):
        value, info = attempt(put(a))
        assert info.numpy().tolist() == [[0, -1, 0], [0, 0, 5]]
        np.testing.assert_array_equal(value.numpy()[0, 2], np.eye(12))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(put, bad):
    a = np.tile(np.eye(3), (2, 1, 1))
    a[1, 2, 0] = bad
    for name in "inv cholesky eigh eigvalsh svd svdvals pinv matrix_rank cond lu_factor".split():
        with pytest.raises(linalg.LinAlgError, match="entry 1 holds NaN or infinity"):
            getattr(linalg, name)(put(a))
    # The other triangle is not read.
    np.testing.assert_array_equal(linalg.eigvalsh(put(a), "U").numpy(), np.ones((2, 3)))
    np.testing.assert_array_equal(linalg.cholesky(put(a), upper=True).numpy()[1], np.eye(3))
    np.testing.assert_array_equal(linalg.solve_triangular(put(a), [1, 2, 3]).numpy()[1], [1, 2, 3])
    assert np.isnan(linalg.det(put([[1, np.nan], [2, 3]])).item())


def test_bad_arguments():
    square, oblong = weft.ones((3, 3)), weft.ones((2, 3))
    for error, words, call in [
        (ShapeError, "square", lambda: linalg.inv(oblong)),
        (ShapeError, "square", lambda: linalg.eigh(oblong)),
        (ShapeError, "two axes", lambda: linalg.qr(weft.ones(3))),
        (ShapeError, "rows", lambda: linalg.solve(square, oblong)),
        (ShapeError, "broadcast", lambda: linalg.solve(np.ones((2, 3, 3)), np.ones((4, 3, 1)))),
        (ShapeError, "pivots", lambda: linalg.lu_solve((square, [0, 1]), square)),
        (IndexError, "pivot 7", lambda: linalg.lu_solve((square, [0, 7, 2]), square)),
        (ShapeError, "one axis or two", lambda: linalg.norm(weft.ones((2, 2, 2)), 2)),
        (ShapeError, "twice", lambda: linalg.norm(square, 1, (0, -2))),
        (ArgumentError, "order 3", lambda: linalg.norm(square, 3)),
        (ArgumentError, "number", lambda: linalg.norm(square[0], "fro")),
        (ArgumentError, "modes", lambda: linalg.qr(square, "raw")),
        (ArgumentError, "UPLO", lambda: linalg.eigh(square, "X")),
        (UnsupportedError, "f64", lambda: linalg.det(weft.tensor(np.eye(2), "gpu"))),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_host_arguments_join_the_tensor(put):
    a = put([[2, 0], [0, 4]])
    for b in ([2, 4], [2.0, 4.0], np.array([2.0, 4.0])):
        x = linalg.solve(a, b)
        assert (x.device, x.numpy().tolist()) == (a.device, [1, 1])
    assert linalg.solve(a, [1.0, 2.0]).dtype == "f32"
    assert linalg.solve(np.eye(2), [0.1, 0.2]).numpy().tolist() == [0.1, 0.2]
    assert linalg.matrix_rank(weft.stack([a, a]), tol=[1, 3]).numpy().tolist() == [2, 1]
    assert linalg.matrix_rank([0, 3]).item() == 1


def hard_matrices(n):
    q = np.linalg.qr(random(n, n))[0]
    spectra = [np.logspace(0, -12, n), np.ones(n), np.arange(n) % 2 * 2 - 1, np.arange(n) < 3]
    plain = [np.zeros((n, n)), np.ones((n, n)), np.eye(n), np.eye(n)[::-1]]
    return [*plain, *(q * values @ q.T for values in spectra)]


@pytest.mark.parametrize("n", [5, 18])
def test_deficient_and_repeated_spectra(put, n):
    for a in hard_matrices(n):
        check_eigh(put(a))
        check_svd(put(a))
        check_qr(put(a))
    ranks = linalg.matrix_rank(put(hard_matrices(n)[:4] + hard_matrices(n)[5:]))
    assert ranks.numpy().tolist() == [0, 1, n, n, n, n, 3]


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_scales(put, scale):
    a = random(6, 6)
    a = put((a @ a.T + np.eye(6)) * scale)
    check_eigh(a)
    check_svd(a)
    check_qr(a)
    for name in ("inv", "cholesky", "norm"):
        assert_near(host(getattr(linalg, name)(a)), getattr(np.linalg, name)(host(a)), 30)
    assert_near(host(linalg.slogdet(a)[1]), np.linalg.slogdet(host(a))[1], 4)
    assert_near(host(linalg.det(put(np.diag([scale, scale, 3 / scale, 1 / scale])))), 3.0, 4)
    for order in (2, 3, -2):
        x = put(np.array([3, 4j]) * scale)
        assert_near(host(linalg.norm(x, order)), np.linalg.norm(host(x), order), 30)


def test_lengths_of_long_vectors(put):
    x = put(random(4, 40001) * np.array([[1], [1e-30], [1e30], [0]]))
    np.testing.assert_allclose(
        linalg.norm(x, axis=1).numpy(), np.linalg.norm(host(x), axis=1), 3 * EPS
    )
    wide = np.array([[3.0, 4], [3 * 2.0**700, 4 * 2.0**700], [3 * 2.0**-700, 4 * 2.0**-700]])
    assert linalg.norm(wide, axis=1).numpy().tolist() == [5, 5 * 2.0**700, 5 * 2.0**-700]


@pytest.mark.parametrize("kind, n", [("f", 135), ("c", 70)])
def test_sizes_that_take_blocks(put, kind, n):
    a, b = put(random(2, n, n, kind=kind)), put(random(n, 3, kind=kind))
    x = host(linalg.solve(a, b))
    assert_near(host(a) @ x - host(b), 0, 20, (np.abs(host(a)) @ np.abs(x)).max())
    assert_near(host(linalg.slogdet(a)[1]), np.linalg.slogdet(host(a))[1], 20)
    positive = put(host(a) @ adjoint(host(a)) + n * np.eye(n))
    assert_near(host(linalg.cholesky(positive)), np.linalg.cholesky(host(positive)), 20)
    check_qr(a[0])
    if kind == "c":
        return check_eigh(positive[0, :65, :65])
    for part in (a[0, :70], a[0, :, :70]):
        p, lower, upper = map(host, linalg.lu(part))
        assert_near(p @ lower @ upper, host(part), 50, np.abs(upper).max())
    check_svd(a[0, :66, :75])


def test_a_tall_fit_and_a_long_batch(put):
    a, b = put(random(17001, 5)), put(random(17001, seed=1))
    for ours, expected in zip(linalg.lstsq(a, b), np.linalg.lstsq(host(a), host(b)), strict=True):
        assert_near(host(ours), expected, 100)
    many = put(random(2001, 2, 2) / 4 + np.eye(2) * 2)
    assert_near(host(linalg.inv(many)), np.linalg.inv(host(many)), 10)


def test_a_result_does_not_depend_on_its_batch(put):
    a = random(3, 12, 12)
    a[0] = np.diag(np.arange(12)) + a[0] * 1e-3
    np.testing.assert_array_equal(
        linalg.eigh(put(a))[1].numpy()[0], linalg.eigh(put(a[:1]))[1].numpy()[0]
    )


def test_gradients_where_a_formula_would_divide_by_zero(put):
    def gradient(f, values):
        x = put(values)
        x.requires_grad = True
        return host(weft.grad(f(x), [x])[0])

    assert_near(gradient(linalg.det, [[1, 2], [2, 4]]), np.array([[4, -2], [-2, 1]]), 10)
    assert not gradient(linalg.norm, np.zeros(3)).any()
    assert_near(gradient(lambda x: linalg.eigh(x)[0].sum(), np.eye(3)), np.eye(3), 10)
    assert_near(gradient(lambda x: linalg.norm(x, "nuc"), np.eye(3)), np.eye(3), 10)


def definite(a):
    return a @ adjoint(a)


def outer_products(left, right):
    return left[:, None, :] * right[None]


SMOOTH = {
    "solve": lambda a: linalg.solve(a[:3], a[1:]),
    "det": lambda a: linalg.det(a[:3]),
    "slogdet": lambda a: weft.add(*linalg.slogdet(a[:3])),
    "lu": lambda a: linalg.lu_factor(a)[0] + linalg.lu_factor(a.T)[0].T,
    "triangular": lambda a: linalg.solve_triangular(a[:3], a[1:], "C"),
    "cholesky": lambda a: linalg.cholesky(definite(a.T)),
    "qr": lambda a: linalg.qr(a)[0] + linalg.qr(a.T)[1].T,
    "complete qr": lambda a: definite(linalg.qr(a, "complete")[0][:, 3:]),
    "eigh": lambda a: abs(linalg.eigh(definite(a.T))[1]) * linalg.eigvalsh(definite(a.T)),
    "svd": lambda a: outer_products(linalg.svd(a)[0][:, :3], linalg.svd(a)[2].T),
    "pinv": linalg.pinv,
    "lstsq": lambda a: linalg.lstsq(a[:, :2], a[:, 2])[0],
    "norms": lambda a: linalg.norm(a) * linalg.norm(a, "nuc") * linalg.norm(a[0], 3),
}


@pytest.mark.parametrize("kind", ["f", "c"])
@pytest.mark.parametrize("name", SMOOTH)
def test_forward_mode_and_second_derivatives(name, kind):
    f = SMOOTH[name]
    a, da = (weft.tensor(random(4, 3, kind=kind, seed=seed)) for seed in (1, 2))

    def slope(g):
        return (g(a + 1e-6 * da) - g(a - 1e-6 * da)).numpy() / 2e-6

    def loss(x):
        return weft.real(f(x) * (f(x) + 1)).sum()

    def gradient(x):
        x = weft.tensor(x, requires_grad=True)
        return weft.grad(loss(x), [x])[0]

    assert_near(weft.autograd.jvp(f, [a], [da])[1].numpy(), slope(f), 10)
    expected = slope(gradient)
    x = weft.tensor(a, requires_grad=True)
    _, curvature = weft.autograd.jvp(lambda y: weft.grad(loss(y), y), [x], [da])
    assert_near(curvature.numpy(), expected, 10)
    (first,) = weft.grad(loss(x), [x], create_graph=True)
    assert_near(weft.grad(first, [x], da)[0].numpy(), expected, 10)
