"""Runs one row of the op suite in one dtype on one device."""

import warnings

import numpy as np
import weft

SIXTY_FOUR_BITS = ("u64", "i64", "f64", "c128")
EPSILONS = {"f8_e5m2": 2**-2, "f8_e4m3": 2**-3, "bf16": 2**-7, "f16": 2**-10}
EPSILONS |= {"f32": 2**-23, "c64": 2**-23, "f64": 2**-52, "c128": 2**-52}
DIFFERENTIABLE = ("f32", "f64", "c64", "c128")


def dense(x):
    return x


def strided(x):
    """The same values, column-major and with gaps."""
    return weft.stack([x.T, x.T], axis=-1)[..., 1].T


def draw(rng, shape, is_complex):
    values = rng.standard_normal(shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if is_complex else values)


def argument(values, dtype, rng, special):
    """A CPU tensor of the values, in the dtype under test unless they are indices or a mask."""
    values = np.asarray(values)
    if values.dtype.kind in "biu":
        return weft.tensor(values, dtype="bool" if values.dtype.kind == "b" else "i32")
    if dtype == "bool":
        return weft.tensor(np.asarray(values.real > 0))
    if dtype not in EPSILONS:
        whole = np.sign(values.real) * np.ceil(np.abs(values.real) * 3)
        return weft.tensor(np.asarray(np.abs(whole) if dtype[0] == "u" else whole)).astype(dtype)
    if special:
        unusual = rng.choice(
            [np.nan, 0] if dtype == "f8_e4m3" else [np.nan, np.inf, -np.inf, 0], values.shape
        )
        values = np.where(rng.random(values.shape) < 0.1, unusual, values)
    return weft.tensor(values).astype(dtype)


def widened(x):
    values = x.numpy()
    return values.astype({"f": "f8", "c": "c16", "i": "i8", "u": "u8", "b": "?"}[values.dtype.kind])


