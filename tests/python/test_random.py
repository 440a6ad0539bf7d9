"""Seeded draws against SciPy's distributions, and the engines against NumPy's and known answers."""

import itertools
import pickle

import numpy as np
import pytest
import weft
from scipy import special, stats
from weft.errors import ArgumentError, ShapeError, UnsupportedError
from weft.random import PCG64, Generator, Philox, Threefry, Xoshiro256, default_rng, qmc

N = 20_000
LEAST_P = 1e-4  # a few hundred tests must all pass
devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


@pytest.fixture(params=["cpu", "gpu"])
def rng(request):
    return default_rng(1, request.param)


def assert_fits(draws, law, low=0.0, high=1.0):
    """Chi-squared between quantiles, which suits counts and ties too. Also the first moments."""
    draws = np.asarray(draws, np.float64).ravel()
    edges = np.unique(law.ppf(np.clip([1e-3, *np.arange(1, 40) / 40, 1 - 1e-3], low, high)))
    edges = edges[law.sf(edges) > 0]
    expected = np.diff([0, *law.cdf(edges), 1]) * draws.size
    found = np.bincount(np.searchsorted(edges, draws), minlength=expected.size)
    assert stats.chisquare(found, expected).pvalue > LEAST_P
    if np.isfinite(kurtosis := law.stats(moments="k")) and kurtosis < 100:
        assert abs(draws.mean() - law.mean()) < 4.5 * law.std() / draws.size**0.5
        assert abs(draws.var() / law.var() - 1) < 4.5 * ((kurtosis + 2.01) / draws.size) ** 0.5


CONTINUOUS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (2, 0.5), stats.norm(2, 0.5)),
    ("exponential", (3,), stats.expon(0, 3)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    *(("gamma", (a, 2), stats.gamma(a, 0, 2)) for a in [0.2, 0.99, 1, 2.5, 1e3, 1e8]),
    *(("beta", ab, stats.beta(*ab)) for ab in [(0.3, 0.5), (1, 1), (2, 1e7), (3e7, 1e7)]),
    *(("chisquare", (df,), stats.chi2(df)) for df in [1, 7.5]),
    *(("standard_t", (df,), stats.t(df)) for df in [0.3, 1, 10, 1e9]),
    *(("f", dfs, stats.f(*dfs)) for dfs in [(0.7, 0.9), (5, 20), (1e6, 1e6)]),
]
DISCRETE = [
    *(("poisson", (lam,), stats.poisson(lam)) for lam in [0.002, 3, 9.9, 10, 47.3, 1e5, 2e9]),
    *(
        ("binomial", np_, stats.binom(*np_))
        for np_ in [(1, 0.3), (19, 0.5), (20, 0.5), (100, 0.87), (10**9, 3e-9), (2**31 - 1, 0.3)]
    ),
    ("binomial", (10**9, 1 - 2e-8), stats.binom(10**9, 1 - 2e-8)),
    ("bernoulli", (0.3,), stats.bernoulli(0.3)),
    ("bernoulli", (0.99,), stats.bernoulli(0.99)),
    ("integers", (-3, 4), stats.randint(-3, 4)),
]


@pytest.mark.parametrize("name, parameters, law", CONTINUOUS + DISCRETE)
def test_distributions(name, parameters, law, rng):
    draws = getattr(rng, name)(*parameters, size=N).numpy()
    assert_fits(draws, law)
    if draws.dtype.kind == "f":
        assert stats.kstest(draws.astype("f8"), law.cdf).pvalue > LEAST_P


@pytest.mark.parametrize("engine", [Philox, Threefry, PCG64, Xoshiro256])
def test_every_engine_drives_every_law(engine):
    rng = Generator(engine(2))
    for name, parameters, law in {row[0]: row for row in CONTINUOUS + DISCRETE}.values():
        dtype = "f64" if isinstance(law.dist, stats.rv_continuous) else None
        assert_fits(getattr(rng, name)(*parameters, size=N, dtype=dtype), law)


def test_the_ends_of_the_ranges(rng):
    assert_fits(rng.gamma(0.01, size=N), stats.gamma(0.01), low=0.5)  # the rest underflows
    coins = rng.beta(1e-20, 3e-20, N).numpy()
    assert set(coins) == {0, 1}
    assert_fits(coins, stats.bernoulli(0.25))
    corners = rng.dirichlet([1e-9, 0, 3e-9], N).numpy()
    assert (corners.sum(1) == 1).all() and not corners[:, 1].any()
    assert_fits(corners[:, 0], stats.bernoulli(0.25))
    np.testing.assert_allclose(rng.gamma(1e30, size=9), 1e30, rtol=1e-6)
    for draws, value in [
        (rng.gamma(0, size=99), 0),
        (rng.poisson(0, 99), 0),
        (rng.poisson(1e-12, N), 0),
        (rng.binomial(0, 0.5, 99), 0),
        (rng.binomial(7, 0, 99), 0),
        (rng.binomial(7, 1, 99), 7),
        (rng.bernoulli(0, N), False),
        (rng.bernoulli(1, N), True),
    ]:
        assert (draws.numpy() == value).all()


