"""Sparse matrices beside SciPy's: their parts, awkward patterns and refusals."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import weft
from weft import errors, sparse

FORMATS = ["coo", "csr", "csc"]


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.param


def messy(shape=(23, 17), count=200, seed=0):
    """COO in no order, with duplicates and stored zeros."""
    rng = np.random.default_rng(seed)
    places = tuple(rng.integers(0, size, count) for size in shape)
    return scipy.sparse.coo_array((rng.integers(-2, 3, count).astype("f4"), places), shape=shape)


def of_row_lengths(lengths, columns, seed=0):
    """Small whole values, so that sums are exact in any order."""
    rng = np.random.default_rng(seed)
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    values = rng.integers(-3, 4, indptr[-1]).astype("f4")
    indices = rng.integers(0, columns, indptr[-1])
    return scipy.sparse.csr_array((values, indices, indptr), shape=(len(lengths), columns))


def assert_same_parts(ours, theirs):
    assert (ours.format, ours.shape, ours.nnz) == (theirs.format, theirs.shape, theirs.nnz)
    for part in ["data", *(["row", "col"] if ours.format == "coo" else ["indices", "indptr"])]:
        np.testing.assert_array_equal(getattr(ours, part).numpy(), getattr(theirs, part))


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
def test_conversions_give_scipys_parts(device, source, target):
    theirs = messy().asformat(source)
    ours = getattr(sparse, f"{source}_array")(theirs, device=device)
    assert_same_parts(ours, theirs)
    assert_same_parts(ours.asformat(target), theirs.asformat(target))
    assert_same_parts(ours.T.asformat(target), theirs.T.asformat(target))
    assert_same_parts(ours.to("cpu").to(device), theirs)
    assert_same_parts(pickle.loads(pickle.dumps(ours)), ours.to_scipy())


def test_duplicates_order_and_zeros(device):
    theirs = of_row_lengths([9, 0, 30, 1], 7)
    ours = sparse.csr_array(theirs, device=device)
    assert not ours.has_canonical_format
    np.testing.assert_array_equal(ours.toarray().numpy(), theirs.toarray())
    np.testing.assert_array_equal(abs(ours).toarray().numpy(), abs(theirs.toarray()))
    np.testing.assert_array_equal(ours.diagonal(-2).numpy(), theirs.diagonal(-2))
    np.testing.assert_array_equal(ours.sorted_indices().indices, theirs.sorted_indices().indices)
    assert ours.count_nonzero() == np.count_nonzero(theirs.toarray())
    for step in ("sum_duplicates", "eliminate_zeros"):
        getattr(ours, step)()
        getattr(theirs, step)()
        assert_same_parts(ours, theirs)
    assert ours.has_canonical_format and (ours - ours).nnz == 0


def test_a_shape_with_more_than_two_billion_places(device):
    theirs = messy((70_000, 60_000))
    assert_same_parts(sparse.csr_array(theirs, device=device), theirs.tocsr())
    twice = sparse.coo_array(theirs, device=device) + theirs
    assert_same_parts(twice.tocsr(), (theirs + theirs).tocsr())


ROW_LENGTHS = {
    "regular": [5] * 1500,
    "power law": np.minimum(np.random.default_rng(0).zipf(1.6, 600), 5000),
    "one long row": [1, 0, 600_000, 3, 2047, 2048, 1],
    "empty rows": [0] * 5000 + [3000] + [0] * 7000 + [1] + [0] * 3000,
}


@pytest.mark.parametrize("lengths", ROW_LENGTHS)
@pytest.mark.parametrize("width", [(), (3,), (5,)])
def test_products_over_any_spread_of_entries(device, lengths, width):
    theirs = of_row_lengths(ROW_LENGTHS[lengths], 300)
    x = np.random.default_rng(1).integers(-3, 4, (300, *width)).astype("f4")
    ours = sparse.csr_array(theirs, device=device)
    np.testing.assert_array_equal((ours @ x).numpy(), theirs @ x)


def test_complex_products_across_tiles(device):
    theirs = of_row_lengths(ROW_LENGTHS["power law"], 300) * np.complex64(1 - 2j)
    x = (np.arange(300) % 5 + 1j * (np.arange(300) % 3)).astype("c8")
    np.testing.assert_array_equal((sparse.csr_array(theirs, device=device) @ x).numpy(), theirs @ x)


def test_values_change_in_place_but_indices_do_not(device):
    a = sparse.csc_array(np.array([[1, 2], [0, 3]], "f4"), device=device)
    assert (a @ [1, 1]).tolist() == [3, 3]
    a.data[:] = 1
    a.indices[:] = 99
    assert (a @ [1, 1]).tolist() == [2, 1]
    indices = weft.tensor([0, 1], device)
    b = sparse.csr_array((a.data[:2], indices, [0, 1, 2]))
    indices[:] = 99
    assert (b @ [4, 5]).tolist() == [4, 5]


def test_derivatives_in_both_modes_and_of_second_order(device):
    theirs = messy()
    x = weft.tensor(np.arange(17) / 9, device, True, "f32")
    values = weft.tensor(theirs.data, device, True)

    def product(values, x):
        return sparse.coo_array((values, theirs.coords), theirs.shape) @ x

    _, tangent = weft.autograd.jvp(product, (values, x), (values.detach(), x.detach()))
    np.testing.assert_allclose(tangent.numpy(), 2 * theirs @ x.detach().numpy(), atol=1e-4)
    (slope,) = weft.grad((product(values, x) ** 2).sum() / 2, [x], create_graph=True)
    (curvature,) = weft.grad(slope.sum(), [x])
    np.testing.assert_allclose(curvature.numpy(), theirs.T @ (theirs @ np.ones(17)), atol=1e-3)


def test_constructors_and_mixed_arithmetic(device):
    def same(ours, theirs):
        ours, theirs = (x.toarray() if hasattr(x, "toarray") else x for x in (ours, theirs))
        assert ours.device.startswith(device)
        np.testing.assert_allclose(ours.numpy(), theirs, rtol=1e-6, strict=False)
        assert ours.shape == theirs.shape

    same(sparse.eye(3, 5, 1, device=device), np.eye(3, 5, 1))
    same(sparse.eye_array(3, k=-7, device=device), np.zeros((3, 3)))
    same(sparse.csc_array((2, 3), device=device), np.zeros((2, 3)))
    stencil = [1.0, -2.0, 1.0], [-1, 0, 1], (4, 5)
    same(sparse.diags(*stencil, device=device), scipy.sparse.diags(*stencil))
    same(sparse.diags([1, 2, 3], 1, device=device), np.diag([1, 2, 3], 1))
    dense = messy().toarray()
    a, rows = sparse.csr_array(dense, device=device), np.arange(23.0)
    same(dense - a * np.float32(2), -dense)
    same(sum([a, a]), 2 * dense)
    same(a.scale_rows(rows).scale_columns(rows[:17]), rows[:, None] * dense * rows[:17])
    same(rows @ a, rows @ dense)
    same(sparse.csr_matrix(a) * rows[:17], dense @ rows[:17])
    same(sparse.csr_matrix(a).sum(1), dense.sum(1, keepdims=True))
    assert isinstance(sparse.coo_matrix(a).T.tocsr(), sparse.csr_matrix)


@pytest.mark.parametrize(
    "parts, error, text",
    [
        (([1.0], [3], [0, 1, 1]), errors.IndexError, "indices holds 3"),
        (([1.0], [-1], [0, 1, 1]), errors.IndexError, "indices holds -1"),
        (([1.0], [2**32], [0, 1, 1]), errors.IndexError, "outside 0 to 2"),
        (([1.0], [0], [0, 2, 1]), errors.IndexError, "indptr holds 2"),
        (([1.0], [0], [1, 1, 1]), errors.ArgumentError, "rise from 0"),
        (([1.0], [0], [0, 1, 0]), errors.ArgumentError, "rise from 0"),
        (([1.0], [0], [0, 0, 0]), errors.ArgumentError, "rise from 0"),
        (([1.0], [0], [0, 1]), errors.ShapeError, "indptr must have"),
        (([1.0], [0.5], [0, 1, 1]), errors.ArgumentError, "integers"),
        (([1.0, 2.0], ([0], [0])), errors.ShapeError, "rows must have"),
        (([1.0], ([2], [0])), errors.IndexError, "rows holds 2"),
        (np.ones((3, 2), "f4"), errors.ShapeError, "was given"),
        (np.ones(3, "f4"), errors.ShapeError, "not a matrix"),
    ],
)
def test_bad_parts_are_refused(device, parts, error, text):
    with pytest.raises(error, match=text):
        sparse.csr_array(parts, (2, 3), device=device)


def test_bad_operations_are_refused():
    a = sparse.eye_array(2, 3)
    for call, error, text in [
        (lambda: a @ np.ones(2), errors.ShapeError, "do not fit"),
        (lambda: a + a.T, errors.ShapeError, "shapes differ"),
        (lambda: a * np.ones(2), errors.ShapeError, "broadcast"),
        (lambda: a + 1, errors.UnsupportedError, "fill"),
        (lambda: a**0, errors.ArgumentError, "above 0"),
        (lambda: a.sum(2), errors.ShapeError, "axis"),
        (lambda: a @ weft.ones(3, device="gpu"), errors.InputError, "gpu"),
        (lambda: a.astype("f64").to("gpu") @ np.ones(3), errors.UnsupportedError, "f64"),
        (lambda: sparse.coo_array((2**31, 1)), errors.UnsupportedError, "too large"),
        (lambda: sparse.diags([[1], [1]], [0, 0]), errors.ArgumentError, "twice"),
        (lambda: sparse.prune_2_4(np.ones((2, 6))), errors.ShapeError, "4 divides"),
        (
            lambda: sparse.TwoFourMatrix(np.ones((2, 4)), np.ones((2, 2), "u4")),
            errors.ShapeError,
            "places",
        ),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_the_compressed_form_of_2_4(device):
    a = sparse.compress_2_4(weft.tensor([[1.0, -5, 0, 2, 3, 3, 3, 3]], device))
    assert a.values.tolist() == [[-5, 2, 3, 3]]
    assert a.places.tolist() == [[0b01_00_11_01]]
    assert a.to("cpu").toarray().tolist() == [[0, -5, 0, 2, 3, 3, 0, 0]]
