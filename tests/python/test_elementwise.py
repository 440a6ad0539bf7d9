"""Elementwise functions beside NumPy's: relative accuracy, special values, integers, arguments."""

import itertools
import operator
import os
import subprocess
import sys

import numpy as np
import pytest
import weft
from weft.errors import ArgumentError, ShapeError

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = [("cpu", "f4"), ("cpu", "f8"), ("gpu", "f4")]
INTEGERS = [("cpu", dtype) for dtype in "i1 u1 i2 i4 u4 i8 u8".split()]
INTEGERS += [("gpu", "i4"), ("gpu", "u4")]

# The most units in the last place that each function may be off by, at any argument.
EXACT = "negative abs sign floor ceil trunc rint isnan isinf isfinite isposinf isneginf nan_to_num"
UNARY = dict.fromkeys(EXACT.split(), 0)
UNARY |= dict.fromkeys("sqrt cbrt exp exp2 log log2 log10 sin cos cosh arctan".split(), 4)
UNARY |= dict.fromkeys("expm1 log1p tan arcsin arccos sinh tanh arcsinh arccosh arctanh".split(), 8)
BINARY = dict.fromkeys("maximum minimum fmax fmin heaviside fmod remainder nextafter".split(), 0)
BINARY |= {"hypot": 4, "floor_divide": 4, "arctan2": 8, "power": 16}


def specials(dtype):
    sizes = np.array([0, 0.5, 1, 2, 2.5, 3, 17, np.finfo(dtype).max / 8, np.inf], dtype)
    return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def hard_arguments(dtype):
    """Every size, and the neighbourhoods of 1, of the multiples of π/2 and of exp's limits."""
    rng = np.random.default_rng(0)
    decades = np.log10(np.finfo(dtype).max) - 1
    groups = [
        10 ** rng.uniform(-decades, decades, 4000),
        10 ** rng.uniform(-2, 5, 4000),
        rng.uniform(0, 3, 4000),
        1 + rng.choice([-1, 1], 1000) * 10 ** rng.uniform(-16, -1, 1000),
        np.pi / 2 * np.concatenate([np.arange(3000), rng.integers(0, 10**5, 2000)]),
        np.log(np.finfo(dtype).max) + rng.uniform(-1, 1, 100),
    ]
    sizes = np.concatenate(groups).astype(dtype)
    return np.concatenate([sizes, -sizes, specials(dtype)])


def run(function, device, *arrays):
    return function(*(weft.tensor(x, device) for x in arrays)).numpy()


def assert_within(ours, exact, ulps, device, arguments):
    """Signs of zeros count. A GPU may flush subnormal numbers."""
    expected = exact.astype(ours.dtype)
    if ours.dtype.kind != "f":
        return np.testing.assert_array_equal(ours, expected)
    same = (ours == expected) & (np.signbit(ours) == np.signbit(expected))
    same |= np.isnan(ours) & np.isnan(expected)
    error = np.abs(ours - exact) / np.spacing(np.abs(expected))
    right = same | ((error <= ulps) & (exact != 0))
    if device == "gpu":
        right |= (exact != 0) & (abs(ours - exact) <= np.finfo(ours.dtype).tiny)
    wrong = np.flatnonzero(~right)[:5]
    assert wrong.size == 0, ([x[wrong] for x in arguments], ours[wrong], expected[wrong])


def check(name, device, ulps, *arguments):
    # An exact function, such as nextafter, depends on the dtype.
    wide = [x.astype(np.longdouble) if ulps else x for x in arguments]
    ours = run(getattr(weft, name), device, *arguments)
    assert_within(ours, getattr(np, name)(*wide), ulps, device, arguments)


