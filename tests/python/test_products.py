"""What the op suite's rows do not reach of shape ops, einsum, and integer and semiring products."""

import itertools
import string

import numpy as np
import pytest
import weft
from weft.errors import ArgumentError, ShapeError

both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


def assert_equal(ours, expected):
    np.testing.assert_array_equal(ours.numpy(), expected)


def test_padding_of_every_width():
    for mode, size in itertools.product(["edge", "reflect", "symmetric", "wrap"], range(1, 5)):
        for widths in itertools.product(range(11), repeat=2):
            x = np.arange(size)
            assert_equal(weft.pad(x, widths, mode), np.pad(x, widths, mode))


@both_devices
def test_spaced_values_end_exactly_and_integers_round_down(device):
    assert weft.linspace(0.1, 0.7, 1001, device=device)[-1].item() == np.float32(0.7)
    for arguments in [(0, 1000, 31), (-5, 5, 8), (3, 3, 1), (0, 1, 0)]:
        assert_equal(
            weft.linspace(*arguments, dtype="i32", device=device),
            np.linspace(*arguments, dtype="i4"),
        )
    assert weft.linspace(1, 2, 4, False, retstep=True, device=device)[1] == 0.25


def test_new_tensors_follow_their_arguments():
    assert [weft.full(2, value).dtype for value in (1, 1.0, True, 1j)] == "i32 f32 bool c64".split()
    assert weft.full((), 2**62 + 1, "i64").item() == 2**62 + 1
    like = weft.empty_like(weft.ones((2, 3), "u8", "gpu"), shape=4)
    assert (like.shape, like.dtype, like.device[:3]) == ((4,), "u8", "gpu")
    x = weft.ones(3)
    assert not weft.shares_memory(weft.array(x), x)
    assert weft.shares_memory(weft.array(x, copy=None), x)
    assert weft.one_hot(weft.tensor([2, 0])).tolist() == [[0, 0, 1], [1, 0, 0]]
    for copy in (weft.tile(x, 1), weft.repeat(x, 1), weft.roll(x, 0), weft.pad(x, 0, "wrap")):
        assert not weft.shares_memory(copy, x)


@pytest.mark.parametrize(
    "error, words, call",
    [
        (ShapeError, "twice", lambda x: weft.flip(x, (0, -2))),
        (ShapeError, "are one", lambda x: weft.diagonal(x, 0, 1, -1)),
        (ShapeError, "no entries", lambda x: weft.pad(x[:0], 1, "edge")),
        (ArgumentError, "'mean'", lambda x: weft.pad(x, 1, "mean")),
        (ArgumentError, "negative", lambda x: weft.repeat(x, [1, -1], 0)),
        (ShapeError, "do not suit", lambda x: weft.repeat(x, [1, 2], 1)),
        (ArgumentError, "negative", lambda x: weft.tile(x, -1)),
        (ShapeError, "equal parts", lambda x: weft.split(x, 2, 1)),
        (IndexError, "outside", lambda x: weft.one_hot(weft.tensor([3]), 3)),
        (ShapeError, "do not match", lambda x: weft.dot(x, x)),
        (ShapeError, "size 3", lambda x: weft.cross(x.T, x.T)),
        (ShapeError, "inner sizes", lambda x: weft.multi_dot([x, x.T, x.T])),
        (ShapeError, "inner sizes", lambda x: weft.semiring_matmul(x, x)),
        (ArgumentError, "min_plus", lambda x: weft.semiring_matmul(x, x.T, "tropical")),
        (ArgumentError, "2 operands", lambda x: weft.einsum("ij,jk", x)),
        (ArgumentError, "only letters", lambda x: weft.einsum("i.j", x)),
        (ArgumentError, "in no operand", lambda x: weft.einsum("ij->k", x)),
        (ArgumentError, "twice", lambda x: weft.einsum("ij->ii", x)),
        (ArgumentError, "needs a '...'", lambda x: weft.einsum("i...->i", x)),
        (ShapeError, "does not label", lambda x: weft.einsum("ijk", x)),
        (ShapeError, "differ", lambda x: weft.einsum("ii", x)),
        (ShapeError, "'j' has size 2", lambda x: weft.einsum("ij,jk", x, x)),
        (ShapeError, "at most 8", lambda x: weft.einsum("ab,cd,ef,gh,ij", *[x] * 5)),
        (ArgumentError, "step 0", lambda x: weft.einsum("ij,ij", x, x, optimize=[(0, 2)])),
        (ArgumentError, "leaves 2", lambda x: weft.einsum("ij,ij", x, x, optimize=[(0,)])),
    ],
)
def test_bad_arguments_are_named(error, words, call):
    with pytest.raises(error, match=words):
        call(weft.ones((2, 3)))


