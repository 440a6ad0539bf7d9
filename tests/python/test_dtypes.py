"""Promotion, casts and the edges of complex functions, against PyTorch and NumPy."""

import itertools

import numpy as np
import pytest
import torch
import weft
from weft.errors import ArgumentError, UnsupportedError

NAMES = """bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float8_e4m3fn float8_e5m2 float16
bfloat16 float32 float64 complex64 complex128""".split()
TORCH = {weft.DType(name): getattr(torch, name) for name in NAMES}
OURS = {theirs: ours for ours, theirs in TORCH.items()}
FLOAT8 = [weft.float8_e4m3fn, weft.float8_e5m2]
devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


def from_torch(x, device):
    return weft.from_dlpack(x).to(device)


def assert_same(ours, theirs):
    assert ours.dtype == OURS[theirs.dtype]
    exact = theirs.float() if ours.dtype.numpy is None else theirs
    np.testing.assert_array_equal(ours.numpy(), exact.numpy(), str(ours.dtype))


def test_the_promotion_table():
    for a, b in itertools.product(TORCH, repeat=2):
        found = weft.promote_types(a, b)
        assert found == weft.result_type(a, b) == (weft.zeros(1, a) * weft.zeros(1, b)).dtype
        try:
            assert found == OURS[torch.promote_types(TORCH[a], TORCH[b])], (a, b)
        except RuntimeError:  # PyTorch has no rule for fp8 or for wide unsigned integers
            assert found == weft.promote_types(b, a) == weft.promote_types(found, a)
            if a.numpy and b.numpy and np.promote_types(a.numpy, b.numpy).kind in "iu":
                assert found.numpy == np.promote_types(a.numpy, b.numpy)


def test_plain_numbers_do_not_widen():
    for dtype, number in itertools.product(set(TORCH) - {*FLOAT8, weft.bool_}, [2, 2.5, 2j]):
        theirs = torch.result_type(torch.empty(1, dtype=TORCH[dtype]), number)
        expected = OURS.get(theirs, weft.complex64)  # Weft has no complex32
        assert weft.result_type(dtype, number) == (weft.ones(1, dtype) + number).dtype == expected
    assert weft.tensor([1, 2j]).dtype == weft.result_type(1j) == weft.complex64
    assert complex(weft.full((), 1 - 2j, "c128")) == 1 - 2j


def test_limits():
    for ours, theirs in TORCH.items():
        if theirs.is_floating_point or theirs.is_complex:
            a, b, fields = weft.finfo(ours), torch.finfo(theirs), "bits eps max min tiny"
        elif theirs != torch.bool:
            a, b, fields = weft.iinfo(ours), torch.iinfo(theirs), "bits max min"
        else:
            continue
        assert all(getattr(a, field) == getattr(b, field) for field in fields.split()), ours
    for field in "nmant nexp epsneg minexp maxexp smallest_subnormal precision resolution".split():
        assert getattr(weft.finfo("f64"), field) == getattr(np.finfo("f8"), field)
    for limits, dtype in [(weft.finfo, "i32"), (weft.iinfo, "bf16")]:
        with pytest.raises(ArgumentError, match=dtype):
            limits(dtype)


@pytest.mark.filterwarnings("ignore:Casting complex")
@devices
def test_the_cast_table(device):
    """A GPU compiles a shader for each pair, so there each dtype meets a few of every kind."""
    values = torch.tensor([0, 1, 2.5 - 1j, 0.3, 17, 100.7 + 2j, 3j], dtype=torch.complex128)
    for (i, a), (j, b) in itertools.product(enumerate(TORCH), repeat=2):
        if device == "cpu" or (i - j) % len(TORCH) in (0, 1, 4, 7, 11, 15):
            source = values.to(TORCH[a])
            assert_same(from_torch(source, device).astype(b), source.to(TORCH[b]))