@pytest.mark.parametrize("device, dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_relative_accuracy_at_any_argument(name, device, dtype):
    check(name, device, UNARY[name], hard_arguments(dtype))


@pytest.mark.parametrize("device, dtype", FLOATS)
@pytest.mark.parametrize("name", BINARY)
def test_relative_accuracy_at_any_pair(name, device, dtype):
    rng = np.random.default_rng(1)
    x = hard_arguments(dtype)
    pairs = np.array(list(itertools.product(specials(dtype), repeat=2))).T
    if name in ("maximum", "minimum", "fmax", "fmin"):  # which zero wins is not defined
        pairs = pairs[:, (pairs != 0).any(axis=0)]
        x = x[x != 0]
    y = rng.permutation(x)
    check(name, device, BINARY[name], np.append(x, pairs[0]), np.append(y, pairs[1]))


@pytest.mark.parametrize("device, dtype", FLOATS)
def test_results_that_can_be_exact_are(device, dtype):
    whole = np.arange(1, 11, dtype=dtype)
    assert (run(weft.log2, device, 2**whole) == whole).all()
    assert (run(weft.log10, device, (10 ** whole.astype("f8")).astype(dtype)) == whole).all()
    assert (run(weft.exp2, device, whole) == 2**whole).all()
    assert (run(weft.cbrt, device, whole**3) == whole).all()
    assert (run(weft.power, device, whole, 0 * whole + 7) == whole**7).all()
    assert (run(weft.hypot, device, 3 * whole, 4 * whole) == 5 * whole).all()
    assert (run(weft.sinc, device, whole) == 0).all()


@pytest.mark.parametrize("device, dtype", FLOATS)
def test_parts_of_floats_reach_subnormal_numbers(device, dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    x = np.append(hard_arguments(dtype), np.array([1, -3, 1001], dtype) * tiny)
    for ours, expected in zip(weft.frexp(weft.tensor(x, device)), np.frexp(x), strict=True):
        np.testing.assert_array_equal(ours.numpy(), expected)
    powers = np.random.default_rng(0).integers(-300, 300, x.size, "i4")
    np.testing.assert_array_equal(run(weft.ldexp, device, x, powers), np.ldexp(x, powers))
    x = specials(dtype)
    assert_within(weft.modf(weft.tensor(x, device))[0].numpy(), np.modf(x)[0], 0, device, [x])


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_nextafter_steps_through_f16(device):
    x = np.arange(2**16, dtype="u2").view("f2")
    y = np.random.default_rng(0).permutation(x)
    np.testing.assert_array_equal(run(weft.nextafter, device, x, y), np.nextafter(x, y))


@pytest.mark.parametrize("device, dtype", FLOATS)
@pytest.mark.parametrize("decimals", [-2, 0, 1, 3])
def test_round_gives_numpys_bits(decimals, device, dtype):
    x = (np.arange(-3000, 3000) / 2 * 10.0**-decimals).astype(dtype)
    ours = run(lambda t: round(t, decimals), device, x)
    np.testing.assert_array_equal(ours, np.round(x, decimals))


def extreme_pairs(dtype):
    limits = np.iinfo(dtype)
    values = [limits.min, limits.min + 1, limits.max, limits.max // 3, 2**24 + 1, 2**53 + 1]
    values += [-65, -7, -2, -1, 0, 1, 2, 3, 6, 7, 8, 31, 32, 63, 64, 100]
    values = [value for value in values if limits.min <= value <= limits.max]
    return np.array(list(itertools.product(values, repeat=2)), dtype).T.copy()


@pytest.mark.parametrize("device, dtype", INTEGERS)
def test_integers_at_their_limits(device, dtype):
    x, y = extreme_pairs(dtype)
    for name in "floor_divide remainder fmod multiply left_shift right_shift gcd lcm".split():
        ours = run(getattr(weft, name), device, x, y)
        np.testing.assert_array_equal(ours, getattr(np, name)(x, y), name, strict=True)
    for name in "abs negative sign invert".split():
        np.testing.assert_array_equal(run(getattr(weft, name), device, x), getattr(np, name)(x))
    np.testing.assert_array_equal(run(weft.power, device, x, y & 127), x ** (y & 127), strict=True)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_negative_powers_and_decimals_of_integers(device):
    x = weft.tensor([-2, -1, 0, 1, 2], device)
    assert (x ** (0 * x - 3)).tolist() == [0, -1, 0, 1, 0]
    with pytest.raises(ArgumentError, match="negative power"):
        x**-1
    values = np.array([-25, -15, -14, 5, 15, 25, 26, 2**31 - 10], "i4")
    np.testing.assert_array_equal(run(lambda t: t.round(-1), device, values), values.round(-1))
    assert weft.round(x, -30).tolist() == [0] * 5


@pytest.mark.parametrize("name", "floordiv mod pow lshift rshift and or xor".split())
def test_operators_in_place(name):
    update = getattr(operator, f"i{name}")
    expected, x = np.array([5, -9, 14], "i4"), weft.tensor([5, -9, 14])
    assert update(x, 3) is x
    np.testing.assert_array_equal(x.numpy(), update(expected, 3), strict=True)
    with pytest.raises(ArgumentError, match="f32"):
        update(x, 0.5)


def test_arguments_may_be_arrays_lists_and_numbers():
    assert weft.sqrt(np.array([4.0])).dtype == "f64"
    assert weft.sqrt([[4, 9]]).tolist() == [[2, 3]]
    assert weft.sqrt(4).item() == 2 and weft.add(1, 2).item() == 3
    assert (weft.tensor([1, 2], "gpu") * [3, 4]).tolist() == [3, 8]
    assert (weft.tensor(np.zeros(1)) + [0.1]).item() == 0.1
    assert weft.where([True, False], 1, [2.5, 3.5]).tolist() == [1, 3.5]
    assert (weft.tensor([True, False]) ^ True).dtype == "bool"
    assert weft.array_equal([1, 2], np.array([1, 2])) and not weft.array_equal([1, 1], 1)
    assert weft.allclose([np.nan], np.nan, equal_nan=True) and not weft.allclose(np.inf, -np.inf)
    with pytest.raises(TypeError):
        weft.sqrt("4")


def test_out_receives_the_result():
    out = weft.zeros(2)
    weft.add([1, 2], 0.5, out=out)
    assert out.tolist() == [1.5, 2.5]
    with pytest.raises(ArgumentError, match="does not fit"):
        weft.sqrt(out, out=weft.tensor([0, 0]))


def test_bad_arguments_are_named():
    x = weft.ones(3)
    with pytest.raises(ArgumentError, match=r"\[bitwise_and\].*f32"):
        x & x
    with pytest.raises(ArgumentError, match="exponent must be an integer"):
        weft.ldexp(x, x)
    with pytest.raises(ShapeError, match=r"\[geglu\].*halves"):
        weft.nn.functional.geglu(x)


@pytest.mark.parametrize("instruction_set", ["avx2", "baseline"])
def test_other_instruction_sets(instruction_set):
    command = [sys.executable, "-m", "pytest", "-qx", "-pno:cacheprovider", __file__, "-k", "cpu"]
    environment = os.environ | {"WEFT_CPU_SIMD": instruction_set}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
