"""The table in binding_cases.py, on every layout and kind of value."""

import numpy as np
import pytest
import torch
import weft
from binding_cases import CASES, NOT_OPS


def draw(rng, shape, special):
    values = np.asarray(rng.standard_normal(shape), np.float32)
    if special:
        unusual = rng.choice(np.float32([np.nan, np.inf, -np.inf, 0]), shape)
        values = np.where(rng.random(shape) < 0.1, unusual, values)
    return values


def strided(x):
    """The same values, column-major and with gaps."""
    return weft.stack([x.T, x.T], axis=-1)[..., 1].T


def assert_matches(ours, expected):
    expected = np.asarray(expected)
    assert ours.shape == expected.shape and ours.dtype.numpy.kind == expected.dtype.kind
    np.testing.assert_allclose(ours.numpy(), expected, rtol=1e-4, atol=2e-5)


def check(case, shapes, device, layout=lambda x: x, special=False):
    rng = np.random.default_rng(0)
    arrays = [draw(rng, shape, special) for shape in shapes]
    differentiate = case.library == "torch" and not special
    leaves = [weft.tensor(array, device, differentiate) for array in arrays]
    result = case.ours(*map(layout, leaves))
    assert result.device.startswith(device)
    if case.library == "numpy":
        with np.errstate(all="ignore"):
            return assert_matches(result, case.oracle(*arrays))
    twins = [torch.tensor(array, requires_grad=True) for array in arrays]
    expected = case.oracle(*twins)
    assert_matches(result, expected.detach())
    if differentiate:
        seed = draw(rng, result.shape, False)
        found = weft.grad(result, leaves, weft.tensor(seed, device))
        wanted = torch.autograd.grad(expected, twins, torch.tensor(seed))
        for ours, theirs in zip(found, wanted, strict=True):
            assert_matches(ours, theirs)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_cpu(case):
    for shapes in case.shapes:
        check(case, shapes, "cpu")
        check(case, shapes, "cpu", strided)
        if case.nan:
            check(case, shapes, "cpu", special=True)


@pytest.mark.parametrize("case", [case for case in CASES if case.gpu], ids=lambda case: case.name)
def test_gpu(case):
    for shapes in (max(case.shapes, key=lambda each: np.prod(each[0])), case.shapes[-1]):
        check(case, shapes, "gpu")


def test_every_bound_op_has_a_row():
    families = [x for name, x in vars(weft._core).items() if name not in NOT_OPS]
    bound = {name for family in families if isinstance(family, type(weft)) for name in dir(family)}
    rows = {case.name.split()[0] for case in CASES}
    assert {name for name in bound - rows - NOT_OPS if not name.startswith("_")} == set()


def test_creation():
    for name, arguments in [("zeros", [(2, 0)]), ("ones", [3]), ("full", [(2, 3), 1.5])]:
        assert_matches(getattr(weft, name)(*arguments), getattr(np, name)(*arguments))
    for arguments in [(5,), (2, 9, 3), (1, 0, -0.25), (3, 1), (2**40, 2**40 + 2)]:
        assert_matches(weft.arange(*arguments), np.arange(*arguments))
    assert weft.empty((2, 3), np.uint8).dtype == "u8"


def test_random_is_seeded_and_has_its_moments():
    weft.random.seed(3)
    normal = weft.random.normal(2, 3, 20_000).numpy()
    uniform = weft.random.uniform(-1, 5, (100, 200)).numpy()
    np.testing.assert_allclose([normal.mean(), normal.std(), uniform.mean()], [2, 3, 2], atol=0.1)
    assert -1 <= uniform.min() < uniform.max() < 5
    weft.random.seed(3)
    assert (weft.random.normal(2, 3, 20_000).numpy() == normal).all()
