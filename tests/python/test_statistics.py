"""Statistics beyond the op suite: stability, every method, exact edges and errors."""

import numpy as np
import pytest
import scipy.stats
import weft
from numpy.testing import assert_allclose, assert_array_equal
from weft.errors import ArgumentError, ShapeError

both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf hazen weibull
    closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased""".split()


@both_devices
@pytest.mark.parametrize("count", [100, 50_000])
def test_a_large_mean_costs_no_accuracy(device, count):
    array = (1e6 + np.random.default_rng(0).exponential(size=(2, count))).astype("f4")
    array[1].sort()
    x, exact = weft.tensor(array, device), array.astype("f8")
    for ours, oracle in (
        (lambda x: x.var(1), lambda x: x.var(1)),
        (lambda x: x.T.std(0, ddof=1), lambda x: x.std(1, ddof=1)),
        (lambda x: weft.nanvar(x, 1), lambda x: x.var(1)),
        (lambda x: weft.cov(x).diagonal(), lambda x: x.var(1, ddof=1)),
        (lambda x: weft.stats.skew(x, 1), lambda x: scipy.stats.skew(x, 1)),
        (lambda x: weft.stats.kurtosis(x, 1), lambda x: scipy.stats.kurtosis(x, 1)),
    ):
        assert_allclose(ours(x).numpy(), oracle(exact), rtol=2e-5)


@both_devices
def test_values_that_are_all_alike(device):
    x = weft.tensor([0.1] * 3001, device, requires_grad=True)
    assert x.detach().var().item() < 1e-20
    assert not weft.grad(x.std(), x).any()
    assert weft.isnan(weft.stats.skew(x))
    assert weft.isnan(weft.stats.zscore(x)).all()


@pytest.mark.parametrize("method", METHODS)
def test_every_quantile_method(method):
    rng = np.random.default_rng(0)
    fractions = np.linspace(0, 1, 41)
    for count in (1, 2, 5, 10, 11):
        array = rng.integers(-99, 99, (4, count))
        ours = weft.quantile(weft.tensor(array), fractions, 1, method=method).numpy()
        assert_allclose(ours, np.quantile(array, fractions, 1, method=method), atol=1e-12)
    gaps = np.where(rng.random((9, 11)) < 0.4, np.nan, rng.random((9, 11))).astype("f4")
    ours = weft.nanquantile(weft.tensor(gaps, "gpu"), fractions, 1, method=method).numpy()
    assert_allclose(ours, np.nanquantile(gaps, fractions, 1, method=method), atol=1e-6)


@both_devices
def test_values_on_and_beside_edges_fall_as_in_numpy(device):
    edges = np.linspace(-0.7, 2.3, 31).astype("f4")
    array = np.concatenate([edges, np.nextafter(edges, -9), np.nextafter(edges, 9)])
    x = weft.tensor(array, device)
    for bins, limits in [(30, (-0.7, 2.3)), (30, None), (np.linspace(-0.7, 2.3, 31), None)]:
        counts, found = weft.histogram(x, bins, limits)
        expected = np.histogram(array, bins, limits)
        assert_array_equal(counts.numpy(), expected[0])
        assert_array_equal(found.numpy().astype("f4"), expected[1].astype("f4"))
    large = weft.tensor([2**31 - 1, 2**31 - 2, 2**24 + 1], device)
    assert weft.histogram(large, [2**24 + 0.5, 2**31 - 1.5, np.inf])[0].tolist() == [2, 1]
    endless = weft.tensor([np.inf, -np.inf, np.nan, 0], device)
    assert weft.histogram(endless, [-np.inf, 0, np.inf])[0].tolist() == [1, 2]


@pytest.mark.parametrize("rule", ["auto", "fd", "scott", "rice", "sqrt", "sturges"])
def test_rules_choose_numpys_bins(rule):
    rng = np.random.default_rng(0)
    for array in (rng.standard_t(3, 2001), rng.integers(0, 9, 500), np.ones(4)):
        for limits in (None, (0.5, 3)):
            ours = weft.histogram(weft.tensor(array), rule, limits)
            for found, expected in zip(ours, np.histogram(array, rule, limits), strict=True):
                assert_array_equal(found.numpy(), expected)


def test_scipys_functions_omit_nan():
    array = np.random.default_rng(0).random((9, 3))
    array[[0, 4, 5], [0, 0, 2]] = np.nan
    for name, options in [("skew", {"bias": False}), ("kurtosis", {}), ("moment", {"order": 3})]:
        for policy in ("omit", "propagate"):
            ours = getattr(weft.stats, name)(weft.tensor(array), nan_policy=policy, **options)
            expected = getattr(scipy.stats, name)(array, nan_policy=policy, **options)
            assert_allclose(ours.numpy(), expected)
    ours = weft.stats.zscore(weft.tensor(array), nan_policy="omit")
    assert_allclose(ours.numpy(), scipy.stats.zscore(array, nan_policy="omit"))


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: weft.quantile(x, 1.5), ArgumentError, "from 0 to 1"),
        (lambda x: weft.percentile(x, np.nan), ArgumentError, "from 0 to 100"),
        (lambda x: weft.quantile(x, 0.5, method="cubic"), ArgumentError, "cubic"),
        (lambda x: weft.median(x, 2), ShapeError, "no axis 2"),
        (lambda x: weft.histogram(x, 0), ArgumentError, "from 1 to"),
        (lambda x: weft.histogram(x, 2**40), ArgumentError, "from 1 to"),
        (lambda x: weft.histogram(x, [2, 1]), ArgumentError, "ascending"),
        (lambda x: weft.histogram(x / 0), ArgumentError, "finite"),
        (lambda x: weft.histogram(x, 99, (1, 1 + 1e-7)), ArgumentError, "too narrow"),
        (lambda x: weft.histogram(x, weights=[1]), ShapeError, "differ"),
        (lambda x: weft.histogramdd(x, 2000), ArgumentError, "bins in all"),
        (lambda x: weft.average(x, weights=[1, 2, 3]), ShapeError, "weights"),
        (lambda x: weft.average(x, 0, [1, -1]), ArgumentError, "add up to zero"),
        (lambda x: weft.cov(x[None]), ShapeError, "vectors or matrices"),
        (lambda x: weft.cov(x, aweights=[1, -1, 1]), ArgumentError, "negative"),
        (lambda x: weft.cov(x, fweights=[1, 1.5, 1]), ArgumentError, "whole"),
        (lambda x: weft.stats.skew(x * np.nan, nan_policy="raise"), ArgumentError, "NaN"),
    ],
)
def test_errors_name_the_cause(call, kind, text):
    with pytest.raises(kind, match=text):
        call(weft.ones((2, 3)))
