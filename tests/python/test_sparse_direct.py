"""Sparse factorisations, orderings, preconditioners and relaxation."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.csgraph
import weft
from numpy.testing import assert_allclose, assert_array_equal
from weft.errors import ArgumentError, LinAlgError, ShapeError, UnsupportedError
from weft.sparse import csgraph, csr_array, linalg

ORDERINGS = ["NATURAL", "AMD", "COLAMD", "RCM"]


def poisson(side):
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def scattered(rows, columns, seed, dtype="f8", density=0.15):
    return sp.random_array((rows, columns), density=density, dtype=dtype, rng=seed, format="csr")


def dense(a):
    return a.toarray().numpy()


@pytest.mark.parametrize("dtype", ["i8", "i1", "?"])
def test_products_of_integers_are_exact(dtype):
    values = np.random.default_rng(0).integers(-(2**30), 2**30, (2, 9, 9))
    a, b = (values * (values % 3 == 0)).astype(dtype)
    assert_array_equal(dense(csr_array(a) @ csr_array(b)), a @ b)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("ordering", ORDERINGS)
def test_factors_multiply_to_the_permuted_matrix(ordering, dtype):
    for seed, size in enumerate([1, 2, 7, 40, 150]):
        a = scattered(size, size, seed, dtype, 0.05) + sp.csr_array(np.eye(size)[::-1])
        for matrix, factor in [(a, linalg.splu), (a @ a.conj().T, linalg.spcholesky)]:
            f = factor(matrix, ordering)
            lower, upper = dense(f.L), dense(f.U)
            assert not np.triu(lower, 1).any() and not np.tril(upper, -1).any()
            places = np.ix_(f.perm_r.numpy(), f.perm_c.numpy())
            assert_allclose((lower @ upper)[places], matrix.toarray(), atol=1e-12)
            assert ordering != "NATURAL" or f.perm_c.tolist() == list(range(size))


def test_orderings_reduce_fill_and_bandwidth():
    shuffle = np.random.default_rng(0).permutation(625)
    a = poisson(25)[shuffle][:, shuffle]
    fill = {name: linalg.splu(a, name).nnz for name in ORDERINGS}
    assert fill["AMD"] < fill["COLAMD"] < fill["RCM"] < fill["NATURAL"] / 2
    order = csgraph.reverse_cuthill_mckee(sp.block_diag([a, sp.eye_array(2)])).numpy()
    assert sorted(order) == list(range(627))
    rows, columns = a[order[order < 625]][:, order[order < 625]].nonzero()
    assert abs(rows - columns).max() <= 25


def test_an_analysis_serves_its_own_pattern_alone():
    a, b = poisson(5), np.arange(25.0)
    other = a + sp.diags_array(b)
    analysis = linalg.analyze(a, "AMD")
    refactored = [f.refactor(other.tocoo()) for f in (linalg.splu(a), linalg.ilu(a, 25))]
    for f in (analysis.lu(other), analysis.cholesky(other), *refactored):
        assert_allclose(other @ f.solve(b).numpy(), b, atol=1e-12)
    for factor in (analysis.lu, linalg.splu(a).refactor, linalg.ic0(a).refactor):
        for wrong in (a[::-1][:, np.roll(np.arange(25), 1)], poisson(4)):
            with pytest.raises(ArgumentError, match="another pattern"):
                factor(wrong)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("shape", [(30, 12), (12, 12), (9, 20), (1, 5), (5, 1)])
def test_qr_finds_the_rank_and_least_squares(shape, dtype):
    for seed in range(25):
        a = scattered(*shape, seed, dtype).toarray()
        if seed % 2:
            a[:, seed % shape[1]] = a[:, 0] + 2 * a[:, -1]
        b = np.random.default_rng(seed).standard_normal(shape[0])
        qr = linalg.spqr(a, "NATURAL" if seed % 3 == 0 else "COLAMD")
        assert qr.rank == np.linalg.matrix_rank(a)
        assert_allclose((qr.Q @ dense(qr.R)).numpy(), a[:, qr.perm.numpy()], atol=1e-12)
        assert_allclose(a @ qr.solve(b).numpy(), a @ np.linalg.lstsq(a, b)[0], atol=1e-8)


def test_matchings_are_as_large_as_scipys():
    for seed in range(40):
        a = scattered(20 + seed, 40, seed, density=0.04)
        rank = scipy.sparse.csgraph.structural_rank(a)
        rows = csgraph.maximum_bipartite_matching(a).numpy()
        matched = np.flatnonzero(rows >= 0)
        assert csgraph.structural_rank(a) == rank == len(set(rows[matched])) == len(matched)
        assert a.toarray()[rows[matched], matched].all()


@pytest.mark.parametrize(
    "factor, matrix, cause",
    [
        (linalg.splu, [[1, 1], [0, 0]], "singular: its structural rank is 1 of 2"),
        (linalg.splu, [[1, 2], [2, 4]], "singular"),
        (linalg.splu, [[1, 2, 3], [4, 5, 6], [7, 8, 9]], "singular"),
        (linalg.splu, poisson(10).toarray() - np.diag(poisson(10).sum(axis=1)), "singular"),
        (linalg.splu, [[1, np.nan], [0, 1]], "NaN"),
        (linalg.spcholesky, [[1, 2], [2, 1]], "not positive definite"),
        (linalg.spcholesky, [[2, 1], [0, 2]], "not Hermitian"),
        (linalg.ilu, [[1, 1], [1, 1]], "zero pivot in row 1"),
        (linalg.ilu, [[0, 1], [1, 0]], "zero pivot in row 0"),
        (linalg.ic0, [[1, 2], [2, 1]], "pivot in row 1 is -3"),
        (linalg.jacobi_preconditioner, [[1, 1], [1, 0]], "zero in row 1"),
        (lambda a: linalg.amg(a, max_coarse=1), [[1, 1], [1, 0]], "zero in row 1"),
        (lambda a: linalg.sor(a, [1, 1]), [[1, 1], [1, 0]], "zero in row 1"),
        (lambda a: linalg.spsolve_triangular(a, [1, 1]), [[1, 0], [1, 0]], "singular"),
    ],
)
def test_bad_matrices_say_what_is_wrong(factor, matrix, cause):
    with pytest.raises(LinAlgError, match=cause):
        factor(csr_array(np.array(matrix, float)))
    with pytest.raises(ShapeError, match="square"):
        factor(csr_array(np.ones((2, 3))))


def test_right_hand_sides():
    a = poisson(3)
    assert_allclose(dense(linalg.spsolve(a, a)), np.eye(9), atol=1e-14)
    b = np.arange(18).reshape(9, 2) * (1 + 2j)
    assert_allclose(a @ linalg.factorized(a)(b).numpy(), b, atol=1e-13)
    with pytest.raises(ShapeError, match="9 rows"):
        linalg.spsolve(a, np.ones(8))


def test_forward_and_second_derivatives():
    a = poisson(3)

    def loss(values):
        matrix = csr_array((values, a.indices, a.indptr))
        return weft.square(linalg.spsolve(matrix @ matrix.T, values[:9])).sum()

    def gradient(values):
        leaf = weft.tensor(values, requires_grad=True)
        return weft.grad(loss(leaf), [leaf])[0].numpy()

    step = np.random.default_rng(0).standard_normal(a.nnz)
    expected = (gradient(a.data + 1e-6 * step) - gradient(a.data - 1e-6 * step)) / 2e-6
    ours = weft.autograd.hvp(loss, weft.tensor(a.data), weft.tensor(step))
    assert_allclose(ours.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "f",
    [linalg.spqr, linalg.ilu, linalg.amg, linalg.jacobi_preconditioner, lambda a: linalg.splu(a).L],
)
def test_no_gradient_is_dropped_silently(f):
    with pytest.raises(UnsupportedError, match="no derivative"):
        f(csr_array(weft.tensor(np.eye(2), requires_grad=True)))


def fill_levels(a):
    levels = np.where(a != 0, 0, np.inf)
    for k in range(len(a)):
        rest = levels[k + 1 :, k + 1 :]
        np.minimum(rest, levels[k + 1 :, k, None] + levels[k, k + 1 :] + 1, out=rest)
    return levels


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("level", [0, 1, 3, "ic0"])
def test_incomplete_factors_equal_the_matrix_at_their_places(level, dtype):
    a = (scattered(40, 40, 1, dtype, 0.06) + 5 * sp.eye_array(40)).toarray()
    a = a + a.conj().T if level == "ic0" else a
    f = linalg.ic0(a) if level == "ic0" else linalg.ilu(a, level)
    lower, upper = dense(f.L), dense(f.U)
    kept = fill_levels(a) <= (0 if level == "ic0" else level)
    assert_array_equal(lower + upper != 0, kept)
    assert_allclose((lower @ upper)[kept], a[kept], atol=1e-13)
    assert not np.allclose(lower @ upper, a, rtol=0, atol=1e-9)
    assert_allclose((f.H @ (lower @ upper).conj().T).numpy(), np.eye(40), atol=1e-13)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("make", [linalg.ilu, linalg.ic0, linalg.amg, linalg.jacobi_preconditioner])
def test_preconditioners_save_iterations(make, device):
    scales = sp.diags_array(np.random.default_rng(0).uniform(1, 6, 144))
    host, b = scales @ poisson(12) @ scales, np.ones(144, "f4")
    a = csr_array(host, dtype="f32", device=device)
    x, info = linalg.cg(a, b, rtol=1e-4, M=make(a))
    assert info == 0 and x.device.startswith(device)
    assert np.linalg.norm(host @ x.numpy() - b) < 2e-4 * 12
    assert info.iterations < linalg.cg(host, b, rtol=1e-4)[1].iterations / 1.5


def test_multigrid_iterations_hardly_grow_with_the_grid():
    counts = []
    for side in (32, 64, 128, 256):
        a = csr_array(poisson(side))
        cycle = linalg.amg(a)
        _, info = linalg.cg(a, np.ones(side**2), rtol=1e-8, M=cycle)
        assert info == 0 and sum(cycle.entries) < 1.5 * a.nnz
        counts.append(info.iterations)
    assert max(counts) <= min(counts[0] + 5, 14), counts


def test_multigrid_on_singular_and_diagonal_matrices():
    free = poisson(20) - sp.diags_array(poisson(20).sum(axis=1))
    b = free @ np.random.default_rng(0).standard_normal(400)
    for a in (free, sp.diags_array(np.arange(1.0, 401))):
        _, info = linalg.cg(a, b, rtol=1e-8, M=linalg.amg(a))
        assert info == 0 and info.iterations < 15


@pytest.mark.parametrize("sweep", ["forward", "backward", "symmetric"])
def test_one_sweep_is_a_triangular_solve(sweep):
    a, b, x = (poisson(4) + scattered(16, 16, 0)).toarray(), np.arange(16.0), np.ones(16)
    ours, info = linalg.sor(a, b, x, omega=1.3, sweep=sweep, maxiter=1)
    halves = {"forward": [np.tril], "backward": [np.triu], "symmetric": [np.tril, np.triu]}
    for half in halves[sweep]:
        x = x + np.linalg.solve(half(a) + np.diag(np.diag(a)) * (1 / 1.3 - 1), b - a @ x)
    assert_allclose(ours.numpy(), x)
    assert (info, info.status) == (1, "iteration limit")
    assert info.residual == pytest.approx(np.linalg.norm(b - a @ x))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_over_relaxation_converges_faster_and_reports_divergence(device):
    a, b, seen = csr_array(poisson(10), dtype="f32", device=device), np.ones(100, "f4"), []
    x, info = linalg.sor(a, b, omega=1.56, callback=seen.append)
    assert info == 0 and len(seen) == info.iterations < linalg.sor(a, b)[1].iterations / 3
    assert x.device.startswith(device) and np.linalg.norm(poisson(10) @ x.numpy() - b) <= 1e-4
    assert linalg.sor([[1.0, 9], [9, 1]], [1.0, 1], maxiter=500)[1].status == "not finite"
    with pytest.raises(ArgumentError, match="omega"):
        linalg.sor(a, b, omega=2)