def several(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def consult(case, arrays):
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not case.torch:
            return [np.asarray(x) for x in several(case.oracle(*(x.copy() for x in arrays)))]
        import torch

        results = case.oracle(*map(torch.tensor, arrays))
        return [x.resolve_conj().numpy() for x in several(results)]


def expected_results(case, arrays, dtype):
    try:
        return consult(case, arrays)
    except (TypeError, RuntimeError):
        if dtype in EPSILONS:
            raise
    # The oracle has no loop for these integers or booleans, but the values still have a meaning.
    return consult(case, [x.astype("f8") for x in arrays])


def assert_close(ours, expected, case, dtype):
    values = ours.numpy()
    assert values.shape == expected.shape
    if dtype in DIFFERENTIABLE:
        assert values.dtype.kind.replace("u", "i") == expected.dtype.kind.replace("u", "i")
    if ours.dtype not in EPSILONS:
        # Narrow integers wrap where the oracle's 64 bits do not.
        whole = expected.astype("i8") if expected.dtype.kind == "f" else expected
        return np.testing.assert_array_equal(values, whole.astype(values.dtype))
    epsilon = max(EPSILONS[ours.dtype], EPSILONS.get(dtype, 0))
    # Narrow floats compute in f32, and then round a few times.
    tolerance = case.ulps * min(epsilon, EPSILONS["f32"]) + (4 * epsilon if epsilon > 2**-20 else 0)
    if expected.dtype == np.float16:  # what NumPy makes of booleans
        tolerance += EPSILONS["f16"]
    exact = expected.astype("c16" if values.dtype.kind == "c" else "f8")
    rounded = weft.tensor(exact).astype(ours.dtype).numpy()  # it may overflow
    if values.dtype.kind == "c" and np.isinf(rounded).any():
        # NumPy would demand equality of the finite part beside an infinite one.
        values, rounded = (np.stack([x.real, x.imag]) for x in (values, rounded))
    np.testing.assert_allclose(values, rounded, rtol=tolerance, atol=tolerance * case.floor)


def torch_gradients(case, arrays, seeds):
    import torch

    twins = [torch.tensor(x, requires_grad=x.dtype.kind in "fc") for x in arrays]
    results = several(case.oracle(*twins))
    total = sum((results[i] * torch.tensor(seed.conj())).real.sum() for i, seed in seeds.items())
    leaves = [x for x in twins if x.requires_grad]
    return [x.resolve_conj().numpy() for x in torch.autograd.grad(total, leaves)]


def assert_slope(case, arrays, seeds, place, gradient, rng):
    """Along one direction in which the argument stays of the row's kind, such as symmetric."""
    x = arrays[place]
    make = case.values[min(place, len(case.values) - 1)]
    direction = draw(rng, x.shape, x.dtype.kind == "c")
    if case.core:
        direction = make(direction, rng)

    def total(step):
        results = consult(
            case, [*arrays[:place], np.asarray(x + step * direction), *arrays[place + 1 :]]
        )
        return sum((results[i] * seed.conj()).real.sum() for i, seed in seeds.items())

    terms = (gradient.conj() * direction).real
    expected = (total(1e-6) - total(-1e-6)) / 2e-6
    size = np.sqrt(np.sum(terms**2)) + 1
    assert abs(terms.sum() - expected) <= 10 * case.ulps * EPSILONS["f32"] * size


def check_gradients(case, leaves, arrays, results, dtype, rng):
    seeds = {
        i: argument(draw(rng, x.shape, x.dtype[0] == "c"), x.dtype, rng, False)
        for i, x in enumerate(results)
        if x.requires_grad
    }
    assert seeds, "no result has a gradient"
    places = [place for place, leaf in enumerate(leaves) if leaf.requires_grad]
    inputs = [leaves[place] for place in places]
    found = [
        weft.grad(results[i], inputs, seed.to(results[i].device), retain_graph=True)
        for i, seed in seeds.items()
    ]
    found = [sum(parts[1:], parts[0]) for parts in zip(*found, strict=True)]
    seeds = {i: widened(seed) for i, seed in seeds.items()}
    if case.torch:
        for ours, theirs in zip(found, torch_gradients(case, arrays, seeds), strict=True):
            assert_close(ours, theirs, case, dtype)
    else:
        for place, ours in zip(places, found, strict=True):
            assert ours.dtype == leaves[place].dtype
            assert_slope(case, arrays, seeds, place, widened(ours), rng)


def check(case, shapes, dtype, device, layout=dense, special=False, repeat=False, gradient=False):
    """`special` adds NaN and infinities. `repeat` makes the first axis a broadcast."""
    rng = np.random.default_rng(0)
    leaves, arguments, arrays = [], [], []
    for place, shape in enumerate(shapes):
        make = case.values[min(place, len(case.values) - 1)]
        x = argument(make(draw(rng, shape, dtype[0] == "c"), rng), dtype, rng, special)
        repeats = repeat and x.ndim > case.core and x.size > 0
        stored = x[:1] if repeats else x
        leaves.append(weft.tensor(stored, device, gradient and x.dtype in DIFFERENTIABLE))
        arguments.append(weft.broadcast_to(leaves[-1], x.shape) if repeats else layout(leaves[-1]))
        arrays.append(np.broadcast_to(widened(stored), x.shape))

    results = several(case.ours(*arguments))
    for ours, expected in zip(results, expected_results(case, arrays, dtype), strict=True):
        assert ours.device.startswith(device)
        assert_close(ours, expected, case, dtype)
    for x, array in zip(arguments, arrays, strict=True):
        np.testing.assert_array_equal(x.detach().to("cpu").numpy(), array, "an argument changed")
    if gradient:
        check_gradients(case, leaves, arrays, results, dtype, rng)


def largest(case):
    return max(case.shapes, key=lambda shapes: sum(np.prod(shape) for shape in shapes))


def check_everything(case, dtype, device):
    """Each layout costs a GPU shaders of its own, so there only the largest shapes get them all."""
    gradient = case.gradient and dtype in DIFFERENTIABLE
    for shapes in case.shapes:
        thorough = device == "cpu" or shapes == largest(case)
        check(case, shapes, dtype, device, gradient=gradient and thorough)
        if case.nan and dtype in EPSILONS:
            check(case, shapes, dtype, device, special=True)
        if thorough:
            check(case, shapes, dtype, device, strided)
            check(case, shapes, dtype, device, repeat=True)
