"""Dense host routines on hard matrices, their derivatives and their errors."""

import numpy as np
import pytest
import scipy.linalg
import weft
from numpy.testing import assert_allclose
from weft import linalg
from weft.errors import ArgumentError, LinAlgError, ShapeError, UnsupportedError


def draw(*shape, seed=0, is_complex=False):
    rng = np.random.default_rng(seed)
    return rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if is_complex else 0)


def near(ours, expected, tolerance=1e-11):
    values = ours.numpy() if isinstance(ours, weft.Tensor) else ours
    assert_allclose(values, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def disguised(a):
    basis = np.eye(len(a)) + draw(*a.shape, seed=5) / 5
    return basis @ a @ np.linalg.inv(basis)


def jordan(value, slope=1, half_curvature=0):
    """f of a Jordan block has f's Taylor coefficients on its diagonals."""
    return value * np.eye(3) + slope * np.eye(3, k=1) + half_curvature * np.eye(3, k=2)


@pytest.mark.parametrize("form", [np.asarray, np.transpose, disguised])
@pytest.mark.parametrize("x", [2.0, 0.05, -2.0, 1 + 2j])
def test_functions_of_a_jordan_block(form, x):
    z, a = complex(x), form(jordan(x))
    root = jordan(z**0.5, z**-0.5 / 2, -(z**-1.5) / 8)
    log = jordan(np.log(z), 1 / z, -0.5 / z**2)
    sine = jordan(np.sin(z), np.cos(z), -np.sin(z) / 2)
    pairs = [
        (linalg.expm(a), np.exp(z) * jordan(1, 1, 0.5)),
        (linalg.sqrtm(a), root),
        (linalg.logm(a), log),
        (linalg.fractional_matrix_power(a, 1.3), jordan(z**1.3, 1.3 * z**0.3, 0.195 * z**-0.7)),
        (linalg.sinm(a), sine),
        (linalg.funm(a, np.sin), sine),
        (linalg.signm(a), np.sign(z.real) * np.eye(3)),
    ]
    if z.real > 0:
        pairs += [(linalg.funm(a, np.log), log), (linalg.funm(a, np.sqrt), root)]
    for ours, expected in pairs:
        near(ours, form(expected), 1e-10)
        assert (ours.dtype == "c128") == bool(z.imag or np.any(expected.imag))


@pytest.mark.parametrize("seed", range(6))
def test_functions_with_negative_eigenvalues_take_scipys_branch(seed):
    a = draw(7, 7, seed=seed)
    near(linalg.sqrtm(a), scipy.linalg.sqrtm(a))
    near(linalg.logm(a), scipy.linalg.logm(a))
    near(linalg.fractional_matrix_power(a, 0.3), scipy.linalg.fractional_matrix_power(a, 0.3))
    near(linalg.funm(a, np.exp), scipy.linalg.expm(a))


def test_a_rotation_by_almost_half_a_turn_has_a_real_logarithm():
    turn = np.array([[0, -1], [1, 0]]) * (np.pi - 1e-6)
    near(linalg.logm(scipy.linalg.expm(turn)), turn, 1e-9)


def test_large_norms():
    sinh = np.sinh(1)
    exact = [[np.e, 1e12 * sinh], [0, 1 / np.e]]
    assert_allclose(linalg.expm(np.array([[1, 1e12], [0, -1]])).numpy(), exact, rtol=1e-14)
    stiff = np.array([[-1e9, 0], [1e9, -1]])
    assert_allclose(linalg.expm(stiff).numpy()[1], np.exp(-1) * np.array([1 + 1e-9, 1]), rtol=1e-13)
    a = draw(12, 12)
    near(linalg.expm(40 * a), scipy.linalg.expm(40 * a))
    near(linalg.expm(1e3 * (a - a.T)), scipy.linalg.expm(1e3 * (a - a.T)), 1e-10)
    assert not linalg.expm(-1e200 * (a @ a.T)).numpy().any()
    for scale in (1e-200, 1e200):
        near(linalg.logm(scale * a), scipy.linalg.logm(a) + np.log(scale) * np.eye(12))
        near(linalg.sqrtm(scale * a), scipy.linalg.sqrtm(a) * scale**0.5)


def test_singular_matrices():
    near(linalg.sqrtm(np.ones((4, 4))), np.ones((4, 4)) / 2)
    near(
        linalg.fractional_matrix_power(disguised(np.diag([0, 8.0, 0])), 1 / 3),
        disguised(np.diag([0, 2, 0])),
    )
    assert not linalg.sqrtm(np.zeros((3, 3))).numpy().any()
    with pytest.raises(LinAlgError, match="defective in batch entry 1"):
        linalg.sqrtm(np.stack([np.eye(3), jordan(0)]))
    with pytest.raises(LinAlgError, match="singular"):
        linalg.logm(np.arange(9.0).reshape(3, 3))
    with pytest.raises(LinAlgError, match="singular"):
        linalg.fractional_matrix_power(np.ones((2, 2)), -0.5)
    with pytest.raises(LinAlgError, match="singular: pivot 2"):
        linalg.solve_banded((0, 0), [[1.0, 0, 1]], [1.0, 1, 1])
    with pytest.raises(LinAlgError, match="not positive definite"):
        linalg.solveh_banded([[0, 2.0], [1, 1]], [1.0, 1])


def test_funm_needs_an_analytic_function_only_where_the_matrix_is_defective():
    q = np.linalg.qr(draw(4, 4))[0]
    near(linalg.funm(q * [-1, -1, 2, 2] @ q.T, np.abs), q * [1, 1, 2, 2] @ q.T)
    near(linalg.funm(jordan(1.0), weft.exp), np.e * jordan(1, 1, 0.5))
    crowded = draw(30, 30) / 30 + np.eye(30)
    near(linalg.funm(crowded, np.log), scipy.linalg.logm(crowded))
    with pytest.raises(LinAlgError, match="not analytic"):
        linalg.funm(jordan(0.0), np.sqrt)
    with pytest.raises(ShapeError, match="took the shape"):
        linalg.funm(np.eye(2), lambda z: z[:1])


@pytest.mark.parametrize("is_complex", [False, True])
def test_left_and_generalised_eigenvectors(is_complex):
    a, b = draw(2, 6, 6, is_complex=is_complex)
    for mass in (None, b):
        values, left, right = (x.numpy() for x in linalg.eig(a, mass, left=True))
        m = np.eye(6) if mass is None else mass
        near(a @ right, m @ right * values)
        near(a.conj().T @ left, m.conj().T @ left * values.conj())
        near(np.linalg.norm([left, right], axis=1), np.ones((2, 6)))
    assert linalg.eigvals(np.eye(2), np.diag([2.0, 0])).tolist() == [0.5, np.inf]


@pytest.mark.parametrize("output", ["real", "complex"])
@pytest.mark.parametrize("sort", ["lhp", "ouc", lambda x, y=None: x.real > 0.5])
def test_sorted_schur_forms(output, sort):
    a = draw(8, 8)
    t, z, count = linalg.schur(a, output, sort=sort)
    expected, _, expected_count = scipy.linalg.schur(a, output, sort=sort)
    assert count == expected_count and not np.tril(t.numpy(), -2 if output == "real" else -1).any()
    near(z @ t @ z.conj().T, a)
    near(np.poly(t.numpy()[:count, :count]), np.poly(expected[:count, :count]))


@pytest.mark.parametrize("output", ["real", "complex"])
def test_sorted_qz(output):
    a, b = draw(2, 7, 7)
    s, t, alpha, beta, q, z = (x.numpy() for x in linalg.ordqz(a, b, "lhp", output))
    near(q @ [s, t] @ z.conj().T, np.stack([a, b]))
    near(np.poly(alpha / beta), np.poly(scipy.linalg.eigvals(a, b)))
    is_left = ((alpha / beta).real < 0).tolist()
    assert is_left == sorted(is_left, reverse=True) and not np.tril(t, -1).any()


@pytest.mark.parametrize("select, bounds", [("i", (2, 4)), ("v", (-1, 1))])
def test_some_eigenvalues_of_a_tridiagonal_matrix(select, bounds):
    d, e = draw(9), draw(8, seed=1)
    ours = linalg.eigh_tridiagonal(d, e, select=select, select_range=bounds)
    values, vectors = scipy.linalg.eigh_tridiagonal(d, e, select=select, select_range=bounds)
    near(ours[0], values)
    near(abs(ours[1]), abs(vectors))
    near(linalg.eigvalsh_tridiagonal(d, e, select, bounds), values)


DIFFERENTIABLE = {
    "eigenvalues": linalg.eigvals,
    "eigenvectors": lambda a: linalg.eig(a).eigenvectors,
    "polar": lambda a: linalg.polar(a[:, :3])[0],
    "expm": linalg.expm,
    "sqrtm": linalg.sqrtm,
    "logm": linalg.logm,
    "banded": lambda a: linalg.solve_banded((1, 2), a, a[0]),
}


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_forward_reverse_and_second_derivatives(name, is_complex):
    f = DIFFERENTIABLE[name]
    a, step = map(weft.tensor, draw(2, 5, 5, seed=3, is_complex=is_complex)[:, :4, :4])

    def slope(g):
        return ((g(a + 1e-6 * step) - g(a - 1e-6 * step)) / 2e-6).numpy()

    def loss(x):
        return weft.square((f(x) * (1 + 2j)).real + 1).sum()

    def gradient(x):
        leaf = weft.tensor(x, requires_grad=True)
        return weft.grad(loss(leaf), [leaf])[0]

    near(weft.autograd.jvp(f, [a], [step])[1], slope(f), 1e-6)
    near((gradient(a).conj() * step).real.sum(), slope(loss), 1e-6)
    near(weft.autograd.hvp(loss, a, step), slope(gradient), 1e-6)


def test_polar_has_a_gradient_where_singular_values_repeat():
    a, weights = weft.tensor(np.eye(3), requires_grad=True), draw(3, 3)
    (linalg.polar(a)[0] * weights).sum().backward()
    near(a.grad, (weights - weights.T) / 2)


UNDIFFERENTIATED = [
    linalg.schur,
    linalg.hessenberg,
    lambda a: linalg.qz(a, a),
    lambda a: linalg.eig(a, a),
    lambda a: linalg.eig(a, left=True),
    lambda a: linalg.funm(a, np.exp),
]


@pytest.mark.parametrize("f", UNDIFFERENTIATED)
def test_no_gradient_is_dropped_silently(f):
    a = weft.tensor(np.eye(2), requires_grad=True)
    with pytest.raises(UnsupportedError, match="no derivative"):
        f(a)
    with weft.no_grad():
        f(a)


@pytest.mark.parametrize("f", [*UNDIFFERENTIATED, linalg.eig, linalg.expm, linalg.logm])
def test_bad_matrices(f):
    with pytest.raises(LinAlgError, match="NaN or infinity"):
        f(np.array([[1, np.inf], [0, 1]]))
    with pytest.raises(ShapeError, match="square"):
        f(np.ones((2, 3)))
    f(np.ones((0, 0)))
    f(np.ones((0, 3, 3)))


def test_bad_arguments():
    with pytest.raises(ShapeError, match="1 lower and 1 upper"):
        linalg.solve_banded((1, 1), np.ones((2, 4)), np.ones(4))
    with pytest.raises(ShapeError, match="4 rows"):
        linalg.solve_banded((1, 1), np.ones((3, 4)), np.ones(5))
    with pytest.raises(ArgumentError, match="cannot select"):
        linalg.eigh_tridiagonal(np.ones(3), np.ones(2), select="i", select_range=(1, 3))
    with pytest.raises(ZeroDivisionError):
        linalg.schur(np.eye(2), sort=lambda x: 1 / 0)