def test_counts_of_64_bits():
    rng = default_rng(3)
    for draws, mean, variance in [
        (rng.poisson(1e18, N), 10**18, 1e18),
        (rng.binomial(4 * 10**17, 0.25, N), 10**17, 0.75e17),
    ]:
        assert_fits((draws.numpy() - mean) / variance**0.5, stats.norm())
        assert_fits(draws.numpy() % 2, stats.bernoulli(0.5))
    assert_fits(rng.integers(2**64, size=N, dtype="u64").numpy() / 2**64, stats.uniform())
    with pytest.raises(UnsupportedError, match=r"\[poisson\].*i64 is not available on gpu:0"):
        weft.random.poisson(1e10, device="gpu")


def test_integers_have_no_bias(rng):
    draws = rng.integers(3 * 2**30, size=N, dtype="u32").numpy()  # a remainder favours low ones
    assert_fits(draws // 2**30, stats.randint(0, 3))
    assert_fits(draws % 3, stats.randint(0, 3))  # and a product, multiples of 3
    assert_fits(rng.integers(-(2**31), 2**31, N).numpy() >> 29, stats.randint(-4, 4))
    draws = rng.integers([-5, 0], np.array([[1], [3]]), (500, 2, 2), "i8", endpoint=True).numpy()
    assert draws.min(0).tolist() == [[-5, 0]] * 2 and draws.max(0).tolist() == [[1, 1], [3, 3]]


@pytest.mark.parametrize("engine", [Philox, Threefry])
def test_both_devices_draw_the_same(engine):
    rows = {row[0]: row for row in (CONTINUOUS + DISCRETE)[::-1]}.values()
    rows = [*rows, ("poisson", (47.3,)), ("binomial", (100, 0.87))]
    pair = [Generator(engine(4, device)) for device in ("cpu", "gpu")]
    for name, parameters, *_ in rows if engine is Philox else rows[:3]:
        a, b = (getattr(rng, name)(*parameters, size=2000).numpy() for rng in pair)
        assert np.isclose(a, b, rtol=1e-4, atol=1e-6).mean() > 0.995, name
    np.testing.assert_array_equal(*(rng.permutation(300).numpy() for rng in pair))


def test_parameters_broadcast_and_carry_gradients(rng):
    device = rng.bit_generator.device
    rates = rng.poisson(weft.tensor([[0.5], [40.0]], device), (2, N)).numpy()
    assert_fits(rates[0], stats.poisson(0.5))
    assert_fits(rates[1], stats.poisson(40))
    assert_fits(rng.binomial([3, 500], np.array([0.9]), (N, 2))[:, 1], stats.binom(500, 0.9))
    assert_fits(rng.gamma(np.array([0.5, 4]), 2, (N, 2))[:, 1], stats.gamma(4, 0, 2))
    assert rng.beta([[1], [2]], [1, 2, 3]).shape == (2, 3) and rng.normal(size=(0, 2)).size == 0
    loc, scale = (weft.tensor(x, device, True) for x in ([1.0, 2.0], 3.0))
    for law in (rng.normal, rng.laplace):
        draws = law(loc, scale, (50, 2))
        d_loc, d_scale = weft.grad(draws.sum(), [loc, scale])
        assert d_loc.tolist() == [50, 50]
        np.testing.assert_allclose(d_scale.item(), ((draws - loc) / 3).sum().item(), atol=1e-4)
    with pytest.raises(UnsupportedError, match="no derivative in the shape"):
        rng.gamma(scale)


def test_categories(rng):
    p = np.array([0.5, 0, 0.2, 0.299, 0.001])
    counts = rng.multinomial(1000, p, 4000).numpy()
    assert (counts.sum(1) == 1000).all() and not counts[:, 1].any()
    for column, share in [(counts[:, 4], 0.001), (counts[:, 0] + counts[:, 3], 0.799)]:
        assert_fits(column, stats.binom(1000, share))
    assert rng.multinomial([3, 4], [[1, 0], [0, 0.2]]).tolist() == [[3, 0], [0, 4]]
    assert_fits(rng.choice(5, N, p=p), stats.rv_discrete(values=(range(5), p)))
    assert rng.categorical([[0, 2, 0], [0, 0, 1e-30]], 2).tolist() == [[1, 1], [2, 2]]
    pairs = rng.categorical([5, 0, 3, 2], 2, replace=False, size=N).numpy()
    orders = list(itertools.permutations([0, 2, 3], 2))
    w = {0: 0.5, 2: 0.3, 3: 0.2}
    found = [(pairs == order).all(1).sum() for order in orders]
    assert (
        stats.chisquare(found, [N * w[a] * w[b] / (1 - w[a]) for a, b in orders]).pvalue > LEAST_P
    )


def test_orders(rng):
    rows = rng.permuted(np.tile(np.int32([0, 1, 2, 3]), (6000, 1)), axis=1).numpy()
    orders, found = np.unique(rows, axis=0, return_counts=True)
    assert len(orders) == 24 and stats.chisquare(found).pvalue > LEAST_P
    x = weft.arange(20, device=rng.bit_generator.device).reshape(10, 2)
    rng.shuffle(x)
    assert sorted(x.tolist()) == np.arange(20).reshape(10, 2).tolist() != x.tolist()
    for population, count in [(50, 50), (64_000, 1000), (2**31 - 1, 5)]:
        chosen = rng.choice(population, count, replace=False).numpy()
        assert len(set(chosen)) == count
        assert stats.kstest((chosen + 0.5) / population, "uniform").pvalue > LEAST_P
    assert rng.choice(x, (3, 4), axis=1).shape == (10, 3, 4) and rng.choice([7]).item() == 7


def test_vectors_and_matrices(rng):
    cov, along = np.array([[2, -0.6, 0.3], [-0.6, 1, 0], [0.3, 0, 0.5]]), np.array([1, 2, -1.5])
    spread = along @ cov @ along
    points = rng.multivariate_normal([1, 0, 2], cov, N).numpy()
    assert_fits(points @ along, stats.norm(-2, spread**0.5))
    np.testing.assert_allclose(np.cov(points.T), cov, atol=0.06)
    flat = rng.multivariate_normal([0, 0], [[1, 2], [2, 4]], N).numpy()
    np.testing.assert_allclose(flat[:, 1], 2 * flat[:, 0], atol=1e-5)
    assert_fits(flat[:, 0], stats.norm())
    matrices = rng.wishart(3.5, cov, 5000).numpy()
    assert_fits(matrices @ along @ along / spread, stats.chi2(3.5))
    logs = np.linalg.slogdet(matrices.astype("f8"))[1] - np.linalg.slogdet(2 * cov)[1]
    assert abs(logs.mean() - special.digamma((3.5 - np.arange(3)) / 2).sum()) < 0.12
    shares = rng.dirichlet([0.4, 2, 5], N).numpy()
    assert_fits(shares[:, 0], stats.beta(0.4, 7))
    assert_fits(shares[:, 0] + shares[:, 2], stats.beta(5.4, 2))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda r, on: r.normal(0, -1), ArgumentError, "scale must be finite and at least 0"),
        (lambda r, on: r.gamma(on([1, np.nan])), ArgumentError, "shape.*not nan"),
        (lambda r, on: r.beta(0, 1), ArgumentError, "a must be finite and above 0"),
        (lambda r, on: r.uniform(2, on([3, 1])), ArgumentError, "high - low"),
        (lambda r, on: r.poisson(np.inf), ArgumentError, "rate"),
        (lambda r, on: r.poisson(200, dtype="u8"), ArgumentError, "u8 does not hold"),
        (lambda r, on: r.binomial(2.5, 0.5), ArgumentError, "n must be an integer"),
        (lambda r, on: r.bernoulli(on([1.5])), ArgumentError, "from 0 to 1"),
        (lambda r, on: r.integers(on([1, 3]), 3), ArgumentError, "no integer from 3 up to 3"),
        (lambda r, on: r.integers(300, dtype="u8"), ArgumentError, "u8 does not hold"),
        (lambda r, on: r.normal(on([1, 2]), size=3), ShapeError, "do not broadcast"),
        (lambda r, on: r.normal(dtype="i32"), ArgumentError, "must be floating"),
        (lambda r, on: r.multinomial(3, [0.7, 0.7, 0]), ArgumentError, "at most 1"),
        (lambda r, on: r.choice(2, p=[0.5, 0.2]), ArgumentError, "must be 1"),
        (lambda r, on: r.choice(2, 3, False), ArgumentError, "without replacement"),
        (lambda r, on: r.categorical([1, 0], 2, False), ArgumentError, "at least 2"),
        (lambda r, on: r.categorical([0, 0]), ArgumentError, "sum of the weights"),
        (lambda r, on: r.wishart(1, np.eye(2)), ArgumentError, "df must be above 1"),
        (lambda r, on: r.wishart(3, [[1, 2], [2, 1]]), ArgumentError, "not positive semi"),
        (lambda r, on: r.wishart(3, [[1, 0.5], [0, 1]]), ArgumentError, "not symmetric"),
    ],
)
def test_bad_parameters_are_refused(call, error, words, rng):
    with pytest.raises(error, match=words):
        call(rng, lambda values: weft.tensor(values, rng.bit_generator.device))


