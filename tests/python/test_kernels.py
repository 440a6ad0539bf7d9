"""weft.compile and weft.CustomKernel. tests/ops/compile_test.cpp counts the kernels."""

import subprocess

import numpy as np
import pytest
import weft
from conftest import Weft
from weft.errors import ArgumentError, ShapeError, UnsupportedError

RNG = np.random.default_rng(0)
ENTRY = """
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group_index(id) * 64u + thread;
  if i >= p.y_size0 { return; }
  BODY
}
"""


def each_element(body, inputs=("x",), outputs=("y",), prefix="", **options):
    source = prefix + ENTRY.replace("BODY", body)
    return weft.CustomKernel("mine", source, inputs, outputs, **options)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_compile_decorates_any_function(device):
    @weft.compile
    def layer(x, *, scale):
        """Its text."""
        y = weft.exp(-abs(x)) * scale
        if (y + 1).sum() > 0:
            y = y[::-1] + np.asarray(y * 2)[0].item()
        return {"y": weft.cumsum(y - 1, 0) / 2, "positive": x > 0}

    for size, scale in [(5, 2), (1031, 0.5)]:
        values = RNG.standard_normal(size).astype("f4")
        y = np.exp(-abs(values)) * scale
        result = layer(weft.tensor(values, device), scale=scale)
        expected = np.cumsum(y[::-1].astype("f8") + 2 * y[0] - 1) / 2
        np.testing.assert_allclose(result["y"].numpy(), expected, rtol=1e-5, atol=1e-4)
        np.testing.assert_array_equal(result["positive"].numpy(), values > 0)
    assert layer.__doc__ == "Its text."


def test_compile_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        weft.compile(lambda x: x + 1 / 0)(weft.ones(2))
    with pytest.raises(ShapeError):
        weft.compile(lambda x: x * 2 + weft.ones(3))(weft.ones(2))


