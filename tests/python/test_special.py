"""Special functions against SciPy, over wide ranges and at the edges of their domains."""

import mpmath
import numpy as np
import pytest
import scipy.special
import weft
from special_ranges import HOST_RANGES, RANGES, errors
from weft.errors import ShapeError, UnsupportedError

EDGES = [
    np.nan,
    np.inf,
    -np.inf,
    0.0,
    -0.0,
    1,
    -1,
    2,
    -2,
    -3,
    0.5,
    -0.5,
    1.5,
    1e30,
    88.5,
    90,
    -40.5,
]
UNARY = """erf erfc erfcx erfinv erfcinv ndtr ndtri log_ndtr gamma gammaln gammasgn rgamma digamma
    y0 y1 i0 i1 k0 k1 i0e i1e k0e k1e ellipk ellipe expit logit""".split()


def evaluate(name, arguments, device):
    results = getattr(weft.special, name)(*(weft.tensor(x, device) for x in arguments))
    return np.array([x.numpy() for x in results]) if isinstance(results, tuple) else results.numpy()


def runs(ranges, device, dtype):
    return [
        pytest.param(row, name, device, dtype, id=f"{name}-{device}")
        for row in ranges
        for name in row.names.split()
    ]


@pytest.mark.parametrize(
    "row, name, device, dtype", runs(RANGES + HOST_RANGES, "cpu", "f8") + runs(RANGES, "gpu", "f4")
)
def test_accuracy(row, name, device, dtype):
    arguments = [x.astype(dtype) for x in row.arguments]
    found = errors(row, name, arguments, evaluate(name, arguments, device))
    worst = [x[found.argmax() % x.size] for x in arguments]
    assert found.max() <= (row.single if device == "gpu" else row.double), worst


def assert_edges(name, arguments, device):
    arguments = [np.array(x, "f4") for x in np.broadcast_arrays(*arguments)]
    with np.errstate(all="ignore"):
        expected = getattr(scipy.special, name)(*(x.astype("f8") for x in arguments)).astype("f4")
    floor = 2e-6 if name == "betaln" else 1e-37  # as in special_ranges.py
    np.testing.assert_allclose(
        evaluate(name, arguments, device), expected, rtol=2e-5, atol=floor, err_msg=str(arguments)
    )


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("name", UNARY)
def test_edges(name, device):
    assert_edges(name, [[x for x in EDGES if (name[0], x) != ("y", 1e30)]], device)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "name, values",
    [
        *(
            (name, [np.nan, np.inf, -1, 0, 0.5, 1, 3])
            for name in """gammainc gammaincc gammaincinv gammainccinv xlogy
                betainc betaincc""".split()
        ),
        *((name, [-4, -2.5, -0.5, 0, 0.5, 1, 3]) for name in ("beta", "betaln")),
        ("betaincinv", [np.nan, -1, 0, 0.5, 1, 3]),
        ("polygamma", [0, 1, 2, 3]),
    ],
)
def test_edges_of_several_arguments(name, values, device):
    count = 3 if name.startswith("betainc") else 2
    assert_edges(name, [x.ravel() for x in np.meshgrid(*[values] * count)], device)


def test_huge_parameters_on_the_gpu():
    """SciPy's lower tail is itself poor there, so the CPU is the oracle."""
    a = np.repeat(np.array([1e6, 1e7, 1e8, 1e9], "f4"), 9)
    x = a + np.sqrt(a) * np.tile(np.arange(-8, 9, 2, "f4"), 4)
    for name in ("gammainc", "gammaincc"):
        expected = evaluate(name, [a, x], "cpu")
        np.testing.assert_allclose(evaluate(name, [a, x], "gpu"), expected, rtol=2e-5)


@pytest.mark.parametrize(
    "arguments",
    [(1, 2, 3, 1.5), (1, 2, 3, 1), (1, 2, 4.5, 1), (1, 2, -3, 0.5), (-2, 2, -3, 0.5), (4, 1, 2, 3)],
)
def test_edges_of_hyp2f1(arguments):
    assert weft.special.hyp2f1(*arguments).item() == pytest.approx(scipy.special.hyp2f1(*arguments))