def random_einsum(rng):
    sizes = dict(zip("abcdeFG", rng.integers(1, 4, 7), strict=True))
    inputs = ["".join(rng.choice([*sizes], rng.integers(0, 5))) for _ in range(rng.integers(1, 6))]
    output = "".join(rng.permutation(sorted(set("".join(inputs))))[: rng.integers(0, 4)])
    operands = [rng.integers(-3, 4, [sizes[label] for label in labels]) for labels in inputs]
    return ",".join(inputs) + ("->" + output if rng.random() < 0.7 else ""), operands


def test_random_equations_in_every_order():
    rng = np.random.default_rng(0)
    for _ in range(200):
        equation, operands = random_einsum(rng)
        expected = np.einsum(equation, *operands)
        theirs = np.einsum_path(equation, *operands)[0]
        for optimize in (True, False, "greedy", theirs):
            assert_equal(weft.einsum(equation, *operands, optimize=optimize), expected)
        ours = weft.einsum_path(equation, *operands)[0]
        np.testing.assert_array_equal(np.einsum(equation, *operands, optimize=ours), expected)


def test_the_optimal_path_is_the_cheapest_of_all():
    def cost(optimize):
        return float(weft.einsum_path(equation, *operands, optimize=optimize)[1].split()[3])

    rng = np.random.default_rng(1)
    equation = "ab,bcd,ce,dfa,fg->eg"
    for _ in range(5):
        sizes = dict(zip("abcdefg", rng.integers(2, 9, 7), strict=True))
        operands = [np.empty([sizes[c] for c in labels]) for labels in equation[:-4].split(",")]
        paths = itertools.product(*(itertools.combinations(range(n), 2) for n in (5, 4, 3, 2)))
        assert cost("optimal") == min(map(cost, paths)) <= cost("greedy")


def test_many_operands_and_numbered_labels():
    matrices = np.random.default_rng(2).standard_normal((40, 3, 3))
    letters = string.ascii_letters
    equation = ",".join(letters[i : i + 2] for i in range(40)) + "->a" + letters[40]
    expected = np.linalg.multi_dot(matrices)
    np.testing.assert_allclose(weft.einsum(equation, *matrices).numpy(), expected)
    arguments = (matrices, [..., 30, 1], matrices[0], [1, 2])
    np.testing.assert_allclose(weft.einsum(*arguments).numpy(), np.einsum(*arguments))
    np.testing.assert_allclose(weft.einsum(*arguments, [...]), np.einsum(*arguments, [...]))


@both_devices
def test_int8_products_are_exact(device):
    rng = np.random.default_rng(3)
    a, b = rng.integers(-128, 128, (2, 5, 70001), dtype="i1")
    a[0] = b[0] = -128
    product = weft.tensor(a, device) @ weft.tensor(b, device).T
    assert product.dtype == "i32"
    assert_equal(product, a.astype("i8") @ b.astype("i8").T)
    assert (weft.tensor(a, device)[:, :2].T @ weft.ones((5, 1), "f16", device)).dtype == "f16"


def test_large_tiles_on_the_gpu():
    rng = np.random.default_rng(5)
    a, b = (
        rng.integers(-128, 128, (1400, 70), dtype="i1"),
        rng.integers(-128, 128, (70, 1501), "i1"),
    )
    assert_equal(weft.tensor(a, "gpu") @ weft.tensor(b, "gpu"), a.astype("f4") @ b.astype("f4"))


@both_devices
def test_infinities_are_identities_and_nan_wins(device):
    inf, nan = np.inf, np.nan
    a = weft.tensor([[0, inf], [inf, inf], [nan, 1]], device)
    b = weft.tensor([[2, inf, 0], [-inf, 1, nan]], device)
    expected = np.array([[2, inf, nan], [inf, inf, nan], [nan] * 3])
    assert_equal(weft.semiring_matmul(a, b, "min-plus"), expected)
    assert_equal(weft.semiring_matmul(-a, -b, "max_plus"), -expected)
    assert_equal(weft.semiring_matmul(a[:, :0], b[:0], "max_min"), np.full((3, 3), -inf))
    empty = weft.zeros((1, 0), "i32", device)
    assert weft.semiring_matmul(empty, empty.T).item() == 2**31 - 1


@both_devices
@pytest.mark.parametrize(
    "name, fold, term", [("min_plus", "min", "add"), ("max_min", "max", "minimum")]
)
def test_ties_share_the_gradient_in_both_modes(device, name, fold, term):
    def plain(a, b):
        return getattr(weft, fold)(getattr(weft, term)(a[:, :, None], b), 1)

    def fused(a, b):
        return weft.semiring_matmul(a, b, name)

    rng = np.random.default_rng(4)
    a, b, seed = (weft.tensor(x, device, True) for x in rng.integers(0, 3, (3, 7, 7)).astype("f4"))
    found, expected = (weft.grad(f(a, b), [a, b], seed.detach()) for f in (fused, plain))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5)
    tangent = weft.autograd.jvp(fused, [a.detach(), b.detach()], [b.detach(), a.detach()])[1]
    slope = (found[0] * b + found[1] * a).sum().item()
    assert (tangent * seed).sum().item() == pytest.approx(slope, rel=1e-5)