def test_casts_of_64_bits_are_the_same_on_a_gpu():
    rng = np.random.default_rng(0)
    words = rng.integers(0, 2**64, 2000, np.uint64) >> rng.integers(0, 64, 2000, np.uint64)
    ties = (2 * rng.integers(2**23, 2**24, 200) + 1) << rng.integers(0, 38, 200)
    signed = np.concatenate([words.view(np.int64), -(words >> 1).view(np.int64), ties, [-(2**63)]])
    edges = [
        0,
        np.inf,
        np.nan,
        2**31,
        2**31 - 0.5,
        2**32,
        2**63,
        2**64,
        1e300,
        5e-324,
        3.4028236e38,
    ]
    reals = np.concatenate(
        [signed * 2.0 ** rng.integers(-120, 80, signed.size), np.float64(edges), ties]
    )
    reals = np.concatenate([reals, -reals])
    sources = [weft.tensor(x) for x in (words, signed, reals)]
    pairs = [(x, dtype) for x in sources for dtype in ["i32", "u32", "f32", "f64", "i64", "u64"]]
    pairs += [(sources[2].astype(a), b) for a in ["f32", "i32"] for b in ["f64", "i64", "u64"]]
    for x, dtype in pairs:
        found = x.to("gpu").astype(dtype).numpy()
        np.testing.assert_array_equal(found, x.astype(dtype).numpy(), f"{x.dtype} to {dtype}")
    with pytest.raises(UnsupportedError, match=r"\[add\] i64 is not available on gpu:0"):
        sources[1].to("gpu") + 1
    z = weft.tensor(np.ones(2, complex), "gpu")
    for name, arguments in [("abs", [z]), ("sum", [z]), ("matmul", [z, z])]:
        with pytest.raises(UnsupportedError, match=rf"\[{name}\] c128 is not available on gpu:0"):
            getattr(weft, name)(*arguments)


@devices
@pytest.mark.parametrize("dtype", FLOAT8)
def test_every_fp8_code_and_every_midpoint(dtype, device):
    codes = torch.arange(256, dtype=torch.uint8).view(TORCH[dtype])
    assert_same(from_torch(codes, device).astype("f32"), codes.float())
    steps = np.sort(codes.float().numpy()[:128])
    middles = (steps[1:] + steps[:-1]) / 2
    beside = [np.nextafter(middles, np.float32(side)) for side in (0, np.inf)]
    large = np.float32([463.9, 464, 465, 480, 61439, 61440, 1e30, np.inf, 1e-30])
    given = torch.tensor(np.concatenate([steps, middles, *beside, large]))
    for x in (given, -given):
        assert_same(from_torch(x, device).astype(dtype), x.to(TORCH[dtype]))


@devices
@pytest.mark.parametrize("dtype", FLOAT8)
def test_fp8_arithmetic_runs_in_f32(dtype, device):
    torch.manual_seed(0)
    a, b = (torch.randint(-8, 9, size).div(4).to(TORCH[dtype]) for size in [(37, 45), (45, 22)])
    x, y = from_torch(a, device), from_torch(b, device)
    assert_same(x * x + 1, ((a.float() ** 2).to(a.dtype).float() + 1).to(a.dtype))
    assert_same(x @ y, (a.float() @ b.float()).to(a.dtype))
    assert_same(x[:1].astype("f32") @ y, a[:1].float() @ b.float())
    assert_same(x.astype("f16") @ y, (a.float() @ b.float()).half())


def test_integers_stay_exact():
    odd, most = 2**53 + 1, 2**64 - 1
    assert (weft.tensor([1], dtype="i64") + odd).item() == odd + 1
    assert (weft.full(2, -odd, "i64") == -odd + 1).tolist() == [False, False]
    assert (weft.full(1, most, "u64") - (most - 1)).item() == 1
    x = weft.zeros(2, "i64")
    x[0] = 2**63 - 1
    x += -odd
    assert x.tolist() == [2**63 - 1 - odd, -odd]
    assert (x < 2**63).tolist() == (weft.zeros(2, "u32") > -1).tolist() == [True, True]
    with pytest.raises(ArgumentError, match="9223372036854775808 is outside the range of i64"):
        x + 2**63


FUNCTIONS = """abs sign reciprocal sqrt exp expm1 log log1p sin cos tan sinh cosh tanh
arcsin arccos arctan arcsinh arccosh arctanh""".split()