def test_hyp2f1_where_its_transformations_are_singular():
    x = np.array([-1e200, -1e9, -3, -1, 0.9, 1 - 1e-15])
    np.testing.assert_allclose(weft.special.hyp2f1(1, 1, 2, x).numpy(), -np.log1p(-x) / x, 1e-13)
    elliptic = np.pi / 2 * weft.special.hyp2f1(0.5, 0.5, 1, x).numpy()
    np.testing.assert_allclose(elliptic, scipy.special.ellipk(x), 1e-12)


@pytest.mark.parametrize("limit", [20, 60])
def test_hyp2f1_with_large_parameters(limit):
    """SciPy often fails there, so mpmath is the oracle."""
    rng = np.random.default_rng(1)
    arguments = [*rng.uniform(-limit, limit, (3, 100)), 1 - np.exp(rng.uniform(-8, 8, 100))]
    expected = np.array([float(mpmath.hyp2f1(*point)) for point in zip(*arguments, strict=True)])
    np.testing.assert_allclose(weft.special.hyp2f1(*arguments).numpy(), expected, 1e-10)


@pytest.mark.parametrize("m, v, x", [(-8, 34.06, -0.987), (0, 8.54, -0.77), (3, 120.5, -0.4)])
def test_fractional_degrees_towards_minus_one(m, v, x):
    """SciPy loses digits there."""
    assert weft.special.lpmv(m, v, x).item() == pytest.approx(
        float(mpmath.legenp(v, m, x)), 1e-11, 0
    )


@pytest.mark.parametrize(
    "name, parameters, x",
    [
        *((name, (), 0) for name in "j1 i1 i1e ellipk ellipe rgamma".split()),
        ("rgamma", (), -3),
        ("log_ndtr", (), -300),
        ("eval_legendre", (4,), 1),
    ],
)
def test_slopes_where_the_usual_formulas_fail(name, parameters, x):
    leaf = weft.tensor(float(x), dtype="f64", requires_grad=True)
    getattr(weft.special, name)(*parameters, leaf).backward()
    low, high = getattr(scipy.special, name)(*parameters, x + np.array([-1e-6, 1e-6]))
    assert leaf.grad.item() == pytest.approx((high - low) / 2e-6, 1e-5)


@pytest.mark.parametrize(
    "name, parameters",
    [("gammaln", ()), ("ellipk", ()), ("ellipe", ()), ("gammainc", (2.5,)), ("betainc", (2, 3))],
)
def test_forward_mode_over_a_gradient(name, parameters):
    def slope(x):
        return weft.grad(getattr(weft.special, name)(*parameters, x), [x], create_graph=True)[0]

    x = weft.tensor(0.3, dtype="f64", requires_grad=True)
    _, curvature = weft.autograd.jvp(slope, [x], [weft.tensor(1.0, dtype="f64")])
    samples = getattr(scipy.special, name)(*parameters, 0.3 + np.array([-1e-4, 0, 1e-4]))
    assert curvature.item() == pytest.approx(np.diff(samples, 2)[0] / 1e-8, 1e-5)


def test_arguments_of_other_kinds():
    assert weft.special.psi(3).item() == pytest.approx(scipy.special.psi(3), 1e-15)
    assert weft.special.gamma([1, 2, 5]).numpy().tolist() == [1, 1, 24]
    assert weft.special.erf(weft.ones(2, dtype="f16")).dtype == "f16"


def test_bad_arguments():
    a = weft.tensor([1.0, 2.0], requires_grad=True)
    with pytest.raises(UnsupportedError, match="gammainc.*no closed form"):
        weft.special.gammainc(a, 1).sum().backward()
    with pytest.raises(ShapeError, match="beta.*broadcast"):
        weft.special.beta(a, weft.ones(3))
    with pytest.raises(UnsupportedError, match="c64"):
        weft.special.gamma(weft.ones(2, dtype="c64"))