def test_compile_keeps_64_bits_and_complex_numbers():
    whole, real = np.array([2**62 + 1, -7]), np.array([0.1, 1e300])
    ours = weft.compile(lambda n, x: ((n - (2**61 + 1)) // 3, (x / 3 + 1j) * 2))
    results = ours(weft.tensor(whole), weft.tensor(real))
    np.testing.assert_array_equal(results[0].numpy(), (whole - (2**61 + 1)) // 3)
    np.testing.assert_array_equal(results[1].numpy(), (real / 3 + 1j) * 2)


def test_parameters_defines_dtypes_and_strides():
    kernel = each_element(
        "y_store(y_at(i), x_load(x_at(i)) * p.scale + f32(i32(p.shift) * TIMES));"
    )
    values = np.arange(400, dtype="f4")
    for dtype, times in [("f32", 2), ("f32", 3), ("f16", 3)]:
        x = weft.tensor(values, "gpu", dtype=dtype)[1::2]
        settings = {"parameters": {"scale": 0.5, "shift": -4}, "defines": {"TIMES": times}}
        (y,) = kernel(x, grid=4, **settings)
        assert y.dtype == dtype
        np.testing.assert_array_equal(y.numpy(), values[1::2] * 0.5 - 4 * times)


def test_kernels_of_one_name_and_parameters_of_one_size_stay_apart():
    x = weft.ones(1, device="gpu")
    for number in (1, 2):
        assert each_element(f"y_store(0u, {number}.0);")(x, grid=1)[0].item() == number
    kernel = each_element("y_store(0u, f32(p.value));")
    for value in (3, 2.5):
        assert kernel(x, grid=1, parameters={"value": value})[0].item() == value


def test_includes_absent_inputs_and_empty_tensors():
    kernel = each_element(
        """var value = twice(log1p(x_load(x_at(i))));
        #if has_bias
        value += bias_load(bias_at());
        #end
        y_store(y_at(i), value);""",
        inputs=["x", "bias"],
        prefix='#include "include/math.wgsl" T="f32"\n#include "twice.wgsl"\n',
        files={"twice.wgsl": "fn twice(x: f32) -> f32 { return 2.0 * x; }"},
    )
    x = weft.tensor([1e-9, 3.0], "gpu")
    np.testing.assert_allclose(kernel(x, None, grid=1)[0].numpy(), [2e-9, np.log(16)], rtol=1e-6)
    assert kernel(x * 0, weft.tensor(5.0, "gpu"), grid=1)[0].tolist() == [5, 5]
    assert all(kernel(x[:0], None, grid=grid)[0].shape == (0,) for grid in (0, 1))


@pytest.mark.parametrize("grid", [(2, 3, 4), (300, 250, 1)])  # the second passes 65,535 groups
def test_a_grid_without_inputs(grid):
    source = """
    @compute @workgroup_size(1)
    fn main(@builtin(workgroup_id) id: vec3u) {
      if !is_in_grid(id) { return; }
      let at = grid_position(id);
      y_store(y_at(at.x, at.y, at.z), y_load(y_at(at.x, at.y, at.z)) + i32(at.x * at.y + at.z));
    }"""
    kernel = weft.CustomKernel("positions", source, [], ["y"])
    (found,) = kernel(grid=grid, outputs=[(grid, "i32")], fill=7, device="gpu")
    x, y, z = np.indices(grid)
    np.testing.assert_array_equal(found.numpy(), x * y + z + 7)


def test_vectorized_accessors():
    body = "let n = left(p.y_size0, 4u * i); y_store4(y_at(4u * i), n, -x_load4(x_at(4u * i), n));"
    values = np.arange(67, dtype="f4")
    (y,) = each_element(body, vectorized=True)(weft.tensor(values, "gpu"), grid=1)
    np.testing.assert_array_equal(y.numpy(), -values)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_gradients_of_two_outputs(device):
    kernel = each_element(
        "let v = p.rate * x_load(x_at(i)); y_store(y_at(i), sin(v)); z_store(z_at(i), cos(v));",
        outputs=["y", "z"],
        cpu=lambda x, rate: (weft.sin(rate * x), weft.cos(rate * x)),
        gradient=lambda d_y, d_z, y, z, x, rate: rate * (d_y * z - d_z * y),
    )
    values = RNG.uniform(-1, 1, 9).astype("f4")
    x = weft.tensor(values, device, requires_grad=True)
    y, z = kernel(x, grid=1, parameters={"rate": 2.0})
    slope = weft.grad((y * z).sum(), x, create_graph=True)  # y * z is sin(4x) / 2
    np.testing.assert_allclose(slope.numpy(), 2 * np.cos(4 * values), atol=1e-4)
    np.testing.assert_allclose(
        weft.grad(slope.sum(), x).numpy(), -8 * np.sin(4 * values), atol=1e-4
    )


@pytest.mark.parametrize(
    "body, cause",
    [
        ("y_store(y_at(i), misspelt);", "misspelt"),
        ("y_store(y_at(i), 1u);", "y_store"),
        ("y_store(y_at(i), p.absent);", "absent"),
        ("{", "does not compile"),
        ('\n#include "nowhere.wgsl"', "no file nowhere.wgsl"),
        ('\n#include "source" A=1', "nest"),
        ("\n#for n in 0..1000000000\nlet a = 1;\n#end", "lines"),
    ],
)
def test_a_bad_source_is_an_error_that_leaves_the_device_usable(body, cause):
    x = weft.ones(2, device="gpu")
    pending = x + 1
    with pytest.raises(ArgumentError, match=cause):
        each_element(body)(x, grid=1)
    assert (pending + 1).tolist() == [3, 3]


def test_bad_definitions_and_calls():
    copy = each_element("y_store(y_at(i), x_load(x_at(i)));")
    x = weft.ones(2, device="gpu")
    tracked = weft.tensor(x, requires_grad=True)
    for error, cause, call in [
        (UnsupportedError, "CPU runs no WGSL", lambda: copy(weft.ones(2), grid=1)),
        (UnsupportedError, "no gradient", lambda: copy(tracked, grid=1)[0].sum().backward()),
        (UnsupportedError, "f64", lambda: copy(x, grid=1, outputs=[([2], "f64")])),
        (UnsupportedError, "too large", lambda: copy(x, grid=(2**40, 2**40))),
        (ArgumentError, "1 inputs", lambda: copy(x, x, grid=1)),
        (ArgumentError, "negative", lambda: copy(x, grid=-1)),
        (ArgumentError, "32 bits", lambda: copy(x, grid=1, parameters={"n": 2**32})),
        (ArgumentError, "an input is on", lambda: copy(x, grid=1, device="cpu")),
        (ArgumentError, "not a name", lambda: each_element("", inputs=["a b"])),
        (ArgumentError, "two tensors", lambda: each_element("", inputs=["y"])),
        (ShapeError, "cpu form", lambda: each_element("", cpu=weft.sum)(weft.ones(2), grid=1)),
    ]:
        with pytest.raises(error, match=cause):
            call()


def test_the_example_gives_the_same_on_both_devices():
    program = Weft().program.parent / "examples" / "custom_kernel"
    for device in ("cpu", "gpu"):
        assert "snake(1) = 1.4597, slope 1.84147" in subprocess.check_output(
            [program, device], text=True
        )