@devices
def test_known_answers(device):
    """Those of Random123 for zeros, and of xoshiro256**'s authors' code from (1, 2, 3, 4)."""
    philox, threefry = (engine(0, device).random_raw(4).tolist() for engine in (Philox, Threefry))
    assert philox == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert threefry == [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]
    xoshiro = Xoshiro256()
    xoshiro.state = xoshiro.state | {"state": [1, 2, 3, 4]}
    assert xoshiro.random_raw(4).tolist() == [11520, 0, 1509978240, 1215971899390074240]


@pytest.mark.parametrize("seed", [0, 42, 2**70 + 5, [1, 2, 3, 4, 5, 2**40]])
def test_pcg64_is_numpys(seed):
    ours, theirs = Generator(PCG64(seed)), np.random.default_rng(seed)
    for call in [
        lambda r: r.bit_generator.random_raw(5),
        lambda r: r.random(3, dtype=np.float32),
        lambda r: r.uniform([-2.1, 0.3], 7, (1500, 2)),
        lambda r: r.integers(-5, 1000, 11),
        lambda r: r.integers(2**50, size=5),
        lambda r: r.permutation(100),
        lambda r: r.spawn(2)[1].spawn(1)[0].random(2),
    ]:
        np.testing.assert_array_equal(call(ours).numpy(), call(theirs))
    assert ours.bit_generator.state == theirs.bit_generator.state
    theirs.normal(size=9)
    ours.bit_generator.state = theirs.bit_generator.state
    assert ours.random().item() == theirs.random()