@devices
@pytest.mark.parametrize("name", FUNCTIONS)
def test_complex_functions_near_overflow_cuts_and_zero(name, device):
    sizes = [0, 1e-30, 1e-6, 0.6, 1, 1.5, 30, 88.9, 1e5, 1e20, 2e38]
    parts = np.float32([*sizes, *(-np.float32(sizes))])
    z = np.empty((parts.size, parts.size), np.complex64)
    z.real, z.imag = parts[:, None], parts
    with np.errstate(all="ignore"):
        wide = z.astype(complex)
        # NumPy's log1p rounds 1 + z.
        small = (name == "log1p") & (abs(wide) < 1e-5)
        expected = np.where(small, wide - wide**2 / 2, getattr(np, name)(wide))
        finite = np.isfinite(expected.astype(np.complex64))
    found = getattr(weft, name)(weft.tensor(z, device)).numpy()
    np.testing.assert_allclose(found[finite], expected[finite], rtol=3e-6, atol=2e-38)
    assert not np.isfinite(found[~finite]).any()
    unknown = weft.tensor([complex(np.nan, 1), complex(1, np.nan)], device)
    assert np.isnan(getattr(weft, name)(unknown).numpy()).all()


@devices
def test_complex_derivatives_are_pytorchs(device):
    def f(library, z, x, cast):
        mixed = library.sqrt(z * x) ** (z + 1) / (abs(z) + cast(x)) + library.exp(z).conj()
        return (mixed @ (z * 1j)).imag + library.angle(mixed).sum() + (z / abs(z)).real.sum()

    z, x = np.complex64([1 + 2j, -0.5 + 0.3j]), np.float32([0.7, 1.1])
    steps = np.complex64([0.3 - 1j, 2j]), np.float32([1, -2])

    def theirs(*xs):
        return f(torch, *xs, lambda x: x.to(torch.complex64))

    def ours(*xs):
        return f(weft, *xs, lambda x: x.astype("c64"))

    twins = [torch.tensor(v, requires_grad=True) for v in (z, x)]
    leaves = [weft.tensor(v, device, True) for v in (z, x)]
    first = torch.autograd.grad(theirs(*twins), twins, create_graph=True)
    found = weft.grad(ours(*leaves), leaves, create_graph=True)
    second = torch.autograd.grad(first[0].imag.sum() + first[1].sum(), twins)
    found_second = weft.grad(found[0].imag.sum() + found[1].sum(), leaves)
    tangent = torch.autograd.functional.jvp(theirs, tuple(twins), tuple(map(torch.tensor, steps)))
    found_tangent = weft.autograd.jvp(ours, leaves, [weft.tensor(v, device) for v in steps])
    for a, b in zip(
        [*found, *found_second, *found_tangent], [*first, *second, *tangent], strict=True
    ):
        np.testing.assert_allclose(a.numpy(), b.detach().resolve_conj().numpy(), rtol=2e-5)


@devices
def test_what_has_no_complex_meaning_is_refused(device):
    z = weft.ones((2, 2), "c64", device)
    for name in ["floor", "max", "argmin", "logsumexp", "erf"]:
        with pytest.raises((UnsupportedError, ArgumentError), match="c64"):
            getattr(weft, name)(z)
    with pytest.raises(UnsupportedError, match=r"\[less\].*c64"):
        weft.less(z[:0], 1)
    with pytest.raises(ArgumentError, match="c64 does not fit"):
        real = z.real
        real *= 1j
    with pytest.raises(ArgumentError, match="needs a seed"):
        weft.tensor(1j, device, True).backward()


def test_complex_safetensors(tmp_path):
    from safetensors.torch import load_file, save_file

    z = torch.randn(3, 2, dtype=torch.complex64)
    save_file({"z": z}, tmp_path / "theirs.safetensors")
    weft.save_safetensors(
        tmp_path / "ours.safetensors", weft.load_safetensors(tmp_path / "theirs.safetensors")
    )
    assert torch.equal(load_file(tmp_path / "ours.safetensors")["z"], z)