@pytest.mark.parametrize("engine", [Philox, Threefry, PCG64, Xoshiro256])
def test_a_pickled_generator_resumes(engine):
    rng = Generator(engine(None, "gpu"))
    rng.integers(9, size=3)
    twin = pickle.loads(pickle.dumps(rng))
    draws = rng.integers(999, size=5)
    assert draws.device == "gpu:0" and draws.tolist() == twin.integers(999, size=5).tolist()


@devices
def test_plain_sequences_are_scipys(device):
    for name, d, tolerance in [("Sobol", 1, 0), ("Sobol", 3667, 0), ("Halton", 200, 3e-7)]:
        ours = getattr(qmc, name)(d, scramble=False, device=device)
        theirs = getattr(stats.qmc, name)(d, scramble=False)
        np.testing.assert_allclose(ours.random(16), theirs.random(16), tolerance)
        for engine in (ours, theirs):
            engine.fast_forward(2**15 + 7)
        np.testing.assert_allclose(ours.random(9), theirs.random(9), tolerance)
    with pytest.raises(ArgumentError, match="3667 dimensions"):
        qmc.Sobol(3668, device=device)


@devices
def test_scrambled_points_stay_even(device):
    def slices(points, count):
        return np.floor(points.astype("f8") * count).astype(int)

    sobol, halton, latin = (
        kind(5, rng=7, device=device).random(count).numpy()
        for kind, count in [(qmc.Sobol, 256), (qmc.Halton, 243), (qmc.LatinHypercube, 256)]
    )
    for points in (sobol, latin, halton[:, 1:2]):
        assert (np.sort(slices(points, len(points)), 0).T == np.arange(len(points))).all()
    assert len(np.unique(slices(sobol[:, :2], 16), axis=0)) == 256
    chance = stats.qmc.discrepancy(np.random.default_rng(0).random((256, 5)))
    assert max(map(stats.qmc.discrepancy, (sobol, halton))) < chance / 5
    for kind in (qmc.Sobol, qmc.Halton, qmc.LatinHypercube):
        firsts = kind(2000, rng=8, device=device).random(3).numpy()[1]
        assert stats.kstest(firsts, "uniform").pvalue > LEAST_P
        np.testing.assert_allclose(kind(2000, rng=8).random(3)[1], firsts, atol=1e-6)
    centres = qmc.LatinHypercube(1, scramble=False, device=device).random(4).numpy()
    assert sorted(centres[:, 0]) == [0.125, 0.375, 0.625, 0.875]
